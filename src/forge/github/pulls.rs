//! Reading a pull request, and reviewing it.

use serde::Deserialize;
use serde_json::json;

use super::types::Authored;
use super::{Client, Failure, FailureKind, PostedReview, PullFile, PullRequest, ReviewRequest, User};
use crate::error::Error;
use crate::git::PullRef;

#[derive(Deserialize)]
pub(super) struct Created {
    pub id: u64,
}

pub(super) fn route(pull: &PullRef, rest: &str) -> String {
    format!("/repos/{}/pulls/{}{rest}", pull.repo, pull.number)
}

impl Client {
    pub async fn pull_request(&self, pull: &PullRef) -> Result<PullRequest, Failure> {
        self.get(&pull.to_string(), &route(pull, "")).await
    }

    pub async fn files(&self, pull: &PullRef) -> Result<Vec<PullFile>, Failure> {
        self.all_pages(&pull.to_string(), &route(pull, "/files")).await
    }

    /// Oldest first.
    pub async fn reviews(&self, pull: &PullRef) -> Result<Vec<PostedReview>, Failure> {
        self.all_pages(&pull.to_string(), &route(pull, "/reviews")).await
    }

    /// Whose token this is. `None` for an app's or a workflow's, to which GitHub does not say.
    pub async fn viewer(&self) -> Result<Option<String>, Failure> {
        match self.get::<User>("your account", "/user").await {
            Err(failure) if failure.kind == FailureKind::Forbidden => Ok(None),
            answer => answer.map(|user| Some(user.login)),
        }
    }

    /// Creates `request` without its event, so that only its author sees it. Returns its id.
    pub async fn create_pending_review(&self, pull: &PullRef, request: &ReviewRequest) -> Result<u64, Failure> {
        let body = json!({ "commit_id": request.commit_id, "body": request.body, "comments": request.comments });
        let created: Created = self.post(&pull.to_string(), &route(pull, "/reviews"), &body).await?;
        Ok(created.id)
    }

    pub async fn submit_review(
        &self,
        pull: &PullRef,
        id: u64,
        request: &ReviewRequest,
    ) -> Result<PostedReview, Failure> {
        // The body that is sent here overwrites the pending review's.
        let body = json!({ "event": request.event, "body": request.body });
        let route = route(pull, &format!("/reviews/{id}/events"));
        let posted: PostedReview = self.post(&pull.to_string(), &route, &body).await?;
        if posted.is_pending() {
            let error = Error::new(format!("GitHub left the review of {pull} pending"), "Try again in a moment.");
            return Err(Failure { kind: FailureKind::Unknown, error });
        }
        Ok(posted)
    }

    /// GitHub refuses to delete a review that has been submitted.
    pub async fn delete_pending_review(&self, pull: &PullRef, id: u64) -> Result<(), Failure> {
        self.delete(&pull.to_string(), &route(pull, &format!("/reviews/{id}"))).await
    }

    pub async fn comments_of_review(&self, pull: &PullRef, id: u64) -> Result<Vec<Authored>, Failure> {
        self.all_pages(&pull.to_string(), &route(pull, &format!("/reviews/{id}/comments"))).await
    }
}
