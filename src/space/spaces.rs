//! Every space of this user.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::SpaceHandle;
use crate::error::{Error, Result};
use crate::locking::locked;
use crate::review::{JournalEvent, NodeId, SpaceId};
use crate::store::{Entry, Journal, LockKind, Store};

pub struct Spaces {
    folder: PathBuf,
    /// Opened on first use, so that the first frame does not wait for it.
    store: Mutex<Option<Arc<Store>>>,
}

impl Spaces {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, store: Mutex::default() }
    }

    pub fn store(&self) -> Result<Arc<Store>> {
        let mut slot = locked(&self.store);
        match &*slot {
            Some(store) => Ok(Arc::clone(store)),
            None => Ok(Arc::clone(slot.insert(Arc::new(Store::open(&self.folder)?)))),
        }
    }

    pub fn store_if_open(&self) -> Option<Arc<Store>> {
        locked(&self.store).clone()
    }

    /// The space with this id, which is empty if nothing has been stored under it.
    pub fn space(&self, id: &SpaceId) -> Result<SpaceHandle> {
        let handle = SpaceHandle::new(self.store()?, id);
        handle.refresh()?;
        if handle.review().space.meta.is_running()
            && let Some(run) = handle.try_lock(LockKind::Run)?
        {
            handle.end_run(&run)?;
        }
        Ok(handle)
    }

    /// Every attempt to act on GitHub or on a file, in any space, oldest first and each with its change's name.
    pub fn audit_trail(&self) -> Result<Vec<(String, Entry)>> {
        let store = self.store()?;
        let mut trail = Vec::new();
        for id in store.space_ids()? {
            let mut acts = store.journal(&id, &Journal::Log)?;
            acts.retain(|entry| matches!(entry.what, JournalEvent::Act(act) if act.reaches_outside()));
            if !acts.is_empty() {
                let label = self.space(&id)?.review().space.meta.label.clone();
                trail.extend(acts.into_iter().map(|entry| (label.clone(), entry)));
            }
        }
        trail.sort_by_key(|(_, entry)| entry.at);
        Ok(trail)
    }

    /// The node whose id is, or starts with, `id`, and its space.
    pub fn find_node(&self, id: &str) -> Result<(NodeId, SpaceHandle)> {
        const MIN_PREFIX_LENGTH: usize = 4;
        match &self.store()?.find_nodes(id.trim(), 2)?[..] {
            [] => {
                Err(Error::new(format!("there is no finding `{id}`"), "`quorate show` lists findings with their ids."))
            }
            [(node, space)] if id.len() >= MIN_PREFIX_LENGTH => Ok((node.clone(), self.space(space)?)),
            _ => Err(Error::new(format!("`{id}` is too short to name one finding"), "Give the whole id.")),
        }
    }
}
