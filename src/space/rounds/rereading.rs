//! Decides what still counts as read after a push.
//!
//! A hunk can stay the same and yet mean something else, because a guard has gone or what it calls has changed. So
//! seats read again every file that differs, and every changed file that may depend on a difference.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::config::RepositoryConfig;
use crate::git::{Entry, Snapshot};
use crate::paths;
use crate::review::{ChangedFile, Parts, Side, Space};
use crate::text::words;

/// When more files than this differ, working out what depends on them costs more than it saves.
const MAX_COMPARED_FILES: usize = 200;
/// A word that more of the changed files hold, and more than a third of them, ties none of them together.
const MAX_FILES_WITH_A_NAME: usize = 3;
const MIN_NAME_LENGTH: usize = 4;

/// What differs between the head that was read and the new one.
pub struct Push<'a> {
    /// From the old head to the new.
    pub snapshot: Snapshot,
    /// Absent if the old head is gone.
    pub entries: Option<&'a [Entry]>,
    pub renames: &'a HashMap<String, String>,
}

impl Push<'_> {
    /// The files, by their new names, that have lost a hunk or left the change. No diff against the base shows that.
    fn taken_back(&self, earlier: &Space, space: &Space) -> Vec<String> {
        let mut taken_back = Vec::new();
        for before in &earlier.change.files {
            let path = self.renames.get(&before.path).unwrap_or(&before.path);
            let is_touched = self.entries.is_none_or(|entries| {
                entries
                    .binary_search_by(|entry| entry.path.cmp(path))
                    .is_ok_and(|at| entries[at].old != entries[at].new)
            });
            if is_touched && space.change.file(path).is_none_or(|now| now.parts.len() < before.parts.len()) {
                taken_back.push(path.clone());
            }
        }
        taken_back
    }

    /// The changed files that seats must read again. `None` stands for all of them.
    fn affected<'s>(&self, earlier: &'s Space, space: &'s Space) -> Option<HashSet<&'s str>> {
        let entries = self.entries.filter(|entries| entries.len() <= MAX_COMPARED_FILES)?;
        let touched: HashSet<&str> = entries.iter().flat_map(|entry| [entry.base_path(), &entry.path]).collect();
        let is_guidance = |path: &str| paths::steers_agents(path) || path == RepositoryConfig::FILE;
        if earlier.meta.round.base != space.meta.round.base && touched.iter().any(|path| is_guidance(path)) {
            return None;
        }
        let paths = space.change.files.iter().map(|file| file.path.as_str());
        let (mut affected, others): (HashSet<&str>, HashSet<&str>) = paths.partition(|path| touched.contains(path));
        for cohort in earlier.change.cohorts.iter().chain(&space.change.cohorts) {
            for step in &cohort.steps {
                let mut used = step.uses.iter().filter(|used| !used.names.is_empty());
                if used.any(|used| touched.contains(cohort.steps[used.step].path.as_str())) {
                    affected.insert(&step.path);
                }
            }
        }
        if !others.is_empty() && !entries.is_empty() {
            affected.extend(self.sharing_a_name(entries, &others)?);
        }
        Some(affected)
    }

    /// Those of `paths` that mention a name from the push's hunks, or a file that it touches. This finds what the
    /// graph cannot: settings, templates, other languages, and files that only a rebase has changed.
    fn sharing_a_name<'s>(&self, entries: &[Entry], paths: &HashSet<&'s str>) -> Option<Vec<&'s str>> {
        let mut names: HashSet<String> = HashSet::new();
        for entry in entries {
            let diff = self.snapshot.diff(entry).ok()?;
            let headings = diff.hunks.iter().map(|hunk| hunk.heading.as_str());
            let texts = diff.lines().map(|line| diff.content(line)).chain(headings);
            names.extend(texts.flat_map(words).filter(|word| word.len() >= MIN_NAME_LENGTH).map(str::to_lowercase));
            names.insert(paths::without_extension(paths::split(entry.base_path()).1).to_lowercase());
        }
        let mut holders: HashMap<&String, Vec<&str>> = HashMap::new();
        for path in paths {
            let Some(text) = self.snapshot.text(Side::Right, path).ok()? else { continue };
            let lowercase = text.as_str().to_lowercase();
            let held: HashSet<&String> = words(&lowercase).filter_map(|word| names.get(word)).collect();
            for name in held {
                holders.entry(name).or_default().push(path);
            }
        }
        let max_holders = MAX_FILES_WITH_A_NAME.max(paths.len() / 3);
        Some(holders.into_values().filter(|holders| holders.len() <= max_holders).flatten().collect())
    }
}

pub fn keep_what_is_still_read(earlier: &Space, space: &mut Space, push: &Push) {
    let taken_back = push.taken_back(earlier, space);
    keep_marks(space, push.renames, &taken_back);
    if space.read.is_empty() {
        return;
    }
    let affected = if taken_back.is_empty() { push.affected(earlier, space) } else { None };
    let is_unaffected = |file: &&ChangedFile| affected.as_ref().is_some_and(|all| !all.contains(file.path.as_str()));
    let unaffected: Vec<&ChangedFile> = space.change.files.iter().filter(is_unaffected).collect();
    let mut still_read = earlier.read.as_ref().clone();
    for read in still_read.values_mut() {
        let before = std::mem::take(read);
        for file in &unaffected {
            read.add(&file.path, file.parts.iter().filter(|part| before.contains(&file.path, part)).cloned());
        }
    }
    space.read = Arc::new(still_read);
}

/// A ruling that no longer holds only matters if seats look at its file again.
pub fn reread_lapsed_rulings(earlier: &Space, space: &mut Space) {
    for node in space.nodes.values().filter(|node| node.is_ruling_stale && node.rule.is_none()) {
        let has_just_lapsed = earlier.nodes.get(&node.id).is_some_and(|before| !before.is_ruling_stale);
        if has_just_lapsed && let Some(path) = &node.finding.path {
            for read in Arc::make_mut(&mut space.read).values_mut() {
                read.remove(path);
            }
        }
    }
}

/// The person's marks stay on unchanged hunks, unless that would let them miss that something was taken out.
fn keep_marks(space: &mut Space, renames: &HashMap<String, String>, taken_back: &[String]) {
    let viewed = Arc::make_mut(&mut space.viewed);
    let moved: Vec<_> = renames.iter().map(|(old, new)| (new, viewed.remove(old))).collect();
    for (path, mut parts) in moved {
        // A file can mean something else in its new place, so its first hunk is to be read again.
        if let Some(first) = space.change.file(path).and_then(|file| file.parts.first()) {
            parts.remove(first);
        }
        viewed.add(path, parts);
    }
    for path in taken_back {
        viewed.remove(path);
    }
    if !taken_back.is_empty() && space.change.files.iter().all(|file| viewed.covers(file)) {
        *viewed = Parts::default();
    }
}
