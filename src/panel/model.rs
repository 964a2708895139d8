//! A source of replies, and the conversation in the form that all sources share.

use std::sync::Arc;

use genai::chat::{ChatMessage, MessageContent};
use serde::{Deserialize, Serialize};

use super::api::Api;
use super::{Recording, Role, Stop};
use crate::config::ModelConfig;
use crate::environment::Environment;
use crate::error::Result;
use crate::review::Usage;

#[derive(Clone)]
pub enum Model {
    Api(Arc<Api>),
    Recorded(Arc<Recording>),
}

/// Everything said so far. What all seats share comes first, so that providers can cache it.
#[derive(Serialize)]
pub struct Transcript<'a> {
    pub system: &'a str,
    pub shared: &'a str,
    pub own: &'a str,
    pub turns: Vec<ChatMessage>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Reply {
    /// Kept whole, because reasoning blocks must be sent back unchanged.
    pub content: MessageContent,
    /// Why it ended early, if it did.
    pub cut_off: Option<String>,
    pub usage: Usage,
}

impl Model {
    pub fn connect(config: &ModelConfig, environment: &Environment) -> Result<Self> {
        Api::new(config, environment).map(|api| Self::Api(Arc::new(api)))
    }

    /// Tells one model from another in the keys of stored turns.
    pub fn identity(&self) -> String {
        match self {
            Self::Api(api) => format!("{} {} {}", api.config.provider, api.config.base_url, api.config.model),
            Self::Recorded(_) => "recorded".to_owned(),
        }
    }

    /// How much diff one conversation may open with: at three bytes a token, a third of the window.
    /// The rest is for instructions, tool results and replies.
    pub fn batch_bytes(&self) -> usize {
        match self {
            Self::Api(api) => api.config.context_tokens,
            Self::Recorded(_) => usize::MAX,
        }
    }

    pub(super) async fn reply(&self, role: Role, transcript: &Transcript<'_>) -> Result<Reply, Stop> {
        match self {
            Self::Api(api) => api.reply(transcript).await,
            Self::Recorded(recording) => recording.reply(role, transcript).await,
        }
    }
}
