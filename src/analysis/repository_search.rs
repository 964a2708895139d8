//! Looking beyond the change: the other files of the repository, matches in them, and a line's history.

use rayon::prelude::*;
use regex::Regex;

use super::navigation::{MAX_CODE_BYTES, MAX_PLACES};
use super::{MaskedFile, Outline, Place};
use crate::error::Result;
use crate::git::{Authorship, Blob, Entry, Mode};
use crate::review::{FileRole, Side};
use crate::text::prefix;
use crate::{paths, redact};

pub struct Matches {
    /// Each with its line of code.
    pub found: Vec<(Place, String)>,
    /// There are more.
    pub is_cut_short: bool,
}

/// The commit that last changed a line.
#[derive(Debug, Clone, PartialEq)]
pub struct LineHistory {
    /// As `path:line`.
    pub place: String,
    /// Absent if the line is not committed yet.
    pub authorship: Option<Authorship>,
}

impl Outline {
    fn head_files(&self) -> Result<Vec<(String, Blob)>> {
        let mut files = self.snapshot.files(Side::Right, &[])?;
        files.retain(|(_, blob)| blob.mode != Mode::Submodule);
        Ok(files)
    }

    pub fn unchanged_files(&self) -> Result<Vec<Place>> {
        let unchanged = self.head_files()?.into_iter().filter(|(path, _)| !self.entries.contains_key(path));
        Ok(unchanged
            .map(|(path, blob)| Place { unchanged: Some(unchanged_entry(&path, blob)), ..Place::file(&path) })
            .collect())
    }

    /// In every file of the head: the changed ones first, and lock, generated and vendored ones last.
    pub fn search_everywhere(&self, pattern: &Regex) -> Result<Matches> {
        const FILES_AT_ONCE: usize = 256;
        let mut files = self.head_files()?;
        files.retain(|(path, _)| paths::role(path) != FileRole::Image);
        files.sort_by_cached_key(|(path, _)| (paths::role(path).is_folded(), !self.entries.contains_key(path)));
        self.snapshot.prefetch(files.iter().map(|(_, blob)| *blob));
        let mut found = Vec::new();
        for some in files.chunks(FILES_AT_ONCE) {
            let matches = some.par_iter().map(|(path, blob)| self.matches_in(path, *blob, pattern));
            found.extend(matches.collect::<Result<Vec<_>>>()?.into_iter().flatten());
            if found.len() > MAX_PLACES {
                found.truncate(MAX_PLACES);
                return Ok(Matches { found, is_cut_short: true });
            }
        }
        Ok(Matches { found, is_cut_short: false })
    }

    fn matches_in(&self, path: &str, blob: Blob, pattern: &Regex) -> Result<Vec<(Place, String)>> {
        // Masking is slow, and most files hold no match.
        if !self.snapshot.blob_text(&blob)?.is_some_and(|text| pattern.is_match(text.as_str())) {
            return Ok(Vec::new());
        }
        let Some(MaskedFile { text }) = MaskedFile::read(&self.snapshot, Side::Right, path)? else {
            return Ok(Vec::new());
        };
        let lines = (1..=text.line_count()).filter(|line| pattern.is_match(text.line(*line)));
        let found = |line| {
            let place = Place { unchanged: Some(unchanged_entry(path, blob)), ..Place::new(path, (Side::Right, line)) };
            (place, prefix(text.line(line).trim(), MAX_CODE_BYTES).to_owned())
        };
        Ok(lines.take(MAX_PLACES + 1).map(found).collect())
    }

    pub fn line_history(&self, path: &str, side: Side, line: u32) -> Result<LineHistory> {
        let path = self.path_on(side, path);
        let mut authorship = self.snapshot.blame(side, path, line)?;
        if let Some(Authorship { message, .. }) = &mut authorship {
            *message = redact::mask(message).into_owned();
        }
        Ok(LineHistory { place: format!("{path}:{line}"), authorship })
    }
}

fn unchanged_entry(path: &str, blob: Blob) -> Entry {
    Entry { path: path.to_owned(), old_path: None, old: Some(blob), new: Some(blob) }
}
