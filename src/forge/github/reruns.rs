//! Starting failed jobs of GitHub Actions again. Another service's checks can be restarted only by that service.

use std::collections::HashSet;

use reqwest::Method;
use serde::Deserialize;
use serde_json::json;

use super::client::Client;
use crate::forge::failure::Failure;
use crate::git::PullRef;
use crate::review::CommitId;

#[derive(Deserialize)]
pub(super) struct WorkflowRun {
    id: u64,
    name: Option<String>,
    workflow_id: u64,
    event: String,
    pub conclusion: Option<String>,
}

impl WorkflowRun {
    pub fn name(&self) -> String {
        self.name.clone().unwrap_or_else(|| format!("run {}", self.id))
    }
}

impl Client {
    /// The newest run of each workflow for `head`.
    pub(super) async fn workflow_runs(&self, pull: &PullRef, head: &str) -> Result<Vec<WorkflowRun>, Failure> {
        let route = format!("/repos/{}/actions/runs?head_sha={head}", pull.repo);
        let mut newest_first: Vec<WorkflowRun> = self.all_pages_at("CI", &route, "/workflow_runs").await?;
        let mut seen = HashSet::new();
        newest_first.retain(|run| seen.insert((run.workflow_id, run.event.clone())));
        Ok(newest_first)
    }

    pub async fn rerun_failed_checks(&self, pull: &PullRef, head: &CommitId) -> Result<Vec<String>, Failure> {
        let mut restarted: Vec<String> = Vec::new();
        for run in self.workflow_runs(pull, head).await? {
            // Not `action_required`: letting a stranger's workflow run is another decision.
            if !matches!(run.conclusion.as_deref(), Some("failure" | "timed_out" | "cancelled")) {
                continue;
            }
            let route = format!("/repos/{}/actions/runs/{}/rerun-failed-jobs", pull.repo, run.id);
            if let Err(mut failure) = self.write(Method::POST, "CI", &route, json!({})).await {
                if !restarted.is_empty() {
                    failure.error.cause = format!("started {}, but {}", restarted.join(", "), failure.error.cause);
                }
                return Err(failure);
            }
            restarted.push(run.name());
        }
        Ok(restarted)
    }
}
