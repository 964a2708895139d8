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
    let (world, artifact) = (world(), json!({ "uri": "file:///build/shop/src/my%20app.txt" }));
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
    let (world, place) = (world(), json!({ "path": "src/my app.txt", "start_line": 2.0, "replacement": "mended\n" }));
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
        json!([["import", "P1", "The cached total survives a quantity change", "src/my app.txt", 2, "mended\n"]])
    );
}
