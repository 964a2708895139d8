//! The viewed marks of recent versions of a working tree. A stash, an undo or an editor's temporary file brings a
//! version back, and what the person had read in it is still read.

use serde::{Deserialize, Serialize};

use super::{CommitId, Parts};

const MAX_SETS: usize = 4;
const MAX_HEADS: usize = 16;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct MarkSet {
    /// The versions that were left with these marks.
    heads: Vec<CommitId>,
    viewed: Parts,
}

/// Oldest first.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct EarlierMarks(Vec<MarkSet>);

fn push_within<T>(list: &mut Vec<T>, item: T, max: usize) {
    list.push(item);
    list.drain(..list.len().saturating_sub(max));
}

impl EarlierMarks {
    pub fn keep(&mut self, head: &CommitId, viewed: &Parts) {
        match self.0.last_mut() {
            _ if *viewed == Parts::default() => {}
            Some(last) if last.viewed == *viewed => push_within(&mut last.heads, head.clone(), MAX_HEADS),
            _ => push_within(&mut self.0, MarkSet { heads: vec![head.clone()], viewed: viewed.clone() }, MAX_SETS),
        }
    }

    pub fn at(&self, head: &CommitId) -> Option<&Parts> {
        self.0.iter().rfind(|set| set.heads.contains(head)).map(|set| &set.viewed)
    }

    /// A mark that the person has taken off must not return.
    pub fn forget(&mut self, path: &str) {
        for set in &mut self.0 {
            set.viewed.remove(path);
        }
    }
}
