//! Spaces on disk, in one redb file that several processes share.

mod facts;
mod journal;
mod locks;
mod records;
mod signals;

use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};

use redb::{ConcurrencyMode, Database, ReadTransaction, ReadableDatabase, ReadableTable, TableDefinition};

pub use journal::{Entry, Journal};
pub use locks::{Lock, LockKind};
pub use signals::Watch;

use crate::error::{Context, Error, Result};
use crate::review::{Fact, NodeId, Space, SpaceId};

/// Raised, with a migration, whenever older data would no longer be read whole.
const FORMAT_VERSION: u64 = 1;
const CACHE_BYTES: usize = 16 << 20;

const FORMAT: TableDefinition<&str, u64> = TableDefinition::new("format");
/// Results that were paid for, by a digest of what they depend on.
const CACHE: TableDefinition<&str, &[u8]> = TableDefinition::new("cache");

type Failure = Box<dyn std::error::Error + Send + Sync>;

pub struct Store {
    folder: PathBuf,
    /// Emptied by [`Store::close`].
    database: RwLock<Option<Database>>,
}

/// What a change writes beside the space itself, in the same transaction.
#[derive(Default)]
pub struct Extras {
    pub entries: Vec<(Journal, Entry)>,
    pub cached: Vec<(String, Vec<u8>)>,
    /// `None` forgets.
    pub facts: Vec<(NodeId, Option<Fact>)>,
}

/// The cache as it was when this was made.
pub struct CacheReader(redb::ReadOnlyTable<&'static str, &'static [u8]>);

impl CacheReader {
    /// What cannot be read can be worked out again, so a failure is only a miss.
    pub fn get(&self, key: &str) -> Option<Vec<u8>> {
        Some(self.0.get(key).ok()??.value().to_vec())
    }
}

impl Store {
    pub fn open(folder: &Path) -> Result<Self> {
        for part in [locks::FOLDER, signals::FOLDER] {
            crate::home::create_private_folder(&folder.join(part))?;
        }
        let file = folder.join("store.redb");
        // Creating the file is the one step that two processes cannot share.
        let _creating = locks::wait_for(&folder.join(locks::FOLDER).join("open"))?;
        let opened = Database::builder()
            .set_concurrency_mode(ConcurrencyMode::MultiWriter)
            .set_cache_size(CACHE_BYTES)
            .create(&file);
        let database = opened.context(
            format_args!("cannot open the store {}", file.display()),
            "Check its permissions and the free disk space. If it is damaged, move it aside to start anew.",
        )?;
        let store = Self { folder: folder.to_owned(), database: RwLock::new(Some(database)) };
        match store.attempt(initialise)? {
            FORMAT_VERSION => Ok(store),
            newer => Err(Error::new(
                format!(
                    "the store {} has format {newer}, and this version reads format {FORMAT_VERSION}",
                    file.display()
                ),
                "Upgrade Quorate. The store was left as it is.",
            )),
        }
    }

    /// Lets writes in progress finish and closes the file, so that the process can end while threads still hold the store.
    pub fn close(&self) {
        self.database.write().unwrap_or_else(PoisonError::into_inner).take();
    }

    fn attempt<T>(&self, work: impl FnOnce(&Database) -> Result<T, Failure>) -> Result<T> {
        let database = self.database.read().unwrap_or_else(PoisonError::into_inner);
        database.as_ref().ok_or_else(|| "it is closed".into()).and_then(work).context(
            format_args!("cannot use the store in {}", self.folder.display()),
            "Check the free disk space and try again. What was saved before is kept.",
        )
    }

    fn read<T>(&self, work: impl FnOnce(&ReadTransaction) -> Result<T, Failure>) -> Result<T> {
        self.attempt(|database| work(&database.begin_read()?))
    }

    /// Brings `space` up to date, reading only what has changed since its revision.
    pub fn refresh(&self, space: &mut Space) -> Result<()> {
        self.read(|txn| {
            records::refresh(space, &txn.open_table(records::REVISIONS)?, &txn.open_table(records::RECORDS)?)
        })
    }

    /// Changes the latest version of `known` in one durable transaction. If `change` fails, nothing is written.
    pub fn update<T>(
        &self,
        known: &Space,
        change: impl FnOnce(&mut Space, &mut Extras) -> Result<T>,
    ) -> Result<(Space, T)> {
        let (space, result, written) = self.attempt(|database| {
            let txn = database.begin_write()?;
            let mut before = known.clone();
            records::refresh(&mut before, &txn.open_table(records::REVISIONS)?, &txn.open_table(records::RECORDS)?)?;
            let (mut after, mut extras) = (before.clone(), Extras::default());
            let result = change(&mut after, &mut extras);
            let written =
                result.is_ok() && (after != before || !extras.entries.is_empty() || !extras.cached.is_empty());
            if written {
                records::write(&txn, &before, &mut after)?;
                journal::append(&txn, &after.id, &extras.entries)?;
                facts::write(&txn, &extras.facts)?;
                let mut cache = txn.open_table(CACHE)?;
                for (key, value) in &extras.cached {
                    cache.insert(key.as_str(), value.as_slice())?;
                }
                drop(cache);
                txn.commit()?;
            }
            Ok((after, result, written))
        })?;
        if written && !space.meta.is_trial {
            self.signal(&space.id);
        }
        Ok((space, result?))
    }

    pub fn cache(&self, key: &str, value: &[u8]) -> Result<()> {
        self.attempt(|database| {
            let txn = database.begin_write()?;
            txn.open_table(CACHE)?.insert(key, value)?;
            Ok(txn.commit()?)
        })
    }

    /// Removes a trial, whose nodes are in no index.
    pub fn remove_trial(&self, space: &SpaceId) -> Result<()> {
        let id = space.0.as_str();
        self.attempt(|database| {
            let txn = database.begin_write()?;
            txn.open_table(records::REVISIONS)?.remove(id)?;
            txn.open_table(records::RECORDS)?.retain_in((id, "")..(id, "~"), |_, _| false)?;
            txn.open_table(journal::JOURNALS)?.retain_in((id, "", 0)..(id, "~", 0), |_, _| false)?;
            Ok(txn.commit()?)
        })
    }

    pub fn space_ids(&self) -> Result<Vec<SpaceId>> {
        self.read(|txn| {
            txn.open_table(records::REVISIONS)?.iter()?.map(|row| Ok(SpaceId(row?.0.value().to_owned()))).collect()
        })
    }

    pub fn cache_reader(&self) -> Result<CacheReader> {
        self.read(|txn| Ok(CacheReader(txn.open_table(CACHE)?)))
    }

    /// The first few nodes, in any space, whose id starts with `prefix`.
    pub fn find_nodes(&self, prefix: &str, most: usize) -> Result<Vec<(NodeId, SpaceId)>> {
        self.read(|txn| {
            let mut found = Vec::new();
            for row in txn.open_table(records::NODE_SPACES)?.range(prefix..)?.take(most) {
                let (node, space) = row?;
                if node.value().starts_with(prefix) {
                    found.push((NodeId(node.value().to_owned()), SpaceId(space.value().to_owned())));
                }
            }
            Ok(found)
        })
    }
}

/// The store's format version, after creating the tables if it is new.
fn initialise(database: &Database) -> Result<u64, Failure> {
    match database.begin_read()?.open_table(FORMAT) {
        Ok(format) => return Ok(format.get("version")?.ok_or("it has no format version")?.value()),
        Err(redb::TableError::TableDoesNotExist(_)) => {}
        Err(error) => return Err(error.into()),
    }
    let txn = database.begin_write()?;
    txn.open_table(FORMAT)?.insert("version", FORMAT_VERSION)?;
    txn.open_table(CACHE)?;
    txn.open_table(facts::FACTS)?;
    txn.open_table(records::REVISIONS)?;
    txn.open_table(records::RECORDS)?;
    txn.open_table(records::NODE_SPACES)?;
    txn.open_table(journal::JOURNALS)?;
    txn.commit()?;
    Ok(FORMAT_VERSION)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_store_from_a_newer_version_is_refused_and_kept() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(folder.path()).unwrap();
        let raise = |database: &Database| {
            let txn = database.begin_write()?;
            txn.open_table(FORMAT)?.insert("version", FORMAT_VERSION + 1)?;
            Ok(txn.commit()?)
        };
        store.attempt(raise).unwrap();
        store.close();
        for _ in 0..2 {
            let error = Store::open(folder.path()).err().unwrap();
            assert!(error.cause.contains("has format 2") && error.next_step.contains("Upgrade"), "{error}");
        }
    }

    #[test]
    fn a_change_starts_from_the_latest_version_and_a_failed_one_writes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(folder.path()).unwrap();
        let mut stale = Space::default();
        let next_round = |space: &mut Space, _: &mut Extras| {
            space.meta.round += 1;
            if space.meta.round > 2 { Err(Error::new("no", "Stop.")) } else { Ok(()) }
        };
        let results = [(); 3].map(|()| store.update(&stale, next_round).is_ok());
        store.refresh(&mut stale).unwrap();
        assert_eq!((results, stale.meta.round, stale.revision), ([true, true, false], 2, 2));
    }
}
