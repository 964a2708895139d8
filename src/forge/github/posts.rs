//! Changing what has been published.

use reqwest::Method;
use serde::de::IgnoredAny;
use serde_json::json;

use super::client::Client;
use super::pulls::route;
use crate::forge::failure::Failure;
use crate::git::PullRef;
use crate::review::PostId;

fn route_of(pull: &PullRef, id: PostId) -> String {
    match id {
        PostId::InThread(id) => format!("/repos/{}/pulls/comments/{id}", pull.repo),
        PostId::General(id) => format!("/repos/{}/issues/comments/{id}", pull.repo),
        PostId::Review(id) => route(pull, &format!("/reviews/{id}")),
    }
}

impl Client {
    pub async fn edit_post(&self, pull: &PullRef, id: PostId, body: &str) -> Result<(), Failure> {
        let method = if matches!(id, PostId::Review(_)) { Method::PUT } else { Method::PATCH };
        let _: IgnoredAny = self.send(method, &pull.to_string(), &route_of(pull, id), json!({ "body": body })).await?;
        Ok(())
    }

    pub async fn delete_post(&self, pull: &PullRef, id: PostId) -> Result<(), Failure> {
        self.delete(&pull.to_string(), &route_of(pull, id)).await
    }
}
