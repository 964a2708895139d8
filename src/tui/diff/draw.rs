//! Draws the rows that are on screen.

use std::collections::HashSet;
use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line as TextLine, Span};
use ratatui::widgets::Widget;

use super::{Content, DiffPane, Position, Row, Section, code};
use crate::analysis::Lens;
use crate::review::{FileStatus, NodeId, Side};
use crate::text::{count, prefix, terminal};
use crate::tui::card::{self, Size};
use crate::tui::colors::Ink;
use crate::tui::keymap::Action;
use crate::tui::threads;
use crate::tui::widgets::{cover, frame, spread};

/// Prose is hard to read in longer lines.
const MAX_CARD_WIDTH: usize = 110;
const MAX_CARD_HEIGHT: usize = 16;
const CARD_INDENT: u16 = 5;

impl DiffPane {
    /// The lines of a finding or a thread, and the ink of the bar beside them.
    fn card(&self, position: Position) -> Option<(Vec<TextLine<'static>>, Ink)> {
        let review = self.review.as_ref()?;
        let colors = &self.colors;
        let width = usize::from(self.view.width.saturating_sub(CARD_INDENT + 1)).min(MAX_CARD_WIDTH);
        let max_lines = (usize::from(self.view.height) * 3 / 5).clamp(6, MAX_CARD_HEIGHT);
        let size = |is_open| if is_open { Size::Inline { max_lines } } else { Size::OneLine };
        match self.row(position) {
            Row::Card { id, is_by_its_code } => {
                let item = review.item(id)?;
                let is_open = self.filter.is_stop(item);
                let mut lines = card::lines(review, item, size(is_open), width, colors, &self.keymap);
                if is_open && !is_by_its_code {
                    lines.splice(1..1, card::out_of_view(item.place(), item.excerpt(), width, colors));
                }
                if is_open {
                    lines.extend(crate::tui::answers::lines(review, item, false, width, colors, &self.keymap));
                }
                Some((lines, if item.status().is_live() { card::ink(item, colors) } else { colors.border }))
            }
            Row::Thread(id) => {
                let thread = review.space.conversation.thread(*id)?;
                let is_open = !thread.is_resolved || review.space.reply_to(*id).is_some();
                let mut lines = threads::lines(review, thread, size(is_open), width, colors);
                if is_open
                    && self.sections[position.section].rows()[..position.row].iter().all(|row| row.code().is_none())
                {
                    lines.insert(1, TextLine::styled(terminal::fit_end(&thread.place(), width), colors.accent.fg()));
                }
                Some((lines, if is_open { colors.muted } else { colors.border }))
            }
            _ => None,
        }
    }

    pub(super) fn row_height(&self, position: Position) -> usize {
        let section = &self.sections[position.section];
        match (self.row(position), section.diff()) {
            (Row::Code(code), Some(diff)) => self.code_height(section, diff, *code),
            _ => self.card(position).map_or(1, |(lines, _)| lines.len()),
        }
    }

    pub fn draw(&self, buffer: &mut Buffer, area: Rect, is_focused: bool, picked: &HashSet<NodeId>) {
        let colors = &self.colors;
        let mut rest = frame(buffer, area, self.path().unwrap_or("The review"), is_focused, colors);
        self.draw_status(buffer, area);
        let finding = || self.selected().and_then(|item| self.section().anchor(item));
        let marked = if self.is_marking() { self.marked_lines() } else { finding() };
        for position in self.walk(self.top, super::Direction::Forward) {
            if rest.is_empty() {
                break;
            }
            let section = &self.sections[position.section];
            let is_cursor = position == self.cursor;
            let own = Rect { height: (self.row_height(position) as u16).min(rest.height), ..rest };
            let first = Rect { height: 1, ..own };
            let text = Rect { x: own.x + 1, width: own.width - 1, ..own };
            match self.row(position) {
                Row::Code(code) => self.draw_code(buffer, own, section, *code, marked, is_cursor),
                Row::Gap(lines) => self.gap_line(section, lines, text.width).render(text, buffer),
                Row::Card { .. } | Row::Thread(_) => self.draw_card(buffer, own, position, is_cursor),
                Row::Title => {
                    buffer.set_style(first, colors.surface.bg());
                    self.title_line(section, text.width).render(text, buffer);
                }
                Row::Table(index) => self.table_line(section, *index, text.width).render(text, buffer),
                Row::Note => {
                    let note = terminal::fit(&self.note(section), text.width.into());
                    TextLine::styled(note, colors.muted.fg().italic()).render(text, buffer);
                }
            }
            if self
                .row(position)
                .code()
                .is_some_and(|code| code.is_changed && self.is_in_viewed_hunk(section, code.line))
            {
                buffer.set_string(first.x, first.y, "✓", colors.good.fg());
            }
            if self.row(position).card().is_some_and(|id| picked.contains(id)) {
                buffer.set_stringn(text.x, text.y, "●", text.width.into(), colors.accent.fg());
            }
            if is_cursor {
                if self.row(position).code().is_none() {
                    buffer.set_style(first, colors.selection.bg());
                }
                buffer.set_string(first.x, first.y, "›", colors.accent.badge());
            }
            rest.y = own.bottom();
            rest.height -= own.height;
        }
        self.draw_pinned(buffer);
    }

    /// In the lower border: how far along the cursor is, and anything that makes this less than the whole diff.
    fn draw_status(&self, buffer: &mut Buffer, area: Rect) {
        let colors = &self.colors;
        let lens = &self.outline.lens;
        let Some(border) = area.inner(Margin::new(2, 0)).rows().next_back() else { return };
        let file =
            self.section().cohort.map(|_| format!(" file {}/{} ", self.cursor.section + 1, self.outline.entries.len()));
        let hunks = self
            .path()
            .and_then(|path| self.partly_viewed(path))
            .map(|(viewed, all)| format!(" {viewed}/{all} viewed ·"));
        TextLine::from_iter(hunks.into_iter().chain(file).map(|text| Span::styled(text, colors.muted.fg())))
            .right_aligned()
            .render(border, buffer);
        let lens = (*lens != Lens::Whole).then(|| format!("{lens} · {} shows all", self.keymap.key(Action::Back)));
        let limits: Vec<String> =
            lens.into_iter().chain(self.form.ignores_whitespace.then(|| "whitespace ignored".to_owned())).collect();
        if !limits.is_empty() {
            let text = terminal::fit(&limits.join(" · "), usize::from(border.width).saturating_sub(18));
            Span::styled(format!(" {text} "), colors.warning.badge()).render(border, buffer);
        }
    }

    /// The line that opens the innermost definition around a line of the new file.
    fn opening_line(&self, section: &Section, number: u32) -> Option<u32> {
        let scopes = self.scopes.get(&section.blob(Side::Right)?)?;
        scopes.iter().rfind(|scope| scope.line < number && number <= scope.end).map(|scope| scope.line)
    }

    /// Covers the top row with the first line of the definition that the screen starts in.
    fn draw_pinned(&self, buffer: &mut Buffer) {
        let section = &self.sections[self.top.section];
        let below = section.rows()[self.top.row..].iter().skip(1).take(self.view.height.into());
        let number = below.take_while(|row| !matches!(row, Row::Gap(_))).find_map(|row| row.number(Side::Right));
        let is_free = self.cursor != self.top && self.row(self.top).code().is_some() && self.row_height(self.top) == 1;
        let opening = if is_free { number.and_then(|number| self.opening_line(section, number)) } else { None };
        let opening = opening.filter(|line| self.row(self.top).number(Side::Right) != Some(*line));
        if let Some((opening, top)) = opening.zip(self.view.rows().next()) {
            cover(buffer, top, &self.colors);
            self.draw_heading(buffer, top, section, opening);
        }
    }

    fn gap_line(&self, section: &Section, lines: &Range<u32>, width: u16) -> TextLine<'static> {
        let colors = &self.colors;
        let Some(diff) = section.diff() else { return TextLine::default() };
        let starts_there =
            |hunk: &&crate::git::Hunk| hunk.lines.first().is_some_and(|line| line.new == Some(lines.end));
        let heading = match section.blob(Side::Right).and_then(|blob| self.scopes.get(&blob)) {
            // The graph does not know the language, so git's guess is the best there is.
            Some(scopes) if scopes.is_empty() => diff.hunks.iter().find(starts_there).map(|hunk| hunk.heading.as_str()),
            _ => self
                .opening_line(section, lines.end)
                .filter(|line| lines.contains(line))
                .map(|line| diff.new.line(line)),
        };
        let hidden = match &diff.cells {
            Some(cells) => cells.numbers[Side::Right as usize].iter().filter(|number| lines.contains(number)).count(),
            None => lines.len(),
        };
        let indent = usize::from(code::digits(diff)) * if section.is_split() { 1 } else { 2 };
        let spans = vec![
            Span::styled(format!("{:>indent$} {}  ", "⋯", count(hidden, "line")), colors.muted.fg()),
            Span::styled(prefix(heading.unwrap_or_default().trim(), 400).to_owned(), colors.accent.fg()),
        ];
        spread(spans, Vec::new(), width)
    }

    fn draw_card(&self, buffer: &mut Buffer, area: Rect, position: Position, is_cursor: bool) {
        let Some((lines, bar)) = self.card(position) else { return };
        buffer.set_style(area, self.colors.surface.bg());
        for (line, row) in lines.into_iter().zip(area.rows()) {
            let mut spans = vec![Span::styled(if is_cursor { "   ┃ " } else { "   │ " }, bar.fg())];
            spans.extend(line.spans.into_iter().map(|span| Span::styled(span.content, line.style.patch(span.style))));
            TextLine::from(spans).render(row, buffer);
        }
    }

    fn title_line(&self, section: &Section, width: u16) -> TextLine<'static> {
        let colors = &self.colors;
        let Some(entry) = &section.entry else {
            return TextLine::styled(" The review, and other files", colors.text.fg().bold());
        };
        let status = match (entry.status(), &entry.old_path) {
            (_, Some(old_path)) => Some(format!("renamed from {old_path}")),
            _ if section.cohort.is_none() => Some("unchanged".to_owned()),
            (FileStatus::Modified, _) => None,
            (status, _) => Some(status.to_string()),
        };
        let notes = section
            .diff()
            .filter(|diff| !diff.hunks.is_empty())
            .into_iter()
            .flat_map(|diff| diff.notes.iter().cloned());
        let edited = self.is_edited(&entry.path).then(|| "changed since you looked".to_owned());
        let labels = status.into_iter().chain(edited).chain(notes).collect::<Vec<_>>().join(" · ");
        let viewed = match self.partly_viewed(&entry.path) {
            Some((viewed, all)) => format!(" ◐ {viewed}/{all} viewed "),
            None if self.is_viewed(&entry.path) => " ✓ viewed ".to_owned(),
            None => String::new(),
        };
        let mut right = vec![Span::styled(viewed, colors.good.fg())];
        let file = self.review.as_ref().and_then(|review| review.space.change.file(&entry.path));
        if let Some(file) = file.filter(|file| file.added + file.removed > 0 && section.is_reviewed == [true; 2]) {
            right.extend([
                Span::styled(format!(" +{}", file.added), colors.good.fg()),
                Span::styled(format!(" -{} ", file.removed), colors.danger.fg()),
            ]);
        }
        let path = terminal::fit_end(
            &entry.path,
            usize::from(width).saturating_sub(right.iter().map(Span::width).sum::<usize>() + 1),
        );
        let mut line = spread(
            vec![
                Span::styled(format!(" {path} "), colors.text.fg().bold()),
                Span::styled(if labels.is_empty() { labels } else { format!(" {labels} ") }, colors.warning.fg()),
            ],
            right,
            width,
        );
        // The gap becomes a rule, so that files stand apart with or without colour.
        line.spans[2] = Span::styled("━".repeat(line.spans[2].width()), colors.border.fg());
        line
    }

    fn table_line(&self, section: &Section, index: usize, width: u16) -> TextLine<'static> {
        let row = section.diff().and_then(|diff| diff.table.as_ref()?.get(index)).map_or("", String::as_str);
        let ink = match row.chars().next() {
            Some('+') => self.colors.good,
            Some('-') => self.colors.danger,
            Some('~') => self.colors.text,
            _ => self.colors.muted,
        };
        TextLine::styled(terminal::fit(&format!(" {row}"), width.into()), ink.fg())
    }

    fn note(&self, section: &Section) -> String {
        if let Some(heading) = section.diff().and_then(|diff| diff.table.as_ref()?.first()) {
            return format!(" {heading}. {} shows the lines.", self.keymap.key(Action::Open));
        }
        match &section.content {
            Content::Failed(error) => format!(" {error}"),
            Content::Ready(diff) if diff.hunks.is_empty() => format!(" {}", diff.notes.join(" · ")),
            _ if section.is_folded && section.is_repeat => {
                let sample = section.cohort.map_or("", |cohort| &self.outline.cohorts[cohort].steps[0].path);
                let [open, mark] = [Action::Open, Action::MarkMechanical].map(|action| self.keymap.key(action));
                format!(" Only the same edit as in {}. {open} unfolds; {mark} marks all", self.short_name(sample))
            }
            _ if section.is_folded => {
                format!(" Folded, and not sent to models. {} unfolds it.", self.keymap.key(Action::Open))
            }
            Content::Ready(_) => " Only whitespace has changed.".to_owned(),
            Content::Pending => " Loading…".to_owned(),
        }
    }
}
