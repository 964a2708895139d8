//! A finding once it is in a space, with what others have said about it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::word::Word;
use super::{Finding, Priority, Proof, Reviewer, SpaceId};
use crate::text::digest;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(transparent)]
pub struct NodeId(pub String);

impl fmt::Display for NodeId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Open,
    ConsensusReady,
    Resolved,
    Dismissed,
}

impl Status {
    /// Whether it still counts towards the verdict.
    pub fn is_live(self) -> bool {
        matches!(self, Self::Open | Self::ConsensusReady)
    }
}

/// What became of a finding since the round before.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Delta {
    New,
    Persisting,
    Fixed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Stance {
    Confirm,
    Challenge,
}

/// A peer's word on a finding.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Opinion {
    pub by: Reviewer,
    pub stance: Stance,
    pub evidence: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Decision {
    Confirm,
    Dismiss,
    Resolve,
}

/// The person's word on a finding.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ruling {
    pub decision: Decision,
    pub reason: Option<String>,
}

/// The judge's word on a challenged P0 or P1.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Judgement {
    pub confidence: f64,
    pub evidence: String,
}

/// The anchored lines as they were reviewed, with a few on either side.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Excerpt {
    pub before: Vec<String>,
    pub lines: Vec<String>,
    pub after: Vec<String>,
}

impl Excerpt {
    pub(super) fn has_the_lines_of(&self, text: &str) -> bool {
        text.lines().eq(self.lines.iter().map(String::as_str))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Node {
    pub id: NodeId,
    pub reviewer: Reviewer,
    /// The round in which it was first filed.
    pub round: u32,
    pub finding: Finding,
    /// Absent when there is no anchor, or an imported anchor names lines that do not exist.
    pub excerpt: Option<Excerpt>,
    /// Fixed at replaced, so that it outlives moved lines and renames.
    pub fingerprint: String,
    /// The built-in rule that filed it.
    pub rule: Option<String>,
    /// A digest of what a built-in rule matched, since masked excerpts cannot tell one credential from another; or of
    /// an imported row as it was written.
    pub matched: Option<String>,
    pub opinions: Vec<Opinion>,
    /// The finding that a peer, having read both, says this one repeats.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub same_as: Option<NodeId>,
    pub judgement: Option<Judgement>,
    pub ruling: Option<Ruling>,
    /// The code around it has changed since the person closed it or lowered its priority. Their ruling then says
    /// nothing about a finding that is filed there again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_ruling_stale: bool,
    /// A later round changed the anchored lines.
    pub outdated: bool,
    /// Its file has changed since anybody last checked it.
    pub awaits_recheck: bool,
    /// Who looked again at the changed code and found the defect gone.
    pub fixed_by: Option<Reviewer>,
    /// What its author wrote, if the person has changed that.
    pub filed_as: Option<Wording>,
    /// Words for it that the person has not finished.
    pub draft: Option<String>,

    pub proof: Option<Box<Proof>>,
}

fn fingerprint(title: &str, finding: &Finding, excerpt: Option<&Excerpt>) -> String {
    let code = excerpt.iter().flat_map(|excerpt| &excerpt.lines).map(|line| line.trim());
    digest(16, [title, finding.path.as_deref().unwrap_or_default()].into_iter().chain(code))
}

impl Node {
    /// The id comes from the content, so filing the same thing twice in a round gives one node.
    pub fn new(space: &SpaceId, round: u32, reviewer: Reviewer, finding: Finding, excerpt: Option<Excerpt>) -> Self {
        let place = finding.place().unwrap_or_default();
        let kind = finding.kind.as_str();
        let priority = finding.priority.as_str();
        let title = finding.title.as_str();
        let numbers = format!("{round} {}", finding.confidence);
        let id = digest(10, [&space.0, reviewer.name(), kind, priority, title, &finding.body, &place, &numbers]);
        let fingerprint = fingerprint(title, &finding, excerpt.as_ref());
        Self {
            id: NodeId(id),
            reviewer,
            round,
            finding,
            excerpt,
            fingerprint,
            rule: None,
            matched: None,
            opinions: Vec::new(),
            same_as: None,
            judgement: None,
            ruling: None,
            is_ruling_stale: false,
            outdated: false,
            awaits_recheck: false,
            fixed_by: None,
            filed_as: None,
            draft: None,

            proof: None,
        }
    }

    /// Whether its lines read as they did when it was filed.
    pub fn is_on_its_first_lines(&self) -> bool {
        self.fingerprint == fingerprint(self.filed_text()[0], &self.finding, self.excerpt.as_ref())
    }

    /// The author's, unless the judge has lowered it. Nobody lowers a check's.
    pub fn confidence(&self) -> f64 {
        match &self.judgement {
            Some(judgement) if self.reviewer != Reviewer::Checks => judgement.confidence.min(self.finding.confidence),
            _ => self.finding.confidence,
        }
    }

    pub fn decision(&self) -> Option<Decision> {
        self.ruling.as_ref().map(|ruling| ruling.decision)
    }

    /// The priority that its author gave it.
    pub fn filed_priority(&self) -> Priority {
        self.filed_as.as_ref().map_or(self.finding.priority, |filed| filed.priority)
    }

    pub fn is_closed_by_the_person(&self) -> bool {
        matches!(self.decision(), Some(Decision::Dismiss | Decision::Resolve))
    }

    /// Whether the person has closed it or lowered its priority.
    pub fn is_softened(&self) -> bool {
        self.is_closed_by_the_person() || self.finding.priority > self.filed_priority()
    }

    /// The status that ends this node, if something has. A model's re-check cannot end a P0 or P1.
    pub fn closing(&self) -> Option<Status> {
        let ends_it = |by: &Reviewer| *by == Reviewer::Checks || !self.finding.priority.is_severe();
        match self.decision() {
            Some(Decision::Dismiss) => Some(Status::Dismissed),
            Some(Decision::Resolve) => Some(Status::Resolved),

            _ => self.fixed_by.as_ref().is_some_and(ends_it).then_some(Status::Resolved),
        }
    }

    /// Opinions of the given stance. Any that is not a peer's is ignored, however it got here.
    pub fn peer_opinions(&self, stance: Stance) -> impl Iterator<Item = &Opinion> {
        self.opinions.iter().filter(move |opinion| opinion.stance == stance && opinion.by.is_peer_of(&self.reviewer))
    }

    /// Replacement lines that still fit the anchor and would change something.
    pub fn replacement(&self) -> Option<&str> {
        let replacement = self.finding.replacement.as_deref()?;
        let excerpt = self.excerpt.as_ref()?;
        let fits = !self.outdated && self.finding.side != Some(super::Side::Left);
        (fits && !excerpt.has_the_lines_of(replacement)).then_some(replacement)
    }
}

/// The part of a finding or a comment that the person can change.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Wording {
    pub priority: Priority,
    pub title: String,
    pub body: String,
    pub replacement: Option<String>,
}
