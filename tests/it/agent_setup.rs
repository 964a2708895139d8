//! `quorate setup --agent`: the MCP entry, the skill and the pre-push hook.

use serde_json::{Value, json};

use crate::support::pty::Terminal;
use crate::support::*;

#[test]
fn each_file_is_shown_first_and_written_only_on_a_yes() {
    let world = World::cart();
    world.write(".mcp.json", json!({ "mcpServers": { "other": { "command": "other" } } }).to_string());
    let mut terminal = Terminal::start(&world, env!("CARGO_BIN_EXE_quorate"), &["setup", "--agent"], (200, 90));
    terminal.wait_for("\"command\": \"quorate\"").press("y\r").wait_for("name: quorate").press("n\r");
    assert_eq!(terminal.wait_for("#!/bin/sh").press("\r").exit_status(), 0);
    let servers = serde_json::from_str::<Value>(&world.read(".mcp.json")).unwrap()["mcpServers"].take();
    assert_eq!(json!([servers["other"]["command"], servers["quorate"]["args"]]), json!(["other", ["mcp"]]));
    assert!(!world.repo.join(".claude").exists() && !world.repo.join(".git/hooks/pre-push").exists());
}

#[test]
fn the_users_own_hook_is_left_alone_and_the_rest_is_installed_once() {
    let world = World::cart();
    world.git(&["config", "core.hooksPath", "hooks"]);
    world.write("hooks/pre-push", "mine\n");
    world.run(&["setup", "--agent", "--yes"]).fails_with(&["pre-push holds something else"]);
    assert_eq!(world.read("hooks/pre-push"), "mine\n");
    assert!(world.read(".claude/skills/quorate/SKILL.md").contains("quorate wait"));
    assert_eq!(world.run(&["setup", "--mcp", "--skill"]).ok().stdout.matches("has it already").count(), 2);
}

#[cfg(unix)]
#[test]
fn the_hook_stops_blocked_commits_by_any_name_and_no_other_push() {
    let mut world = World::cart();
    let folder = std::path::Path::new(env!("CARGO_BIN_EXE_quorate")).parent().unwrap();
    world.set("PATH", &format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()));
    world.git(&["init", "--quiet", "--bare", "../remote"]);
    world.git(&["remote", "add", "origin", "../remote"]);
    world.run(&["setup", "--hook", "--yes"]).ok();
    world.git(&["push", "origin", "main", "topic"]);
    world.commit("Leak", &[("key.py", &format!("TOKEN = \"{}\"\n", planted_token()))]);
    let push = Run::of(world.program("git", &world.repo, &["push", "origin", "HEAD"]).output().unwrap());
    assert!(push.status != 0 && push.stderr.contains("BLOCK") && !push.stderr.contains(&planted_token()), "{push:?}");
    world.git(&["tag", "--message", "One", "v1"]);
    let assert_stopped = |pushed: &str| {
        let push = Run::of(world.program("git", &world.repo, &["push", "origin", pushed]).output().unwrap());
        assert!(push.status != 0 && push.stderr.contains("BLOCK"), "{pushed}: {push:?}");
    };
    assert_stopped("v1");
    world.git(&["switch", "--quiet", "--detach"]);
    world.git(&["branch", "--delete", "--force", "topic"]);
    assert_stopped("v1");
    assert_stopped("HEAD:refs/heads/other");
    world.git(&["push", "origin", ":topic"]);
}

#[test]
fn no_hook_is_written_into_a_folder_that_other_repositories_share() {
    let world = World::cart();
    let shared = world.path("all-hooks");
    world.git(&["config", "core.hooksPath", shared.to_str().unwrap()]);
    world.run(&["setup", "--hook", "--yes"]).fails_with(&["other repositories", "#!/bin/sh"]);
    assert!(!shared.exists());
}
