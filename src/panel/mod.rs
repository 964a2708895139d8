//! Models as reviewers: what they are told, the tools that they get, and the loop that runs them.

mod agent;
mod batches;
mod briefing;
mod closing;
mod conversation;
mod model;
mod recording;
mod refusals;
pub mod tools;
mod unfiled;
pub mod work;

use std::fmt;

pub use batches::{Batch, ShownFile, batches, render_diff};
pub use briefing::{Briefing, PeerTask, describe_dispute, describe_for_peer};
pub use conversation::{Assignment, Stop, converse};
pub use model::Model;
pub use recording::Recording;

use self::tools::ToolCall;
use crate::error::Result;
use crate::review::{Contribution, JournalEvent, Seat, Usage};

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
    fn label(self) -> &'static str {
        match self {
            Self::Peer(_) => "peer",
            Self::Rechecker(_) => "recheck",
            Self::Asked(_) => "asked",
            Self::Worker(work::Worker::Arbiter) => "arbiter",
            _ => self.name(),
        }
    }

    fn system_prompt(self) -> &'static str {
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

/// One step of a conversation, for the record.
#[derive(Debug, Default)]
pub struct Progress {
    /// Entries for the reviewer's stream: what happened, and its text.
    pub entries: Vec<(JournalEvent, String)>,
    pub activity: Option<String>,
    /// What the model wants the person to know, beside its findings.
    pub notes: Vec<String>,
    pub contributions: Vec<Contribution>,
    pub usage: Usage,
    /// A reply to keep under a key, so that a resumed run does not pay for it again.
    pub turn: Option<(String, Vec<u8>)>,
}

/// What came of a tool call.
pub struct Answer {
    pub text: String,
    /// It is stored with the rest of the turn, before the model reads `text`.
    pub contribution: Option<Contribution>,
}

impl From<String> for Answer {
    fn from(text: String) -> Self {
        Self { text, contribution: None }
    }
}

/// What a conversation needs from the world. Every method may block.
pub trait Host: Send + Sync + 'static {
    /// Carries out a tool call. An `Err` is a refusal, with a reason that the model can act on.
    fn call(&self, role: Role, call: ToolCall) -> Result<Answer, String>;

    fn record(&self, role: Role, progress: Progress) -> Result<()>;

    fn stored_turn(&self, key: &str) -> Option<Vec<u8>>;

    /// Why no further request may be paid for, if so.
    fn check_budget(&self) -> Result<()>;
}
