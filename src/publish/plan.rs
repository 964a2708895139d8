//! What a publish would send, and the switches that the person has over it.

use std::collections::HashSet;
use std::sync::Arc;

use super::already_posted::{EarlierReview, marker_of};
use super::destination::{Destination, Patches};
use super::finding_text;
use super::item::{Item, gives_old_verdict, plan_item};
use super::marker::seal_of;
use super::objections::Objection;
use super::pending::{BegunReview, Leftover};
use crate::forge::{Identity, PostedReview, ReviewComment};
use crate::git::PullRef;
use crate::review::{Event, Group, Outcome, Publication, Review, ReviewItem, Selection, Status, Word};
use crate::text::{count, short_sha};

/// Hundreds of comments in one request trip GitHub's secondary rate limit.
const MAX_INLINE_COMMENTS: usize = 30;
pub const CHOOSE_APPROVE: &str = "The verdict is Ship, but it approves only if you choose APPROVE in the dialog.";

#[derive(Debug, Clone, Copy)]
pub struct PlanOptions {
    pub selection: Selection,
    pub approve_on_ship: bool,
    /// It goes under the person's name, even if they have an app.
    pub is_in_own_name: bool,
    /// The person has a switch for each finding, so the seats' passing remarks start switched off.
    pub has_switches: bool,
}

#[derive(Debug, Clone)]
pub struct Plan {
    pub review: Arc<Review>,
    pub(super) options: PlanOptions,
    destination: Destination,
    pub event: Event,
    /// The events that the forge and the rules allow here.
    pub events: Vec<Event>,
    pub items: Vec<Item>,
    /// `None` if there is no walkthrough to offer.
    pub sends_walkthrough: Option<bool>,
    /// `None` until the person has said whether the body gives the verdict.
    pub sends_verdict: Option<bool>,
    /// The person has been shown their pending review, or has asked for it to be included.
    pub includes_pending_review: bool,
    /// Markdown that opens the body, and is not stored.
    pub(super) message: Option<String>,
    pub notes: Vec<String>,
}

impl Plan {
    pub(super) fn new(review: Arc<Review>, destination: Destination, patches: &Patches, options: PlanOptions) -> Self {
        let meta = &review.space.meta;
        let mut events = Event::ALL.to_vec();
        let mut notes = Vec::new();
        if let Some(head) = &meta.round.newer_head {
            events.retain(|event| *event != Event::Approve);
            notes.push(format!(
                "The head has moved to {}, which was not reviewed and cannot be approved.",
                short_sha(head)
            ));
        }
        if meta.round.has_a_new_base {
            events.retain(|event| *event != Event::Approve);
            notes.push(
                "The pull request has another base now. It was not reviewed against it, and cannot be approved."
                    .to_owned(),
            );
        }
        if destination.is_own {
            events = vec![Event::Comment];
            notes.push(format!("This is your own pull request, so {} takes only a comment.", meta.forge.title()));
        }
        for (refused, why) in &destination.refused_events {
            if events.contains(refused) {
                events.retain(|event| event != refused);
                notes.push(why.clone());
            }
        }
        let begun_on_other_head = destination.begun.as_ref().and_then(|begun| begun.head.as_ref());
        let begun_on_other_head = begun_on_other_head.filter(|head| **head != meta.round.head);
        if let Some(head) = begun_on_other_head {
            events.retain(|event| *event != Event::Approve);
            notes.push(format!(
                "Your pending review is on {}, so it goes first. Publish again to approve, or for comments on lines.",
                short_sha(head)
            ));
        } else if destination.begun.is_some() {
            notes.push("You have begun a review in the browser. Sending this one sends that too.".to_owned());
        }
        if destination.is_closed {
            notes.push("The pull request is closed.".to_owned());
        }
        notes.extend(destination.objections.iter().map(Objection::note));
        if destination.leftover.is_some() {
            notes.push("An unfinished publish has left a pending review. This one finishes or clears it.".to_owned());
        }
        if destination.has_copies {
            notes.push("A review of yours has arrived twice. Publishing removes one copy.".to_owned());
        }
        let would_approve = review.verdict.outcome == Outcome::Ship && options.approve_on_ship;
        if would_approve && events.contains(&Event::Approve) && !destination.objections.is_empty() {
            notes.push(CHOOSE_APPROVE.to_owned());
        }
        let wanted = match review.verdict.outcome {
            Outcome::Block => Event::RequestChanges,
            Outcome::Ship if would_approve && destination.objections.is_empty() => Event::Approve,
            Outcome::Ship | Outcome::Hold => Event::Comment,
        };
        let mut inline_left = MAX_INLINE_COMMENTS;
        let mut remaining: Vec<&ReviewItem> =
            review.items.iter().filter(|item| item.status().is_live() && !item.is_published()).collect();
        let replies =
            review.space.replies.values().filter(|reply| reply.is_waiting() && !review.space.is_stranded(reply));
        match remaining.iter().filter(|item| item.draft().is_some()).count() + replies.count() {
            0 => {}
            drafts => notes.push(format!("{} that you have not finished will not be sent.", count(drafts, "draft"))),
        }
        remaining.retain(|item| !item.is_unwritten());
        let before = remaining.len();
        remaining.retain(|item| !destination.already_posted.has_posted(item, &meta.round.head));
        if remaining.len() < before {
            notes.push(format!("Left out, as posted from elsewhere: {}.", count(before - remaining.len(), "finding")));
        }
        // The person's own comments are the first to get what room there is.
        remaining.sort_by_key(|item| item.comment().is_none());
        let mut items: Vec<Item> = remaining
            .into_iter()
            .map(|subject| plan_item(subject, &review, &destination, patches, options.selection, &mut inline_left))
            .collect();
        if options.has_switches {
            let is_unconfirmed_remark = |group: &Group| group.is_a_remark() && group.status != Status::ConsensusReady;
            for item in items.iter_mut().filter(|item| item.subject.group().is_some_and(is_unconfirmed_remark)) {
                item.is_on = false;
            }
        }
        items.retain(|item| {
            let Some(sealed) = item.sealed_text() else { return true };
            let is_posted = seal_of(&sealed).is_some_and(|seal| destination.already_posted.seals.contains(seal));
            !is_posted && (begun_on_other_head.is_none() || item.is_in_pending_review)
        });
        if items.iter().any(|item| gives_old_verdict(&item.subject, &review)) {
            notes.push("The body that you wrote gives an older verdict, so it is switched off.".to_owned());
        }
        // It was written before triage, so it may speak of what the person has since thrown out.
        let is_current = review.groups.iter().all(|group| group.status.is_live() && !group.refuted);
        let is_first =
            !meta.publications.iter().any(|earlier| earlier.url.is_some() && earlier.head == meta.round.head)
                && !destination.already_posted.reviews.iter().any(|earlier| earlier.head == meta.round.head);
        let sends_walkthrough = (meta.current_walkthrough().is_some() && is_first).then_some(is_current);
        let event = if events.contains(&wanted) { wanted } else { Event::Comment };
        Self {
            review,
            options,
            destination,
            event,
            events,
            items,
            sends_walkthrough,
            sends_verdict: None,
            includes_pending_review: false,
            message: None,
            notes,
        }
    }

    /// `None` for a preview, which is sent nowhere.
    pub fn pull(&self) -> Option<&PullRef> {
        self.destination.pull.as_ref()
    }

    pub fn identity(&self) -> &Identity {
        &self.destination.identity
    }

    pub(super) fn leftover(&self) -> Option<&Leftover> {
        self.destination.leftover.as_ref()
    }

    pub(super) fn has_copies(&self) -> bool {
        self.destination.has_copies
    }

    /// Whether it was asked for as a review in the person's own words.
    pub fn is_in_own_name(&self) -> bool {
        self.options.is_in_own_name
    }

    /// The person's own pending review, which this one finishes.
    pub fn begun(&self) -> Option<&BegunReview> {
        self.destination.begun.as_ref()
    }

    pub(super) fn added_earlier(&self) -> &[ReviewComment] {
        &self.destination.added_earlier
    }

    /// Whether the review is put together in several requests, and so can be found with only some of its comments.
    pub(super) fn needs_seals(&self) -> bool {
        !self.destination.abilities.submits_atomically
            || self.begun().is_some()
            || self.items.iter().any(|item| item.is_on && item.is_on_file)
    }

    /// Whether the person's text takes the place of the verdict and the walkthrough.
    pub fn has_own_body(&self) -> bool {
        self.rewritten_body().is_some()
            || self.begun().is_some_and(|begun| begun.marker.is_some() && !begun.text.is_empty())
    }

    /// Whether Quorate has submitted `review` under the same name since this plan was made.
    pub(super) fn is_newer_review(&self, review: &PostedReview) -> bool {
        !review.is_pending()
            && !self.review.space.meta.has_sent(review.id)
            && !self.destination.already_posted.reviews.iter().any(|earlier| earlier.id == review.id)
            && marker_of(review, self.identity()).is_some()
    }

    pub(super) fn has_generated_text(&self) -> bool {
        self.sends_walkthrough == Some(true)
            || self.items.iter().any(|item| item.is_on && item.subject.group().is_some())
    }

    pub fn verdict_contradicts_event(&self) -> bool {
        let is_ship = self.review.verdict.outcome == Outcome::Ship;
        match self.event {
            Event::Approve => !is_ship,
            Event::RequestChanges => is_ship,
            Event::Comment => false,
        }
    }

    /// Whether the body gives the verdict and its reasons.
    pub fn states_verdict(&self) -> bool {
        let outcome = self.review.verdict.outcome;
        if self.verdict_contradicts_event() || self.has_own_body() {
            return false;
        }
        if let Some(choice) = self.sends_verdict {
            return choice;
        }
        let corrects_earlier = self.destination.already_posted.stated_verdict.is_some_and(|stated| stated != outcome);
        if self.has_generated_text() || corrects_earlier {
            return true;
        }
        if self.items.iter().any(|item| item.is_on) || self.begun().is_some() {
            // Only the person's comments are on. A finding that the selection left out, and not they, is still named.
            let decides = |item: &Item| item.subject.group().is_some() && item.subject.priority().is_severe();
            return self.options.selection == Selection::Consensus && self.items.iter().any(decides);
        }
        // Where only the person has reviewed, an approval or a request for changes is theirs alone.
        let has_findings = !self.review.groups.is_empty();
        self.event == Event::Comment || has_findings || self.review.space.meta.round.has_had_a_panel()
    }

    /// The reviews that have gone from this store under the same name.
    fn sent_from_here(&self) -> impl DoubleEndedIterator<Item = &Publication> {
        let sent = self.review.space.meta.publications.iter().filter(|earlier| earlier.url.is_some());
        sent.filter(|earlier| earlier.poster.as_ref().is_none_or(|poster| self.identity().posts_as(poster)))
    }

    /// Tells this review from any earlier one with the same words.
    pub(super) fn reviews_before(&self) -> usize {
        self.sent_from_here().count().max(self.destination.already_posted.reviews.len())
    }

    /// What the selection leaves out, and why, for whoever cannot see the switches.
    pub fn omissions(&self) -> Vec<String> {
        let (said, others): (Vec<&Item>, Vec<&Item>) = self
            .items
            .iter()
            .filter(|item| !item.is_on && item.subject.group().is_some())
            .partition(|item| item.said_by.is_some());
        let why = match self.options.selection {
            Selection::Consensus => "that no peer has confirmed; the selection all-open includes them",
            Selection::AllOpen => "that a peer refuted or found fixed",
        };
        let repeat = |item: &Item| {
            format!(
                "Leaves out “{}”: {} has said so.",
                item.subject.title(),
                item.said_by.as_deref().unwrap_or_default()
            )
        };
        let others = (!others.is_empty()).then(|| format!("Leaves out {} {why}.", count(others.len(), "finding")));
        others.into_iter().chain(said.into_iter().map(repeat)).collect()
    }

    /// Whether sending would tell anybody anything.
    pub fn has_news(&self) -> bool {
        let meta = &self.review.space.meta;
        let from_here = self.sent_from_here().next_back();
        let on_forge = &self.destination.already_posted.reviews;
        // The forge knows of other machines and of dismissals, but may not list the very latest review yet.
        let is_listed = on_forge.len() >= self.reviews_before();
        let last = if is_listed { on_forge.last().cloned() } else { from_here.map(EarlierReview::from) };
        let repeats = last.is_some_and(|last| {
            // A comment with no new words adds nothing to a request for changes or an approval that gave this verdict.
            let only_restates = self.event == Event::Comment
                && last.event.is_some()
                && last.head == meta.round.head
                && self.destination.already_posted.stated_verdict == Some(self.review.verdict.outcome);
            (last.event == Some(self.event) || only_restates)
                && last.verdict.is_none_or(|verdict| verdict == self.review.verdict.outcome)
                // An approval is of one commit, so that of a new head is news.
                && (last.head == meta.round.head || self.event != Event::Approve)
        });
        // A request for changes from the browser is not among those reviews. An app's approval does not lift it.
        let lifts_request = self.event == Event::Approve
            && is_listed
            && self.identity().person == self.identity().poster
            && self.destination.objections.contains(&Objection::ChangesRequested);
        let has_new_message =
            self.message_name().is_some_and(|name| !self.destination.already_posted.named.contains(&name));
        let has_new_words = has_new_message || self.begun().is_some() || self.items.iter().any(|item| item.is_on);
        let says_nothing =
            self.event == Event::Comment && !self.states_verdict() && self.sends_walkthrough != Some(true);
        has_new_words || lifts_request || !(repeats || says_nothing)
    }

    /// Whether sending would change anything on the forge.
    pub(super) fn has_work(&self) -> bool {
        self.has_news() || self.leftover().is_some() || self.has_copies()
    }

    /// Sets the switches as they are in `shown`. Findings that the person has not seen there stay off.
    pub(super) fn adopt_choices(&mut self, shown: &Self) {
        let chosen: HashSet<_> = shown.items.iter().filter(|item| item.is_on).map(|item| item.subject.id()).collect();
        for item in &mut self.items {
            item.is_on = chosen.contains(item.subject.id());
        }
        self.sends_walkthrough = self.sends_walkthrough.and(shown.sends_walkthrough);
        self.sends_verdict = shown.sends_verdict;
        self.message.clone_from(&shown.message);
        let is_unseen = |objection| !shown.destination.objections.contains(objection);
        let has_new_objection = shown.event == Event::Approve && self.destination.objections.iter().any(is_unseen);
        if self.events.contains(&shown.event) && !has_new_objection {
            self.event = shown.event;
        }
    }

    /// For showing it again: the person's choices hold for what they were about, and anything new is as it would be.
    pub fn keep_choices(&mut self, earlier: &Self) {
        let event = self.event;
        let were_on: Vec<bool> = self.items.iter().map(|item| item.is_on).collect();
        let seen: HashSet<_> = earlier.items.iter().map(|item| item.subject.id()).collect();
        self.adopt_choices(earlier);
        for (item, was_on) in self.items.iter_mut().zip(were_on) {
            if !seen.contains(item.subject.id()) || gives_old_verdict(&item.subject, &self.review) {
                item.is_on = was_on;
            }
        }
        if self.review.verdict.outcome != earlier.review.verdict.outcome {
            self.event = event;
        }
    }

    pub(super) fn move_all_to_body(&mut self) {
        for item in self.items.iter_mut().filter(|item| !item.is_in_pending_review) {
            item.placement = None;
            item.is_on_file = false;
            item.text = finding_text::render(&item.subject, None);
        }
    }
}
