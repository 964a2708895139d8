//! Puts the user's working tree on a commit, without losing any work of theirs.

use super::Repository;
use super::command::Git;
use crate::error::{Error, Result};

impl Repository {
    /// Switches to `branch`, at `head`. An existing branch is moved only forwards, or away from one of `earlier_heads`.
    ///
    /// No hook runs, since the commit may have brought its own.
    pub fn switch_to(&self, branch: &str, head: &str, earlier_heads: &[&str]) -> Result<()> {
        const KEEP_WORK: &str = "Nothing was changed. Commit, stash or move your work first.";
        let Some(workdir) = self.workdir() else {
            return Err(Error::new("this repository has no working tree", "Run it in a clone that has one."));
        };
        let git = || Git::new(self.git.path(), workdir).args(["--work-tree"]).args([workdir]);
        let status = git().args(["status", "--porcelain", "--untracked-files=no"]);
        if !status.text("look at the working tree", KEEP_WORK)?.is_empty() {
            return Err(Error::new("the working tree has uncommitted changes", KEEP_WORK));
        }
        if self.git.head_detached().unwrap_or(false) {
            let holders = git().args(["for-each-ref", "--count=1", "--contains", "HEAD"]);
            if holders.text("look at the branches", KEEP_WORK)?.is_empty() {
                return Err(Error::new("no branch holds the commit that is checked out", KEEP_WORK));
            }
        }
        if let Ok(tip) = self.git.refname_to_id(&format!("refs/heads/{branch}")) {
            let holds_tip = |commit: &&str| {
                let commit = self.git.revparse_single(commit).map(|found| found.id());
                commit.is_ok_and(|commit| commit == tip || self.git.graph_descendant_of(commit, tip).unwrap_or(false))
            };
            if !earlier_heads.iter().chain([&head]).any(holds_tip) {
                let cause = format!("the branch {branch} has commits that the pull request never had");
                return Err(Error::new(cause, "Nothing was changed. Rename that branch, or switch to it yourself."));
            }
        }
        // By default git overwrites an ignored file, such as `.env`, with the commit's.
        let options = ["switch", "--quiet", "--no-overwrite-ignore", "--no-recurse-submodules", "--no-track"];
        git().args(options).args(["--force-create", branch, head]).run("check it out", KEEP_WORK).map(drop)
    }
}
