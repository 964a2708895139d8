//! GitHub Actions workflows that hand a stranger the repository's secrets.

use std::sync::LazyLock;

use regex::Regex;

use super::Diagnostic;
use super::diagnostic::bug;
use crate::git::{FileDiff, Text};
use crate::review::{Category, Priority};

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// Values that whoever opens an issue or a pull request chooses freely, used as they are.
static THEIR_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?-u)\$\{\{\s*(github\.(?:head_ref|event\.(?:(?:issue|pull_request|discussion|comment|review)\.(?:title|body)",
        r"|pull_request\.head\.(?:ref|label)|workflow_run\.(?:head_branch|display_title)",
        r"|(?:workflow_run\.)?head_commit\.(?:message|author\.\w+))))\s*(?:\}\}|\|\|)"
    ))
});
static THEIR_CODE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\s*ref:.*(?:pull_request\.head\.(?:sha|ref)|github\.head_ref|refs/pull/)"));
static RUNS_THE_CHECKOUT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?-u)(?:^|\s)(?:(?:npm|pnpm|yarn|make|cargo|mvn|gradle|pytest|tox|bundle|pip|go|uv|python3?|node|bash|sh)(?:\s|$)|\./\w)",
    )
});

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '-']).len()
}

/// The key on this line, then the keys that it is nested in.
fn keys_above(text: &Text, number: u32) -> impl Iterator<Item = &str> {
    let mut depth = usize::MAX;
    let lines = (1..=number).rev().map(|above| text.line(above)).filter(|line| !line.trim().is_empty());
    let enclosing =
        lines.filter(move |line| indentation(line) < depth && std::mem::replace(&mut depth, indentation(line)) > 0);
    enclosing.filter_map(|line| Some(line[indentation(line)..].split_once(':')?.0))
}

pub fn check(path: &str, diff: &FileDiff) -> Vec<Diagnostic> {
    let is_yaml = crate::paths::has_extension(path, crate::paths::YAML);
    if !is_yaml
        || !(path.starts_with(".github/workflows/")
            || crate::paths::without_extension(crate::paths::split(path).1) == "action")
    {
        return Vec::new();
    }
    let text = &*diff.new;
    let is_script = |number| keys_above(text, number).any(|key| key == "run" || key == "script");
    let is_new = |number: &u32| !diff.old.as_str().lines().any(|old| old.trim() == text.line(*number).trim());
    let added: Vec<u32> =
        diff.added_lines().filter(|number| !text.line(*number).trim_start().starts_with('#')).collect();
    let mut diagnostics = Vec::new();
    let mut report = |rule, number, priority, confidence, title: &str, body: String| {
        diagnostics.push(Diagnostic::new(
            rule,
            text.line(number),
            bug(priority, Category::Security, confidence, title, body).at(path, number, number),
        ));
    };
    for number in added.iter().copied() {
        if let Some(value) = THEIR_TEXT.captures(text.line(number))
            && is_script(number)
            && is_new(&number)
        {
            let body = format!(
                "`{}` is pasted into the script before it runs, so whoever writes that text can run commands with this \
                 job's token and secrets. Pass it through `env:` and quote the variable.",
                &value[1]
            );
            report(
                "workflow-injection",
                number,
                Priority::P1,
                0.9,
                "A stranger's text is run as part of a script",
                body,
            );
        }
        if text.line(number).trim() == "permissions: write-all" && is_new(&number) {
            let body = "Any step or action in it can then push code and publish releases. List only the permissions that it needs.";
            report(
                "workflow-permissions",
                number,
                Priority::P2,
                0.8,
                "The workflow's token may write everything",
                body.to_owned(),
            );
        }
    }
    let numbers = || 1..=text.line_count();
    let is_trigger = |number: &u32| {
        let line = text.line(*number).split('#').next().unwrap_or_default();
        line.contains("pull_request_target")
            && keys_above(text, *number).last().is_some_and(|key| key.trim_matches(['"', '\'']) == "on")
    };
    let checkout = numbers().find(|number| THEIR_CODE.is_match(text.line(*number)));
    if let Some((trigger, checkout)) = numbers().find(is_trigger).zip(checkout)
        && let Some(build) = (checkout..=text.line_count())
            .find(|number| RUNS_THE_CHECKOUT.is_match(text.line(*number)) && is_script(*number))
        && let Some(number) =
            [checkout, trigger, build].into_iter().find(|number| added.contains(number) && is_new(number))
    {
        let body = "`pull_request_target` runs with the repository's secrets, and this job checks out and runs the pull \
                    request's code, so any fork can take them. Use `pull_request`, or do not run what is checked out.";
        report(
            "workflow-untrusted-checkout",
            number,
            Priority::P1,
            0.8,
            "A fork's code runs with the repository's secrets",
            body.to_owned(),
        );
    }
    diagnostics
}
