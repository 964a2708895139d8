//! Chat completions, as servers that are compatible with OpenAI speak it.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::Problem;
use super::dialect::{Dialect, Extra};
use super::json::{array, count, field, items, merge, object, take, text};
use super::protocol::Protocol;
use crate::config::ModelConfig;
use crate::llm::{End, Reply, Tokens, Tool, ToolCall, ToolResult, Transcript, Turn};
use crate::review::Word;

/// The fields whose text arrives in pieces.
const GROWING: &[&str] =
    &["content", "refusal", "arguments", "reasoning", "reasoning_content", "reasoning_text", "text", "summary"];

/// How servers say that a reply is whole. Any other reason may mean that part of it is missing.
const WHOLE: &[&str] = &[
    "",
    "null",
    "stop",
    "stop_sequence",
    "tool_calls",
    "tool_call",
    "tool_use",
    "function_call",
    "eos",
    "eos_token",
    "end",
    "end_turn",
    "complete",
    "completed",
];

pub struct ChatCompletions;

/// The conversation as chat messages. Ollama has the same form, apart from its tool results.
pub(super) fn messages(transcript: &Transcript, result_message: fn(&ToolResult) -> Value) -> Vec<Value> {
    let mut messages = vec![
        json!({ "role": "system", "content": transcript.system }),
        json!({ "role": "user", "content": transcript.opening() }),
    ];
    for turn in &transcript.turns {
        match turn {
            Turn::Reply(reply) => messages.push(reply.native.clone()),
            Turn::Assistant(text) => messages.push(json!({ "role": "assistant", "content": text })),
            Turn::User(text) => messages.push(json!({ "role": "user", "content": text })),
            Turn::Results(results) => messages.extend(results.iter().map(result_message)),
        }
    }
    messages
}

impl Protocol for ChatCompletions {
    fn chat_path(&self, _: &str) -> String {
        "chat/completions".to_owned()
    }

    fn request(&self, config: &ModelConfig, dialect: &Dialect, transcript: &Transcript) -> Value {
        let mut messages = messages(
            transcript,
            |result| json!({ "role": "tool", "tool_call_id": result.call_id, "content": result.text }),
        );
        // Routers pass these marks on to Anthropic, which caches nothing without them.
        if config.model.starts_with("anthropic/") && dialect.takes(Extra::CacheControl) {
            mark_for_cache(&mut messages, transcript);
        }
        if !dialect.takes(Extra::TurnWithoutReasoning) {
            for message in messages.iter_mut().filter(|message| message["role"] == "assistant") {
                object(message).entry("reasoning_content").or_insert(json!(" "));
            }
        }
        let mut request = json!({
            "model": config.model,
            "stream": dialect.takes(Extra::Streaming),
            "tools": transcript.tools.iter().map(tool).collect::<Value>(),
            "messages": messages,
        });
        let limit = if dialect.takes(Extra::MaxTokens) { "max_tokens" } else { "max_completion_tokens" };
        request[limit] = json!(dialect.max_output_tokens);
        if dialect.takes(Extra::Streaming) && dialect.takes(Extra::StreamOptions) {
            request["stream_options"] = json!({ "include_usage": true });
        }
        if let Some(effort) = config.effort {
            request["reasoning_effort"] = json!(effort.as_str());
        }
        request
    }

    fn add_event(&self, body: &mut Value, mut event: Value) -> bool {
        merge(field(body, "usage"), take(&mut event, "/usage"), &[]);
        let choices = array(field(body, "choices"));
        choices.resize(1, Value::Null);
        let choice = &mut choices[0];
        add_delta(field(choice, "message"), take(&mut event, "/choices/0/delta"));
        let reason = text(&event["choices"][0]["finish_reason"]);
        if !reason.is_empty() {
            *field(choice, "finish_reason") = json!(reason);
        }
        !reason.is_empty()
    }

    fn read(&self, mut body: Value) -> Result<Reply, Problem> {
        let mut message = take(&mut body, "/choices/0/message");
        let Some(fields) = message.as_object_mut() else { return Err(Problem::NotAModel) };
        // Servers write empty fields that they refuse to take back.
        fields.retain(|_, value| !value.is_null() && !value.as_array().is_some_and(Vec::is_empty));
        fields.insert("role".to_owned(), json!("assistant"));
        fields.entry("content").or_insert(Value::Null);
        let calls = fields.get_mut("tool_calls").map(read_calls).unwrap_or_default();
        let end = match (text(&body["choices"][0]["finish_reason"]), text(&message["refusal"])) {
            ("length" | "model_length" | "max_tokens", _) => End::CutOff,

            (reason @ ("error" | "abort" | "network_error" | "insufficient_system_resource"), _) => {
                return Err(Problem::Broken(format!("the reply ended with `{reason}`")));
            }
            (reason, _) if reason.to_lowercase().contains("malformed") => End::Malformed,
            (reason, "") if WHOLE.contains(&reason.to_lowercase().as_str()) => End::Complete,
            (reason, "") => End::Stopped(format!("was stopped ({reason})")),
            (_, refusal) => End::Stopped(format!("was stopped (refusal: {refusal})")),
        };
        let said = match &message["content"] {
            Value::Array(parts) => parts.iter().map(|part| text(&part["text"])).collect(),
            content => text(content).to_owned(),
        };
        Ok(Reply { text: said, calls, end, tokens: tokens(&body["usage"]), native: message })
    }
}

pub(super) fn tool(tool: &Tool) -> Value {
    let function = json!({ "name": tool.name, "description": tool.description, "parameters": tool.schema });
    json!({ "type": "function", "function": function })
}

/// Marks the end of the shared opening, and the end of the conversation.
fn mark_for_cache(messages: &mut [Value], transcript: &Transcript) {
    let marked = |text: &str| json!({ "type": "text", "text": text, "cache_control": { "type": "ephemeral" } });
    if let [_, opening, later @ ..] = messages {
        if !transcript.shared.trim().is_empty() {
            opening["content"] = json!([marked(transcript.shared), { "type": "text", "text": transcript.own }]);
        }
        if let Some(last) = later.last_mut().filter(|last| !text(&last["content"]).is_empty()) {
            last["content"] = json!([marked(text(&last["content"]))]);
        }
    }
}

fn add_delta(message: &mut Value, mut delta: Value) {
    object(message);
    for piece in std::mem::take(array(&mut take(&mut delta, "/tool_calls"))) {
        add_call(array(field(message, "tool_calls")), piece);
    }
    for piece in std::mem::take(array(&mut take(&mut delta, "/reasoning_details"))) {
        let details = array(field(message, "reasoning_details"));
        let is_same_block = |last: &&mut Value| {
            piece["data"].is_null() && last["type"] == piece["type"] && last["index"] == piece["index"]
        };
        match details.last_mut().filter(is_same_block) {
            Some(last) => merge(last, piece, GROWING),
            None => details.push(piece),
        }
    }
    // Mistral's thinking comes as a list of parts, and the answer after it as plain text.
    if message["content"].is_array() || delta["content"].is_array() {
        for content in [field(message, "content"), field(&mut delta, "content")] {
            match content.as_str() {
                Some("") => *content = json!([]),
                Some(said) => *content = json!([{ "type": "text", "text": said }]),
                None => {}
            }
        }
    }
    merge(message, delta, GROWING);
}

/// Adds a piece to the call that it continues. Some servers number every call 0, or not at all.
fn add_call(calls: &mut Vec<Value>, piece: Value) {
    let id = text(&piece["id"]);
    let has_name = !text(&piece["function"]["name"]).is_empty();
    let latest = calls.iter_mut().rfind(|call| piece["index"].is_null() || call["index"] == piece["index"]);
    let is_continued = |call: &&mut Value| {
        let is_another = if id.is_empty() {
            let arguments = &call["function"]["arguments"];
            arguments.is_object()
                || serde_json::from_str::<Value>(text(arguments)).is_ok()
                || call["function"]["name"] != piece["function"]["name"]
        } else {
            call["id"] != id
        };
        !(has_name && !text(&call["function"]["name"]).is_empty() && is_another)
    };
    match latest.filter(is_continued) {
        Some(call) => merge(call, piece, GROWING),
        None => calls.push(piece),
    }
}

/// Reads the calls, and repairs in place what a server would refuse to take back.
fn read_calls(entries: &mut Value) -> Vec<ToolCall> {
    let mut calls = Vec::with_capacity(items(entries).len());
    let mut ids = HashSet::new();
    for entry in array(entries) {
        let function = &entry["function"];
        let call = ToolCall::new(text(&entry["id"]), text(&function["name"]), &function["arguments"]);
        let call = call.with_unique_id(&mut ids);
        object(entry).shift_remove("index");
        *field(entry, "id") = json!(call.id);
        *field(entry, "type") = json!("function");
        *field(field(entry, "function"), "arguments") = json!(call.valid_arguments_text());
        calls.push(call);
    }
    calls
}

fn tokens(usage: &Value) -> Tokens {
    let details = &usage["prompt_tokens_details"];
    Tokens {
        input: count(&usage["prompt_tokens"]),
        // The second is DeepSeek's name for it.
        cache_read: count(&details["cached_tokens"]).max(count(&usage["prompt_cache_hit_tokens"])),
        cache_write: count(&details["cache_write_tokens"]),
        output: count(&usage["completion_tokens"]),
    }
}
