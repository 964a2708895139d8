//! Makes a pending review public, in steps of which each can be interrupted and none is done twice.
//!
//! The comments go first, then the approval, so that it cannot set off a merge before their threads are there. The
//! summary goes last, and until it has, there is no review: publishing again finds the comments that are public
//! already, and sends the rest. It is a plain note, because a published draft is a thread that blocks the merge.

use std::collections::HashSet;

use reqwest::Method;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::client::Client;
use super::history::History;
use super::notes::{self, Comment};
use super::quick_actions::command_in;
use super::staging::{comments_among, draft_route, lock_among, no_longer_pending, pending_id};
use super::summary::Summary;
use super::wire::{Draft, Note};
use crate::forge::failure::{Failure, FailureKind};
use crate::forge::types::{PostedReview, ReviewRequest};
use crate::git::PullRef;
use crate::review::{Event, ReviewId};

const REQUEST_CHANGES: &str = "mutation($path: ID!, $iid: String!) {
  mergeRequestRequestChanges(input: { projectPath: $path, iid: $iid }) { errors }
}";
const PUBLISH_AS_COMMENT: &str = "Any comments on lines are public. Publish the review as a comment: none is doubled.";

struct Submission<'a> {
    client: &'a Client,
    pull: &'a PullRef,
    request: &'a ReviewRequest,
    login: &'a str,
    /// The user's last summary when this review was begun. What they have written since can be a part of this one.
    previous: u64,
}

impl Client {
    pub fn submit_review(
        &self,
        pull: &PullRef,
        id: ReviewId,
        request: &ReviewRequest,
    ) -> Result<PostedReview, Failure> {
        let login = self.login()?;
        let drafts = self.drafts(pull)?;
        if pending_id(&drafts) != Some(id) {
            return Err(no_longer_pending(pull));
        }
        let history = self.history(pull)?;
        let lock = lock_among(&drafts);
        let previous = lock.as_ref().map_or_else(|| history.last_summary_of(login), |(_, summary)| summary.previous);
        let submission = Submission { client: self, pull, request, login, previous };
        submission.check_is_first(&history)?;
        refuse_commands(&drafts, pull)?;
        // Only one caller can delete it, so only one goes on from here.
        if let Some((lock, _)) = lock {
            self.delete(pull, &draft_route(lock))?;
        }
        let history = submission.publish_comments(&drafts, history)?;
        submission.check_is_first(&history)?;
        submission.give_event(&history)?;
        submission.post_summary(&history)
    }
}

/// GitLab would execute a command in a draft from the browser, and the dialog has shown it as mere text.
fn refuse_commands(drafts: &[Draft], pull: &PullRef) -> Result<(), Failure> {
    match drafts.iter().find_map(|draft| command_in(&draft.note)) {
        Some(command) => Err(Failure::new(
            FailureKind::Refused,
            format!("one of your pending comments on {pull} holds the quick action {command}"),
            "Nothing was published. Edit that comment on GitLab, or submit the review there.",
        )),
        None => Ok(()),
    }
}

impl Submission<'_> {
    /// Fails if another machine has finished a review meanwhile.
    fn check_is_first(&self, history: &History) -> Result<(), Failure> {
        if history.last_summary_of(self.login) > self.previous { Err(no_longer_pending(self.pull)) } else { Ok(()) }
    }

    fn is_public(&self, history: &History) -> impl Fn(&Comment) -> bool + use<> {
        let public = history.comments_since(self.login, self.previous);
        move |comment| public.iter().any(|(_, public)| comment.has_become(public))
    }

    /// Ends with each draft and each comment of the request public once, and with no draft left.
    fn publish_comments(&self, drafts: &[Draft], mut history: History) -> Result<History, Failure> {
        let Self { client, pull, .. } = self;
        let staged: Vec<Comment> = comments_among(drafts).map(Comment::of_draft).collect();
        // Without a lock, nothing has yet waited for an earlier attempt at the person's drafts to end.
        if lock_among(drafts).is_none() && staged.iter().any(self.is_public(&history)) {
            client.wait_for_bulk_publish(pull)?;
            history = client.history(pull)?;
        }
        if !self.drop_public_drafts(&history)?.is_empty() {
            self.bulk_publish(&history)?;
            history = client.history(pull)?;
            // After a failure, Quorate's own drafts are sent anew below, and one bad draft no longer stops the rest.
            for draft in self.drop_public_drafts(&history)? {
                if notes::is_quorates(&draft.note) {
                    client.delete_if_there(pull, &draft_route(&draft))?;
                } else {
                    client.send::<IgnoredAny>(Method::PUT, pull, &(draft_route(&draft) + "/publish"), Value::Null)?;
                    history = client.history(pull)?;
                }
            }
        }
        // GitLab drops a draft that it cannot publish, and says nothing.
        let persons = staged.into_iter().filter(|comment| !notes::is_quorates(&comment.text));
        let mut missing: Vec<Comment> = Comment::all_of(self.request).into_iter().chain(persons).collect();
        let is_public = self.is_public(&history);
        missing.retain(|comment| !is_public(comment));
        if !missing.is_empty() {
            self.check_is_first(&history)?;
            self.post_comments(&missing)?;
            history = client.history(pull)?;
        }
        self.delete_copies(&history)?;
        Ok(history)
    }

    /// Deletes the drafts that must not be published, and gives the others.
    fn drop_public_drafts(&self, history: &History) -> Result<Vec<Draft>, Failure> {
        let is_public = self.is_public(history);
        let mut kept = Vec::new();
        for draft in self.client.drafts(self.pull)? {
            // A summary can only be that of another machine, which has come too late.
            if Summary::read(&draft.note).is_some() || is_public(&Comment::of_draft(&draft)) {
                self.client.delete_if_there(self.pull, &draft_route(&draft))?;
            } else {
                kept.push(draft);
            }
        }
        Ok(kept)
    }

    /// One notification for all comments. It is never asked for twice: that would repeat whatever it had published.
    fn bulk_publish(&self, history: &History) -> Result<(), Failure> {
        // GitLab before 19.2 ignores the state.
        let is_only_a_comment = self.request.event == Event::Comment && self.standing(history).is_none();
        let body = if is_only_a_comment { json!({ "reviewer_state": "reviewed" }) } else { json!({}) };
        match self.client.send::<IgnoredAny>(Method::POST, self.pull, "/draft_notes/bulk_publish", body) {
            Ok(_) => Ok(()),
            // GitLab itself has answered, so it has stopped.
            Err(error) if error.status == Some(500) => Ok(()),
            Err(error) if error.failure.kind == FailureKind::Unknown => {
                self.client.wait_for_bulk_publish(self.pull).map(drop)
            }
            Err(error) => Err(error.failure),
        }
    }

    fn post_comments(&self, comments: &[Comment]) -> Result<(), Failure> {
        let version = self.client.reviewed_version(self.pull, &self.request.commit_id)?;
        let post = |body| self.client.send::<IgnoredAny>(Method::POST, self.pull, "/discussions", body);
        for comment in comments {
            let is_of_this_head = comment.spot.as_ref().is_some_and(|spot| spot.head == self.request.commit_id);
            if is_of_this_head && let Some(position) = version.as_ref().and_then(|version| version.position(comment)) {
                match post(json!({ "body": comment.to_note(), "position": position })) {
                    Ok(_) => continue,
                    Err(error) if error.status == Some(400) => {}
                    // A bad position can also be an internal error, and so can a failure after the note was made.
                    Err(error) if error.status == Some(500) => {
                        if self.is_public(&self.client.history(self.pull)?)(comment) {
                            continue;
                        }
                    }
                    Err(error) => return Err(error.failure),
                }
            }
            post(json!({ "body": comment.displaced().to_note() }))?;
        }
        Ok(())
    }

    /// A second machine, or a request that arrived late, can have posted a comment again. An answered one stays.
    fn delete_copies(&self, history: &History) -> Result<(), Failure> {
        let answered = history.discussions.iter().filter(|thread| thread.notes.iter().skip(1).any(|note| !note.system));
        let answered: HashSet<u64> = answered.map(|thread| thread.first().id).collect();
        let comments = history.comments_since(self.login, self.previous);
        for (index, (id, comment)) in comments.iter().enumerate() {
            let is_copy = comments[..index].iter().any(|(_, earlier)| earlier == comment);
            if is_copy && notes::is_quorates(&comment.text) && !answered.contains(id) {
                self.client.delete_if_there(self.pull, &format!("/notes/{id}"))?;
            }
        }
        Ok(())
    }

    /// The user's last approval or request for changes, if it still counts.
    fn standing(&self, history: &History) -> Option<PostedReview> {
        let mut own = history.reviews().into_iter().filter(|review| review.author == self.login);
        own.rfind(|review| review.event() != Some(Event::Comment)).filter(|review| review.event().is_some())
    }

    fn give_event(&self, history: &History) -> Result<(), Failure> {
        let is_requested_already =
            |review: PostedReview| review.id.is_none() && review.event() == Some(Event::RequestChanges);
        match self.request.event {
            Event::Comment => Ok(()),
            Event::Approve => self.approve(history),
            Event::RequestChanges if self.standing(history).is_some_and(is_requested_already) => Ok(()),
            Event::RequestChanges => self.request_changes(),
        }
    }

    fn approve(&self, history: &History) -> Result<(), Failure> {
        // GitLab refuses a second approval, and the first may outlast a push.
        if history.approvals.has(self.login) {
            return Ok(());
        }
        let body = json!({ "sha": self.request.commit_id });
        let Err(error) = self.client.send::<IgnoredAny>(Method::POST, self.pull, "/approve", body) else {
            return Ok(());
        };
        let is_in_doubt = error.failure.kind == FailureKind::Unknown || error.status == Some(401);
        if is_in_doubt && self.client.approvals(self.pull)?.has(self.login) {
            return Ok(());
        }
        let cause = match error.status {
            Some(409) => format!("{} was pushed to just now, so it was not approved", self.pull),
            // Every refusal is a 401, and the token has just worked.
            Some(401) => format!("GitLab does not let you approve {}, or wants your password for it", self.pull),
            _ => return Err(error.failure),
        };
        Err(Failure::new(FailureKind::Refused, cause, PUBLISH_AS_COMMENT))
    }

    fn request_changes(&self) -> Result<(), Failure> {
        let subject = format!("the request for changes to {}", self.pull);
        let variables = json!({ "path": self.pull.repo.path, "iid": self.pull.number.to_string() });
        let pointer = "/mergeRequestRequestChanges/errors";
        let cause = match self.client.graphql::<Vec<String>>(&subject, REQUEST_CHANGES, &variables, pointer) {
            Ok(errors) if errors.is_empty() => return Ok(()),
            Ok(errors) => format!("GitLab refused {subject}: {}", errors.join("; ")),
            Err(failure) if failure.kind == FailureKind::Refused => failure.error.cause,
            Err(failure) => return Err(failure),
        };
        Err(Failure::new(FailureKind::Refused, cause, PUBLISH_AS_COMMENT))
    }

    fn post_summary(&self, history: &History) -> Result<PostedReview, Failure> {
        let Self { client, pull, request, .. } = self;
        let summary = Summary {
            head: request.commit_id.clone(),
            event: request.event,
            previous: self.previous,
            body: request.body.clone(),
        };
        let note: Note = client.send(Method::POST, pull, "/notes", json!({ "body": summary.to_note() }))?;
        // Of two machines that have come this far together, the later takes its summary back.
        if let Ok(now) = client.history(pull) {
            let mut ids = now.summaries_of(self.login).map(|(other, _)| other.id);
            if ids.any(|other| self.previous < other && other < note.id) {
                client.delete_if_there(pull, &format!("/notes/{}", note.id))?;
                return Err(no_longer_pending(pull));
            }
        }
        Ok(history.review_of(&note, request.event, Some(summary)))
    }
}
