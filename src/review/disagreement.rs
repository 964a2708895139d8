//! Findings on which reviewers differ enough that the person should rule.

use std::collections::{BTreeMap, BTreeSet};

use super::{Decision, Group, Kind, Node, NodeId, Stance};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Disagreement {
    /// Two reviewers weigh the same lines very differently. The graver finding comes first.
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
pub fn find(groups: &[Group]) -> Vec<Disagreement> {
    let is_ruled = |group: &Group| group.members.iter().any(|node| node.decision() == Some(Decision::Confirm));
    let unruled: Vec<&Node> = (groups.iter().filter(|group| group.status.is_live() && !is_ruled(group)))
        .flat_map(|group| group.members.iter().map(AsRef::as_ref))
        .filter(|node: &&Node| node.closing().is_none() && !node.is_comment())
        .collect();
    let mut by_file: BTreeMap<&str, Vec<&Node>> = BTreeMap::new();
    for node in &unruled {
        if let Some(anchor) = node.finding.anchor() {
            by_file.entry(anchor.path).or_default().push(node);
        }
    }
    let mut seen = BTreeSet::new();
    let mut found = Vec::new();
    for node in unruled {
        // One opponent each is enough to bring every contested finding up, and keeps the list linear.
        let neighbours = node.finding.path.as_deref().and_then(|path| by_file.get(path));
        let clash = neighbours.into_iter().flatten().find(|other| clashes(node, other)).map(|other| {
            let mut pair = [node, other];
            pair.sort_by_key(|side| (side.finding.priority, side.finding.kind));
            Disagreement::Clash(pair.map(|side| side.id.clone()))
        });
        let challenge = node.peer_opinions(Stance::Challenge).next().map(|_| Disagreement::Challenge(node.id.clone()));
        found.extend(clash.into_iter().chain(challenge).filter(|disagreement| seen.insert(disagreement.clone())));
    }
    found
}

pub(super) fn clashes(one: &Node, other: &Node) -> bool {
    let (first, second) = (&one.finding, &other.finding);
    let differ = (first.priority as u8).abs_diff(second.priority as u8) >= 2
        || matches!((first.kind, second.kind), (Kind::Bug, Kind::Suggestion) | (Kind::Suggestion, Kind::Bug));
    differ
        && one.reviewer != other.reviewer
        && first.anchor().zip(second.anchor()).is_some_and(|(one, other)| one.distance(&other) == Some(0))
}
