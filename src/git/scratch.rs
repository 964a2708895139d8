//! Commits that exist only in Quorate's own object folder, until a person takes them as a patch or a branch.

use std::path::{Path, PathBuf};

use super::command::Git;
use super::snapshot::CHECK_REPOSITORY;
use super::{Mode, Snapshot};
use crate::error::{Context, Error, Result};
use crate::review::Side;
use crate::text::digest;

/// The same content always gives the same commit.
pub(super) const FIXED_TIME: i64 = 946_684_800;

pub(super) const AUTHOR_EMAIL: &str = "quorate@invalid";

/// `git` must be able to write objects.
pub(super) fn commit<'a>(
    git: Git,
    tree: &str,
    parents: impl IntoIterator<Item = &'a str>,
    time: i64,
    message: &str,
) -> Result<String> {
    let who = format!("Quorate <{AUTHOR_EMAIL}> {time} +0000");
    let parents: String = parents.into_iter().map(|parent| format!("parent {parent}\n")).collect();
    let commit = format!("tree {tree}\n{parents}author {who}\ncommitter {who}\n\n{}\n", message.replace('\0', ""));
    git.args(["hash-object", "-t", "commit", "-w", "--stdin"])
        .input(commit.into_bytes())
        .text("commit", CHECK_REPOSITORY)
}

impl Snapshot {
    /// The same commits, able to grow new ones below `snapshots`.
    pub fn writable(&self, snapshots: &Path) -> Result<Self> {
        let objects = super::scratch::own_objects(snapshots, &self.git_dir);
        crate::home::create_private_folder(&objects)?;
        let writable = Self::new(self.git_dir.clone(), Some(objects), self.base.clone(), self.head.clone());
        Ok(writable.only(self.pathspecs.to_vec()))
    }

    pub fn at(&self, head: &str) -> Self {
        self.between(&self.base, head)
    }

    /// From `earlier`'s head to this one's.
    pub fn after(&self, earlier: &Self) -> Self {
        self.between(&earlier.head, &self.head).unnarrowed()
    }

    pub fn tree(&self) -> Result<String> {
        let tree = self.with_handle(|git| Ok(git.revparse_single(&self.head)?.peel_to_tree()?.id().to_string()));
        tree.context("cannot read the commit", CHECK_REPOSITORY)
    }

    /// Runs on an index of our own, whatever the user's is like, and writes no object into their repository.
    pub(super) fn git_with(&self, index: &Path, folder: &Path) -> Git {
        let settings = ["core.sparseCheckout=false", "index.sparse=false", "core.fsmonitor=false"];
        let git = Git::new(&self.git_dir, folder).env("GIT_INDEX_FILE", index).env("GIT_WORK_TREE", folder);
        let git = git.args(settings.into_iter().flat_map(|setting| ["-c", setting]));
        let objects = self.extra_objects.as_ref().expect("only a writable snapshot gets an index");
        git.env("GIT_OBJECT_DIRECTORY", objects).alternate(&self.git_dir.join("objects"))
    }

    fn commit_after(&self, time: i64, message: &str, edit: impl Fn(&dyn Fn() -> Git) -> Result<()>) -> Result<Self> {
        let folder = tempfile::tempdir().at_path("write in", &std::env::temp_dir())?;
        let git = || self.git_with(&folder.path().join("index"), folder.path());
        git().args(["read-tree", &self.head]).run("read the commit", CHECK_REPOSITORY)?;
        edit(&git)?;
        let tree = git().args(["write-tree", "--missing-ok"]).text("commit", CHECK_REPOSITORY)?;
        Ok(self.at(&commit(git(), &tree, [self.head.as_str()], time, message)?))
    }

    /// A commit on the head in which `path` holds `content`, or is gone.
    pub fn with_file(&self, path: &str, content: Option<&[u8]>) -> Result<Self> {
        let is_executable = self.find(Side::Right, path)?.is_some_and(|blob| blob.mode == Mode::Executable);
        let mode = if is_executable { "100755" } else { "100644" };
        let what = format!("write {path}");
        self.commit_after(FIXED_TIME, "Edit", |git| {
            let update = match content {
                None => git().args(["update-index", "--force-remove", "--", path]),
                Some(content) => {
                    let store = git().args(["hash-object", "-w", "--no-filters", "--stdin"]).input(content.to_vec());
                    git().args([
                        "update-index",
                        "--add",
                        "--cacheinfo",
                        mode,
                        &store.text(&what, CHECK_REPOSITORY)?,
                        path,
                    ])
                }
            };
            update.run(&what, "Choose another path.").map(drop)
        })
    }

    /// A commit on the head with `patch` applied. Its context must match exactly, though it may have moved.
    pub fn with_patch(&self, patch: &str, message: &str) -> Result<Self> {
        self.commit_after(jiff::Timestamp::now().as_second(), message, |git| {
            let apply = git().args(["apply", "--cached", "--whitespace=nowarn", "--no-ignore-whitespace", "-"]);
            apply.input(patch.into()).run("apply the patch", "Write it again for the files as they are now.").map(drop)
        })
    }

    /// From the base to the head, for some paths or all, with so many lines around each edit.
    pub fn patch(&self, paths: &[&str], context: usize) -> Result<String> {
        let git =
            self.git().args(["-c", "core.quotePath=false", "--literal-pathspecs", "diff-tree", "-p", "--no-renames"]);
        let patch = git
            .args([format!("-U{context}").as_str(), &self.base, &self.head, "--"])
            .args(paths)
            .run("make the patch", CHECK_REPOSITORY)?;
        String::from_utf8(patch).context("the patch is not UTF-8 text", "Leave files in other encodings as they are.")
    }

    /// Copies the head into the user's repository as a branch. A branch that has gone its own way is left alone.
    pub fn offer_as(&self, branch: &str) -> Result<()> {
        const NEXT_STEP: &str = "Rename that branch or switch away from it, and run this again.";
        let what = format!("write the branch {branch}");
        let name = format!("refs/heads/{branch}");
        match self.with_handle(|git| git.refname_to_id(&name)).ok().map(|id| id.to_string()) {
            Some(tip) if self.head == tip => return Ok(()),
            Some(tip) if self.git().args(["merge-base", "--is-ancestor", &tip, &self.head]).run("", "").is_err() => {
                return Err(Error::new(
                    format!("the branch {branch} has commits that the audit did not make"),
                    NEXT_STEP,
                ));
            }
            _ => {}
        }
        let own = || Git::new(&self.git_dir, &self.git_dir);
        let wanted = self.git().args(["rev-list", "--objects", &self.head, "--not", "--all"]).run(&what, NEXT_STEP)?;
        let pack = self.git().args(["pack-objects", "--quiet", "--stdout"]).input(wanted).run(&what, NEXT_STEP)?;
        own().args(["unpack-objects", "-q"]).input(pack).run(&what, NEXT_STEP)?;
        own().args(["branch", "--force", "--no-track", branch, &self.head]).run(&what, NEXT_STEP).map(drop)
    }
}

/// The folder below `snapshots` for the objects that Quorate makes on top of one repository.
pub fn own_objects(snapshots: &Path, git_dir: &Path) -> PathBuf {
    snapshots.join(digest(16, [git_dir.to_string_lossy().as_ref()]))
}
