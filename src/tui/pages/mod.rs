//! The text of each page.

mod conversation;
mod findings;
mod history;
mod overview;
mod pull;
mod record;
mod tasks;
mod writer;

use std::collections::BTreeSet;

pub use findings::fates_in_brief;
use ratatui::text::{Line, Span};

use self::writer::{MAX_ITEMS, Writer};

use super::colors::Colors;
use super::keymap::{Action, Keymap, Scope};
use super::page::{Page, Question};
use crate::git::Commit;
use crate::pipeline::questions;
use crate::review::{Cohort, Review, Reviewer, SeatState};
use crate::store::{Entry as JournalEntry, Journal};
use crate::text::prefix;

/// A tool's answer can be a whole file; `quorate log` has all of it.
const MAX_ENTRY: usize = 6000;
const MAX_JOURNAL_BYTES: usize = 100_000;

/// What the pages are written from.
pub struct Sources<'a> {
    pub review: Option<&'a Review>,
    pub cohorts: &'a [Cohort],
    /// Absent until they have been read.
    pub commits: Option<&'a [Commit]>,
    pub colors: &'a Colors,
    pub keymap: &'a Keymap,
}

pub fn render(page: &Page, entries: &[JournalEntry], sources: &Sources, width: usize) -> Vec<Line<'static>> {
    let Sources { review, cohorts, commits, colors, keymap } = *sources;
    let mut writer = Writer::new(width, colors);
    let out = &mut writer;
    match (page, review) {
        (Page::Help, _) => return help(keymap, Scope::Everywhere, width, colors),
        (Page::Cohorts, _) => overview::cohorts(out, cohorts),
        (Page::Cohort(path), _) => {
            match cohorts.iter().find(|cohort| cohort.steps.iter().any(|step| step.path == *path)) {
                Some(cohort) => overview::cohort(out, cohort),
                None => out.prose("This file is not part of the change."),
            }
        }
        (Page::Commits, _) => pull::commits(out, commits),
        (Page::History(line), _) => history::history(out, line),
        (Page::Journal(_), _) => journal(out, entries),
        (Page::Request(json), _) => {
            out.heading("Nothing was sent. For a pull request, this is what would go out:");
            out.prose(json);
        }
        (Page::Question(Question::Workflow(_, permissions)), _) => record::questions(out, permissions),
        (_, None) => out.prose("The change is still being indexed and checked."),
        (Page::Record, Some(review)) => record::record(out, &crate::render::record::of(review)),
        (Page::Overview, Some(review)) => overview::overview(out, review),
        (Page::Conversation, Some(review)) => conversation::conversation(out, review),
        (Page::FailedChecks, Some(review)) => pull::failed_checks(out, &review.space.conversation),
        (Page::Thread(id), Some(review)) => {
            if let Some(thread) = review.space.conversation.thread(*id) {
                conversation::thread(out, review, thread);
            }
        }
        (Page::Question(Question::Task(task)), Some(review)) => tasks::question(out, review, task),
        (Page::Question(question), Some(review)) => conversation::question(out, review, question),
        (Page::Coverage, Some(review)) => overview::coverage(out, review),
        (Page::Rounds, Some(review)) => {
            if let Some(round) = review.space.meta.last_look() {
                findings::fates(out, review, round, keymap);
            }
        }
        (Page::Finding(id), Some(review)) => {
            if let Some(item) = review.item(id) {
                findings::finding(out, review, item, keymap);
            }
        }
        (Page::Dispute(dispute), Some(review)) => findings::dispute(out, review, dispute, keymap),
    }
    writer.lines
}

/// The pages that one key leads through: the overview's, every stream that may have something in it, and the log.
pub fn tabs(review: &Review) -> Vec<Page> {
    let seats =
        review.space.meta.round.seats.iter().filter(|(_, run)| run.state != SeatState::Skipped).map(|(seat, _)| seat);
    let reviewers: BTreeSet<&Reviewer> = seats.chain(review.space.nodes.values().map(|node| &node.reviewer)).collect();
    let lead = reviewers.iter().any(|reviewer| matches!(reviewer, Reviewer::Seat(_))).then_some("lead");
    let judge = review
        .groups
        .iter()
        .any(|group| group.lead().judgement.is_some() || group.awaits_the_judge())
        .then_some("judge");
    let meta = &review.space.meta;
    let audit = review.space.audit().is_some();
    let has_a_plan = review.space.verification().is_some_and(|record| record.input.plan.is_some());
    let has_a_proof = review.space.nodes.values().any(|node| node.proof.is_some());
    let workers = [
        ("auditor", audit),
        ("judge", audit),
        ("tester", has_a_plan),
        ("fixer", meta.round.repair.is_some()),
        ("prover", has_a_proof),
    ];
    let mut names: Vec<&str> = reviewers.into_iter().map(Reviewer::name).chain(lead).chain(judge).collect();
    for (name, has_worked) in workers {
        if has_worked && !names.contains(&name) {
            names.push(name);
        }
    }

    let mut pages = Vec::new();
    if review.space.is_whole() {
        pages.push(Page::Record);
    }
    if !audit {
        pages.push(Page::Overview);
    }
    if !review.space.is_whole() && meta.round.repair.is_some() {
        pages.push(Page::Record);
    }
    if *review.space.conversation != Default::default() {
        pages.push(Page::Conversation);
        if review.space.conversation.failed_checks().next().is_some() {
            pages.push(Page::FailedChecks);
        }
        pages.push(Page::Commits);
    }
    pages.extend([Page::Cohorts, Page::Coverage]);
    if meta.last_look().is_some() {
        pages.push(Page::Rounds);
    }
    pages.extend(names.into_iter().map(|name| Page::Journal(Journal::Stream(name.to_owned()))));
    pages.extend([Page::Journal(questions()), Page::Journal(Journal::Log)]);
    pages
}

/// For the inbox, only the keys that do something there.
pub fn help(keymap: &Keymap, scope: Scope, width: usize, colors: &Colors) -> Vec<Line<'static>> {
    let mut writer = Writer::new(width, colors);
    let line = |writer: &mut Writer, keys: String, help: &str| {
        writer.item(Span::styled(format!("{keys:<17} "), colors.warning.fg()), help)
    };
    if scope == Scope::Inbox {
        use Action::*;
        let shared = [
            (Open, "Open the change"),
            (Mark, "Pick it"),
            (PickAll, "Pick all under its heading"),
            (Search, "Filter"),
            (Back, "Drop the picks and the filter"),
            (Quit, "Quit; from a change, back to here"),
        ];
        for binding in keymap.bindings(scope) {
            line(&mut writer, binding.label(), &binding.help);
        }
        for (action, help) in shared {
            line(&mut writer, keymap.key(action), help);
        }
        return writer.lines;
    }
    let halves = keymap.sections.split_at(keymap.sections.len().min(3));
    writer.columns(50, |writer, half| {
        for section in [halves.0, halves.1][half].iter().filter(|section| section.scope != Scope::Inbox) {
            writer.heading(&section.title);
            for binding in &section.bindings {
                line(writer, binding.label(), &binding.help);
            }
        }
    });
    writer.lines
}

/// A journal can be far longer than anybody reads here; the page shows its end.
fn journal(writer: &mut Writer, entries: &[JournalEntry]) {
    let mut bytes = 0;
    let fits = |entry: &&JournalEntry| {
        bytes += entry.detail.len().min(MAX_ENTRY);
        bytes <= MAX_JOURNAL_BYTES
    };
    let skipped = entries.len() - entries.iter().rev().take(MAX_ITEMS).take_while(fits).count();
    match skipped {
        _ if entries.is_empty() => writer.prose("Nothing here."),
        0 => {}
        _ => writer.prose(&format!("{skipped} earlier entries: see `quorate log`.")),
    }
    let zone = jiff::tz::TimeZone::system();
    for entry in &entries[skipped..] {
        writer.heading(&format!("{}  {}  {}", zone.to_datetime(entry.at).strftime("%H:%M:%S"), entry.who, entry.what));
        writer.prose(prefix(&entry.detail, MAX_ENTRY));
        if entry.detail.len() > MAX_ENTRY {
            writer.prose("… `quorate log` has the rest.");
        }
    }
}
