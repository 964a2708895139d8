//! The log of a job of GitHub Actions.

use std::sync::LazyLock;

use http_body_util::BodyExt;
use regex::Regex;

use super::client::Client;
use crate::forge::failure::Failure;
use crate::forge::logs::LogTail;
use crate::git::RepoRef;
use crate::review::JobId;
use crate::text::pattern;

static TIMESTAMP: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^\x{feff}?[0-9-]{10}T[0-9:.]+Z ?"));

/// What follows the last error is only the runner cleaning up.
fn up_to_last_error(log: &str) -> &str {
    let Some(start) = log.rfind("##[error]") else { return log };
    log[start..].find('\n').map_or(log, |length| &log[..start + length])
}

impl Client {
    pub async fn job_log(&self, repo: &RepoRef, job: JobId) -> Result<String, Failure> {
        let download = async {
            let response = self.rest._get(format!("/repos/{repo}/actions/jobs/{job}/logs")).await?;
            let mut body = octocrab::map_github_error(response).await?.into_body();
            let mut tail = LogTail::default();
            while let Some(frame) = body.frame().await {
                if let Some(chunk) = frame?.data_ref() {
                    tail.push(chunk);
                }
            }
            Ok(tail.into_text())
        };
        let log = self.send_once("the job's log", download).await.map_err(|mut failure| {
            failure.error.hint +=
                " GitHub keeps logs for a limited time, and a token needs \"Actions: read\" for them.";
            failure
        })?;
        Ok(TIMESTAMP.replace_all(up_to_last_error(&log), "").into_owned())
    }
}
