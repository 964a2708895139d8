//! The fields of GitHub's objects that Quorate uses.

use serde::{Deserialize, Serialize};

use crate::review::{CommitId, Event, Side};

/// What GitHub calls the author of anything whose account is gone.
pub const DELETED_ACCOUNT: &str = "ghost";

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

impl PullRequest {
    pub fn author(&self) -> &str {
        self.user.as_ref().map_or(DELETED_ACCOUNT, |user| &user.login)
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct Base {
    pub sha: CommitId,
    #[serde(rename = "ref")]
    pub branch: String,
    pub repo: Repo,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Head {
    pub sha: CommitId,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Repo {
    pub clone_url: String,
}

#[derive(Debug, Clone, Deserialize)]
pub struct PullFile {
    pub filename: String,
    pub previous_filename: Option<String>,
    /// Absent for binary, oversized and rename-only files.
    pub patch: Option<String>,
}

/// What every kind of comment has.
#[derive(Debug, Clone, Deserialize)]
pub struct Authored {
    pub user: Option<User>,
    #[serde(default)]
    pub author_association: String,
    #[serde(alias = "submitted_at")]
    pub created_at: Option<String>,
    pub body: Option<String>,
}

impl Authored {
    pub fn login(&self) -> &str {
        self.user.as_ref().map_or(DELETED_ACCOUNT, |user| &user.login)
    }

    pub fn text(&self) -> &str {
        self.body.as_deref().unwrap_or_default()
    }

    pub fn ends_with(&self, marker: &str) -> bool {
        self.text().trim_end().ends_with(marker)
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct ReviewComment {
    pub id: u64,
    #[serde(default)]
    pub node_id: String,
    pub in_reply_to_id: Option<u64>,
    pub pull_request_review_id: Option<u64>,
    pub path: String,
    pub subject_type: Option<String>,
    /// In the current head. Absent once those lines have changed.
    pub line: Option<u32>,
    pub side: Option<Side>,
    pub start_line: Option<u32>,
    pub start_side: Option<Side>,
    #[serde(flatten)]
    pub said: Authored,
}

#[derive(Debug, Clone, Deserialize)]
pub struct PostedReview {
    pub id: Option<u64>,
    pub state: String,
    pub commit_id: Option<CommitId>,
    #[serde(default)]
    pub html_url: String,
    #[serde(flatten)]
    pub said: Authored,
}

impl PostedReview {
    /// `None` if it is pending or has been dismissed.
    pub fn event(&self) -> Option<Event> {
        match self.state.as_str() {
            "APPROVED" => Some(Event::Approve),
            "COMMENTED" => Some(Event::Comment),
            "CHANGES_REQUESTED" => Some(Event::RequestChanges),
            _ => None,
        }
    }

    /// GitHub lists a pending review to its author only.
    pub fn is_pending(&self) -> bool {
        self.state == "PENDING"
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ReviewRequest {
    pub commit_id: CommitId,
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
