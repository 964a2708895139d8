//! What a screen needs to follow an edit without a blank frame, and to mark it.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Lens, Outline};
use crate::error::Result;
use crate::git::{Entry, FileDiff, LineKind, Renames};
use crate::review::Round;

/// After a larger edit, the other diffs are loaded when they come into view.
const MAX_PRELOADED_DIFFS: usize = 50;

/// An outline that takes the place of the one on screen.
pub struct Edited {
    pub outline: Arc<Outline>,
    /// Of the files that differ between the two.
    pub diffs: Vec<(Entry, Arc<FileDiff>)>,
}

/// For each file that has changed, the lines that are new or that follow a removal, ascending.
pub type EditedLines = HashMap<String, Vec<u32>>;

impl Edited {
    pub fn new(outline: Arc<Outline>, shown: &Outline) -> Self {
        let changed = outline.entries.values().filter(|entry| shown.entries.get(&entry.path) != Some(entry));
        let diffs =
            changed.take(MAX_PRELOADED_DIFFS).filter_map(|entry| Some((entry.clone(), outline.diff(entry).ok()?)));
        Self { diffs: diffs.collect(), outline }
    }
}

impl Outline {
    /// The change at a later head, which has not been analysed.
    pub fn at(&self, head: &str) -> Result<Self> {
        let snapshot = self.snapshot.at(head);
        let mut later = self.arrange(snapshot.clone(), snapshot.entries(Renames::Find)?, Lens::Whole);
        // An edit may be more than the pattern that the file followed.
        for step in later.cohorts.iter_mut().flat_map(|cohort| &mut cohort.steps) {
            step.is_mechanical &= later.entries.get(&step.path) == self.entries.get(&step.path);
        }
        Ok(later)
    }

    pub fn edited_lines(&self, since: Round) -> Result<EditedLines> {
        let interdiff = self.through(Lens::Since(since))?;
        let mut edited = EditedLines::new();
        for entry in interdiff.entries.values() {
            let mut lines = Vec::new();
            let mut follows_a_removal = false;
            for line in interdiff.snapshot.diff(entry)?.lines() {
                if follows_a_removal || line.kind() == LineKind::Added {
                    lines.extend(line.new);
                }
                follows_a_removal = line.kind() == LineKind::Removed;
            }
            edited.insert(entry.path.clone(), lines);
        }
        Ok(edited)
    }
}
