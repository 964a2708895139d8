//! Pending reviews that are already there: Quorate's own leftovers, and the person's, which are never touched.

use std::time::Duration;

use super::marker::{ReviewMarker, digest_of_words, split_review};
use super::polling::poll;
use crate::error::{Error, Result};
use crate::forge::{Failure, FailureKind, Forge, PostedReview};
use crate::git::PullRef;
use crate::review::ReviewId;

/// How long another machine gets to finish its publish. Deleting its pending review sooner is safe, but makes that publish start again.
const OTHER_MACHINE_TIMEOUT: Duration = Duration::from_secs(5);

/// A pending review that holds nothing but what Quorate put there.
#[derive(Debug, Clone, PartialEq)]
pub struct Leftover {
    pub id: ReviewId,
    pub marker: String,
    pub has_all_comments: bool,
}

/// Quorate's pending review among `reviews`. One that the person began, or has added to, is an error.
pub fn find_leftover(forge: &dyn Forge, pull: &PullRef, reviews: &[PostedReview]) -> Result<Option<Leftover>> {
    let Some(pending) = reviews.iter().rfind(|review| review.is_pending()) else { return Ok(None) };
    let belongs_to_person =
        || Error::new(format!("you have a pending review on {pull}"), Failure::FINISH_PENDING_REVIEW);
    let (text, name) = split_review(&pending.body).ok_or_else(belongs_to_person)?;
    let marker = ReviewMarker::parse(name).filter(|marker| marker.body == digest_of_words([text]));
    let (marker, id) = marker.zip(pending.id).ok_or_else(belongs_to_person)?;
    let comments = match forge.review_comments(pull, id) {
        Err(failure) if failure.kind == FailureKind::NotFound => return Ok(None),
        comments => comments?,
    };
    let has_all_comments = marker.comments == digest_of_words(comments.iter().map(String::as_str));
    if !has_all_comments && !comments.is_empty() {
        return Err(belongs_to_person());
    }
    Ok(Some(Leftover { id, marker: name.to_owned(), has_all_comments }))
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
