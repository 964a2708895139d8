//! Turns uncommitted work into a commit that lives outside the user's repository.

use std::fs::{self, File};
use std::path::Path;

use super::command::Git;
use super::scratch;
use crate::error::{Context, Result};

const WHAT: &str = "snapshot the uncommitted work";
const EVERYTHING: &[u8] = b":/\0";
const NEXT_STEP: &str = "Fix the git error above, or name a branch to review its commits only.";

/// A commit on top of `head` with everything that git does not ignore, or `None` if there is nothing uncommitted.
/// The same content always gives the same commit.
pub fn snapshot(repository: &git2::Repository, head: &git2::Commit, objects: &Path) -> Result<Option<String>> {
    snapshot_on(repository, Some(head), objects)
}

/// The commits that an unfinished merge is bringing in.
pub fn merge_heads(repository: &git2::Repository) -> Vec<git2::Oid> {
    let listed = fs::read_to_string(repository.path().join("MERGE_HEAD")).unwrap_or_default();
    listed.lines().filter_map(|line| Some(repository.revparse_single(line).ok()?.id())).collect()
}

/// The branch that a stopped rebase is rewriting. `HEAD` is detached meanwhile.
pub fn rebased_branch(repository: &git2::Repository) -> Option<String> {
    let read = |folder: &str| fs::read_to_string(repository.path().join(folder).join("head-name")).ok();
    let name = read("rebase-merge").or_else(|| read("rebase-apply"))?;
    name.starts_with("refs/heads/").then(|| name.trim_end().to_owned())
}

/// The branch that is checked out, if it has no commit yet.
pub fn unborn_branch(repository: &git2::Repository) -> Option<String> {
    repository.head().err().filter(|error| error.code() == git2::ErrorCode::UnbornBranch)?;
    let head = repository.find_reference("HEAD").ok()?;
    Some(String::from_utf8_lossy(head.symbolic_target_bytes()?).into_owned())
}

/// Like [`snapshot`]; with no `head`, the commit has no parent.
pub fn snapshot_on(
    repository: &git2::Repository,
    head: Option<&git2::Commit>,
    objects: &Path,
) -> Result<Option<String>> {
    commit_index(repository, head, &repository.path().join("index"), objects, add_everything)
}

/// Like [`snapshot_on`], for only what is staged, in `index` or else in the repository's own.
pub fn snapshot_index(
    repository: &git2::Repository,
    head: Option<&git2::Commit>,
    index: Option<&Path>,
    objects: &Path,
) -> Result<Option<String>> {
    commit_index(repository, head, index.unwrap_or(&repository.path().join("index")), objects, |_, _| Ok(()))
}

fn add_everything(git: &dyn Fn() -> Git, workdir: &Path) -> Result<()> {
    let add = |pathspecs: Vec<u8>| {
        let add = git().args(["-c", "core.safecrlf=false", "add", "--all"]);
        add.args(["--pathspec-from-file=-", "--pathspec-file-nul"]).input(pathspecs).run(WHAT, NEXT_STEP)
    };
    // Git refuses a repository with no commit. Looking for those walks the tree again, so it waits until git objects.
    if add(EVERYTHING.to_vec()).is_err() {
        let untracked = git().args(["ls-files", "-z", "--others", "--exclude-standard"]).run(WHAT, NEXT_STEP)?;
        add(without_empty_repositories(workdir, &untracked))?;
    }
    Ok(())
}

/// Commits a copy of `own_index`, after `edit` has had its turn on the copy.
fn commit_index(
    repository: &git2::Repository,
    head: Option<&git2::Commit>,
    own_index: &Path,
    objects: &Path,
    edit: impl FnOnce(&dyn Fn() -> Git, &Path) -> Result<()>,
) -> Result<Option<String>> {
    let Some(workdir) = repository.workdir() else { return Ok(None) };
    fs::create_dir_all(objects).at_path("create", objects)?;
    let scratch = tempfile::tempdir_in(objects).at_path("write in", objects)?;
    let index = scratch.path().join("index");
    if own_index.exists() {
        copy_with_time(own_index, &index).at_path("copy", own_index)?;
    }
    let git = || {
        Git::new(repository.path(), workdir)
            .env("GIT_WORK_TREE", workdir)
            .env("GIT_INDEX_FILE", &index)
            .env("GIT_OBJECT_DIRECTORY", objects)
            .alternate(&repository.commondir().join("objects"))
    };
    edit(&git, workdir)?;
    let tree = git().args(["write-tree"]).text(WHAT, NEXT_STEP)?;
    let merged = merge_heads(repository);
    if merged.is_empty() && head.is_some_and(|head| tree == head.tree_id().to_string()) {
        return Ok(None);
    }
    let parents: Vec<String> = head.map(git2::Commit::id).into_iter().chain(merged).map(|id| id.to_string()).collect();
    scratch::commit(git(), &tree, parents.iter().map(String::as_str), scratch::FIXED_TIME, "Uncommitted work").map(Some)
}

/// Pathspecs for everything else. Among the `untracked` files, git lists another repository as a folder.
fn without_empty_repositories(workdir: &Path, untracked: &[u8]) -> Vec<u8> {
    let mut pathspecs = EVERYTHING.to_vec();
    for name in String::from_utf8_lossy(untracked).split('\0').filter(|name| name.ends_with('/')) {
        if git2::Repository::open(workdir.join(name)).is_ok_and(|nested| unborn_branch(&nested).is_some()) {
            pathspecs.extend(format!(":(exclude,literal){}\0", name.trim_end_matches('/')).bytes());
        }
    }
    pathspecs
}

/// Git compares the index's own time with each file's to notice edits made within one tick of the clock.
pub fn copy_with_time(from: &Path, to: &Path) -> std::io::Result<()> {
    let modified = fs::metadata(from)?.modified()?;
    fs::copy(from, to)?;
    File::options().write(true).open(to)?.set_modified(modified)
}
