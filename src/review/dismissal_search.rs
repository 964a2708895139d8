//! Finds the earlier dismissals that resemble each finding.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::memory::{Dismissal, SimilarDismissals};
use super::{Node, NodeId, Space, similarity};

/// Higher than for duplicates: with no shared place to go by, the words alone must carry it.
const SIMILAR: f64 = 0.4;
/// A finding is compared with this many dismissals at most, starting with those that share its rarest words.
const MAX_COMPARED: usize = 60;

/// For each lead that resembles a dismissal, other than its own dismissal.
pub fn recall(space: &Space, dismissals: &[Dismissal]) -> BTreeMap<NodeId, SimilarDismissals> {
    let mut recalled = BTreeMap::new();
    if dismissals.is_empty() {
        return recalled;
    }
    let leads: Vec<(&Vec<NodeId>, &Node)> =
        space.groups.iter().filter_map(|group| Some((group, space.nodes.get(group.first()?)?.as_ref()))).collect();
    let findings =
        dismissals.iter().map(|dismissal| &dismissal.finding).chain(leads.iter().map(|(_, lead)| &lead.finding));
    let vectors =
        similarity::vectors(findings.map(|finding| ([&*finding.title, &finding.body], finding.anchor().is_some())));
    let (of_dismissals, of_leads) = vectors.split_at(dismissals.len());
    let mut dismissals_with_term: HashMap<usize, Vec<usize>> = HashMap::new();
    for (index, vector) in of_dismissals.iter().enumerate() {
        for term in vector.0.keys() {
            dismissals_with_term.entry(*term).or_default().push(index);
        }
    }
    for ((group, lead), vector) in leads.iter().zip(of_leads) {
        let mut lists: Vec<&Vec<usize>> = vector.0.keys().filter_map(|term| dismissals_with_term.get(term)).collect();
        lists.sort_by_key(|list| list.len());
        let candidates: BTreeSet<usize> = lists.into_iter().flatten().copied().take(MAX_COMPARED).collect();
        let is_alike =
            |index: &usize| !group.contains(&dismissals[*index].id) && vector.dot(&of_dismissals[*index]) >= SIMILAR;
        for dismissal in candidates.into_iter().filter(is_alike).map(|index| &dismissals[index]) {
            let similar: &mut SimilarDismissals = recalled.entry(lead.id.clone()).or_default();
            similar.dismissals += 1;
            similar.reason = similar.reason.take().or_else(|| dismissal.reason.clone());
        }
    }
    recalled
}
