//! Finding places in the code for a reader: matches, definitions, callers and moved blocks.

use rayon::prelude::*;
use regex::Regex;

use super::{MaskedFile, Outline};
use crate::git::{Entry, FileDiff, Line, MoveFinder, Moves, Text};
use crate::graph::{self, DefinitionId, DefinitionKind, Graph, Language};
use crate::review::Side;
use crate::text::prefix;

const MAX_PLACES: usize = 500;

/// A line to go to.
#[derive(Debug, Clone, PartialEq)]
pub struct Place {
    pub path: String,
    pub side: Side,
    /// Absent for the file as a whole.
    pub line: Option<u32>,
    /// The file, if the change does not touch it.
    pub unchanged: Option<Entry>,
}

impl Place {
    pub fn new(path: &str, (side, line): (Side, u32)) -> Self {
        Self { path: path.to_owned(), side, line: Some(line), unchanged: None }
    }

    pub fn file(path: &str) -> Self {
        Self { path: path.to_owned(), side: Side::Right, line: None, unchanged: None }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    Definition,
    Callers,
}

pub struct Related {
    pub place: Place,
    /// The name that is defined or used there.
    pub name: String,
    pub code: String,
}

/// The lines that a function or a type spans.
#[derive(Debug, Clone)]
pub struct Scope {
    pub name: String,
    /// The line of its name.
    pub line: u32,
    pub end: u32,
}

/// In order of position. Empty for a language that the graph does not know.
pub fn scopes(path: &str, text: &Text) -> Vec<Scope> {
    let symbols = Language::of_path(path).and_then(|language| graph::symbols_only(language, text.as_str()).ok());
    let definitions = symbols.into_iter().flat_map(|symbols| symbols.definitions);
    let spans = definitions.filter(|found| found.kind != DefinitionKind::Value && found.end_line > found.line);
    spans.map(|found| Scope { name: found.name, line: found.line, end: found.end_line }).collect()
}

impl Outline {
    /// The first match in the first of `entries` that has one, or with `is_backward` its last match.
    pub fn find(&self, pattern: &Regex, entries: &[Entry], is_backward: bool) -> Option<Place> {
        let in_file = |entry: &Entry| {
            // Most files hold no match at all, and need not be diffed.
            let holds_one = |blob| {
                let text = self.snapshot.blob_text(&blob).ok().flatten();
                // A notebook's JSON escapes its code.
                crate::git::Notebook::is_at(&entry.path) || text.is_some_and(|text| pattern.is_match(text.as_str()))
            };
            let diff: &FileDiff =
                &*[entry.new, entry.old].into_iter().flatten().any(holds_one).then(|| self.diff(entry).ok())??;
            let mut matches = diff.lines().filter(|line: &Line| pattern.is_match(diff.content(*line)));
            Some(Place::new(&entry.path, if is_backward { matches.last() } else { matches.next() }?.source()))
        };
        entries.par_iter().by_exponential_blocks().find_map_first(in_file)
    }

    pub fn moves(&self) -> Moves {
        let mut finder = MoveFinder::default();
        for step in self.cohorts.iter().filter(|cohort| !cohort.folded).flat_map(|cohort| &cohort.steps) {
            if let Some(diff) = self.entries.get(&step.path).and_then(|entry| self.snapshot.diff(entry).ok()) {
                finder.add(&step.path, &diff);
            }
        }
        finder.finish()
    }

    /// What a line of the head uses; or who uses what it defines, else what it is in, else what it uses.
    pub fn related(&self, graph: &Graph, relation: Relation, path: &str, line: u32) -> Vec<Related> {
        let Some(file) = graph.find_file(path) else { return Vec::new() };
        let mut used: Vec<DefinitionId> =
            graph.links().iter().filter(|link| link.file == file && link.line == line).map(|link| link.to).collect();
        used.dedup();
        let places: Vec<(DefinitionId, u32, u32)> = match relation {
            Relation::Definition => used.iter().map(|id| (*id, id.file, graph.definition(*id).line)).collect(),
            Relation::Callers => {
                let around = graph.file(file).symbols.definition_at(line);
                let subjects = around.map_or(used, |index| vec![DefinitionId { file, index: index as u32 }]);
                let uses = subjects.into_iter().flat_map(|id| graph.uses_of(id)).filter(|link| !link.is_import);
                let mut uses: Vec<_> = uses.collect();
                uses.sort_by_key(|link| graph.is_from_test(link));
                uses.into_iter().map(|link| (link.to, link.file, link.line)).take(MAX_PLACES).collect()
            }
        };
        let in_one_file = |places: &[(DefinitionId, u32, u32)]| {
            let path = &graph.file(places[0].1).path;
            let text = MaskedFile::read(&self.snapshot, Side::Right, path).ok().flatten().map(|file| file.text);
            let blob = self.snapshot.find(Side::Right, path).ok().flatten();
            let unchanged = Entry { path: path.clone(), old_path: None, old: blob, new: blob };
            let related = |(id, _, line): &(DefinitionId, u32, u32)| Related {
                place: Place { unchanged: Some(unchanged.clone()), ..Place::new(path, (Side::Right, *line)) },
                name: graph.definition(*id).full_name(),
                code: text.as_ref().map_or("", |text| prefix(text.line(*line).trim(), 200)).to_owned(),
            };
            places.iter().map(related).collect::<Vec<_>>()
        };
        let mut related: Vec<Related> = places.chunk_by(|one, next| one.1 == next.1).flat_map(in_one_file).collect();
        related.dedup_by(|one, other| one.place == other.place);
        related
    }
}
