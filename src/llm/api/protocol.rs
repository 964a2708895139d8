//! What differs from one model API to another.

use reqwest::RequestBuilder;
use serde_json::Value;

use super::dialect::Dialect;
use super::json;
use super::problem::Problem;
use crate::config::ModelConfig;
use crate::error::Result;
use crate::llm::{Reply, Transcript};

/// One vendor's wire format.
pub(super) trait Protocol: Sync {
    /// Where requests go, below the base address.
    fn chat_path(&self, model: &str) -> String;

    /// Where the models are listed, below the base address.
    fn models_path(&self) -> &'static str {
        "models"
    }

    fn model_names<'a>(&self, list: &'a Value) -> Vec<&'a str> {
        json::items(&list["data"]).iter().filter_map(|model| model["id"].as_str()).collect()
    }

    fn with_headers(&self, request: RequestBuilder, key: Option<&str>) -> RequestBuilder {
        match key {
            Some(key) => request.bearer_auth(key),
            None => request,
        }
    }

    fn request(&self, config: &ModelConfig, dialect: &Dialect, transcript: &Transcript) -> Value;

    /// Adds one event of a stream to `body`, which grows into what the server would have sent without streaming.
    /// Returns whether the event says that the reply has ended.
    fn add_event(&self, body: &mut Value, event: Value) -> bool;

    fn read(&self, body: Value) -> Result<Reply, Problem>;
}
