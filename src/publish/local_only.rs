//! Triage changes the store and never the forge. Where that shows the same finding, the person is told so.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::marker::{ReviewMarker, comment_names, markers, posted_name};
use crate::review::{NodeId, Review, ReviewItem, Writable, replaced};

/// Whether the forge has one of these findings, comments or replies, or may have after a lost answer, from this machine or another.
pub fn is_any_published<'a>(review: &Review, ids: impl IntoIterator<Item = &'a NodeId>) -> bool {
    let mut ids = ids.into_iter().peekable();
    if ids.peek().is_none() {
        return false;
    }
    let space = &review.space;
    let sent = space.meta.publications.iter().filter(|sent| sent.url.is_some() || sent.sent_at.is_some());
    let sent_ids: HashSet<_> = sent.flat_map(|sent| &sent.nodes).collect();
    let mut names = HashSet::new();
    let thread_openings = space.conversation.threads.iter().map(|thread| &thread.comments[0]);
    for comment in space.conversation.comments.iter().chain(thread_openings) {
        names.extend(markers("finding", &comment.body).map(str::to_owned));
        names.extend(markers("review", &comment.body).filter_map(ReviewMarker::parse).flat_map(|marker| marker.names));
    }
    let is_recognised = |id: &NodeId| match space.writable(id) {
        Some(Writable::Finding(node)) => names.contains(&posted_name(&node)),
        Some(Writable::Comment(comment)) => {
            comment_names(&comment, &space.meta.round.head).iter().any(|name| names.contains(name))
        }
        Some(Writable::Reply(reply)) => reply.sent_at.is_some(),
        None => false,
    };
    ids.any(|id| sent_ids.contains(id) || review.item(id).is_some_and(ReviewItem::is_published) || is_recognised(id))
}

/// `what` the person did between `before` and `after`, with a warning if the forge still shows it as it was.
pub fn describe_step(before: &Review, after: &Review, what: &str) -> String {
    let then = &before.space;
    let now = &after.space;
    let findings =
        changed(&then.nodes, &now.nodes, |then, now| then.ruling != now.ruling || then.wording() != now.wording());
    let comments =
        changed(&then.comments, &now.comments, |then, now| then.state != now.state || then.wording != now.wording);
    let replies = changed(&then.replies, &now.replies, |then, now| then.state != now.state);
    // The warning comes first, since a narrow screen cuts off the end.
    if is_any_published(after, findings.chain(comments).chain(replies)) {
        format!("Only here; {} is unchanged. {what}", now.meta.forge.title())
    } else {
        what.to_owned()
    }
}

/// The ids that are in both, and whose two versions `differ`.
fn changed<'a, T>(
    before: &'a BTreeMap<NodeId, Arc<T>>,
    after: &'a BTreeMap<NodeId, Arc<T>>,
    differ: fn(&T, &T) -> bool,
) -> impl Iterator<Item = &'a NodeId> {
    replaced(before, after).filter_map(move |(id, now)| differ(before.get(id)?, now).then_some(id))
}
