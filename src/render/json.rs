//! The review as JSON. Scripts rely on these names, so they are spelt out here and not derived from inner types.

use serde_json::{Value, json};

use crate::app::doctor::Diagnosis;
use crate::review::{
    Audit, Dismissal, Group, Layer, Node, Proof, PullDetails, Review, ReviewItem, Reviewer, StackedPull, Tally, Tier,
    Usage, Verdict, Word,
};
use crate::workflows::Estimate;

const SCHEMA: u32 = 1;

fn list<T>(items: impl IntoIterator<Item = T>, describe: impl Fn(T) -> Value) -> Value {
    items.into_iter().map(describe).collect()
}

pub fn review(review: &Review) -> Value {
    let space = &review.space;
    let meta = &review.space.meta;
    let mut nodes = Vec::new();
    for item in review.items_with_replies() {
        match item.group() {
            Some(group) => nodes.extend(group.members.iter().map(|member| node(review, group, member))),
            None => nodes.push(comment(&item)),
        }
    }
    json!({
        "schema": SCHEMA,
        "space": {
            "id": space.id, "status": meta.status, "base": meta.round.base, "head": meta.round.head, "level": meta.level,
            "round": meta.round.number, "label": meta.label, "title": meta.title, "description": meta.description,
            "stale": meta.round.is_stale(), "paths": meta.part,
        },
        "files": list(&space.change.files, |file| json!({
            "path": file.path, "old_path": file.old_path, "status": file.status, "added": file.added,
            "removed": file.removed, "notes": file.notes, "viewed": space.viewed.covers(file),
        })),
        "cohorts": list(&space.change.cohorts, |cohort| json!({
            "key": cohort.key, "title": cohort.title, "grouping": cohort.grouping, "blast_radius": cohort.blast_radius,
            "files": list(&cohort.steps, |step| json!(step.path)), "folded": cohort.folded,
            "reasons": list(&cohort.steps, |step| json!(step.reason)), "insights": cohort.insights,
            "mechanical": cohort.mechanical_paths().collect::<Vec<_>>(),
        })),
        "reviewers": list(&meta.round.seats, |(name, run)| json!({
            "name": name, "state": run.state, "detail": run.detail, "waived": run.waived, "usage": usage(run.usage),
            "notes": run.notes,
        })),
        "nodes": nodes,
        "answers": list(space.answers.iter().flat_map(|(id, all)| all.iter().map(move |answer| (id, answer))), |(id, answer)| json!({
            "node": id, "by": answer.by, "text": answer.text, "addressed": answer.is_addressed,
        })),
        "disagreements": list(&review.disagreements, |disagreement| json!({ "nodes": disagreement.nodes() })),
        "axes": list(&review.axes, |axis| json!({
            "name": axis.name, "result": axis.result, "gated": axis.gated, "detail": axis.detail,
        })),
        "verdict": verdict(&review.verdict),
        "pull_request": (!space.conversation.head.is_empty()).then(|| pull_request(&space.conversation.details)),
        "ci": list(&space.conversation.checks, |check| json!({
            "name": check.name, "state": check.state, "summary": check.summary,
        })),
        "threads": list(&space.conversation.threads, |thread| json!({
            "id": thread.id, "path": thread.path, "side": thread.side, "start_line": thread.lines.map(|lines| lines.0),
            "end_line": thread.lines.map(|lines| lines.1), "resolved": thread.is_resolved, "outdated": thread.is_outdated,
            "comments": list(&thread.comments, |comment| json!({ "author": comment.author, "body": comment.body })),
        })),
        "repair": meta.round.repair.as_ref().map(|repair| json!({ "fixed": repair.fixed, "patch": repair.patch })),
        "unread": review.coverage.unread,
        "walkthrough": meta.walkthrough.as_ref().map(|walkthrough| &walkthrough.text),
        "notices": meta.notices,
        "usage": usage(meta.round.usage),
    })
}

fn pull_request(details: &PullDetails) -> Value {
    let stacked = |pull: &StackedPull| json!({ "number": pull.number, "title": pull.title });
    json!({
        "state": details.status, "base_branch": details.base_branch, "head_branch": details.head_branch,
        "mergeability": details.mergeability, "labels": details.labels,
        "reviewers": list(&details.reviewers, |reviewer| json!({
            "name": reviewer.name, "review": reviewer.event, "requested": reviewer.is_requested,
        })),
        "stack": { "below": list(&details.stack.below, stacked), "above": list(&details.stack.above, stacked) },
    })
}

pub fn verdict(verdict: &Verdict) -> Value {
    let reasons = list(&verdict.reasons, |reason| json!(reason.full_text()));
    json!({ "outcome": verdict.outcome, "confidence": verdict.confidence, "reasons": reasons })
}

fn usage(usage: Usage) -> Value {
    let mut value = json!({ "input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens });
    if let Some(cost) = usage.cost() {
        value["cost"] = json!(cost);
    }
    value
}

fn node(review: &Review, group: &Group, node: &Node) -> Value {
    let finding = &node.finding;
    let standing = group.standing(node);
    json!({
        "id": node.id, "reviewer": node.reviewer, "kind": finding.kind, "priority": finding.priority,
        "title": finding.title, "body": finding.body, "category": finding.category(), "severity": finding.severity,
        "effort": finding.effort, "path": finding.path, "start_line": finding.start_line, "end_line": finding.end_line,
        "side": finding.side, "also_at": finding.also_at,
        "replacement": node.replacement(), "diff": finding.diff, "fix_prompt": finding.fix_prompt,
        "confidence": node.confidence(), "judgement": node.judgement, "dismissed_before": group.recalled,
        "rule": node.rule, "filed_as": node.filed_as, "draft": node.draft, "status": standing.status,
        "confirmed_by": standing.confirmed_by, "duplicate_of": standing.duplicate_of, "demoted": standing.demoted,
        "refuted": group.refuted, "published": group.published, "fingerprint": standing.fingerprint, "delta": group.delta,
        "proof": node.proof.as_deref().map(proof),
        "picture": node.matched.as_ref().and_then(|matched| review.space.meta.round.pictures.get(matched)),
        "opinions": list(&node.opinions, |opinion| json!({
            "by": opinion.by, "stance": opinion.stance, "evidence": opinion.evidence,
        })),
    })
}

/// A comment or a reply, with every field that [`node`] has, so that scripts can read the list as one.
fn comment(item: &ReviewItem) -> Value {
    let anchor = item.anchor();
    json!({
        "id": item.id(), "reviewer": Reviewer::Person, "kind": item.kind(), "priority": item.priority(),
        "title": item.title(), "body": item.body(), "category": item.category(), "severity": null, "effort": null,
        "path": item.path(), "start_line": anchor.map(|at| at.start), "end_line": anchor.map(|at| at.end),
        "side": anchor.map(|at| at.side), "also_at": [],
        "replacement": item.own_fix().replacement, "diff": null, "fix_prompt": null,
        "confidence": item.confidence(), "judgement": null, "dismissed_before": null,
        "rule": null, "filed_as": null, "draft": item.draft(), "status": item.status(),
        "confirmed_by": [], "duplicate_of": null, "demoted": false,
        "refuted": false, "published": item.is_published(), "fingerprint": item.id(), "delta": item.delta(),
        "proof": null, "picture": null, "opinions": [],
    })
}

pub fn dismissals(dismissals: &[Dismissal]) -> Value {
    list(dismissals, |dismissal| {
        json!({
            "id": dismissal.id, "repository": dismissal.repository, "title": dismissal.finding.title, "path": dismissal.finding.path, "reason": dismissal.reason,
        })
    })
}

fn proof(proof: &Proof) -> Value {
    let run = |index: usize| {
        proof.runs.as_ref().map(|runs| json!({ "status": runs[index].status, "output": runs[index].output }))
    };
    json!({
        "reproduced": proof.is_reproduced(), "command": proof.command, "test": proof.test.shown,
        "fix": proof.fix.shown, "without_fix": run(0), "with_fix": run(1),
    })
}

pub fn verification(review: &Review) -> Value {
    let meta = &review.space.meta;
    let repair = meta.round.repair.clone().unwrap_or_default();
    let reach = review.space.verification().map(|record| record.reach).unwrap_or_default();
    let counts = |tally: Tally| json!({ "found": tally.found, "tried": tally.tried, "skipped": tally.skipped() });
    json!({
        "layers": list(review.layers(), |each| json!({ "name": each.layer, "result": each.result, "detail": each.detail })),
        "findings": list(review.outcomes(), |(node, is_fixed)| json!({
            "layer": Layer::of(node), "path": node.finding.path, "title": node.finding.title, "body": node.finding.body,
            "fixed": is_fixed, "id": node.id, "line": node.finding.start_line, "priority": node.finding.priority,
            "picture": node.matched.as_ref().and_then(|matched| meta.round.pictures.get(matched)),
        })),
        "routes": counts(reach.routes),
        "controls": counts(reach.controls),
        "exercised": reach.is_exercised,
        "rounds": repair.rounds,
        "escalated": repair.escalated,
        "attempts": list(&repair.attempts, |attempt| json!({
            "escalation": attempt.is_escalation, "kept": attempt.was_kept, "outcome": attempt.outcome,
        })),
        "patch": repair.patch,
        "promises": list(review.space.verification().into_iter().flat_map(|record| &record.promises), |promise| json!({
            "text": promise.text, "kept": promise.is_kept, "evidence": promise.evidence,
        })),
        "usage": usage(meta.round.usage),
    })
}

/// `tree` is what the user's folder holds now.
pub fn audit(review: &Review, audit: &Audit, tree: &str) -> Value {
    let meta = &review.space.meta;
    let (badge, reasons) = audit.badge(tree);
    let mut all = Usage::default();
    for of_a_tier in meta.round.tier_usage.values() {
        all += *of_a_tier;
    }
    let mut spent = usage(all);
    for tier in Tier::ALL.iter() {
        spent[tier.as_str()] = usage(meta.round.tier_usage.get(tier).copied().unwrap_or_default());
    }
    json!({
        "badge": badge, "tree": tree, "recorded_tree": audit.recorded_tree, "branch": audit.branch, "usage": spent,
        "reasons": reasons, "notices": audit.notices, "passes": audit.pass,
        "manifest": {
            "files": list(&audit.manifest.files, |(path, key)| json!({ "path": path, "clean": audit.clean.contains(key) })),
            "left_out": audit.manifest.left_out,
        },
        "clusters": list(&audit.clusters, |cluster| json!({
            "title": cluster.title, "state": cluster.state, "files": cluster.files, "findings": cluster.findings,
            "patch": cluster.patch.shown, "rationale": cluster.rationale, "warnings": cluster.warnings,
            "rulings": list(&cluster.rulings, |(ruling, reason)| json!({ "ruling": ruling, "reason": reason })),
        })),
    })
}

pub fn estimate(estimate: &Estimate) -> Value {
    json!({
        "files": estimate.manifest.files.len(), "left_out": estimate.manifest.left_out, "due": estimate.due,
        "clusters": estimate.clusters, "tokens": estimate.tokens,
    })
}

pub fn diagnoses(found: &[Diagnosis]) -> Value {
    list(found, |each| json!({ "name": each.name, "result": each.result, "detail": each.detail }))
}
