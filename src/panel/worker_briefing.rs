//! What a worker is told about its job.

use super::briefing::as_data;
use super::work::Worker;
use super::{Assignment, Role};
use crate::redact;

impl Worker {
    /// Each part of `material` is untrusted text under a name. Empty ones are left out.
    pub fn assignment(self, material: &[(&str, &str)], attempt: u32) -> Assignment {
        let brief = match self {
            Self::Tester => include_str!("briefs/tester.md"),
            Self::Fixer | Self::Escalation => include_str!("briefs/fixer.md"),
            Self::Prover => include_str!("briefs/prover.md"),
            Self::Auditor => include_str!("briefs/auditor.md"),
            Self::Arbiter => include_str!("briefs/arbiter.md"),
        };
        let parts = material.iter().filter(|(_, text)| !text.is_empty());
        let shared: Vec<String> = parts.map(|(name, text)| as_data(name, &redact::mask(text))).collect();
        Assignment {
            role: Role::Worker(self),
            shared: shared.join("\n\n").into(),
            own: brief.to_owned(),
            shown: Vec::new(),
            attempt,
        }
    }
}
