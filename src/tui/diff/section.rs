//! One file in the continuous diff. Its rows are made when they are first looked at.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::rows::{self, CONTEXT, Form, Row};
use crate::git::{Blob, Entry, FileDiff};
use crate::review::{Anchor, ReviewItem, Side, Thread};

pub const WHOLE_FILE: Range<u32> = 1..u32::MAX;
/// How much of a finding's lines is shown although no change is near.
const MAX_LINES_FOR_A_CARD: u32 = 12;

#[derive(Clone)]
pub enum Content {
    Pending,
    Ready(Arc<FileDiff>),
    Failed(String),
}

pub struct Section {
    /// `None` for the last section, which holds findings that are in no other.
    pub entry: Option<Entry>,
    /// `None` for that one too, and for a file that is only being visited.
    pub cohort: Option<usize>,
    /// For each side, whether it is the text in which findings count their lines. In one commit it may not be.
    pub is_reviewed: [bool; 2],
    pub is_folded: bool,
    /// It only repeats the mechanical edit of its cohort's first file.
    pub is_repeat: bool,
    pub content: Content,
    /// The findings and comments here, in order of rank.
    pub cards: Vec<ReviewItem>,
    /// Each with whether it counts its lines in the reviewed commit.
    pub threads: Vec<(Arc<Thread>, bool)>,
    pub form: Form,
    pub revealed: Vec<Range<u32>>,
    /// The changed words of the pairs of lines that have been on screen.
    pub words: HashMap<(u32, u32), [Vec<Range<usize>>; 2]>,
    rows: OnceCell<Vec<Row>>,
}

impl Section {
    pub fn new(entry: Option<Entry>, form: Form) -> Self {
        Self {
            entry,
            cohort: None,
            is_reviewed: [true; 2],
            is_folded: false,
            is_repeat: false,
            content: Content::Pending,
            cards: Vec::new(),
            threads: Vec::new(),
            form,
            revealed: Vec::new(),
            words: HashMap::new(),
            rows: OnceCell::new(),
        }
    }

    pub fn path(&self) -> Option<&str> {
        self.entry.as_ref().map(|entry| entry.path.as_str())
    }

    pub fn blob(&self, side: Side) -> Option<Blob> {
        self.entry.as_ref().and_then(|entry| if side == Side::Left { entry.old } else { entry.new })
    }

    pub fn diff(&self) -> Option<&Arc<FileDiff>> {
        if let Content::Ready(diff) = &self.content { Some(diff) } else { None }
    }

    /// The file, if its diff has yet to arrive.
    pub fn missing(&self) -> Option<&Entry> {
        if matches!(self.content, Content::Pending) { self.entry.as_ref() } else { None }
    }

    /// A file that has one side only is never split: half the screen would be empty.
    pub fn is_split(&self) -> bool {
        self.form.is_split
            && self.entry.as_ref().is_some_and(|entry| entry.old.zip(entry.new).is_some_and(|(old, new)| old != new))
    }

    /// Where a finding is in this section's lines.
    pub fn anchor<'a>(&self, item: &'a ReviewItem) -> Option<Anchor<'a>> {
        item.anchor().filter(|anchor| self.is_reviewed[anchor.side as usize] && item.excerpt().is_some())
    }

    fn thread_anchor<'a>(&self, (thread, is_current): &'a (Arc<Thread>, bool)) -> Option<Anchor<'a>> {
        thread.anchor().filter(|anchor| *is_current && self.is_reviewed[anchor.side as usize])
    }

    /// Makes a change after which the rows must be made again.
    pub fn edit(&mut self, change: impl FnOnce(&mut Self)) {
        change(self);
        self.rows.take();
    }

    pub fn rows(&self) -> &[Row] {
        self.rows.get_or_init(|| {
            let anchors = self
                .cards
                .iter()
                .filter_map(|item| self.anchor(item))
                .chain(self.threads.iter().filter_map(|thread| self.thread_anchor(thread)))
                .filter(|anchor| anchor.side == Side::Right);
            let for_cards = anchors.map(|anchor| {
                let start = anchor.start.max(anchor.end.saturating_sub(MAX_LINES_FOR_A_CARD));
                start.saturating_sub(CONTEXT - 1)..anchor.end.saturating_add(CONTEXT)
            });
            let form = Form { is_split: self.is_split(), ..self.form };
            let diff = if self.is_folded { None } else { self.diff() };
            let code = diff.map(|diff| rows::lay_out(diff, form, self.revealed.iter().cloned().chain(for_cards)));
            let table = self.diff().and_then(|diff| diff.table.as_ref()).map_or(0, Vec::len);
            let note = || self.entry.iter().map(|_| Row::Note).chain((1..table).map(Row::Table)).collect();
            self.with_cards(code.filter(|code| !code.is_empty()).unwrap_or_else(note))
        })
    }

    /// The title, then `code` with each card under the last row that is not past its anchor.
    fn with_cards(&self, mut code: Vec<Row>) -> Vec<Row> {
        let has_code = code.first() != Some(&Row::Note);
        code.insert(0, Row::Title);
        if self.cards.is_empty() && self.threads.is_empty() {
            return code;
        }
        let numbered = |side| -> Vec<(u32, usize)> {
            code.iter().enumerate().filter_map(|(index, row)| Some((row.number(side)?, index))).collect()
        };
        let sides = [Side::Left, Side::Right].map(numbered);
        let place = |anchor: Option<Anchor>| {
            let above = anchor.and_then(|anchor| {
                let rows = &sides[anchor.side as usize];
                let (number, index) = rows[..rows.partition_point(|(number, _)| *number <= anchor.end)].last()?;
                Some((*index, *number >= anchor.start))
            });
            above.unwrap_or((if has_code { 0 } else { code.len() - 1 }, false))
        };
        let card = |item: &ReviewItem| {
            let (index, is_by_its_code) = place(self.anchor(item));
            (index, Row::Card { id: item.id().clone(), is_by_its_code })
        };
        let threads = self.threads.iter().map(|thread| (place(self.thread_anchor(thread)).0, Row::Thread(thread.0.id)));
        // A thread holds the answers to a published card, and may be what another card repeats.
        let published = self.cards.iter().filter(|item| item.is_published()).map(card);
        let others = self.cards.iter().filter(|item| !item.is_published()).map(card);
        let mut placed: Vec<(usize, Row)> = published.chain(threads).chain(others).collect();
        placed.sort_by_key(|(index, _)| *index);
        let mut placed = placed.into_iter().peekable();
        let mut rows = Vec::with_capacity(code.len() + self.cards.len());
        for (index, row) in code.into_iter().enumerate() {
            rows.push(row);
            rows.extend(std::iter::from_fn(|| placed.next_if(|(after, _)| *after == index)).map(|(_, card)| card));
        }
        rows
    }

    /// The row of a line, or else of the gap that hides it or of the next line after it.
    pub fn row_near(&self, (side, number): (Side, u32)) -> Option<usize> {
        self.rows().iter().position(|row| match row {
            Row::Gap(lines) => side == Side::Right && number < lines.end,
            row => row.number(side).is_some_and(|own| own >= number),
        })
    }
}
