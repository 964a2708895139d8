//! Pending reviews that are already there: Quorate's own leftovers, and the person's, which are never deleted.

use std::time::Duration;

use super::marker::{ReviewMarker, digest_of_words, lock_name, markers, seal_of, split_review, without_markers};
use super::polling::poll;
use crate::error::{Error, Result};
use crate::forge::{Failure, FailureKind, Forge, PostedReview, ReviewComment};
use crate::git::PullRef;
use crate::review::{CommitId, Meta, ReviewId};

/// How long another machine gets to finish its publish. Deleting its pending review sooner is safe, but makes that publish start again.
const OTHER_MACHINE_TIMEOUT: Duration = Duration::from_secs(5);

pub enum Pending {
    Leftover(Leftover),
    Begun(BegunReview),
}

/// A pending review that holds nothing but what Quorate put there.
#[derive(Debug, Clone, PartialEq)]
pub struct Leftover {
    pub id: ReviewId,
    pub marker: String,
    pub has_all_comments: bool,
    /// It grows while a request is still adding to it.
    comment_count: usize,
}

/// A pending review that the person has begun, or changed, in the browser.
#[derive(Debug, Clone, PartialEq)]
pub struct BegunReview {
    pub(super) id: ReviewId,
    pub(super) head: Option<CommitId>,
    /// Its body, unless that is still as Quorate wrote it.
    pub(super) text: String,
    /// Present if Quorate began it.
    pub(super) marker: Option<ReviewMarker>,
    pub comments: Vec<ReviewComment>,
}

impl BegunReview {
    /// Takes out, and returns, the comments that an unfinished publish from this store has added.
    pub(super) fn take_added(&mut self, meta: &Meta) -> Vec<ReviewComment> {
        let unfinished = meta.publications.iter().filter(|intent| intent.url.is_none());
        let seals: Vec<&str> = unfinished.flat_map(|intent| &intent.seals).map(String::as_str).collect();
        self.comments
            .extract_if(.., |comment| seal_of(&comment.body).is_some_and(|seal| seals.contains(&seal)))
            .collect()
    }
}

/// The user's pending review among `reviews`.
pub fn find_pending(forge: &dyn Forge, pull: &PullRef, reviews: &[PostedReview]) -> Result<Option<Pending>> {
    let Some(pending) = reviews.iter().rfind(|review| review.is_pending()) else { return Ok(None) };
    let Some(id) = pending.id else {
        return Err(Error::new(format!("you have a pending review on {pull}"), Failure::FINISH_PENDING_REVIEW));
    };
    let comments = match forge.review_comments(pull, id) {
        Err(failure) if failure.kind == FailureKind::NotFound => return Ok(None),
        comments => comments?,
    };
    let words = digest_of_words(comments.iter().map(|comment| comment.body.as_str()));
    let leftover = |marker: &str, has_all_comments: bool| {
        let leftover = Leftover { id, marker: marker.to_owned(), has_all_comments, comment_count: comments.len() };
        Ok(Some(Pending::Leftover(leftover)))
    };
    if let Some(name) = lock_name(&pending.body)
        && (comments.is_empty() || name == words)
    {
        return leftover(name, false);
    }
    // Where a review is not sent atomically, a broken request can leave comments with no body.
    let is_quorates = |text: &str| seal_of(text).is_some() || markers("reply", text).next().is_some();
    if !forge.abilities().submits_atomically
        && pending.body.trim().is_empty()
        && comments.iter().all(|comment| is_quorates(&comment.body))
    {
        return leftover("", false);
    }
    let mut text = without_markers(&pending.body);
    let mut marker = None;
    if let Some((body, name)) = split_review(&pending.body)
        && let Some(parsed) = ReviewMarker::parse(name)
    {
        if parsed.body == digest_of_words([body]) {
            let has_all_comments = parsed.comments == words;
            if has_all_comments || comments.iter().all(|comment| seal_of(&comment.body).is_some()) {
                return leftover(name, has_all_comments);
            }
            text.clear();
        }
        marker = Some(parsed);
    }
    Ok(Some(Pending::Begun(BegunReview { id, head: pending.head.clone(), text, marker, comments })))
}

/// The pending review among `reviews`, if all of it is Quorate's.
pub fn find_leftover(forge: &dyn Forge, pull: &PullRef, reviews: &[PostedReview]) -> Result<Option<Leftover>> {
    match find_pending(forge, pull, reviews)? {
        Some(Pending::Leftover(leftover)) => Ok(Some(leftover)),
        Some(Pending::Begun(_)) | None => Ok(None),
    }
}

/// Deletes a leftover, unless whoever made it finishes first. Says whether it was deleted.
///
/// One from this store is not waited for: the caller holds the publish lock, so its attempt has ended.
pub fn delete_leftover(
    forge: &dyn Forge,
    pull: &PullRef,
    leftover: &Leftover,
    is_from_this_store: bool,
) -> Result<bool> {
    let has_gone = || {
        let now = find_leftover(forge, pull, &forge.reviews(pull)?)?;
        Ok((now.as_ref() != Some(leftover)).then_some(()))
    };
    if !is_from_this_store && poll(OTHER_MACHINE_TIMEOUT, has_gone)?.is_some() {
        return Ok(false);
    }
    match forge.delete_pending_review(pull, leftover.id) {
        Ok(()) => Ok(true),
        // It has been deleted or submitted meanwhile.
        Err(failure) if matches!(failure.kind, FailureKind::NotFound | FailureKind::Refused) => Ok(false),
        Err(failure) => Err(failure.into()),
    }
}
