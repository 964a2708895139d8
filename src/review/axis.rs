//! One aspect of a change, such as security, and its result.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::vocabulary;

vocabulary! {
    AxisName, "axis" {
        Correctness = "correctness", Security = "security", TestGap = "testGap", ApiContract = "apiContract",
        Visual = "visual", Performance = "performance", Coverage = "coverage",
    }
}

vocabulary! {
    AxisResult, "result" {
        Pass = "pass", Warn = "warn", Fail = "fail", Partial = "partial", Unavailable = "unavailable",
    }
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
