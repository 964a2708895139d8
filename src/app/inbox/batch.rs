//! Several reviews, one after another, within one budget.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use crate::app::App;
use crate::error::Result;
use crate::git::Target;
use crate::review::{Level, Retry, Review};
use crate::workflows::RunOptions;

pub struct Batch {
    pub level: Option<Level>,
    pub budget: u64,
    pub spent: u64,
    pub cancel: CancellationToken,
}

impl Batch {
    pub fn new(app: &App) -> Self {
        Self { level: None, budget: app.config.budget.inbox_tokens, spent: 0, cancel: CancellationToken::new() }
    }

    /// Once the budget is spent, a change gets the checks alone.
    pub fn review(&mut self, app: &App, target: &Target) -> Result<Arc<Review>> {
        let opened = app.targets().open(target)?;
        let space = app.spaces().space(&opened.id)?;
        let before = space.review();
        let allowance = Some(self.budget.saturating_sub(self.spent));
        let options = RunOptions {
            level: self.level,
            retry: Retry::Interrupted,
            allowance,
            cancel: self.cancel.clone(),
            ..RunOptions::default()
        };
        let result = app.workflows().review(&opened, &space, &options);
        let after = space.review();
        let was = &before.space.meta;
        let is = &after.space.meta;
        self.spent += is.round.usage.billed().saturating_sub(if was.round.number == is.round.number {
            was.round.usage.billed()
        } else {
            0
        });
        result.map(|()| after)
    }
}
