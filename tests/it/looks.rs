//! Themes, terminals with fewer colours, small windows and the user's own keys.

use regex::Regex;
use vt100::Color;

use crate::support::pty::Terminal;
use crate::support::*;

fn assert_keyword(world: &World, expected: Color) -> Terminal {
    let terminal = Terminal::open(world, &["open"]);
    eventually(
        || format!("{expected:?}, not {:?}", terminal.color_of("def total")),
        || terminal.color_of("def total") == Some(expected),
    );
    terminal
}

#[test]
fn the_theme_follows_the_terminal_unless_one_is_chosen() {
    let mut world = World::cart();
    let dark = Color::Rgb(0xc3, 0x9d, 0xf0);
    let light = Color::Rgb(0x7b, 0x35, 0xb5);
    let mut terminal = assert_keyword(&world, dark);
    terminal.press(":theme light\r");
    eventually(|| "the new theme".to_owned(), || terminal.color_of("def total") == Some(light));
    world.has_light_terminal = true;
    assert_keyword(&world, light);
    write(&world.path("home/themes/mine.toml"), "keyword = '#010203'");
    for (setting, expected) in [("theme = 'dark'", dark), ("view.light_theme = 'mine'", Color::Rgb(1, 2, 3))] {
        world.configure(setting);
        assert_keyword(&world, expected);
    }
    write(&world.path("home/themes/mine.toml"), "\nkeywrod = '#010203'");
    world.configure("theme = 'mine'");
    world.run(&["open"]).fails_with(&["mine.toml, line 2", "unknown colour `keywrod`"]);
    world.configure("theme = 'nope'");
    world.run(&["open"]).fails_with(&["no theme `nope`", "dark, light, dusk"]);
}

#[test]
fn no_more_colours_are_sent_than_the_terminal_has_and_the_text_is_the_same() {
    let colours = Regex::new(r"[34]8;(2|5;\d+)").unwrap();
    let mut screens = Vec::new();
    for (variables, most) in
        [(("TERM", "xterm-256color"), Some(255)), (("TERM", "xterm"), Some(15)), (("NO_COLOR", "1"), None)]
    {
        let mut world = World::cart();
        world.set("COLORTERM", "");
        world.set(variables.0, variables.1);
        world.import(CHANGE, &[stale_total()]);
        let mut terminal = Terminal::open(&world, &["open"]);
        terminal.wait_for("P1 bug").press("]f").wait_for("Fix preview");
        screens.push(terminal.settled_screen().split_once("Fix preview").unwrap().0.to_owned());
        let output = terminal.output();
        let index =
            |found: regex::Captures| found[1].strip_prefix("5;").expect("no 24-bit colour").parse::<u8>().unwrap();
        let highest = colours.captures_iter(&output).map(index).max();
        assert!(highest <= most && highest.is_some() == most.is_some(), "{variables:?}: {highest:?}");
        assert!(terminal.cell_of("HOLD").unwrap().inverse());
    }
    assert!(screens.iter().all(|screen| *screen == screens[0]));
}

#[test]
fn at_80_by_24_the_code_has_the_width_and_the_lists_come_with_a_key() {
    let world = World::cart();
    world.import(CHANGE, &[stale_total()]);
    let mut terminal = Terminal::start(&world, env!("CARGO_BIN_EXE_quorate"), &["open"], (80, 24));
    terminal.wait_for("P1 bug").press("]").wait_for("c confirm");
    insta::assert_snapshot!(terminal.settled_screen());
    terminal.press("\t").wait_for("Findings").press("\r").wait_until_gone("Findings");
}

#[test]
fn rebound_keys_work_and_show_in_hints_and_help() {
    let world = World::cart();
    world.import(CHANGE, &[stale_total()]);
    world.configure("[keys]\nnext_finding = 'ctrl+n'\nconfirm = ['d', 'space c']\ndismiss = 'F2'");
    let mut terminal = Terminal::open(&world, &["open"]);
    terminal.wait_for("P1 bug").wait_for("Ctrl-n finding").press("]\x0e").wait_for("d confirm  F2 dismiss");
    terminal.press(" c").wait_for("Confirmed").press("\x1bOQ").wait_for("Dismissed").press("?").wait_for("d  Space c");
    for (setting, words) in [
        ("nope = 'x'", "no action `nope`"),
        ("undo = 'hyper-x'", "`hyper-x` for undo is not a key"),
        ("undo = 'g'\nstart = 'gg'", "`g` for undo collides with a key for start"),
        ("undo = 1", "line 2: expected a key in quotes"),
    ] {
        world.configure(&format!("[keys]\n{setting}"));
        world.run(&["open"]).fails_with(&[words]);
    }
}
