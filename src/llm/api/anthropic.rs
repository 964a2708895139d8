//! Anthropic's Messages API.

use std::collections::HashSet;

use reqwest::RequestBuilder;
use serde_json::{Value, json};

use super::Problem;
use super::dialect::{Dialect, Extra};
use super::json::{append, array, count, field, items, merge, object, take, text};
use super::protocol::Protocol;
use crate::config::ModelConfig;
use crate::llm::{End, Reply, Tokens, Tool, ToolCall, ToolResult, Transcript, Turn};
use crate::review::Word;

pub struct Messages;

impl Protocol for Messages {
    fn chat_path(&self, _: &str) -> String {
        "messages".to_owned()
    }

    fn models_path(&self) -> &'static str {
        "models?limit=1000"
    }

    fn with_headers(&self, request: RequestBuilder, key: Option<&str>) -> RequestBuilder {
        let request = request.header("anthropic-version", "2023-06-01");
        match key {
            Some(key) => request.header("x-api-key", key),
            None => request,
        }
    }

    fn request(&self, config: &ModelConfig, dialect: &Dialect, transcript: &Transcript) -> Value {
        let mark = json!({ "type": "ephemeral" });
        let mut messages = Vec::new();
        if !transcript.shared.trim().is_empty() {
            let block = json!({ "type": "text", "text": transcript.shared, "cache_control": mark });
            messages.push(json!({ "role": "user", "content": [block] }));
        }
        messages.push(json!({ "role": "user", "content": transcript.own }));
        messages.extend(transcript.turns.iter().map(message));
        let mut request = json!({
            "model": config.model,
            "max_tokens": dialect.max_output_tokens,
            "stream": true,
            "system": transcript.system,
            "tools": transcript.tools.iter().map(tool).collect::<Value>(),
            "messages": messages,
        });
        // This mark moves with the end of the conversation, so that each turn pays in full only for what is new.
        if dialect.takes(Extra::CacheControl) {
            request["cache_control"] = mark;
        }
        match config.effort {
            None => {}
            Some(effort) if effort.is_off() => request["thinking"] = json!({ "type": "disabled" }),
            Some(effort) => {
                request["output_config"] = json!({ "effort": effort.as_str() });
                if dialect.takes(Extra::AdaptiveThinking) {
                    request["thinking"] = json!({ "type": "adaptive" });
                }
            }
        }
        request
    }

    fn add_event(&self, body: &mut Value, mut event: Value) -> bool {
        match text(&event["type"]) {
            "message_start" => *body = take(&mut event, "/message"),
            "content_block_start" => array(field(body, "content")).push(take(&mut event, "/content_block")),
            "content_block_delta" => {
                if let Some(block) = body.pointer_mut(&format!("/content/{}", event["index"])) {
                    for key in ["text", "thinking", "signature", "partial_json"] {
                        if let Some(more) = event["delta"][key].as_str() {
                            append(field(block, key), more);
                        }
                    }
                }
            }
            "message_delta" => {
                merge(body, take(&mut event, "/delta"), &[]);
                merge(field(body, "usage"), take(&mut event, "/usage"), &[]);
            }
            _ => {}
        }
        body["stop_reason"].is_string()
    }

    fn read(&self, mut body: Value) -> Result<Reply, Problem> {
        let Value::Array(mut blocks) = take(&mut body, "/content") else { return Err(Problem::NotAModel) };
        // The API writes blank text blocks, and refuses to take them back.
        blocks.retain(|block| block["type"] != "text" || !text(&block["text"]).trim().is_empty());
        let mut calls = Vec::new();
        let mut ids = HashSet::new();
        for block in blocks.iter_mut().filter(|block| block["type"] == "tool_use") {
            let streamed = object(block).shift_remove("partial_json").filter(|json| json != "");
            let arguments = streamed.as_ref().unwrap_or(&block["input"]);
            let call = ToolCall::new(text(&block["id"]), text(&block["name"]), arguments).with_unique_id(&mut ids);
            *field(block, "id") = json!(call.id);
            *field(block, "input") = call.valid_arguments();
            calls.push(call);
        }
        let native = Value::Array(blocks);
        let texts: Vec<&str> = items(&native).iter().filter_map(|block| block["text"].as_str()).collect();
        Ok(Reply { text: texts.join("\n"), calls, end: end(&body), tokens: tokens(&body["usage"]), native })
    }
}

fn tool(tool: &Tool) -> Value {
    json!({ "name": tool.name, "description": tool.description, "input_schema": tool.schema })
}

fn message(turn: &Turn) -> Value {
    let block =
        |result: &ToolResult| json!({ "type": "tool_result", "tool_use_id": result.call_id, "content": result.text });
    match turn {
        Turn::Reply(reply) => json!({ "role": "assistant", "content": reply.native }),
        Turn::Assistant(text) => json!({ "role": "assistant", "content": text }),
        Turn::User(text) => json!({ "role": "user", "content": text }),
        Turn::Results(results) => json!({ "role": "user", "content": results.iter().map(block).collect::<Value>() }),
    }
}

fn end(body: &Value) -> End {
    match text(&body["stop_reason"]) {
        "max_tokens" | "pause_turn" => End::CutOff,
        "schema_enforcement_failed" => End::Malformed,
        "model_context_window_exceeded" => End::Stopped("filled the model's window".to_owned()),
        "refusal" => {
            let category = body["stop_details"]["category"].as_str().unwrap_or("no category");
            End::Stopped(format!("was stopped (refusal: {category})"))
        }
        _ => End::Complete,
    }
}

fn tokens(usage: &Value) -> Tokens {
    let cache_read = count(&usage["cache_read_input_tokens"]);
    let cache_write = count(&usage["cache_creation_input_tokens"]);
    let input = count(&usage["input_tokens"]) + cache_read + cache_write;
    Tokens { input, cache_read, cache_write, output: count(&usage["output_tokens"]) }
}
