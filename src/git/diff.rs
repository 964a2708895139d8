//! The diff of one file.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use git2::{DiffOptions, Patch};

use super::{Blob, Content, Ending, Entry, Mode, Notebook, Text};
use crate::error::{Context, Result};
use crate::redact;
use crate::review::{PartKey, Side};
use crate::text::digest;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineKind {
    Context,
    Added,
    Removed,
}

/// One row of a diff, by its numbers in the old and the new file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Line {
    pub old: Option<u32>,
    pub new: Option<u32>,
}

impl Line {
    pub fn kind(self) -> LineKind {
        match (self.old, self.new) {
            (None, _) => LineKind::Added,
            (_, None) => LineKind::Removed,
            _ => LineKind::Context,
        }
    }

    pub fn sign(self) -> char {
        match self.kind() {
            LineKind::Context => ' ',
            LineKind::Added => '+',
            LineKind::Removed => '-',
        }
    }

    pub fn number(self, side: Side) -> Option<u32> {
        if side == Side::Left { self.old } else { self.new }
    }

    /// Where its text is: in the new file unless it was removed.
    pub fn source(self) -> (Side, u32) {
        self.new.map_or((Side::Left, self.old.unwrap_or_default()), |number| (Side::Right, number))
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hunk {
    /// The enclosing definition, as git guesses it.
    pub heading: String,
    pub lines: Vec<Line>,
    pub key: PartKey,
    /// The mask on one of its added lines covers something that could be code, so reading it masked is not enough.
    pub may_hide_code: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileDiff {
    pub old: Arc<Text>,
    pub new: Arc<Text>,
    pub hunks: Vec<Hunk>,
    /// What the lines alone do not show.
    pub notes: Vec<String>,
    /// The content changed but cannot be shown as lines.
    pub is_opaque: bool,
    pub is_binary: bool,
    /// Stands for a change that is in no hunk: a rename, a mode, binary content.
    pub whole_file_key: Option<PartKey>,
    /// Every line on both sides ends in CRLF, so there is no point in marking each.
    is_all_crlf: bool,
    /// For a notebook. Its hunks skip the lines that are left out.
    pub cells: Option<Arc<Cells>>,
    /// Rows that are shown in place of the hunks: the packages that a lock file changes.
    pub table: Option<Vec<String>>,
}

/// Both versions of a notebook. Nothing in here is masked, so it serves for layout and checks only.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Cells {
    pub old: Notebook,
    pub new: Notebook,
    /// The diff of the lines that are shown, numbered without gaps.
    pub packed: FileDiff,
    /// For each side, the file's number for each line of `packed`.
    pub numbers: [Vec<u32>; 2],
}

impl Cells {
    /// A line of `packed` by its numbers in the file.
    pub fn in_file(&self, line: Line) -> Line {
        let number = |side: Side| self.numbers[side as usize].get(line.number(side)? as usize - 1).copied();
        Line { old: number(Side::Left), new: number(Side::Right) }
    }
}

impl FileDiff {
    /// `form` says how the content was decoded, if it was.
    pub fn new(entry: &Entry, old: Content, new: Content, form: Option<&str>) -> Result<Self> {
        let mut notes = mode_notes(entry);
        notes.extend(form.map(str::to_owned));
        let same_content = entry.old.map(|blob| blob.id) == entry.new.map(|blob| blob.id);
        let mut is_binary = false;
        let (old, new, is_opaque) = match (old, new) {
            (Content::Text(old), Content::Text(new)) => (old, new, false),
            // A binary file that became text is read as new.
            (_, Content::Text(new)) if entry.new.is_some() => {
                notes.push("was binary or too large".to_owned());
                (Vec::new(), new, false)
            }
            (Content::TooLarge { bytes }, Content::Text(_)) | (_, Content::TooLarge { bytes }) => {
                notes.push(format!("too large to show, {} MiB", bytes >> 20));
                (Vec::new(), Vec::new(), !same_content)
            }
            (Content::Binary { bytes }, Content::Text(_)) | (_, Content::Binary { bytes }) => {
                is_binary = true;
                notes.push(format!("binary, {bytes} bytes"));
                (Vec::new(), Vec::new(), !same_content)
            }
        };
        let hunks =
            hunks(&old, &new).context(format_args!("cannot diff {}", entry.path), "Read that file with git.")?;
        if str::from_utf8(&old).is_err() || str::from_utf8(&new).is_err() {
            notes.push("not UTF-8".to_owned());
        }
        let old = Text::from_bytes(&old);
        let new = Text::from_bytes(&new);
        let endings = (endings(&old), endings(&new));
        match endings {
            (Some(before), Some(after)) if before != after => notes.push(format!("line endings {before} → {after}")),
            (_, Some(after)) if after != "LF" => notes.push(format!("{after} line endings")),
            _ => {}
        }
        if hunks.is_empty() && notes.is_empty() {
            notes.push(if same_content { "content unchanged" } else { "empty file" }.to_owned());
        }
        let modes = (entry.old.map(|blob| blob.mode), entry.new.map(|blob| blob.mode));
        let whole_file_key = (hunks.is_empty() || !mode_notes(entry).is_empty()).then(|| {
            let id = |blob: Option<Blob>| match blob {
                Some(blob) if hunks.is_empty() => blob.id(),
                _ => String::new(),
            };
            PartKey(digest(16, [format!("{modes:?}"), id(entry.old), id(entry.new)]))
        });
        let is_all_crlf = [endings.0, endings.1].iter().flatten().all(|style| *style == "CRLF");
        let old = Arc::new(old);
        let new = Arc::new(new);
        Ok(Self { old, new, hunks, notes, is_opaque, is_binary, whole_file_key, is_all_crlf, cells: None, table: None })
    }

    pub(super) fn of_cells(entry: &Entry, old: Notebook, new: Notebook) -> Result<Self> {
        let shown = [old.shown(), new.shown()];
        let form = Some("by cell, outputs left out");
        let packed = Self::new(entry, Content::of_cells(&shown[0]), Content::of_cells(&shown[1]), form)?;
        let mut diff = Self { old: Arc::new(old.text()), new: Arc::new(new.text()), ..packed.clone() };
        let numbers = shown.each_ref().map(|lines| lines.iter().map(|line| line.number).collect());
        let cells = Cells { old, new, packed, numbers };
        for hunk in &mut diff.hunks {
            let first = hunk.lines.first().map(|line| line.source());
            let cell = first.and_then(|(side, number)| shown[side as usize].get(number as usize - 1));
            hunk.heading =
                cell.filter(|line| line.cell > 0).map(|line| format!("cell {}", line.cell)).unwrap_or_default();
            for line in &mut hunk.lines {
                *line = cells.in_file(*line);
            }
        }
        if diff.hunks.is_empty() {
            diff.notes.push("no cell has changed".to_owned());
        }
        Ok(Self { cells: Some(Arc::new(cells)), ..diff })
    }

    pub fn text(&self, side: Side) -> &Arc<Text> {
        if side == Side::Left { &self.old } else { &self.new }
    }

    pub fn content(&self, line: Line) -> &str {
        let (side, number) = line.source();
        self.text(side).line(number)
    }

    /// The line's ending, if a reader would want it pointed out.
    pub fn unusual_ending(&self, line: Line) -> Option<Ending> {
        let (side, number) = line.source();
        match self.text(side).ending(number) {
            Ending::Lf => None,
            Ending::CrLf if self.is_all_crlf => None,
            unusual => Some(unusual),
        }
    }

    pub fn lines(&self) -> impl Iterator<Item = Line> {
        self.hunks.iter().flat_map(|hunk| hunk.lines.iter().copied())
    }

    /// The numbers of the added lines, ascending.
    pub fn added_lines(&self) -> impl Iterator<Item = u32> {
        self.lines().filter(|line| line.old.is_none()).filter_map(|line| line.new)
    }

    pub fn count(&self, kind: LineKind) -> u32 {
        self.lines().filter(|line| line.kind() == kind).count() as u32
    }

    pub fn parts(&self) -> Vec<PartKey> {
        self.hunks.iter().map(|hunk| hunk.key.clone()).chain(self.whole_file_key.clone()).collect()
    }

    /// Masks the credentials of the file at `path`.
    pub fn masked(mut self, path: &str) -> Self {
        // The old side first: a credential that it names may stand on the new side without its name.
        redact::learn(redact::values_in(path, self.old.as_str()));
        let new = Arc::clone(&self.new);
        let masked = redact::mask_file(path, new.as_str());
        let mut first_doubtful = None;
        for hunk in &mut self.hunks {
            let mut added = hunk.lines.iter().filter(|line| line.old.is_none()).filter_map(|line| line.new);
            let doubtful = added.find(|number| masked.doubtful_lines.binary_search(number).is_ok());
            hunk.may_hide_code = doubtful.is_some();
            first_doubtful = first_doubtful.or(doubtful);
        }
        self.notes.extend(first_doubtful.map(|line| format!("what is masked on line {line} could be code")));
        self.redacted(|text| {
            if text == new.as_str() {
                return if let Cow::Owned(masked) = &masked.text { masked.clone().into() } else { text.into() };
            }
            redact::mask_file(path, text).text
        })
    }

    /// Rewrites all text with `redact`, which must keep every line break.
    pub fn redacted(mut self, redact: impl Fn(&str) -> Cow<'_, str>) -> Self {
        for text in [&mut self.old, &mut self.new] {
            if let Cow::Owned(changed) = redact(text.as_str()) {
                *text = Arc::new(Text::new(changed));
                // Git cuts a heading short, which can leave part of a credential that no rule would recognise.
                for hunk in self.hunks.iter_mut() {
                    hunk.heading.clear();
                }
            }
        }
        for row in self.table.iter_mut().flatten().chain(&mut self.notes) {
            *row = redact(row).into_owned();
        }
        self
    }
}

pub(super) fn patch<'a>(old: &'a [u8], new: &'a [u8], context: u32) -> Result<Patch<'a>, git2::Error> {
    let mut options = DiffOptions::new();
    options.force_text(true).indent_heuristic(true).context_lines(context);
    Patch::from_buffers(old, None, new, None, Some(&mut options))
}

fn hunks(old: &[u8], new: &[u8]) -> Result<Vec<Hunk>, git2::Error> {
    let patch = patch(old, new, 3)?;
    let mut seen: HashMap<blake3::Hash, u32> = HashMap::new();
    let mut hunks = Vec::new();
    for index in 0..patch.num_hunks() {
        let (header, length) = patch.hunk(index)?;
        let mut hasher = blake3::Hasher::new();
        let mut lines = Vec::with_capacity(length);
        for row in 0..length {
            let line = patch.line_in_hunk(index, row)?;
            if matches!(line.origin(), ' ' | '+' | '-') {
                hasher.update(&[line.origin() as u8]).update(line.content());
                lines.push(Line { old: line.old_lineno(), new: line.new_lineno() });
            }
        }
        // Line numbers are left out of the key, so that it survives edits elsewhere; twins are counted instead.
        let content = hasher.finalize();
        let twin = seen.entry(content).and_modify(|count| *count += 1).or_default();
        let key = PartKey(digest(16, [&content.as_bytes()[..], &twin.to_le_bytes()]));
        let heading = String::from_utf8_lossy(header.header()).splitn(3, "@@").nth(2).unwrap_or("").trim().to_owned();
        hunks.push(Hunk { heading, lines, key, may_hide_code: false });
    }
    Ok(hunks)
}

fn endings(text: &Text) -> Option<&'static str> {
    let has = |wanted| (1..=text.line_count()).any(|number| text.ending(number) == wanted);
    match (has(Ending::Lf), has(Ending::CrLf)) {
        (true, true) => Some("mixed"),
        (true, false) => Some("LF"),
        (false, true) => Some("CRLF"),
        (false, false) => None,
    }
}

fn mode_notes(entry: &Entry) -> Vec<String> {
    let note = match (entry.old.map(|blob| blob.mode), entry.new.map(|blob| blob.mode)) {
        (_, Some(Mode::Submodule)) | (Some(Mode::Submodule), None) => "submodule",
        (_, Some(Mode::Symlink)) | (Some(Mode::Symlink), None) => "symbolic link",
        (Some(Mode::Submodule), _) => "was a submodule",
        (Some(Mode::Symlink), _) => "was a symbolic link",
        (None, Some(Mode::Executable)) => "executable",
        (Some(Mode::File), Some(Mode::Executable)) => "now executable",
        (Some(Mode::Executable), Some(Mode::File)) => "no longer executable",
        _ => return Vec::new(),
    };
    vec![note.to_owned()]
}
