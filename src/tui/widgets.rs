//! Small pieces that several panes share.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear, Widget};

use super::colors::Colors;
use super::keymap::{Action, Keymap};
use crate::text::terminal;

/// The space inside a pane's border.
pub fn inside(area: Rect) -> Rect {
    Block::bordered().inner(area)
}

/// Draws a pane's border and title, and returns the space inside.
pub fn frame(buffer: &mut Buffer, area: Rect, title: &str, is_focused: bool, colors: &Colors) -> Rect {
    let (border, label) = if is_focused {
        (colors.accent.fg(), colors.accent.fg().bold())
    } else {
        (colors.border.fg(), colors.muted.fg())
    };
    let marker = if is_focused { "▸ " } else { "" };
    let title = format!(" {marker}{} ", terminal::fit_end(title, usize::from(area.width).saturating_sub(7)));
    Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(border)
        .title(Span::styled(title, label))
        .render(area, buffer);
    inside(area)
}

/// As `Buffer::set_style`, which looks each cell up by itself and so is slow for most of a screen.
pub fn tint(buffer: &mut Buffer, area: Rect, style: Style) {
    for row in area.intersection(buffer.area).rows().filter(|row| !row.is_empty()) {
        let start = buffer.index_of(row.x, row.y);
        for cell in &mut buffer.content[start..start + usize::from(row.width)] {
            cell.set_style(style);
        }
    }
}

/// Blanks an area for something that is drawn over the panes.
pub fn cover(buffer: &mut Buffer, area: Rect, colors: &Colors) {
    Clear.render(area, buffer);
    tint(buffer, area, colors.background.bg().patch(colors.text.fg()));
}

/// Draws lines from the top of `area`, as many as fit.
pub fn draw_lines<'a>(buffer: &mut Buffer, area: Rect, lines: impl IntoIterator<Item = Line<'a>>) {
    for (row, line) in area.rows().zip(lines) {
        line.render(row, buffer);
    }
}

/// `left` cut to leave room for `right`, which ends at column `width`.
pub fn spread<'a>(left: Vec<Span<'a>>, right: Vec<Span<'a>>, width: u16) -> Line<'a> {
    let mut room = usize::from(width).saturating_sub(right.iter().map(Span::width).sum());
    let mut spans = Vec::new();
    for span in left {
        let span = Span::styled(terminal::fit(&span.content, room), span.style);
        room = room.saturating_sub(span.width());
        spans.push(span);
    }
    spans.push(Span::raw(" ".repeat(room)));
    Line::from_iter(spans.into_iter().chain(right))
}

/// Untrusted prose as wrapped lines of one style.
pub fn wrapped(text: &str, width: usize, style: Style) -> impl Iterator<Item = Line<'static>> {
    terminal::wrap(text, width).map(move |line| Line::styled(line, style))
}

/// Like [`wrapped`], after a mark that later lines are indented past.
pub fn bulleted(mark: Span<'static>, text: &str, width: usize, style: Style) -> Vec<Line<'static>> {
    let indent = mark.width();
    let marks = std::iter::once(mark).chain(std::iter::repeat(Span::raw(" ".repeat(indent))));
    let lines = marks.zip(terminal::wrap_item(text, width.saturating_sub(indent)));
    lines.map(|(mark, line)| Line::from_iter([mark, Span::styled(line, style)])).collect()
}

/// As many as fit. The last, which is the way out or to help, always stays.
pub fn hints(keymap: &Keymap, hints: &[(Action, &str)], width: u16, colors: &Colors) -> Line<'static> {
    let hint = |(action, what): &(Action, &str)| {
        [
            Span::styled(format!(" {}", keymap.key(*action)), colors.accent.fg().bold()),
            Span::styled(format!(" {what} "), colors.muted.fg()),
        ]
    };
    let mut hints: Vec<[Span; 2]> = hints.iter().map(hint).collect();
    while hints.len() > 1 && hints.iter().flatten().map(Span::width).sum::<usize>() > width.into() {
        hints.remove(hints.len() - 2);
    }
    hints.into_iter().flatten().collect()
}

/// The first row to show of a list, so that the selected one is in the middle where it can be.
pub fn window_start(selected: usize, length: usize, height: u16) -> usize {
    selected.saturating_sub(usize::from(height) / 2).min(length.saturating_sub(usize::from(height)))
}

/// The item at this height of the screen, in a list that is shown from its [`window_start`].
pub fn row_at(list: Rect, y: u16, selected: usize, length: usize) -> Option<usize> {
    let offset = y.checked_sub(list.y).filter(|offset| *offset < list.height)?;
    Some(window_start(selected, length, list.height) + usize::from(offset)).filter(|row| *row < length)
}
