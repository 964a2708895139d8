//! One run of the pipeline: analysis, then the panel, under the space's lock.

use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::{Pipeline, PipelineOptions};
use crate::analysis;
use crate::config::RepositoryConfig;
use crate::error::{Error, Result};
use crate::panel::Role;
use crate::review::{
    Act, Actor, Axis, AxisName, AxisResult, Level, Retry, Review, Reviewer, SeatRun, SeatState, Space, SpaceStatus,
    assign_peers, is_seat_due,
};
use crate::space::{Opened, Source, SpaceHandle, rounds};
use crate::store::{Lock, LockKind};

const LOCK_POLL: Duration = Duration::from_millis(50);

impl Pipeline<'_> {
    /// For a pull request, what GitHub has on it is fetched meanwhile, and stored before any seat is asked.
    pub fn analyse_and_listen(
        &self,
        opened: &Opened,
        space: &SpaceHandle,
        options: &PipelineOptions,
        retry: Option<Retry>,
    ) -> Result<()> {
        let Source::Pull(pull) = &opened.source else { return self.analyse(opened, space, options, retry) };
        let known = &space.refresh()?.space;
        // Running unfinished seats is a wish for one's own panel.
        let wants_workflows =
            options.retry == Retry::Interrupted && !(is_at(known, opened) && known.meta.round.has_had_a_panel());
        let (analysed, conversation, artifact) = std::thread::scope(|scope| {
            let conversation = scope.spawn(|| self.forges.conversation(pull));
            let artifact =
                wants_workflows.then(|| scope.spawn(|| self.forges.workflow_review(pull, &opened.snapshot.head)));
            let analysed = self.analyse(opened, space, options, None);
            (analysed, conversation.join().ok(), artifact.and_then(|fetch| fetch.join().ok()))
        });
        analysed?;
        conversation.map(|fetched| space.adopt_conversation(fetched)).transpose()?;
        let take = |artifact| crate::space::take_workflow_review(opened, space, artifact);
        if let Some(Err(error)) = artifact.and_then(Result::transpose).map(|artifact| artifact.and_then(take)) {
            space.log(Actor::role("ci"), Act::NoWorkflowReview, &error.to_string())?;
        }
        // Quiet about the head: GitHub's later word on it stands.
        self.analyse(&Opened { is_stored: true, ..opened.clone() }, space, options, retry)
    }

    /// Makes sure that the space is at this change's head, without asking any model.
    pub fn prepare(&self, opened: &Opened, space: &SpaceHandle) -> Result<()> {
        let _computing = crate::resources::Computing::begin();
        analysis::learn_credentials(self.environment, &space.store, &opened.snapshot)?;
        self.targets.remember(opened)?;
        if is_at(&space.refresh()?.space, opened) {
            return if opened.is_stored { Ok(()) } else { space.note_current(&opened.snapshot) };
        }
        let options = PipelineOptions { follows_an_edit: opened.is_live(), ..PipelineOptions::default() };
        let (lock, _) = wait_for_run(space, &options.cancel)?;
        self.analyse(opened, space, &options, None)?;
        space.end_run(&lock)
    }

    /// Brings the diff and the checks to an edit of the working tree. It asks no model.
    pub fn follow_edit(&self, opened: &Opened, space: &SpaceHandle, run: &Lock) -> Result<()> {
        // The seats of a run that has died must go on holding the verdict.
        space.end_run(run)?;
        let options = PipelineOptions { follows_an_edit: true, ..PipelineOptions::default() };
        self.analyse(opened, space, &options, None)?;
        space.recall()?;
        self.targets.remember(opened)
    }

    /// Starts a round if the head is new, and settles the level, the gates and, given `retry`, who is to run.
    pub fn analyse(
        &self,
        opened: &Opened,
        handle: &SpaceHandle,
        options: &PipelineOptions,
        retry: Option<Retry>,
    ) -> Result<()> {
        let _computing = crate::resources::Computing::begin();
        analysis::learn_credentials(self.environment, &handle.store, &opened.snapshot)?;
        handle.refresh()?;
        let is_new = !is_at(&handle.review().space, opened);
        if !opened.is_stored {
            handle.note_current(&opened.snapshot)?;
        } else if is_new {
            return Err(Error::new("another process has started a new round", "Open the review again."));
        }
        let indexing = analysis::Indexing::of(self.environment);
        let analyse = || analysis::analyse(&handle.store, &opened.snapshot, &options.cancel, indexing);
        let analysis = is_new.then(analyse).transpose()?;
        let repository = analysis::repository_config(&opened.settings());
        let tree = opened.snapshot.tree()?;
        handle.change_slowly(Reviewer::Checks, "the change was analysed", |space, extras| {
            rounds::describe(space, opened);
            if !opened.is_stored {
                space.note_current(&opened.snapshot.base, &opened.snapshot.head, tree.clone());
            }
            if let Some(analysis) = analysis.clone() {
                let number = space.meta.round.number;
                rounds::begin(space, opened, analysis, options.follows_an_edit)?;
                if space.meta.round.number != number {
                    extras.entries.push(rounds::checks_stream_entry(space));
                }
            }
            // Merely looking at a review again does not change the level at which it was run.
            let is_an_edit = is_new && space.meta.round.follows_an_edit;
            let kept_level =
                (is_an_edit || (!is_new && options.retry == Retry::Interrupted)).then_some(space.meta.level);
            self.apply_settings(space, options.level.or(kept_level), &repository);
            let wanted = space.meta.level.seats();
            space
                .meta
                .round
                .seats
                .retain(|seat, _| !is_new || !matches!(seat, Reviewer::Seat(seat) if !wanted.contains(seat)));
            self.seat_panel(space, retry);
            let round = &mut space.meta.round;
            if retry.is_some() {
                round.awaits_seats = false;
            } else if options.no_model || (is_an_edit && self.models.has_model()) {
                round.awaits_seats = !round.has_had_a_panel();
            }
            if is_an_edit {
                space.meta.status = SpaceStatus::AwaitingApproval;
            } else if is_new || space.meta.round.has_running_seat() {
                space.meta.status = SpaceStatus::InProgress;
            }
            Ok(())
        })
    }

    fn apply_settings(&self, space: &mut Space, level: Option<Level>, repository: &Result<RepositoryConfig>) {
        let none = RepositoryConfig::default();
        let is_whole = space.is_whole();
        let settings = repository.as_ref().unwrap_or(&none);
        let meta = &mut space.meta;
        let file = RepositoryConfig::FILE;
        meta.level = level.or(settings.level).unwrap_or(self.config.level);
        meta.gates = settings.tighten(&self.config.gates);
        let ignored = settings.ignored().into_iter().map(|key| format!("{file} may not set `{key}`; it was ignored"));
        let edited =
            space.change.file(file).map(|_| format!("this change edits {file}; the base commit's version applies"));
        meta.notices = ignored.collect();
        if !is_whole {
            meta.notices.extend(edited);
            meta.notices.extend(space.change.notices.iter().cloned());
        }
        // The gate must hold from the first moment, not only once a browser has been tried.
        let has_pages = !is_whole && !self.config.visual_pages(settings).is_empty();
        if has_pages && meta.round.measured.iter().all(|axis| axis.name != AxisName::Visual) {
            let detail = "the pages have not been compared yet".to_owned();
            meta.round.measured.push(Axis {
                name: AxisName::Visual,
                result: AxisResult::Unavailable,
                gated: true,
                detail,
            });
        }
        // Its gates are unknown, so the verdict cannot be trusted; but the change that fixes it must be reviewable.
        if let (Err(error), Some(checks)) = (repository, meta.round.seats.get_mut(&Reviewer::Checks)) {
            checks.state = SeatState::Incomplete;
            checks.detail = error.to_string();
        }
    }

    fn seat_panel(&self, space: &mut Space, retry: Option<Retry>) {
        let wanted = space.meta.level.seats();
        let is_wanted = |reviewer: &Reviewer| !matches!(reviewer, Reviewer::Seat(seat) if !wanted.contains(seat));
        space.meta.round.seats.retain(|reviewer, run| is_wanted(reviewer) || run.state != SeatState::Skipped);
        // Findings and challenges can arrive after the seats have finished.
        let awaits_peers = retry == Some(Retry::Unfinished) && {
            let review = Review::of(space.clone());
            let has_a_judge = self.models.model_config(Role::Judge).is_some();
            !assign_peers(&review, wanted).is_empty()
                || (has_a_judge && review.groups.iter().any(|group| group.awaits_the_judge()))
        };
        let stood_in_by =
            space.meta.round.workflow_review.as_ref().filter(|review| review.stands_in).map(|review| review.run);
        for seat in wanted {
            let run = space.meta.round.seats.entry((*seat).into()).or_default();
            let is_due = is_seat_due(run, retry.unwrap_or(Retry::Nothing), awaits_peers);
            let has_model = self.models.is_recorded() || self.models.model_config(Role::Reviewer(*seat)).is_some();
            if stood_in_by.is_some() && run.state == SeatState::Skipped && retry != Some(Retry::Unfinished) {
                run.detail = format!("a workflow has reviewed this commit, in run {}", stood_in_by.unwrap_or_default());
            } else if is_due && has_model && retry.is_some() {
                *run = SeatRun {
                    state: SeatState::Running,
                    detail: if seat.stage() == 0 { "starting" } else { "waiting" }.to_owned(),
                    attempt: run.attempt,
                    usage: run.usage,
                    ..SeatRun::default()
                };
            } else if run.state == SeatState::Skipped {
                run.detail = if has_model { "not run yet" } else { "no model" }.to_owned();
            }
        }
    }
}

fn is_at(space: &Space, opened: &Opened) -> bool {
    space.meta.round.base == opened.snapshot.base && space.meta.round.head == opened.snapshot.head
}

/// The run lock, and whether another process was running the review when we asked.
pub fn wait_for_run(space: &SpaceHandle, cancel: &CancellationToken) -> Result<(Lock, bool)> {
    let mut was_attached = false;
    loop {
        if let Some(lock) = space.try_lock(LockKind::Run)? {
            return Ok((lock, was_attached));
        }
        if cancel.is_cancelled() {
            return Err(crate::error::cancelled());
        }
        was_attached = true;
        std::thread::sleep(LOCK_POLL);
    }
}
