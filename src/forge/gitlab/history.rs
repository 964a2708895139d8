//! The reviews of a merge request, put together from its notes, its approvals and the user's drafts.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;

use super::client::{Client, both, project_route};
use super::notes::Comment;
use super::summary::Summary;
use super::wire::{Approvals, Discussion, Note};
use super::{staging, wire};
use crate::forge::failure::Failure;
use crate::forge::types::{PostedReview, ReviewState};
use crate::git::PullRef;
use crate::review::{Event, ReviewId};

/// A guest may comment, but has not been trusted with the code.
const REPORTER: u32 = 20;
const MAX_USERS_IN_A_REQUEST: usize = 100;

#[derive(Deserialize)]
struct Member {
    username: String,
    access_level: u32,
}

/// The event that one of GitLab's own notes records. These are in English whatever the user's language.
pub fn recorded_event(system_note: &str) -> Option<Event> {
    match system_note {
        "approved this merge request" => Some(Event::Approve),
        "requested changes" => Some(Event::RequestChanges),
        "left review comments" => Some(Event::Comment),
        _ => None,
    }
}

/// All that is public on a merge request.
pub struct History {
    pub discussions: Vec<Discussion>,
    pub approvals: Approvals,
    /// Empty until [`Client::insiders`] has been asked.
    pub insiders: HashSet<String>,
    url: String,
}

impl Client {
    pub fn pull_url(&self, pull: &PullRef) -> String {
        format!("{}/{}/-/merge_requests/{}", self.rest.access().web_url, pull.repo.path, pull.number)
    }

    pub fn history(&self, pull: &PullRef) -> Result<History, Failure> {
        let (approvals, discussions) = both(|| self.approvals(pull), || self.discussions(pull))?;
        Ok(History { discussions, approvals, insiders: HashSet::new(), url: self.pull_url(pull) })
    }

    /// Those among the notes' authors who are members. If GitLab will not say, nobody is trusted.
    pub fn insiders(&self, pull: &PullRef, discussions: &[Discussion]) -> HashSet<String> {
        let authors =
            discussions.iter().flat_map(|discussion| &discussion.notes).filter_map(|note| note.author.as_ref());
        let mut ids: Vec<String> = authors.map(|author| format!("user_ids[]={}", author.id)).collect();
        ids.sort();
        ids.dedup();
        let mut insiders = HashSet::new();
        for some in ids.chunks(MAX_USERS_IN_A_REQUEST) {
            let route = format!("{}/members/all?{}", project_route(&pull.repo), some.join("&"));
            let members: Vec<Member> = self.rest.all_pages("the members", &route).unwrap_or_default();
            insiders.extend(members.into_iter().filter(|member| member.access_level >= REPORTER).map(|it| it.username));
        }
        insiders
    }

    /// Oldest first, and then the user's drafts as a pending review.
    pub fn reviews(&self, pull: &PullRef) -> Result<(Vec<PostedReview>, History), Failure> {
        // Drafts first: one that is published meanwhile then shows twice, and not never.
        let drafts: Vec<wire::Draft> = self.drafts(pull)?;
        let history = self.history(pull)?;
        let mut reviews = history.reviews();
        reviews.extend(staging::pending_review(&drafts, self.login()?, &history.url));
        Ok((reviews, history))
    }
}

impl History {
    fn first_notes(&self) -> impl Iterator<Item = &Note> {
        self.discussions.iter().map(Discussion::first)
    }

    /// Oldest first.
    pub fn summaries_of<'a>(&'a self, login: &'a str) -> impl Iterator<Item = (&'a Note, Summary)> {
        let own = self.first_notes().filter(move |note| note.author() == login);
        own.filter_map(|note| Some((note, summary_in(note)?)))
    }

    /// The id of the last summary by `login`, or 0.
    pub fn last_summary_of(&self, login: &str) -> u64 {
        self.summaries_of(login).last().map_or(0, |(note, _)| note.id)
    }

    /// What `login` has written after the note `previous`, oldest first, and apart from summaries.
    pub fn comments_since(&self, login: &str, previous: u64) -> Vec<(u64, Comment)> {
        let mut comments = Vec::new();
        for discussion in &self.discussions {
            for note in &discussion.notes {
                if note.id > previous && note.author() == login && !note.system && summary_in(note).is_none() {
                    comments.push((note.id, Comment::of_note(note, discussion)));
                }
            }
        }
        comments
    }

    /// For the first note of each thread, the next summary by its author. Quorate posts that last.
    pub fn closing_summaries(&self) -> HashMap<u64, ReviewId> {
        let mut next_by_author = HashMap::new();
        let mut closing = HashMap::new();
        for note in self.discussions.iter().rev().map(Discussion::first) {
            if summary_in(note).is_some() {
                next_by_author.insert(note.author(), ReviewId::from(note.id));
            } else if let Some(next) = next_by_author.get(note.author()) {
                closing.insert(note.id, *next);
            }
        }
        closing
    }

    pub fn review_of(&self, note: &Note, event: Event, summary: Option<Summary>) -> PostedReview {
        PostedReview {
            id: summary.is_some().then(|| note.id.into()),
            state: ReviewState::Submitted(event),
            head: summary.as_ref().map(|summary| summary.head.clone()),
            url: format!("{}#note_{}", self.url, note.id),
            author: note.author().to_owned(),
            is_insider: self.insiders.contains(note.author()),
            submitted_at: note.created_at.clone(),
            body: summary.map(|summary| summary.body).unwrap_or_default(),
        }
    }

    /// Oldest first. One that was given in the browser has no id and no body.
    pub fn reviews(&self) -> Vec<PostedReview> {
        let recorded = |note: &Note| if note.system { recorded_event(&note.body) } else { None };
        let on_record: HashSet<(&str, Event)> =
            self.first_notes().filter_map(|note| Some((note.author(), recorded(note)?))).collect();
        let mut reviews: Vec<PostedReview> = Vec::new();
        for note in self.first_notes() {
            if let Some(event) = recorded(note) {
                reviews.push(self.review_of(note, event, None));
            } else if let Some(summary) = summary_in(note) {
                // Anybody can write a marker, so an event counts only if GitLab has recorded it too.
                let is_recorded = on_record.contains(&(note.author(), summary.event));
                let event = if is_recorded { summary.event } else { Event::Comment };
                if let Some(last) = reviews.iter().rposition(|review| review.author == note.author())
                    && reviews[last].id.is_none()
                    && reviews[last].event() == Some(event)
                {
                    reviews.remove(last);
                }
                reviews.push(self.review_of(note, event, Some(summary)));
            }
        }
        // It has been revoked, or reset by a push.
        for review in &mut reviews {
            if review.event() == Some(Event::Approve) && !self.approvals.has(&review.author) {
                review.state = ReviewState::Dismissed;
            }
        }
        reviews
    }
}

pub fn summary_in(note: &Note) -> Option<Summary> {
    if note.system || note.position.is_some() { None } else { Summary::read(&note.body) }
}
