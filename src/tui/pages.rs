//! The text of each page.

use std::collections::BTreeSet;

use ratatui::text::{Line, Span};

use super::app::App;
use super::pager::Page;
use super::theme::Colors;
use super::widgets::{bulleted, wrapped};
use super::{card, diagram, fix, header};
use crate::engine::{Journal, JournalEntry, questions};
use crate::review::{Cohort, Group, Grouping, Review, Reviewer, SeatState};
use crate::text::count;

/// A log can be as long as the list of findings; the page shows its end.
const MOST_ENTRIES: usize = 1000;

/// A page being written.
struct Writer<'a> {
    lines: Vec<Line<'static>>,
    width: usize,
    colors: &'a Colors,
}

impl Writer<'_> {
    fn heading(&mut self, text: &str) {
        self.lines.extend((!self.lines.is_empty()).then(Line::default));
        self.lines.extend(wrapped(text, self.width, self.colors.accent.fg().bold()));
    }

    fn prose(&mut self, text: &str) {
        self.lines.extend(wrapped(text, self.width, self.colors.text.fg()));
    }

    fn section(&mut self, heading: &str, text: Option<&String>) {
        if let Some(text) = text.filter(|text| !text.is_empty()) {
            self.heading(heading);
            self.prose(text);
        }
    }

    fn item(&mut self, mark: Span<'static>, text: &str) {
        self.lines.extend(bulleted(mark, text, self.width, self.colors.text.fg()));
    }
}

/// A page's title and lines.
pub fn render(page: &Page, app: &App, width: usize) -> (String, Vec<Line<'static>>) {
    let mut writer = Writer { lines: Vec::new(), width, colors: &app.colors };
    let review = app.review.as_deref();
    let title = match page {
        Page::Help => {
            help(&mut writer, app);
            "Keys".to_owned()
        }
        Page::Overview => {
            review.into_iter().for_each(|review| overview(&mut writer, review));
            "Overview".to_owned()
        }
        Page::Cohort(path) => {
            let mut cohorts = app.diff.outline().cohorts.iter();
            cohorts
                .find(|cohort| cohort.steps.iter().any(|step| step.path == *path))
                .into_iter()
                .for_each(|found| cohort(&mut writer, found));
            "Cohort".to_owned()
        }
        Page::Finding(id) => {
            if let Some((review, group)) = review.and_then(|review| Some((review, review.group_of(id)?))) {
                finding(&mut writer, review, group);
            }
            format!("Finding {id}")
        }
        Page::Journal(journal, entries) => {
            journal_entries(&mut writer, entries);
            if let Journal::Stream(name) = journal { format!("Stream of {name}") } else { "Log".to_owned() }
        }
        Page::Request(json) => {
            writer.heading("Nothing was sent. For a pull request, this is what would go to GitHub:");
            writer.prose(json);
            "The request".to_owned()
        }
    };
    (title, writer.lines)
}

/// Every stream that may have something in it, then the log.
pub fn journals(review: &Review) -> Vec<Journal> {
    let seats = review.space.meta.seats.iter().filter(|(_, run)| run.state != SeatState::Skipped).map(|(seat, _)| seat);
    let reviewers: BTreeSet<&Reviewer> = seats.chain(review.space.nodes.values().map(|node| &node.reviewer)).collect();
    let lead = reviewers.iter().any(|reviewer| matches!(reviewer, Reviewer::Seat(_))).then_some("lead");
    let judge = review
        .groups
        .iter()
        .any(|group| group.lead().judgement.is_some() || group.awaits_the_judge())
        .then_some("judge");
    let names = reviewers.into_iter().map(Reviewer::name).chain(lead).chain(judge);
    names.map(|name| Journal::Stream(name.to_owned())).chain([questions(), Journal::Log]).collect()
}

fn help(writer: &mut Writer, app: &App) {
    for section in &app.keymap.sections {
        writer.heading(&section.title);
        for binding in &section.bindings {
            writer.item(Span::styled(format!("  {:<15}", binding.label()), writer.colors.warning.fg()), &binding.help);
        }
    }
}

fn overview(writer: &mut Writer, review: &Review) {
    const MOST_REASONS: usize = 50;
    let (meta, verdict, colors) = (&review.space.meta, &review.verdict, writer.colors);
    writer.heading(&format!(
        "{}, with confidence {:.2}, at level {}",
        verdict.outcome.title(),
        verdict.confidence,
        meta.level
    ));
    for reason in verdict.reasons.iter().take(MOST_REASONS) {
        writer.item(
            Span::styled(format!("{:<7}", reason.outcome.title()), colors.outcome(reason.outcome).fg()),
            &reason.full_text(),
        );
    }
    if verdict.reasons.len() > MOST_REASONS {
        writer.prose(&format!("and {} more", verdict.reasons.len() - MOST_REASONS));
    }
    meta.notices.iter().for_each(|notice| writer.item(Span::styled("Note   ", colors.warning.fg()), notice));
    let is_current = meta.walkthrough_round == meta.round;
    writer.section(
        &if is_current {
            "Walkthrough".to_owned()
        } else {
            format!("Walkthrough, as of round {}", meta.walkthrough_round)
        },
        meta.walkthrough.as_ref(),
    );
    writer.section("Description", Some(&meta.description));
    writer.heading("Axes");
    for axis in &review.axes {
        let (mark, color) = header::axis_mark(axis.result, colors);
        let gated = if axis.gated { ", gated" } else { "" };
        writer.item(
            Span::styled(format!("{mark} {:<13}", axis.name), color.fg()),
            &format!("{}{gated}: {}", axis.result, axis.detail),
        );
    }
    writer.heading("Seats");
    for (seat, run) in &meta.seats {
        let detail = if run.detail.is_empty() { String::new() } else { format!(": {}", run.detail) };
        writer.item(
            Span::styled(format!("  {seat:<13}"), colors.muted.fg()),
            &format!(
                "{}{}{detail}",
                run.state,
                if run.usage.total() > 0 { format!(", {}", run.usage) } else { String::new() }
            ),
        );
    }
}

fn cohort(writer: &mut Writer, cohort: &Cohort) {
    writer.heading(&cohort.title);
    let how = if cohort.grouping == Grouping::Graph { "Grouped by the code graph" } else { "Grouped by path" };
    writer.prose(&format!(
        "{how}. Its reach is {}: the code, tests aside, that depends on what changed.",
        count(cohort.blast_radius as usize, "definition")
    ));
    writer.heading("Reading order");
    writer.lines.extend(diagram::lines(cohort, writer.width, writer.colors));
    if !cohort.insights.is_empty() {
        writer.heading("Insights");
        cohort.insights.iter().for_each(|insight| writer.item(Span::styled("• ", writer.colors.warning.fg()), insight));
    }
}

fn finding(writer: &mut Writer, review: &Review, group: &Group) {
    let (lead, width, colors) = (group.lead(), writer.width, writer.colors);
    writer.lines.extend(card::out_of_view(lead, width, colors));
    writer.lines.extend(card::lines(review, group, card::Size::Whole, width, colors));
    if let Some(fix) = group.members.iter().find_map(|node| fix::lines(node, width, colors)) {
        writer.heading("Fix");
        writer.lines.extend(fix);
    }
    writer.section("Reasoning", lead.finding.reasoning.as_ref());
}

fn journal_entries(writer: &mut Writer, entries: &[JournalEntry]) {
    let skipped = entries.len().saturating_sub(MOST_ENTRIES);
    if entries.is_empty() || skipped > 0 {
        writer.prose(&if skipped == 0 {
            "Nothing here.".to_owned()
        } else {
            format!("{skipped} earlier entries: see `quorate log`.")
        });
    }
    let zone = jiff::tz::TimeZone::system();
    for entry in &entries[skipped..] {
        writer.heading(&format!("{}  {}  {}", zone.to_datetime(entry.at).strftime("%H:%M:%S"), entry.who, entry.what));
        writer.prose(&entry.detail);
    }
}
