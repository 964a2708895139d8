//! What one graph leaves for the next. Most edits change only the bodies of functions, and then the links of every
//! other file stay as they are.

use std::sync::{Arc, Mutex};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::index::Index;
use super::resolve::{Link, Resolver};
use super::{Definition, Manifest, SourceFile, Symbols};
use crate::locking::locked;

/// Files that share one resolver's memory. Fixed, so that the result does not depend on the number of cores.
const FILES_PER_RESOLVER: usize = 128;

#[derive(Default)]
pub struct GraphMemory {
    /// By path, each with the id of its content.
    sources: Mutex<FxHashMap<String, (String, SourceFile)>>,
    pub(super) head: Mutex<Resolution>,
    pub(super) with_removed: Mutex<Resolution>,
}

impl GraphMemory {
    pub fn source(&self, path: &str, content_id: &str) -> Option<SourceFile> {
        locked(&self.sources).get(path).filter(|(id, _)| id == content_id).map(|(_, file)| file.clone())
    }

    pub fn keep_source(&self, content_id: String, file: &SourceFile) {
        locked(&self.sources).insert(file.path.clone(), (content_id, file.clone()));
    }
}

/// The links of the files that shared a resolver.
struct Batch {
    users: Vec<u32>,
    links: Vec<Link>,
}

/// Links, with everything that they were worked out from.
#[derive(Default)]
pub(super) struct Resolution {
    files: Vec<SourceFile>,
    manifests: Vec<Manifest>,
    batches: Vec<Arc<Batch>>,
}

fn resolve(index: &Index, users: &[u32]) -> Vec<Link> {
    let mut resolver = Resolver::new(index);
    users.iter().flat_map(|number| resolver.links(*number)).collect()
}

/// The links that lead from the files numbered `users`.
pub(super) fn links(
    files: &[SourceFile],
    manifests: &[Manifest],
    users: &[u32],
    memory: Option<&Mutex<Resolution>>,
) -> Vec<Link> {
    let index = Index::new(files, manifests);
    let chunks = users.par_chunks(FILES_PER_RESOLVER);
    let Some(memory) = memory else {
        return chunks.flat_map_iter(|users| resolve(&index, users)).collect();
    };
    let last = std::mem::take(&mut *locked(memory));
    let has_same_names = last.manifests == manifests
        && last.files.len() == files.len()
        && last.files.iter().zip(files).all(|(old, new)| offers_the_same(old, new));
    let reusable: &[Arc<Batch>] = if has_same_names { &last.batches } else { &[] };
    let is_unchanged = |number: &u32| has_same_symbols(&last.files[*number as usize], &files[*number as usize]);
    let batches = chunks.enumerate().map(|(position, users)| match reusable.get(position) {
        Some(batch) if batch.users == users && users.iter().all(is_unchanged) => Arc::clone(batch),
        _ => Arc::new(Batch { users: users.to_vec(), links: resolve(&index, users) }),
    });
    let batches: Vec<Arc<Batch>> = batches.collect();
    let links = batches.iter().map(|batch| batch.links.as_slice()).collect::<Vec<_>>().concat();
    *locked(memory) = Resolution { files: files.to_vec(), manifests: manifests.to_vec(), batches };
    links
}

fn has_same_symbols(old: &SourceFile, new: &SourceFile) -> bool {
    Arc::ptr_eq(&old.symbols, &new.symbols) || old.symbols == new.symbols
}

/// Whether another file's names resolve alike with either version.
fn offers_the_same(old: &SourceFile, new: &SourceFile) -> bool {
    let offered = |symbols: &Symbols| {
        let unplaced =
            |definition: &Definition| Definition { start_line: 0, end_line: 0, line: 0, ..definition.clone() };
        let definitions = symbols.definitions.iter().map(unplaced).collect();
        Symbols { definitions, has_errors: false, names: Vec::new(), references: Vec::new(), ..symbols.clone() }
    };
    old.path == new.path && (has_same_symbols(old, new) || offered(&old.symbols) == offered(&new.symbols))
}
