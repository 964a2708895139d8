//! A file's text, addressed by line number.

use crate::review::Excerpt;

/// How many lines on either side of an anchor are kept with it.
const SURROUNDINGS: u32 = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Lf,
    CrLf,
    /// The last line of a file that does not end in a newline.
    Missing,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Text {
    content: String,
    /// Where each line ends, its newline included.
    ends: Vec<usize>,
}

impl Text {
    pub fn new(content: String) -> Self {
        let mut ends: Vec<usize> = memchr::memchr_iter(b'\n', content.as_bytes()).map(|index| index + 1).collect();
        if ends.last().copied().unwrap_or(0) < content.len() {
            ends.push(content.len());
        }
        Self { content, ends }
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self::new(String::from_utf8_lossy(bytes).into_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.content
    }

    pub fn line_count(&self) -> u32 {
        self.ends.len() as u32
    }

    /// Line `number`, counted from 1, with its ending. Empty if there is no such line.
    pub fn raw_line(&self, number: u32) -> &str {
        let index = (number as usize).wrapping_sub(1);
        let Some(end) = self.ends.get(index) else { return "" };
        &self.content[index.checked_sub(1).map_or(0, |previous| self.ends[previous])..*end]
    }

    /// Line `number` without its ending.
    pub fn line(&self, number: u32) -> &str {
        let raw = self.raw_line(number);
        raw.strip_suffix("\r\n").or_else(|| raw.strip_suffix('\n')).unwrap_or(raw)
    }

    /// Each without its ending.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        (1..=self.line_count()).map(|number| self.line(number))
    }

    pub fn ending(&self, number: u32) -> Ending {
        match self.raw_line(number).as_bytes() {
            [.., b'\r', b'\n'] => Ending::CrLf,
            [.., b'\n'] => Ending::Lf,
            _ => Ending::Missing,
        }
    }

    /// The number of the line that holds the byte at `offset`.
    pub fn line_at(&self, offset: usize) -> u32 {
        self.ends.partition_point(|end| *end <= offset) as u32 + 1
    }

    /// Where line `number` starts, if there is such a line.
    pub fn offset_of(&self, number: u32) -> Option<usize> {
        Some(self.ends.get((number as usize).checked_sub(1)?)? - self.raw_line(number).len())
    }

    /// Lines `start` to `end` with their surroundings, if they all exist.
    pub fn excerpt(&self, start: u32, end: u32) -> Option<Excerpt> {
        let copy =
            |from: u32, to: u32| (from.max(1)..=to.min(self.line_count())).map(|n| self.line(n).to_owned()).collect();
        (1 <= start && start <= end && end <= self.line_count()).then(|| Excerpt {
            before: copy(start.saturating_sub(SURROUNDINGS), start - 1),
            lines: copy(start, end),
            after: copy(end + 1, end + SURROUNDINGS),
        })
    }
}
