//! Checkouts of a space's commits, and the only way to run a command in one.

use std::path::{Path, PathBuf};

use super::{Permission, Run, Workflows, fetching};
use crate::error::{Context, Result};
use crate::git::{Checkout, DEPENDENCY_FOLDERS, Snapshot};
use crate::review::{Act, Actor, FileRole, Ran, Side};
use crate::sandbox::Sandbox;
use crate::site::{Files, Site};
use crate::space::Opened;
use crate::text::{last_lines, name_some};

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
        let sandbox =
            Sandbox::new(workflows.environment, &workflows.config.sandbox, &checkout.folder, &home.join("scratch"))?;
        let mut sandbox = sandbox.with_users_caches(workflows.environment, &home.join("links"))?;
        let users_folder = self.users_folder();
        let mut is_installed = false;
        if !sandbox.has_network() {
            (sandbox, is_installed) = self.supply_packages(sandbox, head, &home.join("packages"))?;
        }
        for name in DEPENDENCY_FOLDERS.into_iter().filter(|name| !(is_installed && *name == "node_modules")) {
            // A link could lead anywhere in the user's files.
            if let Some(installed) = users_folder.as_ref().map(|folder| folder.join(name))
                && installed.symlink_metadata().is_ok_and(|about| about.is_dir())
            {
                lend(&installed, &checkout.folder.join(name));
                sandbox = sandbox.reading(&installed);
            }
        }
        Ok((sandbox, checkout))
    }

    /// Fetches what the person allows. Also says whether that gave the checkout a `node_modules` of its own.
    fn supply_packages(&self, mut sandbox: Sandbox, head: &Snapshot, store: &Path) -> Result<(Sandbox, bool)> {
        let mut install = None;
        for fetch in fetching::plan(head, self.users_folder().as_deref())? {
            match self.fetch(&fetch, store) {
                Ok(cache) => {
                    sandbox = sandbox.with_fetched(fetch.manager, &cache);
                    install = install.or(fetch.install_command());
                }
                // The user's own cache may still have everything.
                Err(error) => sandbox = sandbox.with_note(format!("no dependencies were fetched: {}", error.cause)),
            }
        }
        if install.is_some() || head.find(Side::Right, "package.json")?.is_some() {
            sandbox.link_npm_cache(&self.options.cancel)?;
        }
        let Some(install) = install else { return Ok((sandbox, false)) };
        let (ran, _) = sandbox.run(&install, &self.options.cancel)?;
        if !ran.passed() {
            sandbox = sandbox.with_note(format!("`{install}` failed: {}", last_lines(&ran.output, 2)));
        }
        Ok((sandbox, ran.passed()))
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

    /// The inner error says why the `serve` command did not bring the site up.
    pub(super) fn raise_site(&self, files: Files, place: Place) -> Result<Result<Site, String>> {
        let Some(command) = &self.commands.serve else {
            return Ok(Site::serve(files).map_err(|error| error.to_string()));
        };
        let (sandbox, _) = self.sandbox(&self.workflows.for_command(command), &files.snapshot, place)?;
        self.say(format!("starting: {command}"));
        Site::start(sandbox, command, &self.options.cancel)
    }
}

/// Links each installed package into a real folder, where tools can still keep their caches.
fn lend(installed: &Path, into: &Path) {
    #[cfg(unix)]
    if std::fs::create_dir(into).is_ok() || into.symlink_metadata().is_ok_and(|about| about.is_dir()) {
        let is_a_cache =
            |name: &std::ffi::OsStr| [".cache", ".vite", ".vite-temp", ".tmp"].iter().any(|cache| name == *cache);
        for package in
            std::fs::read_dir(installed).into_iter().flatten().flatten().filter(|entry| !is_a_cache(&entry.file_name()))
        {
            _ = std::os::unix::fs::symlink(package.path(), into.join(package.file_name()));
        }
    }
    #[cfg(not(unix))]
    let _ = (installed, into);
}
