//! Threads, which Gitea does not have: it shows the comments on one line together, and so does this.

use std::collections::HashMap;

use reqwest::Method;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::client::{Gitea, repo_route};
use super::reviews::comment_json;
use super::wire::{CodeComment, Review, State};
use crate::forge::details::original_hunk;
use crate::forge::failure::{Failure, FailureKind};
use crate::forge::patch::Patch;
use crate::forge::rest::in_parallel;
use crate::forge::types::{FilePatch, PostedReply};
use crate::git::PullRef;
use crate::review::{CommentId, CommitId, PostId, ReviewId, Side, Thread, ThreadId, ThreadKey};

/// Starts a reply, and names its thread: after a push, the thread's line number may belong to other code.
const REPLY_OPENING: &str = "<!-- quorate:thread ";

/// The comments on one line of code, oldest first.
pub(super) struct CommentGroup {
    review: ReviewId,
    /// The head when the first was made.
    head: CommitId,
    comments: Vec<CodeComment>,
}

impl CommentGroup {
    fn first(&self) -> &CodeComment {
        &self.comments[0]
    }

    fn id(&self) -> ThreadId {
        self.first().content.id.into()
    }

    pub fn is_on(&self, head: &CommitId) -> bool {
        self.head == *head
    }

    /// Gitea does not move a comment along with its line, so the line is looked for in `patch`, the file's diff now.
    fn line_in(&self, head: &CommitId, patch: Option<&Patch>) -> Option<u32> {
        let first = self.first();
        // The old side of a renamed file has no excerpt, and a push seldom changes the old side.
        if self.is_on(head) || (first.side() == Side::Left && first.diff_hunk.is_empty()) {
            return Some(first.line());
        }
        patch?.follow(&Patch::parse(&first.diff_hunk), first.side())
    }
}

/// `files` is needed only for those groups that are not on `head`.
pub(super) fn to_threads(
    groups: &[CommentGroup],
    pull: &PullRef,
    head: &CommitId,
    files: &[FilePatch],
    insiders: &[String],
) -> Vec<Thread> {
    let mut files_by_path = HashMap::new();
    for file in files {
        files_by_path.extend(file.old_path.as_ref().map(|old_path| (old_path, file)));
    }
    files_by_path.extend(files.iter().map(|file| (&file.path, file)));
    let to_thread = |group: &CommentGroup| {
        let first = group.first();
        let file = files_by_path.get(&first.path);
        let is_on_a_line = first.line() > 0;
        let line = if is_on_a_line { group.line_in(head, file.map(|file| &file.patch)) } else { None };
        let is_outdated = is_on_a_line && line.is_none();
        Thread {
            id: group.id(),
            review: Some(group.review),
            key: Some(repo_route(&pull.repo, &format!("/pulls/comments/{}", group.id())).into()),
            path: file.map_or(&first.path, |file| &file.path).clone(),
            side: first.side(),
            lines: line.map(|line| (line, line)),
            is_outdated,
            is_resolved: first.resolver.is_some(),
            original_hunk: if is_outdated { original_hunk(&first.path, &first.diff_hunk) } else { Vec::new() },
            comments: group.comments.iter().map(|it| it.content.to_comment(PostId::InThread, insiders)).collect(),
        }
    };
    groups.iter().map(to_thread).collect()
}

fn named_thread(body: &str) -> Option<u64> {
    body.lines().find_map(|line| line.strip_prefix(REPLY_OPENING)?.trim_end().strip_suffix(" -->")?.parse().ok())
}

fn group(mut comments: Vec<(&Review, CodeComment)>) -> Vec<CommentGroup> {
    comments.sort_by_key(|(_, comment)| comment.content.id);
    let mut groups: Vec<CommentGroup> = Vec::new();
    let mut by_id: HashMap<u64, usize> = HashMap::new();
    let mut by_code: HashMap<(String, Side, u32, String), usize> = HashMap::new();
    for (review, comment) in comments {
        let code = comment.diff_hunk.lines().last().unwrap_or_default().to_owned();
        let place = (comment.path.clone(), comment.side(), comment.line(), code);
        let named = named_thread(&comment.content.body).and_then(|id| by_id.get(&id).copied());
        let named = named.filter(|index| groups[*index].first().path == comment.path);
        let index = named.unwrap_or_else(|| *by_code.entry(place).or_insert(groups.len()));
        if index == groups.len() {
            by_id.insert(comment.content.id, index);
            groups.push(CommentGroup { review: review.id, head: review.commit_id.clone(), comments: Vec::new() });
        }
        groups[index].comments.push(comment);
    }
    groups
}

impl Gitea {
    /// Those that are public. The comments can only be read review by review.
    pub(super) fn comment_groups(&self, pull: &PullRef, reviews: &[Review]) -> Result<Vec<CommentGroup>, Failure> {
        let reviews: Vec<&Review> =
            reviews.iter().filter(|review| review.comments_count > 0 && review.state != State::Pending).collect();
        let lists = in_parallel(&reviews, |review| match self.comments_of(pull, review.id) {
            Err(failure) if failure.kind == FailureKind::NotFound => Ok(Vec::new()),
            comments => comments,
        })?;
        let mut comments = Vec::new();
        for (review, list) in reviews.into_iter().zip(lists) {
            comments.extend(list.into_iter().map(|comment| (review, comment)));
        }
        Ok(group(comments))
    }

    fn comment_group(&self, pull: &PullRef, reviews: &[Review], thread: ThreadId) -> Result<CommentGroup, Failure> {
        let group = self.comment_groups(pull, reviews)?.into_iter().find(|group| group.id() == thread);
        let cause = "that thread has been deleted";
        group.ok_or_else(|| Failure::new(FailureKind::NotFound, cause, "Make it a comment of its own."))
    }

    pub(super) fn replies_in(&self, pull: &PullRef, thread: ThreadId) -> Result<Vec<PostedReply>, Failure> {
        let group = self.comment_group(pull, &self.all_reviews(pull)?, thread)?;
        let to_reply = |CodeComment { content, .. }| PostedReply {
            id: content.id.into(),
            author: content.author().to_owned(),
            body: content.body,
        };
        Ok(group.comments.into_iter().skip(1).map(to_reply).collect())
    }

    /// A reply is a review with one comment, on the line of the thread's first.
    pub(super) fn post_reply(&self, pull: &PullRef, thread: ThreadId, body: &str) -> Result<CommentId, Failure> {
        let reviews = self.all_reviews(pull)?;
        if reviews.iter().any(|review| review.state == State::Pending) {
            let cause = format!("you have a pending review on {pull}, which a reply would publish too");
            let hint = "Publish that review, or discard it in the browser, then reply.";
            return Err(Failure::new(FailureKind::PendingReviewExists, cause, hint));
        }
        let group = self.comment_group(pull, &reviews, thread)?;
        let first = group.first();
        let body = format!("{REPLY_OPENING}{thread} -->\n\n{body}");
        let comment = comment_json(&first.path, first.side(), first.line(), &body);
        let review = self.send_review(pull, &json!({ "event": "COMMENT", "comments": [comment] }))?;
        // From here on the reply is public, so no failure may read as a refusal.
        let posted = self.comments_of(pull, review.id).ok().and_then(|mut comments| comments.pop());
        let cause = format!("the reply is not listed on {pull}");
        let posted = posted.ok_or_else(|| Failure::new(FailureKind::Unknown, cause, "Try again in a moment."))?;
        Ok(posted.content.id.into())
    }

    pub(super) fn resolve(&self, thread: &ThreadKey, is_resolved: bool) -> Result<(), Failure> {
        let route = format!("{}/{}", thread.as_str(), if is_resolved { "resolve" } else { "unresolve" });
        match self.rest.send::<IgnoredAny>(Method::POST, "the thread", &route, &Value::Null) {
            Ok(_) => Ok(()),
            // Only Gitea 1.26 and later have this route.
            Err(error) if matches!(error.status, Some(404 | 405)) => Err(self.unsupported("resolve threads")),
            Err(error) => Err(error.into()),
        }
    }
}
