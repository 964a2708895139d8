//! A review kept open for an interactive front end: commands in, updates out, and all the waiting on other threads.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use super::opening::Source;
use super::publish::{Plan, PlanOptions, Published, Selection};
use super::{Consent, Engine, Journal, JournalEntry, Opened, Outline, Retry, RunOptions, SpaceHandle, Subject, Triage};
use crate::error::{Error, Result};
use crate::git::{Entry, FileDiff, Snapshot, Target};
use crate::review::{Change, Level, Review, Reviewer, Undo};
use crate::store::Watch;

/// Editors save in bursts; one look at the working tree serves them all.
const QUIET_BEFORE_CHECKING: Duration = Duration::from_millis(300);
const MOST_WATCHED_FOLDERS: usize = 200;
/// How long leaving waits for a cancelled run to say so. If it has not, the next process to open the space will.
const PATIENCE_AT_EXIT: Duration = Duration::from_millis(500);

pub enum Command {
    /// The text is reported back once the step is durable.
    Triage(Triage, String),
    Undo,
    /// Starts the next round if the change has moved, and runs unfinished seats again.
    Rerun,
    CancelRun,
    PlanPublish,
    Publish(Box<Plan>),
    ReadJournal(Journal),
    Ask(Subject, String),
}

pub enum Update {
    Review(Arc<Review>),
    Outline(Arc<Outline>),
    Diff(Entry, Result<Arc<FileDiff>>),
    Plan(Result<Box<Plan>>),
    Published(Result<Published>),
    Journal(Journal, Vec<JournalEntry>),
    Done(String),
    Failed(Error),
}

type Sink = Arc<dyn Fn(Update) + Send + Sync>;

pub struct Session {
    commands: Sender<Command>,
    wanted_diffs: Sender<(Arc<Outline>, Vec<Entry>)>,
    stale_checks: Sender<()>,
    worker: JoinHandle<Option<Error>>,
}

impl Session {
    pub fn start(
        engine: Arc<Engine>,
        target: Target,
        opened: Opened,
        level: Option<Level>,
        sink: impl Fn(Update) + Send + Sync + 'static,
    ) -> Self {
        let sink: Sink = Arc::new(sink);
        let ((commands, inbox), (wanted_diffs, diff_requests), (stale_checks, prompts)) =
            (channel(), channel(), channel());
        let (diff_sink, prompter) = (Arc::clone(&sink), stale_checks.clone());
        thread::spawn(move || load_diffs(&diff_requests, &diff_sink));
        let worker = thread::spawn(move || match engine.space(&opened.id) {
            Ok(space) => {
                let mut worker = Worker {
                    engine,
                    target,
                    snapshot: opened.snapshot.clone(),
                    space,
                    sink,
                    level,
                    undo: Vec::new(),
                    run: None,
                    last_failure: None,
                };
                let opened = Arc::new(opened);
                let _watches = (worker.follow(&opened), worker.watch_for_staleness(&opened, prompter, prompts));
                worker.start_run(Some(opened), Retry::Interrupted);
                inbox.into_iter().for_each(|command| worker.handle(command));
                worker.stop_run();
                worker.last_failure
            }
            Err(error) => {
                sink(Update::Failed(error.clone()));
                inbox.into_iter().for_each(|_| sink(Update::Failed(error.clone())));
                Some(error)
            }
        });
        Self { commands, wanted_diffs, stale_checks, worker }
    }

    pub fn send(&self, command: Command) {
        _ = self.commands.send(command);
    }

    /// Replaces the list of diffs that are waited for, most urgent first.
    pub fn want_diffs(&self, outline: &Arc<Outline>, entries: Vec<Entry>) {
        _ = self.wanted_diffs.send((Arc::clone(outline), entries));
    }

    /// Asks for a look at whether a local change has moved on.
    pub fn check_for_edits(&self) {
        _ = self.stale_checks.send(());
    }

    /// Returns once every command that was sent has been carried out. If the last step or publish failed, says why:
    /// the person may have left before they could see it.
    pub fn finish(self) -> Option<Error> {
        drop(self.commands);
        self.worker.join().ok().flatten()
    }
}

fn load_diffs(requests: &Receiver<(Arc<Outline>, Vec<Entry>)>, sink: &Sink) {
    let mut next = requests.recv().ok();
    while let Some((outline, entries)) = next.take() {
        for entry in entries {
            next = requests.try_iter().last();
            if next.is_some() {
                break;
            }
            let diff = outline.diff(&entry);
            sink(Update::Diff(entry, diff));
        }
        next = next.or_else(|| requests.recv().ok());
    }
}

struct Worker {
    engine: Arc<Engine>,
    target: Target,
    snapshot: Snapshot,
    space: SpaceHandle,
    sink: Sink,
    level: Option<Level>,
    undo: Vec<(Undo, String)>,
    run: Option<(JoinHandle<()>, CancellationToken)>,
    last_failure: Option<Error>,
}

impl Worker {
    /// Passes on each version of the review, and a new outline whenever its files change.
    fn follow(&self, opened: &Opened) -> Option<Watch> {
        let (sink, snapshot) = (Arc::clone(&self.sink), opened.snapshot.clone());
        let shown: Mutex<Option<Arc<Change>>> = Mutex::default();
        let watch = self.space.listen(move |review| {
            let (meta, change) = (&review.space.meta, &review.space.change);
            let mut shown = shown.lock().unwrap_or_else(PoisonError::into_inner);
            // An earlier round's findings and verdict do not belong beside this diff.
            if shown.is_none() && (meta.base != snapshot.base || meta.head != snapshot.head) {
                return;
            }
            if !shown.replace(Arc::clone(change)).is_some_and(|before| Arc::ptr_eq(&before, change)) {
                let snapshot = snapshot.between(&meta.base, &meta.head);
                let outline = Outline::load(&snapshot, change.cohorts.clone());
                sink(outline.map(Arc::new).map_or_else(Update::Failed, Update::Outline));
            }
            sink(Update::Review(Arc::clone(review)));
        });
        watch.map_err(|error| (self.sink)(Update::Failed(error))).ok()
    }

    fn watch_for_staleness(&self, opened: &Opened, prompter: Sender<()>, prompts: Receiver<()>) -> Option<Watch> {
        let Source::Local(local) = opened.source.clone() else { return None };
        let (engine, space, id) = (Arc::clone(&self.engine), self.space.clone(), opened.id.clone());
        thread::spawn(move || {
            while prompts.recv().is_ok() {
                thread::sleep(QUIET_BEFORE_CHECKING);
                prompts.try_iter().for_each(drop);
                // After a checkout the same target means another change, which says nothing about this one.
                if let Some(now) = engine.resolve_local(&local).ok().filter(|now| now.id == id) {
                    _ = space.note_current_head(&now.snapshot.head);
                }
            }
        });
        let workdir = opened.workdir.as_ref()?;
        let folders: BTreeSet<PathBuf> =
            opened.entries.iter().map(|entry| workdir.join(crate::paths::split(&entry.path).0)).collect();
        let folders: Vec<PathBuf> =
            folders.into_iter().filter(|folder| folder.is_dir()).take(MOST_WATCHED_FOLDERS).collect();
        Watch::new(&folders, move || _ = prompter.send(())).ok()
    }

    fn start_run(&mut self, opened: Option<Arc<Opened>>, retry: Retry) {
        let options = RunOptions { level: self.level, retry, cancel: CancellationToken::new() };
        let (engine, target, space, sink) =
            (Arc::clone(&self.engine), self.target.clone(), self.space.clone(), Arc::clone(&self.sink));
        let (cancel, earlier) = (options.cancel.clone(), self.run.take());
        let run = move || {
            if let Some((earlier, cancel)) = earlier {
                cancel.cancel();
                _ = earlier.join();
            }
            let opened = opened.map_or_else(|| engine.open(&target).map(Arc::new), Ok)?;
            if opened.id != space.review().space.id {
                return Err(Error::new("that name now means another change", "Quit and open it again."));
            }
            engine.review(&opened, &space, &options)
        };
        self.run = Some((thread::spawn(move || run().unwrap_or_else(|error| sink(Update::Failed(error)))), cancel));
    }

    fn stop_run(&self) {
        let Some((run, cancel)) = &self.run else { return };
        cancel.cancel();
        let deadline = Instant::now() + PATIENCE_AT_EXIT;
        while !run.is_finished() && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(2));
        }
    }

    /// Network calls get a thread of their own, so that triage is never queued behind them.
    fn in_background(&self, work: impl FnOnce(&Engine, &Target, &SpaceHandle) -> Update + Send + 'static) {
        let (engine, target, space, sink) =
            (Arc::clone(&self.engine), self.target.clone(), self.space.clone(), Arc::clone(&self.sink));
        thread::spawn(move || sink(work(&engine, &target, &space)));
    }

    fn handle(&mut self, command: Command) {
        let update = match command {
            Command::Triage(step, what) => self.space.triage(step).map(|undo| {
                self.undo.extend(undo.map(|undo| (undo, what.clone())));
                Update::Done(what)
            }),
            Command::Undo => match self.undo.pop() {
                Some((undo, what)) => {
                    self.space.triage(Triage::Undo(undo)).map(|_| Update::Done(format!("Undone: {what}")))
                }
                None => Ok(Update::Done("Nothing to undo".to_owned())),
            },
            Command::Rerun => {
                self.level = Some(self.space.review().space.meta.level);
                return self.start_run(None, Retry::Unfinished);
            }
            Command::CancelRun => return self.stop_run(),
            Command::PlanPublish => {
                let options = PlanOptions { selection: Selection::AllOpen, approve_on_ship: true };
                return self.in_background(move |engine, target, space| {
                    Update::Plan(engine.plan(target, space, options).map(Box::new))
                });
            }
            // The question is stored on this thread, so that leaving at once does not lose it.
            Command::Ask(subject, question) => match self.space.say(&Reviewer::Person, &subject, &question) {
                Ok(()) => {
                    let snapshot = self.snapshot.clone();
                    return self.in_background(move |engine, _, space| {
                        let answered = |()| Update::Done(format!("{} has answered", subject.seat(&space.review())));
                        engine.ask(space, &snapshot, &subject).map_or_else(Update::Failed, answered)
                    });
                }
                Err(error) => Err(error),
            },
            // On this thread, so that leaving waits for GitHub's answer.
            Command::Publish(plan) => Ok(Update::Published(self.engine.publish(&self.space, &plan, Consent::Given))),
            Command::ReadJournal(journal) => {
                self.space.journal(&journal).map(|entries| Update::Journal(journal, entries))
            }
        };
        let update = update.unwrap_or_else(Update::Failed);
        self.last_failure = match &update {
            Update::Failed(error) | Update::Published(Err(error)) => Some(error.clone()),
            _ => None,
        };
        (self.sink)(update);
    }
}
