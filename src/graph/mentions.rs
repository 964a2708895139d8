//! Questions about the names that files use, whatever those resolve to.

use std::sync::Mutex;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::SourceFile;
use super::hashes::loose_hash;
use super::sketch::{Needle, Sketch};
use super::symbols::Qualifier;
use crate::locking::locked;
use crate::paths;

/// The names that tests use on a value, as in `cart.total()`.
pub(super) struct NamedByTests<'a> {
    in_parsed_files: FxHashSet<&'a str>,
    /// Those that may have tests.
    unparsed: Vec<&'a SourceFile>,
    answers: Mutex<FxHashMap<String, bool>>,
}

fn named_by_tests(file: &SourceFile) -> impl Iterator<Item = &str> {
    let symbols = &file.symbols;
    let is_test_file = paths::is_test(&file.path);
    let on_values = symbols.references.iter().filter(|reference| reference.qualifier == Qualifier::Value);
    let in_tests = on_values.filter(move |reference| {
        is_test_file || reference.within.is_some_and(|index| symbols.definitions[index as usize].is_test)
    });
    in_tests.map(|reference| &symbols.names[reference.name])
}

impl<'a> NamedByTests<'a> {
    pub fn new(files: &'a [SourceFile]) -> Self {
        let (parsed, mut unparsed): (Vec<_>, Vec<_>) = files.iter().partition(|file| file.is_parsed());
        let annotation = Needle::of("test");
        unparsed.retain(|file| file.sketch().holds(&annotation) || paths::is_test(&file.path));
        let in_parsed_files = parsed.into_iter().flat_map(named_by_tests).collect();
        Self { in_parsed_files, unparsed, answers: Mutex::default() }
    }

    pub fn contains(&self, name: &str) -> bool {
        let search = || {
            let needle = Needle::of(name);
            let mut holders = self.unparsed.iter().filter(|file| file.sketch().holds(&needle));
            holders.any(|file| named_by_tests(file).any(|named| named == name))
        };
        self.in_parsed_files.contains(name) || *locked(&self.answers).entry(name.to_owned()).or_insert_with(search)
    }
}

/// Those of `words`, by [`loose_hash`], that `files` use more than `limit` times. Each spelling counts once in a file.
pub(super) fn used_more_than<'a>(
    files: impl Iterator<Item = &'a SourceFile>,
    words: &FxHashSet<u32>,
    limit: usize,
) -> FxHashSet<u32> {
    let mut counts: FxHashMap<u32, usize> = words.iter().map(|word| (*word, 0)).collect();
    // A file is listed once for each spelling that it may use.
    let mut unparsed: FxHashMap<u32, Vec<&SourceFile>> =
        words.iter().map(|word| (Sketch::group_of(*word), Vec::new())).collect();
    for file in files {
        if file.is_parsed() {
            for word in file.symbols.mentioned().map(loose_hash) {
                counts.entry(word).and_modify(|count| *count += 1);
            }
        } else {
            for group in file.sketch().groups() {
                unparsed.entry(group).and_modify(|holders| holders.push(file));
            }
        }
    }
    let is_over_limit = |word: u32, mut count: usize| {
        let holders = &unparsed[&Sketch::group_of(word)];
        let mut left = holders.len();
        for spellings in holders.chunk_by(|one, next| std::ptr::eq(*one, *next)) {
            if count > limit || count + left <= limit {
                break;
            }
            count += spellings[0].symbols.mentioned().filter(|name| loose_hash(name) == word).count();
            left -= spellings.len();
        }
        count > limit
    };
    counts.into_par_iter().filter(|(word, count)| is_over_limit(*word, *count)).map(|(word, _)| word).collect()
}
