//! A local change at one moment.

use serde::{Deserialize, Serialize};

use super::reflog::LogMark;
use crate::review::CommitId;

/// The bases of work that is compared with `HEAD`, wherever that is. No branch can have such a name.
pub(super) const STAGED: &str = ":staged";
pub(super) const UNCOMMITTED: &str = ":uncommitted";

/// What a local change goes by.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Head {
    /// The full name of a branch.
    Branch(String),
    Detached,
    /// Something that always means the same, such as a commit that was named outright.
    Fixed(String),
    /// Its branch's name has gone to other work.
    Nameless,
}

/// A local change at one moment. Nothing in it depends on where the clone is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Work {
    /// A branch's full name, or a commit.
    pub base: String,
    pub head: Head,
    /// The git directory of its worktree, below the common one.
    pub worktree: String,
    pub merge_base: CommitId,
    pub commit: CommitId,
    /// `commit`, or a commit of our own on top of it that holds the uncommitted work.
    pub snapshot: CommitId,
    /// How far the worktree's `HEAD` had come.
    pub log: Option<LogMark>,
}

impl Work {
    pub fn is_against_head(&self) -> bool {
        self.base.ends_with(STAGED) || self.base.ends_with(UNCOMMITTED)
    }

    pub(super) fn has_uncommitted(&self) -> bool {
        self.snapshot != self.commit
    }

    pub(super) fn at(&self, commit: CommitId, snapshot: CommitId) -> Self {
        Self { commit, snapshot, ..self.clone() }
    }
}
