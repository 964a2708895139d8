//! Looking beyond the diff: the graph's definitions and callers, the rest of the repository, and a line's history.

use regex::Regex;

use super::jumps::FINDER;
use super::{Choice, Layer, ReviewScreen};
use crate::analysis::{Lens, LineHistory, Matches, Place, Relation};
use crate::app::session::Lookup;
use crate::paths;
use crate::review::Side;
use crate::tui::page::Page;
use crate::tui::picker::Item;

impl ReviewScreen {
    /// The cursor's line, if it is in a commit. Otherwise says why not.
    fn committed_line(&mut self) -> Option<(String, Side, u32)> {
        let Some((path, (side, line))) = self.diff.path().map(str::to_owned).zip(self.diff.line_here()) else {
            self.say("Go to a line of code");
            return None;
        };
        // The old side there is a merge that exists only in memory.
        if side == Side::Left && matches!(self.diff.outline().lens, Lens::Since(_)) {
            self.say("For a deleted line, go back to the whole change");
            return None;
        }
        Some((path, side, line))
    }

    pub(super) fn follow(&mut self, relation: Relation) {
        if let Some(language) = self.diff.path().and_then(paths::language_without_graph) {
            return self.say(format!("There is no code graph for {language}"));
        }
        if self.review.is_none() {
            return self.say("The code is still being indexed");
        }
        if let Some((path, side, line)) = self.committed_line() {
            self.look_up(Lookup::Related { relation, path, side, line });
        }
    }

    pub(super) fn ask_who_changed_it(&mut self) {
        if let Some((path, side, line)) = self.committed_line() {
            self.look_up(Lookup::History { path, side, line });
        }
    }

    pub(super) fn show_history(&mut self, history: LineHistory) {
        if self.layer.is_none() && self.typing.is_none() {
            self.show(Page::History(history));
        }
    }

    /// `is_fallback` says that the change itself has no match.
    pub(super) fn search_everywhere(&mut self, pattern: Regex, is_fallback: bool) {
        self.say("Searching the repository…");
        let ticket = self.search.next_ticket();
        self.look_up(Lookup::Everywhere { pattern, ticket });
        self.search.everywhere = Some((ticket, self.diff.here(), is_fallback));
    }

    pub(super) fn offer_matches(&mut self, ticket: u64, matches: Matches) {
        let Some((_, start, is_fallback)) = self.search.everywhere.take_if(|(wanted, ..)| *wanted == ticket) else {
            return;
        };
        self.notice = None;
        if matches.found.is_empty() {
            return self.say("No match");
        }
        // The person has gone on reading, and a list would take their next keys.
        if self.diff.here() != start {
            return;
        }
        let title = if is_fallback { "Not in the change, but in the repository" } else { "In the repository" };
        let cut = if matches.is_cut_short { ", the first matches" } else { "" };
        let item = |(place, code)| Item { kind: "", label: code, choice: Choice::Place(place) };
        self.offer(format!("{title}{cut}"), matches.found.into_iter().map(item).collect(), 0);
    }

    pub(super) fn add_to_finder(&mut self, files: Vec<Place>) {
        if let Some(Layer::Picker(picker)) = &mut self.layer
            && picker.title() == FINDER
        {
            let item = |place: Place| Item { kind: "file", label: place.path.clone(), choice: Choice::Place(place) };
            picker.set_extras(files.into_iter().map(item));
        }
    }
}
