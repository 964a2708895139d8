//! One open space. Every change to it passes through here, and every change of status is logged.

use std::sync::{Arc, Mutex, MutexGuard};

use crate::error::Result;
use crate::git::Snapshot;
use crate::locking::locked;
use crate::review::{Review, Reviewer, SeatState, Space, SpaceId, SpaceStatus};
use crate::store::{Entry, Extras, Journal, Lock, LockKind, Store, Watch};

type Listener = Box<dyn Fn(&Arc<Review>) + Send>;

struct Latest {
    review: Arc<Review>,
    listener: Option<Listener>,
}

impl Latest {
    fn replace(&mut self, review: Review) {
        self.review = Arc::new(review);
        self.listener.iter().for_each(|listener| listener(&self.review));
    }
}

#[derive(Clone)]
pub struct SpaceHandle {
    id: SpaceId,
    pub store: Arc<Store>,
    latest: Arc<Mutex<Latest>>,
}

impl SpaceHandle {
    pub(super) fn new(store: Arc<Store>, id: &SpaceId) -> Self {
        let review = Arc::new(Review::of(Space { id: id.clone(), ..Space::default() }));
        Self { id: id.clone(), store, latest: Arc::new(Mutex::new(Latest { review, listener: None })) }
    }

    fn latest(&self) -> MutexGuard<'_, Latest> {
        locked(&self.latest)
    }

    /// The review as of the last change or refresh.
    pub fn review(&self) -> Arc<Review> {
        Arc::clone(&self.latest().review)
    }

    /// Picks up what other processes have stored.
    pub fn refresh(&self) -> Result<Arc<Review>> {
        let mut latest = self.latest();
        let mut space = latest.review.space.clone();
        self.store.refresh(&mut space)?;
        if space.revision != latest.review.space.revision {
            latest.replace(Review::of(space));
        }
        Ok(Arc::clone(&latest.review))
    }

    /// Calls `listener` now and after each change. Changes by other processes arrive while the result is kept.
    pub fn listen(&self, listener: impl Fn(&Arc<Review>) + Send + 'static) -> Result<Watch> {
        {
            let mut latest = self.latest();
            listener(&latest.review);
            latest.listener = Some(Box::new(listener));
        }
        let handle = self.clone();
        let watch = self.store.watch(&self.id, move || _ = handle.refresh())?;
        self.refresh()?;
        Ok(watch)
    }

    /// Makes one durable change on behalf of `who`.
    pub fn change<T>(
        &self,
        who: &str,
        why: &str,
        apply: impl FnOnce(&mut Space, &mut Extras) -> Result<T>,
    ) -> Result<T> {
        let mut latest = self.latest();
        let known = Arc::clone(&latest.review);
        let (space, (after, result)) = self.store.update(&known.space, |space, extras| {
            let is_known = space.revision == known.space.revision;
            let before = if is_known { Arc::clone(&known) } else { Arc::new(Review::of(space.clone())) };
            let result = apply(space, extras)?;
            if is_known && *space == known.space {
                return Ok((None, result));
            }
            let after = Review::of(space.clone());
            extras.entries.extend(status_log(&before, &after, who, why).map(|entry| (Journal::Log, entry)));
            if who == Reviewer::Person.name() {
                extras.facts = super::memory::lessons(&before, &after);
            }
            Ok((Some(after), result))
        })?;
        if space.revision != known.space.revision {
            let mut after = after.unwrap_or_else(|| Review::clone(&known));
            after.space = space;
            latest.replace(after);
        }
        Ok(result)
    }

    pub fn log(&self, who: &str, what: &str, detail: &str) -> Result<()> {
        self.change(who, what, |_, extras| {
            extras.entries.push((Journal::Log, Entry::now(who, what, detail)));
            Ok(())
        })
    }

    /// Runs `act`, and logs why if it fails.
    pub fn logging_failure<T>(&self, who: &str, what: &str, act: impl FnOnce() -> Result<T>) -> Result<T> {
        act().or_else(|error| self.log(who, what, &error.cause).and(Err(error)))
    }

    pub fn journal(&self, journal: &Journal) -> Result<Vec<Entry>> {
        self.store.journal(&self.id, journal)
    }

    pub fn lock(&self, kind: LockKind) -> Result<Lock> {
        self.store.lock(&self.id, kind)
    }

    pub fn try_lock(&self, kind: LockKind) -> Result<Option<Lock>> {
        self.store.try_lock(&self.id, kind)
    }

    /// Ends the run, whether it finished, was cancelled or died. Holding its lock shows that nobody is still at work.
    pub fn end_run(&self, _run: &Lock) -> Result<()> {
        self.change("quorate", "the run ended", |space, _| {
            for run in space.meta.seats.values_mut().filter(|run| run.state == SeatState::Running) {
                run.state = SeatState::Incomplete;
                run.detail = "it was interrupted. Run the review again; finished turns are kept.".to_owned();
            }
            space.meta.activity = None;
            if space.meta.status == SpaceStatus::InProgress {
                space.meta.status = SpaceStatus::AwaitingApproval;
            }
            Ok(())
        })
    }

    pub fn note_seen(&self, round: u32) -> Result<()> {
        self.change(Reviewer::Person.name(), "looked", |space, _| {
            space.meta.rounds.iter_mut().filter(|known| known.number == round).for_each(|known| known.was_seen = true);
            Ok(())
        })
    }

    pub fn note_current(&self, now: &Snapshot) -> Result<()> {
        let tree = now.tree()?;
        self.change("quorate", "the change moved", |space, _| {
            space.note_current(&now.base, &now.head, tree);
            Ok(())
        })
    }

    /// Records whether the change has moved on from the commit that was reviewed.
    pub fn note_current_head(&self, head: &str) -> Result<()> {
        self.change("quorate", "the change moved", |space, _| {
            space.meta.note_current_head(head);
            Ok(())
        })
    }
}

fn status_log<'a>(
    before: &'a Review,
    after: &'a Review,
    who: &'a str,
    why: &'a str,
) -> impl Iterator<Item = Entry> + 'a {
    let (from, to) = (before.space.meta.status, after.space.meta.status);
    let space = (from != to).then(|| format!("space: {from} → {to}"));
    let nodes = after.status_changes_since(before).map(|change| {
        format!("{}: {} → {}", change.node.id, change.from.map_or("new", |status| status.as_str()), change.to)
    });
    space.into_iter().chain(nodes).map(move |what| Entry::now(who, what, why))
}
