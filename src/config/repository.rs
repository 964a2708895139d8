//! A repository's `.quorate.toml`. It may choose the level and tighten gates; the rest is the user's alone.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Commands, Visual, parse_toml};
use crate::error::Result;
use crate::review::{Gates, Level};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct RepositoryConfig {
    pub level: Option<Level>,
    gates: Gates,
    pub commands: Commands,
    pub visual: Visual,
    pub guidance: Vec<PathRule>,
    #[serde(flatten)]
    others: BTreeMap<String, IgnoredAny>,
}

/// What reviewers are told when a change touches one of these paths.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PathRule {
    pub paths: Vec<String>,
    pub text: String,
}

impl RepositoryConfig {
    pub const FILE: &str = ".quorate.toml";

    pub fn parse(text: &str, whence: &str) -> Result<Self> {
        parse_toml(text, &format!("{}{whence}", Self::FILE))
    }

    /// The user's gates, with those that the repository switches on.
    pub fn tighten(&self, gates: &Gates) -> Gates {
        gates
            .iter()
            .chain(self.gates.iter().filter(|(_, gated)| **gated))
            .map(|(axis, gated)| (*axis, *gated))
            .collect()
    }

    /// What the file sets to no effect.
    pub fn ignored(&self) -> Vec<String> {
        let loosened = self.gates.iter().filter(|(_, gated)| !**gated).map(|(axis, _)| format!("gates.{axis} = false"));
        self.others.keys().cloned().chain(loosened).collect()
    }
}
