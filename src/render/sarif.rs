//! The open findings as SARIF 2.1.0, for code scanning and editors.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::review::{Group, Location, Node, Priority, Review, SeatRun, Side};

const NOT_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

fn rule_id(node: &Node) -> &str {
    node.rule.as_deref().unwrap_or(node.finding.category().as_str())
}

pub fn review(review: &Review) -> Value {
    let open = || review.groups.iter().filter(|group| group.status.is_live() && !group.lead().is_unwritten());
    let rules: BTreeSet<&str> = open().map(|group| rule_id(group.lead())).collect();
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

fn result(group: &Group) -> Value {
    let (lead, finding) = (group.lead(), &group.lead().finding);
    let level = match finding.priority {
        Priority::P0 | Priority::P1 => "error",
        Priority::P2 => "warning",
        Priority::P3 => "note",
    };
    let mut result = json!({
        "ruleId": rule_id(lead),
        "level": level,
        "message": { "text": format!("{}\n\n{}", finding.title, finding.body).trim_end() },
        "partialFingerprints": { "quorate/v1": group.standing(lead).fingerprint },
        "properties": {
            "priority": finding.priority, "confidence": group.confidence, "reviewer": lead.reviewer,
            "confirmedBy": group.confirmed_by(),
        },
    });
    let Some(path) = &finding.path else { return result };
    let artifact = json!({ "uri": utf8_percent_encode(path, NOT_IN_A_PATH).to_string() });
    result["locations"] = json!([{ "physicalLocation": { "artifactLocation": artifact } }]);
    if !finding.also_at.is_empty() {
        result["relatedLocations"] = finding.also_at.iter().map(related_location).collect();
    }
    // SARIF cannot point into the old version of a file.
    if let Some(anchor) = finding.anchor().filter(|anchor| anchor.side == Side::Right) {
        let region = json!({ "startLine": anchor.start, "endLine": anchor.end });
        result["locations"][0]["physicalLocation"]["region"] = region.clone();
        if let Some(lines) = lead.replacement() {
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
