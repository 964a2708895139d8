//! Every form of target, and one space per change.

use serde_json::json;

use crate::support::github::{GitHub, PULL};
use crate::support::*;

#[test]
fn every_name_for_a_branch_gives_one_space_that_outlives_a_rebase() {
    let mut world = World::cart();
    let first = world.run(&["review", "--json"]).json();
    for target in ["topic", "main..topic", "main...topic", "main..HEAD", "main.."] {
        assert_eq!(world.review(target)["space"], first["space"], "{target}");
    }
    world.git(&["switch", "--quiet", "main"]);
    let base = world.commit("Elsewhere", &[("docs/other.md", "text\n")]);
    assert_eq!(each(&world.review("topic")["files"], "path"), json!(["cart.py"]), "the diff starts at the merge base");
    world.git(&["rebase", "--quiet", "main", "topic"]);
    world.folder = world.repo.join("docs");
    let rebased = &world.review("topic")["space"];
    assert_eq!((&rebased["id"], &rebased["round"], &rebased["base"]), (&first["space"]["id"], &json!(2), &json!(base)));
}

#[test]
fn a_commit_is_one_space_by_any_name() {
    let world = World::cart();
    let sha = world.git(&["rev-parse", "HEAD"]);
    let ids = ["HEAD", "HEAD~1..HEAD", &sha, &sha[..9]].map(|target| world.review(target)["space"]["id"].clone());
    assert!(ids.iter().all(|id| *id == ids[0]));
    assert_ne!(world.review("topic")["space"]["id"], ids[0]);
    assert_eq!(each(&world.review("HEAD~1")["files"], "status"), json!(["added", "added"]), "a root commit");
}

#[test]
fn uncommitted_work_is_snapshotted_without_touching_the_repository() {
    let world = World::cart();
    world.write(".git/info/exclude", "*.log\n");
    world.write("debug.log", "ignored\n");
    world.write("new.py", "print(1)\n");
    world.write("README.md", "# The shop\n");
    let state = || (std::fs::read(world.repo.join(".git/index")).unwrap(), world.git(&["count-objects", "-v"]));
    let before = state();
    let review = world.run(&["review", "--json"]).json();
    assert_eq!(each(&review["files"], "path"), json!(["README.md", "cart.py", "new.py"]));
    assert_eq!(state(), before);
    assert_eq!(world.run(&["review", "--json"]).json()["space"], review["space"], "the same content is the same round");
}

#[test]
fn a_later_edit_makes_the_review_stale_until_the_next_round() {
    let world = World::cart();
    let _model = model::Model::start(&world, |_| model::finish());
    let state = |command| {
        let review = world.run(&[command, "--json"]).json();
        json!([review["verdict"]["outcome"], review["space"]["stale"], review["space"]["round"]])
    };
    assert_eq!(state("review"), json!(["ship", false, 1]));
    world.write("cart.py", "raise SystemExit\n");
    assert_eq!(state("show"), json!(["hold", true, 1]));
    assert_eq!(state("review"), json!(["ship", false, 2]));
}

#[test]
fn a_pull_request_is_one_space_from_a_clone_or_from_anywhere() {
    let mut world = World::cart();
    let _github = GitHub::host(&mut world);
    let anywhere = world.review(PULL);
    assert_eq!(anywhere["space"]["head"], world.git(&["rev-parse", "topic"]));
    assert_eq!(world.review("https://github.com/Acme/Shop/pull/7/files")["space"], anywhere["space"]);

    let server = world.path("server.git").display().to_string();
    let clone = world.path("clone");
    world.git(&["clone", "--quiet", "--no-local", "--branch=main", &server, clone.to_str().unwrap()]);
    world.repo = clone.clone();
    world.folder = clone;
    world.git(&["remote", "set-url", "origin", "git@github.com:acme/shop.git"]);
    world.git(&["config", &format!("url.{server}.insteadOf"), "git@github.com:acme/shop.git"]);
    let refs = world.git(&["for-each-ref"]);
    for target in ["7", "#7"] {
        assert_eq!(world.review(target)["space"], anywhere["space"]);
    }
    assert_eq!(world.git(&["for-each-ref"]), refs);
}

#[test]
fn cohorts_by_path_say_so_and_fold_what_the_base_calls_generated() {
    let world = World::new(&[(".gitattributes", "gen/* linguist-generated\n")]);
    let attributes = "gen/* linguist-generated\napp/sneaky.txt linguist-generated\n";
    let names = ["gen/table.txt", "app/sneaky.txt", "app/notes.md", "Cargo.lock"];
    world.commit("Add", &[names.map(|name| (name, "x\n")).as_slice(), &[(".gitattributes", attributes)]].concat());
    let cohorts = &world.review(CHANGE)["cohorts"];
    assert_eq!(
        each(cohorts, "files"),
        json!([["app/sneaky.txt", "app/notes.md"], [".gitattributes"], ["Cargo.lock", "gen/table.txt"]])
    );
    assert_eq!(each(cohorts, "grouping"), json!(["paths", "paths", "paths"]));
}

#[test]
fn fail_on_sets_the_exit_status() {
    let world = World::cart();
    let status = |limit| world.run(&["review", "--fail-on", limit]).status;
    assert_eq!((status("hold"), status("block")), (1, 0));
}
