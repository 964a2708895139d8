//! Proving a review's finding, and handing it to the fixer.

use serde_json::{Value, json};

use crate::support::model::{Model, edit, finish, work};
use crate::support::pty::Terminal;
use crate::support::*;

const FIX: (&str, &str) = ("quantity = quantity\n", "quantity = quantity\n        self.cached = None\n");

/// The shell stands in for a test runner, so that no interpreter is needed.
fn proving(test: &'static str, command: &'static str) -> (World, Model, String) {
    let world = World::cart();
    world.commit("Ignore", &[(".gitignore", "build\n")]);
    let id = world.import(CHANGE, &[stale_total()])["nodes"][0]["id"].as_str().unwrap().to_owned();
    let model = Model::start(&world, move |asked| match asked.role {
        "prover" => work(
            &[
                ("write_file", json!({ "path": "test.sh", "content": test })),
                edit("cart.py", FIX.0, FIX.1),
                ("submit_proof", json!({ "test_path": "test.sh", "command": command, "reproduced": true })),
            ],
            "Reproduced!",
        ),
        _ => finish(),
    });
    (world, model, id)
}

const SOUND_TEST: &str =
    "echo cleared $(grep -c 'cached = None' cart.py) times; test $(grep -c 'cached = None' cart.py) = 2\n";

fn proof(world: &World) -> Value {
    world.show(CHANGE)["nodes"][0]["proof"].clone()
}

#[test]
fn a_finding_is_reproduced_only_by_quorates_own_two_runs_and_only_for_that_head() {
    let (world, model, id) = proving(SOUND_TEST, "sh test.sh");
    world.run(&["prove", &id, CHANGE]).fails_with(&["consent", "`sh test.sh`"]);
    assert_eq!(proof(&world)["reproduced"], false);
    let run = world.run(&["prove", &id, CHANGE, "--yes"]).ok();
    assert!(run.stderr.contains("+        self.cached = None") && run.stdout.contains(": reproduced"), "{run:#?}");
    assert_eq!(proof(&world)["without_fix"], json!({ "status": 1, "output": "cleared 1 times\n" }));
    assert_eq!((model.asked_of("prover").len(), world.git(&["status", "--short"])), (1, String::new()));
    world.commit("Push", &[("README.md", "# Store\n")]);
    assert_eq!(world.review(CHANGE)["nodes"][0]["proof"], Value::Null);

    let fails_once = "test -e $HOME/ran || { touch $HOME/ran; exit 1; }";
    for (test, command) in [
        ("true", "sh test.sh"),
        ("mkdir build", "sh test.sh"),
        ("false", "sh test.sh"),
        (fails_once, "sh test.sh"),
        (SOUND_TEST, "sh test.sh || no-such-program"),
    ] {
        let (world, _model, id) = proving(test, command);
        assert!(world.run(&["prove", &id, CHANGE, "--yes"]).ok().stdout.contains("not reproduced"), "{test}");
    }
}

#[test]
fn a_prover_or_a_fixer_that_fell_short_is_really_asked_again() {
    let world = World::cart();
    let node = world.import(CHANGE, &[stale_total()])["nodes"][0].clone();
    world.rule("confirm", &node);
    let model = Model::start(&world, |_| finish());
    let try_both = || {
        world.run(&["prove", node["id"].as_str().unwrap(), CHANGE, "--yes"]).fails_with(&["wrote no test"]);
        world.run(&["repair", CHANGE]).ok();
        ["prover", "fixer"].map(|role| model.asked_of(role).len())
    };
    assert_eq!([try_both(), try_both()], [[1, 4], [2, 8]]);
}

#[test]
fn the_screen_shows_the_test_before_it_runs_and_the_output_after() {
    let (world, _model, _) = proving(SOUND_TEST, "sh test.sh");
    let mut screen = Terminal::open(&world, &["open", CHANGE]);
    screen
        .wait_for("architect ✓")
        .press("]gp")
        .wait_for("The test is written")
        .press("gp")
        .wait_for("A model wrote this command");
    screen
        .wait_for("+echo cleared")
        .press("y")
        .wait_for("The finding is reproduced")
        .press("\r")
        .wait_for("cleared 1 times");
}

#[test]
fn a_key_hands_the_confirmed_findings_to_the_fixer_and_a_seat_checks_its_work() {
    let world = World::cart();
    let unconfirmed = with(
        stale_total(),
        json!({ "title": "Sums floats", "body": "Rounding drifts.", "start_line": 11, "priority": "P2" }),
    );
    let review = world.import(CHANGE, &[stale_total(), unconfirmed]);
    let model = Model::start(&world, |asked| match asked.role {
        "fixer" if !asked.opening.contains("broke the build") => {
            work(&[edit("cart.py", FIX.0, "quantity = BROKEN\n")], "")
        }
        "fixer" => work(&[edit("cart.py", FIX.0, FIX.1)], "Clears the cache"),
        "recheck" => work(
            &asked
                .ids()
                .iter()
                .map(|id| ("recheck_review_node", json!({ "id": id, "evidence": "Cleared.", "fixed": true })))
                .collect::<Vec<_>>(),
            "",
        ),
        _ => finish(),
    });
    world.configure(&format!("level = 'light'\n[commands]\nbuild = '! grep BROKEN cart.py'\n{}", model.settings()));
    world.run(&["review", CHANGE]).ok();
    world.run(&["repair", CHANGE, "--yes"]).fails_with(&["no finding is confirmed"]);
    world.rule("confirm", &review["nodes"][0]);
    let mut screen = Terminal::open(&world, &["open", CHANGE]);
    screen
        .wait_for("HOLD")
        .press("gf")
        .wait_for("! grep BROKEN")
        .press("y")
        .wait_for("1 finding fixed. To take the patch: git -C");

    assert!(!model.asked_of("fixer")[0].opening.contains("Sums floats"));
    let after = world.show(CHANGE);
    assert_eq!(
        (&after["verdict"]["outcome"], &after["space"]["round"], world.read("cart.py")),
        (&json!("hold"), &json!(1), CART_AFTER.to_owned())
    );
    world.git(&["apply", after["repair"]["patch"].as_str().unwrap()]);
    assert_eq!(world.read("cart.py"), CART_AFTER.replace(FIX.0, FIX.1));
}
