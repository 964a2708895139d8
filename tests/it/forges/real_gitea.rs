//! A reviewer's day on a real Gitea, and what is peculiar to it.

use reqwest::Method;
use serde_json::json;

use super::Case;
use crate::support::gitea::{Gitea, SERVER};
use crate::support::hosted::{Hosted, text};
use crate::support::proxy::{Exchange, Mishap};
use crate::support::pty::Terminal;
use crate::support::*;

fn has_comment(gitea: &Gitea, words: &str) -> bool {
    gitea.seen().comments.iter().any(|(_, body)| body.contains(words))
}

#[test]
#[ignore = "needs Gitea, named by QUORATE_TEST_GITEA"]
fn a_whole_day_goes_from_the_inbox_to_the_merge() {
    let Case { world, forge: gitea, url, proxy: _proxy } = Case::<Gitea>::unreviewed();
    let name = format!("{}#1", gitea.repo);
    gitea.start_thread(11, "Is the sum right?");
    gitea.set_check("tests", false);
    let mut terminal = Terminal::open(&world, &[]);
    terminal.wait_for("Waiting for my review").wait_for_row(&name, "Cache the total").press("\r");
    terminal.wait_for("checks ✓").wait_for("CI ✗").wait_for("Is the sum right?");
    terminal.press("]r").wait_for("To Gitea").press("y").wait_for("does not let programs resolve threads");
    terminal.press("gR").wait_for("Run the failed checks").press("y").wait_for("does not let programs run checks");
    terminal.press(":4\rmWho clers this?\r").wait_for("Saved");
    terminal.press("!Not yet\r").wait_for("[ ] Verdict").press("y").wait_for("Published");
    let seen = gitea.seen();
    assert!(seen.requests_changes && seen.summaries.len() == 1 && seen.comments.len() == 1, "{seen:#?}");
    terminal.press("gg]i Or resets it?\r").wait_for("It now says").press("y").wait_for("Edited my comment");
    assert!(has_comment(&gitea, "Or resets it?"));
    let link = terminal.press(":4\rgy").copied(1);
    assert!(link.ends_with(&format!("/src/commit/{}/cart.py?display=source#L4", gitea.head())), "{link}");
    terminal.press("q").wait_for("Inbox");

    gitea.start_thread(4, "The next push does.");
    let fixed = CART_AFTER.replace("= quantity\n", "= quantity\n        self.cached = None\n");
    world.commit("Clear the cache", &[("cart.py", &format!("# The cart.\n{fixed}"))]);
    gitea.push_head(&world);
    gitea.set_check("tests", true);
    terminal.wait_for("as of").press("r").wait_for_row("I requested changes", "pushed since").press("\r");
    terminal.wait_for("round 2").wait_for("CI ✓").wait_for("The next push does.");
    assert_eq!(each(&world.show(&url)["threads"], "end_line"), json!([13, 5]));
    terminal.press("G[mIt is\r").wait_for("To Gitea").press("y").wait_for("Replied");
    assert_eq!(each(&world.show(&url)["threads"], "end_line"), json!([13, 5]));
    terminal.press("KLGTM\r").wait_for("[ ] Verdict").press("y").wait_for("Published");
    terminal.press("gM").wait_for("which you reviewed").press("e").wait_for("(•) squash").press("y").wait_for("Merged");
    let seen = gitea.seen();
    assert!(seen.is_approved && seen.is_merged && seen.summaries.len() == 2, "{seen:#?}");
    assert!(has_comment(&gitea, "It is"));

    // A merged pull request is still what it was, wherever its branch goes.
    let merged = gitea.head();
    world.commit("Later", &[("later.py", "x = 1\n")]);
    gitea.push(&world, &["HEAD:refs/heads/topic"]);
    let review = world.review(&url);
    assert_eq!(json!([review["space"]["head"], each(&review["files"], "path")]), json!([merged, ["cart.py"]]));
}

#[test]
#[ignore = "needs Gitea, named by QUORATE_TEST_GITEA"]
fn a_review_that_is_cut_off_among_its_comments_is_sent_whole_the_next_time() {
    let case = Case::<Gitea>::unreviewed();
    let lines: String = (1..=30).map(|number| format!("value_{number} = {number}\n")).collect();
    case.world.commit("Values", &[("values.py", &lines)]);
    case.forge.push_head(&case.world);
    let finding = |line: u32| {
        let title = quorate::text::digest(24, [line.to_string()]);
        json!({ "kind": "bug", "priority": "P2", "confidence": 0.9, "path": "values.py", "start_line": line, "title": title })
    };
    case.world.import(&case.url, &(1..=30).map(finding).collect::<Vec<_>>());
    let mut publisher = case.publish().spawn().unwrap();
    let has_begun = || case.forge.reviews().iter().any(|review| review["comments_count"] != 0);
    eventually(|| "a first comment".to_owned(), has_begun);
    publisher.kill().unwrap();
    publisher.wait().unwrap();
    case.proxy.cut_writes();

    case.run_publish().ok();
    let seen = case.forge.seen();
    let mut lines: Vec<u32> = seen.comments.iter().map(|(line, _)| *line).collect();
    lines.sort_unstable();
    assert_eq!(lines, (1..=30).collect::<Vec<_>>());
    assert!(seen.summaries.len() == 1 && !seen.has_pending, "{seen:#?}");
}

#[test]
#[ignore = "needs Gitea, named by QUORATE_TEST_GITEA"]
fn a_refused_approval_leaves_nothing_pending() {
    let case = Case::<Gitea>::with_findings();
    case.forge.call(Method::PATCH, "/pulls/1", &json!({ "state": "closed" }));
    let mut terminal = Terminal::open(&case.world, &["open", &case.url]);
    terminal.wait_for("checks ✓").press(":4\rmToo late\r").wait_for("Saved").press("q").exit_status();
    case.world.run(&["approve", &case.url, "--yes"]).fails_with(&["Gitea answered 422", "as a comment"]);
    let seen = case.forge.seen();
    assert!(!seen.has_pending && seen.comments.is_empty(), "{seen:#?}");
    case.world.run(&["comment", &case.url, "--yes"]).ok();
    assert!(has_comment(&case.forge, "Too late"));
}

#[test]
#[ignore = "needs Gitea, named by QUORATE_TEST_GITEA"]
fn after_a_push_a_comment_is_inline_only_where_its_line_has_kept_its_number() {
    let case = Case::<Gitea>::with_findings();
    case.world.commit("Shift", &[("cart.py", &CART_AFTER.replace("    def total", "    # The sum.\n    def total"))]);
    case.forge.push_head(&case.world);
    case.run_publish().ok();
    let seen = case.forge.seen();
    assert!(matches!(&seen.comments[..], [(7, body)] if !body.contains("```suggestion")), "{seen:#?}");
    assert!(seen.summaries[0].contains("Not thread safe"), "{seen:#?}");
}

#[test]
#[ignore = "needs Gitea, named by QUORATE_TEST_GITEA"]
fn a_reply_never_publishes_a_review_that_was_begun_in_the_browser() {
    let case = Case::<Gitea>::unreviewed();
    case.forge.start_thread(11, "Is the sum right?");
    case.forge.begin_review_in_browser("Half a thought");
    let mut terminal = Terminal::open(&case.world, &["open", &case.url]);
    terminal.wait_for("Is the sum").press("]mYes\r").wait_for("To Gitea").press("y").wait_for("a pending review");
    let seen = case.forge.seen();
    assert!(seen.has_pending && seen.comments.is_empty(), "{seen:#?}");
}

/// The author is an administrator, to whom Gitea lists everybody's pending review, and owns the repository.
#[test]
#[ignore = "needs Gitea, named by QUORATE_TEST_GITEA"]
fn an_owner_reads_a_jobs_log_from_a_clone_and_leaves_other_peoples_pending_reviews_alone() {
    let Case { mut world, forge: gitea, proxy, .. } = Case::<Gitea>::unreviewed();
    let workflow = "on: pull_request\njobs:\n  tests:\n    runs-on: linux\n    steps:\n      - run: make test\n";
    world.commit("CI", &[(".gitea/workflows/ci.yml", workflow)]);
    gitea.push_head(&world);
    gitea.fail_next_job("test_total FAILED");
    gitea.begin_review_in_browser("Half a thought");
    // The forge is not set, so the server is asked which it is.
    world.configure(&format!("[hosts.\"{}\"]\ntoken_env = \"OWN_TOKEN\"\n", proxy.host()));
    world.set("OWN_TOKEN", &SERVER.token);
    world.git(&["remote", "add", "origin", &format!("{}/{}.git", proxy.url(), gitea.repo)]);
    world.folder = world.repo.clone();
    let mut terminal = Terminal::start(&world, env!("CARGO_BIN_EXE_quorate"), &["open", "1"], (110, 60));
    terminal.wait_for("CI ✗").press("o").wait_for(" Conversation ").press("\t");
    terminal.wait_for_row("Reviewers", &gitea.reviewer).press("\t").wait_for("test_total FAILED");
    proxy.plan_for(Exchange::is_write, Mishap::AnswerLost);
    world.run(&["comment", "1", "--yes", "-m", "On it"]).ok();
    let reviews = gitea.get("/pulls/1/reviews");
    assert!(text(&find(&reviews, "state", "COMMENT")["body"]).starts_with("On it") && gitea.seen().has_pending);
}

#[test]
#[ignore = "needs Gitea, named by QUORATE_TEST_GITEA"]
fn the_inbox_asks_for_no_row_by_itself_and_a_stack_is_found() {
    let Case { world, forge: gitea, proxy, .. } = Case::<Gitea>::unreviewed();
    world.commit("Use the cache", &[("checkout.py", "x = 1\n")]);
    gitea.push(&world, &["HEAD:refs/heads/checkout"]);
    let pull = json!({ "base": "topic", "head": "checkout", "title": "Use the cache", "reviewers": [gitea.reviewer] });
    gitea.call(Method::POST, "/pulls", &pull);
    Terminal::open(&world, &[]).wait_for("Cache the total").wait_for("Use the cache");
    let paths: Vec<String> = proxy.exchanges().into_iter().map(|exchange| exchange.path).collect();
    assert!(paths.len() == 4 && !paths.iter().any(|path| path.contains("/pulls/")), "{paths:#?}");
    // With no other host in use, the short name means this one.
    Terminal::open(&world, &["open", &format!("{}#2", gitea.repo)]).wait_for("into topic · stack 2/2");
}

#[test]
#[ignore = "needs Gitea, named by QUORATE_TEST_GITEA"]
fn an_approval_that_another_machine_overtakes_stands_once() {
    let mut case = Case::<Gitea>::unreviewed();
    let approve = |case: &Case<Gitea>| {
        case.world.review(&case.url);
        case.world.command(&["approve", &case.url, "--yes", "-m", "LGTM"])
    };
    let mut slow = approve(&case);
    case.move_to_another_machine("laptop");
    let mut fast = approve(&case);
    case.proxy.plan_for(Exchange::is_write, Mishap::Delay);
    let slow = slow.spawn().unwrap();
    eventually(|| "a write".to_owned(), || case.proxy.exchanges().iter().any(Exchange::is_write));
    Run::of(fast.output().unwrap()).ok();
    case.proxy.recover();
    Run::of(slow.wait_with_output().unwrap()).ok();
    let seen = case.forge.seen();
    assert!(seen.is_approved && seen.summaries.len() == 1, "{seen:#?}");
}

/// A proxy holds the request of a publisher that is killed, and delivers it after the person has published again.
fn double_by_a_late_request(case: &Case<Gitea>, command: impl Fn() -> std::process::Command) {
    case.proxy.plan_for(Exchange::is_write, Mishap::Delay);
    let mut first = command().spawn().unwrap();
    eventually(|| "a write".to_owned(), || case.proxy.exchanges().iter().any(Exchange::is_write));
    first.kill().unwrap();
    first.wait().unwrap();
    Run::of(command().output().unwrap()).ok();
    case.proxy.recover();
    eventually(|| "a second copy".to_owned(), || case.forge.seen().summaries.len() == 2);
}

#[test]
#[ignore = "needs Gitea, named by QUORATE_TEST_GITEA"]
fn the_next_publish_removes_the_copy_that_a_late_request_made() {
    let case = Case::<Gitea>::with_findings();
    double_by_a_late_request(&case, || case.publish());
    Run::of(case.publish().arg("--dry-run").output().unwrap()).ok();
    assert_eq!(case.forge.seen().summaries.len(), 2);
    assert!(case.run_publish().ok().stdout.contains("second copy"));
    case.assert_one_whole_review("a late request");
}

#[test]
#[ignore = "needs Gitea, named by QUORATE_TEST_GITEA"]
fn a_refresh_removes_the_copy_that_a_late_request_made_and_the_approval_stands() {
    let case = Case::<Gitea>::unreviewed();
    case.world.review(&case.url);
    double_by_a_late_request(&case, || case.world.command(&["approve", &case.url, "--yes", "-m", "LGTM"]));
    case.forge.start_thread(11, "Is the sum right?");
    let mut terminal = Terminal::open(&case.world, &["open", &case.url]);
    // A reply is followed by a refresh.
    terminal.wait_for("Is the sum").press("]mYes\r").wait_for("To Gitea").press("y").wait_for("Replied");
    eventually(|| "one copy".to_owned(), || case.forge.seen().summaries.len() == 1);
    assert!(case.forge.seen().is_approved);
}

#[test]
#[ignore = "needs Gitea, named by QUORATE_TEST_GITEA"]
fn the_inbox_says_that_the_author_replied_and_when_it_is_ready_to_merge() {
    let Case { world, forge: gitea, proxy, url } = Case::<Gitea>::unreviewed();
    world.review(&url);
    gitea.set_check("tests", false);
    world.run(&["approve", &url, "--yes"]).ok();
    gitea.start_thread(11, "Thanks");
    let refresh = || {
        let before = proxy.exchanges().len();
        world.run(&["review", "--inbox"]).ok();
        proxy.exchanges().split_off(before)
    };
    let reads_no_reviews = || !refresh().iter().any(|exchange| exchange.path.contains("/reviews"));
    eventually(|| "a refresh that reads no reviews again".to_owned(), reads_no_reviews);
    let mut terminal = Terminal::open(&world, &[]);
    assert!(!terminal.wait_for_row("I approved", "author replied").settled_screen().contains("ready to merge"));
    gitea.set_check("tests", true);
    Terminal::open(&world, &[]).wait_for_row("author replied", "ready to merge");
}

#[test]
#[ignore = "needs Gitea, named by QUORATE_TEST_GITEA"]
fn a_comment_from_the_browser_is_shown_once_its_review_is_taken_up() {
    let case = Case::<Gitea>::unreviewed();
    case.forge.begin_review_in_browser("Half a thought");
    case.world.review(&case.url);
    case.world.run(&["comment", &case.url, "--yes", "--include-pending"]).ok();
    Terminal::open(&case.world, &["open", &case.url]).wait_for("Half a thought");
}

#[test]
#[ignore = "needs Gitea, named by QUORATE_TEST_GITEA"]
fn an_unread_change_is_not_called_held_at_the_merge_or_after_a_push() {
    let case = Case::<Gitea>::unreviewed();
    let mut terminal = Terminal::open(&case.world, &["open", &case.url]);
    terminal
        .wait_for("checks ✓")
        .wait_for("So far nobody has read")
        .press("gM")
        .wait_for("The change is not read yet.");
    case.world.commit("Later", &[("later.py", "x = 1\n")]);
    case.forge.push_head(&case.world);
    terminal.press("y").wait_for("Nothing was merged").wait_for("Stale").wait_for("not read yet");
}
