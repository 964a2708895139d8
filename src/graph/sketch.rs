//! What a file's text says without being parsed: enough to rule it out of most questions, at a fiftieth of the cost.
//!
//! A sketch may hold more than the file's symbols do, such as the words of strings, but never less.

use std::sync::LazyLock;

use memchr::memmem;
use regex::Regex;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::declared::declared_words;
use super::extract::segments;
use super::hashes::{exact_hash, loose_hash};
use super::parse::without_comment_lines;
use super::{Family, Language, PassedOver, Symbols};
use crate::text::{pattern, prefix, words};
use crate::{paths, redact};

/// The bits of a key that are the same for every spelling of a word.
const LOOSE_BITS: u32 = !0x3ff;
/// How far past `from` or `require` an import's source may end.
const MAX_IMPORT_BYTES: usize = 4096;

fn key(word: &str) -> u32 {
    (loose_hash(word) & LOOSE_BITS) | (exact_hash(word) & !LOOSE_BITS)
}

/// The words of a name, ready to be looked for in many sketches.
pub(super) struct Needle(Vec<u32>);

impl Needle {
    pub fn of(name: &str) -> Self {
        Self(words(name).map(key).collect())
    }

    /// One bit for each word. A list that has the name has all of them set.
    fn bits(&self) -> u64 {
        self.0.iter().fold(0, |bits, key| bits | 1 << (key % u64::BITS))
    }
}

/// What an import takes from a script.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Takes {
    /// The names that it lists, and `default` for the default export, as the bits of a [`Needle`].
    Names(u64),
    /// All of its names, as in `export * from`.
    Glob,
    /// The module itself, which can then be passed on under any name. Also any form that is not recognised.
    Module,
}

impl Takes {
    fn names(list: &str) -> Self {
        Self::Names(Needle::of(list).bits())
    }

    pub fn may_include(self, name: &Needle) -> bool {
        match self {
            Self::Names(bits) => bits & name.bits() == name.bits(),
            Self::Glob | Self::Module => true,
        }
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Sketch {
    /// Sorted, and one for each spelling.
    keys: Vec<u32>,
    /// Of the words that stand before `as`. Left empty for a file that is parsed.
    renamed: Vec<u32>,
    /// Of its [`declared_words`].
    declared: Option<Vec<u32>>,
    /// For scripts only.
    pub(super) imports: Vec<(String, Takes)>,
    pub(super) namespace: Option<String>,
}

impl Sketch {
    /// `None` if only parsing can tell.
    pub fn of_text(path: &str, language: &Language, text: &str) -> Result<Option<Self>, PassedOver> {
        let text = &*without_comment_lines(language, text)?;
        let mut found = FxHashSet::with_capacity_and_hasher(text.len() / 32, Default::default());
        found.extend(words(text));
        if language.is_component() {
            found.extend(words(paths::split(path).1).chain(["default"]));
        }
        let mut namespace = None;
        if let Some((keyword, declaration)) = namespace_declaration(language.family)
            && found.contains(keyword)
        {
            let Some(declared) = declaration.captures(text) else { return Ok(None) };
            namespace = Some(segments(&declared[1]).collect::<Vec<_>>().join("/"));
        }
        let imports = if language.family == Family::Script { script_imports(text) } else { Vec::new() };
        // What looks like an import may be a credential in a comment, and sketches are stored.
        if imports.iter().any(|(source, _)| redact::mask_known(source) != *source) {
            return Ok(None);
        }
        let declared = declared_words(language, text).map(sorted_keys);
        Ok(Some(Self {
            keys: sorted_keys(found),
            declared,
            renamed: sorted_keys(words_before_as(text)),
            imports,
            namespace,
        }))
    }

    pub(super) fn of_symbols(language: &Language, symbols: &Symbols) -> Self {
        let mut names: Vec<&str> = symbols.mentioned().collect();
        for definition in &symbols.definitions {
            names.push(&definition.name);
            names.extend(definition.owner.as_deref());
        }
        let mut imports = Vec::new();
        for import in &symbols.imports {
            names.push(&import.source);
            names.extend(import.member.as_deref());
            names.extend(import.local.as_deref());
            let takes = match (&import.member, &import.local) {
                (Some(member), _) => Takes::names(member),
                (None, None) => Takes::Glob,
                (None, Some(_)) => Takes::Module,
            };
            if language.family == Family::Script {
                imports.push((import.source.clone(), takes));
            }
        }
        imports.dedup();
        let keys = sorted_keys(names.into_iter().flat_map(words).collect());
        Self { keys, renamed: Vec::new(), declared: None, imports, namespace: symbols.namespace.clone() }
    }

    /// If not, the file neither defines, uses nor imports the name.
    pub(super) fn holds(&self, name: &Needle) -> bool {
        name.0.iter().all(|key| self.keys.binary_search(key).is_ok())
    }

    /// Whether the name may be among its [`declared_words`].
    pub(super) fn may_declare(&self, name: &str) -> bool {
        // PHP lists several constants after one keyword.
        let may_be_constant = !name.contains(char::is_lowercase);
        let is_listed =
            |declared: &Vec<u32>| words(name).next().is_none_or(|word| declared.binary_search(&key(word)).is_ok());
        may_be_constant || self.declared.as_ref().is_none_or(is_listed)
    }

    /// Whether it may have `name as other`, or Rust's `name::{self as other}`.
    pub(super) fn may_rename(&self, name: &Needle) -> bool {
        let is_renamed = |key: &u32| self.renamed.binary_search(key).is_ok();
        name.0.last().is_none_or(is_renamed) || is_renamed(&key("self"))
    }

    /// The [`Self::group_of`] each spelling.
    pub(super) fn groups(&self) -> impl Iterator<Item = u32> {
        self.keys.iter().map(|key| key & LOOSE_BITS)
    }

    pub(super) fn group_of(loose_hash: u32) -> u32 {
        loose_hash & LOOSE_BITS
    }
}

fn sorted_keys(words: FxHashSet<&str>) -> Vec<u32> {
    let mut keys: Vec<u32> = words.into_iter().map(key).collect();
    keys.sort_unstable();
    keys
}

fn words_before_as(text: &str) -> FxHashSet<&str> {
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    // PHP takes its keywords in any case.
    let keywords = ["as", "AS", "As", "aS"]
        .into_iter()
        .flat_map(|keyword| memmem::find_iter(text.as_bytes(), keyword))
        .filter(|start| !text[..*start].ends_with(is_in_word) && !text[start + "as".len()..].starts_with(is_in_word));
    keywords
        .filter_map(|start| text[..start].rsplit(|letter| !is_in_word(letter)).find(|word| !word.is_empty()))
        .collect()
}

/// The keyword, and a pattern for a declaration that no string and no block comes before.
fn namespace_declaration(family: Family) -> Option<(&'static str, &'static Regex)> {
    fn declaration(keyword: &str) -> Regex {
        let header = r##"(?:[^"'{/#$>]|(?://|#).*\n|/\*(?:[^*]|\*+[^*/])*\*+/)*?"##;
        pattern(&format!(r"\A{header}(?-u:\b){keyword}\s+([\w.\\`]+)"))
    }
    static PACKAGE: LazyLock<Regex> = LazyLock::new(|| declaration("package"));
    static NAMESPACE: LazyLock<Regex> = LazyLock::new(|| declaration("namespace"));
    match family {
        Family::Java => Some(("package", &PACKAGE)),
        Family::CSharp | Family::Php => Some(("namespace", &NAMESPACE)),
        _ => None,
    }
}

fn script_imports(text: &str) -> Vec<(String, Takes)> {
    let after = |start: usize| skip_comments(prefix(&text[start..], MAX_IMPORT_BYTES));
    let mut imports = Vec::new();
    for start in memmem::find_iter(text.as_bytes(), "from") {
        if let Some(source) = string_at(after(start + "from".len())) {
            imports.push((source.to_owned(), takes(text[..start].trim_end())));
        }
    }
    for start in memmem::find_iter(text.as_bytes(), "require") {
        if let Some(arguments) = after(start + "require".len()).strip_prefix('(')
            && let Some(source) = string_at(skip_comments(arguments))
        {
            imports.push((source.to_owned(), Takes::Module));
        }
    }
    imports
}

/// `before` is all that stands before `from`.
fn takes(before: &str) -> Takes {
    let clause = &before[before.floor_char_boundary(before.len().saturating_sub(MAX_IMPORT_BYTES))..];
    if clause.ends_with('*') {
        return Takes::Glob;
    }
    let listed = clause.strip_suffix('}').and_then(|clause| clause.rsplit_once('{'));
    let (start, list) = listed.unwrap_or((clause, ""));
    let start = start.trim_end();
    let is_keyword = |start: &str| ["import", "export", "type"].contains(&last_word(start));
    let default_name = start.strip_suffix(',').unwrap_or(start).trim_end();
    if list.contains('/') {
        // A comment may hide where the list starts.
        Takes::Names(u64::MAX)
    } else if listed.is_some() && is_keyword(start) {
        Takes::names(list)
    } else if is_keyword(default_name[..default_name.len() - last_word(default_name).len()].trim_end()) {
        Takes::names(&format!("default {list}"))
    } else {
        Takes::Module
    }
}

fn last_word(text: &str) -> &str {
    &text[text.trim_end_matches(|letter: char| letter.is_alphanumeric() || "_$".contains(letter)).len()..]
}

fn skip_comments(mut rest: &str) -> &str {
    loop {
        rest = rest.trim_start();
        let end = match rest.get(..2) {
            Some("//") => "\n",
            Some("/*") => "*/",
            _ => return rest,
        };
        rest = rest[2..].split_once(end).map_or("", |(_, after)| after);
    }
}

fn string_at(rest: &str) -> Option<&str> {
    let quote = rest.chars().next().filter(|first| matches!(first, '"' | '\''))?;
    let (content, _) = rest[1..].split_once(quote)?;
    (!content.contains('\n')).then_some(content)
}
