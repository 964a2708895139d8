//! Editing and deleting what the person has published.

use std::sync::Arc;

use super::ReviewScreen;
use super::jumps::{Choice, PostChange};
use super::writing::{Composer, new_id};
use crate::app::session::Task;
use crate::config::{ActionClass, Policy};
use crate::publish::OwnPost;
use crate::review::{Comment, CommentPurpose, Decision, PostId, ReviewItem, ThreadId, Writable};
use crate::tui::field::Field;
use crate::tui::page::Question;
use crate::tui::picker::Item;

impl ReviewScreen {
    fn own_posts(&self) -> Vec<OwnPost> {
        self.review.as_deref().map(OwnPost::all).unwrap_or_default()
    }

    pub(super) fn own_posts_in(&self, thread: ThreadId) -> Vec<OwnPost> {
        let mut posts = self.own_posts();
        posts.retain(|post| post.thread.as_ref().is_some_and(|own| own.id == thread));
        posts
    }

    /// Where the finding or comment at the cursor stands on the forge, if it was published from here.
    pub(super) fn post_at_cursor(&self) -> Option<OwnPost> {
        OwnPost::of_item(self.review.as_deref()?, self.diff.selected()?)
    }

    /// What a draft is new words for, if that is still there.
    pub(super) fn post_edited_by(&self, target: &Writable) -> Option<OwnPost> {
        let Writable::Comment(comment) = target else { return None };
        let CommentPurpose::Edit { post: id } = comment.purpose else { return None };
        self.own_posts().into_iter().find(|post| post.id == id && comment.is_unwritten())
    }

    /// The one at the cursor, or else one from a list of all.
    pub(super) fn change_a_post(&mut self, change: PostChange) {
        let mut posts = self.diff.thread_here().map(|thread| self.own_posts_in(thread)).unwrap_or_default();
        posts.extend(self.post_at_cursor());
        if posts.is_empty() {
            return self.offer_posts(self.own_posts(), change);
        }
        self.change_one_of(posts, change);
    }

    pub(super) fn change_one_of(&mut self, mut posts: Vec<OwnPost>, change: PostChange) {
        if posts.len() == 1 {
            return self.change_post(posts.remove(0), change);
        }
        self.offer_posts(posts, change);
    }

    fn offer_posts(&mut self, posts: Vec<OwnPost>, change: PostChange) {
        if posts.is_empty() {
            return self.say("You have published nothing here");
        }
        let item = |post: OwnPost| Item {
            kind: if matches!(post.id, PostId::Review(_)) { "review" } else { "comment" },
            label: post.text().lines().next().unwrap_or_default().to_owned(),
            choice: Choice::Post(post, change),
        };
        let title = if change == PostChange::Edit { "Edit what I published" } else { "Delete what I published" };
        self.layer = None;
        self.offer(title, posts.into_iter().rev().map(item).collect(), 0);
    }

    pub(super) fn change_post(&mut self, post: OwnPost, change: PostChange) {
        if change == PostChange::Delete {
            return self.ask(Question::Task(Task::DeletePost(post)));
        }
        let purpose = CommentPurpose::Edit { post: post.id };
        let mut known = self.review.iter().flat_map(|review| review.space.comments.values());
        let draft =
            known.find(|comment| comment.purpose == purpose && comment.is_unwritten() && comment.status().is_live());
        let text = draft.map_or_else(|| post.text(), |draft| draft.editable_text());
        let path = post.thread.as_ref().map(|thread| thread.path.as_str());
        let comment =
            draft.cloned().unwrap_or_else(|| Arc::new(Comment { purpose, ..Comment::blank(new_id(), path, None) }));
        let field = Field::lines(&text, "Markdown, sent as you type it", &self.colors);
        self.layer = None;
        self.typing = Some(Composer::open(Writable::Comment(comment), field, None));
    }

    /// False unless the cursor is on a published comment that is all of its post.
    pub(super) fn delete_published_comment(&mut self) -> bool {
        let Some(item @ ReviewItem::Comment(_)) = self.diff.selected() else { return false };
        match self.post_at_cursor() {
            Some(post) if self.findings.picked.is_empty() && (post.thread.is_some() || post.text() == item.body()) => {
                self.change_post(post, PostChange::Delete);
                true
            }
            _ => false,
        }
    }

    /// Resolves or reopens the finding or comment here. If it was published, its thread is offered the same.
    pub(super) fn set_resolved(&mut self, is_resolved: bool) {
        let post = if self.findings.picked.is_empty() { self.post_at_cursor() } else { None };
        if is_resolved {
            self.rule(Some(Decision::Resolve), "Resolved");
        } else {
            self.rule(None, "Reopened");
        }
        if let Some(thread) = post.and_then(|post| post.thread)
            && thread.is_resolved != is_resolved
            && self.policy(ActionClass::PrResolve) != Policy::Deny
        {
            self.ask(Question::SetResolved(thread.id, is_resolved));
        }
    }
}
