//! Which space a local change has, so that a review follows its work to a new name or a new folder.
//!
//! The list is a small file beside the store, because the first frame needs a space's id and must not wait for the store.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::{Context, Result};
use crate::git::{Head, Lineage, LocalChange, Repository, Work, own_objects};
use crate::home::{create_private_folder, replace_file};
use crate::review::{Space, SpaceId};
use crate::space::{Opened, Targets, space_id};
use crate::store::Store;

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

    /// The space of a change, and what [`Self::remember`] is to keep once it is reviewed. It writes nothing.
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

    /// Reviews in the store that the list lacks, as those of version 0.1 do. Looked for once in a clone, for each base.
    fn unlisted_reviews(
        &self,
        repository: &Repository,
        change: &LocalChange,
        known: &[Sighting],
    ) -> Result<Vec<Sighting>> {
        let clone = repository.common_dir();
        let is_listed = known.iter().any(|seen| seen.clone == clone && seen.work.base == change.work.base);
        if is_listed || matches!(change.work.head, Head::Fixed(_)) || !Store::exists(&self.environment.home.data) {
            return Ok(Vec::new());
        }
        let store = self.spaces.store()?;
        let mut unlisted: HashSet<SpaceId> = store.space_ids()?.into_iter().collect();
        for seen in known {
            unlisted.remove(&seen.space);
        }
        let mut found = Vec::new();
        for (name, head) in repository.recent_heads() {
            let id = space_id(&repository.key(&change.work.base, &name));
            if !unlisted.remove(&id) {
                continue;
            }
            let mut space = Space { id: id.clone(), ..Space::default() };
            store.refresh(&mut space)?;
            let snapshot = change.snapshot.between(&space.meta.round.base, &space.meta.round.head);
            let commit = snapshot.committed_head();
            let work = Work {
                head,
                merge_base: snapshot.base,
                commit,
                snapshot: snapshot.head,
                log: None,
                ..change.work.clone()
            };
            found.push(Sighting { space: id, clone: clone.clone(), work });
        }
        Ok(found)
    }

    /// Notes where the work of a local change's space now is.
    pub fn remember(&self, opened: &Opened) -> Result<()> {
        let Some((now, earlier)) = opened.sightings.split_last() else { return Ok(()) };
        self.change_sightings(|known| {
            for seen in earlier {
                if known.iter().all(|listed| listed.space != seen.space) {
                    known.push(seen.clone());
                }
            }
            known.retain(|seen| seen.space != now.space);
            for seen in known.iter_mut().filter(|seen| seen.has_the_name_of(now)) {
                seen.work.head = Head::Nameless;
            }
            known.push(now.clone());
        })
    }
}
