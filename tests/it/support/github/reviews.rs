//! Creating a review, by GitHub's rules.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{Fault, NUMBER, Reply, State, authored};
use crate::support::with;

const LONGEST_BODY: usize = 65_536;

fn unprocessable(problem: &str) -> Reply {
    Reply::new(422, json!({ "message": "Unprocessable Entity", "errors": [problem] }))
}

impl State {
    pub(super) fn create_review(&mut self, review: Value, login: &str) -> Reply {
        self.posts += 1;
        if let Err(problem) = self.check(&review, login) {
            return unprocessable(problem);
        }
        let id = self.reviews.len() + 1;
        let state = match review["event"].as_str() {
            Some("APPROVE") => "APPROVED",
            Some("REQUEST_CHANGES") => "CHANGES_REQUESTED",
            Some(_) => "COMMENTED",
            None => "PENDING",
        };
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

    pub(super) fn store(&mut self, review: Value) {
        for comment in review["comments"].as_array().unwrap() {
            let said = authored(review["user"]["login"].as_str().unwrap(), comment["body"].as_str().unwrap());
            self.add_comment(with(with(comment.clone(), said), json!({ "pull_request_review_id": review["id"] })));
        }
        self.reviews.push(review);
    }

    fn check(&self, review: &Value, login: &str) -> Result<(), &'static str> {
        let require = |holds: bool, problem| if holds { Ok(()) } else { Err(problem) };
        let has_only = |object: &Value, keys: &[&str]| {
            object.as_object().unwrap().iter().all(|(key, value)| keys.contains(&key.as_str()) && !value.is_null())
        };
        let check_body = |body: &Value| {
            require(body.as_str().is_some_and(|body| !body.is_empty()), "You need to leave a comment")?;
            require(body.as_str().unwrap().len() <= LONGEST_BODY, "Body is too long (maximum is 65536 characters)")
        };
        require(has_only(review, &["commit_id", "event", "body", "comments"]), "Invalid request")?;
        require(
            !self.reviews.iter().any(|other| other["state"] == "PENDING" && other["user"]["login"] == login),
            "User can only have one pending review per pull request",
        )?;
        match review["event"].as_str() {
            Some("APPROVE") => require(self.author != login, "Can not approve your own pull request")?,
            Some("REQUEST_CHANGES") => {
                require(self.author != login, "Can not request changes on your own pull request")?
            }
            event => require(matches!(event, None | Some("COMMENT")), "Invalid request")?,
        }
        check_body(&review["body"])?;
        let commit = review["commit_id"].as_str().unwrap_or(self.head(NUMBER));
        require(self.heads[&NUMBER].iter().any(|head| head == commit), "commitOID is not part of the pull request")?;
        let (files, comments) = (self.files(commit), review["comments"].as_array().unwrap());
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
fn hunk_of(patch: &str, line: u64, side: &str) -> Option<usize> {
    let column = ["LEFT", "RIGHT"].iter().position(|name| *name == side)? + 1;
    patch.lines().filter(|row| row.starts_with("@@ ")).position(|header| {
        let mut numbers =
            header.split(' ').nth(column).unwrap()[1..].split(',').map(|number| number.parse::<u64>().unwrap());
        let start = numbers.next().unwrap();
        (start..start + numbers.next().unwrap_or(1)).contains(&line)
    })
}

/// Tests read the request from a stored review. GitHub gives none of that back.
pub(super) fn as_listed(review: &Value) -> Value {
    let mut review = review.clone();
    review.as_object_mut().unwrap().retain(|key, _| key != "event" && key != "comments");
    review
}
