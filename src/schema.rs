//! The review as JSON. Scripts rely on these names, so they are spelt out here and not derived from inner types.

use serde_json::{Value, json};

use crate::review::{Fact, Group, Node, Review, Usage, Verdict};

const SCHEMA: u32 = 1;

fn list<T>(items: impl IntoIterator<Item = T>, describe: impl Fn(T) -> Value) -> Value {
    items.into_iter().map(describe).collect()
}

pub fn review(review: &Review) -> Value {
    let (space, meta) = (&review.space, &review.space.meta);
    json!({
        "schema": SCHEMA,
        "space": {
            "id": space.id, "status": meta.status, "base": meta.base, "head": meta.head, "level": meta.level,
            "round": meta.round, "label": meta.label, "title": meta.title, "description": meta.description,
            "stale": meta.newer_head.is_some(),
        },
        "files": list(&space.change.files, |file| json!({
            "path": file.path, "old_path": file.old_path, "status": file.status, "added": file.added,
            "removed": file.removed, "notes": file.notes, "viewed": space.viewed.covers(file),
        })),
        "cohorts": list(&space.change.cohorts, |cohort| json!({
            "key": cohort.key, "title": cohort.title, "grouping": cohort.grouping, "blast_radius": cohort.blast_radius,
            "files": list(&cohort.steps, |step| json!(step.path)), "folded": cohort.folded,
            "reasons": list(&cohort.steps, |step| json!(step.reason)), "insights": cohort.insights,
        })),
        "reviewers": list(&meta.seats, |(name, run)| json!({
            "name": name, "state": run.state, "detail": run.detail, "waived": run.waived, "usage": usage(run.usage),
        })),
        "nodes": list(review.nodes(), |(group, member)| node(group, member)),
        "disagreements": list(&review.disagreements, |disagreement| json!({ "nodes": disagreement.nodes() })),
        "axes": list(&review.axes, |axis| json!({
            "name": axis.name, "result": axis.result, "gated": axis.gated, "detail": axis.detail,
        })),
        "verdict": verdict(&review.verdict),
        "ci": list(&space.conversation.checks, |check| json!({ "name": check.name, "state": check.state })),
        "threads": list(&space.conversation.threads, |thread| json!({
            "id": thread.id, "path": thread.path, "side": thread.side, "start_line": thread.lines.map(|lines| lines.0),
            "end_line": thread.lines.map(|lines| lines.1), "resolved": thread.is_resolved, "outdated": thread.is_outdated,
            "comments": list(&thread.remarks, |remark| json!({ "author": remark.author, "body": remark.body })),
        })),
        "unread": review.coverage.unread,
        "walkthrough": meta.walkthrough,
        "notices": meta.notices,
        "usage": usage(meta.usage),
    })
}

pub fn verdict(verdict: &Verdict) -> Value {
    let reasons = list(&verdict.reasons, |reason| json!(reason.full_text()));
    json!({ "outcome": verdict.outcome, "confidence": verdict.confidence, "reasons": reasons })
}

fn usage(usage: Usage) -> Value {
    let mut value = json!({ "input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens });
    usage.cost().into_iter().for_each(|cost| value["cost"] = json!(cost));
    value
}

fn node(group: &Group, node: &Node) -> Value {
    let (finding, standing) = (&node.finding, group.standing(node));
    json!({
        "id": node.id, "reviewer": node.reviewer, "kind": finding.kind, "priority": finding.priority,
        "title": finding.title, "body": finding.body, "category": finding.category(), "severity": finding.severity,
        "effort": finding.effort, "path": finding.path, "start_line": finding.start_line, "end_line": finding.end_line,
        "side": finding.side, "replacement": node.replacement(), "diff": finding.diff, "fix_prompt": finding.fix_prompt,
        "confidence": node.confidence(), "judgement": node.judgement, "dismissed_before": group.recalled,
        "rule": node.rule, "filed_as": node.filed_as, "draft": node.draft, "status": standing.status,
        "confirmed_by": standing.confirmed_by, "duplicate_of": standing.duplicate_of, "demoted": standing.demoted,
        "refuted": group.refuted, "published": group.published, "fingerprint": standing.fingerprint, "delta": group.delta,
        "opinions": list(&node.opinions, |opinion| json!({
            "by": opinion.by, "stance": opinion.stance, "evidence": opinion.evidence,
        })),
    })
}

pub fn facts(facts: &[Fact]) -> Value {
    list(facts, |fact| {
        json!({
            "id": fact.id, "repository": fact.repository, "title": fact.finding.title, "path": fact.finding.path, "reason": fact.reason,
        })
    })
}
