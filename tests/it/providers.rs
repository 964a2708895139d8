//! Each provider's own protocol. The servers in this file answer a streaming request with plain JSON.

mod odd_servers;
mod real_ollama;
mod replies;
mod requests;
mod streams;
mod vendors;

use serde_json::{Value, json};
use wiremock::{Mock, MockServer, Request, ResponseTemplate, matchers};

use crate::support::*;

/// Runs a light review in which the model files a finding and then finishes. Returns the second request.
fn review_through(provider: &str, base: &str, route: &str, call: fn(&str, Value) -> Value) -> Request {
    let mut world = World::cart();
    let respond = move |request: &Request| {
        let said = String::from_utf8_lossy(&request.body);
        let is_over = said.contains("Filed as") || model::role_of(request) == "lead";
        ResponseTemplate::new(200).set_body_json(if is_over {
            call("finish_review", json!({}))
        } else {
            call("add_review_node", stale_total())
        })
    };
    let server = RUNTIME.block_on(MockServer::builder().start());
    RUNTIME.block_on(Mock::given(matchers::path(route)).respond_with(respond).mount(&server));
    let model =
        format!("provider = '{provider}'\nmodel = 'm'\nbase_url = '{}{base}'\napi_key_env = 'MY_KEY'", server.uri());
    world.configure(&format!("level = 'light'\n[models.default]\n{model}"));
    assert!(world.review(CHANGE)["reviewers"][0]["detail"].as_str().unwrap().starts_with("MY_KEY is not set"));
    world.set("MY_KEY", "the-key");
    let review = world.review(CHANGE);
    assert_eq!(
        json!([review["reviewers"][0]["state"], each(&review["nodes"], "start_line")]),
        json!(["done", [7]]),
        "{review:#}"
    );
    assert_eq!(review["usage"], json!({ "input_tokens": 21, "output_tokens": 9 }));
    RUNTIME.block_on(server.received_requests()).unwrap().remove(1)
}

#[test]
fn anthropic_gets_its_thinking_back_and_a_cache_mark_after_the_shared_part() {
    let request = review_through("anthropic", "/v1", "/v1/messages", |name, input| {
        json!({
            "content": [{ "type": "thinking", "thinking": "Hm.", "signature": "sig" }, { "type": "tool_use", "id": "t1", "name": name, "input": input }],
            "stop_reason": "tool_use", "usage": { "input_tokens": 7, "output_tokens": 3 },
        })
    });
    let body: Value = request.body_json().unwrap();
    assert_eq!(request.headers["x-api-key"], "the-key");
    assert_eq!(body["messages"][0]["content"][0]["cache_control"]["type"], "ephemeral");
    assert_eq!(body["messages"][2]["content"][0], json!({ "type": "thinking", "thinking": "Hm.", "signature": "sig" }));
    assert!(body["max_tokens"] == 32_000 && body.get("temperature").is_none() && body.get("tool_choice").is_none());
}

#[test]
fn openai_is_asked_through_the_responses_api() {
    let request = review_through("openai", "/v1", "/v1/responses", |name, arguments| {
        json!({
            "id": "r1", "status": "completed", "model": "m", "usage": { "input_tokens": 7, "output_tokens": 3, "total_tokens": 10 },
            "output": [{ "type": "function_call", "call_id": "c1", "name": name, "arguments": arguments.to_string() }],
        })
    });
    let body: Value = request.body_json().unwrap();
    assert_eq!(request.headers["authorization"], "Bearer the-key");
    assert_eq!(json!([body["store"], body["tools"][0]["strict"]]), json!([false, false]));
}

#[test]
fn gemini_gets_its_thought_signature_back() {
    let request = review_through("gemini", "/v1beta", "/v1beta/models/m:streamGenerateContent", |name, args| {
        json!({
            "candidates": [{
                "content": { "role": "model", "parts": [{ "functionCall": { "name": name, "args": args }, "thoughtSignature": "sig" }] },
                "finishReason": "STOP",
            }],
            "usageMetadata": { "promptTokenCount": 7, "candidatesTokenCount": 3, "totalTokenCount": 10 },
        })
    });
    let body: Value = request.body_json().unwrap();
    assert_eq!(request.headers["x-goog-api-key"], "the-key");
    assert_eq!(body["contents"][1]["parts"][0]["thoughtSignature"], "sig");
    assert_eq!(body["contents"][2]["parts"][0]["functionResponse"]["name"], "add_review_node");
}

#[test]
fn ollama_is_asked_through_its_own_api() {
    let request = review_through("ollama", "", "/api/chat", |name, arguments| {
        json!({
            "message": { "role": "assistant", "content": "", "tool_calls": [{ "function": { "name": name, "arguments": arguments } }] },
            "done": true, "done_reason": "stop", "prompt_eval_count": 7, "eval_count": 3,
        })
    });
    assert_eq!(
        each(&request.body_json::<Value>().unwrap()["messages"], "role"),
        json!(["system", "user", "assistant", "tool"])
    );
}
