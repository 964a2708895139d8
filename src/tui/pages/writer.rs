//! A page being written.

use ratatui::text::{Line, Span};

use crate::tui::colors::Colors;
use crate::tui::widgets::{bulleted, spread, wrapped};
use crate::tui::{card, markdown};

/// A list on a page ends here, and says how much it leaves out.
pub const MAX_ITEMS: usize = 300;
const MIN_COLUMN_WIDTH: usize = 36;

pub struct Writer<'a> {
    pub lines: Vec<Line<'static>>,
    pub width: usize,
    pub colors: &'a Colors,
}

impl<'a> Writer<'a> {
    pub fn new(width: usize, colors: &'a Colors) -> Self {
        Self { lines: Vec::new(), width, colors }
    }

    pub fn heading(&mut self, text: &str) {
        self.lines.extend((!self.lines.is_empty()).then(Line::default));
        self.lines.extend(wrapped(text, self.width, self.colors.accent.fg().bold()));
    }

    pub fn prose(&mut self, text: &str) {
        self.lines.extend(card::prose(text, self.width, self.colors.text.fg(), self.colors));
    }

    pub fn markdown(&mut self, text: &str) {
        self.lines.extend(markdown::lines(text, self.width, self.colors));
    }

    pub fn section(&mut self, heading: &str, text: Option<&String>) {
        if let Some(text) = text.filter(|text| !text.is_empty()) {
            self.heading(heading);
            self.prose(text);
        }
    }

    pub fn item(&mut self, mark: Span<'static>, text: &str) {
        self.lines.extend(bulleted(mark, text, self.width, self.colors.text.fg()));
    }

    pub fn list<T>(&mut self, items: &[T], write: impl Fn(&mut Self, &T)) {
        for item in items.iter().take(MAX_ITEMS) {
            write(self, item);
        }
        if items.len() > MAX_ITEMS {
            self.prose(&format!("and {} more", items.len() - MAX_ITEMS));
        }
    }

    /// Two halves beside each other, or one after the other if each would have less than `least` columns.
    pub fn columns(&mut self, least: usize, write: impl Fn(&mut Self, usize)) {
        let width = self.width.saturating_sub(3) / 2;
        if width < least.max(MIN_COLUMN_WIDTH) {
            write(self, 0);
            write(self, 1);
            return;
        }
        let [left, right] = [0, 1].map(|half| {
            let mut column = Self::new(width, self.colors);
            write(&mut column, half);
            column.lines
        });
        self.lines.extend((!self.lines.is_empty()).then(Line::default));
        for row in 0..left.len().max(right.len()) {
            let cell = |lines: &[Line<'static>]| {
                let line = lines.get(row).cloned().unwrap_or_default();
                let spans = line.spans.into_iter().map(|span| Span::styled(span.content, line.style.patch(span.style)));
                spread(spans.collect(), Vec::new(), width as u16).spans
            };
            self.lines
                .push([cell(&left), vec![Span::styled(" │ ", self.colors.border.fg())], cell(&right)].concat().into());
        }
    }
}
