//! Which model answers, and where it is.

use serde::{Deserialize, Serialize};
use url::Url;

use crate::review::{Seat, parse_leniently};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum ModelSlot {
    Default,
    Cheap,
    Mid,
    Top,
    Engineer,
    Qa,
    Architect,
    Security,
    Performance,
    Lead,
}

parse_leniently!(ModelSlot, "model slot");

impl From<Seat> for ModelSlot {
    fn from(seat: Seat) -> Self {
        match seat {
            Seat::Engineer => Self::Engineer,
            Seat::Qa => Self::Qa,
            Seat::Architect => Self::Architect,
            Seat::Security => Self::Security,
            Seat::Performance => Self::Performance,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Provider {
    Anthropic,
    OpenAi,
    Gemini,
    Ollama,
    #[serde(rename = "openai-compatible")]
    #[strum(serialize = "openai-compatible")]
    OpenAiCompatible,
    #[serde(rename = "claude-code")]
    #[strum(serialize = "claude-code")]
    ClaudeCode,
    Codex,
}

parse_leniently!(Provider, "provider");

impl Provider {
    /// Whether it is an agent on the user's machine, with a login of its own.
    pub fn is_a_program(self) -> bool {
        matches!(self, Self::ClaudeCode | Self::Codex)
    }

    pub fn default_url(self) -> Option<&'static str> {
        match self {
            Self::Anthropic => Some("https://api.anthropic.com/v1/"),
            Self::OpenAi => Some("https://api.openai.com/v1/"),
            Self::Gemini => Some("https://generativelanguage.googleapis.com/v1beta/"),
            Self::Ollama => Some("http://localhost:11434/"),
            Self::OpenAiCompatible | Self::ClaudeCode | Self::Codex => None,
        }
    }

    /// A compatible server gets no key unless one is named, so that OpenAI's never goes to somebody else.
    pub fn default_key_env(self) -> Option<&'static str> {
        match self {
            Self::Anthropic => Some("ANTHROPIC_API_KEY"),
            Self::OpenAi => Some("OPENAI_API_KEY"),
            Self::Gemini => Some("GEMINI_API_KEY"),
            Self::Ollama | Self::OpenAiCompatible | Self::ClaudeCode | Self::Codex => None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum ReasoningEffort {
    None,
    Minimal,
    Low,
    Medium,
    High,
    #[serde(rename = "xhigh")]
    #[strum(serialize = "xhigh")]
    ExtraHigh,
    Max,
}

parse_leniently!(ReasoningEffort, "effort");

impl ReasoningEffort {
    pub fn is_off(self) -> bool {
        self == Self::None
    }
}

/// Dollars per million tokens.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prices {
    pub input: f64,
    pub cached_input: Option<f64>,
    pub output: f64,
}

impl ModelConfig {
    /// What to start, for a provider that is a program.
    pub fn program(&self) -> &str {
        self.command.as_deref().unwrap_or(if self.provider == Provider::ClaudeCode { "claude" } else { "codex" })
    }

    /// Who gets the code.
    pub fn destination(&self) -> String {
        let model = if self.model.is_empty() { String::new() } else { format!("{} through ", self.model) };
        match &self.base_url {
            // The rest of the address may hold a key.
            Some(url) => format!("{model}{} at {}{}", self.provider, url.origin().ascii_serialization(), url.path()),
            None => format!("{model}{}", self.provider),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(try_from = "Written")]
pub struct ModelConfig {
    pub provider: Provider,
    pub model: String,
    /// Its path ends in a slash. Only a program can do without.
    pub base_url: Option<Url>,
    /// The program's path, if it is not the usual name on PATH.
    pub command: Option<String>,
    pub api_key_env: Option<String>,
    pub context_tokens: usize,
    pub max_output_tokens: u32,
    /// How hard the model thinks. The provider decides if it is left out.
    pub effort: Option<ReasoningEffort>,
    pub timeout_seconds: u64,
    pub prices: Option<Prices>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    provider: Provider,
    #[serde(default)]
    model: String,
    command: Option<String>,
    base_url: Option<String>,
    api_key_env: Option<String>,
    context_tokens: Option<usize>,
    max_output_tokens: Option<u32>,
    effort: Option<ReasoningEffort>,
    timeout_seconds: Option<u64>,
    prices: Option<Prices>,
}

impl TryFrom<Written> for ModelConfig {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        let mut prices = written
            .prices
            .iter()
            .flat_map(|prices| [Some(prices.input), prices.cached_input, Some(prices.output)])
            .flatten();
        if prices.any(|price| !price.is_finite() || price < 0.0) {
            return Err("`prices` are dollars per million tokens, and cannot be negative".into());
        }
        let provider = written.provider;
        let base_url = written.base_url.as_deref().or(provider.default_url()).map(parse_base_url).transpose()?;
        if base_url.is_none() && !provider.is_a_program() {
            return Err("this provider needs a `base_url`".to_owned());
        }
        let api_key_env = written.api_key_env.or(provider.default_key_env().map(str::to_owned));
        if api_key_env.as_ref().is_some_and(|name| !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')) {
            return Err("`api_key_env` must be the name of an environment variable, not the key itself".to_owned());
        }
        if written.model.trim().is_empty() && !provider.is_a_program() {
            return Err("this provider needs a `model`".to_owned());
        }
        let context_tokens =
            written.context_tokens.unwrap_or(if provider == Provider::Ollama { 32_000 } else { 128_000 });
        if context_tokens < 8000 {
            return Err("`context_tokens` must be at least 8000 to hold the instructions and some code".to_owned());
        }
        Ok(Self {
            provider,
            model: written.model.trim().to_owned(),
            base_url,
            command: written.command,
            api_key_env,
            context_tokens,
            max_output_tokens: written.max_output_tokens.unwrap_or((context_tokens / 4).min(32_000) as u32),
            effort: written.effort,
            timeout_seconds: written.timeout_seconds.unwrap_or(600),
            prices: written.prices,
        })
    }
}

fn parse_base_url(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.ok_or("`base_url` must be an http:// or https:// address")?;
    let path = url.path().trim_end_matches('/');
    // People paste the address of the endpoint itself.
    let base =
        ["/chat/completions", "/messages", "/responses", "/api/chat"].iter().find_map(|end| path.strip_suffix(end));
    url.set_path(&format!("{}/", base.unwrap_or(path)));
    Ok(url)
}
