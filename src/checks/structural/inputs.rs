//! A rough answer to whether a piece of code uses anything that comes from outside its own function.

use std::collections::HashSet;

use super::Match;

/// Names under which programs get their input.
const SOURCES: [&str; 15] = [
    "req", "request", "params", "query", "argv", "ARGV", "Args", "args", "input", "stdin", "location", "_GET", "_POST",
    "_REQUEST", "_COOKIE",
];

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric() && character != '_').filter(|word| !word.is_empty())
}

/// Whether the match names a parameter, an input, or something assigned from one on an earlier line.
pub fn reach(found: &Match, source: &str) -> bool {
    let functions: Vec<_> = found
        .ancestors()
        .filter_map(|outer| {
            Some((outer.field("parameters").or_else(|| outer.field("parameter"))?.range(), outer.range().start))
        })
        .collect();
    let parameters = functions.iter().flat_map(|(range, _)| words(&source[range.clone()]));
    let mut inputs: HashSet<&str> = parameters.chain(SOURCES).collect();
    let start = functions.last().map_or(0, |(_, start)| *start);
    for line in source[start..found.range().start].lines() {
        let assignment = line
            .rsplit_once(" = ")
            .or_else(|| [" in ", " of ", "="].iter().find_map(|between| line.split_once(between)));
        let (bound, value) =
            assignment.or_else(|| line.split_once(" as ").map(|(value, bound)| (bound, value))).unwrap_or_default();
        if words(value).any(|word| inputs.contains(word)) {
            inputs.extend(words(bound));
        }
    }
    // Not only identifiers: in some languages a name inside a format string is plain text to the grammar.
    words(&found.text()).any(|word| inputs.contains(word))
}
