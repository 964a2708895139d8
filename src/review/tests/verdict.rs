use super::Priority::*;
use super::*;

#[test]
fn priority_and_confidence_decide() {
    let cases =
        [(P0, 0.7, Outcome::Block), (P0, 0.69, Outcome::Hold), (P1, 0.01, Outcome::Hold), (P2, 1.0, Outcome::Ship)];
    for (priority, confidence, expected) in cases {
        let mut space = clean_space();
        file(&mut space, QA, bug(priority, STALE_TOTAL, 4, confidence));
        assert_eq!(outcome(&space), expected);
    }
}

#[test]
fn an_unfinished_seat_holds_until_it_is_waived() {
    for state in [SeatState::Failed, SeatState::Incomplete] {
        let mut space = clean_space();
        space.meta.gates.insert(AxisName::Coverage, false);
        space.meta.round.seats.insert(QA, SeatRun { state, ..SeatRun::default() });
        assert_eq!(outcome(&space), Outcome::Hold);
        let undo = space.waive(Some(&QA)).unwrap();
        assert_eq!(outcome(&space), Outcome::Ship);
        space.undo(undo).unwrap();
        assert_eq!(outcome(&space), Outcome::Hold);
    }
}

#[test]
fn a_running_seat_holds_and_cannot_be_waived() {
    let mut space = clean_space();
    space.meta.round.seats.insert(QA, SeatRun { state: SeatState::Running, ..SeatRun::default() });
    assert!(space.waive(None).is_err());
    assert_eq!(outcome(&space), Outcome::Hold);
}

#[test]
fn unread_parts_hold_except_examined_lock_files_and_images() {
    let coverage =
        |space: &Space| review(space).axes.iter().find(|axis| axis.name == AxisName::Coverage).unwrap().result;
    for (role, is_examined, beside_code, alone) in [
        (FileRole::Source, false, AxisResult::Partial, AxisResult::Partial),
        (FileRole::Generated, false, AxisResult::Partial, AxisResult::Partial),
        (FileRole::Lock, false, AxisResult::Partial, AxisResult::Partial),
        (FileRole::Image, false, AxisResult::Partial, AxisResult::Partial),
        (FileRole::Lock, true, AxisResult::Warn, AxisResult::Warn),
        (FileRole::Image, true, AxisResult::Warn, AxisResult::Partial),
    ] {
        let mut space = clean_space();
        Arc::make_mut(&mut space.change).files.push(ChangedFile { is_examined, ..changed_file("other", role) });
        space.set_viewed("other", [PartKey("one".into())]);
        assert_eq!(coverage(&space), beside_code);
        Arc::make_mut(&mut space.change).files.remove(0);
        assert_eq!((coverage(&space), outcome(&space) == Outcome::Hold), (alone, alone == AxisResult::Partial));
    }
}

#[test]
fn a_change_that_has_moved_on_is_not_shipped() {
    let mut space = clean_space();
    space.meta.round.newer_head = Some("abcdef012345".into());
    assert_eq!(outcome(&space), Outcome::Hold);
}

#[test]
fn confidence_follows_level_support_spread_and_disagreement() {
    let confidence = |findings: &[(Reviewer, Priority, &str, u32, f64)]| {
        let mut space = clean_space();
        for (by, priority, title, line, confidence) in findings {
            file(&mut space, by.clone(), bug(*priority, title, *line, *confidence));
        }
        review(&space).verdict.confidence
    };
    let alone = confidence(&[(QA, P1, STALE_TOTAL, 4, 0.7)]);
    assert!(confidence(&[(QA, P1, STALE_TOTAL, 4, 0.9)]) > alone);
    assert!(confidence(&[(QA, P1, STALE_TOTAL, 4, 0.7), (ENGINEER, P1, STALE_TOTAL, 4, 0.7)]) > alone);
    assert!(confidence(&[(QA, P1, STALE_TOTAL, 4, 0.9), (QA, P1, SQL_INJECTION, 40, 0.5)]) < alone);
    assert!(confidence(&[(QA, P1, STALE_TOTAL, 4, 0.7), (ENGINEER, P3, SQL_INJECTION, 4, 0.7)]) < alone);
    assert!(confidence(&[(QA, P1, STALE_TOTAL, 4, 0.3), (ENGINEER, P1, STALE_TOTAL, 4, 0.3)]) <= 0.33);
}
