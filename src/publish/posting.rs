//! Sends a review in one request, to a forge that cannot stage one unseen.
//!
//! Such a forge adds the comments one by one to the user's pending review, and then submits that. So a request that is
//! cut off leaves nothing public, only sealed comments that are cleared before the next try. There is no lock across
//! machines: if two post at once, each looks afterwards, and one review is taken back.

use std::time::Duration;

use super::already_posted::marker_of;
use super::marker::{digest_of_words, seal_of};
use super::pending::{BegunReview, Pending, delete_leftover, find_leftover, find_pending};
use super::polling::TIMEOUT_AFTER_ERROR;
use super::sending::{Attempt, Delivery};
use crate::error::{Error, Result};
use crate::forge::{Failure, FailureKind, PostedReview};
use crate::review::{Event, PostId, ReviewId};

impl Attempt<'_> {
    /// A review that the person has begun in the browser becomes part of this one.
    pub(super) fn post(&self) -> Result<Delivery> {
        let begun = self.plan.begun();
        if let Some(begun) = begun {
            for comment in self.plan.added_earlier() {
                if let Err(failure) = self.forge.delete_pending_comment(self.pull, begun.id, comment.id) {
                    return Ok(Delivery::Failed(failure));
                }
            }
        }
        if !self.is_as_planned(begun)? {
            return Ok(Delivery::Superseded);
        }
        let posted = match self.forge.post_review(self.pull, &self.draft.request) {
            Ok(posted) => posted,
            Err(failure) => {
                let timeout = match failure.kind {
                    FailureKind::Throttled(_) => return Ok(Delivery::Failed(failure)),
                    FailureKind::Unknown => TIMEOUT_AFTER_ERROR,
                    _ => Duration::ZERO,
                };
                match self.look_for(timeout, |review| !review.is_pending()) {
                    Ok(Some(posted)) => posted,
                    _ => return self.clear_up_after(failure),
                }
            }
        };
        // The review is public, so if this look fails there is nothing better to say than that.
        let was_retracted = posted.id.is_some_and(|id| self.undo_collision(id).unwrap_or(false));
        Ok(if was_retracted { Delivery::Superseded } else { Delivery::Submitted(posted) })
    }

    /// Whether no review has gone out since the plan was made, and nothing is pending that the person was not shown.
    fn is_as_planned(&self, begun: Option<&BegunReview>) -> Result<bool> {
        let reviews = self.forge.reviews(self.pull)?;
        if reviews.iter().any(|review| self.plan.is_newer_review(review)) {
            return Ok(false);
        }
        Ok(match find_pending(self.forge, self.pull, &reviews)? {
            None => begun.is_none(),
            Some(Pending::Begun(now)) => begun == Some(&now),
            Some(Pending::Leftover(_)) => false,
        })
    }

    fn clear_up_after(&self, failure: Failure) -> Result<Delivery> {
        // The server may still be at work on it. The intent stays open, so that the next publish waits for that.
        if failure.kind == FailureKind::Unknown {
            return Err(Error::new(
                format!("the review has not arrived, and may yet: {}", failure.error.cause),
                "It was not sent again. If you publish again and both arrive, the next publish or refresh removes one.",
            ));
        }
        if let Some(leftover) = find_leftover(self.forge, self.pull, &self.forge.reviews(self.pull)?)? {
            delete_leftover(self.forge, self.pull, &leftover, true)?;
        }
        Ok(Delivery::Failed(failure))
    }

    /// Two requests at once share one pending review: the first to end has comments of both, and the second too few.
    /// Says whether this review had to be taken back.
    fn undo_collision(&self, id: ReviewId) -> Result<bool> {
        let mut missing: Vec<String> = self.draft.request.comment_texts().map(|text| digest_of_words([text])).collect();
        let mut surplus = Vec::new();
        let mut has_persons_comments = false;
        for comment in self.forge.review_comments(self.pull, id)? {
            let words = digest_of_words([comment.body.as_str()]);
            match missing.iter().position(|wanted| *wanted == words) {
                Some(index) => _ = missing.swap_remove(index),
                None if seal_of(&comment.body).is_some() => surplus.push(comment.id),
                None => has_persons_comments = true,
            }
        }
        let mut earlier = self.forge.reviews(self.pull)?;
        earlier.retain(|review| review.id < Some(id) && self.plan.is_newer_review(review));
        if missing.is_empty() && self.draft.request.event != Event::Comment {
            earlier = self.retract_dismissed_copies(earlier)?;
        }
        if (!earlier.is_empty() || !missing.is_empty()) && !has_persons_comments {
            self.forge.retract_review(self.pull, id)?;
            return Ok(true);
        }
        for comment in surplus {
            self.forge.delete_post(self.pull, PostId::InThread(comment))?;
        }
        Ok(false)
    }

    /// An approval or a request for changes dismisses the user's earlier one for good, so of two copies the later must
    /// stay. Gives the reviews that are no such copies.
    fn retract_dismissed_copies(&self, reviews: Vec<PostedReview>) -> Result<Vec<PostedReview>> {
        let mut others = Vec::new();
        for review in reviews {
            let is_copy = marker_of(&review, self.plan.identity()) == Some(&self.draft.marker);
            let retract = |id| -> Result<bool, Failure> {
                let comments = self.forge.review_comments(self.pull, id)?;
                if comments.iter().any(|comment| seal_of(&comment.body).is_none()) {
                    return Ok(false);
                }
                self.forge.retract_review(self.pull, id).map(|()| true)
            };
            match review.id {
                Some(id) if is_copy => match retract(id) {
                    Ok(false) => others.push(review),
                    Err(failure) if failure.kind != FailureKind::NotFound => return Err(failure.into()),
                    _ => {}
                },
                _ => others.push(review),
            }
        }
        Ok(others)
    }
}
