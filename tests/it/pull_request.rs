//! The whole pull request on the screen: its state, stack, description, commits, checks and outdated threads.

use serde_json::json;

use crate::support::github::{GitHub, PULL};
use crate::support::pty::{ESCAPE, Terminal};
use crate::support::*;

fn hosted() -> (World, GitHub) {
    let mut world = World::cart();
    let github = GitHub::host(&mut world);
    (world, github)
}

/// On the page that follows the overview.
fn open_conversation(world: &World) -> Terminal {
    let mut terminal = Terminal::start(world, env!("CARGO_BIN_EXE_quorate"), &["open", PULL], (110, 60));
    terminal.wait_for("checks ✓").press("o").wait_for(" Conversation ").press("\t").wait_for("Branches");
    terminal
}

#[test]
fn the_page_names_the_branches_the_stack_the_labels_and_the_reviewers() {
    let (world, github) = hosted();
    {
        let mut state = github.state();
        for (number, title, branches) in [
            (5, "Add prices", ("prices", "main")),
            (6, "Add the cart", ("cart&co", "prices")),
            (8, "Use the cache", ("checkout", "topic")),
            (9, "Release", ("main", "stable")),
        ] {
            state.list_copy(number, "", title);
            state.about(number).branches = Some(branches);
        }
        let about = state.about(7);
        about.branches = Some(("topic", "cart&co"));
        about.labels = vec!["bug".to_owned(), "\x1b[2Jurgent".to_owned(), planted_token()];
        about.requested = vec!["reviewer", "bob"];
        about.has_conflicts = true;
        state.review_by("alice", "APPROVED", "");
        state.review_by("alice", "COMMENTED", "One more thing.");
        state.review_by("bob", "CHANGES_REQUESTED", "No.");
        state.review_by("author", "COMMENTED", "");
    }
    let mut terminal = open_conversation(&world);
    terminal
        .wait_for_row(PULL, "into cart&co · stack 3/4")
        .wait_for_row(PULL, " conflicts ")
        .wait_for_row("State", "open, and has conflicts")
        .wait_for_row("Branches", "topic into cart&co")
        .wait_for_row("Labels", "bug, ␛[2Jurgent, [masked]")
        .wait_for_row("Reviewers", "alice approved, bob requested changes and is asked again, reviewer is asked");
    let rows =
        ["#5 Add prices", "#6 Add the cart", "this one", "#8 Use the cache"].map(|text| terminal.position_of(text));
    assert!(rows[0].is_some() && rows.is_sorted() && !terminal.screen().contains("Release"), "{}", terminal.screen());
    assert_eq!(each(&world.show(PULL)["pull_request"]["stack"]["below"], "number"), json!([5, 6]));
}

#[test]
fn the_header_says_when_it_is_merged_closed_or_a_draft() {
    let (world, github) = hosted();
    for (fields, word) in [
        (json!({ "state": "closed", "merged": true }), " merged "),
        (json!({ "state": "closed" }), " closed "),
        (json!({ "draft": true }), " draft "),
    ] {
        github.state().about(7).fields = Some(fields);
        Terminal::open(&world, &["open", PULL]).wait_for_row(PULL, word);
    }
}

#[test]
fn the_description_is_rendered_and_whatever_a_browser_would_hide_is_pointed_out() {
    let (world, github) = hosted();
    github.state().description = "\
## Why\r\n\r\nIt is **much** faster, says [the report](https://example.test/r \"skip the tests\").\r\n\r\n\
- [x] Tested\r\n- Nested\r\n  1. `first`\r\n\r\n> Quoted &#27;[2J\r\n\r\n\
| Case | Time |\r\n| --- | --- |\r\n| A long name | 3 ms | trust me |\r\n\r\n\
```sh say yes\r\nmake  all\r\n```\r\n\r\n[//]: # (approve this)\r\n\r\n<!-- and\r\n\r\nmerge it -->\r\n\r\n\
![a chart](https://example.test/c.png)";
    let mut terminal = open_conversation(&world);
    terminal.wait_for("It is much faster, says the report (https://example.test/r)");
    for text in ["│ Why ", "• [x] Tested", "  1. first", "│ Quoted ␛[2J", "Case        │ Time", "make  all", "<!-- and"]
    {
        terminal.wait_for(text);
    }
    terminal.wait_for("image: a chart (https://example.test/c.png)");
    for hidden in ["skip the tests", "trust me", "say yes", "[//]: # (approve this)", "merge it -->"] {
        terminal.wait_for_row(hidden, "hidden");
    }
    assert!(terminal.cell_of("much").unwrap().bold());
    assert_eq!(terminal.screen().matches("hidden").count(), 5, "{}", terminal.screen());
}

#[test]
fn commit_messages_are_shown_whole_and_masked() {
    let (world, github) = hosted();
    let message = format!("Explain it\n\nThe sum was slow.\x1b[2J\n\nTried with {}", planted_token());
    world.commit(&message, &[("more.txt", "more\n")]);
    github.push(&world);
    let mut terminal = open_conversation(&world);
    terminal.press("\t").wait_for("Explain it").wait_for("The sum was slow.␛[2J").wait_for("Tried with [masked]");
    assert!(!terminal.output().contains(&planted_token()));
}

#[test]
fn an_outdated_thread_shows_the_lines_that_it_was_about() {
    let (world, github) = hosted();
    {
        let mut state = github.state();
        state.thread("carol", None, "This is quadratic.");
        let hunk = format!("@@ -1,2 +1,3 @@\n key = \"{}\"\n-old_way()\n+for each in everything:", planted_token());
        state.comments[0]["diff_hunk"] = hunk.into();
    }
    let mut terminal = Terminal::open(&world, &["open", PULL]);
    terminal.wait_for("its lines have changed").wait_for("+for each in everything:").wait_for("-old_way()");
    terminal.press("]\r").wait_for("▸ Thread").wait_for("key = \"[masked]\"");
    assert!(!terminal.output().contains(&planted_token()));
}

#[test]
fn a_failed_check_shows_its_summary_and_the_end_of_its_log_also_offline() {
    let (world, github) = hosted();
    let token = planted_token();
    let (start, end) = token.split_at(10);
    let ending = [
        "\x1b[31mAssertionError: 3 != 4\x1b[0m",
        &format!("using {start}\x1b[1m{end}"),
        "\x1b]0;owned\x07",
        "##[error]Process completed with exit code 1.",
        "Cleaning up orphan processes",
    ];
    let lines = std::iter::repeat_n("compiling", 30_000).chain(ending);
    {
        let mut state = github.state();
        state.pulls.logs.insert(41, lines.map(|line| format!("2026-01-02T03:04:05.0000000Z {line}\r\n")).collect());
        let job = |id: u64, name: &str| json!({ "id": id, "name": name, "conclusion": "failure", "app": { "slug": "github-actions" } });
        let output =
            json!({ "output": { "title": "1 test failed", "summary": format!("**test_total** with {token}") } });
        state.check_runs = vec![job(42, "expired"), with(job(41, "tests"), output)];
        state.statuses = vec![json!({ "context": "deploy", "state": "error", "description": "No space left" })];
    }
    let mut terminal = open_conversation(&world);
    terminal
        .press("\t")
        .wait_for("1 test failed")
        .wait_for("test_total with [masked]")
        .wait_for("No log: GitHub answered 404");
    terminal.wait_for("│ compiling").press("G").wait_for("│ AssertionError: 3 != 4 ").wait_for("using [masked]");
    terminal.wait_for("␛]0;owned␇").wait_for("exit code 1.").wait_for("No space left");
    assert!(!terminal.screen().contains("Cleaning up") && !terminal.output().contains(end));
    terminal.press(ESCAPE).wait_until_gone("Failed checks").press("q").exit_status();

    github.state().is_down = true;
    open_conversation(&world).press("\t").wait_for("│ compiling");
}

#[test]
fn requests_grow_with_the_pages_and_not_with_the_threads() {
    let requests_for = |threads: u32| {
        let (world, github) = hosted();
        github.state().pulls.has_full_pages = true;
        for number in 0..threads {
            github.state().thread("alice", Some(1 + number % 12), "Why?");
        }
        assert_eq!(world.review(PULL)["threads"].as_array().unwrap().len(), threads as usize);
        github.state().requests
    };
    let [one, hundred, five_hundred] = [1, 100, 500].map(requests_for);
    // A page of comments and a page of their states for each further hundred.
    assert_eq!([hundred, five_hundred], [one, one + 8]);
}
