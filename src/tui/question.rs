//! The line in which a question is typed.

use crossterm::event::{Event as Input, KeyCode, KeyEventKind, KeyModifiers};
use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation;

use super::theme::Colors;
use crate::engine::Subject;
use crate::review::Seat;
use crate::text::terminal;

pub struct Question {
    pub subject: Subject,
    pub seat: Seat,
    pub text: String,
}

pub enum Typing {
    GoesOn,
    Cancelled,
    Sent,
}

impl Question {
    pub fn take(&mut self, input: &Input) -> Typing {
        match input {
            Input::Paste(text) => self.text.push_str(&text.replace("\r\n", "\n").replace('\r', "\n")),
            Input::Key(key) if key.kind != KeyEventKind::Release => {
                match (key.code, key.modifiers == KeyModifiers::CONTROL) {
                    (KeyCode::Esc, _) | (KeyCode::Char('c'), true) => return Typing::Cancelled,
                    (KeyCode::Enter, _) if !self.text.trim().is_empty() => return Typing::Sent,
                    (KeyCode::Char('u'), true) => self.text.clear(),
                    (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => {
                        self.text.truncate(self.text.grapheme_indices(true).next_back().map_or(0, |(at, _)| at));
                    }
                    (KeyCode::Char(character), false) => self.text.push(character),
                    _ => {}
                }
            }
            _ => {}
        }
        Typing::GoesOn
    }

    pub fn line(&self, width: usize, colors: &Colors) -> Line<'static> {
        let prompt = Span::styled(format!(" Ask {} › ", self.seat), colors.accent.fg().bold());
        let typed = terminal::fit_end(&self.text, width.saturating_sub(prompt.width() + 1));
        let hint = if self.text.is_empty() { " Enter sends, Esc cancels" } else { "" };
        Line::from(vec![prompt, typed.into(), "▏".into(), Span::styled(hint, colors.muted.fg())])
    }
}
