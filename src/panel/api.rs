//! Models behind an HTTP API, through genai.

use std::time::Duration;

use genai::adapter::AdapterKind;
use genai::chat::{
    CacheControl, ChatMessage, ChatOptions, ChatRequest, ChatResponse, MessageContent, StopReason, Tool,
};
use genai::resolver::{AuthData, Endpoint};
use genai::{Client, ModelIden, ServiceTarget, webc};
use url::Url;

use super::model::{Reply, Transcript};
use super::{Role, Stop, backoff, tools};
use crate::config::{ModelConfig, Provider};
use crate::environment::Environment;
use crate::error::{Context, Error, Result, root_cause};
use crate::review::Usage;
use crate::text::prefix;

/// About twice what the most generous model can write at once.
const LARGEST_REPLY: usize = 1 << 20;

pub struct Api {
    pub config: ModelConfig,
    adapter: AdapterKind,
    base_url: Url,
    client: Client,
    key: Option<String>,
}

impl Api {
    pub fn new(config: &ModelConfig, adapter: AdapterKind, base_url: Url, environment: &Environment) -> Result<Self> {
        let key = config.api_key_env.as_deref().map(|name| {
            let unset = || {
                Error::new(format!("{name} is not set"), "Export your API key under that name, or run `quorate setup`.")
            };
            environment.variable(name).map(str::to_owned).ok_or_else(unset)
        });
        Ok(Self {
            config: config.clone(),
            adapter,
            base_url,
            key: key.transpose()?,
            client: Client::builder().build().context("cannot set up the model client", "Check the proxy settings.")?,
        })
    }

    fn target(&self) -> ServiceTarget {
        ServiceTarget {
            model: ModelIden::new(self.adapter, self.config.model.clone()),
            endpoint: Endpoint::from_owned(self.base_url.as_str()),
            auth: AuthData::Key(self.key.clone().unwrap_or_else(|| "none".to_owned())),
        }
    }

    fn request(&self, role: Role, transcript: &Transcript) -> ChatRequest {
        let tool = |definition: tools::Definition| {
            let tool =
                Tool::new(definition.name).with_description(definition.description).with_schema(definition.schema);
            // The Responses API is strict unless told otherwise, and would then demand every optional argument.
            if self.config.provider == Provider::OpenAi { tool.with_strict(false) } else { tool }
        };
        // Anthropic caches up to a marked message. Elsewhere one message is safer: some chat templates demand turns.
        let opening = match self.config.provider {
            Provider::Anthropic => {
                vec![
                    ChatMessage::user(transcript.shared).with_options(CacheControl::Ephemeral),
                    ChatMessage::user(transcript.own),
                ]
            }
            _ => vec![ChatMessage::user(format!("{}\n\n{}", transcript.shared, transcript.own))],
        };
        let request = ChatRequest::new(opening).append_messages(transcript.turns.iter().cloned());
        request.with_system(transcript.system).with_tools(tools::offered_to(role).into_iter().map(tool))
    }

    pub async fn reply(&self, role: Role, transcript: &Transcript<'_>) -> Result<Reply, Stop> {
        let request = self.request(role, transcript);
        let options = ChatOptions::default().with_max_tokens(self.config.max_output_tokens);
        let patience = Duration::from_secs(self.config.timeout_seconds);
        let mut attempt = 1;
        loop {
            let answer =
                tokio::time::timeout(patience, self.client.exec_chat(self.target(), request.clone(), Some(&options)));
            match answer.await {
                Ok(Ok(response)) => return self.read(response, &request),
                // Its message quotes the whole request, so only the reply is kept.
                Ok(Err(genai::Error::ChatResponseGeneration { response_body, .. })) => {
                    let content = MessageContent::from(prefix(&response_body.to_string(), LARGEST_REPLY));
                    let cut_off = Some("its reply was cut off or malformed".to_owned());
                    return Ok(Reply { content, cut_off, usage: Usage::default() });
                }
                Ok(Err(error)) => match pause_before_retry(&error, attempt) {
                    Some(pause) => tokio::time::sleep(pause).await,
                    None => return Err(Stop::Failed(self.explain(&error))),
                },
                Err(_) => {
                    let cause = format!("the model gave no answer in {} s", patience.as_secs());
                    return Err(Stop::Failed(Error::new(cause, "Run the review again, or raise `timeout_seconds`.")));
                }
            }
            attempt += 1;
        }
    }

    fn read(&self, response: ChatResponse, request: &ChatRequest) -> Result<Reply, Stop> {
        let tokens = |count: Option<i32>| count.and_then(|count| u64::try_from(count).ok()).unwrap_or(0);
        let cached = response.usage.prompt_tokens_details.as_ref().and_then(|details| details.cached_tokens);
        let usage = self.config.usage(
            tokens(response.usage.prompt_tokens),
            tokens(cached),
            tokens(response.usage.completion_tokens),
        );
        let sent = request.messages.iter().map(ChatMessage::size).chain(request.tools.iter().flatten().map(Tool::size));
        let sent = sent.sum::<usize>() + request.system.as_ref().map_or(0, String::len);
        let may_truncate = matches!(self.config.provider, Provider::Ollama | Provider::OpenAiCompatible);
        if may_truncate && was_truncated(sent as u64, usage.input_tokens) {
            return Err(Stop::Incomplete(Error::new(
                format!("the server read only {} tokens of the prompt and dropped the rest", usage.input_tokens),
                "Raise its context size (for Ollama, OLLAMA_CONTEXT_LENGTH), and set `context_tokens` to match.",
            )));
        }
        if response.content.size() > LARGEST_REPLY {
            let cut_off = Some(format!("its reply is over {} MiB", LARGEST_REPLY >> 20));
            return Ok(Reply { content: MessageContent::from(""), cut_off, usage });
        }
        let cut_off = match response.stop_reason {
            Some(StopReason::MaxTokens(_)) => Some("its reply was cut off at the token limit".to_owned()),
            Some(StopReason::ContentFilter(why)) => Some(format!("its reply was stopped ({why})")),
            Some(StopReason::Other(why)) if why == "schema_enforcement_failed" => {
                Some("its reply was malformed".to_owned())
            }
            _ => None,
        };
        Ok(Reply { content: response.content, cut_off, usage })
    }

    fn explain(&self, error: &genai::Error) -> Error {
        let server = self.base_url.origin().ascii_serialization();
        let (cause, next_step) = match error {
            genai::Error::WebModelCall { webc_error: webc::Error::Reqwest(error), .. } => (
                format!("cannot reach the model at {server}: {}", root_cause(error)),
                "Start the server or correct `base_url`, then run the review again.".to_owned(),
            ),
            genai::Error::WebModelCall {
                webc_error: webc::Error::ResponseFailedStatus { status, body, .. }, ..
            } => {
                let json = serde_json::from_str::<serde_json::Value>(body).unwrap_or_default();
                let message = json["error"]["message"].as_str().or(json["error"].as_str()).unwrap_or(body);
                let next_step = match (status.as_u16(), &self.config.api_key_env) {
                    (401 | 403, Some(name)) => format!("Check the key in {name}."),
                    (401 | 403, None) => "Name the variable that holds your key in `api_key_env`.".to_owned(),
                    (429 | 500.., _) => "Run the review again later; finished turns are kept.".to_owned(),
                    _ => "Check `model`, `base_url` and `context_tokens`, or run `quorate setup`.".to_owned(),
                };
                (format!("{server} answered {}: {message}", status.as_u16()), next_step)
            }
            _ => (
                format!("{server} gave an answer that is not a model's"),
                "Check `provider` and `base_url`.".to_owned(),
            ),
        };
        let cause = self.key.iter().fold(cause, |cause, key| cause.replace(key, "[key]"));
        Error::new(prefix(&cause.split_whitespace().collect::<Vec<_>>().join(" "), 400), next_step)
    }
}

/// Ollama drops what does not fit and says nothing; only its count of prompt tokens gives it away.
fn was_truncated(bytes: u64, tokens: u64) -> bool {
    // The instructions and tools always survive, so a count below theirs is not a count of the prompt at all.
    let is_a_count = tokens >= 1500;
    let fills_a_window = tokens.next_power_of_two() - tokens <= 8;
    is_a_count && (tokens < bytes / 7 || (fills_a_window && tokens < bytes / 4))
}

fn pause_before_retry(error: &genai::Error, attempt: u32) -> Option<Duration> {
    // A server that is not listening will not be in a moment either; a connection that broke may well work again.
    let is_broken = matches!(error, genai::Error::WebModelCall { webc_error: webc::Error::Reqwest(error), .. } if !error.is_connect());
    let status = error.status().map(|status| status.as_u16());
    backoff::pause(status, error.headers(), attempt, jiff::Timestamp::now()).filter(|_| status.is_some() || is_broken)
}
