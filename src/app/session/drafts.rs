//! What a screen is writing: which node each text goes to, and the texts that the store has not taken yet.

use std::collections::BTreeMap;

use crate::error::Result;
use crate::review::{NodeId, Undo};
use crate::space::{Seen, SpaceHandle, Writing};

/// Both maps go by [`Writing::spare_id`], which is new each time that the person starts to write.
#[derive(Default)]
pub struct Drafts {
    seen: BTreeMap<NodeId, Seen>,
    unstored: BTreeMap<NodeId, Writing>,
    /// The node that the last text was meant for, and the new comment that it went to.
    last_diversion: Option<(NodeId, NodeId)>,
}

impl Drafts {
    pub fn write(&mut self, space: &SpaceHandle, writing: Writing, is_finished: bool) -> Result<Option<Undo>> {
        let key = writing.spare_id.clone();
        let seen = self.seen.get(&key).cloned().unwrap_or_else(|| Seen::of(&writing.target));
        self.unstored.insert(key.clone(), writing.clone());
        self.last_diversion = None;
        let meant_for = writing.target.id().clone();
        let (seen, finished) = space.write(writing, &seen, is_finished)?;
        self.unstored.remove(&key);
        self.last_diversion = (seen.id != meant_for).then(|| (meant_for, seen.id.clone()));
        self.seen.insert(key, seen);
        finished
    }

    /// `done`, unless the last text went to a comment of its own.
    pub fn describe(&self, done: String) -> String {
        match self.last_diversion {
            Some(_) => format!("{done}, apart from the first: that was changed on another screen, so both are kept"),
            None => done,
        }
    }

    /// The node that holds the last text that was meant for `id`.
    pub fn holder_of(&self, id: NodeId) -> NodeId {
        match &self.last_diversion {
            Some((meant_for, holder)) if *meant_for == id => holder.clone(),
            _ => id,
        }
    }

    /// Stores as drafts the texts that could not be stored before. Whether there were some, and all are now stored.
    pub fn retry(&mut self, space: &SpaceHandle) -> bool {
        let had_some = !self.unstored.is_empty();
        for writing in std::mem::take(&mut self.unstored).into_values() {
            // A failure puts it back on the list.
            _ = self.write(space, writing, false);
        }
        had_some && self.unstored.is_empty()
    }

    pub fn unstored_texts(&self) -> impl Iterator<Item = String> {
        let writings = self.unstored.values().filter(|writing| !writing.text.trim().is_empty());
        writings.map(|writing| {
            let place = writing.target.place().unwrap_or_else(|| "the review".to_owned());
            format!("On {place}:\n{}", writing.text)
        })
    }
}
