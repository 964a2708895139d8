//! Opens a whole folder, to be verified or audited, as a change from nothing to all its files.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::git::{LocalTarget, Repository};
use crate::space::{Opened, Source, Targets};

impl Targets<'_> {
    fn folder(&self, written: &Path) -> Result<PathBuf> {
        let folder = self.environment.folder.join(written).canonicalize().ok().filter(|folder| folder.is_dir());
        folder.ok_or_else(|| Error::new(format!("{} is not a folder", written.display()), "Name the project's folder."))
    }

    pub fn resolve_project(&self, written: &Path) -> Result<Opened> {
        let folder = self.folder(written)?;
        let (id, snapshot) = self.identify_project(&folder)?;
        Ok(Opened {
            snapshot,
            id,
            label: format!("verify:{}", folder.file_name().unwrap_or_default().display()),
            repository: folder.display().to_string(),
            title: folder.file_name().unwrap_or_default().display().to_string(),
            description: String::new(),
            entries: Vec::new(),
            source: Source::Local(LocalTarget::Project(folder.clone())),
            workdir: Some(folder),
            is_stored: false,
            forge: None,
            sightings: Vec::new(),
        })
    }

    pub fn resolve_whole(&self, written: &Path) -> Result<Opened> {
        let repository = Repository::discover(&self.folder(written)?).map_err(|error| {
            Error::new(error.cause, "An audit needs a clone in which `git status` works; `quorate verify` needs none.")
        })?;
        let bare = || Error::new("this repository has no working tree", "Audit a clone of it.");
        let folder = self.folder(repository.workdir().ok_or_else(bare)?)?;
        let name = folder.file_name().unwrap_or_default().display().to_string();
        Ok(Opened {
            label: format!("audit:{name}"),
            title: name,
            description: String::new(),
            ..self.resolve_in(&repository, &LocalTarget::Whole(folder))?
        })
    }
}
