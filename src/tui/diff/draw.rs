//! Draws the rows that are on screen.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line as TextLine, Span};
use ratatui::widgets::Widget;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::{Content, DiffPane, Position, Row, Section};
use crate::git::{Ending, FileDiff, Line, LineKind};
use crate::review::{Anchor, FileStatus, NodeId, Side};
use crate::text::{prefix, terminal};
use crate::tui::card::{self, Size};
use crate::tui::widgets::{frame, spread};

/// Prose is hard to read in longer lines.
const WIDEST_CARD: usize = 110;
const TALLEST_CARD: usize = 16;
const CARD_INDENT: u16 = 5;

impl DiffPane {
    fn card_lines(&self, id: &NodeId, is_by_its_code: bool) -> Vec<TextLine<'static>> {
        let Some((review, group)) = self.review.as_ref().and_then(|review| Some((review, review.group_of(id)?))) else {
            return vec![TextLine::default()];
        };
        let width = usize::from(self.view.width.saturating_sub(CARD_INDENT + 1)).min(WIDEST_CARD);
        let size = if group.status.is_live() && (self.shows_minor || !group.demoted) {
            Size::Inline { most_lines: (usize::from(self.view.height) * 3 / 5).clamp(6, TALLEST_CARD) }
        } else {
            Size::OneLine
        };
        let mut lines = card::lines(review, group, size, width, &self.colors);
        if !is_by_its_code && size != Size::OneLine {
            lines.splice(1..1, card::out_of_view(group.lead(), width, &self.colors));
        }
        lines
    }

    pub(super) fn row_height(&self, position: Position) -> usize {
        match self.row(position) {
            Row::Card { id, is_by_its_code } => self.card_lines(id, *is_by_its_code).len(),
            _ => 1,
        }
    }

    pub fn draw(&self, buffer: &mut Buffer, area: Rect, is_focused: bool) {
        let colors = &self.colors;
        let title = self.path().unwrap_or("Other findings");
        let area = frame(buffer, area, title, is_focused, colors);
        let finding = || self.selected().and_then(|group| group.lead().finding.anchor());
        let selected = if self.is_marking() { self.marked_lines() } else { finding() };
        let mut screen_rows = area.rows().filter(|row| !row.is_empty());
        for position in self.on_screen() {
            let (section, is_cursor) = (&self.sections[position.section], position == self.cursor);
            let Some(first) = screen_rows.next() else { break };
            let rest = Rect { x: first.x + 1, width: first.width - 1, ..first };
            match (self.row(position), section.diff()) {
                (Row::Line(line), Some(diff)) => self.draw_line(buffer, first, section, diff, *line, selected),
                (Row::Hunk(index), Some(diff)) => {
                    let heading = terminal::fit(
                        &format!("{:>1$} {2}", "⋯", 2 * digits(diff) + 3, diff.hunks[*index].heading),
                        usize::from(rest.width),
                    );
                    TextLine::styled(heading, colors.muted.fg()).render(rest, buffer);
                }
                (Row::Card { id, is_by_its_code }, _) => {
                    let lines = self.card_lines(id, *is_by_its_code);
                    for (line, row) in lines.into_iter().zip(std::iter::once(first).chain(screen_rows.by_ref())) {
                        self.draw_card_line(buffer, row, id, line, is_cursor);
                    }
                }
                (Row::Title, _) => {
                    buffer.set_style(first, colors.surface.bg());
                    self.title_line(section, rest.width).render(rest, buffer);
                }
                _ => {
                    TextLine::styled(terminal::fit(&note(section), usize::from(rest.width)), colors.muted.fg().italic())
                        .render(rest, buffer)
                }
            }
            if is_cursor {
                buffer.set_style(first, colors.selection.bg());
                buffer.set_string(first.x, first.y, "›", colors.accent.fg().bold());
            }
        }
    }

    fn draw_card_line(&self, buffer: &mut Buffer, row: Rect, id: &NodeId, line: TextLine, is_cursor: bool) {
        let colors = &self.colors;
        let group = self.review.as_ref().and_then(|review| review.group_of(id)).filter(|group| group.status.is_live());
        let bar = group.map_or(colors.border, |group| colors.priority(group.lead().finding.priority));
        buffer.set_style(row, colors.surface.bg());
        let mut spans = vec![Span::styled(if is_cursor { "   ┃ " } else { "   │ " }, bar.fg())];
        spans.extend(line.spans.into_iter().map(|span| Span::styled(span.content, line.style.patch(span.style))));
        TextLine::from(spans).render(row, buffer);
    }

    fn title_line(&self, section: &Section, width: u16) -> TextLine<'static> {
        let colors = &self.colors;
        let Some(entry) = &section.entry else {
            return TextLine::styled(" Findings in no changed file", colors.text.fg().bold());
        };
        let status = match (entry.status(), &entry.old_path) {
            (_, Some(old_path)) => Some(format!("renamed from {old_path}")),
            (FileStatus::Modified, _) => None,
            (status, _) => Some(status.to_string()),
        };
        let notes = section
            .diff()
            .filter(|diff| !diff.hunks.is_empty())
            .into_iter()
            .flat_map(|diff| diff.notes.iter().cloned());
        let remarks = status.into_iter().chain(notes).collect::<Vec<_>>().join(" · ");
        let mut right =
            vec![Span::styled(if self.is_viewed(&entry.path) { " ✓ viewed " } else { " " }, colors.good.fg())];
        let file = self.review.as_ref().and_then(|review| review.space.change.file(&entry.path));
        if let Some(file) = file.filter(|file| file.added + file.removed > 0) {
            right.extend([
                Span::styled(format!(" +{}", file.added), colors.good.fg()),
                Span::styled(format!(" -{} ", file.removed), colors.danger.fg()),
            ]);
        }
        let path = terminal::fit_end(
            &entry.path,
            usize::from(width).saturating_sub(right.iter().map(Span::width).sum::<usize>() + 1),
        );
        spread(
            vec![
                Span::styled(format!(" {path}"), colors.text.fg().bold()),
                Span::styled(format!("  {remarks}"), colors.warning.fg()),
            ],
            right,
            width,
        )
    }

    fn draw_line(
        &self,
        buffer: &mut Buffer,
        row: Rect,
        section: &Section,
        diff: &FileDiff,
        line: Line,
        selected: Option<Anchor>,
    ) {
        let colors = &self.colors;
        let (background, sign) = match line.kind() {
            LineKind::Added => (colors.added, colors.good),
            LineKind::Removed => (colors.removed, colors.danger),
            LineKind::Context => (colors.background, colors.muted),
        };
        buffer.set_style(row, background.bg());
        let is_anchored = selected.is_some_and(|anchor| {
            Some(anchor.path) == section.path()
                && line.number(anchor.side).is_some_and(|n| (anchor.start..=anchor.end).contains(&n))
        });
        let (number, width) =
            (|number: Option<u32>| number.map(|number| number.to_string()).unwrap_or_default(), digits(diff));
        let mut pen = Pen { buffer, row, x: row.x, skip: 0, overflowed: false };
        let gutter = format!(
            " {:>width$} {:>width$}{}",
            number(line.old),
            number(line.new),
            if is_anchored { "▐" } else { " " }
        );
        pen.write(&gutter, if is_anchored { colors.warning.fg() } else { colors.muted.fg() });
        pen.write(&format!("{} ", line.sign()), sign.fg());

        pen.skip = self.pan;
        let (side, number) = line.source();
        let blob = section.entry.as_ref().and_then(|entry| if side == Side::Left { entry.old } else { entry.new });
        let whole = diff.content(line);
        let text = prefix(whole, (self.pan + usize::from(row.width)) * 8);
        let mut done = 0;
        for (end, color) in
            blob.map_or(&[][..], |blob| self.highlights.line(blob, number)).iter().chain(&[(text.len(), colors.text)])
        {
            let end = text.floor_char_boundary(*end).max(done);
            pen.write(&terminal::line(&text[done..end]), color.fg());
            done = end;
        }
        match diff.unusual_ending(line) {
            Some(Ending::CrLf) => pen.write("␍", colors.warning.fg()),
            Some(Ending::Missing) => pen.write(" ∅ no newline at end of file", colors.warning.fg()),
            _ => {}
        }
        if pen.overflowed || text.len() < whole.len() {
            buffer.set_string(row.right() - 1, row.y, "»", colors.accent.fg());
        }
    }
}

fn digits(diff: &FileDiff) -> usize {
    diff.old.line_count().max(diff.new.line_count()).max(10).ilog10() as usize + 1
}

fn note(section: &Section) -> String {
    match &section.content {
        Content::Failed(error) => format!(" {error}"),
        Content::Ready(diff) if diff.hunks.is_empty() => format!(" {}", diff.notes.join(" · ")),
        _ if section.is_folded => " Folded, and not sent to models. Enter unfolds it.".to_owned(),
        _ => " Loading…".to_owned(),
    }
}

/// Writes along one row, leaving out the first `skip` columns.
struct Pen<'a> {
    buffer: &'a mut Buffer,
    row: Rect,
    x: u16,
    skip: usize,
    overflowed: bool,
}

impl Pen<'_> {
    fn write(&mut self, text: &str, style: Style) {
        for grapheme in text.graphemes(true) {
            // A combining mark with nothing to sit on would otherwise take no cell, and vanish.
            let (symbol, width) = if grapheme.width() == 0 { ("◌", 1) } else { (grapheme, grapheme.width()) };
            if self.skip > 0 {
                self.skip = self.skip.saturating_sub(width);
                continue;
            }
            // The last column is kept for the mark that says that the line goes on.
            self.overflowed |= usize::from(self.x) + width >= usize::from(self.row.right());
            if self.overflowed {
                return;
            }
            self.buffer[(self.x, self.row.y)].set_symbol(symbol).set_style(style);
            self.x += width as u16;
        }
    }
}
