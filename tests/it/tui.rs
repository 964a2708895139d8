//! The real binary in a pseudo-terminal.

use serde_json::json;

use crate::support::github::{Fault, GitHub, PULL};
use crate::support::model::*;
use crate::support::pty::{ESCAPE, Terminal};
use crate::support::*;

fn snapshot(name: &str, terminal: &Terminal) {
    insta::assert_snapshot!(name, terminal.settled_screen());
}

#[test]
fn from_opening_to_a_published_review() {
    let mut world = World::cart();
    let github = GitHub::host(&mut world);
    let _model = Model::start(&world, |asked| {
        let on_line = |line: u32, title: &str| {
            file(
                json!({ "kind": "bug", "priority": "P1", "confidence": 0.7, "path": "cart.py", "start_line": line, "title": title, "body": "Two threads can race here." }),
            )
        };
        let verdict = |id: &&str| match asked.opening.split(id).nth(1).unwrap().lines().nth(2).unwrap() {
            "The sum can overflow" => {
                ("challenge_review_node", json!({ "id": id, "evidence": "Python's integers do not overflow." }))
            }
            _ => ("confirm_review_node", json!({ "id": id, "evidence": "Nothing clears it." })),
        };
        match (asked.role, asked.turn) {
            ("engineer", 0) => file(stale_total()),
            ("qa", 0) => on_line(11, "The sum can overflow"),
            ("architect", 0) => on_line(4, "Old sessions lack the new attribute"),
            ("peer", 0) => calls(&asked.ids().iter().map(verdict).collect::<Vec<_>>()),
            _ => finish(),
        }
    });
    let mut terminal = Terminal::open(&world, &["open", PULL]);
    terminal.wait_for("1 disagreement").press("o").wait_for("Walkthrough");
    snapshot("overview", &terminal);
    terminal.press(ESCAPE).wait_until_gone("Overview").press("]]f").wait_for("Fix preview");
    snapshot("finding_and_fix", &terminal);

    terminal.press("fc").wait_for("Confirmed").press("]d").wait_for("Dismissed").wait_until_gone("disagreement");
    terminal.press("u").wait_for("Undone").wait_for("1 disagreement");
    terminal.press("P").wait_for("as reviewer");
    snapshot("publish_dialog", &terminal);
    terminal.press("\r").wait_until_gone("[ Cancel ]");
    assert_eq!(github.state().posts, 0, "it opens on Cancel");

    terminal
        .press("P")
        .wait_for("as reviewer")
        .press("j ")
        .wait_for("[ ] P1 Old sessions")
        .press("e")
        .wait_for("(•) REQUEST_CHANGES");
    terminal.press("y").wait_for("Published https://github.test/review/1");
    let review = github.only_review();
    assert_eq!(json!([review["event"], each(&review["comments"], "line")]), json!(["REQUEST_CHANGES", [7]]));
    assert_eq!(terminal.press("q").exit_status(), 0);
    assert_eq!(world.show(PULL)["space"]["status"], "completed");
}

#[test]
fn without_a_model_the_person_reads_marks_and_approves() {
    let mut world = World::cart();
    let github = GitHub::host(&mut world);
    let mut terminal = Terminal::open(&world, &["open", PULL]);
    terminal.wait_for("not read yet");
    snapshot("no_model", &terminal);
    terminal.press(" ").wait_for("SHIP").press("u").wait_for("not read yet").press(" ").wait_for("SHIP");
    terminal.press("Py").wait_for("(•) APPROVE");
    assert_eq!(github.state().posts, 0, "a key typed before the dialog was ready sends nothing");
    terminal.press("y").wait_for("Published");
    assert_eq!(github.only_review()["event"], "APPROVE");
}

#[test]
fn a_push_while_the_dialog_is_open_stops_the_approval() {
    let mut world = World::cart();
    let github = GitHub::host(&mut world);
    let mut terminal = Terminal::open(&world, &["open", PULL]);
    terminal.wait_for("not read yet").press(" ").wait_for("SHIP").press("P").wait_for("(•) APPROVE");
    world.commit("Sneak in", &[("other.py", "import os\n")]);
    github.push(&world);
    terminal.press("y").wait_for("changed while you were deciding").wait_for("cannot be approved").wait_for("Stale");
    assert_eq!(github.state().posts, 0);
}

#[test]
fn the_publish_dialog_waits_for_the_summary_of_a_review_whose_seats_have_ended() {
    let mut world = World::cart();
    let _github = GitHub::host(&mut world);
    let _model = Model::start(&world, |asked| match asked.role {
        "lead" => finish().set_delay(std::time::Duration::from_secs(2)),
        _ => finish(),
    });
    Terminal::open(&world, &["open", PULL]).wait_for("SHIP").press("P").wait_for("(•) APPROVE");
}

#[test]
fn a_failed_publish_keeps_the_switches() {
    let mut world = World::cart();
    let github = GitHub::host(&mut world);
    world.import(PULL, &[stale_total()]);
    github.state().faults.push_back(Fault::Throttle(1));
    let mut terminal = Terminal::open(&world, &["open", PULL]);
    terminal.wait_for("HOLD").press("P").wait_for("[x] P1").press(" y").wait_for("Wait 1 seconds").wait_for("[ ] P1");
    terminal.press("y").wait_for("Published");
    assert_eq!(github.only_review()["comments"], json!([]));
}

#[test]
fn seats_show_their_progress_and_can_be_stopped_and_waived() {
    let world = World::cart();
    let _model = Model::start(&world, |asked| match (asked.role, asked.turn) {
        ("engineer", _) => finish(),
        ("qa", 0) => calls(&[("read_file", json!({ "path": "cart.py" }))]),
        _ => never(),
    });
    let mut terminal = Terminal::start(&world, env!("CARGO_BIN_EXE_quorate"), &["open"], (150, 30));
    terminal
        .wait_for("reading cart.py")
        .press("s")
        .wait_for("Stream of engineer")
        .press("\t")
        .wait_for("qa  read_file");
    terminal.press("q ").wait_for("✓ viewed").press("X").wait_for("qa ✗ incomplete").wait_for("HOLD");
    terminal.press("W").wait_for("SHIP");
}

#[test]
fn a_commit_marks_a_branchs_review_stale_and_a_key_starts_the_next_round() {
    let world = World::cart();
    let mut terminal = Terminal::open(&world, &["open", CHANGE]);
    terminal.wait_for("not read yet").press(" ").wait_for("SHIP");
    world.commit("Edit", &[("cart.py", &format!("{CART_AFTER}# edited\n"))]);
    const FOCUS_GAINED: &str = "\x1b[I";
    terminal
        .press(FOCUS_GAINED)
        .wait_for("Stale")
        .wait_for("HOLD")
        .press("R")
        .wait_for("round 2")
        .wait_for("# edited")
        .wait_until_gone("Stale");
}

#[test]
fn keys_reach_every_part_of_a_long_change() {
    let world = World::new(&[]);
    for file in 0..30 {
        world.write(
            &format!("f{file:02}.txt"),
            (1..=100).map(|line| format!("file {file} line {line}.\n")).collect::<String>(),
        );
    }
    world.commit("Add", &[("yarn.lock", "locked content\n")]);
    let mut terminal = Terminal::open(&world, &["open"]);
    terminal
        .wait_for("file 0 line 1.")
        .press("\x04\x04\x04")
        .wait_for("file 0 line 50.")
        .press("}}")
        .wait_for("file 2 line 1.");
    terminal
        .press("k")
        .wait_for("›    100 + file 1 line 100.")
        .press("\tj")
        .wait_for("▸ Cohorts")
        .wait_for("› f02.txt");
    terminal
        .press("\t\tG")
        .wait_for("file 29 line 100.")
        .wait_for("Enter unfolds")
        .press("\r")
        .wait_for("locked content");
    terminal.press("gg").wait_for("file 0 line 1.").press("?").wait_for("Keys");
    snapshot("help", &terminal);
}

#[test]
fn pasted_text_is_not_taken_for_keys_and_a_last_key_is_not_lost() {
    let world = World::cart();
    world.import(CHANGE, &[stale_total()]);
    let mut terminal = Terminal::open(&world, &["open"]);
    assert_eq!(terminal.wait_for("P1 bug").press("]\x1b[200~ drq\x1b[201~cq").exit_status(), 0);
    let review = world.show(CHANGE);
    assert_eq!(json!([review["nodes"][0]["status"], review["files"][0]["viewed"]]), json!(["consensus_ready", false]));
}

#[test]
fn no_keys_at_any_size_make_it_panic() {
    let world = World::cart();
    world.commit(
        "More",
        &[("買い物.txt", &"\t買い物かご e\u{301} \u{202e}".repeat(30)), ("README.md", ""), ("yarn.lock", "x\n")],
    );
    let clash = with(stale_total(), json!({ "reviewer": "other", "priority": "P3", "title": "Naming", "body": "" }));
    world.import(
        CHANGE,
        &[stale_total(), clash, json!({ "kind": "question", "priority": "P3", "confidence": 1, "title": "Why?" })],
    );
    world.configure("guard.applyFix = 'deny'\n[keys]\nquit = 'F9'\neditor = []\nback = 'Ctrl-g'\ncancel = 'Ctrl-g'");
    let mut terminal = Terminal::open(&world, &["open", CHANGE]);
    terminal.wait_for("P1 bug");
    let mut keys: Vec<String> = "jjkkhlG][)(}{\t/nNt:|w+-EbLI\r\rCoscdxrO><DV*&z uvmMSiAfFyYP?123\x04\x15\x05\x19\x0f"
        .chars()
        .map(String::from)
        .collect();
    keys.extend(["gg", "gd", "gr", "gw", "gm"].into_iter().chain(["\x07"; 12]).map(String::from));
    let mut random = blake3::Hasher::new().finalize_xof();
    let mut below = |limit: usize| {
        let mut bytes = [0; 2];
        random.fill(&mut bytes);
        usize::from(u16::from_le_bytes(bytes)) % limit
    };
    for round in 0..150 {
        let (columns, rows) =
            if round % 2 == 0 { (1 + below(24), 1 + below(10)) } else { (1 + below(130), 1 + below(40)) };
        let mouse = format!("\x1b[<{};{};{}M", [0, 32, 64, 65][below(4)], 1 + below(columns), 1 + below(rows));
        let some: String = (0..8).map(|_| keys[below(keys.len())].as_str()).collect();
        terminal.resize(columns as u16, rows as u16).press(&some).press(&mouse);
        std::thread::sleep(std::time::Duration::from_millis(15));
    }
    assert_eq!(terminal.press("\x07\x07\x1b[20~\x1b[20~").exit_status(), 0, "{}", terminal.screen());
}

#[cfg(unix)]
#[test]
fn the_terminal_is_restored_on_quitting_and_on_signals() {
    let world = World::cart();
    for (signal, status) in [(None, 0), (Some("TERM"), 143), (Some("INT"), 130), (Some("HUP"), 129)] {
        let mut terminal = Terminal::open(&world, &["open"]);
        terminal.wait_for("not read yet");
        let terminal = if let Some(signal) = signal { terminal.signal(signal) } else { terminal.press("\x03") };
        assert_eq!(terminal.exit_status(), status);
        terminal.assert_restored();
    }
}

/// The product has no way to panic on request, so this test runs itself again, in a terminal, to do so.
#[cfg(unix)]
#[test]
fn the_terminal_is_restored_on_a_panic_in_any_thread() {
    if std::env::var_os("IS_THE_PANICKING_CHILD").is_some() {
        let _screen = quorate::tui::terminal::Screen::enter(true).unwrap();
        _ = std::thread::spawn(|| panic!("on purpose")).join();
        return;
    }
    let mut world = World::new(&[]);
    world.set("IS_THE_PANICKING_CHILD", "1");
    let program = std::env::current_exe().unwrap();
    let mut terminal =
        Terminal::start(&world, program.to_str().unwrap(), &["restored_on_a_panic", "--nocapture"], (80, 24));
    assert_eq!(terminal.wait_for("on purpose").exit_status(), 2);
    assert!(terminal.output().contains("\x1b[?1049h"));
    terminal.assert_restored();
}

#[cfg(unix)]
#[test]
fn ctrl_z_returns_to_the_shell_when_another_program_has_started_quorate() {
    let world = World::cart();
    let script = r#"set -m; sh -c '"$0" open; true' "$0"; echo "back in the shell"; read line; fg"#;
    let mut terminal = Terminal::start(&world, "sh", &["-c", script, env!("CARGO_BIN_EXE_quorate")], (110, 34));
    terminal.wait_for("cart.py").press("\x1a").wait_for("back in the shell").assert_restored();
    terminal.press("\r").wait_for("cart.py").press("\x03");
    assert_eq!(terminal.exit_status(), 0);
}
