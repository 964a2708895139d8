//! The stored record of each review that is sent. It is written first, so that a lost answer or a crash can be settled.

use super::already_posted::marker_of;
use super::body::Draft;
use super::marker::{seal_of, split_review};
use super::plan::Plan;
use super::polling::{poll, time_in_flight};
use crate::error::Result;
use crate::forge::{Forge, Identity, PostedReview};
use crate::git::PullRef;
use crate::review::{Act, Actor, Publication, SpaceStatus};
use crate::space::SpaceHandle;
use crate::store::{Entry, Journal};

/// Waits for any review that an earlier attempt may still have on its way.
pub fn wait_for_earlier_attempts(forge: &dyn Forge, pull: &PullRef, space: &SpaceHandle) -> Result<()> {
    for intent in &space.refresh()?.space.meta.publications {
        if intent.url.is_some() || intent.sent_at.is_none() {
            continue;
        }
        let is_this = |review: &PostedReview| split_review(&review.body).is_some_and(|(_, name)| name == intent.marker);
        let look = || Ok(forge.reviews(pull)?.into_iter().find(is_this));
        if poll(time_in_flight(intent.sent_at), look)?.is_none() {
            record_not_sent(space, &intent.marker)?;
        }
    }
    Ok(())
}

/// Finds the reviews that an earlier attempt sent without getting the answer.
pub fn confirm_earlier_attempts(space: &SpaceHandle, reviews: &[PostedReview], identity: &Identity) -> Result<()> {
    for intent in space.refresh()?.space.meta.publications.iter().filter(|intent| intent.url.is_none()) {
        // It may have gone under the app's name while this one goes under the person's, or the other way round.
        let sender = Identity { person: None, poster: intent.poster.clone().or_else(|| identity.poster.clone()) };
        let mut submitted = reviews.iter().filter(|review| !review.is_pending());
        if let Some(posted) = submitted.find(|review| marker_of(review, &sender) == Some(&intent.marker)) {
            confirm(space, &intent.marker, posted)?;
        }
    }
    Ok(())
}

/// Whether a review with this marker was begun from this store.
pub fn was_attempted(space: &SpaceHandle, marker: &str) -> bool {
    space.review().space.meta.publications.iter().any(|intent| intent.marker == marker)
}

pub fn record(space: &SpaceHandle, plan: &Plan, draft: &Draft) -> Result<()> {
    let intent = Publication {
        marker: draft.marker.clone(),
        head: draft.request.commit_id.clone(),
        event: draft.request.event,
        nodes: draft.nodes.clone(),
        person: plan.identity().person().to_owned(),
        poster: plan.identity().poster.clone(),
        has_taken_up: plan.begun().is_some_and(|begun| begun.marker.is_none()),
        sent_at: Some(jiff::Timestamp::now().as_second()),
        url: None,
        id: None,
        seals: draft.request.comment_texts().filter_map(seal_of).map(str::to_owned).collect(),
    };
    space.change(Actor::account(plan.identity().person()), "publishing", |space, _| {
        space.meta.publications.retain(|earlier| earlier.marker != intent.marker);
        space.meta.publications.push(intent);
        Ok(())
    })
}

pub fn record_not_sent(space: &SpaceHandle, marker: &str) -> Result<()> {
    space.change(Actor::Quorate, "the forge does not have the review", |space, _| {
        for intent in space.meta.publications.iter_mut().filter(|intent| intent.marker == marker) {
            intent.sent_at = None;
        }
        Ok(())
    })
}

pub fn confirm(space: &SpaceHandle, marker: &str, posted: &PostedReview) -> Result<()> {
    space.change(Actor::account(&posted.author), "published", |space, extras| {
        for intent in
            space.meta.publications.iter_mut().filter(|intent| intent.marker == marker && intent.url.is_none())
        {
            intent.url = Some(posted.url.clone());
            intent.id = posted.id;
            // The person may have submitted the pending review in the browser, with another event.
            intent.event = posted.event().unwrap_or(intent.event);
            let detail = format!("{} {} as {}", intent.event, posted.url, posted.author);
            extras.entries.push((Journal::Log, Entry::now(Actor::account(&intent.person), Act::Published, detail)));
            if space.meta.status == SpaceStatus::AwaitingApproval && intent.head == space.meta.round.head {
                space.meta.status = SpaceStatus::Completed;
            }
        }
        Ok(())
    })
}
