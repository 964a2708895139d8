//! Sends a review in two steps, so that no answer, crash or second machine can double it.
//!
//! The review is first created as pending. GitHub allows each user one pending review, so that is a lock across
//! machines. While it is held, the list of reviews shows whether another has gone out since the plan was made. Only
//! then is it submitted, which GitHub does at most once however often it is asked.

use std::time::Duration;

use super::already_posted::marker_of;
use super::body::Draft;
use super::intents;
use super::pending::{delete_leftover, find_leftover};
use super::plan::Plan;
use super::polling::{MAX_TIME_IN_FLIGHT, TIMEOUT_AFTER_ERROR, poll};
use crate::error::{Error, Result};
use crate::forge::{Failure, FailureKind, Forge, PostedReview};
use crate::git::PullRef;
use crate::review::ReviewId;
use crate::space::SpaceHandle;

const MAY_BE_PARTLY_PUBLIC: &str =
    "A part of the review may be public. Look at the pull request before you publish again.";
const PUBLISH_AGAIN: &str = "Publish again when GitHub can be reached. That finishes this attempt or clears its \
                             pending review, and nothing is sent twice.";

pub enum Delivery {
    Submitted(PostedReview),
    /// Another publish under the same name came first, so the plan is out of date.
    Superseded,
    /// The review was not submitted. Where submitting is atomic, nobody else can see any of it.
    Failed(Failure),
}

/// One try at sending a plan.
pub struct Attempt<'a> {
    pub forge: &'a dyn Forge,
    pub pull: &'a PullRef,
    pub plan: &'a Plan,
    pub draft: Draft,
}

impl Attempt<'_> {
    /// An error leaves the stored intent open, for the next publish to settle.
    pub fn send(&self, space: &SpaceHandle) -> Result<Delivery> {
        let marker = &self.draft.marker;
        let reusable = self.plan.leftover().filter(|leftover| leftover.marker == *marker && leftover.has_all_comments);
        if let Some(leftover) = self.plan.leftover()
            && reusable.is_none()
            && !delete_leftover(self.forge, self.pull, leftover, intents::was_attempted(space, &leftover.marker))?
        {
            return Ok(Delivery::Superseded);
        }
        intents::record(space, self.plan, &self.draft)?;
        let delivery = match reusable {
            Some(leftover) => self.finish(leftover.id)?,
            None => self.create()?,
        };
        match &delivery {
            Delivery::Submitted(posted) => intents::confirm(space, marker, posted)?,
            Delivery::Superseded | Delivery::Failed(_) => intents::record_not_sent(space, marker)?,
        }
        Ok(delivery)
    }

    fn reviews(&self) -> Result<Vec<PostedReview>> {
        Ok(self.forge.reviews(self.pull)?)
    }

    /// This draft's review, if it is listed within `timeout` in a state that is wanted.
    fn look_for(&self, timeout: Duration, is_wanted: fn(&PostedReview) -> bool) -> Result<Option<PostedReview>> {
        let is_this = |review: &PostedReview| marker_of(review, self.plan.identity()) == Some(&self.draft.marker);
        poll(timeout, || Ok(self.reviews()?.into_iter().find(|review| is_this(review) && is_wanted(review))))
    }

    fn create(&self) -> Result<Delivery> {
        let failure = match self.forge.create_pending_review(self.pull, &self.draft.request) {
            Ok(id) => return self.finish(id),
            Err(failure) => failure,
        };
        let timeout = match failure.kind {
            FailureKind::PendingReviewExists => return Ok(Delivery::Superseded),
            FailureKind::Throttled(_) | FailureKind::BadAnchor => return Ok(Delivery::Failed(failure)),
            FailureKind::Unknown => TIMEOUT_AFTER_ERROR,
            _ => Duration::ZERO,
        };
        let Ok(found) = self.look_for(timeout, |_| true) else {
            return Err(unfinished("the review was not sent", &failure.error));
        };
        let Some(found) = found else { return Ok(Delivery::Failed(failure)) };
        if !found.is_pending() {
            return Ok(Delivery::Submitted(found));
        }
        // After an error, GitHub may have kept only a part.
        match find_leftover(self.forge, self.pull, &[found])? {
            Some(pending) if pending.has_all_comments => self.finish(pending.id),
            Some(pending) => self.withdraw(pending.id, Delivery::Failed(failure)),
            None => Ok(Delivery::Superseded),
        }
    }

    /// Submits the pending review `id`, unless another has gone out since the plan was made.
    fn finish(&self, id: ReviewId) -> Result<Delivery> {
        let is_this = |review: &PostedReview| review.id == Some(id);
        let is_competing = |review: &PostedReview| !is_this(review) && self.plan.is_newer_review(review);
        // The list can lag. Once it has this review and no other pending one, it has all that came before.
        let current_list = || {
            let reviews = self.reviews()?;
            let has_other_pending = reviews.iter().any(|review| review.is_pending() && !is_this(review));
            let is_current = reviews.iter().any(is_this) && !has_other_pending;
            Ok((is_current || reviews.iter().any(is_competing)).then_some(reviews))
        };
        let reviews =
            poll(MAX_TIME_IN_FLIGHT, current_list).map_err(|error| unfinished("the review was not sent", &error))?;
        let Some(reviews) = reviews else { return self.withdraw(id, Delivery::Superseded) };
        if let Some(submitted) = reviews.iter().find(|review| is_this(review) && !review.is_pending()) {
            return Ok(Delivery::Submitted(submitted.clone()));
        }
        if reviews.iter().any(is_competing) {
            return self.withdraw(id, Delivery::Superseded);
        }
        self.submit(id)
    }

    fn submit(&self, id: ReviewId) -> Result<Delivery> {
        let mut failure = match self.forge.submit_review(self.pull, id, &self.draft.request) {
            Ok(posted) => return Ok(Delivery::Submitted(posted)),
            Err(failure) => failure,
        };
        let timeout = match failure.kind {
            // Another machine has cleared it.
            FailureKind::NotFound => return self.withdraw(id, Delivery::Superseded),
            FailureKind::Throttled(_) => {
                let hint = format!("{} Until then it is pending, and only you see it.", failure.error.hint);
                return Err(Error::new(failure.error.cause, hint));
            }
            FailureKind::Unknown => TIMEOUT_AFTER_ERROR,
            _ => Duration::ZERO,
        };
        match self.look_for(timeout, |review| !review.is_pending()) {
            Ok(Some(posted)) => Ok(Delivery::Submitted(posted)),
            Ok(None) => {
                if failure.kind == FailureKind::Unknown && !self.forge.abilities().submits_atomically {
                    failure.error.hint = MAY_BE_PARTLY_PUBLIC.to_owned();
                }
                self.withdraw(id, Delivery::Failed(failure))
            }
            Err(_) => Err(unfinished("it is not known whether the review arrived", &failure.error)),
        }
    }

    /// Deletes the pending review, after which no late request can submit it. GitHub refuses if one already has.
    fn withdraw(&self, id: ReviewId, outcome: Delivery) -> Result<Delivery> {
        let failure = match self.forge.delete_pending_review(self.pull, id) {
            Err(failure) if failure.kind != FailureKind::NotFound => failure,
            _ => return Ok(outcome),
        };
        match self.look_for(MAX_TIME_IN_FLIGHT, |review| !review.is_pending()) {
            Ok(Some(posted)) => Ok(Delivery::Submitted(posted)),
            _ => Err(unfinished("it is not known whether the review arrived", &failure.error)),
        }
    }
}

fn unfinished(what: &str, why: &Error) -> Error {
    Error::new(format!("{what}: {}", why.cause), PUBLISH_AGAIN)
}
