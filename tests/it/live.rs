//! A screen that follows the working tree, and the way to a coding agent and back.

use std::process::Child;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::mcp::Client;
use crate::support::model::{self, Model};
use crate::support::pty::{ESCAPE, Terminal};
use crate::support::*;

fn open(world: &World, arguments: &[&str]) -> Terminal {
    let mut terminal =
        Terminal::start(world, env!("CARGO_BIN_EXE_quorate"), &[&["open"], arguments].concat(), (150, 44));
    terminal.wait_for("checks ✓");
    terminal
}

fn stored(world: &World) -> Value {
    world.run(&["show", "--json"]).json()
}

/// The stored review, once it is of the files as they are now.
fn followed(world: &World) -> Value {
    let mut review = Value::Null;
    eventually(
        || "a review that is not stale".to_owned(),
        || {
            review = stored(world);
            review["space"]["stale"] == false
        },
    );
    review
}

fn wait_for_the_run(world: &World) {
    eventually(|| "the end of the run".to_owned(), || stored(world)["space"]["status"] == "awaiting_approval");
}

/// Saves as editors do, so that no screen sees the file half written.
fn save(world: &World, path: &str, content: impl AsRef<[u8]>) {
    write(&world.path("saving"), content);
    std::fs::rename(world.path("saving"), world.repo.join(path)).unwrap();
}

fn go_to(terminal: &mut Terminal, text: &str) {
    terminal.press(&format!("/{text}\r")).wait_for_row("›", text);
}

fn wait(world: &World) -> Child {
    world.command(&["wait", "--timeout", "120"]).spawn().unwrap()
}

fn printed(waiting: Child) -> String {
    Run::of(waiting.wait_with_output().unwrap()).ok().stdout
}

#[test]
fn an_agents_work_goes_there_and_back_until_it_ships() {
    let world = World::new(&[("cart.py", CART_BEFORE)]);
    let is_fixed = |asked: &model::Asked| asked.opening.matches("self.cached = None").count() > 1;
    let model = Model::start(&world, move |asked| match (asked.role, asked.turn) {
        ("engineer", 0) if !is_fixed(asked) => model::file(stale_total()),
        _ => model::finish(),
    });
    world.write("cart.py", CART_AFTER);
    let waiting = wait(&world);

    let mut terminal = open(&world, &["--level", "light"]);
    terminal.wait_for("engineer ✓").wait_for("HOLD").press("]c").wait_for("Confirmed");
    go_to(&mut terminal, "return self.cached");
    terminal.press("mRound it to cents\r").wait_for("Saved").press("j").wait_for("hand over to the agent");
    terminal.press("H").wait_for("Handed over 1 comment and 1 finding");
    let feedback = printed(waiting);
    let nodes = stored(&world)["nodes"].take();
    let comment = find(&nodes, "reviewer", "person");
    let finding = find(&nodes, "reviewer", "engineer");
    for text in ["Round it to cents", "survives a quantity change", "cart.py:12", comment["id"].as_str().unwrap()] {
        assert!(feedback.contains(text), "{text} in {feedback}");
    }
    assert_eq!(world.run(&["show", "--format", "prompt"]).ok().stdout, feedback);

    wait_for_the_run(&world);
    let requests = model.asked().len();
    let fixed = CART_AFTER.replace("= quantity\n", "= quantity\n        self.cached = None\n");
    save(&world, "cart.py", fixed.replace("return self.cached", "return round(self.cached, 2)"));
    let mut agent = Client::start(&world, "coder");
    for (node, text) in [(finding, "It is cleared now."), (comment, "Rounded to two places.")] {
        agent.call("answer_comment", "", json!({ "id": node["id"], "text": text, "addressed": true })).unwrap();
    }
    terminal.wait_for("Rounded to two places.").wait_for("coder says it is addressed");
    terminal.wait_for("   +        return round(self.cached, 2)");
    let review = followed(&world);
    assert_eq!(each(&review["nodes"], "status"), json!(["consensus_ready", "open"]), "an agent closes nothing");
    assert_eq!(json!([review["verdict"]["outcome"], model.asked().len()]), json!(["hold", requests]));

    terminal.press("gg").wait_for("changed since you looked").press("]r").wait_for("Resolved “The cached");
    terminal.press("]r").wait_for("Resolved “Round it");
    assert_eq!(stored(&world)["verdict"]["outcome"], "hold", "nobody has read the fix");
    terminal.press("R").wait_for("SHIP").press("H").wait_for("No agent waits");
    let last = printed(wait(&world));
    assert!(last.contains("is Ship") && last.contains("Nothing is left to address."), "{last}");
}

#[test]
fn the_checks_follow_an_edit_in_any_folder_but_not_an_ignored_one() {
    let world = World::cart();
    world.commit("Ignore", &[(".gitignore", "build/\n"), ("docs/old.md", "Old\n")]);
    let mut terminal = open(&world, &[]);
    let secret = format!("TOKEN = \"{}\"\n", planted_token());
    world.write("build/key.py", &secret);
    world.write("docs/old.md", "An unchanged folder\n");
    terminal.wait_for("An unchanged folder");
    world.write("new/deep/key.py", "harmless = 1\n");
    terminal.wait_for("harmless = 1");
    std::fs::rename(world.repo.join("new"), world.repo.join("renamed")).unwrap();
    terminal.wait_for("renamed/deep/key.py");
    world.write("renamed/deep/key.py", &secret);
    terminal.wait_for("BLOCK");
    assert!(!terminal.output().contains(&planted_token()));
    std::fs::remove_dir_all(world.repo.join("renamed")).unwrap();
    terminal.wait_until_gone("BLOCK");
    world.write(".gitignore", "");
    terminal.wait_for("BLOCK");
    world.write("build/key.py", "no_longer_ignored = 1\n");
    terminal.wait_for("no_longer_ignored = 1");
}

#[test]
fn staging_moves_a_screen_of_the_index() {
    let world = World::cart();
    world.write("one.py", "first = 1\n");
    world.git(&["add", "one.py"]);
    let mut terminal = open(&world, &["--staged"]);
    world.write("two.py", "second = 2\n");
    world.git(&["add", "two.py"]);
    terminal.wait_for("second = 2");
}

#[test]
fn an_edit_keeps_my_place_my_draft_and_my_marks_and_is_marked_until_i_view_it() {
    let world = World::cart();
    world.write("a.py", "untouched = 1\n");
    let mut terminal = open(&world, &[]);
    go_to(&mut terminal, "untouched");
    terminal.press(" ").wait_for("Viewed a.py");
    go_to(&mut terminal, "return self.cached");
    terminal.press(" ").wait_for("SHIP").press("mHalf a").wait_for("Half a");
    eventually(|| "a draft".to_owned(), || stored(&world)["nodes"][0]["draft"] == "Half a");

    save(&world, "cart.py", format!("import decimal\nimport math\n{CART_AFTER}"));
    terminal.wait_for("•+ import math").wait_for("• cart.py").wait_until_gone("SHIP");
    terminal.press(" thought\r").wait_for("Saved").wait_for_row("›", "return self.cached");
    let review = followed(&world);
    assert_eq!(
        json!([each(&review["nodes"], "body"), review["nodes"][0]["start_line"]]),
        json!([["Half a thought"], 14])
    );
    assert_eq!(json!([each(&review["files"], "viewed"), review["unread"]]), json!([[true, false], ["cart.py"]]));
    terminal.press(" ").wait_for("SHIP").wait_until_gone("•");
}

#[test]
fn a_comment_returns_to_its_line_when_an_edit_is_undone() {
    let world = World::cart();
    let mut terminal = open(&world, &[]);
    go_to(&mut terminal, "return self.cached");
    terminal.press("mWhy?\r").wait_for("Saved");
    save(&world, "cart.py", "pass\n");
    terminal.wait_for("its lines have changed");
    save(&world, "cart.py", CART_AFTER);
    terminal.wait_until_gone("its lines have changed");
    assert_eq!(followed(&world)["nodes"][0]["start_line"], 12);
}

#[test]
fn edits_ask_no_seat_and_share_one_round_and_one_budget() {
    let world = World::cart();
    let model = Model::start(&world, |_| model::finish());
    world.configure(&format!("level = 'light'\ngates.coverage = false\nbudget.tokens = 100\n{}", model.settings()));
    let mut terminal = open(&world, &[]);
    terminal.wait_for("SHIP");
    wait_for_the_run(&world);
    let before = stored(&world);
    let requests = model.asked().len();
    for number in 1..=3 {
        save(&world, "cart.py", format!("{CART_AFTER}edit_{number} = 1\n"));
        terminal.wait_for(&format!("edit_{number}"));
    }
    let after = followed(&world);
    assert_eq!(json!([after["space"]["round"], after["verdict"]["outcome"]]), json!([2, "hold"]));
    assert_eq!(after["usage"], before["usage"]);
    terminal.wait_for("R runs the seats").press("R").wait_for("budget of 100 tokens is spent");
    assert_eq!(model.asked().len(), requests);
}

#[test]
fn the_diff_goes_ahead_while_seats_work_and_their_run_ships_nothing_later() {
    let world = World::cart();
    let may_answer = Arc::new(AtomicBool::new(false));
    let gate = Arc::clone(&may_answer);
    let _model = Model::start(&world, move |_| {
        eventually(|| "leave to answer".to_owned(), || gate.load(Ordering::Relaxed));
        model::finish()
    });
    let mut terminal = open(&world, &["--level", "light"]);
    terminal.wait_for("reviewing");
    save(&world, "cart.py", format!("meanwhile = 1\n{CART_AFTER}"));
    terminal.wait_for("meanwhile = 1").wait_for("when the seats end");
    go_to(&mut terminal, "meanwhile");
    terminal.press("mWhy?\r").wait_for("Saved");
    may_answer.store(true, Ordering::Relaxed);
    let review = followed(&world);
    assert_eq!(json!([review["verdict"]["outcome"], review["unread"]]), json!(["hold", ["cart.py"]]));
    assert_eq!(review["nodes"][0]["start_line"], 1);
    terminal.wait_for("R runs the seats").wait_until_gone("its lines have changed");
}

#[test]
fn a_screen_says_when_the_working_tree_is_on_something_else() {
    let world = World::cart();
    let mut terminal = open(&world, &[]);
    world.git(&["switch", "main"]);
    terminal.wait_for("the working tree is now on another change");
    world.git(&["switch", "topic"]);
    terminal.wait_until_gone("Not live");
    save(&world, "cart.py", CART_BEFORE);
    terminal.wait_for("nothing is left to review");
}

#[test]
fn the_header_names_the_branch_that_the_work_was_taken_to() {
    let world = World::cart();
    save(&world, "notes.py", "kept = 1\n");
    let mut terminal = open(&world, &["--uncommitted"]);
    terminal.wait_for("uncommitted on topic");
    world.git(&["switch", "--quiet", "-c", "second-try"]);
    terminal.wait_for("uncommitted on second-try");
}

#[test]
fn a_setting_opens_without_spending_until_a_key_asks() {
    let world = World::cart();
    let model = Model::start(&world, |_| model::finish());
    world.configure(&format!("open_without_model = true\n{}", model.settings()));
    let mut terminal = open(&world, &[CHANGE]);
    terminal.wait_for("R runs the seats");
    assert!(model.asked().is_empty());
    terminal.press("R").wait_for("SHIP");
}

#[test]
fn a_review_is_handed_over_once_and_without_drafts_or_closed_findings() {
    let world = World::cart();
    let other = with(stale_total(), json!({ "title": "Prices are floats", "body": "They drift.", "start_line": 1 }));
    let nodes = world.import(CHANGE, &[stale_total(), other])["nodes"].take();
    world.rule("dismiss", find(&nodes, "title", "Prices are floats"));
    let mut terminal = open(&world, &[]);
    terminal.press("MUnfinished").wait_for("Unfinished").press(ESCAPE).wait_for("Kept as a draft");
    terminal.press("H").wait_for("without 1 draft. No agent waits");
    let feedback = printed(wait(&world));
    assert!(feedback.split_once("# Not confirmed").unwrap().1.contains("survives"), "{feedback}");
    assert!(!feedback.contains("Unfinished") && !feedback.contains("floats"), "{feedback}");
    world.run(&["wait", "--timeout", "0"]).fails_with(&["has not been handed over yet"]);
}

#[test]
fn an_answer_is_masked_and_shows_when_nothing_has_changed() {
    let world = World::cart();
    let id = world.import(CHANGE, &[stale_total()])["nodes"][0]["id"].take();
    let mut agent = Client::start(&world, "coder");
    assert!(agent.call("get_comments", "", json!({})).unwrap().contains(id.as_str().unwrap()));
    assert!(agent.call("answer_comment", "", json!({ "id": "none", "text": "Done." })).is_err());
    assert!(agent.call("answer_comment", "", json!({ "id": id, "text": " " })).is_err());
    let text = format!("Fixed with {}", planted_token());
    agent.call("answer_comment", "", json!({ "id": id, "text": text, "addressed": true })).unwrap();
    let review = stored(&world);
    assert_eq!(json!([review["answers"][0]["addressed"], review["verdict"]["outcome"]]), json!([true, "hold"]));
    assert!(!review.to_string().contains(&planted_token()));
    open(&world, &[]).wait_for("No file had changed when it said so.");
}

#[test]
fn the_screen_shows_an_agent_that_waits_and_not_one_that_was_killed() {
    let world = World::cart();
    let mut terminal = open(&world, &[]);
    let mut waiting = wait(&world);
    terminal.wait_for("an agent waits: H hands over");
    waiting.kill().unwrap();
    waiting.wait().unwrap();
    terminal.press("H").wait_for("No agent waits").wait_until_gone("an agent waits:");
    assert!(printed(wait(&world)).contains("is Hold"));
}

#[test]
fn marks_return_with_the_version_that_had_them() {
    let world = World::cart();
    let mut terminal = open(&world, &[]);
    go_to(&mut terminal, "return self.cached");
    terminal.press(" ").wait_for("SHIP");
    save(&world, "scratch.py", "passing = 1\n");
    terminal.wait_until_gone("SHIP");
    assert_eq!(followed(&world)["unread"], json!(["scratch.py"]));
    std::fs::remove_file(world.repo.join("scratch.py")).unwrap();
    terminal.wait_for("SHIP");

    save(&world, "scratch.py", "passing = 1\n");
    followed(&world);
    save(&world, "cart.py", CART_BEFORE);
    assert_eq!(each(&followed(&world)["files"], "path"), json!(["scratch.py"]));
    save(&world, "cart.py", CART_AFTER);
    assert_eq!(followed(&world)["unread"], json!(["scratch.py"]));
}

#[test]
fn the_checks_follow_calls_and_definitions_from_one_edit_to_the_next() {
    let world = World::new(&[
        ("lib.py", "def kept():\n    return 1\n\ndef gone():\n    return 2\n"),
        ("user.py", "import lib\n\ndef run():\n    return lib.kept()\n"),
    ]);
    world.write("lib.py", "def kept():\n    return 1\n");
    let _terminal = open(&world, &["--uncommitted"]);
    let is_broken_after = |path: &str, content: &str| {
        save(&world, path, content);
        let mut review = Value::Null;
        eventually(
            || "a review that is not stale".to_owned(),
            || {
                review = world.run(&["show", "--uncommitted", "--json"]).json();
                review["space"]["stale"] == false
            },
        );
        let is_open = |node: &Value| node["status"] != "resolved" && node["title"].to_string().contains("gone");
        review["nodes"].as_array().unwrap().iter().any(is_open)
    };
    assert!(!is_broken_after("user.py", "import lib\n\ndef run():\n    return lib.kept() or job.gone\n"));
    assert!(is_broken_after("user.py", "import lib\n\ndef run():\n    return lib.gone()\n"));
    assert!(is_broken_after("lib.py", "def kept():\n    one = 1\n    return one\n"));
    assert!(!is_broken_after("lib.py", "def gone():\n    return 3\n\ndef kept():\n    return 1\n"));
}

#[test]
fn an_agent_that_names_no_target_gets_the_review_of_uncommitted_work() {
    let world = World::cart();
    world.write("a.py", "one = 1\n");
    let waiting = wait(&world);
    let mut terminal = open(&world, &["--uncommitted"]);
    terminal.wait_for("an agent waits").press("MRename it\r").wait_for("Saved").press("H");
    let feedback = printed(waiting);
    assert!(feedback.contains("Rename it") && feedback.contains("`--uncommitted` as the `target`"), "{feedback}");
    world.run(&["wait", "--timeout", "0"]).fails_with(&["has not been handed over yet"]);
}

#[test]
fn an_option_after_the_paths_is_refused() {
    let run = World::cart().run(&["review", "--", "cart.py", "--fail-on", "hold"]);
    assert!(run.status == 2 && run.stderr.contains("options go before `--`"), "{run:?}");
}
