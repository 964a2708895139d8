//! A plan as Markdown, within GitHub's limits.

use std::fmt::Write;

use pulldown_cmark::{Event, Parser};

use super::Plan;
use crate::github::{InlineComment, Placement, ReviewRequest};
use crate::review::{Node, NodeId, Priority};
use crate::text::{count, digest, markdown, prefix, short_sha, terminal};

/// GitHub allows 65,536 characters; counting bytes is safe however it counts them. The rest is for the closing lines.
const BODY_BYTES: usize = 65_000;
const REASONS_BYTES: usize = 20_000;
const PROSE_BYTES: usize = 20_000;
const TITLE_BYTES: usize = 600;
const REPLACEMENT_BYTES: usize = 6000;
const SIGNATURE: &str = "— Quorate AI review";

/// A request, and what must be remembered about it.
#[derive(Debug, Clone)]
pub struct Draft {
    pub request: ReviewRequest,
    /// Findings that are switched on but did not fit. They stay unpublished.
    pub deferred: usize,
    pub(super) marker: String,
    pub(super) nodes: Vec<NodeId>,
    pub(super) inline_nodes: Vec<NodeId>,
}

const MARKER_OPENING: &str = "<!-- quorate:";

/// Hidden in what is posted, by which it can be found again. `kind` is `review`, `finding` or `reply`.
pub fn marker_comment(kind: &str, name: &str) -> String {
    format!("{MARKER_OPENING}{kind} {name} -->")
}

/// The names in a posted text's markers. Code that merely quotes one is not HTML, and does not count.
pub fn markers<'a>(kind: &str, text: &'a str) -> impl Iterator<Item = &'a str> {
    let opening = format!("{MARKER_OPENING}{kind} ");
    let html = Parser::new(text).into_offset_iter().filter(|(event, _)| matches!(event, Event::Html(_)));
    html.filter_map(move |(_, range)| text[range].trim_end().strip_prefix(&opening)?.strip_suffix(" -->"))
}

/// A posted text for reading. Any other hidden text stays, to be seen.
pub fn without_markers(text: &str) -> String {
    let is_marker = |line: &&str| {
        let inside =
            line.trim_end().strip_prefix(MARKER_OPENING).and_then(|rest| rest.strip_suffix(" -->")?.split_once(' '));
        inside.is_some_and(|(kind, name)| kind.len() < 8 && name.bytes().all(|byte| byte.is_ascii_hexdigit()))
    };
    text.lines().filter(|line| !is_marker(line)).collect::<Vec<_>>().join("\n").trim().to_owned()
}

/// The same on any machine. With the lines around it, since a fingerprint alone is shared by twins in one file.
pub fn posted_name(node: &Node) -> String {
    let around =
        node.excerpt.iter().flat_map(|excerpt| excerpt.before.iter().chain(&excerpt.after)).map(|line| line.trim());
    digest(
        16,
        [node.fingerprint.as_str(), node.rule.as_ref().and(node.matched.as_deref()).unwrap_or_default()]
            .into_iter()
            .chain(around),
    )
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
pub fn finding(node: &Node, placement: Option<&Placement>) -> String {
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
    let parts = [heading, prose, fix(node, placement).unwrap_or_default(), signature.to_owned()];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

fn fix(node: &Node, placement: Option<&Placement>) -> Option<String> {
    // The person's own text was measured when they finished it, and is never cut.
    let most_bytes = if node.is_comment() { usize::MAX / 2 } else { REPLACEMENT_BYTES };
    let shown = |language, code: &str| match code.len() {
        0 => "Suggested fix: remove these lines.".to_owned(),
        bytes if bytes <= most_bytes => {
            format!("Suggested fix:\n\n{}", markdown::fence(language, prefix(&terminal::source(code), 2 * most_bytes)))
        }
        _ => "*(The suggested fix is too long to include.)*".to_owned(),
    };
    let Some(replacement) = node.replacement() else {
        return node.finding.diff.as_deref().map(|diff| shown("diff", diff));
    };
    let hides_something =
        |line: &str| line.contains(|c: char| c != '\t' && (c.is_control() || terminal::is_invisible(c)));
    let is_plain = replacement.len() <= most_bytes && !replacement.lines().any(hides_something);
    match placement.filter(|placement| is_plain && !placement.is_narrowed && !placement.holds_deletions) {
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

fn summary(plan: &Plan) -> String {
    let (meta, verdict) = (&plan.review.space.meta, &plan.review.verdict);
    let mut body = format!("**Quorate verdict: {}** for {}\n\n", verdict.outcome.title(), short_sha(&meta.head));
    for (index, reason) in verdict.reasons.iter().enumerate() {
        if body.len() > REASONS_BYTES {
            _ = writeln!(body, "- and {} more", verdict.reasons.len() - index);
            break;
        }
        _ = writeln!(body, "- {}", fitted(&reason.text, 2 * TITLE_BYTES, markdown::line));
    }
    if let Some(walkthrough) = meta.walkthrough.as_ref().filter(|_| plan.sends_walkthrough == Some(true)) {
        _ = writeln!(body, "\n{}\n\n{SIGNATURE}", fitted(walkthrough, PROSE_BYTES / 4, markdown::block));
    }
    body
}

pub fn draft(plan: &Plan) -> Draft {
    let space = &plan.review.space;
    let mut body = summary(plan);
    let (mut comments, mut inline_nodes, mut nodes, mut deferred) = (Vec::new(), Vec::new(), Vec::new(), 0);
    for item in plan.items.iter().filter(|item| item.is_on) {
        if let Some((placement, path)) = item.placement.as_ref().zip(item.node.finding.path.clone()) {
            let start_line = Some(placement.start).filter(|start| *start < placement.end);
            let (start_side, line, side) = (start_line.and(Some(placement.side)), placement.end, placement.side);
            comments.push(InlineComment { path, start_line, start_side, line, side, body: item.text.clone() });
            inline_nodes.push(item.node.id.clone());
        } else if body.len() + item.text.len() <= BODY_BYTES {
            _ = writeln!(body, "\n---\n\n{}", item.text);
        } else {
            deferred += 1;
            continue;
        }
        nodes.push(item.node.id.clone());
    }
    if deferred > 0 {
        _ = writeln!(
            body,
            "\n---\n\n*Shortened to fit: {} more will be continued in the next review.*",
            count(deferred, "finding")
        );
    }
    let sent_before = plan.reviews_before();
    let occasion =
        format!("{} {} {} {sent_before} {}", space.id.0, space.meta.head, plan.event, plan.identity().poster());
    let marker = digest(20, std::iter::once(occasion.as_str()).chain(nodes.iter().map(|id| id.0.as_str())));
    _ = write!(body, "\n{}", marker_comment("review", &marker));
    let request = ReviewRequest { commit_id: space.meta.head.clone(), event: plan.event, body, comments };
    Draft { request, deferred, marker, nodes, inline_nodes }
}
