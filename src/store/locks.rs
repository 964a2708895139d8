//! File locks that give one process at a time a job. The system frees them when their owner dies.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use super::Store;
use crate::error::{Context, Result};
use crate::review::SpaceId;

pub const FOLDER: &str = "locks";

#[derive(Debug, Clone, Copy)]
pub enum LockKind {
    Run,
    Publish,
    /// Shared by every screen that shows the space.
    Screen,
    /// Held by an agent while it waits for the person to publish.
    Request,
    /// Shared by the agents that wait for the review to be handed over.
    Waiting,
}

/// Held until dropped.
pub struct Lock(File);

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child process that another thread is starting still shares the file.
        _ = self.0.unlock();
    }
}

fn open(path: &Path) -> Result<File> {
    File::options().create(true).append(true).read(true).open(path).at_path("open", path)
}

pub fn wait_for(path: &Path) -> Result<Lock> {
    let file = open(path)?;
    file.lock().at_path("lock", path)?;
    Ok(Lock(file))
}

impl Store {
    fn lock_path(&self, space: &SpaceId, kind: LockKind) -> PathBuf {
        self.folder.join(FOLDER).join(format!("{}.{kind:?}", space.0).to_lowercase())
    }

    pub fn lock(&self, space: &SpaceId, kind: LockKind) -> Result<Lock> {
        wait_for(&self.lock_path(space, kind))
    }

    pub fn share_lock(&self, space: &SpaceId, kind: LockKind) -> Result<Lock> {
        let path = self.lock_path(space, kind);
        let file = open(&path)?;
        file.lock_shared().at_path("lock", &path).map(|()| Lock(file))
    }

    /// `None` if somebody else holds it.
    pub fn try_lock(&self, space: &SpaceId, kind: LockKind) -> Result<Option<Lock>> {
        let path = self.lock_path(space, kind);
        let file = open(&path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Lock(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).at_path("lock", &path),
        }
    }
}
