//! The open findings as SARIF 2.1.0, for code scanning and editors.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::review::{Group, Location, Priority, Review, ReviewItem, Reviewer, SeatRun, Side, Word};

const NOT_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

fn rule_id(item: &ReviewItem) -> &str {
    item.group().and_then(|group| group.lead().rule.as_deref()).unwrap_or(item.category().as_str())
}

pub fn review(review: &Review) -> Value {
    let open = || review.items.iter().filter(|item| item.status().is_live() && !item.is_unwritten());
    let rules: BTreeSet<&str> = open().map(rule_id).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "Quorate",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.iter().map(|id| json!({ "id": id })).collect::<Value>(),
            } },
            // An empty list of results must not pass for a clean review when a seat did not finish.
            "invocations": [{ "executionSuccessful": !review.space.meta.round.seats.values().any(SeatRun::is_unfinished) }],
            "results": open().map(result).collect::<Value>(),
            "properties": { "verdict": review.verdict.outcome, "head": review.space.meta.round.head },
        }],
    })
}

fn result(item: &ReviewItem) -> Value {
    let (reviewer, fingerprint) = match item.group() {
        Some(group) => (&group.lead().reviewer, group.standing(group.lead()).fingerprint),
        None => (&Reviewer::Person, item.id().0.as_str()),
    };
    let level = match item.priority() {
        Priority::P0 | Priority::P1 => "error",
        Priority::P2 => "warning",
        Priority::P3 => "note",
    };
    let mut result = json!({
        "ruleId": rule_id(item),
        "level": level,
        "message": { "text": format!("{}\n\n{}", item.title(), item.body()).trim_end() },
        "partialFingerprints": { "quorate/v1": fingerprint },
        "properties": {
            "priority": item.priority(), "confidence": item.confidence(), "reviewer": reviewer,
            "confirmedBy": item.group().map(Group::confirmed_by).unwrap_or_default(),
        },
    });
    let Some(path) = item.path() else { return result };
    let artifact = json!({ "uri": utf8_percent_encode(path, NOT_IN_A_PATH).to_string() });
    result["locations"] = json!([{ "physicalLocation": { "artifactLocation": artifact } }]);
    let also_at = item.group().map(|group| &group.lead().finding.also_at);
    if let Some(also_at) = also_at.filter(|places| !places.is_empty()) {
        result["relatedLocations"] = also_at.iter().map(related_location).collect();
    }
    // SARIF cannot point into the old version of a file.
    if let Some(anchor) = item.anchor().filter(|anchor| anchor.side == Side::Right) {
        let region = json!({ "startLine": anchor.start, "endLine": anchor.end });
        result["locations"][0]["physicalLocation"]["region"] = region.clone();
        if let Some(lines) = item.own_fix().replacement {
            // A region of whole lines stops short of the last newline, which a deletion must take too.
            let deleted = if lines.is_empty() {
                json!({ "startLine": anchor.start, "endLine": anchor.end + 1, "endColumn": 1 })
            } else {
                region
            };
            let replacement = json!({ "deletedRegion": deleted, "insertedContent": { "text": lines.strip_suffix('\n').unwrap_or(lines) } });
            result["fixes"] =
                json!([{ "artifactChanges": [{ "artifactLocation": artifact, "replacements": [replacement] }] }]);
        }
    }
    result
}

fn related_location(place: &Location) -> Value {
    let mut location =
        json!({ "artifactLocation": { "uri": utf8_percent_encode(&place.path, NOT_IN_A_PATH).to_string() } });
    if let Some(anchor) = place.anchor() {
        location["region"] = json!({ "startLine": anchor.start, "endLine": anchor.end });
    }
    json!({ "physicalLocation": location })
}
