//! The places where text is taken as code, which the files in `rules/` list, and the flaws found at them.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;

use super::super::topics::{Reader, Topic};
use super::sink::{Sink, Takes};
use super::value::{Hole, Origin, Value};
use super::{names, sql};
use crate::graph::{Language, Parsed};

static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    let tags = "a|b|i|u|p|br|h[1-6]|em|strong|small|span|div|ul|ol|li|table|tr|td|th|img|input|option|button|label\
                |form|textarea|pre|code|html|body|title|script|iframe|section|article|blockquote";
    Regex::new(&format!(r"(?i-u)</?({tags})[\s>/]")).expect("a valid pattern")
});

pub struct Sinks<'a> {
    source: &'a str,
    topics: Vec<(&'static Topic, Vec<&'static Sink>)>,
    seen: FxHashSet<(Option<Reader>, usize)>,
    pub flaws: Vec<Flaw>,
}

impl<'a> Sinks<'a> {
    pub fn new(parsed: &Parsed<'a>, topics: &[&'static Topic]) -> Self {
        let is_of_family = |grammar| {
            Language::all().iter().any(|known| known.grammar == grammar && known.family == parsed.language.family)
        };
        let applies = |sink: &&Sink| {
            sink.language.is_none_or(is_of_family)
                && sink.in_file_with.as_ref().is_none_or(|pattern| pattern.is_match(parsed.source))
        };
        let topics = topics.iter().map(|topic| (*topic, topic.sinks.iter().filter(applies).collect())).collect();
        Self { source: parsed.source, topics, seen: FxHashSet::default(), flaws: Vec::new() }
    }

    /// A whole SQL statement is known by its text, so it is judged where it is built, wherever it is run.
    pub fn check_built(&mut self, value: &Value, at: Range<usize>) {
        if value.origin() > Origin::Safe && value.has_text() && self.topic(Reader::Sql).is_some() {
            self.report(Reader::Sql, sql::flawed_holes(value, false), &at);
        }
    }

    /// `place` is what a sink's `at` matches.
    pub fn check_use(&mut self, place: &str, arguments: &[Value], at: Range<usize>) {
        if arguments.iter().all(|argument| argument.origin() == Origin::Safe) {
            return;
        }
        let code = self.source.get(at.clone()).unwrap_or_default();
        let mut reached = Vec::new();
        for (topic, sinks) in &self.topics {
            for sink in sinks.iter().filter(|sink| sink.at.is_match(place)) {
                if sink.with.as_ref().is_none_or(|pattern| pattern.is_match(code)) {
                    reached.extend(topic.read_by.map(|reader| (reader, *sink)));
                }
            }
        }
        for (reader, sink) in reached {
            let taken = match sink.takes {
                Takes::Any => arguments,
                Takes::Only if arguments.len() > 1 => &[],
                Takes::First | Takes::Only => &arguments[..1],
            };
            for argument in taken {
                self.check_argument(reader, sink, argument, &at);
            }
        }
        self.check_shell_words(arguments, &at);
    }

    fn check_argument(&mut self, reader: Reader, sink: &Sink, argument: &Value, at: &Range<usize>) {
        // The other items of a list are the parameters of a statement, or the arguments of a program.
        let first = if reader != Reader::Html { argument.items().into_iter().next() } else { None };
        let value = first.as_ref().unwrap_or(argument);
        let is_built = match reader {
            Reader::Sql if value.has_text() => return self.report(reader, sql::flawed_holes(value, true), at),
            Reader::Sql => false,
            Reader::Shell => value.has_text(),
            Reader::Html => MARKUP.is_match(&value.render().0),
        };
        if is_built || sink.bare {
            let least = if is_built { sink.from.unwrap_or(Origin::Field) } else { Origin::Request };
            self.report(reader, value.holes().filter(|hole| hole.origin >= least).collect(), at);
        }
    }

    /// Finds `sh -c COMMAND` among the arguments of any call.
    fn check_shell_words(&mut self, arguments: &[Value], at: &Range<usize>) {
        let words: Vec<Value> = arguments.iter().flat_map(Value::items).collect();
        for (index, pair) in words.windows(2).enumerate() {
            let program = pair[0].texts().last().unwrap_or_default().trim_end_matches(".exe");
            if !names::is_in(program.rsplit('/').next().unwrap_or_default(), "sh bash zsh dash cmd powershell pwsh") {
                continue;
            }
            let option = pair[1].render().0.to_lowercase();
            let command = match option.split_once(' ') {
                Some(("-c" | "/c" | "-command", _)) => Some(&pair[1]),
                None if names::is_in(&option, "-c -lc -ec /c -command") => words.get(index + 2),
                _ => None,
            };
            if let Some(command) = command {
                let least = if command.has_text() { Origin::Field } else { Origin::Request };
                self.report(Reader::Shell, command.holes().filter(|hole| hole.origin >= least).collect(), at);
            }
        }
    }

    fn topic(&self, reader: Reader) -> Option<&'static Topic> {
        self.topics.iter().map(|(topic, _)| *topic).find(|topic| topic.read_by == Some(reader))
    }

    fn report(&mut self, reader: Reader, holes: Vec<&Hole>, used: &Range<usize>) {
        let Some(topic) = self.topic(reader) else { return };
        for hole in holes {
            if self.seen.insert((topic.read_by, hole.at.start)) {
                self.flaws.push(Flaw { topic, value: hole.at.clone(), built: hole.built.clone(), used: used.clone() });
            }
        }
    }
}

/// A value that reaches SQL, a shell or HTML as code.
pub struct Flaw {
    pub topic: &'static Topic,
    /// The bytes of the value, of the expression that builds it into text, and of the one that uses the text.
    pub value: Range<usize>,
    pub built: Range<usize>,
    pub used: Range<usize>,
}

#[cfg(test)]
mod tests {
    use super::super::super::topics;

    #[test]
    fn every_pattern_of_a_sink_compiles() {
        let topics = topics::with_flow("app.py", "select system html");
        assert_eq!(topics.len(), 3);
        for sink in topics.iter().flat_map(|topic| &topic.sinks) {
            for pattern in [Some(&sink.at), sink.with.as_ref(), sink.in_file_with.as_ref()].into_iter().flatten() {
                assert!(!pattern.is_match(""), "{}", pattern.0);
            }
        }
    }
}
