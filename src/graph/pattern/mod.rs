//! Proves that a file's edit is mechanical, by comparing the syntax trees of its two versions.
//!
//! Whatever cannot be proved is a real edit: a file that does not parse, a changed string, a changed mode.

mod tokens;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use self::tokens::{Flattener, Role, Token};
use super::line_kinds::import_lines;
use super::{Language, Parsed, parse};
use crate::git::{FileDiff, LineKind};
use crate::paths;
use crate::text::{pattern, words};

/// One name or import path in place of another.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Rename {
    pub old: String,
    pub new: String,
}

/// All that an edit does.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Pattern {
    Formatting,
    /// Perhaps with formatting.
    SortedImports,
    /// Perhaps with both of the above.
    Renames {
        all: BTreeSet<Rename>,
        /// Those that rename a field where it is declared.
        of_fields: BTreeSet<Rename>,
        /// Those that change the key of an object or the name of an argument.
        of_keys: BTreeSet<Rename>,
    },
}

impl Pattern {
    pub fn of(path: &str, diff: &FileDiff) -> Option<Self> {
        let old = diff.old.as_str();
        let new = diff.new.as_str();
        let has_only_lines =
            diff.whole_file_key.is_none() && diff.notes.iter().all(|note| note.ends_with("CRLF line endings"));
        if !has_only_lines || old.is_empty() || new.is_empty() {
            return None;
        }
        if paths::has_extension(path, &["json"]) {
            return json_tokens(old).eq(json_tokens(new)).then_some(Self::Formatting);
        }
        let old_words: FxHashSet<&str> = words(old).collect();
        let new_words: FxHashSet<&str> = words(new).collect();
        let lasting: FxHashSet<&str> = old_words.intersection(&new_words).copied().collect();
        if paths::is_documentation(path) {
            return renames(&[(Role::Comment, old)], &[(Role::Comment, new)], &lasting);
        }
        let language = Language::of_path(path)?;
        if edits_other_words(path, diff, &lasting) {
            return None;
        }
        let new = parse(language, new).ok()?;
        let new_tokens = Flattener::run(&new, None)?;
        let old = parse(language, old).ok()?;
        if Flattener::run(&old, None)? == new_tokens {
            return Some(Self::Formatting);
        }
        let sorts_by = if binds_a_name_twice(&old) || binds_a_name_twice(&new) { None } else { Some(&lasting) };
        let old = Flattener::run(&old, sorts_by)?;
        let new = Flattener::run(&new, sorts_by)?;
        if old == new { Some(Self::SortedImports) } else { renames(&old, &new, &lasting) }
    }
}

/// Whether a word comes or goes that no rename could explain. That spares most files the parsing.
fn edits_other_words(path: &str, diff: &FileDiff, lasting: &FxHashSet<&str>) -> bool {
    let imports = [&diff.old, &diff.new].map(|text| import_lines(path, text));
    let mut gains: FxHashMap<&str, i32> = FxHashMap::default();
    let mut in_imports = FxHashSet::default();
    for line in diff.lines().filter(|line| line.kind() != LineKind::Context) {
        let (side, number) = line.source();
        let text = diff.content(line);
        let may_name_a_module = imports[side as usize].get(number as usize - 1) == Some(&true)
            || words(text).any(|word| matches!(word, "import" | "require" | "from"));
        for word in words(text) {
            *gains.entry(word).or_default() += if line.kind() == LineKind::Added { 1 } else { -1 };
            if may_name_a_module {
                in_imports.insert(word);
            }
        }
    }
    gains.retain(|word, gain| *gain != 0 && !in_imports.contains(word));
    // A rename adds as many words as it takes away.
    gains.values().sum::<i32>() != 0 || gains.keys().any(|word| lasting.contains(word) || !is_word(word))
}

fn json_tokens(text: &str) -> impl Iterator<Item = &str> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(r#""(?:[^"\\]|\\.)*"|//.*|[\w.+-]+|[^ \t\r\n]"#));
    TOKEN.find_iter(text).map(|token| token.as_str())
}

/// Then the last import wins, and their order is part of the program.
fn binds_a_name_twice(parsed: &Parsed) -> bool {
    let mut bound = BTreeMap::new();
    for import in parsed.symbols().imports {
        let origin = (import.source, import.member);
        if let Some(name) = import.local
            && bound.insert(name, origin.clone()).is_some_and(|earlier| earlier != origin)
        {
            return true;
        }
    }
    false
}

/// Words, and the single characters between them.
fn pieces(text: &str) -> Vec<&str> {
    static PIECE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)\w+|."));
    PIECE.find_iter(text).map(|piece| piece.as_str()).collect()
}

fn is_word(piece: &str) -> bool {
    piece.starts_with(|first: char| first.is_alphabetic() || first == '_')
}

/// `lasting` are the words that both versions have. If the old name is among them, a use was left behind; if the new
/// one is, the renamed uses may now mean something else.
fn renames(old: &[Token], new: &[Token], lasting: &FxHashSet<&str>) -> Option<Pattern> {
    if old.len() != new.len() {
        return None;
    }
    let mut all = BTreeSet::new();
    let mut of_fields = BTreeSet::new();
    let mut of_keys = BTreeSet::new();
    for ((role, old), (new_role, new)) in old.iter().zip(new).filter(|(old, new)| old != new) {
        if role != new_role || *role == Role::Fixed {
            return None;
        }
        let old = pieces(old);
        let new = pieces(new);
        match renamed_words(&old, &new, lasting) {
            Some(found) => {
                if *role == Role::FieldName {
                    of_fields.extend(found.iter().cloned());
                } else if *role == Role::Key {
                    of_keys.extend(found.iter().cloned());
                }
                all.extend(found);
            }
            None if *role == Role::ImportPath => _ = all.insert(moved_path(&old, &new)?),
            None => return None,
        }
    }
    let olds: BTreeSet<&String> = all.iter().map(|rename| &rename.old).collect();
    let news: BTreeSet<&String> = all.iter().map(|rename| &rename.new).collect();
    let is_one_to_one = !all.is_empty() && olds.len() == all.len() && news.len() == all.len();
    is_one_to_one.then_some(Pattern::Renames { all, of_fields, of_keys })
}

fn renamed_words(old: &[&str], new: &[&str], lasting: &FxHashSet<&str>) -> Option<Vec<Rename>> {
    if old.len() != new.len() {
        return None;
    }
    let rename = |(old, new): (&&str, &&str)| {
        let is_clean = [old, new].iter().all(|word| is_word(word) && !lasting.contains(**word));
        is_clean.then(|| Rename { old: (*old).to_owned(), new: (*new).to_owned() })
    };
    old.iter().zip(new).filter(|(old, new)| old != new).map(rename).collect()
}

/// The part in which two paths differ, up to the next word that they share: `util` and `core/util`.
fn moved_path(old: &[&str], new: &[&str]) -> Option<Rename> {
    let start =
        old.iter().zip(new).take_while(|(old, new)| old == new).count().min(old.len().min(new.len()).checked_sub(1)?);
    let old = &old[start..];
    let new = &new[start..];
    let shared_end = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
    let ends_in_a_word =
        |pieces: &[&str], cut: usize| pieces[..pieces.len() - cut].last().is_some_and(|last| is_word(last));
    let cut = (0..=shared_end).rev().find(|cut| ends_in_a_word(old, *cut) && ends_in_a_word(new, *cut))?;
    let starts_with_words = is_word(old[0]) && is_word(new[0]);
    let old = &old[..old.len() - cut];
    let new = &new[..new.len() - cut];
    // One word for another must pass as a rename, or a use of the old name could be left behind.
    let is_a_path = old.len() > 1 || new.len() > 1;
    (starts_with_words && is_a_path).then(|| Rename { old: old.concat(), new: new.concat() })
}
