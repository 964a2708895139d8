//! Pages about the whole change: the verdict, the cohorts, and who has read what.

use ratatui::text::Span;

use super::pull;
use super::writer::{MAX_ITEMS, Writer};
use crate::review::{ChangedFile, Cohort, Grouping, Outcome, Parts, Review};
use crate::text::{count, terminal};
use crate::tui::widgets::spread;
use crate::tui::{diagram, header};

pub fn overview(writer: &mut Writer, review: &Review) {
    let meta = &review.space.meta;
    let verdict = &review.verdict;
    let colors = writer.colors;
    let outcome = verdict.outcome.title();
    writer.heading(&match review.unfinished_reading() {
        Some(reading) => format!("{outcome}, because it is {reading}, at level {}", meta.level),
        None => format!("{outcome}, with confidence {:.2}, at level {}", verdict.confidence, meta.level),
    });
    writer.list(&verdict.reasons, |writer, reason| {
        let is_a_note = reason.outcome == Outcome::Ship && verdict.outcome != Outcome::Ship;
        let outcome = match is_a_note {
            true => Span::styled("Note   ", colors.warning.fg()),
            false => Span::styled(format!("{:<7}", reason.outcome.title()), colors.outcome(reason.outcome).fg()),
        };
        writer.item(outcome, &reason.full_text());
    });
    for notice in &meta.notices {
        writer.item(Span::styled("Note   ", colors.warning.fg()), notice);
    }
    if let Some(walkthrough) = &meta.walkthrough {
        let age = if walkthrough.round == meta.round.number {
            String::new()
        } else {
            format!(", as of round {}", walkthrough.round)
        };
        writer.section(&format!("Walkthrough{age}"), Some(&walkthrough.text));
    }
    pull::description(writer, "Description", review);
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
    for (seat, run) in &meta.round.seats {
        let detail = if run.detail.is_empty() { String::new() } else { format!(": {}", run.detail) };
        writer.item(
            Span::styled(format!("  {seat:<13}"), colors.muted.fg()),
            &format!(
                "{}{}{detail}",
                run.state,
                if run.usage.total() > 0 { format!(", {}", run.usage) } else { String::new() }
            ),
        );
        writer.list(&run.notes, |writer, note| writer.item(Span::raw(" ".repeat(15)), note));
    }
}

pub fn cohort(writer: &mut Writer, cohort: &Cohort) {
    writer.heading(&match cohort.grouping {
        Grouping::Graph => format!("{} · reaches {}", cohort.title, count(cohort.blast_radius as usize, "definition")),
        Grouping::Paths => format!("{} · grouped by path", cohort.title),
    });
    writer.lines.extend(diagram::lines(cohort, writer.width, writer.colors).take(MAX_ITEMS));
    if cohort.steps.len() > MAX_ITEMS {
        writer.prose(&format!("and {} more", cohort.steps.len() - MAX_ITEMS));
    }
    writer
        .list(&cohort.insights, |writer, insight| writer.item(Span::styled("• ", writer.colors.warning.fg()), insight));
}

pub fn cohorts(writer: &mut Writer, cohorts: &[Cohort]) {
    for (index, each) in cohorts.iter().enumerate() {
        if writer.lines.len() > MAX_ITEMS {
            return writer.heading(&format!("and {}", count(cohorts.len() - index, "more cohort")));
        }
        cohort(writer, each);
    }
}

/// Every file with its readers, the unread ones first.
pub fn coverage(writer: &mut Writer, review: &Review) {
    let space = &review.space;
    let colors = writer.colors;
    let seats = space.read.iter().map(|(seat, parts)| (seat.name(), parts));
    let readers: Vec<(&str, &Parts)> = seats.chain([("you", &*space.viewed)]).collect();
    writer.heading(&format!("{} of {} read", review.coverage.read_parts, count(review.coverage.total_parts, "part")));
    writer.prose("A part is read once a seat has been sent it whole and has finished, or you have marked it viewed.");
    let is_read = |file: &ChangedFile| review.coverage.unread.binary_search(&file.path).is_err();
    let mut files: Vec<&ChangedFile> = space.change.files.iter().collect();
    files.sort_by_cached_key(|file| is_read(file));
    writer.heading("Files");
    writer.list(&files, |writer, file| {
        let share = |(name, parts): &(&str, &Parts)| match file
            .parts
            .iter()
            .filter(|part| parts.contains(&file.path, part))
            .count()
        {
            0 => None,
            all if all == file.parts.len() => Some((*name).to_owned()),
            some => Some(format!("{name} {some}/{}", file.parts.len())),
        };
        let names: Vec<String> = readers.iter().filter_map(share).collect();
        let names = if names.is_empty() { " nobody".to_owned() } else { format!(" {}", names.join(", ")) };
        let mark = if is_read(file) {
            Span::styled("✓ ", colors.good.fg())
        } else {
            Span::styled("◐ ", colors.warning.fg())
        };
        let path = terminal::fit_end(&file.path, writer.width.saturating_sub(names.len() + 2));
        writer.lines.push(spread(
            vec![mark, path.into()],
            vec![Span::styled(names, colors.muted.fg())],
            writer.width as u16,
        ));
    });
}
