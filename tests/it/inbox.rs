//! The inbox, on the screen and from the command line.

use serde_json::json;

use crate::support::github::{GitHub, PULL, REQUESTED, authored};
use crate::support::model::*;
use crate::support::pty::Terminal;
use crate::support::*;

/// Pull requests 7 to 9 wait for the person, 10 is theirs, and 11 is somebody else's. Commands run in the clone.
fn a_busy_morning() -> (World, GitHub) {
    let mut world = World::cart();
    let github = GitHub::host(&mut world);
    for (number, found_by, title) in [
        (8, REQUESTED, "Round prices"),
        (9, REQUESTED, "WIP: taxes"),
        (10, "author:@me", "My own \x1b[2Jwork"),
        (11, "", "Not mine"),
    ] {
        world.git(&["switch", "--quiet", "--detach", "main"]);
        world.commit(title, &[("notes.txt", &format!("change {number}\n"))]);
        github.open(&world, number, found_by, title);
    }
    world.git(&["switch", "--quiet", "topic"]);
    world.git(&["remote", "add", "origin", "https://github.com/acme/shop.git"]);
    world.git(&[
        "config",
        &format!("url.{}.insteadOf", world.path("server.git").display()),
        "https://github.com/acme/shop.git",
    ]);
    world.folder = world.repo.clone();
    (world, github)
}

fn row(terminal: &Terminal, name: &str) -> String {
    terminal.screen().lines().find(|row| row.contains(name)).unwrap_or_default().to_owned()
}

#[track_caller]
fn wait_in_row(terminal: &Terminal, name: &str, text: &str) {
    eventually(|| format!("{text} beside {name} on\n{}", terminal.screen()), || row(terminal, name).contains(text));
}

#[test]
fn it_lists_what_waits_with_verdicts_and_pushes_and_opens_each() {
    let (world, github) = a_busy_morning();
    world.import(PULL, &[stale_total()]);
    let mut terminal = Terminal::open(&world, &[]);
    terminal.wait_for("as of").wait_for("Local changes");
    insta::assert_snapshot!(terminal.settled_screen().split_once('\n').unwrap().1);
    terminal.press("\r").wait_for("P1 bug").press("]d ").wait_for("SHIP").press("q").wait_for("Waiting for my review");
    wait_in_row(&terminal, PULL, "SHIP");

    world.commit("More", &[("more.txt", "pushed later\n")]);
    github.push(&world);
    terminal.wait_for("as of").press("r");
    wait_in_row(&terminal, PULL, "pushed since I looked");
    assert!(!row(&terminal, PULL).contains("SHIP"));
    terminal
        .press("\r")
        .wait_for("round 2")
        .wait_for("pushed later")
        .press("q")
        .wait_for("Inbox")
        .wait_until_gone("pushed since");
    terminal.press("/round\r").wait_until_gone(PULL).press("\r").wait_for("change 8");
    assert_eq!(terminal.press("q").wait_for("Inbox").press("q").exit_status(), 0);
}

#[test]
fn offline_the_list_and_a_fetched_review_can_still_be_read_and_triaged() {
    let (world, github) = a_busy_morning();
    github.state().thread("alice", Some(4), "Who clears this?");
    world.import(PULL, &[stale_total()]);
    world.review(PULL);
    Terminal::open(&world, &[]).wait_for("as of");
    github.state().is_down = true;

    let mut terminal = Terminal::open(&world, &[]);
    terminal.wait_for("no usable answer").wait_for("Round prices").press("j\r").wait_for("✗ no usable").press("k\r");
    terminal
        .wait_for(" offline ")
        .wait_for("Who clears this?")
        .press("]]c")
        .wait_for("Confirmed")
        .press("Mmine\r")
        .wait_for("Saved");
    terminal.press("P").wait_for("Check the network");
    Terminal::open(&world, &["open", PULL]).wait_for(" offline ").wait_for("me mine");
    world.run(&["review", PULL]).fails_with(&["no usable answer"]);

    github.state().is_down = false;
    terminal.press("P").wait_for("as reviewer").press("y").wait_for("Published");
    let review = github.only_review().to_string();
    assert!(review.contains("mine") && review.contains("old cached sum"));
}

#[test]
fn picked_changes_are_reviewed_in_the_background() {
    let (world, _github) = a_busy_morning();
    let _model = Model::start(&world, |_| finish());
    let mut terminal = Terminal::open(&world, &[]);
    terminal.wait_for("as of").press("  R").wait_for("Queued 2 reviews");
    [PULL, "acme/shop#8"].into_iter().for_each(|name| wait_in_row(&terminal, name, "SHIP"));
    assert!(
        !row(&terminal, "acme/shop#9").contains("SHIP") && terminal.wait_for("tokens").screen().contains("Not mine")
    );
}

#[test]
fn the_command_reviews_the_requests_within_one_budget_and_pays_once() {
    let (world, _github) = a_busy_morning();
    world.configure("");
    let model = Model::start(&world, |_| finish());
    let short = world.run(&["review", "--inbox", "--level", "light", "--budget", "100", "--fail-on", "hold"]);
    let expected = "SHIP   acme/shop#7  Cache the total  (0 findings)\nHOLD   acme/shop#8  Round prices  (0 findings, past the budget)\n";
    assert_eq!((short.status, short.stdout.as_str(), model.asked().len()), (1, expected, 1));
    let reviews = world.run(&["review", "--inbox", "--level", "light", "--json"]).json();
    assert_eq!(each(&each(&reviews, "verdict"), "outcome"), json!(["ship", "ship"]));
    let paid = model.asked().len();
    world.run(&["review", "--inbox"]).ok();
    assert_eq!(model.asked().len(), paid);
}

#[test]
fn without_a_token_it_offers_the_local_changes() {
    let world = World::cart();
    world.git(&["branch", "older"]);
    world.write("new.txt", "not committed\n");
    let mut terminal = Terminal::open(&world, &[]);
    terminal.wait_for("no token for github.com").wait_for("main..older").press("\r").wait_for("not committed");
    world.run(&["review", "--inbox"]).fails_with(&["no token", "gh auth login"]);
}

#[test]
fn a_pull_request_that_i_reviewed_stays_and_says_what_has_happened_since() {
    let mut world = World::cart();
    let github = GitHub::host(&mut world);
    github.state().review_by("reviewer", "CHANGES_REQUESTED", "Reset the cache.");
    let mut terminal = Terminal::open(&world, &[]);
    terminal.wait_for("Reviewed by me").wait_for("I requested changes").wait_for("as of");
    assert!(!terminal.screen().contains("changes ·") && !terminal.screen().contains("Waiting for my review"));

    github.state().remarks.push(authored("author", "Will do."));
    terminal.press("r").wait_for("I requested changes · author replied").wait_for("as of");

    world.commit("Reset it", &[("more.txt", "reset\n")]);
    github.push(&world);
    // A reply of mine neither withdraws the request nor says that I have read the push.
    github.state().review_by("reviewer", "COMMENTED", "");
    github.state().reviews.last_mut().unwrap()["submitted_at"] = json!("2026-01-03T00:00:00Z");
    terminal.press("r").wait_for("I requested changes · pushed since").wait_for("as of");

    github.state().review_by("reviewer", "APPROVED", "");
    github.state().remarks.clear();
    terminal.press("r").wait_for("I approved").wait_for("as of");
    assert!(!terminal.screen().contains("I approved ·"), "its CI has failed:\n{}", terminal.screen());
    github.state().check_runs = vec![json!({ "name": "tests", "conclusion": "success" })];
    terminal.press("r").wait_for("I approved · ready to merge").wait_for("as of");
    github.state().about(7).has_conflicts = true;
    terminal.press("r").wait_for("I approved · conflicts");
}

#[test]
fn only_an_approval_by_somebody_who_can_push_makes_it_ready_to_merge() {
    let mut world = World::cart();
    let github = GitHub::host(&mut world);
    github.state().check_runs = vec![json!({ "name": "tests", "conclusion": "success" })];
    github.state().review_by("stranger", "APPROVED", "");
    let mut terminal = Terminal::open(&world, &[]);
    assert!(!terminal.wait_for(PULL).wait_for("as of").screen().contains("ready to merge"));
    github.state().review_by("alice", "APPROVED", "");
    terminal.press("r").wait_for_row(PULL, "ready to merge").wait_for("as of");
    github.state().review_by("bob", "CHANGES_REQUESTED", "No.");
    terminal.press("r").wait_for_row(PULL, "changes requested");
}

#[test]
fn my_own_queries_get_headings_and_a_bad_one_costs_only_its_own() {
    let mut world = World::cart();
    let github = GitHub::host(&mut world);
    github.state().list_copy(8, "label:urgent", "Stop the fire");
    let query = |name: &str, query: &str| format!("[[inbox.queries]]\nname = '{name}'\nquery = '{query}'\n");
    world.configure(&(query("Too long", &"word ".repeat(60)) + &query("Urgent work", "org:acme label:urgent")));
    Terminal::open(&world, &[])
        .wait_for("Urgent work  1")
        .wait_for_row("acme/shop#8", "Stop the fire")
        .wait_for("Cache the total")
        .wait_for("the query “Too long” failed");
}

#[test]
fn requests_grow_with_the_pages_and_not_with_the_rows() {
    let requests_for = |rows: u64| {
        let mut world = World::cart();
        let github = GitHub::host(&mut world);
        github.state().pulls.has_full_pages = true;
        for number in 1..rows {
            github.state().list_copy(100 + number, REQUESTED, "One of many");
        }
        Terminal::open(&world, &[]).wait_for(&format!("Waiting for my review  {rows} ")).wait_for("as of");
        github.state().requests
    };
    // One for each of the three lists, and one more for each further forty rows.
    assert_eq!([1, 39, 199].map(requests_for), [3, 3, 7]);
}
