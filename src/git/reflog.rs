//! What git has logged about the moves of a branch or of `HEAD`.

use serde::{Deserialize, Serialize};

use crate::review::CommitId;
use crate::text::digest;

pub struct Move {
    pub from: CommitId,
    pub to: CommitId,
    time: i64,
    message: String,
}

impl Move {
    pub fn is_commit(&self) -> bool {
        self.message.starts_with("commit")
    }

    pub fn is_amend(&self) -> bool {
        self.message.starts_with("commit (amend)")
    }

    /// A commit, a new branch or a new name leaves the working tree as it is. A stash or a reset does not.
    pub fn keeps_the_files(&self) -> bool {
        let is_new_branch = self.message.starts_with("checkout:") && self.from == self.to;
        self.is_commit() || is_new_branch || self.message.starts_with(RENAMED)
    }

    fn digest(&self) -> String {
        digest(16, [self.from.as_str(), &self.to, &self.time.to_string(), &self.message])
    }
}

const RENAMED: &str = "Branch: renamed ";

/// Oldest first. Empty if git keeps no log of it.
pub fn read(git: &git2::Repository, name: &str) -> Vec<Move> {
    let Ok(log) = git.reflog(name) else { return Vec::new() };
    let step = |entry: git2::ReflogEntry| Move {
        from: entry.id_old().to_string().into(),
        to: entry.id_new().to_string().into(),
        time: entry.committer().when().seconds(),
        message: String::from_utf8_lossy(entry.message_bytes().unwrap_or_default()).into_owned(),
    };
    log.iter().rev().map(step).collect()
}

pub fn mentions(log: &[Move], commit: &str) -> bool {
    log.iter().any(|step| step.to == commit || step.from == commit)
}

/// Whether the log still goes back to the day on which the branch was made.
pub fn starts_at_creation(log: &[Move]) -> bool {
    log.first().is_some_and(|step| step.message.starts_with("branch: Created from"))
}

pub fn former_names(log: &[Move]) -> impl Iterator<Item = &str> {
    log.iter().filter_map(|step| Some(step.message.strip_prefix(RENAMED)?.split_once(' ')?.0))
}

/// The end of a log at one moment.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LogMark {
    length: usize,
    last: String,
}

impl LogMark {
    pub(super) fn of(log: &[Move]) -> Option<Self> {
        Some(Self { length: log.len(), last: log.last()?.digest() })
    }

    /// `None` if this is another log. Git drops old entries, so the marked one may have moved towards the start.
    pub(super) fn moves_since(&self, mut log: Vec<Move>) -> Option<Vec<Move>> {
        let position = log[..self.length.min(log.len())].iter().rposition(|step| step.digest() == self.last)?;
        Some(log.split_off(position + 1))
    }
}
