//! The last line: a prompt or a message.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::colors::Colors;
use super::field::Field;
use super::widgets::{self, draw_lines};
use crate::text::terminal;

/// Stays until the next key.
pub enum Notice {
    Info(String),
    Problem(String),
}

/// A problem is shown above the prompt. Other notices are left out.
pub fn draw_prompt(
    buffer: &mut Buffer,
    area: Rect,
    label: &str,
    field: &Field,
    notice: Option<&Notice>,
    colors: &Colors,
) {
    if let Some(problem @ Notice::Problem(_)) = notice {
        draw_notice(buffer, Rect { y: area.y.saturating_sub(1), ..area }, problem, colors);
    }
    field.draw_after(Span::styled(format!(" {label} › "), colors.accent.fg().bold()), buffer, area);
}

pub fn draw_notice(buffer: &mut Buffer, area: Rect, notice: &Notice, colors: &Colors) {
    let width = usize::from(area.width);
    match notice {
        Notice::Info(text) => {
            draw_lines(buffer, area, [Line::styled(terminal::fit(&format!(" {text}"), width), colors.good.fg())])
        }
        // A problem's next step must not be cut off, so it grows upwards over the panes.
        Notice::Problem(text) => {
            let lines = widgets::bulleted(" ✗ ".into(), text, width, colors.danger.fg());
            let height = (lines.len().min(6) as u16).min(area.bottom());
            let area = Rect { y: area.bottom() - height, height, ..area };
            widgets::cover(buffer, area, colors);
            buffer.set_style(area, colors.surface.bg().patch(colors.danger.fg()));
            draw_lines(buffer, area, lines);
        }
    }
}
