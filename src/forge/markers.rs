//! Hidden HTML comments in posted text, and the seal that shows a comment to be Quorate's.

use pulldown_cmark::{Event, Parser};

use crate::redact;
use crate::text::digest;

const OPENING: &str = "<!-- quorate:";
pub const DIGEST_LENGTH: usize = 12;

/// `kind` is a short word, such as `review`, `finding` or `reply`.
pub fn marker_comment(kind: &str, name: &str) -> String {
    format!("{OPENING}{kind} {name} -->")
}

/// The names in a posted text's markers. Code that merely quotes one is not HTML, and does not count.
pub fn markers<'a>(kind: &str, text: &'a str) -> impl Iterator<Item = &'a str> {
    let opening = format!("{OPENING}{kind} ");
    let html = Parser::new(text).into_offset_iter().filter(|(event, _)| matches!(event, Event::Html(_)));
    html.filter_map(move |(_, range)| text[range].trim_end().strip_prefix(&opening)?.strip_suffix(" -->"))
}

fn is_marker(line: &str) -> bool {
    let inside = line.trim_end().strip_prefix(OPENING).and_then(|rest| rest.strip_suffix(" -->")?.split_once(' '));
    inside
        .is_some_and(|(kind, name)| kind.len() < 8 && name.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-'))
}

/// A posted text for reading. Any other hidden text stays, to be seen.
pub fn without_markers(text: &str) -> String {
    text.lines().filter(|line| !is_marker(line)).collect::<Vec<_>>().join("\n").trim().to_owned()
}

/// What [`without_markers`] leaves out.
pub fn marker_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| is_marker(line))
}

/// A comment that says by itself that Quorate wrote it, and whether it has been touched since. A review that is
/// put together in several requests needs this, because it can be found with only some of its comments.
pub fn sealed(text: &str, place: &str) -> String {
    let name = format!("{}-{}", digest_of_words([text]), digest(DIGEST_LENGTH, [place]));
    format!("{text}\n\n{}", marker_comment("seal", &name))
}

/// The name in a comment's seal, if its words are still those that were sealed.
pub fn seal_of(comment: &str) -> Option<&str> {
    let (text, name) = split_at_last_marker("seal", comment)?;
    name.starts_with(&digest_of_words([text])).then_some(name)
}

pub fn split_at_last_marker<'a>(kind: &str, text: &'a str) -> Option<(&'a str, &'a str)> {
    let name = markers(kind, text).last()?;
    Some((text.trim_end().strip_suffix(&marker_comment(kind, name))?, name))
}

/// Ignores the order of the texts and their white space, neither of which a forge promises to keep. They are
/// taken as they will be posted, with known secrets masked.
pub fn digest_of_words<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    let mut texts: Vec<String> =
        texts.into_iter().map(|text| redact::mask_known(text).split_whitespace().collect()).collect();
    texts.sort();
    digest(DIGEST_LENGTH, texts)
}
