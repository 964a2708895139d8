//! What a report says, whatever its format.

use serde_json::Value;

use super::counting::ReportedResult;
use crate::review::{Finding, Kind, Priority};

/// A tool gives no confidence of its own. At this one, its most severe results block and its warnings stay in view.
const CONFIDENCE: f64 = 0.7;

/// One run of one tool.
#[derive(Default)]
pub struct Report {
    pub tool: Option<String>,
    pub results: Vec<Result<ReportedResult, Unusable>>,
    /// Why the run did not check everything. A report with any of these does not show that the code is clean.
    pub failures: Vec<String>,
    /// What the tool remarks about its own run.
    pub warnings: Vec<String>,
}

/// A result that cannot become a finding.
pub struct Unusable {
    pub why: String,
    pub may_be_severe: bool,
}

impl Unusable {
    pub fn new(why: impl Into<String>, priority: Option<Priority>) -> Self {
        Self { why: why.into(), may_be_severe: priority.is_none_or(Priority::is_severe) }
    }
}

/// An unknown word is refused: taken for a mild one, it could let an error through.
pub(super) fn level(word: &Value) -> Result<Priority, Unusable> {
    match word.as_str().map(|word| word.trim().to_lowercase()).as_deref() {
        Some("error") => Ok(Priority::P1),
        None if word.is_null() => Ok(Priority::P2),
        Some("warning" | "unknown_severity") => Ok(Priority::P2),
        Some("note" | "none" | "info") => Ok(Priority::P3),
        _ => Err(Unusable::new(format!("unknown level {word}, expected error, warning or note"), None)),
    }
}

/// By the names that ruff, flake8, Pylint and ESLint give one.
pub(super) fn is_syntax_error(rule: Option<&str>, message: &str) -> bool {
    matches!(rule, Some("invalid-syntax" | "syntax-error" | "E999" | "E0001"))
        || ["SyntaxError", "Parsing error"].iter().any(|start| message.starts_with(start))
}

pub(super) fn finding(message: &str, rule: Option<&str>, priority: Priority) -> Finding {
    let (title, rest) = message.trim().split_once('\n').unwrap_or((message, ""));
    let kind = if priority.is_severe() { Kind::Bug } else { Kind::Suggestion };
    let body = format!("{}\n\n{}", rest.trim(), rule.map(|rule| format!("Rule `{rule}`.")).unwrap_or_default());
    Finding { body, ..Finding::new(kind, priority, title, CONFIDENCE) }
}
