//! Once a day, removes what has not been used for long and can be made again. Reviews and patches are never removed.

use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::error::Result;
use crate::home::Home;
use crate::review::SpaceId;
use crate::store::{LockKind, Store};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const CACHED_DAYS: u32 = 30;

/// Using a folder changes it, or something directly inside it.
fn is_older(path: &Path, age: Duration) -> bool {
    let inside = std::fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut times = inside.chain([path.to_owned()]).filter_map(|path| path.symlink_metadata().ok()?.modified().ok());
    times.all(|time| SystemTime::now().duration_since(time).is_ok_and(|unused| unused > age))
}

pub fn tidy(home: &Home, store: &Store) -> Result<()> {
    let stamp = home.data.join("tidied");
    let was_there = stamp.exists();
    if !is_older(&stamp, DAY) || std::fs::write(&stamp, "\n").is_err() || !was_there {
        return Ok(());
    }
    // Snapshots are made again from the user's files, but an earlier round's can then no longer be compared with.
    let folders = [
        (&home.cache, "checkouts", 7),
        (&home.cache, "repositories", CACHED_DAYS),
        (&home.data, "snapshots", 90),
        (&home.data, "projects", 90),
    ];
    for (place, name, days) in folders {
        for entry in std::fs::read_dir(place.join(name)).into_iter().flatten().flatten() {
            // `QUORATE_HOME` may be a folder that holds other things under these names.
            let digest = entry.file_name().to_string_lossy().rsplit('-').next().unwrap_or_default().to_owned();
            if digest.len() >= 12
                && digest.bytes().all(|byte| byte.is_ascii_hexdigit())
                && is_older(&entry.path(), DAY * days)
            {
                _ = std::fs::remove_dir_all(entry.path());
            }
        }
    }
    for trial in store.space_ids()? {
        let original =
            trial.0.strip_prefix("trial-").and_then(|rest| Some(SpaceId(rest.split_once('-')?.0.to_owned())));
        if let Some(_run) = original.map(|id| store.try_lock(&id, LockKind::Run)).transpose()?.flatten() {
            store.remove_trial(&trial)?;
        }
    }
    store.drop_cached_before(jiff::Timestamp::now() - DAY * CACHED_DAYS)
}
