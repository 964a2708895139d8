//! One open space. Every change to it passes through here, and every change of status is logged.

use std::sync::{Arc, Mutex};

use crate::error::Result;
use crate::git::Snapshot;
use crate::locking::locked;
use crate::review::{Act, Actor, JournalEvent, Review, Reviewer, SeatState, Space, SpaceId, SpaceStatus};
use crate::store::{Entry, Extras, Journal, Lock, LockKind, Store, Watch};

type Listener = Box<dyn Fn(&Arc<Review>) + Send>;
type Apply<'a> = Box<dyn FnOnce(&mut Space, &mut Extras) -> Result<()> + 'a>;

#[derive(Clone)]
pub struct SpaceHandle {
    id: SpaceId,
    pub store: Arc<Store>,
    /// Locked only to be copied or replaced, so that a reader never waits for the disk.
    latest: Arc<Mutex<Arc<Review>>>,
    /// Held by whoever is making the next version, so that versions are announced in order.
    writer: Arc<Mutex<Option<Listener>>>,
}

impl SpaceHandle {
    pub(super) fn new(store: Arc<Store>, id: &SpaceId) -> Self {
        let review = Arc::new(Review::of(Space { id: id.clone(), ..Space::default() }));
        Self { id: id.clone(), store, latest: Arc::new(Mutex::new(review)), writer: Arc::default() }
    }

    /// The review as of the last change or refresh.
    pub fn review(&self) -> Arc<Review> {
        Arc::clone(&locked(&self.latest))
    }

    fn replace(&self, review: Review, listener: Option<&Listener>) {
        let review = Arc::new(review);
        *locked(&self.latest) = Arc::clone(&review);
        if let Some(listener) = listener {
            listener(&review);
        }
    }

    /// Picks up what other processes have stored.
    pub fn refresh(&self) -> Result<Arc<Review>> {
        let listener = locked(&self.writer);
        let known = self.review();
        if !self.store.is_current(&known.space)? {
            let mut space = known.space.clone();
            self.store.refresh(&mut space)?;
            self.replace(known.later(space), listener.as_ref());
        }
        Ok(self.review())
    }

    /// Calls `listener` now and after each change. Changes by other processes arrive while the result is kept.
    pub fn listen(&self, listener: impl Fn(&Arc<Review>) + Send + 'static) -> Result<Watch> {
        {
            let mut slot = locked(&self.writer);
            listener(&self.review());
            *slot = Some(Box::new(listener));
        }
        let handle = self.clone();
        let watch = self.store.watch(&self.id, move || _ = handle.refresh())?;
        self.refresh()?;
        Ok(watch)
    }

    /// Makes one durable change on behalf of `who`.
    pub fn change<T>(
        &self,
        who: impl Into<Actor>,
        why: &str,
        apply: impl FnOnce(&mut Space, &mut Extras) -> Result<T>,
    ) -> Result<T> {
        let mut result = None;
        let keep_result = |space: &mut Space, extras: &mut Extras| {
            result = Some(apply(space, extras)?);
            Ok(())
        };
        self.store_change(who.into(), why, Box::new(keep_result))?;
        Ok(result.expect("a change that succeeded was applied"))
    }

    /// Not generic, so that it is compiled once and not for each caller.
    fn store_change(&self, who: Actor, why: &str, apply: Apply<'_>) -> Result<()> {
        let listener = locked(&self.writer);
        let known = self.review();
        let (space, after) = self.store.update(&known.space, |space, extras| {
            let is_known = space.revision == known.space.revision;
            let before = if is_known { Arc::clone(&known) } else { Arc::new(known.later(space.clone())) };
            apply(space, extras)?;
            if is_known && *space == known.space {
                return Ok(None);
            }
            // Lent, to spare a copy.
            let mut after = before.later(std::mem::take(space));
            extras.entries.extend(status_log(&before, &after, &who, why).map(|entry| (Journal::Log, entry)));
            if who == Reviewer::Person.into() {
                extras.dismissals = super::memory::dismissal_updates(&before, &after);
            }
            *space = std::mem::take(&mut after.space);
            Ok(Some(after))
        })?;
        if space.revision != known.space.revision {
            tracing::debug!(space = space.id.0, revision = space.revision, %who, "stored");
            let mut after = after.unwrap_or_else(|| Review::clone(&known));
            after.space = space;
            self.replace(after, listener.as_ref());
        }
        Ok(())
    }

    /// Like [`Self::change`], for an `apply` that runs git or reads many files. It works on a copy, outside the store's
    /// one write lock, and is repeated if somebody else has written meanwhile.
    pub fn change_slowly(
        &self,
        who: impl Into<Actor>,
        why: &str,
        apply: impl Fn(&mut Space, &mut Extras) -> Result<()>,
    ) -> Result<()> {
        const ATTEMPTS: usize = 3;
        let who = who.into();
        for _ in 0..ATTEMPTS {
            let mut copy = self.refresh()?.space.clone();
            let mut own_extras = Extras::default();
            apply(&mut copy, &mut own_extras)?;
            let was_stored = self.change(who.clone(), why, |space, extras| {
                let is_current = space.revision == copy.revision;
                if is_current {
                    *space = copy;
                    *extras = own_extras;
                }
                Ok(is_current)
            })?;
            if was_stored {
                return Ok(());
            }
        }
        self.change(who, why, apply)
    }

    pub fn log(&self, who: impl Into<Actor>, what: Act, detail: &str) -> Result<()> {
        let who = who.into();
        self.change(who.clone(), &what.to_string(), |_, extras| {
            extras.entries.push((Journal::Log, Entry::now(who, what, detail)));
            Ok(())
        })
    }

    /// Runs `act`, and logs why if it fails.
    pub fn logging_failure<T>(&self, who: Actor, what: Act, act: impl FnOnce() -> Result<T>) -> Result<T> {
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
        self.change(Actor::Quorate, "the run ended", |space, _| {
            for run in space.meta.round.seats.values_mut().filter(|run| run.state == SeatState::Running) {
                run.state = SeatState::Incomplete;
                run.detail = "it was interrupted. Run the review again; finished turns are kept.".to_owned();
            }
            space.meta.round.activity = None;
            if space.meta.status == SpaceStatus::InProgress {
                space.meta.status = SpaceStatus::AwaitingApproval;
            }
            Ok(())
        })
    }

    pub fn note_seen(&self, round: u32) -> Result<()> {
        self.change(Reviewer::Person, "looked", |space, _| {
            for known in space.meta.rounds.iter_mut().filter(|known| known.number == round) {
                known.was_seen = true;
            }
            Ok(())
        })
    }

    pub fn note_current(&self, now: &Snapshot) -> Result<()> {
        let tree = now.tree()?;
        self.change(Actor::Quorate, "the change moved", |space, _| {
            space.note_current(&now.base, &now.head, tree);
            Ok(())
        })
    }

    /// The same work goes by another name after `git switch -c`.
    pub fn note_label(&self, label: &str) -> Result<()> {
        if self.review().space.meta.label == label {
            return Ok(());
        }
        self.change(Actor::Quorate, "the branch changed", |space, _| {
            label.clone_into(&mut space.meta.label);
            Ok(())
        })
    }

    /// Records whether the change has moved on from the commit that was reviewed.
    pub fn note_current_head(&self, head: &str) -> Result<()> {
        self.change(Actor::Quorate, "the change moved", |space, _| {
            space.meta.round.note_current_head(head);
            Ok(())
        })
    }
}

fn status_log<'a>(
    before: &'a Review,
    after: &'a Review,
    who: &'a Actor,
    why: &'a str,
) -> impl Iterator<Item = Entry> + 'a {
    let from = before.space.meta.status;
    let to = after.space.meta.status;
    let space = (from != to).then_some(JournalEvent::SpaceStatus { from, to });
    let nodes = after.status_changes_since(before).map(|change| JournalEvent::NodeStatus {
        node: change.node.id.clone(),
        from: change.from,
        to: change.to,
    });
    let own_words = after.space.comments.keys().chain(after.space.replies.keys()).filter_map(|id| {
        let from = before.status_of(id);
        let to = after.status_of(id).filter(|to| from != Some(*to))?;
        Some(JournalEvent::NodeStatus { node: id.clone(), from, to })
    });
    space.into_iter().chain(nodes).chain(own_words).map(move |what| Entry::now(who.clone(), what, why))
}
