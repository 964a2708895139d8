//! The built-in reviewer. It needs no model and no network, and reports only what a change introduces.

mod conflicts;
pub mod secrets;

use crate::git::{Entry, FileDiff};
use crate::review::{Axis, AxisName, AxisResult, Finding};

/// A finding, and the rule that made it.
#[derive(Debug, Clone, PartialEq)]
pub struct Hit {
    pub rule: String,
    pub finding: Finding,
    /// A digest of what the rule matched.
    pub matched: String,
}

impl Hit {
    fn new(rule: &str, matched: &str, finding: Finding) -> Self {
        Self { rule: rule.to_owned(), finding, matched: crate::text::digest(8, matched.split_whitespace()) }
    }
}

/// Runs the checks that need one file only. `diff` must not be masked.
pub fn check_file(entry: &Entry, diff: &FileDiff) -> Vec<Hit> {
    [secrets::check, conflicts::check].iter().flat_map(|check| check(&entry.path, diff)).collect()
}

/// A changed API description gates the verdict, and nothing here can yet say whether it breaks callers.
pub fn api_contract(entry: &Entry, diff: &FileDiff) -> Option<Axis> {
    let declares = |text: &str| {
        let mut keys = text.lines().take(50).map(|line| line.trim_start_matches([' ', '{', '"', '\u{feff}']));
        keys.any(|key| ["openapi:", "openapi\":", "swagger:", "swagger\":"].iter().any(|name| key.starts_with(name)))
    };
    let is_data = [".json", ".yaml", ".yml"].iter().any(|extension| entry.path.ends_with(extension));
    (is_data && (declares(diff.old.as_str()) || declares(diff.new.as_str()))).then(|| Axis {
        name: AxisName::ApiContract,
        result: AxisResult::Unavailable,
        gated: true,
        detail: format!("{} changed and was not compared with its base", entry.path),
    })
}
