//! What a model is sent: the change in batches that fit, and each role's instructions.

use std::fmt::Write;
use std::sync::Arc;

use super::{Assignment, Role};
use crate::git::{Ending, FileDiff, Hunk};
use crate::review::{ChangedFile, FileRole, Group, PartKey, Parts, Review, Seat, Space};
use crate::text::{digest, prefix};

pub(super) const SYSTEM: &str = include_str!("briefs/system.md");
const MOST_LISTED_FILES: usize = 200;
const MOST_DESCRIPTION_BYTES: usize = 8000;

fn brief(seat: Seat) -> &'static str {
    match seat {
        Seat::Engineer => include_str!("briefs/engineer.md"),
        Seat::Qa => include_str!("briefs/qa.md"),
        Seat::Architect => include_str!("briefs/architect.md"),
        Seat::Security => include_str!("briefs/security.md"),
        Seat::Performance => include_str!("briefs/performance.md"),
    }
}

/// As much of the diff as one conversation can hold.
#[derive(Debug, Clone, Default)]
pub struct Batch {
    text: String,
    /// The parts that are whole once this batch, and those before it, have been read.
    pub parts: Parts,
}

fn file_heading(file: &ChangedFile) -> String {
    let renamed = file.old_path.iter().map(|old| format!("from {old}"));
    let notes: Vec<String> =
        [file.status.to_string()].into_iter().chain(renamed).chain(file.notes.iter().cloned()).collect();
    format!("{} ({})", file.path, notes.join(", "))
}

fn hunk_rows<'a>(diff: &'a FileDiff, hunk: &'a Hunk) -> impl Iterator<Item = String> + 'a {
    let rows = hunk.lines.iter().map(|line| {
        let ending = match diff.unusual_ending(*line) {
            Some(Ending::CrLf) => "␍",
            Some(Ending::Missing) => "\n\\ No newline at end of file",
            _ => "",
        };
        format!("{:>4} {}{}{ending}\n", line.source().1, line.sign(), diff.content(*line))
    });
    std::iter::once(format!("@@ {}\n", hunk.heading)).chain(rows)
}

/// One file's diff with line numbers, as models read it.
pub fn render_diff(file: &ChangedFile, diff: &FileDiff) -> String {
    let rows: String = diff.hunks.iter().flat_map(|hunk| hunk_rows(diff, hunk)).collect();
    format!("=== {}\n{rows}", file_heading(file))
}

/// Packs files, in the given order, into batches of about `bytes`. Nothing is cut: a long hunk goes on in the next
/// batch, and a hunk with a line that fits in none is left out and stays unread.
pub fn batches<'a>(files: impl Iterator<Item = (&'a ChangedFile, &'a FileDiff)>, bytes: usize) -> Vec<Batch> {
    let mut done = Vec::new();
    let mut batch = Batch::default();
    for (file, diff) in files.filter(|(_, diff)| !diff.is_opaque) {
        let hunks = diff.hunks.iter().map(|hunk| (hunk_rows(diff, hunk).collect::<Vec<_>>(), hunk.key.clone()));
        let mut parts: Vec<(Vec<String>, PartKey)> =
            hunks.filter(|(rows, _)| rows.iter().all(|row| row.len() <= bytes)).collect();
        parts.extend(diff.whole_file_key.clone().map(|key| (Vec::new(), key)));
        if parts.is_empty() {
            continue;
        }
        let size: usize = parts.iter().flat_map(|(rows, _)| rows).map(String::len).sum();
        if !batch.text.is_empty() && batch.text.len() + size > bytes {
            done.push(std::mem::take(&mut batch));
        }
        _ = writeln!(batch.text, "\n=== {}", file_heading(file));
        for (rows, key) in parts {
            for row in rows {
                if batch.text.len() + row.len() > bytes {
                    done.push(std::mem::take(&mut batch));
                    _ = writeln!(batch.text, "\n=== {}, continued", file_heading(file));
                }
                batch.text.push_str(&row);
            }
            batch.parts.add(&file.path, [key]);
        }
    }
    done.extend((!batch.text.is_empty()).then_some(batch));
    done
}

/// Wraps untrusted text in tags that it cannot close: their name depends on the text itself.
fn as_data(name: &str, text: &str) -> String {
    let tag = format!("{name}-{}", digest(12, [text]));
    format!("<{tag}>\n{}\n</{tag}>", text.trim_matches('\n'))
}

/// What a seat is asked about other findings than its blind ones.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum PeerTask {
    /// Whether a push has fixed them.
    Recheck,
    Refute,
}

/// Makes the assignments for one space.
pub struct Briefing {
    overview: String,
}

impl Briefing {
    pub fn new(space: &Space) -> Self {
        let (meta, files) = (&space.meta, &space.change.files);
        let mut overview = format!("Title: {}\n\n{}\n", meta.title, prefix(&meta.description, MOST_DESCRIPTION_BYTES));
        if meta.description.len() > MOST_DESCRIPTION_BYTES {
            overview.push_str("[the description goes on]\n");
        }
        overview.push_str("\nChanged files:\n");
        for file in files.iter().take(MOST_LISTED_FILES) {
            let withheld = if file.role == FileRole::Credentials || file.role.is_folded() { ", not shown" } else { "" };
            _ = writeln!(overview, "- {} +{} -{}{withheld}", file_heading(file), file.added, file.removed);
        }
        if files.len() > MOST_LISTED_FILES {
            _ = writeln!(overview, "- and {} more", files.len() - MOST_LISTED_FILES);
        }
        Self { overview }
    }

    /// The opening that every role shares. Without a batch, the diff is left to be fetched with tools.
    pub fn shared(&self, batch: Option<&Batch>) -> Arc<str> {
        as_data("change", &format!("{}{}", self.overview, batch.map_or("", |batch| &batch.text))).into()
    }

    pub fn review(&self, seat: Seat, batch: &Batch, attempt: u32) -> Assignment {
        let own = format!("{}\n{}", brief(seat), include_str!("briefs/review.md"));
        Assignment { role: Role::Reviewer(seat), shared: self.shared(Some(batch)), own, attempt }
    }

    pub fn peer(&self, seat: Seat, task: PeerTask, shared: Arc<str>, findings: &[String], attempt: u32) -> Assignment {
        let task = match task {
            PeerTask::Refute => include_str!("briefs/peer.md"),
            PeerTask::Recheck => include_str!("briefs/recheck.md"),
        };
        let own = format!("You hold the {seat} seat.\n\n{task}\n{}", as_data("findings", &findings.join("\n")));
        Assignment { role: Role::Peer(seat), shared, own, attempt }
    }

    pub fn walkthrough(&self, shared: Arc<str>, review: &Review) -> Assignment {
        const MOST_FINDINGS: usize = 20;
        let shown = review.groups.iter().filter(|group| group.status.is_live() && !group.demoted).take(MOST_FINDINGS);
        let line = |group: &Group| {
            let (finding, contested) = (&group.lead().finding, if group.refuted { " (contested)" } else { "" });
            format!("- {} {} ({}){contested}\n", finding.priority, finding.title, finding.place().unwrap_or_default())
        };
        let own = format!(
            "{}\n{}",
            include_str!("briefs/lead.md"),
            as_data("findings", &shown.map(line).collect::<String>())
        );
        Assignment { role: Role::Lead, shared, own, attempt: 0 }
    }
}

/// A finding as a peer sees it. The author's confidence and reasoning are left out, so that they cannot persuade.
pub fn describe_for_peer(group: &Group, review: &Review) -> String {
    let (lead, finding) = (group.lead(), &group.lead().finding);
    let place = finding.place().unwrap_or_else(|| "no file".to_owned());
    let mut text = format!("id: {}\n{} {} at {place}\n{}\n", lead.id, finding.priority, finding.kind, finding.title);
    _ = writeln!(text, "{}", prefix(&finding.body, 4000));
    if let Some(replacement) = lead.replacement() {
        _ = writeln!(text, "Proposed replacement:\n{}", prefix(replacement, 2000));
    }
    for other in review.opponents(group) {
        let finding = &other.finding;
        _ = writeln!(
            text,
            "Another reviewer, on the same lines: {} {}: {}",
            finding.priority, finding.kind, finding.title
        );
    }
    text
}
