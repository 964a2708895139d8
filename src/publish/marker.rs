//! The hidden HTML comments by which Quorate recognises what it has posted, from any machine.

use std::fmt;

use crate::forge::markers::split_at_last_marker;
pub use crate::forge::markers::{
    DIGEST_LENGTH, digest_of_words, marker_comment, marker_lines, markers, seal_of, sealed, without_markers,
};
use crate::review::{Comment, Node, Outcome, ReviewItem, Word};
use crate::text::digest;

/// The name of the reply that a pending review with this body is the lock for.
pub fn lock_name(body: &str) -> Option<&str> {
    let (text, name) = split_at_last_marker("lock", body)?;
    text.trim().is_empty().then_some(name)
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
