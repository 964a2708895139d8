//! The review as plain text.

use crate::review::{Cohort, Dismissal, FileStatus, Grouping, Review, ReviewItem, SeatState, Stance, Step, Word};
use crate::store::Entry as JournalEntry;
use crate::text::terminal::{line, wrap};
use crate::text::{count, short_sha};

const WIDTH: usize = 100;

fn indented(text: &str, indent: usize) -> impl Iterator<Item = String> {
    wrap(text, WIDTH - indent).map(move |text| format!("{:indent$}{text}", ""))
}

pub fn verdict(review: &Review) -> String {
    const MAX_REASONS: usize = 20;
    let verdict = &review.verdict;
    let outcome = review.space.meta.verdict_title(verdict.outcome).to_uppercase();
    let confidence = format!("confidence {:.2}", verdict.confidence);
    let mut lines = vec![format!("{outcome} ({})", review.unfinished_reading().unwrap_or(&confidence))];
    lines.extend(verdict.reasons.iter().take(MAX_REASONS).map(|reason| format!("  - {}", line(&reason.full_text()))));
    lines.extend(
        (verdict.reasons.len() > MAX_REASONS).then(|| format!("  - and {} more", verdict.reasons.len() - MAX_REASONS)),
    );
    lines.join("\n")
}

pub fn review(review: &Review) -> String {
    let meta = &review.space.meta;
    let change = &review.space.change;
    let base = short_sha(&meta.round.base);
    let head = short_sha(&meta.round.head);
    let title = format!("{}  {}", line(&meta.label), line(&meta.title));
    let details =
        format!("{base}..{head}, {}, round {}, {}", count(change.files.len(), "file"), meta.round.number, meta.level);
    let mut blocks = vec![vec![title, details]];
    blocks.extend(meta.walkthrough.iter().map(|walkthrough| indented(&walkthrough.text, 0).collect()));
    blocks.push(change.cohorts.iter().flat_map(|each| cohort(each, review)).collect());

    let (minor, main): (Vec<&ReviewItem>, Vec<&ReviewItem>) = review
        .items
        .iter()
        .filter(|item| !item.is_unwritten())
        .partition(|item| item.is_minor() || !item.status().is_live());
    blocks.extend(main.into_iter().map(|item| finding(item, review)));
    blocks.push(minor.into_iter().map(folded).collect());

    let seats = meta.round.seats.iter().map(|(seat, run)| {
        format!("{seat} {}", if run.waived && run.state != SeatState::Done { "waived" } else { run.state.as_str() })
    });
    let notices = meta.notices.iter().map(|notice| format!("Note: {}", line(notice)));
    blocks.push([format!("Seats: {}", seats.collect::<Vec<_>>().join(", "))].into_iter().chain(notices).collect());
    let measured = review.axes.iter().filter(|axis| meta.round.measured.iter().any(|own| own.name == axis.name));
    let pictures = meta.round.pictures.values().map(|file| format!("Picture: {}", file.display()));
    blocks.push(measured.map(|axis| line(&axis.to_string()).into_owned()).chain(pictures).collect());
    blocks.extend((meta.round.usage.total() > 0).then(|| vec![format!("Spent: {}", meta.round.usage)]));
    blocks.push(vec![verdict(review)]);
    blocks.into_iter().filter(|block| !block.is_empty()).map(|block| block.join("\n")).collect::<Vec<_>>().join("\n\n")
}

fn cohort(cohort: &Cohort, review: &Review) -> Vec<String> {
    let how = match cohort.grouping {
        _ if cohort.folded => "not sent to models".to_owned(),
        Grouping::Paths => "by path".to_owned(),
        Grouping::Graph => format!("reach {}", cohort.blast_radius),
    };
    let file = |step: &Step| {
        let file = review.space.change.file(&step.path)?;
        let counts = (file.added + file.removed > 0).then(|| format!("+{} -{}", file.added, file.removed));
        let reason =
            (cohort.grouping == Grouping::Graph && file.status != FileStatus::Deleted).then(|| step.reason.clone());
        let notes = counts
            .into_iter()
            .chain(file.old_path.iter().map(|old| format!("from {old}")))
            .chain(file.notes.clone())
            .chain(reason);
        Some(
            line(&format!("  {:<8} {}  {}", file.status, file.path, notes.collect::<Vec<_>>().join(", "))).into_owned(),
        )
    };
    let insights = cohort.insights.iter().map(|insight| format!("  · {}", line(insight)));
    std::iter::once(format!("{} ({how})", line(&cohort.title)))
        .chain(cohort.steps.iter().filter_map(file))
        .chain(insights)
        .collect()
}

fn finding(item: &ReviewItem, review: &Review) -> Vec<String> {
    let place = item.place().map(|place| format!("{place} · ")).unwrap_or_default();
    let mut lines = vec![
        format!("{} {}: {}", item.priority(), item.kind(), line(item.title())),
        format!("   {}{} · {:.2} · id {}", line(&place), item.provenance(), item.confidence(), item.id()),
    ];
    lines.extend(indented(item.body(), 3));
    let Some(group) = item.group() else { return lines };
    let lead = group.lead();
    let places = group.other_places();
    if !places.is_empty() {
        lines.extend(indented(&format!("Also at {}.", places.join(", ")), 3));
    }
    for objection in lead.peer_opinions(Stance::Challenge) {
        lines.extend(indented(&format!("{} objects: {}", objection.by, objection.evidence), 3));
    }
    lines.extend(
        lead.judgement
            .iter()
            .flat_map(|judgement| indented(&format!("The judge: {}", judgement.evidence), 3).collect::<Vec<_>>()),
    );
    for other in review.opponents(group) {
        let claim = &other.finding;
        lines.extend(indented(
            &format!("Disagrees with {} {} {}: {}", other.reviewer, claim.priority, claim.kind, claim.title),
            3,
        ));
    }
    lines
}

fn folded(item: &ReviewItem) -> String {
    let state = if item.status().is_live() { "minor" } else { item.status().as_str() };
    let place = item.place().map(|place| format!("{place}, ")).unwrap_or_default();
    line(&format!("{state}: {} {} ({place}id {})", item.priority(), item.title(), item.id())).into_owned()
}

pub fn journal(entries: &[JournalEntry]) -> String {
    entries_of(entries.iter().map(|entry| (entry.what.to_string(), entry)))
}

/// Each entry with the name of its change.
pub fn audit_trail(entries: &[(String, JournalEntry)]) -> String {
    entries_of(entries.iter().map(|(label, entry)| (format!("{}: {label}", entry.what), entry)))
}

fn entries_of<'a>(entries: impl Iterator<Item = (String, &'a JournalEntry)>) -> String {
    let mut lines = Vec::new();
    for (what, entry) in entries {
        lines.push(line(&format!("{:.0}  {}  {what}", entry.at, entry.who)).into_owned());
        lines.extend(entry.detail.lines().map(|text| format!("    {text}")));
    }
    if lines.is_empty() { "Nothing has been logged there.".to_owned() } else { lines.join("\n") }
}

pub fn dismissals(dismissals: &[Dismissal]) -> String {
    let mut lines = Vec::new();
    for dismissals in dismissals.chunk_by(|one, next| one.repository == next.repository) {
        lines.push(dismissals[0].repository.clone());
        lines.extend(dismissals.iter().map(|dismissal| {
            let reason = dismissal.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
            format!(
                "  {}  {} ({}){reason}",
                dismissal.id,
                dismissal.finding.title,
                dismissal.finding.path.as_deref().unwrap_or("no file")
            )
        }));
    }
    if lines.is_empty() {
        "Nothing is remembered here.".to_owned()
    } else {
        lines.iter().map(|text| line(text)).collect::<Vec<_>>().join("\n")
    }
}
