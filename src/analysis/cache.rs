//! Results of analysis, kept by a digest of the content that they came from.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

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

/// More is written to the store rather than held in memory.
const MAX_UNSAVED_BYTES: usize = 512 << 10;

/// After [`Cache::finish`], the process may end before anything else saves.
const MAX_UNSAVED_BYTES_LATER: usize = 64 << 10;

pub struct Cache {
    store: Arc<Store>,
    /// Shared by the many reads of an analysis. One that stayed open would keep the store from reusing its pages.
    reader: Mutex<Option<Arc<CacheReader>>>,
    unsaved: Mutex<Unsaved>,
}

#[derive(Default)]
struct Unsaved {
    values: HashMap<String, Vec<u8>>,
    bytes: usize,
}

pub fn key(parts: &[&str]) -> String {
    format!("analysis/{}", digest(32, parts.iter().chain([&BUILD.as_str()])))
}

impl Cache {
    pub fn open(store: &Arc<Store>) -> Result<Self> {
        let reader = Mutex::new(Some(Arc::new(store.cache_reader()?)));
        Ok(Self { store: Arc::clone(store), reader, unsaved: Mutex::default() })
    }

    pub fn put(&self, name: &[&str], value: &impl Serialize) {
        let Ok(mut bytes) = postcard::to_stdvec(value) else { return };
        bytes.shrink_to_fit();
        let limit = if locked(&self.reader).is_some() { MAX_UNSAVED_BYTES } else { MAX_UNSAVED_BYTES_LATER };
        let mut unsaved = locked(&self.unsaved);
        unsaved.bytes += bytes.len();
        unsaved.values.insert(key(name), bytes);
        if unsaved.bytes > limit {
            drop(unsaved);
            // What is lost is worked out again, and `finish` reports a store that cannot be written.
            _ = self.save();
        }
    }

    fn get(&self, key: &str) -> Option<Vec<u8>> {
        if let Some(bytes) = locked(&self.unsaved).values.get(key) {
            return Some(bytes.clone());
        }
        let shared = locked(&self.reader).clone();
        shared.or_else(|| self.store.cache_reader().ok().map(Arc::new))?.get(key)
    }

    /// `name` must hold everything that the value depends on.
    pub fn get_or<T: Serialize + DeserializeOwned>(
        &self,
        name: &[&str],
        compute: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        if let Some(bytes) = self.get(&key(name)) {
            let read = postcard::from_bytes(&bytes);
            debug_assert!(read.is_ok(), "{name:?} was cached in a form that cannot be read back");
            if let Ok(value) = read {
                return Ok(value);
            }
        }
        compute().inspect(|value| self.put(name, value))
    }

    fn save(&self) -> Result<()> {
        let unsaved = std::mem::take(&mut *locked(&self.unsaved));
        self.store.cache_all(&Vec::from_iter(unsaved.values))?;
        if let Some(reader) = &mut *locked(&self.reader) {
            *reader = Arc::new(self.store.cache_reader()?);
        }
        Ok(())
    }

    /// Stores what has been computed. The cache can still be used, but each read then costs more.
    pub fn finish(&self) -> Result<()> {
        *locked(&self.reader) = None;
        self.save()
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        _ = self.finish();
    }
}
