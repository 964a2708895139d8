//! The person's reading progress, and their viewed marks in step with GitHub's.

use serde_json::json;

use crate::support::github::{GitHub, PULL};
use crate::support::model::*;
use crate::support::pty::Terminal;
use crate::support::*;

/// The change has `cart.py` and then `notes.txt`.
fn hosted() -> (World, GitHub) {
    let mut world = World::cart();
    world.commit("Notes", &[("notes.txt", "first\n")]);
    let github = GitHub::host(&mut world);
    (world, github)
}

fn open(world: &World) -> Terminal {
    let mut terminal = Terminal::open(world, &["open", PULL]);
    terminal.wait_for("checks ✓");
    terminal
}

#[track_caller]
fn wait_on_github(github: &GitHub, path: &str, state: &str) {
    eventually(|| format!("{path} {state} on GitHub"), || github.state().viewed_state(path) == state);
}

#[test]
fn an_unread_change_says_so_and_my_progress_stands_apart_from_the_models() {
    let (world, _github) = hosted();
    let mut terminal = open(&world);
    terminal.wait_for_row(PULL, "not read yet").wait_for("me 0/2");
    assert!(!terminal.screen().contains("HOLD") && !terminal.screen().contains("models"));
    terminal.press(" ").wait_for_row(PULL, "partly read").wait_for("me 1/2").press("q").exit_status();
    assert!(world.run(&["show", PULL]).ok().stdout.contains("HOLD (partly read)"));
    Terminal::open(&world, &[]).wait_for_row(PULL, "unread");

    let _model = Model::start(&world, |_| finish());
    open(&world).wait_for("SHIP").wait_for("me 1/2  models 2/2");
}

#[test]
fn a_mark_and_its_undoing_reach_github() {
    let (world, github) = hosted();
    let mut terminal = open(&world);
    terminal.press(" ");
    wait_on_github(&github, "cart.py", "VIEWED");
    terminal.press("u");
    wait_on_github(&github, "cart.py", "UNVIEWED");
}

#[test]
fn marks_set_and_taken_off_in_the_browser_arrive() {
    let (world, github) = hosted();
    github.state().mark_viewed("notes.txt");
    open(&world).wait_for("me 1/2").press("q").exit_status();
    assert_eq!(each(&world.show(PULL)["files"], "viewed"), json!([false, true]));
    github.state().pulls.viewed.clear();
    open(&world).wait_for("me 0/2");
}

#[test]
fn a_mark_made_offline_is_kept_and_sent_later() {
    let (world, github) = hosted();
    world.review(PULL);
    github.state().is_down = true;
    open(&world).press(" ").wait_for("me 1/2").press("q").exit_status();
    github.state().is_down = false;
    let mut terminal = open(&world);
    wait_on_github(&github, "cart.py", "VIEWED");
    terminal.wait_for("me 1/2");
}

#[test]
fn a_mark_on_an_older_version_counts_on_neither_side() {
    let (world, github) = hosted();
    github.state().mark_viewed("notes.txt");
    let mut terminal = open(&world);
    terminal.wait_for("me 1/2");
    world.commit("More", &[("cart.py", &format!("{CART_AFTER}# unseen\n")), ("notes.txt", "second\n")]);
    github.push(&world);
    terminal.press(" ").wait_for("Stale");
    wait_on_github(&github, "cart.py", "UNVIEWED");
    terminal.press("R").wait_for("round 2").wait_for("me 0/2").wait_for("not read yet");
}

#[test]
fn a_file_viewed_again_in_the_browser_after_a_push_counts() {
    let (world, github) = hosted();
    github.state().mark_viewed("notes.txt");
    open(&world).wait_for("me 1/2").press("q").exit_status();
    world.commit("More", &[("notes.txt", "second\n")]);
    github.push(&world);
    github.state().mark_viewed("notes.txt");
    open(&world).wait_for("round 2").wait_for("me 1/2");
}

#[test]
fn a_mark_that_github_keeps_although_a_new_base_has_changed_the_diff_does_not_count() {
    let (world, github) = hosted();
    github.state().mark_viewed("notes.txt");
    open(&world).wait_for("me 1/2").press("q").exit_status();
    // The file at the head stays as it is, but now overwrites what the base branch has gained.
    world.git(&["switch", "--quiet", "main"]);
    world.commit("Theirs", &[("notes.txt", "important\n")]);
    world.git(&["switch", "--quiet", "topic"]);
    world.git(&["merge", "--quiet", "--no-edit", "--strategy=ours", "main"]);
    github.push(&world);
    let mut terminal = open(&world);
    terminal.wait_for("round 2").press(" ");
    // The marks are read before any is sent.
    wait_on_github(&github, "cart.py", "VIEWED");
    assert_eq!(each(&world.show(PULL)["files"], "viewed"), json!([true, false]));
    assert_eq!(github.state().viewed_state("notes.txt"), "VIEWED");
}

#[test]
fn a_token_that_may_not_mark_is_reported_and_the_mark_stays() {
    let (world, github) = hosted();
    github.state().pulls.refuses_marks = true;
    open(&world).press(" ").wait_for("Viewed marks are kept here only").wait_for("me 1/2").press("q").exit_status();
    github.state().pulls.refuses_marks = false;
    let mut terminal = open(&world);
    wait_on_github(&github, "cart.py", "VIEWED");
    terminal.wait_for("me 1/2");
}

#[test]
fn no_mark_crosses_when_the_guard_denies_it_or_from_the_command_line() {
    let (world, github) = hosted();
    github.state().mark_viewed("notes.txt");
    assert_eq!(each(&world.review(PULL)["files"], "viewed"), json!([false, false]));
    world.configure("[guard]\nprViewed = 'deny'");
    open(&world).press(" ").wait_for("me 1/2").press("q").exit_status();
    assert_eq!(each(&world.show(PULL)["files"], "viewed"), json!([true, false]));
    assert_eq!(github.state().viewed_state("cart.py"), "UNVIEWED");
}
