//! Keys while text is being typed, and the one-line prompts.

use crossterm::event::Event as Input;
use regex::Regex;

use super::{Effect, Layer, ReviewScreen, Typing, search};
use crate::app::session::Command;
use crate::pipeline::{Subject, questions};
use crate::review::{Decision, ReviewItem, Ruling, Seat};
use crate::tui::diff::Direction;
use crate::tui::field::Field;
use crate::tui::keymap::Action;
use crate::tui::page::Page;

pub enum Purpose {
    /// With the pattern that stood out before.
    Search(Option<Regex>),
    SearchRepository,
    Filter,
    /// For dismissing these.
    Reason(Vec<ReviewItem>),
    Question(Subject, Seat),
}

pub struct Prompt {
    purpose: Purpose,
    pub field: Field,
}

impl Prompt {
    pub(super) fn asked_seat(&self) -> Option<Seat> {
        if let Purpose::Question(_, seat) = self.purpose { Some(seat) } else { None }
    }

    pub fn label(&self) -> String {
        match &self.purpose {
            Purpose::Search(_) => "Search".to_owned(),
            Purpose::SearchRepository => "Search the repository".to_owned(),
            Purpose::Filter => "Filter".to_owned(),
            Purpose::Reason(_) => "Dismiss because".to_owned(),
            Purpose::Question(_, seat) => format!("Ask {seat}"),
        }
    }
}

impl ReviewScreen {
    pub(super) fn begin_prompt(&mut self, purpose: Purpose) {
        let (text, hint) = match purpose {
            Purpose::Search(_) | Purpose::SearchRepository => (String::new(), "text or a regular expression"),
            Purpose::Filter => {
                (self.findings.filter.filter(), "words such as P1, bug, qa, open or a path; -word leaves out")
            }
            Purpose::Reason(_) => (String::new(), "later reviews of this repository are told"),
            Purpose::Question(..) => (String::new(), "the answer changes no finding"),
        };
        self.typing = Some(Typing::Prompt(Box::new(Prompt { purpose, field: Field::line(&text, hint, &self.colors) })));
    }

    pub(super) fn type_in(&mut self, action: Option<Action>, input: &Input) {
        match (self.typing.take(), self.layer.take_if(|layer| matches!(layer, Layer::Picker(_)))) {
            (Some(Typing::Prompt(prompt)), _) => self.type_in_prompt(*prompt, action, input),
            (Some(Typing::Composer(composer)), _) => self.type_in_composer(composer, action, input),
            (None, Some(Layer::Picker(picker))) => self.type_in_picker(picker, action, input),
            (None, _) => {}
        }
    }

    fn type_in_prompt(&mut self, mut prompt: Prompt, action: Option<Action>, input: &Input) {
        let has_changed = action.is_none() && prompt.field.take(input);
        let text = prompt.field.text();
        match (action, prompt.purpose) {
            (Some(Action::Cancel), Purpose::Search(before)) => self.diff.pattern = before,
            (Some(Action::Cancel), Purpose::Filter) => self.change_filter(|filter| filter.set_filter("")),
            (Some(Action::Cancel), _) | (Some(Action::Enter | Action::Save), Purpose::Filter) => {}
            (Some(Action::Enter | Action::Save), Purpose::Search(_)) => self.step_match(Direction::Forward),
            (Some(Action::Enter | Action::Save), Purpose::SearchRepository) => {
                self.diff.pattern = search::pattern(&text);
                if let Some(pattern) = self.diff.pattern.clone() {
                    self.search_everywhere(pattern, false);
                }
            }
            (Some(Action::Enter | Action::Save), Purpose::Reason(items)) => {
                let reason =
                    Some(crate::redact::mask_certain(text.trim()).into_owned()).filter(|reason| !reason.is_empty());
                self.rule_on(&items, Some(Ruling { decision: Decision::Dismiss, reason }), "Dismissed");
                // The ruling that was just queued is the one that stores the reason.
                if let Some(Effect::Command(ruling)) =
                    self.effects.pop_if(|last| matches!(last, Effect::Command(Command::Triage(..))))
                {
                    self.save(
                        Typing::Prompt(Box::new(Prompt { purpose: Purpose::Reason(items), field: prompt.field })),
                        ruling,
                    );
                }
            }
            (Some(Action::Enter | Action::Save), Purpose::Question(subject, seat)) if !text.trim().is_empty() => {
                self.diff.stop_marking();
                self.last_subject = Some(subject.clone());
                let prompt = Prompt { purpose: Purpose::Question(subject.clone(), seat), field: prompt.field };
                self.save(Typing::Prompt(Box::new(prompt)), Command::Ask(subject, text));
                self.show(Page::Journal(questions()));
            }
            (_, purpose) => {
                match purpose {
                    Purpose::Search(_) if has_changed => self.diff.pattern = search::pattern(&text),
                    Purpose::Filter if has_changed => self.change_filter(|filter| filter.set_filter(&text)),
                    _ => {}
                }
                self.typing = Some(Typing::Prompt(Box::new(Prompt { purpose, field: prompt.field })));
            }
        }
    }

    /// About the selection, or else the finding at the cursor, or else the cursor's line.
    pub(super) fn subject_at_cursor(&self) -> Option<Subject> {
        if !self.diff.is_marking()
            && let Some(item) = self.diff.selected()
        {
            return Some(Subject::Finding(item.id().clone()));
        }
        let lines = self.diff.marked_lines().filter(|lines| self.diff.shows_reviewed(lines.side))?;
        Some(Subject::Lines { path: lines.path.to_owned(), side: lines.side, start: lines.start, end: lines.end })
    }

    pub(super) fn begin_question(&mut self, subject: Option<Subject>) {
        match subject.zip(self.review.clone()) {
            Some((subject, review)) => self.begin_prompt(Purpose::Question(subject.clone(), subject.seat(&review))),
            None => self.say(format!(
                "Go to a finding or a line of the whole change, or select lines with {}",
                self.keymap.key(Action::Select)
            )),
        }
    }
}
