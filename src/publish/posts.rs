//! What the person has published: finding it, editing it and deleting it.

use std::sync::Arc;

use super::marker::{marker_comment, marker_lines, markers, posted_name, without_markers};
use super::publisher::Publisher;
use crate::config::{ActionClass, Consent};
use crate::error::{Error, Result};
use crate::forge::{FailureKind, Forge};
use crate::git::PullRef;
use crate::redact;
use crate::review::{
    Act, Actor, CommentState, Conversation, NodeId, PostId, PostedComment, Review, ReviewItem, Space, Thread,
};
use crate::space::SpaceHandle;
use crate::text::{markdown, prefix};

/// A published text that the person may change, as it was last fetched.
#[derive(Debug, Clone, PartialEq)]
pub struct OwnPost {
    pub id: PostId,
    pub thread: Option<Arc<Thread>>,
    author: String,
    /// Masked, and with its hidden markers.
    body: String,
}

impl OwnPost {
    fn new(comment: &PostedComment, thread: Option<&Arc<Thread>>) -> Option<Self> {
        Some(Self {
            id: comment.id?,
            thread: thread.cloned(),
            author: comment.author.clone(),
            body: comment.body.clone(),
        })
    }

    pub fn text(&self) -> String {
        without_markers(&self.body)
    }

    /// Such as "my comment on cart.py:4".
    pub fn name(&self) -> String {
        match (&self.thread, self.id) {
            (Some(thread), _) => format!("my comment on {}", thread.place()),
            (None, PostId::Review(_)) => "the text of my review".to_owned(),
            (None, _) => "my comment on the pull request".to_owned(),
        }
    }

    /// All that are the person's, or were sent from this space by their app.
    pub fn all(review: &Review) -> Vec<Self> {
        let Space { conversation, meta, .. } = &review.space;
        let is_viewer = |author: &str| conversation.viewer.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(author));
        let mut posts = Vec::new();
        for comment in &conversation.comments {
            if is_viewer(&comment.author) || matches!(comment.id, Some(PostId::Review(id)) if meta.has_sent(Some(id))) {
                posts.extend(Self::new(comment, None));
            }
        }
        for thread in &conversation.threads {
            for (index, comment) in thread.comments.iter().enumerate() {
                if is_viewer(&comment.author) || (index == 0 && meta.has_sent(thread.review)) {
                    posts.extend(Self::new(comment, Some(thread)));
                }
            }
        }
        posts.retain(|post| !post.text().is_empty());
        posts
    }

    /// Where a finding or a comment that was published from this space now stands: in a thread, or in a review's body.
    pub fn of_item(review: &Review, item: &ReviewItem) -> Option<Self> {
        let Space { conversation, meta, .. } = &review.space;
        let ids: Vec<&NodeId> = match item.group() {
            Some(group) => group.members.iter().map(|node| &node.id).collect(),
            None => vec![item.id()],
        };
        let sent = meta.publications.iter().rfind(|sent| sent.nodes.iter().any(|id| ids.contains(&id)))?.id?;
        let holds_it = |comment: &PostedComment| match item.group() {
            Some(group) => {
                markers("finding", &comment.body).any(|name| group.members.iter().any(|node| posted_name(node) == name))
            }
            None => comment.body.contains(redact::mask(&markdown::own(item.body())).as_ref()),
        };
        let is_on_its_lines = |thread: &Thread| {
            thread.anchor().map(|at| (at.side, at.end)) == item.anchor().map(|at| (at.side, at.end))
                && markers("finding", &thread.comments[0].body).next().is_some() == item.group().is_some()
        };
        let in_its_file =
            |thread: &&Arc<Thread>| thread.review == Some(sent) && Some(thread.path.as_str()) == item.path();
        let rank = |thread: &Thread| (holds_it(&thread.comments[0]), is_on_its_lines(thread));
        let best = conversation.threads.iter().filter(in_its_file).max_by_key(|thread| rank(thread));
        let body = conversation.comments.iter().find(|comment| comment.id == Some(PostId::Review(sent)));
        match (best, body) {
            (Some(thread), _) if holds_it(&thread.comments[0]) => Self::new(&thread.comments[0], Some(thread)),
            (_, Some(body)) if holds_it(body) || item.path().is_none() => Self::new(body, None),
            // Its words have been edited since.
            (Some(thread), _) if is_on_its_lines(thread) => Self::new(&thread.comments[0], Some(thread)),
            _ => None,
        }
    }

    fn body_in<'a>(&self, conversation: &'a Conversation) -> Option<&'a str> {
        let mut all = conversation.threads.iter().flat_map(|thread| &thread.comments).chain(&conversation.comments);
        all.find(|comment| comment.id == Some(self.id)).map(|comment| comment.body.as_str())
    }

    /// `text` with the post's markers, by which no machine sends it again.
    fn with_text(&self, text: &str) -> Result<String> {
        if text.contains(redact::MASK) {
            return Err(Error::new(
                "the text holds the mask that stands for a credential",
                "Take that out, or edit it on the web page. Your text is kept as a draft.",
            ));
        }
        let closed = if markdown::is_closed(text) { text.to_owned() } else { markdown::own(text) };
        let mut parts = vec![closed];
        parts.extend(marker_lines(&self.body).map(str::to_owned));
        parts.retain(|part| !part.is_empty());
        // A forge takes no empty text.
        Ok(if parts.is_empty() { marker_comment("deleted", "0") } else { parts.join("\n\n") })
    }

    /// The person's own comments in the space that this post holds.
    fn comments_in(&self, review: &Review) -> Vec<NodeId> {
        let own = review.items.iter().filter(|item| item.comment().is_some() && item.is_published());
        let held = own.filter(|item| Self::of_item(review, item).is_some_and(|post| post.id == self.id));
        held.map(|item| item.id().clone()).collect()
    }
}

impl Publisher<'_> {
    /// Replaces the post's text, unless that has changed since the person saw it. `draft` held the new text.
    pub fn edit_post(
        &self,
        pull: &PullRef,
        space: &SpaceHandle,
        post: &OwnPost,
        (draft, text): (&NodeId, &str),
        consent: Consent,
    ) -> Result<()> {
        let text = redact::mask_certain(text.trim());
        let held = post.comments_in(&space.review());
        self.change_post(pull, space, post, Some(&text), consent)?;
        space.change(Actor::Quorate, "edited what was published", |space, _| {
            if let Some(draft) = space.comments.get_mut(draft) {
                Arc::make_mut(draft).state = CommentState::Deleted;
            }
            if let [id] = &held[..]
                && let Some(comment) = space.comments.get_mut(id)
                && let Ok(wording) = comment.read_wording(&text)
            {
                Arc::make_mut(comment).wording = wording;
            }
            Ok(())
        })?;
        self.catch_up(pull, space)
    }

    /// A review itself cannot be deleted, so its text is.
    pub fn delete_post(&self, pull: &PullRef, space: &SpaceHandle, post: &OwnPost, consent: Consent) -> Result<()> {
        let held = post.comments_in(&space.review());
        self.change_post(pull, space, post, None, consent)?;
        space.change(Actor::Quorate, "deleted what was published", |space, _| {
            for id in &held {
                if let Some(comment) = space.comments.get_mut(id) {
                    Arc::make_mut(comment).state = CommentState::Deleted;
                }
            }
            Ok(())
        })?;
        self.catch_up(pull, space)
    }

    /// With no text, deletes it. Both can safely be asked for twice.
    fn change_post(
        &self,
        pull: &PullRef,
        space: &SpaceHandle,
        post: &OwnPost,
        text: Option<&str>,
        consent: Consent,
    ) -> Result<()> {
        self.guard.check(ActionClass::PrEdit, consent)?;
        let viewer = space.review().space.conversation.viewer.clone();
        let is_by_app = viewer.is_none_or(|viewer| !viewer.eq_ignore_ascii_case(&post.author));
        let (forge, identity) = self.forges.writer(&pull.repo, is_by_app)?;
        let who = Actor::account(identity.person());
        let (done, failed) = if text.is_some() {
            (Act::EditedPost, Act::NotEditedPost)
        } else {
            (Act::DeletedPost, Act::NotDeletedPost)
        };
        space.logging_failure(who.clone(), failed, || {
            self.check_publisher(&identity)?;
            if !identity.posts_as(&post.author) {
                let cause = format!("that was posted by {}, and you are {}", post.author, identity.poster());
                return Err(Error::new(cause, "Only its author may change it."));
            }
            let body = match (text, post.id) {
                (Some(text), _) => Some(post.with_text(text)?),
                (None, PostId::Review(_)) => Some(post.with_text("")?),
                (None, _) => None,
            };
            self.replace_post(forge.as_ref(), pull, space, post, body.as_deref())?;
            // The log keeps the words that the forge no longer has.
            space.log(who.clone(), done, &format!("{}, which said: {}", post.name(), prefix(&post.text(), 30_000)))
        })
    }

    fn replace_post(
        &self,
        forge: &dyn Forge,
        pull: &PullRef,
        space: &SpaceHandle,
        post: &OwnPost,
        body: Option<&str>,
    ) -> Result<()> {
        let wanted = body.map(redact::mask);
        let now = forge.conversation(pull)?;
        match post.body_in(&now) {
            current if current == wanted.as_deref() => return Ok(()),
            Some(current) if current == post.body => {}
            _ => {
                self.catch_up(pull, space)?;
                return Err(Error::new(
                    format!("{} has been changed or deleted since you saw it", post.name()),
                    "Nothing was sent. Look at it again; any text of yours is kept as a draft.",
                ));
            }
        }
        let answer = match body {
            Some(body) => forge.edit_post(pull, post.id, body),
            None => forge.delete_post(pull, post.id),
        };
        let Err(failure) = answer else { return Ok(()) };
        let has_taken_effect = || forge.conversation(pull).is_ok_and(|now| post.body_in(&now) == wanted.as_deref());
        if failure.kind == FailureKind::Unknown && has_taken_effect() { Ok(()) } else { Err(failure.into()) }
    }
}
