//! The person's replies to the threads of a pull request. Each is sent by itself, and never as part of a review.

use serde::{Deserialize, Serialize};

use super::{Comment, CommentState, NodeId, Status, ThreadId};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReplyState {
    Draft,
    /// The thread has it. Nothing makes it a draft again.
    Sent,
    Deleted,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub id: NodeId,
    /// The round in which it was begun.
    pub round: u32,
    pub thread: ThreadId,
    /// The thread's file, which is where the draft is shown if the thread disappears.
    pub path: Option<String>,
    /// Exactly as typed, since its marker on the forge is a digest of it. Empty if it is only white space.
    pub text: String,
    pub state: ReplyState,
    /// When it was last sent and not refused, in seconds since 1970. The forge may have it, even as a draft.
    pub sent_at: Option<i64>,
}

impl Reply {
    pub fn blank(id: NodeId, thread: ThreadId, path: Option<String>) -> Self {
        Self { id, round: 0, thread, path, text: String::new(), state: ReplyState::Draft, sent_at: None }
    }

    /// Whether it has words that wait to be sent.
    pub fn is_waiting(&self) -> bool {
        self.state == ReplyState::Draft && !self.text.is_empty()
    }

    pub fn status(&self) -> Status {
        if self.is_waiting() { Status::Open } else { Status::Dismissed }
    }

    pub(super) fn set_text(&mut self, text: &str) {
        self.text = if text.trim().is_empty() { String::new() } else { text.to_owned() };
    }

    pub(super) fn set_deleted(&mut self, is_deleted: bool) {
        if self.state != ReplyState::Sent {
            self.state = if is_deleted { ReplyState::Deleted } else { ReplyState::Draft };
        }
    }

    /// The same words as an unfinished comment on the thread's file.
    pub fn to_comment(&self) -> Comment {
        let mut comment = Comment::blank(self.id.clone(), self.path.as_deref(), None);
        comment.round = self.round;
        comment.state = self.comment_state();
        comment.set_draft(&self.text);
        comment
    }

    pub(super) fn comment_state(&self) -> CommentState {
        match self.state {
            ReplyState::Draft => CommentState::Open,
            ReplyState::Sent | ReplyState::Deleted => CommentState::Deleted,
        }
    }
}
