//! Ways in which something unchecked could pass for checked. None may give Ship or an approval.

use serde_json::{Value, json};

use crate::support::github::{GitHub, PULL};
use crate::support::model::{Model, file, finish, prose, work};
use crate::support::pty::Terminal;
use crate::support::*;

fn outcome(review: &Value) -> &str {
    review["verdict"]["outcome"].as_str().unwrap()
}

#[test]
fn a_push_does_not_waive_a_seat_that_fell_short() {
    let world = World::cart();
    let _model = Model::start(&world, |asked| if asked.role == "qa" { prose("Fine.") } else { finish() });
    world.review(CHANGE);
    world.git(&["commit", "--quiet", "--amend", "--message", "Reworded"]);
    assert_eq!(outcome(&world.import(CHANGE, &[])), "hold");
    assert_eq!(outcome(&world.run(&["review", CHANGE, "--level", "light", "--json"]).json()), "hold");
    world.commit("More", &[("more", "text\n")]);
    assert_eq!(outcome(&world.run(&["review", CHANGE, "--level", "light", "--json"]).json()), "ship");
}

#[test]
fn another_base_under_the_same_head_is_stale_and_cannot_be_approved() {
    let mut world = World::cart();
    world.commit("Stacked", &[("other.py", "x = 1\n")]);
    world.git(&["branch", "--force", "main", "topic~1"]);
    let github = GitHub::host(&mut world);
    let _model = Model::start(&world, |_| finish());
    world.folder = world.repo.clone();
    assert_eq!([PULL, CHANGE].map(|target| outcome(&world.review(target)).to_owned()), ["ship", "ship"]);
    world.git(&["branch", "--force", "main", "topic~2"]);
    github.push(&world);
    assert_eq!(outcome(&world.show(CHANGE)), "hold");
    world.run(&["publish", PULL, "--approve-on-ship", "--yes"]).ok();
    assert_eq!(github.only_review()["event"], "COMMENT");
}

#[test]
fn a_dialog_that_reopens_on_another_verdict_forgets_the_approval() {
    let mut world = World::cart();
    let github = GitHub::host(&mut world);
    let mut screen = Terminal::open(&world, &["open", PULL]);
    screen.wait_for("not read yet").press(" ").wait_for("SHIP").press("P").wait_for("(•) APPROVE");
    world.import(PULL, &[with(stale_total(), json!({ "priority": "P0" }))]);
    screen.press("y").wait_for("(•) REQUEST_CHANGES").press("y").wait_for("Published");
    assert_eq!(github.only_review()["comments"].as_array().unwrap().len(), 1);
}

#[test]
fn a_rule_that_stops_firing_does_not_close_what_another_reviewer_filed() {
    let world = World::cart();
    let token = planted_token();
    world.configure("[gates]\ncoverage = false\n");
    world.commit("Key", &[("key.py", &format!("KEY = '{token}'\n"))]);
    let diagnostic = world.review(CHANGE)["nodes"][0].clone();
    let review = world.import(CHANGE, &[with(diagnostic.clone(), json!({ "reviewer": "tool", "confidence": 0.8 }))]);
    assert_eq!(review["nodes"][1]["duplicate_of"], diagnostic["id"]);
    world.git(&["reset", "--quiet", "--soft", "HEAD~1"]);
    world.commit(
        "Hide",
        &[("key.py", &format!("KEY = '{}' '{}'\n", &token[..2], &token[2..].replacen('_', "' '_", 1)))],
    );
    let review = world.review(CHANGE);
    assert_eq!(
        (find(&review["nodes"], "reviewer", "checks")["status"].as_str(), outcome(&review) == "ship"),
        (Some("resolved"), false)
    );
}

#[test]
fn a_fix_that_is_taken_back_reopens_its_finding_and_is_read_again() {
    let world = World::cart();
    let model = Model::start(&world, |_| finish());
    let review = |world: &World| world.run(&["review", CHANGE, "--level", "light", "--json"]).json();
    let node = world.import(CHANGE, &[stale_total()])["nodes"][0].clone();
    review(&world);
    world.commit("Fix", &[("cart.py", &CART_AFTER.replace("= quantity\n", "= quantity; self.cached = None\n"))]);
    review(&world);
    world.rule("resolve", &node);
    assert_eq!(outcome(&world.show(CHANGE)), "ship");
    world.commit("Revert", &[("cart.py", CART_AFTER)]);
    assert_eq!((outcome(&review(&world)), model.asked_of("engineer").len()), ("hold", 3));
}

#[test]
fn seats_read_a_caller_again_when_a_push_changes_what_it_calls() {
    let caller = |argument: u8| format!("from a import price\n\nprint(price({argument}))\n");
    let world = World::new(&[("a.py", "def price(x):\n    return x\n"), ("b.py", &caller(1)), ("c.py", "x = 1\n")]);
    let model = Model::start(&world, |_| finish());
    world.commit("All", &[("a.py", "def price(x):\n    return x * 2\n"), ("b.py", &caller(2)), ("c.py", "x = 2\n")]);
    world.review(CHANGE);
    world.commit("One", &[("a.py", "def price(x):\n    return None\n")]);
    world.review(CHANGE);
    let sent = model.asked_of("engineer").pop().unwrap().opening;
    assert_eq!(["a", "b", "c"].map(|name| sent.contains(&format!("=== {name}.py"))), [true, true, false]);
}

#[test]
fn a_file_renamed_to_a_lock_file_is_still_code() {
    let world = World::new(&[("policy.yml", "deny: all\n")]);
    world.git(&["mv", "policy.yml", "yarn.lock"]);
    world.commit("Rename", &[]);
    assert_eq!(world.review(CHANGE)["cohorts"][0]["folded"], false);
}

#[test]
fn an_import_keeps_every_row_once_across_pushes() {
    let twin = "x = input()\nprint(x)\n";
    let row = |line: u32| {
        with(
            stale_total(),
            json!({ "path": "a.py", "start_line": line, "replacement": null, "source": { "name": "tool" } }),
        )
    };
    let world = World::cart();
    world.commit("One", &[("a.py", twin)]);
    assert_eq!(each(&world.import(CHANGE, &[row(2)])["nodes"], "start_line"), json!([2]));
    world.commit("Twin", &[("a.py", &format!("{twin}{}{twin}", "\n".repeat(20)))]);
    assert_eq!(world.import(CHANGE, &[row(24), row(2)])["nodes"].as_array().unwrap().len(), 2);
    world.commit("Shift", &[("a.py", &format!("{}{twin}{}{twin}", "# x\n".repeat(10), "\n".repeat(20)))]);
    assert_eq!(world.import(CHANGE, &[row(24), row(2)])["nodes"].as_array().unwrap().len(), 2);
}

#[test]
fn another_finding_in_the_file_does_not_fix_a_refused_one() {
    let world = World::cart();
    let _model = Model::start(&world, |asked| match (asked.role, asked.turn) {
        ("engineer", 0) => {
            file(with(stale_total(), json!({ "title": "Anyone may read another's cart", "start_line": 99 })))
        }
        ("engineer", 1) => file(stale_total()),
        _ => finish(),
    });
    assert_eq!(world.review(CHANGE)["reviewers"][0]["state"], "incomplete");
}

#[test]
fn ones_own_export_confirms_nothing_and_a_later_import_gets_its_peer_once() {
    let world = World::cart();
    let model =
        Model::start(
            &world,
            |asked| if (asked.role, asked.turn) == ("engineer", 0) { file(stale_total()) } else { finish() },
        );
    world.review(CHANGE);
    world.import_text(CHANGE, world.run(&["export", CHANGE, "-"]).ok().stdout).ok();
    assert_eq!(each(&world.show(CHANGE)["nodes"], "status"), json!(["open"]));
    world.import(
        CHANGE,
        &[with(stale_total(), json!({ "title": "Floats drift", "body": "Sums round.", "start_line": 1 }))],
    );
    world.review(CHANGE);
    world.review(CHANGE);
    assert_eq!(
        model.asked_of("peer").iter().map(|asked| asked.opening.contains("Floats drift")).collect::<Vec<_>>(),
        [false, true]
    );
}

#[test]
fn the_person_can_overrule_a_seat_that_calls_a_finding_fixed_and_their_reason_is_masked() {
    let world = World::cart();
    let node = world.import(CHANGE, &[with(stale_total(), json!({ "priority": "P2" }))])["nodes"][0].clone();
    let _model = Model::start(&world, |asked| match asked.role {
        "recheck" => {
            work(&[("recheck_review_node", json!({ "id": asked.ids()[0], "evidence": "Gone.", "fixed": true }))], "")
        }
        _ => finish(),
    });
    world.commit("Touch", &[("cart.py", &format!("{CART_AFTER}# note\n"))]);
    assert_eq!(world.review(CHANGE)["nodes"][0]["status"], "resolved");
    world.rule("reopen", &node);
    assert_eq!(world.show(CHANGE)["nodes"][0]["status"], "open");
    world.run(&["node", "dismiss", node["id"].as_str().unwrap(), "--reason", &planted_token()]).ok();
    assert!(
        [&["log", CHANGE][..], &["memory"]].iter().all(|command| world.run(command).ok().stdout.contains("[masked]"))
    );
}

#[test]
fn a_syntax_error_does_not_close_a_finding_about_a_removed_function() {
    let app = "from lib import width\n\nprint(width())\n";
    let world = World::new(&[("lib.py", "def width():\n    return 1\n"), ("app.py", app)]);
    let status_after = |files: &[(&str, &str)]| {
        world.commit("Edit", files);
        find(&world.review(CHANGE)["nodes"], "rule", "removed-symbol")["status"].clone()
    };
    let open = status_after(&[("lib.py", "x = 1\n")]);
    assert_ne!(open, "resolved");
    assert_eq!(status_after(&[("lib.py", "x = 1\ndef broken(:\n")]), open);
    assert_eq!(status_after(&[("lib.py", "x = 1\n"), ("app.py", &format!("{app}def broken(:\n"))]), open);
    assert_eq!(status_after(&[("app.py", "print(1)\n")]), "resolved");
}

#[test]
fn a_credential_blocks_until_no_commit_of_the_change_holds_it() {
    for keeps_the_file in [true, false] {
        let world = World::cart();
        world.commit("Key", &[("key.py", &format!("KEY = '{}'\n", planted_token()))]);
        assert_eq!(outcome(&world.review(CHANGE)), "block");
        world.git(&["rm", "--quiet", "key.py"]);
        world.commit("No key", if keeps_the_file { &[("key.py", "KEY = None\n")] } else { &[] });
        let review = world.review(CHANGE);
        let finding = find(&review["nodes"], "title", "GitHub token is in an earlier commit");
        assert!(finding["body"].as_str().unwrap().contains("`key.py`"));
        assert_eq!(outcome(&review), "block");
        assert!(!review.to_string().contains(&planted_token()));

        world.git(&["reset", "--quiet", "--soft", "HEAD~2"]);
        world.commit("Squashed", &[("other.py", "x = 1\n")]);
        assert_eq!(outcome(&world.review(CHANGE)), "hold");
    }
}

#[test]
fn a_viewed_file_that_moves_must_be_viewed_again() {
    let world = World::new(&[("README.md", "Read me\n")]);
    world.commit("Example", &[("examples/deploy.yml", "on: push\n")]);
    Terminal::open(&world, &["open", CHANGE])
        .wait_for("not read yet")
        .press(" ")
        .wait_for("SHIP")
        .press("q")
        .exit_status();
    world.git(&["mv", "examples", "workflows"]);
    world.commit("Move", &[]);
    assert_eq!(outcome(&world.review(CHANGE)), "hold");
}
