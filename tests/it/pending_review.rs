//! A pending review that was begun in the browser, and the one that serves file comments and replies.

use std::time::Duration;

use serde_json::{Value, json};

use crate::support::github::{Fault, GitHub, PULL};
use crate::support::pty::Terminal;
use crate::support::*;

const ALL: [&str; 5] = ["publish", PULL, "--yes", "--selection", "all-open"];
const WITH_PENDING: [&str; 6] = ["publish", PULL, "--yes", "--selection", "all-open", "--include-pending"];

fn hosted() -> (World, GitHub) {
    let mut world = World::cart();
    let github = GitHub::host(&mut world);
    world.import(PULL, &[stale_total()]);
    (world, github)
}

fn begun() -> (World, GitHub) {
    let (world, github) = hosted();
    github.state().begin_review("From the train", &[(4, "Why a cache?")]);
    (world, github)
}

/// The line of each published comment, or null for one on a file.
fn published_lines(github: &GitHub) -> Value {
    each(&json!(github.state().comments), "line")
}

fn comment_on_the_file(world: &World) {
    let mut terminal = Terminal::open(world, &["open", PULL]);
    terminal.wait_for("checks ✓").press("gmSplit this file\r").wait_for("Saved").press("q").exit_status();
}

#[test]
fn the_dialog_shows_a_review_from_the_browser_and_sends_it_with_the_rest() {
    let (world, github) = begun();
    let mut terminal = Terminal::open(&world, &["open", PULL]);
    terminal.wait_for("P1 bug").press("P").wait_for("From my pending review, on cart.py").wait_for("Why a cache?");
    terminal.press("y").wait_for("Published");
    let review = github.only_review();
    assert_eq!(json!([review["id"], published_lines(&github)]), json!([1, [4, 7]]));
    assert!(review["body"].as_str().unwrap().starts_with("From the train\n"));
    assert_eq!(github.state().comments[0]["body"], "Why a cache?");
    assert!(world.run(&ALL).ok().stdout.contains("Nothing new"));
}

#[test]
fn a_script_sends_it_only_when_told_to() {
    let (world, github) = begun();
    let before = github.state().reviews.clone();
    world.run(&ALL).fails_with(&["pending review", "--include-pending"]);
    assert_eq!(github.state().reviews, before);
    world.run(&["approve", PULL, "--yes", "--include-pending"]).ok();
    assert_eq!(json!([github.only_review()["state"], published_lines(&github)]), json!(["APPROVED", [4]]));
}

#[test]
fn it_is_sent_once_and_whole_whatever_github_answers() {
    let faults: [fn() -> Fault; 5] =
        [|| Fault::StoreThenFail, || Fault::StoreThenDrop, || Fault::StoreThenGoDown, || Fault::Fail, || Fault::Twin];
    std::thread::scope(|scope| {
        for (fault, at_submit) in faults.into_iter().flat_map(|fault| [(fault, false), (fault, true)]) {
            scope.spawn(move || {
                let (world, github) = begun();
                if at_submit {
                    github.state().submit_faults.push_back(fault());
                } else {
                    github.state().changes.add_faults.push_back(fault());
                }
                world.run(&WITH_PENDING);
                github.state().is_down = false;
                world.run(&WITH_PENDING).ok();
                assert_eq!(json!([github.only_review()["id"], published_lines(&github)]), json!([1, [4, 7]]));
            });
        }
    });
}

#[test]
fn a_publisher_killed_while_adding_to_it_leaves_no_double() {
    let (world, github) = begun();
    github.state().changes.add_faults.push_back(Fault::StoreThenHang);
    let mut publisher = world.command(&WITH_PENDING).spawn().unwrap();
    eventually(|| "an added comment".to_owned(), || github.state().changes.adds == 1);
    publisher.kill().unwrap();
    publisher.wait().unwrap();
    world.run(&WITH_PENDING).ok();
    assert_eq!(json!([github.only_review()["id"], published_lines(&github)]), json!([1, [4, 7]]));
}

#[test]
fn a_finding_that_is_dismissed_after_a_failed_attempt_is_taken_out_again() {
    let (world, github) = begun();
    github.state().submit_faults.push_back(Fault::Throttle(1));
    world.run(&WITH_PENDING).fails_with(&["rate limit"]);
    world.rule("dismiss", &world.show(PULL)["nodes"][0]);
    world.run(&WITH_PENDING).ok();
    assert_eq!(published_lines(&github), json!([4]));
}

#[test]
fn two_machines_that_take_it_up_at_once_say_each_thing_once() {
    let (mut world, github) = begun();
    let first = world.command(&WITH_PENDING);
    world.set("QUORATE_HOME", world.path("laptop").to_str().unwrap());
    world.import(PULL, &[stale_total()]);
    github.state().latency = Duration::from_millis(100);
    for publisher in [first, world.command(&WITH_PENDING)].map(|mut command| command.spawn().unwrap()) {
        publisher.wait_with_output().unwrap();
    }
    world.run(&WITH_PENDING).ok();
    assert_eq!(json!([github.only_review()["id"], published_lines(&github)]), json!([1, [4, 7]]));
}

#[test]
fn what_is_added_in_the_browser_while_the_dialog_is_open_is_shown_before_it_is_sent() {
    let (world, github) = begun();
    let mut terminal = Terminal::open(&world, &["open", PULL]);
    terminal.wait_for("P1 bug").press("P").wait_for("Why a cache?");
    github.state().reviews[0]["comments"][0]["body"] = json!("Half a thought");
    terminal.press("y").wait_for("changed while you were deciding").wait_for("Half a thought");
    assert_eq!(github.state().submits, 0);
}

#[test]
fn one_on_an_older_commit_goes_first_and_cannot_approve() {
    let (world, github) = begun();
    world.commit("Shift", &[("cart.py", &format!("import os\n{CART_AFTER}"))]);
    github.push(&world);
    world.review(PULL);
    world.run(&["approve", PULL, "--yes", "--include-pending"]).fails_with(&["APPROVE is not possible", "goes first"]);
    world.run(&WITH_PENDING).ok();
    assert_eq!(published_lines(&github), json!([4]));
    world.run(&ALL).ok();
    assert_eq!(published_lines(&github), json!([4, 8]));
}

#[test]
fn a_leftover_that_the_person_has_reworded_is_sent_in_their_words_only() {
    let (world, github) = hosted();
    github.state().submit_faults.push_back(Fault::Throttle(1));
    world.run(&ALL).fails_with(&["it is pending"]);
    let reworded = github.state().reviews[0]["comments"][0]["body"].as_str().unwrap().replace("old cached", "stale");
    github.state().reviews[0]["comments"][0]["body"] = json!(reworded);
    world.run(&WITH_PENDING).ok();
    assert_eq!(each(&github.only_review()["comments"], "body"), json!([reworded]));
}

#[test]
fn a_body_that_was_edited_in_the_browser_repeats_nothing_and_swallows_no_later_comment() {
    let (world, github) = hosted();
    let type_in = |keys: &str| {
        let mut terminal = Terminal::open(&world, &["open", PULL]);
        terminal.wait_for("checks ✓").press(keys).wait_for("Saved").press("q").exit_status();
    };
    type_in("MThanks a lot\r");
    github.state().submit_faults.push_back(Fault::Throttle(1));
    world.run(&ALL).fails_with(&["it is pending"]);
    let edited = format!("Hello!\n\n{}", github.state().reviews[0]["body"].as_str().unwrap());
    github.state().reviews[0]["body"] = json!(edited);
    type_in("MThanks\r");
    world.run(&WITH_PENDING).ok();
    let body = github.only_review()["body"].as_str().unwrap().to_owned();
    assert_eq!(["Hello!", "verdict", "Thanks"].map(|word| body.matches(word).count()), [1, 1, 2], "{body}");
    assert_eq!(published_lines(&github), json!([7]));
}

#[test]
fn a_file_comment_arrives_once_whatever_github_answers() {
    std::thread::scope(|scope| {
        for fault in [Fault::StoreThenFail, Fault::StoreThenGoDown, Fault::Fail, Fault::Throttle(1)] {
            scope.spawn(move || {
                let (world, github) = hosted();
                comment_on_the_file(&world);
                github.state().changes.add_faults.push_back(fault);
                world.run(&ALL);
                github.state().is_down = false;
                world.run(&ALL).ok();
                github.only_review();
                assert_eq!(published_lines(&github), json!([7, null]));
            });
        }
    });
}

#[test]
fn a_file_comment_that_github_refuses_goes_in_the_body() {
    let (world, github) = hosted();
    comment_on_the_file(&world);
    github.state().changes.add_faults.push_back(Fault::RejectAnchor);
    assert!(world.run(&ALL).ok().stdout.contains("all is in the body"));
    assert!(github.only_review()["body"].as_str().unwrap().contains("On `cart.py`:\n\nSplit this file"));
}

#[test]
fn a_reply_from_two_machines_at_once_is_never_there_twice() {
    let (mut world, github) = hosted();
    github.state().thread("alice", Some(4), "Who clears this?");
    let mut terminals = ["desk", "laptop"].map(|store| {
        world.set("QUORATE_HOME", world.path(store).to_str().unwrap());
        let mut terminal = Terminal::open(&world, &["open", PULL]);
        terminal.wait_for("Who clears").press("]mNobody\r").wait_for("Reply to");
        terminal
    });
    github.state().latency = Duration::from_millis(100);
    for terminal in &mut terminals {
        terminal.press("y");
    }
    for terminal in &mut terminals {
        terminal.wait_for("Replied");
    }
    assert_eq!(each(&json!(github.state().comments), "id"), json!([100, 101]));
    assert_eq!(github.only_review()["body"], "");
    assert_eq!(github.state().submits, 1);
}

#[test]
fn a_reply_that_was_left_pending_does_not_count_as_sent() {
    let (world, github) = hosted();
    github.state().thread("alice", Some(4), "Who clears this?");
    github.state().changes.add_faults.push_back(Fault::StoreThenHang);
    let mut terminal = Terminal::open(&world, &["open", PULL]);
    terminal.wait_for("Who clears").press("]mNobody\r").wait_for("Reply to").press("y");
    eventually(|| "an added reply".to_owned(), || github.state().changes.adds == 1);
    terminal.signal("KILL").exit_status();
    world.review(PULL);
    let mut terminal = Terminal::open(&world, &["open", PULL]);
    terminal.wait_for("My reply, not sent").press("]m\r").wait_for("Reply to").press("y").wait_for("Replied");
    github.only_review();
    assert_eq!(github.state().comments.len(), 2);
}

#[test]
fn a_reply_leaves_a_review_from_the_browser_alone_and_keeps_its_words() {
    let (world, github) = begun();
    github.state().thread("alice", Some(4), "Who clears this?");
    let before = github.state().reviews.clone();
    let mut terminal = Terminal::open(&world, &["open", PULL]);
    terminal.wait_for("Who clears").press("]mNobody\r").wait_for("Reply to").press("y");
    terminal.wait_for("while you have a pending review").wait_for("My reply, not sent");
    assert_eq!(github.state().reviews, before);
}
