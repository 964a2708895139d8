//! Replying to a thread, resolving it, and changing what has been published.

use reqwest::Method;
use serde::de::IgnoredAny;
use serde_json::json;

use super::client::{Client, route};
use super::history::summary_in;
use super::notes;
use super::quick_actions::unescape;
use super::summary::Summary;
use super::wire::{Discussion, Note};
use crate::forge::failure::{Failure, FailureKind};
use crate::forge::types::PostedReply;
use crate::git::PullRef;
use crate::review::{CommentId, PostId, ThreadId, ThreadKey};

/// A thread's key is its route.
pub fn thread_key(pull: &PullRef, discussion: &Discussion) -> ThreadKey {
    route(pull, &discussion_route(discussion)).into()
}

fn discussion_route(discussion: &Discussion) -> String {
    format!("/discussions/{}", discussion.id)
}

fn note_route(id: PostId) -> String {
    match id {
        PostId::InThread(id) | PostId::General(id) => format!("/notes/{id}"),
        PostId::Review(id) => format!("/notes/{id}"),
    }
}

impl Client {
    fn discussion(&self, pull: &PullRef, thread: ThreadId) -> Result<Discussion, Failure> {
        let found = self.discussions(pull)?.into_iter().find(|discussion| thread == discussion.first().id.into());
        found.ok_or_else(|| {
            Failure::new(FailureKind::NotFound, format!("that thread of {pull} is gone"), "Open the review again.")
        })
    }

    pub fn replies(&self, pull: &PullRef, thread: ThreadId) -> Result<Vec<PostedReply>, Failure> {
        let later = self.discussion(pull, thread)?.notes.into_iter().skip(1).filter(|note| !note.system);
        let reply = |note: Note| PostedReply {
            id: note.id.into(),
            author: note.author().to_owned(),
            body: unescape(&note.body),
        };
        Ok(later.map(reply).collect())
    }

    pub fn reply(&self, pull: &PullRef, thread: ThreadId, body: &str) -> Result<CommentId, Failure> {
        let route = discussion_route(&self.discussion(pull, thread)?) + "/notes";
        let note: Note = self.send(Method::POST, pull, &route, json!({ "body": notes::outgoing(body) }))?;
        Ok(note.id.into())
    }

    pub fn set_resolved(&self, key: &ThreadKey, is_resolved: bool) -> Result<(), Failure> {
        let body = json!({ "resolved": is_resolved });
        match self.rest.send::<IgnoredAny>(Method::PUT, "the thread", key.as_str(), &body) {
            Ok(_) => Ok(()),
            Err(error) if error.status == Some(403) => {
                let hint = "Resolving needs the role Developer, unless the merge request is your own.";
                Err(error.explained(FailureKind::Forbidden, hint))
            }
            Err(error) => Err(error.failure),
        }
    }

    /// GitLab executes quick actions in an edit too.
    pub fn edit_post(&self, pull: &PullRef, id: PostId, body: &str) -> Result<(), Failure> {
        let route = note_route(id);
        let text = match summary_in(&self.get(pull, &route)?) {
            Some(summary) => Summary { body: body.to_owned(), ..summary }.to_note(),
            None => notes::outgoing(body),
        };
        self.send::<IgnoredAny>(Method::PUT, pull, &route, json!({ "body": text }))?;
        Ok(())
    }

    pub fn delete_post(&self, pull: &PullRef, id: PostId) -> Result<(), Failure> {
        self.delete(pull, &note_route(id))
    }
}
