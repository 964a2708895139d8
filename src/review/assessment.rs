//! A space together with everything that follows from it.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Axis, Coverage, Disagreement, Group, Node, NodeId, Space, Status, Thread, Verdict};
use super::{axes, disagreement, verdict};

#[derive(Debug, Clone, PartialEq)]
pub struct Review {
    pub space: Space,
    /// By priority, then by support, then by confidence.
    pub groups: Vec<Group>,
    pub disagreements: Vec<Disagreement>,
    pub coverage: Coverage,
    pub axes: Vec<Axis>,
    pub verdict: Verdict,
    group_index: FxHashMap<NodeId, usize>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct StatusChange<'a> {
    pub node: &'a Node,
    /// Absent for a new node.
    pub from: Option<Status>,
    pub to: Status,
}

impl Review {
    pub fn of(space: Space) -> Self {
        let sent = space.meta.publications.iter().filter(|publication| publication.url.is_some());
        let published: HashSet<&NodeId> = sent.flat_map(|publication| &publication.nodes).collect();
        let mut groups: Vec<Group> = (space.groups.iter())
            .map(|ids| ids.iter().filter_map(|id| space.nodes.get(id).cloned()).collect::<Vec<_>>())
            .filter(|members| !members.is_empty())
            .map(|members| Group::new(members, &space, &published))
            .collect();
        for reply in space.replies.values().filter(|reply| space.is_stranded(reply)) {
            groups.push(Group::new(vec![Arc::new(reply.to_comment())], &space, &published));
        }
        groups.sort_by_cached_key(|group| {
            // The person's own confirmation does not count here, so that triage never reshuffles the list.
            let support = group.confirmed_by().into_iter().filter(|by| **by != super::Reviewer::Person).count();
            let finding = &group.lead().finding;
            (finding.priority, Reverse((support, finding.confidence.to_bits())))
        });
        let group_index = (groups.iter().enumerate())
            .flat_map(|(index, group)| group.members.iter().map(move |node| (node.id.clone(), index)))
            .collect();
        let disagreements = disagreement::find(&groups);
        let coverage = Coverage::of(&space);
        let axes = axes::assess(&space, &groups, &coverage);
        let verdict = verdict::finalize(&space, &groups, &axes, disagreements.len());
        Self { space, groups, disagreements, coverage, axes, verdict, group_index }
    }

    /// Neither minor ones nor the person's own comments count.
    pub fn open_findings(&self) -> usize {
        self.groups
            .iter()
            .filter(|group| group.status.is_live() && !group.demoted && !group.lead().is_comment())
            .count()
    }

    /// All but the comments that the person has deleted.
    pub fn shown_groups(&self) -> impl Iterator<Item = &Group> {
        let is_deleted = |group: &Group| group.lead().is_comment() && group.status == Status::Dismissed;
        self.groups.iter().filter(move |group| !is_deleted(group))
    }

    /// The replies that are not among the groups, each as a comment in a group of its own.
    pub fn replies_as_groups(&self) -> impl Iterator<Item = Group> {
        let replies = self.space.replies.values().filter(|reply| !self.space.is_stranded(reply));
        replies.map(|reply| Group::new(vec![Arc::new(reply.to_comment())], &self.space, &HashSet::new()))
    }

    /// The threads to show. One that only repeats a comment sent from here is not, until somebody answers it.
    pub fn threads(&self) -> impl Iterator<Item = &Arc<Thread>> {
        let is_echo = |thread: &Thread| thread.remarks.len() == 1 && self.space.meta.has_sent(thread.review);
        self.space.conversation.threads.iter().filter(move |thread| !is_echo(thread))
    }

    pub fn node(&self, id: &NodeId) -> Option<&Node> {
        self.space.nodes.get(id).map(AsRef::as_ref)
    }

    pub fn group_of(&self, id: &NodeId) -> Option<&Group> {
        self.group_index.get(id).map(|index| &self.groups[*index])
    }

    pub fn status_of(&self, id: &NodeId) -> Option<Status> {
        if let Some(reply) = self.space.replies.get(id) {
            return Some(reply.status());
        }
        Some(self.group_of(id)?.standing(self.node(id)?).status)
    }

    pub fn disagreements_about<'a>(&'a self, group: &'a Group) -> impl Iterator<Item = &'a Disagreement> {
        let is_member = |id: &NodeId| group.members.iter().any(|node| node.id == *id);
        self.disagreements.iter().filter(move |disagreement| disagreement.nodes().iter().any(is_member))
    }

    /// The findings of other reviewers that clash with this group's lead.
    pub fn opponents<'a>(&'a self, group: &'a Group) -> impl Iterator<Item = &'a Node> {
        let clashes =
            self.disagreements_about(group).filter(|disagreement| matches!(disagreement, Disagreement::Clash(_)));
        let mut seen = HashSet::from([&group.lead().id]);
        let is_ours = |node: &Node| {
            group.members.iter().any(|member| member.id == node.id) && !disagreement::clashes(node, group.lead())
        };
        let others = clashes.flat_map(Disagreement::nodes).filter(move |id| seen.insert(id));
        others.filter_map(|id| self.node(id)).filter(move |node| !is_ours(node))
    }

    /// Every node with its group, in order of rank.
    pub fn nodes(&self) -> impl Iterator<Item = (&Group, &Node)> {
        self.groups.iter().flat_map(|group| group.members.iter().map(move |node| (group, node.as_ref())))
    }

    pub fn status_changes_since(&self, earlier: &Self) -> impl Iterator<Item = StatusChange<'_>> {
        let is_as_it_was = |group: &Group| {
            earlier
                .group_of(&group.lead().id)
                .is_some_and(|before| before.members.iter().map(Arc::as_ptr).eq(group.members.iter().map(Arc::as_ptr)))
        };
        // A node's status follows from its group's members alone, and a step leaves nearly all groups as they are.
        let changed = self.groups.iter().filter(move |group| !is_as_it_was(group));
        changed
            .flat_map(|group| group.members.iter().map(move |node| (group, node)))
            .map(|(group, node)| StatusChange {
                node,
                from: earlier.status_of(&node.id),
                to: group.standing(node).status,
            })
            .filter(|change| change.from != Some(change.to))
    }
}
