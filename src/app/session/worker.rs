//! Carries out the person's commands, one after another.

use std::collections::{BTreeMap, VecDeque};
use std::sync::mpsc::Receiver;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use super::drafts::Drafts;
use super::{Command, OpenReview, Sink, Unsaved, Update};
use crate::app::App;
use crate::app::working_tree::Applied;
use crate::config::Consent;
use crate::error::{Error, Result};
use crate::git::Snapshot;
use crate::publish::{PlanOptions, describe_step, is_any_published};
use crate::review::{Retry, Review, Reviewer, Selection, Undo};
use crate::space::{Opened, SpaceHandle, Triage, Writing};
use crate::workflows::{RunOptions, Workflow};

/// How long leaving waits for a cancelled run to say so. If it has not, the next process to open the space will.
const TIMEOUT_AT_EXIT: Duration = Duration::from_millis(500);

enum Step {
    Stored(Undo),
    Fix(Applied),
    /// With the text that the draft had.
    Discarded(Box<Writing>),
}

struct Worker {
    review: OpenReview,
    snapshot: Snapshot,
    /// What can be undone, with what it was called.
    steps: Vec<(Step, String)>,
    run: Option<(JoinHandle<()>, CancellationToken)>,
    /// The last of the threads that send to the forge. Each waits for the one before, and gives its failure.
    sending: Option<JoinHandle<Option<Error>>>,
    drafts: Drafts,
    /// Questions and reasons that the store did not take.
    unstored_lines: BTreeMap<String, String>,
    last_failure: Option<Error>,
}

/// The text that only this command holds, if it has any, under a key that a later version of the text shares.
fn typed_in(command: &Command) -> Option<(String, String)> {
    match command {
        Command::Acknowledged(_, command) => typed_in(command),
        Command::KeepDraft(writing, _) | Command::Write(writing, _) => {
            Some((writing.spare_id.0.clone(), writing.text.clone()))
        }
        Command::Ask(_, question) => Some(("question".to_owned(), question.clone())),
        Command::Triage(Triage::Many(steps), _) => match steps.first()? {
            Triage::Rule(id, Some(ruling)) => Some((id.0.clone(), ruling.reason.clone()?)),
            _ => None,
        },
        _ => None,
    }
}

/// Opens the space. While that fails, each command is refused and prompts another try. Gives the commands to start
/// with: the texts that were refused, as drafts, and the command that found the store working again.
pub fn wait_for_store(
    app: &App,
    opened: &Opened,
    inbox: &Receiver<Command>,
    sink: &Sink,
) -> Result<(SpaceHandle, VecDeque<Command>), Unsaved> {
    let mut waiting: Option<Command> = None;
    let mut texts = BTreeMap::new();
    let mut drafts = BTreeMap::new();
    loop {
        let error = match app.spaces().space(&opened.id) {
            Ok(space) => return Ok((space, drafts.into_values().chain(waiting).collect())),
            Err(error) => error,
        };
        texts.extend(waiting.as_ref().and_then(typed_in));
        let (ticket, refused) = waiting.map(Command::without_ticket).unzip();
        sink(match ticket.flatten() {
            Some(ticket) => Update::Acknowledged(ticket, Err(error.clone())),
            None => Update::Failed(error.clone()),
        });
        if let Some(Command::KeepDraft(writing, _) | Command::Write(writing, _)) = refused {
            drafts.insert(writing.spare_id.clone(), Command::KeepDraft(writing, None));
        }
        waiting = inbox.recv().ok();
        if waiting.is_none() {
            return Err(Unsaved { failure: Some(error), texts: texts.into_values().collect() });
        }
    }
}

/// Runs until `inbox` closes.
pub fn work(
    review: OpenReview,
    opened: Opened,
    mut first_run: RunOptions,
    mut waiting: VecDeque<Command>,
    inbox: &Receiver<Command>,
) -> Unsaved {
    first_run.no_model |= review.app.config.open_without_model && !opened.is_whole();
    let mut worker = Worker {
        review,
        snapshot: opened.snapshot.clone(),
        steps: Vec::new(),
        run: None,
        sending: None,
        drafts: Drafts::default(),
        unstored_lines: BTreeMap::new(),
        last_failure: None,
    };
    worker.start_run(Some(opened), first_run);
    while let Some(command) = waiting.pop_front().or_else(|| inbox.recv().ok()) {
        waiting.extend(inbox.try_iter());
        // Typing can outrun the disk, and only the latest text matters.
        if let (Command::KeepDraft(text, None), Some(Command::KeepDraft(later, _))) = (&command, waiting.front())
            && text.spare_id == later.spare_id
        {
            continue;
        }
        worker.carry_out(command);
    }
    worker.stop_run();
    if worker.drafts.retry(&worker.review.space) {
        worker.last_failure = None;
    }
    // Leaving waits for the answer of the forge.
    if let Some(failure) = worker.sending.take().and_then(|sending| sending.join().ok().flatten()) {
        worker.last_failure = Some(failure);
    }
    let texts = worker.drafts.unstored_texts().chain(worker.unstored_lines.into_values()).collect();
    Unsaved { failure: worker.last_failure, texts }
}

impl Command {
    fn without_ticket(self) -> (Option<u64>, Self) {
        match self {
            Self::Acknowledged(ticket, command) => (Some(ticket), *command),
            command => (None, command),
        }
    }
}

impl Worker {
    /// Also reports the outcome, and keeps what would otherwise be lost.
    fn carry_out(&mut self, command: Command) {
        let (ticket, command) = command.without_ticket();
        let is_draft = matches!(command, Command::KeepDraft(..));
        let is_writing = is_draft || matches!(command, Command::Write(..));
        let line = if ticket.is_some() && !is_writing { typed_in(&command) } else { None };
        let result = self.handle(command);
        match (line, &result) {
            (Some((key, _)), Ok(_)) => _ = self.unstored_lines.remove(&key),
            (line, _) => self.unstored_lines.extend(line),
        }
        match &result {
            Err(error) => self.last_failure = Some(error.clone()),
            Ok(update) if update.is_some() || is_draft || ticket.is_some() => {
                self.last_failure = None;
                // The person has gone on, so they have seen how it ended.
                self.sending.take_if(|sending| sending.is_finished());
            }
            Ok(_) => {}
        }
        let sink = &self.review.sink;
        if let Some(ticket) = ticket {
            sink(Update::Acknowledged(ticket, result.as_ref().map(drop).map_err(Error::clone)));
        }
        match result {
            Ok(Some(update)) => sink(update),
            Err(error) if ticket.is_none() => sink(Update::Failed(error)),
            _ => {}
        }
    }

    /// The next round takes the place of a run in progress. A workflow waits for it, and is stopped with it.
    fn start_run(&mut self, opened: Option<Opened>, mut options: RunOptions) {
        let OpenReview { app, target, space, sink, .. } = self.review.clone();
        let earlier = self.run.take();
        match &earlier {
            Some((_, cancel)) if options.retry == Retry::Unfinished => cancel.cancel(),
            Some((_, cancel)) if !cancel.is_cancelled() => options.cancel = cancel.clone(),
            _ => {}
        }
        let cancel = options.cancel.clone();
        let is_first = opened.is_some();
        let run = move || {
            crate::resources::give_way_to_keys();
            if let Some((earlier, _)) = earlier {
                _ = earlier.join();
            }
            let opened = opened.map_or_else(|| app.targets().open(&target), Ok)?;
            if opened.id != space.review().space.id {
                return Err(Error::new("that name now means another change", "Quit and open it again."));
            }
            if !is_first && opened.is_live() {
                // An edit that has not been followed yet must not get a new budget for that.
                app.pipeline().prepare(&opened, &space)?;
            }
            app.workflows().review(&opened, &space, &options)?;
            Ok((!is_first).then(|| options.workflow.outcome(&space.review())).flatten().map(Update::Done))
        };
        let report = move || run().unwrap_or_else(|error| Some(Update::Failed(error))).into_iter().for_each(&*sink);
        self.run = Some((thread::spawn(report), cancel));
    }

    /// Sends in the order asked, and off this thread, so that triage never waits for the network.
    fn send(&mut self, work: impl FnOnce(&OpenReview) -> Result<Update> + Send + 'static) {
        let earlier = self.sending.take();
        let review = self.review.clone();
        self.sending = Some(thread::spawn(move || {
            let unseen_failure =
                earlier.filter(|earlier| !earlier.is_finished()).and_then(|earlier| earlier.join().ok()?);
            let update = work(&review).unwrap_or_else(Update::Failed);
            let failure = match &update {
                Update::Failed(error) | Update::Published(Err(error)) => Some(error.clone()),
                _ => unseen_failure,
            };
            (review.sink)(update);
            failure
        }));
    }

    fn stop_run(&self) {
        let Some((run, cancel)) = &self.run else { return };
        cancel.cancel();
        let deadline = Instant::now() + TIMEOUT_AT_EXIT;
        while !run.is_finished() && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(2));
        }
    }

    fn done(&mut self, step: Option<Step>, what: String) -> Option<Update> {
        self.steps.extend(step.map(|step| (step, what.clone())));
        Some(Update::Done(what))
    }

    /// For a step that changes findings in the store only, whether or not GitHub shows them.
    fn done_here(&mut self, before: &Review, undo: Option<Undo>, what: String) -> Option<Update> {
        let message = describe_step(before, &self.review.space.review(), &what);
        self.steps.extend(undo.map(|undo| (Step::Stored(undo), what)));
        Some(Update::Done(message))
    }

    /// A step that can no longer be taken back is dropped, so that the one before it can be.
    fn undo(&mut self, before: &Review) -> Result<Option<Update>> {
        let OpenReview { app, space, sink, .. } = &self.review.clone();
        let Some((step, what)) = self.steps.pop() else { return Ok(self.done(None, "Nothing to undo".to_owned())) };
        let subject = match step {
            // Taking it back would show a sent comment as an unsent draft.
            Step::Stored(Undo::Wording { id, .. }) if is_any_published(before, [&id]) => {
                return Err(Error::new(
                    "those words are published, and cannot be taken back here",
                    "Edit or delete the comment instead.",
                ));
            }
            Step::Stored(undo) => {
                let refusal = |why| Error::new(why, "That step stays; the next undo takes back the one before it.");
                before.space.clone().undo(undo.clone()).map_err(refusal)?;
                if let Err(error) = space.triage(Triage::Undo(undo.clone())) {
                    // The store failed, so the same step is tried again.
                    self.steps.push((Step::Stored(undo), what));
                    return Err(error);
                }
                undo.subject().cloned()
            }
            Step::Discarded(writing) => {
                let id = writing.target.id().clone();
                self.drafts.write(space, *writing, false)?;
                Some(self.drafts.holder_of(id))
            }
            Step::Fix(applied) => {
                app.working_tree().take_back(space, &applied)?;
                None
            }
        };
        if let Some(id) = subject {
            sink(Update::Undone(id));
        }
        Ok(self.done_here(before, None, format!("Undone: {what}")))
    }

    /// `None` if there is nothing to report yet.
    fn handle(&mut self, command: Command) -> Result<Option<Update>> {
        let OpenReview { app, space, .. } = &self.review.clone();
        let before = space.review();
        let as_before = RunOptions { level: Some(before.space.meta.level), ..RunOptions::default() };
        match command {
            Command::Acknowledged(_, command) => return self.handle(*command),
            Command::Triage(step, what) => return Ok(self.done_here(&before, space.triage(step)?, what)),
            Command::ViewSince(outline, path) => {
                return Ok(self.done(space.view_since(&outline, &path)?.map(Step::Stored), format!("Viewed {path}")));
            }
            Command::Write(writing, what) => {
                let undo = self.drafts.write(space, *writing, true)?;
                return Ok(self.done_here(&before, undo, self.drafts.describe(what)));
            }
            Command::ApplyFix(id, what) => {
                let applied =
                    app.working_tree().apply_fix(&self.review.target, space, &self.snapshot, &id, Consent::Given)?;
                return Ok(self.done(Some(Step::Fix(applied)), what));
            }
            Command::Undo => return self.undo(&before),
            Command::DiscardDraft(writing) => {
                return Ok(self.done(Some(Step::Discarded(writing)), "Discarded the draft".to_owned()));
            }
            Command::Publish(plan) => self.send(move |OpenReview { app, space, .. }| {
                let published = app.publisher().publish(space, &plan, Consent::Given);
                if let (Ok(_), Some(pull)) = (&published, plan.pull()) {
                    // So that what was sent can be edited at once. The review stands whether or not this works.
                    _ = app.publisher().catch_up(pull, space);
                }
                Ok(Update::Published(published))
            }),
            Command::Task(task) => self.send(move |review| review.carry_out(task)),
            Command::PlanMerge(head) => self.review.in_background(move |review| review.plan_merge(&head)),
            Command::Link(code, purpose) => self.review.in_background(move |review| review.link(code, purpose)),
            Command::ReadJournal(journal) => {
                return space.journal(&journal).map(|entries| Some(Update::Journal(journal, entries)));
            }
            Command::KeepDraft(writing, what) => {
                self.drafts.write(space, *writing, false)?;
                return Ok(what.map(|what| Update::Done(self.drafts.describe(what))));
            }
            Command::NoteSeen(round) => space.note_seen(round)?,
            Command::Rerun => self.start_run(None, RunOptions { retry: Retry::Unfinished, ..as_before }),
            Command::Run(workflow, granted) => {
                let retry =
                    if matches!(workflow, Workflow::Verify { .. }) { Retry::Unfinished } else { Retry::Interrupted };
                // Measuring is no request for the seats.
                let no_model = workflow == Workflow::Review && before.space.meta.round.awaits_seats;
                self.start_run(None, RunOptions { workflow, granted, retry, no_model, ..as_before })
            }
            Command::Propose(workflow) => {
                self.review.in_background(move |OpenReview { app, target, space, .. }| {
                    let questions = app.workflows().questions(&app.targets().open(target)?, space, &workflow);
                    Ok(Update::Questions(workflow, questions))
                })
            }
            Command::HandOver => return self.review.hand_over().map(Some),
            Command::CancelRun => self.stop_run(),
            Command::Answer(id, answer) => space.answer_request(&id, answer)?,
            Command::Reply(id, text) => {
                let id = self.drafts.holder_of(id);
                self.send(move |OpenReview { app, space, target, .. }| {
                    app.publisher().reply(&app.targets().pull_of(target)?, space, &id, &text, Consent::Given)?;
                    Ok(Update::Done("Replied".to_owned()))
                });
            }
            Command::SetResolved(thread, is_resolved) => self.send(move |OpenReview { app, space, target, .. }| {
                let pull = app.targets().pull_of(target)?;
                app.publisher().set_resolved(&pull, space, thread, is_resolved, Consent::Given)?;
                Ok(Update::Done(format!("{} the thread", if is_resolved { "Resolved" } else { "Reopened" })))
            }),
            Command::PlanPublish(requested) => {
                let approve_on_ship = requested.is_none() || app.config.publish.approve_on_ship;
                let selection = requested.unwrap_or(Selection::AllOpen);
                self.plan_publish(PlanOptions {
                    selection,
                    approve_on_ship,
                    is_in_own_name: false,
                    has_switches: true,
                })?;
            }
            Command::PlanOwnReview => {
                self.plan_publish(PlanOptions {
                    selection: Selection::AllOpen,
                    approve_on_ship: true,
                    is_in_own_name: true,
                    has_switches: true,
                })?;
            }
            Command::Ask(subject, question) => {
                // The question is stored on this thread, so that leaving at once does not lose it.
                space.say(&Reviewer::Person, &subject, &question)?;
                let snapshot = self.snapshot.clone();
                self.review.in_background(move |OpenReview { app, space, .. }| {
                    app.pipeline().ask(space, &snapshot, &subject)?;
                    Ok(Update::Done(format!("{} has answered", subject.seat(&space.review()))))
                });
            }
            Command::LookUp(outline, lookup) => self.review.in_background(|review| review.look_up(outline, lookup)),
        }
        Ok(None)
    }

    fn plan_publish(&self, options: PlanOptions) -> Result<()> {
        self.review.space.drop_orphaned_request()?;
        self.review.in_background(move |OpenReview { app, target, space, .. }| {
            Ok(Update::Plan(app.publisher().plan(target, space, options).map(Box::new)))
        });
        Ok(())
    }
}
