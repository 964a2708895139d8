//! A list that narrows as one types.

use std::cmp::Reverse;

use nucleo_matcher::pattern::{CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation;

use super::colors::Colors;
use super::diff::Direction;
use super::field::Field;
use super::widgets::{self, draw_lines, spread, window_start};
use crate::text::{prefix, terminal};

const KIND_WIDTH: usize = 8;

pub struct Item<T> {
    /// A short word for what it is.
    pub kind: &'static str,
    /// What is matched.
    pub label: String,
    pub choice: T,
}

pub struct Picker<T> {
    title: String,
    pub field: Field,
    items: Vec<Item<T>>,
    /// Those from here on came later, and lose a tie.
    first_extra: usize,
    /// Positions in `items`, the best match first.
    shown: Vec<usize>,
    selected: usize,
    /// The item at which a range begins.
    marked: Option<usize>,
}

fn matcher() -> Matcher {
    Matcher::new(Config::DEFAULT.match_paths())
}

impl<T> Picker<T> {
    pub fn new(title: impl Into<String>, items: Vec<Item<T>>, selected: usize, colors: &Colors) -> Self {
        let field = Field::line("", "Type to narrow the list", colors);
        Self {
            title: title.into(),
            field,
            first_extra: items.len(),
            shown: (0..items.len()).collect(),
            items,
            selected,
            marked: None,
        }
    }

    fn pattern(&self) -> Pattern {
        Pattern::parse(&self.field.text(), CaseMatching::Smart, Normalization::Smart)
    }

    pub fn narrow(&mut self) {
        let pattern = self.pattern();
        let mut matcher = matcher();
        let mut scratch = Vec::new();
        let score = |(index, item): (usize, &Item<T>)| {
            let score = pattern.score(Utf32Str::new(prefix(&item.label, 400), &mut scratch), &mut matcher)?;
            Some((Reverse(score), index >= self.first_extra, if score > 0 { item.label.len() } else { 0 }, index))
        };
        let mut scored: Vec<_> = self.items.iter().enumerate().filter_map(score).collect();
        scored.sort_unstable();
        self.shown = scored.into_iter().map(|(.., index)| index).collect();
        self.selected = 0;
    }

    pub fn title(&self) -> &str {
        &self.title
    }

    /// Adds items that took time to list. A selection that the person has moved stays on its item.
    pub fn set_extras(&mut self, extras: impl Iterator<Item = Item<T>>) {
        let chosen = if self.selected > 0 { self.shown.get(self.selected).copied() } else { None };
        self.items.truncate(self.first_extra);
        self.items.extend(extras);
        self.narrow();
        self.selected = self.shown.iter().position(|index| Some(*index) == chosen).unwrap_or(0);
    }

    pub fn step(&mut self, direction: Direction) {
        self.selected = direction.step(self.selected).filter(|next| *next < self.shown.len()).unwrap_or(self.selected);
    }

    pub fn toggle_mark(&mut self) {
        self.marked = if self.marked.is_some() { None } else { self.shown.get(self.selected).copied() };
    }

    fn range(&self) -> std::ops::Range<usize> {
        let ends = self.shown.get(self.selected).map(|here| (*here, self.marked.unwrap_or(*here)));
        ends.map_or(0..0, |(here, there)| here.min(there)..here.max(there) + 1)
    }

    /// The selected item, or every one from the mark to it.
    pub fn chosen(&self) -> impl Iterator<Item = &T> {
        self.items[self.range()].iter().map(|item| &item.choice)
    }

    fn areas(area: Rect) -> [Rect; 3] {
        Layout::vertical([Constraint::Length(1), Constraint::Length(1), Constraint::Fill(1)])
            .areas(widgets::inside(area))
    }

    /// Selects the item at this height of the screen. False if there is none.
    pub fn point_at(&mut self, area: Rect, y: u16) -> bool {
        let row = widgets::row_at(Self::areas(area)[2], y, self.selected, self.shown.len());
        row.map(|row| self.selected = row).is_some()
    }

    /// `detail` is asked only about the items in view.
    pub fn draw(&self, buffer: &mut Buffer, area: Rect, colors: &Colors, detail: impl Fn(&T) -> String) {
        widgets::frame(buffer, area, &format!("{} · {}", self.title, self.shown.len()), true, colors);
        let [input, rule, list] = Self::areas(area);
        self.field.draw_after(Span::styled(" › ", colors.accent.fg().bold()), buffer, input);
        draw_lines(buffer, rule, [Line::styled("─".repeat(rule.width.into()), colors.border.fg())]);
        let pattern = self.pattern();
        let mut matcher = matcher();
        let width = usize::from(list.width);
        let line = |(row, index): (usize, &usize)| {
            let item = &self.items[*index];
            let mark = if row == self.selected {
                "›"
            } else if self.range().contains(index) {
                "●"
            } else {
                " "
            };
            let room = width.saturating_sub(KIND_WIDTH + 4);
            let label = if item.kind == "file" {
                terminal::fit_end(&item.label, room)
            } else {
                terminal::fit(prefix(&item.label, 1000), room)
            };
            let detail = terminal::fit_end(&detail(&item.choice), room.saturating_sub(Span::raw(&label).width() + 1));
            let mut diagnostics = Vec::new();
            pattern.indices(Utf32Str::new(&label, &mut Vec::new()), &mut matcher, &mut diagnostics);
            let letter = |(grapheme, at): (&str, u32)| {
                Span::styled(
                    grapheme.to_owned(),
                    if diagnostics.contains(&at) { colors.accent.fg().bold().underlined() } else { colors.text.fg() },
                )
            };
            let start = [
                Span::styled(format!(" {mark} "), colors.accent.fg()),
                Span::styled(format!("{:KIND_WIDTH$}", item.kind), colors.muted.fg()),
            ];
            let left = start.into_iter().chain(label.graphemes(true).zip(0..).map(letter)).collect();
            let line = spread(left, vec![Span::styled(format!("{detail} "), colors.muted.fg())], list.width);
            line.style(if row == self.selected { colors.selection.bg() } else { Style::new() })
        };
        let start = window_start(self.selected, self.shown.len(), list.height);
        draw_lines(buffer, list, self.shown.iter().enumerate().skip(start).map(line));
    }
}
