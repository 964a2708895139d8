//! Finds credentials, to report those that a change adds and to mask all of them.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

use super::{Hit, bug};
use crate::git::FileDiff;
use crate::review::{Category, Finding, Priority};

pub const MASK: &str = "[masked]";

/// Words and runs that mark a value as made up.
const PLACEHOLDERS: [&str; 17] = [
    "example",
    "sample",
    "dummy",
    "placeholder",
    "changeme",
    "change_me",
    "change-me",
    "your_",
    "your-",
    "redacted",
    "xxxxx",
    "*****",
    "00000000",
    "1234567",
    "abcdefg",
    "...",
    MASK,
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rule {
    id: String,
    name: String,
    keywords: Vec<String>,
    pattern: String,
    /// Text that the line must also hold.
    #[serde(default)]
    needs: String,
    min_entropy: Option<f64>,
    priority: Option<Priority>,
    #[serde(default)]
    spans_lines: bool,
    /// Known by its surroundings rather than its form, so it must also look random, and is not reported in tests.
    #[serde(default)]
    is_guess: bool,
    /// Compiled on first need: most files hold no keyword, and the first frame cannot wait for every pattern.
    #[serde(skip)]
    regex: OnceLock<Regex>,
}

struct Scanner {
    rules: Vec<Rule>,
    keywords: AhoCorasick,
    rule_of_keyword: Vec<usize>,
}

static SCANNER: LazyLock<Scanner> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct Rules {
        rule: Vec<Rule>,
    }
    let rules = toml::from_str::<Rules>(include_str!("secrets.toml")).expect("the bundled rules are valid").rule;
    let rule_of_keyword = rules.iter().enumerate().flat_map(|(index, rule)| vec![index; rule.keywords.len()]).collect();
    let keywords =
        AhoCorasick::builder().ascii_case_insensitive(true).build(rules.iter().flat_map(|rule| &rule.keywords));
    Scanner { keywords: keywords.expect("the bundled keywords are valid"), rule_of_keyword, rules }
});

impl Rule {
    fn regex(&self) -> &Regex {
        self.regex
            .get_or_init(|| RegexBuilder::new(&self.pattern).unicode(false).build().expect("a valid bundled pattern"))
    }

    fn is_credible(&self, value: &str) -> bool {
        let lowercase = value.to_ascii_lowercase();
        let has = |class: fn(&u8) -> bool| value.as_bytes().iter().any(class);
        let is_made_up = !self.spans_lines && PLACEHOLDERS.iter().any(|word| lowercase.contains(word));
        let looks_random = has(u8::is_ascii_digit)
            && has(u8::is_ascii_alphabetic)
            && !["pass", "secret", "token", "test", "fake", "://"].iter().any(|word| lowercase.contains(word));
        let is_public = ["pk_", "pk.", "phc_", "pub"].iter().any(|prefix| value.starts_with(prefix));
        !is_made_up
            && !is_public
            && entropy(value) >= self.min_entropy.unwrap_or(2.5)
            && (looks_random || !self.is_guess)
    }
}

fn entropy(value: &str) -> f64 {
    let mut counts = [0_u32; 256];
    value.bytes().for_each(|byte| counts[usize::from(byte)] += 1);
    let shares = counts.iter().filter(|count| **count > 0).map(|count| f64::from(*count) / value.len() as f64);
    shares.map(|share| -share * share.log2()).sum()
}

/// The credentials in `text`, in order and without overlap. Where two rules match, the one listed first wins.
fn scan(text: &str) -> Vec<(Range<usize>, &'static Rule)> {
    let (scanner, bytes) = (&*SCANNER, text.as_bytes());
    let mut scanned_to = vec![0; scanner.rules.len()];
    let mut found = Vec::new();
    for keyword in scanner.keywords.find_overlapping_iter(text) {
        let index = scanner.rule_of_keyword[keyword.pattern().as_usize()];
        let rule = &scanner.rules[index];
        if keyword.start() < scanned_to[index] {
            continue;
        }
        let window = if rule.spans_lines {
            keyword.start()..bytes.len()
        } else {
            let start = memchr::memrchr(b'\n', &bytes[..keyword.start()]).map_or(0, |newline| newline + 1);
            scanned_to[index] = memchr::memchr(b'\n', &bytes[start..]).map_or(bytes.len(), |length| start + length);
            start..scanned_to[index]
        };
        if text[window.clone()].contains(&rule.needs) {
            let values = rule.regex().captures_iter(&bytes[window.clone()]).filter_map(|groups| groups.get(1));
            let ranges = values.map(|value| window.start + value.start()..window.start + value.end());
            let credible = ranges.filter(|range| text.get(range.clone()).is_some_and(|value| rule.is_credible(value)));
            found.extend(credible.map(|range| (range, index)));
        }
    }
    found.sort_by_key(|(range, index)| (range.start, *index));
    found.dedup_by(|(later, _), (earlier, _)| {
        let overlaps = later.start < earlier.end;
        earlier.end = if overlaps { earlier.end.max(later.end) } else { earlier.end };
        overlaps
    });
    found.into_iter().map(|(range, index)| (range, &scanner.rules[index])).collect()
}

/// The credentials in `text`, each line of one on its own.
pub fn values(text: &str) -> impl Iterator<Item = &str> {
    scan(text).into_iter().flat_map(|(range, _)| text[range].lines()).map(str::trim).filter(|value| value.len() >= 8)
}

/// `text` with every credential replaced by [`MASK`]. Line breaks are kept, so line numbers hold.
pub fn mask(text: &str) -> Cow<'_, str> {
    let found = scan(text);
    if found.is_empty() {
        return Cow::Borrowed(text);
    }
    let mut masked = String::with_capacity(text.len());
    let mut done = 0;
    for (range, _) in found {
        masked.push_str(&text[done..range.start]);
        for piece in text[range.clone()].split_inclusive('\n') {
            let value = piece.trim();
            masked.push_str(&if value.is_empty() { piece.to_owned() } else { piece.replacen(value, MASK, 1) });
        }
        done = range.end;
    }
    Cow::Owned(masked + &text[done..])
}

/// Credentials on added lines that the file did not hold before.
pub fn check(path: &str, diff: &FileDiff) -> Vec<Hit> {
    let text = diff.new.as_str();
    let found = scan(text);
    if found.is_empty() {
        return Vec::new();
    }
    let added: HashSet<u32> = diff.added_lines().collect();
    let known: HashSet<&str> = values(diff.old.as_str()).collect();
    let is_illustration = crate::paths::is_test(path) || crate::paths::is_documentation(path);
    // Tests need keys of their own, which guard nothing, and tables of made-up tokens to parse.
    let is_sample = |rule: &Rule| {
        rule.is_guess || rule.spans_lines || found.iter().filter(|(_, other)| other.id == rule.id).nth(2).is_some()
    };
    let mut reported = HashSet::new();
    let hit = |(range, rule): &(Range<usize>, &Rule)| {
        let value = &text[range.clone()];
        let is_new = value.lines().map(str::trim).any(|value| value.len() >= 8 && !known.contains(value));
        let line =
            (diff.new.line_at(range.start)..=diff.new.line_at(range.end - 1)).find(|line| added.contains(line))?;
        let is_wanted = is_new && !(is_illustration && is_sample(rule)) && reported.insert((line, rule.id.clone()));
        is_wanted.then(|| Hit::new(&rule.id, value, finding(rule).at(path, line, line)))
    };
    found.iter().filter_map(hit).collect()
}

fn finding(rule: &Rule) -> Finding {
    let body = "Anyone who can read the repository, now or through its history, can use this credential. \
                Revoke it, and load its successor from the environment or a secret store.";
    let (priority, confidence) = (rule.priority.unwrap_or(Priority::P0), if rule.is_guess { 0.6 } else { 0.95 });
    bug(priority, Category::Security, confidence, format!("{} is committed", rule.name), body)
}

#[cfg(test)]
mod tests {
    use super::*;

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
        assert_eq!(cases.len(), SCANNER.rules.len());
        for (id, template, value) in cases {
            let text = template.replace('@', &value).replace('\0', "@");
            assert_eq!(scan(&text).iter().map(|(_, rule)| rule.id.as_str()).collect::<Vec<_>>(), [id]);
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
