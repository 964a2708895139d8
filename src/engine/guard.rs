//! The one check that every action on the outside world passes.

use super::Engine;
use crate::config::{ActionClass, Policy};
use crate::error::{Error, Result};

/// Whether a person has said yes to exactly this action.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Consent {
    Given,
    NobodyToAsk,
}

impl Engine {
    pub fn policy(&self, action: ActionClass) -> Policy {
        self.config.guard.get(&action).copied().unwrap_or_default()
    }

    pub(super) fn guard(&self, action: ActionClass, consent: Consent) -> Result<()> {
        match (self.policy(action), consent) {
            (Policy::Allow, _) | (Policy::Prompt, Consent::Given) => Ok(()),
            (Policy::Prompt, Consent::NobodyToAsk) => Err(Error::new(
                format!("{action} needs a person's consent, and there is nobody to ask"),
                "Run it in a terminal, or pass --yes.",
            )),
            (Policy::Deny, _) => Err(Error::new(
                format!("the guard denies {action}"),
                format!("To allow it, change `guard.{action}` in config.toml."),
            )),
        }
    }
}
