//! One finding or comment in a plan: whether it is offered, where it goes, and its text.

use std::collections::HashMap;

use super::finding_text;
use super::marker::{DIGEST_LENGTH, headline, markers, names_of, seal_of, sealed, without_markers};
use super::pending::BegunReview;
use crate::forge::{Abilities, Patch, Placement, ReviewComment};
use crate::review::{Anchor, Comment, CommentPurpose, Group, Outcome, Review, ReviewItem, Selection, Status, Word};
use crate::text::{digest, short_sha};

use super::destination::{Destination, Patches};

/// One finding or comment that could be sent.
#[derive(Debug, Clone)]
pub struct Item {
    pub subject: ReviewItem,
    pub is_on: bool,
    /// `None` puts it in the review's body, unless it `is_on_file`.
    pub placement: Option<Placement>,
    pub is_on_file: bool,
    /// The person's pending review has it already, so it goes with that whatever its switch says.
    pub is_in_pending_review: bool,
    /// Why it is not where, or not as, one would expect.
    pub note: Option<&'static str>,
    /// Who has made the same point on the pull request.
    pub said_by: Option<String>,
    /// Markdown, exactly as it will be sent.
    pub text: String,
}

impl Item {
    /// The file and lines that it will be attached to.
    pub fn inline_place(&self) -> Option<String> {
        let path = self.subject.path()?;
        if self.is_on_file {
            return Some(path.to_owned());
        }
        let placement = self.placement.as_ref()?;
        Some(Anchor { path, side: placement.side, start: placement.start, end: placement.end }.to_string())
    }

    /// Its text with a seal, if it is not in the body.
    pub(super) fn sealed_text(&self) -> Option<String> {
        Some(sealed(&self.text, &self.inline_place()?))
    }

    /// Whether a rewritten body with these parts stands for it.
    pub fn is_replaced(&self, replaced: &[String]) -> bool {
        !replaced.is_empty() && replaced.contains(&part_key(&self.subject))
    }

    fn is_among(&self, begun: &BegunReview, head: &str) -> bool {
        let name = &names_of(&self.subject, head)[0];
        let sealed = self.sealed_text();
        let seal = sealed.as_deref().and_then(seal_of);
        // The same words alone could be the person's, about something else.
        let was_put_there = begun.marker.as_ref().is_some_and(|marker| marker.names.contains(name));
        let is_in_body = was_put_there && sealed.is_none() && begun.text.contains(&without_markers(&self.text));
        let is_it = |comment: &ReviewComment| {
            (seal.is_some() && seal_of(&comment.body) == seal)
                || markers("finding", &comment.body).any(|marked| marked == name)
                || (was_put_there && comment.body.trim() == self.text.trim())
        };
        is_in_body || begun.comments.iter().any(is_it)
    }
}

/// Names a finding or a comment with its present words, so that a rewritten body stops standing for it once they change.
pub fn part_key(item: &ReviewItem) -> String {
    digest(DIGEST_LENGTH, [&item.id().0, item.title(), item.body()])
}

pub fn text_key(text: &str) -> String {
    digest(DIGEST_LENGTH, [text])
}

/// The parts that a rewritten body stands for. `None` for anything else.
pub fn replaced_parts(item: &ReviewItem) -> Option<&[String]> {
    match &item.comment()?.purpose {
        CommentPurpose::Body { replaces } => Some(replaces),
        CommentPurpose::Remark | CommentPurpose::Edit { .. } => None,
    }
}

/// Whether it is a rewritten body that still gives a verdict which no longer holds.
pub fn gives_old_verdict(item: &ReviewItem, review: &Review) -> bool {
    let current = format!("{} for {}", headline(review.verdict.outcome), short_sha(&review.space.meta.round.head));
    let rest = item.body().replace(&current, "");
    replaced_parts(item).is_some() && Outcome::ALL.iter().any(|outcome| rest.contains(&headline(*outcome)))
}

pub fn plan_item(
    subject: &ReviewItem,
    review: &Review,
    destination: &Destination,
    patches: &Patches,
    selection: Selection,
    inline_left: &mut usize,
) -> Item {
    let is_wanted = subject.group().is_none_or(|group| is_selected(group, selection));
    let said_by = destination.already_posted.said_by.get(subject.id()).cloned();
    let is_on = is_wanted && said_by.is_none() && !gives_old_verdict(subject, review);
    let is_on_file =
        destination.abilities.has_file_comments && *inline_left > 0 && is_file_comment(subject, review, patches);
    let (placement, note) = match place(subject, patches, destination.abilities) {
        _ if is_on_file => {
            *inline_left -= usize::from(is_on);
            (None, None)
        }
        Ok(_) if *inline_left == 0 => (None, Some("past the limit on inline comments")),
        Ok(placement) => {
            *inline_left -= usize::from(is_on);
            let note = placement.is_narrowed.then_some("narrowed to the lines in the diff");
            (Some(placement), note)
        }
        Err(why) => (None, Some(why)),
    };
    let note = if subject.is_refuted() { Some("refuted by a peer") } else { note };

    let text = if is_on_file {
        finding_text::render_on_file(subject)
    } else {
        finding_text::render(subject, placement.as_ref())
    };
    let mut item = Item {
        text,
        subject: subject.clone(),
        is_on,
        placement,
        is_on_file,
        is_in_pending_review: false,
        note,
        said_by,
    };
    item.is_in_pending_review =
        destination.begun.as_ref().is_some_and(|begun| item.is_among(begun, &review.space.meta.round.head));
    item
}

/// Whether it is the person's comment on a whole file that the pull request still changes.
fn is_file_comment(subject: &ReviewItem, review: &Review, patches: &Patches) -> bool {
    let Some(Comment { path: Some(path), lines: None, .. }) = subject.comment() else { return false };
    review.space.change.file(path).is_some()
        && patches.current.as_ref().is_none_or(|current| current.contains_key(path))
}

fn is_selected(group: &Group, selection: Selection) -> bool {
    let lead = group.lead();
    // The publisher's own check of the peer rule, whatever the status says.
    let has_peer = group.confirmed_by().iter().any(|by| by.is_peer_of(&lead.reviewer));
    let is_wanted = match selection {
        Selection::Consensus => group.status == Status::ConsensusReady && has_peer,
        Selection::AllOpen => !group.refuted,
    };
    is_wanted && lead.fixed_by.is_none()
}

fn place(subject: &ReviewItem, patches: &Patches, abilities: Abilities) -> Result<Placement, &'static str> {
    let anchor = subject.anchor().ok_or("not on a line")?;
    if subject.is_minor() {
        return Err("minor");
    }
    let mut placement =
        patches.reviewed.get(anchor.path).and_then(|patch| patch.place(&anchor)).ok_or("outside the diff")?;
    // GitHub carries a comment along with its lines, and hides it as outdated if they are gone.
    let is_gone = |current: &HashMap<String, Patch>| {
        !current.get(anchor.path).is_some_and(|patch| patch.holds(placement.side, &placement.lines))
    };
    if subject.is_outdated() || patches.current.as_ref().is_some_and(is_gone) {
        return Err("its lines have changed since");
    }
    if !abilities.has_ranges {
        placement.narrow_to_last_line();
    }
    if !abilities.comments_on_older_heads
        && let Some(current) = &patches.current
    {
        let same_place = Anchor { start: placement.start, end: placement.end, ..anchor };
        let now = current.get(anchor.path).and_then(|patch| patch.place(&same_place));
        if now.is_none_or(|now| now.lines != placement.lines) {
            return Err("its lines have moved since");
        }
    }
    placement.takes_suggestion &= abilities.has_suggestions;
    Ok(placement)
}
