//! A review as a file, so that one run can serve a team. What comes in is untrusted, and holds for one commit only.

use serde::{Deserialize, Serialize};

use super::{Evidence, Imported, Opened, SpaceHandle, Validator};
use crate::error::{Context, Error, Result};
use crate::forge::Artifact;
use crate::redact;
use crate::review::{Actor, CommitId, Finding, Node, Opinion, Review, Reviewer, SeatState, Walkthrough};
use crate::text::{prefix, short_sha};

pub const FORMAT_KEY: &str = "quorate_export";
const FORMAT: u64 = 1;
const MAX_PROSE: usize = 20_000;

#[derive(Serialize, Deserialize)]
pub struct Export {
    quorate_export: u64,
    label: String,
    base: CommitId,
    head: CommitId,
    /// Whether the whole panel ran to its end. It earns no coverage; it only spares the reader a second run.
    is_complete: bool,
    walkthrough: Option<String>,
    nodes: Vec<Filed>,
}

#[derive(Serialize, Deserialize)]
struct Filed {
    reviewer: Reviewer,
    finding: Finding,
    #[serde(default)]
    opinions: Vec<Opinion>,
}

impl Export {
    /// The findings as they were filed. The checks run again anywhere, and the person's words and rulings stay theirs.
    pub fn of(review: &Review) -> Self {
        let meta = &review.space.meta;
        let is_shared = |node: &&Node| node.reviewer != Reviewer::Checks && node.fixed_by.is_none();
        let filed = |node: &Node| {
            let mut node = node.clone();
            if let Some(wording) = node.filed_as.clone() {
                node.reword(wording);
            }
            node.finding.replacement = node.replacement().map(str::to_owned);
            Filed { reviewer: node.reviewer, finding: node.finding, opinions: node.opinions }
        };
        Self {
            quorate_export: FORMAT,
            label: meta.label.clone(),
            base: meta.round.base.clone(),
            head: meta.round.head.clone(),
            is_complete: meta.round.seats.values().all(|run| run.state == SeatState::Done),
            walkthrough: meta.current_walkthrough().map(str::to_owned),
            nodes: review.nodes().map(|(_, node)| node).filter(is_shared).map(filed).collect(),
        }
    }

    pub fn read(value: &serde_json::Value) -> Result<Self> {
        if value[FORMAT_KEY] != FORMAT {
            return Err(Error::new(
                format!("the export is not of format {FORMAT}"),
                "Use one version of Quorate on both sides.",
            ));
        }
        serde_path_to_error::deserialize(value).context("the export is damaged", "Export the review again.")
    }
}

/// An imported seat cannot pass for one of ours. Its two briefs are one reviewer, who cannot confirm itself.
fn guest(reviewer: &Reviewer, prefix: &str) -> Result<Reviewer, String> {
    match reviewer {
        Reviewer::Seat(seat) => Reviewer::outside(&format!("{prefix}/{}", seat.agent())),
        other => Reviewer::outside(other.name()),
    }
}

/// The space must be at `opened`'s head. Seats are named `source/engineer` and so on.
pub fn import_export(opened: &Opened, handle: &SpaceHandle, export: Export, source: &str) -> Result<Imported> {
    let snapshot = &opened.snapshot;
    if (&export.base, &export.head) != (&snapshot.base, &snapshot.head) {
        let range = |base: &str, head: &str| format!("{}..{}", short_sha(base), short_sha(head));
        let theirs = range(&export.base, &export.head);
        let ours = range(&snapshot.base, &snapshot.head);
        return Err(Error::new(
            format!("the export is of {theirs}, but this change is {ours}"),
            "Import a review of this very commit.",
        ));
    }
    let space = &handle.review().space;
    let mut validator = Validator::new(snapshot, space);
    let mut imported = Imported::default();
    let mut nodes = Vec::new();
    let own: std::collections::HashSet<_> =
        space.nodes.values().map(|node| (&node.reviewer, node.filed_text(), node.finding.start_line)).collect();
    let clean = |text: &str| redact::mask(prefix(text, MAX_PROSE)).into_owned();
    for (number, Filed { reviewer, finding, opinions }) in (1..).zip(export.nodes) {
        // A copy of one of our own findings would confirm it.
        if own.contains(&(&reviewer, [&finding.title, &finding.body].map(String::as_str), finding.start_line)) {
            imported.already_there += 1;
            continue;
        }
        let opinion = |opinion: Opinion| {
            Some(Opinion { by: guest(&opinion.by, source).ok()?, evidence: clean(&opinion.evidence), ..opinion })
        };
        match guest(&reviewer, source).and_then(|reviewer| validator.validate(reviewer, finding, Evidence::Optional)) {
            Ok(node) => nodes.push(Node { opinions: opinions.into_iter().filter_map(opinion).collect(), ..node }),
            Err(problem) => imported.problems.push(format!("finding {number}: {problem}")),
        }
    }
    if let Some(walkthrough) = export.walkthrough
        && space.meta.walkthrough.is_none()
    {
        handle.change(Actor::role(source), "a review was imported", |space, _| {
            space.meta.walkthrough = Some(Walkthrough { text: clean(&walkthrough), round: space.meta.round.number });
            Ok(())
        })?;
    }
    handle.file_imported(nodes, imported)
}

pub fn take_workflow_review(opened: &Opened, handle: &SpaceHandle, artifact: Artifact) -> Result<()> {
    let value = serde_json::from_slice(&artifact.content)
        .context("the workflow's review is not JSON", "Run the workflow again.")?;
    let mut export = Export::read(&value)?;
    export.walkthrough.take_if(|_| artifact.is_from_a_fork);
    // A fork's author can write the workflow, and must not be able to talk the person's own panel out of running.
    let stands_in = export.is_complete && !artifact.is_from_a_fork;
    let imported = import_export(opened, handle, export, "ci")?;
    handle.change(Actor::role("ci"), "a workflow's review was taken up", |space, _| {
        let stands_in = stands_in && imported.problems.is_empty();
        space.meta.round.workflow_review = Some(crate::review::WorkflowReview { run: artifact.run, stands_in });
        Ok(())
    })
}
