//! A problem that a built-in check found.

use serde::{Deserialize, Serialize};

use crate::redact;
use crate::review::{Category, Finding, Kind, Priority};

/// A finding, and the rule that made it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub rule: String,
    pub finding: Finding,
    /// A digest of what the rule matched.
    pub matched: String,
    /// If the change removes a line with this [`line_hash`] elsewhere, the code was only moved and is not reported.
    pub unless_moved: Option<u32>,
}

impl Diagnostic {
    pub fn new(rule: &str, matched: &str, mut finding: Finding) -> Self {
        for text in finding.texts_mut() {
            *text = redact::mask(text).into_owned();
        }
        // They quote the change, which can make them any length.
        for (text, most) in [(&mut finding.title, 300), (&mut finding.body, 8000)] {
            text.truncate(text.floor_char_boundary(most));
        }
        for fix in [&mut finding.replacement, &mut finding.diff] {
            _ = fix.take_if(|fix| fix.len() > 64 << 10);
        }
        Self { rule: rule.to_owned(), finding, matched: digest_of_match(matched), unless_moved: None }
    }
}

pub(super) fn digest_of_match(matched: &str) -> String {
    crate::text::digest(8, matched.split_whitespace())
}

pub(super) fn bug(
    priority: Priority,
    category: Category,
    confidence: f64,
    title: impl Into<String>,
    body: impl Into<String>,
) -> Finding {
    Finding { body: body.into(), category: Some(category), ..Finding::new(Kind::Bug, priority, title, confidence) }
}
