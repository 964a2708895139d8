//! The hidden HTML comments by which Quorate recognises what it has posted, from any machine.

use std::fmt;

use pulldown_cmark::{Event, Parser};

use crate::redact;
use crate::review::{Comment, Node, Outcome, ReviewItem, Word};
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

/// The name of the reply that a pending review with this body is the lock for.
pub fn lock_name(body: &str) -> Option<&str> {
    let (text, name) = split_at_last_marker("lock", body)?;
    text.trim().is_empty().then_some(name)
}

fn split_at_last_marker<'a>(kind: &str, text: &'a str) -> Option<(&'a str, &'a str)> {
    let name = markers(kind, text).last()?;
    Some((text.trim_end().strip_suffix(&marker_comment(kind, name))?, name))
}

/// The same on any machine. With the lines around it, since a fingerprint alone is shared by twins in one file.
pub fn posted_name(node: &Node) -> String {
    let around =
        node.excerpt.iter().flat_map(|excerpt| excerpt.before.iter().chain(&excerpt.after)).map(|line| line.trim());
    digest(
        16,
        [node.fingerprint.as_str(), node.rule.as_ref().and(node.matched.as_deref()).unwrap_or_default()]
            .into_iter()
            .chain(around),
    )
}

/// What a review's marker calls it.
pub fn names_of(item: &ReviewItem, head: &str) -> Vec<String> {
    match item {
        ReviewItem::Finding(group) => vec![posted_name(group.lead())],
        ReviewItem::Comment(listed) => comment_names(&listed.comment, head),
    }
}

/// One name that a copy of the store shares, and one that the same words in the same place share when they were
/// typed on another machine.
pub fn comment_names(comment: &Comment, head: &str) -> Vec<String> {
    let place = comment.place().unwrap_or_default();
    let words = [head, &place, &comment.wording.body, comment.replacement().unwrap_or_default()];
    vec![digest(DIGEST_LENGTH, [&comment.id.0]), digest(DIGEST_LENGTH, words)]
}

/// The line with which a review states its verdict.
pub fn headline(outcome: Outcome) -> String {
    format!("**Quorate verdict: {}**", outcome.title())
}

/// The verdict with which a posted review opens.
pub fn stated_verdict(body: &str) -> Option<Outcome> {
    Outcome::ALL.iter().copied().find(|outcome| body.lines().any(|line| line.starts_with(&headline(*outcome))))
}

/// A review's body, split into its text and the name in the marker that ends it.
pub fn split_review(body: &str) -> Option<(&str, &str)> {
    split_at_last_marker("review", body)
}

/// Ignores the order of the texts and their white space, neither of which GitHub promises to keep. They are
/// taken as they will be posted, with known secrets masked.
pub fn digest_of_words<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    let mut texts: Vec<String> =
        texts.into_iter().map(|text| redact::mask_known(text).split_whitespace().collect()).collect();
    texts.sort();
    digest(DIGEST_LENGTH, texts)
}

/// What the marker at the end of a review's body says. The first release wrote only the first part.
#[derive(Debug, Clone, PartialEq)]
pub struct ReviewMarker {
    /// A digest of when and by whom it was sent. It tells this review from an earlier one with the same words.
    pub context: String,
    /// These two digests show whether the person has touched a pending review in the browser.
    pub body: String,
    pub comments: String,
    pub verdict: Outcome,
    /// Of every finding and comment in the review.
    pub names: Vec<String>,
}

impl ReviewMarker {
    pub fn parse(name: &str) -> Option<Self> {
        let mut parts = name.split('-').map(str::to_owned);
        Some(Self {
            context: parts.next()?,
            body: parts.next()?,
            comments: parts.next()?,
            verdict: *Outcome::ALL.get(parts.next()?.parse::<usize>().ok()?)?,
            names: parts.collect(),
        })
    }
}

impl fmt::Display for ReviewMarker {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}-{}-{}-{}", self.context, self.body, self.comments, self.verdict as usize)?;
        self.names.iter().try_for_each(|name| write!(formatter, "-{name}"))
    }
}
