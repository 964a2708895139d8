//! Finding places in the code for a reader: matches, definitions, callers and moved blocks.

use rayon::prelude::*;
use regex::Regex;

use super::{MaskedFile, Outline};
use crate::git::{Entry, FileDiff, MoveFinder, Moves, Text};
use crate::graph::{self, DefinitionId, DefinitionKind, Graph, Language};
use crate::review::Side;
use crate::text::prefix;

pub(super) const MAX_PLACES: usize = 500;
pub(super) const MAX_CODE_BYTES: usize = 200;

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

/// The removed lines and the lines of the new file that match, shown or not, in the order of the diff.
pub fn matching_lines(diff: &FileDiff, pattern: &Regex) -> Vec<(Side, u32)> {
    let matches = |(side, number): &(Side, u32)| pattern.is_match(diff.text(*side).line(*number));
    // The lines of a notebook that are in no hunk may be outputs, which are never shown.
    let mut unchanged = 1..if diff.cells.is_some() { 1 } else { diff.new.line_count() + 1 };
    let mut lines = Vec::new();
    for hunk in &diff.hunks {
        let mut numbers = hunk.lines.iter().filter_map(|line| line.new);
        if let Some(first) = numbers.next() {
            lines.extend(
                (unchanged.start..first.min(unchanged.end)).map(|number| (Side::Right, number)).filter(matches),
            );
            unchanged.start = numbers.next_back().unwrap_or(first) + 1;
        }
        lines.extend(hunk.lines.iter().map(|line| line.source()).filter(matches));
    }
    lines.extend(unchanged.map(|number| (Side::Right, number)).filter(matches));
    lines
}

/// Where a line of the old file is in the diff.
fn old_line_in(diff: &FileDiff, old: u32) -> (Side, u32) {
    let mut shift = 0;
    for line in diff.lines().take_while(|line| line.old.is_none_or(|number| number <= old)) {
        match (line.old, line.new) {
            (Some(number), _) if number == old => return line.source(),
            (None, _) => shift += 1,
            (_, None) => shift -= 1,
            _ => {}
        }
    }
    (Side::Right, old.saturating_add_signed(shift))
}

impl Outline {
    /// What a file of the change is called on one side of it.
    pub(super) fn path_on<'a>(&'a self, side: Side, path: &'a str) -> &'a str {
        match self.entries.get(path) {
            Some(entry) if side == Side::Left => entry.base_path(),
            _ => path,
        }
    }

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
            let mut matches = matching_lines(diff, pattern);
            Some(Place::new(&entry.path, if is_backward { matches.pop() } else { matches.first().copied() }?))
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

    /// What a line uses; or who uses what it defines, else what it is in, else what it uses.
    /// `graph` is of the commit on that `side`.
    pub fn related(&self, graph: &Graph, relation: Relation, path: &str, side: Side, line: u32) -> Vec<Related> {
        let Some(file) = graph.find_file(self.path_on(side, path)) else { return Vec::new() };
        let used = || {
            let mut used: Vec<DefinitionId> = graph.links_on(file, line).iter().map(|link| link.to).collect();
            used.dedup();
            used
        };
        let places: Vec<(DefinitionId, u32, u32)> = match relation {
            Relation::Definition => used().iter().map(|id| (*id, id.file, graph.definition(*id).line)).collect(),
            Relation::Callers => {
                let around = graph.file(file).symbols.definition_at(line);
                let subjects = around.map_or_else(used, |index| vec![DefinitionId { file, index: index as u32 }]);
                let uses = subjects.into_iter().flat_map(|id| graph.uses_of(id)).filter(|link| !link.is_import);
                let mut uses: Vec<_> = uses.collect();
                uses.sort_by_key(|link| graph.is_from_test(link));
                uses.into_iter().map(|link| (link.to, link.file, link.line)).take(MAX_PLACES).collect()
            }
        };
        let in_one_file = |places: &[(DefinitionId, u32, u32)]| {
            let path = &graph.file(places[0].1).path;
            let text = MaskedFile::read(&self.snapshot, side, path).ok().flatten().map(|file| file.text);
            let changed =
                if side == Side::Left { self.entries.values().find(|entry| entry.base_path() == path) } else { None };
            let diff = changed.and_then(|entry| self.snapshot.diff(entry).ok());
            let blob = self.snapshot.find(side, path).ok().flatten();
            let unchanged = Entry { path: path.clone(), old_path: None, old: blob, new: blob };
            let place = |line: u32| match changed.zip(diff.as_ref()) {
                Some((entry, diff)) => Place::new(&entry.path, old_line_in(diff, line)),
                None => Place { unchanged: Some(unchanged.clone()), ..Place::new(path, (Side::Right, line)) },
            };
            let related = |(id, _, line): &(DefinitionId, u32, u32)| Related {
                place: place(*line),
                name: graph.definition(*id).full_name(),
                code: text.as_ref().map_or("", |text| prefix(text.line(*line).trim(), MAX_CODE_BYTES)).to_owned(),
            };
            places.iter().map(related).collect::<Vec<_>>()
        };
        let mut related: Vec<Related> = places.chunk_by(|one, next| one.1 == next.1).flat_map(in_one_file).collect();
        related.dedup_by(|one, other| one.place == other.place);
        related
    }
}
