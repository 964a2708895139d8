//! What is published, and what the screen says about it, is true.

use std::time::Duration;

use serde_json::{Value, json};

use crate::support::github::{Fault, GitHub, PULL};
use crate::support::pty::Terminal;
use crate::support::*;

const ALL: [&str; 5] = ["publish", PULL, "--yes", "--selection", "all-open"];
const APPROVING: [&str; 4] = ["publish", PULL, "--yes", "--approve-on-ship"];
const UNCHANGED: &str = "GitHub is unchanged";

fn hosted(findings: &[Value]) -> (World, GitHub) {
    let mut world = World::cart();
    let github = GitHub::host(&mut world);
    if findings.is_empty() {
        world.review(PULL);
    } else {
        world.import(PULL, findings);
    }
    (world, github)
}

/// A pull request whose verdict is Ship.
fn clean() -> (World, GitHub) {
    let mut world = World::cart();
    let github = GitHub::host(&mut world);
    world.configure("[gates]\ncoverage = false");
    world.review(PULL);
    (world, github)
}

fn use_store(world: &mut World, name: &str) {
    world.set("QUORATE_HOME", world.path(name).to_str().unwrap());
}

fn back_up(world: &World, name: &str) {
    assert!(world.program("cp", &world.folder, &["-R", "home", name]).status().unwrap().success());
}

fn type_in(world: &World, keys: &str) {
    let mut terminal = Terminal::open(world, &["open", PULL]);
    terminal.wait_for("checks ✓").press(keys).wait_for("Saved").press("q").exit_status();
}

/// The body up to its marker, which must be its last line.
fn visible_body(review: &Value) -> &str {
    let (text, marker) = review["body"].as_str().unwrap().split_once("<!-- quorate:review ").unwrap();
    assert!(marker.ends_with(" -->") && !marker.contains('\n'));
    text.trim()
}

fn last_review(github: &GitHub) -> Value {
    github.state().reviews.last().unwrap().clone()
}

/// Leaves a pending review, as a crash between the two steps would.
fn abandon_a_publish(world: &World, github: &GitHub) {
    github.state().submit_faults.push_back(Fault::Throttle(1));
    world.run(&ALL).fails_with(&["it is pending"]);
    assert_eq!(last_review(github)["state"], "PENDING");
}

#[test]
fn an_odd_answer_to_a_request_that_took_effect_gives_one_review() {
    std::thread::scope(|scope| {
        for status in [422, 400, 409, 403, 404, 503, 202] {
            scope.spawn(move || {
                for at_submit in [false, true] {
                    let (world, github) = hosted(&[stale_total()]);
                    let fault = Fault::StoreThenAnswer(status, "An internal error occurred, please try again.");
                    if at_submit {
                        github.state().submit_faults.push_back(fault);
                    } else {
                        github.state().faults.push_back(fault);
                    }
                    let first = world.run(&ALL);
                    let is_refusal = !at_submit && [403, 404].contains(&status);
                    assert!(is_refusal || first.stdout.contains("Published"), "{status}: {first:?}");
                    world.run(&ALL).ok();
                    assert_eq!(each(&github.only_review()["comments"], "line"), json!([7]));
                }
            });
        }
    });
}

#[test]
fn a_connection_lost_while_submitting_gives_one_review() {
    for (fault, first_status) in [(Fault::StoreThenDrop, 0), (Fault::StoreThenGoDown, 2), (Fault::Fail, 2)] {
        let (world, github) = hosted(&[stale_total()]);
        github.state().submit_faults.push_back(fault);
        assert_eq!(world.run(&ALL).status, first_status);
        github.state().is_down = false;
        world.run(&ALL).ok();
        github.only_review();
    }
}

#[test]
fn a_publisher_killed_while_submitting_is_not_repeated() {
    let (world, github) = hosted(&[stale_total()]);
    github.state().submit_faults.push_back(Fault::StoreThenHang);
    let mut publisher = world.command(&ALL).spawn().unwrap();
    eventually(|| "a submit".to_owned(), || github.state().submits == 1);
    publisher.kill().unwrap();
    publisher.wait().unwrap();
    assert!(world.run(&ALL).ok().stdout.contains("Nothing new"));
    github.only_review();
}

#[test]
fn a_refused_submit_leaves_no_pending_review() {
    let (world, github) = clean();
    github.state().submit_faults.push_back(Fault::Answer(422, "GitHub Actions is not permitted to approve"));
    world.run(&APPROVING).fails_with(&["not permitted", "as a comment"]);
    assert!(github.state().reviews.is_empty());
}

#[test]
fn machines_that_publish_at_once_send_one_review() {
    let (mut world, github) = hosted(&[stale_total()]);
    let mut commands = Vec::new();
    for store in ["validator", "laptop", "server"] {
        use_store(&mut world, store);
        // Each has its own wording, so that the reviews are not identical.
        world.import(PULL, &[with(stale_total(), json!({ "body": format!("Seen on the {store}.") }))]);
        commands.push(world.command(&ALL));
    }
    github.state().latency = Duration::from_millis(300);
    let publishers: Vec<_> = commands.iter_mut().map(|command| command.spawn().unwrap()).collect();
    for publisher in publishers {
        Run::of(publisher.wait_with_output().unwrap()).ok();
    }
    github.only_review();
}

#[test]
fn a_review_sent_from_elsewhere_after_the_last_look_is_not_doubled() {
    let (mut world, github) = hosted(&[stale_total()]);
    back_up(&world, "laptop");
    world.run(&ALL).ok();
    let first = github.state().reviews.remove(0);
    github.state().comments.clear();
    github.state().faults.push_back(Fault::Preceded(first));
    use_store(&mut world, "laptop");
    assert!(world.run(&ALL).ok().stdout.contains("Nothing new"));
    github.only_review();
}

#[test]
fn a_restored_store_does_not_send_the_persons_comments_again() {
    let (mut world, github) = hosted(&[stale_total()]);
    type_in(&world, "MThanks\r");
    type_in(&world, "jjjjjmWhy?\r");
    back_up(&world, "backup");
    world.run(&ALL).ok();
    use_store(&mut world, "backup");
    assert!(world.run(&ALL).ok().stdout.contains("Nothing new"));
    github.only_review();
}

#[test]
fn the_same_comment_typed_on_two_machines_is_sent_once() {
    let (mut world, github) = hosted(&[]);
    for store in ["validator", "laptop"] {
        use_store(&mut world, store);
        type_in(&world, "MThanks\r");
        world.run(&ALL).ok();
    }
    github.only_review();
}

#[test]
fn a_pending_review_left_by_another_machine_is_finished_if_it_is_the_same() {
    let (mut world, github) = hosted(&[stale_total()]);
    back_up(&world, "laptop");
    abandon_a_publish(&world, &github);
    use_store(&mut world, "laptop");
    world.run(&ALL).ok();
    assert_eq!((github.only_review()["id"].clone(), github.state().posts), (json!(1), 1));
}

#[test]
fn a_pending_review_that_is_out_of_date_is_replaced() {
    for store in ["home", "laptop"] {
        let (mut world, github) = hosted(&[stale_total()]);
        back_up(&world, "laptop");
        abandon_a_publish(&world, &github);
        use_store(&mut world, store);
        world.rule("dismiss", &world.show(PULL)["nodes"][0]);
        world.run(&ALL).ok();
        assert_eq!(github.only_review()["comments"], json!([]));
    }
}

#[test]
fn a_pending_review_is_cleared_through_the_guard_when_nothing_is_new() {
    let (world, github) = hosted(&[stale_total()]);
    world.run(&["publish", PULL, "--yes"]).ok();
    abandon_a_publish(&world, &github);
    world.run(&["publish", PULL]).fails_with(&["nobody to ask"]);
    assert!(world.run(&["publish", PULL, "--yes"]).ok().stdout.contains("was cleared"));
    github.only_review();
}

#[test]
fn a_pending_review_that_the_person_has_touched_is_left_alone() {
    let edits: [fn(&mut Value); 3] = [
        |review| review["comments"].as_array_mut().unwrap().push(json!({ "path": "cart.py", "body": "Mine" })),
        |review| review["comments"][0]["body"] = json!("Reworded"),
        |review| review["body"] = json!(format!("Mine\n\n{}", review["body"].as_str().unwrap())),
    ];
    for edit in edits {
        let (world, github) = hosted(&[stale_total()]);
        abandon_a_publish(&world, &github);
        edit(&mut github.state().reviews[0]);
        let before = github.state().reviews.clone();
        world.run(&ALL).fails_with(&["pending review", "Submit or discard"]);
        assert_eq!(github.state().reviews, before);
    }
}

#[test]
fn a_review_begun_in_the_browser_at_the_last_moment_is_left_alone() {
    let (world, github) = hosted(&[stale_total()]);
    let begun = json!({ "id": 9, "state": "PENDING", "body": "", "user": { "login": "reviewer" }, "comments": [] });
    github.state().faults.push_back(Fault::Preceded(begun.clone()));
    world.run(&ALL).fails_with(&["pending review", "Submit or discard"]);
    assert_eq!(github.state().reviews, [begun]);
}

#[test]
fn a_reply_arrives_once_after_an_odd_answer() {
    for status in [422, 503] {
        let (world, github) = hosted(&[]);
        github.state().thread("alice", Some(4), "Who clears this?");
        github.state().submit_faults.push_back(Fault::StoreThenAnswer(status, "An internal error occurred"));
        let mut terminal = Terminal::open(&world, &["open", PULL]);
        terminal.wait_for("Who clears").press("]mNobody\r").wait_for("Reply to").press("y").wait_for("Replied");
        assert_eq!(each(&github.state().comments.clone().into(), "id"), json!([100, 101]));
        assert!(!terminal.screen().contains(UNCHANGED));
    }
}

#[test]
fn a_changed_verdict_is_news_once_on_any_machine() {
    let (mut world, github) = clean();
    world.run(&["publish", PULL, "--yes"]).ok();
    back_up(&world, "laptop");
    for store in ["home", "laptop"] {
        use_store(&mut world, store);
        world.import(PULL, &[stale_total()]);
        world.run(&["publish", PULL, "--yes"]).ok();
    }
    let reviews = github.state().reviews.clone();
    assert_eq!(reviews.len(), 2);
    assert!(visible_body(&reviews[0]).contains("verdict: Ship"));
    assert!(visible_body(&reviews[1]).contains("verdict: Hold"));
    assert!(visible_body(&reviews[1]).contains("survives a quantity change"));
}

#[test]
fn an_approval_against_the_verdict_does_not_state_the_verdict() {
    for findings in [vec![], vec![stale_total()]] {
        let (world, github) = hosted(&findings);
        let mut terminal = Terminal::open(&world, &["open", PULL]);
        terminal.wait_for("checks ✓").press("P").wait_for("verdict: Hold").press("ee").wait_for("(•) APPROVE");
        terminal.press("y").wait_for("Published");
        let review = github.only_review();
        assert_eq!(json!([review["event"], visible_body(&review)]), json!(["APPROVE", ""]));
        assert_eq!(review["comments"].as_array().unwrap().len(), findings.len());
    }
}

#[test]
fn a_request_for_changes_does_not_say_ship() {
    let (world, github) = clean();
    world.import(PULL, &[with(stale_total(), json!({ "priority": "P2" }))]);
    let mut terminal = Terminal::open(&world, &["open", PULL]);
    terminal.wait_for("SHIP").press("P").wait_for("verdict: Ship").press("ee").wait_for("(•) REQUEST_CHANGES");
    terminal.press("y").wait_for("Published");
    assert_eq!(visible_body(&github.only_review()), "");
}

#[test]
fn a_review_of_only_the_persons_words_carries_only_the_marker() {
    let (world, github) = hosted(&[]);
    type_in(&world, "MThanks\r");
    for _ in 0..2 {
        world.run(&ALL).ok();
    }
    assert_eq!(visible_body(&github.only_review()), "Thanks");
}

#[test]
fn a_standing_request_and_failing_ci_are_shown_and_approve_is_not_preselected() {
    let (world, github) = hosted(&[]);
    for state in ["CHANGES_REQUESTED", "COMMENTED"] {
        github.state().reviews.push(json!({ "state": state, "user": { "login": "reviewer" } }));
    }
    github.state().check_runs = vec![json!({ "name": "tests", "conclusion": "failure" })];
    let mut terminal = Terminal::open(&world, &["open", PULL]);
    terminal.wait_for("not read yet").press(" ").wait_for("SHIP").press("P").wait_for("(•) COMMENT");
    terminal.wait_for("You requested changes").wait_for("CI is failing: tests");
    terminal.press("ee").wait_for("(•) APPROVE").press("y").wait_for("Published");
    assert_eq!(last_review(&github)["event"], "APPROVE");
}

#[test]
fn approve_on_ship_waits_for_ci_and_for_ones_own_request_only() {
    let (world, github) = clean();
    let event = || world.run(&[&APPROVING[..], &["--dry-run"]].concat()).json()["event"].clone();
    let review = |login: &str, state: &str| json!({ "state": state, "user": { "login": login } });
    github.state().reviews.push(review("alice", "CHANGES_REQUESTED"));
    assert_eq!(event(), "APPROVE");
    github.state().reviews.push(review("reviewer", "CHANGES_REQUESTED"));
    assert_eq!(event(), "COMMENT");
    github.state().reviews.push(review("reviewer", "APPROVED"));
    assert_eq!(event(), "APPROVE");
    github.state().statuses = vec![json!({ "context": "deploy", "state": "error" })];
    assert!(world.run(&APPROVING).ok().stderr.contains("CI is failing: deploy"));
    assert_eq!(last_review(&github)["event"], "COMMENT");
}

#[test]
fn ci_that_fails_while_the_dialog_is_open_stops_the_approval() {
    let (world, github) = clean();
    let mut terminal = Terminal::open(&world, &["open", PULL]);
    terminal.wait_for("SHIP").press("P").wait_for("(•) APPROVE");
    github.state().check_runs = vec![json!({ "name": "tests", "conclusion": "failure" })];
    terminal.press("y").wait_for("CI is failing").wait_for("(•) COMMENT");
    assert_eq!(github.state().posts, 0);
}

#[test]
fn a_ruling_on_a_published_finding_says_that_github_is_unchanged() {
    let (mut world, _github) = hosted(&[stale_total()]);
    let id = world.show(PULL)["nodes"][0]["id"].as_str().unwrap().to_owned();
    assert!(!world.run(&["node", "confirm", &id]).ok().stdout.contains(UNCHANGED));
    back_up(&world, "laptop");
    world.run(&ALL).ok();
    for store in ["home", "laptop"] {
        use_store(&mut world, store);
        world.review(PULL);
        for ruling in ["resolve", "reopen", "dismiss"] {
            assert!(world.run(&["node", ruling, &id]).ok().stdout.contains(UNCHANGED), "{store} {ruling}");
        }
    }
}

#[test]
fn each_key_on_a_published_finding_says_that_github_is_unchanged() {
    let (world, _github) = hosted(&[stale_total()]);
    world.run(&ALL).ok();
    let mut terminal = Terminal::open(&world, &["open", PULL]);
    terminal.wait_for("HOLD");
    for (keys, what) in [("]>", "Raised"), ("u", "Undone: Raised"), ("r", "Resolved"), ("u", "Undone: Resolved")] {
        terminal.press(keys).wait_for(&format!("{UNCHANGED}. {what}"));
    }
}

#[test]
fn a_published_comment_is_not_taken_back_here_and_deleting_it_asks_first() {
    let (world, github) = hosted(&[]);
    let mut terminal = Terminal::open(&world, &["open", PULL]);
    terminal.wait_for("not read yet").press("MThanks\r").wait_for("Saved");
    terminal.press("P").wait_for("as reviewer").press("y").wait_for("Published");
    terminal.press("u").wait_for("cannot be taken back here");
    terminal.press("]d").wait_for("Delete the text of my review");
    assert_eq!(visible_body(&github.only_review()), "Thanks");
}

#[test]
fn a_loopback_github_or_model_is_not_reached_through_the_proxy() {
    let (mut world, github) = hosted(&[stale_total()]);
    for name in ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"] {
        world.set(name, DEAD_URL);
    }
    world.run(&ALL).ok();
    github.only_review();
    let _model = model::Model::start(&world, |_| model::finish());
    let report = world.run(&["doctor"]).stdout;
    assert!(report.contains("tries the model itself"), "{report}");
}

#[test]
fn a_comment_does_not_restate_the_verdict_of_a_request_for_changes() {
    let (world, github) = hosted(&[stale_total()]);
    let mut screen = Terminal::open(&world, &["open", PULL]);
    screen.wait_for("HOLD").press("P").wait_for("(•) COMMENT").press("e").wait_for("(•) REQUEST_CHANGES");
    screen.press("y").wait_for("Published").press("q").exit_status();
    world.run(&["publish", PULL, "--yes"]).ok();
    assert_eq!(github.only_review()["event"], "REQUEST_CHANGES");
}
