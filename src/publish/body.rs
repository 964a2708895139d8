//! A plan as Markdown, within GitHub's limits.

use std::fmt::Write;

use super::Plan;
use super::marker::{ReviewMarker, digest_of_words, marker_comment, names_of, posted_name};
use crate::forge::github::{InlineComment, Placement, ReviewRequest};
use crate::paths::has_extension;
use crate::review::{Node, NodeId, Outcome, Priority};
use crate::text::{count, digest, markdown, prefix, short_sha, terminal};

/// GitHub allows 65,536 characters; counting bytes is safe however it counts them. The rest is for the closing lines.
const BODY_BYTES: usize = 65_000;
const REASONS_BYTES: usize = 20_000;
const PROSE_BYTES: usize = 20_000;
const TITLE_BYTES: usize = 600;
const REPLACEMENT_BYTES: usize = 6000;
const SEPARATOR: &str = "\n---\n\n";
const SIGNATURE: &str = "— Quorate AI review";

/// A request, and what must be remembered about it.
#[derive(Debug, Clone)]
pub struct Draft {
    pub request: ReviewRequest,
    /// Findings that are switched on but did not fit. They stay unpublished.
    pub deferred: usize,
    pub(super) marker: String,
    pub(super) nodes: Vec<NodeId>,
}

/// Renders as much of `text` as fits in `bytes`. The source is cut, never the Markdown, so no fence is left open.
fn fitted(text: &str, bytes: usize, render: fn(&str) -> String) -> String {
    let mut kept = prefix(text, bytes);
    loop {
        match render(kept) {
            rendered if rendered.len() > bytes => kept = prefix(kept, kept.len() * 2 / 3),
            rendered if kept.len() == text.len() => return rendered,
            rendered if rendered.ends_with("```") => return format!("{rendered}\n*(shortened to fit)*"),
            rendered => return format!("{rendered} … *(shortened to fit)*"),
        }
    }
}

/// One finding, as an inline comment if it has a placement and otherwise as a section of the body.
pub fn finding(node: &Node, also_at: &str, placement: Option<&Placement>) -> String {
    let finding = &node.finding;
    let place = finding.place().filter(|_| placement.is_none_or(|placement| placement.is_narrowed));
    let place = place.map(|place| markdown::code(prefix(&place, TITLE_BYTES)));
    let (heading, prose, signature) = if node.is_comment() {
        let priority = (finding.priority != Priority::P3).then(|| format!("**{}**", finding.priority));
        let heading: Vec<String> = priority.into_iter().chain(place.map(|place| format!("On {place}:"))).collect();
        (heading.join(" "), markdown::own(&finding.body), "")
    } else {
        let title = fitted(&finding.title, TITLE_BYTES, markdown::line);
        let place = place.map(|place| format!(" ({place})")).unwrap_or_default();
        let marker = marker_comment("finding", &posted_name(node));
        let heading = format!("{marker}\n**{} {}:** {title}{place}", finding.priority, finding.kind);
        (heading, fitted(&finding.body, PROSE_BYTES, markdown::block), SIGNATURE)
    };
    let parts = [heading, prose, also_at.to_owned(), fix(node, placement).unwrap_or_default(), signature.to_owned()];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

fn fix(node: &Node, placement: Option<&Placement>) -> Option<String> {
    // The person's own text was measured when they finished it, and goes as they typed it.
    let shown = |language, code: &str| match code.len() {
        0 => "Suggested fix: remove these lines.".to_owned(),
        _ if node.is_comment() => format!("Suggested fix:\n\n{}", markdown::fence(language, code)),
        bytes if bytes <= REPLACEMENT_BYTES => {
            format!(
                "Suggested fix:\n\n{}",
                markdown::fence(language, prefix(&terminal::source(code), 2 * REPLACEMENT_BYTES))
            )
        }
        _ => "*(The suggested fix is too long to include.)*".to_owned(),
    };
    let Some(replacement) = node.replacement() else {
        return node.finding.diff.as_deref().map(|diff| shown("diff", diff));
    };
    let hides_something =
        |line: &str| line.contains(|c: char| c != '\t' && (c.is_control() || terminal::is_invisible(c)));
    let is_plain =
        node.is_comment() || (replacement.len() <= REPLACEMENT_BYTES && !replacement.lines().any(hides_something));
    // A notebook's replacement is a cell's code, and GitHub would apply it to the JSON.
    let is_notebook = node.finding.path.as_deref().is_some_and(|path| has_extension(path, &["ipynb"]));
    match placement.filter(|placement| is_plain && !is_notebook && !placement.is_narrowed && !placement.holds_deletions)
    {
        Some(placement) => {
            let ending = if placement.lines.iter().any(|line| line.ends_with('\r')) { "\r\n" } else { "\n" };
            Some(markdown::fence(
                "suggestion",
                &replacement.lines().map(|line| format!("{line}{ending}")).collect::<String>(),
            ))
        }
        None => Some(shown("", replacement)),
    }
}

fn headline(outcome: Outcome) -> String {
    format!("**Quorate verdict: {}**", outcome.title())
}

/// The verdict with which a posted review opens.
pub fn stated_verdict(body: &str) -> Option<Outcome> {
    Outcome::ALL.iter().copied().find(|outcome| body.starts_with(&headline(*outcome)))
}

fn verdict(plan: &Plan) -> String {
    let verdict = &plan.review.verdict;
    let mut text = format!("{} for {}\n\n", headline(verdict.outcome), short_sha(&plan.review.space.meta.round.head));
    for (index, reason) in verdict.reasons.iter().enumerate() {
        if text.len() > REASONS_BYTES {
            _ = writeln!(text, "- and {} more", verdict.reasons.len() - index);
            break;
        }
        _ = writeln!(text, "- {}", fitted(&reason.text, 2 * TITLE_BYTES, markdown::line));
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

pub fn draft(plan: &Plan) -> Draft {
    let space = &plan.review.space;
    let mut body = if plan.states_verdict() { verdict(plan) } else { String::new() };
    if let Some(walkthrough) = space.meta.walkthrough.as_ref().filter(|_| plan.sends_walkthrough == Some(true)) {
        append(
            &mut body,
            "\n",
            &format!("{}\n\n{SIGNATURE}", fitted(&walkthrough.text, PROSE_BYTES / 4, markdown::block)),
        );
    }
    let mut comments = Vec::new();
    let mut nodes = Vec::new();
    let mut names = Vec::new();
    let mut marker_bytes = 0;
    let mut deferred = 0;
    for item in plan.items.iter().filter(|item| item.is_on) {
        let inline = item.placement.as_ref().zip(item.node.finding.path.clone());
        let item_names = names_of(&item.node, &space.meta.round.head);
        let name_bytes: usize = item_names.iter().map(|name| name.len() + 1).sum();
        let text_bytes = if inline.is_some() { 0 } else { item.text.len() };
        if body.len() + text_bytes + marker_bytes + name_bytes > BODY_BYTES {
            deferred += 1;
            continue;
        }
        if let Some((placement, path)) = inline {
            let start_line = Some(placement.start).filter(|start| *start < placement.end);
            let (start_side, line, side) = (start_line.and(Some(placement.side)), placement.end, placement.side);
            comments.push(InlineComment { path, start_line, start_side, line, side, body: item.text.clone() });
        } else {
            append(&mut body, SEPARATOR, &item.text);
        }
        marker_bytes += name_bytes;
        names.extend(item_names);
        nodes.push(item.node.id.clone());
    }
    if deferred > 0 && plan.has_machine_words() {
        let rest = count(deferred, "finding");
        append(&mut body, SEPARATOR, &format!("*Shortened to fit: {rest} more will be continued in the next review.*"));
    }
    let reviews_before = plan.reviews_before().to_string();
    let occasion =
        [space.id.0.as_str(), &space.meta.round.head, plan.event.as_str(), &reviews_before, plan.identity().poster()];
    let marker = ReviewMarker {
        occasion: digest(12, occasion),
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
