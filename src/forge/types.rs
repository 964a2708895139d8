//! What is read from a forge and sent to it, in the same form for every forge.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;

use super::failure::Failure;
use super::patch::Patch;
use crate::redact;
use crate::review::{
    CiCheck, CommentId, CommitId, Event, MergeMethod, PostId, PostedComment, PullDetails, ReviewId, Side, Thread,
    ThreadKey,
};

#[derive(Debug, Clone)]
pub struct PullRequest {
    pub title: String,
    pub description: String,
    pub author: String,
    pub is_open: bool,
    pub clone_url: String,
    pub base: CommitId,
    pub base_branch: String,
    pub head: CommitId,
    /// The ref from which git can fetch the head.
    pub head_ref: String,
    /// Without its stack, and with only those reviewers who have been asked.
    pub details: PullDetails,
}

/// A pull request with everything that decides what a publish sends.
pub struct PullState {
    /// Read after the rest, so that a push in between shows as a new head.
    pub pull_request: PullRequest,
    /// Only the files that have lines to comment on.
    pub files: Vec<FilePatch>,
    /// Oldest first.
    pub reviews: Vec<PostedReview>,
    /// Including those of the user's pending review. Whether they are resolved is not read.
    pub threads: Vec<Thread>,
    /// A token may be allowed to read the rest, but not CI.
    pub checks: Result<Vec<CiCheck>, Failure>,
    /// The events that the forge would not take from this user, each with a sentence that says why.
    pub refused_events: Vec<(Event, String)>,
}

pub struct FilePatch {
    pub path: String,
    /// Present if the file was renamed.
    pub old_path: Option<String>,
    pub patch: Patch,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReviewState {
    /// Only its author sees it.
    Pending,
    Submitted(Event),
    Dismissed,
}

#[derive(Debug, Clone)]
pub struct PostedReview {
    pub id: Option<ReviewId>,
    pub state: ReviewState,
    pub head: Option<CommitId>,
    pub url: String,
    pub author: String,
    /// See [`PostedComment::is_insider`].
    pub is_insider: bool,
    /// In RFC 3339. Empty while it is pending.
    pub submitted_at: String,
    /// Not masked, because it is compared with what was sent.
    pub body: String,
}

impl PostedReview {
    /// `None` if it is pending or has been dismissed.
    pub fn event(&self) -> Option<Event> {
        match self.state {
            ReviewState::Submitted(event) => Some(event),
            ReviewState::Pending | ReviewState::Dismissed => None,
        }
    }

    pub fn is_pending(&self) -> bool {
        self.state == ReviewState::Pending
    }

    /// How it shows in the conversation, masked. `None` if it is pending or says nothing.
    pub fn as_comment(&self) -> Option<PostedComment> {
        let action = match self.state {
            ReviewState::Pending => return None,
            ReviewState::Submitted(Event::Approve) => Some("approved"),
            ReviewState::Submitted(Event::RequestChanges) => Some("requested changes"),
            _ if self.body.is_empty() => return None,
            _ => None,
        };
        Some(PostedComment {
            id: self.id.map(PostId::Review),
            author: self.author.clone(),
            is_insider: self.is_insider,
            at: self.submitted_at.clone(),
            action: action.map(str::to_owned),
            body: redact::mask(&self.body).into_owned(),
        })
    }
}

pub struct PostedReply {
    pub id: CommentId,
    pub author: String,
    /// Not masked, because it is compared with what was sent.
    pub body: String,
}

/// A file that a CI run has uploaded.
pub struct Artifact {
    pub run: u64,
    /// Its workflow may then have been written by anybody.
    pub is_from_a_fork: bool,
    /// Of its first file.
    pub content: Vec<u8>,
}

/// A review to be sent. Its JSON is what `publish --dry-run` prints.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ReviewRequest {
    pub commit_id: CommitId,
    pub event: Event,
    pub body: String,
    pub comments: Vec<InlineComment>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub file_comments: Vec<FileComment>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub replies: Vec<PendingReply>,
}

impl ReviewRequest {
    /// With no comments yet.
    pub fn new(commit_id: CommitId, event: Event, body: String) -> Self {
        Self { commit_id, event, body, comments: Vec::new(), file_comments: Vec::new(), replies: Vec::new() }
    }

    /// The text of every comment, of whatever kind.
    pub fn comment_texts(&self) -> impl Iterator<Item = &str> {
        let on_lines = self.comments.iter().map(|comment| comment.body.as_str());
        let on_files = self.file_comments.iter().map(|comment| comment.body.as_str());
        on_lines.chain(on_files).chain(self.replies.iter().map(|reply| reply.body.as_str()))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct FileComment {
    pub path: String,
    pub body: String,
}

/// A reply that becomes public with its review.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct PendingReply {
    pub thread: ThreadKey,
    pub body: String,
}

/// One comment of a review, as the forge has it.
#[derive(Debug, Clone, PartialEq)]
pub struct ReviewComment {
    pub id: CommentId,
    pub path: String,
    /// Not masked, because it is compared with what was sent.
    pub body: String,
}

pub struct MergeRules {
    /// Those that the repository and the base branch allow, the forge's default first.
    pub methods: Vec<MergeMethod>,
    /// Why the forge would refuse, or would need an administrator's override, such as "it has conflicts".
    pub obstacle: Option<String>,
}

/// A file at a commit, or lines of it.
#[derive(Debug, Clone, PartialEq)]
pub struct CodeLink {
    pub commit: CommitId,
    pub path: String,
    pub lines: Option<(u32, u32)>,
}

impl CodeLink {
    /// As part of a URL.
    pub fn encoded_path(&self) -> String {
        const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
        utf8_percent_encode(&self.path, RESERVED).to_string()
    }
}

/// Unused keys are left out of the JSON.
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
