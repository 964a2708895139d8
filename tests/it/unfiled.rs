//! What a seat says and does not file.

use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use crate::support::model::*;
use crate::support::*;

const CLAIM: &str = "P0: `total` wipes every customer's saved basket.";

fn finish_with(arguments: Value) -> ResponseTemplate {
    calls(&[("finish_review", arguments)])
}

fn prose_beside_finish(text: &str) -> ResponseTemplate {
    let call = json!({ "id": "1", "type": "function", "function": { "name": "finish_review", "arguments": "{}" } });
    reply(json!({ "role": "assistant", "content": text, "tool_calls": [call] }), "tool_calls", 100)
}

/// A light review in which the engineer gives these replies in turn, and then only finishes.
fn review_with(replies: Vec<ResponseTemplate>) -> (Value, Model) {
    let world = World::cart();
    let model = Model::start(&world, move |asked| match asked.role {
        "engineer" => replies.get(asked.turn).cloned().unwrap_or_else(finish),
        _ => finish(),
    });
    (world.run(&["review", CHANGE, "--level", "light", "--json"]).json(), model)
}

fn state_and_outcome(review: &Value) -> Value {
    json!([find(&review["reviewers"], "name", "engineer")["state"], review["verdict"]["outcome"]])
}

#[test]
fn a_severe_defect_that_is_only_spoken_of_leaves_the_seat_incomplete() {
    let minor = with(stale_total(), json!({ "priority": "P3" }));
    let replies = [
        prose_beside_finish(CLAIM),
        prose_beside_finish("Line 11 allows SQL injection through the sku."),
        prose_beside_finish("There is no lock, so two requests corrupt the cart."),
        finish_with(json!({ "summary": CLAIM })),
        finish_with(json!({ "summary": "No P2s. This is critical! Every order is charged twice." })),
        finish_with(json!({ "findings": [{ "priority": "P0", "title": "Orders vanish" }] })),
        work(&[("add_comment", json!({ "body": CLAIM }))], ""),
        work(&[("add_review_node", with(minor, json!({ "also": CLAIM })))], ""),
        work(&[("report_bug", json!({ "text": CLAIM }))], ""),
        finish_with(json!({ "summary": CLAIM, "withdrawn": "Before anybody asked." })),
    ];
    for (index, reply) in replies.into_iter().enumerate() {
        let (review, model) = review_with(vec![reply]);
        assert_eq!(state_and_outcome(&review), json!(["incomplete", "hold"]), "case {index}");
        let told: Vec<String> = model.asked_of("engineer").into_iter().flat_map(|asked| asked.results).collect();
        assert!(told.iter().any(|text| text.contains("File it with add_review_node")), "case {index}: {told:?}");
    }
}

#[test]
fn filing_another_defect_does_not_account_for_the_one_spoken_of() {
    let (review, _) = review_with(vec![finish_with(json!({ "summary": "P0: passwords leak." })), file(stale_total())]);
    assert_eq!(state_and_outcome(&review), json!(["incomplete", "hold"]));
}

#[test]
fn a_seat_that_files_on_request_is_done() {
    let (review, _) = review_with(vec![prose_beside_finish(CLAIM), file(stale_total())]);
    assert_eq!(state_and_outcome(&review), json!(["done", "hold"]));
}

#[test]
fn a_withdrawn_claim_stays_readable() {
    let withdrawal = finish_with(json!({ "withdrawn": "The basket is a copy." }));
    let (review, _) = review_with(vec![prose_beside_finish(CLAIM), withdrawal]);
    assert_eq!(state_and_outcome(&review), json!(["done", "ship"]));
    let note = review["reviewers"][0]["notes"][0].as_str().unwrap();
    assert!(note.contains("saved basket") && note.contains("is a copy"), "{note}");
}

#[test]
fn an_ordinary_summary_costs_no_further_turn() {
    let summary = "No P0 or P1 issues. I checked for SQL injection and data loss. Critical findings: none. \
                   The change fixes a crash on empty carts.";
    let (review, model) = review_with(vec![finish_with(json!({ "summary": summary, "nothing_to_file": true }))]);
    assert_eq!((state_and_outcome(&review), model.asked_of("engineer").len()), (json!(["done", "ship"]), 1));
    assert_eq!(review["reviewers"][0]["notes"], json!([summary]));

    let summary = "Filed one P1. The critical problem is that the cached total survives a quantity change.";
    let (review, model) = review_with(vec![work(&[("add_review_node", stale_total())], summary)]);
    assert_eq!((state_and_outcome(&review), model.asked_of("engineer").len()), (json!(["done", "hold"]), 1));
}

#[test]
fn a_seat_that_files_nothing_is_asked_once_whatever_its_words() {
    let closings = [
        "Line 2 charges each customer twice. This must be fixed before release.",
        "Line 2 lets any anonymous user read every other customer's invoices.",
        "I did not read the diff",
        "严重漏洞",
    ];
    for words in closings {
        for closing in [prose_beside_finish(words), finish_with(json!({ "summary": words }))] {
            let (review, _) = review_with(vec![closing.clone(), file(stale_total())]);
            assert_eq!(state_and_outcome(&review), json!(["done", "hold"]), "{words}");

            let (review, model) = review_with(vec![closing.clone(), closing]);
            assert_eq!(model.asked_of("engineer").len(), 2, "{words}");
            assert_eq!(review["reviewers"][0]["notes"], json!([words]));
            assert_eq!(state_and_outcome(&review), json!(["incomplete", "hold"]), "{words}");
        }
    }
}

#[test]
fn a_seat_that_answers_that_it_could_not_review_is_incomplete() {
    let admission = finish_with(json!({ "summary": "Zu lang.", "nothing_to_file": false }));
    let (review, model) = review_with(vec![admission.clone(), admission]);
    assert_eq!((state_and_outcome(&review), model.asked_of("engineer").len()), (json!(["incomplete", "hold"]), 2));
}

#[test]
fn prose_after_a_finding_is_kept_and_costs_no_further_turn() {
    let words = "The rest of the change reads well to me.";
    let (review, model) = review_with(vec![file(stale_total()), prose_beside_finish(words)]);
    assert_eq!(model.asked_of("engineer").len(), 2);
    assert_eq!(review["reviewers"][0]["notes"], json!([words]));
}
