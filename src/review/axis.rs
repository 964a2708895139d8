//! One aspect of a change, such as security, and its result.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::parse_leniently;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "camelCase")]
pub enum AxisName {
    Correctness,
    Security,
    TestGap,
    ApiContract,
    Visual,
    Performance,
    Coverage,
}

parse_leniently!(AxisName, "axis");

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum AxisResult {
    Pass,
    Warn,
    Fail,
    Partial,
    Unavailable,
}

impl AxisResult {
    /// Tells them apart without colour.
    pub fn mark(self) -> &'static str {
        match self {
            Self::Pass => "✓",
            Self::Warn => "!",
            Self::Fail => "✗",
            Self::Partial => "◐",
            Self::Unavailable => "–",
        }
    }
}

/// The built-in rules whose findings decide `apiContract`.
pub const API_BREAK: &str = "api-break";
pub const API_UNREADABLE: &str = "api-unreadable";
/// The rule whose findings decide `visual`.
pub const VISUAL_CHANGE: &str = "visual-change";

/// Axes that the configuration gates or ungates, against their defaults.
pub type Gates = BTreeMap<AxisName, bool>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    pub name: AxisName,
    pub result: AxisResult,
    pub gated: bool,
    pub detail: String,
}

impl std::fmt::Display for Axis {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { name, result, detail, .. } = self;
        match result {
            AxisResult::Pass => write!(formatter, "{name} passes: {detail}"),
            AxisResult::Warn | AxisResult::Fail => write!(formatter, "{name} {result}s: {detail}"),
            _ => write!(formatter, "{name} is {result}: {detail}"),
        }
    }
}
