//! Talking to language models: one kind of conversation, over each vendor's protocol or through an agent program.

mod api;
pub mod program;
mod serving;
mod transcript;

pub use api::{Api, Failure};
pub use serving::ToolServer;
pub use transcript::{End, Reply, Tokens, Tool, ToolCall, ToolResult, Transcript, Turn};

use crate::config::ModelConfig;
use crate::environment::Environment;
use crate::error::{Error, Result};

/// The key that `api_key_env` names, if it names one.
fn api_key(config: &ModelConfig, environment: &Environment) -> Result<Option<String>> {
    let Some(name) = &config.api_key_env else { return Ok(None) };
    match environment.variable(name) {
        Some(key) => Ok(Some(key.to_owned())),
        None => Err(Error::new(
            format!("{name} is not set"),
            "Export your API key under that name, or run `quorate setup`.",
        )),
    }
}
