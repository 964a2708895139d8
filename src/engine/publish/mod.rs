//! Publishing: one review per action of the person, exactly as they saw it, and never twice.

mod body;
mod plan;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

pub use plan::{Item, Plan, PlanOptions, Selection};

use super::opening::Source;
use super::{Consent, Engine, Outline, SpaceHandle};
use crate::config::ActionClass;
use crate::error::{Error, Result};
use crate::git::{PullRef, Target};
use crate::github::{Client, Failure, FailureKind, Patch, PostedReview};
use crate::review::{Publication, Review, SpaceStatus};
use crate::store::{Entry, Journal, LockKind};
use plan::Destination;

/// After a lost answer, GitHub may need a moment before it lists the review.
const LOOKS_AFTER_A_LOST_ANSWER: [Duration; 3] = [Duration::ZERO, Duration::from_secs(1), Duration::from_secs(2)];

#[derive(Debug, Clone, PartialEq)]
pub enum Published {
    Sent { url: String, moved_to_body: bool },
    NothingNew,
}

impl std::fmt::Display for Published {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Sent { url, moved_to_body: false } => write!(formatter, "Published {url}"),
            Self::Sent { url, .. } => {
                write!(formatter, "Published {url} (GitHub refused an anchor, so all is in the body)")
            }
            Self::NothingNew => formatter.write_str("Nothing new to publish; nothing was sent"),
        }
    }
}

impl Engine {
    /// What publishing would send right now. For a local change it is a preview that cannot be sent.
    pub fn plan(&self, target: &Target, space: &SpaceHandle, options: PlanOptions) -> Result<Plan> {
        match self.source(target)? {
            Source::Pull(pull) => self.plan_for_pull(&self.github(&pull)?, &pull, space, options),
            Source::Local(local) => {
                let review = ready(space)?;
                let snapshot =
                    self.resolve_local(&local)?.snapshot.between(&review.space.meta.base, &review.space.meta.head);
                let outline = Outline::load(&snapshot, Vec::new())?;
                let mut patches = HashMap::new();
                for path in review.groups.iter().filter_map(|group| group.lead().finding.path.as_ref()) {
                    if let Some(entry) = outline.entries.get(path).filter(|_| !patches.contains_key(path)) {
                        patches.insert(path.clone(), Patch::from(outline.diff(entry)?.as_ref()));
                    }
                }
                Ok(Plan::new(review, Destination::default(), &patches, options))
            }
        }
    }

    fn plan_for_pull(
        &self,
        client: &Client,
        pull: &PullRef,
        space: &SpaceHandle,
        options: PlanOptions,
    ) -> Result<Plan> {
        if client.access().token.is_none() {
            return Err(client.access().missing_token());
        }
        ready(space)?;
        let (viewer, files, reviews, request) = self.runtime()?.block_on(async {
            let (viewer, files, reviews) = tokio::try_join!(client.viewer(), client.files(), client.reviews())?;
            // Last, so that a push during the other requests is noticed.
            Ok::<_, Failure>((viewer, files, reviews, client.pull_request().await?))
        })?;
        settle_earlier_attempts(space, &reviews)?;
        space.note_current_head(&request.head.sha)?;
        if reviews.iter().any(PostedReview::is_pending) {
            return Err(Error::new(format!("you have a pending review on {pull}"), Failure::FINISH_PENDING_REVIEW));
        }
        let identity = viewer.map(|user| user.login);
        let is_own =
            request.user.zip(identity.as_ref()).is_some_and(|(author, me)| author.login.eq_ignore_ascii_case(me));
        let destination =
            Destination { pull: Some(pull.clone()), identity, is_own, is_closed: request.state != "open" };
        let patches = files.into_iter().filter_map(|file| Some((file.filename, Patch::parse(&file.patch?)))).collect();
        Ok(Plan::new(ready(space)?, destination, &patches, options))
    }

    /// Sends `shown`, unless anything in it has changed since the person saw it. Every attempt is logged.
    pub fn publish(&self, space: &SpaceHandle, shown: &Plan, consent: Consent) -> Result<Published> {
        let result = self.publish_unlogged(space, shown, consent);
        if let Err(error) = &result {
            space.log(shown.identity(), "not published", &error.cause)?;
        }
        result
    }

    fn publish_unlogged(&self, space: &SpaceHandle, shown: &Plan, consent: Consent) -> Result<Published> {
        let Some(pull) = shown.pull() else {
            return Err(Error::new(
                "a local change has no pull request to publish to",
                "Push it, then review the pull request by its number.",
            ));
        };
        let allowed = &self.config.publish.allowed;
        if !allowed.is_empty() && !allowed.iter().any(|login| login.eq_ignore_ascii_case(shown.identity())) {
            return Err(Error::new(
                format!("{} is not an allowed publisher", shown.identity()),
                "See `publish.allowed` in config.toml.",
            ));
        }
        if !shown.has_news() {
            return Ok(Published::NothingNew);
        }
        self.guard(ActionClass::PrPublish, consent)?;
        let _only_publisher = space.lock(LockKind::Publish)?;
        let client = self.github(pull)?;
        let mut plan = self.plan_for_pull(&client, pull, space, shown.options)?;
        plan.adopt_choices(shown);
        if !plan.has_news() {
            return Ok(Published::NothingNew);
        }
        if plan.draft().request != shown.draft().request {
            return Err(Error::new(
                "the review or the pull request changed while you were deciding",
                "Nothing was sent. Publish again to see it as it is now.",
            ));
        }
        match self.send(&client, space, &plan)? {
            Ok(url) => Ok(Published::Sent { url, moved_to_body: false }),
            Err(failure) if failure.kind == FailureKind::BadAnchor => {
                plan.move_all_to_body();
                Ok(Published::Sent { url: self.send(&client, space, &plan)??, moved_to_body: true })
            }
            Err(failure) => Err(failure.into()),
        }
    }

    /// One POST, with the intent stored first. Whatever GitHub answers, its list of reviews has the last word.
    fn send(&self, client: &Client, space: &SpaceHandle, plan: &Plan) -> Result<Result<String, Failure>> {
        let (runtime, draft) = (self.runtime()?, plan.draft());
        let (head, event) = (draft.request.commit_id.clone(), draft.request.event);
        let intent = Publication { marker: draft.marker.clone(), head, event, nodes: draft.nodes, url: None };
        space.change(plan.identity(), "publishing", |space, _| {
            space.meta.publications.retain(|earlier| earlier.marker != intent.marker);
            space.meta.publications.push(intent);
            Ok(())
        })?;
        let failure = match runtime.block_on(client.create_review(&draft.request)) {
            Ok(posted) => return confirm(space, &draft.marker, &posted).map(|()| Ok(posted.html_url)),
            Err(failure) => failure,
        };
        let looks = if failure.kind == FailureKind::Unknown { LOOKS_AFTER_A_LOST_ANSWER.len() } else { 1 };
        for pause in &LOOKS_AFTER_A_LOST_ANSWER[..looks] {
            std::thread::sleep(*pause);
            let reviews = match runtime.block_on(client.reviews()) {
                Ok(reviews) => reviews,
                // Without the list, a second POST could be a second review.
                Err(unlisted) if failure.kind == FailureKind::BadAnchor => return Ok(Err(unlisted)),
                Err(_) => continue,
            };
            if let Some(posted) = find_marked(&reviews, &draft.marker) {
                if failure.kind == FailureKind::BadAnchor {
                    // GitHub kept the body and dropped the comments, which therefore still wait to be published.
                    forget_nodes(space, &draft.marker, &draft.inline_nodes)?;
                    confirm(space, &draft.marker, posted)?;
                    return Err(Error::new(
                        "GitHub kept the review's summary but refused its comments",
                        "Publish again to send them.",
                    ));
                }
                return confirm(space, &draft.marker, posted).map(|()| Ok(posted.html_url.clone()));
            }
        }
        Ok(Err(failure))
    }
}

/// The latest review, if its run has ended.
fn ready(space: &SpaceHandle) -> Result<Arc<Review>> {
    let review = space.refresh()?;
    match review.space.meta.status {
        SpaceStatus::AwaitingApproval | SpaceStatus::Completed => Ok(review),
        _ => Err(Error::new("the review is still running", "Wait for it to end, or cancel it, then publish.")),
    }
}

fn find_marked<'a>(reviews: &'a [PostedReview], marker: &str) -> Option<&'a PostedReview> {
    let comment = body::marker_comment(marker);
    reviews.iter().find(|review| review.body.as_ref().is_some_and(|body| body.trim_end().ends_with(&comment)))
}

/// Finds the reviews that an earlier attempt sent without living to see the answer.
fn settle_earlier_attempts(space: &SpaceHandle, reviews: &[PostedReview]) -> Result<()> {
    for intent in space.refresh()?.space.meta.publications.iter().filter(|intent| intent.url.is_none()) {
        if let Some(posted) = find_marked(reviews, &intent.marker) {
            confirm(space, &intent.marker, posted)?;
        }
    }
    Ok(())
}

fn forget_nodes(space: &SpaceHandle, marker: &str, nodes: &[crate::review::NodeId]) -> Result<()> {
    space.change("quorate", "GitHub refused the comments", |space, _| {
        let intents = space.meta.publications.iter_mut().filter(|intent| intent.marker == marker);
        intents.for_each(|intent| intent.nodes.retain(|node| !nodes.contains(node)));
        Ok(())
    })
}

fn confirm(space: &SpaceHandle, marker: &str, posted: &PostedReview) -> Result<()> {
    let who = posted.user.as_ref().map_or("unknown", |user| &user.login);
    space.change(who, "published", |space, extras| {
        for intent in
            space.meta.publications.iter_mut().filter(|intent| intent.marker == marker && intent.url.is_none())
        {
            intent.url = Some(posted.html_url.clone());
            extras
                .entries
                .push((Journal::Log, Entry::now(who, "published", format!("{} {}", intent.event, posted.html_url))));
            if space.meta.status == SpaceStatus::AwaitingApproval && intent.head == space.meta.head {
                space.meta.status = SpaceStatus::Completed;
            }
        }
        Ok(())
    })
}
