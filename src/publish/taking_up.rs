//! Finishes a pending review that the person began in the browser: adds what it lacks, and submits it.
//!
//! It is never deleted, whatever fails, and a forge submits it once however often it is asked. Each added comment is
//! sealed, so a later attempt knows which are there already, and which to take out again.

use std::collections::HashSet;
use std::time::Duration;

use super::already_posted::marker_of;
use super::intents;
use super::marker::seal_of;
use super::pending::{BegunReview, Pending, find_pending};
use super::polling::{TIMEOUT_AFTER_ERROR, poll};
use super::sending::{Attempt, Delivery};
use crate::error::{Error, Result};
use crate::forge::{Failure, FailureKind, ReviewComment};
use crate::review::{CommentId, PostId};
use crate::space::SpaceHandle;

/// The later copies of sealed comments. Two machines that take one review up at once both add theirs.
fn copies(comments: &[ReviewComment]) -> Vec<CommentId> {
    let mut seen = HashSet::new();
    let mut copies = Vec::new();
    for comment in comments {
        if seal_of(&comment.body).is_some_and(|seal| !seen.insert(seal)) {
            copies.push(comment.id);
        }
    }
    copies
}

impl Attempt<'_> {
    /// An error leaves the stored intent open, for the next publish to settle.
    pub(super) fn take_up(&self, begun: &BegunReview, space: &SpaceHandle) -> Result<Delivery> {
        intents::record(space, self.plan, &self.draft)?;
        let added = self.add_what_is_missing(begun);
        let delivery = match (self.pending_as_shown(begun)?, added) {
            (None, _) => Delivery::Superseded,
            (Some(_), Err(failure)) => Delivery::Failed(failure),
            (Some(comments), Ok(())) => self.submit_begun(begun, &comments)?,
        };
        match &delivery {
            Delivery::Submitted(posted) => intents::confirm(space, &self.draft.marker, posted)?,
            Delivery::Superseded | Delivery::Failed(_) => intents::record_not_sent(space, &self.draft.marker)?,
        }
        if !matches!(delivery, Delivery::Failed(_)) {
            // The review stands either way, so a failure here is not the publish's.
            _ = self.delete_late_copies(begun);
        }
        Ok(delivery)
    }

    fn wanted_seals(&self) -> HashSet<&str> {
        self.draft.request.comment_texts().filter_map(seal_of).collect()
    }

    fn add_what_is_missing(&self, begun: &BegunReview) -> Result<(), Failure> {
        let wanted = self.wanted_seals();
        let mut present = HashSet::new();
        for comment in self.plan.added_earlier() {
            match seal_of(&comment.body) {
                Some(seal) if wanted.contains(seal) => _ = present.insert(seal),
                _ => self.delete_added(begun, comment.id)?,
            }
        }
        let is_missing = |text: &str| seal_of(text).is_none_or(|seal| !present.contains(seal));
        let mut missing = self.draft.request.clone();
        missing.comments.retain(|comment| is_missing(&comment.body));
        missing.file_comments.retain(|comment| is_missing(&comment.body));
        if missing.comment_texts().next().is_none() {
            return Ok(());
        }
        self.forge.add_to_pending_review(self.pull, begun.id, &missing)
    }

    fn delete_added(&self, begun: &BegunReview, id: CommentId) -> Result<(), Failure> {
        match self.forge.delete_pending_comment(self.pull, begun.id, id) {
            Err(failure) if failure.kind != FailureKind::NotFound => Err(failure),
            _ => Ok(()),
        }
    }

    /// All its comments, if it is still pending and holds nothing that the person was not shown.
    fn pending_as_shown(&self, begun: &BegunReview) -> Result<Option<Vec<ReviewComment>>> {
        let reviews = self.forge.reviews(self.pull)?;
        let Some(Pending::Begun(now)) = find_pending(self.forge, self.pull, &reviews)? else { return Ok(None) };
        let wanted = self.wanted_seals();
        let earlier = self.plan.added_earlier();
        let is_ours = |comment: &ReviewComment| {
            earlier.contains(comment) || seal_of(&comment.body).is_some_and(|seal| wanted.contains(seal))
        };
        let others = now.comments.iter().filter(|comment| !is_ours(comment));
        let is_as_shown = now.id == begun.id && now.text == begun.text && others.eq(&begun.comments);
        Ok(is_as_shown.then_some(now.comments))
    }

    fn submit_begun(&self, begun: &BegunReview, comments: &[ReviewComment]) -> Result<Delivery> {
        let present: HashSet<&str> = comments.iter().filter_map(|comment| seal_of(&comment.body)).collect();
        if !self.wanted_seals().is_subset(&present) {
            return Ok(Delivery::Superseded);
        }
        for id in copies(comments) {
            if let Err(failure) = self.delete_added(begun, id) {
                return Ok(Delivery::Failed(failure));
            }
        }
        let failure = match self.forge.submit_review(self.pull, begun.id, &self.draft.request) {
            Ok(posted) => return Ok(Delivery::Submitted(posted)),
            Err(failure) => failure,
        };
        let timeout = match failure.kind {
            FailureKind::Throttled(_) => return Ok(Delivery::Failed(failure)),
            FailureKind::Unknown => TIMEOUT_AFTER_ERROR,
            _ => Duration::ZERO,
        };
        let submitted = || {
            let reviews = self.forge.reviews(self.pull)?;
            let is_this = |review: &crate::forge::PostedReview| {
                review.id == Some(begun.id) || marker_of(review, self.plan.identity()) == Some(&self.draft.marker)
            };
            Ok(reviews.into_iter().find(|review| is_this(review) && !review.is_pending()))
        };
        match poll(timeout, submitted) {
            Ok(Some(posted)) if marker_of(&posted, self.plan.identity()) == Some(&self.draft.marker) => {
                Ok(Delivery::Submitted(posted))
            }
            Ok(Some(_)) => Ok(Delivery::Superseded),
            Ok(None) if failure.kind != FailureKind::Unknown => Ok(Delivery::Failed(failure)),
            _ => Err(Error::new(
                format!("it is not known whether the review arrived: {}", failure.error.cause),
                "Publish again. Your pending review is kept, and nothing is sent twice.",
            )),
        }
    }

    /// Another machine's comment can land between the last look and the submit.
    fn delete_late_copies(&self, begun: &BegunReview) -> Result<(), Failure> {
        for id in copies(&self.forge.review_comments(self.pull, begun.id)?) {
            self.forge.delete_post(self.pull, PostId::InThread(id))?;
        }
        Ok(())
    }
}
