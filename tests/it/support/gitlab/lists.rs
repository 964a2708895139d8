//! GraphQL: the lists of merge requests, and requesting changes.

use serde_json::{Value, json};

use super::{PROJECT, State, VIEWER};

const PAGE_SIZE: usize = 40;

impl State {
    fn row(&self, number: u64) -> Value {
        let named = |name: &Value| json!({ "username": name });
        let note = |note: &Value| json!({ "system": note["system"], "body": note["body"], "author": named(&note["author"]["username"]) });
        let is_this = number == 7;
        let notes = if is_this { &self.notes[self.notes.len().saturating_sub(20)..] } else { &[] };
        let state = if is_this { self.review_state } else { Some("UNREVIEWED") };
        let reviewer =
            state.map(|state| json!({ "username": VIEWER, "mergeRequestInteraction": { "reviewState": state } }));
        let approvers: Vec<Value> = self.approvers.iter().filter(|_| is_this).map(|name| named(&json!(name))).collect();
        json!({
            "iid": number.to_string(), "title": if is_this { "Cache the total".to_owned() } else { format!("Change {number}") },
            "draft": false, "updatedAt": "2026-01-02T03:04:05Z", "diffHeadSha": self.head(), "conflicts": false,
            "detailedMergeStatus": "MERGEABLE", "author": { "username": "author" }, "project": { "fullPath": "Acme/Web/Shop" },
            "diffStatsSummary": { "additions": 4, "deletions": 1, "fileCount": 1 },
            "headPipeline": self.pipeline().map(|pipeline| json!({ "status": pipeline["status"].as_str().unwrap().to_uppercase() })),
            "approvedBy": { "nodes": approvers }, "reviewers": { "nodes": reviewer.as_slice() },
            "notes": { "nodes": notes.iter().map(note).collect::<Value>() },
        })
    }

    /// Failures have the status 200 too.
    pub(super) fn graphql(&mut self, body: &Value) -> Value {
        let query = body["query"].as_str().unwrap();
        let variables = &body["variables"];
        if self.is_old && query.contains("detailedMergeStatus") {
            return json!({ "errors": [{ "message": "Field 'detailedMergeStatus' doesn't exist on type 'MergeRequest'" }] });
        }
        if variables.get("path").is_some_and(|path| path != PROJECT) {
            return json!({ "data": { "owner": null } });
        }
        if query.contains("mergeRequestRequestChanges") {
            if self.review_state.is_none() {
                return json!({ "data": { "mergeRequestRequestChanges": { "errors": ["Reviewer not found"] } } });
            }
            self.review_state = Some("REQUESTED_CHANGES");
            self.approvers.retain(|name| name != VIEWER);
            self.add_system_note(VIEWER, "requested changes");
            return json!({ "data": { "mergeRequestRequestChanges": { "errors": [] } } });
        }
        let mut numbers: Vec<u64> = (7..8 + self.others).collect();
        if query.contains("authoredMergeRequests") {
            numbers.clear();
        } else if self.merged_with.is_some() || (query.contains("reviewRequested") && self.review_state.is_none()) {
            numbers.remove(0);
        }
        let start: usize = variables["after"].as_str().map_or(0, |cursor| cursor.parse().unwrap());
        let rows: Value = numbers.iter().skip(start).take(PAGE_SIZE).map(|number| self.row(*number)).collect();
        let info =
            json!({ "hasNextPage": start + PAGE_SIZE < numbers.len(), "endCursor": (start + PAGE_SIZE).to_string() });
        json!({ "data": { "owner": { "list": { "pageInfo": info, "nodes": rows } } } })
    }
}
