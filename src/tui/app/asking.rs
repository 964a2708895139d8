//! Putting a question to a seat.

use crossterm::event::Event as Input;

use super::App;
use crate::engine::session::Command;
use crate::engine::{Subject, questions};
use crate::tui::keymap::Action;
use crate::tui::pager::Page;
use crate::tui::question::{Question, Typing};

impl App {
    /// About the selection, or else the finding at the cursor, or else the cursor's line.
    pub(super) fn subject_at_cursor(&self) -> Option<Subject> {
        let finding = self.diff.selected().filter(|_| !self.diff.is_marking());
        finding.map(|group| Subject::Finding(group.lead().id.clone())).or_else(|| {
            let lines = self.diff.marked_lines()?;
            Some(Subject::Lines { path: lines.path.to_owned(), side: lines.side, start: lines.start, end: lines.end })
        })
    }

    pub(super) fn begin_question(&mut self, subject: Option<Subject>) {
        match subject.zip(self.review.as_ref()) {
            Some((subject, review)) => {
                self.question = Some(Question { seat: subject.seat(review), subject, text: String::new() });
            }
            None => {
                self.say(format!("Go to a finding or a line, or select lines with {}", self.keymap.key(Action::Select)))
            }
        }
    }

    pub(super) fn type_question(&mut self, mut question: Question, input: &Input) {
        match question.take(input) {
            Typing::GoesOn => self.question = Some(question),
            Typing::Cancelled => {}
            Typing::Sent => {
                self.diff.stop_marking();
                self.last_subject = Some(question.subject.clone());
                self.show(Page::Journal(questions(), Vec::new()));
                self.say(format!("Waiting for {}…", question.seat));
                self.send(Command::Ask(question.subject, question.text));
            }
        }
    }
}
