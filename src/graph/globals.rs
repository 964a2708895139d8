//! Finds what a name means in C, Ruby and Swift, where any file can name anything.

use heck::ToSnakeCase;

use super::index::Index;
use super::{DefinitionId, DefinitionKind, Family, Visibility};
use crate::paths;

/// The file's own definitions, or else those that it includes, or else a name that is one of a kind.
pub fn meant_by(index: &Index, file: u32, name: &str) -> Vec<DefinitionId> {
    let source = index.file(file);
    let family = source.language.family;
    let has_body = |id: &DefinitionId| !index.definition(*id).is_declaration;
    let mut own = index.globals_in(file, family, name);
    own.retain(has_body);
    if !own.is_empty() {
        return own;
    }
    let definers = index.definers(name);
    let visible_in = |other: &u32| {
        let is_header = paths::is_header(&index.file(*other).path);
        let mut ids = index.globals_in(*other, family, name);
        ids.retain(|id| is_header || index.definition(*id).visibility != Visibility::Private);
        ids
    };
    let is_included = |other: &&u32| {
        let stem = paths::without_extension(&index.file(**other).path);
        source.symbols.imports.iter().any(|import| {
            let wanted = paths::without_extension(&import.source).trim_start_matches(['.', '/']);
            stem.strip_suffix(wanted).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
        })
    };
    let included: Vec<DefinitionId> = definers.iter().filter(is_included).flat_map(visible_in).collect();
    let is_meant = !included.is_empty() || name.starts_with(char::is_uppercase) || is_distinctive(name);
    // It stops at the second, since a thousand files may reopen one module.
    let is_one_of_a_kind = || definers.iter().filter(|other| visible_in(other).iter().any(has_body)).nth(1).is_none();
    if !(is_meant || family == Family::Swift) || !is_one_of_a_kind() {
        return included;
    }
    let visible: Vec<DefinitionId> = definers.iter().flat_map(visible_in).collect();
    let is_function = |id: &DefinitionId| index.definition(*id).kind == DefinitionKind::Function;
    if is_meant || visible.iter().all(is_function) { visible } else { included }
}

/// Names of one word, and the everyday compounds of standard libraries, say nothing about whose they are.
pub fn is_distinctive(name: &str) -> bool {
    const EVERYDAY: [&str; 9] = ["to", "as", "into", "from", "is", "try", "with", "get", "has"];
    let snake = name.to_snake_case();
    let words: Vec<&str> = snake.split('_').collect();
    words.len() > 2 || (words.len() == 2 && !EVERYDAY.contains(&words[0]))
}
