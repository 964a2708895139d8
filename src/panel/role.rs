//! Who is speaking in a conversation with a model.

use std::fmt;

use super::work;
use crate::review::{Seat, Word};

/// Who is speaking. The host sets it; nothing that a model says can change it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A seat, reviewing without sight of the others' findings.
    Reviewer(Seat),
    /// A seat, examining the findings of others.
    Peer(Seat),
    /// A seat, looking at whether a push has fixed findings.
    Rechecker(Seat),
    /// Writes the walkthrough, and files and confirms nothing.
    Lead,
    /// May lower the confidence of a challenged P0 or P1, and files and confirms nothing.
    Judge,
    /// A seat, answering the person. It only reads.
    Asked(Seat),
    Worker(work::Worker),
}

impl Role {
    /// The seat in whose name it may file and confirm.
    pub fn seat(self) -> Option<Seat> {
        match self {
            Self::Reviewer(seat) | Self::Peer(seat) | Self::Rechecker(seat) => Some(seat),
            Self::Lead | Self::Judge | Self::Asked(_) | Self::Worker(_) => None,
        }
    }

    /// The name of the stream that it writes to.
    pub fn name(self) -> &'static str {
        match self {
            Self::Reviewer(seat) | Self::Peer(seat) | Self::Rechecker(seat) | Self::Asked(seat) => seat.as_str(),
            Self::Lead => "lead",
            Self::Judge => "judge",
            Self::Worker(worker) => worker.name(),
        }
    }

    /// Tells one job from another in a gateway's logs.
    pub(super) fn label(self) -> &'static str {
        match self {
            Self::Peer(_) => "peer",
            Self::Rechecker(_) => "recheck",
            Self::Asked(_) => "asked",
            Self::Worker(work::Worker::Arbiter) => "arbiter",
            _ => self.name(),
        }
    }

    pub(super) fn system_prompt(self) -> &'static str {
        match self {
            Self::Worker(work::Worker::Arbiter) => include_str!("briefs/judging.md"),
            Self::Worker(_) => include_str!("briefs/work.md"),
            _ => include_str!("briefs/system.md"),
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{}{}",
            self.name(),
            if matches!(self, Self::Peer(_) | Self::Rechecker(_)) { " as peer" } else { "" }
        )
    }
}
