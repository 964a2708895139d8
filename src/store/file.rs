//! The store's file: made whole or not at all, for its owner only, and kept aside if it is damaged.

use std::path::Path;

use redb::{ConcurrencyMode, Database, DatabaseError, StorageError, TableDefinition};

use crate::error::{Context, Error, Result};

/// The system caches the file too, so this need only hold the pages that one small change touches.
const CACHE_BYTES: usize = 1 << 20;
pub(super) const CHECK_DISK: &str = "Check the free disk space and try again. What was saved before is kept.";
pub const IF_DAMAGED: &str = "Run `quorate doctor`: it keeps a damaged store aside, and the next run starts a new one.";

/// Creates the tables of a new store, and returns its format version.
type Initialise = fn(&Database) -> Result<u64, Failure>;

fn database(file: &Path) -> Result<Database, DatabaseError> {
    Database::builder().set_concurrency_mode(ConcurrencyMode::MultiWriter).set_cache_size(CACHE_BYTES).create(file)
}

/// A kill or a full disk half-way must not leave something that looks like a damaged store.
fn create(file: &Path, initialise: Initialise) -> Result<(), Failure> {
    let fresh = tempfile::NamedTempFile::new_in(file.parent().ok_or("it has no folder")?)?;
    initialise(&database(fresh.path())?)?;
    Ok(fresh.persist(file).map(drop)?)
}

/// The caller must hold the lock for opening.
pub(super) fn open(file: &Path, initialise: Initialise) -> Result<Database> {
    let what = format!("cannot open the store {}", file.display());
    match file.metadata() {
        Ok(about) if about.len() == 0 => return Err(keep_aside(file, "it is empty")),
        Ok(_) => {}
        Err(_) => create(file, initialise).context(&what, CHECK_DISK)?,
    }
    database(file).map_err(|error| match error {
        DatabaseError::Storage(StorageError::Corrupted(why)) => keep_aside(file, &why),
        DatabaseError::Storage(StorageError::Io(why)) if is_unreadable(&why) => keep_aside(file, &why.to_string()),
        error => Error::new(format!("{what}: {error}"), "Check its permissions and the free disk space."),
    })
}

pub(super) fn is_unreadable(error: &std::io::Error) -> bool {
    matches!(error.kind(), std::io::ErrorKind::InvalidData | std::io::ErrorKind::UnexpectedEof)
}

/// Moves the file to a name of its own, and says so.
pub(super) fn keep_aside(file: &Path, why: &str) -> Error {
    let aside = file.with_extension(format!("damaged-{}", jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S%.3f")));
    let hint = match std::fs::rename(file, &aside) {
        Ok(()) => format!(
            "It is kept as {}. Run this again to start a new one, or put a backup in its place.",
            aside.display()
        ),
        Err(_) => "Move it aside to start a new one.".to_owned(),
    };
    Error::new(format!("the store {} is damaged: {}", file.display(), crate::text::prefix(why, 200)), hint)
}

pub(super) type Failure = Box<dyn std::error::Error + Send + Sync>;

pub(super) const FORMAT: TableDefinition<&str, u64> = TableDefinition::new("format");
