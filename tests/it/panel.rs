//! The panel and its tool loop, against a scripted model.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use crate::support::model::*;
use crate::support::*;

fn states(review: &Value) -> Value {
    each(&review["reviewers"], "state")
}

#[test]
fn seats_file_peers_confirm_the_lead_sums_up_and_the_same_head_costs_nothing_more() {
    let world = World::cart();
    let model = Model::start(&world, |asked| match (asked.role, asked.turn) {
        ("engineer", 0) => calls(&[("read_file", json!({ "path": "cart.py", "start_line": 6, "end_line": 7 }))]),
        ("engineer", 1) => file(stale_total()),
        ("peer", 0) => {
            calls(&[("confirm_review_node", json!({ "id": asked.ids()[0], "evidence": "Line 7 keeps it." }))])
        }
        _ => finish(),
    });
    let run = world.run(&["review", "--json"]);
    assert!(run.stderr.contains("engineer  reading cart.py"), "{}", run.stderr);
    let review = run.json();
    assert!(model.results("engineer", 1)[0].contains("   7         self.lines[sku].quantity = quantity"));
    assert_eq!(states(&review), json!(["done", "done", "done", "done"]));
    assert_eq!(
        json!([review["nodes"][0]["status"], review["nodes"][0]["confirmed_by"]]),
        json!(["consensus_ready", ["qa"]])
    );
    assert_eq!(
        json!([review["verdict"]["outcome"], review["walkthrough"]]),
        json!(["hold", "The total is now cached."])
    );
    let requests = model.asked().len();
    assert_eq!(review["usage"], json!({ "input_tokens": requests * 100, "output_tokens": requests * 10 }));
    assert_eq!((world.review(CHANGE), model.asked().len()), (review, requests));
    assert!(world.run(&["log", "--stream", "engineer"]).ok().stdout.contains("add_review_node"));
}

#[test]
fn the_level_picks_the_seats_and_light_has_no_peer_pass() {
    for (level, expected) in
        [("light", "engineer lead"), ("thorough", "architect engineer lead peer performance qa security")]
    {
        let world = World::cart();
        let model = Model::start(&world, |asked| {
            if (asked.role, asked.turn) == ("engineer", 0) { file(stale_total()) } else { finish() }
        });
        world.run(&["review", "--level", level]).ok();
        let roles: std::collections::BTreeSet<&str> = model.asked().iter().map(|asked| asked.role).collect();
        assert_eq!(Vec::from_iter(roles).join(" "), expected);
    }
}

#[test]
fn a_seat_that_falls_short_in_any_way_holds_the_verdict_until_it_is_waived() {
    type Script = fn(&Asked) -> ResponseTemplate;
    let cases: [(Script, &str, &str); 9] = [
        (|_| prose("Looks good to me!"), "incomplete", "prose"),
        (
            |asked| if asked.turn == 0 { prose(r#"I found {"priority": "P0", "title": "#) } else { finish() },
            "incomplete",
            "never filed",
        ),
        (
            |asked| if asked.turn == 0 { file(with(stale_total(), json!({ "start_line": 99 }))) } else { finish() },
            "incomplete",
            "never corrected",
        ),
        (|_| reply(json!({ "content": "I fou" }), "length", 100), "incomplete", "cut off"),
        (
            |_| {
                reply(
                    json!({ "tool_calls": [{ "id": "1", "type": "function", "function": { "name": "add_review_node", "arguments": "{\"ki" } }] }),
                    "length",
                    100,
                )
            },
            "incomplete",
            "cut off",
        ),
        (|_| calls(&[("list_files", json!({}))]), "incomplete", "40 turns"),
        (|_| ResponseTemplate::new(503).insert_header("retry-after", "0"), "failed", "503"),
        (|_| ResponseTemplate::new(401), "failed", "api_key_env"),
        (|_| never(), "failed", "no answer in 3 s"),
    ];
    for (script, state, cause) in cases {
        let world = World::cart();
        let model = Model::start(&world, move |asked| if asked.role == "qa" { script(asked) } else { finish() });
        world.configure(&format!("{}timeout_seconds = 3", model.settings()));
        let review = world.review(CHANGE);
        let qa = find(&review["reviewers"], "name", "qa");
        assert!(qa["state"] == state && qa["detail"].as_str().unwrap().contains(cause), "{cause}: {qa}");
        assert_eq!(json!([review["verdict"]["outcome"], review["nodes"]]), json!(["hold", []]));
        assert!(world.run(&["waive", "qa"]).ok().stdout.starts_with("SHIP"));
    }
}

#[test]
fn an_incomplete_seat_is_asked_anew_while_the_others_are_not() {
    static IS_FIXED: AtomicBool = AtomicBool::new(false);
    let world = World::cart();
    let model = Model::start(&world, |asked| {
        if asked.role == "qa" && !IS_FIXED.load(Ordering::SeqCst) { prose("Hello") } else { finish() }
    });
    assert_eq!(world.review(CHANGE)["verdict"]["outcome"], "hold");
    assert!(world.run(&["log", "--stream", "qa"]).ok().stdout.contains("Hello"), "its raw output stays readable");
    let before = model.asked().len();
    IS_FIXED.store(true, Ordering::SeqCst);
    assert_eq!(world.review(CHANGE)["verdict"]["outcome"], "ship");
    assert_eq!(model.asked()[before..].iter().map(|asked| asked.role).collect::<Vec<_>>(), ["qa"]);
}

#[test]
fn a_refused_finding_can_be_fixed_but_not_confirmed_by_its_author() {
    let world = World::cart();
    let model = Model::start(&world, |asked| match (asked.role, asked.turn) {
        ("engineer", 0) => calls(&[
            ("add_review_node", with(stale_total(), json!({ "path": "basket.py" }))),
            ("finish_review", json!({})),
        ]),
        ("engineer", 1) => file(with(stale_total(), json!({ "reviewer": "qa" }))),
        ("engineer", 2) => {
            calls(&[("confirm_review_node", json!({ "id": &asked.results[0][9..19], "reviewer": "qa" }))])
        }
        _ => finish(),
    });
    let review = world.review(CHANGE);
    assert!(model.results("engineer", 1)[0].contains("there is no text file basket.py"));
    assert!(model.results("engineer", 3)[0].contains("your own finding"));
    assert_eq!(
        json!([each(&review["nodes"], "reviewer"), each(&review["nodes"], "status")]),
        json!([["engineer"], ["open"]])
    );
    assert_eq!(states(&review), json!(["done", "done", "done", "done"]));
}

#[cfg(unix)]
#[test]
fn tools_read_only_the_snapshot_and_no_credential_reaches_the_model() {
    let world = World::cart();
    let token = planted_token();
    write(&world.path("outside.txt"), "OUTSIDE_CONTENT");
    std::os::unix::fs::symlink(world.path("outside.txt"), world.repo.join("link")).unwrap();
    world.commit(
        "Add",
        &[
            (".env", "PASSWORD=ENV_CONTENT\n"),
            ("deploy.py", &format!("TOKEN = '{token}'\n")),
            ("uv.lock", "LOCK_CONTENT\n"),
        ],
    );
    world.write("cart.py", "UNCOMMITTED_CONTENT");
    let model = Model::start(&world, |asked| {
        let read = |path: &str| ("read_file", json!({ "path": path }));
        let attempts = [
            ("run_shell", json!({ "command": "true" })),
            ("search", json!({ "query": "ghp_" })),
            ("find_symbol", json!({ "name": "Cart.total" })),
            ("get_history", json!({ "path": "cart.py" })),
            ("search", json!({ "query": "PASSWORD" })),
            ("get_diff", json!({ "path": ".env" })),
            read("../outside.txt"),
            read("link"),
            read(".env"),
            read("./.env/"),
            read("deploy.py"),
            read("cart.py"),
        ];
        if (asked.role, asked.turn) == ("engineer", 0) { calls(&attempts) } else { finish() }
    });
    let review = world.review(CHANGE);
    let results = model.results("engineer", 1);
    assert!(results[0].contains("Finish your review and leave any action to the user"));
    assert_eq!(results[1], "No match.");
    assert!(results[2].contains("cart.py:9") && results[3].contains("Cache the total"), "{results:?}");
    let sent = Value::from(model.bodies()).to_string();
    for secret in [&token[4..], "OUTSIDE_CONTENT", "ENV_CONTENT", "LOCK_CONTENT", "UNCOMMITTED_CONTENT"] {
        assert!(!sent.contains(secret), "{secret}");
    }
    assert_eq!(review["unread"], json!([".env", "uv.lock"]));
}

#[test]
fn a_large_change_is_split_and_what_fits_nowhere_is_named() {
    let world = World::new(&[]);
    let long_file: String = (0..1500).map(|number| format!("row {number};\n")).collect();
    world.commit("Add", &[("long.txt", &long_file), ("wide.txt", &"x".repeat(9000))]);
    let model = Model::start(&world, |_| finish());
    world.configure(&format!("level = 'light'\n{}context_tokens = 8000", model.settings()));
    let review = world.review(CHANGE);
    let openings: Vec<String> =
        model.asked().into_iter().filter(|asked| asked.role == "engineer").map(|asked| asked.opening).collect();
    assert!(openings.len() > 2 && long_file.lines().all(|row| openings.iter().any(|opening| opening.contains(row))));
    assert_eq!(json!([review["unread"], review["verdict"]["outcome"]]), json!([["wide.txt"], "hold"]));
}

#[test]
fn a_server_that_drops_part_of_the_prompt_does_not_count_as_having_read_it() {
    let world = World::new(&[]);
    world.commit("Add", &[("long.txt", &"some words on a line\n".repeat(2000))]);
    let call = json!({ "tool_calls": [{ "id": "1", "type": "function", "function": { "name": "finish_review", "arguments": "{}" } }] });
    let _model = Model::start(&world, move |_| reply(call.clone(), "tool_calls", 4096));
    let review = world.review(CHANGE);
    assert_eq!(states(&review), json!(["incomplete", "incomplete", "incomplete", "done"]));
    assert!(review["verdict"]["reasons"][0].as_str().unwrap().contains("read only 4096 tokens"), "{review:#}");
}

#[test]
fn seats_stop_at_the_budget_and_go_on_when_it_is_raised() {
    let world = World::cart();
    let model = Model::start(&world, |asked| {
        if asked.role == "engineer" && asked.turn < 3 { calls(&[("list_files", json!({}))]) } else { finish() }
    });
    let review_within = |tokens: u32| {
        world.configure(&format!("level = 'light'\nbudget.tokens = {tokens}\n{}", model.settings()));
        (states(&world.review(CHANGE)), model.asked().len())
    };
    assert_eq!(review_within(200), (json!(["incomplete", "done"]), 2));
    assert_eq!(review_within(2000), (json!(["done", "done"]), 5));
}

#[test]
fn a_later_seat_verifies_what_is_filed_in_the_conversation_in_which_it_searches() {
    let world = World::cart();
    let elsewhere = json!({ "title": "Nothing resets the sum", "body": "It is kept for ever.", "start_line": 12 });
    let model = Model::start(&world, move |asked| match (asked.role, asked.turn) {
        ("engineer", 0) => {
            work(&[("add_review_node", stale_total()), ("add_review_node", with(stale_total(), elsewhere.clone()))], "")
        }
        ("qa", 0) => {
            let ids = asked.ids();
            let confirm = |arguments| ("confirm_review_node", arguments);
            work(&[confirm(json!({ "id": ids[0] })), confirm(json!({ "id": ids[1], "duplicate_of": ids[0] }))], "")
        }
        _ => finish(),
    });
    let nodes = &world.review(CHANGE)["nodes"];
    assert_eq!(each(nodes, "confirmed_by"), json!([["qa"], ["qa"]]));
    assert_eq!(nodes[1]["duplicate_of"], nodes[0]["id"]);
    let asked = model.asked();
    assert_eq!(asked.iter().map(|asked| asked.role).collect::<Vec<_>>(), ["engineer", "qa", "architect", "lead"]);
    assert!(asked[2].ids().is_empty() && asked[2].opening.contains("Nothing resets the sum"));
    assert!(!asked[3].opening.contains("self.cached"), "the lead is not sent the diff");
}

#[test]
fn one_fault_in_several_places_is_one_finding_whose_places_exist_and_follow_a_push() {
    let world = World::cart();
    let at = |line: u32| with(stale_total(), json!({ "also_at": [{ "path": "cart.py", "start_line": line }] }));
    let model = Model::start(&world, move |asked| match (asked.role, asked.turn) {
        ("engineer", 0) if !asked.opening.contains("import os") => file(at(99)),
        ("engineer", 1) => file(at(12)),
        _ => finish(),
    });
    assert!(world.run(&["review", CHANGE]).ok().stdout.contains("Also at cart.py:12."));
    assert!(model.results("engineer", 1)[0].contains("cart.py:99, in `also_at`, does not exist"));
    world.commit("Shift", &[("cart.py", &format!("import os\n{CART_AFTER}"))]);
    world.review(CHANGE);
    let request = world.run(&["publish", CHANGE, "--selection", "all-open", "--dry-run"]).json();
    assert!(request["comments"][0]["body"].as_str().unwrap().contains("Also at `cart.py:13`."), "{request:#}");
    pty::Terminal::open(&world, &["open", CHANGE]).wait_for("also at cart.py:13");
}

#[test]
fn a_list_of_minor_findings_is_filed_whole_or_not_at_all() {
    let world = World::cart();
    let list = |line: u32| {
        let first = json!({ "path": "cart.py", "line": 1, "title": "The module has no docstring" });
        let second = json!({ "path": "cart.py", "line": line, "title": "`total` hides a name" });
        calls(&[("add_minor_findings", json!({ "findings": [first, second] }))])
    };
    let model = Model::start(&world, move |asked| match (asked.role, asked.turn) {
        ("engineer", 0) => list(900),
        ("engineer", 1) => list(7),
        _ => finish(),
    });
    let review = world.run(&["review", "--json"]).json();
    assert_eq!(each(&review["nodes"], "start_line"), json!([1, 7]));
    assert_eq!(each(&review["nodes"], "priority"), json!(["P3", "P3"]));
    assert_eq!(each(&review["nodes"], "demoted"), json!([true, true]));
    assert!(model.asked().iter().any(|asked| asked.results.concat().contains("None was filed, because of number 2")));
}

#[test]
fn a_severe_finding_in_the_list_of_minor_ones_never_ships() {
    let world = World::cart();
    let severe = json!({ "path": "cart.py", "line": 7, "title": "Checkout charges a stale total", "priority": "P0" });
    let _model = Model::start(&world, move |asked| match (asked.role, asked.turn) {
        ("engineer", 0) => calls(&[("add_minor_findings", json!({ "findings": [severe] }))]),
        _ => finish(),
    });
    let review = world.run(&["review", "--json"]).json();
    assert_eq!(review["nodes"], json!([]));
    assert_eq!(review["verdict"]["outcome"], "hold");
}

#[test]
fn one_call_confirms_several_findings_and_silence_on_a_p3_costs_no_further_turn() {
    let world = World::cart();
    let model = Model::start(&world, |asked| match (asked.role, asked.turn) {
        ("engineer", 0) => calls(&[
            ("add_review_node", stale_total()),
            (
                "add_review_node",
                with(
                    stale_total(),
                    json!({ "priority": "P2", "title": "Negative prices pass", "body": "A price of -1 is stored.", "start_line": 1, "end_line": 1 }),
                ),
            ),
            (
                "add_review_node",
                json!({ "kind": "suggestion", "priority": "P3", "title": "The module has no docstring", "confidence": 0.9 }),
            ),
        ]),
        ("qa", 0) => {
            let ids = asked.ids();
            calls(&[(
                "confirm_review_node",
                json!({ "id": ids[0], "evidence": "Line 7.", "also": [{ "id": ids[1], "evidence": "Line 1." }] }),
            )])
        }
        _ => finish(),
    });
    let review = world.run(&["review", "--json"]).json();
    assert_eq!(each(&review["nodes"], "confirmed_by"), json!([["qa"], ["qa"], []]));
    assert!(model.asked().iter().all(|asked| asked.role != "peer"));
}
