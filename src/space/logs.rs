//! Keeps the logs of failed checks with the conversation, so that each is downloaded once and can be read offline.

use std::sync::Arc;

use super::SpaceHandle;
use crate::error::Result;
use crate::review::{Actor, JobId};

impl SpaceHandle {
    pub fn keep_log(&self, job: JobId, fetched: Result<String>) -> Result<()> {
        let log = fetched.map_err(|error| error.to_string());
        self.change(Actor::Quorate, "a log was fetched", |space, _| {
            let checks = &mut Arc::make_mut(&mut space.conversation).checks;
            if let Some(check) = checks.iter_mut().find(|check| check.job == Some(job)) {
                check.log = Some(log);
            }
            Ok(())
        })
    }
}
