use super::Priority::*;
use super::*;

/// The sizes of the groups that `(reviewer, title, line)` findings form.
fn sizes(findings: &[(Reviewer, &str, u32)]) -> Vec<usize> {
    let mut space = clean_space();
    for (reviewer, title, line) in findings {
        file(&mut space, reviewer.clone(), bug(P1, title, *line, 0.8));
    }
    review(&space).groups.iter().map(|group| group.members.len()).collect()
}

#[test]
fn one_defect_in_other_words_is_one_group() {
    assert_eq!(sizes(&[(QA, STALE_TOTAL, 4), (ENGINEER, STALE_TOTAL_REWORDED, 6)]), [2]);
    assert_eq!(
        sizes(&[
            (QA, "数量変更後に合計キャッシュが古いまま", 4),
            (ENGINEER, "合計キャッシュが数量変更で無効化されない", 4)
        ]),
        [2]
    );
    assert_eq!(
        sizes(&[(QA, "Кэш суммы корзины устаревает", 4), (ENGINEER, "Не сбрасывается кэш суммы корзины", 4)]),
        [2]
    );
}

#[test]
fn two_defects_on_one_line_stay_two() {
    assert_eq!(sizes(&[(QA, STALE_TOTAL, 4), (ENGINEER, SQL_INJECTION, 4)]), [1, 1]);
    let leak = "`load_cart` never closes its connection";
    let crash = "`load_cart` crashes on an unknown user id";
    assert_eq!(sizes(&[(QA, leak, 4), (ENGINEER, crash, 4)]), [1, 1]);
}

#[test]
fn one_mistake_in_two_places_stays_two() {
    assert_eq!(sizes(&[(QA, SQL_INJECTION, 4), (ENGINEER, SQL_INJECTION, 40)]), [1, 1]);
    let twice_each = [(QA, 4), (QA, 6), (ENGINEER, 4), (ENGINEER, 6)].map(|(by, line)| (by, SQL_INJECTION, line));
    assert_eq!(sizes(&twice_each), [2, 2]);
}

#[test]
fn priority_leads_before_confidence() {
    let mut space = clean_space();
    file(&mut space, QA, bug(P2, STALE_TOTAL, 4, 1.0));
    file(&mut space, ARCHITECT, bug(P1, STALE_TOTAL, 4, 0.5));
    let lead = file(&mut space, ENGINEER, bug(P1, STALE_TOTAL_REWORDED, 4, 0.6));
    let review = review(&space);
    assert_eq!(review.groups[0].lead().id, lead);
    assert_eq!(review.groups[0].confirmed_by(), [&QA, &ARCHITECT]);
}

#[test]
fn a_rewording_in_a_later_round_is_the_same_finding_unless_that_was_resolved() {
    let mut space = clean_space();
    let first = file(&mut space, QA, bug(P1, STALE_TOTAL, 4, 0.6));
    let mut resolved = space.clone();
    space.meta.round.number = 2;
    let again = file(&mut space, QA, bug(P1, STALE_TOTAL_REWORDED, 4, 0.9));
    let after = review(&space);
    assert_eq!((after.groups.len(), after.groups[0].delta), (1, Delta::Persisting));
    assert_eq!(after.groups[0].standing(&space.nodes[&again]).fingerprint, space.nodes[&first].fingerprint);

    rule(&mut resolved, &first, Decision::Resolve);
    resolved.meta.round.number = 2;
    file(&mut resolved, QA, bug(P1, STALE_TOTAL_REWORDED, 4, 0.9));
    assert_eq!(outcome(&resolved), Outcome::Hold);
}

#[test]
fn one_reviewers_rewording_merges_only_if_it_is_minor_and_names_no_file() {
    for (priority, path, groups) in [(P2, None, 1), (P1, None, 2), (P2, Some("cart.py"), 2)] {
        let mut space = clean_space();
        for title in ["The cached total is stale after a change", "Stale cached total shown at checkout"] {
            let finding = Finding { body: String::new(), ..bug(priority, title, 4, 0.8) };
            file(
                &mut space,
                QA,
                Finding { path: path.map(str::to_owned), start_line: None, end_line: None, ..finding },
            );
        }
        assert_eq!(review(&space).groups.len(), groups, "{priority} {path:?}");
    }
}

#[test]
fn a_peer_can_join_one_fault_in_two_files_and_a_severe_one_still_needs_a_ruling_for_each_place() {
    for (priority, left_open) in [(P2, 0), (P1, 1)] {
        let mut space = clean_space();
        let first = file(&mut space, ENGINEER, bug(priority, STALE_TOTAL, 4, 0.8));
        let second = file(&mut space, QA, bug(priority, "The sum is never reset", 9, 0.8).at("order.py", 9, 9));
        space.mark_duplicate(&second, &first).unwrap();
        file(&mut space, QA, bug(P3, SQL_INJECTION, 1, 0.8).at("other.py", 1, 1));
        assert_eq!(review(&space).group_of(&first).unwrap().other_places(), ["order.py:9"]);
        rule(&mut space, &first, Decision::Dismiss);
        assert_eq!(review(&space).open_findings(), left_open, "{priority}");
    }
}
