//! GitLab's inbox, threads, pipelines and merging.

use serde_json::{Value, json};

use super::Case;
use crate::support::gitlab::{GitLab, URL};
use crate::support::hosted::Hosted;
use crate::support::pty::Terminal;
use crate::support::*;

const NAME: &str = "acme/web/shop#7";

/// The inbox ignores a refresh while an earlier one is under way.
fn refresh_until(terminal: &mut Terminal, news: &str) {
    let has_news = |row: &str| row.contains("I requested changes") && row.contains(news);
    eventually(|| news.to_owned(), || terminal.press("r").settled_screen().lines().any(has_news));
}

#[test]
fn a_whole_day_goes_from_the_inbox_to_the_merge() {
    let Case { world, forge: gitlab, proxy: _proxy, .. } = Case::<GitLab>::unreviewed();
    gitlab.start_thread(11, "Is the sum right?");
    gitlab.set_check("tests", false);
    gitlab.state().log = "section_start:1767323045:script\r\x1b[0K\x1b[31mtest_total FAILED\x1b[0m\n";
    let mut terminal = Terminal::start(&world, env!("CARGO_BIN_EXE_quorate"), &[], (130, 60));
    terminal.wait_for("Waiting for my review").wait_for_row(NAME, "+4").press("\r");
    terminal.wait_for("checks ✓").wait_for("CI ✗").wait_for("Is the sum right?");
    terminal.press("]r").wait_for("To GitLab").press("y").wait_for("resolved");
    terminal
        .press("o")
        .wait_for(" Conversation ")
        .press("\t")
        .wait_for("no conflicts")
        .press("\t")
        .wait_for("script failure")
        .wait_for("test_total FAILED");
    assert!(!terminal.screen().contains("section_start"));
    terminal.press("q").wait_until_gone("test_total FAILED");
    terminal.press("gR").wait_for("Run the failed checks").press("y");
    eventually(|| "the retry".to_owned(), || gitlab.state().jobs[0]["status"] == "pending");
    terminal.wait_for("CI …").press(":4\rmWho clears this?\r").wait_for("Saved");
    terminal.press("!Not yet\r").wait_for("[ ] Verdict").press("y").wait_for("Published");
    let link = terminal.press(":4\rgy").copied(1);
    let head = world.git(&["rev-parse", "HEAD"]);
    assert!(link.ends_with(&format!("/acme/web/shop/-/blob/{head}/cart.py?plain=1#L4")), "{link}");
    terminal.press("q").wait_for("Inbox").wait_for("as of");

    gitlab.start_thread(4, "The next push does.");
    refresh_until(&mut terminal, "replied");
    let head = world.commit("Shift", &[("cart.py", &format!("# The cart.\n{CART_AFTER}"))]);
    gitlab.push_head(&world);
    gitlab.set_check("tests", true);
    refresh_until(&mut terminal, "pushed since");
    terminal.press("\r");
    terminal.wait_for("round 2").wait_for("CI ✓").wait_for("The next push does.");
    assert_eq!(each(&world.show(URL)["threads"], "end_line"), json!([12, 5, 5]));
    terminal.press("KLGTM\r").wait_for("[ ] Verdict").press("y").wait_for("Published");
    terminal.press("gM").wait_for("which you reviewed").press("e").wait_for("(•) squash").press("y").wait_for("Merged");
    assert!(gitlab.seen().is_approved);
    let merged_with = json!({ "sha": head, "squash": true, "should_remove_source_branch": false });
    assert_eq!(gitlab.state().merged_with, Some(merged_with));
}

#[test]
fn an_inbox_of_two_hundred_takes_no_request_for_each_row() {
    let Case { world, forge: gitlab, proxy, .. } = Case::<GitLab>::unreviewed();
    gitlab.state().others = 199;
    // Only the query finds this one.
    gitlab.state().review_state = None;
    gitlab.state().request.insert("labels".to_owned(), json!(["needs db"]));
    let query = "[[inbox.queries]]\nname = 'Database'\nquery = 'labels=needs db'\nhost = 'gitlab.test'\n";
    world.configure(&format!("{}{query}", gitlab.settings()));
    Terminal::open(&world, &[]).wait_for("Change ").wait_for("as of").press("G").wait_for("Database");
    let requests = proxy.exchanges();
    assert!(requests.len() < 20, "{requests:#?}");
}

#[test]
fn threads_come_from_every_page_with_those_on_no_file_and_without_gitlabs_own_notes() {
    let Case { world, forge: gitlab, proxy, .. } = Case::<GitLab>::unreviewed();
    gitlab.start_thread(4, "Who clears this?");
    for number in 0..120 {
        gitlab.state().add_system_note("author", "added 1 commit");
        gitlab.state().add_note("colleague", &format!("Question {number}"), &Value::Null, None).unwrap();
    }
    gitlab.state().add_plain_note("stranger", "Any news?");
    world.commit("Rename", &[("cart.py", &CART_AFTER.replace("cached", "memo"))]);
    gitlab.push_head(&world);
    let threads = world.review(URL)["threads"].take();
    assert_eq!(threads.as_array().unwrap().len(), 121);
    assert_eq!(json!([threads[0]["outdated"], threads[120]["comments"][0]["body"]]), json!([true, "Question 119"]));
    assert!(proxy.exchanges().len() < 20, "{:#?}", proxy.exchanges());
    let mut terminal = Terminal::open(&world, &["open", URL]);
    terminal.wait_for("checks ✓").press("]").wait_for("Who clears this?").wait_for("self.cached = None");
    terminal.press("]").wait_for("the whole change").wait_for("Question 0");
}

#[test]
fn a_review_that_has_been_answered_is_a_thread_and_still_known_as_published() {
    let mut case = Case::<GitLab>::with_findings();
    Run::of(case.publish().args(["--no-verdict", "-m", "See below"]).output().unwrap()).ok();
    let summary = case.forge.state().notes.last().unwrap().clone();
    case.forge.state().notes.last_mut().unwrap()["type"] = json!("DiscussionNote");
    case.forge.state().add_note("author", "Thanks", &Value::Null, summary["discussion"].as_str()).unwrap();
    let threads = case.world.review(URL)["threads"].take();
    let body = threads[2]["comments"][0]["body"].as_str().unwrap();
    assert!(body.starts_with("See below") && !body.contains("quorate:gitlab"), "{threads:#}");
    case.move_to_another_machine("laptop");
    case.import_findings();
    assert!(case.run_publish().ok().stdout.contains("Nothing new"));
}

#[test]
fn a_job_that_may_fail_does_not_fail_ci_but_a_pipeline_that_failed_without_jobs_does() {
    let Case { world, forge: gitlab, proxy: _proxy, .. } = Case::<GitLab>::unreviewed();
    gitlab.set_check("tests", true);
    gitlab.state().set_job("nightly", "failed", true);
    gitlab.state().set_job("deploy", "manual", true);
    let ci = world.review(URL)["ci"].take();
    assert_eq!(each(&ci, "name"), json!(["tests", "nightly (failed, but may)", "deploy (optional, not run)"]));
    assert_eq!(each(&ci, "state"), json!(["passed", "passed", "passed"]));
    gitlab.state().pipeline_status = Some("failed");
    assert_eq!(find(&world.review(URL)["ci"], "state", "failed")["name"], "pipeline 40");

    let earlier = json!({ "id": 40, "project_id": 3, "sha": "0".repeat(40), "ref": "topic", "status": "success" });
    gitlab.state().request.insert("head_pipeline".to_owned(), earlier);
    assert_eq!(world.review(URL)["ci"], json!([]));
}

#[test]
fn merging_keeps_to_the_projects_method_and_says_what_is_in_the_way() {
    let Case { world, forge: gitlab, proxy: _proxy, .. } = Case::<GitLab>::unreviewed();
    world.review(URL);
    world.run(&["approve", URL, "--yes"]).ok();
    gitlab.state().request.insert("detailed_merge_status".to_owned(), json!("discussions_not_resolved"));
    world.run(&["merge", URL, "--yes"]).fails_with(&["threads must be resolved"]);
    gitlab.state().request.clear();
    gitlab.state().project.extend([("merge_method".into(), json!("ff")), ("squash_option".into(), json!("never"))]);
    world.run(&["merge", URL, "--yes", "--method", "squash"]).fails_with(&["rebase"]);
    assert!(!gitlab.seen().is_merged);
    world.run(&["merge", URL, "--yes"]).ok();
    assert_eq!(gitlab.state().merged_with.as_ref().unwrap()["squash"], false);
}

#[test]
fn a_new_public_merge_request_is_read_without_a_token_once_its_diff_is_there() {
    let Case { mut world, forge: gitlab, proxy: _proxy, .. } = Case::<GitLab>::unreviewed();
    world.set("FORGE_TOKEN", "");
    gitlab.state().reads_before_diff = 2;
    gitlab.set_check("tests", true);
    let review = world.review(URL);
    assert_eq!(json!([each(&review["files"], "path"), each(&review["ci"], "name")]), json!([["cart.py"], ["tests"]]));
    world.run(&["approve", URL, "--yes"]).fails_with(&["no token for gitlab.test"]);
}

#[test]
fn an_outsiders_copy_of_a_finding_does_not_keep_it_from_being_posted_but_a_members_does() {
    for (login, expected) in [("stranger", 1), ("colleague", 0)] {
        let case = Case::<GitLab>::unreviewed();
        let position = case.forge.state().position("cart.py", 7);
        let words = "The cached total survives a quantity change. After `set_quantity`, `total` still returns the old cached sum.";
        case.forge.state().add_note(login, words, &position, None).unwrap();
        case.world.import(URL, &[stale_total()]);
        case.run_publish().ok();
        assert_eq!(case.forge.seen().comments.len(), expected, "{login}");
    }
}

#[test]
fn the_inbox_of_a_gitlab_that_refuses_the_detailed_query_has_plain_rows() {
    let Case { world, forge: gitlab, proxy: _proxy, .. } = Case::<GitLab>::unreviewed();
    gitlab.state().is_old = true;
    Terminal::open(&world, &[]).wait_for("Waiting for my review").wait_for_row(NAME, "Cache the total");
}
