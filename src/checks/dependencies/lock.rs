//! What every lock file is read into.

use std::collections::{BTreeMap, BTreeSet};

use super::source::Source;
use crate::text::short_sha;
use crate::text::tree::{Tree, Value};

/// Stands for the project that owns the lock file, where the file gives it no name.
pub const PROJECT: &str = "(this project)";

/// One version of one package.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release {
    pub name: String,
    pub version: String,
    /// The commit, for a package that follows a git branch.
    pub revision: String,
}

impl Release {
    pub fn label(&self) -> String {
        match self.revision.as_str() {
            "" => self.version.clone(),
            revision => format!("{}#{}", self.version, short_sha(revision)),
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Hash {
    /// Which of the package's files it is for, if there are several.
    pub file: String,
    pub algorithm: String,
    pub value: String,
    pub line: u32,
}

#[derive(Debug, Clone, Default)]
pub struct Package {
    pub release: Release,
    /// Where it is installed, if one release can be listed several times.
    pub place: String,
    pub source: Source,
    /// Where the source is given, or else where the package is.
    pub source_line: u32,
    pub hashes: Vec<Hash>,
    /// The line that says that it runs code when it is installed.
    pub script_line: Option<u32>,
    /// It comes inside another package, whose hash covers it.
    pub is_bundled: bool,
}

impl Package {
    pub fn new(name: &str, version: &str, line: u32) -> Self {
        let release = Release { name: name.to_owned(), version: version.to_owned(), revision: String::new() };
        Self { release, source_line: line, ..Self::default() }
    }

    /// From a table that has a `name` and a `version`.
    pub fn named_in(tree: &Tree) -> Result<Self, String> {
        let name = tree.text_of("name").ok_or_else(|| format!("the package at line {} has no name", tree.line))?;
        Ok(Self::new(name, tree.text_of("version").unwrap_or_default(), tree.line_of("name")))
    }

    pub fn local(name: &str, line: u32) -> Self {
        Self { source: Source::local(""), ..Self::new(name, "", line) }
    }

    pub fn add_hash(&mut self, file: &str, algorithm: &str, value: &str, line: u32) {
        self.hashes.push(Hash {
            file: file.to_owned(),
            algorithm: algorithm.to_owned(),
            value: value.to_owned(),
            line,
        });
    }

    /// Takes the hashes in `integrity`, which are written as `sha512-… sha1-…`.
    pub fn add_integrity(&mut self, tree: &Tree) {
        for hash in tree.text_of("integrity").unwrap_or_default().split_whitespace() {
            let (algorithm, value) = hash.split_once('-').unwrap_or(("", hash));
            self.add_hash("", algorithm, value, tree.line_of("integrity"));
        }
    }

    /// A branch moves on in any upgrade. A tag should not, so its commit counts as a hash.
    pub fn pin(&mut self, commit: &str, tag: Option<&str>, line: u32) {
        tag.unwrap_or(commit).clone_into(&mut self.release.revision);
        if tag.is_some() {
            self.add_hash("commit", "git", commit, line);
        }
    }

    /// Sets the source from a git address that ends in `#commit`, perhaps after `?tag=…`.
    pub fn set_git(&mut self, address: &str) {
        let (address, commit) = address.split_once('#').unwrap_or((address, ""));
        let (address, query) = address.split_once('?').unwrap_or((address, ""));
        let tag = query.split('&').find_map(|pair| pair.strip_prefix("tag="));
        self.source = Source::git(address);
        self.pin(commit.trim_start_matches("commit="), tag, self.source_line);
    }
}

#[derive(Debug, Default)]
pub struct Lock {
    pub packages: Vec<Package>,
    /// Everything that the file says about each release, as fields and their values.
    pub details: BTreeMap<Release, BTreeSet<(String, String)>>,
    /// What it says about the installation as a whole.
    pub settings: BTreeMap<String, String>,
    /// Fields whose meaning is not known here, with their values.
    pub unknown: BTreeSet<(String, String)>,
    /// Whether this version of the format says which packages have install scripts.
    pub records_scripts: bool,
}

impl Lock {
    /// `known` lists, with spaces between them, the fields that `tree` may have.
    pub fn add(&mut self, package: Package, tree: &Tree, known: &str) {
        self.describe(&package.release, tree, known);
        self.packages.push(package);
    }

    pub fn describe(&mut self, release: &Release, tree: &Tree, known: &str) {
        self.expect_fields(&release.name, tree, known);
        for (field, value) in tree.fields() {
            self.add_detail(release, field, value.to_string());
        }
    }

    pub fn add_detail(&mut self, release: &Release, field: &str, value: String) {
        self.details.entry(release.clone()).or_default().insert((field.to_owned(), value));
    }

    pub fn expect_fields(&mut self, owner: &str, tree: &Tree, known: &str) {
        if !matches!(tree.value, Value::Map(_)) {
            self.unknown.insert((format!("the value of {owner}"), tree.to_string()));
        }
        for (field, value) in tree.fields() {
            if !known.split(' ').any(|name| name == field) {
                self.unknown.insert((format!("`{field}` of {owner}"), value.to_string()));
            }
        }
    }

    /// Sorts the top level of a file: `lists` hold its packages, and `settings` are shown when they change.
    pub fn read_top_level(&mut self, tree: &Tree, lists: &str, settings: &str) {
        self.expect_fields("the file", tree, &format!("{lists} {settings}"));
        for (field, value) in tree.fields() {
            if settings.split(' ').any(|name| name == field) {
                self.add_setting(field, value);
            } else if value.text().is_some_and(|text| !text.is_empty()) {
                self.unknown.insert((format!("`{field}` of the file"), value.to_string()));
            }
        }
    }

    pub fn add_setting(&mut self, name: &str, tree: &Tree) {
        if let Value::Map(fields) = &tree.value {
            for (field, value) in fields {
                self.add_setting(&format!("{name}.{field}"), value);
            }
        } else {
            self.settings.entry(name.to_owned()).or_default().push_str(&tree.to_string());
        }
    }
}
