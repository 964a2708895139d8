//! A scrolling page over the panes.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};

use super::colors::Colors;
use super::keymap::Action;
use super::page::Page;
use super::pages::Sources;
use super::{pages, widgets};
use crate::pipeline::questions;
use crate::review::ForgeKind;

use crate::store::{Entry as JournalEntry, Journal};

pub struct Pager {
    pub page: Page,
    entries: Vec<JournalEntry>,
    /// The pages beside this one, if it has any.
    tabs: Vec<Page>,
    lines: Vec<Line<'static>>,
    /// The area for which `lines` were made; `None` when they must be made again.
    laid_out_for: Option<Rect>,
    top: usize,
    forge: ForgeKind,
}

impl Pager {
    pub fn new(page: Page) -> Self {
        Self {
            page,
            entries: Vec::new(),
            tabs: Vec::new(),
            lines: Vec::new(),
            laid_out_for: None,
            top: 0,
            forge: ForgeKind::default(),
        }
    }

    /// The row of tabs, and the text.
    fn areas(&self, area: Rect) -> [Rect; 2] {
        let inside = widgets::inside(area).inner(Margin::new(1, 0));
        let height = if self.tabs.is_empty() { 0 } else { inside.height.min(2) };
        [Rect { height, ..inside }, Rect { y: inside.y + height, height: inside.height - height, ..inside }]
    }

    /// Called when the review has changed. Returns the journal to read again, if it shows one.
    pub fn refresh(&mut self) -> Option<Journal> {
        match &self.page {
            Page::Journal(journal) => return Some(journal.clone()),
            _ => self.laid_out_for = None,
        }
        None
    }

    pub fn fill(&mut self, journal: &Journal, entries: Vec<JournalEntry>) {
        if self.page == Page::Journal(journal.clone()) && entries.len() != self.entries.len() {
            if *journal == questions() {
                self.top = usize::MAX;
            }
            self.entries = entries;
            self.laid_out_for = None;
        }
    }

    pub fn lay_out(&mut self, area: Rect, sources: &Sources) {
        if self.laid_out_for.replace(area) != Some(area) {
            self.forge = sources.review.map(|review| review.space.meta.forge).unwrap_or_default();
            self.tabs = sources.review.map(pages::tabs).unwrap_or_default();
            if !self.tabs.contains(&self.page) {
                self.tabs.clear();
            }
            self.lines = pages::render(&self.page, &self.entries, sources, self.areas(area)[1].width.into());
        }
        self.top = self.top.min(self.lines.len().saturating_sub(self.areas(area)[1].height.into()));
    }

    /// A short page takes no more room than it needs, unless it has others beside it.
    pub fn shrink(&self, area: Rect) -> Rect {
        let needed = if self.tabs.is_empty() { self.lines.len() + 2 } else { usize::MAX };
        Rect { height: needed.min(area.height.into()) as u16, ..area }
    }

    /// False if the key is not one that scrolls.
    pub fn scroll(&mut self, action: Action) -> bool {
        let page = self.laid_out_for.map_or(1, |area| usize::from(area.height / 2).max(1));
        self.top = match action {
            Action::Down | Action::ScrollDown => self.top + 1,
            Action::Up | Action::ScrollUp => self.top.saturating_sub(1),
            Action::PageDown | Action::Mark => self.top + page,
            Action::PageUp => self.top.saturating_sub(page),
            Action::Start => 0,
            Action::End => self.lines.len(),
            _ => return false,
        };
        true
    }

    pub fn draw(&self, buffer: &mut Buffer, area: Rect, colors: &Colors) {
        let [tabs, text] = self.areas(area);
        let title = self.page.title(self.forge);
        let below = self.lines.len().saturating_sub(self.top + usize::from(text.height));
        widgets::frame(
            buffer,
            area,
            &if below == 0 { title } else { format!("{title} · {below} more ↓") },
            true,
            colors,
        );
        let tab = |page: &Page| {
            let name =
                if let Page::Journal(Journal::Stream(name)) = page { name.clone() } else { page.title(self.forge) };
            Span::styled(
                format!(" {name} "),
                if *page == self.page { colors.accent.badge() } else { colors.muted.fg() },
            )
        };
        let mut spans: Vec<Span> = self.tabs.iter().map(tab).collect();
        let mut shown = self.tabs.iter().position(|page| *page == self.page).map_or(0, |index| index + 1);
        while shown > 1 && spans[..shown].iter().map(Span::width).sum::<usize>() + 8 > tabs.width.into() {
            spans.remove(0);
            shown -= 1;
        }
        widgets::draw_lines(buffer, tabs, [widgets::spread(spans, Vec::new(), tabs.width)]);
        widgets::draw_lines(buffer, text, self.lines.iter().skip(self.top).cloned());
    }
}
