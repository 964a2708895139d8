//! The marks that a person sets on the files of a pull request that they have viewed. Only they can see them.

use std::collections::HashMap;

use super::failure::Failure;
use crate::git::PullRef;
use crate::review::{CommitId, ForgeMark};

pub struct PullMarks {
    /// The forge's own name for the pull request.
    pub key: String,
    /// Read after the files, so that a push in between shows as a new head.
    pub head: CommitId,
    /// Every file that can be marked.
    pub files: HashMap<String, ForgeMark>,
}

pub trait ViewedMarks {
    fn read(&self, pull: &PullRef) -> Result<PullMarks, Failure>;

    /// Returns the head to which the mark was applied.
    fn set(&self, pull: &PullMarks, path: &str, is_viewed: bool) -> Result<CommitId, Failure>;
}
