//! Values that have been recognised once, and are masked wherever they stand.
//!
//! They are kept for the whole process, and never stored, so that every way out can mask them without being handed them.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::{Arc, Mutex};

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::names;
use super::span::Span;
use super::values::{self, Bar};
use crate::locking::locked;

/// A shorter value turns up by chance, and a longer one is data.
const LENGTHS: RangeInclusive<usize> = 8..=8192;
const ESCAPED_IN_URLS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

struct Known {
    values: BTreeSet<String>,
    /// The names of changed files and of their folders.
    public_names: BTreeSet<String>,
    /// Built on first need after the values have changed.
    finder: Option<Arc<AhoCorasick>>,
}

static KNOWN: Mutex<Known> = Mutex::new(Known { values: BTreeSet::new(), public_names: BTreeSet::new(), finder: None });

/// Remembers credentials, as they are and as URLs and base64 spell them. An ordinary word such as `postgres` is left
/// out: it is masked where it is the password, and anywhere else it is far more likely to be the word.
pub fn learn<'a>(credentials: impl IntoIterator<Item = &'a str>) {
    let mut spellings = Vec::new();
    for value in credentials.into_iter().filter(|value| is_distinctive(value)) {
        spellings.push(value.to_owned());
        spellings.push(utf8_percent_encode(value, ESCAPED_IN_URLS).to_string());
        let mut decoded = vec![percent_decode_str(value).decode_utf8_lossy().into_owned()];
        // Basic authentication is `user:password`.
        decoded.extend(values::from_base64(value).and_then(|text| Some(text.trim().rsplit(':').next()?.to_owned())));
        spellings.extend(decoded.into_iter().filter(|text| text != value && is_distinctive(text)));
    }
    let mut known = locked(&KNOWN);
    for spelling in spellings {
        if !known.public_names.contains(&spelling) && known.values.insert(spelling) {
            known.finder = None;
        }
    }
}

/// A password such as `freshrss` that also names a folder counts as an ordinary word, or no path could be shown.
pub fn learn_public_names<'a>(paths: impl IntoIterator<Item = &'a str>) {
    let mut known = locked(&KNOWN);
    for path in paths {
        let names = path.split(['/', '.']).chain(path.split(|letter: char| !letter.is_ascii_alphanumeric()));
        for name in names.filter(|name| LENGTHS.contains(&name.len())) {
            if !known.public_names.contains(name) && !values::is_random(name) {
                known.public_names.insert(name.to_owned());
            }
        }
    }
}

/// Remembers the value of an environment variable, if its name is a credential's.
pub fn learn_variable(name: &str, value: &str) {
    // `PWD` and `SSH_AUTH_SOCK` hold paths.
    if names::bar(name).is_some_and(|bar| bar.is_cleared_by(value)) && !Path::new(value).exists() {
        learn([value]);
    }
}

/// It grows when something is learnt, after which what was masked before may need masking again.
pub fn known_count() -> usize {
    locked(&KNOWN).values.len()
}

fn is_distinctive(value: &str) -> bool {
    // With a quote or an open escape in it, masking the value could break the JSON around it.
    let is_inert = !value.contains('"') && !value.ends_with('\\');
    LENGTHS.contains(&value.len()) && is_inert && Bar::Unusual.is_cleared_by(value)
}

/// In order, and without overlap.
pub fn find(text: &str) -> Vec<Span> {
    let Some(finder) = finder() else { return Vec::new() };
    let bytes = text.as_bytes();
    let is_credential = |span: &Span| {
        let follows_escape = span.start >= 2 && bytes[span.start - 2] == b'\\';
        let starts_a_word = span.start == 0 || follows_escape || !bytes[span.start - 1].is_ascii_alphanumeric();
        let ends_a_word = !bytes.get(span.end).is_some_and(u8::is_ascii_alphanumeric);
        (starts_a_word && ends_a_word) || values::is_random(&text[span.clone()])
    };
    finder.find_iter(text).map(|found| found.range()).filter(is_credential).collect()
}

fn finder() -> Option<Arc<AhoCorasick>> {
    let mut known = locked(&KNOWN);
    if known.finder.is_none() && !known.values.is_empty() {
        let mut builder = AhoCorasick::builder();
        builder.match_kind(MatchKind::LeftmostLongest).kind(Some(AhoCorasickKind::NoncontiguousNFA));
        known.finder = Some(Arc::new(builder.build(&known.values).expect("fewer than two billion bytes are known")));
    }
    known.finder.clone()
}
