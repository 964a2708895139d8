//! What each vendor is sent.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use quorate::panel::tools::ToolCall;
use serde_json::{Value, json};
use wiremock::{Mock, ResponseTemplate, matchers};

use super::streams::Answer;
use super::vendors::{Fixture, MODEL, Vendor, refuse};
use crate::support::*;

fn reading_and_filing() -> Vec<Answer> {
    let calls: [(_, &dyn ToString); 3] =
        [("list_files", &"{}"), ("read_file", &json!({ "path": "README.md" })), ("add_review_node", &stale_total())];
    vec![Answer::calls(&calls)]
}

#[test]
fn every_vendor_gets_its_reply_back_as_it_came_with_a_result_for_each_call() {
    for vendor in Vendor::ALL {
        let fixture = Fixture::answering(vendor, reading_and_filing());
        let review = fixture.review("done");
        assert_eq!(each(&review["nodes"], "title"), json!([stale_total()["title"]]));
        assert_eq!(json!([review["usage"]["input_tokens"], review["usage"]["output_tokens"]]), json!([200, 20]));
        let second = fixture.bodies()[1].to_string();
        assert!(second.contains("# Shop") && second.contains("Filed as"), "{vendor:?}");
    }
}

#[test]
fn effort_is_sent_in_each_vendors_own_words_and_only_when_set() {
    let places = [
        (Vendor::Anthropic, "/output_config/effort", "high"),
        (Vendor::OpenAi, "/reasoning/effort", "high"),
        (Vendor::Gemini, "/generationConfig/thinkingConfig/thinkingLevel", "HIGH"),
        (Vendor::Ollama, "/think", "high"),
        (Vendor::Compatible, "/reasoning_effort", "high"),
    ];
    for (vendor, place, word) in places {
        for (setting, sent) in [("", None), ("effort = 'high'", Some(json!(word)))] {
            let fixture = Fixture::answering(vendor, Vec::new());
            fixture.add_settings(setting);
            fixture.review("done");
            assert_eq!(fixture.bodies()[0].pointer(place), sent.as_ref(), "{vendor:?}");
        }
    }
}

#[test]
fn the_shared_opening_and_the_end_of_the_conversation_are_marked_for_the_cache() {
    let second_request = |vendor| {
        let fixture = Fixture::answering(vendor, reading_and_filing());
        fixture.review("done");
        fixture.bodies().remove(1)
    };
    let anthropic = second_request(Vendor::Anthropic);
    assert_eq!(anthropic["messages"][0]["content"][0]["cache_control"]["type"], "ephemeral");
    assert_eq!(anthropic["cache_control"]["type"], "ephemeral");
    let openai = second_request(Vendor::OpenAi);
    assert_eq!(openai["input"][0]["content"][0]["prompt_cache_breakpoint"]["mode"], "explicit");
    assert!(openai["prompt_cache_key"].is_string() && openai.get("prompt_cache_options").is_none());
}

#[test]
fn seats_with_one_opening_wait_until_the_first_reply_has_filled_the_cache() {
    const DELAY: Duration = Duration::from_millis(400);
    let arrivals = Arc::new(Mutex::new(Vec::new()));
    let noted = Arc::clone(&arrivals);
    let fixture = Fixture::start(Vendor::OpenAi, move |_, _| {
        noted.lock().unwrap().push(Instant::now());
        Vendor::OpenAi.stream(&Answer::finish()).set_delay(DELAY)
    });
    let settings = Vendor::OpenAi.settings(&fixture.server.uri());
    fixture.world.configure(&settings.replace("light", "balanced").replace("models.engineer", "models.mid"));
    fixture.review("done");
    let arrivals = arrivals.lock().unwrap();
    assert!(arrivals[1] >= arrivals[0] + DELAY);
}

#[test]
fn the_budget_counts_cached_input_at_a_tenth_and_the_totals_count_it_whole() {
    // A turn has 110 tokens, and is billed as 20 + 80 / 10 + 10, with 2 more for Anthropic's write to the cache.
    for (vendor, billed) in
        [(Vendor::Anthropic, 40), (Vendor::OpenAi, 38), (Vendor::Gemini, 38), (Vendor::Compatible, 38)]
    {
        let fixture = Fixture::answering(vendor, reading_and_filing());
        fixture.add_settings(&format!("[budget]\ntokens = {billed}"));
        assert_eq!(fixture.review("incomplete")["usage"]["input_tokens"], 100);
        fixture.add_settings(&format!("[budget]\ntokens = {}", billed + 1));
        assert_eq!(fixture.review("done")["usage"]["input_tokens"], 200);
    }
}

#[test]
fn a_findings_evidence_is_taken_under_either_name() {
    for name in ["evidence", "reasoning"] {
        let call = ToolCall::parse("add_review_node", &with(stale_total(), json!({ name: "cart.py:7" })));
        assert!(matches!(call, Ok(ToolCall::AddNode(finding)) if finding.reasoning.as_deref() == Some("cart.py:7")));
    }
}

#[test]
fn an_anthropic_model_behind_a_router_gets_cache_marks() {
    let world = World::cart();
    let server = RUNTIME.block_on(wiremock::MockServer::builder().start());
    let replies = [model::calls(&[("list_files", json!({}))]), model::finish()];
    for reply in replies {
        RUNTIME.block_on(Mock::given(matchers::any()).respond_with(reply).up_to_n_times(1).mount(&server));
    }
    let settings = Vendor::Compatible.settings(&server.uri());
    world.configure(&settings.replace(MODEL, "anthropic/claude").replace("api_key_env = 'MY_KEY'", ""));
    assert_eq!(world.review(CHANGE)["reviewers"][0]["state"], "done");
    let body: Value = RUNTIME.block_on(server.received_requests()).unwrap()[1].body_json().unwrap();
    for message in [1, 3] {
        assert_eq!(body["messages"][message]["content"][0]["cache_control"]["type"], "ephemeral");
    }
}

#[test]
fn an_optional_part_that_a_model_refuses_is_left_out_from_then_on() {
    let cases = [
        (Vendor::OpenAi, "prompt_cache_breakpoint", "prompt_cache_breakpoint is not supported on this model"),
        (Vendor::OpenAi, "\"include\"", "Encrypted content is not supported with this model."),
        (Vendor::Compatible, "stream_options", "Extra inputs are not permitted: stream_options"),
        (Vendor::Compatible, "\"max_tokens\"", "'max_tokens' is not supported. Use 'max_completion_tokens' instead."),
        (Vendor::Compatible, ":32000", "max_tokens is too large: this model supports at most 16384"),
    ];
    for (vendor, part, complaint) in cases {
        let fixture = Fixture::start(vendor, move |turn, body| match turn {
            _ if body.to_string().contains(part) => refuse(400, complaint),
            0 => vendor.stream(&reading_and_filing()[0]),
            _ => vendor.stream(&Answer::finish()),
        });
        fixture.review("done");
        assert_eq!(fixture.requests().len(), 3, "{part}");
    }
}

#[test]
fn the_query_of_an_azure_address_is_kept() {
    let fixture = Fixture::answering(Vendor::Compatible, Vec::new());
    fixture.world.configure(&Vendor::Compatible.settings(&format!("{}?api-version=2026-01-01", fixture.server.uri())));
    fixture.review("done");
    let request = &fixture.requests()[0];
    assert_eq!(request.url.query(), Some("api-version=2026-01-01"));
    assert_eq!(request.headers["api-key"], "the-key");
}

#[test]
fn a_model_on_loopback_is_never_reached_through_the_proxy() {
    let proxy = RUNTIME.block_on(wiremock::MockServer::builder().start());
    for host in ["127.0.0.1", "localhost"] {
        let mut fixture = Fixture::answering(Vendor::Compatible, Vec::new());
        for name in ["HTTP_PROXY", "http_proxy", "ALL_PROXY"] {
            fixture.world.set(name, &proxy.uri());
        }
        fixture.world.configure(&Vendor::Compatible.settings(&fixture.server.uri().replace("127.0.0.1", host)));
        fixture.review("done");
    }
    assert!(RUNTIME.block_on(proxy.received_requests()).unwrap().is_empty());
}

#[test]
fn a_redirect_takes_neither_the_key_nor_the_code_to_another_server() {
    let other = RUNTIME.block_on(wiremock::MockServer::builder().start());
    let address = other.uri();
    let fixture =
        Fixture::start(Vendor::Anthropic, move |_, _| ResponseTemplate::new(307).insert_header("location", &*address));
    fixture.review("failed");
    assert!(RUNTIME.block_on(other.received_requests()).unwrap().is_empty());
}

#[test]
fn setup_lists_the_models_and_tries_a_tool_call() {
    for vendor in Vendor::ALL {
        let fixture = Fixture::answering(vendor, vec![Answer::calls(&[("echo", &json!({ "word": "ready" }))])]);
        let list = match vendor {
            Vendor::Ollama => json!({ "models": [{ "name": MODEL }] }),
            Vendor::Gemini => json!({ "models": [
                { "name": "models/embedder", "supportedGenerationMethods": ["embedContent"] },
                { "name": format!("models/{MODEL}"), "supportedGenerationMethods": ["generateContent"] },
            ] }),
            _ => json!({ "data": [{ "id": MODEL }] }),
        };
        let route = matchers::path(if vendor == Vendor::Ollama { "/api/tags" } else { "/models" });
        let listing = Mock::given(route).respond_with(ResponseTemplate::new(200).set_body_json(list));
        RUNTIME.block_on(listing.mount(&fixture.server));
        let url = fixture.server.uri();
        let arguments = ["setup", "--provider", vendor.provider(), "--base-url", &url, "--api-key-env", "MY_KEY"];

        let mut terminal = pty::Terminal::open(&fixture.world, &arguments);
        terminal.wait_for(&format!("1  {MODEL}")).wait_for("name or number").press("1\r");
        assert_eq!(terminal.wait_for("answered with a tool call").exit_status(), 0);

        let said = fixture.world.run(&[&arguments[..], &["--model", "mistyped"]].concat()).ok().stdout;
        assert!(said.contains("It does not work yet") && said.contains(&format!("offers {MODEL}")), "{said}");
    }
}

#[test]
fn setup_says_when_a_model_calls_no_tool() {
    let fixture = Fixture::start(Vendor::Compatible, |_, _| model::prose("ready"));
    let url = fixture.server.uri();
    let place = ["--provider", "openai-compatible", "--base-url", &url];
    let run = fixture.world.run(&[&["setup", "--model", MODEL, "--api-key-env", "MY_KEY"], &place[..]].concat());
    assert!(run.ok().stdout.contains("answered without calling the tool"));
}
