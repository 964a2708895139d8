//! Takes back the second copy of a review, on a forge that has no lock against a request that is still on its way.
//!
//! A proxy can hold a request for any length of time, and deliver it after the person has published again.

use std::collections::HashSet;

use super::already_posted::marker_of;
use super::marker::{digest_of_words, seal_of, split_review};
use crate::error::Result;
use crate::forge::{FailureKind, Forge, Identity, PostedReview};
use crate::git::PullRef;
use crate::review::{Act, Actor, Conversation, Event, PostId, PostedComment, ReviewId};
use crate::space::SpaceHandle;

/// One of the public reviews that share a marker.
struct Duplicate<'a> {
    id: ReviewId,
    review: &'a PostedReview,
    /// A digest of each comment.
    comments: HashSet<String>,
    /// The person has edited it, or it has published comments of theirs from the browser.
    is_touched: bool,
}

impl Duplicate<'_> {
    fn adds_nothing_to(&self, other: &Self) -> bool {
        !self.is_touched && self.comments.is_subset(&other.comments)
    }
}

/// Whether two of the reviews that `identity` has posted have one marker.
pub fn has_copies<'a>(comments: impl IntoIterator<Item = &'a PostedComment>, identity: &Identity) -> bool {
    let mut seen = HashSet::new();
    comments
        .into_iter()
        .filter(|comment| matches!(comment.id, Some(PostId::Review(_))) && identity.posts_as(&comment.author))
        .filter_map(|comment| split_review(&comment.body))
        .any(|(_, marker)| !seen.insert(marker))
}

/// Deletes no word that the remaining copy lacks, and says whether it deleted anything. The caller holds the publish lock.
pub fn remove_copies(forge: &dyn Forge, pull: &PullRef, identity: &Identity, space: &SpaceHandle) -> Result<bool> {
    let conversation = forge.conversation(pull)?;
    let mut reviews = forge.reviews(pull)?;
    reviews.retain(|review| !review.is_pending() && identity.posts_as(&review.author));
    let markers: Vec<Option<&str>> = reviews.iter().map(|review| marker_of(review, identity)).collect();
    let mut has_removed = false;
    for marker in markers.iter().flatten().copied().collect::<HashSet<_>>() {
        let mut positions = (0..reviews.len()).filter(|position| markers[*position] == Some(marker));
        let Some(mut kept) = positions.next() else { continue };
        for next in positions {
            let Some(earlier) = read(forge, pull, &reviews[kept], &conversation)? else { continue };
            let Some(later) = read(forge, pull, &reviews[next], &conversation)? else { continue };
            let has_decided_since = reviews[kept + 1..next].iter().any(|review| review.event() != Some(Event::Comment));
            let Some((staying, going)) = choose(&earlier, &later, has_decided_since) else { continue };
            match forge.retract_review(pull, going.id) {
                Err(failure) if failure.kind != FailureKind::NotFound => return Err(failure.into()),
                _ => has_removed = true,
            }
            record(space, identity, marker, staying)?;
            if staying.id == later.id {
                kept = next;
            }
        }
    }
    Ok(has_removed)
}

fn read<'a>(
    forge: &dyn Forge,
    pull: &PullRef,
    review: &'a PostedReview,
    conversation: &Conversation,
) -> Result<Option<Duplicate<'a>>> {
    let Some(id) = review.id else { return Ok(None) };
    let comments = forge.review_comments(pull, id)?;
    // Only the conversation shows an edit of the body.
    let shown = conversation.comments.iter().find(|comment| comment.id == Some(PostId::Review(id)));
    let is_edited = shown.map(|comment| comment.body.as_str()) != Some(&*crate::redact::mask(&review.body));
    Ok(Some(Duplicate {
        id,
        review,
        is_touched: is_edited || comments.iter().any(|comment| seal_of(&comment.body).is_none()),
        comments: comments.iter().map(|comment| digest_of_words([comment.body.as_str()])).collect(),
    }))
}

/// The one that stays, and the one that goes.
fn choose<'a, 'b>(
    earlier: &'a Duplicate<'b>,
    later: &'a Duplicate<'b>,
    has_decided_since: bool,
) -> Option<(&'a Duplicate<'b>, &'a Duplicate<'b>)> {
    // An approval or a request for changes dismisses the earlier one for good, so the later must stay. But it must
    // not outlast what the person has decided since.
    let is_later_needed = !has_decided_since && later.review.event().is_some_and(|event| event != Event::Comment);
    let is_earlier_dismissed = earlier.review.event().is_none();
    if is_later_needed && earlier.adds_nothing_to(later) {
        Some((later, earlier))
    } else if later.adds_nothing_to(earlier) && !(is_later_needed && is_earlier_dismissed) {
        Some((earlier, later))
    } else if earlier.adds_nothing_to(later) {
        Some((later, earlier))
    } else {
        None
    }
}

fn record(space: &SpaceHandle, identity: &Identity, marker: &str, staying: &Duplicate) -> Result<()> {
    space.change(Actor::Quorate, "removed a second copy", |space, _| {
        for sent in space.meta.publications.iter_mut().filter(|sent| sent.marker == marker && sent.url.is_some()) {
            sent.id = Some(staying.id);
            sent.url = Some(staying.review.url.clone());
        }
        Ok(())
    })?;
    space.log(Actor::account(identity.person()), Act::RemovedSecondReview, &staying.review.url)
}
