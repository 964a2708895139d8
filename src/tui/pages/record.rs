//! The record of a verification, repair or audit, and the guard's questions before one.

use ratatui::text::{Line, Span};

use super::writer::{MAX_ITEMS, Writer};
use crate::render::record::Block;
use crate::text::terminal;
use crate::tui::header;
use crate::workflows::Permission;

const MAX_LINES: usize = 10 * MAX_ITEMS;

/// Nothing is cut off at the edge: it may be what the person agrees to run.
pub fn code(writer: &mut Writer, text: &str) {
    let colors = writer.colors;
    for line in text.lines() {
        let ink = match line.as_bytes() {
            [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', ..] | [b'@', b'@', ..] => colors.muted,
            [b'+', ..] => colors.good,
            [b'-', ..] => colors.danger,
            _ => colors.text,
        };
        let rows = terminal::wrap(line, writer.width.saturating_sub(2));
        writer.lines.extend(
            rows.map(|row| Line::from_iter([Span::styled("│ ", colors.border.fg()), Span::styled(row, ink.fg())])),
        );
    }
}

pub fn record(writer: &mut Writer, blocks: &[Block]) {
    for (block, width) in crate::render::record::with_label_widths(blocks) {
        if writer.lines.len() > MAX_LINES {
            return writer.heading("The command line prints the rest.");
        }
        match block {
            Block::Heading(text) => writer.heading(text),
            Block::Prose(text) => writer.prose(text),
            Block::Code(_, text) => code(writer, crate::text::prefix(text, 20_000)),
            Block::Row(result, label, text) => {
                let (mark, ink) = header::axis_mark(*result, writer.colors);
                writer.item(Span::styled(format!("{mark} {label:width$}  "), ink.fg()), text);
            }
        }
    }
}

pub fn questions(writer: &mut Writer, permissions: &[Permission]) {
    for permission in permissions {
        writer.heading(&permission.question);
        code(writer, &permission.subject);
    }
}
