//! The index or the working tree, against `HEAD`.

use std::path::Path;

use super::reflog::{self, LogMark};
use super::scratch::own_objects;
use super::work::{STAGED, UNCOMMITTED};
use super::{Head, LocalChange, Repository, Snapshot, Work, worktree};
use crate::error::{Error, Result};
use crate::review::CommitId;

impl Repository {
    pub(super) fn resolve_uncommitted(&self, snapshots: &Path) -> Result<LocalChange> {
        let objects = own_objects(snapshots, &self.common_dir());
        let snapshot = worktree::snapshot_on(&self.git, self.head_commit().as_ref(), &objects)?;
        self.against_head(UNCOMMITTED, "Uncommitted work", snapshot, snapshots)
    }

    pub(super) fn resolve_staged(&self, index: Option<&Path>, snapshots: &Path) -> Result<LocalChange> {
        let objects = own_objects(snapshots, &self.common_dir());
        let snapshot = worktree::snapshot_index(&self.git, self.head_commit().as_ref(), index, &objects)?;
        self.against_head(STAGED, "Staged changes", snapshot, snapshots)
    }

    pub(super) fn head_commit(&self) -> Option<git2::Commit<'_>> {
        self.git.head().and_then(|head| head.peel_to_commit()).ok()
    }

    fn against_head(&self, base: &str, title: &str, snapshot: Option<String>, snapshots: &Path) -> Result<LocalChange> {
        if self.workdir().is_none() {
            return Err(Error::new("this repository has no working tree", "Name a branch or BASE..HEAD."));
        }
        let commit = match self.head_commit() {
            Some(commit) => CommitId::from(commit.id().to_string()),
            None => self.empty_tree()?.to_string().into(),
        };
        let work = Work {
            base: base.to_owned(),
            head: self.current_head(),
            worktree: self.worktree_name(),
            merge_base: commit.clone(),
            snapshot: snapshot.map_or_else(|| commit.clone(), CommitId::from),
            commit,
            log: LogMark::of(&reflog::read(&self.git, "HEAD")),
        };
        let name = match &work.head {
            Head::Branch(branch) => branch.as_str(),
            _ => "HEAD",
        };
        let label = format!("{} on {}", base.trim_start_matches(':'), name.trim_start_matches("refs/heads/"));
        Ok(LocalChange {
            follows_files: true,
            ..self.change_of(name, label, title.to_owned(), work.clone(), snapshots)
        })
    }

    /// A change whose head may be a commit of Quorate's own. `name` tells it from others with the same base.
    pub(super) fn change_of(
        &self,
        name: &str,
        label: String,
        title: String,
        work: Work,
        snapshots: &Path,
    ) -> LocalChange {
        let objects = own_objects(snapshots, &self.common_dir());
        LocalChange {
            key: self.key(&work.base, name),
            label,
            title,
            description: String::new(),
            snapshot: Snapshot::new(self.common_dir(), Some(objects), work.merge_base.clone(), work.snapshot.clone()),
            work,
            follows_files: false,
        }
    }
}
