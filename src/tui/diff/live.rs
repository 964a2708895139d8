//! Follows an edit of the working tree: the cursor stays on its code, and what has changed is marked.

use std::sync::Arc;

use super::section::Content;
use super::{DiffPane, Position, Section};
use crate::analysis::{Edited, EditedLines, Lens, Outline};
use crate::git::{LineMap, Snapshot};
use crate::review::Side;

impl DiffPane {
    /// A lens stays on.
    pub fn follow_whole(&mut self, edited: Edited) {
        self.whole = Arc::clone(&edited.outline);
        if self.outline.lens == Lens::Whole {
            self.follow(edited);
        } else {
            self.rearrange(Self::build_sections);
        }
    }

    /// Like [`Self::set_outline`], for a later version of what is shown.
    pub fn follow(&mut self, edited: Edited) {
        self.replace_outline(edited, false);
    }

    /// For a version whose round is a moment away. Cards that are a few lines off disturb less than ones that jump.
    pub fn follow_with_cards_in_place(&mut self, edited: Edited) {
        self.replace_outline(edited, true);
    }

    fn replace_outline(&mut self, Edited { outline, diffs }: Edited, keeps_cards_in_place: bool) {
        let path = self.path().map(str::to_owned);
        let before = self.section().diff().cloned();
        let line = self.row(self.cursor).number(Side::Right);
        let offset = self.cursor_offset();
        self.rearrange(|pane| {
            let looks: Vec<_> = diffs.iter().map(|(entry, _)| pane.look_of(&entry.path)).collect();
            pane.visited.take_if(|visited| outline.entries.contains_key(&visited.path));
            pane.outline = outline;
            pane.build_sections();
            for ((entry, diff), look) in diffs.into_iter().zip(looks) {
                let Some(&index) = pane.section_of.get(&entry.path) else { continue };
                pane.sections[index].edit(|section| {
                    section.content = Content::Ready(diff);
                    if let Some(look) = look {
                        section.revealed = look.revealed;
                        section.is_folded &= look.is_folded;
                    }
                });
                pane.moves.remove(&entry.path);
            }
            if keeps_cards_in_place {
                for section in pane.sections.iter_mut().filter(|section| section.cohort.is_some()) {
                    section.edit(|section| section.is_reviewed = [true; 2]);
                }
            }
        });
        let Some(&index) = path.as_ref().and_then(|path| self.section_of.get(path)) else { return };
        let Some((before, after)) = before.zip(self.sections[index].diff().cloned()) else { return };
        let lines = LineMap::new(&before.new, &after.new);
        let moved = |number| lines.follow(number, number).start;
        if let Some((marked, (Side::Right, number))) = &mut self.mark
            && Some(&*marked) == path.as_ref()
        {
            *number = moved(*number);
        }
        if self.is_pinned
            && let Some(row) = line.and_then(|number| self.sections[index].row_near((Side::Right, moved(number))))
        {
            self.jump_to(Position { section: index, row }, offset);
        }
    }

    fn look_of(&self, path: &str) -> Option<Look> {
        let section = &self.sections[*self.section_of.get(path)?];
        Some(Look { revealed: section.revealed.clone(), is_folded: section.is_folded })
    }

    /// Whether the files on screen are later than those of the round.
    pub fn is_ahead(&self) -> bool {
        self.outline.lens == Lens::Whole && !Arc::ptr_eq(&self.outline, &self.whole)
    }

    /// The version in whose lines a new comment is counted.
    pub fn commented_snapshot(&self) -> &Snapshot {
        if self.is_ahead() { &self.outline.snapshot } else { &self.whole.snapshot }
    }

    pub fn set_edited_lines(&mut self, outline: &Arc<Outline>, lines: EditedLines) {
        if Arc::ptr_eq(outline, &self.whole) {
            self.edited_lines = lines;
        }
    }

    /// Whether the file has changed since the person looked, and they have not marked it viewed since.
    pub fn is_edited(&self, path: &str) -> bool {
        self.edited_lines.contains_key(path) && !self.is_viewed(path)
    }

    pub(super) fn is_edited_line(&self, section: &Section, number: Option<u32>) -> bool {
        let Some((path, number)) = section.path().zip(number) else { return false };
        let is_edited = self.edited_lines.get(path).is_some_and(|lines| lines.binary_search(&number).is_ok());
        if !is_edited || !section.is_reviewed[Side::Right as usize] {
            return false;
        }
        let mut hunks = section.diff().into_iter().flat_map(|diff| &diff.hunks);
        let hunk = hunks.find(|hunk| hunk.lines.iter().rev().find_map(|line| line.new) >= Some(number));
        !hunk.zip(self.review.as_ref()).is_some_and(|(hunk, review)| review.space.viewed.contains(path, &hunk.key))
    }
}

/// What the person has opened in a file.
struct Look {
    revealed: Vec<std::ops::Range<u32>>,
    is_folded: bool,
}
