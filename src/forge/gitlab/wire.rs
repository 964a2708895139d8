//! The fields of GitLab's objects that Quorate uses.

use serde::{Deserialize, Serialize};

use crate::forge::patch::Patch;
use crate::forge::types::{FilePatch, PullRequest};
use crate::review::{CommitId, Mergeability, PullDetails, PullReviewer, PullStatus, Side};

/// What GitLab calls the author of anything whose account is gone.
pub const DELETED_ACCOUNT: &str = "ghost";

#[derive(Debug, Clone, Deserialize)]
pub struct User {
    pub username: String,
}

pub fn name_of(user: Option<&User>) -> &str {
    user.map_or(DELETED_ACCOUNT, |user| &user.username)
}

#[derive(Debug, Deserialize)]
pub struct Project {
    pub http_url_to_repo: String,
    pub default_branch: Option<String>,
    /// `merge`, `rebase_merge` or `ff`. Like the next, it is not told to anonymous callers.
    pub merge_method: Option<String>,
    /// `never`, `always`, `default_on` or `default_off`.
    pub squash_option: Option<String>,
}

/// The three commits that name one version of a merge request's diff.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DiffRefs {
    #[serde(alias = "base_commit_sha")]
    pub base_sha: CommitId,
    #[serde(alias = "start_commit_sha")]
    pub start_sha: CommitId,
    #[serde(alias = "head_commit_sha")]
    pub head_sha: CommitId,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Pipeline {
    pub id: u64,
    pub project_id: u64,
    pub sha: CommitId,
    #[serde(rename = "ref")]
    pub branch: String,
    pub status: String,
}

#[derive(Debug, Deserialize)]
pub struct Rights {
    pub can_merge: bool,
}

#[derive(Debug, Deserialize)]
pub struct References {
    /// `group/project!7`.
    pub full: String,
}

/// A list leaves out the diff, the pipeline and the rights.
#[derive(Debug, Deserialize)]
pub struct MergeRequest {
    pub iid: u64,
    pub title: String,
    pub description: Option<String>,
    /// `opened`, `closed`, `merged`, or `locked` while it is being merged.
    pub state: String,
    #[serde(default)]
    pub draft: bool,
    pub author: Option<User>,
    pub reviewers: Option<Vec<User>>,
    #[serde(default)]
    pub labels: Vec<String>,
    pub source_branch: String,
    pub target_branch: String,
    /// Absent if the fork is gone.
    pub source_project_id: Option<u64>,
    pub target_project_id: u64,
    pub sha: Option<CommitId>,
    pub updated_at: jiff::Timestamp,
    pub references: References,
    #[serde(default)]
    pub has_conflicts: bool,
    #[serde(default)]
    pub merge_status: String,
    #[serde(default)]
    pub detailed_merge_status: String,
    #[serde(default)]
    pub squash: bool,
    /// Null, or full of nulls, until GitLab has made the diff.
    #[serde(default)]
    diff_refs: serde_json::Value,
    pub head_pipeline: Option<Pipeline>,
    pub user: Option<Rights>,
}

impl MergeRequest {
    pub fn diff_refs(&self) -> Option<DiffRefs> {
        DiffRefs::deserialize(&self.diff_refs).ok()
    }

    pub fn author(&self) -> &str {
        name_of(self.author.as_ref())
    }

    pub fn reviewers(&self) -> impl Iterator<Item = &str> {
        self.reviewers.iter().flatten().map(|user| user.username.as_str())
    }

    pub fn is_from_a_fork(&self) -> bool {
        self.source_project_id != Some(self.target_project_id)
    }

    pub fn mergeability(&self) -> Mergeability {
        match self.merge_status.as_str() {
            _ if self.has_conflicts => Mergeability::Conflicts,
            "can_be_merged" => Mergeability::Clean,
            _ => Mergeability::Unknown,
        }
    }

    pub fn to_pull_request(&self, refs: &DiffRefs, project: Project) -> PullRequest {
        let status = match self.state.as_str() {
            "merged" => PullStatus::Merged,
            "closed" => PullStatus::Closed,
            _ if self.draft => PullStatus::Draft,
            _ => PullStatus::Open,
        };
        let asked = |name: &str| PullReviewer { name: name.to_owned(), event: None, is_requested: true };
        let details = PullDetails {
            status,
            base_branch: self.target_branch.clone(),
            head_branch: self.source_branch.clone(),
            default_branch: project.default_branch.unwrap_or_default(),
            is_from_a_fork: self.is_from_a_fork(),
            labels: self.labels.clone(),
            reviewers: self.reviewers().map(asked).collect(),
            mergeability: self.mergeability(),
            ..PullDetails::default()
        };
        PullRequest {
            title: self.title.clone(),
            description: self.description.clone().unwrap_or_default(),
            author: self.author().to_owned(),
            is_open: details.is_open(),
            clone_url: project.http_url_to_repo,
            base: refs.base_sha.clone(),
            base_branch: self.target_branch.clone(),
            head: refs.head_sha.clone(),
            head_ref: format!("refs/merge-requests/{}/head", self.iid),
            details,
        }
    }
}

#[derive(Debug, Deserialize)]
pub struct FileDiff {
    pub old_path: String,
    pub new_path: String,
    /// Its hunks. Empty for a binary, oversized or merely renamed file.
    #[serde(default)]
    pub diff: String,
}

impl FileDiff {
    pub fn into_patch(self) -> Option<FilePatch> {
        let old_path = (self.old_path != self.new_path).then_some(self.old_path);
        self.diff.starts_with("@@").then(|| FilePatch {
            patch: Patch::parse(&self.diff),
            path: self.new_path,
            old_path,
        })
    }
}

#[derive(Debug, Deserialize)]
pub struct Approver {
    pub user: User,
}

#[derive(Debug, Deserialize)]
pub struct Approvals {
    #[serde(default)]
    pub approved_by: Vec<Approver>,
    /// False also for one who has approved.
    pub user_can_approve: Option<bool>,
}

impl Approvals {
    pub fn has(&self, login: &str) -> bool {
        self.approved_by.iter().any(|approver| approver.user.username == login)
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct RangeEnd {
    /// A digest of the path, and the old and the new line, joined by `_`.
    pub line_code: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct LineRange {
    pub start: RangeEnd,
    pub end: RangeEnd,
}

/// GitLab moves it along with each push, until its line changes. A draft on no file has one full of nulls.
#[derive(Debug, Clone, Deserialize)]
pub struct Position {
    pub head_sha: Option<CommitId>,
    pub old_path: Option<String>,
    pub new_path: Option<String>,
    pub old_line: Option<u32>,
    pub new_line: Option<u32>,
    pub line_range: Option<LineRange>,
}

impl Position {
    pub fn path(&self) -> Option<&str> {
        self.new_path.as_deref().or(self.old_path.as_deref())
    }

    /// An unchanged line counts as a new one.
    pub fn line(&self) -> Option<(Side, u32)> {
        self.new_line.map(|line| (Side::Right, line)).or(self.old_line.map(|line| (Side::Left, line)))
    }

    /// Only the length is taken from the range, because not every GitLab moves that along.
    pub fn lines(&self) -> Option<(u32, u32)> {
        let (side, last) = self.line()?;
        let number = |end: &RangeEnd| {
            let mut numbers = end.line_code.as_deref()?.rsplit('_');
            numbers.nth(usize::from(side == Side::Left))?.parse::<u32>().ok()
        };
        let above = self.line_range.as_ref().and_then(|range| number(&range.end)?.checked_sub(number(&range.start)?));
        Some((last.saturating_sub(above.unwrap_or(0)).max(1), last))
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct Note {
    pub id: u64,
    pub body: String,
    pub author: Option<Author>,
    pub created_at: String,
    /// GitLab's own record of an event, such as an approval.
    pub system: bool,
    pub position: Option<Position>,
    #[serde(default)]
    pub resolvable: bool,
    pub resolved: Option<bool>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Author {
    pub id: u64,
    pub username: String,
}

impl Note {
    pub fn author(&self) -> &str {
        self.author.as_ref().map_or(DELETED_ACCOUNT, |author| &author.username)
    }
}

/// A thread, or a note that stands alone.
#[derive(Debug, Clone, Deserialize)]
pub struct Discussion {
    pub id: String,
    pub individual_note: bool,
    /// Never empty, once it has been read through [`super::client::Client::discussions`].
    pub notes: Vec<Note>,
}

impl Discussion {
    pub fn first(&self) -> &Note {
        &self.notes[0]
    }
}

/// A note that only its author sees, until it is published.
#[derive(Debug, Clone, Deserialize)]
pub struct Draft {
    pub id: u64,
    pub note: String,
    pub position: Option<Position>,
    /// Absent if its position is on no line of the diff.
    pub line_code: Option<String>,
    /// Present if it is a reply.
    pub discussion_id: Option<String>,
}
