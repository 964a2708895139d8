//! The way to a state of the site, as the program replays it and as a person reads it.

use std::sync::Arc;

use url::Url;

use super::ledger::Entry;
use crate::browser::{Role, Stage, Width};
use crate::site::routes;

/// A longer list of steps is not one that a person would follow.
const MAX_STEPS_SHOWN: usize = 8;

/// A page that is opened, and the controls that are then pressed.
#[derive(Debug, Clone)]
pub struct Trail {
    pub start: Url,
    pub presses: Vec<Arc<Entry>>,
}

impl Trail {
    pub fn at(start: &Url) -> Self {
        Self { start: start.clone(), presses: Vec::new() }
    }

    pub fn then(&self, entry: &Arc<Entry>) -> Self {
        let mut longer = self.clone();
        longer.presses.push(Arc::clone(entry));
        longer
    }
}

/// How the tab came to be as it is.
#[derive(Debug, Clone)]
pub struct Way {
    /// Only the presses of which each brought the next into view.
    pub direct: Trail,
    /// Every press since the page was opened.
    pub whole: Trail,
    pub width: Width,
}

impl Way {
    pub fn at(start: &Url, width: Width) -> Self {
        Self { direct: Trail::at(start), whole: Trail::at(start), width }
    }

    pub fn then(&self, entry: &Arc<Entry>) -> Self {
        Self { direct: self.direct.then(entry), whole: self.whole.then(entry), width: self.width }
    }

    pub fn steps(&self, is_signed_in: bool) -> String {
        let is_short = self.whole.presses.len() <= MAX_STEPS_SHOWN;
        let trail = if is_short { &self.whole } else { &self.direct };
        let mut steps = Vec::new();
        if is_signed_in {
            steps.push("sign in".to_owned());
        }
        let window = if self.width == Width::Phone { " in a window 375 pixels wide" } else { "" };
        steps.push(format!("open {}{window}", routes::name(&trail.start)));
        for entry in &trail.presses {
            let verb = if entry.candidate.role == Role::Field { "change" } else { "press" };
            let how = if entry.candidate.stage == Stage::WrongPassword { " with a wrong password" } else { "" };
            steps.push(format!("{verb} {}{how}", entry.candidate.control.name));
        }
        let others = if is_short { "" } else { " Other controls had been pressed before." };
        format!("To reproduce: {}.{others}", steps.join(", then "))
    }
}
