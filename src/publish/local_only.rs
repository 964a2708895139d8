//! Triage changes the store and never GitHub. Where GitHub shows the same finding, the person is told so.

use std::collections::HashSet;
use std::sync::Arc;

use super::marker::{ReviewMarker, markers, names_of};
use crate::review::{Node, Reply, Review};

/// Whether GitHub has one of these nodes, or may have after a lost answer, from this machine or another.
pub fn is_any_on_github<'a>(review: &Review, nodes: impl IntoIterator<Item = &'a Node>) -> bool {
    let mut nodes = nodes.into_iter().peekable();
    if nodes.peek().is_none() {
        return false;
    }
    let space = &review.space;
    let sent = space.meta.publications.iter().filter(|sent| sent.url.is_some() || sent.sent_at.is_some());
    let sent_ids: HashSet<_> = sent.flat_map(|sent| &sent.nodes).collect();
    let mut names = HashSet::new();
    let thread_openings = space.conversation.threads.iter().map(|thread| &thread.remarks[0]);
    for remark in space.conversation.remarks.iter().chain(thread_openings) {
        names.extend(markers("finding", &remark.body).map(str::to_owned));
        names.extend(markers("review", &remark.body).filter_map(ReviewMarker::parse).flat_map(|marker| marker.names));
    }
    nodes.any(|node| {
        space.replies.get(&node.id).is_some_and(|reply| reply.sent_at.is_some())
            || sent_ids.contains(&node.id)
            || review.group_of(&node.id).is_some_and(|group| group.published)
            || names_of(node, &space.meta.round.head).iter().any(|name| names.contains(name))
    })
}

/// `what` the person did between `before` and `after`, with a warning if GitHub still shows it as it was.
pub fn describe_step(before: &Review, after: &Review, what: &str) -> String {
    let has_changed = |node: &&Arc<Node>| {
        before.space.nodes.get(&node.id).is_some_and(|earlier| {
            !Arc::ptr_eq(earlier, node) && (earlier.ruling != node.ruling || earlier.wording() != node.wording())
        })
    };
    let is_ruled_on =
        |reply: &&Arc<Reply>| before.space.replies.get(&reply.id).is_some_and(|earlier| earlier.state != reply.state);
    let is_a_reply_posted = after.space.replies.values().filter(is_ruled_on).any(|reply| reply.sent_at.is_some());
    // The warning comes first, since a narrow screen cuts off the end.
    if is_a_reply_posted || is_any_on_github(after, after.space.nodes.values().filter(has_changed).map(Arc::as_ref)) {
        format!("Only here; GitHub is unchanged. {what}")
    } else {
        what.to_owned()
    }
}
