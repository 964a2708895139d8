//! Reports the flaws in the flow of strings that a change introduces.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::flow::{self, Flaw};
use super::matches::{MAX_MATCHES_PER_RULE_AND_FILE, is_in_test_module, squeeze};
use super::{line_hash, topics};
use crate::checks::Diagnostic;
use crate::git::FileDiff;
use crate::graph::{self, Parsed};

/// How much of an expression tells it from others.
const MAX_CODE_BYTES: usize = 4096;

fn code(source: &str, range: &Range<usize>) -> String {
    let text = source.get(range.clone()).unwrap_or_default();
    squeeze(&text[..text.floor_char_boundary(MAX_CODE_BYTES)])
}

/// What stays the same when the code is moved or formatted.
fn identity(source: &str, flaw: &Flaw) -> (&'static str, String, String) {
    (&flaw.topic.id, code(source, &flaw.built), code(source, &flaw.value))
}

pub fn check(path: &str, diff: &FileDiff, parsed: &Parsed) -> Vec<Diagnostic> {
    let topics = topics::with_flow(path, parsed.source);
    // The flow of strings is not modelled for these two.
    if topics.is_empty() || parsed.language.is_kotlin_or_swift() {
        return Vec::new();
    }
    let mut flaws = flow::flaws(parsed, &topics);
    if flaws.is_empty() {
        return Vec::new();
    }
    // The old text is followed too, since a change can make a flaw by only taking a check away.
    let mut old_counts: HashMap<_, usize> = HashMap::new();
    if let Ok(old) = graph::parse_code(parsed.language, diff.old.as_str()) {
        for flaw in flow::flaws(&old, &topics) {
            *old_counts.entry(identity(old.source, &flaw)).or_default() += 1;
        }
    }
    let added: HashSet<u32> = diff.added_lines().collect();
    let added_line = |flaw: &Flaw| {
        let lines = [&flaw.value, &flaw.built, &flaw.used].map(|range| diff.new.line_at(range.start));
        lines.into_iter().find(|line| added.contains(line))
    };
    // Of several that are alike, those on lines that did not change are the old ones.
    flaws.sort_by_cached_key(|flaw| added_line(flaw).is_some());

    let mut diagnostics = Vec::new();
    let mut counts: HashMap<&str, usize> = HashMap::new();
    let mut reported_expressions = HashSet::new();
    let mut reported_uses = HashSet::new();
    let mut reported_lines = HashSet::new();
    for flaw in &flaws {
        let rule = flaw.topic.id.as_str();
        let count = counts.entry(rule).or_default();
        if *count == MAX_MATCHES_PER_RULE_AND_FILE {
            continue;
        }
        let identity = identity(parsed.source, flaw);
        if let Some(old) = old_counts.get_mut(&identity).filter(|old| **old > 0) {
            *old -= 1;
            continue;
        }
        let new_line = added_line(flaw);
        let line = new_line.unwrap_or_else(|| diff.new.line_at(flaw.value.start));
        if is_in_test_module(parsed, flaw.value.start)
            || !reported_expressions.insert((rule, flaw.built.start))
            || !reported_uses.insert((rule, flaw.used.start))
            || !reported_lines.insert((rule, line))
        {
            continue;
        }
        *count += 1;
        let unless_moved = new_line.and_then(|line| line_hash(diff.new.line(line)));
        diagnostics.push(Diagnostic {
            unless_moved,
            ..Diagnostic::new(rule, &identity.1, flaw.topic.finding().at(path, line, line))
        });
    }
    diagnostics
}
