//! Reports the credentials that a change adds. Masking is generous; a finding must be right, so this takes only the
//! surest of its patterns.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::Diagnostic;
use super::diagnostic::bug;
use crate::git::FileDiff;
use crate::redact::is_placeholder;
use crate::redact::patterns::{self, Kind};
use crate::review::Priority::{P0, P1};
use crate::review::{Category, Finding, Priority};

const IS_COMMITTED: &str = "is committed";

/// The patterns that are reported: the id, what it is called and its priority.
const REPORTED: [(&str, &str, Priority); 17] = [
    ("aws-access-key", "AWS access key", P0),
    ("aws-secret-key", "AWS secret key", P0),
    ("github-token", "GitHub token", P0),
    ("gitlab-token", "GitLab token", P0),
    ("slack-token", "Slack token", P0),
    ("slack-webhook", "Slack webhook", P1),
    ("stripe-key", "Stripe live key", P0),
    ("anthropic-key", "Anthropic API key", P0),
    ("openai-key", "OpenAI API key", P0),
    // Often meant to be public, as in a web page's Maps or Firebase settings.
    ("google-api-key", "Google API key", P1),
    ("npm-token", "npm token", P0),
    ("pypi-token", "PyPI token", P0),
    ("sendgrid-key", "SendGrid key", P0),
    ("huggingface-token", "Hugging Face token", P0),
    ("private-key", "Private key", P0),
    ("url-password", "Password in a URL", P1),
    ("assigned-secret", "Credential", P1),
];

#[derive(Clone, Copy)]
struct Rule {
    id: &'static str,
    name: &'static str,
    priority: Priority,
    kind: Kind,
}

impl Rule {
    fn is_credible(&self, value: &str) -> bool {
        let lowercase = value.to_ascii_lowercase();
        let has = |class: fn(&u8) -> bool| value.as_bytes().iter().any(class);
        let is_made_up = self.kind != Kind::Block && is_placeholder(value);
        let looks_random = has(u8::is_ascii_digit)
            && has(u8::is_ascii_alphabetic)
            && !["pass", "secret", "token", "test", "fake", "://"].iter().any(|word| lowercase.contains(word));
        let is_public = ["pk_", "pk.", "phc_", "pub"].iter().any(|prefix| value.starts_with(prefix));
        let min_entropy = if self.id == "assigned-secret" { 3.5 } else { 2.5 };
        !is_made_up && !is_public && entropy(value) >= min_entropy && (looks_random || self.kind != Kind::Guess)
    }

    fn finding(&self) -> Finding {
        let body = "Anyone who can read the repository, now or through its history, can use this credential. \
                    Revoke it, and load its successor from the environment or a secret store.";
        let confidence = if self.kind == Kind::Guess { 0.6 } else { 0.95 };
        bug(self.priority, Category::Security, confidence, format!("{} {IS_COMMITTED}", self.name), body)
    }
}

/// In bits per character.
fn entropy(value: &str) -> f64 {
    let mut counts = [0_u32; 256];
    for byte in value.bytes() {
        counts[usize::from(byte)] += 1;
    }
    let shares = counts.iter().filter(|count| **count > 0).map(|count| f64::from(*count) / value.len() as f64);
    shares.map(|share| -share * share.log2()).sum()
}

/// The credentials in `text`, in order and without overlap. Where two rules match, the one listed first wins.
fn scan(text: &str) -> Vec<(Range<usize>, Rule)> {
    let mut found: Vec<(Range<usize>, Rule)> = Vec::new();
    for (range, pattern) in patterns::matches(text) {
        let Some(&(id, name, priority)) = REPORTED.iter().find(|(id, ..)| *id == pattern.id) else { continue };
        let rule = Rule { id, name, priority, kind: pattern.kind };
        if !rule.is_credible(&text[range.clone()]) {
            continue;
        }
        match found.last_mut() {
            Some((earlier, _)) if range.start < earlier.end => earlier.end = earlier.end.max(range.end),
            _ => found.push((range, rule)),
        }
    }
    found
}

fn lines_of(value: &str) -> impl Iterator<Item = &str> {
    value.lines().map(str::trim).filter(|line| line.len() >= 8)
}

pub fn holds_any(text: &str) -> bool {
    !scan(text).is_empty()
}

/// What [`check`] found in one commit, for a change whose head no longer has it. `is_listed` is whether the file is
/// still among the change's.
pub fn only_in_history(mut diagnostic: Diagnostic, is_listed: bool) -> Diagnostic {
    let finding = &mut diagnostic.finding;
    finding.title = finding.title.replace(IS_COMMITTED, "is in an earlier commit");
    finding.body = format!(
        "One commit adds it to `{}` and a later edit takes it out, so it stays in the history. If that commit has \
         never been pushed, amend or squash it. Otherwise revoke the credential, and dismiss this.",
        finding.path.as_deref().unwrap_or_default()
    );
    finding.path.take_if(|_| !is_listed);
    finding.start_line = None;
    finding.end_line = None;
    diagnostic
}

/// Credentials on added lines that the file did not hold before.
pub fn check(path: &str, diff: &FileDiff) -> Vec<Diagnostic> {
    let text = diff.new.as_str();
    let found = scan(text);
    if found.is_empty() {
        return Vec::new();
    }
    let added: HashSet<u32> = diff.added_lines().collect();
    let old = diff.old.as_str();
    let known: HashSet<&str> = scan(old).into_iter().flat_map(|(range, _)| lines_of(&old[range])).collect();
    let mut counts: HashMap<&str, usize> = HashMap::new();
    for (_, rule) in &found {
        *counts.entry(rule.id).or_default() += 1;
    }
    let is_illustration = crate::paths::is_test(path) || crate::paths::is_documentation(path);
    let mut reported = HashSet::new();
    let mut diagnostics = Vec::new();
    for (range, rule) in found {
        let mut lines = diff.new.line_at(range.start)..=diff.new.line_at(range.end - 1);
        let Some(line) = lines.find(|line| added.contains(line)) else { continue };
        let value = &text[range];
        let is_new = lines_of(value).any(|part| !known.contains(part));
        // Tests need keys of their own, which guard nothing, and tables of made-up tokens to parse.
        let is_sample = is_illustration && (rule.kind != Kind::Form || counts[rule.id] > 2);
        if is_new && !is_sample && reported.insert((line, rule.id)) {
            diagnostics.push(Diagnostic::new(rule.id, value, rule.finding().at(path, line, line)));
        }
    }
    diagnostics
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::redact::mask;

    /// Random-looking text, made here so that this file holds nothing that a scanner would report.
    fn noise(alphabet: &str, length: usize) -> String {
        let mut bytes = vec![0; length];
        blake3::Hasher::new().finalize_xof().fill(&mut bytes);
        bytes.iter().map(|byte| char::from(alphabet.as_bytes()[usize::from(*byte) % alphabet.len()])).collect()
    }

    #[test]
    fn every_rule_finds_and_masks_its_credential() {
        let mixed = |length| noise("ABCDEFGHJKLMNPqrstuvwyz23456789", length);
        let cases = [
            ("aws-access-key", "id = AKIA@", noise("BCDFGHJKLMNP234567", 16)),
            ("aws-secret-key", "aws_secret_access_key = @", mixed(40)),
            ("github-token", "token = 'ghp_@'", mixed(36)),
            ("gitlab-token", "glpat-@", mixed(20)),
            ("slack-token", "xoxb-8273645190-@", mixed(24)),
            ("slack-webhook", "https://hooks.slack.com/services/T8273645AB/B8273645AB/@", mixed(24)),
            ("stripe-key", "sk_live_@", mixed(24)),
            ("anthropic-key", "sk-ant-api03-@", mixed(90)),
            ("openai-key", "sk-proj-@", mixed(90)),
            ("google-api-key", "key=AIza@&q=1", mixed(35)),
            ("npm-token", "npm_@", mixed(36)),
            ("pypi-token", "pypi-AgE@", mixed(60)),
            ("sendgrid-key", &format!("SG.{}.@", mixed(22)), mixed(43)),
            ("huggingface-token", "hf_@", noise("ABCDEFGHJKLMNPqrstuvwyz", 34)),
            (
                "private-key",
                &format!("-----BEGIN RSA {0}-----\r\n@\r\n@\r\n-----END RSA {0}-----\r\n", "PRIVATE KEY"),
                mixed(64),
            ),
            ("url-password", "postgres://app:@\u{0}db.corp.net/shop", mixed(14)),
            ("assigned-secret", "API_KEY: str = \"@\"", mixed(32)),
        ];
        assert_eq!(cases.len(), REPORTED.len());
        for (id, template, value) in cases {
            let text = template.replace('@', &value).replace('\0', "@");
            assert_eq!(scan(&text).iter().map(|(_, rule)| rule.id).collect::<Vec<_>>(), [id]);
            let masked = mask(&text);
            assert!(!masked.contains(&value), "{masked}");
            assert_eq!(masked.matches("\r\n").count(), text.matches("\r\n").count());
        }
    }

    #[test]
    fn look_alikes_are_left_alone() {
        for text in [
            "AKIAIOSFODNN7EXAMPLE",
            "ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
            "api_key = \"your-api-key-goes-here-1\"",
            "password = os.environ[\"DATABASE_PASSWORD_2\"]",
            "token: \"${{ secrets.DEPLOY_TOKEN_2024 }}\"",
            "const TOKEN = \"application/x-www-form-urlencoded\"",
            "postgres://user:password@db.corp.net/shop",
            "if pem.starts_with(\"-----BEGIN PRIVATE KEY-----\") { parse(pem) }",
            "api_key = 'pk_live_8Hq2Lz7Vw4Nb9Xc3Rt6Ym5'",
            "task-0123456789012345678901234567890123456789012345678",
        ] {
            assert_eq!(mask(text), text);
        }
    }
}
