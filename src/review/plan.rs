//! What a run has left to do: which seats are due, in what order they work, and who checks which finding.

use std::collections::BTreeMap;

use super::{Group, Node, Review, Reviewer, Seat, SeatRun, SeatState, VERIFY_RULES, VISUAL_CHANGE};

/// A check that fires hundreds of times would otherwise spend the budget on one point.
const MAX_MINOR_CHECKS: usize = 10;
/// With more findings than this in one conversation, each gets less care.
pub const MAX_FINDINGS_PER_PEER: usize = 20;

/// Which seats that have already had their turn get another.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Retry {
    Nothing,
    /// Those that can go on where they stopped, and so pay for no turn twice.
    #[default]
    Interrupted,
    Unfinished,
}

/// What a seat is asked about a finding after all seats have read the change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum PeerTask {
    /// Whether a push has fixed it.
    Recheck,
    Verify,
}

pub type PeerWork<'a> = BTreeMap<(Seat, PeerTask), Vec<&'a Group>>;

/// Whether a rule's findings come from a browser, after the analysis.
pub fn is_measured_later(rule: &str) -> bool {
    rule == VISUAL_CHANGE || rule.starts_with(VERIFY_RULES)
}

/// Whether a seat should run. `has_peer_work` is for findings that arrived after it had finished.
pub fn is_seat_due(run: &SeatRun, retry: Retry, has_peer_work: bool) -> bool {
    match (run.state, retry) {
        (SeatState::Skipped | SeatState::Running, _) => true,
        (SeatState::Done, _) => retry == Retry::Unfinished && has_peer_work,
        (SeatState::Incomplete | SeatState::Failed, Retry::Unfinished) => true,
        (SeatState::Incomplete | SeatState::Failed, Retry::Interrupted) => !run.fell_short && !run.waived,
        (SeatState::Incomplete | SeatState::Failed, Retry::Nothing) => false,
    }
}

impl Seat {
    /// A seat starts when those of earlier stages have ended, and is shown what they filed.
    pub fn stage(self) -> u8 {
        match self {
            Self::Engineer => 0,
            Self::Qa => 1,
            Self::Architect => 2,
            Self::Security | Self::Performance => 3,
        }
    }
}

/// The findings that a seat is shown beside the diff, so that it does not write them again.
#[derive(Debug, Default)]
pub struct AlreadyFiled<'a> {
    pub to_verify: Vec<&'a Node>,
    pub others: Vec<&'a Node>,
}

/// What `seat` is shown of the findings in the files that it reads. Nothing that it or a later seat does changes the
/// answer, so that an interrupted conversation starts with the same words and can be replayed.
pub fn already_filed<'a>(review: &'a Review, seat: Seat, is_read: impl Fn(&str) -> bool) -> AlreadyFiled<'a> {
    let mut filed = AlreadyFiled::default();
    if seat.stage() == 0 {
        return filed;
    }
    let round = review.space.meta.round.number;
    let comes_later = |by: &Reviewer| matches!(by, Reviewer::Seat(other) if other.stage() >= seat.stage());
    let mut nodes: Vec<&Node> = review.space.nodes.values().map(AsRef::as_ref).collect();
    nodes.retain(|node| {
        let is_standing = node.closing().is_none() && node.fixed_by.is_none() && !node.outdated;
        let is_earlier = node.round < round || !comes_later(&node.reviewer);
        is_standing && is_earlier && node.finding.path.as_deref().is_none_or(&is_read)
    });
    nodes.sort_by_key(|node| (node.finding.priority, &node.finding.path, node.finding.start_line, &node.id));
    for node in nodes {
        let has_opinion = node.opinions.iter().any(|opinion| node.round < round || !comes_later(&opinion.by));
        let is_unverified = !has_opinion && node.ruling.is_none() && !node.awaits_recheck;
        // The checks' findings go to the peer pass, which limits them.
        let may_verify = node.rule.is_none() && node.reviewer.is_peer_of(&seat.into());
        if is_unverified && may_verify && filed.to_verify.len() < MAX_FINDINGS_PER_PEER {
            filed.to_verify.push(node);
        } else {
            filed.others.push(node);
        }
    }
    filed
}

/// Gives each finding that still needs a second look to one seat: a neutral one where there is one, and as few seats
/// as will do, because each conversation costs its opening.
pub fn assign_peers<'a>(review: &'a Review, peers: &[Seat]) -> PeerWork<'a> {
    let mut work = PeerWork::new();
    let mut minor_checks = 0;
    for group in review.groups.iter().filter(|group| group.status.is_live()) {
        let lead = group.lead();
        let disputed = review.disagreements_about(group).flat_map(|disagreement| disagreement.nodes());
        let parties: Vec<&Reviewer> = disputed.filter_map(|id| Some(&review.node(id)?.reviewer)).collect();
        let was_examined = review.space.meta.round.examined.contains(&lead.id);
        let task = if was_examined { None } else { task_for(review, group, !parties.is_empty()) };
        if (task.is_some() || was_examined) && lead.reviewer == Reviewer::Checks && !lead.finding.priority.is_severe() {
            minor_checks += 1;
            if minor_checks > MAX_MINOR_CHECKS {
                continue;
            }
        }
        let Some(task) = task else { continue };
        let is_party = |seat: Seat| parties.iter().any(|party| !party.is_peer_of(&seat.into()));
        let full_conversations = |seat: Seat| work.get(&(seat, task)).map_or(0, Vec::len) / MAX_FINDINGS_PER_PEER;
        // A re-check promotes nothing, so a finding's own author may make it.
        let may_take_it = |seat: &Seat| task == PeerTask::Recheck || lead.reviewer.is_peer_of(&(*seat).into());
        let eligible = peers.iter().copied().filter(may_take_it);
        if let Some(seat) = eligible.min_by_key(|seat| (is_party(*seat), full_conversations(*seat))) {
            work.entry((seat, task)).or_default().push(group);
        }
    }
    work
}

fn task_for(review: &Review, group: &Group, is_disputed: bool) -> Option<PeerTask> {
    let standing: Vec<&Node> = group.members.iter().map(AsRef::as_ref).filter(|node| node.fixed_by.is_none()).collect();
    if standing.iter().any(|node| node.rule.as_deref().is_some_and(is_measured_later)) {
        // A seat has no browser to refute it with, but can look again at its own part in it.
        return standing.iter().any(|node| node.rule.is_none() && node.awaits_recheck).then_some(PeerTask::Recheck);
    }
    // One that was filed again in this round, or that a check still finds, is evidently not fixed.
    if !standing.is_empty() && standing.iter().all(|node| node.awaits_recheck) {
        return Some(PeerTask::Recheck);
    }
    let is_settled =
        group.members.iter().any(|node| !node.opinions.is_empty() || node.ruling.is_some() || node.fixed_by.is_some());
    // A remark is checked by the seats that come after it, but is not worth a conversation of its own.
    let needs_a_peer = !group.is_a_remark() && (is_disputed || group.confirmed_by().is_empty());
    (review.space.meta.level.has_peer_pass() && needs_a_peer && !is_settled).then_some(PeerTask::Verify)
}
