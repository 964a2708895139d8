//! How Claude Code is started so that it can do nothing but call our tools.

use serde_json::json;
use tokio::process::Command;

use super::launch::Launch;
use crate::review::Word;

pub(super) fn configure(command: &mut Command, launch: &Launch) {
    let servers = json!({ "mcpServers": { "quorate": { "command": launch.bridge[0], "args": launch.bridge[1..] } } });
    command.args(["-p", "--tools", "", "--permission-mode", "dontAsk", "--allowedTools", "mcp__quorate"]);
    command.args(["--setting-sources", "", "--mcp-config", &servers.to_string(), "--strict-mcp-config"]);
    command.args(["--disable-slash-commands", "--no-session-persistence"]);
    command.args(["--system-prompt", launch.system, "--output-format", "json"]);
    if let Some(effort) = launch.config.effort {
        command.args(["--effort", effort.as_str()]);
    }
    // It would otherwise attach any file that the prompt names after an `@`.
    command.env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1").env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
    if let Some(url) = &launch.config.base_url {
        command.env("ANTHROPIC_BASE_URL", url.as_str().trim_end_matches('/'));
    }
    // A key in the environment overrides a subscription and bills by the token, so it has to be asked for.
    match launch.key {
        Some(key) => command.env("ANTHROPIC_API_KEY", key),
        None => command.env_remove("ANTHROPIC_API_KEY"),
    };
}
