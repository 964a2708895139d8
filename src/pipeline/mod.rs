//! Reviews a change: analysis, the seats, their peers, the judge and the lead.

mod asking;
pub mod context;
mod models;
mod run;
mod seats;

pub use asking::{Subject, questions};
pub use models::Models;
pub use run::wait_for_run;
use tokio_util::sync::CancellationToken;

use crate::config::Config;
use crate::environment::Environment;
use crate::error::Result;
use crate::forge::Forges;
use crate::git::Snapshot;
use crate::review::{Level, Retry};
use crate::space::{SpaceHandle, Targets};
use crate::tools::SpaceHost;

#[derive(Clone, Copy)]
pub struct Pipeline<'a> {
    pub config: &'a Config,
    pub environment: &'a Environment,
    pub forges: &'a Forges,
    pub targets: Targets<'a>,
    pub models: Models<'a>,
}

#[derive(Clone, Default)]
pub struct PipelineOptions {
    pub level: Option<Level>,
    pub retry: Retry,
    /// Tokens that this run may spend, if fewer than the round's budget.
    pub allowance: Option<u64>,
    pub cancel: CancellationToken,
    /// The person has asked that no seat runs.
    pub no_model: bool,
    /// A new head is an edit of the working tree, which nobody has asked to have reviewed.
    pub follows_an_edit: bool,
}

impl Pipeline<'_> {
    /// What carries out a model's tool calls on this space.
    pub fn host(&self, space: &SpaceHandle, snapshot: &Snapshot) -> Result<SpaceHost> {
        SpaceHost::new(self.environment, self.config.budget.tokens, space, snapshot)
    }
}
