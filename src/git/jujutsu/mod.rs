//! Jujutsu repositories. `jj` only resolves revsets; the commits are read from the git repository behind it.

mod files;
mod revsets;

use std::path::{Path, PathBuf};

use self::revsets::{Revision, Span};
use super::{Head, LocalChange, LocalTarget, Repository, Work};
use crate::error::{Context, Error, Result};

/// Without a remote, `trunk()` is the root commit.
const TRUNK: &str = "coalesce(trunk() ~ root(), present(main), present(master), present(trunk), @-)";
const SHORT_CHANGE_ID: usize = 8;

pub struct Workspace<'a> {
    repository: &'a Repository,
    root: &'a Path,
}

/// The folder that holds a workspace's operations and store. A second workspace has a file that names it.
pub fn repository_folder(root: &Path) -> Option<PathBuf> {
    let folder = root.join(".jj/repo");
    if folder.is_dir() { Some(folder) } else { Some(root.join(".jj").join(std::fs::read_to_string(folder).ok()?)) }
}

/// The repository of the workspace around `folder`, if that has no `.git` of its own.
pub fn open_without_dot_git(folder: &Path) -> Option<Result<git2::Repository>> {
    let root = folder.ancestors().find(|root| root.join(".git").exists() || root.join(".jj").is_dir())?;
    if root.join(".git").exists() || is_committed(&root.join(".jj")) {
        return None;
    }
    let store = repository_folder(root)?.join("store");
    let open = || {
        const NEXT_STEP: &str = "Check that `jj status` works here.";
        let pointer = store.join("git_target");
        let git_dir = store.join(std::fs::read_to_string(&pointer).at_path("read", &pointer)?);
        let mut git = git2::Repository::open_bare(git_dir).context("cannot open the repository", NEXT_STEP)?;
        git.set_workdir(root, false).context("cannot open the workspace", NEXT_STEP)?;
        Ok(git)
    };
    Some(open())
}

/// A change can add a folder named `.jj`, with a repository whose settings would run its commands.
fn is_committed(folder: &Path) -> bool {
    let look_up = || {
        let around = git2::Repository::discover(folder).ok()?;
        let path = folder.canonicalize().ok()?.strip_prefix(around.workdir()?.canonicalize().ok()?).ok()?.to_owned();
        around.head().ok()?.peel_to_tree().ok()?.get_path(&path).ok().map(drop)
    };
    look_up().is_some()
}

impl<'a> Workspace<'a> {
    pub fn of(repository: &'a Repository) -> Option<Self> {
        let root = repository.workdir()?;
        (repository_folder(root).is_some() && !is_committed(&root.join(".jj"))).then_some(Self { repository, root })
    }

    pub fn is_colocated(&self) -> bool {
        self.root.join(".git").exists()
    }

    /// What git calls `HEAD`. `None` on the root commit.
    pub fn parent_of_working_copy(&self) -> Result<Option<String>> {
        Ok(self.list("@")?.first().and_then(|revision| revision.parents.first().cloned()))
    }

    /// `None` if the target is one for git.
    pub fn resolve(&self, target: &LocalTarget, snapshots: &Path) -> Result<Option<LocalChange>> {
        if self.is_colocated() && (which::which("jj").is_err() || self.is_for_git(target)) {
            return Ok(None);
        }
        let or_working_copy = |name: &'_ String| if name == "HEAD" { "@".to_owned() } else { name.clone() };
        let (revset, is_range) = match target {
            LocalTarget::Current => (format!("{TRUNK}..@ | @"), true),
            LocalTarget::Uncommitted => ("@".to_owned(), false),
            LocalTarget::Revision(name) => (or_working_copy(name), name.contains("::")),
            LocalTarget::Range { base, head } => (format!("{base}..{}", or_working_copy(head)), true),
            _ if self.is_colocated() => return Ok(None),
            _ => return Err(Error::new("Jujutsu has no index", "Review `@`, the working copy's change.")),
        };
        let mut span = Span::of(self.list(&revset)?, &revset, self.repository)?;
        let is_default = matches!(target, LocalTarget::Current | LocalTarget::Uncommitted);
        if is_default && self.has_been_moved_by_git(&span.head) {
            return Ok(None);
        }
        let bookmark = revset.split('@').next().filter(|name| span.head.bookmarks.iter().any(|own| own == name));
        if bookmark.is_some() && !is_range {
            let revset = format!("{TRUNK}..{revset}");
            span = Span::of(self.list(&revset)?, &revset, self.repository)?;
        }
        let short = |revision: &Revision| revision.change.chars().take(SHORT_CHANGE_ID).collect::<String>();
        let (name, label) = match bookmark {
            Some(bookmark) if !is_range => (format!("bookmark {bookmark}"), bookmark.to_owned()),
            _ if !is_range && span.first.change == span.head.change => {
                (format!("change {}", span.head.change), short(&span.head))
            }
            // The working copy is a new change after each `jj new` or `jj squash`, but its stack keeps its first one.
            _ if span.head.is_working_copy => {
                (format!("stack {} {}", span.first.change, self.name()), format!("{}::@", short(&span.first)))
            }
            _ => (
                format!("stack {} {}", span.first.change, span.head.change),
                format!("{}::{}", short(&span.first), short(&span.head)),
            ),
        };
        self.change_of(&span, name, label, snapshots).map(Some)
    }

    /// Empty for the first workspace.
    fn name(&self) -> String {
        let is_first = self.root.join(".jj/repo").is_dir();
        if is_first { String::new() } else { self.root.file_name().unwrap_or_default().display().to_string() }
    }

    /// Git's own names, such as `HEAD~1` or `origin/main`, keep their meaning. A commit's id finds its change.
    fn is_for_git(&self, target: &LocalTarget) -> bool {
        let is_gits = |name: &str| !name.starts_with('@') && self.repository.has_commit(name);
        match target {
            LocalTarget::Revision(name) => is_gits(name) && !name.bytes().all(|byte| byte.is_ascii_hexdigit()),
            LocalTarget::Range { base, head } => is_gits(base) && is_gits(head),
            _ => false,
        }
    }

    /// After `git commit` or `git switch`, Jujutsu does not know where the working copy is until it runs again.
    fn has_been_moved_by_git(&self, working_copy: &Revision) -> bool {
        let head = self.repository.head_commit().map(|commit| commit.id().to_string());
        self.is_colocated() && head.as_ref() != working_copy.parents.first()
    }

    fn change_of(&self, span: &Span, name: String, label: String, snapshots: &Path) -> Result<LocalChange> {
        let repository = self.repository;
        let head = repository.git.revparse_single(&span.head.commit).and_then(|head| head.peel_to_commit());
        let head = head.context("cannot read the change", "Check that `jj status` works here.")?;
        let base = match &span.base {
            Some(base) => repository.git.revparse_single(base).context("cannot read the base", "Fetch it.")?.id(),
            None => repository.empty_tree()?,
        };
        let snapshot =
            if span.head.is_working_copy { self.snapshot_files(&head, snapshots)? } else { span.head.commit.clone() };
        let work = Work {
            base: ":jujutsu".to_owned(),
            head: Head::Fixed(name.clone()),
            worktree: String::new(),
            merge_base: base.to_string().into(),
            commit: span.head.commit.as_str().into(),
            snapshot: snapshot.into(),
            log: None,
        };
        let (title, description) = repository.describe(base, &head, false);
        let title = if title.is_empty() { "No description yet".to_owned() } else { title };
        let change = repository.change_of(&name, label, title, work, snapshots);
        Ok(LocalChange { description, follows_files: span.head.is_working_copy, ..change })
    }
}
