//! Several processes on one store.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use crate::support::model::*;
use crate::support::pty::Terminal;
use crate::support::*;

#[test]
fn reviews_started_together_share_one_space_and_pay_once() {
    let world = World::cart();
    let model = Model::start(&world, |_| finish().set_delay(std::time::Duration::from_millis(300)));
    let runs = [(); 5].map(|()| world.command(&["review", "--json"]).spawn().unwrap());
    let reviews = runs.map(|run| Run::of(run.wait_with_output().unwrap()).json());
    assert!(reviews.iter().all(|review| *review == reviews[0] && review["verdict"]["outcome"] == "ship"));
    assert_eq!(model.asked().len(), 4, "three seats and the lead");
}

#[test]
fn a_killed_run_holds_the_verdict_and_resumes_without_paying_twice() {
    static IS_BACK: AtomicBool = AtomicBool::new(false);
    let world = World::cart();
    let model = Model::start(&world, |asked| match (asked.role, asked.turn) {
        ("engineer", 0) => file(with(stale_total(), json!({ "priority": "P2" }))),
        _ if IS_BACK.load(Ordering::SeqCst) => finish(),
        _ => never(),
    });
    let mut run = world.command(&["review", "--level", "light"]).spawn().unwrap();
    eventually(|| "a second request".to_owned(), || model.asked().len() == 2);
    world.run(&["publish", CHANGE, "--dry-run"]).fails_with(&["still running"]);
    run.kill().unwrap();
    run.wait().unwrap();
    let review = world.show(CHANGE);
    let state = json!([review["space"]["status"], review["reviewers"][0]["state"], review["verdict"]["outcome"]]);
    assert_eq!(state, json!(["awaiting_approval", "incomplete", "hold"]));

    IS_BACK.store(true, Ordering::SeqCst);
    let review = world.run(&["review", "--level", "light", "--json"]).json();
    assert_eq!(json!([review["verdict"]["outcome"], each(&review["nodes"], "priority")]), json!(["ship", ["P2"]]));
    assert_eq!(model.asked().iter().filter(|asked| (asked.role, asked.turn) == ("engineer", 0)).count(), 1);
}

#[test]
fn the_tui_and_the_command_line_see_each_others_changes() {
    let world = World::cart();
    let mut terminal = Terminal::open(&world, &["open"]);
    terminal.wait_for("not read yet");
    let node = world.import(CHANGE, &[with(stale_total(), json!({ "priority": "P0" }))])["nodes"][0].clone();
    terminal.wait_for("BLOCK").press("]d").wait_for("Dismissed");
    assert_eq!(world.show(CHANGE)["nodes"][0]["status"], "dismissed");
    world.rule("reopen", &node);
    terminal.wait_for("BLOCK");
}
