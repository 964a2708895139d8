//! Which files of the commit a path in a tool's report may mean. The tool may have run in a subfolder, or elsewhere.

use std::collections::{HashMap, HashSet};

use crate::paths;

/// Where the tool's paths start: what to take off the front of one, and which folder to put there instead.
pub type Origin = (String, String);

pub struct Candidate<'a> {
    pub file: &'a str,
    pub origin: Origin,
}

pub struct Files<'a> {
    all: HashSet<&'a str>,
    /// The files in subfolders, by each way in which their path ends.
    by_ending: HashMap<&'a str, Vec<&'a str>>,
    /// The clone's own folder, as written and with links resolved.
    roots: Vec<String>,
    /// The folder in which the person says that the tool ran.
    folder: Option<String>,
}

/// `path` without its first folder, without its first two, and so on.
fn endings(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(slash, _)| &path[slash + 1..])
}

impl<'a> Files<'a> {
    pub fn new(files: &'a [String], roots: Vec<String>, folder: Option<String>) -> Self {
        let mut by_ending: HashMap<&str, Vec<&str>> = HashMap::new();
        for file in files {
            for ending in endings(file) {
                by_ending.entry(ending).or_default().push(file);
            }
        }
        Self { all: files.iter().map(String::as_str).collect(), by_ending, roots, folder }
    }

    /// The plainest reading comes first, if it names a file: that of a path from the repository's root.
    pub fn candidates(&self, written: &str) -> Vec<Candidate<'a>> {
        let written = written.replace('\\', "/");
        if !written.starts_with('/') && !written.contains(":/") {
            return self.for_relative(&written);
        }
        let Some(path) = paths::join("", &written) else { return Vec::new() };
        let below = |root: &String| path.strip_prefix(paths::join("", root)?.as_str())?.strip_prefix('/');
        if let Some(inside) = self.roots.iter().find_map(below) {
            return Vec::from_iter(self.exactly("", inside));
        }
        let mut whole_and_endings = [path.as_str()].into_iter().chain(endings(&path));
        let cut = |ending: &str| &path[..path.len() - ending.len()];
        if let Some(folder) = &self.folder {
            let below_folder = |ending: &str| self.exactly(cut(ending), &paths::join(folder, ending)?);
            return Vec::from_iter(whole_and_endings.find_map(below_folder));
        }
        let mut found = Vec::from_iter(whole_and_endings.find_map(|ending| self.exactly(cut(ending), ending)));
        // A project often has a package of its own name, so `/ci/shop/app.py` may be `app.py` as well as `shop/app.py`.
        if let Some((first, rest)) = found.first().and_then(|longest| longest.file.split_once('/'))
            && self.roots.iter().any(|root| paths::split(root.trim_end_matches('/')).1 == first)
        {
            found.extend(self.exactly(cut(rest), rest));
        }
        // A container sees the folder that it was given as `/src` or the like.
        for ending in [path.as_str()].into_iter().chain(endings(&path).take(1)) {
            let known: HashSet<&str> = found.iter().map(|candidate| candidate.file).collect();
            found.extend(self.in_subfolders(cut(ending), ending).filter(|candidate| !known.contains(candidate.file)));
        }
        found
    }

    fn for_relative(&self, written: &str) -> Vec<Candidate<'a>> {
        if let Some(folder) = &self.folder {
            return Vec::from_iter(paths::join(folder, written).and_then(|path| self.exactly("", &path)));
        }
        let Some(path) = paths::join("", written.trim_start_matches("./").trim_start_matches("../")) else {
            return Vec::new();
        };
        self.exactly("", &path).into_iter().chain(self.in_subfolders("", &path)).collect()
    }

    fn exactly(&self, cut: &str, path: &str) -> Option<Candidate<'a>> {
        Some(Candidate { file: self.all.get(path)?, origin: (cut.to_owned(), String::new()) })
    }

    fn in_subfolders(&self, cut: &str, ending: &str) -> impl Iterator<Item = Candidate<'a>> {
        let files = self.by_ending.get(ending).into_iter().flatten();
        files
            .map(move |file| Candidate { file, origin: (cut.to_owned(), file[..file.len() - ending.len()].to_owned()) })
    }
}
