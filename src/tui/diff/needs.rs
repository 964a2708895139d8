//! What the screen lacks, and what the next keys are likely to need: diffs, colours and the spans of definitions.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::section::Content;
use super::{DiffPane, Direction, Position};
use crate::app::session::Need;
use crate::git::{Blob, Entry, FileDiff};
use crate::redact;
use crate::review::Side;
use crate::tui::highlight::{ChunkKey, Highlights, Job};
use crate::tui::pairing;

/// Files on either side of the screen that are loaded before they are reached.
const READ_AHEAD: usize = 3;
/// Colouring a line means parsing all above it, which is not worth doing on a guess further down than this.
const LAST_LINE_TO_COLOUR_AHEAD: u32 = 2000;

/// What was last asked for.
#[derive(Default)]
pub struct Requested {
    entries: Vec<Entry>,
    scopes: Vec<Blob>,
    chunks: Vec<(ChunkKey, bool)>,
}

/// Remembers `wanted`, and says whether any of it is news.
fn is_new<T: PartialEq>(asked: &mut Vec<T>, wanted: Vec<T>) -> bool {
    let is_new = wanted.iter().any(|item| !asked.contains(item));
    *asked = wanted;
    is_new
}

impl DiffPane {
    pub fn first_missing_on_screen(&self) -> Option<Entry> {
        let sections = self.on_screen().map(|position| &self.sections[position.section]);
        sections.filter(|section| !section.is_folded).find_map(|section| section.missing()).cloned()
    }

    /// The first frames do not wait for the search for credentials, so what it finds is masked when it is found.
    fn mask_newly_known(&mut self) {
        let known = redact::known_count();
        let on_screen: BTreeSet<usize> = self.on_screen().map(|position| position.section).collect();
        for index in on_screen {
            let section = &mut self.sections[index];
            let Some(entry) = &section.entry else { continue };
            let Some(diff) = section.diff() else { continue };
            if self.masked_with.insert(entry.clone(), known).unwrap_or(0) == known {
                continue;
            }
            let masked = FileDiff::clone(diff).redacted(redact::mask_known);
            if masked != **diff {
                // Masking keeps every line, so the rows stay as they are.
                section.content = Content::Ready(Arc::new(masked));
                section.words.clear();
                self.highlights = Highlights::default();
                self.requested.chunks.clear();
            }
        }
    }

    /// Compares the words of the lines on screen. It is quick enough not to be left to another thread.
    pub fn compare_words(&mut self) {
        self.mask_newly_known();
        let pairs: Vec<_> = self.on_screen().filter_map(|at| Some((at.section, self.row(at).code()?.pair?))).collect();
        for (index, (old, new)) in pairs {
            let section = &mut self.sections[index];
            if let Some(diff) = section.diff().cloned() {
                let compare = || pairing::changed_words(diff.old.line(old), diff.new.line(new));
                section.words.entry((old, new)).or_insert_with(compare);
            }
        }
    }

    /// Each list only if it holds something that has not been asked for.
    pub fn new_needs(&mut self) -> (Option<Vec<Need>>, Option<Vec<Job>>) {
        let visible: Vec<Position> = self.on_screen().collect();
        let first = self.top.section;
        let last = visible.last().map_or(0, |position| position.section);
        let near = (first..=last + READ_AHEAD).chain((first.saturating_sub(READ_AHEAD)..first).rev());
        let screenful = |from, direction| self.walk(from, direction).take(usize::from(self.view.height));
        let last_screen: Vec<_> = screenful(self.last_of(self.sections.len() - 1), Direction::Backward).collect();
        // Its files are loaded one by one, as only that tells how many it holds.
        let unloaded = last_screen.iter().find(|at| self.sections[at.section].missing().is_some());
        let end = (unloaded.or(last_screen.last()).map_or(0, |at| at.section)..self.sections.len()).rev();
        let mut entries = Vec::new();
        let mut blobs = Vec::new();
        let mut needs = Vec::new();
        for section in
            [self.cursor.section].into_iter().chain(near).chain(end).filter_map(|index| self.sections.get(index))
        {
            if let Some(entry) = section.missing().filter(|entry| !entries.contains(*entry)) {
                entries.push(entry.clone());
                needs.push(Need::Diff(entry.clone()));
            }
            let blob =
                section.blob(Side::Right).filter(|blob| !self.scopes.contains_key(blob) && !blobs.contains(blob));
            if let (Some(blob), Some(path), Some(diff), false) =
                (blob, section.path(), section.diff(), section.is_folded)
            {
                let need = Need::Scopes(path.to_owned(), blob, Arc::clone(&diff.new));
                // Until there is a review, the analysis may be parsing the same file.
                if self.review.is_some() || !need.is_large() {
                    blobs.push(blob);
                    needs.push(need);
                }
            }
        }

        let next_file = Some(Position { section: last + 1, row: 0 }).filter(|next| next.section < self.sections.len());
        let below =
            visible.last().copied().into_iter().chain(next_file).flat_map(|from| screenful(from, Direction::Forward));
        let ahead = below.chain(last_screen);
        let lines = visible.iter().map(|at| (*at, u32::MAX)).chain(ahead.map(|at| (at, LAST_LINE_TO_COLOUR_AHEAD)));
        let mut jobs: Vec<Job> = Vec::new();
        for (position, last_line) in lines {
            let section = &self.sections[position.section];
            let Some(code) = self.row(position).code() else { continue };
            let old = if code.is_changed { code.line.old.map(|number| (Side::Left, number)) } else { None };
            for (side, number) in [code.line.source()].into_iter().chain(old).filter(|(_, number)| *number <= last_line)
            {
                let (Some(blob), Some(path), Some(diff)) = (section.blob(side), section.path(), section.diff()) else {
                    continue;
                };
                let key = ChunkKey::of_line(blob, number);
                if !self.highlights.is_settled(&key) && !jobs.iter().any(|job| job.key == key) {
                    jobs.push(Job {
                        key,
                        path: path.to_owned(),
                        text: Arc::clone(diff.text(side)),
                        is_on_screen: last_line == u32::MAX,
                    });
                }
            }
        }
        let chunks = jobs.iter().map(|job| (job.key, job.is_on_screen)).collect();
        let lacks_content = is_new(&mut self.requested.entries, entries) | is_new(&mut self.requested.scopes, blobs);
        (lacks_content.then_some(needs), is_new(&mut self.requested.chunks, chunks).then_some(jobs))
    }
}
