//! The tokens that `gh`, `glab` and `tea` have stored. Each is asked for one host, and renews an expired token itself.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::config::FORGE_VARIABLE_PREFIXES;
use crate::review::ForgeKind;

pub fn stored_token(kind: ForgeKind, host: &str) -> Option<String> {
    match kind {
        ForgeKind::GitHub => output(tool("gh").args(["auth", "token", "--hostname", host]), ""),
        ForgeKind::GitLab => glab_token(host),
        ForgeKind::Gitea | ForgeKind::Forgejo => tea_token(host),
    }
}

/// Outside any repository, whose settings and remotes would choose another host, and without the tokens of the
/// environment, which these tools hand back for any host.
fn tool(program: &str) -> Command {
    let mut command = Command::new(program);
    command.current_dir("/").env("GLAB_CHECK_UPDATE", "false").env("GLAB_SEND_TELEMETRY", "false");
    for (name, _) in std::env::vars_os() {
        let is_token = |name: &str| {
            name.ends_with("_TOKEN") && FORGE_VARIABLE_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        };
        if name.to_str().is_some_and(is_token) {
            command.env_remove(name);
        }
    }
    command
}

/// What a command prints, if it succeeds and prints anything.
fn output(command: &mut Command, input: &str) -> Option<String> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    // If it does not read, its exit status says why.
    _ = child.stdin.take()?.write_all(input.as_bytes());
    let output = child.wait_with_output().ok()?;
    let text = String::from_utf8_lossy(&output.stdout).trim().to_owned();
    (output.status.success() && !text.is_empty()).then_some(text)
}

fn glab_token(host: &str) -> Option<String> {
    let setting = |args: &[&str]| output(tool("glab").args(["config", "get"]).args(args), "");
    let stored = setting(&["token", "--host", host])?;
    // For a host that it does not know, glab falls back on the token of its default host.
    if setting(&["token"]).as_ref() == Some(&stored) && setting(&["host"]).as_deref() != Some(host) {
        return None;
    }
    Some(renewed_glab_token(host).unwrap_or(stored))
}

/// Needs glab 1.85.
fn renewed_glab_token(host: &str) -> Option<String> {
    let answer = output(tool("glab").args(["auth", "credential-helper"]).env("GITLAB_HOST", host), "")?;
    let answer: Value = serde_json::from_str(&answer).ok()?;
    if crate::http::host_of(&answer["instance_url"].as_str()?.parse().ok()?)? != host {
        return None;
    }
    answer["token"]["token"].as_str().map(str::to_owned)
}

/// tea speaks git's credential protocol.
fn tea_token(host: &str) -> Option<String> {
    let answer = output(tool("tea").args(["login", "helper", "get"]), &format!("protocol=https\nhost={host}\n\n"))?;
    let field = |name: &str| answer.lines().find_map(|line| line.strip_prefix(name));
    if !field("host=")?.eq_ignore_ascii_case(host) {
        return None;
    }
    field("password=").map(str::to_owned)
}
