//! A pull request's conversation: keeping it current, replying, and resolving threads.

use std::sync::Arc;

use super::publish::{after_an_error, marker_comment, poll};
use super::{Consent, Engine, SpaceHandle};
use crate::config::ActionClass;
use crate::error::{Error, Result};
use crate::git::PullRef;
use crate::github::FailureKind;
use crate::review::{Conversation, Decision, Node, NodeId, Ruling};
use crate::store::LockKind;
use crate::text::{digest, markdown};

/// Names one reply with one text, so that it can be found on GitHub after a lost answer.
fn marker(reply: &Node) -> Option<String> {
    Some(marker_comment("reply", &digest(20, [&reply.id.0, reply.draft.as_ref()?])))
}

impl Engine {
    /// Fetches the head, the threads and CI.
    pub(super) fn catch_up(&self, pull: &PullRef, space: &SpaceHandle) -> Result<()> {
        space.adopt_conversation(self.conversation(pull))
    }

    pub(super) fn conversation(&self, pull: &PullRef) -> Result<Conversation> {
        let client = self.github(&pull.repo)?;
        Ok(self.runtime()?.block_on(async { client.conversation(pull, &client.pull_request(pull).await?).await })?)
    }

    /// Sends the draft `id`, if it is still the text that the person was shown.
    pub(super) fn reply(
        &self,
        pull: &PullRef,
        space: &SpaceHandle,
        id: &NodeId,
        shown: &str,
        consent: Consent,
    ) -> Result<()> {
        self.guard(ActionClass::PrReply, consent)?;
        let (client, identity) = self.writer(&pull.repo, false)?;
        space.logging_failure(identity.person(), "not replied", || {
            self.check_publisher(&identity)?;
            let _only_publisher = space.lock(LockKind::Publish)?;
            let review = space.refresh()?;
            let reply = review.node(id).filter(|reply| reply.draft.as_deref() == Some(&crate::redact::mask(shown)));
            let changed = || Error::new("that reply has changed since you saw it", "Nothing was sent. Open it again.");
            let (reply, (thread, marker)) =
                reply.and_then(|reply| Some((reply, reply.reply_to.zip(marker(reply))?))).ok_or_else(changed)?;
            let has_arrived = || {
                let comments = self.runtime()?.block_on(client.comments(pull))?;
                Ok(comments.iter().any(|comment| comment.said.ends_with(&marker)).then_some(()))
            };
            if poll(reply.sent_at, has_arrived)?.is_none() {
                let sent_at = space.note_reply_attempt(id, Some(jiff::Timestamp::now().as_second()))?;
                let body = format!("{}\n\n{marker}", markdown::own(reply.draft.as_deref().unwrap_or_default().trim()));
                match self.runtime()?.block_on(client.reply(pull, thread, &body)) {
                    Ok(()) => {}
                    Err(failure) if failure.kind == FailureKind::Unknown => {
                        poll(after_an_error(sent_at), has_arrived).ok().flatten().ok_or(failure)?
                    }
                    Err(failure) => return space.note_reply_attempt(id, None).and(Err(failure.into())),
                }
            }
            space.change(identity.person(), "replied", |space, _| Ok(space.rule(id, Some(sent()))))?.ok();
            space.log(identity.person(), "replied", &format!("to thread {thread}, as {}", identity.poster()))
        })?;
        self.catch_up(pull, space)
    }

    pub(super) fn set_resolved(
        &self,
        pull: &PullRef,
        space: &SpaceHandle,
        thread: u64,
        is_resolved: bool,
        consent: Consent,
    ) -> Result<()> {
        self.guard(ActionClass::PrResolve, consent)?;
        let (client, identity) = self.writer(&pull.repo, false)?;
        let what = if is_resolved { "resolved a thread" } else { "reopened a thread" };
        space.logging_failure(identity.person(), &format!("not {what}"), || {
            self.check_publisher(&identity)?;
            let key = space.review().space.conversation.thread(thread).and_then(|thread| thread.key.clone());
            let key = key.ok_or_else(|| {
                Error::new("GitHub has not said how that thread stands", "Open the review again, with a token.")
            })?;
            self.runtime()?.block_on(client.set_resolved(&key, is_resolved))?;
            space.log(identity.person(), what, &format!("{thread}, as {}", identity.poster()))
        })?;
        self.catch_up(pull, space)
    }
}

/// From now on the thread has the reply, so the draft goes.
fn sent() -> Ruling {
    Ruling { decision: Decision::Dismiss, reason: Some("sent".to_owned()) }
}

impl SpaceHandle {
    /// A failure to fetch it is stored beside what was known.
    pub(super) fn adopt_conversation(&self, fetched: Result<Conversation>) -> Result<()> {
        self.change("quorate", "the conversation was fetched", |space, _| {
            if let Ok(Conversation { head, .. }) = &fetched {
                space.meta.note_current_head(head);
            }
            let now = fetched.unwrap_or_else(|error| Conversation {
                problem: Some(error.to_string()),
                is_offline: true,
                ..Conversation::clone(&space.conversation)
            });
            let has_arrived = |node: &&Arc<Node>| {
                let mut remarks = now.threads.iter().flat_map(|thread| &thread.remarks);
                node.sent_at
                    .and_then(|_| marker(node))
                    .is_some_and(|marker| remarks.any(|remark| remark.body.trim_end().ends_with(&marker)))
            };
            let arrived: Vec<NodeId> = space
                .nodes
                .values()
                .filter(|node| node.ruling.is_none())
                .filter(has_arrived)
                .map(|node| node.id.clone())
                .collect();
            arrived.iter().for_each(|id| _ = space.rule(id, Some(sent())));
            if *space.conversation != now {
                space.conversation = Arc::new(now);
            }
            Ok(())
        })
    }

    fn note_reply_attempt(&self, id: &NodeId, at: Option<i64>) -> Result<Option<i64>> {
        self.change("quorate", "replying", |space, _| {
            space.nodes.get_mut(id).into_iter().for_each(|node| Arc::make_mut(node).sent_at = at);
            Ok(at)
        })
    }
}
