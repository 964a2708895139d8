//! OpenAI's Responses API, with nothing stored on the server.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::Problem;
use super::dialect::{Dialect, Extra};
use super::json::{append, array, count, field, items, take, text};
use super::protocol::Protocol;
use crate::config::ModelConfig;
use crate::llm::{End, Reply, Tokens, Tool, ToolCall, Transcript, Turn};
use crate::review::Word;
use crate::text::digest;

pub struct Responses;

impl Protocol for Responses {
    fn chat_path(&self, _: &str) -> String {
        "responses".to_owned()
    }

    fn request(&self, config: &ModelConfig, dialect: &Dialect, transcript: &Transcript) -> Value {
        let mut shared = json!({ "type": "input_text", "text": transcript.shared });
        // The server adds a breakpoint of its own at the end of the conversation.
        if dialect.takes(Extra::CacheBreakpoint) {
            shared["prompt_cache_breakpoint"] = json!({ "mode": "explicit" });
        }
        let own = json!({ "type": "input_text", "text": transcript.own });
        let mut input = vec![json!({ "role": "user", "content": [shared, own] })];
        for turn in &transcript.turns {
            match turn {
                Turn::Reply(reply) => input.extend_from_slice(items(&reply.native)),
                Turn::Assistant(text) => input.push(json!({ "role": "assistant", "content": text })),
                Turn::User(text) => input.push(json!({ "role": "user", "content": text })),
                Turn::Results(results) => input.extend(results.iter().map(
                    |result| json!({ "type": "function_call_output", "call_id": result.call_id, "output": result.text }),
                )),
            }
        }
        let mut request = json!({
            "model": config.model,
            "max_output_tokens": dialect.max_output_tokens,
            "stream": dialect.takes(Extra::Streaming),
            "store": false,
            "instructions": transcript.system,
            "tools": transcript.tools.iter().map(tool).collect::<Value>(),
            "input": input,
        });
        if dialect.takes(Extra::EncryptedReasoning) {
            request["include"] = json!(["reasoning.encrypted_content"]);
        }
        if dialect.takes(Extra::CacheKey) {
            request["prompt_cache_key"] = json!(digest(32, [transcript.system, transcript.shared]));
        }
        if let Some(effort) = config.effort {
            request["reasoning"] = json!({ "effort": effort.as_str() });
        }
        request
    }

    fn add_event(&self, body: &mut Value, mut event: Value) -> bool {
        match text(&event["type"]) {
            "response.completed" | "response.incomplete" => {
                let streamed = take(body, "/output");
                *body = take(&mut event, "/response");
                // Some gateways leave the items out of the last event.
                if items(&body["output"]).is_empty() && streamed.is_array() {
                    *field(body, "output") = streamed;
                }
                return true;
            }
            "response.output_item.done" => {
                take(body, "/unfinished");
                array(field(body, "output")).push(take(&mut event, "/item"));
            }
            "response.created" | "response.queued" | "response.in_progress" => {}
            // An item arrives again whole. Its pieces are kept only so that they count towards the size limit.
            _ => append(field(body, "unfinished"), text(&event["delta"])),
        }
        false
    }

    fn read(&self, mut body: Value) -> Result<Reply, Problem> {
        let Value::Array(mut output) = take(&mut body, "/output") else { return Err(Problem::NotAModel) };
        // Reasoning that came without its content would be looked up by its id, and the server has stored nothing.
        output.retain(|item| {
            item["type"] != "reasoning" || item["encrypted_content"].is_string() || !items(&item["content"]).is_empty()
        });
        let mut calls = Vec::new();
        let mut ids = HashSet::new();
        for item in output.iter_mut().filter(|item| item["type"] == "function_call") {
            let call = ToolCall::new(text(&item["call_id"]), text(&item["name"]), &item["arguments"]);
            let call = call.with_unique_id(&mut ids);
            *field(item, "call_id") = json!(call.id);
            *field(item, "arguments") = json!(call.valid_arguments_text());
            calls.push(call);
        }
        let parts = output.iter().filter(|item| item["type"] == "message").flat_map(|item| items(&item["content"]));
        let refusal = parts.clone().find_map(|part| part["refusal"].as_str());
        let texts: Vec<&str> = parts.filter_map(|part| part["text"].as_str()).collect();
        let end = match (body["incomplete_details"]["reason"].as_str(), refusal) {
            (Some("max_output_tokens"), _) => End::CutOff,
            (Some(reason), _) => End::Stopped(format!("was stopped ({reason})")),
            (None, Some(refusal)) => End::Stopped(format!("was stopped (refusal: {refusal})")),
            (None, None) if body["status"] == "incomplete" => End::CutOff,
            (None, None) => match body["status"].as_str() {
                None | Some("completed") => End::Complete,
                Some(status) => End::Stopped(format!("was stopped ({status})")),
            },
        };
        Ok(Reply { text: texts.join("\n"), calls, end, tokens: tokens(&body["usage"]), native: output.into() })
    }
}

fn tool(tool: &Tool) -> Value {
    // The API is strict unless told otherwise, and would then demand every optional argument.
    json!({
        "type": "function", "name": tool.name, "description": tool.description, "parameters": tool.schema,
        "strict": false,
    })
}

fn tokens(usage: &Value) -> Tokens {
    Tokens {
        input: count(&usage["input_tokens"]),
        cache_read: count(&usage["input_tokens_details"]["cached_tokens"]),
        cache_write: count(&usage["input_tokens_details"]["cache_write_tokens"]),
        output: count(&usage["output_tokens"]),
    }
}
