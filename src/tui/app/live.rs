//! The screen of a change that is still being edited, and handing its review to the agent that edits it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::ReviewScreen;
use crate::analysis::{Edited, EditedLines, Lens};
use crate::app::session::{Command, Lookup};
use crate::error::Error;
use crate::review::{CommitId, Review, Round};
use crate::text::count;
use crate::tui::keymap::Action;

/// Finding moved code reads the whole change, which in a larger one would hold up the next edit.
const MAX_FILES_FOR_PROMPT_MOVES: usize = 50;
const MOVES_INTERVAL: Duration = Duration::from_secs(10);

/// What has been asked of the session, so that nothing is asked twice.
#[derive(Default)]
pub struct Following {
    /// The head whose edits are marked, and the round since which.
    marked: Option<(CommitId, Round)>,
    previewed: Option<CommitId>,
    moves_asked_at: Option<Instant>,
    /// Why edits are not being followed.
    pub problem: Option<Error>,
}

impl ReviewScreen {
    pub(super) fn follow_edit(&mut self, edited: Edited) {
        self.diff.follow_whole(edited);
        self.following.previewed = None;
        match self.diff.outline().lens.clone() {
            Lens::Since(round) => {
                let again = Lookup::LensAgain(Lens::Since(round), Arc::clone(self.diff.outline()));
                self.send(Command::LookUp(Arc::clone(self.diff.whole()), again));
            }
            _ => {
                let is_large = self.diff.outline().entries.len() > MAX_FILES_FOR_PROMPT_MOVES;
                if !is_large || self.following.moves_asked_at.is_none_or(|asked| asked.elapsed() > MOVES_INTERVAL) {
                    self.following.moves_asked_at = Some(Instant::now());
                    self.look_up(Lookup::Moves);
                }
            }
        }
    }

    /// Answers can overtake each other, so one is shown only if it is still what is wanted.
    pub(super) fn show_later_version(&mut self, edited: Edited) {
        let later = &edited.outline;
        if later.lens != self.diff.outline().lens || later.entries.is_empty() {
            return;
        }
        if later.lens != Lens::Whole {
            if later.snapshot.head == self.diff.whole().snapshot.head {
                self.diff.follow(edited);
            }
        } else if self.following.previewed.as_ref() == Some(&later.snapshot.head) {
            if self.review.as_deref().is_some_and(|review| review.space.meta.is_running()) {
                self.diff.follow(edited);
            } else {
                self.diff.follow_with_cards_in_place(edited);
            }
        }
    }

    /// Asks for what a new version of the review calls for.
    pub(super) fn keep_up_with(&mut self, review: &Review) {
        if !self.heading.is_live {
            return;
        }
        let meta = &review.space.meta;
        let whole = Arc::clone(self.diff.whole());
        let marked = meta.marked_since().map(|round| (whole.snapshot.head.clone(), round.clone()));
        if marked != self.following.marked {
            match &marked {
                Some((_, round)) => self.send(Command::LookUp(Arc::clone(&whole), Lookup::EditedLines(round.clone()))),
                None => self.diff.set_edited_lines(&whole, EditedLines::new()),
            }
            self.following.marked = marked;
        }
        // The diff does not wait for the checks, nor for seats that hold the round at their snapshot.
        match &meta.round.newer_head {
            Some(head) if self.following.previewed.as_ref() != Some(head) => {
                self.following.previewed = Some(head.clone());
                self.send(Command::LookUp(whole, Lookup::Preview(head.clone(), Arc::clone(self.diff.outline()))));
            }
            None if self.following.previewed.take().is_some() && self.diff.is_ahead() => {
                self.diff.follow(Edited { outline: whole, diffs: Vec::new() });
            }
            _ => {}
        }
    }

    pub(super) fn mark_edited_lines(&mut self, outline: &Arc<crate::analysis::Outline>, lines: EditedLines) {
        if self.following.marked.is_some() {
            self.diff.set_edited_lines(outline, lines);
        }
    }

    pub(super) fn announce_answers(&mut self, before: Option<&Review>, review: &Review) {
        let Some(before) = before.filter(|before| before.space.answers != review.space.answers) else { return };
        let mut new = review.space.answers.iter().filter(|(id, all)| before.space.answers.get(*id) != Some(all));
        if let Some(answer) = new.find_map(|(_, answers)| answers.last())
            && self.typing.is_none()
        {
            let answered = review.feedback().filter(|item| review.answers_to(item).next().is_some()).count();
            let next = self.keymap.key(Action::NextFinding);
            self.say(format!("{} has answered {}; {next} goes to the next", answer.by, count(answered, "comment")));
        }
    }

    pub(super) fn hand_over(&mut self) {
        if self.review.is_some() {
            self.send(Command::HandOver);
        } else {
            self.say("The change is still being checked; try again in a moment");
        }
    }
}
