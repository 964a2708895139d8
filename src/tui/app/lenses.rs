//! Reading a part of the change: some of its commits, or what is new since the last look.

use std::sync::Arc;

use super::{Choice, ReviewScreen};
use crate::analysis::{Lens, Outline};
use crate::app::session::{Command, Lookup};
use crate::git::Commit;
use crate::text::{count, short_sha};
use crate::tui::diff::Direction;
use crate::tui::pages;
use crate::tui::picker::Item;

impl ReviewScreen {
    pub(super) fn offer_commits(&mut self, commits: Vec<Commit>) {
        let rounds = self.review.iter().flat_map(|review| review.space.meta.earlier_rounds().rev());
        let lenses = [Lens::Whole].into_iter().chain(rounds.cloned().map(Lens::Since)).map(|lens| Item {
            kind: "",
            label: lens.to_string(),
            choice: Choice::Lens(lens),
        });
        let commits = commits.into_iter().map(|commit| Item {
            kind: "commit",
            label: format!("{} {}", short_sha(&commit.id), crate::redact::mask(&commit.subject)),
            choice: Choice::Commit(commit),
        });
        let items: Vec<Item<Choice>> = lenses.chain(commits).collect();
        let is_shown = |item: &Item<Choice>| match (&item.choice, &self.diff.outline().lens) {
            (Choice::Commit(commit), Lens::Commits(shown)) => shown.last() == Some(commit),
            (choice, shown) => matches!(choice, Choice::Lens(lens) if lens == shown),
        };
        let selected = items.iter().position(is_shown).unwrap_or(0);
        self.offer("Commits", items, selected);
    }

    pub(super) fn toggle_since(&mut self) {
        match self.review.as_ref().and_then(|review| review.space.meta.last_look()).cloned() {
            _ if matches!(self.diff.outline().lens, Lens::Since(_)) => self.choose_lens(Lens::Whole),
            Some(round) => self.choose_lens(Lens::Since(round)),
            None => self.say("This is the first version that has been reviewed"),
        }
    }

    pub(super) fn choose_lens(&mut self, lens: Lens) {
        let whole = Arc::clone(self.diff.whole());
        match lens {
            _ if lens == self.diff.outline().lens => {}
            Lens::Whole => {
                self.diff.set_outline(whole);
                self.look_up(Lookup::Moves);
            }
            lens => self.send(Command::LookUp(whole, Lookup::Lens(lens))),
        }
    }

    pub(super) fn look_through(&mut self, outline: Arc<Outline>) {
        let files = match outline.entries.len() {
            0 => "the author changed nothing".to_owned(),
            files => format!("{} changed", count(files, "file")),
        };
        let fates = match (&outline.lens, &self.review) {
            (Lens::Since(round), Some(review)) => pages::fates_in_brief(review, round),
            _ => String::new(),
        };
        self.say(format!("{}: {files}{fates}", outline.lens));
        if !outline.entries.is_empty() {
            self.jump_history.clear();
            self.diff.set_outline(outline);
            self.diff.jump(Direction::Backward);
            self.look_up(Lookup::Moves);
        }
    }
}
