//! All that has been said on a pull request; editing and deleting a part of it.

use std::collections::HashMap;
use std::sync::Arc;

use reqwest::Method;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::client::{Gitea, repo_route};
use super::threads::to_threads;
use super::wire::{Review, State, TimelineEntry};
use crate::forge::details::reviewers;
use crate::forge::failure::{Failure, FailureKind};
use crate::forge::rest::joined;
use crate::forge::types::{PostedReview, PullRequest, PullState};
use crate::git::PullRef;
use crate::review::{Conversation, Mergeability, PostId, PostedComment};

/// The people and teams whose last entry is a request. `requested_reviewers` also has those who have answered.
fn requested(reviews: &[Review]) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for review in reviews.iter().filter(|review| review.state != State::Pending) {
        let name = review.team.as_ref().map_or(review.author(), |team| &team.name);
        names.retain(|other| other != name);
        if review.state == State::RequestReview {
            names.push(name.to_owned());
        }
    }
    names
}

impl Gitea {
    /// Without a page's number, the server gives all of it.
    pub(super) fn timeline(&self, pull: &PullRef) -> Result<Vec<TimelineEntry>, Failure> {
        let route = repo_route(&pull.repo, &format!("/issues/{}/timeline", pull.number));
        // An entry that the server cannot put together is null.
        let entries: Option<Vec<Option<TimelineEntry>>> = self.rest.get(&pull.to_string(), &route)?;
        Ok(entries.into_iter().flatten().flatten().collect())
    }

    pub(super) fn read_conversation(&self, pull: &PullRef) -> Result<Conversation, Failure> {
        std::thread::scope(|scope| {
            let timeline = scope.spawn(|| self.timeline(pull));
            let insiders = scope.spawn(|| self.insiders(&pull.repo));
            let answer = self.settled_pull(pull)?;
            let has_conflicts = answer.may_have_conflicts();
            let PullRequest { head, author, mut details, .. } = answer.into();
            let checked_head = head.clone();
            let checks = scope.spawn(move || self.checks(&pull.repo, &checked_head));
            let reviews = self.all_reviews(pull)?;
            let groups = self.comment_groups(pull, &reviews)?;
            let files = if groups.iter().all(|group| group.is_on(&head)) { Vec::new() } else { self.files(pull)? };
            let insiders = joined(insiders)?;
            let posted: Vec<PostedReview> = reviews.iter().filter_map(|review| review.to_posted(&insiders)).collect();
            details.reviewers = reviewers(requested(&reviews), &posted, &author);
            if has_conflicts {
                details.mergeability = Mergeability::Conflicts;
            }
            let checks = joined(checks);
            Ok(Conversation {
                comments: general_comments(posted, &joined(timeline)?, &insiders),
                threads: to_threads(&groups, pull, &head, &files, &insiders).into_iter().map(Arc::new).collect(),
                problem: checks.as_ref().err().map(|failure| failure.error.to_string()),
                checks: checks.unwrap_or_default(),
                head,
                author,
                details,
                ..Conversation::default()
            })
        })
    }

    pub(super) fn read_state(&self, pull: &PullRef, reviewed_head: &str) -> Result<PullState, Failure> {
        std::thread::scope(|scope| {
            let files = scope.spawn(|| self.files(pull));
            let insiders = scope.spawn(|| self.insiders(&pull.repo));
            let checks = scope.spawn(|| self.checks(&pull.repo, reviewed_head));
            let reviews = self.all_reviews(pull)?;
            let groups = self.comment_groups(pull, &reviews)?;
            let files = joined(files)?;
            let insiders = joined(insiders)?;
            let checks = joined(checks);
            // Last, so that a push during the other requests is noticed.
            let pull_request = PullRequest::from(self.pull(pull)?);
            Ok(PullState {
                threads: to_threads(&groups, pull, &pull_request.head, &files, &insiders),
                reviews: reviews.iter().filter_map(|review| review.to_posted(&insiders)).collect(),
                refused_events: Vec::new(),
                pull_request,
                files,
                checks,
            })
        })
    }

    /// The text of a review is that of its entry on the page.
    fn comment_route(&self, pull: &PullRef, post: PostId) -> Result<String, Failure> {
        let id = match post {
            PostId::InThread(id) | PostId::General(id) => id,
            PostId::Review(review) => {
                let is_it = |entry: &TimelineEntry| entry.kind == "review" && entry.review_id == review;
                let cause = "that review has been deleted";
                let gone = || Failure::new(FailureKind::NotFound, cause, "Open the pull request again.");
                self.timeline(pull)?.into_iter().rfind(is_it).ok_or_else(gone)?.content.id.into()
            }
        };
        Ok(repo_route(&pull.repo, &format!("/issues/comments/{id}")))
    }

    pub(super) fn edit(&self, pull: &PullRef, post: PostId, body: &str) -> Result<(), Failure> {
        let route = self.comment_route(pull, post)?;
        let answer: Value = self.rest.send(Method::PATCH, &pull.to_string(), &route, &json!({ "body": body }))?;
        // A server that cannot edit this kind of comment answers with success and no content.
        if answer.is_null() {
            return Err(self.unsupported("edit such a comment"));
        }
        Ok(())
    }

    pub(super) fn delete(&self, pull: &PullRef, post: PostId) -> Result<(), Failure> {
        let subject = pull.to_string();
        let route = self.comment_route(pull, post)?;
        self.rest.send::<IgnoredAny>(Method::DELETE, &subject, &route, &Value::Null)?;
        // The answer is the same if the server cannot delete this kind of comment.
        if self.rest.get::<IgnoredAny>(&subject, &route).is_ok() {
            return Err(self.unsupported("delete such a comment"));
        }
        Ok(())
    }
}

/// Oldest first.
fn general_comments(reviews: Vec<PostedReview>, timeline: &[TimelineEntry], insiders: &[String]) -> Vec<PostedComment> {
    let of_kind = |kind: &'static str| timeline.iter().filter(move |entry| entry.kind == kind);
    let mut comments: Vec<PostedComment> =
        of_kind("comment").map(|entry| entry.content.to_comment(PostId::General, insiders)).collect();
    // An edit changes a review's entry on the page, and not the review as it is listed.
    let texts: HashMap<_, _> = of_kind("review").map(|entry| (Some(entry.review_id), &entry.content.body)).collect();
    for mut review in reviews {
        if let Some(text) = texts.get(&review.id) {
            review.body.clone_from(text);
        }
        comments.extend(review.as_comment());
    }
    comments.sort_by(|one, other| one.at.cmp(&other.at));
    comments
}
