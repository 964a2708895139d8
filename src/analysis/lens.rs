//! Parts of a change to read by themselves: some of its commits, or what is new since an earlier round.

use std::collections::HashMap;

use super::Outline;
use crate::error::{Error, Result};
use crate::git::{Commit, Entry, Renames};
use crate::review::{Cohort, Round};
use crate::text::{count, short_sha};
use crate::{graph, paths};

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Lens {
    #[default]
    Whole,
    Since(Round),
    /// Oldest first, and never empty.
    Commits(Vec<Commit>),
}

impl std::fmt::Display for Lens {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Whole => formatter.write_str("The whole change"),
            Self::Since(round) => write!(formatter, "Since round {} ({})", round.number, short_sha(&round.head)),
            Self::Commits(commits) => match &commits[..] {
                [only] => write!(formatter, "Commit {} {}", short_sha(&only.id), only.subject),
                _ => write!(formatter, "{} from {}", count(commits.len(), "commit"), short_sha(&commits[0].id)),
            },
        }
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
        let others = entries.iter().filter(|entry| !self.entries.contains_key(&entry.path));
        let others =
            graph::cohorts_by_path(others.map(|entry| (entry.path.as_str(), paths::role(&entry.path).is_folded())));
        let entries: HashMap<String, Entry> = entries.into_iter().map(|entry| (entry.path.clone(), entry)).collect();
        let narrowed = |cohort: &Cohort| Cohort {
            steps: cohort.steps.iter().filter(|step| entries.contains_key(&step.path)).cloned().collect(),
            ..cohort.clone()
        };
        let cohorts =
            self.cohorts.iter().map(narrowed).filter(|cohort| !cohort.steps.is_empty()).chain(others).collect();
        Ok(Self { snapshot, cohorts, entries, lens, earlier })
    }
}
