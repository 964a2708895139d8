//! The axes: separate answers about a change, of which the gated ones can tighten the verdict.

use std::sync::Arc;

use super::axis::{API_BREAK, API_UNREADABLE, Axis, AxisName, AxisResult, VISUAL_CHANGE};
use super::word::Word;
use super::{Category, Coverage, Group, Priority, Reviewer, Space};
use crate::text::count;

pub fn assess(space: &Space, groups: &[Arc<Group>], coverage: &Coverage) -> Vec<Axis> {
    use Category::{Correctness, DataIntegrity, Security, Stability};
    let measured = |name: AxisName| {
        let unmeasured =
            || Axis { name, result: AxisResult::Unavailable, gated: false, detail: "not measured".to_owned() };
        space
            .meta
            .round
            .measured
            .iter()
            .chain(&space.meta.round.earlier_failures)
            .chain(&space.change.measured)
            .find(|axis| axis.name == name)
            .cloned()
            .unwrap_or_else(unmeasured)
    };
    let axis = |name: &AxisName| {
        let mut axis = match name {
            AxisName::Correctness => from_findings(*name, groups, &[Correctness, Stability, DataIntegrity]),
            AxisName::Security => from_findings(*name, groups, &[Security]),
            AxisName::Coverage => coverage.axis(space),
            AxisName::ApiContract => with_open_breaks(measured(*name), groups),
            AxisName::TestGap => match (measured(*name), from_findings(*name, groups, &[Category::Testing])) {
                (_, findings) if findings.result == AxisResult::Fail => findings,
                (graph, findings) if graph.result == AxisResult::Pass && findings.result == AxisResult::Warn => {
                    findings
                }
                (graph, _) => graph,
            },
            AxisName::Visual => with_differences(measured(*name), groups),
            AxisName::Performance => measured(*name),
        };
        axis.gated = space.meta.gates.get(name).copied().unwrap_or(axis.gated);
        // Whoever switches that gate off counts on the seats, and here they were left out.
        axis.gated |= *name == AxisName::Coverage && space.meta.round.awaits_seats;
        axis
    };
    AxisName::ALL.iter().map(axis).collect()
}

/// How many of a rule's findings are open, or how many the person has accepted by dismissing that very finding.
fn by_rule(groups: &[Arc<Group>], rule: &str, is_open: bool) -> usize {
    let standing =
        groups.iter().flat_map(|group| &group.members).filter(|node| node.fixed_by != Some(Reviewer::Checks));
    standing.filter(|node| node.rule.as_deref() == Some(rule) && node.closing().is_none() == is_open).count()
}

fn with_differences(measured: Axis, groups: &[Arc<Group>]) -> Axis {
    let (result, detail) = match (by_rule(groups, VISUAL_CHANGE, true), by_rule(groups, VISUAL_CHANGE, false)) {
        (0, 0) => return measured,
        _ if measured.result != AxisResult::Pass => return measured,
        (0, accepted) => (AxisResult::Pass, format!("{} accepted", count(accepted, "difference"))),
        (open, _) => (AxisResult::Partial, format!("{} not accepted", count(open, "difference"))),
    };
    Axis { result, detail, ..measured }
}

/// A break fails the axis until the person accepts it.
fn with_open_breaks(measured: Axis, groups: &[Arc<Group>]) -> Axis {
    let by_rule = |rule, is_open| by_rule(groups, rule, is_open);
    let (result, detail) = match (
        by_rule(API_BREAK, true),
        by_rule(API_UNREADABLE, true),
        by_rule(API_BREAK, false) + by_rule(API_UNREADABLE, false),
    ) {
        (0, 0, 0) => return measured,
        (0, 0, accepted) => (AxisResult::Warn, format!("{} accepted", count(accepted, "break"))),
        (0, unreadable, _) => {
            (AxisResult::Partial, format!("{} could not be compared", count(unreadable, "API description")))
        }
        (open, ..) => (AxisResult::Fail, format!("{} not accepted", count(open, "breaking change"))),
    };
    Axis { result, detail, ..measured }
}

fn from_findings(name: AxisName, groups: &[Arc<Group>], categories: &[Category]) -> Axis {
    // Duplicates count too, so that a security finding does not vanish under a lead of another category.
    let most_severe = |group: &Arc<Group>| {
        let relevant = group.members.iter().filter(|node| categories.contains(&node.finding.category()));
        relevant.filter(|node| node.closing().is_none()).map(|node| node.finding.priority).min()
    };
    let open: Vec<Priority> = groups.iter().filter(|group| group.status.is_live()).filter_map(most_severe).collect();
    let result = match open.iter().min() {
        Some(Priority::P0) => AxisResult::Fail,
        Some(Priority::P1 | Priority::P2) => AxisResult::Warn,
        Some(Priority::P3) | None => AxisResult::Pass,
    };
    Axis { name, result, gated: false, detail: count(open.len(), "open finding") }
}
