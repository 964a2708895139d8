//! `uv.lock` and `poetry.lock`.

use std::collections::{BTreeSet, HashMap};

use super::lock::{Lock, Package};
use super::source::Source;
use crate::text::tree::Tree;

const NPM_REGISTRIES: [&str; 2] = ["pypi.org/simple", "pypi.python.org/simple"];
const REGISTRY_FILES: &str = "files.pythonhosted.org";

const UV_SETTINGS: &str = "version revision requires-python resolution-markers supported-markers required-markers \
    conflicts options manifest";
const UV_FIELDS: &str = "name version source sdist wheels dependencies optional-dependencies dev-dependencies \
    dependency-groups resolution-markers metadata";
const POETRY_FIELDS: &str = "name version description category optional python-versions groups markers marker files \
    develop dependencies extras source";

/// Python treats runs of `-`, `_` and `.` in a name as one, in any case.
pub fn normalized(name: &str) -> String {
    let words: Vec<&str> = name.split(['-', '_', '.']).filter(|word| !word.is_empty()).collect();
    words.join("-").to_lowercase()
}

fn add_file(package: &mut Package, name: &str, file: &Tree) {
    let (algorithm, value) = file.text_of("hash").and_then(|hash| hash.split_once(':')).unwrap_or_default();
    package.add_hash(name, algorithm, value, file.line_of("hash"));
}

pub fn parse_uv(text: &str) -> Result<Lock, String> {
    let tree = Tree::from_toml(text)?;
    let mut lock = Lock::default();
    lock.read_top_level(&tree, "package", UV_SETTINGS);
    for fields in tree.items_of("package") {
        let mut package = Package::named_in(fields)?;
        package.source_line = fields.line_of("source");
        if let Some(source) = fields.get("source") {
            lock.expect_fields("a source", source, "registry git url subdirectory path directory editable virtual");
            if let Some(registry) = source.text_of("registry") {
                package.source = Source::url(registry).or_public(&NPM_REGISTRIES);
            } else if let Some(address) = source.text_of("git") {
                package.set_git(address);
            } else if let Some(address) = source.text_of("url") {
                package.source = Source::download(address, &package.release.version);
            } else if let Some((_, path)) = source.fields().first() {
                package.source = Source::local(&path.to_string());
            }
        }
        read_uv_files(&mut lock, &mut package, fields);
        lock.add(package, fields, UV_FIELDS);
    }
    Ok(lock)
}

/// uv downloads from each file's own address, whatever the source says, so an unusual one is part of the source.
fn read_uv_files(lock: &mut Lock, package: &mut Package, fields: &Tree) {
    let own_name = normalized(&package.release.name) + "-";
    let usual_host = if package.source == Source::default() { REGISTRY_FILES } else { &package.source.origin.clone() };
    let mut elsewhere = BTreeSet::new();
    for file in fields.get("sdist").into_iter().chain(fields.items_of("wheels")) {
        lock.expect_fields("a file", file, "url path filename hash size upload-time upload_time zstd");
        let download = file.text_of("url").map(Source::url);
        let path = download.as_ref().map(|download| download.address.as_str());
        let path = path.or(file.text_of("path")).or(file.text_of("filename")).unwrap_or_default();
        let name = path.rsplit('/').next().unwrap_or_default();
        add_file(package, name, file);

        let is_own = normalized(name).strip_prefix(&own_name).is_some_and(|rest| rest.starts_with(char::is_numeric));
        let unusual = match download {
            Some(download) if download.origin != usual_host => download.origin,
            Some(download) if !is_own && usual_host == REGISTRY_FILES => download.address,
            _ => continue,
        };
        if elsewhere.is_empty() {
            package.source_line = file.line;
        }
        elsewhere.insert(unusual);
    }
    if !elsewhere.is_empty() {
        let hosts = Vec::from_iter(elsewhere).join(", ");
        package.source = Source::exact(format!("{hosts} (listed by {})", package.source));
    }
}

pub fn parse_poetry(text: &str) -> Result<Lock, String> {
    let tree = Tree::from_toml(text)?;
    let metadata = tree.get("metadata").ok_or("it has no `[metadata]`")?;
    let mut lock = Lock::default();
    lock.read_top_level(&tree, "package metadata", "extras");
    lock.read_top_level(metadata, "files", "lock-version python-versions content-hash");
    // Before version 2, the files were in a table of their own.
    let listed_apart: HashMap<String, &Tree> =
        metadata.fields_of("files").iter().map(|(name, files)| (normalized(name), files)).collect();
    for fields in tree.items_of("package") {
        let mut package = Package::named_in(fields)?;
        package.release.name = normalized(&package.release.name);
        if let Some(source) = fields.get("source") {
            lock.expect_fields("a source", source, "type url reference resolved_reference subdirectory");
            let address = source.text_of("url").unwrap_or_default();
            package.source_line = source.line_of("url");
            package.source = match source.text_of("type") {
                Some("git") => Source::git(address),
                Some("directory" | "file") => Source::local(address),
                Some("url") => Source::download(address, &package.release.version),
                _ => Source::url(address).or_public(&NPM_REGISTRIES),
            };
            if source.text_of("type") == Some("git") {
                let commit = source.text_of("resolved_reference").or(source.text_of("reference"));
                package.pin(commit.unwrap_or_default(), None, package.source_line);
            }
        }
        if let Some(files) = fields.get("files").or(listed_apart.get(&package.release.name).copied()) {
            lock.add_detail(&package.release, "files", files.to_string());
            for file in files.items() {
                lock.expect_fields("a file", file, "file hash");
                add_file(&mut package, file.text_of("file").unwrap_or_default(), file);
            }
        }
        lock.add(package, fields, POETRY_FIELDS);
    }
    Ok(lock)
}
