//! What follows a review: merging exactly the head that was reviewed, and running failed checks again.

use super::objections::Objection;
use super::polling::{TIMEOUT_AFTER_ERROR, poll};
use super::publisher::Publisher;
use crate::config::{ActionClass, Consent};
use crate::error::{Error, Result};
use crate::forge::{FailureKind, Forge, Identity, PullRequest, PullState};
use crate::git::PullRef;
use crate::review::{Act, Actor, CiState, CommitId, MergeMethod, Meta, Outcome, PullStatus};
use crate::space::SpaceHandle;
use crate::text::short_sha;

/// A merge as the person is shown it.
#[derive(Debug, Clone, PartialEq)]
pub struct MergePlan {
    pub pull: PullRef,
    pub title: String,
    pub head: CommitId,
    pub base_branch: String,
    pub identity: Identity,
    pub method: MergeMethod,
    /// Those that are allowed. Never empty.
    pub methods: Vec<MergeMethod>,
    /// What speaks against it, although the forge would allow it.
    pub warnings: Vec<String>,
}

impl MergePlan {
    pub fn choose(&mut self, method: MergeMethod) -> Result<()> {
        if !self.methods.contains(&method) {
            let allowed: Vec<String> = self.methods.iter().map(ToString::to_string).collect();
            let cause = format!("{} does not allow the method {method}", self.pull.repo);
            return Err(Error::new(cause, format!("It allows {}.", allowed.join(", "))));
        }
        self.method = method;
        Ok(())
    }

    pub fn choose_next_method(&mut self) {
        let index = self.methods.iter().position(|method| *method == self.method).unwrap_or_default();
        self.method = self.methods[(index + 1) % self.methods.len()];
    }
}

/// The last head that the person had on screen or published on. A run in the background does not move it.
fn last_head_looked_at(meta: &Meta) -> &CommitId {
    let was_published_on =
        |head: &CommitId| meta.publications.iter().any(|sent| sent.url.is_some() && sent.head == *head);
    let round = meta.rounds.iter().rfind(|round| round.was_seen || was_published_on(&round.head));
    round.map_or(&meta.round.head, |round| &round.head)
}

impl Publisher<'_> {
    /// `reviewed` is the head that the person means, or its first characters. Any other is an error.
    pub fn plan_merge(&self, pull: &PullRef, space: &SpaceHandle, reviewed: Option<&str>) -> Result<MergePlan> {
        let (forge, identity) = self.forges.writer(&pull.repo, false)?;
        self.check_publisher(&identity)?;
        let review = space.refresh()?;
        let reviewed = reviewed.unwrap_or(last_head_looked_at(&review.space.meta));
        self.plan_merge_as(forge.as_ref(), identity, pull, space, reviewed)
    }

    fn plan_merge_as(
        &self,
        forge: &dyn Forge,
        identity: Identity,
        pull: &PullRef,
        space: &SpaceHandle,
        reviewed: &str,
    ) -> Result<MergePlan> {
        let head = space.review().space.meta.round.head.clone();
        let PullState { pull_request, reviews, checks, .. } = forge.pull_state(pull, &head)?;
        if pull_request.details.status == PullStatus::Merged {
            return Err(Error::new(format!("{pull} has been merged already"), "There is nothing left to do."));
        }
        if !pull_request.is_open {
            return Err(Error::new(format!("{pull} is closed"), "Reopen it on its web page first."));
        }
        self.require_reviewed(forge, pull, &pull_request, space, reviewed)?;
        let rules = forge.merge_rules(pull)?;
        if let Some(obstacle) = rules.obstacle {
            return Err(Error::new(format!("{pull} cannot be merged: {obstacle}"), "Try again once that has changed."));
        }
        let Some(&method) = rules.methods.first() else {
            return Err(Error::new(format!("{} allows no method of merging", pull.repo), "Look at its settings."));
        };
        let mut warnings = Vec::new();
        let outcome = space.review().verdict.outcome;
        if let Some(reading) = space.review().unfinished_reading() {
            warnings.push(format!("The change is {reading}."));
        } else if outcome != Outcome::Ship {
            warnings.push(format!("The verdict is {}.", outcome.title()));
        }
        if checks.iter().flatten().any(|check| check.state == CiState::Pending) {
            warnings.push("CI is still running.".to_owned());
        }
        warnings.extend(Objection::all(&identity, &reviews, checks).iter().map(Objection::note));
        warnings.extend(Objection::notes_on_others(&identity, &reviews));
        Ok(MergePlan {
            pull: pull.clone(),
            title: space.review().space.meta.title.clone(),
            head,
            base_branch: pull_request.base_branch,
            identity,
            method,
            methods: rules.methods,
            warnings,
        })
    }

    fn require_reviewed(
        &self,
        forge: &dyn Forge,
        pull: &PullRef,
        pull_request: &PullRequest,
        space: &SpaceHandle,
        reviewed: &str,
    ) -> Result<()> {
        const READ_IT: &str = "Nothing was merged. Open the pull request, and read what is new.";
        space.note_current_head(&pull_request.head)?;
        let stored = space.review().space.meta.round.head.clone();
        let moved =
            |read: &str| format!("you reviewed {}, and the head is {}", short_sha(read), short_sha(&pull_request.head));
        if stored != pull_request.head {
            return Err(Error::new(moved(&stored), READ_IT));
        }
        if !stored.starts_with(reviewed) {
            return Err(Error::new(moved(reviewed), format!("{READ_IT} If you have read it, name it with --head.")));
        }
        space.note_current(&self.targets.snapshot_of(forge, pull, pull_request)?)?;
        if space.review().space.meta.round.has_a_new_base {
            return Err(Error::new(format!("{pull} has another base than the one that you reviewed"), READ_IT));
        }
        Ok(())
    }

    /// Merges `shown`, unless anything in it has changed since the person saw it.
    pub fn merge(&self, space: &SpaceHandle, shown: &MergePlan, consent: Consent) -> Result<String> {
        let MergePlan { pull, head, method, base_branch, .. } = shown;
        self.guard.check(ActionClass::PrMerge, consent)?;
        let (forge, identity) = self.forges.writer(&pull.repo, false)?;
        let who = Actor::account(identity.person());
        let what = format!("{} into {base_branch} by {method}", short_sha(head));
        space.logging_failure(who.clone(), Act::NotMerged, || {
            self.check_publisher(&identity)?;
            let mut now = self.plan_merge_as(forge.as_ref(), identity.clone(), pull, space, head)?;
            now.choose(*method)?;
            let new_warning = now.warnings.iter().find(|warning| !shown.warnings.contains(warning));
            if new_warning.is_some() || now.base_branch != *base_branch {
                return Err(Error::new(
                    "the pull request changed while you were deciding",
                    format!(
                        "Nothing was merged. {}",
                        new_warning.map_or("It has another base branch.", String::as_str)
                    ),
                ));
            }
            if let Err(failure) = forge.merge(pull, head, *method) {
                let is_merged = || {
                    let now = forge.pull_request(pull)?;
                    Ok((now.details.status == PullStatus::Merged && now.head == *head).then_some(()))
                };
                if failure.kind != FailureKind::Unknown {
                    return Err(failure.into());
                }
                if !matches!(poll(TIMEOUT_AFTER_ERROR, is_merged), Ok(Some(()))) {
                    return Err(Error::new(failure.error.cause, "It may have been merged. Try again to find out."));
                }
            }
            space.log(who.clone(), Act::Merged, &what)
        })?;
        self.catch_up(pull, space)?;
        Ok(format!("Merged {what}"))
    }

    /// For the reviewed head only. Says what was started.
    pub fn rerun_checks(
        &self,
        pull: &PullRef,
        space: &SpaceHandle,
        head: &CommitId,
        consent: Consent,
    ) -> Result<String> {
        self.guard.check(ActionClass::RerunChecks, consent)?;
        let (forge, identity) = self.forges.writer(&pull.repo, false)?;
        let who = Actor::account(identity.person());
        let names = space.logging_failure(who.clone(), Act::NotReranChecks, || {
            self.check_publisher(&identity)?;
            let now = forge.pull_request(pull)?.head;
            space.note_current_head(&now)?;
            if now != *head {
                let cause = format!("the head has moved to {}, which has checks of its own", short_sha(&now));
                return Err(Error::new(cause, "Nothing was started. Review the pull request again."));
            }
            let names = forge.rerun_failed_checks(pull, head)?.join(", ");
            if names.is_empty() {
                return Err(Error::new(
                    format!("{} has no failed job for {} that it can run again", pull.repo.host, short_sha(head)),
                    "A run must have ended first, and another service's check is restarted on its own page.",
                ));
            }
            space.log(who.clone(), Act::ReranChecks, &names)?;
            Ok(names)
        })?;
        self.catch_up(pull, space)?;
        Ok(format!("Running again: {names}"))
    }
}
