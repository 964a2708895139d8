//! Text that is being typed.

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
        let mut area = TextArea::from(terminal::source(text).split('\n').map(str::to_owned));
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
                let lines: Vec<String> = pasted.split('\n').map(terminal::source).collect();
                self.area.insert_str(if self.is_one_line {
                    lines.join(" ").trim_end().to_owned()
                } else {
                    lines.join("\n")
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
        if !area.is_empty() {
            (&self.area).render(area, buffer);
        }
    }

    pub fn draw_after(&self, label: Span, buffer: &mut Buffer, area: Rect) {
        let width = (label.width() as u16).min(area.width);
        label.render(area, buffer);
        self.draw(buffer, Rect { x: area.x + width, width: area.width - width, ..area });
    }
}
