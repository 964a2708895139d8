//! Reviews that were sent to the forge, and an agent's request to send one.

use serde::{Deserialize, Serialize};

use super::{CommitId, NodeId, ReviewId, Reviewer, vocabulary};

vocabulary! {
    /// What a published review does on GitHub.
    Event, "event" { Approve = "APPROVE", Comment = "COMMENT", RequestChanges = "REQUEST_CHANGES" }
}

/// One review sent to GitHub, recorded before it is sent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Publication {
    /// Hidden in the review's body, so that it can be found again after a lost answer.
    pub marker: String,
    pub head: CommitId,
    pub event: Event,
    pub nodes: Vec<NodeId>,
    /// Who pressed publish.
    #[serde(default)]
    pub person: String,
    /// In seconds since 1970. Absent once GitHub is known not to have the review.
    pub sent_at: Option<i64>,
    /// These two are absent until GitHub is known to have it.
    pub url: Option<String>,
    pub id: Option<ReviewId>,
}

vocabulary! {
    /// Which findings a publish offers.
    Selection, "selection" { Consensus = "consensus", AllOpen = "all-open" }
}

/// An agent's wish to publish, which only the person can grant.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PublishRequest {
    pub id: String,
    pub by: Reviewer,
    pub selection: Selection,
    pub answer: Option<Result<String, String>>,
}
