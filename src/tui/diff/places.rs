//! Going to a place in the code: a match, a definition, the other end of a move.

use regex::Regex;

use super::rows::CONTEXT;
use super::{Arrival, DiffPane, Direction, Position, Row, Section};
use crate::analysis::{Place, navigation};
use crate::git::{Blob, Entry, Move};
use crate::review::Side;

impl DiffPane {
    /// The cursor's line, or else the nearest one above it, or else below.
    pub fn line_here(&self) -> Option<(Side, u32)> {
        let (above, below) = self.section().rows().split_at(self.cursor.row + 1);
        above.iter().rev().chain(below).find_map(Row::code).map(|code| code.line.source())
    }

    pub fn here(&self) -> Option<Place> {
        let (side, line) = if self.cursor.row > 0 { self.line_here().unzip() } else { (None, None) };
        let unchanged = if self.section().cohort.is_none() { self.section().entry.clone() } else { None };
        Some(Place { path: self.path()?.to_owned(), side: side.unwrap_or_default(), line, unchanged })
    }

    /// The cursor's file as the change leaves it, unless it deletes it, and the nearest line there.
    pub fn file_here(&self) -> Option<(String, Blob, u32)> {
        let section = self.section();
        let (above, below) = self.section().rows().split_at(self.cursor.row + 1);
        let (side, blob) = [Side::Right, Side::Left].into_iter().find_map(|side| Some((side, section.blob(side)?)))?;
        let line = above.iter().rev().chain(below).find_map(|row| row.number(side));
        Some((section.path()?.to_owned(), blob, line.unwrap_or(1)))
    }

    pub fn go_to(&mut self, place: Place) {
        let visited = place.unchanged.filter(|entry| !self.outline.entries.contains_key(&entry.path));
        if visited != self.visited && (visited.is_some() || self.outline.entries.contains_key(&place.path)) {
            self.visited = visited;
            self.cursor = Position::default();
            self.top = Position::default();
            self.build_sections();
        }
        let Some(&section) = self.section_of.get(&place.path) else { return };
        self.arrival = place.line.map(|line| Arrival::Line(place.side, line));
        if self.arrival.is_none() || self.sections[section].diff().is_none() {
            return self.go_to_file(section);
        }
        self.arrive(section);
    }

    /// Goes to the line that is waited for, showing it first if it is hidden.
    pub(super) fn arrive(&mut self, index: usize) {
        let Some(Arrival::Line(side, number)) = self.arrival.take() else { return };
        let section = &mut self.sections[index];
        let last = section.diff().map_or(1, |diff| diff.text(side).line_count());
        let number = number.clamp(1, last.max(1));
        let is_shown = !section.is_folded && section.rows().iter().any(|row| row.number(side) == Some(number));
        if !is_shown {
            let around = (side == Side::Right).then(|| number.saturating_sub(CONTEXT)..number + 4 * CONTEXT);
            section.edit(|section| section.is_folded = false);
            section.revealed.extend(around);
        }
        let position = Position { section: index, row: section.row_near((side, number)).unwrap_or(0) };
        self.pan = 0;
        if is_shown && self.on_screen().any(|shown| shown == position) {
            self.place_cursor(position);
        } else {
            self.jump_to(position, usize::from(self.view.height) * 2 / 5);
        }
    }

    pub(super) fn move_at(&self, section: &Section, (side, number): (Side, u32)) -> Option<&Move> {
        let moves = self.moves.get(section.path()?)?;
        moves.iter().find(|moved| moved.side == side && (moved.start..=moved.end).contains(&number))
    }

    /// Where the cursor's line was moved to, or from.
    pub fn other_end(&self) -> Option<Place> {
        let line = self.row(self.cursor).code().filter(|code| code.is_changed)?.line;
        [(Side::Right, Side::Left), (Side::Left, Side::Right)].into_iter().find_map(|(side, other)| {
            let number = line.number(side)?;
            let moved = self.move_at(self.section(), (side, number))?;
            Some(Place::new(&moved.other_path, (other, moved.other_start + (number - moved.start))))
        })
    }

    /// The nearest of `matches`, which are in the cursor's file and in order, that lies beyond the cursor's row.
    fn match_from_cursor(&self, matches: &[(Side, u32)], direction: Direction) -> Option<(Side, u32)> {
        let rows = self.section().rows();
        let number = |row: &Row, side: Side| match row {
            Row::Gap(lines) if side == Side::Right => Some(lines.start),
            row => row.number(side),
        };
        // On a gap, the lines that it hides are still ahead.
        let skipped = usize::from(direction == Direction::Forward && rows[self.cursor.row].code().is_some());
        let ahead = &rows[self.cursor.row + skipped..];
        let first = [Side::Left, Side::Right].map(|side| ahead.iter().find_map(|row| number(row, side)));
        let is_ahead = |(side, line): &(Side, u32)| first[*side as usize].is_some_and(|first| *line >= first);
        match direction {
            Direction::Forward => matches.iter().copied().find(is_ahead),
            Direction::Backward => matches.iter().copied().rfind(|found| !is_ahead(found)),
        }
    }

    /// The next match in the files that are loaded, round the end if need be, and the files on the way that are not.
    pub fn seek(&self, pattern: &Regex, direction: Direction) -> (Option<Place>, Vec<Entry>) {
        let count = self.sections.len();
        let here = self.cursor;
        let mut unloaded = Vec::new();
        for step in 0..=count {
            let is_forward = direction == Direction::Forward;
            let section = &self.sections[(here.section + if is_forward { step } else { count - step }) % count];
            let (Some(entry), Some(diff), false) = (&section.entry, section.diff(), section.is_folded) else {
                if step < count
                    && let Some(entry) = &section.entry
                {
                    unloaded.push(entry.clone());
                }
                continue;
            };
            let matches = navigation::matching_lines(diff, pattern);
            let found = match (step, is_forward) {
                (0, _) => self.match_from_cursor(&matches, direction),
                (_, true) => matches.first().copied(),
                (_, false) => matches.last().copied(),
            };
            if let Some(line) = found {
                let unchanged = section.cohort.is_none().then(|| entry.clone());
                return (Some(Place { unchanged, ..Place::new(&entry.path, line) }), unloaded);
            }
        }
        (None, unloaded)
    }
}
