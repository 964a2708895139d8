//! What is new since the person last looked.

use serde_json::json;

use crate::support::pty::Terminal;
use crate::support::*;

fn numbered(edits: &[(u32, &str)]) -> String {
    let line = |number| {
        edits.iter().find(|(at, _)| *at == number).map_or(format!("line {number}\n"), |(_, text)| format!("{text}\n"))
    };
    (1..=30).map(line).collect()
}

/// Replaces `topic` with one commit on a `main` that has moved on.
fn rebase(world: &World, on_main: &[(&str, &str)], on_topic: &[(&str, &str)]) {
    world.git(&["switch", "--quiet", "main"]);
    world.commit("Others' work", on_main);
    world.git(&["switch", "--quiet", "--force-create", "topic"]);
    world.commit("Again", on_topic);
}

#[test]
fn after_a_rebase_only_the_authors_changes_are_shown_with_each_findings_fate() {
    let world = World::new(&[("a.txt", &numbered(&[])), ("b.txt", &numbered(&[])), ("c.txt", "kept\n")]);
    let conflict = "<<<<<<< HEAD\nx\n=======\ny\n>>>>>>> other\n";
    let mine = (5, "mine at first");
    let untouched = numbered(&[(9, "as before")]);
    world.commit("First", &[("a.txt", &numbered(&[mine])), ("b.txt", &untouched), ("c.txt", conflict)]);
    let open = json!({ "kind": "bug", "priority": "P1", "confidence": 0.9, "path": "b.txt", "start_line": 9, "title": "Still wrong" });
    world.import(CHANGE, &[open]);
    let mut terminal = Terminal::open(&world, &["open", CHANGE]);
    terminal
        .wait_for("Still wrong")
        .press("I")
        .wait_for("first version")
        .press(" ")
        .wait_for("Viewed a.txt")
        .press("q")
        .exit_status();

    let noise = (15, "the base's noise");
    rebase(
        &world,
        &[("a.txt", &numbered(&[noise])), ("new.txt", "more noise\n")],
        &[("a.txt", &numbered(&[mine, noise])), ("b.txt", &untouched)],
    );
    world.review(CHANGE);
    world.commit("More", &[("a.txt", &numbered(&[mine, noise, (25, "mine since")]))]);
    let mut terminal = Terminal::open(&world, &["open", CHANGE]);
    terminal
        .wait_for("changed since you looked")
        .press("I")
        .wait_for("2 files changed; findings: 1 fixed, 1 still open");
    let screen = terminal.wait_for("Since round 1").wait_for("+ mine since").wait_for("- <<<<<<< HEAD").screen();
    assert!(
        !screen.contains("noise") && !screen.contains("mine at first") && !screen.contains("+ as before"),
        "{screen}"
    );

    terminal.press(" ").wait_for("Viewed a.txt");
    assert_eq!(each(&world.show(CHANGE)["files"], "viewed"), json!([true, false]));
    terminal
        .press("o\t\t")
        .wait_for("2 of 3 parts read")
        .press("\t")
        .wait_for("1 still open")
        .wait_for("Still wrong (b.txt:9)");
}

#[test]
fn a_resolved_conflict_is_shown_and_an_unread_file_is_not_marked_from_its_news_alone() {
    let world = World::new(&[("a.txt", &numbered(&[]))]);
    world.commit("First", &[("a.txt", &numbered(&[(5, "mine"), (25, "never read")]))]);
    world.review(CHANGE);
    rebase(
        &world,
        &[("a.txt", &numbered(&[(5, "theirs")]))],
        &[("a.txt", &numbered(&[(5, "both"), (25, "never read")]))],
    );
    let mut terminal = Terminal::open(&world, &["open", CHANGE]);
    terminal
        .wait_for("round 2")
        .press("I")
        .wait_for("- mine")
        .wait_for("+ both")
        .press(" ")
        .wait_for("had not marked a.txt");
    assert_eq!(world.show(CHANGE)["verdict"]["outcome"], "hold");
}

#[test]
fn a_plain_rebase_shows_nothing_and_a_rename_shows_as_one() {
    let world = World::new(&[("base.txt", "one\n")]);
    world.commit("First", &[("a.txt", &numbered(&[]))]);
    world.review(CHANGE);
    rebase(&world, &[("base.txt", "two\n")], &[("a.txt", &numbered(&[]))]);
    let mut terminal = Terminal::open(&world, &["open", CHANGE]);
    terminal.wait_for("round 2").press("I").wait_for("the author changed nothing");
    world.git(&["mv", "a.txt", "b.txt"]);
    world.commit("Rename", &[]);
    terminal.press("R").wait_for("round 3").press("I").wait_for("renamed from a.txt").wait_for("content unchanged");
}
