//! The text of each page.

mod conversation;
mod findings;
mod overview;
mod record;
mod writer;

use std::collections::BTreeSet;

pub use findings::fates_in_brief;
use ratatui::text::{Line, Span};

use self::writer::{MAX_ITEMS, Writer};
use super::app::ReviewScreen;
use super::colors::Colors;
use super::keymap::{Action, Keymap, Scope};
use super::pager::{Page, Question};
use crate::pipeline::questions;
use crate::review::{Review, Reviewer, SeatState};
use crate::store::{Entry as JournalEntry, Journal};
use crate::text::prefix;

/// A tool's answer can be a whole file; `quorate log` has all of it.
const MAX_ENTRY: usize = 6000;
const MAX_JOURNAL_BYTES: usize = 100_000;

impl Page {
    pub fn title(&self) -> String {
        match self {
            Self::Help => "Keys".to_owned(),
            Self::Overview => "Overview".to_owned(),
            Self::Conversation => "Conversation".to_owned(),
            Self::Thread(_) => "Thread".to_owned(),
            Self::Record => "Record".to_owned(),
            Self::Question(Question::Workflow(..)) => "Consent".to_owned(),
            Self::Question(_) => "To GitHub".to_owned(),
            Self::Cohorts => "Cohorts".to_owned(),
            Self::Coverage => "Read by".to_owned(),
            Self::Rounds => "Since I looked".to_owned(),
            Self::Cohort(_) => "Cohort".to_owned(),
            Self::Finding(id) => format!("Finding {id}"),
            Self::Dispute(_) => "Disagreement".to_owned(),
            Self::Journal(Journal::Stream(name)) => format!("Stream of {name}"),
            Self::Journal(Journal::Log) => "Log".to_owned(),
            Self::Request(_) => "The request".to_owned(),
        }
    }
}

pub fn render(page: &Page, entries: &[JournalEntry], app: &ReviewScreen, width: usize) -> Vec<Line<'static>> {
    let (mut writer, cohorts) = (Writer::new(width, &app.colors), &app.diff.whole().cohorts);
    let out = &mut writer;
    match (page, app.review.as_deref()) {
        (Page::Help, _) => return help(&app.keymap, Scope::Everywhere, width, &app.colors),
        (Page::Cohorts, _) => overview::cohorts(out, cohorts),
        (Page::Cohort(path), _) => {
            match cohorts.iter().find(|cohort| cohort.steps.iter().any(|step| step.path == *path)) {
                Some(cohort) => overview::cohort(out, cohort),
                None => out.prose("This file is not part of the change."),
            }
        }
        (Page::Journal(_), _) => journal(out, entries),
        (Page::Request(json), _) => {
            out.heading("Nothing was sent. For a pull request, this is what would go to GitHub:");
            out.prose(json);
        }
        (Page::Question(Question::Workflow(_, permissions)), _) => record::questions(out, permissions),
        (_, None) => out.prose("The change is still being indexed and checked."),
        (Page::Record, Some(review)) => record::record(out, &crate::render::record::of(review)),
        (Page::Overview, Some(review)) => overview::overview(out, review),
        (Page::Conversation, Some(review)) => conversation::conversation(out, review),
        (Page::Thread(id), Some(review)) => review
            .space
            .conversation
            .thread(*id)
            .into_iter()
            .for_each(|thread| conversation::thread(out, review, thread)),
        (Page::Question(question), Some(review)) => conversation::question(out, review, question),
        (Page::Coverage, Some(review)) => overview::coverage(out, review),
        (Page::Rounds, Some(review)) => {
            review.space.meta.last_look().into_iter().for_each(|round| findings::fates(out, review, round, &app.keymap))
        }
        (Page::Finding(id), Some(review)) => {
            review.group_of(id).into_iter().for_each(|group| findings::finding(out, review, group, &app.keymap))
        }
        (Page::Dispute(dispute), Some(review)) => findings::dispute(out, review, dispute, &app.keymap),
    }
    writer.lines
}

/// The pages that one key leads through: the overview's, every stream that may have something in it, and the log.
pub fn tabs(review: &Review) -> Vec<Page> {
    let seats =
        review.space.meta.round.seats.iter().filter(|(_, run)| run.state != SeatState::Skipped).map(|(seat, _)| seat);
    let reviewers: BTreeSet<&Reviewer> = seats
        .chain(review.space.nodes.values().map(|node| &node.reviewer))
        .filter(|name| **name != Reviewer::Person)
        .collect();
    let lead = reviewers.iter().any(|reviewer| matches!(reviewer, Reviewer::Seat(_))).then_some("lead");
    let judge = review
        .groups
        .iter()
        .any(|group| group.lead().judgement.is_some() || group.awaits_the_judge())
        .then_some("judge");
    let (meta, audit) = (&review.space.meta, review.space.audit().is_some());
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
    names.extend(
        workers
            .into_iter()
            .filter(|(name, has_worked)| *has_worked && !names.contains(name))
            .map(|(name, _)| name)
            .collect::<Vec<_>>(),
    );
    let names = names.into_iter();
    let journals = names.map(|name| Journal::Stream(name.to_owned())).chain([questions(), Journal::Log]);
    let rounds = review.space.meta.last_look().map(|_| Page::Rounds);
    let conversation = (*review.space.conversation != Default::default()).then_some(Page::Conversation);
    let is_whole = review.space.is_whole();
    let repair = (!is_whole && meta.round.repair.is_some()).then_some(Page::Record);
    let pages = [
        is_whole.then_some(Page::Record),
        (!audit).then_some(Page::Overview),
        repair,
        conversation,
        Some(Page::Cohorts),
        Some(Page::Coverage),
        rounds,
    ];
    pages.into_iter().flatten().chain(journals.map(Page::Journal)).collect()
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
        keymap.bindings(scope).for_each(|binding| line(&mut writer, binding.label(), &binding.help));
        shared.into_iter().for_each(|(action, help)| line(&mut writer, keymap.key(action), help));
        return writer.lines;
    }
    let halves = keymap.sections.split_at(keymap.sections.len().min(3));
    writer.columns(50, |writer, half| {
        for section in [halves.0, halves.1][half].iter().filter(|section| section.scope != Scope::Inbox) {
            writer.heading(&section.title);
            section.bindings.iter().for_each(|binding| line(writer, binding.label(), &binding.help));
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
