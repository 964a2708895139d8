//! Spaces on disk, in one redb file that several processes share.

mod cache;
mod dismissals;
mod file;
mod journal;
mod locks;
mod metas;
mod migration;
mod records;
mod signals;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};

use redb::{Database, ReadTransaction, ReadableDatabase, ReadableTable, WriteTransaction};

pub use cache::CacheReader;
pub use file::IF_DAMAGED;
pub use journal::{Entry, Journal};
pub use locks::{Lock, LockKind, wait_for as wait_for_lock};
pub use signals::Watch;

use self::file::{FORMAT, Failure};
use crate::error::{Error, ErrorKind, Result};
use crate::review::{Dismissal, NodeId, Space, SpaceId};

/// Raised, with a migration, whenever older data would no longer be read whole.
const FORMAT_VERSION: u64 = 2;
const FILE: &str = "store.redb";

pub struct Store {
    folder: PathBuf,
    database: RwLock<State>,
}

enum State {
    Open(Database),
    /// After a failure of the disk, redb refuses everything until the file is opened again.
    Failed,
    Closed,
}

/// What a change writes beside the space itself, in the same transaction.
#[derive(Default)]
pub struct Extras {
    pub entries: Vec<(Journal, Entry)>,
    pub cached: Vec<(String, Vec<u8>)>,
    /// `None` forgets.
    pub dismissals: Vec<(NodeId, Option<Dismissal>)>,
}

impl Store {
    pub fn exists(folder: &Path) -> bool {
        folder.join(FILE).exists()
    }

    pub fn open(folder: &Path) -> Result<Self> {
        for part in [locks::FOLDER, signals::FOLDER] {
            crate::home::create_private_folder(&folder.join(part))?;
        }
        let file = folder.join(FILE);
        let store = Self { folder: folder.to_owned(), database: RwLock::new(State::Open(open_database(folder)?)) };
        match store.attempt(initialise)? {
            FORMAT_VERSION => Ok(store),
            1 => store.write(migration::from_format_1).map(|()| store),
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
        *self.database.write().unwrap_or_else(PoisonError::into_inner) = State::Closed;
    }

    fn reopen_if_failed(&self) -> Result<()> {
        if !matches!(*self.database.read().unwrap_or_else(PoisonError::into_inner), State::Failed) {
            return Ok(());
        }
        let mut state = self.database.write().unwrap_or_else(PoisonError::into_inner);
        if matches!(*state, State::Failed) {
            *state = State::Open(open_database(&self.folder)?);
        }
        Ok(())
    }

    fn note_failure(&self) {
        let mut state = self.database.write().unwrap_or_else(PoisonError::into_inner);
        if matches!(*state, State::Open(_)) {
            *state = State::Failed;
        }
    }

    fn attempt<T>(&self, work: impl FnOnce(&Database) -> Result<T, Failure>) -> Result<T> {
        self.reopen_if_failed()?;
        let result = match &*self.database.read().unwrap_or_else(PoisonError::into_inner) {
            State::Open(database) => work(database),
            State::Failed => Err("a write has just failed".into()),
            State::Closed => Err("it is closed".into()),
        };
        result.map_err(|failure| {
            let cause = format!("cannot use the store in {}: {failure}", self.folder.display());
            if is_damage(&failure) {
                return Error::new(cause, IF_DAMAGED).of_kind(ErrorKind::DamagedStore).with_source(failure);
            }
            self.note_failure();
            Error::new(cause, file::CHECK_DISK).of_kind(ErrorKind::Io).with_source(failure)
        })
    }

    /// One durable transaction.
    fn write(&self, work: impl FnOnce(&WriteTransaction) -> Result<(), Failure>) -> Result<()> {
        self.attempt(|database| {
            let txn = database.begin_write()?;
            work(&txn)?;
            Ok(txn.commit()?)
        })
    }

    /// Reads all of the store in `folder`, and returns how many spaces it has. One that cannot be read is kept aside.
    pub fn examine(folder: &Path) -> Result<usize> {
        let read_all = || {
            let store = Self::open(folder)?;
            let ids = store.space_ids()?;
            for id in &ids {
                store.refresh(&mut Space { id: id.clone(), ..Space::default() })?;
            }
            store.dismissals()?;
            store.read(|txn| journal::read_all(txn).and_then(|()| cache::read_all(txn)))?;
            store.find_nodes("", usize::MAX).map(|_| ids.len())
        };
        match std::panic::catch_unwind(read_all) {
            Ok(Err(error)) if error.kind == ErrorKind::DamagedStore => {
                Err(file::keep_aside(&folder.join(FILE), &error.cause))
            }
            Ok(read) => read,
            Err(_) => Err(file::keep_aside(&folder.join(FILE), "a page of it makes no sense")),
        }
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

    /// Whether nothing has been stored in `space` since its revision.
    pub fn is_current(&self, space: &Space) -> Result<bool> {
        self.read(
            |txn| Ok(records::latest_revision(&space.id, &txn.open_table(records::REVISIONS)?)? == space.revision),
        )
    }

    /// Changes the latest version of `known` in one durable transaction. If `change` fails, nothing is written.
    pub fn update<T>(
        &self,
        known: &Space,
        change: impl FnOnce(&mut Space, &mut Extras) -> Result<T>,
    ) -> Result<(Space, T)> {
        let (space, result, written) = self.attempt(|database| {
            let txn = database.begin_write()?;
            let format = txn.open_table(FORMAT)?.get("version")?.map(|version| version.value());
            if format != Some(FORMAT_VERSION) {
                let error = Error::new("a newer Quorate has migrated the store", "Quit, and start the newer one.");
                return Ok((known.clone(), Err(error), false));
            }
            let mut before = Cow::Borrowed(known);
            if records::latest_revision(&known.id, &txn.open_table(records::REVISIONS)?)? != known.revision {
                records::refresh(
                    before.to_mut(),
                    &txn.open_table(records::REVISIONS)?,
                    &txn.open_table(records::RECORDS)?,
                )?;
            }
            let mut after = Space::clone(&before);
            let mut extras = Extras::default();
            let result = change(&mut after, &mut extras);
            let written =
                result.is_ok() && (after != *before || !extras.entries.is_empty() || !extras.cached.is_empty());
            if written {
                records::write(&txn, &before, &mut after)?;
                journal::append(&txn, &after.id, &extras.entries)?;
                dismissals::write(&txn, &extras.dismissals)?;
                cache::write(&txn, &extras.cached)?;
                txn.commit()?;
            }
            Ok((after, result, written))
        })?;
        if written && !space.meta.is_trial {
            self.signal(&space.id);
        }
        Ok((space, result?))
    }

    /// Removes a trial, whose nodes are in no index.
    pub fn remove_trial(&self, space: &SpaceId) -> Result<()> {
        let id = space.0.as_str();
        self.write(|txn| {
            txn.open_table(records::REVISIONS)?.remove(id)?;
            txn.open_table(records::RECORDS)?.retain_in((id, "")..(id, "~"), |_, _| false)?;
            Ok(txn.open_table(journal::JOURNALS)?.retain_in((id, "", 0)..(id, "~", 0), |_, _| false)?)
        })
    }

    pub fn space_ids(&self) -> Result<Vec<SpaceId>> {
        self.read(|txn| {
            txn.open_table(records::REVISIONS)?.iter()?.map(|row| Ok(SpaceId(row?.0.value().to_owned()))).collect()
        })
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

fn open_database(folder: &Path) -> Result<Database> {
    // Creating the file is the one step that two processes cannot share.
    let _creating = locks::wait_for(&folder.join(locks::FOLDER).join("open"))?;
    file::open(&folder.join(FILE), initialise)
}

/// Whether a failure comes of what the file holds, and not of the disk or the system.
fn is_damage(failure: &Failure) -> bool {
    let from_system = |error: &redb::StorageError| match error {
        redb::StorageError::Io(error) => !file::is_unreadable(error),
        error => !matches!(error, redb::StorageError::Corrupted(_)),
    };
    match failure.downcast_ref::<redb::TableError>() {
        Some(redb::TableError::Storage(error)) => !from_system(error),
        Some(_) => true,
        None => failure.is::<serde_json::Error>() || failure.downcast_ref().is_some_and(|error| !from_system(error)),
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
    txn.open_table(cache::CACHE)?;
    txn.open_table(dismissals::DISMISSALS)?;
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
        let error = store.update(&Space::default(), |_, _| Ok(())).unwrap_err();
        assert!(error.cause.contains("a newer Quorate"), "{error}");
        store.close();
        for _ in 0..2 {
            let error = Store::open(folder.path()).err().unwrap();
            assert!(error.cause.contains("has format 3") && error.hint.contains("Upgrade"), "{error}");
        }
    }

    #[test]
    fn a_change_starts_from_the_latest_version_and_a_failed_one_writes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(folder.path()).unwrap();
        let mut stale = Space::default();
        let next_round = |space: &mut Space, _: &mut Extras| {
            space.meta.round.number += 1;
            if space.meta.round.number > 2 { Err(Error::new("no", "Stop.")) } else { Ok(()) }
        };
        let results = [(); 3].map(|()| store.update(&stale, next_round).is_ok());
        store.refresh(&mut stale).unwrap();
        assert_eq!((results, stale.meta.round.number, stale.revision), ([true, true, false], 2, 2));
    }
}
