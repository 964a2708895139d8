//! Works out which permissions a workflow needs, and checks that it has them.

use super::permission::{Permission, is_users_own};
use super::{Run, RunOptions, Workflow, Workflows, fetching, measuring};
use crate::config::{ActionClass, Consent, Policy};
use crate::error::{Error, Result};
use crate::review::{AxisName, Proof};
use crate::sandbox::Isolation;
use crate::space::{Opened, SpaceHandle};
use crate::startup::Plan;
use crate::{analysis, sandbox};

impl Workflows<'_> {
    pub(super) fn for_plan(&self, plan: &Plan) -> Permission {
        let promise = sandbox::promise(&self.config.sandbox);
        Permission { question: format!("Start the project like this? {promise}"), ..self.for_command(&plan.shown()) }
    }

    pub(super) fn for_command(&self, command: &str) -> Permission {
        let question = format!("Run this command on the project's code? {}", sandbox::promise(&self.config.sandbox));
        Permission { class: ActionClass::RunCommand, question, subject: command.to_owned() }
    }

    pub(super) fn for_proof(&self, proof: &Proof) -> Permission {
        let promise = sandbox::promise(&self.config.sandbox);
        let question = format!("A model wrote this command, test and fix. Run the command? {promise}");
        Permission {
            question,
            ..self.for_command(&format!("{}\n\n{}{}", proof.command, proof.test.shown, proof.fix.shown))
        }
    }

    /// Those that the workflow cannot do without, and those whose lack only leaves something unchecked.
    fn needs(&self, opened: &Opened, space: &SpaceHandle, workflow: &Workflow) -> [Vec<Permission>; 2] {
        let (commands, plan) = self.commands_for(opened, workflow);
        let start = if plan.shown().is_empty() { None } else { Some(self.for_plan(&plan)) };
        let run = |command: Option<&String>| command.map(|command| self.for_command(command));
        let review = space.review();
        let (needed, wanted) = match workflow {
            Workflow::Verify { input, fix } => (
                [start, if *fix { run(commands.build.as_ref()) } else { None }],
                [input.url.as_deref().map(Permission::to_press), None],
            ),
            Workflow::Audit { fix: true, .. } => (
                [
                    run(commands.build.as_ref()),
                    Some(Permission::to_branch(&opened.workdir.clone().unwrap_or_default().display().to_string())),
                ],
                [None, None],
            ),
            Workflow::Audit { .. } => ([None, None], [run(commands.build.as_ref()), None]),
            Workflow::Repair => ([run(commands.build.as_ref()), None], [None, None]),
            Workflow::RunProof(id) => (
                [review.group_of(id).and_then(|group| group.proof()).map(|proof| self.for_proof(proof)), None],
                [None, None],
            ),
            Workflow::Review if !opened.is_whole() => {
                let is_due = |axis| {
                    review.space.meta.round.head != opened.snapshot.head || measuring::is_due(&review.space, axis)
                };
                let start = if is_due(AxisName::Visual) { start } else { None };
                ([None, None], [start, if is_due(AxisName::Performance) { run(commands.bench.as_ref()) } else { None }])
            }
            Workflow::Review | Workflow::WriteProof(_) => ([None, None], [None, None]),
        };
        [needed, wanted].map(|permissions| permissions.into_iter().flatten().collect())
    }

    /// What the guard would ask the person about.
    pub fn questions(&self, opened: &Opened, space: &SpaceHandle, workflow: &Workflow) -> Vec<Permission> {
        let mut all = self.needs(opened, space, workflow).concat();
        all.retain(|permission| self.check_confinement(opened, permission).is_ok());
        let may_run = self.config.guard.policy(ActionClass::RunCommand) != Policy::Deny
            && all.iter().any(|permission| permission.class == ActionClass::RunCommand);
        if may_run {
            // If the commit cannot be read, the run itself says so.
            let fetches =
                fetching::plan(&opened.snapshot, self.users_folder(opened).as_deref(), self.commands_have_network())
                    .unwrap_or_default();
            all.extend(fetches.iter().map(|fetch| Permission::to_fetch(&fetch.command)));
        }
        all.into_iter().filter(|permission| self.config.guard.policy(permission.class) == Policy::Prompt).collect()
    }

    /// Consent is not enough to run someone else's code unconfined.
    fn check_confinement(&self, opened: &Opened, permission: &Permission) -> Result<()> {
        if permission.class != ActionClass::RunCommand || is_users_own(opened) || self.config.sandbox.allow_unconfined {
            return Ok(());
        }
        Isolation::of_system().map(drop).map_err(|error| {
            let cause = format!("a pull request's commands are refused, because {}", error.cause);
            Error::new(cause, "Set `sandbox.allow_unconfined = true` in your configuration to run them anyway.")
        })
    }

    fn permit(&self, opened: &Opened, permission: &Permission, options: &RunOptions) -> Result<()> {
        self.check_confinement(opened, permission)?;
        let consent = if options.granted.contains(permission) { Consent::Given } else { Consent::NobodyToAsk };
        let what = permission.subject.lines().next().unwrap_or_default();
        self.config.guard.check(permission.class, consent).map_err(|error| {
            match self.config.guard.policy(permission.class) {
                Policy::Prompt => Error::new(
                    format!("`{what}` needs a person's consent (`guard.{}`)", permission.class),
                    "Start it from a terminal or the screen and agree, or pass --yes.",
                ),
                _ => error,
            }
        })
    }

    /// Refuses before anything is paid for.
    pub fn check_workflow(&self, opened: &Opened, space: &SpaceHandle, options: &RunOptions) -> Result<()> {
        if matches!(options.workflow, Workflow::Verify { .. } | Workflow::Audit { .. }) {
            analysis::repository_config(&opened.settings())?;
        }
        if let Workflow::Verify { input, fix } = &options.workflow {
            super::verifying::check_input(self.config, input, *fix)?;
        }
        let [needed, _] = self.needs(opened, space, &options.workflow);
        needed.iter().try_for_each(|permission| self.permit(opened, permission, options))
    }
}

impl Run<'_> {
    pub(super) fn permit(&self, permission: &Permission) -> Result<()> {
        self.workflows.permit(self.opened, permission, self.options)
    }
}
