//! Decides which seat takes a second look at which finding.

use std::collections::BTreeMap;

use super::hits::is_measured_later;
use crate::panel::PeerTask;
use crate::review::{Group, Review, Reviewer, Seat};

/// A check that fires hundreds of times would otherwise spend the budget on one point.
const MOST_MINOR_CHECKS: usize = 10;

pub type PeerWork<'a> = BTreeMap<(Seat, PeerTask), Vec<&'a Group>>;

/// Each finding that needs a second look goes to one seat: a neutral one where there is one, then the least busy.
pub fn assign_peers<'a>(review: &'a Review, peers: &[Seat]) -> PeerWork<'a> {
    let (mut work, mut minor_checks) = (PeerWork::new(), 0);
    for group in review.groups.iter().filter(|group| group.status.is_live() && !group.lead().is_comment()) {
        let disputed = review.disagreements_about(group).flat_map(|disagreement| disagreement.nodes());
        let parties: Vec<&Reviewer> = disputed.filter_map(|id| Some(&review.node(id)?.reviewer)).collect();
        let was_examined = review.space.meta.examined.contains(&group.lead().id);
        let task = task(review, group, !parties.is_empty()).filter(|_| !was_examined);
        if (task.is_some() || was_examined)
            && group.lead().reviewer == Reviewer::Checks
            && !group.lead().finding.priority.is_grave()
        {
            minor_checks += 1;
            if minor_checks > MOST_MINOR_CHECKS {
                continue;
            }
        }
        let Some(task) = task else { continue };
        let is_party = |seat: Seat| parties.iter().any(|party| !party.is_peer_of(&seat.into()));
        // A re-check promotes nothing, so a finding's own author may make it.
        let eligible = peers
            .iter()
            .copied()
            .filter(|seat| task == PeerTask::Recheck || group.lead().reviewer.is_peer_of(&(*seat).into()));
        if let Some(seat) = eligible.min_by_key(|seat| (is_party(*seat), work.get(&(*seat, task)).map_or(0, Vec::len)))
        {
            work.entry((seat, task)).or_default().push(group);
        }
    }
    work
}

fn task(review: &Review, group: &Group, is_disputed: bool) -> Option<PeerTask> {
    // One that was filed again in this round, or that a check still finds, is evidently not fixed.
    let mut standing = group.members.iter().filter(|node| node.fixed_by.is_none()).peekable();
    if standing.clone().any(|node| node.rule.as_deref().is_some_and(is_measured_later)) {
        // A seat has no browser to refute it with, but can look again at its own part in it.
        return standing.any(|node| node.rule.is_none() && node.awaits_recheck).then_some(PeerTask::Recheck);
    } else if standing.peek().is_some() && standing.all(|node| node.awaits_recheck) {
        return Some(PeerTask::Recheck);
    }
    let is_settled =
        group.members.iter().any(|node| !node.opinions.is_empty() || node.ruling.is_some() || node.fixed_by.is_some());
    let needs_a_peer = is_disputed || group.confirmed_by().is_empty();
    (review.space.meta.level.has_peer_pass() && needs_a_peer && !is_settled).then_some(PeerTask::Refute)
}
