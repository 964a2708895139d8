//! Publishing: one review per action of the person, exactly as they saw it, and never twice.

mod body;
mod plan;
mod repeats;
mod sending;

use std::collections::HashMap;
use std::sync::Arc;

pub(super) use body::marker_comment;
pub use body::without_markers;
use plan::{Destination, Patches};
pub use plan::{Item, Plan, PlanOptions};
use repeats::Precedent;
pub(super) use sending::{after_an_error, poll};

use super::opening::Source;
use super::{Consent, Engine, Identity, Outline, SpaceHandle};
use crate::config::{ActionClass, Policy};
use crate::error::{Error, Result};
use crate::git::{PullRef, Snapshot, Target};
use crate::github::{Client, Failure, FailureKind, Patch, PostedReview};
use crate::review::{Review, SpaceStatus};
use crate::store::LockKind;

#[derive(Debug, Clone, PartialEq)]
pub enum Published {
    Sent {
        url: String,
    },
    /// After GitHub refused an anchor. So many findings did not fit.
    SentInTheBody {
        url: String,
        deferred: usize,
    },
    NothingNew,
}

impl std::fmt::Display for Published {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Sent { url } => write!(formatter, "Published {url}"),
            Self::SentInTheBody { url, deferred: 0 } => {
                write!(formatter, "Published {url} (GitHub refused an anchor, so all is in the body)")
            }
            Self::SentInTheBody { url, deferred } => {
                let rest = crate::text::count(*deferred, "more finding");
                write!(
                    formatter,
                    "Published {url} (GitHub refused an anchor, and the body is full: publish again for {rest})"
                )
            }
            Self::NothingNew => formatter.write_str("Nothing new to publish; nothing was sent"),
        }
    }
}

impl Engine {
    /// What publishing would send right now. For a local change it is a preview that cannot be sent.
    pub fn plan(&self, target: &Target, space: &SpaceHandle, options: PlanOptions) -> Result<Plan> {
        let review = ready(space)?;
        match self.source(target)? {
            Source::Pull(pull) => {
                let (client, identity) = self.writer(&pull.repo, true)?;
                self.plan_for_pull(&client, identity, &pull, space, options)
            }
            Source::Local(local) => {
                let reviewed = own_patches(&self.resolve_local(&local)?.snapshot, &review)?;
                Ok(Plan::new(review, Destination::default(), &Patches { reviewed, current: None }, options))
            }
        }
    }

    fn plan_for_pull(
        &self,
        client: &Client,
        identity: Identity,
        pull: &PullRef,
        space: &SpaceHandle,
        options: PlanOptions,
    ) -> Result<Plan> {
        let (files, reviews, comments, request) = self.runtime()?.block_on(async {
            let (files, reviews, comments) =
                tokio::try_join!(client.files(pull), client.reviews(pull), client.comments(pull))?;
            // Last, so that a push during the other requests is noticed.
            Ok::<_, Failure>((files, reviews, comments, client.pull_request(pull).await?))
        })?;
        space.settle_earlier_attempts(&reviews)?;
        if request.head.sha == space.review().space.meta.head {
            space.note_current(&self.snapshot_of(client, pull, &request)?)?;
        } else {
            space.note_current_head(&request.head.sha)?;
        }
        if reviews.iter().any(PostedReview::is_pending) {
            return Err(Error::new(format!("you have a pending review on {pull}"), Failure::FINISH_PENDING_REVIEW));
        }
        let review = ready(space)?;
        let mut current = HashMap::new();
        for (patch, file) in files.into_iter().filter_map(|file| Some((Patch::parse(file.patch.as_ref()?), file))) {
            current.extend(
                file.previous_filename
                    .filter(|_| review.space.meta.newer_head.is_some())
                    .map(|name| (name, patch.clone())),
            );
            current.insert(file.filename, patch);
        }
        // The review stays on the commit that was read, and GitHub checks its lines against that commit's diff.
        let patches = match review.space.meta.newer_head.as_ref().map(|_| self.open_stored(&Target::Url(pull.clone())))
        {
            None => Patches { reviewed: current, current: None },
            Some(None) => Patches { reviewed: HashMap::new(), current: Some(current) },
            Some(Some(opened)) => Patches { reviewed: own_patches(&opened.snapshot, &review)?, current: Some(current) },
        };
        let destination = Destination {
            pull: Some(pull.clone()),
            is_own: identity.is(request.author()),
            is_closed: request.state != "open",
            precedent: Precedent::of(&review, &identity, request.author(), &reviews, &comments),
            identity,
        };
        Ok(Plan::new(review, destination, &patches, options))
    }

    /// Whether sending this would need a person's yes.
    pub fn must_ask(&self, plan: &Plan) -> bool {
        self.policy(ActionClass::PrPublish) == Policy::Prompt && plan.has_news() && plan.pull().is_some()
    }

    /// Sends `shown`, unless anything in it has changed since the person saw it. Every attempt is logged.
    pub fn publish(&self, space: &SpaceHandle, shown: &Plan, consent: Consent) -> Result<Published> {
        space.logging_failure(shown.identity().person(), "not published", || {
            self.publish_unlogged(space, shown, consent)
        })
    }

    fn publish_unlogged(&self, space: &SpaceHandle, shown: &Plan, consent: Consent) -> Result<Published> {
        let Some(pull) = shown.pull() else {
            return Err(Error::new(
                "a local change has no pull request to publish to",
                "Push it, then review the pull request by its number.",
            ));
        };
        self.check_publisher(shown.identity())?;
        if !shown.has_news() {
            return Ok(Published::NothingNew);
        }
        self.guard(ActionClass::PrPublish, consent)?;
        let _only_publisher = space.lock(LockKind::Publish)?;
        let (client, identity) = self.writer(&pull.repo, true)?;
        self.await_earlier_attempts(&client, pull, space)?;
        let mut plan = self.plan_for_pull(&client, identity, pull, space, shown.options)?;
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
        match self.send(&client, pull, space, &plan)? {
            Ok(url) => Ok(Published::Sent { url }),
            Err(failure) if failure.kind == FailureKind::BadAnchor => {
                plan.move_all_to_body();
                Ok(Published::SentInTheBody {
                    url: self.send(&client, pull, space, &plan)??,
                    deferred: plan.draft().deferred,
                })
            }
            Err(failure) => Err(failure.into()),
        }
    }
}

/// The reviewed diff of each file that has a finding. GitHub's hunks hold at least these lines.
fn own_patches(repository: &Snapshot, review: &Review) -> Result<HashMap<String, Patch>> {
    let outline = Outline::load(&repository.between(&review.space.meta.base, &review.space.meta.head), Vec::new())?;
    let mut patches = HashMap::new();
    for path in review.groups.iter().filter_map(|group| group.lead().finding.path.as_ref()) {
        if let Some(entry) = outline.entries.get(path).filter(|_| !patches.contains_key(path)) {
            patches.insert(path.clone(), Patch::from(outline.diff(entry)?.as_ref()));
        }
    }
    Ok(patches)
}

/// The latest review, if its run has ended.
fn ready(space: &SpaceHandle) -> Result<Arc<Review>> {
    let review = space.refresh()?;
    match review.space.meta.status {
        SpaceStatus::AwaitingApproval | SpaceStatus::Completed => Ok(review),
        SpaceStatus::Requested => {
            Err(Error::new("the change has not been analysed yet", "Let the review run, or run it again."))
        }
        _ => Err(Error::new("the review is still running", "Wait for it to end, or cancel it, then publish.")),
    }
}
