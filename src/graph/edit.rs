//! A file's edit in brief: how much of it is code, and which words come and go.
//!
//! Words are kept as hashes, since this is cached and a word could be a credential.

use std::borrow::Cow;
use std::hash::Hasher;

use heck::ToSnakeCase;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet, FxHasher};
use serde::{Deserialize, Serialize};

use super::ChangedLines;
pub(super) use super::hashes::{exact_hash, loose_hash};
use super::line_kinds::import_lines;
use crate::git::{FileDiff, LineKind, Text};
use crate::paths;
use crate::text::{prefix, words};

/// The start of a very large edit says enough about its topic.
const MAX_WORDS: usize = 600;
const MAX_WORD_BYTES: usize = 80;
/// Words that start alike for this long are taken as forms of one word.
const STEM_BYTES: usize = 5;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct EditedWord {
    /// By [`exact_hash`].
    pub exact: u32,
    /// By [`loose_hash`].
    pub loose: u32,
    /// How many more times the new lines have it than the old ones. Never 0.
    pub gain: i16,
    /// It has several parts, as `unit_price` has, so two files seldom share it by chance.
    pub is_compound: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Edit {
    /// Lines that are not blank, comments, imports, or only moved or laid out anew.
    pub(super) added_code: u32,
    pub(super) removed_code: u32,
    /// Some changed line is neither a comment nor an import.
    pub(super) has_code: bool,
    /// Removed lines that come back with nothing but another layout or position.
    pub(super) relaid: u32,
    pub(super) words: Box<[EditedWord]>,
    /// The [`stems`] of the changed lines, sorted.
    pub(super) stems: Vec<u32>,
}

/// A hash for each part of each word, the same for `cache`, `cached` and `CacheKey`.
pub(super) fn stems(text: &str) -> Vec<u32> {
    let is_one_part = text.bytes().all(|byte| byte.is_ascii_lowercase());
    let parts = if is_one_part { Cow::Borrowed(text) } else { text.to_snake_case().into() };
    parts.split('_').filter(|part| part.len() > 2).map(|part| loose_hash(prefix(part, STEM_BYTES))).collect()
}

pub(super) fn is_compound(word: &str) -> bool {
    let has_a_hump =
        word.as_bytes().windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    has_a_hump || word.trim_matches('_').contains('_')
}

/// A hash of the line without what formatters add and take away.
fn without_layout(line: &str) -> u64 {
    let mut hasher = FxHasher::default();
    for byte in line.bytes().filter(|byte| !byte.is_ascii_whitespace() && !matches!(byte, b',' | b';' | b'\'' | b'"')) {
        hasher.write_u8(byte);
    }
    hasher.finish()
}

impl Edit {
    pub fn of(path: &str, diff: &FileDiff, code: &ChangedLines) -> Self {
        // In the order in which they first stand.
        let mut gains: Vec<(&str, i16)> = Vec::new();
        let mut positions = FxHashMap::with_capacity_and_hasher(diff.lines().count().min(MAX_WORDS), FxBuildHasher);
        let mut laid_out = [FxHashSet::default(), FxHashSet::default()];
        let has_both_sides = diff.old.line_count() > 0 && diff.new.line_count() > 0;
        for line in diff.lines().filter(|line| line.kind() != LineKind::Context) {
            let is_added = line.kind() == LineKind::Added;
            let text = diff.content(line);
            if has_both_sides {
                laid_out[usize::from(is_added)].insert(without_layout(text));
            }
            for word in words(text) {
                let position = *positions.entry(word).or_insert_with(|| {
                    gains.push((word, 0));
                    gains.len() - 1
                });
                gains[position].1 = gains[position].1.saturating_add(if is_added { 1 } else { -1 });
            }
        }
        let [old_lines, new_lines] = laid_out;
        let without_imports = |text: &Text, numbers: &[u32]| -> Vec<u32> {
            let imports = if numbers.is_empty() { Vec::new() } else { import_lines(path, text) };
            numbers.iter().copied().filter(|number| imports.get(*number as usize - 1) != Some(&true)).collect()
        };
        let added_code = without_imports(&diff.new, &code.added);
        let removed_code = without_imports(&diff.old, &code.removed);
        let is_among = |line: &str, lines: &FxHashSet<u64>| has_both_sides && lines.contains(&without_layout(line));
        let count_code = |text: &Text, numbers: &[u32], other_side: &FxHashSet<u64>| {
            numbers.iter().filter(|number| !is_among(text.line(**number), other_side)).count() as u32
        };
        let removed = diff.lines().filter(|line| line.kind() == LineKind::Removed);
        // A document that is new or gone is no rename and joins no topic, so only the names in it count.
        let is_prose = !has_both_sides && paths::is_documentation(path);
        let edited = gains.iter().filter(|(word, gain)| *gain != 0 && (!is_prose || is_compound(word))).take(MAX_WORDS);
        let named = gains.iter().filter(|(word, _)| word.len() <= MAX_WORD_BYTES).take(MAX_WORDS);
        let mut stems: Vec<u32> = named.flat_map(|(word, _)| stems(word)).collect();
        stems.sort_unstable();
        stems.dedup();
        stems.shrink_to_fit();
        Self {
            has_code: !added_code.is_empty() || !removed_code.is_empty(),
            added_code: count_code(&diff.new, &added_code, &old_lines),
            removed_code: count_code(&diff.old, &removed_code, &new_lines),
            relaid: removed.filter(|line| is_among(diff.content(*line), &new_lines)).count() as u32,
            words: edited
                .map(|(word, gain)| EditedWord {
                    exact: exact_hash(word),
                    loose: loose_hash(word),
                    gain: *gain,
                    is_compound: is_compound(word),
                })
                .collect(),
            stems,
        }
    }

    pub(super) fn gain_of(&self, exact: u32) -> i32 {
        self.words.iter().find(|word| word.exact == exact).map_or(0, |word| word.gain.into())
    }

    /// The share of their stems that two edits have in common, from 0 to 1.
    pub(super) fn similarity(&self, other: &Self) -> f64 {
        let shared = self.stems.iter().filter(|stem| other.stems.binary_search(stem).is_ok()).count();
        shared as f64 / (self.stems.len() + other.stems.len() - shared).max(1) as f64
    }

    pub(super) fn code_lines(&self) -> u32 {
        self.added_code + self.removed_code
    }
}
