//! Notices when the review, or the change itself, moves on.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender};
use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::{Duration, Instant};

use super::live::Live;
use super::marks::MarkPrompt;
use super::{OpenReview, Update};
use crate::analysis::{self, Edited, Outline};
use crate::git::Snapshot;
use crate::locking::locked;
use crate::review::{Change, Review, Space};
use crate::space::{Opened, Source};
use crate::store::Watch;

/// Editors save in bursts; one look at the working tree serves them all.
const QUIET_BEFORE_CHECKING: Duration = Duration::from_millis(300);
/// While the person is at work; an idle screen asks GitHub nothing.
const MIN_FETCH_INTERVAL: Duration = Duration::from_secs(60);
const MAX_WATCHED_FOLDERS: usize = 200;

#[derive(Default)]
struct Following {
    /// The change whose outline the screen has.
    shown: Option<Arc<Change>>,
    /// That outline, if an edit is to follow on from it.
    edited: Option<Arc<Outline>>,
    /// The latest review, held back while its outline is loaded.
    waiting: Option<Arc<Review>>,
}

impl Following {
    fn shows(&self, review: &Review) -> bool {
        self.shown.as_ref().is_some_and(|change| Arc::ptr_eq(change, &review.space.change))
    }
}

/// Runs git, and so has a thread of its own: every writer of the space waits for its listener.
fn load_outline(state: &Mutex<Following>, open: &OpenReview, snapshot: &Snapshot, is_live: bool) {
    // A new outline follows an analysis.
    crate::resources::release_freed_memory();
    let sink = &open.sink;
    loop {
        let mut following = locked(state);
        let Some(review) = following.waiting.clone() else { return };
        if following.shows(&review) {
            following.waiting = None;
            return sink(Update::Review(review));
        }
        let earlier = following.edited.clone();
        drop(following);
        let Space { meta, change, .. } = &review.space;
        let snapshot = snapshot.between(&meta.round.base, &meta.round.head);
        let outline = Outline::load(&snapshot, change.cohorts.clone()).map(Arc::new);
        if is_live {
            locked(state).edited = outline.clone().ok();
        }
        sink(match (outline, earlier) {
            (Ok(outline), Some(earlier)) => {
                // Another process may have started this round.
                _ = analysis::learn_credentials(&open.app.environment, &open.space.store, &snapshot);
                Update::Edited(Edited::new(outline, &earlier))
            }
            (outline, _) => outline.map_or_else(Update::Failed, Update::Outline),
        });
        locked(state).shown = Some(Arc::clone(change));
    }
}

impl OpenReview {
    /// Passes on each version of the review, and a new outline whenever its files change.
    pub(super) fn follow(&self, opened: &Opened, live: Option<Weak<Live>>) -> Option<Watch> {
        let open = self.clone();
        let sink = Arc::clone(&self.sink);
        let snapshot = opened.snapshot.clone();
        let state: Arc<Mutex<Following>> = Arc::default();
        let mark_prompts = self.mark_prompts.clone();
        let watch = self.space.listen(move |review| {
            _ = mark_prompts.send(MarkPrompt::Look);
            let round = &review.space.meta.round;
            let mut following = locked(&state);
            // An earlier round's findings and verdict do not belong beside this diff.
            let is_first = following.shown.is_none() && following.waiting.is_none();
            if is_first && (round.base != snapshot.base || round.head != snapshot.head) {
                return;
            }
            if let Some(live) = live.as_ref().and_then(Weak::upgrade) {
                live.notice(round);
            }
            if following.waiting.is_none() && following.shows(review) {
                return sink(Update::Review(Arc::clone(review)));
            }
            if following.waiting.replace(Arc::clone(review)).is_none() {
                let state = Arc::clone(&state);
                let open = open.clone();
                let is_live = live.is_some();
                let snapshot = snapshot.clone();
                thread::spawn(move || load_outline(&state, &open, &snapshot, is_live));
            }
        });
        watch.map_err(|error| (self.sink)(Update::Failed(error))).ok()
    }

    /// For a change that is not followed as it is edited.
    pub(super) fn watch_for_staleness(
        &self,
        opened: &Opened,
        prompter: Sender<()>,
        prompts: Receiver<()>,
    ) -> Option<Watch> {
        let app = Arc::clone(&self.app);
        let space = self.space.clone();
        let id = opened.id.clone();
        let local = match opened.source.clone() {
            Source::Local(local) => local,
            Source::Pull(pull) => {
                let mut last = Instant::now();
                let is_due =
                    move |(): &()| (last.elapsed() > MIN_FETCH_INTERVAL).then(|| last = Instant::now()).is_some();
                let mark_prompts = self.mark_prompts.clone();
                thread::spawn(move || {
                    for () in prompts.into_iter().filter(is_due) {
                        _ = app.publisher().catch_up(&pull, &space);
                        _ = mark_prompts.send(MarkPrompt::Look);
                    }
                });
                return None;
            }
        };
        thread::spawn(move || {
            while prompts.recv().is_ok() {
                thread::sleep(QUIET_BEFORE_CHECKING);
                prompts.try_iter().for_each(drop);
                _ = space.check_for_agents();
                // After a checkout the same target means another change, which says nothing about this one.
                if let Some(now) = app.targets().resolve_local(&local).ok().filter(|now| now.id == id) {
                    _ = space.note_current(&now.snapshot);
                }
            }
        });
        let workdir = opened.workdir.as_ref()?;
        let folders: BTreeSet<PathBuf> =
            opened.entries.iter().map(|entry| workdir.join(crate::paths::split(&entry.path).0)).collect();
        let folders: Vec<PathBuf> =
            folders.into_iter().filter(|folder| folder.is_dir()).take(MAX_WATCHED_FOLDERS).collect();
        Watch::new(&folders, move || _ = prompter.send(())).ok()
    }
}
