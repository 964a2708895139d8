//! The one check that every action on the outside world passes.

use serde::Serialize;

use crate::error::{Error, ErrorKind, Result};
use crate::review::parse_leniently;

/// Something that reaches outside Quorate, and so must pass the guard.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "camelCase")]
pub enum ActionClass {
    PrPublish,
    PrReply,
    PrResolve,
    PrEdit,
    PrMerge,
    RerunChecks,
    CheckOut,
    PrViewed,
    ApplyFix,
    RunCommand,
    FetchDependencies,
    PressRemote,
}

parse_leniently!(ActionClass, "action");

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Policy {
    #[default]
    Prompt,
    Allow,
    Deny,
}

parse_leniently!(Policy, "policy");

/// Whether a person has said yes to exactly this action.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Consent {
    Given,
    NobodyToAsk,
}

/// The policy for each kind of action.
#[derive(Debug, Clone, Default, serde::Deserialize)]
#[serde(transparent)]
pub struct Guard(std::collections::BTreeMap<ActionClass, Policy>);

impl Guard {
    pub fn policy(&self, action: ActionClass) -> Policy {
        self.0.get(&action).copied().unwrap_or_default()
    }

    pub fn check(&self, action: ActionClass, consent: Consent) -> Result<()> {
        match (self.policy(action), consent) {
            (Policy::Allow, _) | (Policy::Prompt, Consent::Given) => Ok(()),
            (Policy::Prompt, Consent::NobodyToAsk) => Err(Error::new(
                format!("{action} needs a person's consent, and there is nobody to ask"),
                "Run it in a terminal, or pass --yes.",
            )
            .of_kind(ErrorKind::Refused)),
            (Policy::Deny, _) => Err(Error::new(
                format!("the guard denies {action}"),
                format!("To allow it, change `guard.{action}` in config.toml."),
            )
            .of_kind(ErrorKind::Refused)),
        }
    }
}
