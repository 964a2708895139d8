//! One review for a team: exported by a workflow, and taken up on a laptop.

use serde_json::{Value, json};

use crate::support::github::{GitHub, PULL};
use crate::support::model::*;
use crate::support::pty::Terminal;
use crate::support::*;

pub fn panel(world: &World) -> Model {
    Model::start(world, |asked| match (asked.role, asked.turn) {
        ("engineer", 0) => file(stale_total()),
        ("peer", 0) => {
            calls(&[("confirm_review_node", json!({ "id": asked.ids()[0], "evidence": "Nothing clears it." }))])
        }
        _ => finish(),
    })
}

/// A pull request and its exported review. The world is left with an empty store.
fn reviewed_elsewhere() -> (World, GitHub, Value) {
    let mut world = World::cart();
    let github = GitHub::host(&mut world);
    let _model = panel(&world);
    world.rule("dismiss", &world.review(PULL)["nodes"][0]);
    let export = world.run(&["export", PULL, "-"]).json();
    std::fs::remove_dir_all(world.path("home")).unwrap();
    (world, github, export)
}

#[test]
fn an_export_brings_findings_and_no_triage_coverage_or_seat() {
    let (world, _github, export) = reviewed_elsewhere();
    for _ in 0..2 {
        world.import_text(PULL, format!("\u{feff}{export:#}").replace('\n', "\r\n")).ok();
    }
    let review = world.show(PULL);
    let node = &review["nodes"][0];
    assert_eq!(
        json!([each(&review["nodes"], "reviewer"), node["confirmed_by"], node["status"]]),
        json!([["ci/engineer"], ["ci/qa"], "consensus_ready"])
    );
    assert_eq!(json!([review["unread"], node["replacement"]]), json!([["cart.py"], stale_total()["replacement"]]));
}

#[test]
fn an_export_is_untrusted_and_holds_for_its_own_commit_only() {
    let (world, github, mut export) = reviewed_elsewhere();
    let opinions = json!([{ "by": "person", "stance": "confirm", "evidence": "" }, { "by": "performance", "stance": "confirm", "evidence": "" }]);
    let node = with(export["nodes"][0].clone(), json!({ "opinions": opinions, "ruling": { "decision": "dismiss" } }));
    export["nodes"] = json!([
        node,
        with(node.clone(), json!({ "reviewer": "person" })),
        with(node.clone(), json!({ "reviewer": "checks" }))
    ]);
    world
        .import_text(PULL, export.to_string())
        .fails_with(&["finding 2: the reviewer name `person` is reserved", "finding 3"]);
    assert_eq!(each(&world.show(PULL)["nodes"], "status"), json!(["open"]));

    world
        .import_text(PULL, with(export.clone(), json!({ "quorate_export": 2 })).to_string())
        .fails_with(&["not of format 1"]);
    world.commit("Move on", &[("other.py", "pass\n")]);
    github.push(&world);
    world.import_text(PULL, export.to_string()).fails_with(&["the export is of", "but this change is"]);
}

#[test]
fn the_screen_takes_up_the_workflows_review_and_asks_no_model_until_told_to() {
    let (world, github, export) = reviewed_elsewhere();
    github.state().upload(export["head"].as_str().unwrap(), false, export.to_string().into_bytes());
    let model = panel(&world);
    let mut terminal = Terminal::open(&world, &["open", PULL]);
    terminal
        .wait_for("ci/engineer, confirmed by ci/qa")
        .wait_for("reviewed by a workflow")
        .press("]d")
        .wait_for("nobody has read");
    world.run(&["review", "--inbox"]).ok();
    assert!(model.asked().is_empty());
    terminal.press("R").wait_for("engineer ✓");
}

#[test]
fn a_review_from_a_fork_or_of_another_commit_or_a_damaged_one_does_not_stop_ones_own_panel() {
    let (world, github, export) = reviewed_elsewhere();
    let head = export["head"].as_str().unwrap();
    let clean = with(export.clone(), json!({ "nodes": [] }));
    let cases = [
        (true, clean.to_string()),
        (false, with(clean, json!({ "head": "0".repeat(40) })).to_string()),
        (false, "{".to_owned()),
    ];
    for (is_from_a_fork, content) in cases {
        github.state().upload(head, is_from_a_fork, content.into_bytes());
        let _model = panel(&world);
        assert_eq!(
            each(&world.run(&["review", "--inbox", "--json"]).json()[0]["nodes"], "reviewer"),
            json!(["engineer"])
        );
        std::fs::remove_dir_all(world.path("home")).unwrap();
    }
}
