//! The diff pane: every file in reading order as one list of rows, of which only those near the screen exist.

mod draw;
mod marking;
mod motion;
mod section;

use std::collections::HashMap;
use std::sync::Arc;

use ratatui::layout::Rect;

pub use motion::Direction;
use section::{Content, Row, Section};

use super::highlight::{ChunkKey, Highlights, Job};
use super::theme::Colors;
use crate::engine::Outline;
use crate::error::Result;
use crate::git::{Entry, FileDiff};
use crate::review::{Group, Node, PartKey, Priority, Review, Side};

/// Files on either side of the screen that are loaded before they are reached.
const READ_AHEAD: usize = 3;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Position {
    section: usize,
    row: usize,
}

pub struct DiffPane {
    outline: Arc<Outline>,
    review: Option<Arc<Review>>,
    colors: Colors,
    /// Never empty.
    sections: Vec<Section>,
    section_of: HashMap<String, usize>,
    pub highlights: Highlights,
    cursor: Position,
    top: Position,
    /// The file and line at which a selection began.
    mark: Option<(String, crate::git::Line)>,
    /// Columns of code scrolled off to the left.
    pan: usize,
    /// The space inside the border.
    view: Rect,
    /// A key has been pressed, so a new reading order must not move the cursor off its line.
    is_pinned: bool,
    /// The cursor came from below, so when its file arrives it belongs on the last row.
    arrives_at_end: bool,
    shows_minor: bool,
    requested: (Vec<Entry>, Vec<ChunkKey>),
}

impl DiffPane {
    pub fn new(outline: Arc<Outline>, colors: Colors) -> Self {
        let mut pane = Self {
            outline,
            review: None,
            colors,
            sections: Vec::new(),
            section_of: HashMap::new(),
            highlights: Highlights::default(),
            cursor: Position::default(),
            top: Position::default(),
            mark: None,
            pan: 0,
            view: Rect::default(),
            is_pinned: false,
            arrives_at_end: false,
            shows_minor: false,
            requested: Default::default(),
        };
        pane.build_sections();
        pane
    }

    pub fn outline(&self) -> &Arc<Outline> {
        &self.outline
    }

    /// Lays the outline out, keeping the diffs that are already loaded.
    fn build_sections(&mut self) {
        let mut earlier: HashMap<Entry, Section> =
            self.sections.drain(..).filter_map(|section| Some((section.entry.clone()?, section))).collect();
        for (index, cohort) in self.outline.cohorts.iter().enumerate() {
            for entry in cohort.steps.iter().filter_map(|step| self.outline.entries.get(&step.path)) {
                self.sections.push(match earlier.remove(entry) {
                    Some(section) => Section { cohort: index, ..section },
                    None => Section::new(Some(entry.clone()), index, cohort.folded),
                });
            }
        }
        let paths =
            self.sections.iter().enumerate().filter_map(|(index, section)| Some((section.path()?.to_owned(), index)));
        self.section_of = paths.collect();
        self.place_cards();
    }

    fn place_cards(&mut self) {
        let files = self.section_of.len();
        let mut cards: HashMap<usize, Vec<Arc<Node>>> = HashMap::new();
        for lead in self.review.iter().flat_map(|review| &review.groups).map(|group| &group.members[0]) {
            let section = lead.finding.path.as_ref().and_then(|path| self.section_of.get(path));
            cards.entry(section.copied().unwrap_or(files)).or_default().push(Arc::clone(lead));
        }
        let has_strays = cards.contains_key(&files) || files == 0;
        self.sections.resize_with(files + usize::from(has_strays), || Section::new(None, 0, false));
        for (index, section) in self.sections.iter_mut().enumerate() {
            let cards = cards.remove(&index).unwrap_or_default();
            let is_same = |(one, other): (&Arc<Node>, &Arc<Node>)| Arc::ptr_eq(one, other);
            if cards.len() != section.cards.len() || !cards.iter().zip(&section.cards).all(is_same) {
                section.cards = cards;
                section.lay_out();
            }
        }
    }

    pub fn set_outline(&mut self, outline: Arc<Outline>) {
        self.rearrange(|pane| {
            pane.outline = outline;
            pane.build_sections();
        });
    }

    pub fn set_review(&mut self, review: Arc<Review>) {
        self.rearrange(|pane| {
            pane.review = Some(review);
            pane.place_cards();
        });
    }

    pub fn set_diff(&mut self, entry: &Entry, diff: Result<Arc<FileDiff>>) {
        let index = self.section_of.get(&entry.path).filter(|index| self.sections[**index].missing() == Some(entry));
        if let Some(&index) = index {
            self.rearrange(|pane| {
                pane.sections[index].content =
                    diff.map_or_else(|error| Content::Failed(error.to_string()), Content::Ready);
                pane.sections[index].lay_out();
            });
        }
    }

    pub fn set_shows_minor(&mut self, shows_minor: bool) {
        self.rearrange(|pane| pane.shows_minor = shows_minor);
    }

    pub fn unfold_file(&mut self) {
        let section = &mut self.sections[self.cursor.section];
        if std::mem::take(&mut section.is_folded) {
            section.lay_out();
            self.jump_to(Position { row: 0, ..self.cursor }, 0);
        }
    }

    /// The cursor's file.
    pub fn path(&self) -> Option<&str> {
        self.sections[self.cursor.section].path()
    }

    fn row(&self, position: Position) -> &Row {
        &self.sections[position.section].rows[position.row]
    }

    /// The finding under the cursor, or the open one that is about the cursor's line.
    pub fn selected(&self) -> Option<&Group> {
        let review = self.review.as_ref()?;
        let line = match self.row(self.cursor) {
            Row::Card { id, .. } => return review.group_of(id),
            Row::Line(line) => *line,
            _ => return None,
        };
        let covers = |node: &&Arc<Node>| {
            node.finding.anchor().is_some_and(|anchor| {
                line.number(anchor.side).is_some_and(|n| (anchor.start..=anchor.end).contains(&n))
            })
        };
        let groups =
            self.sections[self.cursor.section].cards.iter().filter(covers).filter_map(|node| review.group_of(&node.id));
        // With two on one line a key could hit the wrong one, so the cursor must then be on the card itself.
        let mut open = groups.filter(|group| group.status.is_live());
        open.next().filter(|_| open.next().is_none())
    }

    pub fn is_viewed(&self, path: &str) -> bool {
        self.review
            .as_ref()
            .is_some_and(|review| review.space.change.file(path).is_some_and(|file| review.space.viewed.covers(file)))
    }

    /// The cursor's file, the parts of it that are loaded to be read, and whether it is already marked.
    pub fn parts_to_mark(&self) -> Option<(String, Vec<PartKey>, bool)> {
        let section = &self.sections[self.cursor.section];
        let path = section.path()?;
        Some((path.to_owned(), section.diff()?.parts(), self.is_viewed(path)))
    }

    pub fn gravest_open(&self, path: &str) -> Option<Priority> {
        let (review, section) = (self.review.as_ref()?, &self.sections[*self.section_of.get(path)?]);
        let mut groups = section.cards.iter().filter_map(|node| review.group_of(&node.id));
        groups.find(|group| group.status.is_live() && !group.demoted).map(|group| group.lead().finding.priority)
    }

    /// How many rows the list of cohorts and files has.
    pub fn outline_rows(&self) -> usize {
        self.outline.cohorts.len() + self.section_of.len()
    }

    /// The row of the cursor's file in that list.
    pub fn outline_row(&self) -> Option<usize> {
        let section = &self.sections[self.cursor.section];
        section.entry.as_ref().map(|_| self.cursor.section + section.cohort + 1)
    }

    pub fn first_missing_on_screen(&self) -> Option<Entry> {
        self.on_screen()
            .map(|position| &self.sections[position.section])
            .filter(|section| !section.is_folded)
            .find_map(Section::missing)
            .cloned()
    }

    /// The diffs and the colours that the screen lacks, each only if that differs from what was last asked for.
    pub fn new_needs(&mut self) -> (Option<Vec<Entry>>, Option<Vec<Job>>) {
        let visible: Vec<Position> = self.on_screen().collect();
        let (first, last) = (self.top.section, visible.last().map_or(0, |position| position.section));
        let near = (first..=last + READ_AHEAD).chain((first.saturating_sub(READ_AHEAD)..first).rev());
        let wanted = std::iter::once(self.cursor.section).chain(near).chain([self.section_of.len().saturating_sub(1)]);
        let mut entries: Vec<Entry> = Vec::new();
        for entry in wanted.filter_map(|index| self.sections.get(index)?.missing()) {
            entries.extend((!entries.contains(entry)).then(|| entry.clone()));
        }
        let mut jobs: Vec<Job> = Vec::new();
        for job in visible.iter().filter_map(|position| self.highlight_job(*position)) {
            jobs.extend((!jobs.iter().any(|known| known.key == job.key)).then_some(job));
        }
        let keys: Vec<ChunkKey> = jobs.iter().map(|job| job.key).collect();
        let (asked_entries, asked_keys) = &mut self.requested;
        let needs_diffs = entries.iter().any(|entry| !asked_entries.contains(entry));
        if needs_diffs {
            asked_entries.clone_from(&entries);
        }
        let needs_colours = keys.iter().any(|key| !asked_keys.contains(key));
        if needs_colours {
            *asked_keys = keys;
        }
        asked_entries.retain(|entry| {
            self.section_of.get(&entry.path).is_some_and(|index| self.sections[*index].missing().is_some())
        });
        (needs_diffs.then_some(entries), needs_colours.then_some(jobs))
    }

    fn highlight_job(&self, position: Position) -> Option<Job> {
        let (section, Row::Line(line)) = (&self.sections[position.section], self.row(position)) else { return None };
        let (entry, (side, number)) = (section.entry.as_ref()?, line.source());
        let key = ChunkKey::of_line(if side == Side::Left { entry.old } else { entry.new }?, number);
        let text = section.diff().filter(|_| !self.highlights.is_settled(&key))?.text(side);
        Some(Job { key, path: entry.path.clone(), text: Arc::clone(text) })
    }
}
