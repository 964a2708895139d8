//! The log of a job of GitHub Actions.

use std::sync::LazyLock;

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
        let route = format!("/repos/{repo}/actions/jobs/{job}/logs");
        let mut tail = LogTail::default();
        self.download("the job's log", &route, |piece| tail.push(piece)).await.map_err(|mut failure| {
            failure.error.hint +=
                " GitHub keeps logs for a limited time, and a token needs \"Actions: read\" for them.";
            failure
        })?;
        Ok(TIMESTAMP.replace_all(up_to_last_error(&tail.into_text()), "").into_owned())
    }
}
