use super::Priority::*;
use super::*;

#[test]
fn an_agent_cannot_confirm_its_own_finding_under_either_brief() {
    let mut space = clean_space();
    let id = file(&mut space, ARCHITECT, bug(P1, STALE_TOTAL, 4, 0.8));
    assert!(space.give_opinion(&id, opinion(ARCHITECT, Stance::Confirm)).is_err());
    assert!(space.give_opinion(&id, opinion(SECURITY, Stance::Confirm)).is_err());
    file(&mut space, SECURITY, bug(P1, STALE_TOTAL_REWORDED, 4, 0.7));
    assert_eq!((review(&space).groups.len(), status(&space, &id)), (1, Status::Open));
    space.give_opinion(&id, opinion(QA, Stance::Confirm)).unwrap();
    assert_eq!(status(&space, &id), Status::ConsensusReady);
}

#[test]
fn the_finalizer_ignores_a_self_confirmation_that_got_into_the_record() {
    let mut space = clean_space();
    let id = file(&mut space, ARCHITECT, bug(P1, STALE_TOTAL, 4, 0.8));
    Arc::make_mut(space.nodes.get_mut(&id).unwrap()).opinions.push(opinion(SECURITY, Stance::Confirm));
    assert_eq!(status(&space, &id), Status::Open);
}

#[test]
fn outside_reviewers_cannot_take_a_reserved_name() {
    for name in ["qa", " Engineer ", "q-a", "CHECKS", "person", "You", "judge", "", "q\u{200b}a"] {
        assert!(Reviewer::outside(name).is_err(), "{name:?}");
    }
    assert!(!Reviewer::outside("Semgrep").unwrap().is_peer_of(&Reviewer::outside("semgrep").unwrap()));
}

#[test]
fn triage_applies_to_the_group_and_a_more_severe_newcomer_reopens_it() {
    let mut space = clean_space();
    let first = file(&mut space, QA, bug(P1, STALE_TOTAL, 4, 0.6));
    rule(&mut space, &first, Decision::Dismiss);
    let as_severe = file(&mut space, ENGINEER, bug(P1, STALE_TOTAL_REWORDED, 4, 0.9));
    assert_eq!((status(&space, &as_severe), outcome(&space)), (Status::Dismissed, Outcome::Ship));
    let more_severe = file(&mut space, ARCHITECT, bug(P0, STALE_TOTAL, 4, 0.9));
    assert_eq!((status(&space, &more_severe), outcome(&space)), (Status::ConsensusReady, Outcome::Block));
}

#[test]
fn dismissing_a_lesser_duplicate_leaves_its_lead_standing() {
    let mut space = clean_space();
    file(&mut space, ENGINEER, bug(P0, STALE_TOTAL, 4, 0.9));
    let lesser = file(&mut space, QA, bug(P3, STALE_TOTAL_REWORDED, 4, 0.9));
    rule(&mut space, &lesser, Decision::Dismiss);
    assert_eq!((status(&space, &lesser), outcome(&space)), (Status::Dismissed, Outcome::Block));
}

#[test]
fn undo_restores_the_earlier_ruling() {
    let mut space = clean_space();
    let id = file(&mut space, QA, bug(P1, STALE_TOTAL, 4, 0.6));
    rule(&mut space, &id, Decision::Confirm);
    let undo = rule(&mut space, &id, Decision::Resolve);
    assert_eq!(status(&space, &id), Status::Resolved);
    space.undo(undo).unwrap();
    assert_eq!(review(&space).groups[0].confirmed_by(), [&Reviewer::Person]);
}

#[test]
fn a_challenge_demotes_a_lesser_finding_but_never_a_severe_one_or_a_check() {
    for (author, priority, demoted) in [(QA, P2, true), (QA, P1, false), (Reviewer::Checks, P2, false)] {
        let mut space = clean_space();
        let id = file(&mut space, author, bug(priority, STALE_TOTAL, 4, 0.9));
        let before = outcome(&space);
        space.give_opinion(&id, opinion(ENGINEER, Stance::Challenge)).unwrap();
        let review = review(&space);
        assert_eq!((review.groups[0].demoted, review.verdict.outcome), (demoted, before));
        let expected = if demoted { vec![] } else { vec![Disagreement::Challenge(id)] };
        assert_eq!(review.disagreements, expected);
    }
}

#[test]
fn two_faults_on_one_line_are_no_disagreement_once_peers_have_confirmed_both() {
    let mut space = clean_space();
    let severe = file(&mut space, ENGINEER, bug(P1, STALE_TOTAL, 4, 0.9));
    let minor = file(&mut space, QA, bug(P3, SQL_INJECTION, 4, 0.9));
    space.give_opinion(&severe, opinion(QA, Stance::Confirm)).unwrap();
    assert_eq!(review(&space).disagreements.len(), 1);
    space.give_opinion(&minor, opinion(ENGINEER, Stance::Confirm)).unwrap();
    assert_eq!(review(&space).disagreements, []);
}

#[test]
fn a_seats_remark_on_the_line_of_a_confirmed_finding_is_no_disagreement() {
    let mut space = clean_space();
    let severe = file(&mut space, ENGINEER, bug(P1, STALE_TOTAL, 4, 0.9));
    file(&mut space, QA, Finding { kind: Kind::Suggestion, ..bug(P3, SQL_INJECTION, 4, 0.5) });
    assert_eq!(review(&space).disagreements.len(), 1);
    space.give_opinion(&severe, opinion(QA, Stance::Confirm)).unwrap();
    assert_eq!(review(&space).disagreements, []);
}

#[test]
fn a_duplicate_that_a_peer_names_two_lines_away_is_listed_as_another_place() {
    let mut space = clean_space();
    let original = file(&mut space, ENGINEER, bug(P1, STALE_TOTAL, 4, 0.9));
    let duplicate = file(&mut space, ENGINEER, bug(P2, SQL_INJECTION, 6, 0.9));
    space.mark_duplicate(&duplicate, &original).unwrap();
    let place = space.nodes[&duplicate].finding.place().unwrap();
    assert_eq!(review(&space).groups[0].other_places(), [place]);
}

#[test]
fn levels_demote_as_documented() {
    let cases = [(P1, 0.1), (P2, 0.7), (P2, 0.69), (P3, 1.0)];
    let demoted = |level: Level| cases.map(|(priority, confidence)| level.demotes(priority, confidence, false));
    assert_eq!(demoted(Level::Light), [false, true, true, true]);
    assert_eq!(demoted(Level::Balanced), [false, false, true, true]);
    assert_eq!(demoted(Level::Thorough), [false; 4]);
}

#[test]
fn reviewers_disagree_on_overlapping_lines_until_the_person_rules() {
    let suggestion = Finding { kind: Kind::Suggestion, ..bug(P1, SQL_INJECTION, 4, 0.9) };
    let cases = [
        (QA, bug(P3, SQL_INJECTION, 4, 0.9), 1),
        (QA, suggestion, 1),
        (QA, bug(P2, SQL_INJECTION, 4, 0.9), 0),
        (QA, bug(P3, SQL_INJECTION, 5, 0.9), 0),
        (ENGINEER, bug(P3, SQL_INJECTION, 4, 0.9), 0),
    ];
    for (other, finding, expected) in cases {
        let mut space = clean_space();
        let id = file(&mut space, ENGINEER, bug(P1, STALE_TOTAL, 4, 0.9));
        file(&mut space, other, finding);
        assert_eq!(review(&space).disagreements.len(), expected);
        rule(&mut space, &id, Decision::Confirm);
        assert_eq!(review(&space).disagreements, []);
    }
}

#[test]
fn a_new_finding_reopens_a_completed_space() {
    let mut space = clean_space();
    file(&mut space, QA, bug(P2, STALE_TOTAL, 4, 0.9));
    space.meta.status = SpaceStatus::Completed;
    file(&mut space, QA, bug(P2, STALE_TOTAL, 4, 0.9));
    assert_eq!(space.meta.status, SpaceStatus::Completed);
    file(&mut space, QA, bug(P2, SQL_INJECTION, 9, 0.9));
    assert_eq!(space.meta.status, SpaceStatus::AwaitingApproval);
}
