//! Other tools' reports, in SARIF and reviewdog's rdjson.

mod counting;
mod notebooks;
mod rdjson;
mod sarif;

use serde_json::Value;

pub use counting::Source;
use counting::{Counting, Edit};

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

pub struct ReportedResult {
    /// Where one report gathers the results of several tools.
    pub tool: Option<String>,
    /// Its path and lines are as the tool wrote them.
    pub finding: Finding,
    /// The tool could not parse the file. The cause may be far from the line at which it gave up.
    pub is_syntax_error: bool,
    /// The code that the tool saw there.
    snippet: Option<String>,
    fix: Vec<Edit>,
    counting: Counting,
}

/// The runs that `document` tells of, or `None` if it is not a report.
pub fn read(document: &Value) -> Option<Vec<Report>> {
    // A finding may have any other fields.
    if document.get("title").is_some() && document.get("priority").is_some() {
        return None;
    }
    sarif::read(document).or_else(|| Some(vec![rdjson::read(document)?]))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// A line or a column. Both formats count from 1, and rdjson writes 0 for none.
fn number(value: &Value) -> Option<u32> {
    crate::review::line_number(value).ok().flatten().filter(|number| *number > 0)
}

/// An unknown word is refused: taken for a mild one, it could let an error through.
fn level(word: &Value) -> Result<Priority, Unusable> {
    match word.as_str().map(|word| word.trim().to_lowercase()).as_deref() {
        Some("error") => Ok(Priority::P1),
        None if word.is_null() => Ok(Priority::P2),
        Some("warning" | "unknown_severity") => Ok(Priority::P2),
        Some("note" | "none" | "info") => Ok(Priority::P3),
        _ => Err(Unusable::new(format!("unknown level {word}, expected error, warning or note"), None)),
    }
}

/// The first of them that is not null.
fn first_given<'a>(values: &[&'a Value]) -> &'a Value {
    values.iter().copied().find(|value| !value.is_null()).unwrap_or(&Value::Null)
}

/// By the names that ruff, flake8, Pylint and ESLint give one.
fn is_syntax_error(rule: Option<&str>, message: &str) -> bool {
    matches!(rule, Some("invalid-syntax" | "syntax-error" | "E999" | "E0001"))
        || ["SyntaxError", "Parsing error"].iter().any(|start| message.starts_with(start))
}

fn finding(message: &str, rule: Option<&str>, priority: Priority) -> Finding {
    let (title, rest) = message.trim().split_once('\n').unwrap_or((message, ""));
    let kind = if priority.is_severe() { Kind::Bug } else { Kind::Suggestion };
    let body = format!("{}\n\n{}", rest.trim(), rule.map(|rule| format!("Rule `{rule}`.")).unwrap_or_default());
    Finding { body, ..Finding::new(kind, priority, title, CONFIDENCE) }
}
