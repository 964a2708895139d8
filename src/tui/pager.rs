//! A scrolling page over the panes.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::text::Line;

use super::app::App;
use super::keymap::Action;
use super::theme::Colors;
use super::{pages, widgets};
use crate::engine::{Journal, JournalEntry, questions};
use crate::review::NodeId;

pub enum Page {
    Help,
    Overview,
    /// The cohort that holds this file.
    Cohort(String),
    Finding(NodeId),
    Journal(Journal, Vec<JournalEntry>),
    /// The JSON that a publish would send.
    Request(String),
}

pub struct Pager {
    pub page: Page,
    title: String,
    lines: Vec<Line<'static>>,
    /// The area for which `lines` were made; `None` when they must be made again.
    laid_out_for: Option<Rect>,
    top: usize,
}

fn text_area(area: Rect) -> Rect {
    widgets::inside(area).inner(Margin::new(1, 0))
}

impl Pager {
    pub fn new(page: Page) -> Self {
        Self { page, title: String::new(), lines: Vec::new(), laid_out_for: None, top: 0 }
    }

    /// Called when the review has changed. Returns the journal to read again, if it shows one.
    pub fn refresh(&mut self) -> Option<Journal> {
        match &self.page {
            Page::Journal(journal, _) => return Some(journal.clone()),
            _ => self.laid_out_for = None,
        }
        None
    }

    pub fn fill(&mut self, journal: &Journal, entries: Vec<JournalEntry>) {
        if let Page::Journal(shown, content) = &mut self.page
            && shown == journal
        {
            if *journal == questions() && entries.len() > content.len() {
                self.top = usize::MAX;
            }
            (*content, self.laid_out_for) = (entries, None);
        }
    }

    pub fn lay_out(&mut self, area: Rect, app: &App) {
        let area = text_area(area);
        if self.laid_out_for.replace(area) != Some(area) {
            (self.title, self.lines) = pages::render(&self.page, app, usize::from(area.width));
        }
        self.top = self.top.min(self.lines.len().saturating_sub(usize::from(area.height)));
    }

    pub fn scroll(&mut self, action: Action) {
        let page = self.laid_out_for.map_or(1, |area| usize::from(area.height / 2).max(1));
        self.top = match action {
            Action::Down => self.top + 1,
            Action::Up => self.top.saturating_sub(1),
            Action::PageDown | Action::Mark => self.top + page,
            Action::PageUp => self.top.saturating_sub(page),
            Action::Start => 0,
            Action::End => self.lines.len(),
            _ => self.top,
        };
    }

    pub fn draw(&self, buffer: &mut Buffer, area: Rect, colors: &Colors) {
        let below = self.lines.len().saturating_sub(self.top + usize::from(text_area(area).height));
        let title = if below == 0 { self.title.clone() } else { format!("{} · {below} more ↓", self.title) };
        widgets::frame(buffer, area, &title, true, colors);
        widgets::draw_lines(buffer, text_area(area), self.lines.iter().skip(self.top).cloned());
    }
}
