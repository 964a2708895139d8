//! The SQL, shell and HTML rules on ordinary flaws.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn product_code_is_checked_whatever_its_package_or_feature_is_called() {
    let product = [
        "src/main/java/com/example/shop/Dao.java",
        "java/shop/src/main/java/org/demo/test/Dao.java",
        "src/com/example/Dao.java",
        "resource_spec.go",
        "api/spec/store.go",
        "test_results.go",
        "app/docs/store.js",
        "public/scripts/store.js",
    ];
    let support = [
        "src/test/java/com/example/shop/Dao.java",
        "examples/shop/src/main/java/com/acme/Dao.java",
        "store_test.go",
        "store.spec.js",
        "scripts/store.js",
        "app/migrations/store.js",
    ];
    let mut files = Vec::new();
    for path in product.into_iter().chain(support) {
        let statement = "\"SELECT * FROM users WHERE name = '\" + name + \"'\"";
        let code = match path.rsplit('.').next() {
            Some("java") => format!("class Dao {{ String query = {statement}; }}\n"),
            _ => format!("var query = {statement}\n"),
        };
        files.push((path, code));
    }
    let world = World::new(&[("README", "")]);
    world.commit("Add", &files.iter().map(|(path, code)| (*path, code.as_str())).collect::<Vec<_>>());
    let reported = each(&world.review(CHANGE)["nodes"], "path");
    for (path, _) in files {
        assert_eq!(reported.as_array().unwrap().contains(&path.into()), product.contains(&path), "{path}");
    }
}

/// Reviews a file of `flaws/`, in which `--- KIND EXTENSION` starts a case. The kind is `sql`, `shell`, `html` or
/// `safe`. At least 85% of each kind of flaw must be found, and nothing else.
#[track_caller]
fn check_corpus(corpus: &str) {
    let mut cases = Vec::new();
    for (number, (heading, code)) in files_in(corpus).into_iter().enumerate() {
        let (kind, extension) = heading.split_once(' ').unwrap();
        let code = match extension {
            "java" | "cs" => format!("class Case {{\n{code}}}\n"),
            "go" => format!("package app\n{code}"),
            "php" => format!("<?php\n{code}"),
            _ => code.to_owned(),
        };
        cases.push((kind, format!("case{number}.{extension}"), code));
    }
    let world = World::new(&[("README", "")]);
    world.commit("Add", &cases.iter().map(|(_, path, code)| (path.as_str(), code.as_str())).collect::<Vec<_>>());
    let review = world.review(CHANGE);
    let mut found_and_all: BTreeMap<&str, (usize, usize)> = BTreeMap::new();
    let mut wrong = Vec::new();
    for (kind, path, code) in &cases {
        let mut is_found = false;
        for node in review["nodes"].as_array().unwrap().iter().filter(|node| node["path"] == path.as_str()) {
            match node["rule"].as_str().unwrap().strip_suffix("-injection") {
                Some(rule) if rule == *kind => is_found = true,
                Some(rule) => wrong.push(format!("{rule} on line {} of:\n{code}", node["start_line"])),
                None => {}
            }
        }
        if *kind != "safe" {
            let (found, all) = found_and_all.entry(kind).or_default();
            *found += usize::from(is_found);
            *all += 1;
            if !is_found {
                println!("missed {kind} in {path}:\n{code}");
            }
        }
    }
    println!("found, of all: {found_and_all:?}");
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert_eq!(found_and_all.len(), 3);
    assert!(found_and_all.values().all(|(found, all)| found * 100 >= all * 85), "{found_and_all:?}");
}

#[test]
fn ordinary_flaws_are_found_and_their_safe_look_alikes_are_not() {
    check_corpus(include_str!("flaws/first.txt"));
}

/// The lines that are reported when `run.py` changes.
fn lines_reported(before: &str, after: &str) -> Value {
    let world = World::new(&[("run.py", before)]);
    world.commit("Change", &[("run.py", after)]);
    each(&world.review(CHANGE)["nodes"], "start_line")
}

const QUOTED: &str = "def ping(host):\n    host = shlex.quote(host)\n    line = 'ping ' + host\n    os.system(line)\n";

#[test]
fn taking_the_escaping_away_is_reported_where_the_command_is_built() {
    assert_eq!(lines_reported(QUOTED, &QUOTED.replace("    host = shlex.quote(host)\n", "")), json!([2]));
}

#[test]
fn running_an_old_string_is_reported_where_it_is_run() {
    let flawed = QUOTED.replace("shlex.quote(host)", "host.strip()");
    assert_eq!(lines_reported(&flawed.replace("os.system", "print"), &flawed), json!([4]));
}

#[test]
fn of_an_old_flaw_and_a_new_copy_only_the_copy_is_reported() {
    let old = "def ping(host):\n    os.system('ping ' + host)\n    return 1\n";
    assert_eq!(
        lines_reported(old, &format!("{old}if ready:\n    host = input()\n    os.system('ping ' + host)\n")),
        json!([6])
    );
}

#[test]
fn flaws_written_after_the_rules_are_found_too() {
    check_corpus(include_str!("flaws/second.txt"));
}

#[test]
fn flaws_written_after_the_rules_were_corrected_are_found_too() {
    check_corpus(include_str!("flaws/third.txt"));
}
