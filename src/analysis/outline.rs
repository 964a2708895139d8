//! The files of a change in reading order, and their diffs on demand.

use std::collections::HashMap;
use std::sync::Arc;

use super::Lens;
use crate::checks::dependencies::Comparison;
use crate::error::{Error, Result};
use crate::git::{Entry, FileDiff, Renames, Snapshot};
use crate::review::{Cohort, Step};
use crate::text::short_sha;
use crate::{graph, paths};

/// What a reader needs to lay a change out.
pub struct Outline {
    pub snapshot: Snapshot,
    pub cohorts: Vec<Cohort>,
    pub entries: HashMap<String, Entry>,
    pub lens: Lens,
    /// Under [`Lens::Since`], each file as it was changed in that round.
    pub earlier: HashMap<String, Entry>,
}

impl Outline {
    fn new(snapshot: &Snapshot, entries: &[Entry], cohorts: Vec<Cohort>) -> Self {
        let entries = entries.iter().map(|entry| (entry.path.clone(), entry.clone())).collect();
        Self { snapshot: snapshot.clone(), cohorts, entries, lens: Lens::Whole, earlier: HashMap::new() }
    }

    /// With renames found.
    pub fn load(snapshot: &Snapshot, cohorts: Vec<Cohort>) -> Result<Self> {
        Ok(Self::new(snapshot, &snapshot.entries(Renames::Find)?, cohorts))
    }

    /// For reading the head's files only.
    pub fn of_files(snapshot: &Snapshot) -> Self {
        Self::new(snapshot, &[], Vec::new())
    }

    /// From names alone, for the first frame.
    pub fn provisional(snapshot: &Snapshot, entries: &[Entry]) -> Self {
        let files = entries.iter().map(|entry| (entry.path.as_str(), paths::role(&entry.path).is_folded()));
        Self::new(snapshot, entries, graph::cohorts_by_path(files))
    }

    /// A file's diff, fit to be shown or sent.
    pub fn diff(&self, entry: &Entry) -> Result<Arc<FileDiff>> {
        let mut diff = self.snapshot.diff(entry)?;
        match Comparison::of(entry, &diff).map(|comparison| comparison.table()) {
            Some(Ok(table)) => diff.table = Some(table),
            Some(Err(why)) => diff.notes.push(why),
            None => {}
        }
        Ok(Arc::new(diff.masked(&entry.path)))
    }

    /// A file's diff as a forge shows it, masked.
    pub fn raw_diff(&self, entry: &Entry) -> Result<Arc<FileDiff>> {
        Ok(Arc::new(self.snapshot.raw_diff(entry)?.masked(&entry.path)))
    }
}

impl Outline {
    /// The files that `lens` shows, in the order that they have in this, the whole change.
    pub fn through(&self, lens: Lens) -> Result<Self> {
        let (snapshot, entries, earlier) = match &lens {
            Lens::Whole => (self.snapshot.clone(), self.entries.values().cloned().collect(), HashMap::new()),
            Lens::Since(round) if !self.snapshot.has_commit(&round.head) => {
                let cause = format!("round {}'s commit {} is no longer here", round.number, short_sha(&round.head));
                return Err(Error::new(cause, "Read the whole change; your marks show what you have seen."));
            }
            Lens::Since(round) => {
                let interdiff = self.snapshot.since(&self.snapshot.between(&round.base, &round.head))?;
                (interdiff.snapshot, interdiff.entries, interdiff.earlier)
            }
            Lens::Commits(commits) => {
                let base = commits[0].parent.as_ref().unwrap_or(&self.snapshot.base);
                let snapshot = self.snapshot.between(base, &commits[commits.len() - 1].id);
                (snapshot.clone(), snapshot.entries(Renames::Find)?, HashMap::new())
            }
        };
        Ok(Self { earlier, ..self.arrange(snapshot, entries, lens) })
    }

    /// Other files in this one's order, with those that it lacks at the end.
    pub(super) fn arrange(&self, snapshot: Snapshot, entries: Vec<Entry>, lens: Lens) -> Self {
        let others = entries.iter().filter(|entry| !self.entries.contains_key(&entry.path));
        let others =
            graph::cohorts_by_path(others.map(|entry| (entry.path.as_str(), paths::role(&entry.path).is_folded())));
        let entries: HashMap<String, Entry> = entries.into_iter().map(|entry| (entry.path.clone(), entry)).collect();
        // Only the very edit that was analysed is known to be mechanical, not a part of it or a later version.
        let is_analysed = |path: &str| self.entries.get(path) == entries.get(path);
        let narrow =
            |step: &Step| Step { is_mechanical: step.is_mechanical && is_analysed(&step.path), ..step.clone() };
        let narrowed = |cohort: &Cohort| Cohort {
            steps: cohort.steps.iter().filter(|step| entries.contains_key(&step.path)).map(narrow).collect(),
            ..cohort.clone()
        };
        let cohorts =
            self.cohorts.iter().map(narrowed).filter(|cohort| !cohort.steps.is_empty()).chain(others).collect();
        Self { snapshot, cohorts, entries, lens, earlier: HashMap::new() }
    }
}
