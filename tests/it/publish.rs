//! Publishing, against the stand-in for GitHub.

use serde_json::{Value, json};

use crate::support::github::{GitHub, PULL};
use crate::support::*;

const ALL: [&str; 5] = ["publish", PULL, "--yes", "--selection", "all-open"];

fn hosted(mut world: World, rows: &[Value]) -> (World, GitHub) {
    let github = GitHub::host(&mut world);
    world.configure("[gates]\ncoverage = false");
    world.import(PULL, rows);
    (world, github)
}

fn body(value: &Value) -> &str {
    value["body"].as_str().unwrap()
}

fn other_finding(title: &str, line: u32) -> Value {
    json!({ "kind": "bug", "priority": "P1", "confidence": 0.8, "path": "cart.py", "start_line": line, "title": title })
}

#[test]
fn confirmed_findings_go_out_once_and_the_rest_only_when_asked_for() {
    let rows = [
        stale_total(),
        other_finding("Unbounded memory", 4),
        other_finding("Typo in a name", 10),
        other_finding("Old news", 12),
    ];
    let (world, github) = hosted(World::cart(), &rows);
    let nodes = &world.show(PULL)["nodes"];
    for (ruling, title) in [
        ("confirm", "The cached total survives a quantity change"),
        ("dismiss", "Typo in a name"),
        ("resolve", "Old news"),
    ] {
        world.rule(ruling, find(nodes, "title", title));
    }
    let shown = world.run(&["publish", PULL, "--dry-run"]).json();
    assert_eq!(github.state().posts, 0);
    assert!(world.run(&["publish", PULL, "--yes"]).ok().stderr.contains("Leaves out 1 finding"));
    let first = github.only_review();
    assert!(shown.as_object().unwrap().iter().all(|(key, value)| first[key] == *value), "the dry run is what is sent");
    insta::assert_snapshot!(format!(
        "{}\n\n{}",
        body(&first).split("<!--").next().unwrap(),
        body(&first["comments"][0])
    ));
    assert_eq!(
        json!([first["event"], each(&first["comments"], "line"), world.show(PULL)["space"]["status"]]),
        json!(["COMMENT", [7], "completed"])
    );

    assert!(world.run(&["publish", PULL, "--yes"]).ok().stdout.contains("Nothing new"));
    world.run(&ALL).ok();
    world.run(&ALL).ok();
    let reviews = github.state().reviews.clone();
    assert_eq!((reviews.len(), each(&reviews[1]["comments"], "line")), (2, json!([4])));
    assert!(
        world.run(&["log", PULL]).ok().stdout.contains("reviewer  published\n    COMMENT https://github.test/review/2")
    );
}

#[test]
fn the_event_follows_the_verdict_and_ship_approves_only_when_asked() {
    let (world, github) = hosted(World::cart(), &[with(stale_total(), json!({ "priority": "P0" }))]);
    world.run(&ALL).ok();
    world.rule("dismiss", &world.show(PULL)["nodes"][0]);
    world.run(&ALL).ok();
    github.state().reviews[0]["state"] = json!("DISMISSED");
    world.run(&["publish", PULL, "--yes", "--approve-on-ship"]).ok();
    assert_eq!(each(&github.state().reviews.clone().into(), "event"), json!(["REQUEST_CHANGES", "COMMENT", "APPROVE"]));
}

#[test]
fn the_guard_decides_and_refusals_are_logged() {
    let (world, github) = hosted(World::cart(), &[stale_total()]);
    world.run(&["publish", PULL]).fails_with(&["nobody to ask", "--yes"]);
    world.configure("guard.prPublish = 'deny'");
    world.run(&ALL).fails_with(&["denies prPublish"]);
    world.configure("publish.allowed = ['somebody-else']");
    world.run(&ALL).fails_with(&["reviewer is not an allowed publisher"]);
    assert_eq!((github.state().posts, world.run(&["log", PULL]).stdout.matches("not published").count()), (0, 3));
    world.configure("guard.prPublish = 'allow'");
    world.run(&["publish", PULL]).ok();
    github.only_review();
}

#[test]
fn in_a_terminal_the_command_shows_the_review_and_asks() {
    let (world, github) = hosted(World::cart(), &[stale_total()]);
    for (answer, status, posts) in [("\r", 2, 0), ("y\r", 0, 1)] {
        let mut terminal = pty::Terminal::open(&world, &["publish", PULL, "--selection", "all-open"]);
        terminal.wait_for("```suggestion").wait_for("as reviewer, with COMMENT? [y/N]").press(answer);
        assert_eq!((terminal.exit_status(), github.state().posts), (status, posts));
    }
}

#[test]
fn after_a_push_comments_stay_on_their_text_and_the_new_head_is_not_approved() {
    let rows = [stale_total(), other_finding("On a line that will change", 12)]
        .map(|row| with(row, json!({ "priority": "P2" })));
    let (world, github) = hosted(World::cart(), &rows);
    let reviewed = world.git(&["rev-parse", "HEAD"]);
    world.commit(
        "Sneak in",
        &[("cart.py", &format!("import os\n{}", CART_AFTER.replace("return self.cached", "return 0")))],
    );
    github.push(&world);
    assert!(world.run(&[&ALL[..], &["--approve-on-ship"]].concat()).ok().stderr.contains("cannot be approved"));
    let review = github.only_review();
    assert_eq!(
        json!([review["event"], review["commit_id"], each(&review["comments"], "line")]),
        json!(["COMMENT", reviewed, [7]])
    );
    assert!(body(&review).contains("On a line that will change (`cart.py:12`)"));
}

#[test]
fn on_ones_own_pull_request_the_verdict_goes_as_a_comment() {
    let (world, github) = hosted(World::cart(), &[with(stale_total(), json!({ "priority": "P0" }))]);
    github.state().author = "reviewer";
    world.run(&ALL).ok();
    let review = github.only_review();
    assert!(review["event"] == "COMMENT" && body(&review).contains("verdict: Block") && github.state().posts == 1);
}

#[test]
fn a_pending_review_on_a_later_page_is_noticed_and_left_alone() {
    let (world, github) = hosted(World::cart(), &[stale_total()]);
    github.state().reviews = [
        vec![json!({ "state": "COMMENTED" }); 120],
        vec![json!({ "state": "PENDING", "user": { "login": "reviewer" } })],
    ]
    .concat();
    world.run(&ALL).fails_with(&["pending review", "Submit or discard"]);
    assert_eq!(github.state().posts, 0);
}

#[test]
fn only_the_findings_that_github_would_refuse_are_narrowed_or_moved() {
    let before: String = (1..=40).map(|number| format!("line {number}\n")).collect();
    let world = World::new(&[("cart.py", &before), ("old.txt", "gone\n")]);
    std::fs::remove_file(world.repo.join("old.txt")).unwrap();
    world.commit("Edit", &[("cart.py", &before.replace("line 20\n", "twenty\n"))]);
    let (world, github) = hosted(
        world,
        &[
            other_finding("Outside", 2),
            with(other_finding("Straddling", 10), json!({ "end_line": 18, "replacement": "new" })),
            with(other_finding("Fenced", 20), json!({ "replacement": "```sh\nls\n```" })),
            with(other_finding("Deleted", 1), json!({ "path": "old.txt", "side": "LEFT" })),
            with(other_finding("Minor", 21), json!({ "priority": "P3" })),
            with(other_finding("Ask @bob about #1 ![x](https://a.test/x.png)", 22), json!({ "diff": "-a\n+b" })),
        ],
    );
    world.run(&ALL).ok();
    let review = github.only_review();
    let comment = |words: &str| {
        review["comments"].as_array().unwrap().iter().find(|comment| body(comment).contains(words)).unwrap()
    };
    assert_eq!((github.state().posts, review["comments"].as_array().unwrap().len()), (1, 4));
    assert!(body(&review).contains("Outside (`cart.py:2`)") && body(&review).contains("Minor (`cart.py:21`)"));
    assert_eq!(
        json!([comment("Straddling")["start_line"], comment("Straddling")["line"], comment("Deleted")["side"]]),
        json!([17, 18, "LEFT"])
    );
    assert!(body(comment("Fenced")).contains("````suggestion\n```sh\nls\n```\n````"));
    assert!(body(comment("Ask")).contains(r"Ask `@bob` about `#1` !\[x\](`https://a.test/x.png`)"));
    assert!(["Straddling", "Ask"].iter().all(|words| !body(comment(words)).contains("```suggestion")));
}

#[test]
fn findings_that_overflow_the_body_are_continued_and_none_is_dropped() {
    let world = World::new(&[]);
    world.commit("Add", &[("cart.py", &"pass\n".repeat(60))]);
    let long = |line: u32| {
        with(
            other_finding(&format!("Finding-{line}."), line),
            json!({ "body": format!("Body-{line}. {}", "é".repeat(40_000)) }),
        )
    };
    let (world, github) = hosted(world, &(1..=36).map(long).collect::<Vec<_>>());
    assert!(world.run(&ALL).ok().stderr.contains("publish again for 3 more findings"));
    assert!(body(&github.only_review()).contains("will be continued"));
    world.run(&ALL).ok();
    let sent = Value::from(github.state().reviews.clone()).to_string();
    assert!(
        (1..=36).all(|line| sent.matches(&format!("Body-{line}.")).count() == 1) && sent.contains("shortened to fit")
    );
}

#[test]
fn after_a_force_push_only_new_findings_are_sent() {
    let (world, github) = hosted(World::cart(), &[stale_total()]);
    world.run(&ALL).ok();
    world.git(&["reset", "--quiet", "--hard", "main"]);
    world.commit("Again", &[("cart.py", &format!("import os\n{CART_AFTER}"))]);
    github.push(&world);
    let reworded =
        json!({ "start_line": 8, "confidence": 0.95, "title": "A quantity change leaves the cached total stale" });
    world.import(PULL, &[with(stale_total(), reworded), other_finding("Unused import", 1)]);
    world.run(&ALL).ok();
    assert_eq!(each(&github.state().reviews[1]["comments"], "line"), json!([1]));
}

#[test]
fn a_change_of_over_300_files_is_read_from_git_and_commented_on_its_last_page() {
    let world = World::new(&[]);
    (0..310).for_each(|number| world.write(&format!("f{number:03}.txt"), format!("{number}\n")));
    world.commit("Add", &[]);
    let (world, github) = hosted(world, &[with(other_finding("Last", 1), json!({ "path": "f309.txt" }))]);
    world.run(&ALL).ok();
    assert_eq!(world.show(PULL)["unread"].as_array().unwrap().len(), 310);
    assert_eq!(each(&github.only_review()["comments"], "path"), json!(["f309.txt"]));
}
