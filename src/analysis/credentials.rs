//! Finds the credentials around a change, so that each is masked wherever else it stands.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::Mutex;

use rayon::prelude::*;

use super::cache;
use crate::environment::Environment;
use crate::error::Result;
use crate::git::{Blob, Content, Entry, Mode, Renames, Repository, Snapshot};
use crate::locking::locked;
use crate::review::CommitId;
use crate::review::{FileRole, Side};
use crate::store::Store;
use crate::{paths, redact};

/// A larger file that the change leaves alone is data. It is still masked when it is read.
const MAX_UNCHANGED_BYTES: usize = 1 << 20;
/// Reading fewer files again costs less than a write to the store.
const MIN_FILES_TO_CACHE: usize = 200;

/// The base and head of each change that has been searched. What was learnt lasts as long as the process does.
static SEARCHED: Mutex<BTreeSet<(CommitId, CommitId)>> = Mutex::new(BTreeSet::new());

/// Learns the credentials in Quorate's environment, on both sides of the change, in the rest of the head, and in
/// the `.env` files that git ignores.
pub fn learn_credentials(environment: &Environment, store: &Store, snapshot: &Snapshot) -> Result<()> {
    let commits = (snapshot.base.clone(), snapshot.head.clone());
    // Held throughout, so that a second caller waits for the first one's results.
    let mut searched = locked(&SEARCHED);
    if searched.contains(&commits) {
        return Ok(());
    }
    let entries = snapshot.entries(Renames::Skip)?;
    let repository = Repository::of(environment).ok();
    learn_private_credentials(environment, repository.as_ref().and_then(Repository::workdir), &entries);
    let project = repository.map(|repository| repository.common_dir().display().to_string()).unwrap_or_default();
    learn_from_commits(store, snapshot, &entries, &cache::key(&["files without credentials", &project]))?;
    crate::resources::release_freed_memory();
    searched.insert(commits);
    Ok(())
}

/// Learns what is on this machine only. That is quick enough to do before the first frame.
pub fn learn_private_credentials(environment: &Environment, workdir: Option<&Path>, entries: &[Entry]) {
    redact::learn_public_names(entries.iter().map(|entry| entry.path.as_str()));
    for (name, value) in environment.variables() {
        redact::learn_variable(name, value);
    }
    if let Some(workdir) = workdir {
        learn_from_disk(workdir, entries);
    }
}

/// The cache holds only which files have no credential, so no credential is ever stored.
fn learn_from_commits(store: &Store, snapshot: &Snapshot, entries: &[Entry], cache_key: &str) -> Result<()> {
    let changed: HashSet<&str> = entries.iter().map(|entry| entry.path.as_str()).collect();
    let mut files = snapshot.files(Side::Right, &[])?;
    files.extend(entries.iter().filter_map(|entry| Some((entry.path.clone(), entry.old?))));
    files.retain(|(path, blob)| {
        let is_wanted = match paths::role(path) {
            FileRole::Source | FileRole::Credentials => true,
            role => role != FileRole::Image && changed.contains(path.as_str()),
        };
        is_wanted && matches!(blob.mode, Mode::File | Mode::Executable)
    });
    // A partial clone is not filled in for this. What it lacks is searched if it is ever read.
    let is_needed = |path: &str| changed.contains(path) || paths::role(path) == FileRole::Credentials;
    snapshot.prefetch(files.iter().filter(|(path, _)| is_needed(path)).map(|(_, blob)| *blob));

    let cached = store.cache_reader()?.get(cache_key).unwrap_or_default();
    let was_clean: HashSet<&[u8]> = cached.chunks(size_of::<Fingerprint>()).collect();
    let (mut clean, unknown): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|(path, blob)| was_clean.contains(&fingerprint(path, blob)[..]));
    let of_small_files = snapshot.up_to(MAX_UNCHANGED_BYTES);
    let holds_none = |(path, blob): &(String, Blob)| {
        let snapshot = if changed.contains(path.as_str()) { snapshot } else { &of_small_files };
        let bytes = match snapshot.decoded(blob) {
            Ok(Content::Text(bytes)) => bytes,
            Ok(Content::Binary { .. }) => return true,
            // It is not shown now, but it must be searched once a change touches it or it can be read.
            Ok(Content::TooLarge { .. }) | Err(_) => return false,
        };
        let text = String::from_utf8_lossy(&bytes);
        let values = redact::values_in(path, &text);
        redact::learn(values.iter().copied());
        values.is_empty()
    };
    let newly_clean: Vec<_> = snapshot.at_hand(unknown).into_par_iter().filter(holds_none).collect();
    if newly_clean.len() >= MIN_FILES_TO_CACHE {
        clean.extend(newly_clean);
        let fingerprints: Vec<u8> = clean.iter().flat_map(|(path, blob)| fingerprint(path, blob)).collect();
        // Without it the next search is only slower.
        _ = store.cache(cache_key, &fingerprints);
    }
    Ok(())
}

type Fingerprint = [u8; 12];

/// The path counts too, because it says how the content is read.
fn fingerprint(path: &str, blob: &Blob) -> Fingerprint {
    let mut fingerprint = Fingerprint::default();
    blake3::Hasher::new().update(blob.id().as_bytes()).update(path.as_bytes()).finalize_xof().fill(&mut fingerprint);
    fingerprint
}

/// From the `.env` and key files in the folders of the changed files, and in those above them.
fn learn_from_disk(workdir: &Path, entries: &[Entry]) {
    let folders: BTreeSet<&Path> =
        entries.iter().flat_map(|entry| Path::new(&entry.path).ancestors().skip(1)).collect();
    for file in folders.into_iter().filter_map(|folder| workdir.join(folder).read_dir().ok()).flatten().flatten() {
        let name = file.file_name().to_string_lossy().into_owned();
        let is_small = |about: std::fs::Metadata| about.is_file() && about.len() <= MAX_UNCHANGED_BYTES as u64;
        if paths::role(&name) == FileRole::Credentials
            && file.path().metadata().is_ok_and(is_small)
            && let Ok(text) = std::fs::read_to_string(file.path())
        {
            redact::learn(redact::values_in(&name, &text));
        }
    }
}
