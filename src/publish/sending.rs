//! Sends a review in two steps, so that no answer, crash or second machine can double it.
//!
//! The review is first created as pending. Each user can have one pending review, so that is a lock across machines.
//! While it is held, the list of reviews shows whether another has gone out since the plan was made. Only then is it
//! submitted, which a forge does at most once however often it is asked. `posting` is for those that cannot do this.

use std::time::Duration;

use super::already_posted::marker_of;
use super::body::Draft;
use super::intents;
use super::pending::{Leftover, delete_leftover, find_leftover};
use super::plan::Plan;
use super::polling::{MAX_TIME_IN_FLIGHT, TIMEOUT_AFTER_ERROR, poll};
use crate::error::{Error, Result};
use crate::forge::{Failure, FailureKind, Forge, PostedReview};
use crate::git::PullRef;
use crate::review::ReviewId;
use crate::space::SpaceHandle;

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
        let is_staged = self.forge.abilities().stages_reviews;
        if is_staged && let Some(begun) = self.plan.begun() {
            return self.take_up(begun, space);
        }
        let marker = &self.draft.marker;
        let is_reusable = |leftover: &&Leftover| is_staged && leftover.marker == *marker && leftover.has_all_comments;
        let reusable = self.plan.leftover().filter(is_reusable);
        if let Some(leftover) = self.plan.leftover()
            && reusable.is_none()
            && !delete_leftover(self.forge, self.pull, leftover, intents::was_attempted(space, &leftover.marker))?
        {
            return Ok(Delivery::Superseded);
        }
        intents::record(space, self.plan, &self.draft)?;
        let delivery = match reusable {
            Some(leftover) => self.finish(leftover.id)?,
            None if is_staged => self.create()?,
            None => self.post()?,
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
    pub(super) fn look_for(
        &self,
        timeout: Duration,
        is_wanted: fn(&PostedReview) -> bool,
    ) -> Result<Option<PostedReview>> {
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
            return Err(self.unfinished("the review was not sent", &failure.error));
        };
        let Some(found) = found else { return Ok(Delivery::Failed(failure)) };
        if !found.is_pending() {
            return Ok(Delivery::Submitted(found));
        }
        // After an error, the forge may have kept only a part.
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
        let reviews = poll(MAX_TIME_IN_FLIGHT, current_list)
            .map_err(|error| self.unfinished("the review was not sent", &error))?;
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
        let is_atomic = self.forge.abilities().submits_atomically;
        let failure = match self.forge.submit_review(self.pull, id, &self.draft.request) {
            Ok(posted) => return Ok(Delivery::Submitted(posted)),
            Err(failure) => failure,
        };
        let timeout = match failure.kind {
            // Another machine has cleared it.
            FailureKind::NotFound => return self.withdraw(id, Delivery::Superseded),
            FailureKind::Throttled(_) => {
                let state = if is_atomic { "it is pending, and only you see it" } else { "a part of it may be public" };
                return Err(Error::new(failure.error.cause, format!("{} Until then {state}.", failure.error.hint)));
            }
            FailureKind::Unknown => TIMEOUT_AFTER_ERROR,
            _ => Duration::ZERO,
        };
        match self.look_for(timeout, |review| !review.is_pending()) {
            Ok(Some(posted)) => Ok(Delivery::Submitted(posted)),
            // Its last request may yet arrive, so the intent stays open.
            Ok(None) if failure.kind == FailureKind::Unknown && !is_atomic => {
                Err(self.unfinished("only a part of the review may be public", &failure.error))
            }
            Ok(None) => self.withdraw(id, Delivery::Failed(failure)),
            Err(_) => Err(self.unfinished("it is not known whether the review arrived", &failure.error)),
        }
    }

    /// Deletes the pending review, after which no late request can submit it. The forge refuses if one already has.
    fn withdraw(&self, id: ReviewId, outcome: Delivery) -> Result<Delivery> {
        let failure = match self.forge.delete_pending_review(self.pull, id) {
            Err(failure) if failure.kind != FailureKind::NotFound => failure,
            _ => return Ok(outcome),
        };
        match self.look_for(MAX_TIME_IN_FLIGHT, |review| !review.is_pending()) {
            Ok(Some(posted)) => Ok(Delivery::Submitted(posted)),
            _ => Err(self.unfinished("it is not known whether the review arrived", &failure.error)),
        }
    }

    pub(super) fn unfinished(&self, what: &str, why: &Error) -> Error {
        let hint = format!(
            "Publish again when {} can be reached. That finishes this attempt or clears its pending review, and \
             nothing is sent twice.",
            self.forge.kind().title()
        );
        Error::new(format!("{what}: {}", why.cause), hint)
    }
}
