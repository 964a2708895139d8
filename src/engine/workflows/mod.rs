//! Work on a space beyond its review: verifying, repairing, proving, measuring and auditing. All of it runs under the
//! space's run lock, and whatever it runs or presses passes the guard first.

mod audit;
mod commands;
mod fetching;
mod fixing;
mod measuring;
mod permission;
mod pictures;
mod proving;
mod testing;
mod verifying;
mod workers;

pub use audit::Estimate;
pub use measuring::pages as visual_pages;
pub use permission::Permission;

use super::{Engine, Opened, RunOptions, SpaceHandle, analysis};
use crate::config::{Commands, RepositoryConfig};
use crate::error::Result;
use crate::git::Snapshot;
use crate::review::{NodeId, Repair, Review, Space, VerifyInput};

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Workflow {
    /// The `visual` and `performance` axes, as far as they are configured and allowed. Every review ends with it.
    #[default]
    Measure,
    Verify {
        input: VerifyInput,
        fix: bool,
    },
    Audit {
        fix: bool,
        budget: Option<u64>,
    },
    /// Hands the confirmed findings to the fixer.
    Repair,
    /// Has a test written for this finding. It runs nothing.
    WriteProof(NodeId),
    RunProof(NodeId),
}

impl Workflow {
    /// What came of it, in a line, where the screen does not show that by itself.
    pub fn outcome(&self, review: &Review) -> Option<String> {
        match self {
            Self::Repair => review.space.meta.repair.as_ref().map(Repair::summary),
            Self::WriteProof(_) => Some("The test is written. Ask for the proof again to read and run it".to_owned()),
            Self::RunProof(id) => Some(format!("The finding is {}", review.group_of(id)?.proof()?.outcome())),
            Self::Measure if review.space.meta.measured.is_empty() => None,
            Self::Measure => {
                let measured = review
                    .axes
                    .iter()
                    .filter(|axis| review.space.meta.measured.iter().any(|own| own.name == axis.name));
                Some(measured.map(ToString::to_string).collect::<Vec<_>>().join("; "))
            }
            Self::Verify { .. } | Self::Audit { .. } => None,
        }
    }
}

/// What every workflow works with.
#[derive(Clone)]
pub(super) struct Run<'a> {
    engine: &'a Engine,
    opened: &'a Opened,
    space: &'a SpaceHandle,
    /// Where progress shows. For a trial it is the space that the trial copies.
    watched: &'a SpaceHandle,
    options: &'a RunOptions,
    commands: Commands,
}

impl Engine {
    /// A repository whose settings cannot be read has no commands; its review says why.
    fn settings_and_commands(&self, opened: &Opened) -> (RepositoryConfig, Commands) {
        let settings = analysis::repository_config(&opened.settings()).unwrap_or_default();
        let commands = settings.commands.or(&self.config.commands);
        (settings, commands)
    }

    /// Runs the panel and the workflow, in the order that the workflow needs.
    pub(super) fn run_workflow(&self, opened: &Opened, space: &SpaceHandle, options: &RunOptions) -> Result<()> {
        let run = Run {
            engine: self,
            opened,
            space,
            watched: space,
            options,
            commands: self.settings_and_commands(opened).1,
        };
        match &options.workflow {
            Workflow::Audit { fix, budget } => return run.audit(*fix, *budget),
            Workflow::Verify { input, .. } => run.verify(input, &opened.snapshot)?,
            _ => self.run_panel(opened, space, options)?,
        }
        match &options.workflow {
            Workflow::Review if !opened.is_whole() => run.measure(),
            Workflow::Verify { input, fix: true } => run.fix(Some(input)),
            Workflow::Repair => run.fix(None),
            Workflow::WriteProof(id) => run.write_proof(id),
            Workflow::RunProof(id) => run.run_proof(id),
            _ => Ok(()),
        }
    }
}

impl Run<'_> {
    /// The change, able to grow commits of Quorate's own.
    fn writable(&self) -> Result<Snapshot> {
        self.opened.snapshot.writable(&self.engine.environment.home.snapshots())
    }

    fn store<T>(&self, why: &str, apply: impl FnOnce(&mut Space) -> Result<T>) -> Result<T> {
        self.space.change("quorate", why, |space, _| apply(space))
    }

    /// Progress that cannot be stored is only not shown.
    fn say(&self, activity: impl Into<String>) {
        _ = self.watched.change("quorate", "progress", |space, _| Ok(space.meta.activity.replace(activity.into())));
    }

    fn block_on<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        self.engine
            .runtime()?
            .block_on(self.options.cancel.run_until_cancelled(work))
            .ok_or_else(crate::error::cancelled)
    }
}
