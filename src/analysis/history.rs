//! Finds the credentials that one commit of a change adds and a later one takes out. They are pushed all the same.

use std::collections::HashSet;

use rayon::prelude::*;

use super::{AnalysisContext, entry_at};
use crate::checks::{Diagnostic, secrets};
use crate::error::Result;
use crate::git::Entry;

impl AnalysisContext {
    /// `entries` are the change's own, and `reported` is what has been found in them.
    pub(super) fn secrets_in_history(&self, entries: &[Entry], reported: &[Diagnostic]) -> Result<Vec<Diagnostic>> {
        let mut steps = self.snapshot.entries_of_each_commit()?;
        let is_final = |step: &Entry| entry_at(entries, &step.path).is_some_and(|entry| entry.new == step.new);
        steps.retain(|step| step.new.is_some() && !is_final(step));
        self.snapshot.prefetch(steps.iter().filter_map(|step| step.new));
        let found: Vec<_> = steps.par_iter().map(|step| self.secrets_added_by(step)).collect::<Result<_>>()?;

        let mut seen: HashSet<String> = reported.iter().map(|diagnostic| diagnostic.matched.clone()).collect();
        let mut diagnostics = Vec::new();
        for (step, found) in steps.iter().zip(found) {
            for diagnostic in found.into_iter().filter(|diagnostic| seen.insert(diagnostic.matched.clone())) {
                let is_listed = entry_at(entries, &step.path).is_some_and(|entry| entry.new.is_some());
                diagnostics.push(secrets::only_in_history(diagnostic, is_listed));
            }
        }
        Ok(diagnostics)
    }

    fn secrets_added_by(&self, step: &Entry) -> Result<Vec<Diagnostic>> {
        self.check_cancelled()?;
        let Some(blob) = step.new else { return Ok(Vec::new()) };
        let holds_any = || Ok(self.snapshot.blob_text(&blob)?.is_some_and(|text| secrets::holds_any(text.as_str())));
        if !self.cache.get_or(&["holds a credential", &blob.id()], holds_any)? {
            return Ok(Vec::new());
        }
        Ok(secrets::check(&step.path, &self.snapshot.diff(step)?))
    }
}
