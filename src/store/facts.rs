//! The dismissals that each repository remembers.

use redb::{ReadableTable, TableDefinition, WriteTransaction};

use super::Store;
use super::file::Failure;
use crate::error::Result;
use crate::review::{Dismissal, NodeId};

/// The dismissed node's id → JSON.
pub const FACTS: TableDefinition<&str, &[u8]> = TableDefinition::new("facts");

/// `None` forgets.
pub fn write(txn: &WriteTransaction, changes: &[(NodeId, Option<Dismissal>)]) -> Result<(), Failure> {
    let mut table = txn.open_table(FACTS)?;
    for (id, fact) in changes {
        match fact {
            Some(fact) => table.insert(id.0.as_str(), serde_json::to_vec(fact)?.as_slice())?,
            None => table.remove(id.0.as_str())?,
        };
    }
    Ok(())
}

impl Store {
    /// Those of every repository.
    pub fn facts(&self) -> Result<Vec<Dismissal>> {
        self.read(|txn| txn.open_table(FACTS)?.iter()?.map(|row| Ok(serde_json::from_slice(row?.1.value())?)).collect())
    }

    /// For a clone without a remote, which goes by its folder.
    pub fn rename_repository(&self, from: &str, to: &str) -> Result<()> {
        let mut changes = Vec::new();
        for fact in self.facts()?.into_iter().filter(|fact| fact.repository == from) {
            changes.push((fact.id.clone(), Some(Dismissal { repository: to.to_owned(), ..fact })));
        }
        self.write(|txn| write(txn, &changes))
    }

    pub fn forget(&self, ids: &[NodeId]) -> Result<()> {
        self.write(|txn| write(txn, &ids.iter().map(|id| (id.clone(), None)).collect::<Vec<_>>()))
    }
}
