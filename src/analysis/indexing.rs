//! Builds the code graph of a commit. It parses the changed files and sketches the others, which the graph parses if a
//! question leads to them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::AnalysisContext;
use crate::environment::Environment;
use crate::error::Result;
use crate::git::{Blob, Content, Mode};
use crate::graph::{self, Family, Graph, Language, Manifest, PassedOver, Sketch, SourceFile, Symbols};
use crate::paths;
use crate::review::Side;

/// A change of this many source files that is also this share of them leads to nearly all, so sketches would be wasted.
const LARGE_CHANGE_FILES: usize = 50;
const LARGE_CHANGE_SHARE: f64 = 0.125;
/// On average, this many sketches share an entry of the cache.
const SKETCHES_PER_ENTRY: u8 = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Indexing {
    AsNeeded,
    /// Slower, and the same in every result. It is what the other is checked against.
    Full,
}

impl Indexing {
    pub fn of(environment: &Environment) -> Self {
        if environment.variable("QUORATE_FULL_INDEX") == Some("1") { Self::Full } else { Self::AsNeeded }
    }
}

#[derive(Clone, Copy)]
struct Source<'a> {
    path: &'a str,
    language: &'static Language,
    blob: Blob,
}

impl<'a> Source<'a> {
    fn of(path: &'a str, blob: &Blob) -> Option<Self> {
        Some(Self { path, language: language_of(path, blob)?, blob: *blob })
    }
}

/// A link is in none, whatever its name.
pub(super) fn language_of(path: &str, blob: &Blob) -> Option<&'static Language> {
    if matches!(blob.mode, Mode::File | Mode::Executable) { Language::of_path(path) } else { None }
}

fn cache_name(language: &Language, blob: &Blob) -> String {
    format!("symbols {} {}", language.id(), blob.id())
}

impl AnalysisContext {
    /// Saves the index from reading and parsing a changed file again.
    pub(super) fn keep_symbols(&self, language: &Language, blob: &Blob, symbols: &Result<Symbols, PassedOver>) {
        self.cache.put(&[&cache_name(language, blob)], symbols);
    }

    /// The outer error is not cached, since the next attempt may succeed.
    fn with_text<T>(
        &self,
        blob: &Blob,
        read: impl FnOnce(&str) -> Result<T, PassedOver>,
    ) -> Result<Result<T, PassedOver>> {
        self.check_cancelled()?;
        Ok(match self.snapshot.decoded(blob)? {
            Content::Text(bytes) => read(&String::from_utf8_lossy(&bytes)),
            Content::TooLarge { .. } => Err(PassedOver::TooLarge),
            Content::Binary { .. } => Err(PassedOver::Unparsable),
        })
    }

    fn symbols(&self, language: &'static Language, blob: &Blob) -> Result<Symbols, PassedOver> {
        let parse = || self.with_text(blob, |text| graph::symbols_only(language, text));
        self.cache.get_or(&[&cache_name(language, blob)], parse).unwrap_or(Err(PassedOver::Unreadable))
    }

    fn parsed(&self, source: Source) -> Result<SourceFile, PassedOver> {
        Ok(SourceFile::new(source.path, source.language, self.symbols(source.language, &source.blob)?))
    }

    /// A batch that cannot be read whole has none.
    fn sketches(&self, batch: &[Source]) -> Vec<Result<Option<Sketch>, PassedOver>> {
        let contents: String = batch.iter().map(|source| format!("{} {}\0", source.blob.id(), source.path)).collect();
        let sketch =
            |source: &Source| self.with_text(&source.blob, |text| Sketch::of_text(source.path, source.language, text));
        self.cache.get_or(&["sketches", &contents], || batch.iter().map(sketch).collect()).unwrap_or_default()
    }

    /// In the order of `sources`.
    fn sketched(self: &Arc<Self>, sources: &[Source], changed: &HashSet<&str>) -> Vec<Result<SourceFile, PassedOver>> {
        // Batches end by path, so a new file changes only its own.
        let ends_a_batch =
            |source: &Source| blake3::hash(source.path.as_bytes()).as_bytes()[0].is_multiple_of(SKETCHES_PER_ENTRY);
        let files = sources.par_split_inclusive(ends_a_batch).flat_map_iter(|batch| {
            let mut sketches = self.sketches(batch).into_iter();
            batch.iter().map(move |source| match sketches.next().transpose()?.flatten() {
                Some(sketch) if !changed.contains(source.path) => {
                    let context = Arc::clone(self);
                    let Source { path, language, blob } = *source;
                    let parse = move || context.symbols(language, &blob).unwrap_or_default();
                    Ok(SourceFile::unparsed(path, language, sketch, parse))
                }
                _ => self.parsed(*source),
            })
        });
        files.collect()
    }

    /// The graph of `tree`, and the files left out of it. No link crosses languages, so only those of the changed
    /// files are indexed.
    pub(super) fn index<'p>(
        self: &Arc<Self>,
        tree: &[(String, Blob)],
        changed: impl Iterator<Item = &'p str>,
        indexing: Indexing,
    ) -> Result<(Graph, HashMap<String, PassedOver>)> {
        let changed: HashSet<&str> = changed.filter(|path| !paths::is_vendored(path)).collect();
        let families: BTreeSet<Family> =
            changed.iter().filter_map(|path| Language::of_path(path)).map(|language| language.family).collect();
        let own = || tree.iter().filter(|(path, _)| !paths::is_vendored(path));
        let sources = own().filter_map(|(path, blob)| Source::of(path, blob));
        let sources: Vec<Source> = sources.filter(|source| families.contains(&source.language.family)).collect();
        let manifests: Vec<_> =
            own().filter(|(path, _)| graph::is_manifest(path, |family| families.contains(&family))).collect();
        self.snapshot.prefetch(sources.iter().map(|source| source.blob).chain(manifests.iter().map(|(_, blob)| *blob)));

        let changed_sources = sources.iter().filter(|source| changed.contains(source.path)).count();
        let is_large = changed_sources >= LARGE_CHANGE_FILES
            && changed_sources as f64 >= sources.len() as f64 * LARGE_CHANGE_SHARE;
        let read = if is_large || indexing == Indexing::Full {
            sources.par_iter().map(|source| self.parsed(*source)).collect()
        } else {
            self.sketched(&sources, &changed)
        };
        self.check_cancelled()?;
        let read_text = |path: &str| Some(self.snapshot.text(Side::Right, path).ok()??.as_str().to_owned());
        let manifests = manifests.par_iter().filter_map(|(path, _)| Manifest::read(path, &read_text)).collect();

        let mut files = Vec::new();
        let mut passed_over = HashMap::new();
        for (source, file) in sources.iter().zip(read) {
            match file {
                Ok(file) => files.push(file),
                Err(why) => _ = passed_over.insert(source.path.to_owned(), why),
            }
        }
        let graph = Graph::new(files, manifests);
        if is_large {
            graph.link_all();
        }
        Ok((if indexing == Indexing::Full { graph.exhaustive() } else { graph }, passed_over))
    }
}
