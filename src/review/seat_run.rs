//! How far a seat has come, and what it has spent.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum SeatState {
    Running,
    Done,
    Incomplete,
    Failed,
    #[default]
    Skipped,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// In millionths of a dollar, by the user's prices. Zero where none are given.
    pub micro_cost: u64,
    /// The part of the input that was read from the provider's cache.
    #[serde(default)]
    pub cache_read_tokens: u64,
    /// The part of the input that was written to it.
    #[serde(default)]
    pub cache_write_tokens: u64,
}

impl Usage {
    pub fn cost(self) -> Option<f64> {
        (self.micro_cost > 0).then(|| self.micro_cost as f64 / 1e6)
    }

    pub fn total(self) -> u64 {
        self.input_tokens + self.output_tokens
    }

    /// What budgets count. A token that is read from the cache costs a tenth, and one written to it a quarter more.
    pub fn billed(self) -> u64 {
        self.total().saturating_sub(self.cache_read_tokens) + self.cache_read_tokens / 10 + self.cache_write_tokens / 4
    }
}

impl std::fmt::Display for Usage {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}k tokens", self.total().div_ceil(1000))?;
        self.cost().map_or(Ok(()), |cost| write!(formatter, ", ${cost:.2}"))
    }
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input_tokens += other.input_tokens;
        self.output_tokens += other.output_tokens;
        self.micro_cost += other.micro_cost;
        self.cache_read_tokens += other.cache_read_tokens;
        self.cache_write_tokens += other.cache_write_tokens;
    }
}

/// How far a seat, or the checks, has come in this round.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SeatRun {
    pub state: SeatState,
    /// What it is doing, or why it stopped.
    pub detail: String,
    pub waived: bool,
    /// The model itself fell short, so running it again costs a new conversation.
    pub fell_short: bool,
    /// How many of its conversations have been abandoned. Stored turns of those are not replayed.
    pub attempt: u32,
    /// What it said beside its findings: its summaries, its comments, and any claim that it withdrew.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    pub usage: Usage,
}

impl SeatRun {
    pub fn is_unfinished(&self) -> bool {
        matches!(self.state, SeatState::Incomplete | SeatState::Failed)
    }
}
