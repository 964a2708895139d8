//! Blocks of code that a change removes in one place and adds in another, in any file and at any indentation.

use std::collections::HashMap;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::{FileDiff, LineKind};
use crate::review::Side;

/// Less than this is the same in two places by chance.
const MIN_LINES: usize = 3;
const MIN_LETTERS: u32 = 40;
/// A line that is removed more often than this starts no block, which keeps the search linear.
const MAX_CANDIDATES: usize = 8;

/// One end of a move.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Move {
    pub side: Side,
    pub start: u32,
    pub end: u32,
    pub other_path: String,
    pub other_start: u32,
}

/// By path.
pub type Moves = HashMap<String, Vec<Move>>;

struct ChangedLine {
    hash: u64,
    file: u32,
    /// The run of changed lines that it is in.
    block: u32,
    number: u32,
    letters: u32,
}

/// Remembers a few bytes for each changed line, so that no diff need be kept.
#[derive(Default)]
pub struct MoveFinder {
    paths: Vec<String>,
    blocks: u32,
    removed: Vec<ChangedLine>,
    added: Vec<ChangedLine>,
}

impl MoveFinder {
    pub fn add(&mut self, path: &str, diff: &FileDiff) {
        self.blocks += 1;
        for line in diff.lines() {
            let list = match line.kind() {
                LineKind::Added => &mut self.added,
                LineKind::Removed => &mut self.removed,
                LineKind::Context => {
                    self.blocks += 1;
                    continue;
                }
            };
            let text = diff.content(line).trim();
            list.push(ChangedLine {
                hash: FxBuildHasher.hash_one(text),
                file: self.paths.len() as u32,
                block: self.blocks,
                number: line.source().1,
                letters: text.chars().take(200).filter(|character| character.is_alphanumeric()).count() as u32,
            });
        }
        self.paths.push(path.to_owned());
    }

    pub fn finish(self) -> Moves {
        let worded = self.removed.iter().zip(0..).filter(|(line, _)| line.letters > 0);
        let mut places: Vec<(u64, u32)> = worded.map(|(line, index)| (line.hash, index)).collect();
        places.sort_unstable();
        let mut moves = Moves::new();
        let mut is_taken = vec![false; self.removed.len()];
        let mut at = 0;
        while let Some(to) = self.added.get(at) {
            let length_from = |start: usize| {
                let pairs = self.removed[start..].iter().zip(&self.added[at..]).zip(&is_taken[start..]);
                let goes_on = |((old, new), is_taken): &((&ChangedLine, &ChangedLine), &bool)| {
                    old.hash == new.hash
                        && old.block == self.removed[start].block
                        && new.block == to.block
                        && !**is_taken
                };
                (pairs.take_while(goes_on).count(), start)
            };
            let later = &places[places.partition_point(|(hash, _)| *hash < to.hash)..];
            let count = later.iter().take(MAX_CANDIDATES + 1).take_while(|(hash, _)| *hash == to.hash).count();
            let candidates = if count <= MAX_CANDIDATES { &later[..count] } else { &[] };
            // Within one block, the lines have only been indented anew.
            let elsewhere = candidates.iter().map(|(_, index)| *index as usize);
            let longest = elsewhere.filter(|index| self.removed[*index].block != to.block).map(length_from).max();
            let is_telling = |(length, _): &(usize, usize)| {
                let letters = self.added[at..at + length].iter().map(|line| line.letters);
                letters.clone().filter(|letters| *letters > 0).count() >= MIN_LINES
                    && letters.sum::<u32>() >= MIN_LETTERS
            };
            let Some((length, start)) = longest.filter(is_telling) else {
                at += 1;
                continue;
            };
            let from = &self.removed[start];
            for (side, here, there) in [(Side::Left, from, to), (Side::Right, to, from)] {
                moves.entry(self.paths[here.file as usize].clone()).or_default().push(Move {
                    side,
                    start: here.number,
                    end: here.number + length as u32 - 1,
                    other_path: self.paths[there.file as usize].clone(),
                    other_start: there.number,
                });
            }
            is_taken[start..start + length].fill(true);
            at += length;
        }
        moves
    }
}
