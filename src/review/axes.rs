//! The axes: separate answers about a change, of which the gated ones can tighten the verdict.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Category, Coverage, Group, Priority, Space, vocabulary};
use crate::text::count;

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

/// Axes that the configuration gates or ungates, against their defaults.
pub type Gates = BTreeMap<AxisName, bool>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    pub name: AxisName,
    pub result: AxisResult,
    pub gated: bool,
    pub detail: String,
}

pub fn assess(space: &Space, groups: &[Group], coverage: &Coverage) -> Vec<Axis> {
    use Category::{Correctness, DataIntegrity, Security, Stability};
    let axis = |name: &AxisName| {
        let mut axis = match name {
            AxisName::Correctness => from_findings(*name, groups, &[Correctness, Stability, DataIntegrity]),
            AxisName::Security => from_findings(*name, groups, &[Security]),
            AxisName::Coverage => coverage.axis(space),
            _ => space.change.measured.iter().find(|axis| axis.name == *name).cloned().unwrap_or_else(|| Axis {
                name: *name,
                result: AxisResult::Unavailable,
                gated: false,
                detail: "not measured".to_owned(),
            }),
        };
        axis.gated = space.meta.gates.get(name).copied().unwrap_or(axis.gated);
        axis
    };
    AxisName::ALL.iter().map(axis).collect()
}

fn from_findings(name: AxisName, groups: &[Group], categories: &[Category]) -> Axis {
    // Duplicates count too, so that a security finding does not vanish under a lead of another category.
    let gravest = |group: &Group| {
        let relevant = group.members.iter().filter(|node| categories.contains(&node.finding.category()));
        relevant.filter(|node| node.closing().is_none()).map(|node| node.finding.priority).min()
    };
    let open: Vec<Priority> = groups.iter().filter(|group| group.status.is_live()).filter_map(gravest).collect();
    let result = match open.iter().min() {
        Some(Priority::P0) => AxisResult::Fail,
        Some(Priority::P1 | Priority::P2) => AxisResult::Warn,
        Some(Priority::P3) | None => AxisResult::Pass,
    };
    Axis { name, result, gated: false, detail: count(open.len(), "open finding") }
}
