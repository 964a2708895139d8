//! Every rule, on code that must fire it and on look-alikes that must not.
//!
//! A file in `cases` is the base's files, `=== head`, and the head's; `--- path` starts a file. A line that must be
//! reported ends in `⚑rule`, and then in `→` and its replacement if the rule must offer one. No other line may be.

use std::collections::BTreeSet;

use crate::support::*;

#[track_caller]
fn check(case: &str) {
    let case = ('\u{202a}'..='\u{2069}')
        .fold(case.to_owned(), |text, c| text.replace(&format!("<U+{:04X}>", u32::from(c)), &c.to_string()));
    let (base, head) = case.split_once("=== head\n").unwrap();
    let mut expected = BTreeSet::new();
    let mut files = Vec::new();
    for (path, text) in files_in(head) {
        let mut code = String::new();
        for (number, line) in (1..).zip(text.lines()) {
            let (line, mark) = line.split_once(" ⚑").map_or((line, None), |(line, mark)| (line, Some(mark)));
            expected.extend(mark.map(|mark| format!("{path}:{number} {mark}")));
            code += &format!("{line}\n");
        }
        files.push((path, code));
    }
    let world = World::new(&files_in(base));
    world.git(&["rm", "-r", "--quiet", "--ignore-unmatch", "."]);
    world.commit("Change", &files.iter().map(|(path, code)| (*path, code.as_str())).collect::<Vec<_>>());
    let review = world.review(CHANGE);
    let describe = |node: &serde_json::Value| {
        let fix = node["replacement"].as_str().map(|lines| format!(" →{}", lines.trim_end())).unwrap_or_default();
        format!("{}:{} {}{fix}", node["path"].as_str().unwrap(), node["start_line"], node["rule"].as_str().unwrap())
    };
    let found: BTreeSet<String> = review["nodes"].as_array().unwrap().iter().map(describe).collect();
    assert!(
        found == expected,
        "missed: {:#?}\nwrong: {:#?}\n{}",
        &expected - &found,
        &found - &expected,
        review["verdict"]
    );
}

macro_rules! cases {
    ($($name:ident),+) => {
        $(#[test]
        fn $name() {
            check(include_str!(concat!("cases/", stringify!($name), ".txt")));
        })+
    };
}

cases!(sql, shell, html, tls, focused, direction, workflows, links, unused, removed, callers, project);

#[test]
fn a_project_rule_that_cannot_be_used_holds_the_verdict_and_is_named() {
    let world = World::new(&[(".quorate/rules/bad.yml", "language: python\nrule: { kind: no_such_node }\n")]);
    world.configure("[gates]\ncoverage = false");
    world.commit("Add", &[("a.py", "x = 1\n")]);
    let verdict = &world.review(CHANGE)["verdict"];
    assert!(
        verdict["outcome"] == "hold" && verdict["reasons"][0].as_str().unwrap().contains(".quorate/rules/bad.yml"),
        "{verdict}"
    );
}

#[test]
fn a_removed_polyfill_is_missed_only_by_those_who_import_it() {
    check(include_str!("cases/polyfills.txt"));
}

#[test]
fn removed_symbols_are_followed_through_aliases_components_kotlin_and_swift() {
    check(include_str!("cases/languages.txt"));
}
