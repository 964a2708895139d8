//! Jujutsu repositories, with the real `jj`.

use serde_json::{Value, json};

use crate::support::pty::Terminal;
use crate::support::*;

fn jj(world: &World, commands: &str) -> String {
    let mut printed = String::new();
    for command in commands.split("; ") {
        let arguments: Vec<&str> = command.split(' ').collect();
        printed = Run::of(world.program("jj", &world.repo, &arguments).output().unwrap()).ok().stdout;
    }
    printed
}

/// `main`, and on it the usual change in the working copy, which `jj` has not recorded yet.
fn workspace(colocation: &str) -> World {
    let mut world = World::new(&[]);
    world.set("JJ_USER", "Test");
    world.set("JJ_EMAIL", "test@example.invalid");
    std::fs::remove_dir_all(world.repo.join(".git")).unwrap();
    world.write("cart.py", CART_BEFORE);
    world.write(".gitignore", "*.log\n");
    jj(&world, &format!("git init {colocation}; commit -m Start; bookmark create main -r @-"));
    world.write("cart.py", CART_AFTER);
    world.write("build.log", "ignored\n");
    world
}

fn both() -> [World; 2] {
    ["--colocate", "--no-colocate"].map(workspace)
}

fn current(world: &World) -> Value {
    world.run(&["review", "--json"]).json()
}

fn paths(review: &Value) -> Value {
    each(&review["files"], "path")
}

#[test]
#[ignore = "needs jj"]
fn the_working_copy_is_reviewed_without_an_operation_and_its_stack_keeps_the_space() {
    for world in both() {
        let operations = || jj(&world, "op log --ignore-working-copy --no-graph -T id");
        let before = operations();
        let first = current(&world);
        assert_eq!(json!([paths(&first), operations()]), json!([["cart.py"], before]));
        jj(&world, "status");
        assert_eq!(current(&world)["space"]["round"], 1, "the same files are the same round");

        jj(&world, "commit -m Cache");
        world.write("lib/new.py", "one = 1\n");
        jj(&world, "squash");
        world.write("more.py", "two = 2\n");
        let later = current(&world);
        assert_eq!(json!([later["space"]["id"], later["space"]["title"]]), json!([first["space"]["id"], "Cache"]));
        assert_eq!(paths(&later), json!(["cart.py", "lib/new.py", "more.py"]));
        assert_eq!(paths(&world.run(&["review", "--uncommitted", "--json"]).json()), json!(["more.py"]));

        jj(&world, "new main");
        world.write("other.py", "three = 3\n");
        assert_ne!(current(&world)["space"]["id"], first["space"]["id"]);
    }
}

#[test]
#[ignore = "needs jj"]
fn a_review_follows_its_change_id_through_a_rewrite_and_a_rebase() {
    for world in both() {
        let id = world.import("@", &[stale_total()])["space"]["id"].take();
        let change = jj(&world, "log --no-graph -r @ -T change_id.short()");
        world.write("cart.py", format!("# A cart\n{CART_AFTER}"));
        jj(&world, "describe -m Cache; new main");
        world.write("other.py", "one = 1\n");
        jj(&world, &format!("describe -m Other; bookmark set main -r @; rebase -r {change} -d main; new main"));
        let commit = jj(&world, &format!("log --no-graph -r {change} -T commit_id"));
        for target in [change.as_str(), &commit, "description(glob:'Cache*')"] {
            let review = world.review(target);
            let seen = json!([review["space"]["id"], paths(&review), review["nodes"][0]["start_line"]]);
            assert_eq!(seen, json!([id, ["cart.py"], 8]), "{target}");
        }
    }
}

#[test]
#[ignore = "needs jj"]
fn revsets_bookmarks_and_patches_are_targets_and_what_is_not_one_diff_is_refused() {
    for world in both() {
        jj(&world, "commit -m One");
        world.write("two.py", "two = 2\n");
        jj(&world, "commit -m Two; bookmark create topic -r @-");
        world.write("three.py", "three = 3\n");
        assert_eq!(paths(&world.review("@-")), json!(["two.py"]));
        assert_eq!(paths(&world.review("topic")), json!(["cart.py", "two.py"]));
        assert_eq!(paths(&world.review("@-::@")), json!(["three.py", "two.py"]));
        assert_eq!(world.review("main..@")["space"]["id"], current(&world)["space"]["id"]);
        assert_eq!(paths(&world.review("root()..@--")), json!([".gitignore", "cart.py"]));
        write(&world.path("three.diff"), jj(&world, "diff --git"));
        assert_eq!(paths(&world.review("../three.diff")), json!(["three.py"]));
        world.run(&["review", "@ | @--"]).fails_with(&["is not one diff"]);
        world.run(&["review", "none()"]).fails_with(&["holds no change"]);
        world.run(&["review", "missing"]).fails_with(&["jj cannot resolve `missing`"]);
    }
}

#[test]
#[ignore = "needs jj"]
fn a_second_workspace_is_reviewed_live_and_a_conflict_is_found() {
    let mut world = workspace("--no-colocate");
    jj(&world, "commit -m Cache; workspace add ../second");
    world.repo = world.path("second");
    world.folder = world.path("second");
    let mut terminal = Terminal::open(&world, &["open"]);
    terminal.wait_for("checks ✓");
    world.write("lib/new.py", "fresh = 1\n");
    terminal.wait_for("fresh = 1").press("q").exit_status();

    jj(&world, "new main");
    world.write("cart.py", CART_BEFORE.replace("return sum", "return max"));
    jj(&world, "describe -m Max; new @ description(glob:'Cache*')");
    assert!(each(&current(&world)["nodes"], "title").to_string().to_lowercase().contains("conflict"));
    jj(&world, "commit -m Merge");
    world.run(&["review", "@-"]).fails_with(&["conflict", "jj resolve"]);
}

#[test]
#[ignore = "needs jj"]
fn in_a_colocated_repository_gits_names_and_commands_still_count() {
    let world = workspace("--colocate");
    jj(&world, "status");
    world.git(&["switch", "--create", "topic"]);
    world.commit("Cache", &[]);
    assert_eq!(paths(&world.review("HEAD~1..HEAD")), json!(["cart.py"]));
    assert_eq!(current(&world)["space"]["label"], "main..topic");
}

#[test]
fn a_committed_jj_folder_is_not_taken_for_a_workspace() {
    let mut world = World::cart();
    world.commit("Plant one", &[("lib/.jj/repo/store/git_target", "nowhere")]);
    world.folder = world.repo.join("lib");
    assert_eq!(current(&world)["space"]["label"], "main..topic");
}

#[test]
#[ignore = "needs jj"]
fn a_sparse_workspace_deletes_only_what_it_had_on_disk() {
    for world in both() {
        for path in ["lib/gone.py", "library/absent.py"] {
            world.write(path, "one = 1\n");
        }
        jj(&world, "commit -m More; sparse set --clear --add lib --add .gitignore");
        std::fs::remove_file(world.repo.join("lib/gone.py")).unwrap();
        assert_eq!(paths(&world.run(&["review", "@", "--json"]).json()), json!(["lib/gone.py"]));

        jj(&world, "sparse reset");
        world.write("library/absent.py", "two = 2\n");
        assert_eq!(paths(&world.run(&["review", "@", "--json"]).json()), json!(["lib/gone.py", "library/absent.py"]));
    }
}
