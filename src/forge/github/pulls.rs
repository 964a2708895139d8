//! Reading a pull request, and reviewing it.

use serde_json::json;

use super::client::Client;
use super::wire::{self, PullFile, User};
use crate::error::Error;
use crate::forge::failure::{Failure, FailureKind};
use crate::forge::types::{FilePatch, PostedReview, PullRequest, ReviewComment, ReviewRequest};
use crate::git::PullRef;
use crate::review::ReviewId;

pub(super) fn route(pull: &PullRef, rest: &str) -> String {
    format!("/repos/{}/pulls/{}{rest}", pull.repo, pull.number)
}

impl Client {
    pub async fn pull_request(&self, pull: &PullRef) -> Result<PullRequest, Failure> {
        let answer: wire::PullRequest = self.get(&pull.to_string(), &route(pull, "")).await?;
        Ok(answer.with_number(pull.number))
    }

    pub async fn files(&self, pull: &PullRef) -> Result<Vec<FilePatch>, Failure> {
        let files = self.all_pages(&pull.to_string(), &route(pull, "/files")).await?;
        Ok(files.into_iter().filter_map(PullFile::into_patch).collect())
    }

    /// Oldest first.
    pub async fn reviews(&self, pull: &PullRef) -> Result<Vec<PostedReview>, Failure> {
        let reviews: Vec<wire::Review> = self.all_pages(&pull.to_string(), &route(pull, "/reviews")).await?;
        Ok(reviews.into_iter().map(PostedReview::from).collect())
    }

    /// Whose token this is. `None` for an app's or a workflow's, to which GitHub does not say.
    pub async fn current_user(&self) -> Result<Option<String>, Failure> {
        match self.get::<User>("your account", "/user").await {
            Err(failure) if failure.kind == FailureKind::Forbidden => Ok(None),
            answer => answer.map(|user| Some(user.login)),
        }
    }

    pub async fn submit_review(
        &self,
        pull: &PullRef,
        id: ReviewId,
        request: &ReviewRequest,
    ) -> Result<PostedReview, Failure> {
        // The body that is sent here overwrites the pending review's.
        let body = json!({ "event": request.event, "body": request.body });
        let route = route(pull, &format!("/reviews/{id}/events"));
        let answer: wire::Review = self.post(&pull.to_string(), &route, &body).await?;
        let posted = PostedReview::from(answer);
        if posted.is_pending() {
            let error = Error::new(format!("GitHub left the review of {pull} pending"), "Try again in a moment.");
            return Err(Failure { kind: FailureKind::Unknown, error });
        }
        Ok(posted)
    }

    /// GitHub refuses to delete a review that has been submitted.
    pub async fn delete_pending_review(&self, pull: &PullRef, id: ReviewId) -> Result<(), Failure> {
        self.delete(&pull.to_string(), &route(pull, &format!("/reviews/{id}"))).await
    }

    pub async fn review_comments(&self, pull: &PullRef, id: ReviewId) -> Result<Vec<ReviewComment>, Failure> {
        let route = route(pull, &format!("/reviews/{id}/comments"));
        let mut comments: Vec<wire::ReviewComment> = self.all_pages(&pull.to_string(), &route).await?;
        comments.sort_by_key(|comment| comment.id);
        let convert = |comment: wire::ReviewComment| ReviewComment {
            id: comment.id,
            path: comment.path,
            body: comment.content.body.unwrap_or_default(),
        };
        Ok(comments.into_iter().map(convert).collect())
    }
}
