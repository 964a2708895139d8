//! Stand-ins for the vendors' APIs. Each streams its replies, and refuses what the real one refuses.
//!
//! With `QUORATE_TEST_MODEL_TRAFFIC` set, every exchange is appended to that file for `tests/model_contract.py`.

use std::io::Write;

use serde_json::{Value, json};
use wiremock::{Mock, MockServer, Request, ResponseTemplate, matchers};

use super::streams::{self, Answer};
use crate::support::*;

/// A name that looks as if it ended in an effort.
pub const MODEL: &str = "qwen3-max";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Vendor {
    Anthropic,
    OpenAi,
    Gemini,
    Ollama,
    /// As strict as DeepSeek, Mistral and Gemini's compatible route together.
    Compatible,
}

impl Vendor {
    pub const ALL: [Self; 5] = [Self::Anthropic, Self::OpenAi, Self::Gemini, Self::Ollama, Self::Compatible];

    pub fn provider(self) -> &'static str {
        match self {
            Self::Anthropic => "anthropic",
            Self::OpenAi => "openai",
            Self::Gemini => "gemini",
            Self::Ollama => "ollama",
            Self::Compatible => "openai-compatible",
        }
    }

    fn route(self) -> String {
        match self {
            Self::Anthropic => "/messages".to_owned(),
            Self::OpenAi => "/responses".to_owned(),
            Self::Gemini => format!("/models/{MODEL}:streamGenerateContent"),
            Self::Ollama => "/api/chat".to_owned(),
            Self::Compatible => "/chat/completions".to_owned(),
        }
    }

    fn key_header(self) -> &'static str {
        match self {
            Self::Anthropic => "x-api-key",
            Self::Gemini => "x-goog-api-key",
            _ => "authorization",
        }
    }

    /// The conversation in a request.
    pub fn messages(self, body: &Value) -> &[Value] {
        list(match self {
            Self::OpenAi => &body["input"],
            Self::Gemini => &body["contents"],
            _ => &body["messages"],
        })
    }

    fn check(self, request: &Request, body: &Value) -> Result<(), &'static str> {
        let key = request.headers.get(self.key_header()).and_then(|key| key.to_str().ok());
        require(key.is_some_and(|key| key.ends_with("the-key")), "the key is missing")?;
        require(self == Self::Gemini || body["model"] == MODEL, "there is no such model")?;
        let messages = self.messages(body);
        match self {
            Self::Anthropic => {
                require(request.headers.contains_key("anthropic-version"), "anthropic-version is required")?;
                require(!body["tools"].to_string().contains("\"reasoning\""), "reasoning_extraction")?;
                check_anthropic(messages)
            }
            Self::OpenAi => check_responses(messages),
            Self::Gemini => {
                require(request.url.query() == Some("alt=sse"), "this would not be a stream of events")?;
                check_gemini(messages)
            }
            Self::Ollama => {
                require(body["options"]["num_ctx"].is_u64(), "the window would be 4096 tokens")?;
                require(body["truncate"] == false && body["shift"] == false, "the prompt could be dropped")?;
                check_ollama(messages)
            }
            Self::Compatible => check_chat(messages),
        }
    }

    /// `answer` as this vendor streams it.
    pub fn stream(self, answer: &Answer) -> ResponseTemplate {
        let events = streams::events(self, answer);
        record(json!({ "provider": self.provider(), "events": events }));
        ResponseTemplate::new(200).set_body_raw(self.frame(&events), self.content_type())
    }

    pub fn content_type(self) -> &'static str {
        if self == Self::Ollama { "application/x-ndjson" } else { "text/event-stream" }
    }

    pub fn frame(self, events: &[Value]) -> String {
        let frame = |event: &Value| match self {
            Self::Ollama => format!("{event}\n"),
            Self::Gemini => format!("data: {event}\r\n\r\n"),
            Self::Compatible => format!(": busy\n\ndata: {event}\n\n"),
            Self::Anthropic | Self::OpenAi => format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()),
        };
        events.iter().map(frame).collect()
    }

    /// Settings for a light review with one seat. They end inside the model's table, so that a test can add to it.
    pub fn settings(self, base_url: &str) -> String {
        format!(
            "level = 'light'\n[models.engineer]\nprovider = '{}'\nmodel = '{MODEL}'\nbase_url = '{base_url}'\n\
             api_key_env = 'MY_KEY'\n",
            self.provider()
        )
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn require(holds: bool, complaint: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(complaint) }
}

fn check_anthropic(messages: &[Value]) -> Result<(), &'static str> {
    for (index, message) in messages.iter().enumerate() {
        let blocks = list(&message["content"]);
        require(message["content"] != "" && message["content"] != json!([]), "a message is empty")?;
        require(blocks.iter().all(|block| block["text"] != ""), "text content blocks must be non-empty")?;
        for (place, call) in blocks.iter().enumerate().filter(|(_, block)| block["type"] == "tool_use") {
            let thinking = json!({ "type": "thinking", "thinking": "Hm, yes.", "signature": call["id"] });
            require(place > 0 && blocks[place - 1] == thinking, "thinking blocks cannot be modified")?;
            require(call["input"].is_object(), "input should be a dictionary")?;
            let results = messages.get(index + 1).map_or(&[][..], |next| list(&next["content"]));
            require(results.iter().any(|result| result["tool_use_id"] == call["id"]), "a tool_result is missing")?;
        }
    }
    Ok(())
}

fn check_responses(items: &[Value]) -> Result<(), &'static str> {
    for (index, item) in items.iter().enumerate() {
        if item["type"] == "reasoning" {
            require(item["id"] == "rs_1" && item["encrypted_content"] == "sealed", "the item is not stored")?;
            let next = items.get(index + 1);
            require(next.is_some_and(|next| next["id"].is_string()), "reasoning lacks its following item")?;
        } else if item["type"] == "message" {
            require(item["phase"] == "commentary", "the phase was dropped")?;
        } else if item["type"] == "function_call" {
            require(items[..index].iter().any(|item| item["type"] == "reasoning"), "a call lacks its reasoning")?;
            let is_answered = items[index + 1..].iter().any(|later| later["call_id"] == item["call_id"]);
            require(is_answered, "no tool output found for a function call")?;
        }
    }
    Ok(())
}

fn check_gemini(contents: &[Value]) -> Result<(), &'static str> {
    let having =
        |content: &Value, key: &str| list(&content["parts"]).iter().filter(|part| part[key].is_object()).count();
    for (index, content) in contents.iter().enumerate() {
        require(!list(&content["parts"]).is_empty(), "contents.parts must not be empty")?;
        if let Some(first) = list(&content["parts"]).iter().find(|part| part["functionCall"].is_object()) {
            require(first["thoughtSignature"] == "c2ln", "a function call is missing a thought_signature")?;
            let responses = contents.get(index + 1).map_or(0, |next| having(next, "functionResponse"));
            require(responses == having(content, "functionCall"), "each call needs one response")?;
        }
    }
    Ok(())
}

fn check_ollama(messages: &[Value]) -> Result<(), &'static str> {
    for (index, message) in messages.iter().enumerate() {
        for (place, call) in list(&message["tool_calls"]).iter().enumerate() {
            require(message["thinking"] == "Hm, yes.", "the thinking was dropped")?;
            require(call["function"]["arguments"].is_object(), "cannot unmarshal the arguments")?;
            let result = messages.get(index + 1 + place);
            require(result.is_some_and(|result| result["tool_name"] == call["function"]["name"]), "a result is lost")?;
        }
    }
    Ok(())
}

fn check_chat(messages: &[Value]) -> Result<(), &'static str> {
    for pair in messages.windows(2) {
        require(pair[1]["role"] != "user" || pair[0]["role"] == "system" || pair[0]["role"] == "assistant", "roles")?;
    }
    for (index, message) in messages.iter().enumerate() {
        for (place, call) in list(&message["tool_calls"]).iter().enumerate() {
            require(message["reasoning_content"] == "Hm, yes.", "reasoning_content must be passed back")?;
            require(call["extra_content"]["google"]["thought_signature"] == "c2ln", "a signature is missing")?;
            let arguments = serde_json::from_str::<Value>(call["function"]["arguments"].as_str().unwrap_or_default());
            require(arguments.is_ok_and(|arguments| arguments.is_object()), "the arguments are not JSON")?;
            require(call["id"].as_str().is_some_and(|id| id.len() == 9), "an id must have nine characters")?;
            let result = messages.get(index + 1 + place);
            require(result.is_some_and(|result| result["tool_call_id"] == call["id"]), "a result is missing")?;
        }
    }
    Ok(())
}

fn record(line: Value) {
    if let Some(path) = std::env::var_os("QUORATE_TEST_MODEL_TRAFFIC") {
        let mut file = std::fs::File::options().create(true).append(true).open(path).unwrap();
        file.write_all(format!("{line}\n").as_bytes()).unwrap();
    }
}

pub fn refuse(status: u16, message: &str) -> ResponseTemplate {
    ResponseTemplate::new(status).set_body_json(json!({ "error": { "message": message } }))
}

/// The usual change, with one vendor's model in the engineer's seat.
pub struct Fixture {
    pub world: World,
    pub server: MockServer,
    vendor: Vendor,
}

impl Fixture {
    /// `script` is given each request that the vendor accepts, and how many replies its conversation has had.
    pub fn start(vendor: Vendor, script: impl Fn(usize, &Value) -> ResponseTemplate + Send + Sync + 'static) -> Self {
        let respond = move |request: &Request| {
            let body: Value = request.body_json().unwrap();
            record(json!({ "provider": vendor.provider(), "request": body }));
            let messages = vendor.messages(&body);
            let replies =
                messages.iter().filter(|message| message["role"] == "assistant" || message["role"] == "model");
            match vendor.check(request, &body) {
                Ok(()) => script(replies.count(), &body),
                Err(complaint) => refuse(400, complaint),
            }
        };
        let server = RUNTIME.block_on(MockServer::builder().start());
        RUNTIME.block_on(Mock::given(matchers::path(vendor.route())).respond_with(respond).mount(&server));
        let mut world = World::cart();
        world.set("MY_KEY", "the-key");
        world.configure(&vendor.settings(&server.uri()));
        Self { world, server, vendor }
    }

    /// A model that gives these answers in turn, and then finishes.
    pub fn answering(vendor: Vendor, answers: Vec<Answer>) -> Self {
        Self::start(vendor, move |turn, _| vendor.stream(answers.get(turn).unwrap_or(&Answer::finish())))
    }

    pub fn add_settings(&self, more: &str) {
        self.world.configure(&format!("{}{more}", self.vendor.settings(&self.server.uri())));
    }

    /// Runs the review, and asserts the state in which the seat ends.
    #[track_caller]
    pub fn review(&self, state: &str) -> Value {
        let review = self.world.review(CHANGE);
        assert_eq!(review["reviewers"][0]["state"], state, "{:?}: {}", self.vendor, review["reviewers"][0]);
        review
    }

    pub fn requests(&self) -> Vec<Request> {
        RUNTIME.block_on(self.server.received_requests()).unwrap()
    }

    pub fn bodies(&self) -> Vec<Value> {
        self.requests().iter().map(|request| request.body_json().unwrap()).collect()
    }
}
