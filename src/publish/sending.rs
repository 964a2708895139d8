//! Sends a review in two steps, so that no answer, crash or second machine can double it.
//!
//! The review is first created as pending. GitHub allows each user one pending review, so that is a lock across
//! machines. While it is held, the list of reviews shows whether another has gone out since the plan was made. Only
//! then is it submitted, which GitHub does at most once however often it is asked.

use std::time::Duration;

use super::body::Draft;
use super::marker::split_review;
use super::polling::{AFTER_AN_ERROR, IN_FLIGHT, poll, time_in_flight};
use super::repeats::marker_of;
use super::{Plan, Publisher};
use crate::error::{Error, Result};
use crate::forge::Identity;
use crate::forge::github::{Client, Failure, FailureKind, PostedReview};
use crate::git::PullRef;
use crate::review::{Act, Actor, Publication, SpaceStatus};
use crate::space::SpaceHandle;
use crate::store::{Entry, Journal};

const PUBLISH_AGAIN: &str = "Publish again when GitHub can be reached. That finishes this attempt or clears its \
                             pending review, and nothing is sent twice.";

pub enum Delivery {
    Submitted(PostedReview),
    /// Another publish under the same name came first, so the plan is out of date.
    Overtaken,
    /// Nobody else can see anything of this attempt.
    Failed(Failure),
}

/// One try at sending a plan.
pub struct Attempt<'a> {
    pub publisher: Publisher<'a>,
    pub client: &'a Client,
    pub pull: &'a PullRef,
    pub plan: &'a Plan,
    pub draft: Draft,
}

impl Attempt<'_> {
    /// An error leaves the stored intent open, for the next publish to settle.
    pub fn send(&self, space: &SpaceHandle) -> Result<Delivery> {
        let marker = &self.draft.marker;
        let reusable = self.plan.leftover().filter(|leftover| leftover.marker == *marker && leftover.has_its_comments);
        if let Some(leftover) = self.plan.leftover()
            && reusable.is_none()
            && !self.publisher.clear(self.client, self.pull, leftover, space.has_attempted(&leftover.marker))?
        {
            return Ok(Delivery::Overtaken);
        }
        space.note_intent(self.plan, &self.draft)?;
        let delivery = match reusable {
            Some(leftover) => self.finish(leftover.id)?,
            None => self.create()?,
        };
        match &delivery {
            Delivery::Submitted(posted) => space.confirm(marker, posted)?,
            Delivery::Overtaken | Delivery::Failed(_) => space.note_not_sent(marker)?,
        }
        Ok(delivery)
    }

    fn reviews(&self) -> Result<Vec<PostedReview>> {
        Ok(crate::runtime::get()?.block_on(self.client.reviews(self.pull))?)
    }

    /// This draft's review, if it is listed within `timeout` in a state that is wanted.
    fn look_for(&self, timeout: Duration, is_wanted: fn(&PostedReview) -> bool) -> Result<Option<PostedReview>> {
        let is_this = |review: &PostedReview| marker_of(review, self.plan.identity()) == Some(&self.draft.marker);
        poll(timeout, || Ok(self.reviews()?.into_iter().find(|review| is_this(review) && is_wanted(review))))
    }

    fn create(&self) -> Result<Delivery> {
        let create = self.client.create_pending_review(self.pull, &self.draft.request);
        let failure = match crate::runtime::get()?.block_on(create) {
            Ok(id) => return self.finish(id),
            Err(failure) => failure,
        };
        let timeout = match failure.kind {
            FailureKind::PendingReviewExists => return Ok(Delivery::Overtaken),
            FailureKind::Throttled(_) | FailureKind::BadAnchor => return Ok(Delivery::Failed(failure)),
            FailureKind::Unknown => AFTER_AN_ERROR,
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
        match self.publisher.leftover(self.client, self.pull, &[found])? {
            Some(pending) if pending.has_its_comments => self.finish(pending.id),
            Some(pending) => self.withdraw(pending.id, Delivery::Failed(failure)),
            None => Ok(Delivery::Overtaken),
        }
    }

    /// Submits the pending review `id`, unless another has gone out since the plan was made.
    fn finish(&self, id: u64) -> Result<Delivery> {
        let is_this = |review: &PostedReview| review.id == Some(id);
        let is_rival = |review: &PostedReview| !is_this(review) && self.plan.is_unaware_of(review);
        // The list can lag. Once it has this review and no other pending one, it has all that came before.
        let current_list = || {
            let reviews = self.reviews()?;
            let has_other_pending = reviews.iter().any(|review| review.is_pending() && !is_this(review));
            let is_current = reviews.iter().any(is_this) && !has_other_pending;
            Ok((is_current || reviews.iter().any(is_rival)).then_some(reviews))
        };
        let reviews = poll(IN_FLIGHT, current_list).map_err(|error| unfinished("the review was not sent", &error))?;
        let Some(reviews) = reviews else { return self.withdraw(id, Delivery::Overtaken) };
        if let Some(submitted) = reviews.iter().find(|review| is_this(review) && !review.is_pending()) {
            return Ok(Delivery::Submitted(submitted.clone()));
        }
        if reviews.iter().any(is_rival) {
            return self.withdraw(id, Delivery::Overtaken);
        }
        self.submit(id)
    }

    fn submit(&self, id: u64) -> Result<Delivery> {
        let submit = self.client.submit_review(self.pull, id, &self.draft.request);
        let failure = match crate::runtime::get()?.block_on(submit) {
            Ok(posted) => return Ok(Delivery::Submitted(posted)),
            Err(failure) => failure,
        };
        let timeout = match failure.kind {
            // Another machine has cleared it.
            FailureKind::NotFound => return self.withdraw(id, Delivery::Overtaken),
            FailureKind::Throttled(_) => {
                let hint = format!("{} Until then it is pending, and only you see it.", failure.error.hint);
                return Err(Error::new(failure.error.cause, hint));
            }
            FailureKind::Unknown => AFTER_AN_ERROR,
            _ => Duration::ZERO,
        };
        match self.look_for(timeout, |review| !review.is_pending()) {
            Ok(Some(posted)) => Ok(Delivery::Submitted(posted)),
            Ok(None) => self.withdraw(id, Delivery::Failed(failure)),
            Err(_) => Err(unfinished("it is not known whether the review arrived", &failure.error)),
        }
    }

    /// Deletes the pending review, after which no late request can submit it. GitHub refuses if one already has.
    fn withdraw(&self, id: u64, outcome: Delivery) -> Result<Delivery> {
        let failure = match crate::runtime::get()?.block_on(self.client.delete_pending_review(self.pull, id)) {
            Err(failure) if failure.kind != FailureKind::NotFound => failure,
            _ => return Ok(outcome),
        };
        match self.look_for(IN_FLIGHT, |review| !review.is_pending()) {
            Ok(Some(posted)) => Ok(Delivery::Submitted(posted)),
            _ => Err(unfinished("it is not known whether the review arrived", &failure.error)),
        }
    }
}

fn unfinished(what: &str, why: &Error) -> Error {
    Error::new(format!("{what}: {}", why.cause), PUBLISH_AGAIN)
}

impl Publisher<'_> {
    /// Waits for any review that an earlier attempt may still have on its way.
    pub(super) fn await_earlier_attempts(&self, client: &Client, pull: &PullRef, space: &SpaceHandle) -> Result<()> {
        for intent in &space.refresh()?.space.meta.publications {
            if intent.url.is_some() || intent.sent_at.is_none() {
                continue;
            }
            let is_this =
                |review: &PostedReview| split_review(review.said.text()).is_some_and(|(_, name)| name == intent.marker);
            let look = || Ok(crate::runtime::get()?.block_on(client.reviews(pull))?.into_iter().find(is_this));
            if poll(time_in_flight(intent.sent_at), look)?.is_none() {
                space.note_not_sent(&intent.marker)?;
            }
        }
        Ok(())
    }
}

impl SpaceHandle {
    /// Finds the reviews that an earlier attempt sent without living to see the answer.
    pub(super) fn settle_earlier_attempts(&self, reviews: &[PostedReview], identity: &Identity) -> Result<()> {
        for intent in self.refresh()?.space.meta.publications.iter().filter(|intent| intent.url.is_none()) {
            let mut submitted = reviews.iter().filter(|review| !review.is_pending());
            if let Some(posted) = submitted.find(|review| marker_of(review, identity) == Some(&intent.marker)) {
                self.confirm(&intent.marker, posted)?;
            }
        }
        Ok(())
    }

    /// Whether a review with this marker was begun from this store.
    pub(super) fn has_attempted(&self, marker: &str) -> bool {
        self.review().space.meta.publications.iter().any(|intent| intent.marker == marker)
    }

    fn note_intent(&self, plan: &Plan, draft: &Draft) -> Result<()> {
        let intent = Publication {
            marker: draft.marker.clone(),
            head: draft.request.commit_id.clone(),
            event: draft.request.event,
            nodes: draft.nodes.clone(),
            person: plan.identity().person().to_owned(),
            sent_at: Some(jiff::Timestamp::now().as_second()),
            url: None,
            id: None,
        };
        self.change(Actor::account(plan.identity().person()), "publishing", |space, _| {
            space.meta.publications.retain(|earlier| earlier.marker != intent.marker);
            space.meta.publications.push(intent);
            Ok(())
        })
    }

    pub(super) fn note_not_sent(&self, marker: &str) -> Result<()> {
        self.change(Actor::Quorate, "GitHub does not have the review", |space, _| {
            for intent in space.meta.publications.iter_mut().filter(|intent| intent.marker == marker) {
                intent.sent_at = None;
            }
            Ok(())
        })
    }

    fn confirm(&self, marker: &str, posted: &PostedReview) -> Result<()> {
        self.change(Actor::account(posted.said.login()), "published", |space, extras| {
            for intent in
                space.meta.publications.iter_mut().filter(|intent| intent.marker == marker && intent.url.is_none())
            {
                intent.url = Some(posted.html_url.clone());
                intent.id = posted.id;
                // The person may have submitted the pending review in the browser, with another event.
                intent.event = posted.event().unwrap_or(intent.event);
                let detail = format!("{} {} as {}", intent.event, posted.html_url, posted.said.login());
                extras.entries.push((Journal::Log, Entry::now(Actor::account(&intent.person), Act::Published, detail)));
                if space.meta.status == SpaceStatus::AwaitingApproval && intent.head == space.meta.round.head {
                    space.meta.status = SpaceStatus::Completed;
                }
            }
            Ok(())
        })
    }
}
