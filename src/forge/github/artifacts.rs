//! Files that a workflow run has uploaded.

use std::io::{Cursor, Read};

use serde::Deserialize;

use super::client::Client;
use crate::error::{Context, Error, Result};
use crate::forge::types::Artifact;
use crate::git::RepoRef;

const MAX_BYTES: u64 = 32 << 20;
const RETRY_HINT: &str = "Run the workflow again, or the review here.";

#[derive(Deserialize)]
struct Listing {
    artifacts: Vec<ListedArtifact>,
}

#[derive(Deserialize)]
struct ListedArtifact {
    id: u64,
    size_in_bytes: u64,
    expired: bool,
    workflow_run: Option<Run>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Run {
    id: u64,
    head_sha: String,
    repository_id: u64,
    head_repository_id: Option<u64>,
}

impl Client {
    /// The newest artifact of this name from a run on `head`.
    pub async fn artifact(&self, repo: &RepoRef, name: &str, head: &str) -> Result<Option<Artifact>> {
        const SUBJECT: &str = "the workflow's review";
        // Downloading needs a token, even from a public repository.
        if self.access().token.is_none() {
            return Ok(None);
        }
        let route = format!("/repos/{repo}/actions/artifacts");
        let Listing { artifacts } = self.get(SUBJECT, &format!("{route}?name={name}&per_page=100")).await?;
        let usable = artifacts.iter().filter(|artifact| !artifact.expired);
        let runs = usable.filter_map(|artifact| {
            Some((artifact, artifact.workflow_run.as_ref().filter(|run| run.head_sha == head)?))
        });
        let is_own = |run: &Run| run.head_repository_id == Some(run.repository_id);
        let Some((artifact, run)) = runs.max_by_key(|(artifact, run)| (is_own(run), artifact.id)) else {
            return Ok(None);
        };
        let too_large = || Error::new(format!("{SUBJECT} is over {} MiB", MAX_BYTES >> 20), RETRY_HINT);
        if artifact.size_in_bytes > MAX_BYTES {
            return Err(too_large());
        }
        let mut archive = Vec::new();
        let route = format!("{route}/{}/zip", artifact.id);
        self.download(SUBJECT, &route, |piece| archive.extend_from_slice(piece)).await?;
        let mut content = Vec::new();
        let mut unpack = || {
            let mut archive = zip::ZipArchive::new(Cursor::new(&archive))?;
            Ok::<_, zip::result::ZipError>(archive.by_index(0)?.take(MAX_BYTES + 1).read_to_end(&mut content)?)
        };
        if unpack().context(format_args!("cannot unpack {SUBJECT}"), RETRY_HINT)? as u64 > MAX_BYTES {
            return Err(too_large());
        }
        Ok(Some(Artifact { run: run.id, is_from_a_fork: !is_own(run), content }))
    }
}
