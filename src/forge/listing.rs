//! Lists of pull requests, and what a row says without a request of its own.

use serde::{Deserialize, Serialize};

use crate::git::{PullRef, RepoRef};
use crate::review::{CiState, CommitId, Event, Mergeability};

/// Which open pull requests to list.
#[derive(Debug, Clone, PartialEq)]
pub enum PullList {
    /// Those that ask for the user's review.
    Requested,
    /// Other people's that the user has reviewed.
    Reviewed,
    Own,
    Repository(RepoRef),
    /// The user's own, in the forge's syntax.
    Query(String),
}

/// How a pull request is tied to a branch.
#[derive(Debug, Clone, Copy)]
pub enum BranchEnd<'a> {
    /// It is the head branch.
    From(&'a str),
    /// It is the base branch.
    Into(&'a str),
}

/// A pull request in a list.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PullSummary {
    pub pull: PullRef,
    pub title: String,
    pub author: String,
    pub head: CommitId,
    pub is_draft: bool,
    pub added: u64,
    pub removed: u64,
    pub files: u64,
    pub ci: Option<CiState>,
    pub updated: jiff::Timestamp,
    #[serde(default)]
    pub activity: Activity,
}

/// How the reviews of a pull request stand. A forge leaves at its default what its list does not say.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Activity {
    pub my_review: Option<MyReview>,
    /// The user's approval or request for changes no longer counts.
    pub is_my_review_dismissed: bool,
    /// The author has written something since the user last did.
    pub has_author_replied: bool,
    /// `Approve` once there are enough approvals, and `RequestChanges` while such a request stands.
    pub decision: Option<Event>,
    pub mergeability: Mergeability,
    /// Only where this is read apart from the list.
    pub read_at: Option<jiff::Timestamp>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MyReview {
    /// An approval or a request for changes outlasts later comments.
    pub event: Event,
    /// The commit that the user last reviewed.
    pub head: Option<CommitId>,
}

impl PullSummary {
    pub fn is_pushed_since_my_review(&self) -> bool {
        let reviewed = self.activity.my_review.as_ref().and_then(|review| review.head.as_ref());
        reviewed.is_some_and(|head| *head != self.head)
    }

    pub fn is_ready_to_merge(&self) -> bool {
        !self.is_draft
            && self.activity.decision == Some(Event::Approve)
            && self.activity.mergeability == Mergeability::Clean
            && self.ci.is_none_or(|state| state == CiState::Passed)
    }
}
