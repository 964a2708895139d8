//! What a change does to the graph: which definitions it adds, alters and removes, and who is affected.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::line_kinds::comment_lines;
use super::mentions::{self, NamedByTests};
use super::{Definition, DefinitionId, DefinitionKind, Graph, Link, SourceFile, Symbols};
use crate::git::{FileDiff, LineKind};

/// How far a test may be from the code that it exercises.
const TEST_REACH: usize = 3;

/// Line numbers, ascending, leaving out blank lines and comments.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ChangedLines {
    pub added: Vec<u32>,
    pub removed: Vec<u32>,
}

impl ChangedLines {
    pub fn of(path: &str, diff: &FileDiff) -> Self {
        let comments = [&diff.old, &diff.new].map(|text| LazyCell::new(move || comment_lines(path, text)));
        let mut lines = Self::default();
        for line in diff.lines().filter(|line| line.kind() != LineKind::Context) {
            let (side, number) = line.source();
            let is_comment = comments[side as usize].get(number as usize - 1) == Some(&true);
            if !is_comment && !diff.content(line).trim().is_empty() {
                if line.old.is_none() { &mut lines.added } else { &mut lines.removed }.push(number);
            }
        }
        lines
    }

    pub fn adds(&self, line: u32) -> bool {
        self.added.binary_search(&line).is_ok()
    }
}

/// A changed file in a language that the graph knows.
pub struct ChangedSource {
    pub path: String,
    /// The file as the base commit has it, without its references.
    pub before: Option<SourceFile>,
    pub lines: ChangedLines,
}

pub struct FileImpact {
    pub source: ChangedSource,
    /// Its number in the graph, unless it was deleted.
    pub file: Option<u32>,
    /// Each definition with changed lines, and how many.
    pub changed: BTreeMap<DefinitionId, u32>,
    pub added: Vec<DefinitionId>,
    pub removed: Vec<Definition>,
    /// Each with what it was before.
    pub resigned: Vec<(DefinitionId, Definition)>,
}

pub struct Impact<'a> {
    pub graph: &'a Graph,
    pub files: Vec<FileImpact>,
    by_file: FxHashMap<u32, usize>,
    named_by_tests: NamedByTests<'a>,
}

impl FileImpact {
    fn new(graph: &Graph, source: ChangedSource) -> Self {
        let file = graph.find_file(&source.path);
        let after: Vec<(DefinitionId, &Definition)> =
            file.into_iter().flat_map(|file| graph.definitions_in(file)).collect();
        let nothing = Symbols::default();
        let before = source.before.as_ref().map_or(&nothing, |file| &file.symbols);
        let mut versions = BTreeMap::<_, (Vec<&Definition>, Vec<_>)>::new();
        for old in before.definitions.iter() {
            versions.entry(old.identity()).or_default().0.push(old);
        }
        for (id, new) in after.iter() {
            versions.entry(new.identity()).or_default().1.push((*id, new));
        }

        let mut changed = BTreeMap::new();
        let by_addition = file.into_iter().flat_map(|file| {
            source.lines.added.iter().filter_map(move |line| graph.file(file).symbols.definition_at(*line))
        });
        let by_removal = source
            .lines
            .removed
            .iter()
            .filter_map(|line| versions[&before.definitions[before.definition_at(*line)?].identity()].1.first());
        for id in by_addition.map(|index| after[index].0).chain(by_removal.map(|(id, _)| *id)) {
            *changed.entry(id).or_default() += 1;
        }

        let mut added = Vec::new();
        let mut removed = Vec::new();
        let mut resigned = Vec::new();
        for (old, new) in versions.into_values() {
            let lost = old.iter().find(|old| new.iter().all(|(_, new)| new.signature != old.signature));
            let gained = new.iter().find(|(_, new)| old.iter().all(|old| old.signature != new.signature));
            match (lost, gained) {
                (Some(lost), _) if new.is_empty() => removed.push((*lost).clone()),
                (None, _) if old.is_empty() => added.extend(new.iter().map(|(id, _)| *id)),
                (Some(lost), Some((id, _))) => resigned.push((*id, (*lost).clone())),
                _ => {}
            }
        }
        Self { source, file, changed, added, removed, resigned }
    }
}

impl<'a> Impact<'a> {
    pub fn new(graph: &'a Graph, sources: Vec<ChangedSource>) -> Self {
        let files: Vec<FileImpact> = sources.into_iter().map(|source| FileImpact::new(graph, source)).collect();
        let by_file = files.iter().enumerate().filter_map(|(index, impact)| Some((impact.file?, index))).collect();
        Self { graph, files, by_file, named_by_tests: NamedByTests::new(graph.files()) }
    }

    /// The definitions that a changed file uses from another file. It has at least all of those in changed files.
    pub fn used_across_files(&self) -> FxHashSet<DefinitionId> {
        let mut files: Vec<u32> = self.by_file.keys().copied().collect();
        files.sort_unstable();
        self.graph.used_among(&files)
    }

    /// Those of `words`, by their loose hashes, that more than `limit` unchanged files use.
    pub(super) fn used_elsewhere(&self, words: &FxHashSet<u32>, limit: usize) -> FxHashSet<u32> {
        if words.is_empty() {
            return FxHashSet::default();
        }
        let unchanged = self.graph.files().iter().zip(0..).filter(|(_, number)| self.of_file(*number).is_none());
        mentions::used_more_than(unchanged.map(|(file, _)| file), words, limit)
    }

    pub fn of_file(&self, file: u32) -> Option<&FileImpact> {
        self.by_file.get(&file).map(|index| &self.files[*index])
    }

    pub fn is_changed(&self, id: DefinitionId) -> bool {
        self.of_file(id.file).is_some_and(|impact| impact.changed.contains_key(&id))
    }

    pub fn is_on_added_line(&self, link: &Link) -> bool {
        self.of_file(link.file).is_some_and(|impact| impact.source.lines.adds(link.line))
    }

    /// The changed functions of a file, other than tests.
    pub fn changed_functions(&self, file: &FileImpact) -> impl Iterator<Item = DefinitionId> {
        let is_function =
            |definition: &Definition| definition.kind == DefinitionKind::Function && !definition.is_declaration;
        file.changed
            .keys()
            .copied()
            .filter(move |id| is_function(self.graph.definition(*id)) && !self.graph.is_test(*id))
    }

    /// Whether a test refers to it, or to something close above it. The graph cannot see injection or factories.
    pub fn is_reached_by_a_test(&self, id: DefinitionId) -> bool {
        let is_called_on_a_value = |id| {
            let definition = self.graph.definition(id);
            definition.owner.is_some() && self.named_by_tests.contains(&definition.name)
        };
        let mut uses = self.graph.uses_within([id], TEST_REACH);
        is_called_on_a_value(id)
            || uses.any(|link| self.graph.is_from_test(link) || link.from().is_some_and(is_called_on_a_value))
    }

    /// The head's graph with what the change removed put back, and the ids of what was put back. A link to one of those
    /// is a use that has lost its definition.
    pub fn with_removed_definitions(&self) -> (Graph, Vec<DefinitionId>) {
        let mut files = self.graph.files().to_vec();
        let mut restored: Vec<(&str, usize)> = Vec::new();
        for (impact, before) in self.files.iter().filter_map(|impact| Some((impact, impact.source.before.as_ref()?))) {
            // To those who import it, a renamed file has been removed whole.
            if before.path != impact.source.path || impact.file.is_none() {
                if self.graph.find_file(&before.path).is_none() {
                    files.push(before.clone());
                    restored.push((&before.path, 0));
                }
            } else if let Some(file) = impact.file
                && !impact.removed.is_empty()
            {
                let mut symbols = Symbols::clone(&self.graph.file(file).symbols);
                restored.push((&before.path, symbols.definitions.len()));
                let old = &before.symbols.imports;
                let new = &self.graph.file(file).symbols.imports;
                // An import may now supply the name.
                let bound: FxHashSet<&String> = new.iter().filter_map(|import| import.local.as_ref()).collect();
                let old_globs: FxHashSet<&String> =
                    old.iter().filter(|import| import.local.is_none()).map(|import| &import.source).collect();
                let has_new_glob =
                    new.iter().any(|import| import.local.is_none() && !old_globs.contains(&import.source));
                let is_imported = |name: &String| has_new_glob || bound.contains(name);
                symbols.definitions.extend(impact.removed.iter().filter(|gone| !is_imported(&gone.name)).cloned());
                files[file as usize] = SourceFile::new(&before.path, before.language, symbols);
            }
        }
        if restored.is_empty() {
            return (Graph::default(), Vec::new());
        }
        let graph = self.graph.with_files(files);
        let ids = restored
            .into_iter()
            .filter_map(|(path, first)| Some(graph.definitions_in(graph.find_file(path)?).skip(first)));
        let ids = ids.flatten().map(|(id, _)| id).collect();
        (graph, ids)
    }
}
