//! Groups files by their ties.
//!
//! Plain connected components would let one hub fuse a large change into one cohort. Here the strongest tie merges
//! first, a tie counts for less between larger groups, and no group outgrows its share of the change.

use std::collections::{BTreeMap, BinaryHeap};

use super::ties::Ties;

/// Up to this many files can be read as one topic, whatever the size of the change.
pub const SMALL: usize = 12;
const ONE_SITTING: usize = 30;
pub const MAX_GROUP_FILES: usize = 40;

/// A change that can be read at one sitting may be all one topic. No group holds over a quarter of a larger one.
pub fn max_group_files(files: usize) -> usize {
    if files <= ONE_SITTING { files } else { (files / 4).clamp(SMALL, MAX_GROUP_FILES) }
}

/// Every file in exactly one group.
pub fn groups(files: usize, largest: usize, ties: &Ties) -> Vec<Vec<usize>> {
    // In a small change any real tie is worth following; in a large one, nearly everything is tied somehow.
    let weakest = if files <= SMALL { 0.05 } else { 0.25 };
    let mut members: Vec<Vec<usize>> = (0..files).map(|file| vec![file]).collect();
    let mut weights: Vec<BTreeMap<usize, f64>> = vec![BTreeMap::new(); files];
    for (&(user, definer), tie) in ties {
        *weights[user].entry(definer).or_default() += tie.strength();
        *weights[definer].entry(user).or_default() += tie.strength();
    }
    // The bits of a positive float sort as it does.
    let score =
        |weight: f64, one: &[usize], other: &[usize]| (weight / ((one.len() * other.len()) as f64).sqrt()).to_bits();
    let mut queue: BinaryHeap<(u64, usize, usize)> =
        ties.keys().map(|&(one, other)| (weights[one][&other].to_bits(), one, other)).collect();
    while let Some((queued, kept, merged)) = queue.pop().filter(|(score, ..)| f64::from_bits(*score) >= weakest) {
        let is_current =
            weights[kept].get(&merged).is_some_and(|weight| score(*weight, &members[kept], &members[merged]) == queued);
        if !is_current || members[kept].len() + members[merged].len() > largest {
            continue;
        }
        let moved = std::mem::take(&mut members[merged]);
        members[kept].extend(moved);
        for (other, weight) in std::mem::take(&mut weights[merged]) {
            weights[other].remove(&merged);
            if other != kept {
                *weights[kept].entry(other).or_default() += weight;
                *weights[other].entry(kept).or_default() += weight;
            }
        }
        queue.extend(
            weights[kept]
                .iter()
                .map(|(other, weight)| (score(*weight, &members[kept], &members[*other]), kept, *other)),
        );
    }
    members.retain(|group| !group.is_empty());
    for group in members.iter_mut() {
        group.sort_unstable();
    }
    members
}
