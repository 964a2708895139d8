//! Words as numbers. What is cached holds only these, since a word could be a credential.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

pub(super) fn exact_hash(word: &str) -> u32 {
    let mut hasher = FxHasher::default();
    word.hash(&mut hasher);
    hasher.finish() as u32
}

/// The same for `unit_prices`, `UnitPrice` and `unit-price`.
pub(super) fn loose_hash(word: &str) -> u32 {
    let mut hasher = FxHasher::default();
    for byte in word.strip_suffix('s').unwrap_or(word).bytes().filter(|byte| !matches!(byte, b'_' | b'-')) {
        hasher.write_u8(byte.to_ascii_lowercase());
    }
    hasher.finish() as u32
}
