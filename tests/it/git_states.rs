//! Odd states of a repository, and the host and repository that git and gh would use.

use serde_json::{Value, json};

use crate::support::github::{GitHub, PULL};
use crate::support::*;

fn current(world: &World) -> Value {
    world.run(&["review", "--json"]).json()
}

fn paths(world: &World) -> Value {
    each(&current(world)["files"], "path")
}

/// The usual change, after `main` has moved on with `files`.
fn behind_main(files: &[(&str, &str)]) -> World {
    let world = World::cart();
    world.git(&["switch", "--quiet", "main"]);
    world.commit("Elsewhere", files);
    world.git(&["switch", "--quiet", "topic"]);
    world
}

#[test]
fn an_uncommitted_merge_of_main_shows_only_the_branchs_own_change() {
    let world = behind_main(&[("theirs.txt", "text\n")]);
    world.git(&["merge", "--quiet", "--no-commit", "main"]);
    assert_eq!(paths(&world), json!(["cart.py"]));
    world.write("theirs.txt", "edited while merging\n");
    assert_eq!(paths(&world), json!(["cart.py", "theirs.txt"]));
}

#[test]
fn a_stopped_rebase_or_cherry_pick_is_the_branchs_review_with_its_conflict() {
    for command in ["rebase", "cherry-pick"] {
        let world = behind_main(&[("cart.py", "class Basket:\n    pass\n")]);
        let before = current(&world);
        assert!(!world.program("git", &world.repo, &[command, "main"]).output().unwrap().status.success());
        let stopped = current(&world);
        assert_eq!(stopped["space"]["id"], before["space"]["id"], "{command}");
        assert_eq!(each(&stopped["files"], "path"), json!(["cart.py"]));
        assert_eq!(find(&stopped["nodes"], "rule", "conflict-marker")["path"], "cart.py");
    }
}

#[test]
fn a_repository_with_no_commit_in_an_untracked_folder_does_not_stop_the_review() {
    let world = World::cart();
    world.git(&["init", "--quiet", "tools/[new]"]);
    world.write("tools/[new]/inner.txt", "its own\n");
    world.write("tools/mine.txt", "mine\n");
    assert_eq!(paths(&world), json!(["cart.py", "tools/mine.txt"]));
}

#[test]
fn the_first_files_of_a_new_repository_are_reviewed() {
    let mut world = World::new(&[]);
    world.git(&["init", "--quiet", "../new"]);
    world.folder = world.path("new");
    world.run(&["review"]).fails_with(&["nothing to review"]);
    write(&world.path("new/first.py"), "print(1)\n");
    assert_eq!(paths(&world), json!(["first.py"]));
    write(&world.path("new/second.py"), "print(2)\n");
    assert_eq!(paths(&world), json!(["first.py", "second.py"]));
}

#[test]
fn git_dir_and_git_work_tree_say_where_the_repository_is() {
    let mut world = World::cart();
    world.write("new.txt", "text\n");
    std::fs::rename(world.repo.join(".git"), world.path("apart.git")).unwrap();
    world.set("GIT_DIR", "../apart.git");
    assert_eq!(paths(&world), json!(["cart.py", "new.txt"]));
    world.folder = world.path("");
    world.set("GIT_DIR", "apart.git");
    world.set("GIT_WORK_TREE", "shop");
    assert_eq!(paths(&world), json!(["cart.py", "new.txt"]));
}

/// A clone that already has the pull request's commits, so that nothing is fetched from `origin`.
fn clone_from(origin: &str) -> (World, GitHub) {
    let mut world = World::cart();
    let github = GitHub::host(&mut world);
    world.folder = world.repo.clone();
    world.git(&["config", "remote.origin.url", origin]);
    (world, github)
}

#[track_caller]
fn assert_means(world: &World, target: &str, host: &str) {
    let by_url = world.review(&format!("https://{host}/acme/shop/pull/7"));
    assert_eq!(world.review(target)["space"]["id"], by_url["space"]["id"]);
}

#[test]
fn a_short_name_goes_to_the_clones_own_host() {
    let (world, _github) = clone_from("https://git.corp.test/acme/shop.git");
    assert_means(&world, PULL, "git.corp.test");
}

#[test]
fn instead_of_is_applied_to_a_remotes_url() {
    let (world, _github) = clone_from("hub:acme/shop");
    world.git(&["config", "url.https://github.com/.insteadOf", "hub:"]);
    assert_means(&world, "7", "github.com");
}

#[test]
fn an_ssh_alias_is_the_host_that_ssh_says() {
    let (world, _github) = clone_from("git@github-work:acme/shop.git");
    write(&world.path("ssh"), "[ \"$*\" = '-G github-work' ] && echo 'hostname github.com'\n");
    world.git(&["config", "core.sshCommand", &format!("sh '{}'", world.path("ssh").display())]);
    assert_means(&world, "7", "github.com");
}

#[test]
fn the_default_that_gh_has_stored_wins_over_upstream() {
    let (world, _github) = clone_from("https://github.com/acme/shop.git");
    world.git(&["config", "remote.upstream.url", "https://github.com/other/shop.git"]);
    world.git(&["config", "remote.origin.gh-resolved", "base"]);
    assert_means(&world, "7", "github.com");
    world.git(&["config", "remote.origin.url", "https://github.com/me/fork.git"]);
    world.git(&["config", "remote.origin.gh-resolved", "acme/shop"]);
    assert_means(&world, "7", "github.com");
}
