//! Ollama's own chat API. Its route for OpenAI's clients cannot set the size of the window.

use serde_json::{Value, json};

use super::dialect::Dialect;
use super::json::{array, count, field, items, merge, take, text};
use super::protocol::Protocol;
use super::{Problem, chat};
use crate::config::ModelConfig;
use crate::llm::{End, Reply, Tokens, ToolCall, Transcript};
use crate::review::Word;

pub struct Ollama;

impl Protocol for Ollama {
    fn chat_path(&self, _: &str) -> String {
        "api/chat".to_owned()
    }

    fn models_path(&self) -> &'static str {
        "api/tags"
    }

    fn model_names<'a>(&self, list: &'a Value) -> Vec<&'a str> {
        items(&list["models"]).iter().filter_map(|model| model["name"].as_str()).collect()
    }

    fn request(&self, config: &ModelConfig, dialect: &Dialect, transcript: &Transcript) -> Value {
        let messages = super::chat::messages(
            transcript,
            |result| json!({ "role": "tool", "tool_name": result.name, "content": result.text }),
        );
        let mut request = json!({
            "model": config.model,
            "stream": true,
            // By default the window is small, and what does not fit is dropped without a word.
            "options": { "num_ctx": config.context_tokens, "num_predict": dialect.max_output_tokens },
            "truncate": false,
            "shift": false,
            "tools": transcript.tools.iter().map(chat::tool).collect::<Value>(),
            "messages": messages,
        });
        match config.effort {
            None => {}
            Some(effort) if effort.is_off() => request["think"] = json!(false),
            Some(effort) => request["think"] = json!(effort.as_str()),
        }
        request
    }

    fn add_event(&self, body: &mut Value, event: Value) -> bool {
        merge(body, event, &["content", "thinking"]);
        body["done"] == true
    }

    fn read(&self, mut body: Value) -> Result<Reply, Problem> {
        let mut message = take(&mut body, "/message");
        if !message.is_object() {
            return Err(Problem::NotAModel);
        }
        let mut calls = Vec::new();
        for entry in message.get_mut("tool_calls").into_iter().flat_map(array) {
            let function = &entry["function"];
            let call = ToolCall::new(text(&entry["id"]), text(&function["name"]), &function["arguments"]);
            *field(field(entry, "function"), "arguments") = call.valid_arguments();
            calls.push(call);
        }
        let end = if body["done_reason"] == "length" { End::CutOff } else { End::Complete };
        let tokens = Tokens {
            input: count(&body["prompt_eval_count"]),
            output: count(&body["eval_count"]),
            ..Tokens::default()
        };
        Ok(Reply { text: text(&message["content"]).to_owned(), calls, end, tokens, native: message })
    }
}
