//! Finding one's way on the screen: short names, marks by hunk, and what lies outside the diff.

use serde_json::json;

use crate::support::pty::{ESCAPE, Terminal};
use crate::support::*;

const BACK: &str = "\x0f";

fn open(world: &World) -> Terminal {
    let mut terminal = Terminal::open(world, &["open"]);
    terminal.wait_for("checks ✓");
    terminal
}

fn numbered(edited: &[u32]) -> String {
    (1..=40).map(|line| format!("{} {line}\n", if edited.contains(&line) { "edited" } else { "line" })).collect()
}

#[test]
fn equal_file_names_show_the_folder_that_tells_them_apart() {
    let world = World::new(&[]);
    let paths = ["api/types.txt", "web/types.txt", "one/src/ui/a.txt", "two/src/ui/a.txt", "web/alone.txt"];
    world.commit("Add", &paths.map(|path| (path, "x\n")));
    let mut terminal = open(&world);
    for name in ["api/types.txt", "web/types.txt", "one/…/a.txt", "two/…/a.txt", " alone.txt"] {
        terminal.wait_for_row(name, "code");
    }
}

#[test]
fn hunks_are_marked_one_by_one_and_keep_their_marks_when_another_changes() {
    let world = World::new(&[("a.txt", &numbered(&[]))]);
    world.commit("Edit", &[("a.txt", &numbered(&[5, 20, 35]))]);
    let mut terminal = open(&world);
    terminal.press("..").wait_for("2/3 viewed").wait_for_row("line 35", "›").press("gg").wait_for("✓   20 + edited 20");
    assert_eq!(world.show(CHANGE)["unread"], json!(["a.txt"]));
    terminal.press("u").wait_for("1/3 viewed").press(":20\r.").wait_for("2/3 viewed").press(".").wait_for("me 3/3");
    assert_eq!(world.show(CHANGE)["unread"], json!([]));
    terminal.press(":5\r.").wait_for("2/3 viewed").press(".").wait_for("me 3/3").press("q").exit_status();

    world.commit("Edit again", &[("a.txt", &numbered(&[5, 20, 35, 36]))]);
    open(&world).wait_for("2/3 viewed");
}

#[test]
fn definitions_and_callers_are_found_from_deleted_lines() {
    let cart =
        "from money import convert\n\ndef old(cents):\n    return convert(cents)\n\ndef total():\n    return old(1)\n";
    let money = "def convert(cents):\n    return cents\n";
    let world = World::new(&[("cart.py", cart), ("money.py", money), ("report.py", "from cart import old\nold(2)\n")]);
    world.commit("Drop it", &[("cart.py", "def total():\n    return old(1)\n")]);
    let mut terminal = open(&world);
    terminal.press("/return convert\r").wait_for_row("return convert", "›");
    terminal.press("gd").wait_for("money.py  unchanged").wait_for_row("def convert", "›");
    terminal.press(BACK).wait_for_row("return convert", "›").press("gr").wait_for("Callers of old · 2");
    terminal.wait_for_row("return old(1)", "cart.py:2").wait_for_row("old(2)", "report.py:2");
}

#[test]
fn a_language_without_a_graph_is_named_when_a_definition_is_asked_for() {
    let world = World::new(&[]);
    world.commit("Add", &[("main.lua", "start()\n")]);
    open(&world).press(")gd").wait_for("There is no code graph for Lua");
}

#[test]
fn search_and_the_finder_reach_unchanged_lines_and_files() {
    let deploy = format!("TOKEN = '{}'  # elsewhere\n", planted_token());
    let world = World::new(&[("a.txt", &numbered(&[])), ("lib/deploy.py", &deploy), ("lib/notes.txt", "line 33\n")]);
    world.commit("Edit", &[("a.txt", &numbered(&[5]))]);
    let mut terminal = open(&world);
    terminal.press("/line 33\r").wait_for_row("33 33", "›");
    terminal.press("g/line 33\r").wait_for("In the repository · 2").wait_for("lib/notes.txt:1");
    terminal.press(ESCAPE).wait_until_gone("In the repository");
    terminal.press("/elsewhere\r").wait_for("Not in the change").wait_for_row("[masked]", "lib/deploy.py:1");
    terminal.press("\r").wait_for("lib/deploy.py  unchanged");
    terminal.press("\x10notes.t").wait_for("lib/notes.txt").press("\r").wait_for("lib/notes.txt  unchanged");
    assert!(!terminal.output().contains(&planted_token()[4..]));
}

#[test]
fn a_key_shows_who_last_changed_a_line_and_why() {
    let world = World::new(&[]);
    world.git(&["switch", "--quiet", "main"]);
    world.write("old.txt", format!("limit = 3\n{}", numbered(&[])));
    world.git(&["add", "."]);
    let message = format!("Cap the retries\n\nThe gateway bans {} otherwise.", planted_token());
    world.git(&["commit", "--quiet", "--author", "Ada <ada@example.invalid>", "--message", &message]);
    world.git(&["config", "blame.ignoreRevsFile", ".git-blame-ignore-revs"]);
    world.git(&["switch", "--quiet", "--create", "work"]);
    world.git(&["mv", "old.txt", "new.txt"]);
    world.write("new.txt", format!("limit = 9\n{}", numbered(&[])));
    let mut terminal = open(&world);
    terminal.wait_for("renamed from old.txt").press("/limit = 3\r").wait_for_row("limit = 3", "›").press("gh");
    terminal
        .wait_for("by Ada on 2026-01-01")
        .wait_for("Cap the retries")
        .wait_for("The gateway bans [masked] otherwise.");
    terminal.press(ESCAPE).wait_until_gone("by Ada").press("jgh").wait_for("new.txt:1 is not committed yet");
}
