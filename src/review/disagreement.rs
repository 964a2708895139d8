//! Findings on which reviewers differ enough that the person should rule.

use std::sync::Arc;

use super::anchor_index::AnchorIndex;
use super::{Decision, Group, Kind, Node, NodeId, Stance};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Disagreement {
    /// Two reviewers weigh the same lines very differently. The more severe finding comes first.
    Clash([NodeId; 2]),
    /// A peer has challenged the finding.
    Challenge(NodeId),
}

impl Disagreement {
    pub fn nodes(&self) -> &[NodeId] {
        match self {
            Self::Clash(pair) => pair,
            Self::Challenge(node) => std::slice::from_ref(node),
        }
    }
}

/// The disagreements that still wait for the person, given groups in order of rank.
pub fn find(groups: &[Arc<Group>]) -> Vec<Disagreement> {
    let is_ruled = |group: &Group| group.members.iter().any(|node| node.decision() == Some(Decision::Confirm));
    let mut unruled: Vec<(&Group, &Node)> = Vec::new();
    for group in groups.iter().filter(|group| group.status.is_live() && !is_ruled(group)) {
        let open = group.members.iter().filter(|node| node.closing().is_none());
        unruled.extend(open.map(|node| (group.as_ref(), node.as_ref())));
    }
    let places = AnchorIndex::new(unruled.iter().map(|(_, node)| *node));
    // The opponent of each finding so far, so that a pair is listed once.
    let mut opponents: Vec<Option<usize>> = Vec::new();
    let mut found = Vec::new();
    for (index, (group, node)) in unruled.iter().copied().enumerate() {
        // One opponent each is enough to bring every contested finding up, and keeps the list linear.
        let overlapping = node.finding.anchor().into_iter().flat_map(|anchor| places.near(anchor, 0));
        let is_opponent =
            |(other_group, other): (&Group, &Node)| clashes(node, other) && !are_separate_points(group, other_group);
        let opponent = overlapping.filter(|other| is_opponent(unruled[*other])).min();
        opponents.push(opponent);
        if let Some(other) = opponent
            && opponents.get(other) != Some(&Some(index))
        {
            let mut pair = [node, unruled[other].1];
            pair.sort_by_key(|side| (side.finding.priority, side.finding.kind));
            found.push(Disagreement::Clash(pair.map(|side| side.id.clone())));
        }
        // A minor finding that a peer has refuted is folded away, and must not come back as a banner.
        let is_settled = group.refuted && group.demoted && !node.finding.priority.is_severe();
        if !is_settled && node.peer_opinions(Stance::Challenge).next().is_some() {
            found.push(Disagreement::Challenge(node.id.clone()));
        }
    }
    found
}

/// Two findings that peers have checked and kept apart are two points about one line, and nobody has to choose. Nor
/// does a seat's passing remark contest a finding that a peer has answered.
fn are_separate_points(one: &Group, other: &Group) -> bool {
    let is_verified = |group: &Group| group.lead().peer_opinions(Stance::Confirm).next().is_some();
    let is_settled = |group: &Group| is_verified(group) || group.is_a_remark() || (group.refuted && group.demoted);
    one.lead().id != other.lead().id && is_settled(one) && is_settled(other)
}

pub(super) fn clashes(one: &Node, other: &Node) -> bool {
    let first = &one.finding;
    let second = &other.finding;
    let differ = (first.priority as u8).abs_diff(second.priority as u8) >= 2
        || matches!((first.kind, second.kind), (Kind::Bug, Kind::Suggestion) | (Kind::Suggestion, Kind::Bug));
    differ
        && one.reviewer != other.reviewer
        && first.anchor().zip(second.anchor()).is_some_and(|(one, other)| one.distance(&other) == Some(0))
}
