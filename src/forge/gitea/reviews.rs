//! Reading, posting and deleting reviews.
//!
//! A review is posted in one request. Staging it as pending first would be a lock, but every such request shows on the
//! pull request's page as a review of its own, and submitting by id approves whatever the head is by then.

use reqwest::Method;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::client::{Gitea, pull_route};
use super::wire::{CodeComment, Review, State};
use crate::forge::failure::{Failure, FailureKind};
use crate::forge::types::{PostedReview, ReviewRequest};
use crate::git::PullRef;
use crate::review::{Event, ReviewId, Side};

pub(super) fn comment_json(path: &str, side: Side, line: u32, body: &str) -> Value {
    match side {
        Side::Left => json!({ "path": path, "body": body, "old_position": line }),
        Side::Right => json!({ "path": path, "body": body, "new_position": line }),
    }
}

impl Gitea {
    /// Oldest first, with the requests for a review.
    pub(super) fn all_reviews(&self, pull: &PullRef) -> Result<Vec<Review>, Failure> {
        let mut reviews: Vec<Review> = self.rest.all_pages(&pull.to_string(), &pull_route(pull, "/reviews"))?;
        // An administrator is shown everybody's pending review.
        if reviews.iter().any(|review| review.state == State::Pending) {
            let login = self.login()?;
            reviews.retain(|review| review.state != State::Pending || review.author() == login);
        }
        Ok(reviews)
    }

    /// Oldest first.
    pub(super) fn comments_of(&self, pull: &PullRef, id: ReviewId) -> Result<Vec<CodeComment>, Failure> {
        let route = pull_route(pull, &format!("/reviews/{id}/comments"));
        let mut comments: Vec<CodeComment> = self.rest.get::<Option<_>>(&pull.to_string(), &route)?.unwrap_or_default();
        comments.sort_by_key(|comment| comment.content.id);
        Ok(comments)
    }

    pub(super) fn post(&self, pull: &PullRef, request: &ReviewRequest) -> Result<PostedReview, Failure> {
        let event = match request.event {
            // GitHub's `APPROVE` is answered with success, and leaves the review pending.
            Event::Approve => "APPROVED",
            Event::Comment => "COMMENT",
            Event::RequestChanges => "REQUEST_CHANGES",
        };
        let comments = request.comments.iter();
        let comments: Vec<Value> = comments.map(|it| comment_json(&it.path, it.side, it.line, &it.body)).collect();
        let body =
            json!({ "event": event, "body": request.body, "commit_id": request.commit_id, "comments": comments });
        let review = self.send_review(pull, &body)?;
        review.to_posted(&[]).filter(|posted| !posted.is_pending()).ok_or_else(|| {
            let cause = format!("{} left the review of {pull} pending", self.rest.access().kind.title());
            Failure::new(FailureKind::Unknown, cause, "Try again in a moment.")
        })
    }

    /// The server adds the comments one by one to the user's pending review, and then submits that.
    pub(super) fn send_review(&self, pull: &PullRef, body: &Value) -> Result<Review, Failure> {
        let answer = self.rest.send(Method::POST, &pull.to_string(), &pull_route(pull, "/reviews"), body);
        answer.map_err(|error| match error.status {
            Some(422) if body["event"] != "COMMENT" => {
                error.explained(FailureKind::Refused, "Publish it as a comment.")
            }
            _ => error.into(),
        })
    }

    /// Pending or not.
    pub(super) fn delete_review(&self, pull: &PullRef, id: ReviewId) -> Result<(), Failure> {
        let route = pull_route(pull, &format!("/reviews/{id}"));
        self.rest.send::<IgnoredAny>(Method::DELETE, &pull.to_string(), &route, &Value::Null)?;
        Ok(())
    }

    pub(super) fn delete_if_pending(&self, pull: &PullRef, id: ReviewId) -> Result<(), Failure> {
        let review: Review = self.rest.get(&pull.to_string(), &pull_route(pull, &format!("/reviews/{id}")))?;
        if review.state != State::Pending {
            let cause = format!("your review of {pull} has been submitted meanwhile");
            return Err(Failure::new(FailureKind::Refused, cause, "Publish again to see what remains."));
        }
        self.delete_review(pull, id)
    }
}
