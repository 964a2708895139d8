//! Lays a file's diff out as rows: unified or side by side, with the context that has been asked for.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use crate::git::{Cells, FileDiff, Line, Text};
use crate::review::{NodeId, Side, ThreadId};
use crate::tui::pairing;

pub const CONTEXT: u32 = 3;
/// Past this, some changes of whitespace stay on show, which hides nothing.
const WHITESPACE_TIMEOUT: Duration = Duration::from_millis(6);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Form {
    pub is_split: bool,
    pub ignores_whitespace: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Code {
    /// Side by side, a changed row can have both numbers.
    pub line: Line,
    pub is_changed: bool,
    /// The old and the new line whose words are compared.
    pub pair: Option<(u32, u32)>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Row {
    Title,
    /// Stands for content that is folded, not loaded yet, or not lines at all.
    Note,
    /// A row of the table that stands for a folded lock file.
    Table(usize),
    /// Unchanged lines that are left out, by their new numbers.
    Gap(Range<u32>),
    Code(Code),
    Thread(ThreadId),
    /// `is_by_its_code` is false when the diff does not show the lines that it is about.
    Card {
        id: NodeId,
        is_by_its_code: bool,
    },
}

impl Row {
    pub fn card(&self) -> Option<&NodeId> {
        if let Self::Card { id, .. } = self { Some(id) } else { None }
    }

    pub fn code(&self) -> Option<Code> {
        if let Self::Code(code) = self { Some(*code) } else { None }
    }

    pub fn number(&self, side: Side) -> Option<u32> {
        self.code()?.line.number(side)
    }
}

/// Old lines, and the new lines in their place.
type Block = (Range<u32>, Range<u32>);

fn blocks(diff: &FileDiff) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    for line in diff.lines().filter(|line| line.old.is_none() || line.new.is_none()) {
        let (old, new) = blocks.last().map_or((1, 1), |(old, new)| (old.end, new.end));
        let skipped = line.old.map_or_else(|| line.source().1 - new, |number| number - old);
        if skipped > 0 || blocks.is_empty() {
            blocks.push((old + skipped..old + skipped, new + skipped..new + skipped));
        }
        if let Some((old, new)) = blocks.last_mut() {
            (if line.old.is_some() { old } else { new }).end += 1;
        }
    }
    blocks
}

/// Nearby blocks are compared as one: what git matched between them is often only a brace at another depth.
fn without_whitespace(diff: &FileDiff, blocks: &[Block]) -> Vec<Block> {
    let deadline = Some(Instant::now() + WHITESPACE_TIMEOUT);
    let squeezed = |text: &Text, lines: Range<u32>| -> Vec<String> {
        lines.map(|number| text.line(number).split_ascii_whitespace().collect()).collect()
    };
    let compare = |near: &[Block]| {
        let (old, new) = &near[0];
        let (last_old, last_new) = &near[near.len() - 1];
        if near.iter().all(|(old, _)| old.is_empty()) || near.iter().all(|(_, new)| new.is_empty()) {
            return near.to_vec();
        }
        let lines = (squeezed(&diff.old, old.start..last_old.end), squeezed(&diff.new, new.start..last_new.end));
        let steps = capture_diff_slices_deadline(Algorithm::Myers, &lines.0, &lines.1, deadline);
        let mut found = Vec::new();
        let mut at = (old.start, new.start);
        for step in steps {
            let end = (at.0 + step.old_range().len() as u32, at.1 + step.new_range().len() as u32);
            found.extend((step.tag() != DiffTag::Equal).then_some((at.0..end.0, at.1..end.1)));
            at = end;
        }
        found
    };
    blocks.chunk_by(|one, next| next.1.start - one.1.end <= 2 * CONTEXT).flat_map(compare).collect()
}

/// `revealed` holds new line numbers that are to be shown even far from a change. With nothing to show, no rows.
pub fn lay_out(diff: &FileDiff, form: Form, revealed: impl Iterator<Item = Range<u32>>) -> Vec<Row> {
    match &diff.cells {
        Some(cells) => lay_out_cells(cells, form, revealed),
        None => lay_out_lines(diff, form, revealed),
    }
}

/// Lays out the lines that a notebook shows, then gives each its number in the file.
fn lay_out_cells(cells: &Cells, form: Form, revealed: impl Iterator<Item = Range<u32>>) -> Vec<Row> {
    let [olds, news] = &cells.numbers;
    let packed = |number: u32| news.partition_point(|own| *own < number) as u32 + 1;
    let in_file = |numbers: &[u32], number: u32| numbers[number as usize - 1];
    let mut rows = lay_out_lines(&cells.packed, form, revealed.map(|lines| packed(lines.start)..packed(lines.end)));
    for row in &mut rows {
        match row {
            Row::Code(code) => {
                code.line = cells.in_file(code.line);
                code.pair = code.pair.map(|(old, new)| (in_file(olds, old), in_file(news, new)));
            }
            Row::Gap(lines) => *lines = in_file(news, lines.start)..in_file(news, lines.end - 1) + 1,
            _ => {}
        }
    }
    rows
}

fn lay_out_lines(diff: &FileDiff, form: Form, revealed: impl Iterator<Item = Range<u32>>) -> Vec<Row> {
    let blocks = if form.ignores_whitespace { without_whitespace(diff, &blocks(diff)) } else { blocks(diff) };
    let context = blocks.iter().map(|(_, new)| new.start.saturating_sub(CONTEXT)..new.end + CONTEXT);
    let mut shown: Vec<Range<u32>> = context.chain(revealed).collect();
    if shown.is_empty() {
        return Vec::new();
    }
    shown.sort_by_key(|range| range.start);
    let mut rows = Vec::new();
    let mut shown = shown.into_iter().peekable();
    let mut old = 1;
    let mut new = 1;
    let end = diff.new.line_count() + 1;
    for (removed, added) in blocks.into_iter().chain([(0..0, end..end)]) {
        while new < added.start {
            while shown.next_if(|range| range.end <= new).is_some() {}
            let hidden = shown.peek().map_or(end, |range| range.start).clamp(new, added.start) - new;
            // A gap of one line would take as much room as the line.
            let (row, lines) = match hidden {
                0 | 1 => (
                    Row::Code(Code { line: Line { old: Some(old), new: Some(new) }, is_changed: false, pair: None }),
                    1,
                ),
                _ => (Row::Gap(new..new + hidden), hidden),
            };
            rows.push(row);
            old += lines;
            new += lines;
        }
        old = removed.end;
        new = added.end;
        push_block(&mut rows, diff, (removed, added), form);
    }
    rows
}

fn push_block(rows: &mut Vec<Row>, diff: &FileDiff, (mut removed, mut added): Block, form: Form) {
    let pairs = pairing::pairs(diff, removed.clone(), added.clone());
    let row = |old, new, pair| Row::Code(Code { line: Line { old, new }, is_changed: true, pair });
    if !form.is_split {
        let pair = |number: u32, side: fn(&(u32, u32)) -> u32| {
            pairs.binary_search_by_key(&number, side).ok().map(|index| pairs[index])
        };
        rows.extend(removed.map(|old| row(Some(old), None, pair(old, |pair| pair.0))));
        return rows.extend(added.map(|new| row(None, Some(new), pair(new, |pair| pair.1))));
    }
    for pair in pairs.into_iter().map(Some).chain([None]) {
        let (old, new) = pair.unwrap_or((removed.end, added.end));
        let mut olds = removed.start..old;
        let mut news = added.start..new;
        let unpaired = std::iter::from_fn(|| Some((olds.next(), news.next())).filter(|both| *both != (None, None)));
        rows.extend(unpaired.map(|(old, new)| row(old, new, None)));
        rows.extend(pair.map(|_| row(Some(old), Some(new), pair)));
        removed.start = old + 1;
        added.start = new + 1;
    }
}
