//! A range of lines, from where marking began to the cursor.

use super::{DiffPane, Row};
use crate::review::{Anchor, Side};

impl DiffPane {
    pub fn is_marking(&self) -> bool {
        self.mark.as_ref().is_some_and(|(path, _)| Some(path.as_str()) == self.path())
    }

    pub fn stop_marking(&mut self) {
        self.mark = None;
    }

    pub fn toggle_marking(&mut self) {
        self.mark = match (self.row(self.cursor), self.path()) {
            (Row::Line(line), Some(path)) if !self.is_marking() => Some((path.to_owned(), *line)),
            _ => None,
        };
    }

    /// Without a mark, the cursor's line. It is in the new file unless all of it was removed.
    pub fn marked_lines(&self) -> Option<Anchor<'_>> {
        let (path, rows) = (self.path()?, &self.sections[self.cursor.section].rows);
        let mark = self.mark.as_ref().filter(|_| self.is_marking());
        let from = mark.and_then(|(_, line)| rows.iter().position(|row| *row == Row::Line(*line)));
        let (from, to) = (from.unwrap_or(self.cursor.row), self.cursor.row);
        [Side::Right, Side::Left].into_iter().find_map(|side| {
            let number = |row: &Row| if let Row::Line(line) = row { line.number(side) } else { None };
            let mut numbers = rows[from.min(to)..=from.max(to)].iter().filter_map(number);
            let start = numbers.next()?;
            Some(Anchor { path, side, start, end: numbers.next_back().unwrap_or(start) })
        })
    }
}
