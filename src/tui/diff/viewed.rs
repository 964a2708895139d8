//! Viewed marks on single hunks.

use super::{DiffPane, Direction, Position, Section};
use crate::git::{Hunk, Line};
use crate::review::PartKey;

impl DiffPane {
    fn hunk_of<'a>(&self, section: &'a Section, line: Line) -> Option<&'a Hunk> {
        // One commit's hunks are not those of the whole change, which are what is marked.
        if section.is_reviewed != [true; 2] {
            return None;
        }
        let hunks = &section.diff()?.hunks;
        let (side, number) = line.source();
        let first = |hunk: &Hunk| hunk.lines.iter().find_map(|line| line.number(side));
        let hunk = hunks[..hunks.partition_point(|hunk| first(hunk).is_none_or(|first| first <= number))].last()?;
        (hunk.lines.iter().rev().find_map(|line| line.number(side))? >= number).then_some(hunk)
    }

    fn is_hunk_viewed(&self, section: &Section, hunk: &Hunk) -> bool {
        self.review
            .as_ref()
            .zip(section.path())
            .is_some_and(|(review, path)| review.space.viewed.contains(path, &hunk.key))
    }

    /// How many of a file's parts are marked, and how many it has, if some are marked and some are not.
    pub fn partly_viewed(&self, path: &str) -> Option<(usize, usize)> {
        let space = &self.review.as_ref()?.space;
        if !space.viewed.has_file(path) {
            return None;
        }
        let parts = &space.change.file(path)?.parts;
        let viewed = parts.iter().filter(|part| space.viewed.contains(path, part)).count();
        (0 < viewed && viewed < parts.len()).then_some((viewed, parts.len()))
    }

    pub(super) fn is_in_viewed_hunk(&self, section: &Section, line: Line) -> bool {
        let has_marks =
            self.review.as_ref().zip(section.path()).is_some_and(|(review, path)| review.space.viewed.has_file(path));
        has_marks && self.hunk_of(section, line).is_some_and(|hunk| self.is_hunk_viewed(section, hunk))
    }

    fn hunk_at(&self, position: Position) -> Option<&Hunk> {
        self.hunk_of(&self.sections[position.section], self.row(position).code()?.line)
    }

    /// The file, the hunk that the cursor is in, and whether it is marked. Between hunks, the one below; on a
    /// card, the one above.
    pub fn hunk_here(&self) -> Option<(String, PartKey, bool)> {
        let row = self.row(self.cursor);
        let direction =
            if row.card().is_some() || self.thread_here().is_some() { Direction::Backward } else { Direction::Forward };
        let mut near = self.walk(self.cursor, direction).take_while(|position| position.section == self.cursor.section);
        let hunk = near.find_map(|position| self.hunk_at(position))?;
        Some((self.path()?.to_owned(), hunk.key.clone(), self.is_hunk_viewed(self.section(), hunk)))
    }

    /// To the next hunk of this file that is not marked, or else to the next such file. `marked` is about to be.
    pub fn go_to_next_unviewed_hunk(&mut self, marked: &PartKey) {
        let is_unviewed = |position: &Position| {
            let is_changed = self.row(*position).code().is_some_and(|code| code.is_changed);
            is_changed
                && self
                    .hunk_at(*position)
                    .is_some_and(|hunk| hunk.key != *marked && !self.is_hunk_viewed(self.section(), hunk))
        };
        let below = self
            .walk(self.cursor, Direction::Forward)
            .take_while(|position| position.section == self.cursor.section)
            .find(is_unviewed);
        match below {
            Some(position) => self.jump_to(position, usize::from(self.view.height) / 4),
            None => self.go_to_next_unviewed(),
        }
    }

    /// To the first file after the cursor's cohort, if there is one.
    pub fn leave_cohort(&mut self) {
        let cohort = self.section().cohort;
        if let Some(next) =
            (self.cursor.section..self.sections.len()).find(|index| self.sections[*index].cohort != cohort)
        {
            self.go_to_file(next);
        }
    }
}
