//! Starting failed jobs of GitHub Actions again. Another service's checks can be restarted only by that service.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::json;

use super::client::Client;
use crate::forge::failure::Failure;
use crate::git::PullRef;
use crate::review::CommitId;

#[derive(Deserialize)]
struct WorkflowRun {
    id: u64,
    name: Option<String>,
    workflow_id: u64,
    event: String,
    conclusion: Option<String>,
}

impl Client {
    pub async fn rerun_failed_checks(&self, pull: &PullRef, head: &CommitId) -> Result<Vec<String>, Failure> {
        let route = format!("/repos/{}/actions/runs", pull.repo);
        let runs: Vec<WorkflowRun> = self.all_pages("CI", &format!("{route}?head_sha={head}")).await?;
        let mut seen = HashSet::new();
        let mut restarted: Vec<String> = Vec::new();
        // Newest first, and only a workflow's newest run counts.
        for run in runs {
            let is_newest = seen.insert((run.workflow_id, run.event));
            // Not `action_required`: letting a stranger's workflow run is another decision.
            if !is_newest || !matches!(run.conclusion.as_deref(), Some("failure" | "timed_out" | "cancelled")) {
                continue;
            }
            let request = async {
                let route = format!("{route}/{}/rerun-failed-jobs", run.id);
                octocrab::map_github_error(self.rest._post(route, Some(&json!({}))).await?).await
            };
            if let Err(mut failure) = self.send_once("CI", request).await {
                if !restarted.is_empty() {
                    failure.error.cause = format!("started {}, but {}", restarted.join(", "), failure.error.cause);
                }
                return Err(failure);
            }
            restarted.push(run.name.unwrap_or_else(|| format!("run {}", run.id)));
        }
        Ok(restarted)
    }
}
