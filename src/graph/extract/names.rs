//! Splits a qualified name into its parts.

pub(super) fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$' | '#')
}

/// The names in a path, whatever separates them.
pub fn segments(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split(|character| !is_name_character(character)).filter(|segment| !segment.is_empty())
}
