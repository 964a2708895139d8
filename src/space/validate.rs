//! The one door through which a finding becomes a node: checked, anchored and masked.

use std::collections::HashMap;

use crate::analysis::MaskedFile;
use crate::error::Result;
use crate::git::{Notebook, Snapshot};
use crate::redact;
use crate::review::{Finding, Node, Reviewer, Side, Space};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Evidence {
    Required,
    /// For an import: the tool may have seen another commit, and cannot try again.
    Optional,
}

pub struct Validator<'a> {
    snapshot: &'a Snapshot,
    space: &'a Space,
    files: HashMap<(Side, String), Option<MaskedFile>>,
}

impl<'a> Validator<'a> {
    pub fn new(snapshot: &'a Snapshot, space: &'a Space) -> Self {
        Self { snapshot, space, files: HashMap::new() }
    }

    /// The node, or why the finding is refused.
    pub fn validate(&mut self, reviewer: Reviewer, finding: Finding, evidence: Evidence) -> Result<Node, String> {
        let mut finding = finding.well_formed()?;
        let needs_evidence = evidence == Evidence::Required;
        if needs_evidence {
            finding.check_evidence()?;
            if self.space.is_whole() && finding.path.is_none() {
                return Err("here every finding must name a file, in `path`".to_owned());
            }
        }
        let places_to_check = if needs_evidence { finding.also_at.as_slice() } else { &[] };
        for place in places_to_check {
            let file = self.file(Side::Right, &place.path).map_err(|error| error.cause)?;
            if file.is_none_or(|file| place.end_line > Some(file.text.line_count())) {
                return Err(format!("{place}, in `also_at`, does not exist"));
            }
        }
        let space = self.space;
        let side = finding.side.unwrap_or_default();
        let file = match &finding.path {
            Some(path) => self.file(side, path).map_err(|error| error.cause)?,
            None => None,
        };
        let excerpt = finding.anchor().zip(file).and_then(|(anchor, file)| file.text.excerpt(anchor.start, anchor.end));
        if let Some(anchor) = finding.anchor()
            && needs_evidence
            && excerpt.is_none()
        {
            return Err(match file {
                Some(file) => format!("{anchor} does not exist: the file has {} lines", file.text.line_count()),
                None => {
                    format!("there is no text file {}; for lines of a deleted file, set `side` to LEFT", anchor.path)
                }
            });
        }
        for text in finding.texts_mut() {
            *text = redact::mask(text).into_owned();
        }
        // Applying it would write the mask over the credential.
        finding.replacement.take_if(|replacement| replacement.contains(redact::MASK));
        // A notebook's lines are JSON, which a cell's code must not replace.
        if finding.path.as_deref().is_some_and(Notebook::is_at)
            && let Some(replacement) = finding.replacement.take()
        {
            let removed = excerpt.iter().flat_map(|excerpt| &excerpt.lines).map(|line| format!("-{line}\n"));
            finding.diff = Some(removed.chain(replacement.lines().map(|line| format!("+{line}\n"))).collect());
        }
        Ok(Node::new(&space.id, space.meta.round.number, reviewer, finding, excerpt))
    }

    fn file(&mut self, side: Side, path: &str) -> Result<Option<&MaskedFile>> {
        let key = (side, path.to_owned());
        if !self.files.contains_key(&key) {
            let file = MaskedFile::read(self.snapshot, side, stored_path(self.space, side, path))?;
            self.files.insert(key.clone(), file);
        }
        Ok(self.files[&key].as_ref())
    }
}

/// Anchors use a renamed file's new name on both sides, as GitHub does.
pub fn stored_path<'a>(space: &'a Space, side: Side, path: &'a str) -> &'a str {
    let old_path = space.change.file(path).and_then(|file| file.old_path.as_deref());
    if side == Side::Left { old_path.unwrap_or(path) } else { path }
}

/// The reverse, for the old side: the path that the change gives to the base's file `base_path`.
pub fn listed_path<'a>(space: &'a Space, base_path: &'a str) -> &'a str {
    let renamed = space.change.files.iter().find(|file| file.old_path.as_deref() == Some(base_path));
    renamed.map_or(base_path, |file| &file.path)
}
