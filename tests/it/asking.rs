//! The person's questions to a seat.

use serde_json::json;

use crate::support::model::*;
use crate::support::pty::Terminal;
use crate::support::*;

#[test]
fn the_seat_that_filed_a_finding_answers_remembers_and_changes_nothing() {
    let world = World::cart();
    let model = Model::start(&world, |asked| match (asked.role, asked.turn) {
        ("qa", 0) => file(stale_total()),
        ("asked", _) if asked.opening.contains("And then?") => prose("Clear it on line 7."),
        ("asked", 0) => file(with(stale_total(), json!({ "priority": "P0", "title": "Worse" }))),
        ("asked", _) => prose("Nothing resets it."),
        _ => finish(),
    });
    let before = world.review(CHANGE);
    let mut terminal = Terminal::open(&world, &["open", CHANGE]);
    terminal.wait_for("survives").press("]A").wait_for("Ask qa");
    terminal.press("dq really??\x7f\r").wait_for("Nothing resets it.");
    terminal.press("AAnd then?\r").wait_for("Clear it on line 7.");
    let follow_up = model.asked().pop().unwrap().opening;
    for said in ["survives a quantity change", "dq really?\n", "qa: Nothing resets it."] {
        assert!(follow_up.contains(said), "{said} in {follow_up}");
    }
    assert!(model.results("asked", 1)[0].contains("file and confirm nothing"));
    assert_eq!(world.show(CHANGE)["nodes"], before["nodes"]);
    assert!(world.run(&["log", CHANGE, "--stream", "questions"]).ok().stdout.contains("Clear it on line 7."));
}

#[test]
fn rewording_a_finding_keeps_its_conversation() {
    let world = World::cart();
    let model = Model::start(&world, |asked| match (asked.role, asked.turn) {
        ("qa", 0) => file(stale_total()),
        ("asked", _) if asked.opening.contains("And then?") => prose("Clear it on line 7."),
        ("asked", _) => prose("Nothing resets it."),
        _ => finish(),
    });
    world.review(CHANGE);
    let mut terminal = Terminal::open(&world, &["open", CHANGE]);
    terminal.wait_for("survives").press("]AWhy?\r").wait_for("Nothing resets it.").press("q");
    terminal.press("i").wait_for("Rewording").press(&"\x15\x7f".repeat(9)).press("Reset it here\nPlease.\r");
    terminal.wait_for("edited by you").press("AAnd then?\r").wait_for("Clear it on line 7.");
    let follow_up = model.asked().pop().unwrap().opening;
    assert!(follow_up.contains("Reset it here") && follow_up.contains("qa: Nothing resets it."), "{follow_up}");
}

#[test]
fn a_selection_is_sent_with_the_question() {
    let world = World::cart();
    let model = Model::start(&world, |asked| if asked.role == "asked" { prose("It is a cache.") } else { finish() });
    world.review(CHANGE);
    let mut terminal = Terminal::open(&world, &["open", CHANGE]);
    terminal.wait_for("self.cached").wait_for("engineer").press("GvkAWhat?\r").wait_for("It is a cache.");
    let opening = model.asked().pop().unwrap().opening;
    assert!(opening.contains("on cart.py:11-12") && opening.contains("return self.cached"), "{opening}");
    assert!(!opening.contains("if self.cached is None"), "{opening}");
}

#[test]
fn without_a_model_the_question_is_kept_and_the_next_step_named() {
    let world = World::cart();
    world.import(CHANGE, &[stale_total()]);
    Terminal::open(&world, &["open", CHANGE])
        .wait_for("survives")
        .press("]AWhy so?\r")
        .wait_for("no model to ask. Choose");
    assert!(world.run(&["log", CHANGE, "--stream", "questions"]).ok().stdout.contains("Why so?"));
}

#[test]
fn a_question_survives_leaving_at_once_and_no_outside_reviewer_can_write_to_its_stream() {
    let world = World::cart();
    world.import(CHANGE, &[stale_total()]);
    assert_eq!(Terminal::open(&world, &["open", CHANGE]).wait_for("survives").press("]AWhy so?\rqq").exit_status(), 0);
    assert!(world.run(&["log", CHANGE, "--stream", "questions"]).ok().stdout.contains("Why so?"));
    world.run(&["mcp", "--reviewer", "questions"]).fails_with(&["reserved"]);
}
