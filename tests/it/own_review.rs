//! A review in the person's own words, and their say over it after it is published.

use serde_json::{Value, json};

use crate::support::github::{Fault, GitHub, PULL};
use crate::support::pty::{ESCAPE, Terminal};
use crate::support::*;

const ALL: [&str; 5] = ["publish", PULL, "--yes", "--selection", "all-open"];
const EDITOR: &str = "\x07";
const CLEAR_LINE: &str = "\x15";

fn hosted() -> (World, GitHub) {
    let mut world = World::cart();
    let github = GitHub::host(&mut world);
    world.import(PULL, &[stale_total()]);
    (world, github)
}

fn open(world: &World) -> Terminal {
    let mut terminal = Terminal::open(world, &["open", PULL]);
    terminal.wait_for("P1 bug");
    terminal
}

/// What a reader sees of a review or a comment.
fn visible(posted: &Value) -> String {
    quorate::publish::without_markers(posted["body"].as_str().unwrap())
}

/// `script` gets the file as `$2`.
fn use_editor(world: &mut World, script: &str) {
    write(&world.path("editor.sh"), script);
    world.set("EDITOR", &format!("sh {}", world.path("editor.sh").display()));
}

#[test]
fn one_key_and_a_line_make_a_review_with_nothing_of_quorates() {
    for (key, state) in [("K", "APPROVED"), ("T", "COMMENTED"), ("!", "CHANGES_REQUESTED")] {
        let (world, github) = hosted();
        open(&world).press(key).press("LGTM\r").wait_for("[ ] Verdict").press("y").wait_for("Published");
        let review = github.only_review();
        assert_eq!(json!([review["state"], visible(&review), review["comments"]]), json!([state, "LGTM", []]));
    }
}

#[test]
fn where_the_guard_allows_it_an_approval_needs_no_text_and_no_further_key() {
    let (world, github) = hosted();
    world.configure("guard.prPublish = 'allow'");
    open(&world).press("K\r").wait_for("Published");
    assert_eq!(json!([github.only_review()["state"], visible(&github.only_review())]), json!(["APPROVED", ""]));
}

#[test]
fn one_key_never_approves_a_head_that_was_not_reviewed() {
    let (world, github) = hosted();
    world.configure("guard.prPublish = 'allow'");
    let mut terminal = open(&world);
    world.commit("More", &[("more.py", "x = 1\n")]);
    github.push(&world);
    terminal.press("KLGTM\r").wait_for("APPROVE is not possible");
    world.run(&["approve", PULL]).fails_with(&["APPROVE is not possible", "head has moved"]);
    assert_eq!(github.state().posts, 0);
}

#[test]
fn the_line_of_a_cancelled_review_comes_back_and_is_sent_once() {
    let (world, github) = hosted();
    let mut terminal = open(&world);
    terminal.press("KLooks\r").wait_for("[ ] Verdict").press(ESCAPE).wait_until_gone("[ ] Verdict");
    terminal.press("K good\r").wait_for("[ ] Verdict").press("y").wait_for("Published");
    assert_eq!(visible(&github.only_review()), "Looks good");
}

#[test]
fn the_commands_send_their_message_once_and_a_dry_run_keeps_nothing() {
    let (world, github) = hosted();
    world.run(&["comment", PULL, "-m", "Only a try", "--dry-run"]).ok();
    world.run(&["approve", PULL, "-m", "LGTM"]).fails_with(&["nobody to ask"]);
    github.state().submit_faults.push_back(Fault::StoreThenGoDown);
    world.run(&["approve", PULL, "-m", "LGTM", "--yes"]);
    github.state().is_down = false;
    assert!(world.run(&["approve", PULL, "-m", "LGTM", "--yes"]).ok().stdout.contains("Nothing new"));
    assert!(world.run(&["comment", PULL, "--yes"]).ok().stdout.contains("Nothing new"));
    world.run(&["request-changes", PULL, "-m", "On second thought", "--yes"]).ok();
    let reviews = github.state().reviews.clone();
    assert_eq!(each(&json!(reviews), "state"), json!(["APPROVED", "CHANGES_REQUESTED"]));
    assert_eq!(reviews.iter().map(visible).collect::<Vec<_>>(), ["LGTM", "On second thought"]);
}

#[test]
fn the_dialog_leaves_a_seats_passing_remarks_switched_off() {
    let (world, github) = hosted();
    let remark = json!({ "path": "cart.py", "line": 1, "title": "The module has no docstring" });
    let _model = model::Model::start(&world, move |asked| match (asked.role, asked.turn) {
        ("engineer", 0) => model::calls(&[("add_minor_findings", json!({ "findings": [remark] }))]),
        _ => model::finish(),
    });
    world.run(&["review", PULL]).ok();
    open(&world).press("P").wait_for("[ ] P3 The module has no docstring").press("y").wait_for("Published");
    assert!(!visible(&github.only_review()).contains("docstring"));
}

#[test]
fn the_verdict_has_a_switch_and_a_flag() {
    let (world, github) = hosted();
    let request = world.run(&["publish", PULL, "--dry-run", "--selection", "all-open", "--no-verdict"]).json();
    assert_eq!(visible(&request), "");
    let mut terminal = open(&world);
    terminal.press("P").wait_for("[x] Verdict").press("j ").wait_for("[ ] Verdict").press("y").wait_for("Published");
    let review = github.only_review();
    assert_eq!(json!([visible(&review), each(&review["comments"], "line")]), json!(["", [7]]));
}

#[test]
fn a_rewritten_body_outlasts_the_screen_and_stands_for_what_it_held() {
    let (mut world, github) = hosted();
    world.import(PULL, &[json!({ "kind": "bug", "priority": "P2", "confidence": 0.9, "title": "No changelog entry" })]);
    use_editor(&mut world, "grep -q 'No changelog' \"$2\" && echo 'Please add a changelog line.' > \"$2\"");
    let mut terminal = open(&world);
    terminal.press("P").wait_for("[x] Verdict").press("i").wait_for("keep as a draft").press(EDITOR);
    terminal.wait_for("Please add a changelog").press("\r").wait_for("in the body that I wrote");
    terminal.signal("KILL").exit_status();
    world.run(&ALL).ok();
    assert!(world.run(&ALL).ok().stdout.contains("Nothing new"));
    let review = github.only_review();
    assert_eq!(
        json!([visible(&review), each(&review["comments"], "line")]),
        json!(["Please add a changelog line.", [7]])
    );
}

#[test]
fn a_rewritten_body_is_not_sent_once_its_verdict_is_out_of_date() {
    let (world, github) = hosted();
    let mut terminal = open(&world);
    terminal.press("P").wait_for("[x] Verdict").press("i Sorry!\r").wait_for("I wrote the body");
    world.import(PULL, &[with(stale_total(), json!({ "priority": "P0", "reviewer": "other" }))]);
    assert!(world.run(&ALL).ok().stderr.contains("older verdict"));
    let body = visible(&github.only_review());
    assert!(body.contains("verdict: Block") && !body.contains("verdict: Hold"), "{body}");
}

#[test]
fn what_an_editor_saved_is_kept_even_if_it_then_fails() {
    let (mut world, _github) = hosted();
    use_editor(&mut world, "echo 'and more' >> \"$2\"; exit 3");
    let mut terminal = open(&world);
    terminal.press("MBegun here").press(EDITOR).wait_for("ended with").press("\r").wait_for("Saved");
    assert_eq!(find(&world.show(PULL)["nodes"], "reviewer", "person")["body"], "Begun here\nand more");
}

#[test]
fn the_old_side_of_a_line_takes_a_comment() {
    let (world, _github) = hosted();
    let mut terminal = open(&world);
    terminal.press(":4\rgo").wait_for("a line that the old file has").press(":3\rgoAs it was\r").wait_for("Saved");
    let comment = &world.run(&["publish", PULL, "--dry-run"]).json()["comments"][0];
    assert_eq!(json!([comment["side"], comment["line"], comment["body"]]), json!(["LEFT", 3, "As it was"]));
}

#[test]
fn an_old_side_comment_stays_with_the_old_file_when_a_push_renames_a_rewritten_one() {
    let lines = |word: &str| (1..=20).map(|number| format!("{word}_{number} = {number}\n")).collect::<String>();
    let mut world = World::new(&[("old.py", &lines("first"))]);
    world.commit("Rewrite", &[("old.py", &lines("completely_different"))]);
    let github = GitHub::host(&mut world);
    let mut terminal = Terminal::open(&world, &["open", PULL]);
    terminal.wait_for("checks ✓").press(")goWho used this?\r").wait_for("Saved").press("q").exit_status();
    world.git(&["mv", "old.py", "new.py"]);
    world.commit("Rename", &[]);
    github.push(&world);
    world.review(PULL);
    world.run(&["comment", PULL, "--yes"]).ok();
    let comment = &github.only_review()["comments"][0];
    assert_eq!(json!([comment["path"], comment["side"], comment["line"]]), json!(["old.py", "LEFT", 1]));
}

#[test]
fn an_old_side_comment_in_one_commit_names_the_file_that_the_whole_change_deletes() {
    let lines = |word: &str| (1..=20).map(|number| format!("{word}_{number} = {number}\n")).collect::<String>();
    let world = World::new(&[("old.py", &lines("first"))]);
    world.git(&["mv", "old.py", "new.py"]);
    world.commit("Rename", &[("new.py", &lines("first").replace("first_3 ", "third "))]);
    world.commit("Rewrite", &[("new.py", "nothing_alike = True\n")]);
    let mut terminal = Terminal::open(&world, &["open", CHANGE]);
    terminal.wait_for("checks ✓").press("L").wait_for("The whole change").press("Rename\r").wait_for("third = 3");
    terminal.press(")mWhy?\r").wait_for("Saved");
    let comment = find(&world.show(CHANGE)["nodes"], "reviewer", "person").clone();
    assert_eq!(json!([comment["path"], comment["side"], comment["start_line"]]), json!(["old.py", "LEFT", 3]));
}

/// The screen, on a published comment that says "Typo".
fn with_a_published_comment(world: &World) -> Terminal {
    let mut terminal = open(world);
    terminal
        .press(":4\rmTypo\r")
        .wait_for("Saved")
        .press("T\r")
        .wait_for("[ ] Verdict")
        .press("y")
        .wait_for("Published");
    terminal.press("gg]");
    terminal
}

#[test]
fn a_published_comment_is_edited_resolved_and_deleted_from_its_card() {
    let (world, github) = hosted();
    let mut terminal = with_a_published_comment(&world);
    github.state().faults.push_back(Fault::StoreThenFail);
    terminal.press("i, fixed\r").wait_for("It now says").press("y").wait_for("Edited my comment on cart.py:4");
    assert_eq!(visible(&github.state().comments[0]), "Typo, fixed");
    terminal.press("r").wait_for("Resolve reviewer's thread").press("y").wait_for("Resolved the thread");
    assert!(github.state().resolved.contains(&100));
    terminal.press("d").wait_for("Delete my comment on cart.py:4").press("y").wait_for("Deleted my comment");
    assert!(github.state().comments.is_empty());
    assert!(world.run(&["log", PULL]).ok().stdout.contains("which said: Typo, fixed"));
    assert!(world.run(&["comment", PULL, "--yes"]).ok().stdout.contains("Nothing new"));
}

#[test]
fn a_comment_on_a_published_card_is_a_reply_and_the_thread_does_not_repeat_the_card() {
    let (world, github) = hosted();
    let mut terminal = with_a_published_comment(&world);
    terminal.press("m").wait_for("My reply, on").press("Or is it?\r").wait_for("Reply to").press("y");
    terminal.wait_for("Thread · 2 comments");
    assert_eq!(github.state().comments[1]["in_reply_to_id"], 100);
    let screen = terminal.screen();
    let (above, below) = screen.split_once("Thread · 2 comments").unwrap();
    assert!(above.contains("┃ Typo") && !below.contains("│ Typo"), "{screen}");
}

#[test]
fn an_edit_does_not_overwrite_one_from_the_browser_and_is_kept() {
    let (world, github) = hosted();
    let mut terminal = with_a_published_comment(&world);
    terminal.press("i, here\r").wait_for("It now says");
    github.state().comments[0]["body"] = json!("Typo, from the browser");
    terminal.press("y").wait_for("changed or deleted since you saw it");
    assert_eq!(github.state().comments[0]["body"], "Typo, from the browser");
    assert!(world.show(PULL)["nodes"].to_string().contains("Typo, here"));
    assert!(!world.run(&["publish", PULL, "--dry-run"]).ok().stdout.contains("Typo"));
}

#[test]
fn an_edited_review_keeps_its_marker_so_no_machine_sends_it_again() {
    let (mut world, github) = hosted();
    world.run(&["publish", PULL, "--yes", "--selection", "all-open", "--no-verdict", "-m", "Se below"]).ok();
    world.review(PULL);
    let mut terminal = open(&world);
    terminal.press("gi").wait_for("Edit what I published").press("Se below\r").wait_for("Editing what I published");
    terminal.press(CLEAR_LINE).press("See below\r").wait_for("It now says").press("y").wait_for("Edited the text");
    assert_eq!(visible(&github.only_review()), "See below");
    terminal.press("gDSee below\r").wait_for("Delete the text of my review").press("y").wait_for("Deleted the text");
    assert_eq!(visible(&github.only_review()), "");
    world.set("QUORATE_HOME", world.path("laptop").to_str().unwrap());
    world.import(PULL, &[stale_total()]);
    assert!(world.run(&ALL).ok().stdout.contains("Nothing new"));
}

#[test]
fn only_ones_own_words_in_a_thread_can_be_changed_and_the_guard_can_deny_that() {
    let (world, github) = hosted();
    github.state().thread("alice", Some(4), "Who clears this?");
    github.state().thread("reviewer", Some(5), "From the browser");
    world.configure("guard.prEdit = 'deny'");
    let mut terminal = open(&world);
    terminal.wait_for("From the browser").press("gD").wait_for("Delete what I published · 1");
    terminal.press("\r").wait_for("denies prEdit").press("]]i!\r").wait_for("denies prEdit");
    assert_eq!(each(&json!(github.state().comments), "body"), json!(["Who clears this?", "From the browser"]));
}

#[test]
fn emptying_a_draft_can_be_undone() {
    let (world, _github) = hosted();
    let mut terminal = open(&world);
    terminal.press("MA long thought").press(ESCAPE).wait_for("Kept as a draft");
    terminal.press("M\x7f\x7f").press(CLEAR_LINE).press("\r").wait_for("Discarded the draft");
    terminal.press("u").wait_for("Undone: Discarded");
    assert_eq!(find(&world.show(PULL)["nodes"], "reviewer", "person")["draft"], "A long thought");
}

#[test]
fn undo_brings_the_cursor_back_to_the_finding() {
    let (world, _github) = hosted();
    let mut terminal = open(&world);
    terminal.press("]d").wait_for("Dismissed").press("ggu").wait_for("Undone").press("c").wait_for("Confirmed");
}

#[test]
fn an_undo_that_is_refused_makes_way_for_the_step_before_it() {
    let (world, _github) = hosted();
    let mut first = open(&world);
    first.press("]c").wait_for("Confirmed").press("MMine\r").wait_for("Saved");
    open(&world).press("tMine\ri, and more\r").wait_for("Saved");
    first.wait_for("Mine, and more").press("u").wait_for("has changed since").press("u").wait_for("Undone: Confirmed");
}
