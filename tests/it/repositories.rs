//! Repositories as people really have them. Each must give the plain one's review, with its uncommitted work.

use serde_json::{Value, json};

use crate::support::*;

fn add_change(world: &World) {
    world.commit("Cache the total", &[("src/cart.py", CART_AFTER), ("src/é b.py", "def lonely():\n    pass\n")]);
    world.git(&["mv", "notes/old.txt", "notes/new.txt"]);
    world.commit("Rename", &[("notes/new.txt", &("note\n".repeat(20) + "more\n"))]);
}

const START: [(&str, &str); 3] = [("src/cart.py", CART_BEFORE), ("far/away.py", "x = 1\n"), (".gitignore", "*.log\n")];

fn plain() -> World {
    let notes = "note\n".repeat(20);
    let world = World::new(&[&START[..], &[("notes/old.txt", notes.as_str())]].concat());
    add_change(&world);
    world
}

/// Goes on in another clone or worktree of the same repository.
fn move_to(world: &mut World, command: &[&str]) {
    let from = format!("file://{}", world.repo.display());
    let to = world.path("other");
    let filled: Vec<String> =
        command.iter().map(|word| word.replace("FROM", &from).replace("TO", to.to_str().unwrap())).collect();
    world.git(&["config", "uploadpack.allowFilter", "true"]);
    world.git(&["switch", "--quiet", "main"]);
    world.git(&filled.iter().map(String::as_str).collect::<Vec<_>>());
    world.repo = to.clone();
    world.folder = to;
    world.git(&["switch", "--quiet", "topic"]);
}

/// Also audits it, since that checks it out, builds it and writes a branch.
#[track_caller]
fn assert_reviewed(world: &World) {
    world.write("src/draft.py", "print(1)\n");
    let before = world.git(&["status", "--short"]);
    let review = world.run(&["review", "--json"]).json();
    let file = |file: &Value| json!([file["path"], file["status"], file["added"], file["removed"]]);
    let expected = json!([
        ["notes/new.txt", "renamed", 1, 0],
        ["src/cart.py", "modified", 4, 1],
        ["src/draft.py", "added", 1, 0],
        ["src/é b.py", "added", 2, 0]
    ]);
    assert_eq!(review["files"].as_array().unwrap().iter().map(file).collect::<Value>(), expected);
    assert_eq!(each(&review["nodes"], "title"), json!(["Nothing calls the function `lonely`"]));

    let model = model::Model::start(world, |asked| match asked.role {
        "auditor" if asked.opening.contains("x = 1") => model::work(&[model::edit("far/away.py", "1", "2")], "Two"),
        "arbiter" => model::work(&[("rule_on_patch", json!({ "ruling": "authorize", "reason": "Right." }))], ""),
        _ => model::finish(),
    });
    world.configure(&format!("[commands]\nbuild = 'grep 2 far/away.py'\n{}", model.settings()));
    let audit = world.run(&["audit", "--fix", "--yes", "--json"]).json_with(1);
    let branch = audit["branch"].as_str().unwrap_or_else(|| panic!("{audit:#}"));
    assert_eq!(world.git(&["rev-parse", &format!("{branch}^{{tree}}")]), audit["recorded_tree"], "{audit:#}");
    assert_eq!(
        (world.git(&["show", &format!("{branch}:far/away.py")]), audit["reasons"].as_array().unwrap().len()),
        ("x = 2".to_owned(), 1)
    );
    assert_eq!(world.git(&["status", "--short"]), before);
}

#[test]
fn shallow_partial_and_sparse_clones_and_linked_worktrees() {
    for command in [
        &["clone", "--quiet", "--depth=3", "--no-single-branch", "FROM", "TO"][..],
        &["clone", "--quiet", "--filter=blob:none", "FROM", "TO"],
        &["clone", "--quiet", "--filter=tree:0", "FROM", "TO"],
        &["clone", "--quiet", "--origin=fork", "--shared", ".", "TO"],
        &["worktree", "add", "--quiet", "TO", "topic"],
    ] {
        let mut world = plain();
        move_to(&mut world, command);
        assert_reviewed(&world);
    }
    let mut world = plain();
    move_to(&mut world, &["clone", "--quiet", "--filter=blob:none", "--sparse", "FROM", "TO"]);
    world.git(&["sparse-checkout", "set", "--sparse-index", "src"]);
    assert_reviewed(&world);
}

#[test]
fn what_a_partial_clone_lacks_is_fetched_in_a_few_requests() {
    let files = |text: &str, numbers: std::ops::Range<u32>| -> Vec<(String, String)> {
        let pair =
            |number| ["py", "md"].map(|end| (format!("far/{number}.{end}"), format!("{text}_{end} = {number}\n")));
        numbers.flat_map(pair).collect()
    };
    let [old, new] = [files("old", 0..40), files("new", 0..20)];
    let [old, new] = [&old, &new].map(|files| files.iter().map(|(path, text)| (&**path, &**text)).collect::<Vec<_>>());
    let mut world = World::new(&old);
    world.commit("Change", &[&new[..], &[("lonely.py", "def lonely():\n    pass\n")]].concat());
    move_to(&mut world, &["clone", "--quiet", "--filter=blob:none", "--sparse", "FROM", "TO"]);
    let packs = || {
        std::fs::read_dir(world.repo.join(".git/objects/pack"))
            .unwrap()
            .flatten()
            .filter(|file| file.path().extension().is_some_and(|end| end == "pack"))
            .count()
    };
    let before = packs();
    assert_eq!(each(&world.review("HEAD")["nodes"], "title"), json!(["Nothing calls the function `lonely`"]));
    assert_eq!(packs() - before, 3, "the change, the graph's files and the rest");
}

#[test]
fn a_clone_too_shallow_to_compare_says_how_to_deepen_it() {
    let mut world = plain();
    move_to(&mut world, &["clone", "--quiet", "--depth=1", "--no-single-branch", "FROM", "TO"]);
    world.run(&["review"]).fails_with(&["no common ancestor", "--unshallow"]);
}

#[test]
fn a_split_index_a_detached_head_any_default_branch_and_a_subfolder() {
    for command in [
        &["update-index", "--split-index"][..],
        &["switch", "--quiet", "--detach"],
        &["branch", "--move", "main", "stable"],
    ] {
        let mut world = plain();
        world.git(command);
        world.folder = world.repo.join("src");
        assert_reviewed(&world);
    }
}

#[test]
fn a_sha_256_repository() {
    let mut world = World::new(&[]);
    (world.repo, world.folder) = (world.path("wide"), world.path("wide"));
    std::fs::create_dir(&world.repo).unwrap();
    world.git(&["init", "--quiet", "--initial-branch=main", "--object-format=sha256"]);
    world.commit("Start", &[&START[..], &[("notes/old.txt", "note\n".repeat(20).as_str())]].concat());
    world.git(&["switch", "--quiet", "--create", "topic"]);
    add_change(&world);
    assert_reviewed(&world);
}

#[test]
fn a_reftable_repository_is_reviewed_or_told_how_to_convert() {
    let world = plain();
    // Git before 2.46 cannot make one.
    if world.program("git", &world.repo, &["refs", "migrate", "--ref-format=reftable"]).status().unwrap().success() {
        let run = world.run(&["review"]);
        assert!(run.stdout.contains("lonely") || run.stderr.contains("git refs migrate"), "{run:#?}");
    }
}

#[test]
fn no_setting_of_the_users_changes_the_result() {
    let world = plain();
    let settings = "[color]\nui = always\n[core]\nabbrev = 4\nquotePath = true\nautocrlf = input\npager = false\nuntrackedCache = true\n\
        [diff]\nnoprefix = true\nexternal = false\nrenames = copies\ncontext = 0\nalgorithm = patience\nrelative = true\nrenameLimit = 1\nsuppressBlankEmpty = true\n\
        [grep]\nlineNumber = true\npatternType = perl\ncolumn = true\n[log]\nshowSignature = true\n[status]\nshowUntrackedFiles = no\n\
        [apply]\nwhitespace = error\n[commit]\ngpgSign = true\n[branch]\nautoSetupMerge = always\n[submodule]\nrecurse = true\n[feature]\nmanyFiles = true\n\
        [safe]\nbareRepository = explicit\n[i18n]\nlogOutputEncoding = utf-16\n[clean]\nrequireForce = true\n[user]\nuseConfigOnly = true\n";
    write(&world.path("user/.gitconfig"), settings);
    assert_reviewed(&world);
}

#[test]
fn submodules_and_filtered_files_such_as_lfs_are_not_changes() {
    let world = World::new(&[&START[..], &[("notes/old.txt", "note\n".repeat(20).as_str())]].concat());
    let library = World::cart();
    world.git(&["switch", "--quiet", "main"]);
    world.git(&["submodule", "--quiet", "add", library.repo.to_str().unwrap(), "library"]);
    // What LFS does: the file on disk is not what git stores.
    write(
        &world.path("user/.gitconfig"),
        "[filter \"lfs\"]\nclean = tr a-z A-Z\nsmudge = tr A-Z a-z\nrequired = true\n",
    );
    world.commit("Large files", &[(".gitattributes", "*.dat filter=lfs\n"), ("model.dat", "weights\n")]);
    world.git(&["switch", "--quiet", "--force-create", "topic"]);
    add_change(&world);
    world.write("model.dat", "weights\n");
    world.write("library/dirty.txt", "");
    assert_reviewed(&world);
}
