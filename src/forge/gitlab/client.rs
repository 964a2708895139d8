//! Routes, and the requests that several parts share.

use std::sync::OnceLock;
use std::time::Duration;

use reqwest::Method;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use super::wire::{Approvals, DiffRefs, Discussion, Draft, MergeRequest, Project, User};
use crate::forge::failure::{Failure, FailureKind};
use crate::forge::rest::Rest;
use crate::forge::rest_error::RestError;
use crate::git::{PullRef, RepoRef};

pub const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// How often a new merge request is asked for its diff, which GitLab makes in the background.
const MAX_DIFF_POLLS: usize = 10;

pub struct Client {
    pub rest: Rest,
    login: OnceLock<String>,
}

/// A repository's path holds nothing else that must be encoded.
pub fn project_route(repo: &RepoRef) -> String {
    format!("/projects/{}", repo.path.replace('/', "%2F"))
}

pub fn route(pull: &PullRef, rest: &str) -> String {
    format!("{}/merge_requests/{}{rest}", project_route(&pull.repo), pull.number)
}

impl Client {
    pub fn new(rest: Rest) -> Self {
        Self { rest, login: OnceLock::new() }
    }

    /// Whose token this is.
    pub fn login(&self) -> Result<&str, Failure> {
        if let Some(login) = self.login.get() {
            return Ok(login);
        }
        let user: User = self.rest.get("your account", "/user")?;
        Ok(self.login.get_or_init(|| user.username))
    }

    /// Reads something below a merge request.
    pub fn get<T: DeserializeOwned>(&self, pull: &PullRef, rest: &str) -> Result<T, Failure> {
        Ok(self.rest.get(&pull.to_string(), &route(pull, rest))?)
    }

    pub fn list<T: DeserializeOwned>(&self, pull: &PullRef, rest: &str) -> Result<Vec<T>, Failure> {
        Ok(self.rest.all_pages(&pull.to_string(), &route(pull, rest))?)
    }

    /// Sends a write below a merge request, once.
    pub fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        pull: &PullRef,
        rest: &str,
        body: Value,
    ) -> Result<T, RestError> {
        self.rest.send(method, &pull.to_string(), &route(pull, rest), &body)
    }

    pub fn delete(&self, pull: &PullRef, rest: &str) -> Result<(), Failure> {
        self.send::<IgnoredAny>(Method::DELETE, pull, rest, Value::Null)?;
        Ok(())
    }

    /// For what another machine may have deleted already.
    pub fn delete_if_there(&self, pull: &PullRef, rest: &str) -> Result<(), Failure> {
        match self.delete(pull, rest) {
            Err(failure) if failure.kind != FailureKind::NotFound => Err(failure),
            _ => Ok(()),
        }
    }

    pub fn project(&self, repo: &RepoRef) -> Result<Project, Failure> {
        Ok(self.rest.get(&repo.to_string(), &project_route(repo))?)
    }

    pub fn merge_request(&self, pull: &PullRef) -> Result<(MergeRequest, DiffRefs), Failure> {
        for _ in 0..MAX_DIFF_POLLS {
            let request: MergeRequest = self.get(pull, "")?;
            if let Some(refs) = request.diff_refs() {
                return Ok((request, refs));
            }
            std::thread::sleep(POLL_INTERVAL);
        }
        let hint = "Try again in a moment, and check that its branch has commits.";
        Err(Failure::new(FailureKind::Refused, format!("GitLab has no diff for {pull} yet"), hint))
    }

    pub fn approvals(&self, pull: &PullRef) -> Result<Approvals, Failure> {
        self.get(pull, "/approvals")
    }

    /// Oldest first.
    pub fn discussions(&self, pull: &PullRef) -> Result<Vec<Discussion>, Failure> {
        let mut discussions: Vec<Discussion> = self.list(pull, "/discussions")?;
        discussions.retain(|discussion| !discussion.notes.is_empty());
        discussions.sort_by_key(|discussion| discussion.first().id);
        Ok(discussions)
    }

    /// The user's own, oldest first. This list has no pages.
    pub fn drafts(&self, pull: &PullRef) -> Result<Vec<Draft>, Failure> {
        let mut drafts: Vec<Draft> = self.get(pull, "/draft_notes")?;
        drafts.sort_by_key(|draft| draft.id);
        Ok(drafts)
    }

    /// What is at `pointer` in the answer. GraphQL reports failure with status 200.
    pub fn graphql<T: DeserializeOwned>(
        &self,
        subject: &str,
        query: &str,
        variables: &Value,
        pointer: &str,
    ) -> Result<T, Failure> {
        let body = json!({ "query": query, "variables": variables });
        let answer: Value = self.rest.send(Method::POST, subject, "/../graphql", &body)?;
        let found = answer["data"].pointer(pointer).and_then(|part| T::deserialize(part).ok());
        found.ok_or_else(|| {
            let reason = answer["errors"][0]["message"].as_str().unwrap_or("it found nothing that you may see");
            let hint = "Check that your token has the scope api, and may read this project.";
            Failure::new(FailureKind::Refused, format!("GitLab refused {subject}: {reason}"), hint)
        })
    }
}

/// Makes two requests at once.
pub fn both<A: Send, B>(
    first: impl FnOnce() -> Result<A, Failure> + Send,
    second: impl FnOnce() -> Result<B, Failure>,
) -> Result<(A, B), Failure> {
    std::thread::scope(|scope| {
        let first = scope.spawn(first);
        let second = second();
        Ok((crate::forge::rest::joined(first)?, second?))
    })
}
