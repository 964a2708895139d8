//! Lists of open pull requests, each with its size and CI in the same request.

use serde_json::{Value, json};

use super::client::Client;
use super::wire::DELETED_ACCOUNT;
use crate::forge::failure::Failure;
use crate::forge::types::PullSummary;
use crate::git::{PullRef, RepoRef};
use crate::redact;
use crate::review::CiState;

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

fn summary(host: &str, node: &Value) -> Option<PullSummary> {
    let path = node["repository"]["nameWithOwner"].as_str()?;
    let ci = node["commits"]["nodes"][0]["commit"]["statusCheckRollup"]["state"].as_str().map(|state| match state {
        "SUCCESS" => CiState::Passed,
        "PENDING" | "EXPECTED" => CiState::Pending,
        _ => CiState::Failed,
    });
    Some(PullSummary {
        pull: PullRef { repo: RepoRef::new(host, path)?, number: node["number"].as_u64()? },
        title: redact::mask(node["title"].as_str()?).into_owned(),
        author: node["author"]["login"].as_str().unwrap_or(DELETED_ACCOUNT).to_owned(),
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
    /// The most recently updated first, and about `max` of them if there are more.
    pub async fn open_pulls(&self, qualifier: &str, max: usize) -> Result<Vec<PullSummary>, Failure> {
        let query = json!({ "query": format!("is:pr is:open archived:false sort:updated-desc {qualifier}") });
        let nodes: Vec<Value> =
            self.graphql_pages("the search for pull requests", SEARCH, query, "/search", max).await?;
        Ok(nodes.iter().filter_map(|node| summary(&self.access().host, node)).collect())
    }
}
