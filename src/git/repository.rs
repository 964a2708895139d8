//! The user's repository: finding it, and resolving a local target to two commits.

use std::path::{Path, PathBuf};

use git2::{BranchType, Commit, ErrorCode, ObjectType, Oid};

use super::reflog::{self, LogMark};
use super::scratch::own_objects;
use super::{Head, LocalTarget, Snapshot, Work, worktree};
use crate::error::{Context, Error, Result};
use crate::text::short_sha;

const NAME_A_RANGE: &str = "Name both ends: `quorate open BASE..HEAD`.";

pub struct Repository {
    pub(super) git: git2::Repository,
}

/// A local target, resolved.
pub struct LocalChange {
    /// The clone and the names of both ends, from which a new space takes its id.
    pub key: String,
    pub work: Work,
    pub label: String,
    pub title: String,
    pub description: String,
    pub snapshot: Snapshot,
    /// Its head is what the working tree or the index holds, so an edit moves it.
    pub follows_files: bool,
}

/// One end of a change.
struct End<'a> {
    commit: Commit<'a>,
    /// The full name of the branch, if it is one.
    branch: Option<String>,
}

impl End<'_> {
    fn key(&self) -> String {
        self.branch.clone().unwrap_or_else(|| self.commit.id().to_string())
    }

    fn label(&self) -> String {
        let short = |name: &str| name.splitn(3, '/').last().unwrap_or(name).to_owned();
        self.branch.as_deref().map_or_else(|| short_sha(&self.key()).to_owned(), short)
    }
}

impl Repository {
    /// The repository that git would use in the folder and with the variables that Quorate was started with.
    pub fn of(environment: &crate::environment::Environment) -> Result<Self> {
        Self::locate(&environment.folder, environment.variable("GIT_DIR"), environment.variable("GIT_WORK_TREE"))
    }

    /// The repository that git would use in `folder`, given the values of `GIT_DIR` and `GIT_WORK_TREE`.
    pub fn locate(folder: &Path, git_dir: Option<&str>, work_tree: Option<&str>) -> Result<Self> {
        let mut repository = match git_dir.map(|git_dir| folder.join(git_dir)) {
            Some(git_dir) => Self::opened(git2::Repository::open(&git_dir), &git_dir)?,
            None => Self::discover(folder)?,
        };
        let git = &mut repository.git;
        // With `GIT_DIR` alone, git takes the current folder for the top of the working tree.
        let has_its_own = || git.config().is_ok_and(|config| config.get_path("core.worktree").is_ok());
        let implied = (git_dir.is_some() && !git.is_bare() && !has_its_own()).then_some(".");
        if let Some(work_tree) = work_tree.or(implied) {
            git.set_workdir(&folder.join(work_tree), false)
                .context("cannot use GIT_WORK_TREE", "Set it to a folder.")?;
        }
        Ok(repository)
    }

    pub(super) fn opened(attempt: Result<git2::Repository, git2::Error>, folder: &Path) -> Result<Self> {
        match attempt {
            Ok(git) => Ok(Self { git }),
            Err(error) if error.code() == ErrorCode::NotFound => Err(Error::new(
                format!("{} is not in a git repository", folder.display()),
                "Run this inside a clone, or name a pull request as owner/repo#123.",
            )),
            Err(error) => {
                Err(error.message()).context("cannot open the repository", "Check that `git status` works here.")
            }
        }
    }

    pub fn workdir(&self) -> Option<&Path> {
        self.git.workdir()
    }

    /// The same for every worktree of a repository, however it was reached.
    pub fn common_dir(&self) -> PathBuf {
        self.git.commondir().canonicalize().unwrap_or_else(|_| self.git.commondir().to_owned())
    }

    /// For a target that names commits of git's. Uncommitted work is written below `snapshots`, never into the repository.
    pub fn resolve(&self, target: &LocalTarget, snapshots: &Path) -> Result<LocalChange> {
        if let Some(branch) = worktree::unborn_branch(&self.git)
            && *target == LocalTarget::Current
        {
            return self.first_files(branch, snapshots);
        }
        let (base, head) = self.ends(target)?;
        let common_dir = self.common_dir();
        let merge_base = match &base {
            Some(base) if *target == LocalTarget::Current => self.base_of_work(base.commit.id(), head.commit.id())?,
            Some(base) => self.merge_base(base.commit.id(), head.commit.id())?,
            None => self.empty_tree()?,
        };
        let objects = own_objects(snapshots, &common_dir);
        let uncommitted = match target {
            LocalTarget::Current | LocalTarget::Whole(_) => worktree::snapshot(&self.git, &head.commit, &objects)?,
            _ => None,
        };
        let (title, description) = self.describe(merge_base, &head.commit, uncommitted.is_some());
        let base_key = base.as_ref().map_or_else(|| merge_base.to_string(), |base| self.base_key(base));
        let commit = head.commit.id().to_string();
        let work = Work {
            base: base_key,
            head: match (&head.branch, target) {
                (Some(branch), _) => Head::Branch(branch.clone()),
                (None, LocalTarget::Current) => Head::Detached,
                (None, LocalTarget::Range { head, .. })
                    if is_head(head) && base.as_ref().is_some_and(|base| base.branch.is_some()) =>
                {
                    Head::Detached
                }
                (None, _) => Head::Fixed(commit.clone()),
            },
            worktree: self.worktree_name(),
            merge_base: merge_base.to_string().into(),
            snapshot: uncommitted.unwrap_or_else(|| commit.clone()).into(),
            commit: commit.into(),
            log: LogMark::of(&reflog::read(&self.git, "HEAD")),
        };
        Ok(LocalChange {
            key: self.key(&work.base, &head.key()),
            label: base.map_or_else(|| head.label(), |base| format!("{}..{}", base.label(), head.label())),
            title,
            description,
            follows_files: matches!(target, LocalTarget::Current | LocalTarget::Whole(_)),
            snapshot: Snapshot::new(common_dir, Some(objects), work.merge_base.clone(), work.snapshot.clone()),
            work,
        })
    }

    /// Everything in the working tree of a branch that has no commit yet.
    fn first_files(&self, branch: String, snapshots: &Path) -> Result<LocalChange> {
        let common_dir = self.common_dir();
        let objects = own_objects(snapshots, &common_dir);
        let nothing = self.empty_tree()?.to_string();
        let work = Work {
            base: self.default_branch().map_or_else(|_| branch.clone(), |base| self.base_key(&base)),
            head: Head::Branch(branch.clone()),
            worktree: self.worktree_name(),
            merge_base: nothing.clone().into(),
            snapshot: worktree::snapshot_on(&self.git, None, &objects)?.unwrap_or_else(|| nothing.clone()).into(),
            commit: nothing.into(),
            log: None,
        };
        Ok(LocalChange {
            key: self.key(&work.base, &branch),
            label: branch.trim_start_matches("refs/heads/").to_owned(),
            title: "Uncommitted work".to_owned(),
            description: String::new(),
            follows_files: true,
            snapshot: Snapshot::new(common_dir, Some(objects), work.merge_base.clone(), work.snapshot.clone()),
            work,
        })
    }

    /// What an unfinished merge brings in from the base is not the branch's own, as it will not be once committed.
    fn base_of_work(&self, base: Oid, head: Oid) -> Result<Oid> {
        match &worktree::merge_heads(&self.git)[..] {
            [] => self.merge_base(base, head),
            merged => {
                self.git.merge_base_many(&[&[base, head][..], merged].concat()).or_else(|_| self.merge_base(base, head))
            }
        }
    }

    pub fn key(&self, base: &str, head: &str) -> String {
        format!("{}\n{base}\n{head}", self.common_dir().to_string_lossy())
    }

    /// This worktree's git directory, below the common one.
    pub(super) fn worktree_name(&self) -> String {
        match self.git.path().file_name() {
            Some(name) if self.git.is_worktree() => format!("worktrees/{}", name.display()),
            _ => String::new(),
        }
    }

    /// The snapshot from the merge base of two commits to the second.
    pub fn snapshot(&self, base: &str, head: &str) -> Result<Snapshot> {
        let merge_base = self.merge_base(self.end(base)?.commit.id(), self.end(head)?.commit.id())?;
        Ok(Snapshot::new(self.common_dir(), None, merge_base.to_string().into(), head.into()))
    }

    pub fn holds(&self, snapshot: &Snapshot) -> bool {
        self.common_dir() == snapshot.git_dir
    }

    pub(super) fn has_commit(&self, sha: &str) -> bool {
        self.end(sha).is_ok()
    }

    /// The base is absent only for a root commit.
    fn ends(&self, target: &LocalTarget) -> Result<(Option<End<'_>>, End<'_>)> {
        let as_commit = |end: End<'_>| end.commit.id().to_string();
        Ok(match target {
            LocalTarget::Current => {
                let mut head = self.end("HEAD")?;
                head.branch = head.branch.take().or_else(|| worktree::rebased_branch(&self.git));
                (Some(self.default_branch()?), head)
            }
            LocalTarget::Revision(name) => match self.end(name)? {
                head if head.branch.is_some() && !is_head(name) => (Some(self.default_branch()?), head),
                head => (self.first_parent(&head.commit)?, End { branch: None, ..head }),
            },
            LocalTarget::Range { base, head: name } => match (self.end(base)?, self.end(name)?) {
                // `HEAD~1..HEAD` is a commit, whatever branch happens to be checked out.
                (base, head) if base.branch.is_none() && is_head(name) => (Some(base), self.end(&as_commit(head))?),
                (base, head) => (Some(base), head),
            },
            _ => (None, self.end("HEAD")?),
        })
    }

    fn end(&self, name: &str) -> Result<End<'_>> {
        let unknown = || match self.git.head() {
            Err(error) if error.code() == ErrorCode::UnbornBranch && is_head(name) => {
                Error::new("this branch has no commits yet", "Make a first commit to compare against.")
            }
            _ => Error::new(
                format!("`{name}` is not a branch or a commit in this repository"),
                match name.parse::<u64>() {
                    Ok(number) => format!("For a pull request, write '#{number}'."),
                    Err(_) => "Check the name with `git branch --all`, or fetch it first.".to_owned(),
                },
            ),
        };
        let (object, reference) = self.git.revparse_ext(name).map_err(|_| unknown())?;
        let branch = reference.and_then(|reference| reference.resolve().ok());
        let branch = branch.filter(|branch| branch.is_branch() || branch.is_remote());
        Ok(End {
            commit: object.peel_to_commit().map_err(|_| unknown())?,
            branch: branch.map(|branch| String::from_utf8_lossy(branch.name_bytes()).into_owned()),
        })
    }

    fn first_parent<'a>(&self, commit: &Commit<'a>) -> Result<Option<End<'a>>> {
        // A shallow clone hides the parents of its oldest commits, but their headers still name them.
        match commit.parent(0) {
            Ok(parent) => Ok(Some(End { commit: parent, branch: None })),
            Err(_) if commit.header_field_bytes("parent").is_err() => Ok(None),
            Err(_) => {
                Err(Error::new("this commit's parent is not in the clone", "Fetch it with `git fetch --unshallow`."))
            }
        }
    }

    fn default_branch(&self) -> Result<End<'_>> {
        let configured = self.git.config().and_then(|config| config.get_string("init.defaultBranch")).ok();
        let usual: Vec<&str> =
            configured.as_deref().into_iter().chain(["main", "master", "trunk", "develop"]).collect();
        let remote_names = self.remote_names();
        let on_remotes = remote_names
            .iter()
            .flat_map(|remote| ["HEAD"].iter().chain(&usual).map(move |name| format!("refs/remotes/{remote}/{name}")));
        let local = usual.iter().map(|name| format!("refs/heads/{name}"));
        let only_branch = || {
            let mut branches = self.git.branches(Some(BranchType::Local)).ok()?.flatten();
            let (only, _) = branches.next()?;
            if branches.next().is_some() {
                return None;
            }
            self.end(only.get().name().ok()?).ok()
        };
        // The branch that the repository began with keeps that in its reflog, through any renaming.
        let first_branch = || {
            self.git.branches(Some(BranchType::Local)).ok()?.flatten().find_map(|(branch, _)| {
                let (name, log) =
                    branch.get().name().ok().and_then(|name| Some((name, self.git.reflog(name).ok()?)))?;
                let began = log.iter().next_back()?.message_bytes()?.to_vec();
                (began.starts_with(b"commit (initial)") || began.starts_with(b"clone:")).then(|| self.end(name).ok())?
            })
        };
        let found =
            on_remotes.chain(local).find_map(|name| self.end(&name).ok()).or_else(only_branch).or_else(first_branch);
        found.ok_or_else(|| Error::new("cannot tell which branch is the default", NAME_A_RANGE))
    }

    /// `origin/main..topic` and `main..topic` are one change.
    fn base_key(&self, base: &End) -> String {
        let tracked = base.branch.as_deref().and_then(|name| name.strip_prefix("refs/remotes/")?.split_once('/'));
        tracked.map_or_else(|| base.key(), |(_, name)| format!("refs/heads/{name}"))
    }

    fn merge_base(&self, base: Oid, head: Oid) -> Result<Oid> {
        self.git.merge_base(base, head).map_err(|_| {
            let hint = if self.git.is_shallow() { "Fetch more with `git fetch --unshallow`." } else { NAME_A_RANGE };
            Error::new(format!("{base:.7} and {head:.7} have no common ancestor here"), hint)
        })
    }

    pub(super) fn empty_tree(&self) -> Result<Oid> {
        Oid::hash_object_ext(ObjectType::Tree, &[], self.git.object_format())
            .context("cannot name the empty tree", NAME_A_RANGE)
    }

    /// A title from the first commit, which usually names the topic, and the messages as the description.
    pub(super) fn describe(&self, merge_base: Oid, head: &Commit, has_uncommitted: bool) -> (String, String) {
        const MAX_COMMITS: usize = 100;
        let own_commits = || {
            let mut walk = self.git.revwalk().ok()?;
            walk.push(head.id()).ok()?;
            // For a root commit the base is a tree, and there is nothing to hide.
            _ = walk.hide(merge_base);
            let commits = walk.filter_map(|id| self.git.find_commit(id.ok()?).ok());
            Some(commits.filter(|commit| commit.parent_count() < 2).take(MAX_COMMITS).collect::<Vec<_>>())
        };
        let message = |commit: &Commit| String::from_utf8_lossy(commit.message_bytes()).trim().to_owned();
        let mut messages: Vec<String> = own_commits().unwrap_or_default().iter().rev().map(message).collect();
        messages.retain(|message| !message.is_empty());
        let later = (messages.len() > 1).then_some("later commits");
        let extras: Vec<&str> = later.into_iter().chain(has_uncommitted.then_some("uncommitted work")).collect();
        let title = match messages.first().and_then(|message| message.lines().next()) {
            None if has_uncommitted => "Uncommitted work".to_owned(),
            Some(subject) if !extras.is_empty() => format!("{subject} (and {})", extras.join(", ")),
            subject => subject.unwrap_or_default().to_owned(),
        };
        (title, messages.join("\n\n"))
    }
}

fn is_head(name: &str) -> bool {
    matches!(name, "HEAD" | "@")
}
