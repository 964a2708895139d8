//! The top three lines: the change and its verdict, the seats at work, and the weightiest reason.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::app::ReviewScreen;
use super::colors::{Colors, Ink};
use super::keymap::Action;
use super::layout::Areas;
use super::widgets::{draw_lines, spread};
use crate::app::App;
use crate::redact;
use crate::render::record::badge_mark;
use crate::review::{Axis, AxisName, AxisResult, Badge, CommitId, Review, Reviewer, SeatRun, SeatState};
use crate::space::Opened;
use crate::text::{count, short_sha, terminal};

const ROOMY: u16 = 120;
const SPINNER: [&str; 8] = ["⠋", "⠙", "⠹", "⠸", "⠴", "⠦", "⠧", "⠇"];

/// What is known before the store is.
pub struct Heading {
    label: String,
    title: String,
    head: CommitId,
    is_recorded: bool,
    has_model: bool,
}

impl Heading {
    pub fn of(opened: &Opened, quorate: &App) -> Self {
        Self {
            label: opened.label.clone(),
            title: redact::mask(&opened.title).into_owned(),
            head: opened.snapshot.head.clone(),
            is_recorded: quorate.models().is_recorded(),
            has_model: quorate.models().has_model(),
        }
    }
}

pub fn draw(buffer: &mut Buffer, area: Rect, app: &ReviewScreen) {
    let mut lines = vec![title_line(app, area.width)];
    match &app.review {
        Some(review) => lines.extend([seats_line(app, review, area.width), reason_line(app, review, area.width)]),
        None if app.has_failed => lines.push(Line::styled(" checks … have not ended", app.colors.muted.fg())),
        None => lines.push(Line::styled(
            format!(" checks {} indexing and checking the change", spinner(app.started)),
            app.colors.muted.fg(),
        )),
    }
    draw_lines(buffer, area, lines);
}

pub fn spinner(started: std::time::Instant) -> &'static str {
    SPINNER[(started.elapsed().as_millis() / 120) as usize % SPINNER.len()]
}

fn title_line(app: &ReviewScreen, width: u16) -> Line<'static> {
    let (colors, heading) = (&app.colors, &app.heading);
    let meta = app.review.as_ref().map(|review| &review.space.meta);
    let (title, head) = meta.map_or((&heading.title, &heading.head), |meta| (&meta.title, &meta.round.head));
    let round = meta
        .filter(|meta| meta.round.number > 1)
        .map(|meta| format!(" round {}", meta.round.number))
        .unwrap_or_default();
    let mut right = vec![Span::styled(format!("  {}{round} ", short_sha(head)), colors.muted.fg())];
    if app.review.as_ref().is_some_and(|review| review.space.conversation.is_offline) {
        right.push(Span::styled(" offline ", colors.warning.fg().patch(colors.surface.bg())));
    }
    if heading.is_recorded {
        right.push(Span::styled(" recorded ", colors.accent.fg().patch(colors.surface.bg())));
    }
    if let Some((badge, _)) = app.review.as_deref().and_then(audit_badge) {
        right.extend([
            Span::styled(format!(" {badge} "), axis_mark(badge_mark(badge), colors).1.badge()),
            Span::raw(" "),
        ]);
    } else if let Some(verdict) = app.review.as_ref().map(|review| &review.verdict) {
        let badge = format!(" {} {:.2} ", verdict.outcome.title().to_uppercase(), verdict.confidence);
        right.extend([Span::styled(badge, colors.outcome(verdict.outcome).badge()), Span::raw(" ")]);
    }
    let left = vec![
        Span::styled(format!(" {}  ", heading.label), colors.accent.fg().bold()),
        Span::styled(title.clone(), colors.text.fg().bold()),
    ];
    spread(left, right, width)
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

fn seats_line(app: &ReviewScreen, review: &Review, width: u16) -> Line<'static> {
    let (colors, meta) = (&app.colors, &review.space.meta);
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
    let is_a_hint =
        |axis: &Axis| matches!(axis.name, AxisName::TestGap | AxisName::ApiContract) && axis.result == AxisResult::Warn;
    let (mut right, conversation) = (vec![Span::raw(" ")], &review.space.conversation);
    match conversation.threads.iter().filter(|thread| !thread.is_resolved).count() {
        open @ 1.. if width >= ROOMY => {
            right.push(Span::styled(format!("{} ", count(open, "open thread")), colors.muted.fg()))
        }
        _ => {}
    }
    if let Some((mark, ink)) = conversation.ci().map(|state| super::threads::ci_mark(state, colors)) {
        right.extend([Span::styled(" CI ", colors.muted.fg()), Span::styled(mark, ink.fg())]);
    }
    for axis in review.axes.iter().filter(|axis| axis.gated || (width >= ROOMY && is_a_hint(axis))) {
        let (mark, color) = axis_mark(axis.result, colors);
        right.extend([Span::styled(format!(" {} ", axis.name), colors.muted.fg()), Span::styled(mark, color.fg())]);
    }
    let tokens =
        if meta.round.usage.total() > 0 && width >= ROOMY { format!("  {}", meta.round.usage) } else { String::new() };
    right.push(Span::styled(
        format!("  read {}/{}{tokens} ", review.coverage.read_parts, review.coverage.total_parts),
        colors.muted.fg(),
    ));

    let shown: Vec<_> = meta.round.seats.iter().filter(|(_, run)| run.state != SeatState::Skipped).collect();
    let running = shown.iter().filter(|(_, run)| run.state == SeatState::Running).count().max(1);
    let names: usize = shown.iter().map(|(seat, _)| seat.name().len() + 7).sum();
    let activity_width =
        usize::from(width).saturating_sub(names + right.iter().map(Span::width).sum::<usize>()) / running;
    let mut left: Vec<Span> =
        shown.into_iter().flat_map(|(seat, run)| seat_spans(app, review, seat, run, activity_width)).collect();
    if meta.round.workflow_review.as_ref().is_some_and(|review| review.stands_in) && meta.round.usage.total() == 0 {
        let own = format!("; {} runs my own panel", app.keymap.key(Action::Rerun));
        left.push(Span::styled(
            format!(" reviewed by a workflow{}", if app.heading.has_model { &own } else { "" }),
            colors.muted.fg(),
        ));
    } else if !app.heading.has_model {
        left.push(Span::styled(" no model: `quorate setup` adds the panel", colors.muted.fg()));
    }
    spread(left, right, width)
}

fn seat_spans(
    app: &ReviewScreen,
    review: &Review,
    seat: &Reviewer,
    run: &SeatRun,
    activity_width: usize,
) -> [Span<'static>; 3] {
    let colors = &app.colors;
    let filed = || review.space.filed_by(seat);
    // What a seat is doing matters more than what it has spent.
    let has_room = activity_width >= if run.state == SeatState::Running { 22 } else { 12 };
    let spent = run.usage.total().div_ceil(1000);
    let tokens = if spent > 0 && has_room { format!(" · {spent}k") } else { String::new() };
    let room = activity_width.saturating_sub(tokens.chars().count());
    let (mark, color, detail) = match run.state {
        SeatState::Running => (
            spinner(app.started),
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

fn reason_line(app: &ReviewScreen, review: &Review, width: u16) -> Line<'static> {
    let (colors, meta, verdict) = (&app.colors, &review.space.meta, &review.verdict);
    if let Some(request) = app.waiting_request() {
        let text =
            format!(" {} asks to publish. {} shows what it would send.", request.by, app.keymap.key(Action::Publish));
        return Line::styled(terminal::fit(&text, width.into()), colors.warning.fg().bold());
    }
    if let Some(activity) = &meta.round.activity {
        return Line::styled(
            terminal::fit(&format!(" {} {activity}", spinner(app.started)), width.into()),
            colors.accent.fg(),
        );
    }
    if let Some((_, reasons)) = audit_badge(review) {
        return Line::styled(terminal::fit(&format!(" {}", reasons.join("; ")), width.into()), colors.muted.fg());
    }
    if meta.round.is_stale() {
        let text = format!(" Stale: the change has moved on. {} starts the next round.", app.keymap.key(Action::Rerun));
        return Line::styled(text, colors.warning.fg().bold());
    }
    let first = verdict.reasons.first().map(|reason| reason.full_text()).unwrap_or_default();
    let more = verdict.reasons.len().saturating_sub(1) + meta.notices.len();
    let more =
        if more == 0 { String::new() } else { format!("  +{more} more ({}) ", app.keymap.key(Action::Overview)) };
    let left = vec![
        Span::styled(format!(" {}: ", verdict.outcome.title()), colors.outcome(verdict.outcome).fg()),
        Span::styled(first, colors.muted.fg()),
    ];
    // Without the sidebar, its banner is not to be seen.
    let disputes = Some(review.disagreements.len()).filter(|number| *number > 0 && Areas::of(app).findings.is_empty());
    let disputes = disputes.map(|number| format!(" ⚠ {number} ({}) ", app.keymap.key(Action::NextDisagreement)));
    spread(
        left,
        vec![Span::styled(more, colors.muted.fg()), Span::styled(disputes.unwrap_or_default(), colors.warning.fg())],
        width,
    )
}
