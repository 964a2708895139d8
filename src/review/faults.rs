//! The faults that a verification found, by layer, and which of them a fix removed.

use super::verification::{Extent, Layer, LayerResult};
use super::word::Word;
use super::{AxisResult, ChangedFile, FileRole, Kind, Node, Priority, Review, Reviewer, SeatState};
use crate::text::{count, name_some};

impl Review {
    /// The findings that name a file and a failure, and that nothing has closed, refuted or found fixed.
    pub fn faults(&self) -> impl Iterator<Item = &Node> {
        let standing = self.groups.iter().filter(|group| group.status.is_live() && !group.refuted);
        let nodes = standing.flat_map(|group| {
            // What a tool has measured is listed even under another's lead, since only that tool can call it fixed.
            let is_measured = |node: &&Node| node.rule.is_some() && node.fixed_by.is_none();
            let measured: Vec<&Node> = group.members.iter().map(AsRef::as_ref).filter(is_measured).collect();
            if measured.is_empty() && !group.demoted { vec![group.lead()] } else { measured }
        });
        let has_no_plan = self.space.verification().is_some_and(|record| record.input.plan.is_none());
        // A verified folder has no earlier state in which a package lacked its install script.
        let is_verified = self.space.verification().is_some();
        let nodes =
            nodes.filter(move |node| !(is_verified && node.rule.as_deref() == Some("dependency-install-script")));
        nodes.filter(move |node| !(has_no_plan && Layer::of(node) == Layer::Conformance)).filter(|node| {
            let finding = &node.finding;
            (node.fixed_by.is_none() && node.closing().is_none())
                && (finding.path.is_some() && finding.kind != Kind::Question && finding.priority < Priority::P3)
        })
    }

    pub fn extent(&self, layer: Layer) -> Extent {
        let meta = &self.space.meta;
        if !matches!(layer, Layer::CodeReview | Layer::Security) {
            let ran = self.space.verification().and_then(|verification| verification.extents.get(&layer).cloned());
            return ran.unwrap_or_else(|| Extent::Unavailable("it has not run on these files".to_owned()));
        }
        let mut seats = meta.round.seats.iter().filter(|(seat, _)| **seat != Reviewer::Checks);
        if seats.all(|(_, run)| run.state == SeatState::Skipped) {
            return Extent::Unavailable("only the built-in checks ran; `quorate setup` adds a model".to_owned());
        }
        let is_code = |file: &&ChangedFile| file.role == FileRole::Source && !file.is_binary;
        let unread = self.coverage.unread.iter().filter_map(|path| self.space.change.file(path));
        let unread: Vec<&str> = unread.filter(is_code).map(|file| file.path.as_str()).collect();
        match meta.round.seats.iter().find(|(_, run)| run.state != SeatState::Done) {
            Some((seat, run)) if run.state == SeatState::Failed => {
                Extent::Unavailable(format!("{seat} failed: {}", run.detail))
            }
            Some((seat, run)) => Extent::Partial(format!("{seat} is {}: {}", run.state, run.detail)),
            None if !unread.is_empty() => Extent::Partial(format!("no seat has read {}", name_some(&unread, 5))),
            None => Extent::Whole("the built-in checks and the panel ran".to_owned()),
        }
    }

    pub fn layers(&self) -> Vec<LayerResult> {
        let faults: Vec<Layer> = self.faults().map(Layer::of).collect();
        let result = |layer: &Layer| {
            let extent = self.extent(*layer);
            let found = faults.iter().filter(|of| *of == layer).count();
            let (result, detail) = match found {
                0 => (extent.result(), extent.detail().to_owned()),
                _ => (AxisResult::Fail, format!("{}; {}", count(found, "finding"), extent.detail())),
            };
            LayerResult { layer: *layer, result, detail }
        };
        Layer::ALL.iter().map(result).collect()
    }

    /// Every fault with whether the repair has fixed it, and those that only the repair's patch brings out.
    pub fn outcomes(&self) -> impl Iterator<Item = (&Node, bool)> {
        let repair = self.space.meta.round.repair.as_ref();
        let is_fixed = move |node: &Node| repair.is_some_and(|repair| repair.fixed.contains(&node.id));
        let uncovered = repair.into_iter().flat_map(|repair| &repair.uncovered).map(|node| (node, false));
        self.faults().map(move |node| (node, is_fixed(node))).chain(uncovered)
    }
}
