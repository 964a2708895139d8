//! What a repository remembers of the findings that its reviewer has dismissed.

use serde::{Deserialize, Serialize};

use super::{Finding, Node, NodeId};

/// One dismissal may be about that one change; this many are a habit.
const MIN_REPEATED_DISMISSALS: usize = 2;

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
        self.dismissals >= MIN_REPEATED_DISMISSALS
    }
}
