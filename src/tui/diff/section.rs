//! One file's rows in the continuous diff.

use std::sync::Arc;

use crate::git::{Entry, FileDiff, Line};
use crate::review::{Node, NodeId};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Row {
    Title,
    /// Stands for content that is folded, not loaded yet, or not lines at all.
    Note,
    Hunk(usize),
    Line(Line),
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
}

#[derive(Clone)]
pub enum Content {
    Pending,
    Ready(Arc<FileDiff>),
    Failed(String),
}

pub struct Section {
    /// `None` for the last section, which holds findings that are in no changed file.
    pub entry: Option<Entry>,
    pub cohort: usize,
    pub is_folded: bool,
    pub content: Content,
    /// The leads of the findings here, in order of rank.
    pub cards: Vec<Arc<Node>>,
    pub rows: Vec<Row>,
}

impl Section {
    pub fn new(entry: Option<Entry>, cohort: usize, is_folded: bool) -> Self {
        let mut section =
            Self { entry, cohort, is_folded, content: Content::Pending, cards: Vec::new(), rows: Vec::new() };
        section.lay_out();
        section
    }

    pub fn path(&self) -> Option<&str> {
        self.entry.as_ref().map(|entry| entry.path.as_str())
    }

    pub fn diff(&self) -> Option<&Arc<FileDiff>> {
        if let Content::Ready(diff) = &self.content { Some(diff) } else { None }
    }

    /// The file, if its diff has yet to arrive.
    pub fn missing(&self) -> Option<&Entry> {
        self.entry.as_ref().filter(|_| matches!(self.content, Content::Pending))
    }

    pub fn lay_out(&mut self) {
        let Some(diff) = self.diff().filter(|diff| !self.is_folded && !diff.hunks.is_empty()) else {
            let cards = self.cards.iter().map(|node| Row::Card { id: node.id.clone(), is_by_its_code: false });
            self.rows = [Row::Title].into_iter().chain(self.entry.as_ref().map(|_| Row::Note)).chain(cards).collect();
            return;
        };
        let mut code = vec![Row::Title];
        for (index, hunk) in diff.hunks.iter().enumerate() {
            code.push(Row::Hunk(index));
            code.extend(hunk.lines.iter().copied().map(Row::Line));
        }
        self.rows = if self.cards.is_empty() { code } else { with_cards(code, &self.cards) };
    }
}

/// Puts each card under the last row that is not past its anchor.
fn with_cards(code: Vec<Row>, cards: &[Arc<Node>]) -> Vec<Row> {
    let numbered = |side| -> Vec<(u32, usize)> {
        let number = |(index, row): (usize, &Row)| {
            if let Row::Line(line) = row { Some((line.number(side)?, index)) } else { None }
        };
        code.iter().enumerate().filter_map(number).collect()
    };
    let sides = [crate::review::Side::Left, crate::review::Side::Right].map(numbered);
    let place = |node: &Arc<Node>| {
        let above = node.finding.anchor().and_then(|anchor| {
            let rows = &sides[anchor.side as usize];
            let (number, index) = rows[..rows.partition_point(|(number, _)| *number <= anchor.end)].last()?;
            Some((*index, *number >= anchor.start))
        });
        let (index, is_by_its_code) = above.unwrap_or((0, false));
        (index, Row::Card { id: node.id.clone(), is_by_its_code })
    };
    let mut placed: Vec<(usize, Row)> = cards.iter().map(place).collect();
    placed.sort_by_key(|(index, _)| *index);
    let mut placed = placed.into_iter().peekable();
    let mut rows = Vec::with_capacity(code.len() + cards.len());
    for (index, row) in code.into_iter().enumerate() {
        rows.push(row);
        rows.extend(std::iter::from_fn(|| placed.next_if(|(after, _)| *after == index)).map(|(_, card)| card));
    }
    rows
}
