//! Models behind an HTTP API: sending a request, waiting for its reply, and trying again.

mod anthropic;
mod backoff;
mod chat;
mod dialect;
mod gemini;
mod json;
mod ollama;
mod problem;
mod protocol;
mod queue;
mod responses;
mod stream;

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, Method, RequestBuilder, Response, redirect};
use url::Url;

use self::protocol::Protocol;
use self::stream::within;
use super::{End, Reply, Tokens, Transcript};
use crate::config::{ModelConfig, Provider};
use crate::environment::Environment;
use crate::error::{Context, Error, Result};
use dialect::Dialect;
pub use problem::Failure;
use problem::Problem;
use queue::Ticket;

/// A reply that keeps arriving may take this many times `timeout_seconds` in all.
const MAX_TIMEOUTS_PER_REPLY: u32 = 3;
const BYTES_PER_TOKEN: u64 = 4;
const LIST_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Api {
    pub config: ModelConfig,
    protocol: &'static dyn Protocol,
    base_url: Url,
    client: Client,
    key: Option<String>,
    dialect: Mutex<Dialect>,
}

impl Api {
    pub fn new(config: &ModelConfig, environment: &Environment) -> Result<Self> {
        let (protocol, base_url): (&dyn Protocol, _) = match (config.provider, config.base_url.clone()) {
            (Provider::Anthropic, Some(url)) => (&anthropic::Messages, url),
            // OpenAI's reasoning models take tools on the Responses API only.
            (Provider::OpenAi, Some(url)) => (&responses::Responses, url),
            (Provider::Gemini, Some(url)) => (&gemini::GenerateContent, url),
            (Provider::Ollama, Some(url)) => (&ollama::Ollama, url),
            (Provider::OpenAiCompatible, Some(url)) => (&chat::ChatCompletions, url),
            (provider, _) => return Err(Error::new(format!("{provider} has no API"), "Choose another provider.")),
        };
        let key = super::api_key(config, environment)?;
        // A redirect to another server would take the key and the code with it.
        let origin = base_url.origin();
        let redirects = redirect::Policy::custom(move |attempt| {
            if attempt.url().origin() == origin && attempt.previous().len() < 5 {
                attempt.follow()
            } else {
                attempt.stop()
            }
        });
        let client = crate::http::client_builder(&base_url)
            .redirect(redirects)
            .user_agent(concat!("quorate/", env!("CARGO_PKG_VERSION")))
            .build()
            .context("cannot set up the model client", "Check the proxy settings.")?;
        let dialect = Mutex::new(Dialect::new(config.max_output_tokens));
        Ok(Self { config: config.clone(), protocol, base_url, client, key, dialect })
    }

    /// The model's next reply. A problem that may pass is waited out.
    pub async fn reply(&self, transcript: &Transcript<'_>) -> Result<Reply, Failure> {
        let mut attempt = 1;
        loop {
            match self.negotiate(transcript).await {
                Ok(reply) => return Ok(reply),
                Err(problem) => match backoff::pause(&problem, attempt, jiff::Timestamp::now()) {
                    Some(pause) => tokio::time::sleep(pause).await,
                    None => return Err(self.explain(&problem)),
                },
            }
            attempt += 1;
        }
    }

    /// The model's next reply, for a person who would rather hear of a problem than wait.
    pub async fn reply_without_retries(&self, transcript: &Transcript<'_>) -> Result<Reply, Failure> {
        self.negotiate(transcript).await.map_err(|problem| self.explain(&problem))
    }

    /// The names of the models that the server offers, in order.
    pub async fn list_models(&self) -> Result<Vec<String>> {
        let list = async {
            let response = send(self.request(Method::GET, self.protocol.models_path()), LIST_TIMEOUT).await?;
            let body = stream::read_all(response, stream::MAX_LIST_BYTES, LIST_TIMEOUT).await?;
            stream::parse(&body)
        };
        let list = within(LIST_TIMEOUT, list).await.flatten().map_err(|problem| self.explain(&problem))?;
        let mut names: Vec<String> = self.protocol.model_names(&list).into_iter().map(str::to_owned).collect();
        names.sort();
        Ok(names)
    }

    /// Asks, and asks again without any optional part that the server refuses.
    async fn negotiate(&self, transcript: &Transcript<'_>) -> Result<Reply, Problem> {
        let mut dialect = self.dialect.lock().unwrap_or_else(PoisonError::into_inner).clone();
        loop {
            let problem = match self.ask(&dialect, transcript).await {
                Ok(reply) => return Ok(reply),
                Err(problem) => problem,
            };
            if !problem.complaint().is_some_and(|complaint| dialect.adapt_to(complaint)) {
                return Err(problem);
            }
            self.dialect.lock().unwrap_or_else(PoisonError::into_inner).clone_from(&dialect);
        }
    }

    async fn ask(&self, dialect: &Dialect, transcript: &Transcript<'_>) -> Result<Reply, Problem> {
        let request = self
            .request(Method::POST, &self.protocol.chat_path(&self.config.model))
            .header(CONTENT_TYPE, "application/json")
            .header("x-quorate-role", transcript.label)
            .body(self.protocol.request(&self.config, dialect, transcript).to_string());
        let mut ticket = Ticket::wait(&self.config, transcript).await;
        let timeout = Duration::from_secs(self.config.timeout_seconds);
        let receive = async {
            let response = send(request, timeout).await?;
            stream::read_reply(response, self.protocol, timeout, || ticket.reply_has_begun()).await
        };
        let body = match within(timeout.saturating_mul(MAX_TIMEOUTS_PER_REPLY), receive).await.flatten() {
            Err(Problem::TooLarge) => {
                let end = End::Stopped(format!("is over {} MiB", stream::MAX_REPLY_BYTES >> 20));
                return Ok(Reply { end, ..Reply::default() });
            }
            body => body?,
        };
        let mut reply = self.protocol.read(body)?;
        reply.mark_unfinished_calls();
        let may_truncate = matches!(self.config.provider, Provider::Ollama | Provider::OpenAiCompatible);
        if may_truncate && was_truncated(transcript.bytes() as u64, reply.tokens.input) {
            return Err(Problem::Truncated { tokens: reply.tokens.input });
        }
        // The budget must hold also where a server counts nothing.
        if reply.tokens == Tokens::default() {
            reply.tokens.input = transcript.bytes() as u64 / BYTES_PER_TOKEN;
            reply.tokens.output = reply.bytes() as u64 / BYTES_PER_TOKEN;
        }
        // Such a reply is never sent back, and a server's reason may quote the key.
        if let End::Stopped(reason) = &mut reply.end {
            *reason = crate::redact::mask_known(reason).into_owned();
            reply.native = serde_json::Value::Null;
        }
        Ok(reply)
    }

    /// A request for `path` below the base address, whose own query is kept.
    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let (path, query) = path.split_once('?').unwrap_or((path, ""));
        let mut url = self.base_url.clone();
        url.set_path(&format!("{}{path}", self.base_url.path()));
        for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
            url.query_pairs_mut().append_pair(&name, &value);
        }
        let is_azure = url.query_pairs().any(|(name, _)| name == "api-version");
        let request = self.protocol.with_headers(self.client.request(method, url), self.key.as_deref());
        match &self.key {
            Some(key) if is_azure => request.header("api-key", key),
            _ => request,
        }
    }

    fn explain(&self, problem: &Problem) -> Failure {
        problem.explain(&self.config, &self.base_url, self.key.as_deref())
    }
}

/// The response, if its status is a success.
async fn send(request: RequestBuilder, timeout: Duration) -> Result<Response, Problem> {
    let response = within(timeout, request.send()).await??;
    if response.status().is_success() {
        return Ok(response);
    }
    let status = response.status().as_u16();
    let headers = response.headers().clone();
    let body = stream::read_all(response, stream::MAX_REPLY_BYTES, timeout).await.unwrap_or_default();
    Err(Problem::from_response(status, headers, &body))
}

/// Some servers drop what does not fit and say nothing. Only their count of prompt tokens gives it away.
fn was_truncated(bytes: u64, tokens: u64) -> bool {
    let fills_a_window = tokens >= 1000 && tokens.next_power_of_two() - tokens <= 8;
    // Otherwise a count below that of the instructions and tools is not a count of the prompt at all.
    (fills_a_window && tokens < bytes / 4) || (tokens >= 1500 && tokens < bytes / 7)
}
