//! What became of handing findings to a fixer.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Node, NodeId};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub is_escalation: bool,
    pub was_kept: bool,
    pub outcome: String,
}

impl std::fmt::Display for Attempt {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let what = if self.is_escalation { "escalation" } else { "round" };
        let fate = if self.was_kept { "kept" } else { "not kept" };
        write!(formatter, "{what}, {fate}: {}", self.outcome)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Repair {
    pub rounds: usize,
    pub escalated: bool,
    pub attempts: Vec<Attempt>,
    /// The findings that are gone once the patch is applied.
    pub fixed: Vec<NodeId>,
    /// Findings that only the patched tree has.
    pub uncovered: Vec<Node>,
    pub patch: Option<PathBuf>,
    /// The command that applies it.
    pub how_to_take: Option<String>,
}

impl Repair {
    pub fn summary(&self) -> String {
        match &self.how_to_take {
            Some(command) => {
                format!("{} fixed. To take the patch: {command}", crate::text::count(self.fixed.len(), "finding"))
            }
            None => "Nothing was fixed.".to_owned(),
        }
    }
}
