//! Which removed line became which added line, and which of their words differ.

use std::hash::BuildHasher;
use std::ops::Range;
use std::time::{Duration, Instant};

use rustc_hash::FxBuildHasher;
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use crate::git::FileDiff;
use crate::text::prefix;

/// A larger block is paired line by line.
const MAX_COMPARISONS: usize = 10_000;
const MIN_SIMILARITY: f32 = 0.4;
const MAX_LINE: usize = 2000;
/// An ordinary line is always compared in full, so that a busy machine does not change what is marked.
const MAX_UNTIMED_TOKENS: usize = 100;
const TIMEOUT: Duration = Duration::from_millis(1);

/// Words, runs of spaces, and each other character.
fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let class = |c: char| if c.is_alphanumeric() || c == '_' { 1 } else { 2 * u8::from(c.is_whitespace()) };
    let mut rest = text;
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        let run = || rest.find(|c| class(c) != class(first)).unwrap_or(rest.len());
        let token;
        (token, rest) = rest.split_at(if class(first) == 0 { first.len_utf8() } else { run() });
        Some(token)
    })
}

/// One bit for each token, so that two lines are compared in a few instructions.
fn signature(line: &str) -> u128 {
    let bit = |token: &str| 1 << (FxBuildHasher.hash_one(token) % 128);
    tokens(prefix(line, 400)).filter(|token| !token.trim().is_empty()).map(bit).fold(0, |all, bit| all | bit)
}

/// The most alike pairs of old and new line numbers that keep their order.
pub fn pairs(diff: &FileDiff, old: Range<u32>, new: Range<u32>) -> Vec<(u32, u32)> {
    if old.len() == new.len() || !(1..=MAX_COMPARISONS).contains(&(old.len() * new.len())) {
        return old.zip(new).collect();
    }
    let olds: Vec<u128> = old.clone().map(|number| signature(diff.old.line(number))).collect();
    let news: Vec<u128> = new.clone().map(|number| signature(diff.new.line(number))).collect();
    let likeness =
        |i: usize, j: usize| (olds[i] & news[j]).count_ones() as f32 / (olds[i] | news[j]).count_ones().max(1) as f32;
    // The best total for the lines from `i` and `j` on.
    let mut best = vec![vec![0.0_f32; news.len() + 1]; olds.len() + 1];
    for (i, j) in (0..olds.len()).rev().flat_map(|i| (0..news.len()).rev().map(move |j| (i, j))) {
        let paired = Some(likeness(i, j)).filter(|likeness| *likeness >= MIN_SIMILARITY);
        best[i][j] =
            paired.map_or(0.0, |likeness| likeness + best[i + 1][j + 1]).max(best[i + 1][j]).max(best[i][j + 1]);
    }
    let mut pairs = Vec::new();
    let mut i = 0;
    let mut j = 0;
    while i < olds.len() && j < news.len() {
        if best[i][j] == best[i][j + 1] {
            j += 1;
        } else if best[i][j] == best[i + 1][j] {
            i += 1;
        } else {
            pairs.push((old.start + i as u32, new.start + j as u32));
            i += 1;
            j += 1;
        }
    }
    pairs
}

/// The bytes that differ in the old line and in the new. None if so much differs that marking it would not help.
pub fn changed_words(old: &str, new: &str) -> [Vec<Range<usize>>; 2] {
    if old.len().max(new.len()) > MAX_LINE {
        return Default::default();
    }
    let lines = [old, new].map(|line| tokens(line).collect::<Vec<_>>());
    let mut changed = <[Vec<Range<usize>>; 2]>::default();
    let mut at = [0, 0];
    let mut kept = 0;
    let is_long = lines.iter().any(|tokens| tokens.len() > MAX_UNTIMED_TOKENS);
    let deadline = is_long.then(|| Instant::now() + TIMEOUT);
    for step in capture_diff_slices_deadline(Algorithm::Myers, &lines[0], &lines[1], deadline) {
        for (side, range) in [step.old_range(), step.new_range()].into_iter().enumerate() {
            let bytes = at[side]..at[side] + lines[side][range].iter().map(|token| token.len()).sum::<usize>();
            let line = [old, new][side];
            at[side] = bytes.end;
            match changed[side].last_mut() {
                _ if step.tag() == DiffTag::Equal => kept += line[bytes].trim().len(),
                _ if bytes.is_empty() => {}
                Some(last) if line[last.end..bytes.start].trim().is_empty() => last.end = bytes.end,
                _ => changed[side].push(bytes),
            }
        }
    }
    let is_related = kept as f32 >= MIN_SIMILARITY * (old.trim().len() + new.trim().len()) as f32;
    if is_related { changed } else { Default::default() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_words_that_differ_are_marked() {
        let marked = |old: &'static str, new: &'static str| {
            let [before, after] = changed_words(old, new);
            let words =
                |line: &'static str, ranges: Vec<Range<usize>>| ranges.into_iter().map(|range| &line[range]).collect();
            (words(old, before), words(new, after))
        };
        assert_eq!(marked("cart.add(café, 1);", "cart.add(thé, 1, true);"), (vec!["café"], vec!["thé", ", true"]));
        assert_eq!(marked("  total()", "    total()"), (vec!["  "], vec!["    "]));
        assert_eq!(marked("let first = one;", "return other(thing)"), (vec![], vec![]));
    }
}
