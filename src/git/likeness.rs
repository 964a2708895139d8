//! How alike two changes are, by the lines that they write and the places that they touch.

use std::collections::HashSet;
use std::path::PathBuf;

use git2::{Diff, DiffDelta, DiffOptions};

/// What one change does, whatever commits it is made of.
#[derive(Default)]
pub struct Edits {
    added: HashSet<(PathBuf, Vec<u8>)>,
    removed: HashSet<(PathBuf, Vec<u8>)>,
    /// Where each edit starts in the old file.
    places: HashSet<(PathBuf, u32)>,
}

fn path(delta: &DiffDelta) -> PathBuf {
    delta.new_file().path().map(PathBuf::from).unwrap_or_default()
}

fn diff<'a>(git: &'a git2::Repository, (from, to): (&str, &str)) -> Result<Diff<'a>, git2::Error> {
    let tree = |name| git.revparse_single(name)?.peel_to_tree();
    git.diff_tree_to_tree(Some(&tree(from)?), Some(&tree(to)?), Some(DiffOptions::new().context_lines(0)))
}

impl Edits {
    /// Each change is a pair of commits. `None` if they have no file in common, which is known without reading any.
    pub fn of_both(
        git: &git2::Repository,
        one: (&str, &str),
        other: (&str, &str),
    ) -> Result<Option<(Self, Self)>, git2::Error> {
        let one = diff(git, one)?;
        let other = diff(git, other)?;
        let paths: HashSet<PathBuf> = one.deltas().map(|delta| path(&delta)).collect();
        if !other.deltas().any(|delta| paths.contains(&path(&delta))) {
            return Ok(None);
        }
        Ok(Some((Self::of(&one)?, Self::of(&other)?)))
    }

    fn of(diff: &Diff) -> Result<Self, git2::Error> {
        let mut edits = Self::default();
        diff.print(git2::DiffFormat::Patch, |delta, hunk, line| {
            let text = line.content().trim_ascii();
            // A lone bracket is in every change.
            let is_telling = !text.iter().all(u8::is_ascii_punctuation);
            match line.origin() {
                '+' if is_telling => _ = edits.added.insert((path(&delta), text.to_vec())),
                '-' if is_telling => _ = edits.removed.insert((path(&delta), text.to_vec())),
                'B' => _ = edits.added.insert((path(&delta), delta.new_file().id().as_bytes().to_vec())),
                'H' => edits.places.extend(hunk.map(|hunk| (path(&delta), hunk.old_start()))),
                _ => {}
            }
            true
        })?;
        Ok(edits)
    }

    /// Whether `other` writes more than half of these lines too. A change that only removes goes by what it removes.
    pub fn is_mostly_in(&self, other: &Self) -> bool {
        let (own, others) =
            if self.added.is_empty() { (&self.removed, &other.removed) } else { (&self.added, &other.added) };
        own.intersection(others).count() * 2 > own.len()
    }

    pub fn touches(&self, other: &Self) -> bool {
        !self.places.is_disjoint(&other.places)
            || !self.added.is_disjoint(&other.added)
            || !self.removed.is_disjoint(&other.removed)
    }
}
