//! The fields of Gitea's objects that Quorate uses, and how they become our own types. An empty list may be null.

use jiff::Timestamp;
use serde::Deserialize;

use crate::forge::types::{PostedReview, PullRequest, ReviewState};
use crate::redact;
use crate::review::{
    CommentId, CommitId, Event, Mergeability, PostId, PostedComment, PullDetails, PullStatus, ReviewId, Side,
};

const DELETED_ACCOUNT: &str = "Ghost";

#[derive(Debug, Clone, Deserialize)]
pub struct User {
    pub login: String,
}

pub fn login(user: Option<&User>) -> &str {
    user.map_or(DELETED_ACCOUNT, |user| &user.login)
}

/// A label or a team.
#[derive(Debug, Clone, Deserialize)]
pub struct Named {
    pub name: String,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Pull {
    pub number: u64,
    pub title: String,
    pub body: String,
    pub user: Option<User>,
    /// `open` or `closed`.
    state: String,
    #[serde(default)]
    pub draft: bool,
    pub merged: bool,
    pub mergeable: bool,
    labels: Option<Vec<Named>>,
    pub base: Branch,
    pub head: Branch,
    merge_base: CommitId,
    pub updated_at: Timestamp,
    /// Gitea leaves these three out of its lists.
    pub additions: Option<u64>,
    pub deletions: Option<u64>,
    pub changed_files: Option<u64>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Branch {
    /// The name. `ref` no longer has it once the branch is deleted.
    pub label: String,
    pub sha: CommitId,
    repo_id: i64,
    /// Absent for a deleted fork.
    pub repo: Option<Repo>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Repo {
    clone_url: String,
    default_branch: String,
    pub allow_merge_commits: bool,
    pub allow_squash_merge: bool,
    pub allow_rebase: bool,
    pub default_merge_style: String,
}

impl Pull {
    pub fn is_open(&self) -> bool {
        self.state == "open"
    }

    pub fn is_from_a_fork(&self) -> bool {
        self.head.repo_id != self.base.repo_id
    }

    /// A draft is never called mergeable.
    pub fn may_have_conflicts(&self) -> bool {
        self.is_open() && !self.draft && !self.mergeable
    }

    pub fn mergeability(&self) -> Mergeability {
        if self.mergeable { Mergeability::Clean } else { Mergeability::Unknown }
    }

    fn status(&self) -> PullStatus {
        match self.is_open() {
            true if self.draft => PullStatus::Draft,
            true => PullStatus::Open,
            false if self.merged => PullStatus::Merged,
            false => PullStatus::Closed,
        }
    }
}

impl From<Pull> for PullRequest {
    fn from(pull: Pull) -> Self {
        let repo = pull.base.repo.clone().unwrap_or_default();
        let details = PullDetails {
            status: pull.status(),
            base_branch: pull.base.label.clone(),
            head_branch: pull.head.label.clone(),
            default_branch: repo.default_branch,
            is_from_a_fork: pull.is_from_a_fork(),
            labels: pull.labels.iter().flatten().map(|label| label.name.clone()).collect(),
            mergeability: pull.mergeability(),
            ..PullDetails::default()
        };
        // The base is its branch's tip, which holds the whole change once that is merged.
        let has_usable_tip = pull.is_open() && !pull.base.sha.is_empty();
        Self {
            author: login(pull.user.as_ref()).to_owned(),
            is_open: pull.is_open(),
            title: pull.title,
            description: pull.body,
            clone_url: repo.clone_url,
            base: if has_usable_tip { pull.base.sha } else { pull.merge_base },
            base_branch: pull.base.label,
            head: pull.head.sha,
            head_ref: format!("refs/pull/{}/head", pull.number),
            details,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum State {
    Pending,
    Approved,
    Comment,
    RequestChanges,
    /// Not a review, but the request for one.
    RequestReview,
    #[serde(other)]
    Unknown,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Review {
    pub id: ReviewId,
    pub user: Option<User>,
    pub team: Option<Named>,
    pub state: State,
    pub dismissed: bool,
    /// By somebody whose approval counts.
    #[serde(default)]
    pub official: bool,
    pub body: String,
    pub commit_id: CommitId,
    pub comments_count: usize,
    submitted_at: Timestamp,
    html_url: String,
}

impl Review {
    pub fn author(&self) -> &str {
        login(self.user.as_ref())
    }

    /// An approval or a request for changes, dismissed or not.
    pub fn opinion(&self) -> Option<Event> {
        match self.state {
            State::Approved => Some(Event::Approve),
            State::RequestChanges => Some(Event::RequestChanges),
            _ => None,
        }
    }

    /// `None` unless somebody has written it.
    pub fn to_posted(&self, insiders: &[String]) -> Option<PostedReview> {
        let state = match self.state {
            State::RequestReview | State::Unknown => return None,
            State::Pending => ReviewState::Pending,
            _ if self.dismissed => ReviewState::Dismissed,
            State::Approved => ReviewState::Submitted(Event::Approve),
            State::Comment => ReviewState::Submitted(Event::Comment),
            State::RequestChanges => ReviewState::Submitted(Event::RequestChanges),
        };
        Some(PostedReview {
            id: Some(self.id),
            state,
            head: (!self.commit_id.is_empty()).then(|| self.commit_id.clone()),
            url: self.html_url.clone(),
            author: self.author().to_owned(),
            is_insider: insiders.iter().any(|insider| insider == self.author()),
            submitted_at: if state == ReviewState::Pending { String::new() } else { self.submitted_at.to_string() },
            body: self.body.clone(),
        })
    }
}

/// What every kind of comment has.
#[derive(Debug, Clone, Deserialize)]
pub struct Content {
    pub id: u64,
    user: Option<User>,
    created_at: Timestamp,
    pub body: String,
}

impl Content {
    pub fn author(&self) -> &str {
        login(self.user.as_ref())
    }

    pub fn to_comment(&self, kind: fn(CommentId) -> PostId, insiders: &[String]) -> PostedComment {
        PostedComment {
            id: Some(kind(self.id.into())),
            author: self.author().to_owned(),
            is_insider: insiders.iter().any(|insider| insider == self.author()),
            at: self.created_at.to_string(),
            action: None,
            body: redact::mask(&self.body).into_owned(),
        }
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct CodeComment {
    pub path: String,
    /// The new line and the old one, as they were numbered then. The one that is not meant is 0.
    position: u32,
    original_position: u32,
    /// It ends with the commented line. Empty if that was not in the diff.
    pub diff_hunk: String,
    pub resolver: Option<User>,
    #[serde(flatten)]
    pub content: Content,
}

impl CodeComment {
    pub fn side(&self) -> Side {
        if self.original_position > 0 { Side::Left } else { Side::Right }
    }

    /// 0 if it is on no line.
    pub fn line(&self) -> u32 {
        self.position.max(self.original_position)
    }
}

/// One entry of a pull request's page.
#[derive(Debug, Clone, Deserialize)]
pub struct TimelineEntry {
    /// Such as `comment`, `review` or `pull_push`.
    #[serde(rename = "type")]
    pub kind: String,
    pub review_id: ReviewId,
    #[serde(flatten)]
    pub content: Content,
}
