//! GitHub's "Viewed" checkboxes, which only GraphQL knows of.

use serde::Deserialize;
use serde_json::json;

use super::client::Client;
use crate::forge::failure::Failure;
use crate::forge::marks::PullMarks;
use crate::git::PullRef;
use crate::review::{CommitId, ForgeMark};

const SUBJECT: &str = "the viewed marks";
const FILES: &str = "query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { files(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { path viewerViewedState }
  } } }
}";
const HEAD: &str = "query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { id headRefOid } }
}";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    path: String,
    viewer_viewed_state: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Head {
    id: String,
    head_ref_oid: CommitId,
}

impl File {
    fn into_mark(self) -> (String, ForgeMark) {
        let mark = match self.viewer_viewed_state.as_str() {
            "VIEWED" => ForgeMark::Viewed,
            "UNVIEWED" => ForgeMark::Unviewed,
            _ => ForgeMark::Lapsed,
        };
        (self.path, mark)
    }
}

impl Client {
    pub async fn viewed_marks(&self, pull: &PullRef) -> Result<PullMarks, Failure> {
        let variables = json!({ "owner": pull.repo.namespace(), "name": pull.repo.name(), "number": pull.number });
        let pointer = "/repository/pullRequest/files";
        let files = self.graphql_pages(SUBJECT, FILES, variables.clone(), pointer, usize::MAX).await?;
        let head: Head = self.graphql(SUBJECT, HEAD, variables, "/repository/pullRequest").await?;
        let files = files.into_iter().map(File::into_mark).collect();
        Ok(PullMarks { key: head.id, head: head.head_ref_oid, files })
    }

    pub async fn set_viewed(&self, pull: &PullMarks, path: &str, is_viewed: bool) -> Result<CommitId, Failure> {
        let name = if is_viewed { "markFileAsViewed" } else { "unmarkFileAsViewed" };
        let mutation = format!(
            "mutation($id: ID!, $path: String!) {{
               {name}(input: {{ pullRequestId: $id, path: $path }}) {{ pullRequest {{ headRefOid }} }}
             }}"
        );
        let variables = json!({ "id": pull.key, "path": path });
        let pointer = format!("/{name}/pullRequest/headRefOid");
        self.graphql(SUBJECT, &mutation, variables, &pointer).await
    }
}
