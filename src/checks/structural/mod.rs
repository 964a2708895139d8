//! Rules about the shape of code, in ast-grep's format, run over the lines that a change adds.

mod flow;
mod injections;
mod matches;
mod project;
mod rule;
mod topics;

use ast_grep_config::Severity;
use ast_grep_core::matcher::MatcherExt;
use ast_grep_core::tree_sitter::StrDoc;
use ast_grep_core::{AstGrep, Matcher, NodeMatch};
use ast_grep_language::SupportLang;
pub use matches::line_hash;
pub use project::Rules;
use topics::Topic;

use self::matches::{MAX_MATCHES_PER_RULE_AND_FILE, is_in_test_module, squeeze};
use self::rule::Config;
use super::{Diagnostic, edits};
use crate::git::FileDiff;
use crate::graph::{self, Language, Parsed, PassedOver};
use crate::review::{Finding, Kind, Priority};

/// A longer match is new only if its first line is: an edit inside a function does not make the function new.
const SHORT_MATCH_LINES: u32 = 6;

type Match<'a> = NodeMatch<'a, StrDoc<SupportLang>>;

impl Rules {
    /// The file's tree, with as much in it as the rules need. `None` if none of them could find anything there.
    pub fn parse<'a>(
        &self,
        path: &str,
        text: &'a str,
        language: &'static Language,
    ) -> Option<Result<Parsed<'a>, PassedOver>> {
        // Only a project's own rules can be about comments.
        if self.for_file(path, language.grammar).next().is_some() {
            return Some(graph::parse(language, text));
        }
        let has_topics = !topics::with_flow(path, text).is_empty()
            || topics::for_file(path, text, language.grammar).next().is_some();
        has_topics.then(|| graph::parse_code(language, text))
    }

    pub(super) fn check(&self, path: &str, diff: &FileDiff, parsed: &Parsed) -> Vec<Diagnostic> {
        [injections::check(path, diff, parsed), self.check_patterns(path, diff, parsed)].concat()
    }

    fn check_patterns(&self, path: &str, diff: &FileDiff, parsed: &Parsed) -> Vec<Diagnostic> {
        let grammar = parsed.language.grammar;
        let added = diff.added_lines().collect::<Vec<u32>>();
        let built_in = topics::for_file(path, parsed.source, grammar).map(|(topic, config)| (Some(topic), config));
        let own = self.for_file(path, grammar).map(|config| (None, config));
        let rules: Vec<_> = built_in
            .chain(own)
            .map(|(topic, config)| (topic, config, config.matcher.potential_kinds().unwrap_or_default()))
            .collect();
        if rules.is_empty() || added.is_empty() {
            return Vec::new();
        }

        // Not ast-grep's own scan, which would let a comment in the change switch a rule off.
        let root = AstGrep::doc(StrDoc { src: parsed.source.to_owned(), lang: grammar, tree: parsed.tree.clone() });
        let squeezed = std::cell::LazyCell::new(|| [&diff.old, &diff.new].map(|text| squeeze(text.as_str())));
        let mut diagnostics: Vec<Vec<Diagnostic>> = vec![Vec::new(); rules.len()];
        for node in root.root().dfs() {
            let kind = usize::from(node.kind_id());
            for ((topic, config, _), diagnostics) in
                rules.iter().zip(&mut diagnostics).filter(|((.., kinds), diagnostics)| {
                    kinds.contains(kind) && diagnostics.len() < MAX_MATCHES_PER_RULE_AND_FILE
                })
            {
                let start = node.start_pos().line() as u32 + 1;
                let end = node.end_pos().line() as u32 + 1;
                let last_telling = if end - start < SHORT_MATCH_LINES { end } else { start };
                let Some(new_line) =
                    added.get(added.partition_point(|line| *line < start)).filter(|line| **line <= last_telling)
                else {
                    continue;
                };
                let Some(found) = config.matcher.match_node(node.clone()) else { continue };
                let code = squeeze(&found.text());
                let is_in_test_code = topic.is_some() && is_in_test_module(parsed, node.range().start);
                if !is_in_test_code && squeezed[0].matches(&code).count() < squeezed[1].matches(&code).count() {
                    let finding = with_fix(describe(*topic, config, &found).at(path, start, end), config, &found, diff);
                    let rule = topic.map_or(&config.id, |topic| &topic.id);
                    diagnostics.push(Diagnostic {
                        unless_moved: line_hash(diff.new.line(*new_line)),
                        ..Diagnostic::new(rule, &code, finding)
                    });
                }
            }
        }
        diagnostics.concat()
    }
}

fn describe(topic: Option<&Topic>, config: &Config, found: &Match) -> Finding {
    if let Some(topic) = topic {
        return topic.finding();
    }
    let (kind, priority) = match config.severity {
        Severity::Error => (Kind::Bug, Priority::P1),
        Severity::Warning => (Kind::Suggestion, Priority::P2),
        _ => (Kind::Suggestion, Priority::P3),
    };
    let message = Some(config.get_message(found))
        .filter(|message| !message.trim().is_empty())
        .unwrap_or_else(|| config.id.clone());
    let body =
        format!("This breaks the project's rule `{}`. {}", config.id, config.note.as_deref().unwrap_or_default());
    Finding { body, ..Finding::new(kind, priority, message, 0.9) }
}

fn with_fix(finding: Finding, config: &Config, found: &Match, diff: &FileDiff) -> Finding {
    // With a choice of fixes, none is certain.
    let [fixer] = &config.fixer[..] else { return finding };
    let edit = found.make_edit(&config.matcher, fixer);
    let inserted = String::from_utf8_lossy(&edit.inserted_text).into_owned();
    edits::with_replacement(finding, &diff.new, vec![(edit.position..edit.position + edit.deleted_length, inserted)])
}
