//! Picks the way in which a local target is resolved: by git, by Jujutsu, or from a patch.

use std::path::Path;

use super::jujutsu::Workspace;
use super::patch::Patch;
use super::{Head, LocalChange, LocalTarget, Repository, part};
use crate::environment::Environment;
use crate::error::{Context, Error, Result};

impl Repository {
    /// The repository around `folder`, be it git's or the one behind a Jujutsu workspace.
    pub fn discover(folder: &Path) -> Result<Self> {
        match super::jujutsu::open_without_dot_git(folder) {
            Some(git) => Ok(Self { git: git? }),
            None => Self::opened(git2::Repository::discover(folder), folder),
        }
    }

    /// Like [`Self::resolve`], for every kind of local target.
    pub fn resolve_any(&self, target: &LocalTarget, environment: &Environment) -> Result<LocalChange> {
        let snapshots = &environment.home.snapshots();
        if let LocalTarget::PatchFile(file) = target {
            return self.resolve_patch_file(file, environment);
        }
        if let LocalTarget::PatchText(text) = target {
            return self.resolve_patch(&Patch::from_standard_input(text), snapshots);
        }
        if let Some(workspace) = Workspace::of(self)
            && let Some(change) = workspace.resolve(target, snapshots)?
        {
            return Ok(change);
        }
        match target {
            LocalTarget::Uncommitted => self.resolve_uncommitted(snapshots),
            LocalTarget::Staged => {
                // `git commit --all` gives its hooks another index.
                let index = environment.variable("GIT_INDEX_FILE").map(|index| environment.folder.join(index));
                self.resolve_staged(index.as_deref(), snapshots)
            }
            _ => self.resolve(target, snapshots),
        }
    }

    fn resolve_patch_file(&self, written: &Path, environment: &Environment) -> Result<LocalChange> {
        let file = environment.folder.join(written);
        if !file.exists() {
            // A branch's name can end in `.diff` too.
            let branch = LocalTarget::Revision(written.display().to_string());
            let missing =
                Error::new(format!("there is no patch {}", written.display()), "Check the path, or give - to pipe it.");
            return self.resolve_any(&branch, environment).or(Err(missing));
        }
        let file = file.canonicalize().at_path("find", &file)?;
        self.resolve_patch(&Patch::from_file(&file)?, &environment.home.snapshots())
    }

    /// Narrows a change to some paths, as they were typed in `folder`. The part is a change of its own.
    pub fn narrow(&self, change: &mut LocalChange, paths: &[String], folder: &Path) -> Result<()> {
        let pathspecs = part::pathspecs(paths, folder, self.workdir())?;
        let listed = pathspecs.join(" ");
        change.key = format!("{}\n{listed}", change.key);
        change.label = format!("{} -- {listed}", change.label);
        change.work.base = format!("part {listed}\n{}", change.work.base);
        change.snapshot = change.snapshot.only(pathspecs);
        Ok(())
    }

    /// The branch that is checked out, if one is.
    pub(super) fn current_head(&self) -> Head {
        let head = self.git.find_reference("HEAD").ok();
        let branch = head.and_then(|head| Some(String::from_utf8_lossy(head.symbolic_target_bytes()?).into_owned()));
        branch.or_else(|| super::worktree::rebased_branch(&self.git)).map_or(Head::Detached, Head::Branch)
    }

    /// Where git looks for this repository's hooks.
    pub fn hooks_folder(&self) -> std::path::PathBuf {
        match self.git.config().and_then(|config| config.get_path("core.hooksPath")) {
            Ok(folder) => self.workdir().unwrap_or(self.git.path()).join(folder),
            Err(_) => self.common_dir().join("hooks"),
        }
    }
}
