//! Which module a file belongs to. A module's key is a path, joined by `/`.

use std::sync::LazyLock;

use regex::Regex;

use super::SourceFile;
use super::language::Family;
use super::tsconfig::{TsConfig, is_tsconfig};
use crate::paths;

/// A file that says where imports lead.
#[derive(Debug, Clone, PartialEq)]
pub enum Manifest {
    Package(Package),
    TsConfig(TsConfig),
}

impl Manifest {
    /// `read` gives the text of any file of the repository.
    pub fn read(path: &str, read: &impl Fn(&str) -> Option<String>) -> Option<Self> {
        if is_tsconfig(path) {
            return TsConfig::read(path, read).map(Self::TsConfig);
        }
        Package::read(path, &read(path)?).map(Self::Package)
    }
}

/// A manifest's name for the code in its folder.
#[derive(Debug, Clone, PartialEq)]
pub struct Package {
    pub(super) family: Family,
    pub(super) name: String,
    pub(super) folder: String,
}

fn manifest_family(path: &str) -> Option<Family> {
    match paths::split(path).1 {
        "Cargo.toml" => Some(Family::Rust),
        "go.mod" => Some(Family::Go),
        "package.json" => Some(Family::Script),
        name => is_tsconfig(name).then_some(Family::Script),
    }
}

/// Whether `path` names packages in a language that `is_wanted`.
pub fn is_manifest(path: &str, is_wanted: impl Fn(Family) -> bool) -> bool {
    manifest_family(path).is_some_and(is_wanted)
}

impl Package {
    fn read(path: &str, manifest: &str) -> Option<Self> {
        static NAME: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?m-u)(?:^module\s+"?|^name\s*=\s*"|"name"\s*:\s*")([\w@./-]+)"#).expect("a valid pattern")
        });
        let family = manifest_family(path)?;
        let name = NAME.captures(manifest)?.get(1)?.as_str();
        let name = if family == Family::Rust { name.replace('-', "_") } else { name.to_owned() };
        Some(Self { family, name, folder: paths::split(path).0.to_owned() })
    }
}

pub fn key_of(file: &SourceFile) -> &str {
    let (folder, name) = paths::split(&file.path);
    let without_extension = &file.path[..file.path.len() - name.len() + stem(name).len()];
    let or_folder = |index_names: &[&str]| if index_names.contains(&stem(name)) { folder } else { without_extension };
    match file.language.family {
        Family::Rust => or_folder(&["mod", "lib", "main"]),
        Family::Python => or_folder(&["__init__"]),
        Family::Script => or_folder(&["index"]),
        Family::Go => folder,
        Family::Java | Family::CSharp | Family::Php => file.namespace.as_deref().unwrap_or_default(),
        Family::C | Family::Ruby | Family::Swift => "",
    }
}

pub(super) fn stem(name: &str) -> &str {
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    stem.strip_suffix(".d").unwrap_or(stem)
}

/// `key`, then each key above it, down to the empty one.
pub fn ancestors(key: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(key), |key| (!key.is_empty()).then(|| paths::split(key).0))
}
