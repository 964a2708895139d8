//! A pull request's threads, comments and CI; replying and resolving.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::client::Client;
use super::pulls::route;
use super::wire::{Created, GeneralComment, ReviewComment};
use crate::error::Error;
use crate::forge::details::{original_hunk, reviewers};
use crate::forge::failure::{Failure, FailureKind};
use crate::forge::types::{PostedReply, PostedReview};
use crate::git::PullRef;
use crate::review::{
    CiCheck, CiState, CommentId, Conversation, JobId, PostId, PostedComment, Thread, ThreadId, ThreadKey,
};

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
    id: Option<JobId>,
    #[serde(default)]
    app: Value,
    #[serde(default)]
    output: Value,
}

#[derive(Deserialize)]
struct CommitStatus {
    context: String,
    state: String,
    description: Option<String>,
}

fn ci_state(word: Option<&str>) -> CiState {
    match word {
        None | Some("pending") => CiState::Pending,
        Some("success" | "neutral" | "skipped") => CiState::Passed,
        Some(_) => CiState::Failed,
    }
}

impl From<CheckRun> for CiCheck {
    fn from(run: CheckRun) -> Self {
        let mut check = Self::new(run.name, ci_state(run.conclusion.as_deref()));
        if check.state == CiState::Failed {
            let texts: Vec<&str> = ["title", "summary"].iter().filter_map(|key| run.output[key].as_str()).collect();
            check.summary = texts.join("\n\n");
        }
        // A job of Actions has the id of its check run. Other apps keep their logs elsewhere.
        if run.app["slug"] == "github-actions" {
            check.job = run.id;
        }
        check
    }
}

impl From<CommitStatus> for CiCheck {
    fn from(status: CommitStatus) -> Self {
        let mut check = Self::new(status.context, ci_state(Some(&status.state)));
        if check.state == CiState::Failed {
            check.summary = status.description.unwrap_or_default();
        }
        check
    }
}

/// As much of a commit's CI as the token may read.
pub struct Ci {
    pub checks: Vec<CiCheck>,
    problem: Option<String>,
}

/// A list that the token may not read is empty, and its `name` is noted.
fn unless_forbidden<'a, T>(
    list: Result<Vec<T>, Failure>,
    name: &'a str,
    unreadable: &mut Vec<&'a str>,
) -> Result<Vec<T>, Failure> {
    match list {
        Err(failure) if failure.kind == FailureKind::Forbidden => {
            unreadable.push(name);
            Ok(Vec::new())
        }
        list => list,
    }
}

/// Comments, oldest first, as threads that are all taken to be unresolved.
pub fn threads(comments: &[ReviewComment]) -> Vec<Thread> {
    let mut threads: Vec<Thread> = Vec::new();
    let mut thread_indexes: HashMap<CommentId, usize> = HashMap::new();
    for comment in comments {
        let existing = comment.in_reply_to_id.and_then(|first| thread_indexes.get(&first).copied());
        let index = existing.unwrap_or_else(|| {
            let is_on_lines = comment.subject_type.as_deref() != Some("file");
            // A range can start among the old lines and end among the new.
            let start = if comment.start_side == comment.side { comment.start_line } else { None };
            let is_outdated = is_on_lines && comment.line.is_none();
            threads.push(Thread {
                id: comment.id.thread(),
                review: comment.pull_request_review_id,
                key: None,
                path: comment.path.clone(),
                side: comment.side.unwrap_or_default(),
                lines: if is_on_lines { comment.line.map(|end| (start.unwrap_or(end).min(end), end)) } else { None },
                is_outdated,
                original_hunk: if is_outdated { original_hunk(&comment.path, &comment.diff_hunk) } else { Vec::new() },
                is_resolved: false,
                comments: Vec::new(),
            });
            threads.len() - 1
        });
        thread_indexes.insert(comment.id, index);
        threads[index].comments.push(comment.content.to_comment(Some(PostId::InThread(comment.id))));
    }
    threads
}

/// GitHub also lists the comments of the user's own pending review, which nobody else can see.
fn without_pending(mut comments: Vec<ReviewComment>, reviews: &[PostedReview]) -> Vec<ReviewComment> {
    let by_id: HashMap<_, _> = reviews.iter().map(|review| (review.id, review)).collect();
    comments.retain(|comment| match by_id.get(&comment.pull_request_review_id) {
        _ if comment.pull_request_review_id.is_none() => true,
        Some(review) => !review.is_pending(),
        // A reply's review may have been withdrawn between the two requests.
        None => comment.in_reply_to_id.is_none(),
    });
    comments
}

impl Client {
    pub async fn comments(&self, pull: &PullRef) -> Result<Vec<ReviewComment>, Failure> {
        self.all_pages(&pull.to_string(), &route(pull, "/comments")).await
    }

    /// A token may be allowed to read the comments but not CI, so those parts fail by themselves.
    pub async fn conversation(&self, pull: &PullRef) -> Result<Conversation, Failure> {
        let pull_request = self.pull_request(pull).await?;
        let subject = pull.to_string();
        let general_route = format!("/repos/{}/issues/{}/comments", pull.repo, pull.number);
        let general = self.all_pages::<GeneralComment>(&subject, &general_route);
        let lists = async { tokio::try_join!(self.comments(pull), self.reviews(pull), general) };
        let (lists, checks) = tokio::join!(lists, self.checks(pull, &pull_request.head));
        let (comments, reviews, general) = lists?;
        let comments = without_pending(comments, &reviews);
        let mut general_comments: Vec<PostedComment> = reviews.iter().filter_map(PostedReview::as_comment).collect();
        general_comments
            .extend(general.iter().map(|comment| comment.content.to_comment(comment.id.map(PostId::General))));
        general_comments.sort_by(|one, other| one.at.cmp(&other.at));
        let mut threads = threads(&comments);
        let states = self.read_thread_states(pull, &comments, &mut threads).await;
        let ci = checks.unwrap_or_else(|failure| Ci { checks: Vec::new(), problem: Some(failure.error.to_string()) });
        let mut details = pull_request.details;
        let requested = details.reviewers.into_iter().map(|reviewer| reviewer.name);
        details.reviewers = reviewers(requested, &reviews, &pull_request.author);
        Ok(Conversation {
            details,
            head: pull_request.head,
            author: pull_request.author,
            problem: states.err().map(|failure| failure.error.to_string()).or(ci.problem),
            is_offline: false,
            viewer: None,
            checks: ci.checks,
            comments: general_comments,
            threads: threads.into_iter().map(Arc::new).collect(),
        })
    }

    async fn read_thread_states(
        &self,
        pull: &PullRef,
        comments: &[ReviewComment],
        threads: &mut [Thread],
    ) -> Result<(), Failure> {
        // GraphQL takes no anonymous requests.
        if threads.is_empty() || self.access().token.is_none() {
            return Ok(());
        }
        let variables = json!({ "owner": pull.repo.namespace(), "name": pull.repo.name(), "number": pull.number });
        let states: Vec<Value> = self
            .graphql_pages("the threads", THREAD_STATES, variables, "/repository/pullRequest/reviewThreads", usize::MAX)
            .await?;
        let ids: HashMap<&str, ThreadId> =
            comments.iter().map(|comment| (comment.node_id.as_str(), comment.id.thread())).collect();
        let by_id: HashMap<ThreadId, &Value> = states
            .iter()
            .filter_map(|state| Some((*ids.get(state["comments"]["nodes"][0]["id"].as_str()?)?, state)))
            .collect();
        for thread in threads {
            if let Some(state) = by_id.get(&thread.id) {
                thread.key = ThreadKey::deserialize(&state["id"]).ok();
                thread.is_resolved = state["isResolved"] == true;
            }
        }
        Ok(())
    }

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
    pub async fn checks(&self, pull: &PullRef, head: &str) -> Result<Ci, Failure> {
        let runs = format!("/repos/{}/commits/{head}/check-runs", pull.repo);
        let statuses = format!("/repos/{}/commits/{head}/statuses", pull.repo);
        let (runs, statuses) = tokio::join!(self.check_runs(&runs), self.all_pages::<CommitStatus>("CI", &statuses));
        let mut unreadable = Vec::new();
        let mut checks: Vec<CiCheck> = match runs {
            // A fine-grained token cannot be allowed to read check runs. Those of Actions also show as workflow runs.
            Err(failure) if failure.kind == FailureKind::Forbidden => {
                unreadable.push("check runs");
                let runs = unless_forbidden(self.workflow_runs(pull, head).await, "Actions", &mut unreadable)?;
                runs.iter().map(|run| CiCheck::new(run.name(), ci_state(run.conclusion.as_deref()))).collect()
            }
            runs => runs?.into_iter().map(CiCheck::from).collect(),
        };
        let statuses = unless_forbidden(statuses, "commit statuses", &mut unreadable)?;
        // Newest first, and only the newest of each name stands.
        let mut seen = std::collections::HashSet::new();
        let latest = statuses.into_iter().filter(|status| seen.insert(status.context.clone()));
        checks.extend(latest.map(CiCheck::from));
        checks.sort_by_key(|check| std::cmp::Reverse(check.state));
        let problem = format!("CI may be incomplete: your token may not read {}.", unreadable.join(" or "));
        Ok(Ci { checks, problem: (!unreadable.is_empty()).then_some(problem) })
    }

    pub async fn replies(&self, pull: &PullRef, thread: ThreadId) -> Result<Vec<PostedReply>, Failure> {
        let mut replies = Vec::new();
        let comments = self.comments(pull).await?;
        for comment in without_pending(comments, &self.reviews(pull).await?) {
            if comment.in_reply_to_id.map(CommentId::thread) == Some(thread) {
                let author = comment.content.login().to_owned();
                replies.push(PostedReply { id: comment.id, author, body: comment.content.body.unwrap_or_default() });
            }
        }
        Ok(replies)
    }

    pub async fn reply(&self, pull: &PullRef, thread: ThreadId, body: &str) -> Result<CommentId, Failure> {
        let route = route(pull, &format!("/comments/{thread}/replies"));
        let created: Created<CommentId> = self.post(&pull.to_string(), &route, &json!({ "body": body })).await?;
        Ok(created.id)
    }

    pub async fn set_resolved(&self, key: &ThreadKey, is_resolved: bool) -> Result<(), Failure> {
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
