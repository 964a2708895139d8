//! Reading a change: views, context, search, the finder, the graph, commits, the editor and the mouse.

use crate::support::pty::{ESCAPE, Terminal};
use crate::support::*;

const BACK: &str = "\x0f";

/// `def step_N` for each number, with a body of its own.
fn functions(numbers: impl Iterator<Item = u32>, body_lines: u32) -> String {
    let line = |number, line| format!("    value = compute_{number}(value, {line})\n");
    numbers
        .map(|n| format!("def step_{n}(value):\n{}\n", (1..=body_lines).map(|l| line(n, l)).collect::<String>()))
        .collect()
}

fn row_with(terminal: &mut Terminal, text: &str) -> String {
    terminal.wait_for(text).screen().lines().find(|row| row.contains(text)).unwrap().to_owned()
}

#[test]
fn a_changed_line_is_paired_with_its_successor_and_its_changed_words_stand_out() {
    let world = World::new(&[("a.py", "first = 1\ntotal = price * count\nlast = 2\n")]);
    world.commit("Edit", &[("a.py", "first = 1\n# With tax.\nimport tax\ntotal = price * amount\nlast = 2\n")]);
    let mut terminal = Terminal::open(&world, &["open"]);
    terminal.wait_for("not read yet");
    let is_marked = |text| terminal.cell_of(text).unwrap().bold();
    assert_eq!(["count", "amount", "price * amount", "import"].map(is_marked), [true, true, false, false]);
    terminal.press("jjjjj|");
    eventually(
        || terminal.screen(),
        || terminal.position_of("* count").map(|at| at.0) == terminal.position_of("* amount").map(|at| at.0),
    );
    assert!(row_with(&mut terminal, "* count").contains('›'), "the cursor stays on its line");
}

#[test]
fn context_opens_step_by_step_or_for_the_whole_file_under_the_pinned_function() {
    let before = functions(1..=2, 80);
    let world = World::new(&[("a.py", &before)]);
    world.commit("Edit", &[("a.py", &before.replace("compute_2(value, 60)", "edited()"))]);
    let mut terminal = Terminal::open(&world, &["open"]);
    terminal
        .wait_for("⋯ 139 lines  def step_2(value):")
        .press("j\r")
        .wait_for("⋯ 129 lines")
        .wait_for("compute_2(value, 47)");
    terminal.press(")+").wait_for("⋯ 8 lines").press("-").wait_for("⋯ 18 lines");
    terminal
        .press("E")
        .wait_until_gone("⋯")
        .press(":50\r")
        .wait_for("compute_1(value, 49)")
        .wait_for("1 ↑ def step_1(value):");
    terminal.press(BACK).wait_for("edited()").wait_for("83 ↑ def step_2(value):");
}

#[test]
fn a_large_file_gets_its_function_names_once_the_analysis_has_ended() {
    let padding = format!("# {}\n", "long comment ".repeat(8)).repeat(2000);
    let before = functions(1..=2, 80) + &padding;
    let world = World::new(&[("a.py", &before)]);
    world.commit("Edit", &[("a.py", &before.replace("compute_2(value, 60)", "edited()"))]);
    Terminal::open(&world, &["open"]).wait_for("⋯ 139 lines  def step_2(value):");
}

#[test]
fn whitespace_can_be_ignored_and_long_lines_wrap_or_scroll() {
    let world = World::new(&[("a.py", "one()\ntwo()\n"), ("b.py", "x = 1\n")]);
    let long = format!("if ready:  # {} the end\n    one()\n    two()\n", "word ".repeat(20));
    world.commit("Indent", &[("a.py", &long), ("b.py", "x  =  1\n")]);
    let mut terminal = Terminal::open(&world, &["open"]);
    terminal.wait_for("- one()").press("gw").wait_for("whitespace ignored").wait_for("Only whitespace has changed");
    assert!(
        row_with(&mut terminal, "one()").contains("1  2       one()")
            && row_with(&mut terminal, "the end").contains('↪')
    );
    terminal.press("w").wait_until_gone("the end").wait_for("»").press("llll").wait_for("the end");
}

#[test]
fn moved_code_is_marked_at_both_ends_and_a_key_goes_from_one_to_the_other() {
    let world = World::new(&[("a.txt", &functions(1..=3, 30)), ("z.txt", "start\n")]);
    let indented: String = functions(2..=2, 30).lines().map(|line| format!("  {line}\n")).collect();
    world.commit("Move", &[("a.txt", &functions([1, 3].into_iter(), 30)), ("z.txt", &format!("start\n{indented}"))]);
    let mut terminal = Terminal::open(&world, &["open"]);
    terminal.wait_for("-→def step_2(value):  moved to z.txt:2").press(")\r").wait_for("moved from a.txt:33");
    terminal.press(BACK).wait_for("moved to z.txt:2");
}

#[test]
fn search_and_the_finder_reach_files_that_are_not_loaded() {
    let world = World::new(&[]);
    let text =
        |file: u32| functions(file..=file, 40) + if file.is_multiple_of(15) { "items[0] = Needle\n" } else { "" };
    (1..=40).for_each(|file| world.write(&format!("f{file:02}.txt"), text(file)));
    world.commit("Add", &[]);
    let mut terminal = Terminal::open(&world, &["open"]);
    terminal.wait_for("not read yet").press("/items[0]\r").wait_for("file 15/40").press("n").wait_for("file 30/40");
    terminal.wait_for_row("Needle", "›");
    assert!(terminal.cell_of("items[0]").unwrap().inverse());
    terminal.press("n").wait_for("file 15/40").press("N").wait_for("file 30/40");
    terminal.press("/step_2[34]\\(\r").wait_for("file 23/40").press("/NEEDLE\r").wait_for("No match");
    terminal.press("\x10f07\r").wait_for("file 7/40").press(":end of the ch\r").wait_for("file 40/40");
}

#[test]
fn definitions_and_callers_are_followed_beyond_the_change_and_back() {
    let world = World::new(&[
        ("money.py", "RATE = 2\n\ndef convert(cents):\n    return cents * RATE\n"),
        ("report.py", "from money import convert\n\ndef report():\n    return convert(5)\n"),
    ]);
    world.commit(
        "Use it",
        &[("cart.py", "from money import convert\n\ndef total(cents):\n    return convert(cents)\n")],
    );
    let mut terminal = Terminal::open(&world, &["open"]);
    terminal.wait_for("not read yet").press(":4\rgd").wait_for("money.py  unchanged");
    assert!(row_with(&mut terminal, "def convert").contains('›'));
    terminal.press("gr").wait_for("Callers of convert · 2").press("(5\r").wait_for("report.py  unchanged");
    terminal.press(BACK).wait_for("money.py  unchanged").press(BACK).wait_until_gone("unchanged");
    assert!(row_with(&mut terminal, "return convert(cents)").contains('›'));
}

#[test]
fn commits_are_read_one_at_a_time_and_a_comment_there_lands_on_the_right_line() {
    let world = World::new(&[("a.txt", "base\n")]);
    world.commit("First", &[("a.txt", "base\nadded first\n")]);
    world.commit("Second", &[("a.txt", "on top\nbase\nadded first\n")]);
    world.commit("Third", &[("b.txt", "other file\n")]);
    let mut terminal = Terminal::open(&world, &["open"]);
    terminal.wait_for("not read yet").press("L").wait_for("Commits").press("First\r").wait_for("First · Esc shows all");
    terminal
        .wait_for("+ added first")
        .press(" ")
        .wait_for("mark it in the whole change")
        .press(")mWhy?\r")
        .wait_for("Saved");
    assert_eq!(world.show(CHANGE)["nodes"][0]["start_line"], 3);
    terminal.press("L").wait_for("Commits").press("\x0e\t\x0e\r").wait_for("2 commits from").wait_for("+ other file");
    assert!(!row_with(&mut terminal, "added first").contains('+'));
    terminal.press(ESCAPE).wait_for("+ added first").wait_for("+ on top");
}

#[cfg(unix)]
#[test]
fn the_editor_gets_the_keyboard_and_the_working_file_or_else_a_copy() {
    let mut world = World::cart();
    write(
        &world.path("editor.sh"),
        "echo \"editing $1 $2\"; read word; echo \"$word $1 $2\" > \"$(dirname \"$0\")/edited\"",
    );
    world.set("EDITOR", &format!("sh '{}'", world.path("editor.sh").display()));
    let edited = || std::fs::read_to_string(world.path("edited")).unwrap();
    let mut terminal = Terminal::open(&world, &["open", CHANGE]);
    terminal.wait_for("class Cart");
    world.write("cart.py", format!("import os\n{CART_AFTER}"));
    terminal.press(")e").wait_for("editing").press("quit\r").wait_for("checks ✓");
    assert_eq!(edited(), format!("quit +5 {}\n", world.repo.canonicalize().unwrap().join("cart.py").display()));
    world.git(&["switch", "--quiet", "--discard-changes", "main"]);
    terminal.press("e").wait_for("editing +4").press("again\r").wait_for("read-only copy").press("?").wait_for("Keys");
    assert!(!edited().contains("shop"));
}

#[test]
fn the_mouse_scrolls_points_opens_and_selects() {
    let before = functions(1..=1, 60);
    let world = World::new(&[("b.txt", &before)]);
    world.commit("Edit", &[("a.txt", &functions(5..=5, 60)), ("b.txt", &before.replace("(value, 30)", "(edited)"))]);
    let mut terminal = Terminal::open(&world, &["open"]);
    terminal.wait_for("not read yet").mouse(65, "(value, 9)").wait_until_gone("def step_5").wait_for("(value, 2)");
    terminal.mouse(0, "b.txt  ").wait_for("file 2/2").mouse(0, "⋯ 27 lines").wait_for("⋯ 17 lines");
    terminal.mouse(0, "(value, 28)").mouse(32, "(edited)").press("y").wait_for("Copied 3 lines");
    assert!(
        terminal.copied(1).starts_with("    value = compute_1(value, 28)\n")
            && terminal.copied(1).ends_with("(edited)\n")
    );
}
