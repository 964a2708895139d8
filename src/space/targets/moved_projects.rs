//! Which space a verified folder has. It need not be a repository, so after a move only its files can tell.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{Targets, space_id};
use crate::error::Result;
use crate::git::{Repository, Snapshot, snapshot_folder};
use crate::home::create_private_folder;
use crate::review::{Meta, Side, SpaceId};

impl Targets<'_> {
    /// The space of `folder`, and its files as they are now.
    pub(super) fn identify_project(&self, folder: &Path) -> Result<(SpaceId, Snapshot)> {
        let name = folder.display().to_string();
        let store = self.spaces.store()?;
        let mut projects = store.metas()?;
        projects.retain(|(_, meta)| meta.label.starts_with("verify:"));
        if let Some((id, _)) = projects.iter().find(|(_, meta)| meta.repository == name) {
            return Ok((id.clone(), self.snapshot_project(id, folder)?));
        }
        let mut id = space_id(&format!("verify\n{name}"));
        // The first space of this path may have gone elsewhere with its folder.
        while projects.iter().any(|(taken, _)| *taken == id) {
            id = space_id(&id.0);
        }
        let snapshot = self.snapshot_project(&id, folder)?;
        let files: HashSet<_> = snapshot.files(Side::Right, &[])?.into_iter().collect();
        let shared_files = |(id, meta): &(SpaceId, Meta)| {
            let then = Repository::existing(&self.project_repository(id))?.folder_at(&meta.round.head);
            let then = then.files(Side::Right, &[]).ok()?;
            let shared = then.iter().filter(|file| files.contains(file)).count();
            (shared * 2 > then.len().max(files.len())).then_some(shared)
        };
        // A copy leaves the record with the original.
        let gone = projects.iter().filter(|(_, meta)| !Path::new(&meta.repository).exists());
        match gone.filter_map(|project| Some((shared_files(project)?, project))).max_by_key(|(shared, _)| *shared) {
            Some((_, (moved, meta))) => {
                store.rename_repository(&meta.repository, &name)?;
                Ok((moved.clone(), self.snapshot_project(moved, folder)?))
            }
            None => Ok((id, snapshot)),
        }
    }

    fn project_repository(&self, id: &SpaceId) -> PathBuf {
        self.environment.home.data.join("projects").join(&id.0)
    }

    fn snapshot_project(&self, id: &SpaceId, folder: &Path) -> Result<Snapshot> {
        let home = &self.environment.home;
        let repository = self.project_repository(id);
        create_private_folder(&repository)?;
        snapshot_folder(folder, &repository, &[&home.config, &home.data, &home.cache])
    }
}
