//! `Cargo.lock`, versions 1 to 4.

use std::collections::HashMap;

use super::lock::{Lock, Package};
use super::source::Source;
use crate::text::tree::Tree;

const NPM_REGISTRIES: [&str; 2] = ["github.com/rust-lang/crates.io-index", "index.crates.io"];

pub fn parse(text: &str) -> Result<Lock, String> {
    let tree = Tree::from_toml(text)?;
    let mut lock = Lock::default();
    lock.read_top_level(&tree, "package root metadata", "version patch");
    // Version 1 keeps the checksums in a table of their own.
    let mut checksums: HashMap<&str, &Tree> =
        tree.fields_of("metadata").iter().map(|(key, value)| (key.as_str(), value)).collect();
    for fields in tree.items_of("package").iter().chain(tree.get("root")) {
        let mut package = Package::named_in(fields)?;
        package.source_line = fields.line_of("source");
        let source = fields.text_of("source").unwrap_or_default();
        match source.split_once('+') {
            Some(("git", address)) => package.set_git(address),
            Some(("registry" | "sparse", address)) => {
                let registry = Source::url(address).or_public(&NPM_REGISTRIES);
                package.source = Source::exact(registry.address);
            }
            _ if source.is_empty() => package.source = Source::local(""),
            _ => package.source = Source::exact(source.to_owned()),
        }
        let key = format!("checksum {} {} ({source})", package.release.name, package.release.version);
        if let Some(checksum) = fields.get("checksum").or_else(|| checksums.remove(key.as_str())) {
            package.add_hash("", "sha256", &checksum.to_string(), checksum.line);
        }
        lock.add(package, fields, "name version source checksum dependencies replace");
    }
    for (key, value) in checksums {
        lock.add_setting(key, value);
    }
    Ok(lock)
}
