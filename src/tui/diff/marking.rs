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
        self.marked_lines_on(Side::Right).or_else(|| self.marked_lines_on(Side::Left))
    }

    fn marked_lines_on(&self, side: Side) -> Option<Anchor<'_>> {
        let path = self.path()?;
        let section = self.section();
        let from = match &self.mark {
            Some((_, line)) if self.is_marking() => section.row_near(*line),
            _ => None,
        };
        let from = from.unwrap_or(self.cursor.row);
        let to = self.cursor.row;
        let mut numbers = section.rows()[from.min(to)..=from.max(to)].iter().filter_map(|row| row.number(side));
        let start = numbers.next()?;
        Some(Anchor { path, side, start, end: numbers.next_back().unwrap_or(start) })
    }

    /// The marked lines with their text, as it is shown.
    pub fn marked_excerpt(&self) -> Option<(Anchor<'_>, Excerpt)> {
        self.marked_excerpt_on(self.marked_lines()?.side)
    }

    /// Old lines go by the file that has them in the whole change, where one commit's rename may be no rename.
    pub fn marked_excerpt_on(&self, side: Side) -> Option<(Anchor<'_>, Excerpt)> {
        let mut lines = self.marked_lines_on(side)?;
        if side == Side::Left && self.whole.entries.get(lines.path).is_none_or(|entry| entry.old.is_none()) {
            lines.path = self.section().entry.as_ref()?.base_path();
        }
        Some((lines, self.section().diff()?.text(side).excerpt(lines.start, lines.end)?))
    }

    pub fn shows_all_of_file(&self) -> bool {
        self.section().is_reviewed == [true; 2]
    }

    /// Whether that side of the cursor's file is the text that was reviewed, and not that of one commit.
    pub fn shows_reviewed(&self, side: Side) -> bool {
        self.section().is_reviewed[side as usize]
    }
}
