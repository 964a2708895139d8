//! How Claude Code and Codex are started so that they can do nothing but call our tools.
//!
//! Each runs in an empty folder, with its own tools, settings, hooks and instruction files off, and without GitHub's
//! tokens. Quorate only starts the user's own program: it never sees the login.

use std::path::Path;

use serde_json::{Value, json};
use tokio::process::Command;

use crate::config::{ModelConfig, Provider};
use crate::review::Usage;

/// Everything of Codex's that could run a command, read the disk or reach the network.
const CODEX_FEATURES_OFF: [&str; 15] = [
    "shell_tool",
    "unified_exec",
    "view_image",
    "apps",
    "plugins",
    "hooks",
    "multi_agent",
    "browser_use",
    "computer_use",
    "image_generation",
    "tool_suggest",
    "goals",
    "sleep_tool",
    "shell_snapshot",
    "unbounded_connection_retries",
];

/// `bridge` is the program and arguments of our MCP server. The prompt goes on standard input.
pub fn command(config: &ModelConfig, folder: &Path, bridge: &[String], system: &str) -> Command {
    let is_claude = config.provider == Provider::ClaudeCode;
    let mut command = Command::new(config.program());
    command.current_dir(folder).kill_on_drop(true);
    for (name, _) in std::env::vars_os()
        .filter(|(name, _)| name.to_str().is_some_and(|name| name.starts_with("GH_") || name.starts_with("GITHUB_")))
    {
        command.env_remove(name);
    }
    if is_claude {
        claude(&mut command, config, bridge, system)
    } else {
        codex(&mut command, config, folder, bridge, system)
    }
    if !config.model.is_empty() {
        command.arg(format!("--model={}", config.model));
    }
    command
}

fn claude(command: &mut Command, config: &ModelConfig, bridge: &[String], system: &str) {
    let servers = json!({ "mcpServers": { "quorate": { "command": bridge[0], "args": bridge[1..] } } });
    command.args([
        "-p",
        "--tools",
        "",
        "--permission-mode",
        "dontAsk",
        "--allowedTools",
        "mcp__quorate",
        "--setting-sources",
        "",
    ]);
    command.args([
        "--mcp-config",
        &servers.to_string(),
        "--strict-mcp-config",
        "--disable-slash-commands",
        "--no-session-persistence",
    ]);
    command.args(["--system-prompt", system, "--output-format", "json"]);
    // It would otherwise attach any file that the change's text names after an `@`.
    command.env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1").env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
    command.envs(config.base_url.iter().map(|url| ("ANTHROPIC_BASE_URL", url.as_str().trim_end_matches('/'))));
}

fn codex(command: &mut Command, config: &ModelConfig, folder: &Path, bridge: &[String], system: &str) {
    command.args([
        "exec",
        "--sandbox",
        "read-only",
        "--ephemeral",
        "--ignore-user-config",
        "--ignore-rules",
        "--skip-git-repo-check",
        "--json",
        "-C",
    ]);
    command.arg(folder);
    // JSON strings and lists of them are also TOML.
    let mut settings = vec![
        "project_doc_max_bytes=0".to_owned(),
        "web_search=\"disabled\"".to_owned(),
        format!("developer_instructions={}", json!(system)),
        format!("mcp_servers.quorate.command={}", json!(bridge[0])),
        format!("mcp_servers.quorate.args={}", json!(bridge[1..])),
        "agents.enabled=false".to_owned(),
        "skills.include_instructions=false".to_owned(),
        // Otherwise the model is told only that our tools exist, and has to search for them.
        "mcp_servers.quorate.omit_tools_from=[\"deferred\"]".to_owned(),
        "mcp_servers.quorate.required=true".to_owned(),
        "mcp_servers.quorate.default_tools_approval_mode=\"approve\"".to_owned(),
    ];
    settings.extend(CODEX_FEATURES_OFF.map(|feature| format!("features.{feature}=false")));
    if let Some(url) = &config.base_url {
        let provider = format!(
            "model_providers.own={{name=\"own\",wire_api=\"responses\",base_url={}}}",
            json!(url.as_str().trim_end_matches('/'))
        );
        settings.extend([provider, "model_provider=\"own\"".to_owned()]);
    }
    command.args(settings.iter().flat_map(|setting| ["-c", setting]));
}

/// What it spent and its last words, from its JSON output.
pub fn read_output(config: &ModelConfig, output: &str) -> (Usage, String) {
    let (mut usage, mut said) = (Usage::default(), String::new());
    for event in output.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()) {
        let tokens = |key: &str| event["usage"][key].as_u64().unwrap_or(0);
        // Claude counts cached tokens beside the others; Codex counts them among them.
        let input = tokens("input_tokens") + tokens("cache_creation_input_tokens") + tokens("cache_read_input_tokens");
        usage += config.usage(
            input,
            tokens("cache_read_input_tokens") + tokens("cached_input_tokens"),
            tokens("output_tokens"),
        );
        let words =
            [&event["result"], &event["item"]["text"], &event["error"]["message"]].into_iter().find_map(Value::as_str);
        said = words.map_or(said, str::to_owned);
    }
    (usage, said)
}
