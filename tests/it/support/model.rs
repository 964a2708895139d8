//! A scripted model behind the chat completions protocol.

use std::time::Duration;

use serde_json::{Value, json};
use wiremock::{Mock, MockServer, Request, ResponseTemplate, matchers};

use super::{RUNTIME, World};

/// One request, as a script sees it.
pub struct Asked {
    /// A seat's name, `peer`, `recheck`, `asked`, `judge` or `lead`; or a worker's.
    pub role: &'static str,
    /// How many replies this conversation already has.
    pub turn: usize,
    pub opening: String,
    pub model: String,
    /// The answers to the previous reply's tool calls.
    pub results: Vec<String>,
}

pub fn role_of(request: &Request) -> &'static str {
    request.headers["x-quorate-role"].to_str().unwrap().to_owned().leak()
}

impl Asked {
    fn of(request: &Request) -> Self {
        let body: Value = request.body_json().unwrap();
        let messages = body["messages"].as_array().unwrap();
        let text = |message: &Value| message["content"].as_str().unwrap_or_default().to_owned();
        let opening = text(&messages[1]);
        let mut results: Vec<String> =
            messages.iter().rev().take_while(|message| message["role"] == "tool").map(text).collect();
        results.reverse();
        Self {
            role: role_of(request),
            turn: messages.iter().filter(|message| message["role"] == "assistant").count(),
            opening,
            model: body["model"].as_str().unwrap().to_owned(),
            results,
        }
    }

    /// The findings that a peer is asked to examine.
    pub fn ids(&self) -> Vec<&str> {
        self.opening.lines().filter_map(|line| line.strip_prefix("id: ")).collect()
    }
}

pub fn reply(message: Value, finish_reason: &str, prompt_tokens: u32) -> ResponseTemplate {
    ResponseTemplate::new(200).set_body_json(json!({
        "choices": [{ "index": 0, "message": message, "finish_reason": finish_reason }],
        "usage": { "prompt_tokens": prompt_tokens, "completion_tokens": 10 },
    }))
}

pub fn calls(calls: &[(&str, Value)]) -> ResponseTemplate {
    let call = |(index, (name, arguments)): (usize, &(&str, Value))| json!({ "id": format!("call_{index}"), "type": "function", "function": { "name": name, "arguments": arguments.to_string() } });
    reply(
        json!({ "role": "assistant", "tool_calls": calls.iter().enumerate().map(call).collect::<Value>() }),
        "tool_calls",
        100,
    )
}

pub fn prose(text: &str) -> ResponseTemplate {
    reply(json!({ "role": "assistant", "content": text }), "stop", 100)
}

pub fn finish() -> ResponseTemplate {
    calls(&[("finish_review", json!({ "summary": "The total is now cached." }))])
}

pub fn file(finding: Value) -> ResponseTemplate {
    calls(&[("add_review_node", finding)])
}

pub fn edit(path: &str, old: &str, new: &str) -> (&'static str, Value) {
    ("edit_file", json!({ "path": path, "old_text": old, "new_text": new }))
}

/// Makes the calls, and finishes in the same turn.
pub fn work(done: &[(&str, Value)], summary: &str) -> ResponseTemplate {
    calls(&[done, &[("finish_review", json!({ "summary": summary }))]].concat())
}

/// A reply that no test waits for.
pub fn never() -> ResponseTemplate {
    finish().set_delay(Duration::from_secs(600))
}

pub struct Model(MockServer);

impl Model {
    /// Starts the model and makes it the world's default.
    pub fn start(world: &World, script: impl Fn(&Asked) -> ResponseTemplate + Send + Sync + 'static) -> Self {
        let respond = move |request: &Request| script(&Asked::of(request));
        let model = Self(RUNTIME.block_on(async {
            let server = MockServer::builder().start().await;
            Mock::given(matchers::path("/v1/chat/completions")).respond_with(respond).mount(&server).await;
            server
        }));
        world.configure(&model.settings());
        model
    }

    /// Ends inside the model's table, so that a test can add to it.
    pub fn settings(&self) -> String {
        format!(
            "[models.default]\nprovider = 'openai-compatible'\nmodel = 'scripted'\nbase_url = '{}/v1'\n",
            self.0.uri()
        )
    }

    /// The same server as the top tier, under another name.
    pub fn top_tier(&self) -> String {
        self.settings().replace("models.default", "models.top").replace("scripted", "expensive")
    }

    pub fn asked_of(&self, role: &str) -> Vec<Asked> {
        self.asked().into_iter().filter(|asked| asked.role == role).collect()
    }

    pub fn bodies(&self) -> Vec<Value> {
        RUNTIME
            .block_on(self.0.received_requests())
            .unwrap()
            .iter()
            .map(|request| request.body_json().unwrap())
            .collect()
    }

    pub fn asked(&self) -> Vec<Asked> {
        RUNTIME.block_on(self.0.received_requests()).unwrap().iter().map(Asked::of).collect()
    }

    /// What one role was told in answer to its calls on the turn before `turn`.
    pub fn results(&self, role: &str, turn: usize) -> Vec<String> {
        self.asked().into_iter().find(|asked| asked.role == role && asked.turn == turn).unwrap().results
    }
}
