//! Draws a row of code: its numbers and sign, and its text with colours, changed words and matches.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::rows::Code;
use super::{DiffPane, Section};
use crate::git::{Ending, FileDiff, Line};
use crate::review::{Anchor, Side};
use crate::tui::glyphs::{Flow, Glyph};
use crate::tui::theme::Role;
use crate::tui::widgets;

/// A longer line is data, and the rest of it is reached by scrolling sideways.
const MAX_WRAPPED_ROWS: usize = 12;
/// The cursor's column before the numbers; after them a selection's bar, the sign and a move's arrow.
const AROUND_NUMBERS: u16 = 4;

/// One column of code in a row.
struct Half {
    /// Changed if it has one number.
    line: Line,
    /// Which numbers the gutter shows.
    sides: &'static [Side],
    area: Rect,
}

pub fn digits(diff: &FileDiff) -> u16 {
    diff.old.line_count().max(diff.new.line_count()).max(10).ilog10() as u16 + 1
}

impl Half {
    fn gutter(&self, diff: &FileDiff) -> u16 {
        (digits(diff) + 1) * self.sides.len() as u16 - 1 + AROUND_NUMBERS
    }

    fn is_blank(&self) -> bool {
        self.line.old.is_none() && self.line.new.is_none()
    }
}

fn halves(section: &Section, Code { line, is_changed, .. }: Code, area: Rect) -> Vec<Half> {
    if !section.is_split() {
        return vec![Half { line, sides: &[Side::Left, Side::Right], area }];
    }
    let (old, new) = if is_changed { (Line { new: None, ..line }, Line { old: None, ..line }) } else { (line, line) };
    let width = area.width / 2;
    vec![
        Half { line: old, sides: &[Side::Left], area: Rect { width, ..area } },
        Half { line: new, sides: &[Side::Right], area: Rect { x: area.x + width, width: area.width - width, ..area } },
    ]
}

impl DiffPane {
    /// The last column is kept for the mark that says that the line goes on.
    fn flow(&self, half: &Half, diff: &FileDiff) -> Flow {
        let max_rows = if self.wraps { (usize::from(self.view.height) / 2).clamp(1, MAX_WRAPPED_ROWS) } else { 1 };
        Flow { width: half.area.width.saturating_sub(half.gutter(diff) + 1).into(), skip: self.pan, max_rows }
    }

    /// What is written after a line: an unusual ending, or where its block was moved.
    fn line_note(&self, section: &Section, diff: &FileDiff, line: Line) -> String {
        let ending = match diff.unusual_ending(line) {
            Some(Ending::CrLf) => "␍",
            Some(Ending::Missing) => " ∅ no newline at end of file",
            _ => "",
        };
        let (side, number) = line.source();
        let Some(moved) = self.move_at(section, (side, number)).filter(|moved| moved.start == number) else {
            return ending.to_owned();
        };
        let file = if Some(moved.other_path.as_str()) == section.path() {
            "line "
        } else {
            &format!("{}:", crate::paths::split(&moved.other_path).1)
        };
        format!("{ending}  moved {} {file}{}", if side == Side::Left { "to" } else { "from" }, moved.other_start)
    }

    pub(super) fn code_height(&self, section: &Section, diff: &FileDiff, code: Code) -> usize {
        let height = |half: &Half| {
            self.flow(half, diff).height(diff.content(half.line), &self.line_note(section, diff, half.line))
        };
        if self.wraps { halves(section, code, self.view).iter().map(height).max().unwrap_or(1) } else { 1 }
    }

    /// `marked` is the selection, or the lines of the finding at the cursor.
    pub(super) fn draw_code(
        &self,
        buffer: &mut Buffer,
        area: Rect,
        section: &Section,
        code: Code,
        marked: Option<Anchor>,
        is_cursor: bool,
    ) {
        let colors = &self.colors;
        let Some(diff) = section.diff() else { return };
        for (index, half) in halves(section, code, area).iter().enumerate() {
            let is_moved = code.is_changed && self.move_at(section, half.line.source()).is_some();
            let tint = match half.line.sign() {
                _ if half.is_blank() => Role::Surface,
                _ if is_moved => Role::Moved,
                '+' => Role::Added,
                '-' => Role::Removed,
                _ if is_cursor => Role::Selection,
                _ => Role::Background,
            };
            widgets::tint(buffer, half.area, colors.ink(tint).bg());
            if half.area.width <= half.gutter(diff) + 1 {
                continue;
            }
            if !half.is_blank() {
                let is_marked = marked.is_some_and(|anchor| {
                    Some(anchor.path) == section.path()
                        && half.line.number(anchor.side).is_some_and(|number| anchor.holds(number))
                });
                let rows = self.draw_text(buffer, half, section, code, tint);
                self.draw_gutter(buffer, half, diff, rows, is_marked, is_moved);
                if !is_marked && self.is_edited_line(section, half.line.new) {
                    let place = (half.area.x + half.gutter(diff) - 3, half.area.y);
                    buffer[place].set_symbol("•").set_style(colors.accent.fg());
                }
            }
            if is_cursor {
                buffer.set_style(
                    Rect { width: half.gutter(diff) - 3, ..half.area },
                    colors.selection.bg().patch(colors.text.fg()),
                );
            }
            if index > 0 {
                for row in half.area.rows() {
                    buffer[(row.x, row.y)].set_symbol("│").set_style(colors.border.fg().patch(colors.background.bg()));
                }
            }
        }
    }

    /// One line of the new file, as a heading over the rows below it.
    pub(super) fn draw_heading(&self, buffer: &mut Buffer, area: Rect, section: &Section, number: u32) {
        let code = Code { line: Line { old: Some(number), new: Some(number) }, is_changed: false, pair: None };
        let half = &halves(section, code, area)[0];
        let Some(diff) = section.diff() else { return };
        let half = Half { area, ..*half };
        buffer.set_style(area, self.colors.surface.bg());
        if area.width > half.gutter(diff) + 1 {
            let label = format!("{number:>0$} ↑", usize::from(half.gutter(diff)) - 3);
            buffer.set_string(area.x, area.y, label, self.colors.accent.fg());
            self.draw_text(buffer, &half, section, code, Role::Surface);
        }
    }

    fn draw_gutter(
        &self,
        buffer: &mut Buffer,
        half: &Half,
        diff: &FileDiff,
        rows: usize,
        is_marked: bool,
        is_moved: bool,
    ) {
        let colors = &self.colors;
        let width = usize::from(digits(diff));
        let sign = half.line.sign();
        let number = |side: &Side| half.line.number(*side).map(|number| number.to_string()).unwrap_or_default();
        let numbers: String = half.sides.iter().map(|side| format!(" {:>width$}", number(side))).collect();
        let (ink, arrow) = if sign == '+' { (colors.good, '←') } else { (colors.danger, '→') };
        for row in half.area.rows().take(rows) {
            let label = if row.y == half.area.y { &numbers } else { &format!("{:>1$}", "↪", numbers.len()) };
            let (x, _) = buffer.set_stringn(row.x, row.y, label, numbers.len(), colors.muted.fg());
            buffer[(x, row.y)].set_symbol(if is_marked { "▐" } else { " " }).set_style(colors.warning.fg());
            buffer[(x + 1, row.y)].set_char(sign).set_style(ink.fg());
            buffer[(x + 2, row.y)].set_char(if is_moved { arrow } else { ' ' }).set_style(colors.accent.fg());
        }
    }

    /// Returns how many rows it took.
    fn draw_text(&self, buffer: &mut Buffer, half: &Half, section: &Section, code: Code, tint: Role) -> usize {
        let colors = &self.colors;
        let (side, number) = half.line.source();
        let Some(diff) = section.diff() else { return 0 };
        let flow = self.flow(half, diff);
        let flow = Flow { max_rows: flow.max_rows.min(half.area.height.into()), ..flow };
        let text = diff.content(half.line);
        let left = half.area.x + half.gutter(diff);
        let mut runs = section.blob(side).map_or(&[][..], |blob| self.highlights.line(blob, number)).iter().peekable();
        let words = if tint == Role::Moved { None } else { code.pair.and_then(|pair| section.words.get(&pair)) };
        let words = words.map_or(&[][..], |words| &words[side as usize]);
        let matches: Vec<Range<usize>> = self
            .pattern
            .iter()
            .flat_map(|pattern| pattern.find_iter(flow.reach(text)))
            .map(|found| found.range())
            .collect();
        let ground = colors.ink(tint).bg();
        let emphasis = colors.ink(if side == Side::Left { Role::RemovedWord } else { Role::AddedWord }).bg();
        let note = self.line_note(section, diff, half.line);
        let (rows, is_cut_off) = flow.run(text, &note, |Glyph { offset, symbol, column, row }| {
            while runs.next_if(|(end, _)| *end <= offset).is_some() {}
            let is_in = |ranges: &[Range<usize>]| {
                ranges
                    .get(ranges.partition_point(|range| range.end <= offset))
                    .is_some_and(|range| range.start <= offset)
            };
            let syntax = colors.ink(runs.peek().map_or(Role::Text, |(_, role)| *role)).fg().patch(ground);
            let style = match offset {
                usize::MAX => colors.warning.fg().italic(),
                _ if is_in(&matches) => colors.warning.badge(),
                _ if is_in(words) => syntax.patch(emphasis),
                _ => syntax,
            };
            buffer[(left + column as u16, half.area.y + row as u16)].set_symbol(symbol).set_style(style);
        });
        if is_cut_off {
            buffer[(half.area.right() - 1, half.area.y + rows as u16 - 1)]
                .set_symbol("»")
                .set_style(colors.accent.fg());
        }
        rows
    }
}
