//! A snapshot's head as files, for commands to run in. Its index is kept outside, where they cannot write.

use std::path::{Path, PathBuf};

use super::Snapshot;
use super::snapshot::CHECK_REPOSITORY;
use crate::error::Result;
use crate::home::create_private_folder;

pub struct Checkout {
    pub folder: PathBuf,
    index: PathBuf,
    snapshot: Snapshot,
}

impl Snapshot {
    /// Brings the checkout in `place` to the head. Ignored files stay, so that a build can use its cache.
    pub fn check_out(&self, place: &Path) -> Result<Checkout> {
        let folder = place.join("files");
        let index = place.join("index");
        create_private_folder(&folder)?;
        // Only a run that was killed leaves one: the space's lock keeps others out.
        _ = std::fs::remove_file(index.with_extension("lock"));
        for step in [&["read-tree", "--reset", "-u", "--no-recurse-submodules", &self.head][..], &["clean", "-ffdq"]] {
            self.git_with(&index, &folder).args(step).run("check the commit out", CHECK_REPOSITORY)?;
        }
        Ok(Checkout { folder, index, snapshot: self.clone() })
    }
}

impl Checkout {
    /// Removes the ignored files too, except what only makes a build faster.
    pub fn remove_leftovers(&self) -> Result<()> {
        let kept = ["--exclude=node_modules", "--exclude=target"];
        let git = self.snapshot.git_with(&self.index, &self.folder).args(["clean", "-ffdxq"]).args(kept);
        git.run("clean the checkout", CHECK_REPOSITORY).map(drop)
    }

    /// The commit's files that no longer hold what it has.
    pub fn edited(&self) -> Result<Vec<String>> {
        let git = self.snapshot.git_with(&self.index, &self.folder).args(["ls-files", "-z", "--modified"]);
        let listed = git.run("look at the checkout", CHECK_REPOSITORY)?;
        Ok(String::from_utf8_lossy(&listed).split_terminator('\0').map(str::to_owned).collect())
    }
}
