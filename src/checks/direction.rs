//! Unicode controls that make code read differently from how it runs.

use super::Diagnostic;
use super::diagnostic::bug;
use crate::git::FileDiff;
use crate::paths;
use crate::review::{Category, Priority};

const MAX_PER_FILE: usize = 5;

fn opens(character: char) -> bool {
    matches!(character, '\u{202a}' | '\u{202b}' | '\u{202d}' | '\u{202e}' | '\u{2066}'..='\u{2068}')
}

fn closes(character: char) -> bool {
    matches!(character, '\u{202c}' | '\u{2069}')
}

/// Hebrew, Arabic and their neighbours, whose text has honest need of these controls.
fn is_right_to_left(character: char) -> bool {
    matches!(character, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}')
}

pub fn check(path: &str, diff: &FileDiff) -> Vec<Diagnostic> {
    // Tests of parsers keep such text as data.
    if paths::is_test(path) && crate::graph::Language::of_path(path).is_none() {
        return Vec::new();
    }
    let is_prose = paths::is_documentation(path)
        || [".po", ".xlf", ".arb", ".ftl", ".strings"].iter().any(|ending| path.ends_with(ending));
    let diagnostic = |number: u32| {
        let line = Some(diff.new.line(number)).filter(|line| !line.is_ascii())?;
        let control = line.chars().find(|character| opens(*character))?;
        let is_closed = line.matches(opens).count() == line.matches(closes).count();
        if (is_prose || is_closed) && line.contains(is_right_to_left) || diff.old.as_str().contains(line) {
            return None;
        }
        let body = format!(
            "U+{:04X} reorders the text around it, so this line can show a reviewer one thing and give the compiler \
             another. Remove it, or write it as an escape.",
            u32::from(control)
        );
        let priority = if is_prose || paths::is_test(path) { Priority::P2 } else { Priority::P1 };
        let finding = bug(priority, Category::Security, 0.9, "A hidden character changes the direction of text", body);
        Some(Diagnostic::new("direction-control", line, finding.at(path, number, number)))
    };
    diff.added_lines().filter_map(diagnostic).take(MAX_PER_FILE).collect()
}
