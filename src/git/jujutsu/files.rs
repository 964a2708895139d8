//! The working copy's files as a commit of Quorate's own. Having `jj` snapshot them would write to the repository.

use std::path::{Path, PathBuf};

use super::Workspace;
use crate::error::{Context, Result};
use crate::git::scratch::{self, FIXED_TIME};
use crate::git::worktree::copy_with_time;
use crate::git::{Snapshot, own_objects};
use crate::text::digest;

const WHAT: &str = "snapshot the working copy";
const NEXT_STEP: &str = "Fix the git error above, or name a change other than `@`.";

impl Workspace<'_> {
    /// It takes the place of `working_copy`, so it stays the same when `jj` records the same files.
    pub(super) fn snapshot_files(&self, working_copy: &git2::Commit, snapshots: &Path) -> Result<String> {
        let git_dir = self.repository.common_dir();
        let recorded = working_copy.id().to_string();
        let objects = own_objects(snapshots, &git_dir);
        let writable = Snapshot::new(git_dir, None, recorded.as_str().into(), recorded.as_str().into());
        let writable = writable.writable(snapshots)?;
        let scratch = tempfile::tempdir_in(&objects).at_path("write in", &objects)?;
        let index = scratch.path().join("index");
        // The last index is kept for its file times, which spare git from reading every file again.
        let kept = objects.join(format!("index-{}", digest(16, [self.root.to_string_lossy().as_ref()])));
        if kept.exists() {
            copy_with_time(&kept, &index).at_path("copy", &kept)?;
        }
        let git = || writable.git_with(&index, self.root).args(["-c", "core.safecrlf=false"]);
        git().args(["read-tree", "--reset", "-i", &recorded]).run(WHAT, NEXT_STEP)?;
        let left_out = match self.sparse_paths()? {
            Some(present) => {
                entries_outside(&git().args(["ls-files", "-z", "--stage"]).run(WHAT, NEXT_STEP)?, &present)
            }
            None => Vec::new(),
        };
        git().args(["add", "--update"]).run(WHAT, NEXT_STEP)?;
        if !left_out.is_empty() {
            git().args(["update-index", "-z", "--index-info"]).input(left_out).run(WHAT, NEXT_STEP)?;
        }
        let untracked = git().args(["ls-files", "-z", "--others", "--exclude-standard", "--exclude=.jj"]);
        let add = git().args(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"]);
        add.input(untracked.run(WHAT, NEXT_STEP)?).run(WHAT, NEXT_STEP)?;
        let tree = git().args(["write-tree"]).text(WHAT, NEXT_STEP)?;
        // Without it the next snapshot is only slower.
        _ = std::fs::rename(&index, &kept);
        let parents: Vec<String> = working_copy.parent_ids().map(|parent| parent.to_string()).collect();
        scratch::commit(git(), &tree, parents.iter().map(String::as_str), FIXED_TIME, "The working copy")
    }
}

/// The entries of an index whose files are missing only because the workspace is sparse.
fn entries_outside(listed: &[u8], present: &[PathBuf]) -> Vec<u8> {
    let mut outside = Vec::new();
    for entry in listed.split_inclusive(|byte| *byte == 0) {
        let text = String::from_utf8_lossy(entry);
        if let Some((_, path)) = text.trim_end_matches('\0').split_once('\t')
            && !present.iter().any(|prefix| Path::new(path).starts_with(prefix))
        {
            outside.extend(entry);
        }
    }
    outside
}
