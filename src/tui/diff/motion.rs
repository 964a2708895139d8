//! Moving the cursor and the view. Every step costs what is on screen, not what is in the change.

use ratatui::layout::Rect;

use super::{Arrival, DiffPane, Position, Row};
use crate::review::{NodeId, Side};
use crate::tui::widgets;

/// Rows kept in view beyond the cursor.
const MARGIN: usize = 3;
const PAN_STEP: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

impl Direction {
    pub fn step(self, index: usize) -> Option<usize> {
        if self == Self::Forward { index.checked_add(1) } else { index.checked_sub(1) }
    }
}

use Direction::{Backward, Forward};

impl DiffPane {
    fn height(&self) -> usize {
        usize::from(self.view.height)
    }

    pub(super) fn last_of(&self, section: usize) -> Position {
        Position { section, row: self.sections[section].rows().len() - 1 }
    }

    fn neighbour(&self, from: Position, direction: Direction) -> Option<Position> {
        if let Some(row) = direction.step(from.row).filter(|row| *row < self.sections[from.section].rows().len()) {
            return Some(Position { row, ..from });
        }
        let section = direction.step(from.section).filter(|section| *section < self.sections.len())?;
        Some(if direction == Forward { Position { section, row: 0 } } else { self.last_of(section) })
    }

    /// `from`, and the rows after or before it.
    pub(super) fn walk(&self, from: Position, direction: Direction) -> impl Iterator<Item = Position> {
        std::iter::successors(Some(from), move |position| self.neighbour(*position, direction))
    }

    /// The furthest row that is at most `lines` screen lines from `from`.
    fn reach(&self, from: Position, direction: Direction, lines: usize) -> Position {
        let mut used = 0;
        let within = self.walk(from, direction).skip(1).take_while(|position| {
            used += self.row_height(*position);
            used <= lines
        });
        within.last().unwrap_or(from)
    }

    /// The rows that are at least partly on screen.
    pub(super) fn on_screen(&self) -> impl Iterator<Item = Position> {
        let mut used = 0;
        self.walk(self.top, Forward).take_while(move |position| {
            let starts_in_view = used < self.height();
            used += if starts_in_view { self.row_height(*position) } else { 0 };
            starts_in_view
        })
    }

    /// How many screen lines are above the cursor.
    pub(super) fn cursor_offset(&self) -> usize {
        self.on_screen().take_while(|position| *position < self.cursor).map(|position| self.row_height(position)).sum()
    }

    fn keep_cursor_in_view(&mut self) {
        let room = self.height().saturating_sub(self.row_height(self.cursor));
        let below = self.walk(self.cursor, Forward).skip(1).take(MARGIN.min(room / 4)).count();
        self.top = self.top.min(self.cursor).max(self.reach(self.cursor, Backward, room - below));
    }

    pub(super) fn jump_to(&mut self, position: Position, lines_above: usize) {
        self.top = self.reach(position, Backward, lines_above);
        self.cursor = position;
        self.keep_cursor_in_view();
    }

    /// Makes a change to the rows, after which the cursor is on the same thing, at the same height.
    pub(super) fn rearrange(&mut self, change: impl FnOnce(&mut Self)) {
        let path = self.path().map(str::to_owned);
        let row = self.row(self.cursor).clone();
        let offset = self.cursor_offset();
        change(self);
        if !self.is_pinned {
            return self.jump_to(Position::default(), 0);
        }
        let by_name = |path: &String| {
            let renamed = || {
                self.sections
                    .iter()
                    .position(|section| section.entry.as_ref().is_some_and(|entry| entry.base_path() == path))
            };
            self.section_of.get(path).copied().or_else(renamed)
        };
        let section = path.as_ref().and_then(by_name).unwrap_or(self.cursor.section.min(self.sections.len() - 1));
        let rows = self.sections[section].rows();
        let found = match &row {
            Row::Card { id, .. } => self.find_card(id),
            Row::Code(code) => self.sections[section].row_near(code.line.source()).map(|row| Position { section, row }),
            // A gap that has been opened in part is still the thing to stay on.
            Row::Gap(lines) => {
                let overlaps =
                    |other: &Row| matches!(other, Row::Gap(rest) if rest.start < lines.end && lines.start < rest.end);
                let near = || self.sections[section].row_near((Side::Right, lines.start));
                rows.iter().position(overlaps).or_else(near).map(|row| Position { section, row })
            }
            _ => rows.iter().position(|other| *other == row).map(|row| Position { section, row }),
        };
        let is_loaded = self.sections[section].missing().is_none();
        let nearest = Position { section, row: self.cursor.row.min(rows.len() - 1) };
        match (found, self.arrival, &row) {
            (Some(position), ..) => self.jump_to(position, offset),
            (None, Some(Arrival::End), _) => self.jump_to(self.last_of(section), offset),
            (None, None, Row::Code(code)) if !is_loaded && self.sections[section].path() == path.as_deref() => {
                self.arrival = Some(Arrival::Line(code.line.source().0, code.line.source().1));
                self.jump_to(nearest, 0);
            }
            _ => self.jump_to(nearest, offset),
        }
        if is_loaded && matches!(self.arrival, Some(Arrival::Line(..))) {
            self.arrive(section);
        }
    }

    pub fn resize(&mut self, area: Rect) {
        if std::mem::replace(&mut self.view, widgets::inside(area)) != self.view {
            self.keep_cursor_in_view();
        }
    }

    pub fn pin_cursor(&mut self) {
        self.is_pinned = true;
        self.arrival = None;
    }

    pub fn step(&mut self, direction: Direction) {
        self.cursor = self.neighbour(self.cursor, direction).unwrap_or(self.cursor);
        self.arrival = (direction == Backward).then_some(Arrival::End);
        if direction == Backward {
            self.top = self.top.min(self.reach(self.cursor, Backward, MARGIN));
        }
        self.keep_cursor_in_view();
    }

    pub fn page(&mut self, direction: Direction) {
        let next = self.neighbour(self.cursor, direction).unwrap_or(self.cursor);
        let offset = self.cursor_offset().max(MARGIN);
        self.arrival = (direction == Backward).then_some(Arrival::End);
        self.jump_to(self.reach(next, direction, (self.height() / 2).saturating_sub(1)), offset);
    }

    /// Moves the view by one row. The cursor moves only to stay on screen.
    pub fn scroll(&mut self, direction: Direction) {
        let last = self.last_of(self.sections.len() - 1);
        if direction == Forward
            && self.reach(last, Backward, self.height().saturating_sub(self.row_height(last))) <= self.top
        {
            return;
        }
        self.top = self.neighbour(self.top, direction).unwrap_or(self.top);
        let lowest = self.reach(self.top, Forward, self.height().saturating_sub(self.row_height(self.top) + MARGIN));
        self.cursor = match direction {
            Forward => self.cursor.max(self.reach(self.top, Forward, 1)),
            Backward => self.cursor.min(lowest),
        };
    }

    pub(super) fn place_cursor(&mut self, position: Position) {
        self.cursor = position;
        self.keep_cursor_in_view();
    }

    /// Puts the cursor on the row at this height of the screen.
    pub fn point_at(&mut self, y: u16) {
        let mut bottom = usize::from(self.view.y);
        let found = self.on_screen().find(|position| {
            bottom += self.row_height(*position);
            bottom > usize::from(y)
        });
        self.cursor = found.unwrap_or(self.cursor);
    }

    /// To the first of the next run of changed lines, or to a file that has yet to show whether it has one.
    pub fn step_hunk(&mut self, direction: Direction) {
        let is_changed = |position: Position| self.row(position).code().is_some_and(|code| code.is_changed);
        let is_stop = |position: &Position| {
            let mut above = self
                .walk(*position, Backward)
                .skip(1)
                .filter(|above| !matches!(self.row(*above), Row::Card { .. } | Row::Thread(_)));
            *self.row(*position) == Row::Note || (is_changed(*position) && !above.next().is_some_and(is_changed))
        };
        let stop = self.walk(self.cursor, direction).skip(1).find(is_stop);
        if let Some(position) = stop {
            self.jump_to(position, self.height() / 4);
        }
    }

    pub fn pan(&mut self, direction: Direction) {
        self.pan = if direction == Forward { self.pan + PAN_STEP } else { self.pan.saturating_sub(PAN_STEP) };
    }

    /// To the start or the end of the whole change.
    pub fn jump(&mut self, direction: Direction) {
        self.arrival = (direction == Forward).then_some(Arrival::End);
        self.jump_to(
            if direction == Forward { self.last_of(self.sections.len() - 1) } else { Position::default() },
            self.height(),
        );
    }

    pub(super) fn go_to_file(&mut self, section: usize) {
        self.pan = 0;
        self.jump_to(Position { section, row: 0 }, 0);
    }

    pub fn step_file(&mut self, direction: Direction) {
        if let Some(section) = direction.step(self.cursor.section).filter(|section| *section < self.sections.len()) {
            self.go_to_file(section);
        } else if direction == Backward {
            self.go_to_file(0);
        }
    }

    pub fn go_to_next_unviewed(&mut self) {
        let is_unviewed = |index: &usize| self.sections[*index].path().is_some_and(|path| !self.is_viewed(path));
        let mut others = (self.cursor.section + 1..self.sections.len()).chain(0..self.cursor.section);
        if let Some(section) = others.find(is_unviewed) {
            self.go_to_file(section);
        }
    }

    /// The card of the group that `id` is in. Its lead may have changed since `id` was shown.
    fn find_card(&self, id: &NodeId) -> Option<Position> {
        let item = self.review.as_ref()?.item(id)?;
        let section = item.path().and_then(|path| self.section_of.get(path)).copied().unwrap_or(self.section_of.len());
        let row = self.sections.get(section)?.rows().iter().position(|row| row.card() == Some(item.id()))?;
        Some(Position { section, row })
    }

    /// Shows a card with the code that it is about above it.
    fn go_to_card(&mut self, position: Position) {
        self.pan = 0;
        self.jump_to(position, self.height() * 2 / 5);
    }

    pub fn go_to_finding(&mut self, id: &NodeId) {
        if let Some(position) = self.find_card(id) {
            self.go_to_card(position);
        }
    }

    /// Goes to the next open finding or thread in reading order, round the end if need be. False if there is none.
    pub fn step_finding(&mut self, direction: Direction) -> bool {
        let Some(review) = &self.review else { return false };
        let is_stop = |id: &NodeId| review.item(id).is_some_and(|item| self.filter.is_stop(item));
        let is_open_thread = |row: &Row| {
            let is_open = |id| review.space.conversation.thread(id).is_some_and(|thread| !thread.is_resolved);
            matches!(row, Row::Thread(id) if is_open(*id) && !self.filter.is_filtering())
        };
        let count = self.sections.len();
        let here = self.cursor;
        let in_section = |step: usize| {
            let section = (here.section + if direction == Forward { step } else { count - step }) % count;
            let content = Some(&self.sections[section])
                .filter(|content| !content.threads.is_empty() || content.cards.iter().any(|card| is_stop(card.id())))?;
            let rows = content
                .rows()
                .iter()
                .enumerate()
                .filter(|(_, row)| row.card().is_some_and(is_stop) || is_open_thread(row));
            let mut stops = rows.map(|(row, _)| Position { section, row });
            match direction {
                Forward => stops.find(|stop| step > 0 || *stop > here),
                Backward => stops.rfind(|stop| step > 0 || *stop < here),
            }
        };
        (0..=count).find_map(in_section).map(|position| self.go_to_card(position)).is_some()
    }
}
