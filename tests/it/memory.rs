//! Dismissals, remembered across the changes of a repository.

use serde_json::{Value, json};

use crate::support::model::*;
use crate::support::*;

/// The same finding, on a change of its own.
fn finding_on(world: &World, branch: &str, priority: &str) -> Value {
    world.git(&["switch", "--quiet", "--create", branch, "topic"]);
    world.commit(branch, &[("README.md", branch)]);
    world.import(branch, &[with(stale_total(), json!({ "priority": priority }))])["nodes"][0].clone()
}

#[test]
fn two_dismissals_fold_a_minor_finding_but_never_a_severe_one_until_they_are_forgotten() {
    let world = World::cart();
    let remembered = |node: &Value| json!([node["dismissed_before"]["dismissals"], node["demoted"]]);
    world.rule("dismiss", &finding_on(&world, "first", "P2"));
    let second = finding_on(&world, "second", "P2");
    assert_eq!(remembered(&second), json!([1, false]));
    world.rule("dismiss", &second);
    assert_eq!(remembered(&finding_on(&world, "minor", "P2")), json!([2, true]));
    assert_eq!(remembered(&finding_on(&world, "severe", "P1")), json!([2, false]));
    assert_eq!(world.show("severe")["verdict"]["outcome"], "hold");

    world.run(&["memory", "forget", second["id"].as_str().unwrap()]).ok();
    assert_eq!(each(&world.run(&["memory", "--json"]).json(), "title"), json!([stale_total()["title"]]));
    world.run(&["memory", "forget", "nothing"]).fails_with(&["no dismissal", "quorate memory"]);
    world.run(&["memory", "forget", "--all"]).ok();
    assert_eq!(remembered(&finding_on(&world, "later", "P2")), json!([null, false]));
}

#[test]
fn seats_are_told_of_a_dismissal_unless_it_was_taken_back() {
    let world = World::cart();
    let dismissed = finding_on(&world, "first", "P2");
    world.rule("dismiss", &dismissed);
    let model = Model::start(&world, |_| finish());
    world.review(CHANGE);
    assert!(model.asked()[0].opening.contains("survives a quantity change"));
    world.rule("reopen", &dismissed);
    assert_eq!(world.run(&["memory", "--json"]).json(), json!([]));
}
