//! Which dismissals to remember or forget after a space changes.

use crate::review::{self, Dismissal, NodeId, Review, Status};

/// The dismissals that the person's step adds, or takes back. Accepting a break of the API says nothing about findings.
pub fn dismissal_updates(before: &Review, after: &Review) -> Vec<(NodeId, Option<Dismissal>)> {
    let is_worth_remembering =
        |id| after.group_of(id).is_some_and(|group| group.lead().id == *id && !group.is_acceptable());
    let to_update = |change: review::StatusChange| match (change.from, change.to) {
        (_, Status::Dismissed) => {
            Some((change.node.id.clone(), Some(Dismissal::of(change.node, &after.space.meta.repository))))
        }
        (Some(Status::Dismissed), _) => Some((change.node.id.clone(), None)),
        _ => None,
    };
    after
        .status_changes_since(before)
        .filter(|change| change.to != Status::Dismissed || is_worth_remembering(&change.node.id))
        .filter_map(to_update)
        .collect()
}
