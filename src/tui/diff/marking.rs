//! A range of lines, from where marking began to the cursor.

use super::DiffPane;
use crate::review::{Anchor, Excerpt, Side};

impl DiffPane {
    pub fn is_marking(&self) -> bool {
        self.mark.as_ref().is_some_and(|(path, _)| Some(path.as_str()) == self.path())
    }

    pub fn stop_marking(&mut self) {
        self.mark = None;
    }

    pub fn toggle_marking(&mut self) {
        let start = if self.is_marking() { None } else { self.path().zip(self.row(self.cursor).code()) };
        self.mark = start.map(|(path, code)| (path.to_owned(), code.line.source()));
    }

    /// Without a mark, the cursor's line. It is in the new file unless all of it was removed.
    pub fn marked_lines(&self) -> Option<Anchor<'_>> {
        let path = self.path()?;
        let section = self.section();
        let from = match &self.mark {
            Some((_, line)) if self.is_marking() => section.row_near(*line),
            _ => None,
        };
        let from = from.unwrap_or(self.cursor.row);
        let to = self.cursor.row;
        [Side::Right, Side::Left].into_iter().find_map(|side| {
            let mut numbers = section.rows()[from.min(to)..=from.max(to)].iter().filter_map(|row| row.number(side));
            let start = numbers.next()?;
            Some(Anchor { path, side, start, end: numbers.next_back().unwrap_or(start) })
        })
    }

    /// The marked lines with their text, as it is shown.
    pub fn marked_excerpt(&self) -> Option<(Anchor<'_>, Excerpt)> {
        let lines = self.marked_lines()?;
        Some((lines, self.section().diff()?.text(lines.side).excerpt(lines.start, lines.end)?))
    }

    pub fn shows_all_of_file(&self) -> bool {
        self.section().is_reviewed == [true; 2]
    }

    /// Whether that side of the cursor's file is the text that was reviewed, and not that of one commit.
    pub fn shows_reviewed(&self, side: Side) -> bool {
        self.section().is_reviewed[side as usize]
    }
}
