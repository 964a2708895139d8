//! Which space a local change has, so that a review follows its work to a new name or a new folder.
//!
//! The list is a small file beside the store, because the first frame needs a space's id and must not wait for the store.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Context, Result};
use crate::git::{Head, Lineage, LocalChange, Repository, Work, own_objects};
use crate::home::{create_private_folder, replace_file};
use crate::review::{Meta, SpaceId};
use crate::space::{Opened, Targets, space_id};
use crate::store::{LockKind, Store};

/// Stands for the base of an audit, which has none.
pub(super) const AUDIT: &str = "audit";
const FILE: &str = "local-reviews.json";
/// A new name is compared with this many of the clone's latest reviews.
const MAX_CANDIDATES: usize = 100;

/// Where a space's work was when it was last reviewed.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    space: SpaceId,
    /// Git's common directory.
    clone: PathBuf,
    work: Work,
}

impl Sighting {
    fn has_the_name_of(&self, other: &Self) -> bool {
        let is_named = matches!(self.work.head, Head::Branch(_) | Head::Fixed(_));
        is_named && self.clone == other.clone && self.work.base == other.work.base && self.work.head == other.work.head
    }
}

/// Whether a stored review was called what one of `head` against `base` would be. The base may have been a remote's.
fn has_the_label(meta: &Meta, base: &str, head: &str) -> bool {
    if base == AUDIT {
        return meta.label.starts_with("audit:");
    }
    let short = |name: &'_ str| name.splitn(3, '/').nth(2).unwrap_or(crate::text::short_sha(name)).to_owned();
    let label = format!("{}..{}", short(base), short(head));
    meta.label == label || meta.label.ends_with(&format!("/{label}"))
}

impl Targets<'_> {
    /// Oldest first.
    fn sightings(&self) -> Result<Vec<Sighting>> {
        let file = self.environment.home.data.join(FILE);
        match std::fs::read(&file) {
            Ok(json) => serde_json::from_slice(&json).context(
                format_args!("{} is damaged", file.display()),
                "Move it aside. Reviews are then found by the name under which they began.",
            ),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(Vec::new()),
            Err(error) => Err(error).at_path("read", &file),
        }
    }

    fn change_sightings(&self, change: impl FnOnce(&mut Vec<Sighting>)) -> Result<()> {
        let folder = &self.environment.home.data;
        create_private_folder(folder)?;
        let lock_path = folder.join(FILE).with_extension("lock");
        let _lock = crate::store::wait_for_lock(&lock_path)?;
        let before = self.sightings()?;
        let mut after = before.clone();
        change(&mut after);
        if after == before {
            return Ok(());
        }
        let file = folder.join(FILE);
        replace_file(&file, &serde_json::to_vec(&after).at_path("write", &file)?)
    }

    /// If this clone was reviewed in another folder, brings over what was kept under that folder's name.
    pub fn follow_moved_clone(&self, repository: &Repository) -> Result<()> {
        let here = repository.common_dir();
        let known = self.sightings()?;
        if known.iter().any(|seen| seen.clone == here) {
            return Ok(());
        }
        // A copy leaves the reviews with the original.
        let has_moved_here = |seen: &&Sighting| {
            let is_still_there = || Repository::existing(&seen.clone).is_some_and(|there| there.has_seen(&seen.work));
            repository.has_seen(&seen.work) && !is_still_there()
        };
        let mut clones = HashSet::new();
        let mut latest = known.iter().rev().filter(|seen| clones.insert(&seen.clone));
        let Some(Sighting { clone: there, .. }) = latest.find(has_moved_here) else { return Ok(()) };
        let snapshots = self.environment.home.snapshots();
        // Without the old snapshots, comments are placed by the lines that they quote.
        _ = std::fs::rename(own_objects(&snapshots, there), own_objects(&snapshots, &here));
        self.spaces.store()?.rename_repository(&there.display().to_string(), &here.display().to_string())?;
        self.change_sightings(|known| {
            for seen in known.iter_mut().filter(|seen| seen.clone == *there) {
                seen.clone.clone_from(&here);
            }
        })
    }

    /// The space of a change, and what [`Self::remember`] is to keep once it is reviewed.
    pub fn identify(&self, repository: &Repository, change: &LocalChange) -> Result<(SpaceId, Vec<Sighting>)> {
        let mut known = self.sightings()?;
        let mut now =
            Sighting { space: space_id(&change.key), clone: repository.common_dir(), work: change.work.clone() };
        let mut news = self.unlisted_reviews(repository, change, &known)?;
        known.extend(news.iter().cloned());

        let lineage = Lineage { repository, now: &change.work, snapshot: &change.snapshot };
        let objects = own_objects(&self.environment.home.snapshots(), &now.clone);
        let candidates = || {
            let of_this_clone = known.iter().rev().filter(|seen| seen.clone == now.clone);
            of_this_clone.filter(|seen| !seen.has_the_name_of(&now) && lineage.shares_base(&seen.work))
        };
        let by_name = known.iter().rfind(|seen| seen.has_the_name_of(&now) && !lineage.has_lost_its_name(&seen.work));
        let by_name = by_name.filter(|seen| !self.is_over(seen, &lineage));
        let by_commit = || {
            let is_commit = |work: &Work| matches!(work.head, Head::Detached | Head::Fixed(_));
            let is_same = |work: &Work| is_commit(work) && work.snapshot == now.work.snapshot;
            // An audit is of one worktree, even while another holds the same files.
            let is_change = is_commit(&now.work) && now.work.base.starts_with("refs/");
            candidates().find(|seen| is_change && is_same(&seen.work))
        };
        let by_descent = || match now.work.head {
            Head::Fixed(_) => None,
            _ => candidates().take(MAX_CANDIDATES).find(|seen| lineage.inherits(&seen.work, &objects)),
        };
        match by_name.or_else(by_commit).or_else(by_descent) {
            Some(seen) => now.space = seen.space.clone(),
            None => {
                // The name's first space may have gone elsewhere with its work.
                while known.iter().any(|seen| seen.space == now.space) {
                    now.space = space_id(&now.space.0);
                }
            }
        }
        let id = now.space.clone();
        news.push(now);
        Ok((id, news))
    }

    /// What is staged or uncommitted after a commit is a new change, unless the person is still at work on the old one.
    fn is_over(&self, seen: &Sighting, lineage: &Lineage) -> bool {
        if !seen.work.is_against_head() || !lineage.has_been_committed(&seen.work) {
            return false;
        }
        let Ok(space) = self.spaces.space(&seen.space) else { return false };
        let is_on_screen = !space.try_lock(LockKind::Screen).is_ok_and(|lock| lock.is_some());
        !is_on_screen && !space.review().space.comments.values().any(|comment| comment.status().is_live())
    }

    /// Reviews in the store that the list lacks, as those of version 0.1 do. Looked for once in a clone, for each base.
    fn unlisted_reviews(
        &self,
        repository: &Repository,
        change: &LocalChange,
        known: &[Sighting],
    ) -> Result<Vec<Sighting>> {
        let clone = repository.common_dir();
        let work = &change.work;
        let is_listed = known.iter().any(|seen| seen.clone == clone && seen.work.base == work.base);
        let is_of_a_branch = work.base.starts_with("refs/") && !matches!(work.head, Head::Fixed(_));
        if is_listed || !(is_of_a_branch || work.base == AUDIT) || !Store::exists(&self.environment.home.data) {
            return Ok(Vec::new());
        }
        let mut stored = self.spaces.store()?.metas()?;
        stored.retain(|(id, _)| !known.iter().any(|seen| seen.space == *id && seen.clone == clone));
        let listed: HashSet<&SpaceId> = known.iter().map(|seen| &seen.space).collect();
        let names = if is_of_a_branch { repository.recent_heads() } else { vec![(String::new(), work.head.clone())] };
        let mut found = Vec::new();
        for (name, head) in names {
            let own_id = space_id(&if is_of_a_branch { repository.key(&work.base, &name) } else { change.key.clone() });
            let mut position = stored.iter().position(|(id, _)| *id == own_id);
            for (index, (id, meta)) in stored.iter().enumerate() {
                if position.is_none()
                    && !listed.contains(id)
                    && has_the_label(meta, &work.base, &name)
                    && self.bring_over(repository, meta, if name.starts_with("refs/") { &name } else { "HEAD" })?
                {
                    position = Some(index);
                }
            }
            let Some((id, meta)) = position.map(|index| stored.remove(index)) else { continue };
            let snapshot = change.snapshot.between(&meta.round.base, &meta.round.head);
            let commit = snapshot.writable(&self.environment.home.snapshots())?.committed_head();
            let work =
                Work { head, merge_base: snapshot.base, commit, snapshot: snapshot.head, log: None, ..work.clone() };
            found.push(Sighting { space: id, clone: clone.clone(), work });
        }
        Ok(found)
    }

    /// Whether an unlisted review is of this clone, from before it was moved. Its id no longer tells, since that
    /// came from the old folder. If it is, its snapshots and the clone's dismissals are brought over.
    fn bring_over(&self, repository: &Repository, meta: &Meta, log: &str) -> Result<bool> {
        let name = self.repository_name(repository);
        let old_folder = Path::new(&meta.repository);
        let has_moved = old_folder.is_absolute() && !old_folder.exists();
        if !has_moved && meta.repository != name {
            return Ok(false);
        }
        let snapshots = self.environment.home.snapshots();
        let Some(found) = repository.find_own_work(&meta.round.head, log, &snapshots) else { return Ok(false) };
        repository.take_over(&found, &snapshots)?;
        if has_moved {
            self.spaces.store()?.rename_repository(&meta.repository, &name)?;
        }
        Ok(true)
    }

    /// Notes where the work of a local change's space now is.
    pub fn remember(&self, opened: &Opened) -> Result<()> {
        let Some((now, earlier)) = opened.sightings.split_last() else { return Ok(()) };
        self.change_sightings(|known| {
            for seen in earlier {
                if known.iter().all(|listed| listed.space != seen.space || listed.clone != seen.clone) {
                    known.push(seen.clone());
                }
            }
            known.retain(|seen| seen.space != now.space || seen.clone != now.clone);
            for seen in known.iter_mut().filter(|seen| seen.has_the_name_of(now)) {
                seen.work.head = Head::Nameless;
            }
            known.push(now.clone());
        })
    }
}
