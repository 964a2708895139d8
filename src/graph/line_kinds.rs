//! Tells comments and imports from code by their text, in any language. It guides the reading and decides no verdict.

use crate::git::Text;
use crate::paths;

const WITH_HASH_COMMENTS: [&str; 14] =
    ["py", "pyi", "rb", "rake", "sh", "bash", "yml", "yaml", "toml", "ex", "exs", "pl", "r", "tf"];
const IMPORT_STARTS: [&str; 8] =
    ["import ", "use ", "pub use ", "pub(crate) use ", "#include", "require ", "require_relative ", "package "];

/// For each line, from the first, whether it holds nothing but a comment or a docstring.
pub(super) fn comment_lines(path: &str, text: &Text) -> Vec<bool> {
    if paths::has_extension(path, &WITH_HASH_COMMENTS) { hash_comments(text) } else { slash_comments(text) }
}

fn slash_comments(text: &Text) -> Vec<bool> {
    let mut is_in_block = false;
    let is_comment = |line: &str| {
        if !is_in_block && !line.starts_with("/*") {
            return line.starts_with("//");
        }
        let end = line.split_once("*/");
        is_in_block = end.is_none();
        end.is_none_or(|(_, after)| after.is_empty())
    };
    text.lines().map(str::trim).map(is_comment).collect()
}

fn hash_comments(text: &Text) -> Vec<bool> {
    const QUOTES: &str = r#"""""#;
    let mut is_in_string = false;
    let mut is_docstring = false;
    let mut continues_a_statement = false;
    let is_comment = |line: &str| {
        let quotes = line.matches(QUOTES).count();
        if !is_in_string {
            is_docstring = line.trim_start_matches('r').starts_with(QUOTES) && !continues_a_statement;
        }
        let is_comment = is_docstring || (!is_in_string && line.starts_with('#'));
        is_in_string ^= quotes % 2 == 1;
        continues_a_statement = !is_comment && line.ends_with(['(', '[', ',', '=', '\\']);
        is_comment
    };
    text.lines().map(str::trim).map(is_comment).collect()
}

/// For each line, from the first, whether it is part of an import, which may be a list over many lines.
pub(super) fn import_lines(path: &str, text: &Text) -> Vec<bool> {
    let mut depth = 0_usize;
    let is_part = |line: &str| {
        if depth == 0 && !is_import(path, line) {
            return false;
        }
        depth = (depth + line.matches(['(', '{']).count()).saturating_sub(line.matches([')', '}']).count());
        // Prose may start like an import, and leave a bracket open.
        if !line.trim_end().ends_with(['(', '{', ',']) {
            depth = 0;
        }
        true
    };
    text.lines().map(is_part).collect()
}

/// Go lists its imports as bare strings.
fn is_import(path: &str, line: &str) -> bool {
    let line = line.trim();
    let is_go_import =
        || line.trim_start_matches("_ ").starts_with('"') && line.ends_with('"') && path.ends_with(".go");
    let is_from = line.starts_with("from ") && line.contains(" import ");
    let is_using = line.starts_with("using ") && !line.contains(['(', '=']);
    IMPORT_STARTS.iter().any(|start| line.starts_with(start)) || is_from || is_using || is_go_import()
}
