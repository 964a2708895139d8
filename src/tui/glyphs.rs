//! Flows a line of code into cells. Measuring and drawing share it, so they cannot disagree.

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::text::{prefix, terminal};

/// Enough for a column of any text but a pile of combining marks.
const BYTES_PER_COLUMN: usize = 8;
/// A word up to this long moves to the next row whole.
const MAX_KEPT_WORD: usize = 20;

pub struct Glyph<'a> {
    /// Of its source in the line. Past the line's end for the note.
    pub offset: usize,
    pub symbol: &'a str,
    pub column: usize,
    pub row: usize,
}

#[derive(Clone, Copy)]
pub struct Flow {
    pub width: usize,
    /// Columns left out at the start.
    pub skip: usize,
    pub max_rows: usize,
}

impl Flow {
    /// The part of a line that could be on screen.
    pub fn reach(self, line: &str) -> &str {
        prefix(line, (self.skip + self.width * self.max_rows + 1) * BYTES_PER_COLUMN)
    }

    pub fn height(self, line: &str, note: &str) -> usize {
        let surely_fits = note.is_empty() && line.len() <= self.width && line.bytes().all(is_plain);
        if self.max_rows == 1 || surely_fits { 1 } else { self.run(line, note, |_| {}).0 }
    }

    /// Calls `put` for each glyph that fits. Returns the rows used, and whether anything is left over.
    pub fn run(self, line: &str, note: &str, mut put: impl FnMut(Glyph)) -> (usize, bool) {
        let mut skip = self.skip;
        let mut column = 0;
        let mut row = 0;
        let indent = line
            .bytes()
            .take(self.width)
            .map_while(|byte| [(b' ', 1), (b'\t', 4)].iter().find(|(space, _)| *space == byte));
        let hanging = (indent.map(|(_, width)| width).sum::<usize>().saturating_sub(skip) + 2).min(self.width / 3);
        let mut place = |offset: usize, symbol: &str, width: usize| {
            if skip > 0 {
                skip = skip.saturating_sub(width);
                return true;
            }
            let is_last_row = row + 1 >= self.max_rows;
            let near_the_edge = !is_last_row && column + MAX_KEPT_WORD.min(self.width / 3) > self.width;
            if column + width.max(if near_the_edge { word_at(line, offset) } else { 0 }) > self.width {
                if is_last_row || hanging + width > self.width {
                    return false;
                }
                column = hanging;
                row += 1;
            }
            put(Glyph { offset, symbol, column, row });
            column += width;
            true
        };
        let text = self.reach(line);
        let is_whole = each_glyph(text, &mut place)
            && text.len() == line.len()
            && each_glyph(note, &mut |_, symbol, width| place(usize::MAX, symbol, width));
        (row + 1, !is_whole)
    }
}

/// The length of the word that starts at `offset`, if one does.
fn word_at(line: &str, offset: usize) -> usize {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let Some((before, rest)) = line.as_bytes().split_at_checked(offset) else { return 0 };
    if before.last().is_some_and(is_letter) {
        0
    } else {
        rest.iter().take(MAX_KEPT_WORD).take_while(|byte| is_letter(byte)).count()
    }
}

fn is_plain(byte: u8) -> bool {
    (b' '..=b'~').contains(&byte)
}

/// Stops, with false, when `take` does.
fn each_glyph(text: &str, take: &mut dyn FnMut(usize, &str, usize) -> bool) -> bool {
    let escaped = |offset: usize, source: &str, take: &mut dyn FnMut(usize, &str, usize) -> bool| {
        terminal::line(source).graphemes(true).all(|grapheme| match grapheme.width() {
            // A combining mark with nothing to sit on would otherwise take no cell, and vanish.
            0 => take(offset, "◌", 1),
            width => take(offset, grapheme, width),
        })
    };
    if !text.is_ascii() {
        return text.grapheme_indices(true).all(|(offset, grapheme)| escaped(offset, grapheme, take));
    }
    text.bytes().enumerate().all(|(offset, byte)| match &text[offset..=offset] {
        plain if is_plain(byte) => take(offset, plain, 1),
        control => escaped(offset, control, take),
    })
}
