//! Puts a tool's results on the files and lines of the change.

use std::collections::hash_map::Entry as Slot;
use std::collections::{BTreeSet, HashMap};

use super::paths::{Candidate, Files, Origin};
use crate::checks::reports::{ReportedResult, Source};
use crate::error::Result;
use crate::git::{Content, Entry, Renames, Snapshot};
use crate::review::{Finding, Side};
use crate::text::name_some;

pub enum Placed {
    Kept(Box<Finding>),
    /// It is about code that the change does not touch.
    Elsewhere,
    /// Why nobody can tell what it is about.
    Lost(String),
}

/// The files that each path of one report may mean.
pub type Meanings<'a> = HashMap<String, Vec<Candidate<'a>>>;

struct File {
    source: Source,
    /// `None` if the change leaves the file alone.
    added_lines: Option<Vec<u32>>,
}

pub struct Placer<'a> {
    snapshot: &'a Snapshot,
    files: Files<'a>,
    /// The subfolder in which the import runs, with a closing slash.
    current_folder: Option<String>,
    changed: HashMap<String, Entry>,
    read: HashMap<&'a str, File>,
}

impl<'a> Placer<'a> {
    pub fn new(snapshot: &'a Snapshot, files: Files<'a>, current_folder: Option<String>) -> Result<Self> {
        let changed = snapshot.entries(Renames::Find)?.into_iter().map(|entry| (entry.path.clone(), entry)).collect();
        Ok(Self { snapshot, files, current_folder, changed, read: HashMap::new() })
    }

    /// All paths of one run start in one folder, so of a path's readings only those stay that explain the most others.
    pub fn meanings<'d>(&self, diagnostics: impl Iterator<Item = &'d ReportedResult>) -> Meanings<'a> {
        let written: BTreeSet<&String> =
            diagnostics.filter_map(|diagnostic| diagnostic.finding.path.as_ref()).collect();
        let mut meanings: Meanings =
            written.into_iter().map(|path| (path.clone(), self.files.candidates(path))).collect();
        let mut votes: HashMap<Origin, usize> = HashMap::new();
        for candidate in meanings.values().flatten() {
            *votes.entry(candidate.origin.clone()).or_default() += 1;
        }
        for candidates in meanings.values_mut() {
            let most = candidates.iter().map(|candidate| votes[&candidate.origin]).max();
            candidates.retain(|candidate| Some(votes[&candidate.origin]) == most);
        }
        meanings
    }

    /// A result is kept if it is about a line that the change adds, a changed file as a whole, or no file at all.
    pub fn place(&mut self, mut diagnostic: ReportedResult, meanings: &Meanings<'a>) -> Result<Placed> {
        let Some(written) = diagnostic.finding.path.clone() else {
            return Ok(Placed::Kept(Box::new(Finding { start_line: None, end_line: None, ..diagnostic.finding })));
        };
        let mut candidates: Vec<&Candidate> = meanings.get(&written).into_iter().flatten().collect();
        if candidates.is_empty() {
            return Ok(Placed::Lost(format!("`{written}` is no file in this commit")));
        }
        if !candidates.iter().any(|candidate| self.changed.contains_key(candidate.file)) {
            return Ok(Placed::Elsewhere);
        }
        for candidate in &candidates {
            self.load(candidate.file)?;
        }
        let source = |candidate: &Candidate| &self.read[candidate.file].source;
        prefer(&mut candidates, |candidate| diagnostic.lines_in(source(candidate)).is_ok());
        prefer(&mut candidates, |candidate| diagnostic.is_quoted_from(source(candidate)) == Some(true));
        prefer(&mut candidates, |candidate| Some(&candidate.origin.1) == self.current_folder.as_ref());

        let is_touched = |candidate: &Candidate| self.read[candidate.file].is_touched_by(&diagnostic);
        if !candidates.iter().any(|candidate| is_touched(candidate)) {
            return Ok(Placed::Elsewhere);
        }
        let first = candidates[0];
        if candidates.len() > 1 {
            // A path from the root is the usual reading, but it must not make a result on another file vanish.
            if !first.origin.1.is_empty() || !is_touched(first) {
                let files: Vec<&str> = candidates.iter().map(|candidate| candidate.file).collect();
                return Ok(Placed::Lost(format!(
                    "`{written}` is ambiguous: it may be any of {}; say with --folder where the tool ran",
                    name_some(&files, 4)
                )));
            }
            diagnostic.drop_fix();
        }
        if let Err(why) = diagnostic.lines_in(source(first)) {
            return Ok(Placed::Lost(format!("{} {why}", first.file)));
        }
        diagnostic.finding.path = Some(first.file.to_owned());
        Ok(Placed::Kept(Box::new(diagnostic.into_finding(source(first)))))
    }

    fn load(&mut self, path: &'a str) -> Result<()> {
        let Slot::Vacant(slot) = self.read.entry(path) else { return Ok(()) };
        let bytes = match self.snapshot.read(Side::Right, path)? {
            Some(Content::Text(bytes)) => bytes,
            _ => Vec::new(),
        };
        let text = self.snapshot.text(Side::Right, path)?.unwrap_or_default();
        let diff = self.changed.get(path).map(|entry| self.snapshot.diff(entry)).transpose()?;
        let added_lines = diff.map(|diff| diff.added_lines().collect());
        slot.insert(File { source: Source::new(path, &bytes, text), added_lines });
        Ok(())
    }
}

impl File {
    fn is_touched_by(&self, diagnostic: &ReportedResult) -> bool {
        let Some(added) = &self.added_lines else { return false };
        match diagnostic.lines_in(&self.source) {
            Ok(Some((start, end))) if !diagnostic.is_syntax_error => {
                added.get(added.partition_point(|line| *line < start)).is_some_and(|line| *line <= end)
            }
            _ => true,
        }
    }
}

/// Keeps only those that fit, unless none does.
fn prefer(candidates: &mut Vec<&Candidate>, fits: impl Fn(&Candidate) -> bool) {
    if candidates.iter().any(|candidate| fits(candidate)) {
        candidates.retain(|candidate| fits(candidate));
    }
}
