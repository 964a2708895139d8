//! Text that is being typed. It is held exactly as written; hidden characters are spelled out only when it is drawn.

use crossterm::event::{Event as Input, KeyCode, KeyModifiers};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;
use ratatui::widgets::Widget;
use ratatui_textarea::{CursorMove, TextArea, WrapMode};

use super::colors::Colors;
use crate::text::terminal;

pub struct Field {
    area: TextArea<'static>,
    is_one_line: bool,
}

impl Field {
    pub fn line(text: &str, hint: &str, colors: &Colors) -> Self {
        let mut area = TextArea::from(text.replace("\r\n", "\n").split('\n').map(str::to_owned));
        area.set_style(colors.text.fg());
        area.set_cursor_line_style(Style::new());
        area.set_placeholder_text(hint);
        area.set_placeholder_style(colors.muted.fg());
        area.set_hard_tab_indent(text.contains('\t'));
        area.move_cursor(CursorMove::Bottom);
        area.move_cursor(CursorMove::End);
        Self { area, is_one_line: true }
    }

    pub fn lines(text: &str, hint: &str, colors: &Colors) -> Self {
        let mut field = Self { is_one_line: false, ..Self::line(text, hint, colors) };
        field.area.set_wrap_mode(WrapMode::WordOrGlyph);
        field
    }

    pub fn text(&self) -> String {
        self.area.lines().join("\n")
    }

    pub fn clear(&mut self) {
        self.area.clear();
    }

    /// Puts another text in its place, as an edit that can be undone.
    pub fn replace(&mut self, text: &str) {
        self.area.select_all();
        self.area.cut();
        self.area.insert_str(text.replace("\r\n", "\n"));
    }

    pub fn line_count(&self) -> usize {
        self.area.lines().len()
    }

    pub fn go_to_end_of_line_above(&mut self) {
        self.area.move_cursor(CursorMove::Head);
        self.area.move_cursor(CursorMove::Back);
    }

    /// Whether the cursor is on a line that opens a code block, or inside one.
    pub fn is_in_code_block(&self) -> bool {
        let so_far = &self.area.lines()[..=self.area.cursor().0];
        so_far.iter().filter(|line| line.trim_start().starts_with("```")).count() % 2 == 1
    }

    pub fn break_line(&mut self) {
        if !self.is_one_line {
            self.area.insert_newline();
        }
    }

    /// Whether the text has changed.
    pub fn take(&mut self, input: &Input) -> bool {
        match input {
            Input::Paste(pasted) => {
                let pasted = pasted.replace("\r\n", "\n").replace('\r', "\n");
                self.area.insert_str(if self.is_one_line {
                    pasted.replace('\n', " ").trim_end().to_owned()
                } else {
                    pasted
                })
            }
            Input::Key(key) => match (key.code, key.modifiers) {
                (KeyCode::Char('u'), KeyModifiers::CONTROL) => self.area.delete_line_by_head(),
                (KeyCode::Char('z'), KeyModifiers::CONTROL) => self.area.undo(),
                // AltGr, as Windows reports it.
                (KeyCode::Char(typed), modifiers) if modifiers == KeyModifiers::CONTROL | KeyModifiers::ALT => {
                    self.area.insert_str(typed.to_string())
                }
                (KeyCode::Enter | KeyCode::Tab, _) if self.is_one_line => false,
                _ => self.area.input(*key),
            },
            _ => false,
        }
    }

    pub fn draw(&self, buffer: &mut Buffer, area: Rect) {
        if area.is_empty() {
            return;
        }
        let visible: Vec<String> = self.area.lines().iter().map(|line| terminal::source(line)).collect();
        if visible == self.area.lines() {
            return (&self.area).render(area, buffer);
        }
        // The cursor moves through wrapped lines by the width at which they were last drawn.
        (&self.area).render(area, &mut Buffer::empty(area));
        self.with_lines(visible).render(area, buffer);
    }

    /// A copy to draw, in which hidden characters are spelled out.
    fn with_lines(&self, visible: Vec<String>) -> TextArea<'static> {
        let jump = |row: usize, column: usize| {
            let before: String = self.area.lines()[row].chars().take(column).collect();
            let column = terminal::source(&before).chars().count();
            CursorMove::Jump(row.try_into().unwrap_or(u16::MAX), column.try_into().unwrap_or(u16::MAX))
        };
        let mut copy = TextArea::new(visible);
        copy.set_style(self.area.style());
        copy.set_cursor_line_style(Style::new());
        copy.set_wrap_mode(self.area.wrap_mode());
        let cursor = (self.area.cursor().0, self.area.cursor().1);
        if let Some((start, end)) = self.area.selection_range() {
            let (row, column) = if start == cursor { end } else { start };
            copy.move_cursor(jump(row, column));
            copy.start_selection();
        }
        copy.move_cursor(jump(cursor.0, cursor.1));
        copy
    }

    pub fn draw_after(&self, label: Span, buffer: &mut Buffer, area: Rect) {
        let width = (label.width() as u16).min(area.width);
        label.render(area, buffer);
        self.draw(buffer, Rect { x: area.x + width, width: area.width - width, ..area });
    }
}
