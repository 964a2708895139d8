//! Lists of open pull requests, each with its size and CI in the same request.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Client, Failure};
use crate::git::{PullRef, RepoRef};
use crate::redact;
use crate::review::{CiState, CommitId};

/// GitHub's ten seconds are not enough for pages of a hundred with their CI.
const SEARCH: &str = "query($query: String!, $after: String) {
  search(type: ISSUE, query: $query, first: 40, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { ... on PullRequest {
      number title isDraft additions deletions changedFiles updatedAt headRefOid
      author { login }
      repository { nameWithOwner }
      commits(last: 1) { nodes { commit { statusCheckRollup { state } } } }
    } }
  }
}";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Listed {
    pub pull: PullRef,
    pub title: String,
    pub author: String,
    pub head: CommitId,
    pub is_draft: bool,
    pub added: u64,
    pub removed: u64,
    pub files: u64,
    pub ci: Option<CiState>,
    pub updated: jiff::Timestamp,
}

fn listed(host: &str, node: &Value) -> Option<Listed> {
    let (owner, name) = node["repository"]["nameWithOwner"].as_str()?.split_once('/')?;
    let ci = node["commits"]["nodes"][0]["commit"]["statusCheckRollup"]["state"].as_str().map(|state| match state {
        "SUCCESS" => CiState::Passed,
        "PENDING" | "EXPECTED" => CiState::Pending,
        _ => CiState::Failed,
    });
    Some(Listed {
        pull: PullRef { repo: RepoRef::new(host, owner, name)?, number: node["number"].as_u64()? },
        title: redact::mask(node["title"].as_str()?).into_owned(),
        author: node["author"]["login"].as_str().unwrap_or(super::types::DELETED_ACCOUNT).to_owned(),
        head: node["headRefOid"].as_str()?.into(),
        is_draft: node["isDraft"] == true,
        added: node["additions"].as_u64()?,
        removed: node["deletions"].as_u64()?,
        files: node["changedFiles"].as_u64()?,
        ci,
        updated: node["updatedAt"].as_str()?.parse().ok()?,
    })
}

impl Client {
    /// The most recently updated first, and about `most` of them if there are more.
    pub async fn open_pulls(&self, qualifier: &str, most: usize) -> Result<Vec<Listed>, Failure> {
        let query = json!({ "query": format!("is:pr is:open archived:false sort:updated-desc {qualifier}") });
        let nodes: Vec<Value> =
            self.graphql_pages("the search for pull requests", SEARCH, query, "/search", most).await?;
        Ok(nodes.iter().filter_map(|node| listed(&self.access().host, node)).collect())
    }
}
