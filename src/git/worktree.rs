//! Turns uncommitted work into a commit that lives outside the user's repository.

use std::fs::{self, File};
use std::path::Path;

use super::command::Git;
use super::scratch;
use crate::error::{Context, Result};

const WHAT: &str = "snapshot the uncommitted work";
const NEXT_STEP: &str = "Mend what git reports, or name a branch to review its commits only.";

/// A commit on top of `head` with everything that git does not ignore, or `None` if there is nothing uncommitted.
/// The same content always gives the same commit.
pub fn snapshot(repository: &git2::Repository, head: &git2::Commit, objects: &Path) -> Result<Option<String>> {
    let Some(workdir) = repository.workdir() else { return Ok(None) };
    fs::create_dir_all(objects).at_path("create", objects)?;
    let scratch = tempfile::tempdir_in(objects).at_path("write in", objects)?;
    let index = scratch.path().join("index");
    let own_index = repository.path().join("index");
    if own_index.exists() {
        copy_with_time(&own_index, &index).at_path("copy", &own_index)?;
    }
    let git = || {
        Git::new(repository.path(), workdir)
            .env("GIT_WORK_TREE", workdir)
            .env("GIT_INDEX_FILE", &index)
            .env("GIT_OBJECT_DIRECTORY", objects)
            .alternate(&repository.commondir().join("objects"))
    };
    git().args(["-c", "core.safecrlf=false", "add", "--all"]).run(WHAT, NEXT_STEP)?;
    let tree = git().args(["write-tree"]).text(WHAT, NEXT_STEP)?;
    if tree == head.tree_id().to_string() {
        return Ok(None);
    }
    scratch::commit(git(), &tree, Some(&head.id().to_string()), scratch::FIXED_TIME, "Uncommitted work").map(Some)
}

/// Git compares the index's own time with each file's to notice edits made within one tick of the clock.
fn copy_with_time(from: &Path, to: &Path) -> std::io::Result<()> {
    let modified = fs::metadata(from)?.modified()?;
    fs::copy(from, to)?;
    File::options().write(true).open(to)?.set_modified(modified)
}
