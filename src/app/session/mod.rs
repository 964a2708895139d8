//! A review kept open for an interactive front end: commands in, updates out, and all the waiting on other threads.

mod drafts;
mod following;
mod live;
mod lookups;
mod mark_exchange;
mod marks;
mod tasks;
mod worker;

use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::thread::{self, JoinHandle};

use regex::Regex;

pub use self::tasks::{LinkUse, Task};
use super::{App, Editable};
use crate::analysis::{Edited, EditedLines, Lens, LineHistory, Matches, Outline, Place, Related, Relation, Scope};
use crate::error::{Error, Result};
pub use crate::forge::CodeLink;
use crate::git::{Blob, Commit, Entry, FileDiff, Moves, Target, Text};
use crate::pipeline::Subject;
use crate::publish::{MergePlan, Plan, Published};
use crate::review::{CommitId, JobId, NodeId, Review, Round, Selection, Side, ThreadId};
use crate::space::{Opened, Triage, Writing};
use crate::store::{Entry as JournalEntry, Journal, LockKind};
use crate::workflows::{Permission, RunOptions, Workflow};

/// Carried out in the order given. The text beside a step is reported back once the step is durable.
pub enum Command {
    /// Stores typed text. The ticket comes back with the outcome, which takes the place of any failure's own report.
    Acknowledged(u64, Box<Command>),
    Triage(Triage, String),
    ViewSince(Arc<Outline>, String),
    KeepDraft(Box<Writing>, Option<String>),
    Write(Box<Writing>, String),
    /// The person has emptied this draft and left it. Undoing brings this text back.
    DiscardDraft(Box<Writing>),
    /// The person has seen this fix and asked for it.
    ApplyFix(NodeId, String),
    Undo,
    /// Starts the next round if the change has moved, and runs unfinished seats again.
    Rerun,
    /// Runs it, unless the guard has questions first.
    Propose(Workflow),
    /// The person has seen these, and agreed.
    Run(Workflow, Vec<Permission>),
    CancelRun,
    /// Gives the review to the coding agent that waits for it, or to the next that does.
    HandOver,
    /// The person has this round in front of them.
    NoteSeen(u32),
    /// For an agent's request, with its selection.
    PlanPublish(Option<Selection>),
    /// For a review in the person's own words, and so in their name.
    PlanOwnReview,
    Publish(Box<Plan>),
    /// What became of the agent's request with this id.
    Answer(String, Result<String, String>),
    /// The person has seen this text of their reply, and asked for it to be sent.
    Reply(NodeId, String),
    SetResolved(ThreadId, bool),
    Task(Task),
    /// With the head that is on screen.
    PlanMerge(CommitId),
    /// To some code, or else to the pull request.
    Link(Option<CodeLink>, LinkUse),
    ReadJournal(Journal),
    Ask(Subject, String),
    LookUp(Arc<Outline>, Lookup),
}

/// A question about the code. It changes nothing, and waits for no command.
pub enum Lookup {
    Commits,
    /// The commits, for their messages.
    Messages,
    /// They arrive with the review.
    Logs(Vec<JobId>),
    Lens(Lens),
    /// The lens that is on, after an edit. The outline is the one on screen.
    LensAgain(Lens, Arc<Outline>),
    /// The change at a head that has no round yet. The outline is the one on screen.
    Preview(CommitId, Arc<Outline>),
    EditedLines(Round),
    Moves,
    Related {
        relation: Relation,
        path: String,
        side: Side,
        line: u32,
    },
    History {
        path: String,
        side: Side,
        line: u32,
    },
    UnchangedFiles,
    /// A search of the whole repository. The ticket comes back with the answer.
    Everywhere {
        pattern: Regex,
        ticket: u64,
    },
    /// The ticket comes back with the answer.
    Match {
        pattern: Regex,
        entries: Vec<Entry>,
        is_backward: bool,
        ticket: u64,
    },
    Editable(String, Blob, u32),
}

pub enum Update {
    Review(Arc<Review>),
    /// The whole change.
    Outline(Arc<Outline>),
    Lens(Arc<Outline>),
    /// The whole change, after an edit of the working tree.
    Edited(Edited),
    /// A later version of a lens or a preview.
    Later(Edited),
    EditedLines(Arc<Outline>, EditedLines),
    /// Why edits are not being followed, or `None` once they are again.
    Unfollowed(Option<Error>),
    Diff(Entry, Result<Arc<FileDiff>>),
    Scopes(Blob, Vec<Scope>),
    Moves(Arc<Outline>, Moves),
    Commits(Vec<Commit>),
    Messages(Vec<Commit>),
    Related(Relation, Vec<Related>),
    Match(u64, Option<Place>),
    Matches(u64, Matches),
    History(LineHistory),
    UnchangedFiles(Vec<Place>),
    Editable(Editable),
    Plan(Result<Box<Plan>>),
    Published(Result<Published>),
    MergePlan(Box<MergePlan>),
    Link(String, LinkUse),
    /// The finding or comment that an undone step was about.
    Undone(NodeId),
    Journal(Journal, Vec<JournalEntry>),
    Questions(Workflow, Vec<Permission>),
    Acknowledged(u64, Result<()>),
    Done(String),
    /// A problem that no command is waiting on.
    Warning(String),
    Failed(Error),
}

/// What the screen lacks, most urgent first.
#[derive(Clone)]
pub enum Need {
    Diff(Entry),
    Scopes(String, Blob, Arc<Text>),
}

/// What a session leaves undone. The person may have left before they could see it.
#[derive(Default)]
pub struct Unsaved {
    /// Why the last step or publish failed, if it did.
    pub failure: Option<Error>,
    /// What the person typed and the store never took.
    pub texts: Vec<String>,
}

impl Unsaved {
    /// With the texts in full, since there is no other copy of them.
    pub fn into_error(self) -> Option<Error> {
        if self.texts.is_empty() {
            return self.failure;
        }
        let cause = self.failure.map_or_else(|| "the store could not be written".to_owned(), |error| error.cause);
        Some(Error::new(
            cause,
            format!("What you typed was not saved. Copy it from here:\n\n{}", self.texts.join("\n\n")),
        ))
    }
}

type Sink = Arc<dyn Fn(Update) + Send + Sync>;

pub struct Session {
    commands: Sender<Command>,
    diffs: Sender<(Arc<Outline>, Vec<Need>)>,
    scopes: Sender<(Arc<Outline>, Vec<Need>)>,
    stale_checks: Sender<()>,
    worker: JoinHandle<Unsaved>,
}

impl Session {
    pub fn start(
        app: Arc<App>,
        target: Target,
        opened: Opened,
        first_run: RunOptions,
        sink: impl Fn(Update) + Send + Sync + 'static,
    ) -> Self {
        let sink: Sink = Arc::new(sink);
        let (commands, inbox) = channel();
        let (stale_checks, prompts) = channel();
        // Parsing a long file takes a while, so it has a queue of its own and holds up no diff.
        let [diffs, scopes] = [(); 2].map(|()| {
            let (sender, requests) = channel();
            let sink = Arc::clone(&sink);
            thread::spawn(move || lookups::meet_needs(&requests, &sink));
            sender
        });
        let prompter = stale_checks.clone();
        let worker = thread::spawn(move || {
            let (space, waiting) = match worker::wait_for_store(&app, &opened, &inbox, &sink) {
                Ok(started) => started,
                Err(unsaved) => return unsaved,
            };
            let _on_screen = space.store.share_lock(&opened.id, LockKind::Screen);
            _ = space.drop_orphaned_request();
            _ = space.check_for_agents();
            let (mark_prompts, marks_to_look_at) = channel();
            let review = OpenReview { app, target, space, sink, graph: Arc::default(), mark_prompts };
            let _marks = review.keep_marks_in_step(&opened, marks_to_look_at);
            let mut live = None;
            let _staleness = if opened.is_live() {
                live = review.follow_edits(&opened, prompter, prompts);
                None
            } else {
                review.watch_for_staleness(&opened, prompter, prompts)
            };
            let _watch = review.follow(&opened, live.as_ref().map(Arc::downgrade));
            worker::work(review, opened, first_run, waiting, &inbox)
        });
        Self { commands, diffs, scopes, stale_checks, worker }
    }

    pub fn send(&self, command: Command) {
        _ = self.commands.send(command);
    }

    /// Replaces what is waited for.
    pub fn want(&self, outline: &Arc<Outline>, needs: Vec<Need>) {
        let (diffs, scopes) = needs.into_iter().partition(|need| matches!(need, Need::Diff(_)));
        _ = self.diffs.send((Arc::clone(outline), diffs));
        _ = self.scopes.send((Arc::clone(outline), scopes));
    }

    /// Asks for a look at whether the change has moved on.
    pub fn check_for_edits(&self) {
        _ = self.stale_checks.send(());
    }

    /// Returns once every command that was sent has been carried out.
    pub fn finish(self) -> Unsaved {
        drop(self.commands);
        self.worker.join().unwrap_or_default()
    }
}

/// What each of a session's threads works with.
#[derive(Clone)]
struct OpenReview {
    app: Arc<App>,
    target: Target,
    space: crate::space::SpaceHandle,
    sink: Sink,
    graph: Arc<lookups::KeptGraph>,
    mark_prompts: Sender<marks::MarkPrompt>,
}

impl OpenReview {
    /// Slow work gets a thread of its own, so that triage is never queued behind it.
    fn in_background(&self, work: impl FnOnce(&Self) -> Result<Update> + Send + 'static) {
        let review = self.clone();
        thread::spawn(move || (review.sink)(work(&review).unwrap_or_else(Update::Failed)));
    }
}
