//! Gets one reply into its thread, once.
//!
//! Where a reply can wait in a pending review, that review is the lock across machines: the thread is read while it
//! is held, and the reply is submitted only if no copy is there. Elsewhere, the later of two machines takes its copy back.

use super::marker::{digest_of_words, marker_comment, without_markers};
use super::pending::{Pending, delete_leftover, find_leftover, find_pending};
use super::polling::{MAX_TIME_IN_FLIGHT, POLL_INTERVAL, TIMEOUT_AFTER_ERROR, poll, time_in_flight};
use crate::error::{Error, Result};
use crate::forge::{Failure, FailureKind, Forge, Identity, PendingReply, ReviewRequest};
use crate::git::PullRef;
use crate::review::{Act, Actor, CommentId, Event, PostId, Reply, ReviewId, ThreadKey};
use crate::space::SpaceHandle;
use crate::text::{digest, markdown};

/// How often a reply tries for the lock, after meeting another machine.
const MAX_ATTEMPTS: usize = 6;

/// Names one reply with one text, so that it can be found on the forge after a lost answer.
pub fn marker(reply: &Reply) -> String {
    marker_comment("reply", &digest(20, [&reply.id.0, &reply.text]))
}

/// A reply on its way to a thread.
pub struct Outgoing<'a> {
    pub forge: &'a dyn Forge,
    pub pull: &'a PullRef,
    pub identity: &'a Identity,
    pub space: &'a SpaceHandle,
    pub reply: &'a Reply,
    /// How many replies the thread had on the person's screen.
    pub replies_seen: usize,
}

fn may_have_arrived(failure: Failure) -> Error {
    Error::new(failure.error.cause, "It may have arrived. Send it again: it is looked for first.")
}

impl Outgoing<'_> {
    pub fn deliver(&self) -> Result<()> {
        let review = self.space.review();
        match review.space.conversation.thread(self.reply.thread).and_then(|thread| thread.key.as_ref()) {
            Some(key) if self.forge.abilities().has_pending_replies => self.deliver_under_lock(key),
            _ => self.deliver_directly(),
        }
    }

    fn text(&self) -> String {
        markdown::own(self.reply.text.trim())
    }

    fn body(&self) -> String {
        format!("{}\n\n{}", self.text(), marker(self.reply))
    }

    /// The oldest comment that is this reply: by its marker, or as the same words sent meanwhile from elsewhere.
    fn first_copy(&self) -> Result<Option<CommentId>> {
        let marker = marker(self.reply);
        let text = self.text();
        let replies = self.forge.replies(self.pull, self.reply.thread)?;
        let mut own = replies.iter().enumerate().filter(|(_, reply)| self.identity.posts_as(&reply.author));
        let copy = own.find(|(index, reply)| {
            reply.body.trim_end().ends_with(&marker)
                || (*index >= self.replies_seen && without_markers(&reply.body) == text.trim())
        });
        Ok(copy.map(|(_, reply)| reply.id))
    }

    fn note_attempt(&self, is_on_its_way: bool) -> Result<()> {
        self.space.change(Actor::Quorate, "replying", |space, _| {
            if let Some(reply) = space.reply_mut(&self.reply.id) {
                reply.sent_at = is_on_its_way.then(|| jiff::Timestamp::now().as_second());
            }
            Ok(())
        })
    }

    fn deliver_under_lock(&self, key: &ThreadKey) -> Result<()> {
        let body = self.body();
        let name = digest_of_words([body.as_str()]);
        let head = self.space.review().space.meta.round.head.clone();
        let mut request = ReviewRequest::new(head, Event::Comment, marker_comment("lock", &name));
        request.replies.push(PendingReply { thread: key.clone(), body });
        for _ in 0..MAX_ATTEMPTS {
            if self.first_copy()?.is_some() {
                return Ok(());
            }
            match find_pending(self.forge, self.pull, &self.forge.reviews(self.pull)?)? {
                Some(Pending::Begun(_)) => {
                    return Err(Error::new(
                        format!("{} takes no reply while you have a pending review", self.pull.repo.host),
                        "Publish, which takes that review up, and then reply. Your text is kept.",
                    ));
                }
                Some(Pending::Leftover(leftover)) => {
                    let is_from_this_store = leftover.marker == name && self.reply.sent_at.is_some();
                    delete_leftover(self.forge, self.pull, &leftover, is_from_this_store)?;
                }
                None => {}
            }
            self.note_attempt(true)?;
            match self.forge.create_pending_review(self.pull, &request) {
                Ok(id) if self.submit_if_first(id, &request)? => return Ok(()),
                Ok(_) | Err(Failure { kind: FailureKind::PendingReviewExists, .. }) => {}
                Err(failure) => {
                    // Nothing is public. If the lock cannot be cleared now, the next reply or publish clears it.
                    if self.clear_lock(&name).is_ok() {
                        self.note_attempt(false)?;
                    }
                    return Err(failure.into());
                }
            }
            std::thread::sleep(POLL_INTERVAL);
        }
        Err(Error::new(
            format!("another pending review of yours on {} is in the way", self.pull),
            "Let any other publish end, then reply again. Your text is kept.",
        ))
    }

    fn clear_lock(&self, name: &str) -> Result<()> {
        if let Some(leftover) = find_leftover(self.forge, self.pull, &self.forge.reviews(self.pull)?)?
            && leftover.marker == name
        {
            delete_leftover(self.forge, self.pull, &leftover, true)?;
        }
        Ok(())
    }

    /// Whether the thread now has the reply, from here or elsewhere. If not, the lock was lost.
    fn submit_if_first(&self, id: ReviewId, request: &ReviewRequest) -> Result<bool> {
        // The lists can lag. Once they have this review, they have all that came before it.
        let is_listed = || Ok(self.forge.reviews(self.pull)?.iter().any(|review| review.id == Some(id)).then_some(()));
        let is_current = poll(MAX_TIME_IN_FLIGHT, is_listed)?.is_some();
        let has_copy = self.first_copy()?.is_some();
        if has_copy || !is_current {
            // If this fails, the next reply or publish clears it.
            _ = self.forge.delete_pending_review(self.pull, id);
            return Ok(has_copy);
        }
        // A reply from the browser is a review with no body, too.
        let without_body = ReviewRequest { body: String::new(), ..request.clone() };
        let Err(failure) = self.forge.submit_review(self.pull, id, &without_body) else { return Ok(true) };
        if failure.kind == FailureKind::NotFound {
            return Ok(false);
        }
        // Once it is deleted, no late request can submit it.
        if self.forge.delete_pending_review(self.pull, id).is_ok() {
            self.note_attempt(false)?;
            return Err(failure.into());
        }
        match poll(TIMEOUT_AFTER_ERROR, || self.first_copy()) {
            Ok(Some(_)) => Ok(true),
            _ => Err(may_have_arrived(failure)),
        }
    }

    fn deliver_directly(&self) -> Result<()> {
        if poll(time_in_flight(self.reply.sent_at), || self.first_copy())?.is_some() {
            return Ok(());
        }
        // Where a reply is a review, one that was cut off has left a pending review, which would be in its way.
        if !self.forge.abilities().stages_reviews
            && let Some(leftover) = find_leftover(self.forge, self.pull, &self.forge.reviews(self.pull)?)?
        {
            delete_leftover(self.forge, self.pull, &leftover, false)?;
            if self.first_copy()?.is_some() {
                return Ok(());
            }
        }
        self.note_attempt(true)?;
        let failure = match self.forge.reply(self.pull, self.reply.thread, &self.body()) {
            Ok(id) => return self.take_back_if_second(id),
            Err(failure) => failure,
        };
        if failure.kind != FailureKind::Unknown {
            self.note_attempt(false)?;
            return Err(failure.into());
        }
        match poll(TIMEOUT_AFTER_ERROR, || self.first_copy()) {
            Ok(Some(_)) => Ok(()),
            _ => Err(may_have_arrived(failure)),
        }
    }

    fn take_back_if_second(&self, id: CommentId) -> Result<()> {
        if self.first_copy().is_ok_and(|first| first.is_some_and(|first| first != id))
            && let Err(failure) = self.forge.delete_post(self.pull, PostId::InThread(id))
        {
            self.space.log(Actor::account(self.identity.person()), Act::LeftSecondReply, &failure.error.cause)?;
        }
        Ok(())
    }
}
