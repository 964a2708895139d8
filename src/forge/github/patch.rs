//! Where in a file GitHub will take a comment: only on the rows of its own hunks.

use crate::git::{FileDiff, Line};
use crate::redact;
use crate::review::{Anchor, Side};

#[derive(Debug, Clone, Default)]
pub struct Patch {
    hunks: Vec<Vec<(Line, String)>>,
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
    /// GitHub cannot apply a suggestion to a range that holds deleted rows.
    pub holds_deletions: bool,
}

impl Patch {
    /// Reads the `patch` of a pull request's file: hunks with no file header, so `---` is just a deleted line.
    pub fn parse(text: &str) -> Self {
        let mut hunks: Vec<Vec<(Line, String)>> = Vec::new();
        let (mut old, mut new) = (0, 0);
        let take = |number: &mut u32| Some(std::mem::replace(number, number.saturating_add(1)));
        for row in text.split('\n') {
            let line = match row.bytes().next() {
                Some(b'@') => {
                    let mut starts =
                        row.split(' ').skip(1).map(|range| range.get(1..)?.split(',').next()?.parse().ok());
                    (old, new) = (starts.next().flatten().unwrap_or(0), starts.next().flatten().unwrap_or(0));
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

    /// Whether some hunk has lines like these, one after another, on that side.
    pub fn holds(&self, side: Side, lines: &[String]) -> bool {
        self.hunks.iter().any(|hunk| {
            let own: Vec<&str> =
                hunk.iter().filter(|(line, _)| line.number(side).is_some()).map(|(_, text)| text.as_str()).collect();
            own.windows(lines.len().max(1))
                .any(|window| window.iter().zip(lines).all(|(now, then)| redact::is_masking_of(then, now)))
        })
    }

    /// The hunk that holds most of the anchor, and the part of the anchor that is inside it.
    pub fn place(&self, anchor: &Anchor) -> Option<Placement> {
        let in_hunk = |hunk: &Vec<(Line, String)>| {
            let number = |(line, _): &(Line, String)| {
                line.number(anchor.side).filter(|n| (anchor.start..=anchor.end).contains(n))
            };
            let rows = &hunk[hunk.iter().position(|row| number(row).is_some())?
                ..=hunk.iter().rposition(|row| number(row).is_some())?];
            let (start, end) = (number(rows.first()?)?, number(rows.last()?)?);
            Some(Placement {
                side: anchor.side,
                start,
                end,
                lines: rows.iter().filter(|row| number(row).is_some()).map(|(_, text)| text.clone()).collect(),
                is_narrowed: (start, end) != (anchor.start, anchor.end),
                holds_deletions: rows.iter().any(|(line, _)| line.new.is_none()),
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
