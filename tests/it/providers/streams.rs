//! One answer of a model, as each vendor streams it: with thinking, and in small pieces.
//!
//! Each reports 100 tokens of input, of which 80 came from the cache, and 10 of output. Ollama reports no cache.

use serde_json::{Value, json};

use super::vendors::Vendor;
use crate::support::with;

#[derive(Clone)]
pub struct Answer {
    /// Each call's name, and its arguments as the model wrote them.
    calls: Vec<(&'static str, String)>,
    is_cut_off: bool,
    has_ids: bool,
}

impl Answer {
    pub fn calls(calls: &[(&'static str, &dyn ToString)]) -> Self {
        let calls = calls.iter().map(|(name, arguments)| (*name, arguments.to_string())).collect();
        Self { calls, is_cut_off: false, has_ids: true }
    }

    pub fn finish() -> Self {
        Self::calls(&[("finish_review", &"{}")])
    }

    pub fn cut_off(self) -> Self {
        Self { is_cut_off: true, ..self }
    }

    pub fn without_ids(self) -> Self {
        Self { has_ids: false, ..self }
    }

    fn reason(&self, complete: &'static str, cut_off: &'static str) -> &'static str {
        if self.is_cut_off { cut_off } else { complete }
    }
}

pub fn events(vendor: Vendor, answer: &Answer) -> Vec<Value> {
    match vendor {
        Vendor::Anthropic => anthropic(answer),
        Vendor::OpenAi => responses(answer),
        Vendor::Gemini => gemini(answer),
        Vendor::Ollama => ollama(answer),
        Vendor::Compatible => chat(answer),
    }
}

fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.floor_char_boundary(text.len() / 2)).into()
}

/// Where arguments travel as an object, a call that was cut off has lost them.
fn as_object(arguments: &str) -> Value {
    serde_json::from_str(arguments).unwrap_or_else(|_| json!({}))
}

fn anthropic(answer: &Answer) -> Vec<Value> {
    let usage = json!({ "input_tokens": 12, "cache_creation_input_tokens": 8, "cache_read_input_tokens": 80 });
    let message = json!({ "role": "assistant", "content": [], "stop_reason": null, "usage": usage });
    let mut events = vec![json!({ "type": "message_start", "message": message })];
    let mut blocks = vec![(json!({ "type": "text", "text": "" }), Vec::new())];
    for (number, (name, arguments)) in answer.calls.iter().enumerate() {
        let id = format!("toolu_{number}");
        let mut thoughts =
            halves("Hm, yes.").map(|half| json!({ "type": "thinking_delta", "thinking": half })).to_vec();
        thoughts.push(json!({ "type": "signature_delta", "signature": id }));
        blocks.push((json!({ "type": "thinking", "thinking": "", "signature": "" }), thoughts));
        let pieces = halves(arguments).map(|half| json!({ "type": "input_json_delta", "partial_json": half }));
        blocks.push((json!({ "type": "tool_use", "id": id, "name": name, "input": {} }), pieces.to_vec()));
    }
    for (index, (block, deltas)) in blocks.into_iter().enumerate() {
        events.push(json!({ "type": "content_block_start", "index": index, "content_block": block }));
        events.extend(
            deltas.iter().map(|delta| json!({ "type": "content_block_delta", "index": index, "delta": delta })),
        );
        events.push(json!({ "type": "content_block_stop", "index": index }));
    }
    let delta = json!({ "stop_reason": answer.reason("tool_use", "max_tokens") });
    events.push(
        json!({ "type": "message_delta", "delta": delta, "usage": { "input_tokens": null, "output_tokens": 10 } }),
    );
    events.push(json!({ "type": "message_stop" }));
    events
}

fn responses(answer: &Answer) -> Vec<Value> {
    let mut items = vec![
        json!({ "type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed" }),
        json!({
            "type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "phase": "commentary",
            "content": [{ "type": "output_text", "text": "Reading.", "annotations": [] }],
        }),
    ];
    for (number, (name, arguments)) in answer.calls.iter().enumerate() {
        let ids = json!({ "id": format!("fc_{number}"), "call_id": format!("call_{number}") });
        items.push(with(ids, json!({ "type": "function_call", "name": name, "arguments": arguments })));
    }
    let mut events = vec![
        json!({ "type": "response.created", "response": { "status": "in_progress", "output": [], "error": null } }),
        json!({ "type": "response.output_text.delta", "delta": "Reading." }),
    ];
    events.extend(items.iter().map(|item| json!({ "type": "response.output_item.done", "item": item })));
    let status = answer.reason("completed", "incomplete");
    let response = json!({
        "status": status, "output": items, "error": null,
        "incomplete_details": answer.is_cut_off.then(|| json!({ "reason": "max_output_tokens" })),
        "usage": { "input_tokens": 100, "input_tokens_details": { "cached_tokens": 80 }, "output_tokens": 10 },
    });
    events.push(json!({ "type": format!("response.{status}"), "response": response }));
    events
}

fn gemini(answer: &Answer) -> Vec<Value> {
    let mut parts = halves("Reading.").map(|half| json!({ "text": half })).to_vec();
    for (number, (name, arguments)) in answer.calls.iter().enumerate() {
        let part = json!({ "functionCall": { "name": name, "args": as_object(arguments) } });
        parts.push(if number == 0 { with(part, json!({ "thoughtSignature": "c2ln" })) } else { part });
    }
    let content = |part: &Value| json!({ "role": "model", "parts": [part] });
    let mut events: Vec<Value> =
        parts.iter().map(|part| json!({ "candidates": [{ "content": content(part) }] })).collect();
    events.push(json!({
        "candidates": [{ "content": content(&json!({ "text": "" })), "finishReason": answer.reason("STOP", "MAX_TOKENS") }],
        "usageMetadata": {
            "promptTokenCount": 100, "cachedContentTokenCount": 80, "candidatesTokenCount": 4, "thoughtsTokenCount": 6,
        },
    }));
    events
}

fn ollama(answer: &Answer) -> Vec<Value> {
    let blank = json!({ "role": "assistant", "content": "" });
    let mut pieces = halves("Hm, yes.").map(|half| json!({ "thinking": half })).to_vec();
    for (name, arguments) in &answer.calls {
        pieces.push(json!({ "tool_calls": [{ "function": { "name": name, "arguments": as_object(arguments) } }] }));
    }
    let mut events: Vec<Value> =
        pieces.into_iter().map(|piece| json!({ "message": with(blank.clone(), piece), "done": false })).collect();
    events.push(json!({
        "message": blank, "done": true, "done_reason": answer.reason("stop", "length"),
        "prompt_eval_count": 100, "eval_count": 10,
    }));
    events
}

fn chat(answer: &Answer) -> Vec<Value> {
    let mut deltas = halves("Hm, yes.")
        .map(|half| json!({ "role": "assistant", "content": null, "reasoning_content": half }))
        .to_vec();
    for (index, (name, arguments)) in answer.calls.iter().enumerate() {
        let start = json!({
            "index": index, "id": answer.has_ids.then(|| format!("call{index:05}")), "type": "function",
            "function": { "name": name, "arguments": "" }, "extra_content": { "google": { "thought_signature": "c2ln" } },
        });
        deltas.push(json!({ "tool_calls": [start] }));
        for half in halves(arguments) {
            deltas.push(json!({ "tool_calls": [{ "index": index, "function": { "arguments": half } }] }));
        }
    }
    let mut events: Vec<Value> =
        deltas.iter().map(|delta| json!({ "choices": [{ "index": 0, "delta": delta }], "usage": null })).collect();
    events.push(
        json!({ "choices": [{ "index": 0, "delta": {}, "finish_reason": answer.reason("tool_calls", "length") }] }),
    );
    let usage =
        json!({ "prompt_tokens": 100, "prompt_tokens_details": { "cached_tokens": 80 }, "completion_tokens": 10 });
    events.push(json!({ "choices": [], "usage": usage }));
    events
}
