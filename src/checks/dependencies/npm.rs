//! `package-lock.json` and `npm-shrinkwrap.json`, versions 1 to 3.

use super::lock::{Lock, PROJECT, Package};
use super::source::{NPM_REGISTRIES, Source};
use crate::text::tree::{Tree, Value};

const FIELDS: &str = "name version resolved integrity link dev optional devOptional peer inBundle extraneous \
    hasInstallScript hasShrinkwrap bin license licenses engines os cpu libc funding deprecated workspaces overrides dependencies \
    devDependencies optionalDependencies peerDependencies peerDependenciesMeta bundleDependencies acceptDependencies";
const VERSION_1_FIELDS: &str =
    "version resolved integrity from bundled dev optional devOptional peer extraneous requires";

pub fn parse(text: &str) -> Result<Lock, String> {
    let tree = Tree::from_json(text)?;
    if !matches!(tree.text_of("lockfileVersion"), None | Some("1" | "2" | "3")) {
        return Err("its `lockfileVersion` is not 1, 2 or 3".to_owned());
    }
    let mut lock = Lock { records_scripts: tree.get("packages").is_some(), ..Lock::default() };
    lock.read_top_level(&tree, "packages dependencies", "name version lockfileVersion requires");
    for (place, fields) in tree.fields_of("packages") {
        let version = fields.text_of("version").unwrap_or_default();
        let mut package = match place.rsplit_once("node_modules/") {
            Some((_, name)) => Package::new(name, version, fields.line),
            None if place.is_empty() => Package::local(PROJECT, fields.line),
            None => Package { source: Source::local(""), ..Package::new(place, version, fields.line) },
        };
        if fields.text_of("link") == Some("true") {
            package.source = Source::local(fields.text_of("resolved").unwrap_or_default());
            package.source_line = fields.line_of("resolved");
        } else if !package.source.is_local || fields.get("resolved").is_some() {
            package.source_line = fields.line_of("resolved");
            locate(&mut package, fields.text_of("name"), fields.text_of("resolved"));
        }
        package.place.clone_from(place);
        package.add_integrity(fields);
        package.is_bundled = fields.text_of("inBundle") == Some("true");
        if fields.text_of("hasInstallScript").is_some_and(|flag| flag != "false") {
            package.script_line = Some(fields.line_of("hasInstallScript"));
        }
        lock.add_detail(&package.release, "location", place.clone());
        lock.add(package, fields, FIELDS);
    }
    // Version 2 lists everything twice, and old releases of npm install from this list.
    read_nested(&mut lock, "", &tree);
    Ok(lock)
}

fn read_nested(lock: &mut Lock, parent: &str, tree: &Tree) {
    for (name, fields) in tree.fields_of("dependencies") {
        let written = fields.text_of("version").unwrap_or_default();
        let alias = written.strip_prefix("npm:").and_then(|alias| alias.rsplit_once('@'));
        let is_address = alias.is_none() && written.contains([':', '/']);
        let version = if is_address { "" } else { alias.map_or(written, |(_, version)| version) };
        let mut package = Package::new(name, version, fields.line);
        package.source_line = fields.line_of(if is_address { "version" } else { "resolved" });
        let address = if is_address { Some(written) } else { fields.text_of("resolved") };
        locate(&mut package, alias.map(|(real_name, _)| real_name), address);
        package.place = format!("{parent}{name}/");
        package.add_integrity(fields);
        package.is_bundled = fields.text_of("bundled") == Some("true");
        read_nested(lock, &package.place, fields);

        lock.add_detail(&package.release, "location", package.place.clone());
        let own = fields.fields().iter().filter(|(field, _)| field != "dependencies").cloned().collect();
        lock.add(package, &Tree { line: fields.line, value: Value::Map(own) }, VERSION_1_FIELDS);
    }
}

/// Sets the source from the address that npm, pnpm or yarn resolved. `real_name` is given for an alias.
pub fn locate(package: &mut Package, real_name: Option<&str>, address: Option<&str>) {
    let name = real_name.unwrap_or(&package.release.name).to_owned();
    // Old releases of npm wrote `false` where they had no address.
    if let Some(address) = address.filter(|address| !["", "false"].contains(address)) {
        let repository = address.split('#').next().unwrap_or_default();
        let archive = address.strip_prefix("https://codeload.github.com/").and_then(|path| path.split_once("/tar.gz/"));
        if let Some(path) = address.strip_prefix("file:").or(address.strip_prefix("link:")) {
            package.source = Source::local(path);
        } else if let Some((repository, commit)) = archive.filter(|(_, commit)| !commit.contains('/')) {
            package.set_git(&format!("github:{repository}#{commit}"));
        } else if ["git", "ssh:", "bitbucket:"].iter().any(|start| address.starts_with(start))
            || repository.ends_with(".git")
        {
            package.set_git(address);
        } else {
            package.source = tarball(address, &name, &package.release.version);
        }
    }
    if name != package.release.name && package.release.revision.is_empty() && !package.source.is_local {
        package.source = std::mem::take(&mut package.source).under_alias(&name);
    }
}

/// The registry, if the address is where a registry keeps this very release.
fn tarball(address: &str, name: &str, version: &str) -> Source {
    let source = Source::url(address);
    let unscoped = name.rsplit('/').next().unwrap_or(name);
    let endings = [format!("/{name}/-/{unscoped}-{version}.tgz"), format!("/{name}/-/{name}-{version}.tgz")];
    let registry = endings.iter().find_map(|ending| source.address.strip_suffix(ending));
    // GitHub Packages ends the address in a digest.
    let registry = registry.or_else(|| Some(source.address.split_once(&format!("/download/{name}/{version}/"))?.0));
    match registry {
        Some(registry) if NPM_REGISTRIES.contains(&registry) => Source::default(),
        // Anyone can publish there, so the host alone says nothing about another package's file.
        _ if NPM_REGISTRIES.contains(&source.origin.as_str()) => Source::exact(source.address),
        Some(registry) => Source { address: registry.to_owned(), ..source.clone() },
        None => Source::download(address, version),
    }
}

/// The name in `name@range`, and the rest. The name may start with `@`.
pub fn split_name(descriptor: &str) -> Option<(&str, &str)> {
    let (at, _) = descriptor.match_indices('@').find(|(at, _)| *at > 0)?;
    Some((&descriptor[..at], &descriptor[at + 1..]))
}
