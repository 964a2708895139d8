//! One place where text is taken as code, as a file in `rules/` describes it.

use std::sync::OnceLock;

use ast_grep_language::SupportLang;
use regex::Regex;
use serde::Deserialize;

use super::value::Origin;

/// A regular expression that is compiled when it is first used.
#[derive(Deserialize)]
#[serde(from = "String")]
pub(super) struct Pattern(pub(super) String, OnceLock<Regex>);

impl From<String> for Pattern {
    fn from(text: String) -> Self {
        Self(text, OnceLock::new())
    }
}

impl Pattern {
    pub(super) fn is_match(&self, text: &str) -> bool {
        self.1.get_or_init(|| Regex::new(&self.0).expect("a valid bundled pattern")).is_match(text)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Takes {
    #[default]
    First,
    Any,
    /// With more arguments than one, the call uses no shell.
    Only,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sink {
    /// Also the languages that extend it. Without one, all.
    pub(super) language: Option<SupportLang>,
    /// Matches `receiver.name` for a call, `target=` for an assignment or a key, `return`, `echo`, or a backtick.
    pub(super) at: Pattern,
    #[serde(default)]
    pub(super) takes: Takes,
    /// What the code of the call must hold, and what the file must.
    pub(super) with: Option<Pattern>,
    pub(super) in_file_with: Option<Pattern>,
    /// The least dangerous origin that is reported in built text, if not `field`.
    pub(super) from: Option<Origin>,
    /// A part of a request is reported here even with no text around it.
    #[serde(default)]
    pub(super) bare: bool,
}
