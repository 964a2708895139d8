//! Vue and Svelte files: scripts inside markup.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use heck::ToUpperCamelCase;
use regex::Regex;
use rustc_hash::FxHashMap;

use super::symbols::{Qualifier, Reference};
use super::{Definition, DefinitionKind, Symbols, Visibility};
use crate::text::pattern;

/// A script's code is the first group. Comments and styles are matched so that nothing inside them is.
static BLOCK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?s)<!--.*?-->|<style[\s>].*?</style>|<script((?:\s(?:"[^"]*"|'[^']*'|[^>"'])*)?)>(.*?)</script>"#)
});

fn scripts(source: &str) -> impl Iterator<Item = Range<usize>> {
    let blocks = BLOCK.captures_iter(source);
    blocks
        .filter(|block| block.get(1).is_some_and(|attributes| !attributes.as_str().contains("json")))
        .filter_map(|block| Some(block.get(2)?.range()))
}

/// Everything but the scripts becomes white space, so every position stays what it was.
pub(super) fn blank_markup(source: &str) -> Cow<'_, [u8]> {
    let mut blank: Vec<u8> = source.bytes().map(|byte| if byte == b'\n' { byte } else { b' ' }).collect();
    for script in scripts(source) {
        blank[script.clone()].copy_from_slice(source[script].as_bytes());
    }
    blank.into()
}

/// Adds the component itself as the first definition, and a use of each of the script's names that the markup has.
pub(super) fn add_markup(symbols: &mut Symbols, source: &str) {
    static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"<[a-z]\w*(?:-\w+)+|\.?[A-Za-z_$][\w$]*"));
    for reference in &mut symbols.references {
        reference.within = Some(reference.within.map_or(0, |index| index + 1));
    }
    let functions = symbols.definitions.iter().filter(|definition| definition.kind == DefinitionKind::Function);
    let imported = symbols.imports.iter().filter_map(|import| import.local.as_ref());
    let mut known: FxHashMap<String, Option<u32>> =
        functions.map(|function| &function.name).chain(imported).map(|name| (name.clone(), None)).collect();
    let markup = BLOCK.replace_all(source, |block: &regex::Captures| "\n".repeat(block[0].matches('\n').count()));
    for (text, line) in markup.lines().zip(1..) {
        for found in NAME.find_iter(text).map(|found| found.as_str()) {
            let name = found.strip_prefix('<').map_or_else(|| found.to_owned(), str::to_upper_camel_case);
            let Some(number) = known.get_mut(&name) else { continue };
            let name = *number.get_or_insert_with(|| symbols.names.push(&name));
            let qualifier = Qualifier::None;
            symbols.references.push(Reference {
                name,
                qualifier,
                line,
                within: Some(0),
                arguments: None,
                is_import: false,
            });
        }
    }
    symbols.references.dedup();
    symbols.definitions.insert(0, component(source.lines().count() as u32));
}

/// It is named after its file later: symbols are cached by content alone.
fn component(lines: u32) -> Definition {
    Definition {
        name: String::new(),
        owner: None,
        kind: DefinitionKind::Value,
        start_line: 1,
        end_line: lines.max(1),
        line: 1,
        signature: 0,
        arity: None,
        visibility: Visibility::Internal,
        is_wired: true,
        is_annotated: false,
        is_test: false,
        is_declaration: false,
    }
}
