//! Reading a pull request, and reviewing it.

use super::{Client, Failure, FailureKind, PostedReview, PullFile, PullRequest, ReviewRequest, User};
use crate::git::PullRef;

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

    pub async fn create_review(&self, pull: &PullRef, request: &ReviewRequest) -> Result<PostedReview, Failure> {
        self.post(&pull.to_string(), &route(pull, "/reviews"), request).await
    }
}
