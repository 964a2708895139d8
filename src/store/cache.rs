//! Results that were paid for, by a digest of what they depend on. Any of them may be dropped.

use redb::{ReadableTable, TableDefinition, WriteTransaction};

use super::Store;
use super::file::Failure;
use crate::error::Result;

/// Key → when it was written, in seconds since 1970, and the value.
pub const CACHE: TableDefinition<&str, (i64, &[u8])> = TableDefinition::new("cache");

/// The cache as it was when this was made.
pub struct CacheReader(redb::ReadOnlyTable<&'static str, (i64, &'static [u8])>);

impl CacheReader {
    /// What cannot be read can be worked out again, so a failure is only a miss.
    pub fn get(&self, key: &str) -> Option<Vec<u8>> {
        Some(self.0.get(key).ok()??.value().1.to_vec())
    }
}

pub fn write(txn: &WriteTransaction, entries: &[(String, Vec<u8>)]) -> Result<(), Failure> {
    let mut table = txn.open_table(CACHE)?;
    let now = jiff::Timestamp::now().as_second();
    entries.iter().try_for_each(|(key, value)| Ok(table.insert(key.as_str(), (now, value.as_slice())).map(drop)?))
}

pub fn read_all(txn: &redb::ReadTransaction) -> Result<(), Failure> {
    txn.open_table(CACHE)?.iter()?.try_for_each(|row| Ok(row.map(|(key, value)| _ = (key.value(), value.value()))?))
}

impl Store {
    pub fn cache(&self, key: &str, value: &[u8]) -> Result<()> {
        self.write(|txn| write(txn, &[(key.to_owned(), value.to_vec())]))
    }

    pub fn cache_all(&self, entries: &[(String, Vec<u8>)]) -> Result<()> {
        if entries.is_empty() { Ok(()) } else { self.write(|txn| write(txn, entries)) }
    }

    pub fn cache_reader(&self) -> Result<CacheReader> {
        self.read(|txn| Ok(CacheReader(txn.open_table(CACHE)?)))
    }

    pub fn drop_cached_before(&self, time: jiff::Timestamp) -> Result<()> {
        self.write(|txn| Ok(txn.open_table(CACHE)?.retain(|_, (written, _)| written >= time.as_second())?))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_old_entries_are_dropped() {
        let folder = tempfile::tempdir().unwrap();
        let store = super::Store::open(folder.path()).unwrap();
        store.cache("key", b"value").unwrap();
        let left_after = |hours| {
            store.drop_cached_before(jiff::Timestamp::now() + jiff::SignedDuration::from_hours(hours)).unwrap();
            store.cache_reader().unwrap().get("key")
        };
        assert_eq!([left_after(-1), left_after(1)], [Some(b"value".to_vec()), None]);
    }
}
