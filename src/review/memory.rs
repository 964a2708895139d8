//! What a repository remembers of the findings that its reviewer has dismissed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Finding, Node, NodeId, Space, similarity};

/// Higher than for duplicates: with no shared place to go by, the words alone must carry it.
const SIMILAR: f64 = 0.4;
/// One dismissal may be about that one change; this many are a habit.
const HABIT: usize = 2;

/// A dismissal. It is weak evidence, so it can annotate and fold, but never hide a P0 or P1.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fact {
    /// That of the dismissed node.
    pub id: NodeId,
    pub repository: String,
    pub finding: Finding,
    pub reason: Option<String>,
}

impl Fact {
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
pub struct Recollection {
    pub dismissals: usize,
    pub reason: Option<String>,
}

impl Recollection {
    pub fn is_a_habit(&self) -> bool {
        self.dismissals >= HABIT
    }
}

/// For each lead that resembles a fact, other than its own dismissal.
pub fn recall(space: &Space, facts: &[Fact]) -> BTreeMap<NodeId, Recollection> {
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
    for ((group, lead), vector) in leads.iter().zip(of_leads).filter(|((_, lead), _)| !lead.is_comment()) {
        for (fact, _) in
            facts.iter().zip(of_facts).filter(|(fact, other)| !group.contains(&fact.id) && vector.dot(other) >= SIMILAR)
        {
            let recollection: &mut Recollection = recalled.entry(lead.id.clone()).or_default();
            recollection.dismissals += 1;
            recollection.reason = recollection.reason.take().or_else(|| fact.reason.clone());
        }
    }
    recalled
}
