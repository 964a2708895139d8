//! What every structural check needs to count and recognise its matches.

use std::hash::{Hash, Hasher};

use crate::graph::Parsed;

pub(super) const MAX_MATCHES_PER_RULE_AND_FILE: usize = 20;

/// Whether a byte is inside a Rust module marked `#[cfg(test)]`.
pub(super) fn is_in_test_module(parsed: &Parsed, byte: usize) -> bool {
    let mut cursor = parsed.tree.walk();
    while cursor.goto_first_child_for_byte(byte).is_some() {
        let node = cursor.node();
        let above = parsed.source.get(..node.start_byte()).unwrap_or_default();
        if node.kind() == "mod_item" && above.trim_end().ends_with("#[cfg(test)]") {
            return true;
        }
    }
    false
}

pub(super) fn squeeze(text: &str) -> String {
    text.split_whitespace().collect()
}

/// Names a line whatever its indentation. A short line is too common to be known by.
pub fn line_hash(line: &str) -> Option<u32> {
    let mut hasher = rustc_hash::FxHasher::default();
    line.trim().hash(&mut hasher);
    (line.trim().len() >= 20).then(|| hasher.finish() as u32)
}
