//! Where each group of findings stands: who supports it, who contests it, and what the person ruled.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use super::{
    API_BREAK, API_UNREADABLE, Decision, Delta, Kind, Level, Node, NodeId, Priority, Proof, Reviewer,
    SimilarDismissals, Space, Stance, Status, VISUAL_CHANGE, duplicates,
};
use crate::text::{markdown, name_some, prefix};

/// At this confidence the judge has found for the finding, not for its challenger.
const UPHELD: f64 = 0.5;

/// The findings about one defect.
#[derive(Debug, Clone, PartialEq)]
pub struct Group {
    /// Never empty; the lead comes first.
    pub members: Vec<Arc<Node>>,
    pub status: Status,
    /// Everyone who filed or confirmed it, less those who challenged it.
    supporters: BTreeSet<Reviewer>,
    /// A peer challenged it and none stands by it.
    pub refuted: bool,
    /// The highest among the members that are as severe as the lead, after any judgement.
    pub confidence: f64,
    pub recalled: Option<SimilarDismissals>,
    pub demoted: bool,
    pub published: bool,
    pub delta: Delta,
}

/// What follows for one node from its group.
#[derive(Debug, Clone, PartialEq)]
pub struct Standing<'a> {
    pub status: Status,
    pub confirmed_by: Vec<&'a Reviewer>,
    pub duplicate_of: Option<&'a NodeId>,
    pub demoted: bool,
    pub fingerprint: &'a str,
}

/// All that a group depends on besides its members.
#[derive(PartialEq)]
pub(super) struct GroupContext<'a> {
    level: Level,
    round: u32,
    recalled: &'a BTreeMap<NodeId, SimilarDismissals>,
    pub published: HashSet<&'a NodeId>,
}

impl<'a> GroupContext<'a> {
    pub fn of(space: &'a Space) -> Self {
        let sent = space.meta.publications.iter().filter(|publication| publication.url.is_some());
        let published = sent.flat_map(|publication| &publication.nodes).collect();
        Self { level: space.meta.level, round: space.meta.round.number, recalled: &space.recalled, published }
    }
}

impl Group {
    pub(super) fn new(mut members: Vec<Arc<Node>>, context: &GroupContext) -> Self {
        // A ruling closes only the findings that it was made on. One that it left open takes the lead.
        let priority = members[0].finding.priority;
        let is_left_open = |node: &Arc<Node>| node.closing().is_none() && node.finding.priority <= priority;
        if let Some(index) = members.iter().position(is_left_open) {
            members[..=index].rotate_right(1);
        }
        // Nor does lowering one finding lower another.
        let priority = members[0].finding.priority;
        let is_more_severe = |node: &Arc<Node>| node.closing().is_none() && node.finding.priority < priority;
        if let Some(index) = members.iter().position(is_more_severe) {
            members[..=index].rotate_right(1);
        }
        let lead = &members[0];
        let priority = lead.finding.priority;
        let confidence = lead.finding.confidence;
        let stances =
            |stance| members.iter().flat_map(move |node| node.peer_opinions(stance)).map(|opinion| &opinion.by);
        let challengers: Vec<_> = stances(Stance::Challenge).filter(|by| by.is_peer_of(&lead.reviewer)).collect();
        let mut supporters: BTreeSet<Reviewer> = (members.iter().map(|node| &node.reviewer))
            .chain(stances(Stance::Confirm))
            .filter(|supporter| !challengers.contains(supporter))
            .cloned()
            .collect();
        if members.iter().any(|node| node.decision() == Some(Decision::Confirm)) {
            supporters.insert(Reviewer::Person);
        }
        let is_confirmed = supporters.iter().any(|supporter| supporter.is_peer_of(&lead.reviewer));
        let as_severe = || members.iter().filter(|node| node.finding.priority == priority);
        let closing = lead.closing();
        let is_upheld = lead.judgement.as_ref().is_some_and(|judgement| judgement.confidence >= UPHELD);
        let refuted = !challengers.is_empty() && !is_confirmed && !is_upheld && lead.reviewer != Reviewer::Checks;
        let recalled = context.recalled.get(&lead.id).cloned();
        let is_unwanted = refuted || recalled.as_ref().is_some_and(SimilarDismissals::is_a_habit);
        let is_minor =
            context.level.demotes(priority, confidence, is_confirmed) || (is_unwanted && !priority.is_severe());
        let delta = if members.iter().all(|node| node.fixed_by.is_some()) {
            Delta::Fixed
        } else if members.iter().any(|node| node.round < context.round) {
            Delta::Persisting
        } else {
            Delta::New
        };
        Self {
            status: closing.unwrap_or(if is_confirmed { Status::ConsensusReady } else { Status::Open }),
            refuted,
            confidence: as_severe().map(|node| node.confidence()).fold(0.0, f64::max),
            recalled,
            demoted: is_minor && !supporters.contains(&Reviewer::Person),
            published: as_severe().any(|node| context.published.contains(&node.id)),
            delta,
            supporters,
            members,
        }
    }

    /// Whether it is a seat's suggestion that stays folded away whatever a peer says of it.
    pub fn is_a_remark(&self) -> bool {
        let lead = self.lead();
        let is_minor = lead.finding.priority == Priority::P3 && lead.finding.kind == Kind::Suggestion;
        is_minor && self.demoted && matches!(lead.reviewer, Reviewer::Seat(_))
    }

    pub fn lead(&self) -> &Node {
        &self.members[0]
    }

    /// The member whose fix is shown: the first that has one. Once the person has edited the lead, only its own counts.
    pub fn fix(&self) -> Option<&Node> {
        let has_fix = |node: &&Node| {
            node.replacement().is_some() || node.finding.diff.is_some() || node.finding.fix_prompt.is_some()
        };
        let members = if self.lead().filed_as.is_some() { &self.members[..1] } else { &self.members };
        members.iter().map(AsRef::as_ref).find(has_fix)
    }

    pub fn duplicates(&self) -> &[Arc<Node>] {
        &self.members[1..]
    }

    /// The other places with this fault: those that its members list, and those of duplicates that stand elsewhere.
    pub fn other_places(&self) -> Vec<String> {
        let mut places = Vec::new();
        for node in self.members.iter().filter(|node| node.closing().is_none() || !self.status.is_live()) {
            let anchors = self.lead().finding.anchor().zip(node.finding.anchor());
            let overlaps = anchors.is_some_and(|(lead, own)| lead.distance(&own) == Some(0));
            let is_linked = node.same_as.is_some() || self.lead().same_as.as_ref() == Some(&node.id);
            if duplicates::are_apart(self.lead(), node) || (is_linked && !overlaps) {
                places.extend(node.finding.place());
            }
            places.extend(node.finding.also_at.iter().map(ToString::to_string));
        }
        let mut seen: HashSet<String> = self.lead().finding.place().into_iter().collect();
        places.retain(|place| seen.insert(place.clone()));
        places
    }

    /// A sentence that lists the other places. It is empty if there are none.
    pub fn also_at_markdown(&self) -> String {
        let places: Vec<String> = self.other_places().iter().map(|place| markdown::code(prefix(place, 300))).collect();
        if places.is_empty() { String::new() } else { format!("Also at {}.", name_some(&places, 30)) }
    }

    /// The peers of the lead's author who stand by it.
    pub fn confirmed_by(&self) -> Vec<&Reviewer> {
        self.peers_supporting(self.lead())
    }

    fn peers_supporting(&self, node: &Node) -> Vec<&Reviewer> {
        self.supporters.iter().filter(|supporter| supporter.is_peer_of(&node.reviewer)).collect()
    }

    /// Whether it is a challenged P0 or P1 on which neither the judge nor the person has ruled.
    pub fn awaits_the_judge(&self) -> bool {
        let lead = self.lead();
        let is_ruled = self.members.iter().any(|node| node.ruling.is_some()) || lead.judgement.is_some();
        let is_challenged = self
            .members
            .iter()
            .flat_map(|node| node.peer_opinions(Stance::Challenge))
            .any(|opinion| opinion.by.is_peer_of(&lead.reviewer));
        self.status.is_live()
            && lead.finding.priority.is_severe()
            && lead.reviewer != Reviewer::Checks
            && is_challenged
            && !is_ruled
    }

    /// Whether closing it accepts a break of the API or a visual difference, as far as their axes go.
    pub fn is_acceptable(&self) -> bool {
        self.members.iter().any(|node| matches!(node.rule.as_deref(), Some(API_BREAK | API_UNREADABLE | VISUAL_CHANGE)))
    }

    pub fn proof(&self) -> Option<&Proof> {
        self.members.iter().find_map(|node| node.proof.as_deref())
    }

    pub fn is_reproduced(&self) -> bool {
        self.proof().is_some_and(Proof::is_reproduced)
    }

    /// Where it stands, in a few words: "engineer, confirmed by qa".
    pub fn provenance(&self) -> String {
        let name = |by: &Reviewer| if *by == Reviewer::Person { "you".to_owned() } else { by.to_string() };
        let peers: Vec<String> = self.confirmed_by().into_iter().map(name).collect();
        let notes = [
            Some(name(&self.lead().reviewer)),
            (!peers.is_empty()).then(|| format!("confirmed by {}", name_some(&peers, 4))),
            self.is_reproduced().then(|| "reproduced".to_owned()),
            self.refuted.then(|| "refuted".to_owned()),
            self.lead().filed_as.as_ref().map(|_| "edited by you".to_owned()),
            (self.delta != Delta::New).then(|| self.delta.to_string()),
            (self.lead().outdated && self.delta != Delta::Fixed).then(|| "its lines have changed".to_owned()),
            self.recalled.as_ref().map(|recalled| format!("like {} that you dismissed", recalled.dismissals)),
            self.published.then(|| "published".to_owned()),
        ];
        notes.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }

    pub fn standing<'a>(&'a self, node: &'a Node) -> Standing<'a> {
        let is_lead = node.id == self.lead().id;
        let confirmed_by = self.peers_supporting(node);
        let status = match self.status {
            Status::ConsensusReady if confirmed_by.is_empty() => Status::Open,
            status => status,
        };
        // A rewording in a later round goes by the name under which the defect was first known.
        let earlier = self.members.iter().filter(|member| member.round < node.round);
        let first_known = earlier.min_by_key(|member| (member.round, &member.fingerprint)).map_or(node, Arc::as_ref);
        Standing {
            status: node.closing().unwrap_or(status),
            confirmed_by,
            duplicate_of: (!is_lead).then(|| &self.lead().id),
            demoted: self.demoted || !is_lead,
            fingerprint: &first_known.fingerprint,
        }
    }
}
