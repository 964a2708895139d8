//! The ranked list of findings, under the banner of disagreements.

use std::collections::HashSet;

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::app::ReviewScreen;
use super::card;
use super::diff::Direction;
use super::filter::Filter;
use super::keymap::Action;
use super::widgets::{draw_lines, frame, inside, row_at, spread, window_start};
use crate::review::{Disagreement, Group, Node, NodeId, Review, SpaceStatus, Stance, Status};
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

impl FindingsPane {
    pub fn set_review(&mut self, review: &Review) {
        let all = review.shown_groups();
        let (mut listed, left_out): (Vec<&Group>, Vec<&Group>) = all.partition(|group| self.filter.lets_through(group));
        listed.sort_by_key(|group| group.demoted);
        (self.listed, self.left_out) =
            (listed.into_iter().map(|group| group.lead().id.clone()).collect(), left_out.len());
        self.picked = self.listed.iter().filter(|id| self.picked.contains(id)).cloned().collect();
    }

    /// Picks every open finding that is listed, or drops the picks. The person's own comments are picked one by one.
    pub fn toggle_all(&mut self, review: Option<&Review>) {
        let is_open = |id: &&NodeId| {
            review
                .and_then(|review| review.group_of(id))
                .is_some_and(|group| group.status.is_live() && !group.lead().is_comment())
        };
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
    fn last_line(&self, app: &ReviewScreen, review: &Review) -> Option<String> {
        match (self.left_out, self.listed.len()) {
            (0, 0) if review.space.meta.status == SpaceStatus::InProgress => Some("  None yet".to_owned()),
            (0, 0) => Some("  None".to_owned()),
            (0, _) => None,
            (others, _) if self.filter.is_filtering() => {
                Some(format!("  {others} filtered out ({})", app.keymap.key(Action::Filter)))
            }
            (folded, _) => Some(format!("  ▸ {folded} minor, folded ({})", app.keymap.key(Action::Unfold))),
        }
    }

    /// The finding at this height of the screen.
    pub fn id_at(&self, app: &ReviewScreen, area: Rect, y: u16) -> Option<&NodeId> {
        let (review, selected) = (app.review.as_ref()?, app.diff.selected());
        let [_, list] = split(inside(area), banner(app, review, selected, area.width).len());
        let length = self.listed.len() + usize::from(self.last_line(app, review).is_some());
        self.listed.get(row_at(list, y, self.position(selected.map(|group| &group.lead().id)).unwrap_or(0), length)?)
    }

    pub fn draw(&self, buffer: &mut Buffer, area: Rect, app: &ReviewScreen, is_focused: bool) {
        let colors = &app.colors;
        let picked = (!self.picked.is_empty()).then(|| format!("{} picked", self.picked.len()));
        let title: Vec<String> = ["Findings".to_owned(), self.filter.filter()]
            .into_iter()
            .chain(picked)
            .filter(|part| !part.is_empty())
            .collect();
        let area = frame(buffer, area, &title.join(" · "), is_focused, colors);
        let Some(review) = app.review.as_ref().filter(|_| !area.is_empty()) else { return };
        let selected = app.diff.selected();
        let banner = banner(app, review, selected, area.width);
        let [top, list] = split(area, banner.len());
        buffer.set_style(top, colors.surface.bg());
        draw_lines(buffer, top, banner);

        let last = self.last_line(app, review);
        let position = self.position(selected.map(|group| &group.lead().id));
        let start = window_start(position.unwrap_or(0), self.listed.len() + usize::from(last.is_some()), list.height);
        let rows = self.listed.iter().enumerate().skip(start);
        let lines = rows.filter_map(|(index, id)| {
            Some(finding_line(app, review.group_of(id)?, Some(index) == position, list.width))
        });
        draw_lines(buffer, list, lines.chain(last.map(|text| Line::styled(text, colors.muted.fg()))));
    }
}

/// The banner and the list.
fn split(area: Rect, banner_height: usize) -> [Rect; 2] {
    Layout::vertical([Constraint::Length(banner_height as u16), Constraint::Fill(1)]).areas(area)
}

fn finding_line(app: &ReviewScreen, group: &Group, is_selected: bool, width: u16) -> Line<'static> {
    let (colors, finding) = (&app.colors, &group.lead().finding);
    let (mark, color) = match group.status {
        Status::Dismissed => ("dismissed".to_owned(), colors.muted),
        Status::Resolved => ("resolved".to_owned(), colors.muted),
        _ if group.published => ("sent".to_owned(), colors.muted),
        _ if group.lead().draft.is_some() => ("draft".to_owned(), colors.warning),
        _ if group.refuted => ("✗".to_owned(), colors.danger),
        _ if app.review.iter().any(|review| review.disagreements_about(group).next().is_some()) => {
            ("⚠".to_owned(), colors.warning)
        }
        _ => ("✓".repeat(group.confirmed_by().len().min(3)), colors.good),
    };
    let (badge, title) = match group.status.is_live() {
        true => (card::ink(group.lead(), colors).fg().bold(), colors.text.fg()),
        false => (colors.muted.fg(), colors.muted.fg().crossed_out()),
    };
    let left = vec![
        Span::styled(if app.findings.picked.contains(&group.lead().id) { "●" } else { " " }, colors.accent.fg()),
        Span::styled(if is_selected { "›" } else { " " }, colors.accent.fg()),
        Span::styled(format!("{} ", card::badge(group.lead())), badge),
        Span::styled(finding.title.clone(), title),
    ];
    spread(left, vec![Span::styled(format!(" {mark} "), color.fg())], width).style(if is_selected {
        colors.selection.bg()
    } else {
        Style::new()
    })
}

/// How many disagreements there are, and both sides of the one at the cursor, or else of the first.
fn banner(app: &ReviewScreen, review: &Review, selected: Option<&Group>, width: u16) -> Vec<Line<'static>> {
    let colors = &app.colors;
    let at_cursor = selected.and_then(|group| review.disagreements_about(group).next());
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
    let challenge = nodes()
        .filter(|_| matches!(shown, Disagreement::Challenge(_)))
        .find_map(|node| node.peer_opinions(Stance::Challenge).next());
    let headline = format!(
        " ⚠ {} ({})",
        count(review.disagreements.len(), "disagreement"),
        app.keymap.key(Action::NextDisagreement)
    );
    std::iter::once(Line::styled(headline, colors.warning.fg().bold()))
        .chain(nodes().map(claim))
        .chain(challenge.map(|opinion| side(format!("{} objects", opinion.by), &opinion.evidence)))
        .collect()
}
