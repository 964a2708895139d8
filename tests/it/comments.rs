//! The person's own comments, and their say over findings.

use serde_json::{Value, json};

use crate::support::github::{GitHub, PULL};
use crate::support::pty::{ESCAPE, Terminal};
use crate::support::*;

const SAVE: &str = "\x13";

fn finding(reviewer: &str, priority: &str, line: u32, title: &str) -> Value {
    json!({ "reviewer": reviewer, "kind": "bug", "priority": priority, "confidence": 0.9, "path": "cart.py", "start_line": line, "title": title })
}

#[test]
fn comments_on_lines_files_and_the_review_are_published_as_typed() {
    let mut world = World::cart();
    let github = GitHub::host(&mut world);
    let mut terminal = Terminal::open(&world, &["open", PULL]);
    terminal.wait_for("not read yet").press(")m**Ask** @bob\nabout #12\r").press(":10\rvjmTwo lines\r");
    terminal.press("gg))mThe old one\r").press("gmOn the file\r").press("MThanks!\r");
    terminal
        .press(":12\rS")
        .wait_for("```suggestion")
        .press(SAVE)
        .wait_for("changes nothing")
        .press(" or 0")
        .press(SAVE);
    terminal
        .press("MNever mind\r")
        .wait_for("me Never mind")
        .press("tNever\rd")
        .wait_for("Deleted")
        .press("q")
        .exit_status();

    world.run(&["publish", PULL, "--yes"]).ok();
    let review = github.only_review();
    let comments = &review["comments"];
    let place = |body: &str| {
        let is_it =
            |comment: &&Value| comment["body"].as_str().unwrap().starts_with(&format!("{body}\n\n<!-- quorate:seal "));
        let comment = comments.as_array().unwrap().iter().find(is_it).unwrap();
        json!([comment["side"], comment["start_line"], comment["line"]])
    };
    assert_eq!(place("**Ask** @bob\nabout #12"), json!(["RIGHT", null, 4]));
    assert_eq!(place("Two lines"), json!(["RIGHT", 10, 11]));
    assert_eq!(place("The old one"), json!(["LEFT", null, 9]));
    assert_eq!(place("```suggestion\n        return self.cached or 0\n```"), json!(["RIGHT", null, 12]));
    let body = review["body"].as_str().unwrap();
    assert!(body.starts_with("Thanks!\n") && !body.contains("Never mind"), "{body}");
    assert!(find(comments, "subject_type", "file")["body"].as_str().unwrap().starts_with("On the file\n"));
    assert!(!review.to_string().contains("Quorate AI review"));
    assert_eq!(world.run(&["memory", "--json"]).json(), json!([]));
}

#[test]
fn a_draft_survives_a_kill_and_a_push_and_is_sent_only_once_finished() {
    let mut world = World::cart();
    let github = GitHub::host(&mut world);
    let mut terminal = Terminal::open(&world, &["open", PULL]);
    terminal.wait_for("not read yet").press(")mHalf a thought");
    eventually(|| "a stored draft".to_owned(), || world.show(PULL)["nodes"][0]["draft"] == "Half a thought");
    terminal.signal("KILL").exit_status();
    world.commit("Shift", &[("cart.py", &format!("import os\n{CART_AFTER}"))]);
    github.push(&world);
    world.review(PULL);
    let unfinished = world.run(&["publish", PULL, "--dry-run"]).ok();
    assert!(unfinished.stderr.contains("1 draft") && !unfinished.stdout.contains("Half"));

    let mut terminal = Terminal::open(&world, &["open", PULL]);
    terminal.wait_for("draft, not sent").press("]i, finished\r").wait_for("Saved");
    terminal.press("u").wait_for("draft, not sent").press("i\r").wait_until_gone("draft, not sent");
    let comment = &world.run(&["publish", PULL, "--dry-run"]).json()["comments"][0];
    assert_eq!(json!([comment["body"], comment["line"]]), json!(["Half a thought, finished", 5]));
}

#[test]
fn a_comment_is_never_folded_under_a_finding_and_its_suggestion_outlives_its_lines() {
    let world = World::cart();
    world.import(CHANGE, &[stale_total()]);
    let mut terminal = Terminal::open(&world, &["open", CHANGE]);
    let same_words = "The cached total survives a quantity change";
    terminal
        .wait_for("P1 bug")
        .press(&format!("]S + 1\x1b[A\x1b[A{same_words}{SAVE}"))
        .wait_for("Saved")
        .press("q")
        .exit_status();
    world.commit("Rewrite", &[("cart.py", &CART_AFTER.replace("= quantity", "= int(quantity)"))]);
    let review = world.review(CHANGE);
    let own = find(&review["nodes"], "reviewer", "person");
    assert_eq!(json!([own["duplicate_of"], own["status"], own["replacement"]]), json!([null, "open", null]));
    assert!(own["body"].as_str().unwrap().contains("quantity + 1"), "{own}");
}

#[test]
fn rewording_and_a_new_priority_hold_for_the_group_through_later_findings() {
    let world = World::cart();
    world.configure("gates.coverage = false");
    world.import(
        CHANGE,
        &[with(stale_total(), json!({ "reviewer": "one" })), with(stale_total(), json!({ "reviewer": "two" }))],
    );
    let mut terminal = Terminal::open(&world, &["open"]);
    terminal
        .wait_for("P1 bug")
        .press("]i")
        .wait_for("Rewording")
        .press(&"\x15\x7f".repeat(9))
        .press("Reset it here\nPlease.\r");
    terminal
        .wait_for("edited by you")
        .press("<")
        .wait_for("SHIP")
        .press(">>")
        .wait_for("BLOCK")
        .press("uu")
        .wait_for("SHIP");
    let review = world.import(CHANGE, &[with(stale_total(), json!({ "reviewer": "three", "confidence": 1 }))]);
    let lead = &review["nodes"][0];
    assert_eq!(json!([lead["title"], lead["body"], lead["priority"]]), json!(["Reset it here", "Please.", "P2"]));
    assert_eq!(each(&review["nodes"], "duplicate_of"), json!([null, lead["id"], lead["id"]]));
    let review = world.import(CHANGE, &[with(stale_total(), json!({ "reviewer": "four", "priority": "P0" }))]);
    assert_eq!(review["verdict"]["outcome"], "block", "a more severe newcomer still counts");
}

#[test]
fn many_findings_are_filtered_picked_and_dismissed_with_a_reason_in_one_step() {
    let world = World::cart();
    let rows = [
        finding("lint", "P2", 1, "Name is vague"),
        finding("lint", "P3", 12, "Trailing space"),
        finding("bot", "P1", 7, "Stale total"),
    ];
    world.import(CHANGE, &rows);
    let mut terminal = Terminal::open(&world, &["open"]);
    terminal.wait_for("HOLD").press("&LINT\r").wait_for("1 filtered out").press("*").wait_for("2 picked");
    terminal.press("xWe do not lint here\r").wait_for("Dismissed 2 findings");
    assert_eq!(each(&world.show(CHANGE)["nodes"], "status"), json!(["open", "dismissed", "dismissed"]));
    assert_eq!(
        each(&world.run(&["memory", "--json"]).json(), "reason"),
        json!(["We do not lint here", "We do not lint here"])
    );
    terminal
        .press("u")
        .wait_for("Undone")
        .press(ESCAPE)
        .wait_until_gone("filtered out")
        .press("]V]Vr")
        .wait_for("Resolved 2");
    assert_eq!(each(&world.show(CHANGE)["nodes"], "status"), json!(["resolved", "resolved", "open"]));
}

#[test]
fn a_disagreement_is_ruled_on_with_both_sides_in_view() {
    for (key, expected) in [
        ("1", ["consensus_ready", "dismissed"]),
        ("2", ["dismissed", "consensus_ready"]),
        ("3", ["consensus_ready"; 2]),
    ] {
        let world = World::cart();
        world.import(
            CHANGE,
            &[finding("one", "P0", 7, "Charges a wrong amount"), finding("two", "P3", 7, "Unclear naming")],
        );
        let mut terminal = Terminal::open(&world, &["open"]);
        terminal.wait_for("1 disagreement").press("D").wait_for("[2] two: P3 bug");
        assert_eq!(terminal.position_of("[1] one").unwrap().0, terminal.position_of("[2] two").unwrap().0);
        terminal.press(key).wait_for(if key == "3" { "Kept both" } else { "Sided with" });
        assert_eq!(each(&world.show(CHANGE)["nodes"], "status"), json!(expected));
    }
}

#[test]
fn a_finding_or_the_whole_review_is_copied_for_a_coding_agent() {
    let world = World::cart();
    let prompted = with(stale_total(), json!({ "fix_prompt": "Clear the cache.\u{1b}[201~" }));
    let review =
        world.import(CHANGE, &[prompted, finding("bot", "P2", 1, "Left open"), finding("bot", "P2", 12, "Thrown out")]);
    world.rule("dismiss", find(&review["nodes"], "title", "Thrown out"));
    let mut terminal = Terminal::open(&world, &["open"]);
    terminal.wait_for("HOLD").press("]]y").wait_for("Copied 1 finding");
    insta::assert_snapshot!(terminal.copied(1));
    let all = terminal.press("Y").wait_for("Copied 2 findings").copied(2);
    assert!(all.contains("Left open") && all.contains("Clear the cache") && !all.contains("Thrown out"));
}

/// Another version of Quorate must find the comment by the same names, or it would post it again.
#[test]
fn a_published_comment_is_named_by_its_id_and_by_its_words() {
    let mut world = World::cart();
    let _github = GitHub::host(&mut world);
    let mut terminal = Terminal::open(&world, &["open", PULL]);
    terminal.wait_for("not read yet").press(")mWhy?\r").wait_for("Saved").press("q").exit_status();
    let review = world.show(PULL);
    let by_id = quorate::text::digest(12, [review["nodes"][0]["id"].as_str().unwrap()]);
    let by_words = quorate::text::digest(12, [review["space"]["head"].as_str().unwrap(), "cart.py:4", "Why?", ""]);
    let request = world.run(&["publish", PULL, "--dry-run"]).json();
    assert!(request["body"].as_str().unwrap().ends_with(&format!("-{by_id}-{by_words} -->")), "{request}");
}

#[test]
fn a_comment_counts_towards_the_verdict_only_once_it_is_raised_to_p1() {
    let world = World::cart();
    world.configure("gates.coverage = false");
    let mut terminal = Terminal::open(&world, &["open", CHANGE]);
    terminal.wait_for("SHIP").press(")mNot like this\r").wait_for("Saved").press("]>").wait_for("My P2 comment");
    assert_eq!(world.show(CHANGE)["verdict"]["outcome"], "ship");
    terminal.press(">").wait_for("HOLD");
    assert_eq!(world.show(CHANGE)["verdict"]["reasons"][0], "P1 Not like this (cart.py:4)");
    terminal.press("r").wait_for("SHIP").press("u").wait_for("HOLD").press("u").wait_for("SHIP");
}
