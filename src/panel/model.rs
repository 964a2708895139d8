//! Whoever answers in a conversation: a model behind an API, an agent program or a recording.

use std::sync::Arc;

use super::{Recording, Role, Stop};
use crate::config::ModelConfig;
use crate::environment::Environment;
use crate::error::Result;
use crate::llm::program::Program;
use crate::llm::{Api, Failure, Reply, Tokens, Transcript};
use crate::review::Usage;

/// What writing a token to the cache costs, as a multiple of the price of input.
const CACHE_WRITE_PRICE: f64 = 1.25;

#[derive(Clone)]
pub enum Model {
    Api(Arc<Api>),
    /// Claude Code or Codex, which run the loop themselves.
    Program(Arc<Program>),
    Recorded(Arc<Recording>),
}

impl Model {
    pub fn connect(config: &ModelConfig, environment: &Environment) -> Result<Self> {
        if config.provider.is_a_program() {
            Ok(Self::Program(Arc::new(Program::new(config, environment)?)))
        } else {
            Ok(Self::Api(Arc::new(Api::new(config, environment)?)))
        }
    }

    fn config(&self) -> Option<&ModelConfig> {
        match self {
            Self::Api(api) => Some(&api.config),
            Self::Program(program) => Some(&program.config),
            Self::Recorded(_) => None,
        }
    }

    /// Tells one model from another in the keys of stored turns.
    pub fn identity(&self) -> String {
        let Some(config) = self.config() else { return String::new() };
        match config.effort {
            Some(effort) => format!("{} with {effort} effort", config.destination()),
            None => config.destination(),
        }
    }

    /// How much diff one conversation may open with: at three bytes a token, a third of the window.
    /// The rest is for instructions, tool results and replies.
    pub fn batch_bytes(&self) -> usize {
        self.config().map_or(usize::MAX, |config| config.context_tokens)
    }

    pub(super) fn usage(&self, tokens: Tokens) -> Usage {
        self.config().map(|config| usage(config, tokens)).unwrap_or_default()
    }

    pub(super) async fn reply(&self, role: Role, transcript: &Transcript<'_>) -> Result<Reply, Stop> {
        match self {
            Self::Api(api) => api.reply(transcript).await.map_err(|failure| match failure {
                Failure::TooLong(error) => Stop::Incomplete(error),
                Failure::Other(error) => Stop::Failed(error),
            }),
            Self::Program(_) => unreachable!("a program runs its own loop"),
            Self::Recorded(recording) => recording.reply(role, transcript).await,
        }
    }
}

pub(super) fn usage(config: &ModelConfig, tokens: Tokens) -> Usage {
    let uncached = tokens.input.saturating_sub(tokens.cache_read + tokens.cache_write);
    let cost = config.prices.map_or(0.0, |prices| {
        (uncached as f64 + tokens.cache_write as f64 * CACHE_WRITE_PRICE) * prices.input
            + tokens.cache_read as f64 * prices.cached_input.unwrap_or(prices.input)
            + tokens.output as f64 * prices.output
    });
    Usage {
        input_tokens: tokens.input,
        output_tokens: tokens.output,
        micro_cost: cost.round() as u64,
        cache_read_tokens: tokens.cache_read,
        cache_write_tokens: tokens.cache_write,
    }
}
