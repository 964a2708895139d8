//! The built-in rules: one file in `rules/` for each kind of mistake.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use ast_grep_config::{GlobalRules, RuleConfig, SerializableRuleConfig};
use ast_grep_language::SupportLang;
use serde::Deserialize;
use serde_json::Value;

use super::flow::Sink;
use super::rule::{Config, grammar_of};
use crate::checks::diagnostic::bug;
use crate::graph::Language;
use crate::paths;
use crate::review::{Category, Finding, Priority};

const TOPICS: [&str; 5] = [
    include_str!("rules/sql.yml"),
    include_str!("rules/shell.yml"),
    include_str!("rules/html.yml"),
    include_str!("rules/tls.yml"),
    include_str!("rules/focused-test.yml"),
];

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum AppliesTo {
    Production,
    Tests,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reader {
    Sql,
    Shell,
    Html,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Topic {
    pub id: String,
    pub title: String,
    pub body: String,
    pub priority: Priority,
    pub confidence: f64,
    pub category: Category,
    applies_to: AppliesTo,
    /// For a topic that follows the flow of strings: what reads them, and where.
    pub read_by: Option<Reader>,
    #[serde(default)]
    pub sinks: Vec<Sink>,
    /// Its rules are compiled and run only for a file that holds one of these, in any case.
    keywords: Vec<String>,
    /// Pieces of regular expression, which rules name as `<NAME>`.
    #[serde(default)]
    fragments: BTreeMap<String, String>,
    /// Those for JavaScript and C also serve the languages that extend them.
    #[serde(default)]
    rules: Vec<Value>,
}

struct Loaded {
    topic: Topic,
    keywords: AhoCorasick,
    compiled: Vec<(SupportLang, OnceLock<Vec<Config>>)>,
}

static LOADED: LazyLock<[Loaded; TOPICS.len()]> = LazyLock::new(|| {
    TOPICS.map(|text| {
        let topic: Topic = ast_grep_config::from_str(text).expect("a valid bundled topic");
        let keywords =
            AhoCorasick::builder().ascii_case_insensitive(true).build(&topic.keywords).expect("valid keywords");
        Loaded {
            topic,
            keywords,
            compiled: Language::all().iter().map(|language| (language.grammar, OnceLock::new())).collect(),
        }
    })
});

impl Loaded {
    fn applies_to(&self, path: &str, text: &str) -> bool {
        let is_in_scope =
            if self.topic.applies_to == AppliesTo::Tests { paths::is_test(path) } else { !paths::is_support(path) };
        is_in_scope && self.keywords.is_match(text)
    }
}

impl Topic {
    pub fn finding(&self) -> Finding {
        bug(self.priority, self.category, self.confidence, &self.title, &self.body)
    }

    fn compile(&self, grammar: SupportLang) -> Vec<Config> {
        let written_for = match grammar {
            SupportLang::TypeScript | SupportLang::Tsx => SupportLang::JavaScript,
            SupportLang::Cpp => SupportLang::C,
            other => other,
        };
        let fill = |json: String, (name, pattern): (&String, &String)| {
            json.replace(&format!("<{name}>"), Value::from(format!("(?:{pattern})")).to_string().trim_matches('"'))
        };
        let compile = |rule: &Value| {
            let mut rule: SerializableRuleConfig<SupportLang> =
                serde_json::from_str(&self.fragments.iter().fold(rule.to_string(), fill))?;
            rule.language = grammar;
            Ok::<_, Box<dyn std::error::Error>>(RuleConfig::try_from(rule, &GlobalRules::default())?)
        };
        let rules = self.rules.iter().filter(|rule| grammar_of(rule) == Some(written_for)).map(compile);
        rules
            .collect::<Result<_, _>>()
            .unwrap_or_else(|error| panic!("the bundled {} for {grammar}: {error:?}", self.id))
    }
}

/// The topics that could find something by following this file's strings.
pub fn with_flow(path: &str, text: &str) -> Vec<&'static Topic> {
    let applies = |loaded: &&Loaded| loaded.topic.read_by.is_some() && loaded.applies_to(path, text);
    LOADED.iter().filter(applies).map(|loaded| &loaded.topic).collect()
}

/// The rules that could find something in this file.
pub fn for_file(
    path: &str,
    text: &str,
    grammar: SupportLang,
) -> impl Iterator<Item = (&'static Topic, &'static Config)> {
    let applies = move |loaded: &&Loaded| !loaded.topic.rules.is_empty() && loaded.applies_to(path, text);
    LOADED.iter().filter(applies).flat_map(move |loaded| {
        let slots = loaded.compiled.iter().find(move |(known, _)| *known == grammar).into_iter();
        slots
            .flat_map(move |(_, slot)| slot.get_or_init(|| loaded.topic.compile(grammar)))
            .map(|config| (&loaded.topic, config))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rule_compiles_for_every_language_that_it_serves() {
        for topic in LOADED.iter().map(|loaded| &loaded.topic) {
            let compiled: usize = Language::all().iter().map(|language| topic.compile(language.grammar).len()).sum();
            assert!(compiled >= topic.rules.len(), "{}", topic.id);
        }
    }
}
