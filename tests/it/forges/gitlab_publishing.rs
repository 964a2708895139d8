//! Publishing to GitLab, which executes commands in comments and has no transactions.

use serde_json::{Value, json};

use super::Case;
use crate::support::gitlab::{BulkFault, GitLab, URL, VIEWER};
use crate::support::hosted::{Hosted, text};
use crate::support::proxy::{Exchange, Mishap};
use crate::support::pty::Terminal;
use crate::support::*;

fn finding(title: &str, more: Value) -> Value {
    with(json!({ "kind": "bug", "priority": "P1", "confidence": 0.9, "title": title }), more)
}

/// The one note that has these words, other than among the reasons for a verdict.
fn note_with(case: &Case<GitLab>, words: &str) -> Value {
    let mut notes = case.forge.state().notes_by(VIEWER);
    notes.retain(|note| text(&note["body"]).split("\n- P").next().unwrap().contains(words));
    assert_eq!(notes.len(), 1, "{words}: {:#?}", case.forge.seen());
    notes.remove(0)
}

fn bulk_publishes(case: &Case<GitLab>) -> usize {
    case.proxy.exchanges().iter().filter(|exchange| exchange.path.ends_with("/bulk_publish")).count()
}

#[test]
fn no_text_of_a_model_of_the_person_or_of_the_code_is_executed() {
    let case = Case::<GitLab>::unreviewed();
    let commands = "Look:\n/merge\n\n/approve\r/close\n```sh\n/label ~bug\n```\n`code\n/lock\n`";
    let inline =
        json!({ "path": "cart.py", "start_line": 7, "body": commands, "replacement": "/assign @bob\n    pass" });
    case.world.import(URL, &[finding("/merge", inline), finding("/close", json!({ "body": "/shrug it off" }))]);
    let own = "/approve\n\n<details>\n/merge\n</details>\n\n~~~\n/close\n~~~";
    Run::of(case.publish().args(["--message", own]).output().unwrap()).ok();
    assert_eq!(case.forge.state().executed, [""; 0]);
    assert!(text(&note_with(&case, "<details>")["body"]).starts_with("\\/approve\n"));
    note_with(&case, " ```suggestion\n /assign @bob\n     pass\n```");
    assert!(case.run_publish().ok().stdout.contains("Nothing new"));

    case.forge.start_thread(4, "Who clears this?");
    let mut terminal = Terminal::open(&case.world, &["open", URL]);
    terminal.wait_for("Who clears").press("]m/merge\r").wait_for("To GitLab").press("y").wait_for("Replied");
    terminal.wait_for("2 comments").press("gi now\r").wait_for("It now says").press("y").wait_for("Edited");
    note_with(&case, "\\/merge now");
    let seen = case.forge.seen();
    assert!(case.forge.state().executed.is_empty() && !seen.is_merged && !seen.is_approved, "{seen:#?}");

    // The same text does merge when it is not escaped.
    case.forge.state().add_plain_note("author", own);
    assert!(case.forge.seen().is_merged);
}

#[test]
fn a_draft_from_the_browser_that_holds_a_command_is_not_published() {
    let case = Case::<GitLab>::with_findings();
    case.forge.begin_review_in_browser("Fine by me\n/merge");
    Run::of(case.publish().arg("--include-pending").output().unwrap()).fails_with(&["quick action /merge"]);
    let seen = case.forge.seen();
    assert!(!seen.is_merged && seen.comments.is_empty() && seen.has_pending, "{seen:#?}");
}

#[test]
fn each_kind_of_line_gets_the_position_that_gitlab_needs() {
    let before: String = (1..=20).map(|number| format!("line_{number} = {number}\n")).collect();
    let mut world = World::new(&[("old.py", &before)]);
    world.git(&["mv", "old.py", "new.py"]);
    let after = before.replace("line_5 = 5\n", "first = 0\nsecond = 0\nthird = 0\n").replace("line_15 = 15\n", "");
    world.commit("Rename", &[("new.py", &after), ("added.py", "a = 1\nb = 2\n")]);
    let (forge, proxy) = GitLab::open_pull(&mut world);
    let case = Case { world, url: forge.url(), forge, proxy };
    let at = |title, path, start: u32, end: u32, more| {
        finding(title, with(json!({ "path": path, "start_line": start, "end_line": end }), more))
    };
    let findings = [
        at("Zero is no default", "new.py", 5, 7, json!({ "replacement": "values = []" })),
        at("Unused constant", "new.py", 19, 19, json!({})),
        at("Somebody imports this", "new.py", 15, 15, json!({ "side": "LEFT" })),
        at("Names say nothing", "added.py", 1, 2, json!({})),
        finding("Wrong folder", json!({ "path": "added.py", "kind": "question" })),
    ];
    case.world.import(URL, &findings);
    assert!(!case.run_publish().ok().stdout.contains("refused"));
    let place = |title| {
        let position = note_with(&case, title)["position"].take();
        json!([position["position_type"], position["old_path"], position["old_line"], position["new_line"]])
    };
    assert_eq!(place("Zero is no"), json!(["text", "old.py", null, 7]));
    assert_eq!(place("Unused constant"), json!(["text", "old.py", 18, 19]));
    assert_eq!(place("Somebody imports"), json!(["text", "old.py", 15, null]));
    assert_eq!(place("Names say"), json!(["text", "added.py", null, 2]));
    note_with(&case, "```suggestion:-2+0\nvalues = []\n```");
    assert!(case.forge.seen().summaries[0].contains("Wrong folder"));
    assert_eq!(case.forge.state().notifications, 1);
    let threads = &case.world.review(URL)["threads"];
    assert!(threads.as_array().unwrap().iter().any(|it| it["start_line"] == 5 && it["end_line"] == 7), "{threads:#}");
}

#[test]
fn after_a_push_comments_go_on_the_reviewed_version_and_follow_their_lines() {
    let case = Case::<GitLab>::with_findings();
    case.world.commit("Shift", &[("cart.py", &format!("# The cart.\n{CART_AFTER}"))]);
    case.forge.push_head(&case.world);
    case.run_publish().ok();
    let lines: Vec<u32> = case.forge.seen().comments.iter().map(|(line, _)| *line).collect();
    assert_eq!(lines.iter().sum::<u32>(), 8 + 12, "{lines:?}");
}

#[test]
fn a_bulk_publish_that_stops_or_outlasts_its_answer_is_finished_and_never_repeated() {
    for fault in [BulkFault::StopAfter(0), BulkFault::StopAfter(1), BulkFault::DieAfter(1), BulkFault::TimeOut] {
        let case = Case::<GitLab>::with_findings();
        case.forge.state().bulk_faults.push_back(fault);
        case.run_publish().ok();
        case.assert_one_whole_review("a fault in the bulk publish");
        assert_eq!(bulk_publishes(&case), 1);
    }
}

/// Runs `command` until it has made a bulk publish that stops after one note, and kills it there.
fn kill_in_the_middle_of_the_bulk(case: &Case<GitLab>, mut command: std::process::Command) {
    case.forge.state().bulk_faults.push_back(BulkFault::StopAfter(1));
    case.proxy.plan_for(|exchange| exchange.path.ends_with("/bulk_publish"), Mishap::Hang);
    let mut publisher = command.spawn().unwrap();
    eventually(|| "the bulk publish".to_owned(), || case.proxy.is_hanging());
    publisher.kill().unwrap();
    publisher.wait().unwrap();
    case.proxy.recover();
    let seen = case.forge.seen();
    assert!(seen.comments.len() == 1 && seen.has_pending && seen.summaries.is_empty(), "{seen:#?}");
}

#[test]
fn another_machine_finishes_a_review_whose_publisher_was_killed_half_way() {
    let mut case = Case::<GitLab>::with_findings();
    kill_in_the_middle_of_the_bulk(&case, case.publish());
    case.move_to_another_machine("laptop");
    case.import_findings();
    case.run_publish().ok();
    case.assert_one_whole_review("a kill in the bulk publish");
}

#[test]
fn drafts_from_the_browser_are_neither_lost_nor_doubled_by_a_kill_half_way() {
    let case = Case::<GitLab>::with_findings();
    case.forge.begin_review_in_browser("Why a cache?");
    case.forge.begin_review_in_browser("And who clears it?");
    let publish = || {
        let mut command = case.publish();
        command.arg("--include-pending");
        command
    };
    kill_in_the_middle_of_the_bulk(&case, publish());
    case.forge.state().bulk_faults.push_back(BulkFault::StopAfter(0));
    Run::of(publish().output().unwrap()).ok();
    for words in ["Why a cache?", "And who clears it?", "survives", "Not thread safe", "Quorate verdict"] {
        note_with(&case, words);
    }
    assert!(!case.forge.seen().has_pending);
}

#[test]
fn a_draft_that_gitlab_drops_without_a_word_is_posted_with_its_place_named() {
    let case = Case::<GitLab>::with_findings();
    case.forge.state().broken_lines.push(7);
    case.run_publish().ok();
    let displaced = note_with(&case, "survives");
    assert!(displaced["position"].is_null() && text(&displaced["body"]).starts_with("On `cart.py:7`"), "{displaced}");
    assert_eq!(note_with(&case, "Not thread safe")["position"]["new_line"], 11);
}

#[test]
fn a_leftover_that_the_person_submits_in_the_browser_is_not_sent_again() {
    let case = Case::<GitLab>::with_findings();
    case.proxy.plan_for(|exchange| exchange.method == "DELETE", Mishap::RequestLost);
    case.run_publish().fails_with(&["Publish again"]);
    case.forge.state().bulk_publish();
    case.run_publish().ok();
    case.assert_one_whole_review("submitting in the browser");
}

#[test]
fn an_approval_comes_once_and_after_the_threads_and_its_summary_blocks_no_merge() {
    let case = Case::<GitLab>::unreviewed();
    let mut terminal = Terminal::open(&case.world, &["open", URL]);
    terminal.wait_for("checks ✓").press(":4\rmOne nit\r").wait_for("Saved").press("q").exit_status();
    case.proxy.plan_for(|exchange| exchange.path.ends_with("/approve"), Mishap::AnswerLost);
    case.world.run(&["approve", URL, "--yes"]).ok();
    assert!(case.world.run(&["approve", URL, "--yes"]).ok().stdout.contains("Nothing new"));
    let notes = case.forge.state().notes.clone();
    let first_lines: Vec<String> =
        notes.iter().map(|note| text(&note["body"]).lines().next().unwrap().into()).collect();
    let head = case.world.git(&["rev-parse", "--short=7", "HEAD"]);
    assert_eq!(first_lines, ["One nit", "approved this merge request", &format!("*Approved {head}.*")]);
    assert_eq!(notes[2]["resolvable"], false);
}

#[test]
fn a_refused_approval_does_not_blame_the_token_and_a_comment_then_doubles_nothing() {
    let case = Case::<GitLab>::unreviewed();
    let mut terminal = Terminal::open(&case.world, &["open", URL]);
    terminal.wait_for("checks ✓").press(":4\rmOne nit\r").wait_for("Saved").press("q").exit_status();
    case.forge.state().wants_password = true;
    let refused = case.world.run(&["approve", URL, "--yes", "-m", "LGTM"]);
    assert!(!refused.fails_with(&["does not let you approve", "as a comment"]).stderr.contains("token"));
    case.world.run(&["comment", URL, "--yes", "-m", "LGTM"]).ok();
    let seen = case.forge.seen();
    assert!(seen.comments.len() == 1 && seen.summaries.len() == 1 && !seen.is_approved, "{seen:#?}");
}

#[test]
fn what_gitlab_would_refuse_is_said_before_anything_is_sent() {
    let case = Case::<GitLab>::unreviewed();
    case.world.import(URL, &["one", "two"].map(|by| with(stale_total(), json!({ "priority": "P0", "reviewer": by }))));
    case.forge.state().review_state = None;
    case.forge.state().may_not_approve = true;
    case.world.run(&["approve", URL, "--yes"]).fails_with(&["does not let you approve"]);
    case.world.run(&["request-changes", URL, "--yes", "-m", "No"]).fails_with(&["only an assigned reviewer"]);
    assert!(!case.proxy.exchanges().iter().any(Exchange::is_write));
    assert_eq!(case.world.show(URL)["verdict"]["outcome"], "block");
    case.run_publish().ok();
    note_with(&case, "verdict: Block");
}

#[test]
fn a_comment_on_a_whole_file_is_a_thread_on_that_file() {
    let case = Case::<GitLab>::unreviewed();
    let mut terminal = Terminal::open(&case.world, &["open", URL]);
    terminal.wait_for("checks ✓").press("ggmSplit this file\r").wait_for("Saved").press("q").exit_status();
    case.world.run(&["comment", URL, "--yes"]).ok();
    let position = note_with(&case, "Split this file")["position"].take();
    assert_eq!(json!([position["position_type"], position["new_path"]]), json!(["file", "cart.py"]));
}

#[test]
fn a_leftover_draft_that_the_person_has_reworded_is_theirs_and_goes_out_once() {
    let case = Case::<GitLab>::with_findings();
    case.proxy.plan_for(|exchange| exchange.method == "DELETE", Mishap::RequestLost);
    case.run_publish().fails_with(&["Publish again"]);
    for draft in &mut case.forge.state().drafts[1..] {
        draft["note"] = text(&draft["note"]).replace("Not thread safe", "Needs a lock").into();
    }
    case.forge.state().bulk_faults.push_back(BulkFault::StopAfter(0));
    Run::of(case.publish().arg("--include-pending").output().unwrap()).ok();
    note_with(&case, "Needs a lock");
    case.assert_one_whole_review("rewording in the browser");
}

#[test]
fn a_comment_that_the_person_deletes_is_not_sent_again() {
    let case = Case::<GitLab>::unreviewed();
    let mut terminal = Terminal::open(&case.world, &["open", URL]);
    terminal.wait_for("checks ✓").press(":4\rmOne nit\r").wait_for("Saved");
    terminal.press("KLGTM\r").wait_for("[ ] Verdict").press("y").wait_for("Published");
    terminal.wait_for("My comment · published").press("gD").wait_for("Delete").press("y").wait_for("Deleted");
    let seen = case.forge.seen();
    assert!(seen.comments.is_empty() && seen.summaries.len() == 1 && seen.is_approved, "{seen:#?}");
    assert!(case.world.run(&["approve", URL, "--yes"]).ok().stdout.contains("Nothing new"));
}
