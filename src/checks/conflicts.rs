//! Merge conflict markers that were left in a file.

use super::Diagnostic;
use super::diagnostic::bug;
use crate::git::FileDiff;
use crate::paths;
use crate::review::{Category, Finding, Priority};

const MARKER_LENGTH: usize = 7;

fn is_marker(line: &str, symbol: char) -> bool {
    let rest = line.trim_start_matches(symbol);
    // A bare run of `<` or `>` is as likely decoration; git always writes a label after it.
    line.len() - rest.len() == MARKER_LENGTH && rest.starts_with(' ') && rest.contains(char::is_alphanumeric)
}

/// One finding per conflict that has an added marker. `=======` alone proves nothing: it also underlines headings.
pub fn check(path: &str, diff: &FileDiff) -> Vec<Diagnostic> {
    // Tests of merge tools keep conflicts as data.
    if paths::is_test(path) && ["fixture", "testdata", "conflict"].iter().any(|word| path.to_lowercase().contains(word))
    {
        return Vec::new();
    }
    let text = &diff.new;
    let is_markdown = paths::has_extension(path, paths::MARKDOWN);
    let mut conflicts: Vec<(u32, u32)> = Vec::new();
    let mut is_open = false;
    for number in diff.added_lines() {
        let opens = is_marker(text.line(number), '<');
        let closes = is_marker(text.line(number), '>');
        let is_quoted =
            || (1..number).filter(|above| text.line(*above).trim_start().starts_with("```")).count() % 2 == 1;
        if !(opens || closes) || (is_markdown && is_quoted()) {
            continue;
        }
        match conflicts.last_mut() {
            Some((_, end)) if closes && is_open => *end = number,
            _ => conflicts.push((number, number)),
        }
        is_open = opens;
    }
    let diagnostic =
        |(start, end)| Diagnostic::new("conflict-marker", text.line(start), finding().at(path, start, end));
    conflicts.into_iter().map(diagnostic).collect()
}

fn finding() -> Finding {
    let body = "A merge was committed with its conflict unresolved, so whatever reads this file meets the markers as \
                content. Choose what should stay and remove them.";
    bug(Priority::P0, Category::Correctness, 0.95, "Merge conflict markers are left in the file", body)
}
