//! Cohorts from the code graph, the axes that rest on it, and what seats get from it.

mod mechanical;
mod navigation;
mod on_demand;
mod reading_order;

use serde_json::{Value, json};

use crate::support::model::{Model, calls, finish};
use crate::support::pty::Terminal;
use crate::support::*;

const SHOP: &str = "--- shop/money.py
def round_cents(amount):
    return round(amount)
--- shop/a_cart.py
from shop.money import round_cents
def total(lines):
    return round_cents(sum(lines))
--- shop/invoice.py
from shop.a_cart import total
def invoice(lines):
    return total(lines)
--- shop/banner.py
def get(day):
    return 'Hello'
--- tests/test_cart.py
from shop.a_cart import total
def test_total():
    assert total([1]) == 1
--- README.md
# Shop
";

/// A change on two topics: rounding, through three files, and a banner.
fn shop() -> World {
    let world = World::new(&files_in(SHOP));
    let head = SHOP
        .replace("(amount):", "(amount, places):")
        .replace("round(amount)", "round(amount, places)")
        .replace("sum(lines)", "sum(lines), 2");
    world.commit(
        "Round to two places",
        &files_in(&head.replace("[1]) == 1", "[1.5]) == 1.5").replace("Hello", "Hi").replace("# Shop", "# The shop")),
    );
    world
}

fn axis(review: &Value, name: &str) -> (Value, String) {
    let axis = find(&review["axes"], "name", name);
    (axis["result"].clone(), axis["detail"].as_str().unwrap().to_owned())
}

#[test]
fn topics_are_apart_ranked_by_reach_and_read_from_definitions_to_tests() {
    let review = shop().review(CHANGE);
    let cohorts = &review["cohorts"];
    assert_eq!(
        each(cohorts, "files"),
        json!([["shop/money.py", "shop/a_cart.py", "tests/test_cart.py"], ["shop/banner.py"], ["README.md"]])
    );
    assert_eq!(
        json!([each(cohorts, "grouping"), each(cohorts, "blast_radius")]),
        json!([["graph", "graph", "paths"], [2, 0, 0]])
    );
    assert_eq!(cohorts[0]["reasons"], json!(["changes round_cents", "uses round_cents", "tests total"]));
    assert_eq!(
        cohorts[0]["insights"],
        json!(["Changed signatures: round_cents", "Callers in 1 file outside the diff: shop/invoice.py"])
    );
    assert_eq!(axis(&review, "testGap"), (json!("warn"), "no test refers to 1 of 3 changed functions: get".to_owned()));
    assert_eq!(
        axis(&review, "apiContract"),
        (json!("warn"), "exported names changed or removed: round_cents".to_owned())
    );
}

#[test]
fn keys_outlive_a_file_joining_and_a_squash() {
    let world = shop();
    let keys = each(&world.review(CHANGE)["cohorts"], "key");
    let money =
        "from shop.base import exact\ndef round_cents(amount, places):\n    return round(exact(amount), places)\n";
    world.write("shop/base.py", "def exact(amount):\n    return amount\n");
    world.git(&["reset", "--quiet", "--soft", "main"]);
    world.commit("Squashed", &[("shop/money.py", money)]);
    let cohorts = &world.review(CHANGE)["cohorts"];
    assert_eq!((&cohorts[0]["files"][0], each(cohorts, "key")), (&json!("shop/base.py"), keys));
}

#[test]
fn a_hub_does_not_fuse_a_large_change() {
    let write = |world: &World, version: u32| {
        world.write("log.py", format!("def log(text):\n    return {version}\n"));
        for topic in 0..20 {
            world.write(
                &format!("core{topic}.py"),
                format!("from log import log\ndef work{topic}():\n    log({version})\n"),
            );
            let user =
                format!("from log import log\nfrom core{topic} import work{topic}\nlog(work{topic}() + {version})\n");
            ["api", "job"].iter().for_each(|kind| world.write(&format!("{kind}{topic}.py"), &user));
        }
        world.commit("Write", &[]);
    };
    let world = World::new(&[]);
    [1, 2].iter().for_each(|version| write(&world, *version));
    let files = each(&world.review("HEAD")["cohorts"], "files");
    for cohort in files.as_array().unwrap() {
        let has = |name: String| cohort.as_array().unwrap().contains(&json!(name));
        assert!(cohort.as_array().unwrap().len() <= 61 / 4, "{cohort}");
        assert!((0..20).all(|topic| has(format!("core{topic}.py")) == has(format!("api{topic}.py"))), "{cohort}");
    }
}

#[test]
fn files_that_the_graph_cannot_read_are_named_and_stop_nothing() {
    let world = World::new(&[]);
    let minified = "var a=1;".repeat(2000);
    let huge = "const A: u8 = 1;\n".repeat(70_000);
    world.commit(
        "Add",
        &[("bundle.js", &minified), ("table.rs", &huge), ("broken.py", "def (:\n"), ("fine.py", "x = 1\n")],
    );
    let review = world.review(CHANGE);
    let notice = "the code graph and its checks passed over broken.py (part of it does not parse), bundle.js (minified), table.rs (too large)";
    assert_eq!((&review["notices"], axis(&review, "testGap").0), (&json!([notice]), json!("partial")));

    world.commit("Another language", &[("App.scala", "def main() = {}\n")]);
    let review = world.review("HEAD");
    assert_eq!(
        json!([review["cohorts"][0]["grouping"], axis(&review, "testGap").0, axis(&review, "apiContract").0]),
        json!(["paths", "unavailable", "unavailable"])
    );
    assert!(review["notices"][0].as_str().unwrap().ends_with("there is no code graph for Scala"), "{review}");
}

#[test]
fn seats_get_definitions_and_callers_from_the_graph() {
    let world = shop();
    let model = Model::start(&world, |asked| {
        if (asked.role, asked.turn) == ("qa", 0) {
            calls(&[("find_symbol", json!({ "name": "total" }))])
        } else {
            finish()
        }
    });
    world.review(CHANGE);
    insta::assert_snapshot!(model.results("qa", 1)[0]);
}

#[test]
fn the_diagram_is_drawn_in_the_terminal_and_as_mermaid() {
    let world = shop();
    let mut terminal = Terminal::open(&world, &["open"]);
    insta::assert_snapshot!(terminal.wait_for("reach 2").settled_screen());
    insta::assert_snapshot!(terminal.press("C").wait_for("reaches 2").settled_screen());
    world.import(
        CHANGE,
        &[with(stale_total(), json!({ "path": "shop/money.py", "start_line": 2, "title": "Ask @bob | <b>" }))],
    );
    insta::assert_snapshot!(world.run(&["show", "--format", "md"]).ok().stdout);
}

#[test]
fn a_reader_who_has_pressed_a_key_keeps_their_line_when_the_graph_arrives() {
    let world = shop();
    // Holding the run's lock keeps the analysis from starting, as another process's run would.
    let id = world.review(CHANGE)["space"]["id"].as_str().unwrap().to_owned();
    world.commit("Move on", &[("README.md", "# Our shop\n")]);
    let lock = std::fs::File::open(world.path(&format!("home/locks/{id}.run"))).unwrap();
    lock.lock().unwrap();
    let [mut reader, mut idler] = [(); 2].map(|()| Terminal::open(&world, &["open"]));
    idler.wait_for("By path; indexing…").wait_for("▸ shop/a_cart.py");
    reader.wait_for("By path; indexing…").press("}j").wait_for("› 1  1   def get(day):");
    lock.unlock().unwrap();
    reader.wait_for("reach 2").wait_for("› 1  1   def get(day):");
    idler.wait_for("▸ shop/money.py");
}
