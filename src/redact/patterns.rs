//! Credentials that a regular expression recognises: those of `patterns.toml`, and the tokens that nosecrets-rules knows.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

use super::values::{self, Bar};

/// More than the largest private key.
const MAX_BLOCK: usize = 16 << 10;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Nothing else has this form.
    #[default]
    Form,
    /// Where a password stands, so even a word is one.
    Password,
    /// Where a password may stand, so it must be more than a word.
    Unusual,
    /// It must look random.
    Guess,
    /// It spans lines, and is tried from its keyword on.
    Block,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub id: String,
    #[serde(default)]
    pub kind: Kind,
    keywords: Vec<String>,
    pattern: String,
    /// Text that the line must also hold.
    #[serde(default)]
    needs: String,
    /// Compiled on first need: most files hold no keyword, and the first frame cannot wait for every pattern.
    #[serde(skip)]
    regex: OnceLock<Regex>,
}

impl Rule {
    fn regex(&self) -> &Regex {
        self.regex
            .get_or_init(|| RegexBuilder::new(&self.pattern).unicode(false).build().expect("a valid bundled pattern"))
    }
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
    let mut rules = toml::from_str::<Rules>(include_str!("patterns.toml")).expect("the bundled rules are valid").rule;
    rules.extend(vendor_rules());
    let rule_of_keyword = rules.iter().enumerate().flat_map(|(index, rule)| vec![index; rule.keywords.len()]).collect();
    // It reads every file of a repository, and left to itself would choose a form of half the speed for so many words.
    let mut builder = AhoCorasick::builder();
    builder.ascii_case_insensitive(true).kind(Some(AhoCorasickKind::DFA));
    let keywords = builder.build(rules.iter().flat_map(|rule| &rule.keywords));
    Scanner { keywords: keywords.expect("the bundled keywords are valid"), rule_of_keyword, rules }
});

/// Only its rules for a token's own form, which start at a word's edge or are a URL. The others go by a name beside
/// the value, and cannot tell a value from a variable.
fn vendor_rules() -> impl Iterator<Item = Rule> {
    let rules = nosecrets_rules::load_builtin_rules().expect("the crate's rules are valid").into_iter();
    rules.filter(|rule| rule.pattern.starts_with(r"\b(") || rule.pattern.starts_with("(https:")).map(|rule| Rule {
        id: format!("nosecrets/{}", rule.id),
        keywords: rule.keywords,
        pattern: rule.pattern,
        ..Rule::default()
    })
}

/// Every match of every rule, made up or not, by where it starts and then in the order of the rules.
pub fn matches(text: &str) -> Vec<(Range<usize>, &'static Rule)> {
    let scanner = &*SCANNER;
    let bytes = text.as_bytes();
    let mut scanned_to = vec![0; scanner.rules.len()];
    let mut found = Vec::new();
    for keyword in scanner.keywords.find_overlapping_iter(text) {
        let index = scanner.rule_of_keyword[keyword.pattern().as_usize()];
        let rule = &scanner.rules[index];
        if keyword.start() < scanned_to[index] {
            continue;
        }
        let window = if rule.kind == Kind::Block {
            keyword.start()..text.floor_char_boundary(keyword.start() + MAX_BLOCK)
        } else {
            let start = memchr::memrchr(b'\n', &bytes[..keyword.start()]).map_or(0, |newline| newline + 1);
            scanned_to[index] = memchr::memchr(b'\n', &bytes[start..]).map_or(bytes.len(), |length| start + length);
            start..scanned_to[index]
        };
        if text[window.clone()].contains(&rule.needs) {
            let values = rule.regex().captures_iter(&bytes[window.clone()]).filter_map(|groups| groups.get(1));
            let ranges = values.map(|value| window.start + value.start()..window.start + value.end());
            found.extend(ranges.filter(|range| text.get(range.clone()).is_some()).map(|range| (range, index)));
        }
    }
    found.sort_by_key(|(range, index)| (range.start, *index));
    found.into_iter().map(|(range, index)| (range, &scanner.rules[index])).collect()
}

/// The matches that are to be masked.
pub(super) fn credentials(text: &str, lowest: Bar) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for (mut range, rule) in matches(text) {
        if rule.kind == Kind::Form && text[range.clone()].starts_with("https:") {
            // Where a webhook leads stays readable.
            range.start += text[range.clone()].rfind('/').map_or(0, |slash| slash + 1);
        }
        let value = &text[range.clone()];
        let is_credential = match rule.kind {
            Kind::Form => !values::is_words(value) && (values::is_random(value) || !values::is_placeholder(value)),
            Kind::Password => lowest.is_cleared_by(value) && !values::is_among(value, "password pass passwd secret"),
            Kind::Unusual => Bar::Unusual.max(lowest).is_cleared_by(value),
            Kind::Guess => Bar::Random.is_cleared_by(value),
            // Masked line by line, in `blocks`.
            Kind::Block => false,
        };
        if is_credential {
            found.push(range);
        }
    }
    found
}
