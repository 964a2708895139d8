//! The diff as models read it, packed cohort by cohort into batches that fit a window.

use std::fmt::Write;
use std::sync::Arc;

use crate::git::{Ending, FileDiff, Hunk};
use crate::review::{ChangedFile, PartKey, Parts};

/// One file as a seat gets it.
pub struct ShownFile {
    pub file: ChangedFile,
    pub diff: Arc<FileDiff>,
    /// The title of its cohort.
    pub cohort: String,
    /// Definitions and callers that help to read it.
    pub related: String,
}

/// As much of the diff as one conversation can hold.
#[derive(Debug, Clone, Default)]
pub struct Batch {
    pub(super) text: String,
    /// The parts that are whole once this batch, and those before it, have been read.
    pub parts: Parts,
}

pub(super) fn file_heading(file: &ChangedFile) -> String {
    let renamed = file.old_path.iter().map(|old| format!("from {old}"));
    let notes: Vec<String> =
        [file.status.to_string()].into_iter().chain(renamed).chain(file.notes.iter().cloned()).collect();
    format!("{} ({})", file.path, notes.join(", "))
}

fn hunk_rows<'a>(diff: &'a FileDiff, hunk: &'a Hunk) -> impl Iterator<Item = String> + 'a {
    let rows = hunk.lines.iter().map(|line| {
        let ending = match diff.unusual_ending(*line) {
            Some(Ending::CrLf) => "␍",
            Some(Ending::Missing) => "\n\\ No newline at end of file",
            _ => "",
        };
        format!("{:>4} {}{}{ending}\n", line.source().1, line.sign(), diff.content(*line))
    });
    std::iter::once(format!("@@ {}\n", hunk.heading)).chain(rows)
}

fn table_rows(table: &[String]) -> impl Iterator<Item = String> {
    table.iter().map(|row| format!("{row}\n"))
}

/// One file's diff with line numbers.
pub fn render_diff(file: &ChangedFile, diff: &FileDiff) -> String {
    let rows: String = match &diff.table {
        Some(table) => table_rows(table).collect(),
        None => diff.hunks.iter().flat_map(|hunk| hunk_rows(diff, hunk)).collect(),
    };
    format!("=== {}\n{rows}", file_heading(file))
}

/// Its rows, and its key if to read those is to read the part.
type Part = (Vec<String>, Option<PartKey>);

/// The parts that can be sent. A hunk with a line that fits in no batch is left out, and stays unread.
fn parts(diff: &FileDiff, bytes: usize) -> Vec<Part> {
    if let Some(table) = &diff.table {
        // The table stands for every part, so it goes out once, with the first.
        let mut rows: Vec<String> = table_rows(table).collect();
        return diff.parts().into_iter().map(|key| (std::mem::take(&mut rows), Some(key))).collect();
    }
    let key = |hunk: &Hunk| (!hunk.may_hide_code).then(|| hunk.key.clone());
    let hunks = diff.hunks.iter().map(|hunk| (hunk_rows(diff, hunk).collect::<Vec<_>>(), key(hunk)));
    let whole_file = if diff.is_opaque { None } else { diff.whole_file_key.clone().map(|key| (Vec::new(), Some(key))) };
    hunks.filter(|(rows, _)| rows.iter().all(|row| row.len() <= bytes)).chain(whole_file).collect()
}

/// Nothing is cut. A cohort, and failing that a file, stays in one batch if it can; a long hunk goes on in the next.
pub fn batches(shown_files: &[&ShownFile], bytes: usize) -> Vec<Batch> {
    let mut done = Vec::new();
    let mut batch = Batch::default();
    let mut make_room = |batch: &mut Batch, size: usize| {
        let is_full = !batch.text.is_empty() && batch.text.len() + size > bytes;
        done.extend(is_full.then(|| std::mem::take(batch)));
        is_full
    };
    for cohort in shown_files.chunk_by(|one, next| one.cohort == next.cohort) {
        let files: Vec<(&ShownFile, Vec<Part>)> = cohort
            .iter()
            .map(|shown| (*shown, parts(&shown.diff, bytes)))
            .filter(|(_, parts)| !parts.is_empty())
            .collect();
        let size = |(shown, parts): &(&ShownFile, Vec<Part>)| {
            shown.related.len() + parts.iter().flat_map(|(rows, _)| rows).map(String::len).sum::<usize>()
        };
        if let Some((first, _)) = files.first() {
            make_room(&mut batch, files.iter().map(size).sum());
            _ = write!(batch.text, "\n##### Cohort: {}\n", first.cohort);
        }
        for (index, file) in files.iter().enumerate() {
            let (shown, parts) = file;
            if index > 0 {
                make_room(&mut batch, size(file));
            }
            _ = writeln!(batch.text, "\n=== {}", file_heading(&shown.file));
            for (rows, key) in parts {
                for row in rows {
                    if make_room(&mut batch, row.len()) {
                        _ = writeln!(batch.text, "\n=== {}, continued", file_heading(&shown.file));
                    }
                    batch.text.push_str(row);
                }
                batch.parts.add(&shown.file.path, key.clone());
            }
            if !shown.related.is_empty() && batch.text.len() + shown.related.len() <= bytes {
                _ = write!(batch.text, "\nUnchanged code that bears on it:\n{}", shown.related);
            }
        }
    }
    done.extend((!batch.text.is_empty()).then_some(batch));
    done
}
