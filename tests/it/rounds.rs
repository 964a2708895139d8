//! What a new head keeps from the round before.

use serde_json::json;

use crate::support::model::{Model, finish};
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
    let (world, token) = (World::cart(), planted_token());
    let push = |text: String| {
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
    terminal.wait_for("read 0/3").press("  ").wait_for("SHIP");
    world.commit("Edit again", &[("a.txt", &edited.replace("five\n", "five\nand a half\n"))]);
    terminal.press("R").wait_for("round 2").wait_for("read 2/3").wait_for("HOLD").wait_for("and a half");
    assert_eq!(world.show(CHANGE)["unread"], json!(["a.txt"]));
}
