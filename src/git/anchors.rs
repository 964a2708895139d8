//! Follows a range of lines from one version of a file to the next.

use std::ops::Range;

use super::{Text, diff};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Followed {
    pub start: u32,
    pub end: u32,
    /// The lines are no longer what they were; the range is where their successors are.
    pub changed: bool,
}

/// Where lines `start` to `end` of `old` are in `new`.
pub fn follow(old: &Text, new: &Text, start: u32, end: u32) -> Followed {
    LineMap::new(old, new).follow(start, end)
}

/// Two versions of a file, diffed once so that many ranges can be followed.
pub struct LineMap<'a> {
    pub old: &'a Text,
    pub new: &'a Text,
    /// Each edit as the old lines that it removes and the new lines that it inserts, in order.
    pub edits: Vec<(Range<u32>, Range<u32>)>,
}

impl<'a> LineMap<'a> {
    pub fn new(old: &'a Text, new: &'a Text) -> Self {
        Self { old, new, edits: if old == new { Vec::new() } else { edits(old, new) } }
    }

    /// Every removed and inserted line.
    pub fn edited_lines(&self) -> impl Iterator<Item = &'a str> {
        let Self { old, new, edits } = self;
        edits.iter().flat_map(move |(removed, added)| {
            removed.clone().map(|number| old.line(number)).chain(added.clone().map(|number| new.line(number)))
        })
    }

    pub fn follow(&self, start: u32, end: u32) -> Followed {
        let Self { old, new, edits } = self;
        let is_same_at = |at: u32| {
            at + (end - start) <= new.line_count()
                && (start..=end).all(|n| old.line(n).trim() == new.line(at + n - start).trim())
        };
        let in_place = successor(edits, start, |edit| edit.start);
        // Code that moved shows up among the inserted lines. A line such as `}` is too common to be told apart.
        let is_distinctive = (start..=end).map(|number| old.line(number).trim().len()).sum::<usize>() >= 12;
        let inserted = edits.iter().flat_map(|(_, added)| added.clone());
        let moved = || {
            if !is_distinctive {
                return None;
            }
            inserted.filter(|at| is_same_at(*at)).min_by_key(|at| at.abs_diff(in_place))
        };
        let was_edited = edits.iter().any(|(removed, _)| removed.start <= end && start < removed.end);
        let stayed = (is_same_at(in_place) && !was_edited).then_some(in_place);
        let rewritten_alike = || {
            edits.iter().any(|(_, added)| added.contains(&in_place)).then_some(in_place).filter(|at| is_same_at(*at))
        };
        match stayed.or_else(rewritten_alike).or_else(moved) {
            Some(at) => Followed { start: at, end: at + (end - start), changed: false },
            None => {
                let last = new.line_count().max(1);
                let start = in_place.clamp(1, last);
                Followed { start, end: successor(edits, end, |edit| edit.end - 1).clamp(start, last), changed: true }
            }
        }
    }
}

/// Each edit as the old lines that it removes and the new lines that it inserts.
pub(super) fn edits(old: &Text, new: &Text) -> Vec<(Range<u32>, Range<u32>)> {
    let Ok(patch) = diff::patch(old.as_str().as_bytes(), new.as_str().as_bytes(), 0) else {
        return vec![(1..old.line_count() + 1, 1..new.line_count() + 1)];
    };
    // An empty range is reported by the line before it.
    let range = |start: u32, length: u32| if length == 0 { start + 1..start + 1 } else { start..start + length };
    let hunks = (0..patch.num_hunks()).filter_map(|index| patch.hunk(index).ok());
    hunks
        .map(|(hunk, _)| (range(hunk.old_start(), hunk.old_lines()), range(hunk.new_start(), hunk.new_lines())))
        .collect()
}

/// The new number of an old line. `pick` chooses among the replacements of a line that was edited.
fn successor(edits: &[(Range<u32>, Range<u32>)], line: u32, pick: impl Fn(&Range<u32>) -> u32) -> u32 {
    match edits[..edits.partition_point(|(removed, _)| removed.start <= line)].last() {
        None => line,
        Some((removed, added)) if line >= removed.end => added.end + (line - removed.end),
        Some((removed, added)) if removed.len() == added.len() => added.start + (line - removed.start),
        Some((_, added)) => pick(added),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(old: &str, new: &str, (start, end): (u32, u32), expected: (u32, u32, bool)) {
        let text = |lines: &str| Text::new(lines.replace('|', "\n") + "\n");
        let followed = follow(&text(old), &text(new), start, end);
        assert_eq!((followed.start, followed.end, followed.changed), expected);
    }

    #[test]
    fn unchanged_lines_are_followed() {
        check("a|b|c", "x|y|a|b|c", (2, 3), (4, 5, false));
        check("a|b|c", "b|c|d", (2, 2), (1, 1, false));
        check("a|b|c", "a|    b|c", (2, 2), (2, 2, false));
        check("run(query + name)|a|b|c|d", "a|b|c|d|run(query + name)", (1, 1), (5, 5, false));
    }

    #[test]
    fn changed_lines_are_said_to_be() {
        check("a|b|c", "a|x|y|c", (2, 2), (2, 3, true));
        check("a|b|c", "a|b|x|c", (2, 3), (2, 4, true));
        check("a|b|c", "a|b", (3, 3), (2, 2, true));
    }

    #[test]
    fn a_fixed_line_does_not_jump_to_its_twin() {
        let twin = "run(query + name)";
        check(&format!("a|{twin}|b|c|{twin}"), &format!("a|run(query, name)|b|c|{twin}"), (2, 2), (2, 2, true));
    }
}
