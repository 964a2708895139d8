//! The top three lines: the change and its verdict, the seats at work, and the most important reason.

use std::time::Instant;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::colors::{Colors, Ink};
use super::keymap::{Action, Keymap};

use super::widgets::{draw_lines, spread};
use crate::app::App;
use crate::redact;
use crate::render::record::badge_mark;
use crate::review::{
    Axis, AxisName, AxisResult, Badge, CommitId, PublishRequest, PullDetails, PullStatus, Review, Reviewer, SeatRun,
    SeatState,
};
use crate::space::Opened;
use crate::text::{count, short_sha, terminal};

const NARROW_SCREEN: u16 = 80;
const WIDE_SCREEN: u16 = 120;
const SPINNER: [&str; 8] = ["⠋", "⠙", "⠹", "⠸", "⠴", "⠦", "⠧", "⠇"];

/// What is known before the store is.
pub struct Heading {
    label: String,
    title: String,
    head: CommitId,
    is_recorded: bool,
    has_model: bool,
    pub is_live: bool,
}

impl Heading {
    pub fn of(opened: &Opened, quorate: &App) -> Self {
        Self {
            label: opened.label.clone(),
            title: redact::mask(&opened.title).into_owned(),
            head: opened.snapshot.head.clone(),
            is_recorded: quorate.models().is_recorded(),
            has_model: quorate.models().has_model(),
            is_live: opened.is_live(),
        }
    }
}

pub struct Header<'a> {
    pub heading: &'a Heading,
    pub review: Option<&'a Review>,
    /// An agent's request to publish that the person has not seen yet.
    pub waiting_request: Option<&'a PublishRequest>,
    pub has_failed: bool,
    /// Why edits of the working tree are not being followed.
    pub unfollowed: Option<&'a crate::error::Error>,
    pub shows_findings_pane: bool,
    /// When the spinner started.
    pub started: Instant,
    pub colors: &'a Colors,
    pub keymap: &'a Keymap,
}

impl Header<'_> {
    pub fn draw(&self, buffer: &mut Buffer, area: Rect) {
        let mut lines = vec![self.title_line(area.width)];
        match self.review {
            Some(review) => lines.extend([self.seats_line(review, area.width), self.reason_line(review, area.width)]),
            None if self.has_failed => lines.push(Line::styled(" checks … have not ended", self.colors.muted.fg())),
            None => lines.push(Line::styled(
                format!(" checks {} indexing and checking the change", spinner(self.started)),
                self.colors.muted.fg(),
            )),
        }
        draw_lines(buffer, area, lines);
    }

    fn title_line(&self, width: u16) -> Line<'static> {
        let colors = self.colors;
        let heading = self.heading;
        let meta = self.review.map(|review| &review.space.meta);
        let (title, head) = meta.map_or((&heading.title, &heading.head), |meta| (&meta.title, &meta.round.head));
        let round = meta
            .filter(|meta| meta.round.number > 1)
            .map(|meta| format!(" round {}", meta.round.number))
            .unwrap_or_default();
        let mut right = vec![Span::styled(format!("  {}{round} ", short_sha(head)), colors.muted.fg())];
        if let Some(review) = self.review {
            right.extend(self.pull_spans(&review.space.conversation.details, width));
        }
        if self.review.is_some_and(|review| review.space.conversation.is_offline) {
            right.push(Span::styled(" offline ", colors.warning.fg().patch(colors.surface.bg())));
        }
        if heading.is_recorded {
            right.push(Span::styled(" recorded ", colors.accent.fg().patch(colors.surface.bg())));
        }
        if let Some((badge, _)) = self.review.and_then(audit_badge) {
            right.extend([
                Span::styled(format!(" {badge} "), axis_mark(badge_mark(badge), colors).1.badge()),
                Span::raw(" "),
            ]);
        } else if let Some(reading) = self.review.and_then(Review::unfinished_reading) {
            right.extend([Span::styled(format!(" {reading} "), colors.muted.badge()), Span::raw(" ")]);
        } else if let Some(review) = self.review {
            let verdict = &review.verdict;
            let outcome = review.space.meta.verdict_title(verdict.outcome);
            let badge = format!(" {} {:.2} ", outcome.to_uppercase(), verdict.confidence);
            right.extend([Span::styled(badge, colors.outcome(verdict.outcome).badge()), Span::raw(" ")]);
        }
        // The working tree may have gone on to another branch since the screen opened.
        let label =
            meta.filter(|meta| heading.is_live && !meta.label.is_empty()).map_or(&heading.label, |meta| &meta.label);
        let left = vec![
            Span::styled(format!(" {label}  "), colors.accent.fg().bold()),
            Span::styled(title.clone(), colors.text.fg().bold()),
        ];
        spread(left, right, width)
    }

    /// What is out of the ordinary about the pull request.
    fn pull_spans(&self, details: &PullDetails, width: u16) -> Vec<Span<'static>> {
        let colors = self.colors;
        let mut spans = Vec::new();
        if details.base_branch != details.default_branch && width >= NARROW_SCREEN {
            let base = terminal::fit(&details.base_branch, usize::from(width / 6));
            spans.push(Span::styled(format!("· into {base} "), colors.muted.fg()));
        }
        if let Some((place, size)) = details.stack.place() {
            spans.push(Span::styled(format!("· stack {place}/{size} "), colors.muted.fg()));
        }
        let warning = colors.warning.fg().patch(colors.surface.bg());
        if details.status != PullStatus::Open {
            spans.push(Span::styled(format!(" {} ", details.status), warning));
        }
        if details.has_conflicts() {
            spans.push(Span::styled(" conflicts ", warning));
        }
        spans
    }

    fn seats_line(&self, review: &Review, width: u16) -> Line<'static> {
        let colors = self.colors;
        let meta = &review.space.meta;
        if let Some(audit) = review.space.audit() {
            let tiers = meta.round.tier_usage.iter().map(|(tier, usage)| format!("  {tier} {usage}"));
            let text = format!(
                " pass {}  clean {}/{}{}",
                audit.pass,
                audit.reviewed(),
                audit.manifest.files.len(),
                tiers.collect::<String>()
            );
            return Line::styled(terminal::fit(&text, width.into()), colors.muted.fg());
        }
        // An ungated axis earns its place only when it has something to say that the findings do not.
        let is_a_hint = |axis: &Axis| {
            matches!(axis.name, AxisName::TestGap | AxisName::ApiContract) && axis.result == AxisResult::Warn
        };
        let mut right = vec![Span::raw(" ")];
        let conversation = &review.space.conversation;
        let open_threads = conversation.threads.iter().filter(|thread| !thread.is_resolved).count();
        if open_threads > 0 && width >= WIDE_SCREEN {
            right.push(Span::styled(format!("{} ", count(open_threads, "open thread")), colors.muted.fg()));
        }
        if let Some((mark, ink)) = conversation.ci().map(|state| super::threads::ci_mark(state, colors)) {
            right.extend([Span::styled(" CI ", colors.muted.fg()), Span::styled(mark, ink.fg())]);
        }
        for axis in review.axes.iter().filter(|axis| axis.gated || (width >= WIDE_SCREEN && is_a_hint(axis))) {
            // Seats at work need the room, and the counts say the same.
            if axis.name == AxisName::Coverage && meta.round.has_running_seat() {
                continue;
            }
            let (mark, color) = axis_mark(axis.result, colors);
            right.extend([Span::styled(format!(" {} ", axis.name), colors.muted.fg()), Span::styled(mark, color.fg())]);
        }
        let tokens = if meta.round.usage.total() > 0 && width >= WIDE_SCREEN {
            format!("  {}", meta.round.usage)
        } else {
            String::new()
        };
        let coverage = &review.coverage;
        let mut progress = format!("  me {}/{}", coverage.viewed_parts, coverage.total_parts);
        if self.heading.has_model || coverage.seat_parts > 0 {
            progress += &format!("  models {}/{}", coverage.seat_parts, coverage.total_parts);
        }
        right.push(Span::styled(format!("{progress}{tokens} "), colors.muted.fg()));

        let shown: Vec<_> = meta.round.seats.iter().filter(|(_, run)| run.state != SeatState::Skipped).collect();
        let running = shown.iter().filter(|(_, run)| run.state == SeatState::Running).count().max(1);
        let names: usize = shown.iter().map(|(seat, _)| seat.name().len() + 7).sum();
        let activity_width =
            usize::from(width).saturating_sub(names + right.iter().map(Span::width).sum::<usize>()) / running;
        let mut left: Vec<Span> =
            shown.into_iter().flat_map(|(seat, run)| self.seat_spans(review, seat, run, activity_width)).collect();
        if meta.handover.is_awaited {
            let text = format!(" an agent waits: {} hands over ", self.keymap.key(Action::HandOver));
            left.push(Span::styled(text, colors.accent.fg().bold()));
        }
        if meta.round.workflow_review.as_ref().is_some_and(|review| review.stands_in) && meta.round.usage.total() == 0 {
            let own = format!("; {} runs my own panel", self.keymap.key(Action::Rerun));
            left.push(Span::styled(
                format!(" reviewed by a workflow{}", if self.heading.has_model { &own } else { "" }),
                colors.muted.fg(),
            ));
        } else if meta.round.awaits_seats && self.heading.has_model {
            left.push(Span::styled(format!(" {} runs the seats", self.keymap.key(Action::Rerun)), colors.accent.fg()));
        } else if !self.heading.has_model {
            left.push(Span::styled(" no model: `quorate setup` adds the panel", colors.muted.fg()));
        }
        spread(left, right, width)
    }

    fn seat_spans(&self, review: &Review, seat: &Reviewer, run: &SeatRun, activity_width: usize) -> [Span<'static>; 3] {
        let colors = self.colors;
        let filed = || review.filed_by(seat);
        // What a seat is doing matters more than what it has spent.
        let has_room = activity_width >= if run.state == SeatState::Running { 22 } else { 12 };
        let spent = run.usage.total().div_ceil(1000);
        let tokens = if spent > 0 && has_room { format!(" · {spent}k") } else { String::new() };
        let room = activity_width.saturating_sub(tokens.chars().count());
        let (mark, color, detail) = match run.state {
            SeatState::Running => (
                spinner(self.started),
                colors.accent,
                if activity_width < 7 { String::new() } else { terminal::fit(&run.detail, room.min(28)) },
            ),
            SeatState::Done => ("✓", colors.good, filed().to_string()),
            _ if run.waived => ("–", colors.muted, "waived".to_owned()),
            state => ("✗", colors.danger, state.to_string()),
        };
        let detail = format!("{detail}{tokens}");
        [
            Span::raw(format!(" {seat} ")),
            Span::styled(mark, color.fg()),
            Span::styled(format!(" {detail}  "), colors.muted.fg()),
        ]
    }

    fn reason_line(&self, review: &Review, width: u16) -> Line<'static> {
        let colors = self.colors;
        let meta = &review.space.meta;
        let verdict = &review.verdict;
        if let Some(request) = self.waiting_request {
            let text = format!(
                " {} asks to publish. {} shows what it would send.",
                request.by,
                self.keymap.key(Action::Publish)
            );
            return Line::styled(terminal::fit(&text, width.into()), colors.warning.fg().bold());
        }
        if let Some(activity) = &meta.round.activity {
            return Line::styled(
                terminal::fit(&format!(" {} {activity}", spinner(self.started)), width.into()),
                colors.accent.fg(),
            );
        }
        if let Some((_, reasons)) = audit_badge(review) {
            return Line::styled(terminal::fit(&format!(" {}", reasons.join("; ")), width.into()), colors.muted.fg());
        }
        if let Some(problem) = self.unfollowed {
            return Line::styled(
                terminal::fit(&format!(" Not live: {problem}"), width.into()),
                colors.warning.fg().bold(),
            );
        }
        if meta.round.is_stale() && self.heading.is_live {
            let is_running = meta.round.has_running_seat();
            let rerun = self.keymap.key(Action::Rerun);
            let when =
                if is_running { format!(" when the seats end. {rerun} starts them anew.") } else { "…".to_owned() };
            return Line::styled(format!(" Edited; the checks follow{when}"), colors.muted.fg());
        }
        if meta.round.is_stale() {
            let text =
                format!(" Stale: the change has moved on. {} starts the next round.", self.keymap.key(Action::Rerun));
            return Line::styled(text, colors.warning.fg().bold());
        }
        let first = verdict.reasons.first().map(|reason| reason.full_text()).unwrap_or_default();
        let more = verdict.reasons.len().saturating_sub(1) + meta.notices.len();
        let more =
            if more == 0 { String::new() } else { format!("  +{more} more ({}) ", self.keymap.key(Action::Overview)) };
        let left = if review.unfinished_reading().is_some() {
            let axis = review.axes.iter().find(|axis| axis.to_string() == first);
            let text = axis.map_or_else(|| format!(" {first}"), |axis| format!(" So far {}", axis.detail));
            vec![Span::styled(text, colors.muted.fg())]
        } else {
            vec![
                Span::styled(format!(" {}: ", verdict.outcome.title()), colors.outcome(verdict.outcome).fg()),
                Span::styled(first, colors.muted.fg()),
            ]
        };
        // Without the sidebar, its banner is not to be seen.
        let disputes = if self.shows_findings_pane || review.disagreements.is_empty() {
            String::new()
        } else {
            format!(" ⚠ {} ({}) ", review.disagreements.len(), self.keymap.key(Action::NextDisagreement))
        };
        spread(left, vec![Span::styled(more, colors.muted.fg()), Span::styled(disputes, colors.warning.fg())], width)
    }
}

pub fn spinner(started: Instant) -> &'static str {
    SPINNER[(started.elapsed().as_millis() / 120) as usize % SPINNER.len()]
}

fn audit_badge(review: &Review) -> Option<(Badge, Vec<String>)> {
    Some(review.space.audit()?.badge(&review.space.meta.round.current_tree))
}

pub fn axis_mark(result: AxisResult, colors: &Colors) -> (&'static str, Ink) {
    let ink = match result {
        AxisResult::Pass => colors.good,
        AxisResult::Warn | AxisResult::Partial => colors.warning,
        AxisResult::Fail => colors.danger,
        AxisResult::Unavailable => colors.muted,
    };
    (result.mark(), ink)
}
