//! The fields of GitHub's objects that Quorate uses.

use serde::{Deserialize, Serialize};

use crate::review::{Event, Side};

#[derive(Debug, Clone, Deserialize)]
pub struct User {
    pub login: String,
}

#[derive(Debug, Clone, Deserialize)]
pub struct PullRequest {
    pub title: String,
    pub body: Option<String>,
    /// `open` or `closed`.
    pub state: String,
    /// Absent for a deleted account.
    pub user: Option<User>,
    pub base: Base,
    pub head: Head,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Base {
    pub sha: String,
    #[serde(rename = "ref")]
    pub branch: String,
    pub repo: Repo,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Head {
    pub sha: String,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Repo {
    pub clone_url: String,
}

#[derive(Debug, Clone, Deserialize)]
pub struct PullFile {
    pub filename: String,
    /// Absent for binary, oversized and rename-only files.
    pub patch: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct PostedReview {
    pub user: Option<User>,
    pub body: Option<String>,
    pub state: String,
    #[serde(default)]
    pub html_url: String,
}

impl PostedReview {
    /// GitHub lists a pending review to its author only.
    pub fn is_pending(&self) -> bool {
        self.state == "PENDING"
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ReviewRequest {
    pub commit_id: String,
    pub event: Event,
    pub body: String,
    pub comments: Vec<InlineComment>,
}

/// Unused keys are left out, since GitHub refuses nulls.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct InlineComment {
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_side: Option<Side>,
    pub line: u32,
    pub side: Side,
    pub body: String,
}
