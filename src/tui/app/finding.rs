//! Getting about: search, the finder, the code graph, and commits.

use std::sync::Arc;

use crossterm::event::Event as Input;
use regex::{Regex, RegexBuilder};

use super::{App, Layer, Pane};
use crate::engine::session::{Command, Lookup};
use crate::engine::{Lens, Outline, Place, Related, Relation};
use crate::git::Commit;
use crate::review::{NodeId, Side};
use crate::text::{count, short_sha};
use crate::tui::colors::Colors;
use crate::tui::diff::Direction;
use crate::tui::keymap::{Action, Scope};
use crate::tui::pages;
use crate::tui::picker::{Item, Picker};
use crate::tui::theme::Theme;

#[derive(Clone)]
pub enum Choice {
    Place(Place),
    Finding(NodeId),
    Action(Action),
    Theme(&'static str),
    Lens(Lens),
    Commit(Commit),
}

#[derive(Default)]
pub struct Search {
    /// Kept when its matches no longer stand out.
    pattern: Option<Regex>,
    /// Tells the answer to the latest search from a late one.
    ticket: u64,
    /// Where it started, and where to go if the files that are being searched hold no match.
    waiting: Option<(Option<Place>, Option<Place>)>,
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

impl App {
    pub(super) fn look_up(&mut self, lookup: Lookup) {
        self.send(Command::LookUp(Arc::clone(self.diff.outline()), lookup));
    }

    pub(super) fn jump(&mut self, place: Place) {
        self.trail.extend(self.diff.here());
        self.focus = Pane::Diff;
        self.diff.go_to(place);
    }

    pub(super) fn go_back(&mut self) {
        match self.trail.pop() {
            Some(place) => self.diff.go_to(place),
            None => self.say("There is no jump to go back from"),
        }
    }

    pub(super) fn step_match(&mut self, direction: Direction) {
        let Some(pattern) = self.diff.pattern.clone().or(self.search.pattern.clone()) else {
            return self.say(format!("{} starts a search", self.keymap.key(Action::Search)));
        };
        let (loaded, entries) = self.diff.seek(&pattern, direction);
        self.search = Search {
            pattern: Some(pattern.clone()),
            ticket: self.search.ticket + 1,
            waiting: Some((self.diff.here(), loaded)),
        };
        (self.diff.pattern, self.focus) = (Some(pattern.clone()), Pane::Diff);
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
            None => self.say("No match"),
        }
    }

    fn offer(&mut self, title: impl Into<String>, items: Vec<Item<Choice>>, selected: usize) {
        if self.layer.is_none() && self.typing.is_none() {
            self.layer = Some(Layer::Picker(Box::new(Picker::new(title, items, selected, &self.colors))));
        }
    }

    fn commands(&self) -> impl Iterator<Item = Item<Choice>> {
        let actions = self.keymap.bindings(Scope::Everywhere).map(|binding| Item {
            kind: "command",
            label: binding.help.clone(),
            detail: binding.label(),
            choice: Choice::Action(binding.action),
        });
        let theme = |name| Item {
            kind: "command",
            label: format!("Theme: {name}"),
            detail: String::new(),
            choice: Choice::Theme(name),
        };
        actions.chain(Theme::names().map(theme))
    }

    pub(super) fn offer_commands(&mut self) {
        self.offer("Commands, or a line number", self.commands().collect(), 0);
    }

    pub(super) fn offer_everything(&mut self) {
        let steps = self.diff.outline().cohorts.iter().flat_map(|cohort| &cohort.steps);
        let files = steps.map(|step| Item {
            kind: "file",
            label: step.path.clone(),
            detail: if self.diff.is_viewed(&step.path) { "✓ viewed" } else { "" }.to_owned(),
            choice: Choice::Place(Place::file(&step.path)),
        });
        let groups = self.review.iter().flat_map(|review| &review.groups).filter(|group| !group.is_deleted());
        let findings = groups.map(|group| group.lead()).map(|lead| Item {
            kind: if lead.is_comment() { "comment" } else { "finding" },
            label: if lead.is_comment() {
                lead.finding.title.clone()
            } else {
                format!("{} {}", lead.finding.priority, lead.finding.title)
            },
            detail: lead.finding.place().unwrap_or_default(),
            choice: Choice::Finding(lead.id.clone()),
        });
        self.offer("Files, findings and commands", files.chain(findings).chain(self.commands()).collect(), 0);
    }

    pub(super) fn type_in_picker(&mut self, mut picker: Box<Picker<Choice>>, action: Option<Action>, input: &Input) {
        match action {
            Some(Action::Cancel) => return,
            Some(Action::Enter | Action::Save) => return self.choose(&picker),
            Some(Action::NextChoice | Action::NewLine) => picker.step(Direction::Forward),
            Some(Action::PreviousChoice) => picker.step(Direction::Backward),
            Some(Action::MarkChoice) if picker.chosen().any(|choice| matches!(choice, Choice::Commit(_))) => {
                picker.toggle_mark()
            }
            _ if picker.field.take(input) => picker.narrow(),
            _ => {}
        }
        self.layer = Some(Layer::Picker(picker));
    }

    pub(super) fn choose(&mut self, picker: &Picker<Choice>) {
        let commit = |choice: &Choice| if let Choice::Commit(commit) = choice { Some(commit.clone()) } else { None };
        let commits: Vec<Commit> = picker.chosen().filter_map(commit).collect();
        let line = picker.field.text().trim().parse().ok().zip(self.diff.here());
        match (picker.chosen().last().cloned(), line) {
            (None, Some((number, here))) => self.jump(Place { side: Side::Right, line: Some(number), ..here }),
            (None, None) => {}
            (Some(Choice::Place(place)), _) => self.jump(place),
            (Some(Choice::Finding(id)), _) => {
                self.trail.extend(self.diff.here());
                self.diff.go_to_finding(&id);
            }
            (Some(Choice::Action(action)), _) => self.act(action),
            (Some(Choice::Lens(lens)), _) => self.choose_lens(lens),
            (Some(Choice::Commit(_)), _) => self.choose_lens(Lens::Commits(commits)),
            (Some(Choice::Theme(name)), _) => {
                self.colors = Theme::bundled(name).map_or(self.colors, |theme| Colors::new(&theme, self.colors.depth));
                self.diff.colors = self.colors;
                self.say(format!("To keep it, put theme = \"{name}\" in config.toml"));
            }
        }
    }

    pub(super) fn follow(&mut self, relation: Relation) {
        match self.diff.path().zip(self.diff.line_here()) {
            _ if self.review.is_none() => self.say("The code is still being indexed"),
            _ if self.diff.outline().snapshot.head != self.diff.whole().snapshot.head => {
                self.say("The graph is of the last commit; go back to the whole change")
            }
            Some((path, (Side::Right, line))) => self.look_up(Lookup::Related(relation, path.to_owned(), line)),
            _ => self.say("Go to a line of the new file"),
        }
    }

    pub(super) fn offer_related(&mut self, relation: Relation, related: Vec<Related>) {
        let item = |Related { place, name, code }: &Related| Item {
            kind: "",
            label: if relation == Relation::Definition { format!("{name}  {code}") } else { code.clone() },
            detail: format!("{}:{}", place.path, place.line.unwrap_or(1)),
            choice: Choice::Place(place.clone()),
        };
        match (relation, &related[..]) {
            (Relation::Definition, []) => self.say("The graph knows no definition for a name on this line"),
            (Relation::Callers, []) => self.say("The graph knows no caller; it cannot see interfaces or reflection"),
            (Relation::Definition, [only]) if self.layer.is_none() && self.typing.is_none() => {
                self.jump(only.place.clone())
            }
            (Relation::Definition, _) => self.offer("Definitions", related.iter().map(item).collect(), 0),
            (Relation::Callers, [first, ..]) => {
                self.offer(format!("Callers of {}", first.name), related.iter().map(item).collect(), 0)
            }
        }
    }

    pub(super) fn offer_commits(&mut self, commits: Vec<Commit>) {
        let rounds = self.review.iter().flat_map(|review| review.space.meta.earlier_rounds().rev());
        let lenses = [Lens::Whole].into_iter().chain(rounds.cloned().map(Lens::Since)).map(|lens| Item {
            kind: "",
            label: lens.to_string(),
            detail: if matches!(&lens, Lens::Since(round) if round.was_seen) { "you looked at it" } else { "" }
                .to_owned(),
            choice: Choice::Lens(lens),
        });
        let commits = commits.into_iter().map(|commit| Item {
            kind: "commit",
            label: format!("{} {}", short_sha(&commit.id), crate::checks::secrets::mask(&commit.subject)),
            detail: commit.author.clone(),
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
            self.trail.clear();
            self.diff.set_outline(outline);
            self.diff.jump(Direction::Backward);
            self.look_up(Lookup::Moves);
        }
    }
}
