//! Cohorts of files that all get one mechanical edit, with the files that get it and something else.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::member::Member;
use super::purpose::Purpose;
use super::renamed_uses::RenamedUses;
use crate::graph::edit::exact_hash;
use crate::graph::{Impact, Pattern, Rename};
use crate::review::{FileRole, FileStatus};
use crate::text::{count, name_some, words};

/// Fewer are read as quickly one by one.
const MIN_FILES: usize = 3;
/// With more words coming and going, a file is not worth parsing for a rename.
const MAX_RENAMED_WORDS: usize = 24;
/// With more other lines than this, a file is read with its own topic.
const MAX_EXCEPTION_LINES: u32 = 12;
const MAX_NAMED: usize = 6;

/// Files are positions in the list of members.
pub struct Mechanical {
    pub title: String,
    /// What each plain file does, in a word or two.
    pub reason: &'static str,
    /// Those that hold nothing but the pattern. One that declares what is renamed is first.
    pub plain: Vec<usize>,
    pub exceptions: Vec<usize>,
    pub insights: Vec<String>,
}

/// `examine` compares the two versions of a file. It is slow, so it is asked only where several files look alike.
pub fn find(
    impact: &Impact,
    members: &[Member],
    examine: &(impl Fn(&str) -> Option<Pattern> + Sync),
) -> Vec<Mechanical> {
    let examined =
        candidates(members).into_par_iter().filter_map(|index| Some((index, examine(members[index].path())?)));
    let patterns: BTreeMap<usize, Pattern> = examined.collect();
    let mut found = renames(impact, members, &patterns);
    found.extend(layout(&patterns).map(|cohort| (cohort, Vec::new())));
    let mut taken: HashSet<usize> = found.iter().flat_map(|(cohort, _)| cohort.plain.clone()).collect();
    for (cohort, renames) in &mut found {
        let mut elsewhere = Vec::new();
        for (index, member) in members.iter().enumerate().filter(|(_, member)| is_edited(member)) {
            let other_lines =
                if renames.is_empty() { lines_beside_layout(member) } else { lines_beside(member, renames) };
            match other_lines {
                _ if taken.contains(&index) => {}
                Some(lines) if lines <= MAX_EXCEPTION_LINES => {
                    taken.insert(index);
                    cohort.exceptions.push(index);
                }
                Some(_) => elsewhere.push(member.path()),
                None => {}
            }
        }
        let exceptions: Vec<&str> = cohort.exceptions.iter().map(|index| members[*index].path()).collect();
        cohort.insights.push(format!("Nothing else changes in {}", count(cohort.plain.len(), "file")));
        for (what, paths) in [("Exceptions, to be read", exceptions), ("Also among the larger edits of", elsewhere)] {
            if !paths.is_empty() {
                cohort.insights.push(format!("{what}: {}", name_some(&paths, MAX_NAMED)));
            }
        }
    }
    found.into_iter().map(|(cohort, _)| cohort).collect()
}

fn is_edited(member: &Member) -> bool {
    member.file.role == FileRole::Source && matches!(member.file.status, FileStatus::Modified | FileStatus::Renamed)
}

/// Files that keep all their words, or that share a word which comes or goes with enough others.
fn candidates(members: &[Member]) -> Vec<usize> {
    let is_slight = |member: &Member| {
        is_edited(member) && member.file.old_path.is_none() && member.edit.words.len() <= MAX_RENAMED_WORDS
    };
    let keys = |member: &Member| -> Vec<Option<(u32, bool)>> {
        match &member.edit.words[..] {
            [] => vec![None],
            _ if member.file.added == 0 || member.file.removed == 0 => Vec::new(),
            words => words.iter().map(|word| Some((word.exact, word.gain > 0))).collect(),
        }
    };
    let slight = || members.iter().enumerate().filter(|(_, member)| is_slight(member));
    let mut sharing: FxHashMap<_, usize> = FxHashMap::default();
    for key in slight().flat_map(|(_, member)| keys(member)) {
        *sharing.entry(key).or_default() += 1;
    }
    let is_shared = |member: &Member| keys(member).iter().any(|key| sharing[key] >= MIN_FILES);
    slight().filter(|(_, member)| is_shared(member)).map(|(index, _)| index).collect()
}

fn layout(patterns: &BTreeMap<usize, Pattern>) -> Option<Mechanical> {
    let has = |wanted: Pattern| patterns.values().any(|pattern| *pattern == wanted);
    let (title, reason) = match (has(Pattern::Formatting), has(Pattern::SortedImports)) {
        (true, true) => ("Formatting and sorted imports", "layout"),
        (true, false) => ("Formatting", "formatting"),
        (false, _) => ("Sorted imports", "sorted imports"),
    };
    let plain = patterns.iter().filter(|(_, pattern)| !matches!(pattern, Pattern::Renames { .. }));
    let plain: Vec<usize> = plain.map(|(index, _)| *index).collect();
    (plain.len() >= MIN_FILES).then(|| Mechanical {
        title: title.to_owned(),
        reason,
        plain,
        exceptions: Vec::new(),
        insights: Vec::new(),
    })
}

/// For a file that is partly laid out anew, how many of its lines do something else.
fn lines_beside_layout(member: &Member) -> Option<u32> {
    let edit = member.edit;
    let other_words: u32 = edit.words.iter().map(|word| u32::from(word.gain.unsigned_abs())).sum();
    // A wrapped line comes back as several, none of which is the old one.
    let is_wrapped =
        member.file.added != member.file.removed && other_words * 2 < member.file.added + member.file.removed;
    let is_relaid = edit.relaid > 0 && edit.relaid * 2 >= member.file.removed;
    (member.purpose != Purpose::Documentation && (is_relaid || is_wrapped))
        .then_some(edit.code_lines().min(other_words))
}

/// For a file that has one of `renames`, how many of its lines do something else.
fn lines_beside(member: &Member, renames: &[Rename]) -> Option<u32> {
    let uses = |rename: &Rename| {
        let gain = |word: &str| member.edit.gain_of(exact_hash(word));
        let gained = words(&rename.new).map(gain).max().unwrap_or(0);
        let lost = -words(&rename.old).map(gain).min().unwrap_or(0);
        let is_longer_path = words(&rename.old).all(|old| words(&rename.new).any(|new| new == old));
        if is_longer_path { gained.max(0) } else { gained.min(lost).max(0) }.unsigned_abs()
    };
    let uses: u32 = renames.iter().map(uses).sum();
    (uses > 0).then(|| (member.file.added + member.file.removed).saturating_sub(2 * uses))
}

/// The file in which the change renames the thing itself. Without one, callers have been switched to something else.
fn declaring_file(
    impact: &Impact,
    members: &[Member],
    patterns: &BTreeMap<usize, Pattern>,
    rename: &Rename,
) -> Option<usize> {
    let renames_a_definition = |member: &Member| {
        let Some(file) = member.impact else { return false };
        let mut added = file.added.iter().map(|id| impact.graph.definition(*id));
        added.any(|new| {
            new.name == rename.new && file.removed.iter().any(|old| old.name == rename.old && old.kind == new.kind)
        })
    };
    let has_words = |path: &str, name: &str| words(name).all(|word| words(path).any(|own| own == word));
    let moves_a_module = |member: &Member| {
        member.file.old_path.as_ref().is_some_and(|old_path| {
            let is_in_both = has_words(old_path, &rename.new) && has_words(member.path(), &rename.old);
            has_words(old_path, &rename.old) && has_words(member.path(), &rename.new) && !is_in_both
        })
    };
    let renames_a_field = |(index, pattern): (&usize, &Pattern)| {
        matches!(pattern, Pattern::Renames { of_fields, .. } if of_fields.contains(rename)).then_some(*index)
    };
    // If the old name is still defined, a user of it may have been pointed at another definition.
    let is_gone =
        impact.graph.named(&rename.old).all(|(id, definition)| definition.owner.is_some() || impact.graph.is_test(id));
    let by_definition =
        || members.iter().position(renames_a_definition).or_else(|| patterns.iter().find_map(renames_a_field));
    if is_gone { by_definition() } else { None }.or_else(|| members.iter().position(moves_a_module))
}

/// Renames that meet in a file are one pattern.
fn renames(impact: &Impact, members: &[Member], patterns: &BTreeMap<usize, Pattern>) -> Vec<(Mechanical, Vec<Rename>)> {
    let mut declared: BTreeMap<&Rename, Option<usize>> = BTreeMap::new();
    let mut uses: BTreeMap<&Rename, Option<RenamedUses>> = BTreeMap::new();
    let mut groups: Vec<(BTreeSet<&Rename>, Vec<usize>)> = Vec::new();
    for (index, pattern) in patterns {
        let Pattern::Renames { all, of_keys, .. } = pattern else { continue };
        let mut is_declared = |rename| {
            declared.entry(rename).or_insert_with(|| declaring_file(impact, members, patterns, rename)).is_some()
        };
        if !all.iter().all(&mut is_declared) {
            continue;
        }
        if let Some(file) = members[*index].impact.and_then(|changed| changed.file) {
            let is_covered = |rename| {
                let uses = uses.entry(rename).or_insert_with(|| RenamedUses::of(impact, rename));
                uses.as_ref().is_none_or(|uses| uses.cover(file, of_keys.contains(rename)))
            };
            if !all.iter().all(is_covered) {
                continue;
            }
        }
        let mut joined = (BTreeSet::from_iter(all), vec![*index]);
        for (renames, files) in groups.extract_if(.., |(renames, _)| all.iter().any(|rename| renames.contains(rename)))
        {
            joined.0.extend(renames);
            joined.1.extend(files);
        }
        groups.push(joined);
    }
    groups.retain(|(_, files)| files.len() >= MIN_FILES);
    let describe = |(renames, mut plain): (BTreeSet<&Rename>, Vec<usize>)| {
        let declaring: HashSet<usize> = renames.iter().filter_map(|rename| declared[rename]).collect();
        plain.sort_by_key(|index| (!declaring.contains(index), members[*index].purpose, *index));
        let names: Vec<String> = renames.iter().map(|rename| format!("{} → {}", rename.old, rename.new)).collect();
        let insights = if names.len() > 1 { vec![format!("Renamed: {}", names.join(", "))] } else { Vec::new() };
        let cohort =
            Mechanical { title: name_some(&names, 1), reason: "rename", plain, exceptions: Vec::new(), insights };
        (cohort, renames.into_iter().cloned().collect())
    };
    groups.into_iter().map(describe).collect()
}
