//! From a tool's lines and columns to the file's own. Where the two may disagree, a result gets no fix.

use std::cell::OnceCell;
use std::ops::Range;

use super::notebooks;
use crate::checks::edits;
use crate::git::{Notebook, Text};
use crate::review::Finding;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// What a column counts.
#[derive(Debug, Clone, Copy)]
pub enum Unit {
    Byte,
    Character,
    Utf16,
}

impl Unit {
    fn width(self, character: char) -> usize {
        match self {
            Self::Byte => character.len_utf8(),
            Self::Character => 1,
            Self::Utf16 => character.len_utf16(),
        }
    }
}

/// Tools that depart from what their report's format says.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Tool {
    /// Counts characters in every format, skips a byte-order mark, and reads a notebook as one script.
    Ruff,
    /// Counts bytes, and gives as a fix the whole lines that result, though it names only the columns of the match.
    Semgrep,
    /// Ends lines as JavaScript does.
    Eslint,
    Other,
}

#[derive(Debug, Clone, Copy)]
pub struct Counting {
    tool: Tool,
    unit: Unit,
}

impl Counting {
    /// `stated` is what the report says of its columns, and `usual` what its format does.
    pub fn new(tool: Option<&str>, stated: Option<Unit>, usual: Unit) -> Self {
        let name = tool.unwrap_or_default().to_lowercase();
        let (tool, unit) = match crate::text::words(&name).next() {
            Some("ruff") => (Tool::Ruff, Unit::Character),
            Some("semgrep" | "opengrep") => (Tool::Semgrep, Unit::Byte),
            Some("eslint") => (Tool::Eslint, usual),
            _ => (Tool::Other, usual),
        };
        Self { tool, unit: stated.unwrap_or(unit) }
    }

    /// Whether the tool ends a line at `character`, where git does not.
    fn ends_a_line_at(self, character: char) -> bool {
        match character {
            '\r' => matches!(self.tool, Tool::Ruff | Tool::Eslint),
            _ => self.tool == Tool::Eslint,
        }
    }
}

/// A line and a column, each from 1. With no column, the end of the line.
pub type Point = (u32, Option<u32>);

pub struct Edit {
    pub from: Point,
    pub to: Point,
    pub inserted: String,
}

/// A file that results are about.
pub struct Source {
    text: Text,
    /// Whether `text` is the file's bytes, and not a reading of them.
    is_exact: bool,
    /// For a notebook, the file's line for each line of ruff's script.
    script_lines: Option<Vec<Option<u32>>>,
    /// Each character that some tools end a line at and git does not, with its line.
    odd_breaks: OnceCell<Vec<(u32, char)>>,
}

impl Source {
    /// `text` is the file as it is reviewed.
    pub fn new(path: &str, bytes: &[u8], text: Text) -> Self {
        let script_lines = Notebook::is_at(path).then(|| notebooks::script_lines(bytes).unwrap_or_default());
        Self { is_exact: text.as_str().as_bytes() == bytes, text, script_lines, odd_breaks: OnceCell::new() }
    }

    fn odd_breaks(&self) -> &[(u32, char)] {
        self.odd_breaks.get_or_init(|| {
            let in_line = |number: u32| {
                let breaks = self.text.line(number).chars().filter(|c| matches!(c, '\r' | '\u{2028}' | '\u{2029}'));
                breaks.map(move |character| (number, character))
            };
            (1..=self.text.line_count()).flat_map(in_line).collect()
        })
    }

    /// The file's line for a line as the tool counts them. The end of the file belongs to its last line.
    fn line(&self, counted: u32, counting: Counting) -> Option<u32> {
        let mut line = counted;
        for (at, _) in self.odd_breaks().iter().filter(|(_, character)| counting.ends_a_line_at(*character)) {
            if *at >= line {
                break;
            }
            line -= 1;
        }
        let last = self.text.line_count();
        (line <= last + 1).then_some(line.min(last.max(1)))
    }

    /// `None` for a point that is not in the text, or is inside a character.
    fn offset(&self, (line, column): Point, unit: Unit) -> Option<usize> {
        let Some(mut offset) = self.text.offset_of(line) else {
            let is_the_end = line == self.text.line_count() + 1 && column.is_none_or(|column| column == 1);
            return is_the_end.then_some(self.text.as_str().len());
        };
        let Some(column) = column else { return Some(offset + self.text.line(line).len()) };
        let mut left = (column as usize).checked_sub(1)?;
        let mut characters = self.text.raw_line(line).chars();
        while left > 0 {
            let character = characters.next()?;
            if offset > 0 || character != BYTE_ORDER_MARK {
                left = left.checked_sub(unit.width(character))?;
            }
            offset += character.len_utf8();
        }
        Some(if offset == 0 && self.has_a_mark() { BYTE_ORDER_MARK.len_utf8() } else { offset })
    }

    fn has_a_mark(&self) -> bool {
        self.text.as_str().starts_with(BYTE_ORDER_MARK)
    }

    fn range(&self, edit: &Edit, counting: Counting) -> Option<Range<usize>> {
        let range = self.offset(edit.from, counting.unit)?..self.offset(edit.to, counting.unit)?;
        if counting.tool != Tool::Semgrep {
            return Some(range);
        }
        let lines = self.text.offset_of(edit.from.0)?..self.offset((edit.to.0, None), counting.unit)?;
        let before = self.text.as_str().get(lines.start..range.start)?;
        let after = self.text.as_str().get(range.end..lines.end)?;
        edit.inserted.strip_prefix(before)?.ends_with(after).then_some(lines)
    }
}

pub struct ReportedResult {
    /// Where one report gathers the results of several tools.
    pub tool: Option<String>,
    /// Its path and lines are as the tool wrote them.
    pub finding: Finding,
    /// The tool could not parse the file. The cause may be far from the line at which it gave up.
    pub is_syntax_error: bool,
    /// The code that the tool saw there.
    pub(super) snippet: Option<String>,
    pub(super) fix: Vec<Edit>,
    pub(super) counting: Counting,
}

impl ReportedResult {
    /// The first and the last line that it is about, `None` for the whole file, or why it cannot be about `source`.
    pub fn lines_in(&self, source: &Source) -> Result<Option<(u32, u32)>, String> {
        let Some(start) = self.finding.start_line else { return Ok(None) };
        let end = self.finding.end_line.unwrap_or(start).max(start);
        if let Some(script_lines) = &source.script_lines {
            // Other tools may count in the JSON, in the cell or in a script of their own making.
            if self.counting.tool != Tool::Ruff {
                return Ok(None);
            }
            let line = |counted: u32| *script_lines.get(counted as usize - 1)?;
            return Ok(line(start).map(|first| (first, line(end).unwrap_or(first))));
        }
        let last = source.text.line_count();
        let first = source.line(start, self.counting).ok_or_else(|| format!("has no line {start} in this commit"))?;
        Ok(Some((first, source.line(end, self.counting).unwrap_or(last).max(first))))
    }

    /// Whether `source` holds the code that the tool quotes. `None` if it quotes none.
    pub fn is_quoted_from(&self, source: &Source) -> Option<bool> {
        let quoted = self.snippet.as_deref()?.lines().map(str::trim).find(|line| !line.is_empty())?;
        let (first, last) = self.lines_in(source).ok()??;
        Some((first..=last).any(|line| source.text.line(line).contains(quoted)))
    }

    pub fn drop_fix(&mut self) {
        self.fix.clear();
    }

    /// The finding on the lines of `source`, with the tool's fix as replacement lines if that is certain.
    pub fn into_finding(self, source: &Source) -> Finding {
        let edits = self.edits(source).unwrap_or_default();
        let (start_line, end_line) = self.lines_in(source).ok().flatten().unzip();
        edits::with_replacement(Finding { start_line, end_line, ..self.finding }, &source.text, edits)
    }

    fn edits(&self, source: &Source) -> Option<Vec<(Range<usize>, String)>> {
        let counting = self.counting;
        // Tools differ on whether a byte-order mark counts, even between their own formats.
        let is_certain = source.is_exact
            && source.script_lines.is_none()
            && (!source.has_a_mark() || counting.tool == Tool::Ruff)
            && !source.odd_breaks().iter().any(|(_, c)| *c == '\r' || counting.ends_a_line_at(*c))
            && self.is_quoted_from(source) != Some(false);
        if !is_certain {
            return None;
        }
        self.fix.iter().map(|edit| Some((source.range(edit, counting)?, edit.inserted.clone()))).collect()
    }
}
