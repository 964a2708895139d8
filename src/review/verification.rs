//! The record of verifying a build. A layer's result is derived from its findings, so triage moves it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{AxisResult, Category, Node, parse_leniently};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Layer {
    CodeReview,
    Security,
    LinksSeo,
    Accessibility,
    Conformance,
    Browser,
}

parse_leniently!(Layer, "layer");

/// Starts the rule of every finding that a layer makes itself.
pub const VERIFY_RULES: &str = "verify/";

impl Layer {
    pub fn rule(self, name: &str) -> String {
        format!("{VERIFY_RULES}{self}/{name}")
    }

    pub fn of(node: &Node) -> Self {
        let rule = node.rule.as_deref().unwrap_or_default();
        let named = rule.strip_prefix(VERIFY_RULES).and_then(|rest| rest.split('/').next()?.parse().ok());
        named.unwrap_or(match node.finding.category() {
            _ if rule == "broken-link" => Self::LinksSeo,
            Category::Security => Self::Security,
            _ => Self::CodeReview,
        })
    }
}

/// How far a layer got, whatever it found.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Extent {
    Whole(String),
    Partial(String),
    /// With the step that fixes it.
    Unavailable(String),
}

impl Extent {
    pub fn detail(&self) -> &str {
        let (Self::Whole(detail) | Self::Partial(detail) | Self::Unavailable(detail)) = self;
        detail
    }

    /// The result if nothing was found.
    pub fn result(&self) -> AxisResult {
        match self {
            Self::Whole(_) => AxisResult::Pass,
            Self::Partial(_) => AxisResult::Partial,
            Self::Unavailable(_) => AxisResult::Unavailable,
        }
    }
}

/// How many of something the browser found, and how many of those it tried.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub found: usize,
    pub tried: usize,
}

impl Tally {
    pub fn skipped(self) -> usize {
        self.found.saturating_sub(self.tried)
    }
}

/// How much of the site the browser got to.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Reach {
    pub routes: Tally,
    pub controls: Tally,
    /// Not if nothing could be pressed, no page worked without another origin, or a sign-in was not passed.
    pub is_exercised: bool,
}

/// One thing that the plan says the build will have.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Promise {
    pub text: String,
    /// Absent if nobody could check it.
    pub is_kept: Option<bool>,
    pub evidence: String,
}

/// What a project is verified against.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct VerifyInput {
    pub url: Option<String>,
    pub plan: Option<PathBuf>,
    /// Other origins that pages may load from.
    pub origins: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Verification {
    pub input: VerifyInput,
    /// For the layers that need the running site. Empty until they have run on this head.
    pub extents: BTreeMap<Layer, Extent>,
    pub promises: Vec<Promise>,
    #[serde(default)]
    pub reach: Reach,
}

#[derive(Debug, Clone, PartialEq)]
pub struct LayerResult {
    pub layer: Layer,
    pub result: AxisResult,
    pub detail: String,
}
