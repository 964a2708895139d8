//! Tells other processes that a space has changed, by touching a file that they watch.

use std::path::{Path, PathBuf};

use notify::{RecommendedWatcher, RecursiveMode, Watcher};

use super::Store;
use crate::error::{Context, Result};
use crate::review::SpaceId;

pub const FOLDER: &str = "signals";

/// Watches until dropped.
pub struct Watch(#[expect(dead_code, reason = "kept only to be dropped")] RecommendedWatcher);

impl Watch {
    /// Calls `changed` whenever one of `paths`, or a file directly inside one, is written.
    pub fn new<P: AsRef<Path>>(paths: &[P], changed: impl Fn() + Send + 'static) -> Result<Self> {
        let handler = move |event: notify::Result<notify::Event>| {
            if !event.is_ok_and(|event| event.kind.is_access()) {
                changed();
            }
        };
        let watch = || {
            let mut watcher = notify::recommended_watcher(handler)?;
            paths.iter().try_for_each(|path| watcher.watch(path.as_ref(), RecursiveMode::NonRecursive))?;
            Ok::<_, notify::Error>(Self(watcher))
        };
        watch().context("cannot watch for changes by other processes", "Raise the system's limit on file watches.")
    }
}

impl Store {
    fn signal_path(&self, space: &SpaceId) -> PathBuf {
        self.folder.join(FOLDER).join(&space.0)
    }

    pub(super) fn signal(&self, space: &SpaceId) {
        // The change is already durable; at worst another process sees it late.
        _ = std::fs::write(self.signal_path(space), b"\n");
    }

    pub fn watch(&self, space: &SpaceId, changed: impl Fn() + Send + 'static) -> Result<Watch> {
        self.signal(space);
        Watch::new(&[self.signal_path(space)], changed)
    }
}
