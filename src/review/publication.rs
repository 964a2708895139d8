//! Reviews that were sent to the forge, and an agent's request to send one.

use serde::{Deserialize, Serialize};

use super::{CommitId, NodeId, ReviewId, Reviewer, parse_leniently};

/// What a published review does on the forge.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Event {
    Approve,
    Comment,
    RequestChanges,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum MergeMethod {
    Merge,
    Squash,
    Rebase,
}

parse_leniently!(MergeMethod, "method");

/// One review sent to the forge, recorded before it is sent.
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
    /// Whose name the forge shows, if that is known.
    #[serde(default)]
    pub poster: Option<String>,
    /// It took up a review that the person had begun in the browser, so only its sealed comments are from here.
    #[serde(default)]
    pub has_taken_up: bool,
    /// In seconds since 1970. Absent once the forge is known not to have the review.
    pub sent_at: Option<i64>,
    /// These two are absent until the forge is known to have it.
    pub url: Option<String>,
    pub id: Option<ReviewId>,
    /// Of its comments, where they were sealed. They tell what this attempt has added to the person's pending review.
    #[serde(default)]
    pub seals: Vec<String>,
}

/// Which findings a publish offers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Selection {
    Consensus,
    AllOpen,
}

parse_leniently!(Selection, "selection");

/// An agent's wish to publish, which only the person can grant.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PublishRequest {
    pub id: String,
    pub by: Reviewer,
    pub selection: Selection,
    pub answer: Option<Result<String, String>>,
}
