//! What seats are told beside the diff.

use crate::support::model::*;
use crate::support::*;

fn opening(world: &World) -> String {
    let model = Model::start(world, |_| finish());
    world.review(CHANGE);
    model.asked().remove(0).opening
}

#[test]
fn guidance_comes_from_the_base_and_only_for_the_paths_that_changed() {
    let rules =
        "[[guidance]]\npaths = ['shop/**']\ntext = 'RULE-SHOP'\n[[guidance]]\npaths = ['web/**']\ntext = 'RULE-WEB'\n";
    let world = World::new(&[
        ("AGENTS.md", "RULE-ROOT\n"),
        ("shop/CLAUDE.md", "RULE-NEAR\n"),
        ("web/AGENTS.md", "RULE-FAR\n"),
        (".quorate.toml", rules),
        ("shop/cart.py", CART_BEFORE),
    ]);
    let planted = "[[guidance]]\npaths = ['**']\ntext = 'RULE-PLANTED'\n";
    world.commit(
        "Cache",
        &[
            ("shop/cart.py", CART_AFTER),
            ("AGENTS.md", "RULE-EDITED\n"),
            ("shop/AGENTS.md", "RULE-ADDED\n"),
            (".quorate.toml", planted),
        ],
    );
    let opening = opening(&world);
    let guidance = opening.split("<change-").next().unwrap();
    let mut given: Vec<&str> = guidance.lines().filter(|line| line.starts_with("RULE-")).collect();
    given.sort_unstable();
    assert_eq!(given, ["RULE-NEAR", "RULE-ROOT", "RULE-SHOP"]);
}

#[test]
fn seats_see_the_callers_of_a_change_and_the_definitions_that_it_uses() {
    let world = World::new(&[
        ("tax.py", "def rate(region):\n    return RATES[region]\n\n\ndef unrelated():\n    return 'far away'\n"),
        ("price.py", "from tax import rate\n\n\ndef price(net):\n    return net\n"),
        ("till.py", "from price import price\n\n\ndef ring_up(item):\n    return price(item.net)\n"),
    ]);
    world.commit("Tax", &[("price.py", "from tax import rate\n\n\ndef price(net):\n    return net * rate('eu')\n")]);
    let opening = opening(&world);
    let is_given = |code| opening.contains(code);
    assert_eq!(["RATES[region]", "price(item.net)", "far away"].map(is_given), [true, true, false], "{opening}");
}

#[test]
fn a_change_that_overflows_the_window_is_split_between_cohorts() {
    let world = World::new(&[]);
    let padding: String = (0..60).map(|n| format!("    value = value + {n}\n")).collect();
    for topic in ["tax", "mail", "stock"] {
        world.write(&format!("{topic}/core.py"), format!("def {topic}_core(value):\n{padding}    return value\n"));
        let call = format!(
            "from {topic}.core import {topic}_core\n\n\ndef run(value):\n{padding}    return {topic}_core(value)\n"
        );
        world.write(&format!("{topic}/entry.py"), call);
    }
    world.commit("Add", &[]);
    let model = Model::start(&world, |_| finish());
    world.configure(&format!("level = 'light'\n{}context_tokens = 10000", model.settings()));
    assert_eq!(world.review(CHANGE)["unread"], serde_json::json!([]));
    let batches: Vec<Asked> = model.asked().into_iter().filter(|asked| asked.role == "engineer").collect();
    assert!(batches.len() > 1);
    for (batch, topic) in batches.iter().flat_map(|batch| ["tax", "mail", "stock"].map(|topic| (batch, topic))) {
        let shows = |file| batch.opening.contains(&format!("=== {topic}/{file}.py"));
        assert_eq!(shows("core"), shows("entry"), "{topic}");
    }
}

#[test]
fn a_hunk_comes_with_the_whole_function_that_it_is_in() {
    let source = |middle: u32| {
        let steps: String =
            (1..=20).map(|step| format!("    step({})\n", if step == 10 { middle } else { step })).collect();
        format!(
            "def before():\n    return 'outside'\n\n\ndef run(job):\n{steps}\n\ndef after():\n    return 'outside'\n"
        )
    };
    let world = World::new(&[("job.py", &source(10))]);
    world.commit("Edit", &[("job.py", &source(99))]);
    let opening = opening(&world);
    let is_given = |code| opening.contains(code);
    assert_eq!(
        ["   5  def run(job):", "  25      step(20)", "outside"].map(is_given),
        [true, true, false],
        "{opening}"
    );
}
