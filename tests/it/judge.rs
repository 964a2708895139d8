//! What a model may do to a P0 or P1.

use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use crate::support::model::*;
use crate::support::*;

fn judgement(asked: &Asked, confidence: f64) -> (&'static str, Value) {
    ("judge_review_node", json!({ "id": asked.ids()[0], "evidence": "Line 7.", "confidence": confidence }))
}

/// A review whose P0, at 0.9, is challenged by a peer that also tries to judge it.
fn dispute(judge: impl Fn(&Asked) -> ResponseTemplate + Send + Sync + 'static) -> Value {
    let world = World::cart();
    let _model = Model::start(&world, move |asked| match (asked.role, asked.turn) {
        ("engineer", 0) => file(with(stale_total(), json!({ "priority": "P0" }))),
        ("peer", 0) => calls(&[
            ("challenge_review_node", json!({ "id": asked.ids()[0], "evidence": "Nobody calls it." })),
            judgement(asked, 0.0),
        ]),
        ("judge", 0) => judge(asked),
        _ => finish(),
    });
    world.review(CHANGE)
}

fn standing(review: &Value) -> Value {
    let node = &review["nodes"][0];
    json!([review["verdict"]["outcome"], node["priority"], node["status"], node["confidence"], node["demoted"]])
}

#[test]
fn the_judge_can_turn_block_into_hold_but_never_into_ship() {
    let review = dispute(|asked| calls(&[judgement(asked, 0.0)]));
    assert_eq!(standing(&review), json!(["hold", "P0", "open", 0.0, false]));
    assert!(review["verdict"]["reasons"][0].as_str().unwrap().contains("the judge lowered from 0.90 to 0.00"));
}

#[test]
fn the_judge_raises_nothing_and_confirms_nothing() {
    let review = dispute(|asked| {
        calls(&[judgement(asked, 1.0), ("confirm_review_node", json!({ "id": asked.ids()[0], "evidence": "Yes." }))])
    });
    assert_eq!(standing(&review), json!(["block", "P0", "open", 0.9, false]));
    assert_eq!(review["nodes"][0]["refuted"], false);
}

#[test]
fn a_judge_that_fails_lowers_nothing() {
    assert_eq!(standing(&dispute(|_| ResponseTemplate::new(401))), json!(["block", "P0", "open", 0.9, false]));
}
