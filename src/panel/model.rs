//! A source of replies, and the conversation in the form that all sources share.

use std::sync::Arc;
use std::time::Duration;

use genai::adapter::AdapterKind;
use genai::chat::{ChatMessage, MessageContent};
use serde::{Deserialize, Serialize};

use super::api::Api;
use super::{Recording, Role, Stop};
use crate::config::{ModelConfig, Provider};
use crate::environment::Environment;
use crate::error::Result;
use crate::review::Usage;

#[derive(Clone)]
pub enum Model {
    Api(Arc<Api>),
    /// Claude Code or Codex, which run the loop themselves.
    Program(Arc<ModelConfig>),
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
        let adapter = match config.provider {
            Provider::Anthropic => Some(AdapterKind::Anthropic),
            // OpenAI's reasoning models take tools on the Responses API only.
            Provider::OpenAi => Some(AdapterKind::OpenAIResp),
            Provider::Gemini => Some(AdapterKind::Gemini),
            Provider::Ollama => Some(AdapterKind::Ollama),
            Provider::OpenAiCompatible => Some(AdapterKind::OpenAI),
            Provider::ClaudeCode | Provider::Codex => None,
        };
        Ok(match adapter.zip(config.base_url.clone()) {
            Some((adapter, base_url)) => Self::Api(Arc::new(Api::new(config, adapter, base_url, environment)?)),
            None => Self::Program(Arc::new(config.clone())),
        })
    }

    fn config(&self) -> Option<&ModelConfig> {
        match self {
            Self::Api(api) => Some(&api.config),
            Self::Program(config) => Some(config),
            Self::Recorded(_) => None,
        }
    }

    /// Tells one model from another in the keys of stored turns.
    pub fn identity(&self) -> String {
        self.config().map(ModelConfig::destination).unwrap_or_default()
    }

    /// How much diff one conversation may open with: at three bytes a token, a third of the window.
    /// The rest is for instructions, tool results and replies.
    pub fn batch_bytes(&self) -> usize {
        self.config().map_or(usize::MAX, |config| config.context_tokens)
    }

    /// Anthropic can serve a prompt from its cache only once the first reply to it has begun.
    pub fn head_start(&self) -> Duration {
        Duration::from_secs(if matches!(self, Self::Api(api) if api.config.provider == Provider::Anthropic) {
            3
        } else {
            0
        })
    }

    pub(super) async fn reply(&self, role: Role, transcript: &Transcript<'_>) -> Result<Reply, Stop> {
        match self {
            Self::Api(api) => api.reply(role, transcript).await,
            Self::Program(_) => unreachable!("a program runs its own loop"),
            Self::Recorded(recording) => recording.reply(role, transcript).await,
        }
    }
}
