//! Work on a space beyond its review: verifying, repairing, proving, measuring and auditing. All of it runs under the
//! space's run lock, and whatever it runs or presses passes the guard first.

mod audit;
mod commands;
mod consent;
mod fetching;
mod fix_loop;
mod fixing;
mod measuring;
mod packages;
mod permission;
mod pictures;
mod proving;
mod python_sources;
mod starting;
mod testing;
mod verifying;
mod withheld;
mod workbench;
mod workers;

pub use audit::Estimate;
pub use permission::Permission;
pub use workbench::Workbench;

use tokio_util::sync::CancellationToken;

use crate::analysis;
use crate::config::{Commands, Config, RepositoryConfig};
use crate::environment::Environment;
use crate::error::Result;
use crate::git::{LocalTarget, Snapshot};
use crate::pipeline::{Models, Pipeline, PipelineOptions, wait_for_run};
use crate::review::{Actor, Level, NodeId, Repair, Retry, Review, Space, VerifyInput};
use crate::sandbox::Isolation;
use crate::space::{Opened, Source, SpaceHandle, Spaces, Targets};
use crate::startup::{self, Plan, Project};

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Workflow {
    /// The panel, and then the `visual` and `performance` axes as far as they are configured and allowed.
    #[default]
    Review,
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
            Self::Repair => review.space.meta.round.repair.as_ref().map(Repair::summary),
            Self::WriteProof(_) => Some("The test is written. Ask for the proof again to read and run it".to_owned()),
            Self::RunProof(id) => Some(format!("The finding is {}", review.group_of(id)?.proof()?.outcome())),
            Self::Review if review.space.meta.round.measured.is_empty() => None,
            Self::Review => {
                let measured = review
                    .axes
                    .iter()
                    .filter(|axis| review.space.meta.round.measured.iter().any(|own| own.name == axis.name));
                Some(measured.map(ToString::to_string).collect::<Vec<_>>().join("; "))
            }
            Self::Verify { .. } | Self::Audit { .. } => None,
        }
    }
}

/// What every workflow works with.
#[derive(Clone)]
pub(super) struct Run<'a> {
    workflows: Workflows<'a>,
    opened: &'a Opened,
    space: &'a SpaceHandle,
    /// Where progress shows. For a trial it is the space that the trial copies.
    watched: &'a SpaceHandle,
    options: &'a RunOptions,
    commands: Commands,
    /// How the site is brought up, if the workflow needs one.
    plan: Plan,
}

#[derive(Clone, Default)]
pub struct RunOptions {
    pub level: Option<Level>,
    pub retry: Retry,
    /// Tokens that this run may spend, if fewer than the round's budget.
    pub allowance: Option<u64>,
    pub cancel: CancellationToken,
    /// Only the checks run.
    pub no_model: bool,
    pub workflow: Workflow,
    /// What the person has agreed to.
    pub granted: Vec<Permission>,
}

impl RunOptions {
    fn for_pipeline(&self) -> PipelineOptions {
        PipelineOptions {
            level: self.level,
            retry: self.retry,
            allowance: self.allowance,
            cancel: self.cancel.clone(),
            no_model: self.no_model,
            ..PipelineOptions::default()
        }
    }
}

/// Runs a review, and whatever else is asked of a space.
#[derive(Clone, Copy)]
pub struct Workflows<'a> {
    pub config: &'a Config,
    pub environment: &'a Environment,
    pub spaces: &'a Spaces,
    pub targets: Targets<'a>,
    pub models: Models<'a>,
    pub pipeline: Pipeline<'a>,
}

impl Workflows<'_> {
    /// Does whatever is left to do for this change. If another process is at it, waits for that one instead.
    pub fn review(&self, opened: &Opened, space: &SpaceHandle, options: &RunOptions) -> Result<()> {
        self.check_workflow(opened, space, options)?;
        self.targets.remember(opened)?;
        let (lock, was_attached) = wait_for_run(space, &options.cancel)?;
        let retry = if was_attached { Retry::Nothing } else { options.retry };
        let has_seats = !options.no_model
            && options.allowance != Some(0)
            && !matches!(opened.source, Source::Local(LocalTarget::Whole(_)));
        let retry = has_seats.then_some(retry);
        let result = self
            .pipeline
            .analyse_and_listen(opened, space, &options.for_pipeline(), retry)
            .and_then(|()| space.recall())
            .and_then(|()| self.run_workflow(opened, space, options));
        space.end_run(&lock)?;
        result
    }

    /// A repository whose settings cannot be read has no commands; its review says why.
    fn settings_and_commands(&self, opened: &Opened) -> (RepositoryConfig, Commands) {
        let settings = analysis::repository_config(&opened.settings()).unwrap_or_default();
        let commands = settings.commands.or(&self.config.commands);
        (settings, commands)
    }

    /// The commands of the settings, completed from the project's files as far as the workflow needs them.
    fn commands_for(&self, opened: &Opened, workflow: &Workflow) -> (Commands, Plan) {
        let (settings, mut commands) = self.settings_and_commands(opened);
        let has_pages = !self.config.visual_pages(&settings).is_empty();
        // If the commit cannot be read, the run itself says so.
        let project = || Project::of(&opened.snapshot).ok();
        let plan_with = |commands: &Commands| project().map(|project| Plan::of(&project, commands));
        let plan = match workflow {
            Workflow::Verify { input, .. } if input.url.is_none() => plan_with(&commands),
            // `commands.build` is often the tests, which a picture does not need.
            Workflow::Review if has_pages => plan_with(&Commands { build: None, ..commands.clone() }),
            _ => None,
        };
        let mut plan = plan.unwrap_or_default();
        if !plan.database.is_empty() && self.commands_have_network() {
            // The database that the app's settings name could then be a real one.
            plan.database.clear();
        }
        // A blank one says that there is none.
        if settings.commands.build.is_none() && self.config.commands.build.is_none() {
            if matches!(workflow, Workflow::Verify { .. } | Workflow::Audit { .. } | Workflow::Repair) {
                commands.build = project().and_then(|project| startup::build_command(&project));
            }
        } else if commands.build.is_none() {
            plan.build = None;
        }
        (commands, plan)
    }

    fn commands_have_network(&self) -> bool {
        self.config.sandbox.network || Isolation::of_system().is_err()
    }

    /// Runs the panel and the workflow, in the order that the workflow needs.
    pub(super) fn run_workflow(&self, opened: &Opened, space: &SpaceHandle, options: &RunOptions) -> Result<()> {
        let (commands, plan) = self.commands_for(opened, &options.workflow);
        let run = Run { workflows: *self, opened, space, watched: space, options, commands, plan };
        match &options.workflow {
            Workflow::Audit { fix, budget } => return run.audit(*fix, *budget),
            Workflow::Verify { input, .. } => run.verify(input, &opened.snapshot)?,
            _ => self.pipeline.run_panel(opened, space, &options.for_pipeline())?,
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
        self.opened.snapshot.writable(&self.workflows.environment.home.snapshots())
    }

    fn store<T>(&self, why: &str, apply: impl FnOnce(&mut Space) -> Result<T>) -> Result<T> {
        self.space.change(Actor::Quorate, why, |space, _| apply(space))
    }

    /// Progress that cannot be stored is only not shown.
    fn say(&self, activity: impl Into<String>) {
        _ = self
            .watched
            .change(Actor::Quorate, "progress", |space, _| Ok(space.meta.round.activity.replace(activity.into())));
    }

    fn block_on<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        crate::runtime::get()?
            .block_on(self.options.cancel.run_until_cancelled(work))
            .ok_or_else(crate::error::cancelled)
    }
}
