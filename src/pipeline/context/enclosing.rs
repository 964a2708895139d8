//! Widens a diff's hunks to the functions that they are in, which a seat would otherwise spend a turn asking for.

use crate::git::{FileDiff, Hunk, Line};
use crate::graph::{Definition, DefinitionKind, Graph};

/// A hunk in a longer function gets only this many lines more on either side.
const MAX_LINES_ADDED: u32 = 20;

/// The first and the last line of the new file that the hunk shows.
fn extent(hunk: &Hunk) -> Option<(Line, Line)> {
    let mut unchanged = hunk.lines.iter().copied().filter(|line| line.old.is_some() && line.new.is_some());
    let first = unchanged.next()?;
    Some((first, unchanged.next_back().unwrap_or(first)))
}

/// The first and the last line of the innermost functions that the hunk edits.
fn edited_functions(hunk: &Hunk, scopes: &[&Definition]) -> Option<(u32, u32)> {
    let mut span: Option<(u32, u32)> = None;
    let mut position = hunk.lines.iter().find_map(|line| line.new)?;
    for line in &hunk.lines {
        position = line.new.unwrap_or(position);
        if line.old.is_some() && line.new.is_some() {
            continue;
        }
        let started = scopes.partition_point(|scope| scope.line <= position);
        if let Some(scope) = scopes[..started].iter().rev().take(50).find(|scope| position <= scope.end_line) {
            span =
                Some(span.map_or((scope.line, scope.end_line), |(start, end)| {
                    (start.min(scope.line), end.max(scope.end_line))
                }));
        }
    }
    span
}

/// The unchanged line that is `offset` lines from the unchanged line `from`.
fn shifted(from: Line, offset: i64) -> Line {
    let shift = |number: Option<u32>| number.and_then(|number| u32::try_from(i64::from(number) + offset).ok());
    Line { old: shift(from.old), new: shift(from.new) }
}

/// The hunks keep their keys, and never overlap.
pub fn with_enclosing_functions(graph: &Graph, path: &str, mut diff: FileDiff) -> FileDiff {
    if diff.hunks.is_empty() || diff.old.line_count() == 0 {
        return diff;
    }
    let Some(file) = graph.find_file(path) else { return diff };
    let mut scopes: Vec<&Definition> = graph.definitions_in(file).map(|(_, definition)| definition).collect();
    scopes.retain(|scope| scope.kind == DefinitionKind::Function && scope.end_line > scope.line);
    let starts: Vec<Option<u32>> = diff.hunks.iter().map(|hunk| hunk.lines.iter().find_map(|line| line.new)).collect();
    let mut shown_to = 0;
    for (index, hunk) in diff.hunks.iter_mut().enumerate() {
        if let Some(((first, last), (start, end))) = extent(hunk).zip(edited_functions(hunk, &scopes)) {
            if let Some(top) = first.new
                && hunk.lines.first() == Some(&first)
            {
                let above = top.saturating_sub(start.max(shown_to + 1)).min(MAX_LINES_ADDED);
                hunk.lines.splice(..0, (1..=above).rev().map(|offset| shifted(first, -i64::from(offset))));
            }
            if let Some(bottom) = last.new
                && hunk.lines.last() == Some(&last)
            {
                let next_hunk = starts.get(index + 1).copied().flatten().unwrap_or(diff.new.line_count() + 1);
                let below = end.min(next_hunk - 1).saturating_sub(bottom).min(MAX_LINES_ADDED);
                hunk.lines.extend((1..=below).map(|offset| shifted(last, i64::from(offset))));
            }
        }
        shown_to = hunk.lines.iter().rev().find_map(|line| line.new).unwrap_or(shown_to);
    }
    diff
}
