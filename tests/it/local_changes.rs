//! Any local change: the index, the working tree, some paths, a patch, and without a model.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::github::{GitHub, PULL};
use crate::support::model::{self, Model};
use crate::support::pty::Terminal;
use crate::support::*;

fn review(world: &World, arguments: &[&str]) -> Value {
    world.run(&[&["review", "--json"], arguments].concat()).json()
}

fn paths(review: &Value) -> Value {
    each(&review["files"], "path")
}

fn piped(world: &World, arguments: &[&str], input: &[u8]) -> Run {
    let mut child = world.command(arguments).stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    Run::of(child.wait_with_output().unwrap())
}

fn note() -> Value {
    json!({ "kind": "bug", "priority": "P1", "confidence": 0.9, "title": "A note" })
}

#[test]
fn staged_is_the_index_and_uncommitted_the_working_tree() {
    let world = World::cart();
    world.run(&["review", "--staged"]).fails_with(&["nothing to review in staged on topic"]);
    world.write("staged.py", "one = 1\n");
    world.git(&["add", "staged.py"]);
    world.write("staged.py", "one = 1\ntwo = 2\n");
    world.write("untracked.py", "three = 3\n");
    let index = std::fs::read(world.repo.join(".git/index")).unwrap();
    let staged = review(&world, &["--staged"]);
    assert_eq!(json!([paths(&staged), staged["files"][0]["added"]]), json!([["staged.py"], 1]));
    let uncommitted = review(&world, &["--uncommitted"]);
    assert_eq!(
        json!([paths(&uncommitted), uncommitted["files"][0]["added"]]),
        json!([["staged.py", "untracked.py"], 2])
    );
    assert_ne!(staged["space"]["id"], uncommitted["space"]["id"]);
    assert_eq!(std::fs::read(world.repo.join(".git/index")).unwrap(), index);
}

#[cfg(unix)]
#[test]
fn a_pre_commit_hook_reviews_what_commit_all_is_about_to_commit() {
    let world = World::cart();
    let hook = world.repo.join(".git/hooks/pre-commit");
    write(&hook, format!("#!/bin/sh\n'{}' review --staged --fail-on block\n", env!("CARGO_BIN_EXE_quorate")));
    std::fs::set_permissions(&hook, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    world.write("cart.py", format!("{CART_AFTER}TOKEN = \"{}\"\n", planted_token()));
    let commit = Run::of(world.program("git", &world.repo, &["commit", "-am", "Leak"]).output().unwrap());
    assert!(commit.status != 0 && commit.stderr.contains("BLOCK"), "{commit:?}");
}

#[test]
fn uncommitted_work_starts_afresh_only_once_all_of_it_is_committed() {
    let world = World::cart();
    world.write("one.py", "one = 1\n");
    world.write("two.py", "two = 2\n");
    world.import("--uncommitted", &[note()]);
    world.git(&["add", "one.py"]);
    world.git(&["commit", "-m", "One"]);
    world.git(&["switch", "-c", "other"]);
    assert_eq!(each(&review(&world, &["--uncommitted"])["nodes"], "title"), json!(["A note"]));
    world.commit("Two", &[]);
    world.write("three.py", "three = 3\n");
    assert_eq!(review(&world, &["--uncommitted"])["nodes"], json!([]));
}

#[test]
fn an_open_comment_keeps_uncommitted_work_in_its_space_through_a_commit() {
    let world = World::cart();
    world.write("one.py", "one = 1\n");
    let mut terminal = Terminal::open(&world, &["open", "--uncommitted"]);
    terminal.wait_for("checks ✓").press("MName it\r").wait_for("Saved").press("q").exit_status();
    world.commit("One", &[]);
    world.write("two.py", "two = 2\n");
    assert_eq!(each(&review(&world, &["--uncommitted"])["nodes"], "body"), json!(["Name it"]));
}

#[test]
fn a_part_says_so_in_every_form_and_counts_for_nothing_in_the_whole() {
    let mut world = World::cart();
    world.commit("More", &[("lib/a.py", "a = 1\n"), ("lib/b.py", "b = 2\n")]);
    let _model = Model::start(&world, |_| model::finish());
    let part = review(&world, &[CHANGE, "--", "lib"]);
    assert_eq!(paths(&part), json!(["lib/a.py", "lib/b.py"]));
    assert_eq!(json!([part["verdict"]["outcome"], part["space"]["paths"]]), json!(["ship", ["lib"]]));
    assert_eq!(part["verdict"]["reasons"][0], "only a part of the change was reviewed: lib");
    for format in ["text", "md", "prompt"] {
        let printed = world.run(&["show", CHANGE, "--format", format, "--", "lib"]).ok().stdout;
        assert!(printed.to_lowercase().contains("ship, for a part"), "{printed}");
    }
    world.run(&["show", CHANGE]).fails_with(&["has not been reviewed"]);
    assert_eq!(review(&world, &[CHANGE, "--no-model"])["verdict"]["outcome"], "hold");

    world.folder = world.repo.join("lib");
    assert_eq!(review(&world, &[CHANGE, "--", "."])["space"]["id"], part["space"]["id"]);
    assert_eq!(paths(&review(&world, &["--", "../cart.py", "*.py", ":!a.py"])), json!(["cart.py", "lib/b.py"]));
    world.run(&["review", "--", "../../elsewhere"]).fails_with(&["outside the repository"]);
    world.run(&["review", "--", "typo.py"]).fails_with(&["nothing to review", "lib/typo.py"]);
}

#[test]
fn a_part_is_checked_against_the_real_code_and_the_bases_settings() {
    let world = World::new(&[("a.py", "def old():\n    return 1\n"), ("b.py", "from a import old\n\nold()\n")]);
    let renamed = [("a.py", "def new():\n    return 1\n"), ("b.py", "from a import new\n\nnew()\n")];
    world.commit("Rename", &[renamed[0], renamed[1], (".quorate.toml", "level = 'light'\n")]);
    let part = review(&world, &[CHANGE, "--", "a.py"]);
    assert_eq!(json!([part["nodes"], part["space"]["level"]]), json!([[], "balanced"]));
}

#[test]
fn a_part_of_a_pull_request_is_never_published() {
    let mut world = World::cart();
    world.commit("More", &[("other.py", "a = 1\n")]);
    let _github = GitHub::host(&mut world);
    assert_eq!(paths(&review(&world, &[PULL, "--", "other.py"])), json!(["other.py"]));
    assert_eq!(world.run(&["publish", PULL, "--yes", "--", "other.py"]).status, 2);
    world.run(&["show", PULL]).fails_with(&["has not been reviewed"]);
}

/// On `main`, with the patches of `topic` at hand.
fn with_a_patch() -> World {
    let world = World::cart();
    world.commit("Add a café", &[("lib/new.py", "name = 'café'\n")]);
    world.git(&["switch", "main"]);
    world
}

#[test]
fn a_patch_gives_the_same_files_however_it_was_made_or_saved() {
    let world = with_a_patch();
    let made = |arguments: &[&str]| world.git(&[arguments, &[CHANGE]].concat()) + "\n";
    let plain = made(&["diff"]);
    let is_gits_own = |line: &&str| ["diff ", "index ", "new file"].iter().any(|start| line.starts_with(start));
    let traditional = |patch: &str| patch.split_inclusive('\n').filter(|line| !is_gits_own(line)).collect::<String>();
    let encoded = base64::Engine::encode(&base64::prelude::BASE64_STANDARD, format!("Why.\n---\n{plain}"));
    let forms = [
        ("no prefix", made(&["diff", "--no-prefix"])),
        ("mails", made(&["format-patch", "--stdout"])),
        ("mails in CRLF", made(&["format-patch", "--stdout"]).replace('\n', "\r\n")),
        (
            "base64",
            format!("From: A <a@example.invalid>\nSubject: Cache\nContent-Transfer-Encoding: base64\n\n{encoded}\n"),
        ),
        ("CRLF", plain.replace('\n', "\r\n")),
        ("byte-order mark", format!("\u{feff}{plain}")),
        ("no last newline", plain.trim_end().to_owned()),
        ("traditional", traditional(&plain)),
        ("traditional, no prefix", traditional(&made(&["diff", "--no-prefix"]))),
    ];
    let expected = review(&world, &[CHANGE])["files"].take();
    for (name, patch) in forms {
        assert_eq!(piped(&world, &["review", "-", "--json"], patch.as_bytes()).json()["files"], expected, "{name}");
    }
    assert_eq!(world.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_patch_of_only_new_files_keeps_their_folder_without_a_prefix() {
    let world = with_a_patch();
    let patch = world.git(&["diff", "--no-prefix", "topic~1..topic"]);
    assert_eq!(paths(&piped(&world, &["review", "-", "--json"], patch.as_bytes()).json()), json!(["lib/new.py"]));
}

#[test]
fn a_patch_file_keeps_its_review_when_it_is_written_again_or_applied() {
    let world = with_a_patch();
    write(&world.path("fix.patch"), world.git(&["format-patch", "--stdout", "main..topic~1"]));
    assert_eq!(world.import("../fix.patch", &[note()])["space"]["title"], "Cache the total");
    write(&world.path("fix.patch"), world.git(&["diff", CHANGE]));
    world.git(&["switch", "topic"]);
    let again = review(&world, &["../fix.patch"]);
    assert_eq!(json!([paths(&again), each(&again["nodes"], "title")]), json!([["cart.py", "lib/new.py"], ["A note"]]));
    assert!(again["space"]["label"].as_str().unwrap().ends_with("not on HEAD"));
}

#[test]
fn a_patch_that_is_not_whole_or_does_not_apply_is_refused() {
    let world = with_a_patch();
    let plain = world.git(&["diff", CHANGE]);
    let refused = |patch: &str, words| _ = piped(&world, &["review", "-"], patch.as_bytes()).fails_with(&[words]);
    refused("", "holds no unified diff");
    refused(&format!("{plain}\nOnly in new: secret.py\n"), "does not hold all of its change");
    refused(&plain.replace("def total", "def sum"), "cart.py");
    refused(&plain.replace("lib/new.py", "../new.py"), "cannot apply the patch");
    world.run(&["review", "missing.diff"]).fails_with(&["there is no patch missing.diff"]);
    world.git(&["branch", "named.diff", "topic"]);
    assert_eq!(review(&world, &["named.diff"])["space"]["label"], "main..named.diff");
}

#[cfg(unix)]
#[test]
fn a_piped_patch_opens_on_the_screen_and_takes_keys() {
    let world = with_a_patch();
    let command = format!("git diff {CHANGE} | '{}' open -", env!("CARGO_BIN_EXE_quorate"));
    let mut terminal = Terminal::start(&world, "sh", &["-c", &command], (110, 34));
    assert_eq!(terminal.wait_for("piped patch").wait_for("checks ✓").press("q").exit_status(), 0);
}

#[test]
fn no_model_asks_none_and_holds_even_where_coverage_is_not_gated() {
    let world = World::cart();
    let model = Model::start(&world, |_| model::finish());
    world.configure(&format!("gates.coverage = false\n{}", model.settings()));
    let verdict = review(&world, &["--no-model"])["verdict"].take();
    assert_eq!(verdict["outcome"], "hold");
    assert!(verdict["reasons"].to_string().contains("no model has reviewed this version"), "{verdict}");
    assert!(model.asked().is_empty());
    assert_eq!(review(&world, &[])["verdict"]["outcome"], "ship");
    assert_eq!(review(&world, &["--no-model"])["verdict"]["outcome"], "ship", "what the seats have read stays read");
}

fn move_folder(world: &mut World) {
    std::fs::rename(&world.repo, world.path("moved")).unwrap();
    world.repo = world.path("moved");
    world.folder = world.path("moved");
}

#[test]
fn a_review_from_the_first_release_is_found_in_a_clone_that_was_moved_before() {
    for has_a_remote in [false, true] {
        let mut world = World::cart();
        if has_a_remote {
            world.git(&["remote", "add", "origin", "https://github.com/acme/shop"]);
        }
        world.write("README.md", "# The shop\n");
        write(&world.path("note.jsonl"), note().to_string());
        world.run(&["import", "../note.jsonl"]).ok();
        // That release kept no list.
        std::fs::remove_file(world.path("home/local-reviews.json")).unwrap();
        move_folder(&mut world);
        world.git(&["commit", "-am", "Name it"]);
        assert_eq!(each(&review(&world, &[])["nodes"], "title"), json!(["A note"]), "{has_a_remote}");
    }
}

#[test]
fn an_audit_follows_its_folder() {
    for is_listed in [true, false] {
        let mut world = World::cart();
        let id = world.import("audit:.", &[with(note(), json!({ "path": "cart.py" }))])["space"]["id"].take();
        if !is_listed {
            std::fs::remove_file(world.path("home/local-reviews.json")).unwrap();
        }
        move_folder(&mut world);
        assert_eq!(world.show("audit:.")["space"]["id"], id, "{is_listed}");
    }
}

#[test]
fn a_verification_follows_its_folder_but_not_a_copy_or_the_old_path() {
    let mut world = World::new(&[("a.txt", "a\n"), ("b.txt", "b\n"), ("c.txt", "c\n")]);
    let id = world.import("verify:.", &[with(note(), json!({ "path": "a.txt" }))])["space"]["id"].take();
    world.git(&["clone", "--quiet", ".", "../copy"]);
    world.run(&["show", "verify:../copy"]).fails_with(&["has not been reviewed"]);
    move_folder(&mut world);
    world.write("c.txt", "edited\n");
    assert_eq!(world.import("verify:.", &[])["space"]["id"], id);
    write(&world.path("shop/other.txt"), "other\n");
    world.run(&["show", "verify:../shop"]).fails_with(&["has not been reviewed"]);
}
