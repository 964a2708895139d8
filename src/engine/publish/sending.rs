//! One POST, with the intent stored first. Whatever GitHub answers, its list of reviews has the last word.

use std::time::Duration;

use super::Plan;
use super::body::marker_comment;
use crate::engine::{Engine, SpaceHandle};
use crate::error::{Error, Result};
use crate::git::PullRef;
use crate::github::{Client, Failure, FailureKind, PostedReview};
use crate::review::{NodeId, Publication, SpaceStatus};
use crate::store::{Entry, Journal};

/// GitHub works on a request for ten seconds at most, so until then one that got no answer may yet take effect.
const SECONDS_IN_FLIGHT: i64 = 12;

/// Looks for what was sent at `sent_at` until it is found or can no longer arrive. With nothing sent, looks once.
pub fn poll<T>(sent_at: Option<i64>, look: impl Fn() -> Result<Option<T>>) -> Result<Option<T>> {
    loop {
        let is_in_flight =
            sent_at.is_some_and(|at| (jiff::Timestamp::now().as_second() - at).abs() < SECONDS_IN_FLIGHT);
        match look()? {
            None if is_in_flight => std::thread::sleep(Duration::from_secs(1)),
            found => return Ok(found),
        }
    }
}

/// When to count from after an error. One that took ten seconds still leaves GitHub a moment to list the result.
pub fn after_an_error(sent_at: Option<i64>) -> Option<i64> {
    sent_at.max(Some(jiff::Timestamp::now().as_second() - SECONDS_IN_FLIGHT / 2))
}

fn find_marked<'a>(reviews: &'a [PostedReview], marker: &str) -> Option<&'a PostedReview> {
    reviews.iter().find(|review| review.said.ends_with(&marker_comment("review", marker)))
}

impl Engine {
    fn look_for(
        &self,
        client: &Client,
        pull: &PullRef,
        marker: &str,
        sent_at: Option<i64>,
    ) -> Result<Option<PostedReview>> {
        poll(sent_at, || Ok(find_marked(&self.runtime()?.block_on(client.reviews(pull))?, marker).cloned()))
    }

    /// Waits for any review that an earlier attempt may still have on its way.
    pub(super) fn await_earlier_attempts(&self, client: &Client, pull: &PullRef, space: &SpaceHandle) -> Result<()> {
        for intent in space
            .refresh()?
            .space
            .meta
            .publications
            .iter()
            .filter(|intent| intent.url.is_none() && intent.sent_at.is_some())
        {
            if self.look_for(client, pull, &intent.marker, intent.sent_at)?.is_none() {
                space.edit_intent(&intent.marker, |intent| intent.sent_at = None)?;
            }
        }
        Ok(())
    }

    /// The review's address, or GitHub's refusal.
    pub(super) fn send(
        &self,
        client: &Client,
        pull: &PullRef,
        space: &SpaceHandle,
        plan: &Plan,
    ) -> Result<Result<String, Failure>> {
        let (draft, sent_at) = (plan.draft(), Some(jiff::Timestamp::now().as_second()));
        let intent = Publication {
            marker: draft.marker.clone(),
            head: draft.request.commit_id.clone(),
            event: draft.request.event,
            nodes: draft.nodes,
            person: plan.identity().person().to_owned(),
            sent_at,
            url: None,
            id: None,
        };
        space.change(plan.identity().person(), "publishing", |space, _| {
            space.meta.publications.retain(|earlier| earlier.marker != intent.marker);
            space.meta.publications.push(intent);
            Ok(())
        })?;
        let failure = match self.runtime()?.block_on(client.create_review(pull, &draft.request)) {
            Ok(posted) => return space.confirm(&draft.marker, &posted, &[]).map(|()| Ok(posted.html_url)),
            Err(failure) => failure,
        };
        let found = match failure.kind {
            FailureKind::Unknown => self.look_for(client, pull, &draft.marker, after_an_error(sent_at)),
            FailureKind::BadAnchor => self.look_for(client, pull, &draft.marker, None),
            _ => Ok(None),
        };
        match found {
            Ok(None) => space.edit_intent(&draft.marker, |intent| intent.sent_at = None).map(|()| Err(failure)),
            // GitHub kept the body and dropped the comments, which therefore still wait to be published.
            Ok(Some(posted)) if failure.kind == FailureKind::BadAnchor => {
                space.confirm(&draft.marker, &posted, &draft.inline_nodes)?;
                Err(Error::new(
                    "GitHub kept the review's summary but refused its comments",
                    "Publish again to send them.",
                ))
            }
            Ok(Some(posted)) => space.confirm(&draft.marker, &posted, &[]).map(|()| Ok(posted.html_url)),
            Err(_) => Err(Error::new(
                format!("it is not known whether the review arrived: {}", failure.error.cause),
                "Publish again when GitHub can be reached; it is looked for first, and nothing is sent twice.",
            )),
        }
    }
}

impl SpaceHandle {
    /// Finds the reviews that an earlier attempt sent without living to see the answer.
    pub(super) fn settle_earlier_attempts(&self, reviews: &[PostedReview]) -> Result<()> {
        for intent in self.refresh()?.space.meta.publications.iter().filter(|intent| intent.url.is_none()) {
            if let Some(posted) = find_marked(reviews, &intent.marker) {
                self.confirm(&intent.marker, posted, &[])?;
            }
        }
        Ok(())
    }

    fn edit_intent(&self, marker: &str, edit: impl Fn(&mut Publication)) -> Result<()> {
        self.change("quorate", "GitHub does not have the review", |space, _| {
            space.meta.publications.iter_mut().filter(|intent| intent.marker == marker).for_each(edit);
            Ok(())
        })
    }

    fn confirm(&self, marker: &str, posted: &PostedReview, refused: &[NodeId]) -> Result<()> {
        self.change(posted.said.login(), "published", |space, extras| {
            for intent in
                space.meta.publications.iter_mut().filter(|intent| intent.marker == marker && intent.url.is_none())
            {
                (intent.url, intent.id) = (Some(posted.html_url.clone()), posted.id);
                intent.nodes.retain(|node| !refused.contains(node));
                let detail = format!("{} {} as {}", intent.event, posted.html_url, posted.said.login());
                extras.entries.push((Journal::Log, Entry::now(&intent.person, "published", detail)));
                if space.meta.status == SpaceStatus::AwaitingApproval && intent.head == space.meta.head {
                    space.meta.status = SpaceStatus::Completed;
                }
            }
            Ok(())
        })
    }
}
