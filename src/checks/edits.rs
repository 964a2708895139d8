//! Turns edits of byte ranges into whole replacement lines.

use std::ops::Range;

use crate::git::Text;
use crate::review::Finding;

/// Anchors `finding` on the lines that `edits` touch, with what those lines become. Edits that overlap or lie outside
/// the text leave it as it is.
pub fn with_replacement(finding: Finding, text: &Text, mut edits: Vec<(Range<usize>, String)>) -> Finding {
    edits.sort_by_key(|(range, _)| range.start);
    let apply = || {
        let first = &edits.first()?.0;
        let last = &edits.last()?.0;
        let start = text.line_at(first.start);
        let end = text.line_at(last.end.saturating_sub(1).max(last.start));
        let mut done = text.offset_of(start)?;
        let mut lines = String::new();
        for (range, inserted) in &edits {
            lines.extend([text.as_str().get(done..range.start)?, inserted]);
            done = range.end;
        }
        let rest = text.as_str().get(done..text.offset_of(end)? + text.raw_line(end).len())?;
        // An edit that takes the last newline away joins the next line on, which whole lines cannot say.
        let is_whole = !rest.is_empty() || lines.is_empty() || lines.ends_with('\n') || end == text.line_count();
        is_whole.then(|| (start, end, lines + rest))
    };
    match apply() {
        Some((start, end, lines)) => Finding {
            start_line: Some(start),
            end_line: Some(end),
            replacement: Some(lines.replace("\r\n", "\n")),
            ..finding
        },
        None => finding,
    }
}
