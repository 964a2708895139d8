//! Ties that the graph cannot see: files that gain or lose the same unusual word.
//!
//! This is what joins a field to its users, a template to its view, and a migration to its model.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::member::Member;
use super::purpose::{Purpose, is_tooling};
use super::ties::{Ties, diminishing_sum};
use crate::graph::Impact;
use crate::graph::edit::loose_hash;
use crate::paths;
use crate::review::FileStatus;

/// A word that more changed files share is no sign of one topic.
const MAX_SHARING: usize = 12;
/// Nor is one that more of the unchanged files use.
const MAX_OTHER_USERS: usize = 3;
/// Words that any schema has, whatever it is about.
const SCHEMA_WORDS: &str = "a add alter and as async auto await bigint bool boolean by cascade change char class column \
    const constraint create date datetime db def default delete down drop end enum error exists exports false field \
    float for foreign from func function id if import in index insert int integer into is key let message migration \
    model module name new nil none not null number object of on op optional or primary references return select self \
    set string table text the this time timestamp to true type unique up update use value var varchar where with 0 1 2";

/// The name by which other files would mention it.
fn subject(member: &Member) -> Option<u32> {
    let (folder, _) = paths::split(member.path());
    let own = paths::subject(member.path());
    let is_folder = ["index", "mod", "init"].contains(&own.as_str());
    let name = if is_folder { paths::split(folder).1 } else { &own };
    (name.len() >= 4).then(|| loose_hash(name))
}

#[derive(Default)]
struct Holders {
    members: Vec<usize>,
    is_compound: bool,
    /// The new or deleted files that go by this word.
    namesakes: Vec<usize>,
}

/// The words that a few of the members share. Most words are not among them, so they are counted first.
fn holders_by_word(members: &[Member]) -> FxHashMap<u32, Holders> {
    let can_be_tied = |(_, member): &(usize, &Member)| {
        !matches!(member.purpose, Purpose::Documentation | Purpose::Folded) && !is_tooling(member.path())
    };
    let mut held: Vec<(u32, u32)> = Vec::new();
    for (index, member) in members.iter().enumerate().filter(can_be_tied) {
        let words = member.edit.words.iter().map(|word| word.loose).chain(subject(member));
        held.extend(words.map(|word| (word, index as u32)));
    }
    held.sort_unstable();
    held.dedup();
    let mut by_word = FxHashMap::default();
    for run in held.chunk_by(|one, next| one.0 == next.0).filter(|run| (2..=MAX_SHARING).contains(&run.len())) {
        let members = run.iter().map(|(_, member)| *member as usize).collect();
        by_word.insert(run[0].0, Holders { members, ..Holders::default() });
    }
    for (index, member) in members.iter().enumerate().filter(can_be_tied) {
        for word in member.edit.words.iter().filter(|word| word.is_compound) {
            by_word.entry(word.loose).and_modify(|holders| holders.is_compound = true);
        }
        if let Some(subject) = subject(member)
            && member.file.status != FileStatus::Modified
        {
            by_word.entry(subject).and_modify(|holders| holders.namesakes.push(index));
        }
    }
    by_word
}

pub fn add(impact: &Impact, members: &[Member], ties: &mut Ties) {
    let by_word = holders_by_word(members);
    let unusual = by_word.iter().filter(|(_, holders)| holders.is_compound || !holders.namesakes.is_empty());
    let everyday = impact.used_elsewhere(&unusual.map(|(word, _)| *word).collect(), MAX_OTHER_USERS);
    let schema_words: FxHashSet<u32> = SCHEMA_WORDS.split_whitespace().map(loose_hash).collect();

    let mut shared: BTreeMap<(usize, usize), Vec<f64>> = BTreeMap::new();
    for (word, holders) in &by_word {
        let strength = 1.5 / ((holders.members.len() - 1) as f64).sqrt();
        for (position, one) in holders.members.iter().enumerate() {
            for other in &holders.members[..position] {
                let pair = [*one, *other];
                let purposes = pair.map(|member| members[member].purpose);
                let names_one = holders.namesakes.len() <= 2 && pair.iter().any(|one| holders.namesakes.contains(one));
                // Two tests share their tools, whatever they test.
                let is_unusual =
                    (holders.is_compound || names_one) && !everyday.contains(word) && purposes != [Purpose::Test; 2];
                if is_unusual {
                    shared.entry((*one, *other)).or_default().push(strength);
                } else if purposes.contains(&Purpose::Schema)
                    && !purposes.contains(&Purpose::Test)
                    && !schema_words.contains(word)
                {
                    shared.entry((*one, *other)).or_default().push(strength / 3.0);
                }
            }
        }
    }
    for (pair, mut strengths) in shared {
        strengths.sort_by(|one, other| other.total_cmp(one));
        ties.entry(pair).or_default().likeness += diminishing_sum(strengths);
    }
}
