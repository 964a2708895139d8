//! A pull request's conversation: keeping it current, replying, and resolving threads.

use super::replying::{Outgoing, marker};
use std::sync::Arc;

use super::copies;
use super::publisher::Publisher;
use crate::config::{ActionClass, Consent};
use crate::error::{Error, Result};
use crate::forge::Identity;
use crate::git::PullRef;
use crate::review::{Act, Actor, Conversation, NodeId, Reply, ReplyState, ThreadId};
use crate::space::SpaceHandle;
use crate::store::LockKind;

impl Publisher<'_> {
    /// Fetches the head, the threads and CI.
    pub fn catch_up(&self, pull: &PullRef, space: &SpaceHandle) -> Result<()> {
        let mut fetched = self.forges.conversation(pull);
        // If removing fails, the next refresh tries again.
        if fetched.as_ref().is_ok_and(|now| self.remove_copies_in(now, pull, space).unwrap_or(false)) {
            fetched = self.forges.conversation(pull);
        }
        space.adopt_conversation(fetched)
    }

    /// The person has agreed to one review, so leaving them with one needs no second yes.
    fn remove_copies_in(&self, conversation: &Conversation, pull: &PullRef, space: &SpaceHandle) -> Result<bool> {
        let viewer = Identity { person: conversation.viewer.clone(), poster: conversation.viewer.clone() };
        if !copies::has_copies(&conversation.comments, &viewer) {
            return Ok(false);
        }
        self.guard.check(ActionClass::PrPublish, Consent::Given)?;
        let (forge, identity) = self.forges.writer(&pull.repo, false)?;
        self.check_publisher(&identity)?;
        if forge.abilities().stages_reviews {
            return Ok(false);
        }
        let Some(_lock) = space.try_lock(LockKind::Publish)? else { return Ok(false) };
        copies::remove_copies(forge.as_ref(), pull, &identity, space)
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
                space,
                reply,
                replies_seen: known.map_or(0, |thread| thread.comments.len() - 1),
            };
            outgoing.deliver()?;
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
                Error::new(
                    format!("{} has not said how that thread stands", forge.kind().title()),
                    "Open the review again, with a token.",
                )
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
            let mut now = fetched.unwrap_or_else(|error| Conversation {
                problem: Some(error.to_string()),
                is_offline: true,
                ..Conversation::clone(&space.conversation)
            });
            now.keep_logs_of(&space.conversation);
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
}
