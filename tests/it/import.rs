//! `import` and `node`.

use serde_json::json;

use crate::support::*;

#[test]
fn duplicates_from_two_reviewers_are_grouped_and_importing_again_adds_nothing() {
    let world = World::cart();
    let reworded =
        json!({ "reviewer": "two", "confidence": 0.6, "title": "A quantity change leaves the cached total stale" });
    let rows = [with(stale_total(), json!({ "reviewer": "one" })), with(stale_total(), reworded)];
    let review = world.import(CHANGE, &rows);
    let [lead, duplicate] = &review["nodes"].as_array().unwrap()[..] else { panic!("{review:#}") };
    assert_eq!(
        json!([lead["status"], lead["confirmed_by"], lead["demoted"]]),
        json!(["consensus_ready", ["two"], false])
    );
    assert_eq!(json!([duplicate["duplicate_of"], duplicate["demoted"]]), json!([lead["id"], true]));
    assert_eq!(world.import(CHANGE, &rows), review);
}

#[test]
fn a_name_is_one_reviewer_however_its_accents_are_encoded() {
    let rows = ["Ren\u{e9}", "Rene\u{301}"].map(|name| with(stale_total(), json!({ "reviewer": name })));
    let review = World::cart().import(CHANGE, &rows);
    let [node] = &review["nodes"].as_array().unwrap()[..] else { panic!("{review:#}") };
    assert_eq!(node["reviewer"], "Ren\u{e9}");
}

#[test]
fn with_no_target_it_and_the_preview_reach_the_uncommitted_work() {
    let world = World::cart();
    world.write("draft.py", "x = 1\n");
    write(
        &world.path("rows"),
        with(stale_total(), json!({ "path": "draft.py", "start_line": 1, "end_line": 1 })).to_string(),
    );
    world.run(&["import", "../rows"]).ok();
    let request = world.run(&["publish", "--dry-run", "--selection", "all-open"]).json();
    assert_eq!(request["comments"][0]["path"], "draft.py");
}

#[test]
fn bad_rows_are_reported_by_line_and_good_ones_are_kept() {
    let world = World::cart();
    let bad = |changes| with(stale_total(), changes).to_string();
    let rows = [
        format!("\u{feff}{}", bad(json!({ "priority": "p1", "kind": "Bug" }))),
        String::new(),
        "{ not json".to_owned(),
        bad(json!({ "priority": "P9" })),
        bad(json!({ "confidence": 90 })),
        bad(json!({ "reviewer": "QA" })),
        bad(json!({ "end_line": 2 })),
        json!({ "kind": "bug", "priority": "P1", "title": "No confidence" }).to_string(),
    ];
    let problems = [
        "line 3: it is not JSON",
        "line 4: priority",
        "line 5: `confidence`",
        "line 6: the reviewer",
        "line 7: `end_line`",
        "line 8: missing field `confidence`",
    ];
    world.import_text(CHANGE, rows.join("\r\n")).fails_with(&problems);
    assert_eq!(each(&world.show(CHANGE)["nodes"], "priority"), json!(["P1"]));
}

#[test]
fn an_import_brings_no_triage_and_no_coverage() {
    let world = World::cart();
    let forged = json!({ "priority": "P2", "status": "consensus_ready", "confirmed_by": ["qa"], "ruling": { "decision": "dismiss" } });
    let review = world.import(CHANGE, &[with(stale_total(), forged)]);
    assert_eq!(json!([review["nodes"][0]["status"], review["nodes"][0]["confirmed_by"]]), json!(["open", []]));
    assert_eq!(
        json!([find(&review["axes"], "name", "coverage")["result"], review["verdict"]["outcome"]]),
        json!(["partial", "hold"])
    );
}

#[test]
fn the_verdict_follows_triage_and_each_step_is_logged() {
    let world = World::cart();
    world.configure("[gates]\ncoverage = false");
    let node = world.import(CHANGE, &[with(stale_total(), json!({ "priority": "P0" }))])["nodes"][0].clone();
    for (ruling, status, outcome) in [
        ("confirm", "consensus_ready", "block"),
        ("dismiss", "dismissed", "ship"),
        ("reopen", "open", "block"),
        ("resolve", "resolved", "ship"),
    ] {
        world.run(&["node", ruling, &node["id"].as_str().unwrap()[..6], "--reason", "I looked"]).ok();
        let review = world.show(CHANGE);
        assert_eq!(json!([review["nodes"][0]["status"], review["verdict"]["outcome"]]), json!([status, outcome]));
    }
    let expected =
        format!("person  {}: consensus_ready → dismissed\n    dismiss: I looked", node["id"].as_str().unwrap());
    assert!(world.run(&["log"]).ok().stdout.contains(&expected));
}

#[test]
fn an_empty_report_is_refused_because_its_tool_may_have_crashed() {
    let world = World::cart();
    for (name, content) in [("lint.sarif", ""), ("lint.json", " \r\n\n"), ("report", "\u{feff}")] {
        write(&world.path(name), content);
        let run = world.run(&["import", CHANGE, &format!("../{name}")]);
        assert_eq!(run.stdout, "");
        run.fails_with(&[name, "is empty", "crashed", "run it again"]);
    }
}

#[test]
fn an_empty_file_of_lines_is_accepted_and_called_empty() {
    let said = World::cart().import_text(CHANGE, "\n").ok().stdout;
    assert!(said.contains("findings.jsonl is empty") && !said.contains("Imported"), "{said}");
}
