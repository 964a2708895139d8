//! The diff pane: every file in reading order as one list of rows, of which only those near the screen exist.

mod code;
mod context;
mod draw;
mod live;
mod marking;
mod motion;
mod needs;
mod places;
mod rows;
mod section;
mod viewed;

use std::cell::OnceCell;
use std::collections::HashMap;
use std::sync::Arc;

use ratatui::layout::Rect;
use regex::Regex;
use rustc_hash::FxHashMap;

pub use motion::Direction;

use self::rows::{Form, Row};
use self::section::{Content, Section, WHOLE_FILE};
use super::colors::Colors;
use super::filter::Filter;
use super::highlight::Highlights;
use super::keymap::Keymap;
use crate::analysis::{EditedLines, Outline, Scope};
use crate::config::View;
use crate::error::Result;
use crate::git::{Blob, Entry, FileDiff, Moves};
use crate::review::{PartKey, Priority, Review, ReviewItem, Side, Thread, ThreadId};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Position {
    section: usize,
    row: usize,
}

/// Where the cursor belongs once its file has arrived.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Arrival {
    End,
    Line(Side, u32),
}

pub struct DiffPane {
    whole: Arc<Outline>,
    /// What is shown: the whole change, or the part of it under a lens.
    outline: Arc<Outline>,
    /// A file outside the outline, which the person has gone to.
    visited: Option<Entry>,
    review: Option<Arc<Review>>,
    pub colors: Colors,
    keymap: Arc<Keymap>,
    /// Never empty.
    sections: Vec<Section>,
    section_of: FxHashMap<String, usize>,
    /// Made when the list of files is first drawn.
    short_names: OnceCell<HashMap<String, String>>,
    pub highlights: Highlights,
    pub scopes: HashMap<Blob, Vec<Scope>>,
    moves: Moves,
    /// What has changed since the person looked.
    edited_lines: EditedLines,
    /// Its matches stand out.
    pub pattern: Option<Regex>,
    cursor: Position,
    top: Position,
    /// The file and line at which a selection began.
    mark: Option<(String, (Side, u32))>,
    /// Columns of code scrolled off to the left.
    pan: usize,
    /// The space inside the border.
    view: Rect,
    /// A key has been pressed, so a new reading order must not move the cursor off its line.
    is_pinned: bool,
    arrival: Option<Arrival>,
    form: Form,
    wraps: bool,
    filter: Filter,
    requested: needs::Requested,
    /// For each file that has been on screen, how many credentials were known when it was last masked.
    masked_with: FxHashMap<Entry, usize>,
}

impl DiffPane {
    pub fn new(outline: Arc<Outline>, colors: Colors, keymap: Arc<Keymap>, view: &View) -> Self {
        let mut pane = Self {
            whole: Arc::clone(&outline),
            outline,
            visited: None,
            review: None,
            colors,
            keymap,
            sections: Vec::new(),
            section_of: FxHashMap::default(),
            short_names: OnceCell::new(),
            highlights: Highlights::default(),
            scopes: HashMap::new(),
            moves: Moves::new(),
            edited_lines: EditedLines::new(),
            pattern: None,
            cursor: Position::default(),
            top: Position::default(),
            mark: None,
            pan: 0,
            view: Rect::default(),
            is_pinned: false,
            arrival: None,
            form: Form { is_split: view.side_by_side, ignores_whitespace: view.ignore_whitespace },
            wraps: view.wrap,
            filter: Filter::default(),
            requested: needs::Requested::default(),
            masked_with: FxHashMap::default(),
        };
        pane.build_sections();
        pane
    }

    pub fn outline(&self) -> &Arc<Outline> {
        &self.outline
    }

    pub fn whole(&self) -> &Arc<Outline> {
        &self.whole
    }

    /// Lays the outline out, keeping the diffs that are already loaded.
    fn build_sections(&mut self) {
        self.short_names.take();
        let being_read = if self.is_pinned {
            self.sections.get(self.cursor.section).and_then(|section| section.entry.clone())
        } else {
            None
        };
        let mut earlier: FxHashMap<Entry, Section> =
            self.sections.drain(..).filter_map(|section| Some((section.entry.clone()?, section))).collect();
        for (index, cohort) in self.outline.cohorts.iter().enumerate() {
            for (position, step) in cohort.steps.iter().enumerate() {
                let Some(entry) = self.outline.entries.get(&step.path) else { continue };
                let is_repeat = cohort.is_repeat(position);
                let mut section = earlier.remove(entry).unwrap_or_else(|| Section::new(Some(entry.clone()), self.form));
                let reviewed = self.whole.entries.get(&entry.path);
                section.edit(|section| {
                    let is_newly_folded = if is_repeat {
                        !section.is_repeat && being_read.as_ref() != Some(entry)
                    } else {
                        section.cohort.is_none()
                    };
                    section.is_folded = (cohort.folded || is_repeat) && (section.is_folded || is_newly_folded);
                    section.is_repeat = is_repeat;
                    section.cohort = Some(index);
                    section.is_reviewed =
                        reviewed.map_or([false; 2], |whole| [whole.old == entry.old, whole.new == entry.new]);
                });
                self.sections.push(section);
            }
        }
        if let Some(entry) = &self.visited {
            let mut section = Section::new(Some(entry.clone()), self.form);
            section.edit(|section| (section.revealed, section.is_reviewed) = (vec![WHOLE_FILE], [false, true]));
            self.sections.push(section);
        }
        let paths =
            self.sections.iter().enumerate().filter_map(|(index, section)| Some((section.path()?.to_owned(), index)));
        self.section_of = paths.collect();
        self.place_cards();
    }

    fn place_cards(&mut self) {
        let files = self.section_of.len();
        let mut cards: FxHashMap<usize, Vec<ReviewItem>> = FxHashMap::default();
        for item in self.review.iter().flat_map(|review| review.shown_items()) {
            let section = item.path().and_then(|path| self.section_of.get(path));
            cards.entry(section.copied().unwrap_or(files)).or_default().push(item.clone());
        }
        let mut threads: FxHashMap<usize, Vec<(Arc<Thread>, bool)>> = FxHashMap::default();
        if let Some(review) = &self.review {
            let is_current = review.space.conversation.head == review.space.meta.round.head;
            for thread in review.threads() {
                let section = self.section_of.get(&thread.path).copied().unwrap_or(files);
                threads.entry(section).or_default().push((Arc::clone(thread), is_current));
            }
        }
        let has_strays = cards.contains_key(&files) || threads.contains_key(&files) || files == 0;
        self.sections.resize_with(files + usize::from(has_strays), || Section::new(None, Form::default()));
        for (index, section) in self.sections.iter_mut().enumerate() {
            let cards = cards.remove(&index).unwrap_or_default();
            let is_same = |(one, other): (&ReviewItem, &ReviewItem)| {
                one.is_same_version(other) && one.is_published() == other.is_published()
            };
            if cards.len() != section.cards.len() || !cards.iter().zip(&section.cards).all(is_same) {
                section.edit(|section| section.cards = cards);
            }
            let threads = threads.remove(&index).unwrap_or_default();
            if threads != section.threads {
                section.edit(|section| section.threads = threads);
            }
        }
    }

    pub fn set_whole(&mut self, outline: Arc<Outline>) {
        self.whole = Arc::clone(&outline);
        self.set_outline(outline);
    }

    pub fn set_outline(&mut self, outline: Arc<Outline>) {
        self.rearrange(|pane| {
            pane.outline = outline;
            pane.visited = None;
            pane.mark = None;
            pane.moves = Moves::new();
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
            let content = diff.map_or_else(|error| Content::Failed(error.to_string()), Content::Ready);
            self.rearrange(|pane| pane.sections[index].edit(|section| section.content = content));
        }
    }

    pub fn set_moves(&mut self, outline: &Arc<Outline>, moves: Moves) {
        if Arc::ptr_eq(outline, &self.outline) {
            self.rearrange(|pane| pane.moves = moves);
        }
    }

    pub fn set_filter(&mut self, filter: Filter) {
        self.rearrange(|pane| pane.filter = filter);
    }

    fn section(&self) -> &Section {
        &self.sections[self.cursor.section]
    }

    /// The cursor's file.
    pub fn path(&self) -> Option<&str> {
        self.section().path()
    }

    fn row(&self, position: Position) -> &Row {
        &self.sections[position.section].rows()[position.row]
    }

    /// The finding under the cursor, or the open one that is about the cursor's line.
    pub fn selected(&self) -> Option<&ReviewItem> {
        let review = self.review.as_ref()?;
        let section = self.section();
        let row = self.row(self.cursor);
        if let Some(id) = row.card() {
            return review.item(id);
        }
        let covers = |card: &&ReviewItem| {
            section
                .anchor(card)
                .is_some_and(|anchor| row.number(anchor.side).is_some_and(|number| anchor.holds(number)))
        };
        let items = section.cards.iter().filter(covers).filter_map(|card| review.item(card.id()));
        // With two on one line a key could hit the wrong one, so the cursor must then be on the card itself.
        let mut open = items.filter(|item| item.status().is_live());
        match (open.next(), open.next()) {
            (Some(only), None) => Some(only),
            _ => None,
        }
    }

    pub fn thread_here(&self) -> Option<ThreadId> {
        if let Row::Thread(id) = self.row(self.cursor) { Some(*id) } else { None }
    }

    pub fn is_on_card(&self) -> bool {
        self.row(self.cursor).card().is_some()
    }

    pub fn is_viewed(&self, path: &str) -> bool {
        self.review
            .as_ref()
            .is_some_and(|review| review.space.change.file(path).is_some_and(|file| review.space.viewed.covers(file)))
    }

    /// The cursor's file, the parts of it that are loaded to be read, and whether it is already marked.
    pub fn parts_to_mark(&self) -> Option<(String, Vec<PartKey>, bool)> {
        let path = self.section().cohort.and(self.path())?;
        Some((path.to_owned(), self.section().diff()?.parts(), self.is_viewed(path)))
    }

    pub fn most_severe_open(&self, path: &str) -> Option<Priority> {
        let review = self.review.as_ref()?;
        let section = &self.sections[*self.section_of.get(path)?];
        let mut groups = section.cards.iter().filter_map(|card| review.group_of(card.id()));
        groups.find(|group| group.status.is_live() && !group.demoted).map(|group| group.lead().finding.priority)
    }

    /// A file's name, with as much of its folders as tells it from the change's other files.
    pub fn short_name<'a>(&'a self, path: &'a str) -> &'a str {
        let names = self.short_names.get_or_init(|| {
            let names = crate::paths::short_names(self.outline.entries.keys().map(String::as_str));
            names.into_iter().map(|(path, name)| (path.to_owned(), name)).collect()
        });
        names.get(path).map_or(path, String::as_str)
    }

    /// How many rows the list of cohorts and files has.
    pub fn outline_rows(&self) -> usize {
        self.outline.cohorts.len() + self.outline.entries.len()
    }

    /// The row of the cursor's file in that list.
    pub fn outline_row(&self) -> Option<usize> {
        self.section().cohort.map(|cohort| self.cursor.section + cohort + 1)
    }
}
