//! What an errand would do outside Quorate, in the exact words that the person agrees to.

use super::{Errand, Run, measuring};
use crate::config::{ActionClass, Policy};
use crate::engine::{Consent, Engine, Opened, RunOptions, SpaceHandle, analysis};
use crate::error::{Error, Result};
use crate::review::{AxisName, Proof};
use crate::sandbox;

#[derive(Debug, Clone, PartialEq)]
pub struct Permission {
    class: ActionClass,
    pub question: String,
    /// The command, or whatever else must be seen exactly.
    pub exhibit: String,
}

impl Permission {
    pub(super) fn to_run(command: &str) -> Self {
        let question = format!("Run this command on the project's code? {}", sandbox::promise());
        Self { class: ActionClass::RunCommand, question, exhibit: command.to_owned() }
    }

    pub(super) fn to_prove(proof: &Proof) -> Self {
        let question = format!("A model wrote this command, test and fix. Run the command? {}", sandbox::promise());
        Self { question, ..Self::to_run(&format!("{}\n\n{}{}", proof.command, proof.test.shown, proof.fix.shown)) }
    }

    pub(super) fn to_press(url: &str) -> Self {
        let question = "Press every control and send every form on this site? Quorate did not start it.".to_owned();
        Self { class: ActionClass::PressRemote, question, exhibit: url.to_owned() }
    }

    fn to_branch(repository: &str) -> Self {
        let question =
            "Add a branch `quorate/audit-…` with the authorized patches? Your files stay as they are.".to_owned();
        Self { class: ActionClass::ApplyFix, question, exhibit: repository.to_owned() }
    }
}

impl Engine {
    /// Those that the errand cannot do without, and those whose lack only leaves something unchecked.
    fn needs(&self, opened: &Opened, space: &SpaceHandle, errand: &Errand) -> [Vec<Permission>; 2] {
        let (settings, commands) = self.settings_and_commands(opened);
        let run = |command: Option<&String>| command.map(|command| Permission::to_run(command));
        let review = space.review();
        let (needed, wanted) = match errand {
            Errand::Verify { input, fix } => {
                let serve = run(commands.serve.as_ref().filter(|_| input.url.is_none()));
                (
                    [serve, run(commands.build.as_ref().filter(|_| *fix))],
                    [input.url.as_deref().map(Permission::to_press), None],
                )
            }
            Errand::Audit { fix: true, .. } => (
                [
                    run(commands.build.as_ref()),
                    Some(Permission::to_branch(&opened.workdir.clone().unwrap_or_default().display().to_string())),
                ],
                [None, None],
            ),
            Errand::Audit { .. } => ([None, None], [run(commands.build.as_ref()), None]),
            Errand::Repair => ([run(commands.build.as_ref()), None], [None, None]),
            Errand::RunProof(id) => {
                ([review.group_of(id).and_then(|group| group.proof()).map(Permission::to_prove), None], [None, None])
            }
            Errand::Measure if !opened.is_whole() => {
                let is_due =
                    |axis| review.space.meta.head != opened.snapshot.head || measuring::is_due(&review.space, axis);
                let has_pages = !measuring::pages(&self.config, &settings).is_empty();
                let serve = commands.serve.as_ref().filter(|_| has_pages && is_due(AxisName::Visual));
                ([None, None], [run(serve), run(commands.bench.as_ref().filter(|_| is_due(AxisName::Performance)))])
            }
            Errand::Measure | Errand::WriteProof(_) => ([None, None], [None, None]),
        };
        [needed, wanted].map(|permissions| permissions.into_iter().flatten().collect())
    }

    /// What the guard would ask the person about.
    pub fn questions(&self, opened: &Opened, space: &SpaceHandle, errand: &Errand) -> Vec<Permission> {
        let all = self.needs(opened, space, errand).concat();
        all.into_iter().filter(|permission| self.policy(permission.class) == Policy::Prompt).collect()
    }

    fn permit(&self, permission: &Permission, options: &RunOptions) -> Result<()> {
        let consent = if options.granted.contains(permission) { Consent::Given } else { Consent::NobodyToAsk };
        let what = permission.exhibit.lines().next().unwrap_or_default();
        self.guard(permission.class, consent).map_err(|error| match self.policy(permission.class) {
            Policy::Prompt => Error::new(
                format!("`{what}` needs a person's consent (`guard.{}`)", permission.class),
                "Start it from a terminal or the screen and agree, or pass --yes.",
            ),
            _ => error,
        })
    }

    /// Refuses before anything is paid for.
    pub(in crate::engine) fn check_errand(
        &self,
        opened: &Opened,
        space: &SpaceHandle,
        options: &RunOptions,
    ) -> Result<()> {
        if matches!(options.errand, Errand::Verify { .. } | Errand::Audit { .. }) {
            analysis::repository_config(&opened.settings())?;
        }
        if let Errand::Verify { input, fix } = &options.errand {
            super::verifying::check_input(&self.config, input, *fix)?;
        }
        let [needed, _] = self.needs(opened, space, &options.errand);
        needed.iter().try_for_each(|permission| self.permit(permission, options))
    }
}

impl Run<'_> {
    pub(super) fn permit(&self, permission: &Permission) -> Result<()> {
        self.engine.permit(permission, self.options)
    }
}
