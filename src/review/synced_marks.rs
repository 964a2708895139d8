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
    /// With the file's [`version`] at the time, and the commit that it was compared with.
    Viewed { version: String, base: CommitId },
    /// A mark was sent or taken back, and no answer came.
    Unsure,
}

/// What the forge was last known to have.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SyncedMarks {
    /// Unviewed files are left out.
    files: BTreeMap<String, SyncedMark>,
}

fn version(file: &ChangedFile) -> String {
    digest(12, file.parts.iter().map(|part| &part.0))
}

impl SyncedMark {
    fn is_of_another_version(&self, file: &ChangedFile) -> bool {
        matches!(self, Self::Viewed { version: earlier, .. } if *earlier != version(file))
    }
}

impl SyncedMarks {
    /// Brings into `viewed` what the person has marked and unmarked on the forge. `marks` must be of the same head as
    /// `change`, which starts at `base`.
    pub fn adopt(
        &mut self,
        marks: &HashMap<String, ForgeMark>,
        change: &Change,
        base: &CommitId,
        viewed: &mut Arc<Parts>,
    ) {
        let mut before = std::mem::take(&mut self.files);
        for file in &change.files {
            let known = before.remove(&file.path);
            let is_viewed_here = viewed.covers(file);
            let is_outdated = known.as_ref().is_some_and(|known| known.is_of_another_version(file));
            match (marks.get(&file.path), known) {
                (Some(ForgeMark::Viewed), _) if is_viewed_here => self.note_known(file, base, true),
                (Some(ForgeMark::Viewed), Some(SyncedMark::Viewed { version, base: earlier }))
                    if is_outdated && earlier != *base =>
                {
                    // A new base changes the diff but not the file, so this may still be the mark of the old diff.
                    self.files.insert(file.path.clone(), SyncedMark::Viewed { version, base: earlier });
                }
                (Some(ForgeMark::Viewed), known) => {
                    if known.is_none() || is_outdated {
                        Arc::make_mut(viewed).add(&file.path, file.parts.iter().cloned());
                    }
                    self.note_known(file, base, true);
                }
                (Some(ForgeMark::Unviewed), Some(SyncedMark::Viewed { .. })) if is_viewed_here && !is_outdated => {
                    Arc::make_mut(viewed).remove(&file.path);
                }
                _ => {}
            }
        }
    }

    /// The files whose mark the forge may not have as it is here, each with whether it is viewed.
    pub fn unsent<'a>(&self, change: &'a Change, viewed: &Parts) -> impl Iterator<Item = (&'a ChangedFile, bool)> {
        change.files.iter().filter_map(|file| {
            let is_viewed = viewed.covers(file);
            let is_in_step = match self.files.get(&file.path) {
                Some(mark @ SyncedMark::Viewed { .. }) => is_viewed || mark.is_of_another_version(file),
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

    /// The forge is known to have this mark, or to have none.
    pub fn note_known(&mut self, file: &ChangedFile, base: &CommitId, is_viewed: bool) {
        if is_viewed {
            self.files.insert(file.path.clone(), SyncedMark::Viewed { version: version(file), base: base.clone() });
        } else {
            self.files.remove(&file.path);
        }
    }
}
