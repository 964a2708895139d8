//! The words that a file may define, as far as its keywords tell. It may list too many, but never too few.

use rustc_hash::FxHashSet;

use super::{Family, Language};
use crate::text::words;

/// Whether [`declared_words`] has the members of types too. Java, C# and PHP give those no keyword.
pub(super) fn lists_members(language: &Language) -> bool {
    matches!(language.family, Family::Rust | Family::Python | Family::Ruby)
}

/// `None` for a language in which a definition can stand anywhere.
pub(super) fn declared_words<'a>(language: &Language, text: &'a str) -> Option<FxHashSet<&'a str>> {
    let keywords: &[&str] = match language.id() {
        "java" | "cs" => &["class", "interface", "enum", "record", "struct"],
        "php" => &["class", "interface", "enum", "trait", "function", "const"],
        "rs" => &["fn", "struct", "enum", "union", "type", "trait", "const", "static", "mut", "macro_rules"],
        "py" => &["def", "class"],
        "rb" => &["def", "class", "module"],
        _ => return None,
    };
    let mut declared = FxHashSet::default();
    let mut is_name = false;
    for word in words(text) {
        let after = &text[word.as_ptr().addr() - text.as_ptr().addr() + word.len()..];
        let is_followed_by = |signs: &[char]| after.trim_start_matches([' ', '\t']).starts_with(signs);
        let is_assigned = match language.family {
            Family::Python => is_followed_by(&['=', ':', '\\']),
            Family::Ruby => word.starts_with(char::is_uppercase) && is_followed_by(&['=', '\\']),
            _ => false,
        };
        if is_name || is_assigned {
            declared.insert(word);
        }
        // Ruby may write the owner first, as in `def self.name` and `class Outer::Name`.
        is_name = (is_name && is_followed_by(&['.', ':']))
            || keywords.iter().any(|keyword| keyword.eq_ignore_ascii_case(word));
    }
    Some(declared)
}
