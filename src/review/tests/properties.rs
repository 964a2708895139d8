use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::*;

const TITLES: [&str; 4] = [STALE_TOTAL, STALE_TOTAL_REWORDED, SQL_INJECTION, "The coupon query reads a stale total"];

fn any_seat() -> impl Strategy<Value = Reviewer> {
    select(Seat::ALL).prop_map(Reviewer::Seat)
}

fn any_node(author: impl Strategy<Value = Reviewer>) -> impl Strategy<Value = Node> {
    let finding = (select(Kind::ALL), select(Priority::ALL), select(&TITLES[..]), 1..14_u32, 0..=10_u8);
    (author, finding).prop_map(|(author, (kind, priority, title, line, tenths))| {
        let finding = Finding { kind, ..bug(priority, title, line, f64::from(tenths) / 10.0) };
        Node::new(&SpaceId::default(), 1, author, finding, None)
    })
}

#[derive(Debug, Clone)]
enum AgentAction {
    File(Box<Node>),
    Opine(Index, Reviewer, Stance),
}

fn any_actions<S: Strategy<Value = Reviewer> + 'static>(actor: fn() -> S) -> impl Strategy<Value = Vec<AgentAction>> {
    let file = any_node(actor()).prop_map(|node| AgentAction::File(Box::new(node)));
    let opine =
        (any::<Index>(), actor(), select(Stance::ALL)).prop_map(|(on, by, stance)| AgentAction::Opine(on, by, stance));
    prop::collection::vec(prop_oneof![file, opine], 0..24)
}

fn play(space: &mut Space, actions: Vec<AgentAction>) {
    for action in actions {
        match action {
            AgentAction::File(node) => _ = space.file([*node]),
            AgentAction::Opine(_, _, _) if space.nodes.is_empty() => {}
            AgentAction::Opine(on, by, stance) => {
                let id = space.nodes.keys().nth(on.index(space.nodes.len())).unwrap().clone();
                _ = space.give_opinion(&id, opinion(by, stance));
            }
        }
    }
}

proptest! {
    #[test]
    fn one_agent_alone_confirms_nothing(actions in any_actions(|| select(vec![ARCHITECT, SECURITY]))) {
        let mut space = clean_space();
        play(&mut space, actions);
        for (group, node) in review(&space).nodes() {
            prop_assert_eq!(group.standing(node).status, Status::Open);
        }
    }

    #[test]
    fn every_confirmation_is_another_agents(actions in any_actions(any_seat)) {
        let agent = |by: &Reviewer| by.name().replace("security", "architect").replace("performance", "engineer");
        let mut space = clean_space();
        play(&mut space, actions);
        for (group, node) in review(&space).nodes() {
            let standing = group.standing(node);
            prop_assert!(standing.confirmed_by.iter().all(|by| agent(by) != agent(&node.reviewer)));
            prop_assert!(standing.status != Status::ConsensusReady || !standing.confirmed_by.is_empty());
        }
    }

    #[test]
    fn agents_never_soften_a_verdict(earlier in any_actions(any_seat), later in any_actions(any_seat)) {
        let mut space = clean_space();
        play(&mut space, earlier);
        let before = outcome(&space);
        play(&mut space, later);
        prop_assert!(outcome(&space) >= before);
    }

    #[test]
    fn an_axis_never_softens_a_verdict(
        actions in any_actions(any_seat),
        axes in prop::collection::vec((select(AxisName::ALL), select(AxisResult::ALL), any::<bool>()), 0..7),
    ) {
        let mut space = clean_space();
        play(&mut space, actions);
        let before = outcome(&space);
        for (name, result, gated) in axes {
            space.meta.gates.insert(name, gated);
            Arc::make_mut(&mut space.change).measured.push(Axis { name, result, gated, detail: String::new() });
        }
        let after = review(&space);
        prop_assert!(after.verdict.outcome >= before);
        let is_unclear = |axis: &Axis| axis.gated && !matches!(axis.result, AxisResult::Pass | AxisResult::Warn);
        prop_assert!(!after.axes.iter().any(is_unclear) || after.verdict.outcome != Outcome::Ship);
    }

    #[test]
    fn a_review_that_follows_another_is_the_one_derived_afresh(
        earlier in any_actions(any_seat),
        steps in prop::collection::vec((0..7, any::<Index>(), any_seat(), any_node(any_seat())), 1..12),
    ) {
        let mut space = clean_space();
        play(&mut space, earlier);
        let mut followed = review(&space);
        for (step, on, by, node) in steps {
            let ids: Vec<NodeId> = space.nodes.keys().cloned().collect();
            match step {
                _ if ids.is_empty() => _ = space.file([node]),
                0 => _ = space.file([node]),
                1 => _ = rule(&mut space, on.get(&ids), Decision::Dismiss),
                2 => _ = rule(&mut space, on.get(&ids), Decision::Confirm),
                3 => _ = space.give_opinion(on.get(&ids), opinion(by, *on.get(Stance::ALL))),
                4 => _ = space.set_priority(on.get(&ids), node.finding.priority),
                5 => space.meta.level = *on.get(Level::ALL),
                _ => space.meta.round.number += 1,
            }
            followed = followed.later(space.clone());
            prop_assert_eq!(&followed, &review(&space));
        }
    }

    #[test]
    fn filing_one_by_one_in_several_files_gives_the_groups_of_the_whole(
        nodes in prop::collection::vec((any_node(any_seat()), select(&["a.py", "b.py", "c.py"][..])), 0..16),
    ) {
        let mut space = clean_space();
        for (node, path) in nodes {
            file(&mut space, node.reviewer, Finding { path: Some(path.to_owned()), ..node.finding });
        }
        let mut whole = space.clone();
        whole.regroup();
        prop_assert_eq!(space.groups, whole.groups);
    }

    #[test]
    fn exactly_the_new_and_changed_entries_count_as_replaced(fates in prop::collection::vec(0..4, 0..20)) {
        let mut before = BTreeMap::new();
        let mut after = BTreeMap::new();
        let mut expected = Vec::new();
        for (number, fate) in fates.into_iter().enumerate() {
            let id = NodeId(format!("{number:02}"));
            let value = Arc::new(number);
            let [is_kept, is_changed, is_new] = [0, 1, 2].map(|kind| fate == kind);
            if !is_new {
                before.insert(id.clone(), Arc::clone(&value));
            }
            if is_kept {
                after.insert(id, value);
            } else if is_changed || is_new {
                after.insert(id.clone(), Arc::new(number));
                expected.push(id);
            }
        }
        prop_assert_eq!(replaced(&before, &after).map(|(id, _)| id.clone()).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn order_of_arrival_changes_nothing(
        (nodes, shuffled) in prop::collection::vec(any_node(any_seat()), 0..16)
            .prop_flat_map(|nodes| (Just(nodes.clone()), Just(nodes).prop_shuffle())),
        stances in prop::collection::btree_map(any_seat(), select(Stance::ALL), 0..3),
    ) {
        let arrive = |nodes: Vec<Node>, stances: Vec<(&Reviewer, &Stance)>| {
            let mut space = clean_space();
            for node in nodes {
                let id = node.id.clone();
                space.file([node]);
                for (by, stance) in &stances {
                    _ = space.give_opinion(&id, opinion((*by).clone(), **stance));
                }
            }
            Review::of(space)
        };
        prop_assert_eq!(arrive(nodes, stances.iter().collect()), arrive(shuffled, stances.iter().rev().collect()));
    }
}
