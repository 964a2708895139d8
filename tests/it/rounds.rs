//! What a new head keeps from the round before.

use serde_json::json;

use crate::support::model::{Model, calls, finish};
use crate::support::*;

#[test]
fn findings_and_triage_follow_their_code_through_a_rename_and_a_shift() {
    let world = World::cart();
    let first = world.import(CHANGE, &[stale_total()])["nodes"][0].clone();
    world.rule("confirm", &first);
    world.git(&["mv", "cart.py", "basket.py"]);
    world.commit("Move", &[("basket.py", &format!("import os\n\n{CART_AFTER}"))]);
    let node = &world.review(CHANGE)["nodes"][0];
    assert_eq!(
        json!([node["path"], node["start_line"], node["delta"], node["status"]]),
        json!(["basket.py", 9, "persisting", "consensus_ready"])
    );
    assert_eq!(json!([node["id"], node["fingerprint"]]), json!([first["id"], first["fingerprint"]]));
}

#[test]
fn a_finding_that_is_not_reported_again_still_holds() {
    let world = World::cart();
    let _model = Model::start(&world, |_| finish());
    world.import(CHANGE, &[stale_total()]);
    world.commit("Edit", &[("cart.py", &CART_AFTER.replace("= quantity", "= int(quantity)"))]);
    let review = world.review(CHANGE);
    let node = &review["nodes"][0];
    assert_eq!(
        json!([node["delta"], node["replacement"], review["verdict"]["outcome"]]),
        json!(["persisting", null, "hold"])
    );
}

#[test]
fn a_check_is_fixed_when_it_no_longer_fires_and_a_dismissal_does_not_cover_a_new_secret() {
    let world = World::cart();
    let token = planted_token();
    let push = |text: String| {
        // One commit takes the place of the last, so that no token stays in the history.
        world.git(&["reset", "--quiet", "--soft", "main"]);
        world.commit("Edit", &[("deploy.py", &text)]);
        let nodes = &world.review(CHANGE)["nodes"];
        json!([each(nodes, "delta"), each(nodes, "status")])
    };
    assert_eq!(push(format!("TOKEN = '{token}'\n")), json!([["new"], ["open"]]));
    world.rule("dismiss", &world.show(CHANGE)["nodes"][0]);
    assert_eq!(push(format!("import os\nTOKEN = '{token}'\n")), json!([["persisting"], ["dismissed"]]));
    assert_eq!(push(format!("import os\nTOKEN = '{token}x'\n")), json!([["persisting"], ["open"]]));
    assert_eq!(push("import os\nTOKEN = os.environ['TOKEN']\n".to_owned()), json!([["fixed"], ["resolved"]]));
}

#[test]
fn only_changed_hunks_lose_their_marks() {
    let lines: String = (1..=40).map(|number| format!("line {number}\n")).collect();
    let world = World::new(&[("a.txt", &lines)]);
    let edited = lines.replace("line 5\n", "five\n").replace("line 30\n", "thirty\n");
    world.commit("Edit", &[("a.txt", &edited), ("b.txt", "new\n")]);
    let mut terminal = pty::Terminal::open(&world, &["open", CHANGE]);
    terminal.wait_for("me 0/3").press("  ").wait_for("SHIP");
    world.commit("Edit again", &[("a.txt", &edited.replace("five\n", "five\nand a half\n"))]);
    terminal.press("R").wait_for("round 2").wait_for("me 2/3").wait_for("partly read").wait_for("and a half");
    assert_eq!(world.show(CHANGE)["unread"], json!(["a.txt"]));
}

#[test]
fn fixed_needs_changed_code_and_a_recheck_and_only_the_person_closes_a_severe_one() {
    for (priority, status, outcome) in [("P1", "open", "hold"), ("P2", "resolved", "ship")] {
        let world = World::cart();
        let id =
            world.import(CHANGE, &[with(stale_total(), json!({ "priority": priority }))])["nodes"][0]["id"].clone();
        let _model = Model::start(&world, move |asked| match (asked.role, asked.turn) {
            ("engineer" | "recheck", 0) => {
                calls(&[("recheck_review_node", json!({ "id": id, "evidence": "Line 8.", "fixed": true }))])
            }
            _ => finish(),
        });
        world.commit("Elsewhere", &[("README.md", "# The shop\n")]);
        assert_eq!(world.review(CHANGE)["nodes"][0]["delta"], "persisting");
        world.commit(
            "Fix",
            &[("cart.py", &CART_AFTER.replace("= quantity\n", "= quantity\n        self.cached = None\n"))],
        );
        let review = world.review(CHANGE);
        let node = &review["nodes"][0];
        assert_eq!(
            json!([node["delta"], node["status"], review["verdict"]["outcome"]]),
            json!(["fixed", status, outcome])
        );
    }
}

#[test]
fn a_seat_is_asked_about_findings_in_files_that_a_push_changed() {
    let world = World::cart();
    let model = Model::start(&world, |_| finish());
    let review =
        world.import(CHANGE, &[stale_total(), with(stale_total(), json!({ "path": "README.md", "start_line": 1 }))]);
    world.commit("Edit", &[("cart.py", &format!("{CART_AFTER}# more\n"))]);
    world.run(&["review", "--level", "light"]).ok();
    let asked = model.asked().into_iter().find(|asked| asked.role == "recheck").unwrap();
    assert_eq!(json!(asked.ids()), json!([find(&review["nodes"], "path", "cart.py")["id"]]));
}

#[test]
fn anchors_follow_a_rebase_and_a_rename_even_when_the_old_head_is_gone() {
    let world = World::cart();
    world.rule("dismiss", &world.import(CHANGE, &[stale_total()])["nodes"][0]);
    world.git(&["switch", "--quiet", "main"]);
    world.commit("Header", &[("cart.py", &format!("# One\n# Two\n{CART_BEFORE}"))]);
    world.git(&["switch", "--quiet", "--force-create", "topic"]);
    world.git(&["mv", "cart.py", "basket.py"]);
    world.commit("Again", &[("basket.py", &format!("# One\n# Two\n{CART_AFTER}"))]);
    world.git(&["reflog", "expire", "--expire=now", "--all"]);
    world.git(&["gc", "--quiet", "--prune=now"]);
    let node = &world.review(CHANGE)["nodes"][0];
    assert_eq!(json!([node["path"], node["start_line"], node["status"]]), json!(["basket.py", 9, "dismissed"]));
}

#[test]
fn a_dismissal_does_not_cover_the_same_finding_on_rewritten_lines() {
    let world = World::cart();
    world.rule("dismiss", &world.import(CHANGE, &[stale_total()])["nodes"][0]);
    world.commit("Edit", &[("cart.py", &CART_AFTER.replace("= quantity", "+= quantity"))]);
    let statuses = each(&world.import(CHANGE, &[stale_total()])["nodes"], "status");
    assert!(statuses.as_array().unwrap().contains(&json!("open")), "{statuses}");
}
