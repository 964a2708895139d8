//! The record of verifying a build. A layer's result is derived from its findings, so triage moves it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{
    AxisResult, Category, ChangedFile, FileRole, Kind, Node, Priority, Review, Reviewer, SeatState, vocabulary,
};
use crate::text::{count, name_some};

vocabulary! {
    Layer, "layer" {
        CodeReview = "code_review", Security = "security", LinksSeo = "links_seo", Accessibility = "accessibility",
        Conformance = "conformance", Browser = "browser",
    }
}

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
}

#[derive(Debug, Clone, PartialEq)]
pub struct LayerResult {
    pub layer: Layer,
    pub result: AxisResult,
    pub detail: String,
}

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
            let (extent, found) = (self.extent(*layer), faults.iter().filter(|of| *of == layer).count());
            let (result, detail) = match found {
                0 => (extent.result(), extent.detail().to_owned()),
                _ => (AxisResult::Fail, format!("{}; {}", count(found, "finding"), extent.detail())),
            };
            LayerResult { layer: *layer, result, detail }
        };
        Layer::ALL.iter().map(result).collect()
    }
}
