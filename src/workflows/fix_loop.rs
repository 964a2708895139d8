//! The one loop that changes code: find, patch, judge, apply, check. Verifying, auditing and repairing a review each
//! configure it. Every step is a commit in Quorate's own object folder, so a step that is not kept costs nothing.

use crate::error::Result;
use crate::git::Snapshot;

/// A change that a model proposes for one task.
pub struct Patch {
    /// The job's own number for the task.
    pub task: usize,
    pub diff: String,
    /// For the commit.
    pub message: String,
}

/// Why a patch is not kept.
pub enum Setback {
    Rejected(String),
    SentBack(String),
    /// An earlier patch has changed the same lines.
    DoesNotFit,
    /// Things were worse with it, so it was taken back.
    Worse(String),
    /// The judge could not be heard.
    Unjudged,
}

impl Setback {
    pub fn into_reason(self) -> String {
        match self {
            Self::Rejected(reason) | Self::SentBack(reason) | Self::Worse(reason) => reason,
            Self::DoesNotFit => "another patch has changed its lines".to_owned(),
            Self::Unjudged => "it was not judged".to_owned(),
        }
    }
}

pub trait Job {
    type Task;

    /// What is left to do at `head`. Nothing ends the loop.
    fn find(&mut self, head: &Snapshot, pass: usize) -> Result<Vec<Self::Task>>;

    fn propose(&mut self, head: &Snapshot, tasks: Vec<Self::Task>) -> Result<Vec<Patch>>;

    /// `None` authorizes it.
    fn judge(&mut self, _head: &Snapshot, _patched: &Snapshot, _patch: &Patch) -> Result<Option<Setback>> {
        Ok(None)
    }

    /// Whether authorized patches are applied, or only reported.
    fn applies(&self) -> bool {
        true
    }

    /// Looks at the tree with the patch in it. `None` keeps it.
    fn check(&mut self, patched: &Snapshot, patch: &Patch) -> Result<Option<Setback>>;

    fn set_back(&mut self, patch: &Patch, setback: Setback) -> Result<()>;
}

/// Returns the head with every patch that was kept.
pub fn run(job: &mut impl Job, mut head: Snapshot) -> Result<Snapshot> {
    for pass in 1.. {
        let tasks = job.find(&head, pass)?;
        if tasks.is_empty() {
            break;
        }
        for patch in job.propose(&head, tasks)? {
            // One that no longer fits is not worth a judge's time.
            let Ok(patched) = head.with_patch(&patch.diff, &patch.message) else {
                job.set_back(&patch, Setback::DoesNotFit)?;
                continue;
            };
            let setback = match job.judge(&head, &patched, &patch)? {
                None if !job.applies() => continue,
                None => job.check(&patched, &patch)?,
                refused => refused,
            };
            match setback {
                None => head = patched,
                Some(setback) => job.set_back(&patch, setback)?,
            }
        }
    }
    Ok(head)
}
