//! The built-in checks, through the binary.

use serde_json::json;

use crate::support::*;

#[test]
fn an_added_credential_blocks_and_is_masked_everywhere() {
    let world = World::new(&[]);
    let token = planted_token();
    world.commit(&format!("Use {token}"), &[("deploy.py", &format!("import os\nTOKEN = '{token}'\n"))]);
    let quoting =
        json!({ "kind": "question", "priority": "P2", "confidence": 0.9, "title": format!("Is {token} live?") });
    let review = world.import(CHANGE, &[quoting]);
    let node = find(&review["nodes"], "reviewer", "checks");
    assert_eq!(json!([node["priority"], node["start_line"], review["verdict"]["outcome"]]), json!(["P0", 2, "block"]));
    let request = world.run(&["publish", CHANGE, "--dry-run", "--selection", "all-open"]).ok().stdout;
    let mut terminal = pty::Terminal::open(&world, &["open"]);
    terminal.wait_for("TOKEN = '[masked]'").wait_for("BLOCK");
    for shown in [review.to_string(), world.run(&["show"]).ok().stdout, request, terminal.output()] {
        assert!(!shown.contains(&token[4..]), "{shown}");
    }
}

#[test]
fn a_credential_that_was_already_there_is_not_reported() {
    let line = format!("TOKEN = '{}'", planted_token());
    let world = World::new(&[("deploy.py", &format!("{line}\n"))]);
    world.commit("Comment", &[("deploy.py", &format!("{line}  # for deploys\n"))]);
    assert_eq!(world.review(CHANGE)["nodes"], json!([]));
}

#[test]
fn in_a_test_one_token_is_a_leak_and_a_table_of_them_is_data() {
    let world = World::new(&[]);
    let token = planted_token();
    let table: String = ["a", "b", "c"].iter().map(|end| format!("'{token}{end}'\n")).collect();
    world.commit("Add", &[("tests/test_parse.py", &table), ("tests/test_live.py", &format!("'{token}'\n"))]);
    assert_eq!(each(&world.review(CHANGE)["nodes"], "path"), json!(["tests/test_live.py"]));
}

#[test]
fn a_file_that_git_cannot_read_holds_the_verdict_and_the_rest_is_reviewed() {
    let world = World::cart();
    world.commit("Add", &[("lost.py", "x = 1\n")]);
    let blob = world.git(&["rev-parse", "HEAD:lost.py"]);
    std::fs::remove_file(world.repo.join(format!(".git/objects/{}/{}", &blob[..2], &blob[2..]))).unwrap();
    let _model = model::Model::start(&world, |_| model::finish());
    let review = world.review(CHANGE);
    assert_eq!(json!([review["unread"], review["verdict"]["outcome"]]), json!([["lost.py"], "hold"]));
    assert!(review["files"][1]["notes"][0].as_str().unwrap().contains("cannot read"));
}

#[test]
fn conflict_markers_block_but_headings_and_quoted_examples_do_not() {
    let conflict = format!("{} HEAD\na = 1\n=======\na = 2\n{} other\n", "<".repeat(7), ">".repeat(7));
    let world = World::new(&[]);
    world.commit(
        "Merge",
        &[
            ("app.py", &format!("import os\r\n{}", conflict.replace('\n', "\r\n"))),
            ("tests/fixtures/lock.txt", &conflict),
            ("guide.md", &format!("Merging\n=======\n\n```\n{conflict}```\n")),
        ],
    );
    let review = world.review(CHANGE);
    assert_eq!(
        ["path", "start_line", "end_line"].map(|field| each(&review["nodes"], field)),
        [json!(["app.py"]), json!([2]), json!([6])]
    );
    assert_eq!(review["verdict"]["outcome"], "block");
}
