//! The person's replies to the threads of a pull request. Each is sent by itself, and never as part of a review.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Comment, CommentState, NodeId, Space, Status, ThreadId};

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

impl Space {
    pub fn reply_mut(&mut self, id: &NodeId) -> Option<&mut Reply> {
        self.replies.get_mut(id).map(Arc::make_mut)
    }

    /// The person's unsent reply.
    pub fn reply_to(&self, thread: ThreadId) -> Option<&Arc<Reply>> {
        self.replies.values().find(|reply| reply.thread == thread && reply.is_waiting())
    }

    /// Whether it is unsent and its thread is gone. It is then shown as a comment, so that its words are not lost.
    /// It stays a reply until the person works on it, since the thread may be back after the next fetch.
    pub fn is_stranded(&self, reply: &Reply) -> bool {
        reply.is_waiting() && self.conversation.thread(reply.thread).is_none()
    }

    /// Makes a comment of the reply `id`, if there is one and it has not been sent.
    pub(super) fn turn_reply_into_comment(&mut self, id: &NodeId) {
        if self.replies.get(id).is_some_and(|reply| reply.state != ReplyState::Sent)
            && let Some(reply) = self.replies.remove(id)
        {
            self.add_comment(reply.to_comment());
        }
    }
}
