//! Adding to a pending review, changing what is published, merging, and running jobs again, by GitHub's rules.

use std::collections::VecDeque;

use serde_json::{Value, json};

use super::reviews::{as_listed, hunk_of};
use super::{Fault, NUMBER, Reply, State, VIEWER, authored};
use crate::support::with;

/// Above those of published comments.
const FIRST_PENDING_ID: u64 = 5000;

#[derive(Default)]
pub struct Changes {
    /// These wait for a comment to be added to a pending review.
    pub add_faults: VecDeque<Fault>,
    pub adds: u64,
    /// Replaces fields of the repository.
    pub settings: Option<Value>,
    pub rules: Vec<Value>,
    /// The body of each request that merged.
    pub merges: Vec<Value>,
    /// It becomes the head just before the next merge.
    pub late_push: Option<String>,
    pub workflow_runs: Vec<Value>,
    pub reruns: Vec<u64>,
}

fn error(status: u16, message: &str) -> Reply {
    Reply::new(status, json!({ "message": message }))
}

/// Where the comment is, if `login` may change it.
fn own(comments: &[Value], id: &str, login: &str) -> Result<usize, Reply> {
    let position = comments.iter().position(|comment| comment["id"].as_u64() == id.parse().ok());
    let index = position.ok_or_else(|| error(404, "Not Found"))?;
    if comments[index]["user"]["login"] == login { Ok(index) } else { Err(error(403, "Must be the author")) }
}

impl State {
    /// A pending review as the browser makes it, with comments on lines of `cart.py`.
    pub fn begin_review(&mut self, body: &str, comments: &[(u32, &str)]) {
        let comment =
            |(line, body): &(u32, &str)| json!({ "path": "cart.py", "line": line, "side": "RIGHT", "body": body });
        let id = self.reviews.len() + self.deleted_reviews + 1;
        self.reviews.push(json!({
            "id": id, "state": "PENDING", "body": body, "user": { "login": VIEWER }, "commit_id": self.head(NUMBER),
            "html_url": format!("https://github.test/review/{id}"), "comments": comments.iter().map(comment).collect::<Value>(),
        }));
    }

    /// GitHub lists these to their author, among the published ones.
    pub(super) fn pending_comments(&self, login: &str) -> Vec<Value> {
        let own = self.reviews.iter().find(|review| review["state"] == "PENDING" && review["user"]["login"] == login);
        let Some(review) = own else { return Vec::new() };
        let mut listed = Vec::new();
        for (comment, id) in review["comments"].as_array().into_iter().flatten().zip(FIRST_PENDING_ID..) {
            let known = with(authored(login, ""), json!({ "id": id, "pull_request_review_id": review["id"] }));
            listed.push(with(known, comment.clone()));
        }
        listed
    }

    /// `None` if the query adds nothing to a review.
    pub(super) fn add_to_review(&mut self, request: &Value, login: &str) -> Option<Reply> {
        let query = request["query"].as_str()?;
        let (name, result) = [("addPullRequestReviewThreadReply", "comment"), ("addPullRequestReviewThread", "thread")]
            .into_iter()
            .find(|(name, _)| query.contains(name))?;
        let refusal = |kind: &str, message: &str| {
            Reply::new(200, json!({ "data": { name: null }, "errors": [{ "type": kind, "message": message }] }))
        };
        let input = &request["variables"]["input"];
        let is_named = |review: &Value| as_listed(review)["node_id"] == input["pullRequestReviewId"];
        let Some(index) = self.reviews.iter().position(|review| is_named(review) && review["user"]["login"] == login)
        else {
            return Some(refusal("NOT_FOUND", "Could not resolve to a node"));
        };
        if self.reviews[index]["state"] != "PENDING" {
            return Some(refusal("VALIDATION", "Review has already been submitted."));
        }
        let fault = self.changes.add_faults.pop_front();
        let place = self.place_of(input, self.reviews[index]["commit_id"].as_str()?);
        let Some(place) = (if matches!(fault, Some(Fault::RejectAnchor)) { None } else { place }) else {
            return Some(Reply::new(200, json!({ "data": { name: { result: null } } })));
        };
        let copies = if matches!(fault, Some(Fault::Twin)) { 2 } else { 1 };
        let added = Reply::new(200, json!({ "data": { name: { result: { "id": "added" } } } }));
        Some(self.suffer(fault, added, |state| {
            for _ in 0..copies {
                state.changes.adds += 1;
                let comment = json!({ "id": 2 * FIRST_PENDING_ID + state.changes.adds, "body": input["body"] });
                state.reviews[index]["comments"].as_array_mut().unwrap().push(with(place.clone(), comment));
            }
        }))
    }

    fn place_of(&self, input: &Value, commit: &str) -> Option<Value> {
        if let Some(thread) = input["pullRequestReviewThreadId"].as_str() {
            let first = self.comments.iter().find(|comment| format!("thread-{}", comment["id"]) == thread)?;
            return Some(json!({ "path": first["path"], "line": first["line"], "in_reply_to_id": first["id"] }));
        }
        let file = self.files(commit).into_iter().find(|file| file["filename"] == input["path"])?;
        if input["subjectType"] == "FILE" {
            return Some(json!({ "path": input["path"], "subject_type": "file" }));
        }
        hunk_of(file["patch"].as_str()?, input["line"].as_u64()?, input["side"].as_str()?)?;
        let place = json!({ "path": input["path"], "line": input["line"], "side": input["side"] });
        let range = json!({ "start_line": input["startLine"], "start_side": input["startSide"] });
        Some(if input["startLine"].is_null() { place } else { with(place, range) })
    }

    fn list_of(&mut self, kind: &str) -> &mut Vec<Value> {
        match kind {
            "reviews" => &mut self.reviews,
            "issues" => &mut self.remarks,
            _ => &mut self.comments,
        }
    }

    fn edit(&mut self, kind: &str, id: &str, text: &Value, login: &str) -> Result<Reply, Reply> {
        let index = own(self.list_of(kind), id, login)?;
        if text.as_str().is_none_or(str::is_empty) {
            return Err(error(422, "Body cannot be blank"));
        }
        let fault = self.faults.pop_front();
        let edited = Reply::new(200, json!({ "body": text }));
        Ok(self.suffer(fault, edited, |state| state.list_of(kind)[index]["body"] = text.clone()))
    }

    fn delete(&mut self, kind: &str, id: &str, login: &str) -> Result<Reply, Reply> {
        let deleted = Reply::new(204, Value::Null);
        if let Ok(index) = own(&self.pending_comments(login), id, login) {
            let pending = self.reviews.iter_mut().find(|review| review["state"] == "PENDING").unwrap();
            pending["comments"].as_array_mut().unwrap().remove(index);
            return Ok(deleted);
        }
        let index = own(self.list_of(kind), id, login)?;
        let fault = self.faults.pop_front();
        Ok(self.suffer(fault, deleted, |state| _ = state.list_of(kind).remove(index)))
    }

    fn settings(&self) -> Value {
        let usual = json!({ "allow_merge_commit": true, "allow_squash_merge": true, "allow_rebase_merge": true });
        with(usual, self.changes.settings.clone().unwrap_or(json!({})))
    }

    fn merge(&mut self, request: Value) -> Reply {
        if let Some(head) = self.changes.late_push.take() {
            self.heads.entry(NUMBER).or_default().push(head);
        }
        let setting = match request["merge_method"].as_str() {
            Some("squash") => "allow_squash_merge",
            Some("rebase") => "allow_rebase_merge",
            _ => "allow_merge_commit",
        };
        if !self.changes.merges.is_empty() || self.settings()[setting] == false {
            return error(405, "Pull Request is not mergeable");
        }
        if request["sha"].as_str().is_some_and(|sha| sha != self.head(NUMBER)) {
            return error(409, "Head branch was modified. Review and try the merge again.");
        }
        let fault = self.faults.pop_front();
        let merged = json!({ "sha": self.head(NUMBER), "merged": true, "message": "Pull Request successfully merged" });
        self.suffer(fault, Reply::new(200, merged), |state| {
            state.changes.merges.push(request);
            state.about(NUMBER).fields = Some(json!({ "state": "closed", "merged": true }));
        })
    }

    /// `None` for any other route.
    pub(super) fn change(&mut self, method: &str, parts: &[&str], request: Value, login: &str) -> Option<Reply> {
        let outcome = match (method, parts) {
            ("POST", ["graphql"]) => return self.add_to_review(&request, login),
            ("GET", []) => Ok(Reply::new(200, self.settings())),
            ("GET", ["rules", "branches", _]) => Ok(Reply::new(200, json!(self.changes.rules))),
            ("PUT", ["pulls", _, "merge"]) => Ok(self.merge(request)),
            ("GET", ["pulls", _, "reviews", id]) => {
                own(&self.reviews, id, login).map(|index| Reply::new(200, as_listed(&self.reviews[index])))
            }
            ("PUT", ["pulls", _, "reviews", id]) => self.edit("reviews", id, &request["body"], login),
            ("PATCH", [kind, "comments", id]) => self.edit(kind, id, &request["body"], login),
            ("DELETE", [kind, "comments", id]) => self.delete(kind, id, login),
            ("GET", ["actions", "runs"]) => {
                let runs = &self.changes.workflow_runs;
                Ok(Reply::new(200, json!({ "total_count": runs.len(), "workflow_runs": runs })))
            }
            ("POST", ["actions", "runs", id, "rerun-failed-jobs"]) => {
                self.changes.reruns.push(id.parse().ok()?);
                Ok(Reply::new(201, json!({})))
            }
            _ => return None,
        };
        Some(outcome.unwrap_or_else(|refusal| refusal))
    }
}
