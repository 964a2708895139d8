//! Where Quorate keeps things.

use std::fs::DirBuilder;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::error::{Context, Error, Result};

#[derive(Debug, Clone)]
pub struct Home {
    /// `config.toml` and the user's themes.
    pub config: PathBuf,
    /// The store and snapshots of uncommitted work.
    pub data: PathBuf,
    /// Fetched repositories, which can be fetched again.
    pub cache: PathBuf,
}

impl Home {
    /// Everything in one folder.
    pub fn at(folder: &Path) -> Self {
        Self { config: folder.to_owned(), data: folder.to_owned(), cache: folder.to_owned() }
    }

    /// The platform's usual folders.
    pub fn of_user() -> Result<Self> {
        let folders = directories::ProjectDirs::from("", "", "quorate").ok_or_else(|| {
            Error::new("cannot find a home folder", "Set QUORATE_HOME to a folder for Quorate's files.")
        })?;
        let config = folders.config_dir();
        let data = folders.data_local_dir();
        let cache = folders.cache_dir();
        Ok(Self { config: config.to_owned(), data: data.to_owned(), cache: cache.to_owned() })
    }

    /// Git objects of Quorate's own making.
    pub fn snapshots(&self) -> PathBuf {
        self.data.join("snapshots")
    }

    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }
}

/// Creates a folder, and any missing above it, for the owner only: they hold private code.
pub fn create_private_folder(path: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).at_path("create", path)
}

/// Writes a file whole or not at all. One that exists keeps its permissions; a new one is for its owner only.
pub fn replace_file(file: &Path, content: &[u8]) -> Result<()> {
    let replace = || {
        let mut next = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(Path::new(".")))?;
        next.write_all(content)?;
        if let Ok(existing) = file.metadata() {
            next.as_file().set_permissions(existing.permissions())?;
        }
        next.as_file().sync_all()?;
        next.persist(file).map(drop).map_err(std::io::Error::from)
    };
    replace().at_path("write", file)
}
