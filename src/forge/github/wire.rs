//! The fields of GitHub's objects that Quorate uses, and how they become our own types.

use serde::Deserialize;

use crate::forge::patch::Patch;
use crate::forge::types::{self, FilePatch, PostedReview, ReviewState};
use crate::redact;
use crate::review::{CommentId, CommitId, Event, PostedComment, ReviewId, Side};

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
    pub fn with_number(self, number: u64) -> types::PullRequest {
        types::PullRequest {
            title: self.title,
            description: self.body.unwrap_or_default(),
            author: self.user.map_or_else(|| DELETED_ACCOUNT.to_owned(), |user| user.login),
            is_open: self.state == "open",
            clone_url: self.base.repo.clone_url,
            base: self.base.sha,
            base_branch: self.base.branch,
            head: self.head.sha,
            head_ref: format!("refs/pull/{number}/head"),
        }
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

impl PullFile {
    pub fn into_patch(self) -> Option<FilePatch> {
        Some(FilePatch { patch: Patch::parse(&self.patch?), path: self.filename, old_path: self.previous_filename })
    }
}

/// What every kind of comment has.
#[derive(Debug, Clone, Deserialize)]
pub struct Content {
    pub user: Option<User>,
    #[serde(default)]
    pub author_association: String,
    #[serde(alias = "submitted_at")]
    pub created_at: Option<String>,
    pub body: Option<String>,
}

impl Content {
    pub fn login(&self) -> &str {
        self.user.as_ref().map_or(DELETED_ACCOUNT, |user| &user.login)
    }

    pub fn text(&self) -> &str {
        self.body.as_deref().unwrap_or_default()
    }

    fn is_by_insider(&self) -> bool {
        self.login().ends_with("[bot]")
            || matches!(self.author_association.as_str(), "OWNER" | "MEMBER" | "COLLABORATOR")
    }

    pub fn to_comment(&self) -> PostedComment {
        PostedComment {
            author: self.login().to_owned(),
            is_insider: self.is_by_insider(),
            at: self.created_at.clone().unwrap_or_default(),
            action: None,
            body: redact::mask(self.text()).into_owned(),
        }
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct ReviewComment {
    pub id: CommentId,
    #[serde(default)]
    pub node_id: String,
    pub in_reply_to_id: Option<CommentId>,
    pub pull_request_review_id: Option<ReviewId>,
    pub path: String,
    pub subject_type: Option<String>,
    /// In the current head. Absent once those lines have changed.
    pub line: Option<u32>,
    pub side: Option<Side>,
    pub start_line: Option<u32>,
    pub start_side: Option<Side>,
    #[serde(flatten)]
    pub content: Content,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Review {
    pub id: Option<ReviewId>,
    pub state: String,
    pub commit_id: Option<CommitId>,
    #[serde(default)]
    pub html_url: String,
    #[serde(flatten)]
    pub content: Content,
}

impl From<Review> for PostedReview {
    fn from(review: Review) -> Self {
        let state = match review.state.as_str() {
            "PENDING" => ReviewState::Pending,
            "APPROVED" => ReviewState::Submitted(Event::Approve),
            "COMMENTED" => ReviewState::Submitted(Event::Comment),
            "CHANGES_REQUESTED" => ReviewState::Submitted(Event::RequestChanges),
            _ => ReviewState::Dismissed,
        };
        Self {
            id: review.id,
            state,
            head: review.commit_id,
            url: review.html_url,
            author: review.content.login().to_owned(),
            is_insider: review.content.is_by_insider(),
            submitted_at: review.content.created_at.unwrap_or_default(),
            body: review.content.body.unwrap_or_default(),
        }
    }
}

/// The answer to a request that creates something.
#[derive(Deserialize)]
pub struct Created<Id> {
    pub id: Id,
}
