//! What follows a review: merging, checking out, running checks again, and links.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::github::{Fault, GitHub, PULL};
use crate::support::pty::Terminal;
use crate::support::*;

const MERGE: [&str; 3] = ["merge", PULL, "--yes"];
const CHECK_OUT: [&str; 3] = ["checkout", PULL, "--yes"];

/// With the reviewed head.
fn reviewed() -> (World, GitHub, String) {
    let mut world = World::cart();
    let github = GitHub::host(&mut world);
    let head = world.review(PULL)["space"]["head"].as_str().unwrap().to_owned();
    (world, github, head)
}

fn open(world: &World) -> Terminal {
    let mut terminal = Terminal::open(world, &["open", PULL]);
    terminal.wait_for("checks ✓");
    terminal
}

fn push(world: &World, github: &GitHub) -> String {
    let head = world.commit("More", &[("more.py", "x = 1\n")]);
    github.push(world);
    head
}

fn write_program(path: &std::path::Path, script: &str) {
    write(path, format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn the_screen_merges_the_reviewed_head_by_the_chosen_method() {
    let (world, github, head) = reviewed();
    github.state().changes.settings = Some(json!({ "allow_merge_commit": false }));
    github.state().review_by("alice", "CHANGES_REQUESTED", "No");
    let mut terminal = open(&world);
    terminal.press("gM").wait_for("(•) squash  ( ) rebase").wait_for("alice has requested changes");
    terminal.press("e").wait_for("(•) rebase").press("y").wait_for("into main by rebase");
    assert_eq!(github.state().changes.merges, [json!({ "sha": head, "merge_method": "rebase" })]);
    assert!(world.run(&["log", "--all"]).ok().stdout.contains("reviewer  merged"));
    world.run(&MERGE).fails_with(&["merged already"]);
}

#[test]
fn a_push_at_any_moment_stops_the_merge() {
    let (world, github, _) = reviewed();
    github.state().changes.late_push = Some(world.commit("Sneaked in", &[("late.py", "x = 2\n")]));
    world.run(&MERGE).fails_with(&["Head branch was modified"]);
    push(&world, &github);
    world.run(&MERGE).fails_with(&["you reviewed", "Nothing was merged"]);
    let mut terminal = open(&world);
    terminal.press("gM").wait_for("which you reviewed");
    world.commit("Again", &[("again.py", "x = 3\n")]);
    github.push(&world);
    terminal.press("y").wait_for("and the head is");
    assert!(github.state().changes.merges.is_empty());
}

#[test]
fn a_head_that_only_a_run_in_the_background_has_read_must_be_named() {
    let (world, github, first) = reviewed();
    world.run(&["approve", PULL, "--yes"]).ok();
    let second = push(&world, &github);
    world.review(PULL);
    world.run(&MERGE).fails_with(&["you reviewed", &first[..7]]);
    world.run(&["merge", PULL, "--yes", "--head", &first]).fails_with(&["you reviewed"]);
    world.run(&["merge", PULL, "--yes", "--head", &second[..8]]).ok();
    assert_eq!(github.state().changes.merges[0]["sha"], second);
}

#[test]
fn a_merge_obeys_the_guard_and_the_rules_of_the_base_branch() {
    let (world, github, _) = reviewed();
    world.run(&["merge", PULL]).fails_with(&["prMerge", "nobody to ask"]);
    let squash_only = json!({ "type": "pull_request", "parameters": { "allowed_merge_methods": ["squash"] } });
    github.state().changes.rules = vec![squash_only];
    world.run(&["merge", PULL, "--yes", "--method", "merge"]).fails_with(&["does not allow", "It allows squash"]);
    for (fields, why) in [
        (json!({ "mergeable_state": "blocked" }), "requires is missing"),
        (json!({ "mergeable_state": "dirty" }), "conflicts"),
        (json!({ "draft": true }), "draft"),
        (json!({ "state": "closed" }), "is closed"),
    ] {
        github.state().about(7).fields = Some(fields);
        world.run(&MERGE).fails_with(&[why]);
    }
    github.state().about(7).fields = None;
    world.configure("guard.prMerge = 'deny'");
    world.run(&MERGE).fails_with(&["denies prMerge"]);
    assert!(github.state().changes.merges.is_empty());
}

#[test]
fn ci_that_fails_while_the_question_is_open_stops_the_merge() {
    let (world, github, _) = reviewed();
    let mut terminal = open(&world);
    terminal.press("gM").wait_for("which you reviewed");
    github.state().check_runs = vec![json!({ "name": "tests", "conclusion": "failure" })];
    terminal.press("y").wait_for("changed while you were deciding");
    assert!(github.state().changes.merges.is_empty());
}

#[test]
fn a_merge_whose_answer_is_lost_is_reported_as_done() {
    let (world, github, _) = reviewed();
    github.state().faults.push_back(Fault::StoreThenDrop);
    assert!(world.run(&MERGE).ok().stdout.contains("Merged"));
    assert_eq!(github.state().changes.merges.len(), 1);
}

#[test]
fn only_the_newest_failed_run_of_each_workflow_is_started_again() {
    let (world, github, _) = reviewed();
    world.run(&["rerun-checks", PULL, "--yes"]).fails_with(&["no failed job"]);
    let run = |id: u64, workflow: u64, conclusion: &str| json!({ "id": id, "name": format!("flow {workflow}"), "workflow_id": workflow, "event": "pull_request", "conclusion": conclusion });
    github.state().changes.workflow_runs =
        vec![run(9, 1, "failure"), run(8, 2, "success"), run(7, 2, "cancelled"), run(6, 3, "action_required")];
    world.run(&["rerun-checks", PULL]).fails_with(&["rerunChecks", "nobody to ask"]);
    open(&world).press("gR").wait_for("Run the failed checks").press("y").wait_for("Running again: flow 1");
    push(&world, &github);
    world.run(&["rerun-checks", PULL, "--yes"]).fails_with(&["head has moved"]);
    assert_eq!(github.state().changes.reruns, [9]);
}

/// Commands then run in the clone, which is on `main`.
fn in_a_clone() -> (World, GitHub, String) {
    let mut world = World::cart();
    let clone = world.folder.clone();
    let head = world.commit("Settings", &[("local.cfg", "theirs\n")]);
    let github = GitHub::host(&mut world);
    world.run(&CHECK_OUT).fails_with(&["not a clone of acme/shop"]);
    world.folder = clone;
    world.git(&["remote", "add", "origin", "https://github.com/acme/shop"]);
    world.git(&[
        "config",
        &format!("url.{}.insteadOf", world.path("server.git").display()),
        "https://github.com/acme/shop",
    ]);
    world.git(&["switch", "--quiet", "main"]);
    (world, github, head)
}

#[test]
fn checking_out_asks_first_runs_no_hook_and_follows_a_force_push() {
    let (world, github, head) = in_a_clone();
    write_program(&world.folder.join(".git/hooks/post-checkout"), "touch hook-ran");
    world.run(&["checkout", PULL]).fails_with(&["checkOut", "nobody to ask"]);
    open(&world).press("gc").wait_for("in this clone?").press("y").wait_for("on the branch pr/7");
    assert_eq!([world.git(&["branch", "--show-current"]), world.git(&["rev-parse", "HEAD"])], ["pr/7", &head]);
    assert!(!world.folder.join("hook-ran").exists());
    world.git(&["switch", "--quiet", "topic"]);
    world.git(&["commit", "--quiet", "--amend", "--message", "Reworded"]);
    github.push(&world);
    world.run(&CHECK_OUT).ok();
    assert_eq!(world.git(&["rev-parse", "pr/7"]), world.git(&["rev-parse", "topic"]));
    // That head was checked out, but never reviewed.
    world.git(&["switch", "--quiet", "topic"]);
    world.git(&["commit", "--quiet", "--amend", "--message", "Reworded again"]);
    github.push(&world);
    world.run(&CHECK_OUT).ok();
}

#[test]
fn checking_out_never_loses_work() {
    let (world, _github, _) = in_a_clone();
    world.write("cart.py", "mine\n");
    world.run(&CHECK_OUT).fails_with(&["uncommitted changes"]);
    world.git(&["restore", "cart.py"]);
    world.write(".git/info/exclude", "local.cfg\n");
    world.write("local.cfg", "mine\n");
    world.run(&CHECK_OUT).fails_with(&["local.cfg"]);
    assert_eq!(world.read("local.cfg"), "mine\n");
    world.git(&["switch", "--quiet", "--detach"]);
    let mine = world.commit("My own", &[("mine.py", "x = 1\n")]);
    world.run(&CHECK_OUT).fails_with(&["no branch holds"]);
    world.git(&["switch", "--quiet", "--create", "pr/7"]);
    world.run(&CHECK_OUT).fails_with(&["commits that the pull request never had"]);
    assert_eq!(world.git(&["rev-parse", "pr/7"]), mine);
}

#[test]
fn a_link_names_the_commit_that_has_the_lines() {
    let (mut world, _github, head) = reviewed();
    let opened = world.path("opened");
    write_program(&world.path("browser"), &format!("echo \"$1\" > {}", opened.display()));
    world.set("BROWSER", world.path("browser").to_str().unwrap());
    let page = world.run(&["browse", PULL, "--print"]).ok().stdout;
    let site = page.strip_suffix("/acme/shop/pull/7\n").unwrap();
    let mut terminal = open(&world);
    assert_eq!(terminal.press(":10\rvjgy").copied(1), format!("{site}/acme/shop/blob/{head}/cart.py?plain=1#L10-L11"));
    let base = world.git(&["rev-parse", "main"]);
    assert_eq!(terminal.press("gg))gy").copied(2), format!("{site}/acme/shop/blob/{base}/cart.py?plain=1#L9"));
    terminal.press("gb");
    eventually(|| "an opened page".to_owned(), || std::fs::read_to_string(&opened).is_ok_and(|url| url == page));
}
