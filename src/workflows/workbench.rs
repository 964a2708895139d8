//! A model's own copy of the files. It sees them masked, so it edits them masked.

use std::borrow::Cow;

use crate::git::{Content, Mode, Renames, Snapshot, Text, splice};
use crate::paths;
use crate::redact::{self, MASK};
use crate::review::{Edits, FileRole, Side};

const MAX_EDIT_BYTES: usize = 256 << 10;

#[derive(Clone)]
pub struct Workbench {
    /// From where the model started to its latest edit.
    pub snapshot: Snapshot,
}

/// From a snapshot's base to its head. A key of several lines cannot be recognised in a diff, so the files are asked.
pub fn edits(between: &Snapshot, paths: &[&str], context: usize) -> crate::error::Result<Edits> {
    let exact = between.patch(paths, context)?;
    // A hunk's heading is a line cut short, which can be part of a credential.
    let row = |line| {
        str::strip_prefix(line, "@@")
            .and_then(|rest| rest.split_once("@@"))
            .map_or(Cow::from(line), |(lines, _)| format!("@@{lines}@@\n").into())
    };
    let shown: String = exact.split_inclusive('\n').map(row).collect();
    for entry in between.entries(Renames::Skip)? {
        for blob in [entry.old, entry.new].iter().flatten() {
            redact::learn(redact::values_in(&entry.path, between.blob_text(blob)?.unwrap_or_default().as_str()));
        }
    }
    let shown = redact::mask(&shown).into_owned();
    Ok(Edits { exact, shown })
}

impl Workbench {
    pub fn on(head: &Snapshot) -> Self {
        Self { snapshot: head.after(head) }
    }

    /// What the file holds now, if it is one that a model may change.
    fn editable(&self, path: &str, new_text: &str) -> Result<Option<String>, String> {
        if paths::join("", path).is_none_or(|plain| plain != path || path.is_empty()) {
            return Err(format!("`{path}` is not a path from the project's root."));
        } else if paths::role(path) == FileRole::Credentials {
            return Err(format!("{path} may hold credentials, and only the user changes it."));
        } else if new_text.len() > MAX_EDIT_BYTES || new_text.contains('\0') {
            return Err(format!("Write text only, and at most {} KiB at once.", MAX_EDIT_BYTES >> 10));
        }
        let Some(blob) = self.snapshot.find(Side::Right, path).map_err(|error| error.cause)? else { return Ok(None) };
        match (blob.mode, self.snapshot.content(&blob).map_err(|error| error.cause)?) {
            (Mode::File | Mode::Executable, Content::Text(bytes)) => String::from_utf8(bytes).ok(),
            _ => None,
        }
        .map(Some)
        .ok_or(format!("{path} is not a UTF-8 text file."))
    }

    fn store(&mut self, path: &str, content: Option<&[u8]>) -> Result<(), String> {
        self.snapshot = self.snapshot.with_file(path, content).map_err(|error| error.cause)?;
        Ok(())
    }

    /// Replaces the one place that holds `old`. Every other byte stays, line endings included.
    pub fn replace(&mut self, path: &str, old: &str, new: &str) -> Result<(), String> {
        let raw = self.editable(path, new)?.ok_or(format!("There is no file {path}; write_file makes one."))?;
        let shown = Text::new(redact::mask_file(path, &raw).text.replace("\r\n", "\n"));
        let old = old.replace("\r\n", "\n");
        let start = match shown.as_str().match_indices(&old).take(2).collect::<Vec<_>>()[..] {
            [(start, _)] if !old.is_empty() => start,
            [] => {
                return Err(format!("{path} does not hold `old_text`. Read it again, and leave out the line numbers."));
            }
            _ => return Err(format!("{path} holds `old_text` more than once. Give more of what surrounds it.")),
        };
        let first = shown.line_at(start);
        let last = shown.line_at(start + old.len() - 1);
        let from = shown.offset_of(first).unwrap_or_default();
        // A replacement that drops the last newline joins the next line on.
        let last =
            (last + u32::from(old.ends_with('\n') && !new.is_empty() && !new.ends_with('\n'))).min(shown.line_count());
        let to = shown.offset_of(last + 1).unwrap_or(shown.as_str().len());
        let lines = format!("{}{new}{}", &shown.as_str()[from..start], &shown.as_str()[start + old.len()..to]);
        if lines.matches(MASK).count()
            > Text::new(raw.clone()).excerpt(first, last).map_or(0, |was| was.lines.concat().matches(MASK).count())
        {
            return Err(format!("That would write `{MASK}` over a credential. Leave its line alone, or remove it."));
        }
        let edited = splice(raw.as_bytes(), raw.as_bytes(), (first, last), &lines).map_err(|why| why.to_string())?;
        self.store(path, Some(&edited))
    }

    /// Makes a file, or with no content removes one.
    pub fn write(&mut self, path: &str, content: Option<&str>) -> Result<(), String> {
        match (self.editable(path, content.unwrap_or_default())?, content) {
            (None, None) => Err(format!("There is no file {path}.")),
            // The mask may have been copied from another file, as when one is moved.
            (raw, Some(content))
                if content.matches(MASK).count() > raw.as_ref().map_or(0, |raw| raw.matches(MASK).count()) =>
            {
                Err(format!("That would write `{MASK}` over a credential. Use edit_file on the other lines."))
            }
            _ => self.store(path, content.map(str::as_bytes)),
        }
    }
}
