//! Where a pull request stands on its forge. A default value means that the forge did not say.

use serde::{Deserialize, Serialize};

use super::Event;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum PullStatus {
    #[default]
    Open,
    Draft,
    Merged,
    Closed,
}

/// Whether the head merges into the base branch.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mergeability {
    /// Forges work it out in the background.
    #[default]
    Unknown,
    Clean,
    Conflicts,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PullReviewer {
    /// A person or a team.
    pub name: String,
    /// What their review stands at.
    pub event: Option<Event>,
    pub is_requested: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StackedPull {
    pub number: u64,
    pub title: String,
    pub base_branch: String,
    /// Absent if it is a fork's, on which no pull request of this repository can be based.
    pub head_branch: Option<String>,
}

/// The open pull requests that this one builds on, and those that build on it. Both go from the bottom up.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Stack {
    pub below: Vec<StackedPull>,
    pub above: Vec<StackedPull>,
}

impl Stack {
    /// This pull request's place, counted from 1, and how many there are. `None` if it stands alone.
    pub fn place(&self) -> Option<(usize, usize)> {
        let size = self.below.len() + 1 + self.above.len();
        (size > 1).then_some((self.below.len() + 1, size))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PullDetails {
    pub status: PullStatus,
    pub base_branch: String,
    pub head_branch: String,
    /// Of the repository.
    pub default_branch: String,
    pub is_from_a_fork: bool,
    pub labels: Vec<String>,
    pub reviewers: Vec<PullReviewer>,
    pub mergeability: Mergeability,
    pub stack: Stack,
}

impl PullDetails {
    pub fn is_open(&self) -> bool {
        matches!(self.status, PullStatus::Open | PullStatus::Draft)
    }

    pub fn has_conflicts(&self) -> bool {
        self.is_open() && self.mergeability == Mergeability::Conflicts
    }
}
