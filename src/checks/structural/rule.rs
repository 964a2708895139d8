//! One rule in ast-grep's format.

use ast_grep_config::RuleConfig;
use ast_grep_language::SupportLang;
use serde_json::Value;

use crate::graph::Language;

pub(super) type Config = RuleConfig<SupportLang>;

/// The rule's language, if it is one that this build can parse. Any other would panic inside ast-grep.
pub(super) fn grammar_of(rule: &Value) -> Option<SupportLang> {
    rule["language"]
        .as_str()?
        .parse()
        .ok()
        .filter(|grammar| Language::all().iter().any(|language| language.grammar == *grammar))
}
