//! SARIF and rdjson, in and out.

use serde_json::{Value, json};

use crate::support::*;

fn world() -> World {
    let world = World::new(&[("src/my app.txt", "old\n"), ("app.txt", "old\n")]);
    world.commit("Edit", &[("src/my app.txt", "old\nlet é𝄞 = teh;\n")]);
    world
}

fn summary(review: &Value) -> Value {
    let node = |node: &Value| {
        json!([
            node["reviewer"],
            node["priority"],
            node["title"],
            node["path"],
            node["start_line"],
            node["replacement"]
        ])
    };
    review["nodes"].as_array().unwrap().iter().map(node).collect()
}

#[test]
fn sarif_is_kept_to_changed_lines_and_its_fix_becomes_replacement_lines() {
    let world = world();
    let artifact = json!({ "uri": "file:///build/shop/src/my%20app.txt" });
    let at =
        |line: u32| json!([{ "physicalLocation": { "artifactLocation": artifact, "region": { "startLine": line } } }]);
    let fix = json!({ "deletedRegion": { "startLine": 2, "startColumn": 11, "endColumn": 14 }, "insertedContent": { "text": "the" } });
    let report = json!({ "version": "2.1.0", "runs": [{
        "tool": { "driver": { "name": "Speller", "rules": [
            { "id": "typo", "defaultConfiguration": { "level": "Error" }, "messageStrings": { "m": { "text": "Misspelt {0}" } } },
        ] } },
        "results": [
            { "ruleId": "typo", "message": { "id": "m", "arguments": ["teh"] }, "locations": at(2),
              "fixes": [{ "artifactChanges": [{ "artifactLocation": artifact, "replacements": [fix] }] }] },
            { "message": { "text": "On an old line" }, "locations": at(1) },
            { "message": { "text": "Suppressed" }, "locations": at(2), "suppressions": [{ "kind": "external" }] },
        ],
    }] });
    assert!(
        world
            .import_text(CHANGE, format!("\u{feff}{report:#}"))
            .ok()
            .stdout
            .starts_with("Imported 1 finding; 1 not on changed lines.")
    );
    assert_eq!(
        summary(&world.show(CHANGE)),
        json!([["Speller", "P1", "Misspelt teh", "src/my app.txt", 2, "let é𝄞 = the;\n"]])
    );
    world.import_text(CHANGE, &format!("{report:#}")[..200]).fails_with(&["not valid JSON", "line"]);
}

#[test]
fn rdjson_counts_columns_in_bytes_in_both_of_its_forms() {
    let range = json!({ "start": { "line": 2, "column": 14 }, "end": { "line": 2, "column": 17 } });
    let diagnostic = json!({
        "message": "Misspelt", "location": { "path": "./src/my app.txt", "range": range }, "suggestions": [{ "range": range, "text": "the" }],
    });
    let elsewhere = with(diagnostic.clone(), json!({ "location": { "path": "app.txt" } }));
    let source = json!({ "source": { "name": "speller" }, "severity": "INFO" });
    let report = with(source.clone(), json!({ "diagnostics": [diagnostic, elsewhere] }));
    for rows in [vec![report], vec![with(diagnostic, source), elsewhere]] {
        assert_eq!(
            summary(&world().import(CHANGE, &rows)),
            json!([["speller", "P3", "Misspelt", "src/my app.txt", 2, "let é𝄞 = the;\n"]])
        );
    }
}

#[test]
fn sarif_output_holds_the_open_findings_and_can_be_read_back() {
    let world = world();
    let place = json!({ "path": "src/my app.txt", "start_line": 2.0, "replacement": "fixed\n" });
    let review = world.import(
        CHANGE,
        &[
            with(stale_total(), place),
            json!({ "kind": "question", "priority": "P3", "confidence": 1, "title": "Why?" }),
        ],
    );
    world.rule("dismiss", &review["nodes"][1]);
    let sarif = world.run(&["show", "--format", "sarif"]).json();
    let results = &sarif["runs"][0]["results"];
    assert_eq!(
        json!([each(results, "level"), results[0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]]),
        json!([["error"], "src/my%20app.txt"])
    );
    let read_back = summary(&self::world().import(CHANGE, &[sarif]));
    assert_eq!(
        read_back,
        json!([["import", "P1", "The cached total survives a quantity change", "src/my app.txt", 2, "fixed\n"]])
    );
}

/// A change that ships unless an import says otherwise.
fn shipping(before: &[(&str, &str)], after: &[(&str, &str)]) -> World {
    let world = World::new(before);
    world.configure("[gates]\ncoverage = false");
    world.commit("Edit", after);
    assert_eq!(outcome(&world), "ship");
    world
}

fn outcome(world: &World) -> Value {
    world.review(CHANGE)["verdict"]["outcome"].clone()
}

fn sarif(tool: &str, run: Value) -> String {
    json!({ "version": "2.1.0", "runs": [with(json!({ "tool": { "driver": { "name": tool } }, "results": [] }), run)] })
        .to_string()
}

fn error_at(artifact: Value, region: Value) -> Value {
    let place = json!({ "artifactLocation": artifact, "region": region });
    json!({ "level": "error", "message": { "text": "Wrong" }, "locations": [{ "physicalLocation": place }] })
}

fn error_in(uri: &str, line: u32) -> Value {
    error_at(json!({ "uri": uri }), json!({ "startLine": line }))
}

fn fixing(uri: &str, line: u32, (from, to): (u32, u32), text: &str) -> Value {
    let region = json!({ "startLine": line, "startColumn": from, "endColumn": to });
    let replacement = json!({ "deletedRegion": region, "insertedContent": { "text": text } });
    let change = json!({ "artifactLocation": { "uri": uri }, "replacements": [replacement] });
    with(error_in(uri, line), json!({ "fixes": [{ "artifactChanges": [change] }] }))
}

fn places(world: &World) -> Value {
    let review = world.show(CHANGE);
    let nodes = review["nodes"].as_array().unwrap().iter().filter(|node| node["reviewer"] != "checks");
    nodes.map(|node| json!([node["path"], node["start_line"], node["replacement"]])).collect()
}

fn failed_eslint() -> String {
    let notification = json!({ "level": "error", "message": { "text": "Parsing error: Unexpected token" } });
    let invocation = json!({ "executionSuccessful": false, "toolConfigurationNotifications": [notification] });
    sarif("ESLint", json!({ "invocations": [invocation] }))
}

#[test]
fn a_failed_run_is_named_and_holds_through_a_push_until_a_good_report_replaces_it() {
    let world = shipping(&[], &[("a.txt", "one\n")]);
    world.import_text(CHANGE, failed_eslint()).fails_with(&["ESLint failed", "Unexpected token"]);
    assert_eq!(find(&world.show(CHANGE)["reviewers"], "name", "ESLint")["state"], "failed");
    world.commit("Push", &[("a.txt", "two\n")]);
    world.import_text(CHANGE, sarif("ruff", json!({}))).ok();
    world.import_text(CHANGE, "").ok();
    assert_eq!(outcome(&world), "hold");
    world.import_text(CHANGE, sarif("eslint", json!({}))).ok();
    assert_eq!(outcome(&world), "ship");
}

#[test]
fn a_waiver_covers_the_failure_that_was_seen_and_no_other() {
    let world = shipping(&[], &[("a.txt", "one\n")]);
    world.import_text(CHANGE, failed_eslint()).fails_with(&["ESLint failed"]);
    world.run(&["waive", "ESLint", CHANGE]).ok();
    world.import_text(CHANGE, failed_eslint()).fails_with(&["ESLint failed"]);
    assert_eq!(outcome(&world), "ship");
    world.import_text(CHANGE, failed_eslint().replace("token", "end")).fails_with(&["ESLint failed"]);
    assert_eq!(outcome(&world), "hold");
}

#[test]
fn every_way_in_which_a_report_falls_short_of_a_severe_result_holds() {
    let world = shipping(&[], &[("a.txt", "one\n")]);
    let notified = |level: &str| {
        let notification = json!({ "level": level, "message": { "text": "A rule is invalid" } });
        json!({ "invocations": [{ "executionSuccessful": true, "toolExecutionNotifications": [notification] }] })
    };
    let one = |result: Value| json!({ "results": [result] });
    for (run, words) in [
        (notified("error"), "A rule is invalid"),
        (json!({ "invocations": [{ "executionSuccessful": false }] }), "did not succeed"),
        (json!({ "results": null }), "no list of results"),
        (one(error_in("gone.txt", 1)), "`gone.txt` is no file"),
        (one(error_in("a.txt", 40)), "has no line 40"),
        (one(with(error_in("a.txt", 1), json!({ "message": {} }))), "no message"),
        (one(with(error_in("a.txt", 1), json!({ "level": "fatal" }))), "unknown level"),
    ] {
        world.import_text(CHANGE, sarif("lint", run)).fails_with(&[words]);
        assert_eq!(outcome(&world), "hold", "{words}");
        assert!(world.import_text(CHANGE, sarif("lint", notified("warning"))).ok().stderr.contains("lint warns"));
        assert_eq!(outcome(&world), "ship");
    }
    let mild = with(error_in("gone.txt", 1), json!({ "level": "warning" }));
    world.import_text(CHANGE, sarif("lint", one(mild))).fails_with(&["is no file"]);
    assert_eq!(outcome(&world), "ship");
}

#[test]
fn a_malformed_severe_row_holds_until_it_is_corrected() {
    let world = shipping(&[], &[("a.txt", "one\n")]);
    let row = json!({ "reviewer": "bot", "kind": "bug", "priority": "P0", "title": "Wrong" });
    world.import_text(CHANGE, row.to_string()).fails_with(&["confidence"]);
    assert_eq!(outcome(&world), "hold");
    world.import(CHANGE, &[with(row, json!({ "priority": "P3", "confidence": 1 }))]);
    assert_eq!(outcome(&world), "ship");
}

#[test]
fn a_syntax_error_beyond_the_changed_lines_and_an_error_about_no_file_are_kept() {
    let world = shipping(&[("a.txt", "x = 1\ny = 2\n")], &[("a.txt", "x = (\ny = 2\n")]);
    let at_the_end = with(error_in("a.txt", 3), json!({ "ruleId": "invalid-syntax" }));
    let nowhere = json!({ "level": "note", "message": { "text": "No licence" } });
    world.import_text(CHANGE, sarif("ruff", json!({ "results": [at_the_end, nowhere] }))).ok();
    assert_eq!(places(&world), json!([["a.txt", 2, null], [null, null, null]]));
}

fn monorepo() -> World {
    let before = [("app.txt", "root\n"), ("web/app.txt", "web\n"), ("api/app.txt", "old\n"), ("api/only.txt", "x\n")];
    shipping(&before, &[("api/app.txt", "new\n")])
}

#[test]
fn paths_from_a_subfolder_are_resolved_by_whatever_the_report_gives_away() {
    let based = error_at(json!({ "uri": "app.txt", "uriBaseId": "API" }), json!({ "startLine": 1 }));
    let bases = json!({ "API": { "uri": "api/", "uriBaseId": "ROOT" }, "ROOT": { "uri": "file:///ci/build/" } });
    let quoting = error_at(
        json!({ "uri": "app.txt", "uriBaseId": "%SRCROOT%" }),
        json!({ "startLine": 1, "snippet": { "text": "new" } }),
    );
    for run in [
        json!({ "results": [based], "originalUriBaseIds": bases }),
        json!({ "results": [quoting] }),
        json!({ "results": [error_in("app.txt", 1), error_in("only.txt", 1)] }),
        json!({ "results": [error_in("/src/app.txt", 1), error_in("/src/only.txt", 1)] }),
        json!({ "results": [error_in("../api/app.txt", 1)] }),
        json!({ "results": [error_in("C:\\ci\\api\\app.txt", 1)] }),
    ] {
        let world = monorepo();
        world.import_text(CHANGE, sarif("lint", run.clone())).ok();
        assert_eq!(places(&world), json!([["api/app.txt", 1, null]]), "{run}");
    }
}

#[test]
fn an_ambiguous_path_holds_until_the_folder_is_known() {
    let mut world = monorepo();
    let report = sarif("lint", json!({ "results": [error_in("app.txt", 1)] }));
    world.import_text(CHANGE, &report).fails_with(&["ambiguous", "api/app.txt", "--folder"]);
    assert_eq!(outcome(&world), "hold");
    world.run(&["import", CHANGE, "../findings.jsonl", "--folder", "nowhere"]).fails_with(&["no folder"]);
    world.run(&["import", CHANGE, "../findings.jsonl", "--folder", "."]).ok();
    assert_eq!(outcome(&world), "ship");
    world.folder = world.repo.join("api");
    world.import_text(CHANGE, &report).ok();
    assert_eq!(places(&world), json!([["api/app.txt", 1, null]]));
}

#[test]
fn a_fix_is_the_tools_own_result_or_there_is_none() {
    const LINE: &str = "print(\"café𝄞\", f\"plain\")\n";
    const FIXED: &str = "print(\"café𝄞\", \"plain\")\n";
    let report = |tool, columns, text| sarif(tool, json!({ "results": [fixing("a.txt", 1, columns, text)] }));
    let range = json!({ "start": { "line": 1, "column": 16 }, "end": { "line": 1, "column": 24 } });
    let rdjson = json!({ "source": { "name": "ruff" }, "diagnostics": [{
        "message": "Needless", "location": { "path": "a.txt", "range": range },
        "suggestions": [{ "range": range, "text": "\"plain\"" }],
    }] });
    let marked = |text: &str| format!("\u{feff}{text}");
    for (content, report, fix) in [
        (LINE.to_owned(), report("ruff", (16, 24), "\"plain\""), json!(FIXED)),
        (LINE.to_owned(), rdjson.to_string(), json!(FIXED)),
        (marked(LINE), report("ruff", (16, 24), "\"plain\""), json!(marked(FIXED))),
        (LINE.to_owned(), report("Semgrep OSS", (20, 28), FIXED.trim_end()), json!(FIXED)),
        (LINE.to_owned(), report("Semgrep OSS", (20, 28), "\"plain\""), json!(null)),
        (marked(LINE), report("other", (17, 25), "\"plain\""), json!(null)),
        (LINE.to_owned(), report("other", (13, 14), "inside a character"), json!(null)),
        (LINE.to_owned(), report("other", (17, 90), "past the end"), json!(null)),
    ] {
        let world = World::new(&[]);
        world.commit("Add", &[("a.txt", &content)]);
        world.import_text(CHANGE, &report).ok();
        assert_eq!(places(&world), json!([["a.txt", 1, fix]]), "{report}");
    }
}

#[test]
fn eslint_counts_a_line_separator_as_a_line() {
    let world = shipping(&[("a.txt", "a\u{2028}b\nold\nc\n")], &[("a.txt", "a\u{2028}b\nnew\nc\n")]);
    world.import_text(CHANGE, sarif("ESLint", json!({ "results": [fixing("a.txt", 3, (1, 2), "x")] }))).ok();
    assert_eq!(places(&world), json!([["a.txt", 2, null]]));
}

#[test]
fn ruff_on_a_notebook_gets_the_cells_line_or_the_file_and_never_a_fix() {
    let cell = |kind: &str, source: &[&str]| json!({ "cell_type": kind, "metadata": {}, "source": source });
    for (first_line, is_counted) in [("x = 1\n", true), ("%%bash\n", false)] {
        let cells = [
            cell("markdown", &["# Title\n", "text"]),
            cell("code", &[first_line, "y = 2\n"]),
            cell("code", &[]),
            cell("code", &["print(x)\n", "import os"]),
        ];
        let notebook = format!("{:#}\n", json!({ "cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4 }));
        let line = notebook.lines().position(|line| line.contains("import os")).map(|index| index + 1);
        let world = World::new(&[]);
        world.commit("Add", &[("n.ipynb", &notebook)]);
        world.import_text(CHANGE, sarif("ruff", json!({ "results": [fixing("n.ipynb", 6, (1, 2), "")] }))).ok();
        assert_eq!(places(&world), json!([["n.ipynb", line.filter(|_| is_counted), null]]));
    }
}
