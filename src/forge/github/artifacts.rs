//! Files that a workflow run has uploaded.

use std::io::{Cursor, Read};

use serde::Deserialize;

use super::Client;
use crate::error::{Context, Error, Result};
use crate::git::RepoRef;

const LARGEST: u64 = 32 << 20;
const RUN_IT_HERE: &str = "Run the workflow again, or the review here.";

#[derive(Deserialize)]
struct Listing {
    artifacts: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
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

pub struct Artifact {
    pub run: u64,
    /// Its workflow may then have been written by anybody.
    pub is_from_a_fork: bool,
    /// Of its first file.
    pub content: Vec<u8>,
}

impl Client {
    /// The newest artifact of this name from a run on `head`.
    pub async fn artifact(&self, repo: &RepoRef, name: &str, head: &str) -> Result<Option<Artifact>> {
        const SUBJECT: &str = "the workflow's review";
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
        let too_large = || Error::new(format!("{SUBJECT} is over {} MiB", LARGEST >> 20), RUN_IT_HERE);
        if artifact.size_in_bytes > LARGEST {
            return Err(too_large());
        }
        let download = async {
            let response =
                octocrab::map_github_error(self.rest._get(format!("{route}/{}/zip", artifact.id)).await?).await?;
            Ok(http_body_util::BodyExt::collect(response.into_body()).await?.to_bytes())
        };
        let (archive, mut content) = (self.once(SUBJECT, download).await?, Vec::new());
        let mut unpack = || {
            let mut archive = zip::ZipArchive::new(Cursor::new(&archive))?;
            Ok::<_, zip::result::ZipError>(archive.by_index(0)?.take(LARGEST + 1).read_to_end(&mut content)?)
        };
        if unpack().context(format_args!("cannot unpack {SUBJECT}"), RUN_IT_HERE)? as u64 > LARGEST {
            return Err(too_large());
        }
        Ok(Some(Artifact { run: run.id, is_from_a_fork: !is_own(run), content }))
    }
}
