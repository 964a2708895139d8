//! The dismissals that each repository remembers.

use redb::{ReadableTable, TableDefinition, WriteTransaction};

use super::Store;
use super::file::Failure;
use crate::error::Result;
use crate::review::{Dismissal, NodeId};

/// The dismissed node's id → JSON.
pub const DISMISSALS: TableDefinition<&str, &[u8]> = TableDefinition::new("facts");

/// `None` forgets.
pub fn write(txn: &WriteTransaction, changes: &[(NodeId, Option<Dismissal>)]) -> Result<(), Failure> {
    let mut table = txn.open_table(DISMISSALS)?;
    for (id, dismissal) in changes {
        match dismissal {
            Some(dismissal) => table.insert(id.0.as_str(), serde_json::to_vec(dismissal)?.as_slice())?,
            None => table.remove(id.0.as_str())?,
        };
    }
    Ok(())
}

impl Store {
    /// Those of every repository.
    pub fn dismissals(&self) -> Result<Vec<Dismissal>> {
        self.read(|txn| {
            txn.open_table(DISMISSALS)?.iter()?.map(|row| Ok(serde_json::from_slice(row?.1.value())?)).collect()
        })
    }

    /// For a clone without a remote, which goes by its folder.
    pub fn rename_repository(&self, from: &str, to: &str) -> Result<()> {
        let mut changes = Vec::new();
        for dismissal in self.dismissals()?.into_iter().filter(|dismissal| dismissal.repository == from) {
            changes.push((dismissal.id.clone(), Some(Dismissal { repository: to.to_owned(), ..dismissal })));
        }
        self.write(|txn| write(txn, &changes))
    }

    pub fn forget(&self, ids: &[NodeId]) -> Result<()> {
        self.write(|txn| write(txn, &ids.iter().map(|id| (id.clone(), None)).collect::<Vec<_>>()))
    }
}
