//! Making a pending review. Only GraphQL can add a comment to one, and only it takes a comment on a whole file or a reply.

use crate::forge::throttle::pause_asked_for;
use serde::Deserialize;
use serde_json::{Value, json};

use super::client::Client;
use super::pulls::route;
use crate::error::Error;
use crate::forge::failure::{Failure, FailureKind};
use crate::forge::types::{InlineComment, ReviewRequest};
use crate::git::PullRef;
use crate::redact::mask_known;
use crate::review::ReviewId;

const ADD_THREAD: &str = "mutation($input: AddPullRequestReviewThreadInput!) {
  addPullRequestReviewThread(input: $input) { thread { id } }
}";
const ADD_REPLY: &str = "mutation($input: AddPullRequestReviewThreadReplyInput!) {
  addPullRequestReviewThreadReply(input: $input) { comment { id } }
}";

/// A review's two names: GraphQL knows it by the second.
#[derive(Deserialize)]
struct ReviewNames {
    id: ReviewId,
    #[serde(default)]
    node_id: String,
}

fn thread_on_lines(comment: &InlineComment) -> Value {
    let mut input = json!({ "path": comment.path, "line": comment.line, "side": comment.side });
    if let Some(start) = comment.start_line {
        input["startLine"] = json!(start);
        input["startSide"] = json!(comment.start_side);
    }
    input
}

impl Client {
    /// Creates `request` without its event, so that only its author sees it. Returns its id.
    pub async fn create_pending_review(&self, pull: &PullRef, request: &ReviewRequest) -> Result<ReviewId, Failure> {
        // An inline comment's JSON already has GitHub's names, and no nulls, which GitHub refuses.
        let body = json!({ "commit_id": request.commit_id, "body": request.body, "comments": request.comments });
        let created: ReviewNames = self.post(&pull.to_string(), &route(pull, "/reviews"), &body).await?;
        self.add_file_comments_and_replies(&created, request).await?;
        Ok(created.id)
    }

    pub async fn add_to_pending_review(
        &self,
        pull: &PullRef,
        id: ReviewId,
        request: &ReviewRequest,
    ) -> Result<(), Failure> {
        let review: ReviewNames = self.get(&pull.to_string(), &route(pull, &format!("/reviews/{id}"))).await?;
        for comment in &request.comments {
            self.add_comment(&review, ADD_THREAD, thread_on_lines(comment), &comment.body).await?;
        }
        self.add_file_comments_and_replies(&review, request).await
    }

    async fn add_file_comments_and_replies(
        &self,
        review: &ReviewNames,
        request: &ReviewRequest,
    ) -> Result<(), Failure> {
        for comment in &request.file_comments {
            let input = json!({ "path": comment.path, "subjectType": "FILE" });
            self.add_comment(review, ADD_THREAD, input, &comment.body).await?;
        }
        for reply in &request.replies {
            let input = json!({ "pullRequestReviewThreadId": reply.thread });
            self.add_comment(review, ADD_REPLY, input, &reply.body).await?;
        }
        Ok(())
    }

    async fn add_comment(
        &self,
        review: &ReviewNames,
        mutation: &str,
        mut input: Value,
        body: &str,
    ) -> Result<(), Failure> {
        input["pullRequestReviewId"] = json!(review.node_id);
        input["body"] = json!(mask_known(body));
        let answer = self.mutate("a comment", mutation, json!({ "input": input })).await?;
        let data = &answer["data"];
        if data["addPullRequestReviewThread"]["thread"].is_object()
            || data["addPullRequestReviewThreadReply"]["comment"].is_object()
        {
            return Ok(());
        }
        let problem = &answer["errors"][0];
        let reason = problem["message"].as_str().unwrap_or("its place is not in the diff");
        let cause = format!("GitHub refused a comment: {reason}");
        let kind = match problem["type"].as_str() {
            Some("RATE_LIMITED" | "RATE_LIMIT") => return Err(Failure::throttled(cause, pause_asked_for(None))),
            Some("FORBIDDEN") => FailureKind::Forbidden,
            Some("NOT_FOUND") => FailureKind::NotFound,
            // A bad anchor often gives no thread, and no error either.
            Some("UNPROCESSABLE") if mutation == ADD_THREAD => FailureKind::BadAnchor,
            None if problem.is_null() && mutation == ADD_THREAD => FailureKind::BadAnchor,
            Some("UNPROCESSABLE" | "VALIDATION") => FailureKind::Refused,
            _ => FailureKind::Unknown,
        };
        Err(Failure { kind, error: Error::new(cause, "Check what your token may do, and try again.") })
    }
}
