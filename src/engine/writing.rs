//! Keeps what the person types, from the first key on.

use super::filing::{MaskedFile, stored_path};
use super::{SpaceHandle, rounds};
use crate::error::{Error, Result};
use crate::git::Snapshot;
use crate::redact;
use crate::review::{Node, Reviewer, Undo};

/// A comment, or new words for a finding.
#[derive(Clone)]
pub struct Writing {
    /// For a new comment, its place is as the person saw it, which may be in one commit of the change.
    pub node: Node,
    pub text: String,
    /// The whole change.
    pub snapshot: Snapshot,
}

impl SpaceHandle {
    /// Always stores the text as a draft. If it `is_finished` and can be kept, it becomes the node's wording.
    pub(super) fn write(&self, writing: Writing, is_finished: bool) -> Result<Option<Undo>> {
        let Writing { mut node, text, snapshot } = writing;
        let known = &self.review().space;
        if let Some(anchor) = node.finding.anchor().filter(|_| !known.nodes.contains_key(&node.id)) {
            let file = MaskedFile::read(&snapshot, anchor.side, stored_path(known, anchor.side, anchor.path));
            rounds::move_anchor(&mut node, None, file.ok().flatten().map(|file| file.text).as_ref());
        }
        let (id, text) = (node.id.clone(), redact::mask(&text));
        let written = self.change(Reviewer::Person.name(), "wrote", |space, _| {
            space.begin_comment(node);
            Ok(space.keep_draft(&id, &text).and_then(|()| is_finished.then(|| space.write(&id, &text)).transpose()))
        })?;
        written.map_err(|why| Error::new(why, "Your text is kept as a draft."))
    }
}

/// Why `text` cannot be finished as it is, so that the person can be told while they still have it in front of them.
pub fn objection_to(node: &Node, text: &str) -> Option<String> {
    match node.read_wording(&redact::mask(text)) {
        Ok(wording) if wording.replacement.as_ref().is_some_and(|lines| lines.contains(redact::MASK)) => {
            Some("the suggestion holds a credential, or the mask that stands for one".to_owned())
        }
        wording => wording.err(),
    }
}
