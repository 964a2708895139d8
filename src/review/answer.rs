//! What passes between the person and a coding agent.

use serde::{Deserialize, Serialize};

use super::Reviewer;

/// Counted, so that a review which is handed over before the agent waits for it is not missed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Handover {
    pub given: u32,
    pub taken: u32,
    /// The round that was last handed over.
    pub round: u32,
    pub is_awaited: bool,
}

/// What an agent says to a comment or a finding. It changes no status: only the person closes one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AgentAnswer {
    pub by: Reviewer,
    pub text: String,
    pub is_addressed: bool,
    /// The edit nearest to it since it was written: a path, then lines of a diff, masked. Empty if there is none.
    pub edit: Vec<String>,
    /// The other files that have changed since.
    pub other_files: Vec<String>,
    /// A digest of the words that it answers.
    pub answers: String,
}
