//! The connection to one server, and reading a pull request from it.

use std::sync::OnceLock;
use std::time::Duration;

use serde_json::Value;

use super::diff::file_patches;
use super::wire::{Pull, User};
use crate::forge::failure::Failure;
use crate::forge::rest::Rest;
use crate::forge::types::FilePatch;
use crate::git::{PullRef, RepoRef};

/// How often, and how far apart, to ask whether a pull request has conflicts before believing it.
const MAX_CONFLICT_READS: usize = 4;
const CONFLICT_READ_INTERVAL: Duration = Duration::from_secs(1);

pub struct Gitea {
    pub(super) rest: Rest,
    login: OnceLock<String>,
}

pub(super) fn repo_route(repo: &RepoRef, rest: &str) -> String {
    format!("/repos/{repo}{rest}")
}

pub(super) fn pull_route(pull: &PullRef, rest: &str) -> String {
    repo_route(&pull.repo, &format!("/pulls/{}{rest}", pull.number))
}

impl Gitea {
    pub fn new(rest: Rest) -> Self {
        Self { rest, login: OnceLock::new() }
    }

    pub(super) fn unsupported(&self, what: &str) -> Failure {
        Failure::unsupported(&self.rest.access().host, what)
    }

    pub(super) fn login(&self) -> Result<&str, Failure> {
        if let Some(login) = self.login.get() {
            return Ok(login);
        }
        let user: User = self.rest.get("your account", "/user")?;
        Ok(self.login.get_or_init(|| user.login))
    }

    pub(super) fn pull(&self, pull: &PullRef) -> Result<Pull, Failure> {
        let subject = pull.to_string();
        let mut answer: Pull = self.rest.get(&subject, &pull_route(pull, ""))?;
        // The head follows its branch even after the merge. Only the pull request's own ref stays where it ended.
        if !answer.is_open() {
            let route = repo_route(&pull.repo, &format!("/git/refs/pull/{}/head", pull.number));
            let refs: Value = self.rest.get(&subject, &route).unwrap_or_default();
            if let Some(head) = refs[0]["object"]["sha"].as_str() {
                answer.head.sha = head.into();
            }
        }
        Ok(answer)
    }

    /// After a push, the server says "not mergeable" until it has tried the merge, and does not say that it is trying.
    pub(super) fn settled_pull(&self, pull: &PullRef) -> Result<Pull, Failure> {
        for _ in 1..MAX_CONFLICT_READS {
            let answer = self.pull(pull)?;
            if !answer.may_have_conflicts() {
                return Ok(answer);
            }
            std::thread::sleep(CONFLICT_READ_INTERVAL);
        }
        self.pull(pull)
    }

    /// The list of files has no hunks, so they come from the whole diff.
    pub(super) fn files(&self, pull: &PullRef) -> Result<Vec<FilePatch>, Failure> {
        Ok(file_patches(&self.rest.get_text(&pull.to_string(), &pull_route(pull, ".diff"))?))
    }

    /// Those who may write to the repository. If the token may not ask, nobody counts as one.
    pub(super) fn insiders(&self, repo: &RepoRef) -> Result<Vec<String>, Failure> {
        match self.rest.get::<Vec<User>>("the project's members", &repo_route(repo, "/assignees")) {
            Ok(users) => Ok(users.into_iter().map(|user| user.login).collect()),
            Err(error) if matches!(error.status, Some(401 | 403 | 404)) => Ok(Vec::new()),
            Err(error) => Err(error.into()),
        }
    }
}
