//! Append-only lists in a space: the audit log, and one stream per reviewer.

use redb::{ReadableTable, TableDefinition, WriteTransaction};
use serde::{Deserialize, Serialize};

use super::Store;
use super::file::Failure;
use crate::error::Result;
use crate::review::{Actor, JournalEvent, SpaceId};

/// (Space, journal, position) → JSON.
pub const JOURNALS: TableDefinition<(&str, &str, u64), &[u8]> = TableDefinition::new("journals");

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Journal {
    /// Every status change and every publish, with who and why.
    Log,
    /// A reviewer's messages, tool calls and nodes.
    Stream(String),
}

impl Journal {
    fn name(&self) -> String {
        match self {
            Self::Log => "log".to_owned(),
            Self::Stream(reviewer) => format!("stream/{reviewer}"),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub at: jiff::Timestamp,
    pub who: Actor,
    pub what: JournalEvent,
    pub detail: String,
}

impl Entry {
    pub fn now(who: impl Into<Actor>, what: impl Into<JournalEvent>, detail: impl Into<String>) -> Self {
        Self { at: jiff::Timestamp::now(), who: who.into(), what: what.into(), detail: detail.into() }
    }
}

pub fn append(txn: &WriteTransaction, space: &SpaceId, entries: &[(Journal, Entry)]) -> Result<(), Failure> {
    let mut table = txn.open_table(JOURNALS)?;
    let space = space.0.as_str();
    for run in entries.chunk_by(|(one, _), (next, _)| one == next) {
        let name = run[0].0.name();
        let last =
            table.range((space, name.as_str(), 0)..=(space, name.as_str(), u64::MAX))?.next_back().transpose()?;
        let first = last.map_or(0, |(key, _)| key.value().2 + 1);
        for (position, (_, entry)) in (first..).zip(run) {
            table.insert((space, name.as_str(), position), serde_json::to_vec(entry)?.as_slice())?;
        }
    }
    Ok(())
}

pub fn read_all(txn: &redb::ReadTransaction) -> Result<(), Failure> {
    txn.open_table(JOURNALS)?.iter()?.try_for_each(|row| Ok(serde_json::from_slice::<Entry>(row?.1.value()).map(drop)?))
}

impl Store {
    pub fn journal(&self, space: &SpaceId, journal: &Journal) -> Result<Vec<Entry>> {
        let space = space.0.as_str();
        let name = journal.name();
        self.read(|txn| {
            let table = txn.open_table(JOURNALS)?;
            let rows = table.range((space, name.as_str(), 0)..=(space, name.as_str(), u64::MAX))?;
            rows.map(|row| Ok(serde_json::from_slice(row?.1.value())?)).collect()
        })
    }
}
