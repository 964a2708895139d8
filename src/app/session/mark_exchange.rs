//! Exchanges viewed marks with the forge while the person has a pull request on screen.

use std::time::{Duration, Instant};

use crate::app::App;
use crate::config::{ActionClass, Consent};
use crate::forge::{Failure, Forge, PullMarks, ViewedMarks};
use crate::git::PullRef;
use crate::review::{Actor, ChangedFile, CommitId, RoundState, SyncedMarks};
use crate::space::SpaceHandle;

/// A key's own mark is sent at once. The forge's are read no more often than this.
const MIN_READ_INTERVAL: Duration = Duration::from_secs(60);

pub struct MarkExchange {
    forge: Box<dyn Forge>,
    pull: PullRef,
    space: SpaceHandle,
    /// When the forge's marks were read, for which round, and what they were.
    last_read: Option<(Instant, u32, PullMarks)>,
}

pub enum MarkError {
    Forge(Failure),
    Store,
}

/// A mark says that this very diff was read, so none crosses while the two sides show different ones.
fn is_at(round: &RoundState, head: &CommitId) -> bool {
    round.head == *head && !round.is_stale()
}

impl MarkExchange {
    /// `None` if the guard denies it, the person has no token, or the forge keeps no marks.
    pub fn start(app: &App, pull: &PullRef, space: &SpaceHandle) -> Option<Self> {
        // The key that marks a file is the consent.
        app.config.guard.check(ActionClass::PrViewed, Consent::Given).ok()?;
        let forge = app.forges.at_host(&pull.repo.host).ok()?;
        forge.require_token().ok()?;
        forge.viewed_marks()?;
        Some(Self { forge, pull: pull.clone(), space: space.clone(), last_read: None })
    }

    /// Reads the forge's marks if that is due, and sends those that it lacks.
    pub fn run(&mut self) -> Result<(), MarkError> {
        let Some(forge) = self.forge.viewed_marks() else { return Ok(()) };
        let round = self.space.review().space.meta.round.clone();
        if round.number == 0 || round.is_stale() {
            return Ok(());
        }
        let is_fresh =
            |(at, number, _): &(Instant, u32, _)| *number == round.number && at.elapsed() < MIN_READ_INTERVAL;
        if !self.last_read.as_ref().is_some_and(is_fresh) {
            let marks = forge.read(&self.pull).map_err(MarkError::Forge)?;
            let adopted = self.space.change(Actor::Quorate, "viewed marks were fetched", |space, _| {
                if space.meta.round.number == round.number && is_at(&space.meta.round, &marks.head) {
                    space.meta.synced_marks.adopt(&marks.files, &space.change, &round.base, &mut space.viewed);
                }
                Ok(())
            });
            adopted.map_err(|_| MarkError::Store)?;
            self.last_read = Some((Instant::now(), round.number, marks));
        }
        let Some((_, _, marks)) = &self.last_read else { return Ok(()) };
        // One at a time from the latest review, since the person goes on marking meanwhile.
        loop {
            let review = self.space.review();
            let now = &review.space.meta.round;
            if now.number != round.number || !is_at(now, &marks.head) {
                return Ok(());
            }
            let next = review.space.marks_to_send().find(|(file, _)| marks.files.contains_key(&file.path));
            let Some((file, is_viewed)) = next else { return Ok(()) };
            self.send(forge, marks, file, &now.base, is_viewed)?;
        }
    }

    fn send(
        &self,
        forge: &dyn ViewedMarks,
        marks: &PullMarks,
        file: &ChangedFile,
        base: &CommitId,
        is_viewed: bool,
    ) -> Result<(), MarkError> {
        self.note(|synced| synced.note_sending(file))?;
        let head = forge.set(marks, &file.path, is_viewed).map_err(MarkError::Forge)?;
        if head == marks.head {
            return self.note(|synced| synced.note_known(file, base, is_viewed));
        }
        // The author has just pushed, so the mark is now on a version that the person has not seen.
        self.space.note_current_head(&head).map_err(|_| MarkError::Store)?;
        if is_viewed {
            forge.set(marks, &file.path, false).map_err(MarkError::Forge)?;
        }
        Ok(())
    }

    fn note(&self, apply: impl FnOnce(&mut SyncedMarks)) -> Result<(), MarkError> {
        let noted = self.space.change(Actor::Quorate, "a viewed mark was sent", |space, _| {
            apply(&mut space.meta.synced_marks);
            Ok(())
        });
        noted.map_err(|_| MarkError::Store)
    }
}
