//! The parsers that this project wrote, on mangled input. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make a longer run.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use quorate::checks::{links::Links, reports};
use quorate::git::{Target, Text, follow, splice};
use quorate::redact;
use quorate::text::{markdown, terminal};
use serde_json::{Value, json};

use crate::support::planted_token;

fn seeded() -> ProptestConfig {
    let usual = ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
    ProptestConfig {
        rng_seed: if usual.rng_seed == RngSeed::Random { RngSeed::Fixed(1) } else { usual.rng_seed },
        ..usual
    }
}

/// Pieces that mean something to one of the parsers, among any others.
fn text() -> impl Strategy<Value = String> {
    let pieces = "\n|\r\n|\r| |\t|\0|\u{feff}|\x1b[|\u{202e}|é|界|`|```|#|@|<|>|<!--|](|[|)|!|\\|..|/|:|://|=|\"|'|-|+|*|0|1|4294967296|a|\
        @@ -1,2 +1,2 @@|@@ -|,| +|%2|password = \"|-----BEGIN PRIVATE KEY-----|github.com/a/b/pull/|page|.html|> |- |1. ";
    let piece = prop_oneof![6 => prop::sample::select(pieces.split('|').map(str::to_owned).collect::<Vec<_>>()), 1 => ".{0,4}", 1 => Just(planted_token())];
    prop::collection::vec(piece, 0..40).prop_map(|pieces| pieces.concat())
}

fn any_json() -> impl Strategy<Value = Value> {
    let numbers = prop::sample::select(vec![0_i64, 1, 2, -1, 4_294_967_295, i64::MAX]).prop_map(Value::from);
    prop_oneof![4 => numbers, 2 => text().prop_map(Value::from), 1 => Just(Value::Null), 1 => Just(json!([{}])), 1 => Just(json!({}))]
}

/// `value` with some of its parts, counted in order, replaced.
fn mangle(value: &mut Value, next: &mut usize, changes: &[(usize, Value)]) {
    *next += 1;
    match (changes.iter().find(|(position, _)| position == next), value) {
        (Some((_, other)), value) => *value = other.clone(),
        (None, Value::Object(fields)) => fields.values_mut().for_each(|field| mangle(field, next, changes)),
        (None, Value::Array(items)) => items.iter_mut().for_each(|item| mangle(item, next, changes)),
        _ => {}
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn nothing_that_a_terminal_obeys_gets_through(text in text(), width in 0..30_usize) {
        for shown in terminal::wrap(&text, width).chain([terminal::line(&text).into_owned(), terminal::fit(&text, width), terminal::fit_end(&text, width)]) {
            prop_assert!(!shown.chars().any(|character| character.is_control() || character == '\u{202e}'), "{shown:?}");
        }
    }

    #[test]
    fn markdown_stays_text(text in text()) {
        use pulldown_cmark::{Event, Parser, Tag};
        for safe in [markdown::block(&text), markdown::line(&text), markdown::code(&text), markdown::fence("", &text)] {
            let is_live = |event: &Event| matches!(event, Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. }));
            prop_assert!(!Parser::new(&safe).any(|event| is_live(&event)), "{safe:?}");
        }
    }

    #[test]
    fn masking_keeps_the_lines_and_hides_the_credential(before in text(), after in text()) {
        let text = format!("{before} {} {after}", planted_token());
        let masked = redact::mask(&text);
        prop_assert_eq!(masked.matches('\n').count(), text.matches('\n').count());
        let token = format!(" {} ", planted_token());
        prop_assert!(!masked.contains(&token));
    }

    #[test]
    fn targets_links_plans_and_patches_never_panic(text in text(), line in 0..9_u32) {
        _ = text.parse::<Target>();
        _ = Links::of(&Text::new(text.clone()));
        prop_assert!(quorate::site::plan::promises(&text).iter().all(|promise| !promise.trim().is_empty()));
        _ = quorate::forge::Patch::parse(&text).holds(quorate::review::Side::Right, &vec![String::new(); line as usize]);
    }

    #[test]
    fn an_anchor_lands_in_the_file_and_a_fix_leaves_the_rest(old in text(), new in text(), fix in "[a-z]{1,3}", line in 1..5_u32) {
        let before = Text::new(old.clone());
let after = Text::new(new.clone());
        let line = line.min(before.line_count().max(1));
        let landed = follow(&before, &after, line, line);
        prop_assert!(1 <= landed.start && landed.start <= landed.end && landed.end <= after.line_count().max(1));
        _ = splice(old.as_bytes(), new.as_bytes(), (line, line), &fix);
        if let Ok(fixed) = splice(old.as_bytes(), old.as_bytes(), (line, line), &fix) {
            let fixed = Text::from_bytes(&fixed);
            prop_assert!((1..=before.line_count()).all(|number| number == line || fixed.raw_line(number) == before.raw_line(number)));
        }
    }

    #[test]
    fn mangled_reports_never_panic(changes in prop::collection::vec((2..45_usize, any_json()), 1..4), file in text()) {
        let region = json!({ "startLine": 1, "startColumn": 2, "endLine": 2, "endColumn": 3 });
        let range = json!({ "start": { "line": 1, "column": 2 }, "end": { "line": 2, "column": 3 } });
        let place = json!({ "uri": "a%20b.py" });
        let fix = json!({ "artifactChanges": [{ "artifactLocation": place, "replacements": [{ "deletedRegion": region, "insertedContent": { "text": "x" } }] }] });
        let result = json!({ "ruleIndex": 0, "message": { "text": "m" }, "locations": [{ "physicalLocation": { "artifactLocation": place, "region": region } }], "fixes": [fix] });
        let sarif = json!({ "version": "2.1.0", "runs": [{ "tool": { "driver": { "name": "t", "rules": [{ "id": "r" }] } }, "results": [result] }] });
        let rdjson = json!({ "diagnostics": [{ "message": "m", "location": { "path": "a", "range": range }, "suggestions": [{ "range": range, "text": "x" }] }] });
        for mut report in [sarif, rdjson] {
            mangle(&mut report, &mut 0, &changes);
            let source = reports::Source::new("a", file.as_bytes(), Text::new(file.clone()));
            for diagnostic in reports::read(&report).into_iter().flatten().flat_map(|run| run.results).flatten() {
                _ = diagnostic.into_finding(&source).well_formed();
            }
        }
    }
}
