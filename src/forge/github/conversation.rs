//! A pull request's threads, comments and CI; replying and resolving.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::pulls::{Created, route};
use super::types::Authored;
use super::{Client, Failure, FailureKind, PostedReview, PullRequest, ReviewComment};
use crate::error::Error;
use crate::git::PullRef;
use crate::redact;
use crate::review::{CiCheck, CiState, Conversation, Event, PostedComment, Thread};

/// Only GraphQL knows whether a thread is resolved.
const THREAD_STATES: &str = "query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { id isResolved comments(first: 1) { nodes { id } } }
  } } }
}";
const RESOLVE: &str = "mutation($id: ID!) { resolveReviewThread(input: { threadId: $id }) { thread { isResolved } } }";
const REOPEN: &str = "mutation($id: ID!) { unresolveReviewThread(input: { threadId: $id }) { thread { isResolved } } }";

#[derive(Deserialize)]
struct CheckRuns {
    total_count: usize,
    check_runs: Vec<CheckRun>,
}

#[derive(Deserialize)]
struct CheckRun {
    name: String,
    conclusion: Option<String>,
}

#[derive(Deserialize)]
struct CommitStatus {
    context: String,
    state: String,
}

impl Authored {
    fn remark(&self, deed: Option<&str>) -> PostedComment {
        let is_app = self.user.as_ref().is_some_and(|user| user.login.ends_with("[bot]"));
        PostedComment {
            author: self.login().to_owned(),
            is_insider: is_app || matches!(self.author_association.as_str(), "OWNER" | "MEMBER" | "COLLABORATOR"),
            at: self.created_at.clone().unwrap_or_default(),
            deed: deed.map(str::to_owned),
            body: redact::mask(self.body.as_deref().unwrap_or_default()).into_owned(),
        }
    }
}

pub fn review_remarks(reviews: &[PostedReview]) -> impl Iterator<Item = PostedComment> {
    let remark = |review: &PostedReview| {
        review.said.remark(match review.event() {
            Some(Event::Approve) => Some("approved"),
            Some(Event::RequestChanges) => Some("requested changes"),
            _ => None,
        })
    };
    let submitted = reviews.iter().filter(|review| !review.is_pending());
    submitted.map(remark).filter(|remark| remark.deed.is_some() || !remark.body.is_empty())
}

/// Comments, oldest first, as threads that are all taken to be unresolved.
pub fn threads(comments: &[ReviewComment]) -> Vec<Thread> {
    let (mut threads, mut homes): (Vec<Thread>, HashMap<u64, usize>) = Default::default();
    for comment in comments {
        let home = comment.in_reply_to_id.and_then(|first| homes.get(&first).copied()).unwrap_or_else(|| {
            let is_on_lines = comment.subject_type.as_deref() != Some("file");
            // A range can start among the old lines and end among the new.
            let start = comment.start_line.filter(|_| comment.start_side == comment.side);
            threads.push(Thread {
                id: comment.id,
                review: comment.pull_request_review_id,
                key: None,
                path: comment.path.clone(),
                side: comment.side.unwrap_or_default(),
                lines: comment.line.filter(|_| is_on_lines).map(|end| (start.unwrap_or(end).min(end), end)),
                is_outdated: is_on_lines && comment.line.is_none(),
                is_resolved: false,
                remarks: Vec::new(),
            });
            threads.len() - 1
        });
        homes.insert(comment.id, home);
        threads[home].remarks.push(comment.said.remark(None));
    }
    threads
}

impl Client {
    pub async fn comments(&self, pull: &PullRef) -> Result<Vec<ReviewComment>, Failure> {
        self.all_pages(&pull.to_string(), &route(pull, "/comments")).await
    }

    /// A token may be allowed to read the comments but not CI, so those parts fail by themselves.
    pub async fn conversation(&self, pull: &PullRef, request: &PullRequest) -> Result<Conversation, Failure> {
        let (subject, general) = (pull.to_string(), format!("/repos/{}/issues/{}/comments", pull.repo, pull.number));
        let said = async {
            tokio::try_join!(self.comments(pull), self.reviews(pull), self.all_pages::<Authored>(&subject, &general))
        };
        let (said, checks) = tokio::join!(said, self.checks(pull, &request.head.sha));
        let (comments, reviews, general) = said?;
        let mut remarks: Vec<PostedComment> =
            review_remarks(&reviews).chain(general.iter().map(|comment| comment.remark(None))).collect();
        remarks.sort_by(|one, other| one.at.cmp(&other.at));
        let mut threads = threads(&comments);
        let states = self.add_states(pull, &comments, &mut threads).await;
        Ok(Conversation {
            head: request.head.sha.clone(),
            author: request.author().to_owned(),
            problem: states.err().or(checks.clone().err()).map(|failure| failure.error.to_string()),
            is_offline: false,
            checks: checks.unwrap_or_default(),
            remarks,
            threads: threads.into_iter().map(Arc::new).collect(),
        })
    }

    async fn add_states(
        &self,
        pull: &PullRef,
        comments: &[ReviewComment],
        threads: &mut [Thread],
    ) -> Result<(), Failure> {
        // GraphQL takes no anonymous requests.
        if threads.is_empty() || self.access().token.is_none() {
            return Ok(());
        }
        let variables = json!({ "owner": pull.repo.owner, "name": pull.repo.name, "number": pull.number });
        let states: Vec<Value> = self
            .graphql_pages("the threads", THREAD_STATES, variables, "/repository/pullRequest/reviewThreads", usize::MAX)
            .await?;
        let ids: HashMap<&str, u64> = comments.iter().map(|comment| (comment.node_id.as_str(), comment.id)).collect();
        let by_id: HashMap<u64, &Value> = states
            .iter()
            .filter_map(|state| Some((*ids.get(state["comments"]["nodes"][0]["id"].as_str()?)?, state)))
            .collect();
        for (state, thread) in threads.iter_mut().filter_map(|thread| Some((by_id.get(&thread.id)?, thread))) {
            (thread.key, thread.is_resolved) = (state["id"].as_str().map(str::to_owned), state["isResolved"] == true);
        }
        Ok(())
    }

    /// These come wrapped in an object that octocrab's pages do not know.
    async fn check_runs(&self, route: &str) -> Result<Vec<CheckRun>, Failure> {
        let mut all = Vec::new();
        for page in 1.. {
            let CheckRuns { total_count, check_runs } =
                self.get("CI", &format!("{route}?per_page=100&page={page}")).await?;
            let is_last = check_runs.is_empty() || all.len() + check_runs.len() >= total_count;
            all.extend(check_runs);
            if is_last {
                break;
            }
        }
        Ok(all)
    }

    /// Check runs and commit statuses, the failed ones first.
    pub async fn checks(&self, pull: &PullRef, head: &str) -> Result<Vec<CiCheck>, Failure> {
        let [runs, statuses] =
            ["check-runs", "statuses"].map(|kind| format!("/repos/{}/commits/{head}/{kind}", pull.repo));
        let (runs, statuses) =
            tokio::try_join!(self.check_runs(&runs), self.all_pages::<CommitStatus>("CI", &statuses))?;
        let state = |word: Option<&str>| match word {
            None | Some("pending") => CiState::Pending,
            Some("success" | "neutral" | "skipped") => CiState::Passed,
            Some(_) => CiState::Failed,
        };
        let mut checks: Vec<CiCheck> =
            runs.into_iter().map(|run| CiCheck { state: state(run.conclusion.as_deref()), name: run.name }).collect();
        // Newest first, and only the newest of each name stands.
        let mut seen = std::collections::HashSet::new();
        let latest = statuses.into_iter().filter(|status| seen.insert(status.context.clone()));
        checks.extend(latest.map(|status| CiCheck { state: state(Some(&status.state)), name: status.context }));
        checks.sort_by_key(|check| std::cmp::Reverse(check.state));
        Ok(checks)
    }

    /// Returns the new comment's id.
    pub async fn reply(&self, pull: &PullRef, thread: u64, body: &str) -> Result<u64, Failure> {
        let route = route(pull, &format!("/comments/{thread}/replies"));
        let created: Created = self.post(&pull.to_string(), &route, &json!({ "body": body })).await?;
        Ok(created.id)
    }

    pub async fn delete_comment(&self, pull: &PullRef, id: u64) -> Result<(), Failure> {
        self.delete(&pull.to_string(), &format!("/repos/{}/pulls/comments/{id}", pull.repo)).await
    }

    pub async fn set_resolved(&self, key: &str, is_resolved: bool) -> Result<(), Failure> {
        const NEXT_STEP: &str = "Resolving needs write access; a fine-grained token also needs \"Contents: write\".";
        let (query, name) = if is_resolved { (RESOLVE, "resolve") } else { (REOPEN, "unresolve") };
        let pointer = format!("/{name}ReviewThread/thread/isResolved");
        let cause =
            match self.graphql::<bool>(&format!("to {name} the thread"), query, json!({ "id": key }), &pointer).await {
                Ok(now) if now == is_resolved => return Ok(()),
                Ok(_) => format!("GitHub did not {name} the thread"),
                Err(failure) if failure.kind == FailureKind::Refused => failure.error.cause,
                Err(failure) => return Err(failure),
            };
        Err(Failure { kind: FailureKind::Refused, error: Error::new(cause, NEXT_STEP) })
    }
}
