//! What can go wrong with a request, and how to say it.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use reqwest::header::HeaderMap;
use serde_json::Value;
use url::Url;

use super::json;
use crate::config::ModelConfig;
use crate::error::{Error, root_cause};
use crate::text::{pattern, prefix};

/// How the vendors say that a prompt does not fit.
static TOO_LONG: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)context[ _](length|window|size)|prompt (is )?too long|input token count.*exceeds|input length exceeds",
    )
});

static PAGE_TITLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?is)<title>(.*?)</title>"));

#[derive(Debug)]
pub enum Problem {
    Unreachable(String),
    /// The connection failed part of the way.
    Broken(String),
    TimedOut(Duration),
    Refused(Box<Refusal>),
    NotAModel,
    TooLarge,
    /// The server answered after reading only this much of the prompt.
    Truncated {
        tokens: u64,
    },
}

/// An error that the server itself reports.
#[derive(Debug)]
pub struct Refusal {
    pub status: u16,
    pub headers: HeaderMap,
    pub message: String,
    /// The vendor's error object.
    pub error: Value,
}

impl Refusal {
    pub fn is_too_long(&self) -> bool {
        self.status != 429 && TOO_LONG.is_match(&self.message)
    }

    pub fn is_out_of_credit(&self) -> bool {
        self.status == 402 || self.error["code"] == "insufficient_quota"
    }
}

impl From<reqwest::Error> for Problem {
    fn from(error: reqwest::Error) -> Self {
        let cause = root_cause(&error);
        if error.is_connect() || error.is_builder() { Self::Unreachable(cause) } else { Self::Broken(cause) }
    }
}

impl Problem {
    pub fn from_response(status: u16, headers: HeaderMap, body: &[u8]) -> Self {
        let parsed: Value = serde_json::from_slice(body).unwrap_or_default();
        let error = error_in(&parsed).unwrap_or(&parsed).clone();
        let text = String::from_utf8_lossy(body);
        // A proxy or a firewall answers with a whole page.
        let title = PAGE_TITLE.captures(&text).map(|found| found.extract::<1>().1[0]);
        let message = message_of(&error).or(title).unwrap_or(&text).to_owned();
        Self::Refused(Box::new(Refusal { status, headers, message, error }))
    }

    /// The error in a body or event of a response whose status was a success, with the status that it stands for.
    pub fn inside(value: &Value) -> Option<Self> {
        let error = error_in(value)?.clone();
        let kind = format!("{} {}", json::text(&error["type"]), json::text(&error["code"]));
        let status = match error["code"].as_u64().and_then(|code| u16::try_from(code).ok()) {
            Some(status @ 400..600) => status,
            _ if kind.contains("rate_limit") => 429,
            _ if kind.contains("overloaded") => 529,
            _ if kind.contains("invalid") => 400,
            _ => 500,
        };
        let message = message_of(&error).map_or_else(|| error.to_string(), str::to_owned);
        Some(Self::Refused(Box::new(Refusal { status, headers: HeaderMap::new(), message, error })))
    }

    /// What the server found wrong with the request itself.
    pub fn complaint(&self) -> Option<&str> {
        match self {
            Self::Refused(refusal) if matches!(refusal.status, 400 | 422) => Some(&refusal.message),
            _ => None,
        }
    }

    /// `key` is taken out of whatever the server said.
    pub fn explain(&self, config: &ModelConfig, base_url: &Url, key: Option<&str>) -> Failure {
        let server = base_url.origin().ascii_serialization();
        let mut cause = match self {
            Self::Unreachable(cause) => format!("cannot reach the model at {server}: {cause}"),
            Self::Broken(cause) => format!("lost the connection to the model at {server}: {cause}"),
            Self::TimedOut(timeout) => format!("the model gave no answer in {} s", timeout.as_secs()),
            Self::Refused(refusal) => format!("{server} answered {}: {}", refusal.status, refusal.message),
            Self::NotAModel | Self::TooLarge => format!("{server} gave an answer that is not a model's"),
            Self::Truncated { tokens } => {
                format!("the server read only {tokens} tokens of the prompt and dropped the rest")
            }
        };
        if let Some(key) = key {
            cause = cause.replace(key, "[key]");
        }
        let cause = cause.split_whitespace().collect::<Vec<_>>().join(" ");
        let error = Error::new(prefix(&cause, 400), self.hint(config));
        if self.is_too_long() { Failure::TooLong(error) } else { Failure::Other(error) }
    }

    fn is_too_long(&self) -> bool {
        match self {
            Self::Refused(refusal) => refusal.is_too_long(),
            other => matches!(other, Self::Truncated { .. }),
        }
    }

    fn hint(&self, config: &ModelConfig) -> String {
        const LATER: &str = "Try again later; finished turns are kept.";
        let step = match self {
            _ if self.is_too_long() => "Set `context_tokens` to the model's real window, or give it a larger one.",
            Self::Unreachable(_) => "Start the server or correct `base_url`, then try again.",
            Self::Broken(_) => LATER,
            Self::TimedOut(_) => "Try again, or raise `timeout_seconds`.",
            Self::Refused(refusal) => match (refusal.status, &config.api_key_env) {
                _ if refusal.is_out_of_credit() => "Add credit to your account with the provider.",
                (400, Some(name)) if refusal.message.contains("API key") => return format!("Check the key in {name}."),
                (404 | 405, _) if refusal.error.is_null() => {
                    let example = config.provider.default_url().unwrap_or("http://127.0.0.1:8080/v1");
                    return format!("Check the path in `base_url`: for this provider it ends as in {example}");
                }
                (400, _) if refusal.message.contains("max_") => {
                    "Check `max_output_tokens`, `context_tokens` and `model`."
                }
                (401 | 403, Some(name)) => return format!("Check the key in {name}."),
                (401 | 403, None) => "Name the variable that holds your key in `api_key_env`.",
                (429 | 500.., _) => LATER,
                _ if config.effort.is_some() => "Check `model`, `effort` and `base_url`, or run `quorate setup`.",
                _ => "Check `model`, `base_url` and `context_tokens`, or run `quorate setup`.",
            },
            _ => "Check `provider` and `base_url`.",
        };
        step.to_owned()
    }
}

fn error_in(value: &Value) -> Option<&Value> {
    let places = ["/error", "/0/error", "/response/error", "/choices/0/error"];
    let mut found = places.iter().filter_map(|place| value.pointer(place));
    let error = found.find(|error| error.is_object() || !json::text(error).is_empty());
    error.or((value["type"] == "error").then_some(value))
}

fn message_of(error: &Value) -> Option<&str> {
    // OpenRouter's own message says only that the provider behind it failed.
    error["metadata"]["raw"].as_str().or(error["message"].as_str()).or(error.as_str())
}

#[derive(Debug)]
pub enum Failure {
    /// The conversation does not fit the model's window.
    TooLong(Error),
    Other(Error),
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        let (Failure::TooLong(error) | Failure::Other(error)) = failure;
        error
    }
}
