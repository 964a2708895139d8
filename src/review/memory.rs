//! What a repository remembers of the findings that its reviewer has dismissed.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::{Finding, Node, NodeId, Space, similarity};

/// Higher than for duplicates: with no shared place to go by, the words alone must carry it.
const SIMILAR: f64 = 0.4;
/// One dismissal may be about that one change; this many are a habit.
const HABIT: usize = 2;
/// A finding is compared with this many dismissals at most, starting with those that share its rarest words.
const MAX_COMPARED: usize = 60;

/// A dismissal. It is weak evidence, so it can annotate and fold, but never hide a P0 or P1.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Dismissal {
    /// That of the dismissed node.
    pub id: NodeId,
    pub repository: String,
    pub finding: Finding,
    pub reason: Option<String>,
}

impl Dismissal {
    pub fn of(node: &Node, repository: &str) -> Self {
        let Finding { kind, priority, title, body, path, confidence, .. } = node.finding.clone();
        let finding = Finding { body, path, ..Finding::new(kind, priority, title, confidence) };
        Self {
            id: node.id.clone(),
            repository: repository.to_owned(),
            finding,
            reason: node.ruling.as_ref().and_then(|ruling| ruling.reason.clone()),
        }
    }
}

/// The earlier dismissals that resemble a finding.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SimilarDismissals {
    pub dismissals: usize,
    pub reason: Option<String>,
}

impl SimilarDismissals {
    pub fn is_a_habit(&self) -> bool {
        self.dismissals >= HABIT
    }
}

/// For each lead that resembles a fact, other than its own dismissal.
pub fn recall(space: &Space, facts: &[Dismissal]) -> BTreeMap<NodeId, SimilarDismissals> {
    let mut recalled = BTreeMap::new();
    if facts.is_empty() {
        return recalled;
    }
    let leads: Vec<(&Vec<NodeId>, &Node)> =
        space.groups.iter().filter_map(|group| Some((group, space.nodes.get(group.first()?)?.as_ref()))).collect();
    let findings = facts.iter().map(|fact| &fact.finding).chain(leads.iter().map(|(_, lead)| &lead.finding));
    let vectors =
        similarity::vectors(findings.map(|finding| ([&*finding.title, &finding.body], finding.anchor().is_some())));
    let (of_facts, of_leads) = vectors.split_at(facts.len());
    let mut facts_with_term: HashMap<usize, Vec<usize>> = HashMap::new();
    for (index, vector) in of_facts.iter().enumerate() {
        for term in vector.0.keys() {
            facts_with_term.entry(*term).or_default().push(index);
        }
    }
    for ((group, lead), vector) in leads.iter().zip(of_leads) {
        let mut lists: Vec<&Vec<usize>> = vector.0.keys().filter_map(|term| facts_with_term.get(term)).collect();
        lists.sort_by_key(|list| list.len());
        let candidates: BTreeSet<usize> = lists.into_iter().flatten().copied().take(MAX_COMPARED).collect();
        let is_alike = |index: &usize| !group.contains(&facts[*index].id) && vector.dot(&of_facts[*index]) >= SIMILAR;
        for fact in candidates.into_iter().filter(is_alike).map(|index| &facts[index]) {
            let recollection: &mut SimilarDismissals = recalled.entry(lead.id.clone()).or_default();
            recollection.dismissals += 1;
            recollection.reason = recollection.reason.take().or_else(|| fact.reason.clone());
        }
    }
    recalled
}
