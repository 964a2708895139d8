//! Keeps the person's viewed marks in step with a forge's, which are on whole files.
//!
//! The space remembers what the forge was last known to have. Whichever side differs from that has changed, and wins.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Change, ChangedFile, CommitId, Parts};
use crate::text::digest;

/// One file's mark on the forge.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ForgeMark {
    Viewed,
    Unviewed,
    /// The forge took it off, because the file has changed.
    Lapsed,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum SyncedMark {
    /// With the file's [`version`] at the time.
    Viewed(String),
    /// A mark was sent or taken back, and no answer came.
    Unsure,
}

/// What the forge was last known to have.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SyncedMarks {
    head: CommitId,
    /// Unviewed files are left out.
    files: BTreeMap<String, SyncedMark>,
}

fn version(file: &ChangedFile) -> String {
    digest(12, file.parts.iter().map(|part| &part.0))
}

impl SyncedMarks {
    /// Brings into `viewed` what the person has marked and unmarked on the forge. `change` and `marks` are of `head`.
    pub fn adopt(
        &mut self,
        head: &CommitId,
        marks: &HashMap<String, ForgeMark>,
        change: &Change,
        viewed: &mut Arc<Parts>,
    ) {
        let before = std::mem::replace(self, Self { head: head.clone(), files: BTreeMap::new() });
        for file in &change.files {
            let Some(mark) = marks.get(&file.path) else { continue };
            let version = version(file);
            // At the same head, a mark that the forge still has is the old one, even if a new base has changed the diff.
            let known = match before.files.get(&file.path) {
                Some(SyncedMark::Viewed(earlier)) if *earlier != version && before.head != *head => None,
                known => known,
            };
            match (mark, known) {
                (ForgeMark::Viewed, None) if !viewed.covers(file) => {
                    Arc::make_mut(viewed).add(&file.path, file.parts.iter().cloned());
                }
                (ForgeMark::Unviewed, Some(SyncedMark::Viewed(_))) if viewed.covers(file) => {
                    Arc::make_mut(viewed).remove(&file.path);
                }
                _ => {}
            }
            if *mark == ForgeMark::Viewed {
                self.files.insert(file.path.clone(), SyncedMark::Viewed(version));
            }
        }
    }

    /// The files whose mark the forge may not have as it is here, each with whether it is viewed.
    pub fn unsent<'a>(&self, change: &'a Change, viewed: &Parts) -> impl Iterator<Item = (&'a ChangedFile, bool)> {
        change.files.iter().filter_map(|file| {
            let is_viewed = viewed.covers(file);
            let is_in_step = match self.files.get(&file.path) {
                Some(SyncedMark::Viewed(_)) => is_viewed,
                Some(SyncedMark::Unsure) => false,
                None => !is_viewed,
            };
            (!is_in_step).then_some((file, is_viewed))
        })
    }

    /// Called before a request, so that a mark whose answer is lost is never mistaken for one made on the forge.
    pub fn note_sending(&mut self, file: &ChangedFile) {
        self.files.insert(file.path.clone(), SyncedMark::Unsure);
    }

    pub fn note_sent(&mut self, file: &ChangedFile, is_viewed: bool) {
        if is_viewed {
            self.files.insert(file.path.clone(), SyncedMark::Viewed(version(file)));
        } else {
            self.files.remove(&file.path);
        }
    }
}
