//! Where in a file a forge will take a comment: only on the rows of its own hunks.

use crate::git::{FileDiff, Line, LineKind};
use crate::redact;
use crate::review::{Anchor, Side};

#[derive(Debug, Clone, Default)]
pub struct Patch {
    hunks: Vec<Vec<(Line, String)>>,
}

/// One row of a hunk, and where each side's count of lines stands at it.
pub struct Row {
    pub line: Line,
    /// For an added row, the number of the old line that comes next. In a new file it is 0.
    pub old_counter: u32,
    pub new_counter: u32,
}

/// The rows of one hunk that an anchor covers.
#[derive(Debug, Clone, PartialEq)]
pub struct Placement {
    pub side: Side,
    pub start: u32,
    pub end: u32,
    /// Their text, each with its carriage return if it has one.
    pub lines: Vec<String>,
    pub is_narrowed: bool,
    /// A suggestion replaces exactly these rows, so they must be the whole anchor, with no deleted row among them.
    pub takes_suggestion: bool,
}

impl Placement {
    /// For a forge that has no ranges.
    pub fn narrow_to_last_line(&mut self) {
        if self.start < self.end {
            self.start = self.end;
            self.lines.drain(..self.lines.len().saturating_sub(1));
            self.is_narrowed = true;
            self.takes_suggestion = false;
        }
    }
}

impl Patch {
    /// Reads the `patch` of a pull request's file: hunks with no file header, so `---` is just a deleted line.
    pub fn parse(text: &str) -> Self {
        let mut hunks: Vec<Vec<(Line, String)>> = Vec::new();
        let mut old = 0;
        let mut new = 0;
        let take = |number: &mut u32| Some(std::mem::replace(number, number.saturating_add(1)));
        for row in text.split('\n') {
            let line = match row.bytes().next() {
                Some(b'@') => {
                    let mut starts =
                        row.split(' ').skip(1).map(|range| range.get(1..)?.split(',').next()?.parse().ok());
                    old = starts.next().flatten().unwrap_or(0);
                    new = starts.next().flatten().unwrap_or(0);
                    hunks.push(Vec::new());
                    continue;
                }
                Some(b' ') => Line { old: take(&mut old), new: take(&mut new) },
                Some(b'-') => Line { old: take(&mut old), new: None },
                Some(b'+') => Line { old: None, new: take(&mut new) },
                _ => continue,
            };
            if let Some(hunk) = hunks.last_mut() {
                hunk.push((line, row[1..].to_owned()));
            }
        }
        Self { hunks }
    }

    /// The hunk that has this line, and the line's place in it.
    fn locate(&self, side: Side, number: u32) -> Option<(&[(Line, String)], usize)> {
        let is_it = |(line, _): &(Line, String)| line.number(side) == Some(number);
        self.hunks.iter().find_map(|hunk| Some((hunk.as_slice(), hunk.iter().position(is_it)?)))
    }

    pub fn row(&self, side: Side, number: u32) -> Option<Row> {
        let (hunk, index) = self.locate(side, number)?;
        let counter = |side| {
            let next = hunk[index..].iter().find_map(|(line, _)| line.number(side));
            let previous = hunk[..index].iter().rev().find_map(|(line, _)| line.number(side));
            next.or(previous.map(|number| number.saturating_add(1))).unwrap_or(0)
        };
        Some(Row { line: hunk[index].0, old_counter: counter(Side::Left), new_counter: counter(Side::Right) })
    }

    /// The rows of a hunk as far as this line, each with its sign. Empty if no hunk has the line.
    pub fn hunk_up_to(&self, side: Side, number: u32) -> String {
        let Some((hunk, index)) = self.locate(side, number) else { return String::new() };
        let mut rows = String::new();
        for (line, text) in &hunk[..=index] {
            let sign = match line.kind() {
                LineKind::Added => '+',
                LineKind::Removed => '-',
                LineKind::Context => ' ',
            };
            rows.push_str(&format!("{sign}{text}\n"));
        }
        rows
    }

    /// Whether some hunk has lines like these, one after another, on that side.
    pub fn holds(&self, side: Side, lines: &[String]) -> bool {
        self.hunks.iter().any(|hunk| {
            let own: Vec<&str> =
                hunk.iter().filter(|(line, _)| line.number(side).is_some()).map(|(_, text)| text.as_str()).collect();
            own.windows(lines.len().max(1))
                .any(|window| window.iter().zip(lines).all(|(now, then)| redact::is_masking_of(then, now)))
        })
    }

    /// Where the line with which `excerpt` ends is now. One that has moved must be told from its like by the line before
    /// it, or by being the only one.
    pub fn follow(&self, excerpt: &Self, side: Side) -> Option<u32> {
        fn rows(hunk: &[(Line, String)], side: Side) -> Vec<(u32, &str)> {
            hunk.iter().filter_map(|(line, text)| Some((line.number(side)?, text.as_str()))).collect()
        }
        let then = rows(excerpt.hunks.last()?, side);
        let (number, text) = *then.last()?;
        let mut candidates = Vec::new();
        for hunk in &self.hunks {
            let now = rows(hunk, side);
            for (index, row) in now.iter().enumerate().filter(|(_, row)| row.1 == text) {
                let pairs = now[..=index].iter().rev().zip(then.iter().rev());
                candidates.push((pairs.take_while(|(one, other)| one.1 == other.1).count(), row.0));
            }
        }
        let is_distinctive = candidates.len() == 1 && text.contains(char::is_alphanumeric);
        candidates.retain(|(alike, now)| *alike > 1 || *now == number || is_distinctive);
        let best = candidates.into_iter().max_by_key(|(alike, now)| (*alike, std::cmp::Reverse(now.abs_diff(number))));
        best.map(|(_, now)| now)
    }

    /// The hunk that holds most of the anchor, and the part of the anchor that is inside it.
    pub fn place(&self, anchor: &Anchor) -> Option<Placement> {
        let in_hunk = |hunk: &Vec<(Line, String)>| {
            let number = |(line, _): &(Line, String)| {
                line.number(anchor.side).filter(|n| (anchor.start..=anchor.end).contains(n))
            };
            let rows = &hunk[hunk.iter().position(|row| number(row).is_some())?
                ..=hunk.iter().rposition(|row| number(row).is_some())?];
            let start = number(rows.first()?)?;
            let end = number(rows.last()?)?;
            let is_narrowed = (start, end) != (anchor.start, anchor.end);
            Some(Placement {
                side: anchor.side,
                start,
                end,
                lines: rows.iter().filter(|row| number(row).is_some()).map(|(_, text)| text.clone()).collect(),
                is_narrowed,
                takes_suggestion: !is_narrowed && rows.iter().all(|(line, _)| line.new.is_some()),
            })
        };
        self.hunks.iter().filter_map(in_hunk).max_by_key(|placement| placement.lines.len())
    }
}

impl From<&FileDiff> for Patch {
    fn from(diff: &FileDiff) -> Self {
        let row = |line: &Line| {
            let (side, number) = line.source();
            (*line, diff.text(side).raw_line(number).trim_end_matches('\n').to_owned())
        };
        Self { hunks: diff.hunks.iter().map(|hunk| hunk.lines.iter().map(row).collect()).collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_followed_by_its_text_and_the_line_before() {
        let excerpt = Patch::parse("@@ -0,0 +1,2 @@\n+two()\n+}");
        let follow = |now| Patch::parse(now).follow(&excerpt, Side::Right);
        assert_eq!(follow("@@ -0,0 +1,4 @@\n+one()\n+}\n+two()\n+}"), Some(4));
        assert_eq!(follow("@@ -0,0 +7,2 @@\n+one()\n+}"), None);
    }

    #[test]
    fn a_range_narrowed_to_its_last_line_takes_no_suggestion() {
        let anchor = Anchor { path: "a.py", side: Side::Right, start: 1, end: 2 };
        let mut placement = Patch::parse("@@ -0,0 +1,2 @@\n+one\n+two").place(&anchor).unwrap();
        assert!(placement.takes_suggestion);
        placement.narrow_to_last_line();
        assert_eq!((placement.start, placement.end), (2, 2));
        assert_eq!(placement.lines, ["two"]);
        assert!(placement.is_narrowed && !placement.takes_suggestion);
    }
}
