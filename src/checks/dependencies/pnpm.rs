//! `pnpm-lock.yaml`, versions 5 to 9.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::lock::{Lock, PROJECT, Package, Release};
use super::npm::locate;
use super::source::Source;
use crate::text::pattern;
use crate::text::tree::Tree;

const EDGES: [&str; 3] = ["dependencies", "devDependencies", "optionalDependencies"];
const LISTS: &str = "importers packages snapshots specifiers dependencies devDependencies optionalDependencies";
const SETTINGS: &str = "lockfileVersion settings overrides catalogs patchedDependencies packageExtensionsChecksum \
    pnpmfileChecksum neverBuiltDependencies onlyBuiltDependencies ignoredOptionalDependencies dependenciesMeta time";
const IMPORTER_FIELDS: &str = "specifiers dependencies devDependencies optionalDependencies dependenciesMeta \
    publishDirectory configDependencies packageManagerDependencies";
const FIELDS: &str = "resolution id name version engines cpu os libc deprecated hasBin prepare requiresBuild patched dev \
    optional dependencies optionalDependencies peerDependencies peerDependenciesMeta transitivePeerDependencies \
    bundledDependencies";

/// `/name/1.0.0_peer` in version 5, `/name@1.0.0(peer)` in 6 and `name@1.0.0` in 9.
static KEY: LazyLock<Regex> = LazyLock::new(|| pattern(r"^/?((?:@[^/]+/)?[^/@]+)(?:[/@](\d[^_(/]*)(?:[_(].*)?|@.+)$"));

/// The name, and the version if the package is from a registry.
fn split_key(key: &str) -> Option<(&str, Option<&str>)> {
    let groups = KEY.captures(key)?;
    Some((groups.get(1)?.as_str(), groups.get(2).map(|version| version.as_str())))
}

pub fn parse(text: &str) -> Result<Lock, String> {
    let mut lock = Lock::default();
    for tree in Tree::from_yaml(text)? {
        let version = tree.text_of("lockfileVersion").ok_or("it has no `lockfileVersion`")?;
        lock.records_scripts = version.starts_with(['5', '6']);
        lock.read_top_level(&tree, LISTS, SETTINGS);
        read_aliases(&mut lock, &tree);
        for field in EDGES.into_iter().chain(["specifiers"]) {
            if let Some(value) = tree.get(field) {
                let project = Package::local(PROJECT, value.line);
                lock.add_detail(&project.release, field, value.to_string());
                lock.packages.push(project);
            }
        }
        for (folder, fields) in tree.fields_of("importers") {
            read_aliases(&mut lock, fields);
            lock.add(
                Package::local(if folder == "." { PROJECT } else { folder }, fields.line),
                fields,
                IMPORTER_FIELDS,
            );
        }
        let mut releases: HashMap<&str, Release> = HashMap::new();
        for (key, fields) in tree.fields_of("packages") {
            let package = package(&mut lock, key, fields)?;
            releases.insert(key, package.release.clone());
            read_aliases(&mut lock, fields);
            lock.add(package, fields, FIELDS);
        }
        for (key, fields) in tree.fields_of("snapshots") {
            let release = releases.get(key.split('(').next().unwrap_or_default());
            let release = release.ok_or_else(|| format!("the snapshot at line {} has no package", fields.line))?;
            read_aliases(&mut lock, fields);
            lock.describe(release, fields, FIELDS);
        }
    }
    Ok(lock)
}

fn package(lock: &mut Lock, key: &str, fields: &Tree) -> Result<Package, String> {
    let malformed = || format!("the package at line {} has no name or no resolution", fields.line);
    let (name, version) = split_key(key).unzip();
    let name = if version.flatten().is_some() { name } else { fields.text_of("name").or(name) };
    let name = name.ok_or_else(malformed)?;
    let version = fields.text_of("version").or(version.flatten()).unwrap_or_default();
    let resolution = fields.get("resolution").ok_or_else(malformed)?;
    lock.expect_fields(name, resolution, "integrity tarball type repo commit path directory gitHosted");

    let mut package = Package { source_line: resolution.line, ..Package::new(name, version, fields.line) };
    match resolution.text_of("type") {
        None => locate(&mut package, fields.text_of("name"), resolution.text_of("tarball")),
        Some("directory") => package.source = Source::local(resolution.text_of("directory").unwrap_or_default()),
        Some(_) => {
            package.source = Source::git(resolution.text_of("repo").unwrap_or_default());
            package.pin(resolution.text_of("commit").unwrap_or_default(), None, resolution.line);
        }
    }
    package.add_integrity(resolution);
    let script = ["requiresBuild", "prepare"].into_iter().find(|field| fields.text_of(field) == Some("true"));
    package.script_line = script.map(|field| fields.line_of(field));
    Ok(package)
}

/// A dependency can point at a package of another name, which is then what its own name loads.
fn read_aliases(lock: &mut Lock, owner: &Tree) {
    for (name, edge) in EDGES.iter().flat_map(|field| owner.fields_of(field)) {
        let target = edge.text().or(edge.text_of("version")).unwrap_or_default();
        let is_version = target.split(['(', '_']).next().is_some_and(|version| !version.contains(['@', '/']));
        if !is_version
            && let Some((real_name, Some(version))) = split_key(target)
            && real_name != name
            && !real_name.contains(':')
        {
            let mut alias = Package::new(name, version, edge.line_of("version"));
            locate(&mut alias, Some(real_name), None);
            lock.packages.push(alias);
        }
    }
}
