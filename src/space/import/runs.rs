//! Whether each imported tool's run can be relied on. One that cannot holds the verdict as an unfinished seat does.

use std::collections::BTreeMap;

use crate::redact;
use crate::review::{Meta, Reviewer, SeatRun, SeatState};
use crate::text::{count, name_some, prefix};

const MAX_REASON_BYTES: usize = 300;

#[derive(Debug, Default)]
pub struct ToolRun {
    /// It came as the tool's own report, and not as findings under its name.
    pub is_report: bool,
    /// What the tool itself reports.
    pub failures: Vec<String>,
    /// Why each result that may be severe was left out.
    pub lost: Vec<String>,
}

impl ToolRun {
    /// `None` for a run with nothing missing.
    pub fn shortfall(&self) -> Option<(SeatState, String)> {
        let (state, detail) = match (&self.failures[..], &self.lost[..]) {
            ([], []) => return None,
            ([], lost) => {
                let what = format!("{} that may be severe could not be imported", count(lost.len(), "result"));
                (SeatState::Incomplete, format!("{what}: {}", summary(lost)))
            }
            (failures, _) => (SeatState::Failed, summary(failures)),
        };
        Some((state, detail))
    }
}

/// The first few of a tool's messages, fit to be stored and shown.
pub fn summary(reasons: &[String]) -> String {
    let short: Vec<String> =
        reasons.iter().map(|reason| prefix(&redact::mask(reason), MAX_REASON_BYTES).to_owned()).collect();
    name_some(&short, 3)
}

/// A good run takes the place of the tool's failed one. It leaves no entry, since it has read nothing as a seat does.
pub fn record(runs: &BTreeMap<Reviewer, ToolRun>, meta: &mut Meta) {
    let earlier = meta.round.seats.clone();
    let replaces = |run: &ToolRun, before: &SeatRun| run.is_report || before.state != SeatState::Failed;
    meta.round
        .seats
        .retain(|seat, before| runs.iter().all(|(tool, run)| tool.is_peer_of(seat) || !replaces(run, before)));
    for (tool, run) in runs {
        let Some((state, why)) = run.shortfall() else { continue };
        let detail = format!("{why}. Import a complete report, or waive it.");
        // A waiver covers the failure that the person saw.
        let waived = earlier.get(tool).is_some_and(|before| before.waived && before.detail == detail);
        meta.round.seats.entry(tool.clone()).or_insert(SeatRun { state, detail, waived, ..SeatRun::default() });
    }
}
