//! Gemini's `generateContent`, streamed.

use reqwest::RequestBuilder;
use serde_json::{Value, json};

use super::Problem;
use super::dialect::Dialect;
use super::json::{append, array, count, field, items, take, text};
use super::protocol::Protocol;
use crate::config::ModelConfig;
use crate::llm::{End, Reply, Tokens, Tool, ToolCall, ToolResult, Transcript, Turn};
use crate::review::Word;

const PARTS: &str = "/candidates/0/content/parts";

pub struct GenerateContent;

impl Protocol for GenerateContent {
    fn chat_path(&self, model: &str) -> String {
        format!("models/{}:streamGenerateContent?alt=sse", model.trim_start_matches("models/"))
    }

    fn models_path(&self) -> &'static str {
        "models?pageSize=1000"
    }

    fn model_names<'a>(&self, list: &'a Value) -> Vec<&'a str> {
        let can_chat = |model: &&Value| items(&model["supportedGenerationMethods"]).contains(&json!("generateContent"));
        let models = items(&list["models"]).iter().filter(can_chat);
        models.map(|model| text(&model["name"]).trim_start_matches("models/")).collect()
    }

    fn with_headers(&self, request: RequestBuilder, key: Option<&str>) -> RequestBuilder {
        match key {
            Some(key) => request.header("x-goog-api-key", key),
            None => request,
        }
    }

    fn request(&self, config: &ModelConfig, dialect: &Dialect, transcript: &Transcript) -> Value {
        let mut contents = vec![json!({ "role": "user", "parts": [{ "text": transcript.opening() }] })];
        contents.extend(transcript.turns.iter().map(content));
        let mut generation = json!({ "maxOutputTokens": dialect.max_output_tokens });
        match config.effort {
            None => {}
            Some(effort) if effort.is_off() => generation["thinkingConfig"] = json!({ "thinkingBudget": 0 }),
            Some(effort) => generation["thinkingConfig"] = json!({ "thinkingLevel": effort.as_str().to_uppercase() }),
        }
        json!({
            "systemInstruction": { "parts": [{ "text": transcript.system }] },
            "tools": [{ "functionDeclarations": transcript.tools.iter().map(tool).collect::<Value>() }],
            "generationConfig": generation,
            "contents": contents,
        })
    }

    fn add_event(&self, body: &mut Value, mut event: Value) -> bool {
        for key in ["usageMetadata", "promptFeedback"] {
            if event[key].is_object() {
                *field(body, key) = event[key].take();
            }
        }
        let candidates = array(field(body, "candidates"));
        candidates.resize(1, Value::Null);
        let candidate = &mut candidates[0];
        let parts = array(field(field(candidate, "content"), "parts"));
        for part in std::mem::take(array(&mut take(&mut event, PARTS))) {
            // A part with a signature must stay a part of its own.
            match parts.last_mut() {
                Some(last) if is_plain_text(last) && is_plain_text(&part) => {
                    append(field(last, "text"), text(&part["text"]));
                }
                _ => parts.push(part),
            }
        }
        for key in ["finishReason", "finishMessage"] {
            if let Some(value) = event["candidates"][0].get(key) {
                *field(candidate, key) = value.clone();
            }
        }
        candidate["finishReason"].is_string() || body["promptFeedback"]["blockReason"].is_string()
    }

    fn read(&self, mut body: Value) -> Result<Reply, Problem> {
        let mut native = take(&mut body, PARTS);
        array(&mut native).retain(|part| !(is_plain_text(part) && part["text"] == ""));
        let candidate = &body["candidates"][0];
        let blocked = body["promptFeedback"]["blockReason"].as_str();
        if blocked.is_none() && !candidate.is_object() {
            return Err(Problem::NotAModel);
        }
        let end = match blocked.or(candidate["finishReason"].as_str()) {
            None | Some("STOP") => End::Complete,
            Some("MAX_TOKENS") => End::CutOff,
            Some("MALFORMED_FUNCTION_CALL" | "MALFORMED_RESPONSE" | "UNEXPECTED_TOOL_CALL") => End::Malformed,
            Some(reason) => End::Stopped(format!("was stopped ({reason})")),
        };
        let spoken = items(&native).iter().filter(|part| part["thought"] != true);
        let mut said: String = spoken.map(|part| text(&part["text"])).collect();
        // The call that could not be read is quoted here, and nowhere else.
        if end == End::Malformed {
            said.push_str(text(&candidate["finishMessage"]));
        }
        let calls = items(&native).iter().filter_map(|part| part.get("functionCall"));
        let calls = calls.map(|call| ToolCall::new(text(&call["id"]), text(&call["name"]), &call["args"])).collect();
        Ok(Reply { text: said, calls, end, tokens: tokens(&body["usageMetadata"]), native })
    }
}

fn is_plain_text(part: &Value) -> bool {
    part.as_object().is_some_and(|fields| fields.len() == 1 && fields.contains_key("text"))
}

fn tool(tool: &Tool) -> Value {
    json!({ "name": tool.name, "description": tool.description, "parametersJsonSchema": tool.schema })
}

fn content(turn: &Turn) -> Value {
    match turn {
        Turn::Reply(reply) => json!({ "role": "model", "parts": reply.native }),
        Turn::Assistant(text) => json!({ "role": "model", "parts": [{ "text": text }] }),
        Turn::User(text) => json!({ "role": "user", "parts": [{ "text": text }] }),
        Turn::Results(results) => json!({ "role": "user", "parts": results.iter().map(response).collect::<Value>() }),
    }
}

fn response(result: &ToolResult) -> Value {
    let mut response = json!({ "name": result.name, "response": { "output": result.text } });
    if !result.call_id.is_empty() {
        response["id"] = json!(result.call_id);
    }
    json!({ "functionResponse": response })
}

fn tokens(usage: &Value) -> Tokens {
    Tokens {
        input: count(&usage["promptTokenCount"]),
        cache_read: count(&usage["cachedContentTokenCount"]),
        cache_write: 0,
        output: count(&usage["candidatesTokenCount"]) + count(&usage["thoughtsTokenCount"]),
    }
}
