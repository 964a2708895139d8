//! Jumping: by the finder, by the code graph, and back.

use crate::publish::OwnPost;
use std::sync::Arc;

use crossterm::event::Event as Input;

use super::{Layer, Pane, ReviewScreen};
use crate::analysis::{Lens, Place, Related, Relation};
use crate::app::session::{Command, Lookup};
use crate::git::Commit;
use crate::review::{NodeId, ReviewItem, Side};
use crate::tui::colors::Colors;
use crate::tui::diff::Direction;
use crate::tui::keymap::{Action, Scope};
use crate::tui::picker::{Item, Picker};
use crate::tui::theme::Theme;

pub(super) const FINDER: &str = "Files, findings and commands";

#[derive(Clone)]
pub enum Choice {
    Place(Place),
    Finding(NodeId),
    Action(Action),
    Theme(&'static str),
    Lens(Lens),
    Commit(Commit),
    Post(OwnPost, PostChange),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PostChange {
    Edit,
    Delete,
}

impl ReviewScreen {
    /// What stands to the right of a choice in a list.
    pub(super) fn detail_of(&self, choice: &Choice) -> String {
        match choice {
            Choice::Place(Place { path, line: Some(line), .. }) => format!("{path}:{line}"),
            Choice::Place(place) if self.diff.is_viewed(&place.path) => "✓ viewed".to_owned(),
            Choice::Place(Place { unchanged: Some(_), .. }) => "unchanged".to_owned(),
            Choice::Finding(id) => {
                self.review.as_ref().and_then(|review| review.space.writable(id)?.place()).unwrap_or_default()
            }
            Choice::Action(action) => self.keymap.key(*action),
            Choice::Lens(Lens::Since(round)) if round.was_seen => "you looked at it".to_owned(),
            Choice::Commit(commit) => commit.author.clone(),
            Choice::Post(post, _) => post.thread.as_ref().map(|thread| thread.place()).unwrap_or_default(),
            Choice::Place(_) | Choice::Lens(_) | Choice::Theme(_) => String::new(),
        }
    }

    pub(super) fn look_up(&mut self, lookup: Lookup) {
        self.send(Command::LookUp(Arc::clone(self.diff.outline()), lookup));
    }

    pub(super) fn jump(&mut self, place: Place) {
        self.jump_history.extend(self.diff.here());
        self.focus = Pane::Diff;
        self.diff.go_to(place);
    }

    pub(super) fn go_back(&mut self) {
        match self.jump_history.pop() {
            Some(place) => self.diff.go_to(place),
            None => self.say("There is no jump to go back from"),
        }
    }

    pub(super) fn offer(&mut self, title: impl Into<String>, items: Vec<Item<Choice>>, selected: usize) {
        if self.layer.is_none() && self.typing.is_none() {
            self.layer = Some(Layer::Picker(Box::new(Picker::new(title, items, selected, &self.colors))));
        }
    }

    fn commands(&self) -> impl Iterator<Item = Item<Choice>> {
        let actions = self.keymap.bindings(Scope::Everywhere).map(|binding| Item {
            kind: "command",
            label: binding.help.clone(),
            choice: Choice::Action(binding.action),
        });
        let theme = |name| Item { kind: "command", label: format!("Theme: {name}"), choice: Choice::Theme(name) };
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
            choice: Choice::Place(Place::file(&step.path)),
        });
        let shown = self.review.iter().flat_map(|review| review.shown_items());
        let findings = shown.map(|item| Item {
            kind: if item.comment().is_some() { "comment" } else { "finding" },
            label: match item {
                ReviewItem::Comment(_) => item.title().to_owned(),
                ReviewItem::Finding(_) => format!("{} {}", item.priority(), item.title()),
            },
            choice: Choice::Finding(item.id().clone()),
        });
        self.offer(FINDER, files.chain(findings).chain(self.commands()).collect(), 0);
        self.look_up(Lookup::UnchangedFiles);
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
                self.jump_history.extend(self.diff.here());
                self.diff.go_to_finding(&id);
            }
            (Some(Choice::Post(post, change)), _) => self.change_post(post, change),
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

    pub(super) fn offer_related(&mut self, relation: Relation, related: Vec<Related>) {
        let item = |Related { place, name, code }: &Related| Item {
            kind: "",
            label: if relation == Relation::Definition { format!("{name}  {code}") } else { code.clone() },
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
}
