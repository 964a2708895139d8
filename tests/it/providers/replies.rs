//! Replies that are malformed, cut off, refused or endless.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use super::streams::{self, Answer};
use super::vendors::{Fixture, Vendor, refuse};
use crate::support::*;

/// The vendors that send a call's arguments as text.
const WITH_TEXT_ARGUMENTS: [Vendor; 3] = [Vendor::Anthropic, Vendor::OpenAi, Vendor::Compatible];

fn detail(review: &Value) -> &str {
    review["reviewers"][0]["detail"].as_str().unwrap()
}

fn filing(arguments: &dyn ToString) -> Answer {
    Answer::calls(&[("add_review_node", arguments)])
}

fn second_finding() -> Value {
    let words = json!({ "title": "Threads race on the lazy sum", "body": "Two callers fill it at once." });
    with(with(stale_total(), words), json!({ "start_line": 11, "replacement": null }))
}

#[test]
fn a_call_with_blank_arguments_words_after_them_or_no_id_is_taken() {
    for vendor in WITH_TEXT_ARGUMENTS {
        let calls: [(_, &dyn ToString); 2] =
            [("list_files", &""), ("add_review_node", &format!("{} </tool_call> Done.", stale_total()))];
        let answers = vec![Answer::calls(&calls).without_ids(), Answer::calls(&[("finish_review", &"")]).without_ids()];
        let fixture = Fixture::answering(vendor, answers);
        assert_eq!(each(&fixture.review("done")["nodes"], "start_line"), json!([7]));
        assert!(!fixture.bodies()[1].to_string().contains("Refused."));
    }
}

#[test]
fn unreadable_arguments_are_refused_so_that_the_model_tries_again() {
    let whole = stale_total().to_string();
    for broken in [whole[..whole.len() - 9].to_owned(), format!("{whole}{whole}"), "[1]".to_owned()] {
        for vendor in WITH_TEXT_ARGUMENTS {
            let fixture = Fixture::answering(vendor, vec![filing(&broken), filing(&whole)]);
            assert_eq!(each(&fixture.review("done")["nodes"], "start_line"), json!([7]));
            assert!(fixture.bodies()[1].to_string().contains("The arguments are malformed"));
        }
        Fixture::answering(Vendor::Compatible, vec![filing(&broken)]).review("incomplete");
    }
}

#[test]
fn a_severe_defect_in_the_words_after_the_arguments_is_not_lost() {
    let finish = Answer::calls(&[("finish_review", &"{} There is a P0: the cached total overcharges every buyer.")]);
    let review = Fixture::answering(Vendor::Compatible, vec![finish]).review("incomplete");
    assert!(detail(&review).contains("never filed"));
}

#[test]
fn calls_that_a_server_streams_under_one_index_stay_apart() {
    let fixture = Fixture::start(Vendor::Compatible, |_, _| {
        let calls =
            [("add_review_node", stale_total()), ("add_review_node", second_finding()), ("finish_review", json!({}))];
        let events = calls.map(|(name, arguments)| {
            let call = json!({ "index": 0, "function": { "name": name, "arguments": arguments.to_string() } });
            json!({ "choices": [{ "delta": { "tool_calls": [call] } }] })
        });
        let body = format!("{}data: [DONE]\n\n", Vendor::Compatible.frame(&events));
        ResponseTemplate::new(200).set_body_raw(body, "text/event-stream")
    });
    assert_eq!(fixture.review("done")["nodes"].as_array().unwrap().len(), 2);
}

#[test]
fn after_a_cut_off_the_whole_calls_count_and_the_model_goes_on() {
    for vendor in Vendor::ALL {
        let calls: [(_, &dyn ToString); 2] =
            [("add_review_node", &stale_total()), ("add_review_node", &r#"{"evidence": "cart.py:10 rea"#)];
        let answers = vec![Answer::calls(&calls).cut_off(), filing(&second_finding())];
        let fixture = Fixture::answering(vendor, answers.clone());
        let review = fixture.review("done");
        assert_eq!(
            json!([review["nodes"].as_array().unwrap().len(), review["usage"]["output_tokens"]]),
            json!([2, 30])
        );
        assert!(fixture.bodies()[1].to_string().contains("cut off at the token limit"));

        let review = Fixture::answering(vendor, answers[..1].to_vec()).review("incomplete");
        assert_eq!(review["verdict"]["outcome"], "hold");
    }
}

#[test]
fn a_reply_that_was_cut_off_cannot_finish_the_review() {
    let calls: [(_, &dyn ToString); 2] = [("finish_review", &"{}"), ("list_files", &"{")];
    let review = Fixture::answering(Vendor::Compatible, vec![Answer::calls(&calls).cut_off(); 4]).review("incomplete");
    assert!(detail(&review).contains("cut off"));
}

#[test]
fn a_call_that_gemini_could_not_read_is_asked_for_again() {
    let fixture = Fixture::start(Vendor::Gemini, |turn, _| match turn {
        0 => ResponseTemplate::new(200)
            .set_body_json(json!({ "candidates": [{ "finishReason": "MALFORMED_FUNCTION_CALL" }] })),
        _ => Vendor::Gemini.stream(&Answer::finish()),
    });
    fixture.review("done");
    assert!(fixture.bodies()[1].to_string().contains("malformed tool call"));
}

#[test]
fn a_refusal_is_named_with_its_category() {
    let refusal = json!({ "content": [], "stop_reason": "refusal", "stop_details": { "category": "cyber" } });
    let fixture = Fixture::start(Vendor::Anthropic, move |_, _| ResponseTemplate::new(200).set_body_json(&refusal));
    assert!(detail(&fixture.review("incomplete")).contains("refusal: cyber"));
}

#[test]
fn an_error_inside_a_success_is_reported_as_that_error() {
    let error = json!({ "error": { "code": 403, "message": "the-key is revoked" } });
    let fixture = Fixture::start(Vendor::Compatible, move |_, _| ResponseTemplate::new(200).set_body_json(&error));
    assert!(detail(&fixture.review("failed")).contains("403: [key] is revoked"));
}

#[test]
fn a_stream_that_breaks_off_or_reports_an_overload_is_not_acted_on_and_is_asked_for_again() {
    let overload = json!({ "type": "error", "error": { "type": "overloaded_error", "message": "Overloaded" } });
    let cases = Vendor::ALL.map(|vendor| (vendor, None)).into_iter().chain([(Vendor::Anthropic, Some(overload))]);
    for (vendor, last_event) in cases {
        let has_failed = AtomicBool::new(false);
        let fixture = Fixture::start(vendor, move |_, _| {
            if has_failed.swap(true, Ordering::SeqCst) {
                return vendor.stream(&Answer::finish());
            }
            let mut events = streams::events(vendor, &filing(&stale_total()));
            events
                .truncate(events.len() - if matches!(vendor, Vendor::Anthropic | Vendor::Compatible) { 2 } else { 1 });
            events.extend(last_event.clone());
            ResponseTemplate::new(200).set_body_raw(vendor.frame(&events), vendor.content_type())
        });
        assert_eq!(fixture.review("done")["nodes"], json!([]));
        assert_eq!(fixture.requests().len(), 2);
    }
}

#[test]
fn a_prompt_that_does_not_fit_is_named_as_that() {
    let fixture = Fixture::start(Vendor::Ollama, |_, _| refuse(400, "the input length exceeds the context length"));
    assert!(detail(&fixture.review("incomplete")).contains("`context_tokens`"));
}

/// Reviews with a server that answers `start` and then `piece` for as long as anybody reads.
fn review_with_endless_reply(vendor: Vendor, content_type: &str, start: &str, piece: &str) -> Value {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut world = World::cart();
    world.set("MY_KEY", "the-key");
    world.configure(&vendor.settings(&format!("http://{}", listener.local_addr().unwrap())));
    let head = format!("HTTP/1.1 200 OK\r\ncontent-type: {content_type}\r\nconnection: close\r\n\r\n{start}");
    let piece = piece.to_owned();
    let server = std::thread::spawn(move || {
        let (mut connection, _) = listener.accept().unwrap();
        assert!(connection.read(&mut [0; 1024]).unwrap() > 0);
        connection.write_all(head.as_bytes()).unwrap();
        while connection.write_all(piece.as_bytes()).is_ok() {}
    });
    let review = world.review(CHANGE);
    server.join().unwrap();
    review
}

#[test]
fn a_reply_that_never_ends_is_cut_off_while_it_arrives() {
    let words = "word ".repeat(200);
    let chat = Vendor::Compatible.frame(&[json!({ "choices": [{ "delta": { "content": words } }] })]);
    let responses = Vendor::OpenAi.frame(&[json!({ "type": "response.output_text.delta", "delta": words })]);
    let ollama = Vendor::Ollama.frame(&[json!({ "message": { "thinking": words } })]);
    let cases = [
        (Vendor::Compatible, "application/json", r#"{"choices": [{"message": {"content": ""#, &words),
        (Vendor::Compatible, "text/event-stream", "data: ", &words),
        (Vendor::Compatible, "text/event-stream", "", &chat),
        (Vendor::OpenAi, "text/event-stream", "", &responses),
        (Vendor::Ollama, "application/x-ndjson", "", &ollama),
    ];
    for (vendor, content_type, start, piece) in cases {
        let review = review_with_endless_reply(vendor, content_type, start, piece);
        assert!(
            detail(&review).contains("over 1 MiB") && review["verdict"]["outcome"] == "hold",
            "{}",
            detail(&review)
        );
    }
}
