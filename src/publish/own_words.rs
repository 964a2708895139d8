//! The person's say over a review's body: their own text in its place, or beside nothing of Quorate's.

use std::sync::Arc;

use super::item::{Item, replaced_parts};
use super::marker::{DIGEST_LENGTH, without_markers};
use super::plan::{CHOOSE_APPROVE, Plan};
use crate::error::{Error, Result};
use crate::review::{Comment, CommentPurpose, Event, NodeId, ReviewItem};
use crate::text::{digest, markdown};

impl Plan {
    /// The text that the person has written in place of the body.
    pub fn rewritten_body(&self) -> Option<&Item> {
        let rewrites = self.items.iter().filter(|item| item.is_on && replaced_parts(&item.subject).is_some());
        rewrites.max_by_key(|item| item.subject.comment().map(|comment| comment.position))
    }

    /// The keys of the parts that the rewritten body stands for.
    pub fn replaced(&self) -> &[String] {
        self.rewritten_body().and_then(|body| replaced_parts(&body.subject)).unwrap_or_default()
    }

    /// The comment in which to rewrite the body, and the text to start from. `new_id` is used if there is none yet.
    pub fn body_to_rewrite(&self, new_id: NodeId) -> (Arc<Comment>, String) {
        let is_unfinished_body = |comment: &&Arc<Comment>| {
            matches!(comment.purpose, CommentPurpose::Body { .. })
                && comment.is_unwritten()
                && comment.status().is_live()
        };
        if let Some(comment) = self.review.space.comments.values().find(is_unfinished_body) {
            return (Arc::clone(comment), comment.editable_text());
        }
        let draft = self.draft();
        let text = without_markers(&draft.request.body);
        if let Some(Item { subject: ReviewItem::Comment(listed), text: written, .. }) = self.rewritten_body()
            && written.trim() == text
        {
            return (Arc::clone(&listed.comment), listed.comment.editable_text());
        }
        let purpose = CommentPurpose::Body { replaces: draft.body_parts };
        (Arc::new(Comment { purpose, ..Comment::blank(new_id, None, None) }), text)
    }

    /// Switches off all that would go in the body.
    pub fn empty_body(&mut self) {
        self.sends_verdict = Some(false);
        self.sends_walkthrough = self.sends_walkthrough.and(Some(false));
        for item in self.items.iter_mut().filter(|item| item.inline_place().is_none()) {
            item.is_on = false;
        }
    }

    /// Switches off all that is Quorate's, and chooses `event`. If that is not allowed, the error says why.
    pub fn keep_only_own_words(&mut self, event: Event) -> Result<()> {
        self.sends_verdict = Some(false);
        self.sends_walkthrough = self.sends_walkthrough.and(Some(false));
        for item in self.items.iter_mut().filter(|item| item.subject.group().is_some()) {
            item.is_on = false;
        }
        self.notes.retain(|note| note != CHOOSE_APPROVE);
        if !self.events.contains(&event) {
            self.event = Event::Comment;
            return Err(Error::new(format!("{event} is not possible here"), self.notes.join(" ")));
        }
        self.event = event;
        Ok(())
    }

    /// Opens the body with a text that is not stored, such as one from the command line.
    pub fn set_message(&mut self, text: &str) -> Result<()> {
        let text = crate::redact::mask_certain(text.trim());
        let checked = Comment::blank(NodeId(String::new()), None, None).read_wording(&text);
        checked.map_err(|why| Error::new(format!("the message cannot be sent: {why}"), "Nothing was sent."))?;
        self.message = Some(markdown::own(&text));
        Ok(())
    }

    /// What the review's marker calls the message. The same command, run again, gives the same name.
    pub(super) fn message_name(&self) -> Option<String> {
        Some(digest(DIGEST_LENGTH, [self.review.space.meta.round.head.as_str(), self.message.as_ref()?]))
    }
}
