//! Keeps a review at what the working tree holds: each edit is checked at once, and no seat is asked.

use std::sync::mpsc::{Receiver, Sender};
use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::{Duration, Instant};

use super::{OpenReview, Sink, Update};
use crate::error::{Error, Result};
use crate::git::{LocalTarget, Renames, Snapshot, TreeListener, TreeWatch};
use crate::locking::locked;
use crate::review::{RoundState, Side};
use crate::space::{Opened, Source};
use crate::store::LockKind;
use crate::text::count;

/// Editors save in several steps, between which a file can be empty or gone.
const QUIET: Duration = Duration::from_millis(25);
/// Edits that never pause are still shown.
const MAX_SETTLING: Duration = Duration::from_millis(120);
/// A checkout is waited for, but not a lock that a crashed git has left.
const MAX_WAIT_FOR_GIT: Duration = Duration::from_secs(2);
/// Two screens that disagree about one space must not take it from each other for good.
const MAX_CORRECTIONS: u32 = 5;

/// Follows edits until it is dropped.
pub struct Live {
    prompter: Sender<()>,
    sink: Sink,
    state: Mutex<State>,
}

struct State {
    /// What the working tree held when it was last looked at.
    latest: Snapshot,
    /// The first round is on screen. Until then it is the session's first run that sets the round.
    has_started: bool,
    /// How often the space has been found at another version than `latest`.
    corrections: u32,
    waits_for_the_run: bool,
    watch: Option<TreeWatch>,
}

impl Live {
    /// Looks again if the space has another idea of the working tree, as after a run that started from older files.
    pub fn notice(&self, round: &RoundState) {
        let mut state = locked(&self.state);
        let is_first = !std::mem::replace(&mut state.has_started, true);
        let disagrees = *round.newer_head.as_ref().unwrap_or(&round.head) != state.latest.head;
        if is_first || (disagrees && state.corrections < MAX_CORRECTIONS) {
            state.corrections += 1;
            _ = self.prompter.send(());
        }
    }
}

impl TreeListener for Weak<Live> {
    fn is_tracked(&self, path: &str) -> bool {
        let Some(live) = self.upgrade() else { return false };
        let latest = locked(&live.state).latest.clone();
        latest.find(Side::Right, path).is_ok_and(|file| file.is_some()) || latest.list(path).is_some()
    }

    fn changed(&self) {
        if let Some(live) = self.upgrade() {
            _ = live.prompter.send(());
        }
    }

    fn failed(&self, error: Error) {
        if let Some(live) = self.upgrade() {
            (live.sink)(Update::Failed(error));
        }
    }
}

impl OpenReview {
    pub(super) fn hand_over(&self) -> Result<Update> {
        let is_awaited = self.space.check_for_agents()?;
        self.space.hand_over()?;
        let review = self.space.review();
        let comments = review.feedback().filter(|item| item.comment().is_some()).count();
        let what =
            format!("{} and {}", count(comments, "comment"), count(review.feedback().count() - comments, "finding"));
        let drafts = review.items.iter().filter(|item| item.status().is_live() && item.draft().is_some()).count();
        let kept = if drafts == 0 { String::new() } else { format!(", without {}", count(drafts, "draft")) };
        let to_whom = if is_awaited { "" } else { ". No agent waits; the next `quorate wait` on this target gets it" };
        Ok(Update::Done(format!("Handed over {what}{kept}{to_whom}")))
    }

    /// `opened` must be live.
    pub(super) fn follow_edits(
        &self,
        opened: &Opened,
        prompter: Sender<()>,
        prompts: Receiver<()>,
    ) -> Option<Arc<Live>> {
        let Source::Local(target) = opened.source.clone() else { return None };
        let latest = opened.snapshot.clone();
        let state = State { latest, has_started: false, corrections: 0, waits_for_the_run: false, watch: None };
        let live = Arc::new(Live { prompter, sink: Arc::clone(&self.sink), state: Mutex::new(state) });
        let home = &self.app.environment.home;
        let own_folders = [&home.config, &home.data, &home.cache].map(|folder| folder.as_path());
        match self.app.targets().repository().and_then(|clone| clone.watch(&own_folders, Arc::downgrade(&live))) {
            Ok(watch) => locked(&live.state).watch = Some(watch),
            Err(error) => (self.sink)(Update::Failed(error)),
        }
        let review = self.clone();
        let weak = Arc::downgrade(&live);
        thread::spawn(move || {
            let mut last_problem = None;
            while prompts.recv().is_ok() {
                review.settle(&prompts);
                let Some(live) = weak.upgrade() else { return };
                let problem = review.catch_up(&target, &live).err();
                if problem != last_problem {
                    last_problem.clone_from(&problem);
                    (review.sink)(Update::Unfollowed(problem));
                }
            }
        });
        Some(live)
    }

    fn settle(&self, prompts: &Receiver<()>) {
        let started = Instant::now();
        while prompts.recv_timeout(QUIET).is_ok() && started.elapsed() < MAX_SETTLING {}
        if let Ok(repository) = self.app.targets().repository() {
            while repository.is_being_changed() && started.elapsed() < MAX_WAIT_FOR_GIT {
                thread::sleep(QUIET);
            }
        }
        prompts.try_iter().for_each(drop);
    }

    fn catch_up(&self, target: &LocalTarget, live: &Arc<Live>) -> Result<()> {
        if !locked(&live.state).has_started {
            return Ok(());
        }
        self.space.check_for_agents()?;
        let now = self.app.targets().resolve_local(target)?;
        if now.id != self.space.review().space.id {
            let cause = format!("the working tree is now on another change, {}", now.label);
            return Err(Error::new(cause, "Go back to this one, or quit and open that."));
        }
        {
            let mut state = locked(&live.state);
            if state.latest.head != now.snapshot.head {
                state.corrections = 0;
            }
            state.latest = now.snapshot.clone();
        }
        // Whatever happens next, the verdict must not stand for files that have changed.
        self.space.note_current(&now.snapshot)?;
        self.space.note_label(&now.label)?;
        if !self.space.review().space.meta.round.is_stale() {
            return Ok(());
        }
        if now.snapshot.entries(Renames::Skip)?.is_empty() {
            return Err(Error::new("nothing is left to review", "The last version stays here until the next edit."));
        }
        match self.space.try_lock(LockKind::Run)? {
            Some(lock) => self.app.pipeline().follow_edit(&now, &self.space, &lock),
            None => {
                self.look_again_after_the_run(live);
                Ok(())
            }
        }
    }

    /// Seats that are at work keep their snapshot, so what they have been paid for is not thrown away.
    fn look_again_after_the_run(&self, live: &Arc<Live>) {
        if std::mem::replace(&mut locked(&live.state).waits_for_the_run, true) {
            return;
        }
        let space = self.space.clone();
        let weak = Arc::downgrade(live);
        thread::spawn(move || {
            drop(space.lock(LockKind::Run));
            if let Some(live) = weak.upgrade() {
                locked(&live.state).waits_for_the_run = false;
                _ = live.prompter.send(());
            }
        });
    }
}
