//! The person's say over a review's body: their own text in its place, or beside nothing of Quorate's.

use std::sync::Arc;

use super::marker::{headline, without_markers};
use super::plan::{Item, Plan};
use crate::error::{Error, Result};
use crate::review::{Comment, CommentPurpose, Event, NodeId, Outcome, Review, ReviewItem, Word};
use crate::text::{digest, markdown, short_sha};

const KEY_LENGTH: usize = 12;

/// Names a finding or a comment with its present words, so that a rewritten body stops standing for it once they change.
pub fn part_key(item: &ReviewItem) -> String {
    digest(KEY_LENGTH, [&item.id().0, item.title(), item.body()])
}

pub fn text_key(text: &str) -> String {
    digest(KEY_LENGTH, [text])
}

/// The parts that a rewritten body stands for. `None` for anything else.
pub fn replaced_parts(item: &ReviewItem) -> Option<&[String]> {
    match &item.comment()?.purpose {
        CommentPurpose::Body { replaces } => Some(replaces),
        CommentPurpose::Remark | CommentPurpose::Edit { .. } => None,
    }
}

/// Whether it is a rewritten body that still gives a verdict which no longer holds.
pub fn gives_old_verdict(item: &ReviewItem, review: &Review) -> bool {
    let current = format!("{} for {}", headline(review.verdict.outcome), short_sha(&review.space.meta.round.head));
    let rest = item.body().replace(&current, "");
    replaced_parts(item).is_some() && Outcome::ALL.iter().any(|outcome| rest.contains(&headline(*outcome)))
}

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
        self.notes.retain(|note| note != super::plan::CHOOSE_APPROVE);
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
        Some(digest(KEY_LENGTH, [self.review.space.meta.round.head.as_str(), self.message.as_ref()?]))
    }
}
