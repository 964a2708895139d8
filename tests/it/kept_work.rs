//! Nothing that the person typed or ruled is lost: not to a new name, a full disk, a second screen or an encoding.

use serde_json::{Value, json};

use crate::support::github::{GitHub, PULL};
use crate::support::pty::{ESCAPE, Terminal};
use crate::support::*;

const NOTE: &str = "A note to keep";

/// The review of whatever is checked out.
fn current(world: &World) -> Value {
    world.run(&["review", "--json"]).json()
}

fn leave_a_note(world: &World) {
    let note = json!({ "kind": "question", "priority": "P2", "confidence": 0.9, "title": NOTE });
    write(&world.path("note.jsonl"), note.to_string());
    world.run(&["import", world.path("note.jsonl").to_str().unwrap()]).ok();
}

fn has_the_note(review: &Value) -> bool {
    each(&review["nodes"], "title").as_array().unwrap().contains(&json!(NOTE))
}

fn git(world: &World, commands: &str) {
    for command in commands.split("; ") {
        world.git(&command.split(' ').collect::<Vec<_>>());
    }
}

/// On `main`, with the usual change not yet committed, and a note on it.
fn uncommitted() -> World {
    let world = World::new(&[("cart.py", CART_BEFORE), ("README.md", "# Shop\n")]);
    git(&world, "switch main; branch -D topic");
    world.write("cart.py", CART_AFTER);
    leave_a_note(&world);
    world
}

fn move_clone(world: &mut World, name: &str) {
    std::fs::rename(&world.repo, world.path(name)).unwrap();
    world.repo = world.path(name);
    world.folder = world.path(name);
}

#[test]
fn a_review_follows_uncommitted_work_wherever_it_is_committed() {
    for commands in [
        "checkout -b x; commit -am Cache",
        "checkout -b x",
        "stash; checkout -b x; stash pop; commit -am Cache",
        "checkout --detach; commit -am Cache; switch -c x",
        "branch -m main trunk",
    ] {
        let world = uncommitted();
        git(&world, commands);
        assert!(has_the_note(&world.run(&["show", "--json"]).json()), "{commands}");
        assert!(has_the_note(&current(&world)), "{commands}");
    }
}

#[test]
fn a_review_follows_work_that_was_rewritten_before_its_commit() {
    let world = uncommitted();
    world.write("cart.py", CART_BEFORE.replace("return sum", "return 0 + sum"));
    git(&world, "checkout -b x; commit -am Other");
    assert!(has_the_note(&current(&world)));
}

#[test]
fn the_branch_that_work_has_left_starts_afresh_whichever_is_opened_first() {
    for opens_new_branch_first in [true, false] {
        let world = uncommitted();
        git(&world, "checkout -b x; commit -am Cache");
        if opens_new_branch_first {
            current(&world);
        }
        git(&world, "checkout main");
        world.write("README.md", "# The shop\n");
        let fresh = current(&world);
        assert!(!has_the_note(&fresh));
        assert_eq!(current(&world)["space"], fresh["space"]);
        assert!(has_the_note(&world.review("x")));
    }
}

#[test]
fn a_review_follows_the_uncommitted_end_of_a_branch_to_a_new_one() {
    let world = World::cart();
    world.write("README.md", "# The shop\n");
    leave_a_note(&world);
    git(&world, "checkout -b x; commit -am Name");
    assert!(has_the_note(&current(&world)));
}

#[test]
fn a_review_follows_a_renamed_branch_and_not_its_old_name() {
    let world = World::cart();
    leave_a_note(&world);
    git(&world, "branch -m better; branch -m best; switch -c topic main");
    world.commit("Other", &[("README.md", "# The shop\n")]);
    assert!(!has_the_note(&current(&world)));
    assert!(has_the_note(&world.show("best")));
    assert!(has_the_note(&world.review("best")));
    assert!(!has_the_note(&world.review("topic")));
}

#[test]
fn a_review_follows_commits_amends_and_rebases_on_a_detached_head() {
    let world = World::cart();
    git(&world, "switch --detach; branch -D topic");
    leave_a_note(&world);
    world.write("cart.py", "total = 0\n");
    git(&world, "commit -a --amend -m Rewrite");
    assert!(has_the_note(&current(&world)), "an amend");
    let work = world.commit("More", &[("more.py", "more = 1\n")]);
    assert!(has_the_note(&current(&world)), "a commit");
    git(&world, "switch main");
    world.commit("Elsewhere", &[("README.md", "# The shop\n")]);
    git(&world, "switch --detach");
    world.commit("Unrelated", &[("cart.py", "basket = []\n")]);
    assert!(!has_the_note(&current(&world)), "other work on the same file");
    git(&world, &format!("switch --detach {work}; rebase main"));
    assert!(has_the_note(&current(&world)), "a rebase");
}

#[test]
fn unrelated_or_stacked_work_inherits_nothing() {
    let other_edit = CART_BEFORE.replace("return sum", "return 0 + sum");
    let world = uncommitted();
    git(&world, "stash; checkout -b x");
    world.commit("Other", &[("cart.py", &other_edit)]);
    assert!(!has_the_note(&current(&world)), "after a stash");
    git(&world, "checkout main; stash pop");
    assert!(has_the_note(&current(&world)));

    let world = World::cart();
    leave_a_note(&world);
    git(&world, "checkout -b stacked");
    world.commit("More", &[("more.py", "more = 1\n")]);
    assert!(!has_the_note(&current(&world)), "a branch on top");
    assert!(has_the_note(&world.review("topic")));
    git(&world, "branch -D topic; checkout -b topic main");
    world.commit("Other", &[("cart.py", &other_edit)]);
    assert!(!has_the_note(&current(&world)), "a name that is used again");
}

#[test]
fn worktrees_share_a_branchs_review_but_not_their_uncommitted_work() {
    let mut world = World::cart();
    leave_a_note(&world);
    git(&world, "switch --detach main; worktree add ../linked topic; worktree add --detach ../second main");
    world.folder = world.path("linked");
    assert!(has_the_note(&current(&world)));

    world.folder = world.repo.clone();
    world.write("README.md", "# One\n");
    leave_a_note(&world);
    write(&world.path("second/README.md"), "# Two\n");
    world.folder = world.path("second");
    assert!(!has_the_note(&current(&world)));
    world.folder = world.repo.clone();
    assert!(has_the_note(&current(&world)));
}

#[test]
fn a_moved_clone_keeps_its_reviews_and_memory_and_a_copy_takes_none() {
    let mut world = uncommitted();
    world.rule("dismiss", find(&current(&world)["nodes"], "title", NOTE));
    assert!(world.program("cp", &world.repo, &["-R", ".", "../copy"]).status().unwrap().success());
    move_clone(&mut world, "moved");
    assert_eq!(find(&current(&world)["nodes"], "title", NOTE)["status"], "dismissed");
    assert_eq!(world.run(&["memory", "--json"]).json().as_array().unwrap().len(), 1);
    world.repo = world.path("copy");
    world.folder = world.path("copy");
    assert!(!has_the_note(&current(&world)));
    move_clone(&mut world, "shop");
    assert!(!has_the_note(&current(&world)), "another clone in the old folder");
}

#[test]
fn a_review_from_the_first_release_is_found_and_follows_its_work() {
    for commands in ["status", "branch -m better", "checkout -b x; commit -am Name"] {
        let world = World::cart();
        world.write("README.md", "# The shop\n");
        leave_a_note(&world);
        let key =
            format!("{}\nrefs/heads/main\nrefs/heads/topic", world.repo.join(".git").canonicalize().unwrap().display());
        // That release kept no list.
        std::fs::remove_file(world.path("home/local-reviews.json")).unwrap();
        git(&world, commands);
        let review = current(&world);
        assert!(has_the_note(&review), "{commands}");
        assert_eq!(review["space"]["id"], quorate::text::digest(16, [key]));
    }
}

fn comments(world: &World, target: &str, field: &str) -> Vec<String> {
    let review = world.show(target);
    let own = review["nodes"].as_array().unwrap().iter().filter(|node| node["reviewer"] == "person");
    let mut texts: Vec<String> = own.filter_map(|node| node[field].as_str().map(str::to_owned)).collect();
    texts.sort();
    texts
}

/// Every write of the screen's process really fails while its limit on file sizes is zero.
#[cfg(target_os = "linux")]
mod full_disk {
    use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};

    use super::*;

    fn open(world: &World) -> Terminal {
        world.import(CHANGE, &[stale_total()]);
        let script = "trap '' XFSZ; echo $$ > ../pid; exec \"$0\" open main..topic";
        let mut terminal = Terminal::start(world, "sh", &["-c", script, env!("CARGO_BIN_EXE_quorate")], (110, 34));
        terminal.wait_for("P1 bug").press("]c").wait_for("Confirmed").settled_screen();
        terminal
    }

    fn set_full(world: &World, is_full: bool) {
        let pid = std::fs::read_to_string(world.path("pid")).unwrap().trim().parse().unwrap();
        let usual = getrlimit(Resource::Fsize);
        let limit = if is_full { Rlimit { current: Some(0), ..usual } } else { usual };
        prlimit(Pid::from_raw(pid), Resource::Fsize, limit).unwrap();
    }

    #[test]
    fn a_comment_stays_on_screen_until_there_is_room_for_it() {
        let world = World::cart();
        let mut terminal = open(&world);
        terminal.press("MBefore");
        eventually(|| "a draft".to_owned(), || comments(&world, CHANGE, "draft") == ["Before"]);
        set_full(&world, true);
        let screen = terminal.press(" and after\r").wait_for("Not saved").settled_screen();
        assert!(screen.contains("Before and after") && screen.contains("disk"), "{screen}");
        set_full(&world, false);
        terminal.press("\r").wait_for("Saved the comment");
        assert_eq!(terminal.press("q").exit_status(), 0);
        assert_eq!(comments(&world, CHANGE, "body"), ["Before and after"]);
    }

    #[test]
    fn quitting_prints_what_was_not_stored_or_stores_it_if_there_is_room_again() {
        for has_room_at_last in [false, true] {
            let world = World::cart();
            let mut terminal = open(&world);
            set_full(&world, true);
            terminal.press("MMy only copy").wait_for("✗ cannot").press(ESCAPE).wait_for("leaves;");
            terminal.press(ESCAPE).wait_until_gone("My only copy").wait_for("✗ cannot");
            set_full(&world, !has_room_at_last);
            let status = terminal.press("q").exit_status();
            if has_room_at_last {
                assert_eq!((status, comments(&world, CHANGE, "draft")), (0, vec!["My only copy".to_owned()]));
            } else {
                terminal.wait_for("here:").wait_for("My only copy");
                assert_eq!(status, 2);
            }
        }
    }

    #[test]
    fn rulings_marks_reasons_and_questions_fail_aloud_and_work_again() {
        let world = World::cart();
        let mut terminal = open(&world);
        let before = world.show(CHANGE);
        set_full(&world, true);
        for keys in ["r", "u", "AWhy so?\r"] {
            let screen = terminal.press(keys).wait_for("✗ cannot").settled_screen();
            assert!(["Resolved", "Undone", "Waiting"].iter().all(|claim| !screen.contains(claim)), "{screen}");
        }
        terminal.wait_for("Why so?").press(ESCAPE).wait_until_gone("Why so?").press("q").settled_screen();
        terminal.press("xIt is cleared elsewhere\r").wait_for("Not saved").wait_for("It is cleared elsewhere");
        assert_eq!(world.show(CHANGE), before);
        set_full(&world, false);
        terminal.press("\r").wait_for("Dismissed “").press("uu").wait_for("Undone: Confirmed");
        set_full(&world, true);
        let screen = terminal.press(" ").wait_for("✗ cannot").settled_screen();
        assert!(!screen.contains("Viewed cart.py"), "{screen}");
    }
}

#[test]
fn two_screens_that_edit_one_draft_or_comment_keep_both_texts() {
    for leaving in [ESCAPE, "\r"] {
        let world = World::cart();
        let mut first = Terminal::open(&world, &["open"]);
        first.wait_for("not read yet").press(")mStart").press(leaving).wait_for(if leaving == ESCAPE {
            "Kept as"
        } else {
            "Saved"
        });
        let mut second = Terminal::open(&world, &["open"]);
        second.wait_for("Start").press("]i").wait_for("My comment on");
        first
            .press("]i")
            .wait_for("My comment on")
            .press(" of one\r")
            .wait_until_gone("My comment on")
            .wait_for("Saved");
        second.press(" of two\r").wait_for("both are kept");
        assert_eq!(comments(&world, CHANGE, "body"), ["Start of one", "Start of two"]);
    }
}

#[test]
fn undo_does_not_erase_what_another_screen_wrote() {
    let world = World::cart();
    let mut first = Terminal::open(&world, &["open"]);
    first.wait_for("not read yet").press(")mStart\r").wait_for("Saved");
    let mut second = Terminal::open(&world, &["open"]);
    second.wait_for("Start").press("]i").wait_for("My comment on").press(" of two\r").wait_for("Saved");
    first.wait_for("Start of two").press("u").wait_for("has changed since");
    assert_eq!(comments(&world, CHANGE, "body"), ["Start of two"]);
}

#[test]
fn joiners_are_stored_and_published_as_written_and_only_drawn_as_escapes() {
    let written = "می\u{200c}خواهم 👩\u{200d}💻 a\u{200f}b";
    let mut world = World::cart();
    let github = GitHub::host(&mut world);
    let mut terminal = Terminal::open(&world, &["open", PULL]);
    terminal.wait_for("not read yet").press(&format!(")m\x1b[200~{written}\x1b[201~")).wait_for("<U+200C>");
    terminal.press("\r").wait_for("Saved").press("]i c\u{200c}d").wait_for("c<U+200C>d").press("\r");
    terminal.press(&format!("M{written} <!-- aside -->\r")).press("q").exit_status();
    assert!(!terminal.output().contains(['\u{200c}', '\u{200f}']));
    world.run(&["publish", PULL, "--yes"]).ok();
    let review = github.only_review();
    assert_eq!(review["comments"][0]["body"], format!("{written} c\u{200c}d"));
    assert!(review["body"].as_str().unwrap().contains(written), "{review}");
}

#[test]
fn a_fix_keeps_the_bytes_of_other_encodings_or_is_refused() {
    use quorate::git::splice;
    // "café" in Latin-1, and "表" in Shift-JIS, whose second byte is a backslash.
    for text in [&b"caf\xe9"[..], b"\x95\x5c"] {
        let line = [b"name = '", text, b"'\n"].concat();
        let file = [&line[..], b"size = 1\n"].concat();
        let shown = String::from_utf8_lossy(&line);
        let fixed = |lines, replacement: &str| splice(&file, &file, lines, replacement).ok();
        assert_eq!(fixed((1, 2), &format!("{shown}size = 2")), Some([&line[..], b"size = 2\n"].concat()));
        assert_eq!(fixed((1, 1), &shown.replace("name", "title")), None);
        assert_eq!(fixed((1, 1), "name = 'caf'"), None);
        assert_eq!(fixed((2, 2), "size = 'é'"), None);
    }
}

#[test]
fn a_fix_that_would_damage_a_file_says_so_and_writes_nothing() {
    let world = World::new(&[]);
    let latin = b"name = 'caf\xe9'\n";
    world.write("menu.py", latin);
    world.commit("Menu", &[]);
    world.configure("guard.applyFix = 'allow'");
    let fix = json!({ "path": "menu.py", "start_line": 1, "replacement": "title = 'caf\u{fffd}'" });
    world.import(CHANGE, &[with(stale_total(), fix)]);
    Terminal::open(&world, &["open"]).wait_for("P1 bug").press("]F").wait_for("not in UTF-8");
    assert_eq!(std::fs::read(world.repo.join("menu.py")).unwrap(), latin);
}
