//! Searching the whole change, also the files that are not loaded.

use regex::{Regex, RegexBuilder};

use super::{Pane, ReviewScreen};
use crate::analysis::Place;
use crate::app::session::Lookup;
use crate::tui::diff::Direction;
use crate::tui::keymap::Action;

#[derive(Default)]
pub struct Search {
    /// Kept when its matches no longer stand out.
    pattern: Option<Regex>,
    /// Tells the answer to the latest search from a late one.
    ticket: u64,
    /// Where it started, and where to go if the files that are being searched hold no match.
    waiting: Option<(Option<Place>, Option<Place>)>,
    /// A search of the repository: its ticket, where it started, and whether the change had no match.
    pub everywhere: Option<(u64, Option<Place>, bool)>,
}

impl Search {
    pub fn next_ticket(&mut self) -> u64 {
        self.ticket += 1;
        self.ticket
    }
}

/// Matches the text itself, and also what it means as a regular expression. Capitals make case count.
pub fn pattern(text: &str) -> Option<Regex> {
    let build = |source: &str| {
        let mut builder = RegexBuilder::new(source);
        builder.case_insensitive(!text.contains(char::is_uppercase)).multi_line(true).crlf(true).size_limit(1 << 20);
        builder.build().ok().filter(|pattern| !pattern.is_match(""))
    };
    let literal = regex::escape(text);
    (literal != text).then(|| build(&format!("{literal}|{text}"))).flatten().or_else(|| build(&literal))
}

impl ReviewScreen {
    pub(super) fn step_match(&mut self, direction: Direction) {
        let Some(pattern) = self.diff.pattern.clone().or(self.search.pattern.clone()) else {
            return self.say(format!("{} starts a search", self.keymap.key(Action::Search)));
        };
        let (loaded, entries) = self.diff.seek(&pattern, direction);
        self.search = Search {
            pattern: Some(pattern.clone()),
            ticket: self.search.ticket + 1,
            waiting: Some((self.diff.here(), loaded)),
            everywhere: None,
        };
        self.diff.pattern = Some(pattern.clone());
        self.focus = Pane::Diff;
        if entries.is_empty() {
            return self.arrive_at_match(self.search.ticket, None);
        }
        self.say("Searching…");
        self.look_up(Lookup::Match {
            pattern,
            entries,
            is_backward: direction == Direction::Backward,
            ticket: self.search.ticket,
        });
    }

    pub(super) fn arrive_at_match(&mut self, ticket: u64, found: Option<Place>) {
        let Some((start, loaded)) = self.search.waiting.take_if(|_| ticket == self.search.ticket) else { return };
        self.notice = None;
        match found.or(loaded) {
            // The person has gone on reading, and the next key must hit what they see.
            Some(_) if self.diff.here() != start || self.typing.is_some() => {}
            Some(place) => self.diff.go_to(place),
            None => {
                if let Some(pattern) = self.search.pattern.clone() {
                    self.search_everywhere(pattern, true);
                }
            }
        }
    }
}
