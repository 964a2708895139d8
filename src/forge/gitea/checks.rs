//! CI: commit statuses, and the logs of those that come from Gitea Actions.

use std::cmp::Reverse;
use std::collections::HashSet;

use serde::Deserialize;
use url::Url;

use super::client::{Gitea, repo_route};
use crate::forge::failure::Failure;
use crate::forge::logs::LogTail;
use crate::git::RepoRef;
use crate::review::{CiCheck, CiState, JobId};

#[derive(Deserialize)]
struct Status {
    id: u64,
    context: String,
    status: String,
    description: String,
    target_url: String,
}

impl Status {
    fn state(&self) -> CiState {
        match self.status.as_str() {
            "pending" => CiState::Pending,
            "success" | "skipped" | "warning" => CiState::Passed,
            _ => CiState::Failed,
        }
    }

    fn is_failed_job(&self) -> bool {
        self.state() == CiState::Failed && self.target_url.contains("/actions/runs/")
    }
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct ActionsList {
    workflow_runs: Vec<ActionsItem>,
    jobs: Vec<ActionsItem>,
}

/// A run or a job.
#[derive(Deserialize)]
struct ActionsItem {
    id: u64,
    html_url: String,
}

impl Gitea {
    /// The failed ones first.
    pub(super) fn checks(&self, repo: &RepoRef, head: &str) -> Result<Vec<CiCheck>, Failure> {
        let route = repo_route(repo, &format!("/commits/{head}/statuses?sort=leastindex"));
        let mut statuses: Vec<Status> = self.rest.all_pages("CI", &route)?;
        // Only the newest of each name stands.
        statuses.sort_by_key(|status| Reverse(status.id));
        let mut seen = HashSet::new();
        statuses.retain(|status| seen.insert(status.context.clone()));
        statuses.sort_by_key(|status| Reverse(status.state()));
        let jobs = if statuses.iter().any(Status::is_failed_job) { self.failed_jobs(repo, head) } else { Vec::new() };
        let to_check = |status: Status| {
            let mut check = CiCheck::new(status.context.clone(), status.state());
            if status.is_failed_job() {
                check.job = jobs.iter().find(|job| job.html_url.ends_with(&status.target_url)).map(|job| job.id.into());
            }
            if check.state == CiState::Failed {
                // Actions gives the job's page without the server's address.
                let page = Url::parse(&self.rest.access().web_url).and_then(|server| server.join(&status.target_url));
                check.summary = match page {
                    Ok(page) if !status.target_url.is_empty() => format!("{}\n\n<{page}>", status.description),
                    _ => status.description,
                };
            }
            check
        };
        Ok(statuses.into_iter().map(to_check).collect())
    }

    /// Gitea 1.25 lists runs to the repository's owners only, and older servers to nobody. A check then has no log.
    fn failed_jobs(&self, repo: &RepoRef, head: &str) -> Vec<ActionsItem> {
        let list = |route: String| self.rest.get::<ActionsList>("CI", &repo_route(repo, &route)).unwrap_or_default();
        let runs = list(format!("/actions/runs?head_sha={head}&limit=50")).workflow_runs;
        runs.iter()
            .flat_map(|run| list(format!("/actions/runs/{}/jobs?status=failure&limit=50", run.id)).jobs)
            .collect()
    }

    pub(super) fn log_of(&self, repo: &RepoRef, job: JobId) -> Result<String, Failure> {
        let mut tail = LogTail::default();
        let route = repo_route(repo, &format!("/actions/jobs/{job}/logs"));
        self.rest.download("the job's log", &route, |piece| tail.push(piece))?;
        Ok(tail.into_text())
    }
}
