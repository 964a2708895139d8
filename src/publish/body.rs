//! A plan as Markdown, within GitHub's limits.

use super::item::{Item, part_key, text_key};
use std::fmt::Write;

use super::finding_text::{MAX_PROSE_BYTES, MAX_TITLE_BYTES, SIGNATURE, render_within};
use super::marker::{ReviewMarker, digest_of_words, headline, marker_comment, names_of};
use super::plan::Plan;
use crate::forge::{FileComment, InlineComment, ReviewRequest};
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
    /// The keys of what the body holds, for a text that takes its place.
    pub(super) body_parts: Vec<String>,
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

/// All that comes before the findings and comments: the person's own text, then the verdict and the walkthrough.
fn opening(plan: &Plan, parts: &mut Vec<String>) -> String {
    let mut body = String::new();
    if let Some(message) = &plan.message {
        append(&mut body, "\n", message);
    }
    if let Some(rewritten) = plan.rewritten_body() {
        append(&mut body, "\n", &rewritten.text);
        parts.push(part_key(&rewritten.subject));
        parts.extend_from_slice(plan.replaced());
    }
    if let Some(begun) = plan.begun()
        && !begun.text.is_empty()
        && !parts.contains(&text_key(&begun.text))
    {
        append(&mut body, "\n", &markdown::own(&crate::redact::mask_certain(&begun.text)));
        parts.push(text_key(&begun.text));
    }
    if plan.states_verdict() {
        append(&mut body, "\n", verdict(plan).trim_end());
    }
    if let Some(walkthrough) = &plan.review.space.meta.walkthrough
        && plan.sends_walkthrough == Some(true)
        && !plan.has_own_body()
    {
        let text = render_within(&walkthrough.text, MAX_PROSE_BYTES / 4, markdown::block);
        append(&mut body, "\n", &format!("{text}\n\n{SIGNATURE}"));
    }
    body
}

fn add_comment(request: &mut ReviewRequest, item: &Item, path: String, body: String) {
    let Some(placement) = &item.placement else { return request.file_comments.push(FileComment { path, body }) };
    let start_line = Some(placement.start).filter(|start| *start < placement.end);
    let side = placement.side;
    let start_side = start_line.and(Some(side));
    request.comments.push(InlineComment { path, start_line, start_side, line: placement.end, side, body });
}

fn draft(plan: &Plan) -> Draft {
    let space = &plan.review.space;
    let head = &space.meta.round.head;
    let mut body_parts = Vec::new();
    let mut body = opening(plan, &mut body_parts);
    let in_opening = body_parts.clone();
    let needs_seals = plan.needs_seals();
    let mut request = ReviewRequest::new(head.clone(), plan.event, String::new());
    let mut nodes = Vec::new();
    let mut names = Vec::from_iter(plan.message_name());
    let mut marker_bytes = 0;
    let mut deferred = 0;
    for item in &plan.items {
        let is_there = item.is_in_pending_review || item.is_replaced(&in_opening);
        if !item.is_on && !is_there {
            continue;
        }
        let sealed = item.sealed_text();
        let item_names = names_of(&item.subject, head);
        let name_bytes: usize = item_names.iter().map(|name| name.len() + 1).sum();
        let text_bytes = if is_there || sealed.is_some() { 0 } else { item.text.len() };
        if !is_there && body.len() + text_bytes + marker_bytes + name_bytes > MAX_BODY_BYTES {
            deferred += 1;
            continue;
        }
        match (sealed, item.subject.path()) {
            _ if is_there => {}
            (Some(sealed), Some(path)) => {
                add_comment(&mut request, item, path.to_owned(), if needs_seals { sealed } else { item.text.clone() });
            }
            _ => {
                append(&mut body, SEPARATOR, &item.text);
                body_parts.push(part_key(&item.subject));
            }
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
    let context = [space.id.0.as_str(), head, plan.event.as_str(), &reviews_before, plan.identity().poster()];
    let marker = ReviewMarker {
        context: digest(12, context),
        body: digest_of_words([body.as_str()]),
        comments: digest_of_words(request.comment_texts()),
        verdict: plan.review.verdict.outcome,
        names,
    }
    .to_string();
    if !body.is_empty() {
        body.push('\n');
    }
    request.body = body + &marker_comment("review", &marker);
    Draft { request, deferred, marker, nodes, body_parts }
}
