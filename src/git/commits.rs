//! The commits that make up a change, and whether a working tree is on them.

use super::snapshot::CHECK_REPOSITORY;
use super::{Entry, Renames, Repository, Snapshot};
use crate::error::Result;
use crate::review::CommitId;

/// As many as GitHub lists for a pull request.
const MAX_COMMITS: usize = 250;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Commit {
    pub id: CommitId,
    /// Absent for a root commit.
    pub parent: Option<CommitId>,
    pub author: String,
    pub subject: String,
    /// The rest of its message.
    pub body: String,
}

impl Snapshot {
    /// Oldest first. Merges are left out: their diffs are the base branch's work.
    pub fn commits(&self) -> Result<Vec<Commit>> {
        let options = ["log", "--no-show-signature", "--no-merges", "--topo-order", "--reverse", "-z"];
        let git = self.git().args(options).args([format!("-{MAX_COMMITS}"), "--format=%H%n%P%n%an%n%s%n%b".to_owned()]);
        let listed = git
            .args([self.head.as_str(), &format!("^{}", self.base), "--"])
            .run("list the commits", CHECK_REPOSITORY)?;
        let commit = |record: &str| {
            let mut fields = record.splitn(5, '\n').map(str::to_owned);
            let id = fields.next()?.into();
            let parent = fields.next().filter(|parent| !parent.is_empty()).map(CommitId::from);
            Some(Commit { id, parent, author: fields.next()?, subject: fields.next()?, body: fields.next()? })
        };
        Ok(String::from_utf8_lossy(&listed).split_terminator('\0').filter_map(commit).collect())
    }

    /// The files that each commit changes, if there are several commits. A path can come more than once.
    pub fn entries_of_each_commit(&self) -> Result<Vec<Entry>> {
        let is_commit = |git: &git2::Repository| git.revparse_single(&self.base)?.peel_to_commit().map(drop);
        // The review of a whole folder starts from an empty tree.
        if self.with_handle(is_commit).is_err() {
            return Ok(Vec::new());
        }
        let range = self.git().args(["rev-list", self.head.as_str(), &format!("^{}", self.base), "--"]);
        let commits = range.text("list the commits", CHECK_REPOSITORY)?;
        if commits.lines().count() < 2 {
            return Ok(Vec::new());
        }
        // It passes over merges.
        let git = self.diff_tree(Renames::Find).args(["--stdin", "--root", "--no-commit-id"]);
        self.listed_entries(git.input(format!("{commits}\n").into_bytes()))
    }

    pub fn has_commit(&self, id: &str) -> bool {
        self.with_handle(|git| git.revparse_single(id).map(drop)).is_ok()
    }
}

impl Repository {
    /// The full names of the local branches that are not checked out, the last committed to first.
    pub fn recent_branches(&self, most: usize) -> Vec<String> {
        let branches = self.git.branches(Some(git2::BranchType::Local)).into_iter().flatten().flatten();
        let dated = |(branch, _): (git2::Branch, _)| {
            let reference = branch.get();
            let is_other = !branch.is_head();
            is_other.then_some((reference.peel_to_commit().ok()?.time(), reference.name().ok()?.to_owned()))
        };
        let mut dated: Vec<_> = branches.filter_map(dated).collect();
        dated.sort();
        dated.into_iter().rev().take(most).map(|(_, name)| name).collect()
    }

    /// Whether the working tree is on `commit`, or on a later commit that holds it.
    pub fn has_checked_out(&self, commit: &str) -> bool {
        let holds = || {
            let head = self.git.head()?.peel_to_commit()?.id();
            let wanted = self.git.revparse_single(commit)?.id();
            Ok::<_, git2::Error>(head == wanted || self.git.graph_descendant_of(head, wanted)?)
        };
        holds().unwrap_or(false)
    }
}
