//! Finds what was snapshotted for a clone while it was in another folder.

use std::path::{Path, PathBuf};

use super::{Repository, Snapshot, own_objects, reflog};
use crate::error::Result;
use crate::home::create_private_folder;

/// A reviewed head that turned out to be of this clone's work.
pub struct Found {
    /// The folder that holds the head, if it is a snapshot of uncommitted work.
    objects: Option<PathBuf>,
}

impl Repository {
    /// `head`, if the branch or `HEAD` called `name` has been on it here, or on the commit that it was made on.
    pub fn find_own_work(&self, head: &str, name: &str, snapshots: &Path) -> Option<Found> {
        let (fan, rest) = head.split_at_checked(2)?;
        let folders = snapshots.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let objects = folders.into_iter().find(|folder| folder.join(fan).join(rest).exists());
        let commit = Snapshot::new(self.common_dir(), objects.clone(), head.into(), head.into()).committed_head();
        let was_here = reflog::mentions(&reflog::read(&self.git, name), &commit);
        (was_here && self.has_commit(&commit)).then_some(Found { objects })
    }

    /// Makes the snapshots beside `found` readable here too.
    pub fn take_over(&self, found: &Found, snapshots: &Path) -> Result<()> {
        let own = own_objects(snapshots, &self.common_dir());
        for fan in found.objects.iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten() {
            for object in fan.path().read_dir().into_iter().flatten().flatten() {
                let folder = own.join(fan.file_name());
                create_private_folder(&folder)?;
                // It may be there already. Without it, comments are placed by the lines that they quote.
                _ = std::fs::hard_link(object.path(), folder.join(object.file_name()));
            }
        }
        Ok(())
    }

    /// The commit that `snapshot_folder` made in this repository.
    pub fn folder_at(&self, head: &str) -> Snapshot {
        Snapshot::new(self.common_dir(), None, head.into(), head.into())
    }
}
