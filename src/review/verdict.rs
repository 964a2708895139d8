//! The finalizer: Ship, Hold or Block by fixed rules, with the reasons and a confidence.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{
    Axis, AxisName, AxisResult, Delta, Extent, Group, Layer, Meta, Priority, ReviewItem, Reviewer, SeatState, Space,
    SpaceStatus, parse_leniently,
};

/// The least confidence at which a P0 blocks.
const BLOCKING_CONFIDENCE: f64 = 0.7;
const STILL_REVIEWING: &str = "still reviewing";

/// Ordered from the mildest, so that `max` tightens.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    Ship,
    Hold,
    Block,
}

parse_leniently!(Outcome, "outcome");

impl Outcome {
    pub fn title(self) -> &'static str {
        match self {
            Self::Ship => "Ship",
            Self::Hold => "Hold",
            Self::Block => "Block",
        }
    }
}

impl Meta {
    /// A verdict on some paths must not pass for one on the change.
    pub fn verdict_title(&self, outcome: Outcome) -> String {
        format!("{}{}", outcome.title(), if self.part.is_empty() { "" } else { ", for a part" })
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Verdict {
    pub outcome: Outcome,
    pub confidence: f64,
    /// The weightiest first.
    pub reasons: Vec<Reason>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Reason {
    /// The verdict that this reason alone would give.
    pub outcome: Outcome,
    /// Fit to be published.
    pub text: String,
    /// For the person only: it may name their servers and settings.
    pub private: Option<String>,
    /// It says nothing about the code, only that reading it has not ended.
    pub is_about_reading: bool,
}

impl Reason {
    fn new(outcome: Outcome, text: String) -> Self {
        Self { outcome, text, private: None, is_about_reading: false }
    }

    /// Everything, for the person.
    pub fn full_text(&self) -> String {
        self.private.as_ref().map_or_else(|| self.text.clone(), |private| format!("{}: {private}", self.text))
    }
}

/// A comment counts by the priority that the person gave it, so one that they raised to P1 holds the change.
pub fn finalize(space: &Space, items: &[ReviewItem], axes: &[Axis], disagreements: usize) -> Verdict {
    let meta = &space.meta;
    let live: Vec<&ReviewItem> = items.iter().filter(|item| item.status().is_live()).collect();
    let mut reasons: Vec<Reason> = live.iter().filter_map(|item| item_reason(item)).collect();
    reasons.extend(seat_reasons(meta));
    reasons.extend(layer_reasons(space));
    reasons.extend(axes.iter().filter_map(axis_reason));
    reasons.sort_by_key(|reason| std::cmp::Reverse(reason.outcome));
    let outcome = reasons.first().map_or(Outcome::Ship, |reason| reason.outcome);
    if outcome == Outcome::Ship {
        reasons.insert(0, Reason::new(outcome, "no open P0 or P1, and every gate is clear".to_owned()));
    }
    if meta.round.awaits_seats {
        reasons.push(Reason::new(Outcome::Ship, "no model has reviewed this version".to_owned()));
    }
    if !meta.part.is_empty() {
        let text = format!("only a part of the change was reviewed: {}", meta.part.join(", "));
        reasons
            .insert(reasons.partition_point(|reason| reason.outcome > Outcome::Ship), Reason::new(Outcome::Ship, text));
    }
    let deciding: Vec<&ReviewItem> = live.iter().copied().filter(|item| demands(item) == outcome).collect();
    let basis = match outcome {
        Outcome::Ship => confidence_in_ship(meta, &live),
        // A gate or an unfinished seat is a fact, not a guess.
        _ if deciding.is_empty() => 1.0,
        _ => confidence_in_findings(&deciding),
    };
    let confidence = basis * 0.9_f64.powi(disagreements.min(5) as i32);
    Verdict { outcome, confidence: (confidence.clamp(0.0, 1.0) * 100.0).round() / 100.0, reasons }
}

fn demands(item: &ReviewItem) -> Outcome {
    match item.priority() {
        Priority::P0 if item.confidence() >= BLOCKING_CONFIDENCE => Outcome::Block,
        Priority::P0 | Priority::P1 => Outcome::Hold,
        Priority::P2 | Priority::P3 => Outcome::Ship,
    }
}

fn item_reason(item: &ReviewItem) -> Option<Reason> {
    let outcome = demands(item);
    if outcome == Outcome::Ship {
        return None;
    }
    let place = item.place().map(|place| format!(" ({place})")).unwrap_or_default();
    let doubt = item.group().map(doubt_about).unwrap_or_default();
    Some(Reason::new(outcome, format!("{} {}{place}{doubt}", item.priority(), item.title())))
}

/// What speaks against a finding, as the end of a sentence.
fn doubt_about(group: &Group) -> String {
    let filed = group.lead().finding.confidence;
    match (group.delta, group.refuted) {
        (Delta::Fixed, _) => ", which a re-check found fixed".to_owned(),
        _ if group.confidence < filed => {
            format!(", whose confidence the judge lowered from {filed:.2} to {:.2}", group.confidence)
        }
        (_, true) => ", which a peer challenges".to_owned(),
        _ => String::new(),
    }
}

/// Seats that stopped for one cause share one reason, so that an unreachable model is said once.
fn seat_reasons(meta: &Meta) -> Vec<Reason> {
    let mut by_cause: BTreeMap<(Outcome, &str, Option<&String>), Vec<&str>> = BTreeMap::new();
    let has_a_panel =
        meta.round.seats.iter().any(|(seat, run)| *seat != Reviewer::Checks && run.state == SeatState::Done);
    for (reviewer, run) in &meta.round.seats {
        let cause = match run.state {
            SeatState::Skipped if has_a_panel => (Outcome::Ship, "did not run", Some(&run.detail)),
            SeatState::Done | SeatState::Skipped => continue,
            SeatState::Running => (Outcome::Hold, STILL_REVIEWING, None),
            _ if run.waived => (Outcome::Ship, "did not finish, and was waived", None),
            SeatState::Incomplete => (Outcome::Hold, "did not finish", Some(&run.detail)),
            SeatState::Failed => (Outcome::Hold, "failed", Some(&run.detail)),
        };
        by_cause.entry(cause).or_default().push(reviewer.name());
    }
    let mut reasons: Vec<Reason> = (by_cause.into_iter())
        .map(|((outcome, what, why), names)| Reason {
            private: why.cloned(),
            is_about_reading: what == STILL_REVIEWING,
            ..Reason::new(outcome, format!("{} {what}", names.join(", ")))
        })
        .collect();
    if meta.status == SpaceStatus::Requested {
        reasons.push(Reason::new(Outcome::Hold, "the review has not started".to_owned()));
    }
    reasons
}

/// A project's verdict waits for every layer that needs the running site. One without a plan has no promises to check.
fn layer_reasons(space: &Space) -> Vec<Reason> {
    let Some(verification) = space.verification() else { return Vec::new() };
    let conformance = verification.input.plan.as_ref().map(|_| Layer::Conformance);
    let reason = |layer: Layer| match verification.extents.get(&layer) {
        Some(Extent::Whole(_)) => None,
        Some(extent) => Some(format!("{layer} is {}: {}", extent.result(), extent.detail())),
        None => Some(format!("{layer} has not run")),
    };
    let layers = [Layer::LinksSeo, Layer::Accessibility, Layer::Browser].into_iter().chain(conformance);
    layers.filter_map(reason).map(|text| Reason::new(Outcome::Hold, text)).collect()
}

fn axis_reason(axis: &Axis) -> Option<Reason> {
    let outcome = match axis.result {
        AxisResult::Pass => return None,
        AxisResult::Warn => Outcome::Ship,
        AxisResult::Partial | AxisResult::Unavailable => Outcome::Hold,
        AxisResult::Fail => Outcome::Block,
    };
    let is_about_reading = axis.name == AxisName::Coverage;
    axis.gated.then(|| Reason { is_about_reading, ..Reason::new(outcome, axis.to_string()) })
}

/// The mean confidence, less half its spread. Support scales it by at most a fifth, so weak guesses stay weak.
fn confidence_in_findings(deciding: &[&ReviewItem]) -> f64 {
    let mean = |value: &dyn Fn(&ReviewItem) -> f64| {
        deciding.iter().map(|item| value(item)).sum::<f64>() / deciding.len() as f64
    };
    let level = mean(&|item| item.confidence());
    let spread = mean(&|item| (item.confidence() - level).powi(2)).sqrt();
    let support = mean(&|item| item.group().map_or(0, |group| group.confirmed_by().len().min(2)) as f64);
    ((level - spread / 2.0) * (0.9 + 0.1 * support)).min(0.99)
}

/// Rises with the readers who found nothing severe, and falls with the likeliest open P2.
fn confidence_in_ship(meta: &Meta, live: &[&ReviewItem]) -> f64 {
    let finished = meta.round.seats.values().filter(|run| run.state == SeatState::Done).count().min(6);
    let lesser = live.iter().filter(|item| item.priority() == Priority::P2);
    0.65 + 0.05 * finished as f64 - 0.15 * lesser.map(|item| item.filed_confidence()).fold(0.0, f64::max)
}
