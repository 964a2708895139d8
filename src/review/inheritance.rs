//! When a ruling also covers a finding that is filed after it: the same defect, on code that the person has seen.

use std::collections::HashSet;
use std::sync::Arc;

use super::duplicates::{self, Rulings};
use super::{Decision, Node, NodeId, Space, Wording};

/// The person has seen this many lines on either side of a finding.
const SEEN_LINES: u32 = 3;

/// Whether the ruling on `ruled` holds for `new`, given that their texts are about one defect.
fn covers(ruled: &Node, new: &Node) -> bool {
    let is_same_round = ruled.round == new.round;
    if ruled.outdated || ruled.is_ruling_stale || new.finding.priority < ruled.filed_priority() {
        return false;
    }
    // A defect that is reported again after a push was not resolved.
    if ruled.decision() == Some(Decision::Resolve) && !is_same_round {
        return false;
    }
    if new.finding.priority.is_severe()
        && !new.finding.also_at.iter().all(|place| ruled.finding.also_at.contains(place))
    {
        return false;
    }
    match (ruled.finding.anchor(), new.finding.anchor()) {
        (Some(seen), Some(lines)) => {
            let is_within = seen.start <= lines.start + SEEN_LINES && lines.end <= seen.end + SEEN_LINES;
            seen.distance(&lines) == Some(0) && is_within
        }
        (None, None) if is_same_round && ruled.finding.path == new.finding.path => true,
        _ => !new.finding.priority.is_severe(),
    }
}

impl Space {
    /// Gives each of the `new` nodes the ruling that covers it, if there is one.
    pub(super) fn inherit_rulings(&mut self, new: &[NodeId]) {
        let paths: HashSet<&Option<String>> = new.iter().map(|id| &self.nodes[id].finding.path).collect();
        let is_near = |node: &&Node| node.finding.path.is_none() || paths.contains(&node.finding.path);
        let near = || self.nodes.values().map(AsRef::as_ref).filter(is_near);
        if !near().any(Node::is_softened) {
            return;
        }
        let new: HashSet<&NodeId> = new.iter().collect();
        for group in duplicates::group_with(near(), Rulings::Ignore) {
            let (heirs, known): (Vec<&NodeId>, Vec<&NodeId>) = group.iter().partition(|id| new.contains(id));
            let ruled: Vec<Arc<Node>> =
                known.iter().map(|id| Arc::clone(&self.nodes[*id])).filter(|node| node.is_softened()).collect();
            for id in heirs {
                let Some(heir) = self.nodes.get_mut(id).map(Arc::make_mut) else { continue };
                let Some(ruled) = ruled.iter().find(|ruled| covers(ruled, heir)) else { continue };
                if ruled.is_closed_by_the_person() {
                    heir.ruling.clone_from(&ruled.ruling);
                }
                if heir.finding.priority < ruled.finding.priority {
                    heir.reword(Wording { priority: ruled.finding.priority, ..heir.wording() });
                }
            }
        }
    }

    /// The finding of an earlier round that `node` repeats word for word, unless a ruling on it no longer holds.
    pub fn earlier_copy_of(&self, node: &Node) -> Option<&NodeId> {
        let is_a_copy = |earlier: &&Arc<Node>| {
            earlier.round < node.round
                && earlier.reviewer == node.reviewer
                && earlier.finding.anchor() == node.finding.anchor()
                && earlier.finding.also_at == node.finding.also_at
                && earlier.fingerprint == node.fingerprint
                && earlier.filed_text() == node.filed_text()
                && earlier.filed_priority() == node.finding.priority
                && earlier.finding.confidence == node.finding.confidence
                && !earlier.outdated
                && earlier.fixed_by.is_none()
                && (!earlier.is_softened() || covers(earlier, node))
        };
        self.nodes.values().find(is_a_copy).map(|earlier| &earlier.id)
    }
}
