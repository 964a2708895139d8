//! The ranked list of findings, under the banner of disagreements.

use std::collections::HashSet;

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::card;
use super::colors::Colors;
use super::diff::Direction;
use super::filter::Filter;
use super::keymap::{Action, Keymap};
use super::widgets::{draw_lines, frame, inside, row_at, spread, window_start};
use crate::review::{Disagreement, Node, NodeId, Review, ReviewItem, SpaceStatus, Stance, Status};
use crate::text::count;

#[derive(Default)]
pub struct FindingsPane {
    pub filter: Filter,
    /// The leads that the next ruling is for. All are listed, so that none is ruled on unseen.
    pub picked: HashSet<NodeId>,
    /// The leads that are listed, in order.
    listed: Vec<NodeId>,
    left_out: usize,
}

/// What the list is drawn from.
pub struct FindingsView<'a> {
    pub review: Option<&'a Review>,
    /// The finding at the cursor.
    pub selected: Option<&'a ReviewItem>,
    pub colors: &'a Colors,
    pub keymap: &'a Keymap,
}

impl FindingsPane {
    pub fn set_review(&mut self, review: &Review) {
        let all = review.shown_items();
        let (mut listed, left_out): (Vec<&ReviewItem>, Vec<&ReviewItem>) =
            all.partition(|item| self.filter.accepts(item));
        listed.sort_by_key(|item| item.is_minor());
        self.listed = listed.into_iter().map(|item| item.id().clone()).collect();
        self.left_out = left_out.len();
        self.picked = self.listed.iter().filter(|id| self.picked.contains(id)).cloned().collect();
    }

    /// Picks every open finding that is listed, or drops the picks. The person's own comments are picked one by one.
    pub fn toggle_all(&mut self, review: Option<&Review>) {
        let is_open =
            |id: &&NodeId| review.and_then(|review| review.group_of(id)).is_some_and(|group| group.status.is_live());
        let all: HashSet<NodeId> = self.listed.iter().filter(is_open).cloned().collect();
        self.picked = if self.picked == all { HashSet::new() } else { all };
    }

    pub fn folded(&self) -> usize {
        self.left_out
    }

    fn position(&self, id: Option<&NodeId>) -> Option<usize> {
        id.and_then(|id| self.listed.iter().position(|listed| listed == id))
    }

    pub fn neighbour(&self, current: Option<&NodeId>, direction: Direction) -> Option<&NodeId> {
        self.listed.get(self.position(current).map_or(Some(0), |index| direction.step(index))?)
    }

    /// What follows the list.
    fn last_line(&self, review: &Review, keymap: &Keymap) -> Option<String> {
        match (self.left_out, self.listed.len()) {
            (0, 0) if review.space.meta.status == SpaceStatus::InProgress => Some("  None yet".to_owned()),
            (0, 0) => Some("  None".to_owned()),
            (0, _) => None,
            (others, _) if self.filter.is_filtering() => {
                Some(format!("  {others} filtered out ({})", keymap.key(Action::Filter)))
            }
            (folded, _) => Some(format!("  ▸ {folded} minor, folded ({})", keymap.key(Action::Unfold))),
        }
    }

    /// The finding at this height of the screen.
    pub fn id_at(&self, view: &FindingsView, area: Rect, y: u16) -> Option<&NodeId> {
        let review = view.review?;
        let selected = view.selected;
        let [_, list] = split(inside(area), banner(view, review, area.width).len());
        let length = self.listed.len() + usize::from(self.last_line(review, view.keymap).is_some());
        self.listed.get(row_at(list, y, self.position(selected.map(|item| item.id())).unwrap_or(0), length)?)
    }

    pub fn draw(&self, buffer: &mut Buffer, area: Rect, view: &FindingsView, is_focused: bool) {
        let colors = view.colors;
        let mut title = vec!["Findings".to_owned(), self.filter.filter()];
        title.retain(|part| !part.is_empty());
        if !self.picked.is_empty() {
            title.push(format!("{} picked", self.picked.len()));
        }
        let area = frame(buffer, area, &title.join(" · "), is_focused, colors);
        let Some(review) = view.review else { return };
        if area.is_empty() {
            return;
        }
        let selected = view.selected;
        let banner = banner(view, review, area.width);
        let [top, list] = split(area, banner.len());
        buffer.set_style(top, colors.surface.bg());
        draw_lines(buffer, top, banner);

        let last = self.last_line(review, view.keymap);
        let position = self.position(selected.map(|item| item.id()));
        let start = window_start(position.unwrap_or(0), self.listed.len() + usize::from(last.is_some()), list.height);
        let rows = self.listed.iter().enumerate().skip(start);
        let lines = rows.filter_map(|(index, id)| {
            Some(self.finding_line(review, review.item(id)?, Some(index) == position, list.width, colors))
        });
        draw_lines(buffer, list, lines.chain(last.map(|text| Line::styled(text, colors.muted.fg()))));
    }

    fn finding_line(
        &self,
        review: &Review,
        item: &ReviewItem,
        is_selected: bool,
        width: u16,
        colors: &Colors,
    ) -> Line<'static> {
        let (mark, color) = match item.status() {
            Status::Dismissed => ("dismissed".to_owned(), colors.muted),
            Status::Resolved => ("resolved".to_owned(), colors.muted),
            _ if item.is_published() => ("sent".to_owned(), colors.muted),
            _ if item.draft().is_some() => ("draft".to_owned(), colors.warning),
            _ if item.is_refuted() => ("✗".to_owned(), colors.danger),
            _ if item.group().is_some_and(|group| review.disagreements_about(group).next().is_some()) => {
                ("⚠".to_owned(), colors.warning)
            }
            _ => ("✓".repeat(item.group().map_or(0, |group| group.confirmed_by().len().min(3))), colors.good),
        };
        let (badge, title) = match item.status().is_live() {
            true => (card::ink(item, colors).fg().bold(), colors.text.fg()),
            false => (colors.muted.fg(), colors.muted.fg().crossed_out()),
        };
        let left = vec![
            Span::styled(if self.picked.contains(item.id()) { "●" } else { " " }, colors.accent.fg()),
            Span::styled(if is_selected { "›" } else { " " }, colors.accent.fg()),
            Span::styled(format!("{} ", card::badge(item)), badge),
            Span::styled(item.title().to_owned(), title),
        ];
        spread(left, vec![Span::styled(format!(" {mark} "), color.fg())], width).style(if is_selected {
            colors.selection.bg()
        } else {
            Style::new()
        })
    }
}

/// The banner and the list.
fn split(area: Rect, banner_height: usize) -> [Rect; 2] {
    Layout::vertical([Constraint::Length(banner_height as u16), Constraint::Fill(1)]).areas(area)
}

/// How many disagreements there are, and both sides of the one at the cursor, or else of the first.
fn banner(view: &FindingsView, review: &Review, width: u16) -> Vec<Line<'static>> {
    let colors = view.colors;
    let at_cursor = view.selected.and_then(|item| review.disagreements_about(item.group()?).next());
    let Some(shown) = at_cursor.or(review.disagreements.first()) else { return Vec::new() };
    let side = |stand: String, text: &str| {
        spread(
            vec![Span::raw(format!("   {stand}: ")), Span::styled(text.to_owned(), colors.muted.fg())],
            vec![],
            width,
        )
    };
    let claim = |node: &Node| {
        side(format!("{} {} {}", node.reviewer, node.finding.priority, node.finding.kind), &node.finding.title)
    };
    let nodes = || shown.nodes().iter().filter_map(|id| review.node(id));
    let challenge = match shown {
        Disagreement::Challenge(_) => nodes().find_map(|node| node.peer_opinions(Stance::Challenge).next()),
        Disagreement::Clash(_) => None,
    };
    let headline = format!(
        " ⚠ {} ({})",
        count(review.disagreements.len(), "disagreement"),
        view.keymap.key(Action::NextDisagreement)
    );
    std::iter::once(Line::styled(headline, colors.warning.fg().bold()))
        .chain(nodes().map(claim))
        .chain(challenge.map(|opinion| side(format!("{} objects", opinion.by), &opinion.evidence)))
        .collect()
}
