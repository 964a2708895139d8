//! The built-in reviewer and the computed axes. They need no model and no network, and report only what a change
//! introduces.

pub mod api;
mod conflicts;
pub mod dependencies;
mod diagnostic;
mod direction;
mod edits;
pub mod images;
pub mod links;
pub mod notebook;
mod payload;
pub mod reports;
pub mod secrets;
mod structural;
pub mod symbols;
pub mod test_gap;
mod undecided;
mod workflows;

pub use diagnostic::Diagnostic;
pub use structural::{Rules, line_hash};
pub use undecided::Undecided;

use crate::git::FileDiff;
use crate::graph::Parsed;

/// Runs the checks that need one file only. `diff` must not be masked; `parsed` is its new text.
pub fn check_file(path: &str, diff: &FileDiff, parsed: Option<&Parsed>, rules: &Rules) -> Vec<Diagnostic> {
    let by_text = [secrets::check, conflicts::check, direction::check, workflows::check];
    let by_structure = parsed.map(|parsed| rules.check(path, diff, parsed)).unwrap_or_default();
    by_text.iter().flat_map(|check| check(path, diff)).chain(by_structure).collect()
}
