//! Pages about the pull request itself: where it stands, why its checks failed, and its commits.

use ratatui::text::{Line, Span};

use super::writer::Writer;
use crate::git::Commit;
use crate::review::{Conversation, Event, Mergeability, PullDetails, PullReviewer, Review, StackedPull};
use crate::text::{prefix, short_sha};
use crate::tui::widgets::{bulleted, wrapped};

/// A check's summary or a commit's message can be a whole report.
const MAX_TEXT_BYTES: usize = 8000;

fn reviewer(reviewer: &PullReviewer) -> String {
    let name = &reviewer.name;
    let review = match reviewer.event {
        Some(Event::Approve) => "approved",
        Some(Event::RequestChanges) => "requested changes",
        Some(Event::Comment) => "commented",
        None => return format!("{name} is asked"),
    };
    format!("{name} {review}{}", if reviewer.is_requested { " and is asked again" } else { "" })
}

fn fact(writer: &mut Writer, name: &str, text: &str) {
    if !text.is_empty() {
        writer.item(Span::styled(format!("{name:<11}"), writer.colors.muted.fg()), text);
    }
}

fn stack(writer: &mut Writer, details: &PullDetails) {
    let Some((place, size)) = details.stack.place() else { return };
    fact(writer, "Stack", &format!("{place} of {size}, from the bottom"));
    let other = |writer: &mut Writer, pull: &StackedPull| {
        fact(writer, "", &format!("  #{} {} (into {})", pull.number, pull.title, pull.base_branch));
    };
    writer.list(&details.stack.below, other);
    fact(writer, "", "› this one");
    writer.list(&details.stack.above, other);
}

pub fn details(writer: &mut Writer, details: &PullDetails) {
    if details.base_branch.is_empty() {
        return;
    }
    let merges = match details.mergeability {
        _ if !details.is_open() => "",
        Mergeability::Conflicts => ", and has conflicts",
        Mergeability::Clean => ", with no conflicts",
        Mergeability::Unknown => "",
    };
    fact(writer, "State", &format!("{}{merges}", details.status));
    let fork = if details.is_from_a_fork { " of a fork" } else { "" };
    fact(writer, "Branches", &format!("{}{fork} into {}", details.head_branch, details.base_branch));
    stack(writer, details);
    fact(writer, "Labels", &details.labels.join(", "));
    fact(writer, "Reviewers", &details.reviewers.iter().map(reviewer).collect::<Vec<_>>().join(", "));
}

/// A pull request's is Markdown. A local change's is its commit messages.
pub fn description(writer: &mut Writer, heading: &str, review: &Review) {
    let text = &review.space.meta.description;
    if review.space.conversation.head.is_empty() {
        writer.section(heading, Some(text));
    } else if !text.is_empty() {
        writer.heading(heading);
        writer.markdown(text);
    }
}

fn note_if_cut(writer: &mut Writer, text: &str) {
    if text.len() > MAX_TEXT_BYTES {
        writer.lines.push(Line::styled("… it goes on", writer.colors.muted.fg()));
    }
}

pub fn failed_checks(writer: &mut Writer, conversation: &Conversation) {
    let colors = writer.colors;
    let failed: Vec<_> = conversation.failed_checks().collect();
    if failed.is_empty() {
        writer.prose("No check has failed.");
    }
    writer.list(&failed, |writer, check| {
        writer.heading(&format!("✗ {}", check.name));
        writer.markdown(prefix(&check.summary, MAX_TEXT_BYTES));
        note_if_cut(writer, &check.summary);
        let note = match &check.log {
            Some(Ok(log)) if log.is_empty() => "Its log is empty.".to_owned(),
            Some(Ok(_)) => "The end of its log:".to_owned(),
            Some(Err(problem)) => format!("No log: {problem}"),
            None if check.job.is_some() => "Fetching its log…".to_owned(),
            None => "Its log is not kept by the forge.".to_owned(),
        };
        writer.lines.extend(wrapped(&note, writer.width, colors.muted.fg()));
        if let Some(Ok(log)) = &check.log {
            for line in log.lines() {
                writer.lines.extend(bulleted(
                    Span::styled("│ ", colors.border.fg()),
                    line,
                    writer.width,
                    colors.text.fg(),
                ));
            }
        }
    });
}

/// Oldest first. The messages have been masked.
pub fn commits(writer: &mut Writer, commits: Option<&[Commit]>) {
    let Some(commits) = commits else { return writer.prose("Reading the commits…") };
    writer.list(commits, |writer, commit| {
        writer.heading(&format!("{} {}", short_sha(&commit.id), prefix(&commit.subject, MAX_TEXT_BYTES)));
        writer.lines.extend(wrapped(&commit.author, writer.width, writer.colors.muted.fg()));
        writer.prose(prefix(&commit.body, MAX_TEXT_BYTES));
        note_if_cut(writer, &commit.body);
    });
}
