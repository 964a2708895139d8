//! Files as they are read and reviewed: UTF-16 decoded, and notebooks by cell. Line numbers stay those of the file.

use std::cell::Cell;

use super::{Blob, Content, Entry, FileDiff, Notebook, Snapshot, Text};
use crate::error::Result;
use crate::review::Side;

impl Snapshot {
    /// Like [`Self::content`], but UTF-16 with a byte-order mark comes as UTF-8 text.
    pub fn decoded(&self, blob: &Blob) -> Result<Content> {
        Ok(self.decode(Some(*blob))?.0)
    }

    /// The content, and whether it was UTF-16. A file that does not exist is empty.
    fn decode(&self, blob: Option<Blob>) -> Result<(Content, bool)> {
        let Some(blob) = blob else { return Ok((Content::Text(Vec::new()), false)) };
        let was_utf16 = Cell::new(false);
        let content = self.content_or(&blob, |bytes| from_utf16(bytes).inspect(|_| was_utf16.set(true)))?;
        Ok((content, was_utf16.get()))
    }

    /// `None` if there is no such text file.
    pub fn text(&self, side: Side, path: &str) -> Result<Option<Text>> {
        let Some(blob) = self.find(side, path)? else { return Ok(None) };
        let Some(text) = self.blob_text(&blob)? else { return Ok(None) };
        let notebook = if Notebook::is_at(path) { Notebook::parse(text.as_str()) } else { None };
        Ok(Some(notebook.map_or(text, |notebook| notebook.text())))
    }

    pub fn blob_text(&self, blob: &Blob) -> Result<Option<Text>> {
        Ok(if let Content::Text(bytes) = self.decoded(blob)? { Some(Text::from_bytes(&bytes)) } else { None })
    }

    pub fn diff(&self, entry: &Entry) -> Result<FileDiff> {
        let (old, was_utf16) = self.decode(entry.old)?;
        let (new, is_utf16) = self.decode(entry.new)?;
        let notebook = |blob: Option<Blob>, content: &Content| match (blob, content) {
            (None, _) => Some(Notebook::default()),
            (_, Content::Text(bytes)) => Notebook::parse(str::from_utf8(bytes).ok()?),
            _ => None,
        };
        if Notebook::is_at(&entry.path)
            && let Some(after) = notebook(entry.new, &new)
        {
            match notebook(entry.old, &old) {
                Some(before) => return FileDiff::of_cells(entry, before, after),
                // A file that has become a valid notebook is read as new.
                None if entry.new.is_some() => return FileDiff::of_cells(entry, Notebook::default(), after),
                None => {}
            }
        }
        let form = match (was_utf16, is_utf16) {
            (false, false) if Notebook::is_at(&entry.path) => Some("not a valid notebook"),
            (false, false) => None,
            (false, true) if entry.old.is_some() => Some("now UTF-16"),
            (true, false) if entry.new.is_some() => Some("no longer UTF-16"),
            _ => Some("UTF-16"),
        };
        FileDiff::new(entry, old, new, form)
    }

    /// The diff as git and GitHub show it.
    pub fn raw_diff(&self, entry: &Entry) -> Result<FileDiff> {
        let content = |blob: Option<Blob>| blob.map_or(Ok(Content::Text(Vec::new())), |blob| self.content(&blob));
        FileDiff::new(entry, content(entry.old)?, content(entry.new)?, None)
    }
}

fn from_utf16(bytes: &[u8]) -> Option<String> {
    let (unit, rest): (fn([u8; 2]) -> u16, _) = match bytes {
        [0xff, 0xfe, rest @ ..] => (u16::from_le_bytes, rest),
        [0xfe, 0xff, rest @ ..] => (u16::from_be_bytes, rest),
        _ => return None,
    };
    let (pairs, []) = rest.as_chunks() else { return None };
    let text = String::from_utf16(&pairs.iter().copied().map(unit).collect::<Vec<_>>()).ok()?;
    // A shell ignores the mark and runs plain ASCII after it, which would be shown as harmless Chinese characters.
    let is_command = |run: &[u8]| run.len() >= 16 && run.windows(4).any(|word| word.iter().all(u8::is_ascii_lowercase));
    let hides_ascii = rest.split(|byte| !matches!(byte, b' '..=b'~' | b'\n')).any(is_command);
    (!text.contains('\0') && !hides_ascii).then_some(text)
}
