//! Results of analysis, kept by a digest of the content that they came from.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Result;
use crate::locking::locked;
use crate::store::{CacheReader, Store};
use crate::text::digest;

/// Another build may have other rules or queries, so it shares no results with this one.
static BUILD: LazyLock<String> = LazyLock::new(|| {
    let program = std::env::current_exe().and_then(std::fs::metadata).ok();
    format!("{} {:?}", env!("CARGO_PKG_VERSION"), program.map(|file| (file.len(), file.modified().ok())))
});

pub struct Cache {
    stored: CacheReader,
    fresh: Mutex<HashMap<String, Vec<u8>>>,
}

pub fn key(parts: &[&str]) -> String {
    format!("analysis/{}", digest(32, parts.iter().chain([&BUILD.as_str()])))
}

impl Cache {
    pub fn open(store: &Store) -> Result<Self> {
        Ok(Self { stored: store.cache_reader()?, fresh: Mutex::default() })
    }

    fn fresh(&self) -> MutexGuard<'_, HashMap<String, Vec<u8>>> {
        locked(&self.fresh)
    }

    pub fn put(&self, name: &[&str], value: &impl Serialize) {
        if let Ok(bytes) = postcard::to_stdvec(value) {
            self.fresh().insert(key(name), bytes);
        }
    }

    /// `name` must hold everything that the value depends on.
    pub fn get_or<T: Serialize + DeserializeOwned>(
        &self,
        name: &[&str],
        compute: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let key = key(name);
        let fresh = self.fresh().get(&key).cloned();
        if let Some(bytes) = fresh.or_else(|| self.stored.get(&key)) {
            let read = postcard::from_bytes(&bytes);
            debug_assert!(read.is_ok(), "{name:?} was cached in a form that cannot be read back");
            if let Ok(value) = read {
                return Ok(value);
            }
        }
        compute().inspect(|value| self.put(name, value))
    }

    /// What has been computed and is not stored yet.
    pub fn into_fresh(self) -> Vec<(String, Vec<u8>)> {
        self.fresh.into_inner().unwrap_or_else(PoisonError::into_inner).into_iter().collect()
    }
}
