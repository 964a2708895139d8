//! Findings on which reviewers differ enough that the person should rule.

use std::collections::BTreeSet;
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
    let unruled: Vec<&Node> = (groups.iter().filter(|group| group.status.is_live() && !is_ruled(group)))
        .flat_map(|group| group.members.iter().map(AsRef::as_ref))
        .filter(|node: &&Node| node.closing().is_none())
        .collect();
    let places = AnchorIndex::new(unruled.iter().copied());
    let mut seen = BTreeSet::new();
    let mut found = Vec::new();
    for node in unruled.iter().copied() {
        // One opponent each is enough to bring every contested finding up, and keeps the list linear.
        let overlapping = node.finding.anchor().into_iter().flat_map(|anchor| places.near(anchor, 0));
        let opponent = overlapping.filter(|other| clashes(node, unruled[*other])).min();
        let clash = opponent.map(|other| {
            let mut pair = [node, unruled[other]];
            pair.sort_by_key(|side| (side.finding.priority, side.finding.kind));
            Disagreement::Clash(pair.map(|side| side.id.clone()))
        });
        let challenge = node.peer_opinions(Stance::Challenge).next().map(|_| Disagreement::Challenge(node.id.clone()));
        found.extend(clash.into_iter().chain(challenge).filter(|disagreement| seen.insert(disagreement.clone())));
    }
    found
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
