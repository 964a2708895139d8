//! What no ordinary upgrade does: change a source, change the hash of a release, or start to run a script.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::lock::{Hash, Lock, Package};
use super::source::Source;
use super::table::by_name;
use crate::checks::Diagnostic;
use crate::checks::diagnostic::bug;
use crate::git::{Entry, FileDiff};
use crate::review::{Category, Priority};
use crate::text::name_some;

/// More of one kind than this are reported as one finding.
const MAX_SEPARATE: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Concern {
    ChangedSource,
    NewSource,
    ChangedHash,
    DroppedHash,
    InstallScript,
}

struct Suspect<'a> {
    package: &'a Package,
    line: u32,
    /// What it came from before, if that has changed.
    earlier: Option<&'a Source>,
}

pub fn find(entry: &Entry, diff: &FileDiff, old: &Lock, new: &Lock) -> Vec<Diagnostic> {
    let before = by_name(old);
    let origins: HashSet<&str> =
        old.packages.iter().map(|package| package.source.origin.as_str()).chain([""]).collect();
    // Packages that move to one registry together are one finding.
    let mut found: BTreeMap<Concern, BTreeMap<String, Vec<Suspect>>> = BTreeMap::new();
    for package in &new.packages {
        let mut report = |concern, group: &str, line, earlier| {
            let suspects = found.entry(concern).or_default().entry(group.to_owned()).or_default();
            suspects.push(Suspect { package, line, earlier });
        };
        let name = &package.release.name;
        let namesakes = before.get(name.as_str()).map_or(&[][..], Vec::as_slice);
        if let Some(earlier) = changed_source(package, namesakes) {
            report(Concern::ChangedSource, &package.source.to_string(), package.source_line, Some(earlier));
        } else if namesakes.is_empty() && !origins.contains(package.source.origin.as_str()) {
            report(Concern::NewSource, &package.source.origin, package.source_line, None);
        } else if let Some((concern, line)) = changed_hash(package, namesakes) {
            report(concern, name, line, None);
        }
        let had_script = namesakes.iter().any(|earlier| earlier.script_line.is_some() || !old.records_scripts);
        if let Some(line) = package.script_line
            && !had_script
            && !package.source.is_local
        {
            report(Concern::InstallScript, name, line, None);
        }
    }

    // A first lock file has nothing to be compared with, so what it holds is worth a look but holds nothing up.
    let priority = if entry.old.is_some() { Priority::P1 } else { Priority::P2 };
    let shown: Vec<u32> = diff.lines().filter_map(|line| line.new).collect();
    let mut diagnostics = Vec::new();
    for (concern, groups) in found {
        let mut groups: Vec<Vec<Suspect>> = groups.into_values().collect();
        if groups.len() > MAX_SEPARATE {
            groups = vec![groups.into_iter().flatten().collect()];
        }
        for suspects in groups {
            // A line that was only removed has no number, and a forge takes comments only within the diff.
            let wanted = suspects[0].line;
            let line = shown.get(shown.partition_point(|line| *line < wanted)).copied().unwrap_or(wanted);
            let (rule, title, body) = describe(concern, &suspects);
            let finding = bug(priority, Category::Security, 0.8, title, body).at(&entry.path, line, line);
            diagnostics.push(Diagnostic::new(rule, &evidence(&suspects), finding));
        }
    }
    diagnostics
}

/// The copies that `package` succeeds: the one in its place, or else those of its version, or else all.
fn predecessors<'a>(package: &Package, namesakes: &[&'a Package]) -> Vec<&'a Package> {
    let matching = |is_wanted: &dyn Fn(&Package) -> bool| {
        Some(namesakes.iter().copied().filter(|earlier| is_wanted(earlier)).collect::<Vec<_>>())
            .filter(|found| !found.is_empty())
    };
    matching(&|earlier| earlier.release == package.release && earlier.place == package.place)
        .or_else(|| matching(&|earlier| earlier.release == package.release))
        .unwrap_or_else(|| namesakes.to_vec())
}

fn changed_source<'a>(package: &Package, namesakes: &[&'a Package]) -> Option<&'a Source> {
    let mut earlier = predecessors(package, namesakes);
    // A bundled copy is not fetched, so it has no source to keep.
    if package.is_bundled && package.source == Source::default() {
        return None;
    }
    if earlier.iter().any(|earlier| !earlier.is_bundled) {
        earlier.retain(|earlier| !earlier.is_bundled);
    }
    if earlier.iter().any(|earlier| package.source.continues(&earlier.source)) {
        return None;
    }
    earlier.first().map(|earlier| &earlier.source)
}

fn changed_hash(package: &Package, namesakes: &[&Package]) -> Option<(Concern, u32)> {
    let mut earlier = predecessors(package, namesakes);
    earlier.retain(|earlier| earlier.release == package.release && package.source.continues(&earlier.source));
    let mut old: BTreeMap<&str, Vec<&Hash>> = BTreeMap::new();
    for hash in earlier.iter().flat_map(|earlier| &earlier.hashes) {
        old.entry(&hash.file).or_default().push(hash);
    }
    if old.is_empty() || package.source.is_local {
        return None;
    }
    let mut strongest: BTreeMap<&str, u8> = BTreeMap::new();
    for hash in &package.hashes {
        let Some(of_file) = old.get(hash.file.as_str()) else { continue };
        let mut comparable = of_file.iter().filter(|old| old.algorithm == hash.algorithm).peekable();
        if comparable.peek().is_some() && comparable.all(|old| old.value != hash.value) {
            return Some((Concern::ChangedHash, hash.line));
        }
        let best = strongest.entry(&hash.file).or_default();
        *best = strength(hash).max(*best);
    }
    // Files come and go as platforms do, but one that stays must be checked as strictly as before.
    let is_weaker = |(file, best): (&&str, &u8)| old[file].iter().any(|old| strength(old) > *best);
    let is_dropped = strongest.is_empty() || strongest.iter().any(is_weaker);
    let line = package.hashes.first().map_or(package.source_line, |hash| hash.line);
    (is_dropped && !package.is_bundled).then_some((Concern::DroppedHash, line))
}

fn strength(hash: &Hash) -> u8 {
    match hash.algorithm.as_str() {
        "sha256" | "sha384" | "sha512" | "h1" => 2,
        "md5" | "sha1" | "sha1 in hex" | "git" | "commit" | "archive" => 1,
        yarn if yarn.starts_with("cache") => 2,
        _ => 0,
    }
}

/// All that a ruling on the finding covers. Another version, source or hash is another finding.
fn evidence(suspects: &[Suspect]) -> String {
    let details = suspects.iter().map(|Suspect { package, .. }| {
        let hashes: Vec<&str> = package.hashes.iter().map(|hash| hash.value.as_str()).collect();
        format!("{:?} {} {}", package.release, package.source, hashes.join(" "))
    });
    Vec::from_iter(details.collect::<BTreeSet<_>>()).join(" ")
}

fn describe(concern: Concern, suspects: &[Suspect]) -> (&'static str, String, String) {
    let distinct = |describe: &dyn Fn(&Suspect) -> String, most: usize| {
        name_some(&Vec::from_iter(suspects.iter().map(describe).collect::<BTreeSet<_>>()), most)
    };
    let names = distinct(&|suspect| suspect.package.release.name.clone(), 2);
    let releases =
        distinct(&|Suspect { package, .. }| format!("`{} {}`", package.release.name, package.release.label()), 30);
    let sources = distinct(&|suspect| format!("`{}`", suspect.package.source), 10);
    match concern {
        Concern::ChangedSource => {
            let earlier = distinct(&|suspect| format!("`{}`", suspect.earlier.cloned().unwrap_or_default()), 10);
            let body = format!(
                "The source of {releases} was {earlier} and is now {sources}. Whoever controls the new source decides \
                 what is installed. Check that the move is meant, or restore the entry."
            );
            ("dependency-source", format!("The source of {names} has changed"), body)
        }
        Concern::NewSource => {
            let body = format!(
                "The source of {releases} is {sources}, from which this file took nothing before. Whoever controls it \
                 decides what is installed. Check that you trust it."
            );
            ("dependency-source", format!("A new source is used for {names}"), body)
        }
        Concern::ChangedHash => {
            let body = format!(
                "A published version never changes, yet {releases} now has another hash. Either its content was \
                 replaced or installing it will fail. Restore the entry, or find out why it differs."
            );
            ("dependency-hash", format!("The hash of {names} has changed at the same version"), body)
        }
        Concern::DroppedHash => {
            let body = format!(
                "The hash that pinned the content of {releases} is gone or weaker, so other content under the same \
                 version could be installed. Restore the entry, or write the lock file again."
            );
            ("dependency-hash", format!("The hash of {names} was dropped at the same version"), body)
        }
        Concern::InstallScript => {
            let body = format!(
                "Installing {releases} runs its code, on every developer's machine and in CI, which it did not do \
                 before. Read the script before you accept it."
            );
            ("dependency-install-script", format!("A new install script comes with {names}"), body)
        }
    }
}
