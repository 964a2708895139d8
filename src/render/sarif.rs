//! The open findings as SARIF 2.1.0, for code scanning and editors.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::review::{
    Category, FileStatus, Group, Location, Priority, Review, ReviewItem, Reviewer, SeatRun, Side, Word,
};

const NOT_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

fn own_rule(item: &ReviewItem) -> Option<&str> {
    item.group()?.lead().rule.as_deref()
}

/// Code scanning takes a security alert's severity from its rule, so each priority needs a rule of its own.
fn rule_id(item: &ReviewItem) -> String {
    match (own_rule(item), item.category()) {
        (Some(rule), _) => rule.to_owned(),
        (None, Category::Security) => format!("security/{}", item.priority()),
        (None, category) => category.to_string(),
    }
}

/// A score in the middle of each of code scanning's ranges: critical, high, medium and low.
fn security_severity(item: &ReviewItem) -> Option<&'static str> {
    let score = match item.priority() {
        Priority::P0 => "9.5",
        Priority::P1 => "8.0",
        Priority::P2 => "5.5",
        Priority::P3 => "2.0",
    };
    (item.category() == Category::Security).then_some(score)
}

fn rule(id: &str, most_severe: &ReviewItem) -> Value {
    let category = most_severe.category();
    let topic = category.as_str().replace('_', " ");
    let (name, description) = match own_rule(most_severe) {
        Some(rule) => (rule.to_owned(), format!("The check {rule} found a problem of {topic} in the change.")),
        None => (format!("Review finding: {topic}"), format!("A reviewer found a problem of {topic} in the change.")),
    };
    let mut rule = json!({
        "id": id,
        "shortDescription": { "text": name },
        "fullDescription": { "text": description },
        "help": { "text": "The alert's message gives the evidence. `quorate open` shows it beside the code, with any fix." },
        "properties": { "tags": [category] },
    });
    if let Some(score) = security_severity(most_severe) {
        rule["properties"]["security-severity"] = score.into();
    }
    rule
}

pub fn review(review: &Review) -> Value {
    let open = || review.items.iter().filter(|item| item.status().is_live() && !item.is_unwritten());
    let mut rules: BTreeMap<String, &ReviewItem> = BTreeMap::new();
    for item in open() {
        let most_severe = rules.entry(rule_id(item)).or_insert(item);
        if item.priority() < most_severe.priority() {
            *most_severe = item;
        }
    }
    let files = &review.space.change.files;
    let first_file = files.iter().find(|file| file.status != FileStatus::Deleted).or(files.first());
    let first_path = first_file.map_or(".", |file| file.path.as_str());
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "Quorate",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.iter().map(|(id, item)| rule(id, item)).collect::<Value>(),
            } },
            // An empty list of results must not pass for a clean review when a seat did not finish.
            "invocations": [{ "executionSuccessful": !review.space.meta.round.seats.values().any(SeatRun::is_unfinished) }],
            "results": open().map(|item| result(item, first_path)).collect::<Value>(),
            "properties": { "verdict": review.verdict.outcome, "head": review.space.meta.round.head },
        }],
    })
}

fn result(item: &ReviewItem, first_path: &str) -> Value {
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
    if let Some(score) = security_severity(item) {
        result["properties"]["security-severity"] = score.into();
    }
    // Code scanning refuses the whole file if one result has no location. `scope` says that this one is a stand-in.
    let path = item.path().unwrap_or(first_path);
    result["properties"]["quorate/scope"] = if item.path().is_some() { "file" } else { "change" }.into();
    let artifact = json!({ "uri": utf8_percent_encode(path, NOT_IN_A_PATH).to_string() });
    result["locations"] =
        json!([{ "physicalLocation": { "artifactLocation": artifact, "region": { "startLine": 1 } } }]);
    let also_at = item.group().map(|group| &group.lead().finding.also_at);
    if let Some(also_at) = also_at.filter(|places| !places.is_empty()) {
        result["relatedLocations"] = also_at.iter().map(related_location).collect();
    }
    // SARIF cannot point into the old version of a file.
    if let Some(anchor) = item.anchor().filter(|anchor| anchor.side == Side::Right) {
        let region = json!({ "startLine": anchor.start, "endLine": anchor.end });
        result["properties"]["quorate/scope"] = "lines".into();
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
