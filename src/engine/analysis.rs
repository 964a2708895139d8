//! Everything that can be learnt about a change without a model.

use rayon::prelude::*;
use tokio_util::sync::CancellationToken;

use crate::checks::{self, Hit};
use crate::config::RepositoryConfig;
use crate::error::{Error, Result};
use crate::git::{Content, Entry, LineKind, Renames, Snapshot};
use crate::review::{Axis, Change, ChangedFile, FileRole, Side};
use crate::{graph, paths};

pub struct Analysis {
    pub change: Change,
    pub hits: Vec<Hit>,
}

pub fn cancelled() -> Error {
    Error::new("the review was cancelled", "Run it again to go on.")
}

pub fn analyse(snapshot: &Snapshot, cancel: &CancellationToken) -> Result<Analysis> {
    let entries = snapshot.entries(Renames::Find)?;
    let marked = snapshot.marked_generated(&entries.iter().map(|entry| entry.path.as_str()).collect::<Vec<_>>())?;
    let examine = |entry: &Entry| -> Result<(ChangedFile, Vec<Hit>, Option<Axis>)> {
        if cancel.is_cancelled() {
            return Err(cancelled());
        }
        let diff = snapshot.diff(entry)?;
        let file = ChangedFile {
            path: entry.path.clone(),
            old_path: entry.old_path.clone(),
            status: entry.status(),
            role: role(entry, marked.contains(&entry.path)),
            added: diff.count(LineKind::Added),
            removed: diff.count(LineKind::Removed),
            notes: diff.notes.clone(),
            parts: diff.parts(),
        };
        Ok((file, checks::check_file(entry, &diff), checks::api_contract(entry, &diff)))
    };
    let examined: Vec<_> = entries.par_iter().map(examine).collect::<Result<_>>()?;
    let (files, hits, axes): (Vec<_>, Vec<_>, Vec<_>) = examined.into_iter().collect();
    let cohorts = graph::cohorts_by_path(files.iter().map(|file| (file.path.as_str(), file.role.is_folded())));
    let measured = axes.into_iter().flatten().take(1).collect();
    Ok(Analysis { change: Change { files, cohorts, measured }, hits: hits.concat() })
}

fn role(entry: &Entry, is_marked_generated: bool) -> FileRole {
    match (paths::role(entry.base_path()), paths::role(&entry.path)) {
        // Renaming a key file does not make its content fit for a model.
        (FileRole::Credentials, _) => FileRole::Credentials,
        (_, FileRole::Source) if is_marked_generated => FileRole::Generated,
        (_, role) => role,
    }
}

/// The repository's settings as the base commit has them. The change itself has no say.
pub fn repository_config(snapshot: &Snapshot) -> Result<RepositoryConfig> {
    match snapshot.read(Side::Left, RepositoryConfig::FILE)? {
        None => Ok(RepositoryConfig::default()),
        Some(Content::Text(bytes)) => RepositoryConfig::parse(&String::from_utf8_lossy(&bytes)),
        Some(_) => Err(Error::new(format!("{} is not UTF-8 text", RepositoryConfig::FILE), "Save it again as UTF-8.")),
    }
}
