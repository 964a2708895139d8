//! The change under review, as far as the rules need to know it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Axis;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum FileStatus {
    Added,
    Modified,
    Deleted,
    Renamed,
}

/// What kind of file it is, which decides who must read it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum FileRole {
    Source,
    Lock,
    /// Generated or vendored.
    Generated,
    Image,
    /// A `.env` or key file.
    Credentials,
}

impl FileRole {
    /// Whether it belongs in the last, folded cohort.
    pub fn is_folded(self) -> bool {
        matches!(self, Self::Lock | Self::Generated)
    }
}

/// Names one hunk by its content, or the whole change to a file that has no hunks.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct PartKey(pub String);

/// A set of parts, by file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Parts(BTreeMap<String, BTreeSet<PartKey>>);

impl Parts {
    pub fn contains(&self, path: &str, part: &PartKey) -> bool {
        self.0.get(path).is_some_and(|parts| parts.contains(part))
    }

    pub fn has_file(&self, path: &str) -> bool {
        self.0.contains_key(path)
    }

    pub fn covers(&self, file: &ChangedFile) -> bool {
        file.parts.iter().all(|part| self.contains(&file.path, part))
    }

    pub fn add(&mut self, path: &str, parts: impl IntoIterator<Item = PartKey>) {
        self.0.entry(path.to_owned()).or_default().extend(parts);
    }

    pub fn merge(&mut self, other: &Self) {
        for (path, parts) in other.0.iter() {
            self.add(path, parts.iter().cloned());
        }
    }

    /// Takes a file's parts out of the set.
    pub fn remove(&mut self, path: &str) -> BTreeSet<PartKey> {
        self.0.remove(path).unwrap_or_default()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ChangedFile {
    pub path: String,
    pub old_path: Option<String>,
    pub status: FileStatus,
    pub role: FileRole,
    pub added: u32,
    pub removed: u32,
    /// What the lines alone do not show: "binary", "now executable", "LF → CRLF".
    pub notes: Vec<String>,
    /// Never empty.
    pub parts: Vec<PartKey>,
    /// Its content is what its name says: a lock file compared by package, or an image that decodes.
    #[serde(default)]
    pub is_examined: bool,
    #[serde(default)]
    pub is_binary: bool,
}

impl ChangedFile {
    /// Whether seats get it as a table of packages.
    pub fn is_compared(&self) -> bool {
        self.role == FileRole::Lock && self.is_examined
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Grouping {
    Graph,
    Paths,
}

/// Files that belong together, in the order in which to read them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cohort {
    pub key: String,
    pub title: String,
    pub grouping: Grouping,
    pub blast_radius: u32,
    /// Lock, generated and vendored files, whose lines are not sent to models.
    pub folded: bool,
    pub steps: Vec<Step>,
    /// Changed signatures, callers outside the diff, untested code.
    pub insights: Vec<String>,
}

impl Cohort {
    /// Whether a step only repeats the mechanical edit that the first one shows.
    pub fn is_repeat(&self, step: usize) -> bool {
        step > 0 && self.is_mechanical() && self.steps[step].is_mechanical
    }

    pub fn is_mechanical(&self) -> bool {
        self.steps.first().is_some_and(|step| step.is_mechanical)
    }

    pub fn mechanical_paths(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().filter(|step| step.is_mechanical).map(|step| step.path.as_str())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub path: String,
    /// Why the file comes here.
    pub reason: String,
    /// The edges of the cohort's diagram, the strongest first.
    pub uses: Vec<Use>,
    /// The file holds nothing but its cohort's mechanical edit.
    #[serde(default)]
    pub is_mechanical: bool,
}

/// One file's use of another in its cohort.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Use {
    /// The position of the file that is used.
    pub step: usize,
    pub names: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// Sorted by path.
    pub files: Vec<ChangedFile>,
    pub cohorts: Vec<Cohort>,
    /// Axes computed from the code, each gated or not as its default says.
    pub measured: Vec<Axis>,
    /// What the analysis passed over, or wants pointed out.
    pub notices: Vec<String>,
}

impl Change {
    /// Gives each cohort the key of the earlier one that it shares most files with, so that keys outlive a push.
    pub fn inherit_keys(&mut self, earlier: &Self, renamed: impl Fn(&str) -> Option<String>) {
        let homes =
            earlier.cohorts.iter().flat_map(|cohort| cohort.steps.iter().map(move |step| (&step.path, &cohort.key)));
        let homes: BTreeMap<String, &String> =
            homes.map(|(path, key)| (renamed(path).unwrap_or_else(|| path.clone()), key)).collect();
        let mut shared: BTreeMap<(usize, &String), usize> = BTreeMap::new();
        for (index, cohort) in self.cohorts.iter().enumerate() {
            for key in cohort.steps.iter().filter_map(|step| homes.get(&step.path)) {
                *shared.entry((index, *key)).or_default() += 1;
            }
        }
        let mut claims: Vec<_> = shared.into_iter().collect();
        claims.sort_by_key(|(_, files)| std::cmp::Reverse(*files));
        let mut heirs: BTreeMap<usize, &String> = BTreeMap::new();
        let mut taken = BTreeSet::new();
        for ((index, key), _) in claims {
            if !heirs.contains_key(&index) && taken.insert(key) {
                heirs.insert(index, key);
            }
        }
        for (index, cohort) in self.cohorts.iter_mut().enumerate() {
            match heirs.get(&index) {
                Some(key) => cohort.key.clone_from(key),
                None if taken.contains(&cohort.key) => {
                    cohort.key = crate::text::digest(12, [&cohort.key, &cohort.steps[0].path])
                }
                None => {}
            }
        }
    }

    pub fn file(&self, path: &str) -> Option<&ChangedFile> {
        self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|index| &self.files[index])
    }
}
