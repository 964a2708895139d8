//! A plan as Markdown, within GitHub's limits.

use std::fmt::Write;

use super::finding_text::{MAX_PROSE_BYTES, MAX_TITLE_BYTES, SIGNATURE, render_within};
use super::marker::{ReviewMarker, digest_of_words, headline, marker_comment, names_of};
use super::plan::Plan;
use crate::forge::{InlineComment, ReviewRequest};
use crate::review::{NodeId, Word};
use crate::text::{count, digest, markdown, short_sha};

/// GitHub allows 65,536 characters; counting bytes is safe however it counts them. The rest is for the closing lines.
const MAX_BODY_BYTES: usize = 65_000;
const MAX_REASONS_BYTES: usize = 20_000;
const SEPARATOR: &str = "\n---\n\n";

/// A request, and what must be remembered about it.
#[derive(Debug, Clone)]
pub struct Draft {
    pub request: ReviewRequest,
    /// Findings that are switched on but did not fit. They stay unpublished.
    pub deferred: usize,
    pub(super) marker: String,
    pub(super) nodes: Vec<NodeId>,
}

fn verdict(plan: &Plan) -> String {
    let verdict = &plan.review.verdict;
    let mut text = format!("{} for {}\n\n", headline(verdict.outcome), short_sha(&plan.review.space.meta.round.head));
    for (index, reason) in verdict.reasons.iter().enumerate() {
        if text.len() > MAX_REASONS_BYTES {
            _ = writeln!(text, "- and {} more", verdict.reasons.len() - index);
            break;
        }
        _ = writeln!(text, "- {}", render_within(&reason.text, 2 * MAX_TITLE_BYTES, markdown::line));
    }
    text
}

/// Adds a part to the body, after `separator` unless it is the first.
fn append(body: &mut String, separator: &str, part: &str) {
    if !body.is_empty() {
        body.push_str(separator);
    }
    _ = writeln!(body, "{part}");
}

impl Plan {
    /// The request that the plan would send, with its switches as they are now.
    pub fn draft(&self) -> Draft {
        draft(self)
    }
}

fn draft(plan: &Plan) -> Draft {
    let space = &plan.review.space;
    let mut body = if plan.states_verdict() { verdict(plan) } else { String::new() };
    if let Some(walkthrough) = space.meta.walkthrough.as_ref()
        && plan.sends_walkthrough == Some(true)
    {
        append(
            &mut body,
            "\n",
            &format!("{}\n\n{SIGNATURE}", render_within(&walkthrough.text, MAX_PROSE_BYTES / 4, markdown::block)),
        );
    }
    let mut comments = Vec::new();
    let mut nodes = Vec::new();
    let mut names = Vec::new();
    let mut marker_bytes = 0;
    let mut deferred = 0;
    for item in plan.items.iter().filter(|item| item.is_on) {
        let inline = item.placement.as_ref().zip(item.subject.path().map(str::to_owned));
        let item_names = names_of(&item.subject, &space.meta.round.head);
        let name_bytes: usize = item_names.iter().map(|name| name.len() + 1).sum();
        let text_bytes = if inline.is_some() { 0 } else { item.text.len() };
        if body.len() + text_bytes + marker_bytes + name_bytes > MAX_BODY_BYTES {
            deferred += 1;
            continue;
        }
        if let Some((placement, path)) = inline {
            let start_line = Some(placement.start).filter(|start| *start < placement.end);
            let side = placement.side;
            let start_side = start_line.and(Some(side));
            comments.push(InlineComment {
                path,
                start_line,
                start_side,
                line: placement.end,
                side,
                body: item.text.clone(),
            });
        } else {
            append(&mut body, SEPARATOR, &item.text);
        }
        marker_bytes += name_bytes;
        names.extend(item_names);
        nodes.push(item.subject.id().clone());
    }
    if deferred > 0 && plan.has_generated_text() {
        let rest = count(deferred, "finding");
        append(&mut body, SEPARATOR, &format!("*Shortened to fit: {rest} more will be continued in the next review.*"));
    }
    let reviews_before = plan.reviews_before().to_string();
    let context =
        [space.id.0.as_str(), &space.meta.round.head, plan.event.as_str(), &reviews_before, plan.identity().poster()];
    let marker = ReviewMarker {
        context: digest(12, context),
        body: digest_of_words([body.as_str()]),
        comments: digest_of_words(comments.iter().map(|comment| comment.body.as_str())),
        verdict: plan.review.verdict.outcome,
        names,
    }
    .to_string();
    if !body.is_empty() {
        body.push('\n');
    }
    body.push_str(&marker_comment("review", &marker));
    let request = ReviewRequest { commit_id: space.meta.round.head.clone(), event: plan.event, body, comments };
    Draft { request, deferred, marker, nodes }
}
