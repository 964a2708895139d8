//! The graph itself: the uses of each definition, worked out when they are first asked for.

use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::index::Index;
use super::reach::{Importers, Reach};
use super::resolve::{Link, NamedTypes, Resolver};
use super::source_file::{DefinitionId, SourceFile};
use super::symbols::Reference;
use super::{Definition, Manifest};
use crate::paths;

/// Files that share one resolver's memory.
const MAX_FILES_PER_RESOLVER: usize = 32;
/// What it costs to look for uses in one file, in searches of a sketch.
const WORK_PER_VISIT: usize = 100;
/// Past this much for each file of the repository, linking everything is cheaper than going on name by name.
const MAX_WORK_PER_FILE: usize = 10_000;

#[derive(Default)]
pub struct Graph {
    index: Index,
    manifests: Vec<Manifest>,
    is_exhaustive: bool,
    is_test_file: Vec<bool>,
    importers: Importers,
    named_types: Vec<NamedTypes>,
    /// By file and definition.
    uses: Vec<OnceLock<Vec<OnceLock<Vec<Link>>>>>,
    /// Sorted by what they lead to.
    all_links: OnceLock<Vec<Link>>,
}

fn sorted(mut links: Vec<Link>) -> Vec<Link> {
    links.sort_by_key(|link| (link.to, link.file, link.line));
    links.shrink_to_fit();
    links
}

impl Graph {
    pub fn new(files: Vec<SourceFile>, manifests: Vec<Manifest>) -> Self {
        let index = Index::new(files, &manifests);
        Self {
            is_test_file: index.files.iter().map(|file| paths::is_test(&file.path)).collect(),
            named_types: index.numbers().map(|_| NamedTypes::new()).collect(),
            uses: index.numbers().map(|_| OnceLock::new()).collect(),
            index,
            manifests,
            ..Self::default()
        }
    }

    /// Sorted by path.
    pub fn files(&self) -> &[SourceFile] {
        &self.index.files
    }

    pub fn find_file(&self, path: &str) -> Option<u32> {
        self.files().binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|number| number as u32)
    }

    pub fn file(&self, number: u32) -> &SourceFile {
        self.index.file(number)
    }

    pub fn definition(&self, id: DefinitionId) -> &Definition {
        self.index.definition(id)
    }

    pub fn definitions_in(&self, file: u32) -> impl Iterator<Item = (DefinitionId, &Definition)> {
        (0..).map(move |index| DefinitionId { file, index }).zip(&self.file(file).symbols.definitions)
    }

    /// In order of file and position.
    pub fn named(&self, name: &str) -> impl Iterator<Item = (DefinitionId, &Definition)> {
        self.index.named(name, |_| true).into_iter().map(|id| (id, self.definition(id)))
    }

    /// Parses and links every file, which changes no answer. It is quicker where most of them will be asked about.
    pub fn link_all(&self) -> &[Link] {
        if let Some(links) = self.all_links.get() {
            return links;
        }
        // Not inside `get_or_init`: a thread that waits for parallel work takes on other work, which may lead back here.
        self.index.parse_all();
        let links = self.resolve(&Vec::from_iter(self.index.numbers()), |_| true);
        self.all_links.get_or_init(|| links)
    }

    /// The links from the references in `files` that have a wanted name.
    fn resolve(&self, files: &[u32], is_wanted: impl Fn(&str) -> bool + Sync) -> Vec<Link> {
        // Even a few files can lead to many that must be parsed, so every core gets some.
        let batch = (files.len() / (4 * rayon::current_num_threads())).clamp(1, MAX_FILES_PER_RESOLVER);
        let batches = files.par_chunks(batch).flat_map_iter(|files| {
            let mut resolver = Resolver::new(&self.index);
            let mut links = Vec::new();
            for file in files {
                let wanted: Vec<bool> = self.file(*file).symbols.mentioned().map(&is_wanted).collect();
                let named_types = &self.named_types[*file as usize];
                links.extend(resolver.links(*file, named_types, |reference| wanted[reference.name as usize]));
            }
            links
        });
        sorted(batches.collect())
    }

    /// The definitions in `files` that another of them uses. It needs no search of the other files for uses.
    pub(super) fn used_among(&self, files: &[u32]) -> FxHashSet<DefinitionId> {
        let is_across = |link: &&Link| link.file != link.to.file && files.binary_search(&link.file).is_ok();
        if let Some(links) = self.all_links.get() {
            return links.iter().filter(is_across).map(|link| link.to).collect();
        }
        if files.len() < 2 {
            return FxHashSet::default();
        }
        // Ruby's `new` is a call of `initialize`.
        let mut names = FxHashSet::from_iter(["new"]);
        for (_, definition) in files.iter().flat_map(|file| self.definitions_in(*file)) {
            names.insert(&definition.name);
            names.extend(definition.owner.as_deref());
        }
        let mut links = self.resolve(files, |name| names.contains(name));
        let with_aliases = files.par_iter().filter(|file| self.file(**file).language.family.has_aliases());
        links.par_extend(with_aliases.flat_map_iter(|file| Resolver::new(&self.index).exact_links(*file, |_| true).0));
        links.iter().filter(is_across).map(|link| link.to).collect()
    }

    /// What one line uses.
    pub fn links_on(&self, file: u32, line: u32) -> Vec<Link> {
        let named_types = &self.named_types[file as usize];
        sorted(Resolver::new(&self.index).links(file, named_types, |reference| reference.line == line))
    }

    /// What some lines use, without guesses and imports.
    pub fn exact_links_on(&self, file: u32, is_wanted: impl Fn(u32) -> bool) -> Vec<Link> {
        let is_wanted = |reference: &Reference| !reference.is_import && is_wanted(reference.line);
        sorted(Resolver::new(&self.index).exact_links(file, is_wanted).0)
    }

    /// In order of file and line.
    pub fn uses_of(&self, id: DefinitionId) -> &[Link] {
        if self.all_links.get().is_none()
            && let Some(uses) = self.search_for_uses(id)
        {
            return uses;
        }
        let links = self.link_all();
        &links[links.partition_point(|link| link.to < id)..links.partition_point(|link| link.to <= id)]
    }

    /// `None` if it is better to link everything.
    fn search_for_uses(&self, id: DefinitionId) -> Option<&[Link]> {
        let slots = || self.definitions_in(id.file).map(|_| OnceLock::new()).collect();
        let slot = &self.uses[id.file as usize].get_or_init(slots)[id.index as usize];
        if let Some(uses) = slot.get() {
            return Some(uses);
        }
        if self.index.work_done() > MAX_WORK_PER_FILE * self.files().len() {
            return None;
        }
        let Reach { files, names } = Reach::of(&self.index, &self.importers, id)?;
        self.index.count_work(files.len() * WORK_PER_VISIT);
        self.index.parse(files.iter().copied());
        let mut uses = self.resolve(&Vec::from_iter(files), |name| names.contains(name));
        uses.retain(|link| link.to == id);
        uses.shrink_to_fit();
        Some(slot.get_or_init(|| uses))
    }

    /// The same graph over other files.
    pub(super) fn with_files(&self, files: Vec<SourceFile>) -> Self {
        let graph = Self::new(files, self.manifests.clone());
        if self.is_exhaustive { graph.exhaustive() } else { graph }
    }

    /// A graph that relies on no sketch, and nor does any that is made from it.
    pub fn exhaustive(self) -> Self {
        self.link_all();
        Self { is_exhaustive: true, ..self }
    }

    pub fn is_test(&self, id: DefinitionId) -> bool {
        self.is_test_file[id.file as usize] || self.definition(id).is_test
    }

    pub fn is_from_test(&self, link: &Link) -> bool {
        self.is_test_file[link.file as usize] || link.from().is_some_and(|id| self.definition(id).is_test)
    }

    /// Does on every core the searches that [`Self::uses_within`] would do one after another.
    pub(super) fn search_ahead(&self, mut wanted: Vec<DefinitionId>, steps: usize) {
        let mut seen: FxHashSet<DefinitionId> = wanted.iter().copied().collect();
        for _ in 0..steps {
            if self.all_links.get().is_some() {
                return;
            }
            let uses: Vec<&[Link]> = wanted.par_iter().filter_map(|id| self.search_for_uses(*id)).collect();
            wanted = uses.into_iter().flatten().filter_map(Link::from).filter(|user| seen.insert(*user)).collect();
        }
    }

    /// The uses of `start`, the uses of those users, and so on for `steps` steps.
    pub fn uses_within(
        &self,
        start: impl IntoIterator<Item = DefinitionId>,
        steps: usize,
    ) -> impl Iterator<Item = &Link> {
        let mut seen: FxHashSet<DefinitionId> = FxHashSet::default();
        let mut queue: std::collections::VecDeque<(DefinitionId, usize)> =
            start.into_iter().filter(|id| seen.insert(*id)).map(|id| (id, 1)).collect();
        let next_uses = move || {
            let (id, step) = queue.pop_front()?;
            let uses = self.uses_of(id);
            if step < steps {
                queue.extend(
                    uses.iter().filter_map(Link::from).filter(|user| seen.insert(*user)).map(|user| (user, step + 1)),
                );
            }
            Some(uses)
        };
        std::iter::from_fn(next_uses).flatten().filter(|link| !link.is_import)
    }
}
