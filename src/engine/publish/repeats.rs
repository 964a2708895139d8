//! What the pull request already has, whoever sent it and from whichever machine.

use std::collections::{HashMap, HashSet};

use super::body::{marker_comment, markers};
use crate::engine::Identity;
use crate::github::{self, PostedReview, ReviewComment};
use crate::review::{self, Anchor, Event, Group, Node, NodeId, Remark, Review};

#[derive(Debug, Clone, Default)]
pub struct Precedent {
    /// The markers of findings that Quorate has posted.
    posted: HashSet<String>,
    /// The findings that repeat somebody's comment, with that somebody.
    pub said_by: HashMap<NodeId, String>,
    /// The event and the commit of each review that Quorate has sent under this name. A dismissed one has no event.
    pub reviews: Vec<(Option<Event>, String)>,
}

impl Precedent {
    pub fn of(
        review: &Review,
        identity: &Identity,
        author: &str,
        reviews: &[PostedReview],
        comments: &[ReviewComment],
    ) -> Self {
        // Neither the author nor a passer-by can keep a finding from being posted by posting it first.
        let counts = |remark: &Remark| {
            identity.is(&remark.author) || (remark.is_insider && !remark.author.eq_ignore_ascii_case(author))
        };
        let (threads, summaries) = (github::threads(comments), github::review_remarks(reviews).collect::<Vec<_>>());
        let remarks =
            summaries.iter().chain(threads.iter().map(|thread| &thread.remarks[0])).filter(|remark| counts(remark));
        let posted = remarks.flat_map(|remark| markers("finding", &remark.body)).map(str::to_owned).collect();

        // Our own comments have been told apart from the remaining findings already, and by better means.
        let space = &review.space;
        let others =
            threads.iter().filter(|thread| !space.meta.has_sent(thread.review) && space.meta.newer_head.is_none());
        let placed = others.filter_map(|thread| Some((thread.anchor()?, &thread.remarks[0])));
        let placed: Vec<(Anchor, &Remark)> = placed.filter(|(_, remark)| counts(remark)).collect();
        let open: Vec<&Node> = review.groups.iter().filter(|group| group.status.is_live()).map(Group::lead).collect();
        let said_by =
            review::already_said(&open, &placed).into_iter().map(|(id, author)| (id, author.to_owned())).collect();

        let is_ours = |posted: &&PostedReview| {
            let body = posted.said.body.as_deref().unwrap_or_default();
            let is_marked = markers("review", body)
                .last()
                .is_some_and(|marker| posted.said.ends_with(&marker_comment("review", marker)));
            let login = posted.said.login();
            is_marked
                && identity
                    .poster
                    .as_ref()
                    .map_or(login.ends_with("[bot]"), |poster| poster.eq_ignore_ascii_case(login))
        };
        let reviews = reviews
            .iter()
            .filter(is_ours)
            .map(|posted| (posted.event(), posted.commit_id.clone().unwrap_or_default()))
            .collect();
        Self { posted, said_by, reviews }
    }

    pub fn has_posted(&self, group: &Group) -> bool {
        let as_grave = group.members.iter().filter(|node| node.finding.priority == group.lead().finding.priority);
        as_grave.into_iter().any(|node| self.posted.contains(&super::body::posted_name(node)))
    }
}
