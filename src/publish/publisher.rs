//! Plans a review from the pull request as it is now, and sends it if it is still what the person saw.

use super::pending::Pending;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::already_posted::AlreadyPosted;
use super::destination::{Destination, Patches};
use super::objections::Objection;
use super::plan::{Plan, PlanOptions};
use super::sending::{Attempt, Delivery};
use super::{copies, intents, pending, polling};
use crate::analysis::Outline;
use crate::config::{ActionClass, Consent, Guard, Policy, Publishing};
use crate::error::{Error, Result};
use crate::forge::{FailureKind, FilePatch, Forge, Forges, Identity, Patch, PostedReview, PullState};
use crate::git::{PullRef, Snapshot, Target};
use crate::review::{Act, Actor, Review, ReviewItem, SpaceStatus};
use crate::space::{Source, SpaceHandle, Targets};
use crate::store::LockKind;

/// How often one publish plans again, after meeting another machine or a refused anchor.
const MAX_ATTEMPTS: usize = 6;
const MAX_WAIT_FOR_RUN: Duration = Duration::from_secs(10);
const RUN_POLL: Duration = Duration::from_millis(20);

#[derive(Debug, Clone, PartialEq)]
pub enum Published {
    Sent {
        url: String,
    },
    /// After the forge refused an anchor. `deferred` findings did not fit in the body.
    SentInTheBody {
        url: String,
        deferred: usize,
    },
    NothingNew,
    /// There was nothing new, and the pending review of an unfinished publish has been deleted.
    Cleared,
    /// There was nothing new, and a review that had arrived twice is now there once.
    RemovedCopy,
}

impl std::fmt::Display for Published {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Sent { url } => write!(formatter, "Published {url}"),
            Self::SentInTheBody { url, deferred: 0 } => {
                write!(formatter, "Published {url} (an anchor was refused, so all is in the body)")
            }
            Self::SentInTheBody { url, deferred } => {
                let rest = crate::text::count(*deferred, "more finding");
                write!(
                    formatter,
                    "Published {url} (an anchor was refused, and the body is full: publish again for {rest})"
                )
            }
            Self::NothingNew => formatter.write_str("Nothing new to publish; nothing was sent"),
            Self::RemovedCopy => {
                formatter.write_str("Nothing new to publish; a second copy of your review was removed")
            }
            Self::Cleared => formatter.write_str("Nothing new to publish; an unfinished publish was cleared"),
        }
    }
}

/// Sends to the forge what the person has agreed to send.
#[derive(Clone, Copy)]
pub struct Publisher<'a> {
    pub forges: &'a Forges,
    pub targets: Targets<'a>,
    pub guard: &'a Guard,
    pub settings: &'a Publishing,
}

impl Publisher<'_> {
    /// What publishing would send right now. For a local change it is a preview that cannot be sent.
    pub fn plan(&self, target: &Target, space: &SpaceHandle, options: PlanOptions) -> Result<Plan> {
        let review = finished_review(space)?;
        match self.targets.source(target)? {
            Source::Pull(pull) => {
                let (forge, identity) = self.forges.writer(&pull.repo, !options.is_in_own_name)?;
                self.plan_for_pull(forge.as_ref(), identity, &pull, space, options)
            }
            Source::Local(local) => {
                let reviewed = local_patches(&self.targets.resolve_local(&local)?.snapshot, &review)?;
                Ok(Plan::new(review, Destination::preview(), &Patches { reviewed, current: None }, options))
            }
        }
    }

    fn plan_for_pull(
        &self,
        forge: &dyn Forge,
        identity: Identity,
        pull: &PullRef,
        space: &SpaceHandle,
        options: PlanOptions,
    ) -> Result<Plan> {
        let head = space.review().space.meta.round.head.clone();
        let PullState { pull_request, files, reviews, threads, checks, refused_events } =
            forge.pull_state(pull, &head)?;
        intents::confirm_earlier_attempts(space, &reviews, &identity)?;
        if pull_request.head == space.review().space.meta.round.head {
            space.note_current(&self.targets.snapshot_of(forge, pull, &pull_request)?)?;
        } else {
            space.note_current_head(&pull_request.head)?;
        }
        let (leftover, mut begun) = match pending::find_pending(forge, pull, &reviews)? {
            Some(Pending::Leftover(leftover)) => (Some(leftover), None),
            Some(Pending::Begun(begun)) => (None, Some(begun)),
            None => (None, None),
        };
        let review = finished_review(space)?;
        let added_earlier = begun.as_mut().map(|begun| begun.take_added(&review.space.meta)).unwrap_or_default();
        let patches = self.patches(pull, &review, files)?;
        let summaries: Vec<_> = reviews.iter().filter_map(PostedReview::as_comment).collect();
        let destination = Destination {
            has_copies: !forge.abilities().stages_reviews && copies::has_copies(&summaries, &identity),
            pull: Some(pull.clone()),
            is_own: identity.is(&pull_request.author),
            is_closed: !pull_request.is_open,
            already_posted: AlreadyPosted::of(&review, &identity, &pull_request.author, &reviews, threads),
            objections: Objection::all(&identity, &reviews, checks),
            refused_events,
            leftover,
            begun,
            added_earlier,
            abilities: forge.abilities(),
            identity,
        };
        Ok(Plan::new(review, destination, &patches, options))
    }

    fn patches(&self, pull: &PullRef, review: &Review, files: Vec<FilePatch>) -> Result<Patches> {
        let has_newer_head = review.space.meta.round.newer_head.is_some();
        let mut current = HashMap::new();
        for file in files {
            if has_newer_head && let Some(old_path) = file.old_path {
                current.insert(old_path, file.patch.clone());
            }
            current.insert(file.path, file.patch);
        }
        if !has_newer_head {
            return Ok(Patches { reviewed: current, current: None });
        }
        // The review stays on the commit that was read, and the forge checks its lines against that commit's diff.
        let reviewed = match self.targets.open_stored(&Target::Url(pull.clone())) {
            Some(opened) => local_patches(&opened.snapshot, review)?,
            None => HashMap::new(),
        };
        Ok(Patches { reviewed, current: Some(current) })
    }

    pub fn check_publisher(&self, identity: &Identity) -> Result<()> {
        let allowed = &self.settings.allowed;
        let is_listed =
            |person: &String| allowed.iter().any(|login| login.trim_start_matches('@').eq_ignore_ascii_case(person));
        if allowed.is_empty() || identity.person.as_ref().is_some_and(is_listed) {
            return Ok(());
        }
        Err(Error::new(
            format!("{} is not an allowed publisher", identity.person()),
            "See `publish.allowed` in config.toml.",
        ))
    }

    /// Whether sending this would need a person's yes.
    pub fn must_ask(&self, plan: &Plan) -> bool {
        self.guard.policy(ActionClass::PrPublish) == Policy::Prompt && plan.has_work() && plan.pull().is_some()
    }

    /// Sends `shown`, unless anything in it has changed since the person saw it. Every attempt is logged.
    pub fn publish(&self, space: &SpaceHandle, shown: &Plan, consent: Consent) -> Result<Published> {
        space.logging_failure(Actor::account(shown.identity().person()), Act::NotPublished, || {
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
        if !shown.has_work() {
            return Ok(Published::NothingNew);
        }
        self.guard.check(ActionClass::PrPublish, consent)?;
        let _lock = space.lock(LockKind::Publish)?;
        let (forge, identity) = self.forges.writer(&pull.repo, !shown.is_in_own_name())?;
        let published = self.send_plan(forge.as_ref(), &identity, pull, space, shown)?;
        if !shown.has_copies() {
            return Ok(published);
        }
        let removed = copies::remove_copies(forge.as_ref(), pull, &identity, space);
        // If a review has gone out, that is what the person must be told.
        if published == Published::NothingNew && removed? {
            return Ok(Published::RemovedCopy);
        }
        Ok(published)
    }

    fn send_plan(
        &self,
        forge: &dyn Forge,
        identity: &Identity,
        pull: &PullRef,
        space: &SpaceHandle,
        shown: &Plan,
    ) -> Result<Published> {
        intents::wait_for_earlier_attempts(forge, pull, space)?;
        let mut is_all_in_body = false;
        for _ in 0..MAX_ATTEMPTS {
            let mut plan = self.plan_for_pull(forge, identity.clone(), pull, space, shown.options)?;
            plan.adopt_choices(shown);
            if plan.begun().is_some() && !shown.includes_pending_review {
                return Err(Error::new(
                    format!("you have a pending review on {pull}, which you began in the browser"),
                    "Nothing was sent. Submit or discard it there, or send it too: the publish dialog does, and so \
                     does --include-pending.",
                ));
            }
            if !plan.has_news() {
                let Some(leftover) = plan.leftover() else { return Ok(Published::NothingNew) };
                let was_cleared =
                    pending::delete_leftover(forge, pull, leftover, intents::was_attempted(space, &leftover.marker))?;
                return Ok(if was_cleared { Published::Cleared } else { Published::NothingNew });
            }
            if !shown.has_news() || plan.draft().request != shown.draft().request || plan.begun() != shown.begun() {
                return Err(Error::new(
                    "the review or the pull request changed while you were deciding",
                    "Nothing was sent. Publish again to see it as it is now.",
                ));
            }
            if is_all_in_body {
                plan.move_all_to_body();
            }
            let attempt = Attempt { forge, pull, plan: &plan, draft: plan.draft() };
            match attempt.send(space)? {
                Delivery::Submitted(posted) if is_all_in_body => {
                    return Ok(Published::SentInTheBody { url: posted.url, deferred: attempt.draft.deferred });
                }
                Delivery::Submitted(posted) => return Ok(Published::Sent { url: posted.url }),
                Delivery::Superseded => polling::pause_before_next_attempt(),
                Delivery::Failed(failure) if failure.kind == FailureKind::BadAnchor && !is_all_in_body => {
                    is_all_in_body = true;
                }
                Delivery::Failed(failure) => return Err(failure.into()),
            }
        }
        Err(Error::new(
            format!("another pending review of yours on {pull} is in the way"),
            "Nothing was sent. Let any other publish end, or submit or discard it in the browser, then publish again.",
        ))
    }
}

/// The reviewed diff of each file that has a finding or a comment. The forge's hunks hold at least these lines.
fn local_patches(repository: &Snapshot, review: &Review) -> Result<HashMap<String, Patch>> {
    let outline =
        Outline::load(&repository.between(&review.space.meta.round.base, &review.space.meta.round.head), Vec::new())?;
    let mut patches = HashMap::new();
    for path in review.items.iter().filter_map(ReviewItem::path) {
        if let Some(entry) = outline.entries.get(path)
            && !patches.contains_key(path)
        {
            patches.insert(path.to_owned(), Patch::from(outline.raw_diff(entry)?.as_ref()));
        }
    }
    Ok(patches)
}

/// The latest review, if its run has ended. The verdict shows a moment before that, so the last steps are waited for.
fn finished_review(space: &SpaceHandle) -> Result<Arc<Review>> {
    let deadline = Instant::now() + MAX_WAIT_FOR_RUN;
    let mut review = space.refresh()?;
    while review.space.meta.is_about_to_end() && Instant::now() < deadline {
        std::thread::sleep(RUN_POLL);
        review = space.refresh()?;
    }
    match review.space.meta.status {
        SpaceStatus::AwaitingApproval | SpaceStatus::Completed => Ok(review),
        SpaceStatus::Requested => {
            Err(Error::new("the change has not been analysed yet", "Let the review run, or run it again."))
        }
        _ => Err(Error::new("the review is still running", "Wait for it to end, or cancel it, then publish.")),
    }
}
