//! What must hold on every forge.

use serde_json::json;

use super::Case;
use crate::support::hosted::Hosted;
use crate::support::proxy::{Exchange, Mishap};
use crate::support::pty::Terminal;
use crate::support::*;

pub fn a_review_arrives_whole_and_is_not_sent_again<F: Hosted>() {
    let mut case = Case::<F>::with_findings();
    assert!(case.run_publish().ok().stdout.contains("Published"));
    assert!(case.run_publish().ok().stdout.contains("Nothing new"));
    case.move_to_another_machine("laptop");
    case.import_findings();
    assert!(case.run_publish().ok().stdout.contains("Nothing new"));
    case.assert_one_whole_review("three publishes");
}

pub fn threads_and_ci_are_read<F: Hosted>() {
    let case = Case::<F>::unreviewed();
    case.forge.start_thread(4, &format!("Who clears this? {}", planted_token()));
    case.forge.set_check("lint", true);
    case.forge.set_check("tests", false);
    let review = case.world.review(&case.url);
    assert_eq!(each(&review["files"], "path"), json!(["cart.py"]));
    assert_eq!(["lint", "tests"].map(|name| &find(&review["ci"], "name", name)["state"]), ["passed", "failed"]);
    assert_eq!(each(&review["threads"], "end_line"), json!([4]));
    assert!(review["threads"].to_string().contains("Who clears this? [masked]"), "{review:#}");
}

pub fn a_reply_whose_answer_is_lost_arrives_once<F: Hosted>() {
    let case = Case::<F>::unreviewed();
    case.forge.start_thread(4, "Who clears this?");
    let mut terminal = Terminal::open(&case.world, &["open", &case.url]);
    terminal.wait_for("Who clears").press("]mNobody\r").wait_for(&format!("To {}", F::NAME));
    case.proxy.plan_for(Exchange::is_write, Mishap::AnswerLost);
    terminal.press("y");
    // Where a reply takes two requests, the person is told that it failed, and sends it again.
    let has_ended = |screen: &str| screen.contains("Replied") || screen.contains("no usable answer");
    eventually(|| terminal.screen(), || has_ended(&terminal.screen()));
    if !terminal.screen().contains("Replied") {
        terminal.press("m\r").wait_for(&format!("To {}", F::NAME)).press("y").wait_for("Replied");
    }
    terminal.wait_for("2 comments");
    let seen = case.forge.seen();
    assert!(matches!(&seen.comments[..], [(4, text)] if text.contains("Nobody")) && !seen.has_pending, "{seen:#?}");
}

pub fn only_the_reviewed_head_is_approved_and_merged<F: Hosted>() {
    let Case { world, forge, url, proxy } = Case::<F>::unreviewed();
    world.review(&url);
    let head = world.commit("More", &[("more.py", "x = 1\n")]);
    forge.push_head(&world);
    world.run(&["approve", &url, "--yes"]).fails_with(&["head has moved"]);
    world.run(&["merge", &url, "--yes"]).fails_with(&["you reviewed"]);
    assert!(!proxy.exchanges().iter().any(Exchange::is_write));

    assert_eq!(world.review(&url)["space"]["head"], head);
    world.run(&["request-changes", &url, "--yes", "-m", "Not yet"]).ok();
    assert!(forge.seen().requests_changes);
    world.run(&["approve", &url, "--yes", "-m", "LGTM"]).ok();
    let seen = forge.seen();
    assert!(seen.is_approved && !seen.is_merged, "{seen:#?}");
    assert_eq!(
        seen.summaries.iter().map(|body| quorate::publish::without_markers(body)).collect::<Vec<_>>(),
        ["Not yet", "LGTM"]
    );
    proxy.plan_for(Exchange::is_write, Mishap::AnswerLost);
    assert!(world.run(&["merge", &url, "--yes"]).ok().stdout.contains("Merged"));
    assert!(forge.seen().is_merged);
}

pub fn a_review_begun_in_the_browser_is_taken_up<F: Hosted>() {
    let case = Case::<F>::with_findings();
    case.forge.begin_review_in_browser("Why a cache?");
    case.run_publish().fails_with(&["pending review", "--include-pending"]);
    assert!(case.forge.seen().comments.is_empty());
    Run::of(case.publish().arg("--include-pending").output().unwrap()).ok();
    let mut seen = case.forge.seen();
    seen.comments.sort();
    assert!(matches!(&seen.comments[..], [(4, own), (7, _), (11, _)] if own == "Why a cache?"), "{seen:#?}");
    assert!(seen.summaries.len() == 1 && !seen.has_pending, "{seen:#?}");
}

pub fn the_inbox_has_the_request_and_a_refusal_names_the_forge<F: Hosted>() {
    let Case { mut world, url, forge: _forge, proxy: _proxy } = Case::<F>::unreviewed();
    let reviews = world.run(&["review", "--inbox", "--json"]).json();
    assert_eq!(each(&each(&reviews, "space"), "id"), json!([world.show(&url)["space"]["id"]]));
    for (_, value) in world.variables.iter_mut().filter(|(name, _)| name.ends_with("_TOKEN")) {
        *value = "expired".to_owned();
    }
    world.run(&["review", &url]).fails_with(&[&format!("{} answered 401", F::NAME), "wrong or has expired"]);
}
