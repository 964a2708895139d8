//! The demo runs the real pipeline on a recording.

use serde_json::{Value, json};

use crate::support::pty::Terminal;
use crate::support::*;

#[test]
fn it_shows_cohorts_a_confirmed_fix_a_duplicate_and_a_disagreement_and_stores_nothing() {
    let mut world = World::new(&[]);
    world.folder = world.path("");
    let review = world.run(&["demo", "--json"]).json();
    let any_node = |holds: fn(&Value) -> bool| review["nodes"].as_array().unwrap().iter().any(holds);
    assert_eq!(each(&review["reviewers"], "state"), json!(["done", "done", "done", "done"]));
    assert!(review["cohorts"].as_array().unwrap().len() >= 3 && review["walkthrough"].is_string());
    assert!(any_node(|node| node["kind"] == "bug"
        && node["status"] == "consensus_ready"
        && node["replacement"].is_string()));
    assert!(any_node(|node| node["duplicate_of"].is_string()) && any_node(|node| node["reviewer"] == "checks"));
    assert!(any_node(|node| node["opinions"] != json!([])), "the recorded peers still name existing findings");
    assert_ne!(review["disagreements"], json!([]));
    assert!(!world.path("home").exists());
}

#[test]
fn it_says_recorded_and_publishing_only_shows_the_request() {
    let world = World::new(&[]);
    let mut terminal = Terminal::open(&world, &["demo"]);
    terminal
        .wait_for("recorded")
        .wait_for("architect ✓")
        .press("o")
        .wait_for("Walkthrough")
        .press("o")
        .wait_until_gone("Overview");
    insta::assert_snapshot!(terminal.press("D").settled_screen());
    terminal
        .press("qP")
        .wait_for("Show the request")
        .press("y")
        .wait_for("Nothing was sent")
        .wait_for("\"event\": \"REQUEST_CHANGES\"");
    assert_eq!(terminal.press("qq").exit_status(), 0);
}
