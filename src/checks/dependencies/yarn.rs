//! `yarn.lock`, in the classic format and in the YAML of yarn 2 and later.

use std::collections::BTreeMap;
use std::iter::Peekable;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;

use super::lock::{Lock, Package};
use super::npm::{locate, split_name};
use super::source::Source;
use crate::text::pattern;
use crate::text::tree::Tree;

const CLASSIC_FIELDS: &str = "name version uid resolved integrity dependencies optionalDependencies";
const BERRY_FIELDS: &str = "version resolution checksum languageName linkType conditions bin dependencies \
    dependenciesMeta peerDependencies peerDependenciesMeta";

static CLASSIC_LINE: LazyLock<Regex> = LazyLock::new(|| {
    let word = r#"(?:"[^"\\]*"|[^\s",]+)"#;
    pattern(&format!("^( {{0,4}})(?:({word}(?:, {word})*):|({word}) ({word}))$"))
});

pub fn parse(text: &str) -> Result<Lock, String> {
    if text.lines().any(|line| line.starts_with("__metadata:")) { parse_berry(text) } else { parse_classic(text) }
}

/// The names that an entry serves, each with one of the ranges that ask for it.
fn names<'a>(key: &'a str, fields: &Tree) -> Result<BTreeMap<&'a str, &'a str>, String> {
    if fields.text_of("version").is_none() {
        return Err(format!("the entry at line {} has no version", fields.line));
    }
    Ok(key.split(", ").map(|descriptor| split_name(descriptor).unwrap_or((descriptor, ""))).collect())
}

fn parse_classic(text: &str) -> Result<Lock, String> {
    let lines = (1..).zip(text.lines().map(str::trim_end));
    let mut lines = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')).peekable();
    let mut lock = Lock::default();
    for (key, fields) in classic_block(&mut lines, 1, 0)?.fields() {
        for (name, range) in names(key, fields)? {
            let mut package = Package::new(name, fields.text_of("version").unwrap_or_default(), fields.line);
            let alias = range.strip_prefix("npm:").map(|alias| split_name(alias).map_or(alias, |(name, _)| name));
            let is_local = range.starts_with("file:") || range.starts_with("link:");
            let address = fields.text_of("resolved").or(is_local.then_some(range));
            package.source_line = fields.line_of("resolved");
            locate(&mut package, alias, address);
            package.add_integrity(fields);
            let digest = address.and_then(|address| address.split_once('#'));
            if let Some((_, sha1)) = digest
                && package.release.revision.is_empty()
            {
                package.add_hash("", "sha1 in hex", sha1, package.source_line);
            }
            lock.add_detail(&package.release, "ranges", key.clone());
            lock.add(package, fields, CLASSIC_FIELDS);
        }
    }
    Ok(lock)
}

fn classic_block<'a>(
    lines: &mut Peekable<impl Iterator<Item = (u32, &'a str)>>,
    start: u32,
    indent: usize,
) -> Result<Tree, String> {
    let mut fields = Vec::new();
    while let Some((number, line)) = lines.next_if(|(_, line)| line.len() - line.trim_start().len() >= indent) {
        let groups = CLASSIC_LINE.captures(line).filter(|groups| groups[1].len() == indent);
        let groups = groups.ok_or_else(|| format!("line {number} is not in yarn's format"))?;
        fields.push(match groups.get(2) {
            Some(key) => (key.as_str().replace('"', ""), classic_block(lines, number, indent + 2)?),
            None => (groups[3].replace('"', ""), Tree::scalar(number, groups[4].trim_matches('"'))),
        });
    }
    Tree::map(start, fields)
}

fn parse_berry(text: &str) -> Result<Lock, String> {
    let [tree] = &Tree::from_yaml(text)?[..] else { return Err("it is not one YAML document".to_owned()) };
    let mut lock = Lock::default();
    // Every checksum changes when a release of yarn packs its cache in another way.
    let cache_key = tree.get("__metadata").and_then(|metadata| metadata.text_of("cacheKey")).unwrap_or_default();
    for (key, fields) in tree.fields() {
        if key == "__metadata" {
            lock.add_setting("metadata", fields);
            continue;
        }
        let resolution = fields.text_of("resolution").and_then(split_name);
        let (real_name, reference) =
            resolution.ok_or_else(|| format!("the entry at line {} has no resolution", fields.line))?;
        for (name, range) in names(key, fields)? {
            let mut package = Package::new(name, fields.text_of("version").unwrap_or_default(), fields.line);
            package.source_line = fields.line_of("resolution");
            if range.starts_with("patch:") {
                package.release.name.push_str(" (patched)");
            }
            locate_berry(&mut package, real_name, reference);
            if let Some(checksum) = fields.text_of("checksum") {
                let value = checksum.rsplit('/').next().unwrap_or_default();
                package.add_hash("", &format!("cache {cache_key}"), value, fields.line_of("checksum"));
            }
            lock.add_detail(&package.release, "ranges", key.clone());
            lock.add(package, fields, BERRY_FIELDS);
        }
    }
    Ok(lock)
}

fn locate_berry(package: &mut Package, real_name: &str, reference: &str) {
    let (reference, parameters) = reference.split_once("::").unwrap_or((reference, ""));
    let (protocol, rest) = reference.split_once(':').unwrap_or_default();
    match protocol {
        "npm" => {
            let archive = parameters.split('&').find_map(|pair| pair.strip_prefix("__archiveUrl="));
            let archive = archive.map(|address| percent_decode_str(address).decode_utf8_lossy());
            rest.clone_into(&mut package.release.version);
            locate(package, Some(real_name), archive.as_deref());
        }
        // What is patched has an entry of its own, which says where it comes from.
        "patch" => package.source = Source::local(rest.split_once('#').unwrap_or_default().1),
        "workspace" | "portal" | "link" | "file" => package.source = Source::local(rest),
        _ if reference.contains("#commit=") => package.set_git(reference),
        _ => locate(package, Some(real_name), Some(reference)),
    }
}
