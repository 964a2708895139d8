//! Asks `jj` which commits a revset means, and finds the two ends of their diff.

use std::collections::HashSet;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use super::Workspace;
use crate::error::{Context, Error, Result};
use crate::git::Repository;

const TEMPLATE: &str = r#"commit_id ++ "\t" ++ change_id ++ "\t" ++ parents.map(|p| p.commit_id()).join(" ") ++ "\t"
    ++ current_working_copy ++ "\t" ++ conflict ++ "\t" ++ parents.map(|p| p.conflict()).join(" ") ++ "\t"
    ++ bookmarks.map(|b| b.name()).join(" ") ++ "\n""#;

#[derive(Clone)]
pub struct Revision {
    pub commit: String,
    pub change: String,
    /// Without the root commit, which git does not have.
    pub parents: Vec<String>,
    pub is_working_copy: bool,
    has_conflicts: bool,
    is_on_conflicts: bool,
    pub bookmarks: Vec<String>,
}

fn is_root(commit: &str) -> bool {
    commit.bytes().all(|digit| digit == b'0')
}

impl Revision {
    fn parse(line: &str) -> Option<Self> {
        let [commit, change, parents, is_working_copy, conflict, parent_conflicts, bookmarks] =
            line.split('\t').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        Some(Self {
            commit: commit.to_owned(),
            change: change.to_owned(),
            parents: parents.split_whitespace().filter(|parent| !is_root(parent)).map(str::to_owned).collect(),
            is_working_copy: is_working_copy == "true",
            has_conflicts: conflict == "true",
            is_on_conflicts: parent_conflicts.starts_with("true"),
            bookmarks: bookmarks.split_whitespace().map(|name| name.trim_matches('"').to_owned()).collect(),
        })
    }
}

impl Workspace<'_> {
    /// It leaves the working copy and the operation log as they are.
    fn jj(&self, arguments: &[&str]) -> Result<Output> {
        Command::new("jj")
            .current_dir(self.root)
            .args(["--ignore-working-copy", "--no-pager", "--color=never", "--quiet"])
            .args(arguments)
            .stdin(Stdio::null())
            .output()
            .context("cannot run jj", "This is a Jujutsu repository: install jj and put it on PATH.")
    }

    /// The files and folders that a sparse workspace has on disk. `None` if it has everything.
    pub(super) fn sparse_paths(&self) -> Result<Option<Vec<PathBuf>>> {
        let output = self.jj(&["sparse", "list"])?;
        if !output.status.success() {
            return Err(Error::new("jj cannot list the workspace's paths", "Try `jj sparse list`."));
        }
        let listed = String::from_utf8_lossy(&output.stdout);
        let is_sparse = listed.lines().all(|path| path != ".");
        Ok(is_sparse.then(|| listed.lines().map(PathBuf::from).collect()))
    }

    /// Children before their parents.
    pub(super) fn list(&self, revset: &str) -> Result<Vec<Revision>> {
        let output =
            self.jj(&["log", "--no-graph", &format!("--revisions={revset}"), &format!("--template={TEMPLATE}")])?;
        if !output.status.success() {
            let complaint = String::from_utf8_lossy(&output.stderr);
            let cause = complaint.lines().next().unwrap_or_default().trim_start_matches("Error: ");
            return Err(Error::new(format!("jj cannot resolve `{revset}`: {cause}"), "Try it with `jj log -r`."));
        }
        let listed: Option<Vec<Revision>> =
            String::from_utf8_lossy(&output.stdout).lines().map(Revision::parse).collect();
        let mut listed = listed.ok_or_else(|| Error::new("jj listed the changes in an unknown form", "Update jj."))?;
        listed.retain(|revision| !is_root(&revision.commit));
        Ok(listed)
    }
}

/// Revisions that make one diff.
pub struct Span {
    /// `None` if they start at the root commit.
    pub base: Option<String>,
    pub first: Revision,
    pub head: Revision,
}

impl Span {
    pub fn of(revisions: Vec<Revision>, revset: &str, repository: &Repository) -> Result<Self> {
        let (Some(head), Some(first)) = (revisions.first(), revisions.last()) else {
            return Err(Error::new(
                format!("nothing to review: `{revset}` holds no change"),
                "Try it with `jj log -r`.",
            ));
        };
        let parents: HashSet<&String> = revisions.iter().flat_map(|revision| &revision.parents).collect();
        if revisions[1..].iter().any(|revision| !parents.contains(&revision.commit)) {
            return Err(Error::new(
                format!("`{revset}` has a gap or more than one head, so it is not one diff"),
                "Name one change, or a stack such as `trunk()..@`.",
            ));
        }
        // A stack into which the trunk was merged starts from the latest commit of the trunk that it holds.
        let members: HashSet<&String> = revisions.iter().map(|revision| &revision.commit).collect();
        let mut base = first.parents.first();
        for outside in revisions.iter().flat_map(|revision| &revision.parents).filter(|id| !members.contains(id)) {
            let is_later = base.is_some_and(|base| repository.contains(outside, base));
            if is_later && !repository.contains(outside, &first.commit) {
                base = Some(outside);
            }
        }
        // Git's tree of such a commit holds each side in a folder. The working copy's files show the markers instead.
        if (head.has_conflicts && !head.is_working_copy) || first.is_on_conflicts {
            return Err(Error::new(
                format!("`{revset}` ends or starts at a conflict"),
                "Resolve it with `jj resolve`.",
            ));
        }
        Ok(Self { base: base.cloned(), first: first.clone(), head: head.clone() })
    }
}
