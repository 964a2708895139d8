//! A project's files, as far as working out its commands needs them.

use std::collections::BTreeSet;
use std::path::{Component, Path};

use serde_json::Value;

use crate::error::Result;
use crate::git::Snapshot;
use crate::paths;
use crate::review::Side;

/// How many folders down a part of the project may be, as `apps/web` is two.
const MAX_DEPTH: usize = 2;

type Reader<'a> = Box<dyn Fn(&str) -> Option<String> + 'a>;

pub struct Project<'a> {
    paths: BTreeSet<String>,
    read: Reader<'a>,
}

impl<'a> Project<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Result<Self> {
        let mut paths: BTreeSet<String> = snapshot.files(Side::Right, &[])?.into_iter().map(|(path, _)| path).collect();
        paths.retain(|path| {
            !path.contains("node_modules/")
                && Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
        });
        let read = |path: &str| Some(snapshot.text(Side::Right, path).ok()??.as_str().to_owned());
        Ok(Self { paths, read: Box::new(read) })
    }

    #[cfg(test)]
    pub fn with_files(files: &'a [(&str, &str)]) -> Self {
        let read = |path: &str| files.iter().find(|(own, _)| *own == path).map(|(_, text)| (*text).to_owned());
        Self { paths: files.iter().map(|(path, _)| (*path).to_owned()).collect(), read: Box::new(read) }
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.paths.iter().map(String::as_str)
    }

    pub fn has(&self, folder: &str, name: &str) -> bool {
        self.paths.contains(&path_in(folder, name))
    }

    /// Empty if there is no such text file.
    pub fn text(&self, folder: &str, name: &str) -> String {
        let text = (self.read)(&path_in(folder, name)).unwrap_or_default();
        text.trim_start_matches('\u{feff}').to_owned()
    }

    /// Null if it is missing or is not JSON.
    pub fn json(&self, folder: &str, name: &str) -> Value {
        serde_json::from_str(&self.text(folder, name)).unwrap_or_default()
    }

    /// The folders near the top that hold such a file, the shallowest first. Fixtures and vendored code are left out.
    pub fn folders_with(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<&str> {
        let is_near = |path: &&str| depth(path) <= MAX_DEPTH && !paths::is_test(path) && !paths::is_vendored(path);
        let found = self.paths().filter(is_near).map(paths::split).filter(|(_, name)| is_wanted(name));
        let mut folders: Vec<&str> = found.map(|(folder, _)| folder).collect();
        folders.sort_by_key(|folder| (depth(&path_in(folder, "file")), *folder));
        folders.dedup();
        folders
    }
}

pub fn depth(path: &str) -> usize {
    path.matches('/').count()
}

pub fn path_in(folder: &str, name: &str) -> String {
    paths::join(folder, name).unwrap_or_default()
}

pub fn is_inside(path: &str, folder: &str) -> bool {
    Path::new(path).starts_with(folder)
}

/// The command, as it is run from the project's root.
pub fn in_folder(folder: &str, command: &str) -> String {
    match folder {
        "" => command.to_owned(),
        _ => format!("(cd {} && {command})", shell_words::quote(&format!("./{folder}"))),
    }
}
