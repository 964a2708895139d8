//! CI: a merge request's pipeline, its jobs and their logs.

use std::sync::LazyLock;

use regex::Regex;
use reqwest::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::client::{Client, both, project_route};
use super::wire::{MergeRequest, Pipeline};
use crate::forge::failure::{Failure, FailureKind};
use crate::forge::logs::LogTail;
use crate::git::{PullRef, RepoRef};
use crate::review::{CiCheck, CiState, JobId};
use crate::text::pattern;

/// What the web page folds a log by.
static SECTION_MARK: LazyLock<Regex> = LazyLock::new(|| pattern(r"section_(?:start|end):\d+:[^\r\n]*\r"));

/// A job, or the trigger of another pipeline.
#[derive(Deserialize)]
struct Job {
    id: JobId,
    name: String,
    status: String,
    #[serde(default)]
    allow_failure: bool,
    failure_reason: Option<String>,
}

/// Of a job or a pipeline, as REST or GraphQL writes it.
pub fn ci_state(status: &str) -> CiState {
    match status.to_ascii_lowercase().as_str() {
        "success" | "skipped" => CiState::Passed,
        "failed" | "canceled" | "canceling" => CiState::Failed,
        _ => CiState::Pending,
    }
}

impl Job {
    fn into_check(self, has_log: bool) -> CiCheck {
        let mut check = CiCheck::new(self.name, ci_state(&self.status));
        match check.state {
            CiState::Failed if self.allow_failure => {
                check.name.push_str(" (failed, but may)");
                check.state = CiState::Passed;
            }
            CiState::Failed => {
                check.summary = self.failure_reason.unwrap_or(self.status).replace('_', " ");
                check.job = has_log.then_some(self.id);
            }
            // Nothing waits for an optional job that is started by hand.
            CiState::Pending if self.allow_failure && self.status == "manual" => {
                check.name.push_str(" (optional, not run)");
                check.state = CiState::Passed;
            }
            CiState::Pending | CiState::Passed => {}
        }
        check
    }
}

/// A fork's pipeline can be in the fork.
fn pipeline_route(pipeline: &Pipeline, rest: &str) -> String {
    format!("/projects/{}/pipelines/{}{rest}", pipeline.project_id, pipeline.id)
}

impl Client {
    fn pipeline(&self, pull: &PullRef, request: &MergeRequest, head: &str) -> Result<Option<Pipeline>, Failure> {
        let is_current = request.sha.as_ref().is_some_and(|sha| *sha == head);
        if !is_current {
            let newest_first: Vec<Pipeline> = self.get(pull, "/pipelines")?;
            return Ok(newest_first.into_iter().find(|pipeline| pipeline.sha == head));
        }
        // A pipeline for the merged result has a commit of its own. Any other's is of an earlier push.
        let is_of_head = |pipeline: &Pipeline| {
            let own_ref = pipeline.branch.strip_prefix("refs/merge-requests/");
            pipeline.sha == head || own_ref.is_some_and(|name| !name.ends_with("/head"))
        };
        Ok(request.head_pipeline.clone().filter(is_of_head))
    }

    fn jobs(&self, pipeline: &Pipeline, kind: &str) -> Result<Vec<Job>, Failure> {
        Ok(self.rest.all_pages("CI", &pipeline_route(pipeline, kind))?)
    }

    /// The failed ones first.
    pub fn checks(&self, pull: &PullRef, request: &MergeRequest, head: &str) -> Result<Vec<CiCheck>, Failure> {
        let Some(pipeline) = self.pipeline(pull, request, head)? else { return Ok(Vec::new()) };
        let (jobs, triggers) = match both(|| self.jobs(&pipeline, "/jobs"), || self.jobs(&pipeline, "/bridges")) {
            // A project can show how its pipelines stand, and hide their jobs.
            Err(failure) if failure.kind != FailureKind::Unknown => Default::default(),
            lists => lists?,
        };
        let has_logs = pipeline.project_id == request.target_project_id;
        let mut checks: Vec<CiCheck> = jobs.into_iter().map(|job| job.into_check(has_logs)).collect();
        checks.extend(triggers.into_iter().map(|trigger| trigger.into_check(false)));
        // No job shows a broken CI file, or another service's status.
        let state = ci_state(&pipeline.status);
        if checks.iter().all(|check| check.state < state) {
            checks.push(CiCheck::new(format!("pipeline {}", pipeline.id), state));
        }
        checks.sort_by_key(|check| std::cmp::Reverse(check.state));
        Ok(checks)
    }

    pub fn job_log(&self, repo: &RepoRef, job: JobId) -> Result<String, Failure> {
        let mut tail = LogTail::default();
        let route = format!("{}/jobs/{job}/trace", project_route(repo));
        self.rest.download("the job's log", &route, |bytes| tail.push(bytes))?;
        Ok(SECTION_MARK.replace_all(&tail.into_text(), "").into_owned())
    }

    pub fn rerun_failed_checks(&self, pull: &PullRef, head: &str) -> Result<Vec<String>, Failure> {
        let (request, _) = self.merge_request(pull)?;
        let Some(pipeline) = self.pipeline(pull, &request, head)? else { return Ok(Vec::new()) };
        let failed = self.jobs(&pipeline, "/jobs")?.into_iter().filter(|job| ci_state(&job.status) == CiState::Failed);
        let names: Vec<String> = failed.map(|job| job.name).collect();
        if !names.is_empty() {
            self.rest.send::<IgnoredAny>(Method::POST, "CI", &pipeline_route(&pipeline, "/retry"), &Value::Null)?;
        }
        Ok(names)
    }
}
