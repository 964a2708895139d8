//! Some paths of a change. Both commits stay whole, so the checks and the seats still see the real code around them.

use std::path::Path;

use super::Snapshot;
use crate::error::{Error, Result};

/// What was typed in `folder`, as git pathspecs from the repository's root. Sorted, so that a part has one name.
pub fn pathspecs(typed: &[String], folder: &Path, workdir: Option<&Path>) -> Result<Vec<String>> {
    let root = workdir.and_then(|workdir| workdir.canonicalize().ok());
    let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    let from_root = |path: &str| {
        let below = match &root {
            Some(root) => folder.join(path).strip_prefix(root).ok()?.to_owned(),
            None => path.into(),
        };
        let plain = crate::paths::join("", &below.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))?;
        Some(if plain.is_empty() { ".".to_owned() } else { plain })
    };
    let mut pathspecs = Vec::new();
    for path in typed {
        let pathspec = match path.strip_prefix(":!").or(path.strip_prefix(":^")) {
            Some(excluded) => from_root(excluded).map(|excluded| format!(":!{excluded}")),
            None if path.starts_with(':') => Some(path.clone()),
            None => from_root(path),
        };
        let outside = || Error::new(format!("{path} is outside the repository"), "Name a path inside it.");
        pathspecs.push(pathspec.ok_or_else(outside)?);
    }
    pathspecs.sort();
    pathspecs.dedup();
    Ok(pathspecs)
}

impl Snapshot {
    /// The same commits, of whose changed files only those that match are listed.
    pub fn only(&self, pathspecs: Vec<String>) -> Self {
        let mut part = self.clone();
        part.pathspecs = pathspecs.into();
        part
    }

    /// With every changed file.
    pub fn unnarrowed(&self) -> Self {
        self.only(Vec::new())
    }
}
