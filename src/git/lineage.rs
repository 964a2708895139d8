//! Tells whether work that was reviewed earlier is the work at hand, after commits, amends and changes of name.

use std::collections::HashSet;
use std::path::Path;

use git2::Oid;

use super::likeness::Edits;
use super::reflog;
use super::work::{Head, Work};
use super::{Renames, Repository, Snapshot, worktree};
use crate::review::CommitId;

impl Repository {
    /// Whether `work` was seen in this very clone, wherever that was at the time.
    pub fn has_seen(&self, work: &Work) -> bool {
        let is_logged = work.log.is_none() || self.moves_since(work).is_some();
        is_logged && self.has_commit(&work.commit)
    }

    /// What the worktree's `HEAD` has done since then, oldest first.
    fn moves_since(&self, work: &Work) -> Option<Vec<reflog::Move>> {
        work.log.as_ref()?.moves_since(reflog::read(&self.worktree_of(work)?, "HEAD"))
    }

    fn worktree_of(&self, work: &Work) -> Option<git2::Repository> {
        git2::Repository::open(self.common_dir().join(&work.worktree)).ok()
    }

    fn tip(&self, name: &str) -> Option<Oid> {
        Some(self.git.revparse_single(name).ok()?.id())
    }

    pub(super) fn contains(&self, commit: &str, ancestor: &str) -> bool {
        let Some(commit) = self.tip(commit) else { return false };
        let Some(ancestor) = self.tip(ancestor) else { return false };
        commit == ancestor || self.git.graph_descendant_of(commit, ancestor).unwrap_or(false)
    }

    /// Every name under which work in this clone may lately have been reviewed, with what it is now.
    pub fn recent_heads(&self) -> Vec<(String, Head)> {
        const MAX_DETACHED: usize = 100;
        let mut heads = Vec::new();
        for (branch, _) in self.git.branches(None).into_iter().flatten().flatten() {
            let name = String::from_utf8_lossy(branch.get().name_bytes()).into_owned();
            if branch.get().is_branch() {
                for former in reflog::former_names(&reflog::read(&self.git, &name)) {
                    heads.push((former.to_owned(), Head::Branch(former.to_owned())));
                }
            }
            heads.push((name.clone(), Head::Branch(name)));
        }
        let moves = reflog::read(&self.git, "HEAD");
        heads.extend(moves.into_iter().rev().take(MAX_DETACHED).map(|step| (step.to.to_string(), Head::Detached)));
        heads
    }
}

impl Snapshot {
    /// The head, or the user's commit below it if the head is one of our snapshots.
    pub fn committed_head(&self) -> CommitId {
        let below = self.with_handle(|git| {
            let commit = git.revparse_single(&self.head)?.peel_to_commit()?;
            if commit.time().seconds() == super::scratch::FIXED_TIME { commit.parent_id(0) } else { Ok(commit.id()) }
        });
        below.map_or_else(|_| self.head.clone(), |id| id.to_string().into())
    }
}

/// Compares earlier work with the change at hand.
pub struct Lineage<'a> {
    pub repository: &'a Repository,
    pub now: &'a Work,
    pub snapshot: &'a Snapshot,
}

impl Lineage<'_> {
    /// The same base, or one that has been renamed.
    pub fn shares_base(&self, earlier: &Work) -> bool {
        if earlier.base == self.now.base {
            return true;
        }
        let Some(name) = earlier.base.strip_prefix("refs/heads/") else { return false };
        let repository = self.repository;
        let is_on_remote = |remote: &String| repository.tip(&format!("refs/remotes/{remote}/{name}")).is_some();
        let is_gone = repository.tip(&earlier.base).is_none() && !repository.remote_names().iter().any(is_on_remote);
        is_gone && self.now.base.starts_with("refs/")
    }

    /// For `earlier` work under the same name: whether the name now stands for something else.
    pub fn has_lost_its_name(&self, earlier: &Work) -> bool {
        let Head::Branch(name) = &earlier.head else { return false };
        if earlier.snapshot == self.now.snapshot {
            return false;
        }
        let repository = self.repository;
        let log = reflog::read(&repository.git, name);
        let was_here = |commit: &str| reflog::mentions(&log, commit) || repository.contains(&self.now.commit, commit);
        let was_made_again = reflog::starts_at_creation(&log) && !was_here(&earlier.commit);
        let was_committed_elsewhere = || {
            let moves = repository.moves_since(earlier).unwrap_or_default();
            let mut commits = moves.into_iter().filter(|step| step.is_commit() && !was_here(&step.to));
            commits.any(|step| self.continues(earlier, &earlier.at(step.to.clone(), step.to)))
        };
        (was_made_again || (earlier.has_uncommitted() && was_committed_elsewhere()))
            && !self.has_its_commits(earlier, self.now)
            && !self.has_its_lines(earlier, self.now)
    }

    /// Whether every file of `earlier`, which was uncommitted, has been committed since.
    pub fn has_been_committed(&self, earlier: &Work) -> bool {
        if earlier.commit == self.now.commit {
            return false;
        }
        let paths = |head: &str| -> Option<HashSet<String>> {
            let entries = self.snapshot.between(&earlier.commit, head).entries(Renames::Skip).ok()?;
            Some(entries.into_iter().map(|entry| entry.path).collect())
        };
        paths(&earlier.snapshot)
            .zip(paths(&self.now.commit))
            .is_some_and(|(then, committed)| then.is_subset(&committed))
    }

    /// Whether `earlier` work has left the place where it was, and is now here.
    pub fn inherits(&self, earlier: &Work, objects: &Path) -> bool {
        // The commits that its branch has kept do not matter to what is compared with `HEAD`.
        if earlier.is_against_head() && self.was_carried(earlier, self.now) && !self.has_been_committed(earlier) {
            return true;
        }
        match &earlier.head {
            Head::Fixed(_) => false,
            Head::Nameless => self.continues(earlier, self.now),
            Head::Detached if self.now.head == Head::Detached && self.now.worktree == earlier.worktree => {
                self.continues(earlier, self.now)
            }
            Head::Detached => {
                self.continues(earlier, self.now)
                    && !self.checked_out(earlier, objects).is_some_and(|there| self.continues(earlier, &there))
            }
            Head::Branch(name) => self.inherits_from_branch(earlier, name, objects),
        }
    }

    fn inherits_from_branch(&self, earlier: &Work, name: &str, objects: &Path) -> bool {
        let was_renamed = self.was_renamed_from(name, earlier);
        let Some(tip) = self.repository.tip(name).map(|tip| CommitId::from(tip.to_string())) else {
            return was_renamed || self.continues(earlier, self.now);
        };
        let was_reset = tip != earlier.commit && self.repository.contains(&earlier.commit, &tip);
        // A branch that is merely built on a reviewed one does not take its review away.
        let may_have_moved =
            was_renamed || ((was_reset || earlier.has_uncommitted()) && self.continues(earlier, self.now));
        if !may_have_moved {
            return false;
        }
        let there = self.checked_out(earlier, objects).unwrap_or_else(|| earlier.at(tip.clone(), tip));
        if !self.has_its_commits(earlier, &there)
            && !self.has_its_lines(earlier, &there)
            && !self.was_carried(earlier, &there)
        {
            return true;
        }
        let has_the_uncommitted =
            |later: &Work| self.has_its_last_step(earlier, later) || self.was_carried(earlier, later);
        earlier.has_uncommitted() && has_the_uncommitted(self.now) && !has_the_uncommitted(&there)
    }

    fn was_renamed_from(&self, name: &str, earlier: &Work) -> bool {
        let Head::Branch(now) = &self.now.head else { return false };
        let log = reflog::read(&self.repository.git, now);
        reflog::former_names(&log).any(|former| former == name) && reflog::mentions(&log, &earlier.commit)
    }

    /// What the worktree of `earlier` holds now, if it is still on the same branch, or still detached.
    fn checked_out(&self, earlier: &Work, objects: &Path) -> Option<Work> {
        let git = self.repository.worktree_of(earlier)?;
        let head = git.head().ok()?;
        let name = if let Head::Branch(name) = &earlier.head { name.as_str() } else { "HEAD" };
        if head.name_bytes() != name.as_bytes() {
            return None;
        }
        let commit = head.peel_to_commit().ok()?;
        let uncommitted = worktree::snapshot(&git, &commit, objects).ok()?;
        let commit = CommitId::from(commit.id().to_string());
        Some(earlier.at(commit.clone(), uncommitted.map_or(commit, CommitId::from)))
    }

    fn continues(&self, earlier: &Work, later: &Work) -> bool {
        earlier.snapshot == later.snapshot
            || self.has_its_commits(earlier, later)
            || self.has_its_lines(earlier, later)
            || self.was_carried(earlier, later)
    }

    /// Whether the last commit of `earlier`, or what it was amended to, is among the commits of `later`.
    fn has_its_commits(&self, earlier: &Work, later: &Work) -> bool {
        if earlier.commit == earlier.merge_base {
            return false;
        }
        let mut versions = vec![earlier.commit.clone()];
        for step in self.repository.moves_since(earlier).unwrap_or_default() {
            if step.is_amend() && versions.contains(&step.from) {
                versions.push(step.to);
            }
        }
        let contains = |commit: &str, version: &str| self.repository.contains(commit, version);
        versions.iter().any(|version| contains(&later.commit, version) && !contains(&later.merge_base, version))
    }

    /// Two pieces of work that start from the same unmerged commits share most lines, so the last step must match too.
    fn has_its_lines(&self, earlier: &Work, later: &Work) -> bool {
        self.compare(&earlier.merge_base, earlier, later, Edits::is_mostly_in) && self.has_its_last_step(earlier, later)
    }

    fn has_its_last_step(&self, earlier: &Work, later: &Work) -> bool {
        self.compare(&format!("{}^", earlier.snapshot), earlier, later, Edits::is_mostly_in)
    }

    /// Whether uncommitted work stayed in its worktree all the way to `later`, though it may have been rewritten.
    fn was_carried(&self, earlier: &Work, later: &Work) -> bool {
        if !earlier.has_uncommitted() || (later.has_uncommitted() && later.worktree != earlier.worktree) {
            return false;
        }
        let moves = self.repository.moves_since(earlier).unwrap_or_default();
        let since_then = earlier.at(later.commit.clone(), later.snapshot.clone());
        let since_then = Work { merge_base: earlier.commit.clone(), ..since_then };
        if moves.is_empty() && later.commit == earlier.commit {
            return self.compare(&earlier.commit, earlier, &since_then, |_, _| true);
        }
        let mut carrying = moves.iter().take_while(|step| step.keeps_the_files());
        let is_reached = if later.has_uncommitted() {
            carrying.count() == moves.len()
        } else {
            carrying.any(|step| step.to == later.commit)
        };
        is_reached && self.compare(&earlier.commit, earlier, &since_then, Edits::touches)
    }

    /// Compares what `earlier` changed since `from` with all of `later`. False if they have no file in common, or if
    /// either can no longer be read.
    fn compare(&self, from: &str, earlier: &Work, later: &Work, test: impl Fn(&Edits, &Edits) -> bool) -> bool {
        let edits = self
            .snapshot
            .with_handle(|git| Edits::of_both(git, (from, &earlier.snapshot), (&later.merge_base, &later.snapshot)));
        edits.ok().flatten().is_some_and(|(earlier, later)| test(&earlier, &later))
    }
}
