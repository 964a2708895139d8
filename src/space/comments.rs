//! Keeps what the person types, from the first key on.

use std::sync::Arc;

use super::validate::listed_path;
use super::{SpaceHandle, rounds, stored_path};
use crate::analysis::MaskedFile;
use crate::error::{Error, Result};
use crate::git::Snapshot;
use crate::redact;
use crate::review::{
    Anchor, Comment, CommentState, NodeId, ReplyState, Reviewer, Side, Space, Undo, Wording, Writable,
};
use crate::text::digest;

/// A comment, a reply, or new words for a finding.
#[derive(Clone)]
pub struct Writing {
    /// For a new comment, its place is as the person saw it, which may be in one commit of the change.
    pub target: Writable,
    /// An unused id, for the case that another screen changes `target` meanwhile.
    pub spare_id: NodeId,
    pub text: String,
    /// The whole change.
    pub snapshot: Snapshot,
}

/// Words as one screen last saw or stored them. If the store has others, another screen has written since.
#[derive(Clone, PartialEq)]
pub struct Seen {
    pub id: NodeId,
    draft: Option<String>,
    finished: Option<(String, String, Option<String>)>,
    /// Deleted, or sent as a reply.
    is_gone: bool,
}

impl Seen {
    pub fn of(target: &Writable) -> Self {
        let id = target.id().clone();
        let words = |Wording { title, body, replacement, .. }| (title, body, replacement);
        match target {
            Writable::Finding(node) => {
                Self { id, draft: node.draft.clone(), finished: Some(words(node.wording())), is_gone: false }
            }
            Writable::Comment(comment) => Self {
                id,
                draft: comment.draft.clone(),
                finished: (!comment.is_unwritten()).then(|| words(comment.wording.clone())),
                is_gone: comment.state == CommentState::Deleted,
            },
            Writable::Reply(reply) => Self {
                id,
                draft: Some(reply.text.clone()).filter(|text| !text.is_empty()),
                finished: None,
                is_gone: reply.state != ReplyState::Draft,
            },
        }
    }
}

/// Gives a new comment its place in the whole change. The person may have seen its lines in one commit, or before
/// renames were found.
fn place(comment: &mut Comment, space: &Space, snapshot: &Snapshot) {
    let Some(Anchor { path, side, .. }) = comment.anchor() else { return };
    let is_listed = space.change.file(path).is_some();
    let path = if side == Side::Left && !is_listed { listed_path(space, path) } else { path }.to_owned();
    match MaskedFile::read(snapshot, side, stored_path(space, side, &path)) {
        // The base has no such file, so it has no such lines.
        Ok(None) if side == Side::Left => comment.lines = None,
        file => rounds::place_comment(comment, file.ok().flatten().map(|file| file.text).as_ref()),
    }
    comment.path = Some(path);
}

impl SpaceHandle {
    /// Stores the text as a draft, and says what the store now holds. If it `is_finished` it also becomes the target's
    /// wording, and the inner result is about that. Words that were not `seen` are never overwritten: the text then
    /// becomes a comment of its own.
    pub fn write(&self, writing: Writing, seen: &Seen, is_finished: bool) -> Result<(Seen, Result<Option<Undo>>)> {
        let Writing { mut target, spare_id, text, snapshot } = writing;
        let known = &self.review().space;
        if let Writable::Comment(comment) = &mut target
            && !known.comments.contains_key(&comment.id)
        {
            place(Arc::make_mut(comment), known, &snapshot);
        }
        let text = redact::mask_certain(&text);
        self.change(Reviewer::Person, "wrote", |space, _| {
            let mut id = seen.id.clone();
            if let Some(stored) = space.writable(&id) {
                let now = Seen::of(&stored);
                let has_this_text = stored.editable_text() == text && !now.is_gone;
                if now != *seen && !has_this_text {
                    // The spare id is in use if the other screen has gone on to edit that comment too.
                    id = spare_id;
                    while space.writable(&id).is_some() {
                        id = NodeId(digest(id.0.len(), [&id.0]));
                    }
                    target = stored.blank_beside(id.clone());
                }
            }
            space.begin_writing(target);
            let kept = space.keep_draft(&id, &text);
            let finished = kept.and_then(|()| is_finished.then(|| space.write(&id, &text)).transpose());
            let seen = space.writable(&id).map_or_else(|| seen.clone(), |stored| Seen::of(&stored));
            Ok((seen, finished.map_err(|why| Error::new(why, "Your text is kept as a draft."))))
        })
    }
}

/// Why `text` cannot be finished as it is, so that the person can be told while they still have it in front of them.
pub fn objection_to(target: &Writable, text: &str) -> Option<String> {
    match target.read_wording(&redact::mask_certain(text)) {
        Ok(wording) if wording.replacement.as_ref().is_some_and(|lines| lines.contains(redact::MASK)) => {
            Some("the suggestion holds a credential, or the mask that stands for one".to_owned())
        }
        wording => wording.err(),
    }
}
