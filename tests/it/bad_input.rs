//! Each mistake gets one message with its cause and the next step.

use serde_json::json;

use crate::support::github::{GitHub, PULL};
use crate::support::*;

#[test]
fn an_unknown_ref_is_named() {
    let world = World::cart();
    for target in ["nope", "nope..topic", "main..nope"] {
        world.run(&["review", target]).fails_with(&["`nope` is not a branch or a commit", "git branch"]);
    }
}

#[test]
fn an_empty_diff_shows_both_commits_and_gives_no_verdict() {
    let world = World::cart();
    let base = world.git(&["rev-parse", "HEAD"]);
    let head = world.commit("Nothing", &[]);
    let run = world.run(&["review", "HEAD", "--json"]).fails_with(&[
        &base[..7],
        &head[..7],
        "is empty",
        "Name what to review",
    ]);
    assert_eq!(run.stdout, "");
}

#[test]
fn a_folder_that_is_no_repository_and_a_review_that_was_never_run() {
    let mut world = World::cart();
    world.run(&["show"]).fails_with(&["has not been reviewed yet", "quorate review"]);
    world.run(&["review", "7"]).fails_with(&["no remote on a forge", "owner/repo#7"]);
    world.run(&["node", "dismiss", "abcdef"]).fails_with(&["no finding `abcdef`", "quorate show"]);
    world.folder = world.path("");
    world.run(&["review"]).fails_with(&["not in a git repository", "owner/repo#123"]);
}

#[test]
fn a_missing_or_wrong_token_loses_nothing() {
    let mut world = World::cart();
    let github = GitHub::host(&mut world);
    let before = world.import(PULL, &[stale_total()]);
    for (token, cause) in [("", "no token for github.com"), ("expired", "Bad credentials")] {
        world.set("GH_TOKEN", token);
        world.run(&["review", PULL]).fails_with(&[cause, "GH_TOKEN", "gh auth login"]);
        world.run(&["publish", PULL, "--yes"]).fails_with(&[cause, "GH_TOKEN", "gh auth login"]);
    }
    assert_eq!((world.show(PULL), github.state().posts), (before, 0));
}

#[test]
fn a_wrong_setting_is_named_with_its_line_and_never_quoted() {
    let world = World::cart();
    let model = "[models.default]\nprovider = 'openai'\nmodel = 'm'\nbase_url = 'http://127.0.0.1:1'\n";
    for (config, words) in [
        ("\nlevle = 'light'\n".to_owned(), ["line 2", "`levle`", "`level`"]),
        ("level = 'fast'\n".to_owned(), ["line 1", "`fast`", "thorough"]),
        ("[gates]\ncoverge = true\n".to_owned(), ["line 2", "`coverge`", "coverage"]),
        (format!("{model}api_key = 'hunter2-secret'\n"), ["line 5", "`api_key`", "`api_key_env`"]),
        (format!("{model}api_key_env = 'hunter2-secret'\n"), ["config.toml", "`api_key_env`", "not the key itself"]),
    ] {
        world.configure(&config);
        assert!(!world.run(&["review"]).fails_with(&words).stderr.contains("hunter2"));
    }
}

#[test]
fn a_configuration_as_windows_saves_it_is_read() {
    let world = World::cart();
    world.configure("\u{feff}# mine\r\nlevel = \"Thorough\"\r\n");
    assert_eq!(world.review(CHANGE)["space"]["level"], "thorough");
}

#[test]
fn an_unreachable_model_is_said_once_and_holds_the_verdict() {
    let world = World::cart();
    world.configure(&format!(
        "[gates]\ncoverage = false\n[models.default]\nprovider = 'ollama'\nmodel = 'm'\nbase_url = '{DEAD_URL}'"
    ));
    let run = world.run(&["review", "--json"]);
    assert_eq!(run.stderr.matches("cannot reach the model at http://127.0.0.1:1").count(), 1, "{}", run.stderr);
    let review = run.json();
    assert_eq!(each(&review["reviewers"], "state"), json!(["failed", "failed", "failed", "done"]));
    assert_eq!(
        (&review["verdict"]["outcome"], review["verdict"]["reasons"].as_array().unwrap().len()),
        (&json!("hold"), 1)
    );
    assert!(review["verdict"]["reasons"][0].as_str().unwrap().contains("Start the server"));
}

#[test]
fn setup_saves_a_model_and_keeps_the_rest_of_the_file() {
    let world = World::cart();
    world.configure("# Mine.\nlevel = 'light'\n");
    let setup = |url| world.run(&["setup", "--provider", "openai-compatible", "--model", "m", "--base-url", url]);
    setup("localhost:8080").fails_with(&["http://", "nothing was changed"]);
    setup(DEAD_URL).ok();
    assert!(std::fs::read_to_string(world.path("home/config.toml")).unwrap().starts_with("# Mine.\nlevel = 'light'\n"));
    assert_eq!(each(&world.review(CHANGE)["reviewers"], "state"), json!(["failed", "done"]));
}

#[test]
fn setup_asks_in_a_terminal() {
    let world = World::cart();
    let mut terminal = pty::Terminal::open(&world, &["setup"]);
    terminal.wait_for("Number or name:").press("1\r").wait_for("model's name").press("some-model\r");
    assert_eq!(terminal.wait_for("ANTHROPIC_API_KEY is not set").exit_status(), 0);
    let saved = std::fs::read_to_string(world.path("home/config.toml")).unwrap();
    assert_eq!(saved.trim(), "[models.default]\nprovider = \"anthropic\"\nmodel = \"some-model\"");
}

#[test]
fn a_repository_may_tighten_gates_from_its_base_commit_and_nothing_else() {
    let settings = format!(
        "level = 'light'\n[gates]\nvisual = true\ncoverage = false\n[models.default]\nprovider = 'ollama'\nmodel = 'm'\nbase_url = '{DEAD_URL}'"
    );
    let world = World::new(&[(".quorate.toml", &settings)]);
    world.commit("Loosen", &[(".quorate.toml", "level = 'thorough'\n")]);
    let review = world.review(CHANGE);
    assert_eq!(
        (&review["space"]["level"], each(&review["reviewers"], "state")),
        (&json!("light"), json!(["skipped", "done"]))
    );
    assert!(["visual", "coverage"].iter().all(|axis| find(&review["axes"], "name", axis)["gated"] == true));
    assert!(review["notices"].to_string().contains("this change edits .quorate.toml"));
    assert_eq!(world.run(&["review", "--json", "--level", "thorough"]).json()["space"]["level"], "thorough");
}

#[test]
fn a_broken_repository_file_holds_the_verdict_but_can_be_reviewed() {
    let world = World::new(&[(".quorate.toml", "[gates]\nsecurty = true\n")]);
    world.configure("[gates]\ncoverage = false");
    world.commit("Fix", &[(".quorate.toml", "[gates]\nsecurity = true\n")]);
    let verdict = &world.review(CHANGE)["verdict"];
    assert!(verdict["outcome"] == "hold" && verdict["reasons"][0].as_str().unwrap().contains("line 2"), "{verdict}");
    assert!(world.run(&["waive", "checks"]).ok().stdout.starts_with("SHIP"));
}
