//! The ranked list of findings, under the banner of disagreements.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::app::App;
use super::diff::Direction;
use super::keymap::Action;
use super::widgets::{draw_lines, frame, spread, window_start};
use crate::review::{Disagreement, Group, Node, NodeId, Review, SpaceStatus, Stance, Status};
use crate::text::count;

#[derive(Default)]
pub struct FindingsPane {
    /// The leads that are listed, in order.
    listed: Vec<NodeId>,
    minor: usize,
    shows_minor: bool,
}

impl FindingsPane {
    pub fn set_review(&mut self, review: &Review) {
        let (minor, main): (Vec<&Group>, Vec<&Group>) = review.groups.iter().partition(|group| group.demoted);
        self.minor = minor.len();
        let unfolded = minor.into_iter().filter(|_| self.shows_minor);
        self.listed = main.into_iter().chain(unfolded).map(|group| group.lead().id.clone()).collect();
    }

    pub fn toggle_minor(&mut self, review: Option<&Review>) {
        self.shows_minor = !self.shows_minor;
        review.into_iter().for_each(|review| self.set_review(review));
    }

    pub fn shows_minor(&self) -> bool {
        self.shows_minor
    }

    pub fn folded(&self) -> usize {
        if self.shows_minor { 0 } else { self.minor }
    }

    fn position(&self, id: Option<&NodeId>) -> Option<usize> {
        id.and_then(|id| self.listed.iter().position(|listed| listed == id))
    }

    pub fn neighbour(&self, current: Option<&NodeId>, direction: Direction) -> Option<&NodeId> {
        self.listed.get(self.position(current).map_or(Some(0), |index| direction.step(index))?)
    }

    pub fn draw(&self, buffer: &mut Buffer, area: Rect, app: &App, is_focused: bool) {
        let colors = &app.colors;
        let area = frame(buffer, area, "Findings", is_focused, colors);
        let Some(review) = &app.review else { return };
        let selected = app.diff.selected();
        let banner = banner(app, review, selected, area.width);
        let [top, list] = Layout::vertical([Constraint::Length(banner.len() as u16), Constraint::Fill(1)]).areas(area);
        buffer.set_style(top, colors.surface.bg());
        draw_lines(buffer, top, banner);

        let last = match (self.folded(), self.listed.len()) {
            (0, 0) if review.space.meta.status == SpaceStatus::InProgress => Some("  None yet".to_owned()),
            (0, 0) => Some("  None".to_owned()),
            (0, _) => None,
            (folded, _) => Some(format!("  ▸ {folded} minor, folded ({})", app.keymap.key(Action::Unfold))),
        };
        let position = self.position(selected.map(|group| &group.lead().id));
        let start = window_start(position.unwrap_or(0), self.listed.len() + usize::from(last.is_some()), list.height);
        let rows = self.listed.iter().enumerate().skip(start);
        let lines = rows.filter_map(|(index, id)| {
            Some(finding_line(app, review.group_of(id)?, Some(index) == position, list.width))
        });
        draw_lines(buffer, list, lines.chain(last.map(|text| Line::styled(text, colors.muted.fg()))));
    }
}

fn finding_line(app: &App, group: &Group, is_selected: bool, width: u16) -> Line<'static> {
    let (colors, finding) = (&app.colors, &group.lead().finding);
    let (mark, color) = match group.status {
        Status::Dismissed => ("dismissed".to_owned(), colors.muted),
        Status::Resolved => ("resolved".to_owned(), colors.muted),
        _ if group.published => ("sent".to_owned(), colors.muted),
        _ if group.refuted => ("✗".to_owned(), colors.danger),
        _ if app.review.iter().any(|review| review.disagreements_about(group).next().is_some()) => {
            ("⚠".to_owned(), colors.warning)
        }
        _ => ("✓".repeat(group.confirmed_by().len().min(3)), colors.good),
    };
    let (badge, title) = match group.status.is_live() {
        true => (colors.priority(finding.priority).fg().bold(), colors.text.fg()),
        false => (colors.muted.fg(), colors.muted.fg().crossed_out()),
    };
    let left = vec![
        Span::styled(if is_selected { " ›" } else { "  " }, colors.accent.fg()),
        Span::styled(format!("{} ", finding.priority), badge),
        Span::styled(finding.title.clone(), title),
    ];
    spread(left, vec![Span::styled(format!(" {mark} "), color.fg())], width).style(if is_selected {
        colors.selection.bg()
    } else {
        Style::new()
    })
}

/// How many disagreements there are, and both sides of the one at the cursor, or else of the first.
fn banner(app: &App, review: &Review, selected: Option<&Group>, width: u16) -> Vec<Line<'static>> {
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
