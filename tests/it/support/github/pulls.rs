//! Pull requests as GitHub describes, lists and finds them, with their viewed marks.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{NUMBER, REQUESTED, State, VIEWER};
use crate::support::with;

/// Earlier than any comment.
const REVIEWED_AT: &str = "2026-01-01T00:00:00Z";

/// What a test can set about a pull request.
#[derive(Default, Clone)]
pub struct About {
    /// The head's and the base's. Without them, it comes from a deleted fork and goes into `main`.
    pub branches: Option<(&'static str, &'static str)>,
    pub labels: Vec<String>,
    pub requested: Vec<&'static str>,
    pub has_conflicts: bool,
    /// Replaces fields of the REST answer.
    pub fields: Option<Value>,
}

#[derive(Default)]
pub struct Pulls {
    pub about: BTreeMap<u64, About>,
    /// For each file that has been marked, its blob at the time.
    pub viewed: BTreeMap<String, String>,
    pub refuses_marks: bool,
    /// By job.
    pub logs: BTreeMap<u64, String>,
    /// Without this, a GraphQL list comes two at a time, so that every list has pages.
    pub has_full_pages: bool,
}

impl State {
    pub fn about(&mut self, number: u64) -> &mut About {
        self.pulls.about.entry(number).or_default()
    }

    /// Lists a pull request with the head of the first one.
    pub fn list_copy(&mut self, number: u64, found_by: &'static str, title: &'static str) {
        self.heads.insert(number, vec![self.head(NUMBER).to_owned()]);
        self.listed.insert(number, (found_by, title));
    }

    /// A review of the current head, made in a browser.
    pub fn review_by(&mut self, login: &str, state: &str, body: &str) {
        let id = self.reviews.len() + self.deleted_reviews + 1;
        self.reviews.push(json!({
            "id": id, "state": state, "body": body, "commit_id": self.head(NUMBER), "user": { "login": login },
            "author_association": "MEMBER",
        }));
    }

    pub(super) fn connection(&self, nodes: Vec<Value>, query: &str, variables: &Value) -> Value {
        let asked = query.split_once("first: ").unwrap().1.split(',').next().unwrap();
        let size = if self.pulls.has_full_pages { asked.parse().unwrap() } else { 2 };
        let start: usize = variables["after"].as_str().map_or(0, |cursor| cursor.parse().unwrap());
        let info = json!({ "hasNextPage": start + size < nodes.len(), "endCursor": (start + size).to_string() });
        json!({ "pageInfo": info, "nodes": nodes.into_iter().skip(start).take(size).collect::<Value>() })
    }

    fn ends(&self, number: u64) -> Value {
        let branches = self.pulls.about.get(&number).and_then(|about| about.branches);
        let repo = json!({ "full_name": "Acme/Shop", "default_branch": "main", "clone_url": self.git_dir });
        let (head, base) = branches.unwrap_or(("topic", "main"));
        json!({
            "number": number, "title": self.listed[&number].1,
            // Where the fork is gone, the commits can only come from the base repository.
            "head": { "sha": self.head(number), "ref": head, "repo": branches.map(|_| &repo) },
            "base": { "sha": self.git(&["rev-parse", "main"]).trim(), "ref": base, "repo": repo },
        })
    }

    pub(super) fn pull(&self, number: u64) -> Value {
        let about = self.pulls.about.get(&number).cloned().unwrap_or_default();
        let details = json!({
            "body": self.description, "state": "open", "user": { "login": self.author }, "draft": false,
            "merged": false, "mergeable": !about.has_conflicts,
            "labels": about.labels.iter().map(|name| json!({ "name": name })).collect::<Value>(),
            "requested_reviewers": about.requested.iter().map(|login| json!({ "login": login })).collect::<Value>(),
        });
        with(with(self.ends(number), details), about.fields.unwrap_or(json!({})))
    }

    pub(super) fn pulls_at(&self, head: Option<String>, base: Option<String>) -> Vec<Value> {
        let matches = |number: &&u64| {
            let branches = self.pulls.about.get(number).and_then(|about| about.branches);
            head.as_ref().is_none_or(|wanted| branches.is_some_and(|(own, _)| *wanted == format!("acme:{own}")))
                && base.as_ref().is_none_or(|wanted| wanted == branches.map_or("main", |(_, own)| own))
        };
        self.listed.keys().filter(matches).map(|number| self.ends(*number)).collect()
    }

    fn submitted_reviews(&self, number: u64) -> Vec<&Value> {
        self.reviews.iter().filter(|review| number == NUMBER && review["state"] != "PENDING").collect()
    }

    fn search_node(&self, number: u64) -> Value {
        let title = self.listed[&number].1;
        let at = |review: &Value| review.get("submitted_at").cloned().unwrap_or(REVIEWED_AT.into());
        let reviews = self.submitted_reviews(number);
        let mut latest = Value::Null;
        let mut opinions = BTreeMap::new();
        for review in &reviews {
            let login = review["user"]["login"].as_str().unwrap();
            let commit = json!({ "oid": review["commit_id"] });
            if login == VIEWER {
                latest = json!({ "state": review["state"], "body": review["body"], "submittedAt": at(review), "commit": commit });
            }
            if review["state"] == "APPROVED" || review["state"] == "CHANGES_REQUESTED" {
                let opinion = json!({
                    "viewerDidAuthor": login == VIEWER, "state": review["state"], "commit": commit,
                    "authorCanPushToRepository": login != "stranger",
                });
                opinions.insert(login, opinion);
            }
        }
        let reviews = reviews.iter().map(|review| json!({ "author": review["user"], "submittedAt": at(review) }));
        let comments = self.remarks.iter().take(if number == NUMBER { usize::MAX } else { 0 }).map(|comment| {
            let is_mine = comment["user"]["login"] == VIEWER;
            json!({ "author": comment["user"], "viewerDidAuthor": is_mine, "createdAt": comment["created_at"] })
        });
        let has_conflicts = self.pulls.about.get(&number).is_some_and(|about| about.has_conflicts);
        let has_passed =
            !self.check_runs.is_empty() && self.check_runs.iter().all(|run| run["conclusion"] == "success");
        let ci = if number != NUMBER || has_passed { "SUCCESS" } else { "FAILURE" };
        json!({
            "number": number, "title": title, "isDraft": title.starts_with("WIP"), "additions": number, "deletions": 1,
            "changedFiles": 1, "updatedAt": jiff::Timestamp::now().to_string(), "headRefOid": self.head(number),
            "author": { "login": self.author }, "repository": { "nameWithOwner": "Acme/Shop" },
            "commits": { "nodes": [{ "commit": { "statusCheckRollup": { "state": ci } } }] },
            "viewerDidAuthor": self.author == VIEWER, "reviewDecision": null,
            "mergeable": if has_conflicts { "CONFLICTING" } else { "MERGEABLE" },
            "viewerLatestReview": latest,
            "latestOpinionatedReviews": { "nodes": opinions.into_values().collect::<Value>() },
            "reviews": { "nodes": reviews.collect::<Value>() },
            "comments": { "nodes": comments.collect::<Value>() },
        })
    }

    pub(super) fn search(&self, query: &str, variables: &Value) -> Value {
        let text = variables["query"].as_str().unwrap();
        if text.len() > 256 {
            return json!({ "data": null, "errors": [{ "message": "The search is longer than 256 characters." }] });
        }
        let words: Vec<&str> = text.split(' ').collect();
        assert!(words.contains(&"is:pr") && words.contains(&"is:open"));
        let mut nodes = Vec::new();
        for (number, (qualifier, _)) in &self.listed {
            let is_reviewed = self.submitted_reviews(*number).iter().any(|review| review["user"]["login"] == VIEWER);
            // A review answers the request for it.
            let is_named = words.contains(qualifier) && !(is_reviewed && *qualifier == REQUESTED);
            if is_named || words.contains(&"repo:acme/shop") || (is_reviewed && words.contains(&"reviewed-by:@me")) {
                nodes.push(self.search_node(*number));
            }
        }
        // A result in an organization that the token may not see is null.
        nodes.push(Value::Null);
        json!({ "data": { "search": self.connection(nodes, query, variables) } })
    }

    fn blob(&self, path: &str) -> String {
        self.git(&["rev-parse", &format!("{}:{path}", self.head(NUMBER))])
    }

    pub fn mark_viewed(&mut self, path: &str) {
        self.pulls.viewed.insert(path.to_owned(), self.blob(path));
    }

    pub fn viewed_state(&self, path: &str) -> &'static str {
        match self.pulls.viewed.get(path) {
            Some(blob) if *blob == self.blob(path) => "VIEWED",
            Some(_) => "DISMISSED",
            None => "UNVIEWED",
        }
    }

    /// `None` if the query is not about viewed marks.
    pub(super) fn marks(&mut self, query: &str, variables: &Value) -> Option<Value> {
        if let Some(name) = ["unmarkFileAsViewed", "markFileAsViewed"].into_iter().find(|name| query.contains(name)) {
            if self.pulls.refuses_marks {
                let error =
                    json!({ "type": "FORBIDDEN", "message": "Resource not accessible by personal access token" });
                return Some(json!({ "data": { name: null }, "errors": [error] }));
            }
            let number: u64 = variables["id"].as_str()?.strip_prefix("pull-")?.parse().ok()?;
            let path = variables["path"].as_str()?;
            match (number, name) {
                (NUMBER, "markFileAsViewed") => self.mark_viewed(path),
                (NUMBER, _) => _ = self.pulls.viewed.remove(path),
                _ => {}
            }
            return Some(json!({ "data": { name: { "pullRequest": { "headRefOid": self.head(number) } } } }));
        }
        let number = variables["number"].as_u64()?;
        let pull = if query.contains("viewerViewedState") {
            let file = |file: Value| {
                let path = file["filename"].as_str().unwrap();
                let state = if number == NUMBER { self.viewed_state(path) } else { "UNVIEWED" };
                json!({ "path": path, "viewerViewedState": state })
            };
            let files = self.files(self.head(number)).into_iter().map(file).collect();
            json!({ "files": self.connection(files, query, variables) })
        } else if query.contains("{ id headRefOid }") {
            json!({ "id": format!("pull-{number}"), "headRefOid": self.head(number) })
        } else {
            return None;
        };
        Some(json!({ "data": { "repository": { "pullRequest": pull } } }))
    }
}
