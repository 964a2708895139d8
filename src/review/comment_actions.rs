//! What the person can do to their own comments and replies.

use std::sync::Arc;

use super::comment::{Comment, CommentState};
use super::reply::Reply;
use super::{NodeId, ReplyState, Space, ThreadId, Undo};

impl Space {
    pub(super) fn add_comment(&mut self, comment: Comment) {
        let position = self.comments.len();
        self.comments.insert(comment.id.clone(), Arc::new(Comment { position, ..comment }));
    }

    /// The comment `id`. An unsent reply with that id becomes one, since it is being treated as one.
    pub(super) fn comment_mut(&mut self, id: &NodeId) -> Option<&mut Comment> {
        self.turn_reply_into_comment(id);
        self.comments.get_mut(id).map(Arc::make_mut)
    }

    /// Deletes, resolves or reopens a comment or a reply. `None` if `id` names neither.
    pub(super) fn set_comment_state(&mut self, id: &NodeId, state: CommentState) -> Option<Undo> {
        let before = match self.reply_mut(id) {
            Some(reply) if state != CommentState::Resolved || reply.state == ReplyState::Sent => {
                let before = reply.comment_state();
                reply.set_deleted(state == CommentState::Deleted);
                before
            }
            _ => std::mem::replace(&mut self.comment_mut(id)?.state, state),
        };
        Some(Undo::CommentState(id.clone(), before))
    }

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
