//! Creating, submitting and deleting a review, by GitHub's rules.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{Fault, NUMBER, Reply, State, authored};
use crate::support::with;

const MAX_BODY: usize = 65_536;

fn unprocessable(problem: &str) -> Reply {
    Reply::new(422, json!({ "message": "Unprocessable Entity", "errors": [problem] }))
}

fn not_found() -> Reply {
    Reply::new(404, json!({ "message": "Not Found" }))
}

fn state_after(event: &Value) -> &'static str {
    match event.as_str() {
        Some("APPROVE") => "APPROVED",
        Some("REQUEST_CHANGES") => "CHANGES_REQUESTED",
        Some(_) => "COMMENTED",
        None => "PENDING",
    }
}

impl State {
    pub(super) fn create_review(&mut self, review: Value, login: &str) -> Reply {
        self.posts += 1;
        if let Some(Fault::Preceded(other)) = self.faults.pop_front_if(|fault| matches!(fault, Fault::Preceded(_))) {
            self.let_lists_lag();
            self.store(other);
        }
        if let Err(problem) = self.check(&review, login) {
            return unprocessable(problem);
        }
        let id = self.reviews.len() + self.deleted_reviews + 1;
        let state = state_after(&review["event"]);
        let url = format!("https://github.test/review/{id}");
        let review = with(
            review,
            json!({ "id": id, "state": state, "html_url": url, "user": { "login": login }, "author_association": "MEMBER" }),
        );
        let stored = Reply::new(200, as_listed(&review));
        match self.faults.pop_front() {
            Some(Fault::RejectAnchor) => unprocessable("Line could not be resolved"),
            Some(Fault::KeepOnlyTheBody) => {
                self.store(with(review, json!({ "comments": [] })));
                unprocessable("Line could not be resolved")
            }
            Some(Fault::StoreLate) => {
                self.in_flight = Some((Instant::now() + Duration::from_secs(3), review));
                Reply::NEVER
            }
            fault => self.suffer(fault, stored, |state| state.store(review)),
        }
    }

    /// Where the review is kept. Nobody but its author can see a pending one.
    fn position_of(&self, id: &str, login: &str) -> Option<usize> {
        let id: u64 = id.parse().ok()?;
        self.reviews.iter().position(|review| review["id"] == id && is_visible(review, login))
    }

    pub(super) fn submit_review(&mut self, id: &str, request: Value, login: &str) -> Reply {
        self.submits += 1;
        let Some(index) = self.position_of(id, login) else { return not_found() };
        if self.reviews[index]["state"] != "PENDING" {
            return unprocessable("Could not comment pull request review.");
        }
        if let Err(problem) = self.check_event(&request["event"], login) {
            return unprocessable(problem);
        }
        let has_no_comment = self.reviews[index]["comments"].as_array().is_none_or(Vec::is_empty);
        if request["body"] == "" && request["event"] != "APPROVE" && has_no_comment {
            return unprocessable("You need to leave a comment");
        }
        let changes =
            json!({ "state": state_after(&request["event"]), "event": request["event"], "body": request["body"] });
        let review = with(self.reviews[index].clone(), changes);
        let fault = self.submit_faults.pop_front();
        self.suffer(fault, Reply::new(200, as_listed(&review)), |state| {
            state.reviews.remove(index);
            state.store(review);
        })
    }

    pub(super) fn delete_review(&mut self, id: &str, login: &str) -> Reply {
        let Some(index) = self.position_of(id, login) else { return not_found() };
        if self.reviews[index]["state"] != "PENDING" {
            return unprocessable("Can not delete a non-pending pull request review");
        }
        self.deleted_reviews += 1;
        Reply::new(200, as_listed(&self.reviews.remove(index)))
    }

    /// GitHub gives no lines here.
    pub(super) fn comments_of_review(&self, id: &str, login: &str) -> Option<Vec<Value>> {
        let review = &self.reviews[self.position_of(id, login)?];
        let all = [self.comments.clone(), self.pending_comments(login)].concat();
        let own = all.into_iter().filter(|comment| comment["pull_request_review_id"] == review["id"]);
        let listed = |mut comment: Value| {
            comment.as_object_mut().unwrap().retain(|key, _| !key.ends_with("side") && !key.ends_with("line"));
            with(comment, json!({ "line": null }))
        };
        Some(own.map(listed).collect())
    }

    pub(super) fn store(&mut self, review: Value) {
        if review["state"] != "PENDING" {
            for comment in review["comments"].as_array().unwrap() {
                let said = authored(review["user"]["login"].as_str().unwrap(), comment["body"].as_str().unwrap());
                self.add_comment(with(with(comment.clone(), said), json!({ "pull_request_review_id": review["id"] })));
            }
        }
        self.reviews.push(review);
    }

    fn check_event(&self, event: &Value, login: &str) -> Result<(), &'static str> {
        match event.as_str() {
            Some("APPROVE") if self.author == login => Err("Can not approve your own pull request"),
            Some("REQUEST_CHANGES") if self.author == login => Err("Can not request changes on your own pull request"),
            None | Some("APPROVE" | "REQUEST_CHANGES" | "COMMENT") => Ok(()),
            Some(_) => Err("Invalid request"),
        }
    }

    fn check(&self, review: &Value, login: &str) -> Result<(), &'static str> {
        let require = |holds: bool, problem| if holds { Ok(()) } else { Err(problem) };
        let has_only = |object: &Value, keys: &[&str]| {
            object.as_object().unwrap().iter().all(|(key, value)| keys.contains(&key.as_str()) && !value.is_null())
        };
        let check_body = |body: &Value| {
            require(body.as_str().is_some_and(|body| !body.is_empty()), "You need to leave a comment")?;
            require(body.as_str().unwrap().len() <= MAX_BODY, "Body is too long (maximum is 65536 characters)")
        };
        require(has_only(review, &["commit_id", "event", "body", "comments"]), "Invalid request")?;
        require(
            !self.reviews.iter().any(|other| other["state"] == "PENDING" && other["user"]["login"] == login),
            "User can only have one pending review per pull request",
        )?;
        self.check_event(&review["event"], login)?;
        check_body(&review["body"])?;
        let commit = review["commit_id"].as_str().unwrap_or(self.head(NUMBER));
        require(self.heads[&NUMBER].iter().any(|head| head == commit), "commitOID is not part of the pull request")?;
        let files = self.files(commit);
        let comments = review["comments"].as_array().unwrap();
        require(comments.len() < 100, "abuse")?;
        for comment in comments {
            require(
                has_only(comment, &["path", "body", "line", "side", "start_line", "start_side"]),
                "Invalid request",
            )?;
            check_body(&comment["body"])?;
            let file =
                files.iter().find(|file| file["filename"] == comment["path"]).ok_or("Path could not be resolved")?;
            let hunk = |line: &str, side: &str| {
                hunk_of(file["patch"].as_str()?, comment[line].as_u64()?, comment[side].as_str()?)
            };
            let end = hunk("line", "side").ok_or("Line could not be resolved")?;
            if let Some(start) = comment["start_line"].as_u64() {
                let is_range = hunk("start_line", "start_side") == Some(end) && Some(start) < comment["line"].as_u64();
                require(is_range, "Start position could not be resolved")?;
            }
        }
        Ok(())
    }
}

/// Goes by the hunk headers alone, and so shares no logic with the product, which counts rows.
pub(super) fn hunk_of(patch: &str, line: u64, side: &str) -> Option<usize> {
    let column = ["LEFT", "RIGHT"].iter().position(|name| *name == side)? + 1;
    patch.lines().filter(|row| row.starts_with("@@ ")).position(|header| {
        let mut numbers =
            header.split(' ').nth(column).unwrap()[1..].split(',').map(|number| number.parse::<u64>().unwrap());
        let start = numbers.next().unwrap();
        (start..start + numbers.next().unwrap_or(1)).contains(&line)
    })
}

pub(super) fn is_visible(review: &Value, login: &str) -> bool {
    review["state"] != "PENDING" || review["user"]["login"] == login
}

/// Tests read the request from a stored review. GitHub gives none of that back.
pub(super) fn as_listed(review: &Value) -> Value {
    let mut review = review.clone();
    review.as_object_mut().unwrap().retain(|key, _| key != "event" && key != "comments");
    let node_id = format!("review-{}", review["id"]);
    with(review, json!({ "node_id": node_id }))
}
