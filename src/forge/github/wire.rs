//! The fields of GitHub's objects that Quorate uses, and how they become our own types.

use serde::Deserialize;

use crate::forge::details::reviewers;
use crate::forge::patch::Patch;
use crate::forge::types::{self, FilePatch, PostedReview, ReviewState};
use crate::redact;
use crate::review::{
    CommentId, CommitId, Event, Mergeability, PostId, PostedComment, PullDetails, PullStatus, ReviewId, Side,
    StackedPull,
};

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
    #[serde(default)]
    pub draft: bool,
    #[serde(default)]
    pub merged: bool,
    /// Absent while GitHub works it out.
    pub mergeable: Option<bool>,
    #[serde(default)]
    pub labels: Vec<Named>,
    pub requested_reviewers: Option<Vec<User>>,
    pub requested_teams: Option<Vec<Named>>,
}

/// A label or a team.
#[derive(Debug, Clone, Deserialize)]
pub struct Named {
    pub name: String,
}

impl PullRequest {
    fn details(&self) -> PullDetails {
        let people = self.requested_reviewers.iter().flatten().map(|user| user.login.clone());
        let teams = self.requested_teams.iter().flatten().map(|team| format!("team {}", team.name));
        PullDetails {
            status: match self.state.as_str() {
                _ if self.merged => PullStatus::Merged,
                "open" if self.draft => PullStatus::Draft,
                "open" => PullStatus::Open,
                _ => PullStatus::Closed,
            },
            base_branch: self.base.branch.clone(),
            head_branch: self.head.branch.clone(),
            default_branch: self.base.repo.default_branch.clone(),
            is_from_a_fork: !self.head.is_in(&self.base.repo),
            labels: self.labels.iter().map(|label| label.name.clone()).collect(),
            reviewers: reviewers(people.chain(teams), &[], ""),
            mergeability: match self.mergeable {
                Some(true) => Mergeability::Clean,
                Some(false) => Mergeability::Conflicts,
                None => Mergeability::Unknown,
            },
            ..PullDetails::default()
        }
    }

    pub fn with_number(self, number: u64) -> types::PullRequest {
        types::PullRequest {
            details: self.details(),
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
    #[serde(default, rename = "ref")]
    pub branch: String,
    /// Absent if it was a fork that has been deleted.
    pub repo: Option<Repo>,
}

impl Head {
    fn is_in(&self, repo: &Repo) -> bool {
        self.repo.as_ref().is_some_and(|own| own.clone_url == repo.clone_url)
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct Repo {
    pub clone_url: String,
    #[serde(default)]
    pub default_branch: String,
}

#[derive(Debug, Clone, Deserialize)]
pub struct ListedPull {
    pub number: u64,
    pub title: String,
    pub base: Base,
    pub head: Head,
}

impl From<ListedPull> for StackedPull {
    fn from(pull: ListedPull) -> Self {
        let head_branch = pull.head.is_in(&pull.base.repo).then_some(pull.head.branch);
        Self { number: pull.number, title: pull.title, base_branch: pull.base.branch, head_branch }
    }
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

    pub fn to_comment(&self, id: Option<PostId>) -> PostedComment {
        PostedComment {
            id,
            author: self.login().to_owned(),
            is_insider: self.is_by_insider(),
            at: self.created_at.clone().unwrap_or_default(),
            action: None,
            body: redact::mask(self.text()).into_owned(),
        }
    }
}

/// One on the pull request as a whole.
#[derive(Debug, Clone, Deserialize)]
pub struct GeneralComment {
    pub id: Option<CommentId>,
    #[serde(flatten)]
    pub content: Content,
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
    /// As it was when the thread was started, up to its last line.
    #[serde(default)]
    pub diff_hunk: String,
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
