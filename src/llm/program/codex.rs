//! How Codex is started so that it can do nothing but call our tools.

use serde_json::json;
use tokio::process::Command;

use super::launch::Launch;

/// Where `codex exec` looks for a key.
const KEY_VARIABLE: &str = "CODEX_API_KEY";

/// Everything of Codex's that could run a command, read the disk or reach the network.
const FEATURES_OFF: [&str; 15] = [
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

pub(super) fn configure(command: &mut Command, launch: &Launch) {
    command.args(["exec", "--sandbox", "read-only", "--ephemeral", "--ignore-user-config", "--ignore-rules"]);
    command.args(["--skip-git-repo-check", "--json", "-C"]).arg(launch.folder);
    // JSON strings and lists of them are also TOML.
    let mut settings = vec![
        "project_doc_max_bytes=0".to_owned(),
        "web_search=\"disabled\"".to_owned(),
        format!("developer_instructions={}", json!(launch.system)),
        format!("mcp_servers.quorate.command={}", json!(launch.bridge[0])),
        format!("mcp_servers.quorate.args={}", json!(launch.bridge[1..])),
        "agents.enabled=false".to_owned(),
        "skills.include_instructions=false".to_owned(),
        // Otherwise the model is told only that our tools exist, and has to search for them.
        "mcp_servers.quorate.omit_tools_from=[\"deferred\"]".to_owned(),
        "mcp_servers.quorate.required=true".to_owned(),
        "mcp_servers.quorate.default_tools_approval_mode=\"approve\"".to_owned(),
    ];
    settings.extend(FEATURES_OFF.map(|feature| format!("features.{feature}=false")));
    if let Some(effort) = launch.config.effort {
        settings.push(format!("model_reasoning_effort=\"{effort}\""));
    }
    if let Some(key) = launch.key {
        command.env(KEY_VARIABLE, key);
    }
    if let Some(url) = &launch.config.base_url {
        let url = json!(url.as_str().trim_end_matches('/'));
        // Another server gets the key that was named for it, and never the user's login.
        let key = if launch.key.is_some() { format!(",env_key=\"{KEY_VARIABLE}\"") } else { String::new() };
        settings.push(format!("model_providers.own={{name=\"own\",wire_api=\"responses\",base_url={url}{key}}}"));
        settings.push("model_provider=\"own\"".to_owned());
    }
    for setting in &settings {
        command.args(["-c", setting]);
    }
}
