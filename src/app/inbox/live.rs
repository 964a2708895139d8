//! The inbox kept open for an interactive front end. It refreshes, opens and reviews on threads of its own.

use std::collections::HashMap;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread;

use tokio_util::sync::DropGuard;

use super::{Batch, Pulls, Row};
use crate::app::App;
use crate::error::{Error, Result};
use crate::git::Target;
use crate::locking::locked;
use crate::review::SpaceId;
use crate::space::Opened;

#[derive(Debug, Clone, PartialEq)]
pub enum Progress {
    Queued,
    Reviewing,
    Failed(Error),
}

#[derive(Clone, Default)]
pub struct Snapshot {
    pub pulls: Arc<Vec<Row>>,
    /// `None` until they have been looked for.
    pub local: Option<Arc<Vec<Row>>>,
    pub fetched: Option<jiff::Timestamp>,
    pub is_fetching: bool,
    /// Why the pull requests are not current.
    pub problem: Option<Error>,
    pub queue: HashMap<SpaceId, Progress>,
    /// Tokens, by the queue.
    pub spent: u64,
}

struct Shared {
    app: Arc<App>,
    state: Mutex<Snapshot>,
    /// Held while rows are worked out, so that older ones cannot replace newer.
    listing: Mutex<()>,
    opened: Mutex<Option<(SpaceId, Result<Opened>)>>,
    changed: Box<dyn Fn() + Send + Sync>,
}

/// Dropping it stops the queue. What has been paid for is kept.
pub struct LiveInbox {
    shared: Arc<Shared>,
    queue: Sender<(SpaceId, Target)>,
    _stop: DropGuard,
}

impl Shared {
    fn change(&self, apply: impl FnOnce(&mut Snapshot)) {
        apply(&mut locked(&self.state));
        (self.changed)();
    }

    fn list_stored(&self) {
        let _listing = locked(&self.listing);
        let rows = |pulls: Pulls| Ok((Arc::new(self.app.inbox().pull_rows(&pulls)?), pulls.fetched));
        match self.app.inbox().stored_pulls().and_then(rows) {
            Ok(listed) => self.change(|state| (state.pulls, state.fetched) = listed),
            Err(error) => self.change(|state| state.problem = Some(error)),
        }
        let local = self.app.inbox().local_rows();
        self.change(|state| state.local = Some(Arc::new(local)));
    }
}

impl LiveInbox {
    /// `changed` is called whenever there is something new to show.
    pub fn start(app: &Arc<App>, changed: impl Fn() + Send + Sync + 'static) -> Self {
        let shared = Arc::new(Shared {
            app: Arc::clone(app),
            state: Mutex::default(),
            listing: Mutex::default(),
            opened: Mutex::default(),
            changed: Box::new(changed),
        });
        let (queue, waiting) = channel::<(SpaceId, Target)>();
        let mut batch = Batch::new(app);
        let worker = Arc::clone(&shared);
        let stop = batch.cancel.clone();
        let inbox = Self { shared, queue, _stop: stop.clone().drop_guard() };
        thread::spawn(move || {
            for (id, target) in waiting.into_iter().take_while(|_| !stop.is_cancelled()) {
                worker.change(|state| _ = state.queue.insert(id.clone(), Progress::Reviewing));
                let result = batch.review(&worker.app, &target);
                worker.list_stored();
                worker.change(|state| {
                    state.spent = batch.spent;
                    state.queue.remove(&id);
                    state.queue.extend(result.err().map(|error| (id, Progress::Failed(error))));
                });
            }
        });
        inbox.refresh();
        inbox
    }

    pub fn snapshot(&self) -> Snapshot {
        locked(&self.shared.state).clone()
    }

    /// Lists what is stored at once, and again when GitHub has answered.
    pub fn refresh(&self) {
        let lister = Arc::clone(&self.shared);
        let fetcher = Arc::clone(&self.shared);
        thread::spawn(move || lister.list_stored());
        if !std::mem::replace(&mut locked(&fetcher.state).is_fetching, true) {
            thread::spawn(move || {
                let problem = match fetcher.app.inbox().fetch_pulls() {
                    Ok(pulls) => {
                        fetcher.list_stored();
                        pulls.problem
                    }
                    Err(error) => Some(error),
                };
                fetcher.change(|state| (state.is_fetching, state.problem) = (false, problem));
            });
        }
    }

    pub fn enqueue(&self, row: &Row) {
        let mut state = locked(&self.shared.state);
        if !matches!(state.queue.get(&row.id), Some(Progress::Queued | Progress::Reviewing)) {
            state.queue.insert(row.id.clone(), Progress::Queued);
            _ = self.queue.send((row.id.clone(), row.target.clone()));
        }
    }

    /// The result comes through [`Self::take_opened`]. A pull request that is reviewed at its head needs no network.
    pub fn open(&self, row: &Row) {
        let shared = Arc::clone(&self.shared);
        let Row { id, target, standing, .. } = row.clone();
        thread::spawn(move || {
            let app = &shared.app;
            let stored =
                standing.and_then(|standing| standing.verdict).and_then(|_| app.targets().open_stored(&target));
            *locked(&shared.opened) = Some((id, stored.map_or_else(|| app.targets().open_to_read(&target), Ok)));
            (shared.changed)();
        });
    }

    pub fn take_opened(&self) -> Option<(SpaceId, Result<Opened>)> {
        locked(&self.shared.opened).take()
    }
}
