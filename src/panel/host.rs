//! What a conversation needs from the rest of the program.

use super::role::Role;
use super::tools::ToolCall;
use crate::error::Result;
use crate::review::{Contribution, JournalEvent, Usage};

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
    /// They are stored with the rest of the turn, before the model reads `text`.
    pub contributions: Vec<Contribution>,
}

impl From<String> for Answer {
    fn from(text: String) -> Self {
        Self { text, contributions: Vec::new() }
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
