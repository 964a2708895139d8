//! What each space is about, without its findings.

use redb::ReadableTable;

use super::Store;
use super::records::{RECORDS, REVISIONS};
use crate::error::Result;
use crate::review::{Meta, SpaceId};

impl Store {
    /// Trials are left out.
    pub fn metas(&self) -> Result<Vec<(SpaceId, Meta)>> {
        self.read(|txn| {
            let records = txn.open_table(RECORDS)?;
            let mut metas = Vec::new();
            for row in txn.open_table(REVISIONS)?.iter()? {
                let id = row?.0.value().to_owned();
                let Some(record) = records.get((id.as_str(), "meta"))? else { continue };
                let meta: Meta = serde_json::from_slice(record.value().1)?;
                if !meta.is_trial {
                    metas.push((SpaceId(id), meta));
                }
            }
            Ok(metas)
        })
    }
}
