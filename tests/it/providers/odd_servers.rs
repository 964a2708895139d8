//! Servers that bend the chat protocol, and addresses as people type them.

use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use super::streams::Answer;
use super::vendors::{Fixture, Vendor, refuse};
use crate::support::*;

fn plain(message: Value, reason: &str, usage: Value) -> ResponseTemplate {
    ResponseTemplate::new(200)
        .set_body_json(json!({ "choices": [{ "message": message, "finish_reason": reason }], "usage": usage }))
}

fn finishing() -> Value {
    json!({ "tool_calls": [{ "id": "a", "function": { "name": "finish_review", "arguments": "{}" } }] })
}

#[test]
fn a_reply_that_ends_for_an_unknown_reason_cannot_finish_the_review() {
    for reason in ["sensitive", "model_context_window_exceeded"] {
        let review = Fixture::start(Vendor::Compatible, move |_, _| plain(finishing(), reason, Value::Null))
            .review("incomplete");
        assert!(review["reviewers"][0]["detail"].as_str().unwrap().contains(reason));
    }
}

#[test]
fn a_prompt_that_is_cut_to_a_small_window_cannot_finish_the_review() {
    Fixture::start(Vendor::Compatible, |_, _| plain(finishing(), "stop", json!({ "prompt_tokens": 1024.0 })))
        .review("incomplete");
}

#[test]
fn tokens_are_estimated_where_the_server_counts_none() {
    let review = Fixture::start(Vendor::Compatible, |_, _| plain(finishing(), "stop", Value::Null)).review("done");
    assert!(review["usage"]["input_tokens"].as_u64().unwrap() > 1000);
}

#[test]
fn streamed_calls_with_objects_for_arguments_and_no_ids_stay_apart() {
    let fixture = Fixture::start(Vendor::Compatible, |turn, _| {
        if turn > 0 {
            return Vendor::Compatible.stream(&Answer::finish());
        }
        let other = json!({ "kind": "suggestion", "priority": "P3", "title": "Add a docstring", "confidence": 0.5 });
        let call = |arguments| {
            let function = json!({ "name": "add_review_node", "arguments": arguments });
            let call = json!({ "index": 0, "function": function, "extra_content": { "google": { "thought_signature": "c2ln" } } });
            json!({ "choices": [{ "delta": { "tool_calls": [call] } }] })
        };
        let end =
            json!({ "choices": [{ "delta": { "reasoning_content": "Hm, yes." }, "finish_reason": "tool_calls" }] });
        let events = [call(stale_total()), call(other), end];
        ResponseTemplate::new(200).set_body_raw(Vendor::Compatible.frame(&events), "text/event-stream")
    });
    assert_eq!(each(&fixture.review("done")["nodes"], "priority"), json!(["P1", "P3"]));
}

#[test]
fn a_server_that_wants_reasoning_in_every_turn_gets_it_after_a_cut_off() {
    Fixture::start(Vendor::Compatible, |turn, body| {
        let lacks_it = |message: &Value| message["role"] == "assistant" && message["reasoning_content"].is_null();
        if Vendor::Compatible.messages(body).iter().any(lacks_it) {
            return refuse(400, "The `reasoning_content` in the thinking mode must be passed back to the API.");
        }
        if turn == 0 {
            plain(json!({ "content": "So" }), "length", Value::Null)
        } else {
            plain(finishing(), "stop", Value::Null)
        }
    })
    .review("done");
}

#[test]
fn a_low_limit_on_output_is_found() {
    Fixture::start(Vendor::Compatible, |_, body| {
        if body["max_tokens"].as_u64() > Some(4096) {
            refuse(400, "max_tokens is too large")
        } else {
            plain(finishing(), "stop", Value::Null)
        }
    })
    .review("done");
}

#[test]
fn a_page_from_a_proxy_is_named_by_its_title_and_a_wrong_path_gets_an_example() {
    let page = "<html><style>a { color: red }</style><title>No such route</title></html>";
    let review =
        Fixture::start(Vendor::Anthropic, move |_, _| ResponseTemplate::new(404).set_body_raw(page, "text/html"))
            .review("failed");
    let detail = review["reviewers"][0]["detail"].as_str().unwrap();
    assert!(detail.contains("404: No such route") && detail.contains("api.anthropic.com/v1"), "{detail}");
}

#[test]
fn a_pasted_endpoint_is_taken_for_its_base_and_a_key_in_it_is_not_printed() {
    let world = World::cart();
    world.configure("[models.default]\nprovider = 'openai-compatible'\nmodel = 'm'\nbase_url = 'http://127.0.0.1:1/v1/chat/completions?key=in-the-address'\n");
    let printed = world.run(&["doctor"]).stdout;
    assert!(printed.contains("http://127.0.0.1:1/v1/:") && !printed.contains("in-the-address"), "{printed}");
}
