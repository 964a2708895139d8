//! The short table that stands for a lock file's diff.

use std::collections::{BTreeMap, BTreeSet};

use super::lock::{Lock, Package, Release};
use crate::text::{count, name_some, prefix};

const MAX_ROWS: usize = 150;
const MAX_ROW_BYTES: usize = 400;
const MAX_NAME_COLUMN: usize = 32;

/// Package managers take these from the lock file and not from the package, and they decide what code runs.
const FIXED_FOR_A_RELEASE: [&str; 4] = ["bin", "autoload", "include-path", "target-dir"];

pub fn by_name(lock: &Lock) -> BTreeMap<&str, Vec<&Package>> {
    let mut packages: BTreeMap<&str, Vec<&Package>> = BTreeMap::new();
    for package in &lock.packages {
        packages.entry(&package.release.name).or_default().push(package);
    }
    packages
}

/// How the table tells one copy of a package from another.
fn labels(packages: Option<&Vec<&Package>>) -> BTreeSet<(Release, String)> {
    let label = |package: &&Package| {
        let mut label = package.release.label();
        if !package.source.address.is_empty() {
            label = format!("{label} from {}", package.source).trim_start().to_owned();
        }
        (package.release.clone(), label)
    };
    packages.into_iter().flatten().map(label).collect()
}

pub fn rows(old: &Lock, new: &Lock) -> Result<Vec<String>, String> {
    let before = by_name(old);
    let after = by_name(new);
    let mut changed = Vec::new();
    let mut added = Vec::new();
    let mut removed = Vec::new();
    for name in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
        let were = labels(before.get(name));
        let are = labels(after.get(name));
        let gone: Vec<&str> = were.difference(&are).map(|(_, label)| label.as_str()).collect();
        let come: Vec<&str> = are.difference(&were).map(|(_, label)| label.as_str()).collect();
        let has_script = after.get(name).into_iter().flatten().any(|package| package.script_line.is_some());
        let note = if has_script { ", runs an install script" } else { "" };
        match (gone.is_empty(), come.is_empty()) {
            (true, true) => {}
            (true, false) => added.push(('+', *name, format!("{}{note}", come.join(", ")))),
            (false, true) => removed.push(('-', *name, gone.join(", "))),
            (false, false) => changed.push(('~', *name, format!("{} → {}{note}", gone.join(", "), come.join(", ")))),
        }
    }
    let heading = format!("Packages: {} added, {} removed, {} changed", added.len(), removed.len(), changed.len());
    let packages = [changed, added, removed].concat();
    let width = packages.iter().map(|(_, name, _)| name.len()).max().unwrap_or(0).min(MAX_NAME_COLUMN);

    let mut rows = vec![heading];
    rows.extend(packages.iter().take(MAX_ROWS).map(|(sign, name, what)| format!("{sign} {name:width$}  {what}")));
    if packages.len() > MAX_ROWS {
        rows.push(format!("and {} more, checked like these", count(packages.len() - MAX_ROWS, "package")));
    }
    rows.extend(changed_details(old, new)?);
    if !old.packages.is_empty() && !new.packages.is_empty() {
        rows.extend(changed_settings(old, new));
    }
    Ok(rows.iter().map(|row| prefix(row.trim_end(), MAX_ROW_BYTES).replace(['\n', '\r'], " ")).collect())
}

/// One row for each field that changed in packages that kept their version.
fn changed_details(old: &Lock, new: &Lock) -> Result<Vec<String>, String> {
    let fetched: BTreeSet<&Release> =
        new.packages.iter().filter(|package| !package.source.is_local).map(|package| &package.release).collect();
    let is_same_format = old.records_scripts == new.records_scripts;
    let mut names: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (release, details) in &new.details {
        let Some(earlier) = old.details.get(release) else { continue };
        for (field, _) in details.symmetric_difference(earlier) {
            names.entry(field).or_default().insert(&release.name);
        }
        let mut new_fields = details.difference(earlier).map(|(field, _)| field.as_str());
        if let Some(field) = new_fields.find(|field| FIXED_FOR_A_RELEASE.contains(field))
            && is_same_format
            && fetched.contains(release)
        {
            return Err(format!("`{field}` of {} changed, and its version did not", release.name));
        }
    }
    let row = |(field, names): (&str, BTreeSet<&str>)| {
        format!("Same version, other `{field}`: {}", name_some(&Vec::from_iter(names), 6))
    };
    Ok(names.into_iter().map(row).collect())
}

fn changed_settings(old: &Lock, new: &Lock) -> Vec<String> {
    let mut rows = Vec::new();
    for name in old.settings.keys().chain(new.settings.keys()).collect::<BTreeSet<_>>() {
        let [before, after] = [old, new].map(|lock| lock.settings.get(name).map_or("none", |value| value.trim()));
        if before != after && name.ends_with("hash") {
            rows.push(format!("Setting `{name}` changed"));
        } else if before != after {
            rows.push(format!("Setting `{name}`: {} → {after}", prefix(before, MAX_ROW_BYTES / 3)));
        }
    }
    rows
}
