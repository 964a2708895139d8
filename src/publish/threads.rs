//! A pull request's conversation: keeping it current, replying, and resolving threads.

use std::sync::Arc;

use super::marker::{marker_comment, without_markers};
use super::polling::{TIMEOUT_AFTER_ERROR, poll, time_in_flight};
use super::publisher::Publisher;
use crate::config::{ActionClass, Consent};
use crate::error::{Error, Result};
use crate::forge::{FailureKind, Forge, Identity};
use crate::git::PullRef;
use crate::review::{Act, Actor, CommentId, Conversation, NodeId, Reply, ReplyState, ThreadId};
use crate::space::SpaceHandle;
use crate::store::LockKind;
use crate::text::{digest, markdown};

/// Names one reply with one text, so that it can be found on GitHub after a lost answer.
fn marker(reply: &Reply) -> String {
    marker_comment("reply", &digest(20, [&reply.id.0, &reply.text]))
}

/// A reply on its way to a thread.
struct Outgoing<'a> {
    forge: &'a dyn Forge,
    pull: &'a PullRef,
    identity: &'a Identity,
    thread: ThreadId,
    /// How many replies the thread had on the person's screen.
    replies_seen: usize,
    text: String,
    marker: String,
}

impl Outgoing<'_> {
    /// The oldest comment that is this reply: by its marker, or as the same words sent meanwhile from elsewhere.
    fn first_copy(&self) -> Result<Option<CommentId>> {
        let replies = self.forge.replies(self.pull, self.thread)?;
        let mut own = replies.iter().enumerate().filter(|(_, reply)| self.identity.posts_as(&reply.author));
        let copy = own.find(|(index, reply)| {
            reply.body.trim_end().ends_with(&self.marker)
                || (*index >= self.replies_seen && without_markers(&reply.body) == self.text.trim())
        });
        Ok(copy.map(|(_, reply)| reply.id))
    }
}

impl Publisher<'_> {
    /// Fetches the head, the threads and CI.
    pub fn catch_up(&self, pull: &PullRef, space: &SpaceHandle) -> Result<()> {
        space.adopt_conversation(self.forges.conversation(pull))
    }

    /// Sends the draft `id`, if it is still the text that the person was shown.
    pub fn reply(&self, pull: &PullRef, space: &SpaceHandle, id: &NodeId, shown: &str, consent: Consent) -> Result<()> {
        self.guard.check(ActionClass::PrReply, consent)?;
        let (forge, identity) = self.forges.writer(&pull.repo, false)?;
        space.logging_failure(Actor::account(identity.person()), Act::NotReplied, || {
            self.check_publisher(&identity)?;
            let _lock = space.lock(LockKind::Publish)?;
            let review = space.refresh()?;
            let is_as_shown =
                |reply: &&Arc<Reply>| !reply.text.is_empty() && crate::redact::is_masking_of(&reply.text, shown);
            let changed = || Error::new("that reply has changed since you saw it", "Nothing was sent. Open it again.");
            let reply = review.space.replies.get(id).filter(is_as_shown).ok_or_else(changed)?;
            let thread = reply.thread;
            let known = review.space.conversation.thread(thread);
            let outgoing = Outgoing {
                forge: forge.as_ref(),
                pull,
                identity: &identity,
                thread,
                replies_seen: known.map_or(0, |thread| thread.comments.len() - 1),
                text: markdown::own(reply.text.trim()),
                marker: marker(reply),
            };
            self.deliver_reply(&outgoing, space, reply)?;
            space.change(Actor::account(identity.person()), "replied", |space, _| {
                if let Some(reply) = space.reply_mut(id) {
                    reply.state = ReplyState::Sent;
                }
                Ok(())
            })?;
            space.log(
                Actor::account(identity.person()),
                Act::Replied,
                &format!("to thread {thread}, as {}", identity.poster()),
            )
        })?;
        self.catch_up(pull, space)
    }

    fn deliver_reply(&self, outgoing: &Outgoing, space: &SpaceHandle, reply: &Reply) -> Result<()> {
        let Outgoing { forge, pull, thread, text, marker, .. } = outgoing;
        let first_copy = || outgoing.first_copy();
        if poll(time_in_flight(reply.sent_at), first_copy)?.is_some() {
            return Ok(());
        }
        space.note_reply_attempt(&reply.id, Some(jiff::Timestamp::now().as_second()))?;
        let failure = match forge.reply(pull, *thread, &format!("{text}\n\n{marker}")) {
            Ok(id) => {
                // Replies have no lock, so the later of two machines takes its copy back. Either way it has arrived.
                if first_copy().is_ok_and(|first| first.is_some_and(|first| first != id))
                    && let Err(failure) = forge.delete_comment(pull, id)
                {
                    space.log(
                        Actor::account(outgoing.identity.person()),
                        Act::LeftSecondReply,
                        &failure.error.cause,
                    )?;
                }
                return Ok(());
            }
            Err(failure) => failure,
        };
        if failure.kind != FailureKind::Unknown {
            space.note_reply_attempt(&reply.id, None)?;
            return Err(failure.into());
        }
        match poll(TIMEOUT_AFTER_ERROR, first_copy) {
            Ok(Some(_)) => Ok(()),
            _ => Err(Error::new(failure.error.cause, "It may have arrived. Send it again: it is looked for first.")),
        }
    }

    pub fn set_resolved(
        &self,
        pull: &PullRef,
        space: &SpaceHandle,
        thread: ThreadId,
        is_resolved: bool,
        consent: Consent,
    ) -> Result<()> {
        self.guard.check(ActionClass::PrResolve, consent)?;
        let (forge, identity) = self.forges.writer(&pull.repo, false)?;
        let what = if is_resolved { Act::ResolvedThread } else { Act::ReopenedThread };
        let failed = if is_resolved { Act::NotResolvedThread } else { Act::NotReopenedThread };
        space.logging_failure(Actor::account(identity.person()), failed, || {
            self.check_publisher(&identity)?;
            if !forge.abilities().can_resolve_threads {
                return Err(Error::new(
                    format!("{} does not let programs resolve threads", pull.repo.host),
                    "Use its web page.",
                ));
            }
            let key = space.review().space.conversation.thread(thread).and_then(|thread| thread.key.clone());
            let key = key.ok_or_else(|| {
                Error::new("GitHub has not said how that thread stands", "Open the review again, with a token.")
            })?;
            forge.set_resolved(&key, is_resolved)?;
            space.log(Actor::account(identity.person()), what, &format!("{thread}, as {}", identity.poster()))
        })?;
        self.catch_up(pull, space)
    }
}

impl SpaceHandle {
    /// A failure to fetch it is stored beside what was known.
    pub fn adopt_conversation(&self, fetched: Result<Conversation>) -> Result<()> {
        self.change(Actor::Quorate, "the conversation was fetched", |space, _| {
            if let Ok(Conversation { head, .. }) = &fetched {
                space.meta.round.note_current_head(head);
            }
            let now = fetched.unwrap_or_else(|error| Conversation {
                problem: Some(error.to_string()),
                is_offline: true,
                ..Conversation::clone(&space.conversation)
            });
            for reply in space.replies.values_mut().filter(|reply| reply.is_waiting() && reply.sent_at.is_some()) {
                let marker = marker(reply);
                let mut comments = now.threads.iter().flat_map(|thread| &thread.comments);
                if comments.any(|comment| comment.body.trim_end().ends_with(&marker)) {
                    Arc::make_mut(reply).state = ReplyState::Sent;
                }
            }
            if *space.conversation != now {
                space.conversation = Arc::new(now);
            }
            Ok(())
        })
    }

    fn note_reply_attempt(&self, id: &NodeId, at: Option<i64>) -> Result<()> {
        self.change(Actor::Quorate, "replying", |space, _| {
            if let Some(reply) = space.reply_mut(id) {
                reply.sent_at = at;
            }
            Ok(())
        })
    }
}
