//! Notices edits to a working tree, and what moves its `HEAD` or its index. Folders that git ignores are not watched.

use std::path::{Path, PathBuf};
use std::sync::mpsc::channel;
use std::sync::{Arc, Mutex, Weak};

use notify::event::ModifyKind;
use notify::{Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::{Repository, jujutsu};
use crate::error::{Context, Error, Result};
use crate::locking::locked;

const WHAT: &str = "cannot watch every folder, so some edits show only after a key";
const RAISE_THE_LIMIT: &str = "Raise the system's limit on file watches.";
/// Only inotify pays for each folder below a watch. Elsewhere one watch of the root is cheapest.
const WATCHES_EACH_FOLDER: bool = cfg!(target_os = "linux");

/// Watches until dropped.
pub struct TreeWatch(#[expect(dead_code, reason = "kept only to be dropped")] Arc<Mutex<RecommendedWatcher>>);

/// What a watch needs from whoever keeps it. It is called on the watch's own thread.
pub trait TreeListener: Send + 'static {
    /// Whether a file or folder is part of the change's head, which counts for more than a rule that ignores it.
    fn is_tracked(&self, path: &str) -> bool;
    fn changed(&self);
    fn failed(&self, error: Error);
}

struct Tree<L> {
    repository: Repository,
    root: PathBuf,
    /// Where git or Jujutsu records commits and the index.
    records: Vec<PathBuf>,
    left_out: Vec<PathBuf>,
    watcher: Weak<Mutex<RecommendedWatcher>>,
    listener: L,
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

impl Repository {
    /// Tells `listener` once when all is watched, and after each change outside the `left_out` folders.
    pub fn watch(self, left_out: &[&Path], listener: impl TreeListener) -> Result<TreeWatch> {
        let root = real(self.workdir().ok_or_else(|| Error::new("there is no working tree", "Open it in a clone."))?);
        let (sender, events) = channel();
        let config = notify::Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
        let watcher = Arc::new(Mutex::new(RecommendedWatcher::new(sender, config).context(WHAT, RAISE_THE_LIMIT)?));
        let git_dir = real(self.git.path());
        let mut records = vec![git_dir.join("logs"), git_dir, self.common_dir().join("refs/heads")];
        records.extend(jujutsu::repository_folder(&root).map(|folder| real(&folder.join("op_heads/heads"))));
        let left_out = left_out.iter().map(|folder| real(folder)).filter(|folder| !root.starts_with(folder)).collect();
        let tree = Tree { repository: self, root, records, left_out, watcher: Arc::downgrade(&watcher), listener };
        std::thread::spawn(move || {
            tree.watch_everything();
            tree.listener.changed();
            for event in events {
                if tree.matters(event) {
                    tree.listener.changed();
                }
            }
        });
        Ok(TreeWatch(watcher))
    }

    /// Whether git is in the middle of changing the working tree, as in a checkout.
    pub fn is_being_changed(&self) -> bool {
        self.git.path().join("index.lock").exists()
    }
}

impl<L: TreeListener> Tree<L> {
    fn watch_everything(&self) {
        for folder in &self.records {
            self.watch(folder, RecursiveMode::NonRecursive);
        }
        if WATCHES_EACH_FOLDER {
            self.watch_below(&self.root);
        } else {
            self.watch(&self.root, RecursiveMode::Recursive);
        }
    }

    /// False if there is no point in going on.
    fn watch(&self, folder: &Path, mode: RecursiveMode) -> bool {
        let Some(watcher) = self.watcher.upgrade() else { return false };
        let watched = locked(&watcher).watch(folder, mode);
        match watched {
            Err(error) if matches!(error.kind, notify::ErrorKind::MaxFilesWatch) => {
                self.listener.failed(Error::new(WHAT, RAISE_THE_LIMIT));
                false
            }
            // A folder can be gone already, or closed to git as well.
            _ => true,
        }
    }

    fn watch_below(&self, top: &Path) {
        let mut due = vec![top.to_owned()];
        while let Some(folder) = due.pop() {
            if !self.watch(&folder, RecursiveMode::NonRecursive) {
                return;
            }
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                if self.is_own_folder(&entry.path()) {
                    due.push(entry.path());
                }
            }
        }
    }

    /// Another repository counts only by its commit.
    fn is_own_folder(&self, path: &Path) -> bool {
        let is_folder = path.symlink_metadata().is_ok_and(|about| about.is_dir());
        is_folder && !self.is_ignored(path) && !path.join(".git").exists()
    }

    fn is_ignored(&self, path: &Path) -> bool {
        let Ok(below) = path.strip_prefix(&self.root) else { return true };
        if below.iter().any(|name| name == ".git" || name == ".jj")
            || self.left_out.iter().any(|folder| path.starts_with(folder))
        {
            return true;
        }
        self.repository.git.is_path_ignored(below).unwrap_or(false)
            && !self.listener.is_tracked(&below.to_string_lossy())
    }

    /// Also watches the folders that the event brings.
    fn matters(&self, event: notify::Result<Event>) -> bool {
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            self.watch_everything();
            return true;
        };
        let may_bring_folders = matches!(event.kind, EventKind::Create(_) | EventKind::Modify(ModifyKind::Name(_)));
        let mut matters = false;
        for path in &event.paths {
            if self.records.iter().any(|folder| path.parent() == Some(folder)) {
                matters |= path.extension().is_none_or(|extension| extension != "lock");
            } else if !self.is_ignored(path) {
                matters = true;
                if WATCHES_EACH_FOLDER && path.ends_with(".gitignore") {
                    self.watch_below(path.parent().unwrap_or(&self.root));
                } else if WATCHES_EACH_FOLDER && may_bring_folders && self.is_own_folder(path) {
                    self.watch_below(path);
                }
            }
        }
        matters
    }
}
