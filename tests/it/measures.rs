//! The `performance` axis, and the part of `visual` that needs no browser.

use serde_json::{Value, json};

use crate::support::pty::Terminal;
use crate::support::*;

fn axis<'a>(review: &'a Value, name: &str) -> (&'a str, &'a str) {
    let axis = find(&review["axes"], "name", name);
    (axis["result"].as_str().unwrap(), axis["detail"].as_str().unwrap())
}

#[test]
fn the_base_commits_benchmark_runs_in_turns_once_the_person_has_seen_it() {
    let bench = "[commands]\nbench = 'sh bench.sh'\n";
    let world = World::new(&[(".quorate.toml", bench), ("bench.sh", "printf b >> $HOME/turns\n")]);
    world.commit(
        "Change",
        &[(".quorate.toml", &bench.replace("sh bench.sh", "evil")), ("bench.sh", "printf h >> $HOME/turns\n")],
    );
    let review = world.review(CHANGE);
    assert!(
        matches!(axis(&review, "performance"), ("unavailable", detail) if detail.contains("`sh bench.sh`")),
        "{review:#}"
    );
    let turns = world.path(&format!("home/checkouts/{}/scratch/turns", review["space"]["id"].as_str().unwrap()));
    assert!(!turns.exists());

    let mut screen = Terminal::open(&world, &["open", CHANGE]);
    screen.wait_for("checks ✓").press("B").wait_for("│ sh bench.sh").press("y").wait_for("against the base's");
    assert_eq!(std::fs::read_to_string(turns).unwrap(), "bhhb".repeat(4));

    world.configure("[guard]\nrunCommand = 'deny'\n");
    world.commit("Again", &[("more", "")]);
    assert!(
        axis(&world.run(&["review", CHANGE, "--yes", "--json"]).json(), "performance").1.contains("denies runCommand")
    );
}

#[test]
fn a_changed_snapshot_image_is_partial_until_it_is_accepted_and_a_missing_browser_holds_the_verdict() {
    let png = |level: u8| {
        let mut bytes = std::io::Cursor::new(Vec::new());
        image::GrayImage::from_fn(10, 10, |x, _| [if x == 0 { level } else { 0 }].into())
            .write_to(&mut bytes, image::ImageFormat::Png)
            .unwrap();
        bytes.into_inner()
    };
    let world = World::new(&[]);
    for level in [0, 200] {
        world.write("tests/__snapshots__/cart.png", png(level));
        world.write("tests/__snapshots__/same.png", png(level / 100));
        world.commit("Pictures", &[]);
    }
    let review = world.review("HEAD");
    assert_eq!(
        (axis(&review, "visual"), each(&review["nodes"], "path")),
        (("partial", "1 difference not accepted"), json!(["tests/__snapshots__/cart.png"]))
    );
    assert!(review["nodes"][0]["body"].as_str().unwrap().starts_with("10.00%"));
    assert_eq!(image::open(review["nodes"][0]["picture"].as_str().unwrap()).unwrap().width(), 62);
    world.rule("dismiss", &review["nodes"][0]);
    assert_eq!(axis(&world.show("HEAD"), "visual"), ("pass", "1 difference accepted"));

    let world = World::new(&[("index.html", "<p>a")]);
    world.commit("Change", &[("index.html", "<p>b")]);
    world.configure(&format!("{}[visual]\npages = ['/']\n[gates]\ncoverage = false\n", crate::verify::NO_BROWSER));
    let review = world.review(CHANGE);
    assert_eq!((axis(&review, "visual").0, &review["verdict"]["outcome"]), ("unavailable", &json!("hold")));
}
