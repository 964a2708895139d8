//! What the pull request already has, whoever sent it and from whichever machine.

use std::collections::{HashMap, HashSet};

use super::marker::{ReviewMarker, markers, names_of, posted_name, seal_of, split_review, stated_verdict};
use crate::forge::{Identity, PostedReview};
use crate::review::{
    self, Anchor, CommitId, Event, Node, NodeId, Outcome, PostedComment, Publication, Review, ReviewId, ReviewItem,
    Thread,
};

/// A review that Quorate has sent under this name.
#[derive(Debug, Clone)]
pub struct EarlierReview {
    pub id: Option<ReviewId>,
    /// `None` if it has been dismissed.
    pub event: Option<Event>,
    pub head: CommitId,
    /// The verdict at the time, whether or not its body says so.
    pub verdict: Option<Outcome>,
}

impl From<&Publication> for EarlierReview {
    fn from(sent: &Publication) -> Self {
        let verdict = ReviewMarker::parse(&sent.marker).map(|marker| marker.verdict);
        Self { id: sent.id, event: Some(sent.event), head: sent.head.clone(), verdict }
    }
}

/// The name in a review's marker, if Quorate posted that review as `identity`.
pub fn marker_of<'a>(review: &'a PostedReview, identity: &Identity) -> Option<&'a str> {
    if !identity.posts_as(&review.author) {
        return None;
    }
    split_review(&review.body).map(|(_, name)| name)
}

#[derive(Debug, Clone, Default)]
pub struct AlreadyPosted {
    /// The names of the findings and comments that Quorate has posted.
    posted: HashSet<String>,
    /// The names in all of Quorate's reviews under this name, from here or elsewhere.
    pub named: HashSet<String>,
    /// Of the sealed comments that went out from elsewhere, or with a review that was submitted in the browser.
    pub seals: HashSet<String>,
    /// The findings that repeat somebody's comment, with that somebody.
    pub said_by: HashMap<NodeId, String>,
    /// Oldest first.
    pub reviews: Vec<EarlierReview>,
    /// The last verdict that one of those reviews gave in its body.
    pub stated_verdict: Option<Outcome>,
}

impl AlreadyPosted {
    pub fn of(
        review: &Review,
        identity: &Identity,
        author: &str,
        reviews: &[PostedReview],
        mut threads: Vec<Thread>,
    ) -> Self {
        // Neither the author nor an outsider can keep a finding from being posted by posting it first.
        let is_trusted = |comment: &PostedComment| {
            identity.is(&comment.author) || (comment.is_insider && !comment.author.eq_ignore_ascii_case(author))
        };
        let submitted: Vec<&PostedReview> = reviews.iter().filter(|review| !review.is_pending()).collect();
        let submitted_ids: HashSet<ReviewId> = submitted.iter().filter_map(|review| review.id).collect();
        // The comments of a pending review have not been said yet.
        threads.retain(|thread| {
            !identity.posts_as(&thread.comments[0].author) || thread.review.is_none_or(|id| submitted_ids.contains(&id))
        });
        let summaries: Vec<PostedComment> = reviews.iter().filter_map(PostedReview::as_comment).collect();
        let comments = summaries
            .iter()
            .chain(threads.iter().map(|thread| &thread.comments[0]))
            .filter(|comment| is_trusted(comment));
        let posted = comments.flat_map(|comment| markers("finding", &comment.body)).map(str::to_owned).collect();

        // Our own comments have been told apart from the remaining findings already, and by better means.
        let space = &review.space;
        let others = threads
            .iter()
            .filter(|thread| !space.meta.has_sent(thread.review) && space.meta.round.newer_head.is_none());
        let placed = others.filter_map(|thread| Some((thread.anchor()?, &thread.comments[0])));
        let placed: Vec<(Anchor, &PostedComment)> = placed.filter(|(_, comment)| is_trusted(comment)).collect();
        let open: Vec<&Node> =
            review.groups.iter().filter(|group| group.status.is_live()).map(|group| group.lead()).collect();
        let said_by =
            review::already_said(&open, &placed).into_iter().map(|(id, author)| (id, author.to_owned())).collect();

        let mut already_posted = Self { posted, said_by, ..Self::default() };
        for thread in threads.iter().filter(|thread| !space.meta.has_sent(thread.review)) {
            if identity.posts_as(&thread.comments[0].author) {
                already_posted.seals.extend(seal_of(&thread.comments[0].body).map(str::to_owned));
            }
        }
        // The forge may not list the very latest yet.
        for sent in space.meta.publications.iter().filter(|sent| sent.url.is_some()) {
            already_posted.named.extend(ReviewMarker::parse(&sent.marker).into_iter().flat_map(|marker| marker.names));
        }
        for sent in submitted {
            let Some(name) = marker_of(sent, identity) else { continue };
            let marker = ReviewMarker::parse(name);
            already_posted.named.extend(marker.iter().flat_map(|marker| marker.names.clone()));
            let stated = stated_verdict(&sent.body);
            already_posted.stated_verdict = stated.or(already_posted.stated_verdict);
            already_posted.reviews.push(EarlierReview {
                id: sent.id,
                event: sent.event(),
                head: sent.head.clone().unwrap_or_default(),
                verdict: marker.as_ref().map(|marker| marker.verdict).or(stated),
            });
            // The store knows what went from here, and the person may well say the same thing twice.
            if let Some(marker) = marker
                && !space.meta.has_sent(sent.id)
            {
                already_posted.posted.extend(marker.names);
            }
        }
        already_posted
    }

    pub fn has_posted(&self, item: &ReviewItem, head: &str) -> bool {
        let Some(group) = item.group() else {
            return names_of(item, head).iter().any(|name| self.posted.contains(name));
        };
        let as_severe = group.members.iter().filter(|node| node.finding.priority == group.lead().finding.priority);
        as_severe.map(|node| posted_name(node)).any(|name| self.posted.contains(&name))
    }
}
