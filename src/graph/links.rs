//! The graph itself: every resolved use of a definition.

use std::sync::{Arc, Mutex, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::memory::{self, GraphMemory, Resolution};
use super::resolve::Link;
use super::source_file::{DefinitionId, SourceFile};
use super::{Definition, Manifest};
use crate::paths;

#[derive(Default)]
pub struct Graph {
    /// Sorted by path.
    pub files: Vec<SourceFile>,
    pub(super) manifests: Vec<Manifest>,
    pub(super) memory: Option<Arc<GraphMemory>>,
    is_test_file: Vec<bool>,
    /// Sorted by what they lead to.
    links: Vec<Link>,
    /// Sorted when first asked for.
    by_name: OnceLock<Vec<DefinitionId>>,
}

impl Graph {
    pub fn new(files: Vec<SourceFile>, manifests: Vec<Manifest>) -> Self {
        Self::remembering(files, manifests, None)
    }

    /// The same graph, made sooner if `memory` holds a similar one.
    pub fn remembering(files: Vec<SourceFile>, manifests: Vec<Manifest>, memory: Option<&Arc<GraphMemory>>) -> Self {
        let graph = Self::of_users(files, manifests, memory.map(|memory| &memory.head), |_| true);
        Self { memory: memory.cloned(), ..graph }
    }

    /// A graph with the links of some files only.
    pub(super) fn of_users(
        mut files: Vec<SourceFile>,
        manifests: Vec<Manifest>,
        memory: Option<&Mutex<Resolution>>,
        is_user: impl Fn(&SourceFile) -> bool,
    ) -> Self {
        files.sort_by(|one, other| one.path.cmp(&other.path));
        let users: Vec<u32> = (0..).zip(&files).filter(|(_, file)| is_user(file)).map(|(number, _)| number).collect();
        let mut links = memory::links(&files, &manifests, &users, memory);
        links.par_sort_by_key(|link| (link.to, link.file, link.line));
        let is_test_file = files.iter().map(|file| paths::is_test(&file.path)).collect();
        Self { files, manifests, memory: None, is_test_file, links, by_name: OnceLock::new() }
    }

    pub fn find_file(&self, path: &str) -> Option<u32> {
        self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|number| number as u32)
    }

    pub fn file(&self, number: u32) -> &SourceFile {
        &self.files[number as usize]
    }

    pub fn definition(&self, id: DefinitionId) -> &Definition {
        &self.file(id.file).symbols.definitions[id.index as usize]
    }

    pub fn definitions_in(&self, file: u32) -> impl Iterator<Item = (DefinitionId, &Definition)> {
        (0..).map(move |index| DefinitionId { file, index }).zip(&self.file(file).symbols.definitions)
    }

    pub fn definitions(&self) -> impl Iterator<Item = (DefinitionId, &Definition)> {
        (0..self.files.len() as u32).flat_map(|file| self.definitions_in(file))
    }

    /// In order of file and position.
    pub fn named(&self, name: &str) -> impl Iterator<Item = (DefinitionId, &Definition)> {
        let name_of = |id: &DefinitionId| self.definition(*id).name.as_str();
        let sorted = self.by_name.get_or_init(|| {
            let mut ids: Vec<DefinitionId> = self.definitions().map(|(id, _)| id).collect();
            ids.sort_by_key(name_of);
            ids
        });
        let from_first = &sorted[sorted.partition_point(|id| name_of(id) < name)..];
        from_first[..from_first.partition_point(|id| name_of(id) == name)].iter().map(|id| (*id, self.definition(*id)))
    }

    pub fn links(&self) -> &[Link] {
        &self.links
    }

    pub fn uses_of(&self, id: DefinitionId) -> &[Link] {
        &self.links[self.links.partition_point(|link| link.to < id)..self.links.partition_point(|link| link.to <= id)]
    }

    pub fn is_test(&self, id: DefinitionId) -> bool {
        self.is_test_file[id.file as usize] || self.definition(id).is_test
    }

    pub fn is_from_test(&self, link: &Link) -> bool {
        self.is_test_file[link.file as usize] || link.from().is_some_and(|id| self.definition(id).is_test)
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
