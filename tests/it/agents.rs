//! Claude Code and Codex as seats, against a stand-in program.

use serde_json::{Value, json};

use crate::support::*;

fn review(provider: &str, calls: &[(&str, Value)], status: &str) -> (World, Value) {
    review_with_settings(provider, calls, status, "")
}

fn review_with_settings(provider: &str, calls: &[(&str, Value)], status: &str, settings: &str) -> (World, Value) {
    let mut world = World::cart();
    world.commit("Hooks", &[(".claude/settings.json", "{}"), (".codex/config.toml", ""), (".mcp.json", "{}")]);
    let about =
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "a", "version": "1" } });
    let greeting =
        [json!({ "id": 0, "method": "initialize", "params": about }), json!({ "method": "notifications/initialized" })];
    let call = |(name, arguments): &(&str, Value)| json!({ "id": 1, "method": "tools/call", "params": { "name": name, "arguments": arguments } });
    let line = |message| format!("{}\n", with(message, json!({ "jsonrpc": "2.0" })));
    let notes = world.path("notes");
    let script = world.path("notes/calls");
    write(&script, greeting.into_iter().chain(calls.iter().map(call)).map(line).collect::<String>());
    world.set("NOTES", notes.to_str().unwrap());
    world.set("CALLS", script.to_str().unwrap());
    world.set("QUORATE", env!("CARGO_BIN_EXE_quorate"));
    world.set("STATUS", status);
    world.set("ANTHROPIC_API_KEY", "for-something-else");
    world.set("MY_KEY", "the-key");
    ["GH_TOKEN", "GITHUB_TOKEN"].into_iter().for_each(|name| world.set(name, &planted_token()));
    let command = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/support/agent.sh");
    world.configure(&format!(
        "level = 'light'\n[models.engineer]\nprovider = '{provider}'\ncommand = '{command}'\n{settings}"
    ));
    let review = world.review(CHANGE);
    (world, review)
}

#[test]
fn a_program_reviews_through_our_tools_in_an_empty_folder_without_its_own_tools_or_github_tokens() {
    let locks = [
        ("claude-code", ["--tools\n\n", "--setting-sources\n\n", "--strict-mcp-config"]),
        ("codex", ["--sandbox\nread-only", "--ignore-user-config", "features.shell_tool=false"]),
    ];
    for (provider, locks) in locks {
        let calls = [("run_shell", json!({})), ("add_review_node", stale_total()), ("finish_review", json!({}))];
        let (world, review) = review(provider, &calls, "0");
        let note = |name: &str| std::fs::read_to_string(world.path("notes").join(name)).unwrap();
        let seat = find(&review["reviewers"], "name", "engineer");
        assert_eq!(json!([seat["state"], seat["usage"]["input_tokens"]]), json!(["done", 70]), "{seat}");
        assert_eq!(find(&review["nodes"], "reviewer", "engineer")["title"], stale_total()["title"]);
        assert!(locks.iter().all(|lock| note("arguments").contains(lock)), "{}", note("arguments"));
        assert!(note("prompt").contains("self.cached") && !note("arguments").contains("self.cached"));
        assert!(note("answered").contains("Refused."));
        assert!(!note("environment").contains(&planted_token()));
        assert_eq!(note("folder"), "");
    }
}

#[test]
fn a_program_that_fails_or_does_not_finish_holds_the_verdict() {
    for (status, state, detail) in [("0", "incomplete", "finish_review"), ("1", "failed", "Not signed in")] {
        let (_world, review) = review("claude-code", &[], status);
        let seat = find(&review["reviewers"], "name", "engineer");
        assert_eq!(json!([seat["state"], review["verdict"]["outcome"]]), json!([state, "hold"]));
        assert!(seat["detail"].as_str().unwrap().contains(detail), "{seat}");
    }
}

#[test]
fn a_program_gets_the_effort_and_only_the_key_that_is_named_for_it() {
    let started = |provider: &str, settings: &str| {
        let (world, _) = review_with_settings(provider, &[], "0", settings);
        ["arguments", "environment"].map(|name| std::fs::read_to_string(world.path("notes").join(name)).unwrap())
    };
    let [_, environment] = started("claude-code", "");
    assert!(!environment.contains("ANTHROPIC_API_KEY"));

    let settings = format!("api_key_env = 'MY_KEY'\neffort = 'high'\nbase_url = '{DEAD_URL}'");
    let [arguments, environment] = started("claude-code", &settings);
    assert!(arguments.contains("--effort\nhigh") && environment.contains("ANTHROPIC_API_KEY=the-key"));
    let [arguments, environment] = started("codex", &settings);
    assert!(arguments.contains("model_reasoning_effort=\"high\"") && arguments.contains("env_key=\"CODEX_API_KEY\""));
    assert!(environment.contains("CODEX_API_KEY=the-key") && !arguments.contains("the-key"));
}
