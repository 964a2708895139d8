use super::Priority::*;
use super::*;

const BALANCED: [Seat; 3] = [Seat::Engineer, Seat::Qa, Seat::Architect];

fn ids(nodes: &[&Node]) -> Vec<NodeId> {
    nodes.iter().map(|node| node.id.clone()).collect()
}

/// Who is asked what, and about how many findings.
fn peer_work(space: &Space, peers: &[Seat]) -> Vec<(Seat, PeerTask, usize)> {
    let review = review(space);
    assign_peers(&review, peers).into_iter().map(|((seat, task), groups)| (seat, task, groups.len())).collect()
}

#[test]
fn a_seat_that_fell_short_or_was_waived_runs_again_only_on_request() {
    let interrupted = SeatRun { state: SeatState::Incomplete, ..SeatRun::default() };
    let fell_short = SeatRun { fell_short: true, ..interrupted.clone() };
    let waived = SeatRun { waived: true, ..interrupted.clone() };
    let due = |run: &SeatRun| {
        [Retry::Nothing, Retry::Interrupted, Retry::Unfinished].map(|retry| is_seat_due(run, retry, false))
    };
    assert_eq!(due(&interrupted), [false, true, true]);
    assert_eq!(due(&fell_short), [false, false, true]);
    assert_eq!(due(&waived), [false, false, true]);
}

#[test]
fn a_finished_seat_runs_again_only_for_findings_that_need_a_peer() {
    let done = SeatRun { state: SeatState::Done, ..SeatRun::default() };
    assert_eq!([false, true].map(|has_work| is_seat_due(&done, Retry::Unfinished, has_work)), [false, true]);
    assert!(!is_seat_due(&done, Retry::Interrupted, true));
}

#[test]
fn the_first_seat_is_shown_nothing_and_each_later_one_verifies_what_nobody_has() {
    let mut space = clean_space();
    let first = file(&mut space, ENGINEER, bug(P1, STALE_TOTAL, 4, 0.9));
    space.give_opinion(&first, opinion(QA, Stance::Confirm)).unwrap();
    let second = file(&mut space, QA, bug(P1, SQL_INJECTION, 40, 0.9));
    let review = review(&space);
    let shown = |seat| {
        let filed = already_filed(&review, seat, |_| true);
        (ids(&filed.to_verify), ids(&filed.others))
    };
    assert_eq!(shown(Seat::Engineer), (vec![], vec![]));
    assert_eq!(shown(Seat::Qa), (vec![first.clone()], vec![]), "its own work does not change what it was shown");
    assert_eq!(shown(Seat::Architect), (vec![second], vec![first]));
}

#[test]
fn a_seat_is_shown_neither_dismissed_findings_nor_those_in_other_files() {
    let mut space = clean_space();
    let dismissed = file(&mut space, ENGINEER, bug(P1, STALE_TOTAL, 4, 0.9));
    rule(&mut space, &dismissed, Decision::Dismiss);
    file(&mut space, ENGINEER, bug(P1, SQL_INJECTION, 4, 0.9).at("other.py", 1, 1));
    let review = review(&space);
    let filed = already_filed(&review, Seat::Qa, |path| path == "cart.py");
    assert_eq!((filed.to_verify.len(), filed.others.len()), (0, 0));
}

#[test]
fn a_lone_finding_goes_to_another_agent_and_a_confirmed_one_to_nobody() {
    let mut space = clean_space();
    let id = file(&mut space, ENGINEER, bug(P1, STALE_TOTAL, 4, 0.9));
    assert_eq!(peer_work(&space, &BALANCED), [(Seat::Qa, PeerTask::Verify, 1)]);
    assert_eq!(peer_work(&space, &[Seat::Engineer, Seat::Performance]), []);
    space.give_opinion(&id, opinion(QA, Stance::Confirm)).unwrap();
    assert_eq!(peer_work(&space, &BALANCED), []);
}

#[test]
fn a_remark_gets_a_conversation_of_its_own_only_where_it_is_not_folded() {
    let mut space = clean_space();
    file(&mut space, QA, Finding { kind: Kind::Suggestion, ..bug(P3, STALE_TOTAL, 4, 0.5) });
    assert_eq!(peer_work(&space, &BALANCED), []);
    space.meta.level = Level::Thorough;
    assert_eq!(peer_work(&space, &BALANCED), [(Seat::Engineer, PeerTask::Verify, 1)]);
}

#[test]
fn a_finding_on_edited_code_is_checked_again_even_by_its_author() {
    let mut space = clean_space();
    let id = file(&mut space, ENGINEER, bug(P1, STALE_TOTAL, 4, 0.9));
    space.node_mut(&id).unwrap().awaits_recheck = true;
    assert_eq!(peer_work(&space, &[Seat::Engineer]), [(Seat::Engineer, PeerTask::Recheck, 1)]);
}

#[test]
fn a_second_peer_is_used_only_when_the_first_has_a_full_conversation() {
    let mut space = clean_space();
    for number in 0..=MAX_FINDINGS_PER_PEER as u32 {
        file(&mut space, ENGINEER, bug(P2, STALE_TOTAL, 10 * number + 1, 0.9));
    }
    let expected = [(Seat::Qa, PeerTask::Verify, MAX_FINDINGS_PER_PEER), (Seat::Architect, PeerTask::Verify, 1)];
    assert_eq!(peer_work(&space, &BALANCED), expected);
}
