//! Checkouts of a space's commits, and the only way to run a command in one.

use std::path::PathBuf;

use super::withheld::Withheld;
use super::{Permission, Run, Workflows};
use crate::error::{Context, Result};
use crate::git::{Checkout, Snapshot};
use crate::review::{Act, Actor, FileRole, Ran};
use crate::sandbox::Sandbox;
use crate::space::Opened;
use crate::text::name_some;

/// A checkout with its dependencies, and the sandbox for commands in it.
pub struct Prepared {
    pub sandbox: Sandbox,
    pub checkout: Checkout,
    pub withheld: Vec<Withheld>,
}

/// Which of a space's checkouts.
#[derive(Debug, Clone, Copy)]
pub enum Place {
    Head,
    Base,
    /// With nothing left of an earlier run, not even what git ignores.
    Fresh,
}

impl Workflows<'_> {
    /// The person's own checkout of this project, if there is one at hand.
    pub(super) fn users_folder(&self, opened: &Opened) -> Option<PathBuf> {
        let clone = || {
            Some(self.targets.repository().ok().filter(|clone| clone.holds(&opened.snapshot))?.workdir()?.to_owned())
        };
        opened.workdir.clone().or_else(clone)
    }
}

impl Run<'_> {
    pub(super) fn users_folder(&self) -> Option<PathBuf> {
        self.workflows.users_folder(self.opened)
    }

    /// `head` must be writable. The consent is for `permission`, which goes to the log.
    pub(super) fn sandbox(
        &self,
        permission: &Permission,
        head: &Snapshot,
        place: Place,
    ) -> Result<(Sandbox, Checkout)> {
        let Prepared { sandbox, checkout, withheld } = self.prepare(permission, head, place, false)?;
        Ok((withheld.iter().fold(sandbox, |sandbox, file| sandbox.with_note(file.note())), checkout))
    }

    /// If `is_clean`, what earlier commands left is gone, such as a build's output or an app's database.
    pub(super) fn prepare(
        &self,
        permission: &Permission,
        head: &Snapshot,
        place: Place,
        is_clean: bool,
    ) -> Result<Prepared> {
        self.permit(permission)?;
        self.watched.log(Actor::Quorate, Act::RanCommand, permission.subject.lines().next().unwrap_or_default())?;
        let workflows = self.workflows;
        let id = self.watched.review().space.id.0.clone();
        let home = workflows.environment.home.cache.join("checkouts").join(id);
        let folder = home.join(format!("{place:?}").to_lowercase());
        if matches!(place, Place::Fresh) && folder.exists() {
            std::fs::remove_dir_all(&folder).at_path("empty", &folder)?;
        }
        let checkout = head.check_out(&folder)?;
        if is_clean {
            checkout.remove_leftovers()?;
        }
        let sandbox =
            Sandbox::new(workflows.environment, &workflows.config.sandbox, &checkout.folder, &home.join("scratch"))?;
        let sandbox = sandbox.with_users_caches(workflows.environment, &home.join("links"))?;
        let sandbox = self.supply_packages(sandbox, head, &checkout.folder, &home.join("packages"))?;
        let withheld = self.supply_files(head, &checkout.folder)?;
        Ok(Prepared { sandbox, checkout, withheld })
    }

    /// `None` if there is no build command.
    pub(super) fn build(&self, head: &Snapshot) -> Result<Option<Ran>> {
        let Some(command) = &self.commands.build else { return Ok(None) };
        let (sandbox, checkout) = self.sandbox(&self.workflows.for_command(command), head, Place::Head)?;
        self.say(format!("building: {command}"));
        let (mut ran, _) = sandbox.run(command, &self.options.cancel)?;
        let mut edited = checkout.edited()?;
        edited.retain(|path| crate::paths::role(path) != FileRole::Lock);
        if ran.passed() && !edited.is_empty() {
            ran.status = None;
            ran.output += &format!("\n[{} changed meanwhile, so this tree is not what passed]", name_some(&edited, 5));
        }
        Ok(Some(ran))
    }
}
