//! A space together with everything that follows from it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::consensus::GroupContext;
use super::{
    Axis, Coverage, Disagreement, Group, Node, NodeId, Outcome, Priority, ProposedFix, ReviewItem, Reviewer, Space,
    Status, Thread, Verdict,
};
use super::{axes, disagreement, replaced, verdict};

/// Starts the hidden line that ends each comment which Quorate adds to a pending review.
const SEAL_OPENING: &str = "<!-- quorate:seal ";

#[derive(Debug, Clone, PartialEq)]
pub struct Review {
    pub space: Space,
    /// The findings, in order of rank.
    pub groups: Vec<Arc<Group>>,
    /// Those groups and the person's comments, ranked together.
    pub items: Vec<ReviewItem>,
    pub disagreements: Vec<Disagreement>,
    pub coverage: Coverage,
    pub axes: Vec<Axis>,
    pub verdict: Verdict,
    /// Where each finding and comment is in `items`.
    item_index: Arc<FxHashMap<NodeId, usize>>,
    /// Counted once, since every frame shows it.
    filed: BTreeMap<Reviewer, usize>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct StatusChange<'a> {
    pub node: &'a Node,
    /// Absent for a new node.
    pub from: Option<Status>,
    pub to: Status,
}

/// By priority, then by support, then by confidence.
fn rank(item: &ReviewItem) -> (Priority, Reverse<(usize, u64)>) {
    let supporters = item.group().map(Group::confirmed_by).unwrap_or_default();
    // The person's own confirmation does not count here, so that triage never reshuffles the list.
    let support = supporters.into_iter().filter(|by| **by != Reviewer::Person).count();
    (item.priority(), Reverse((support, item.filed_confidence().to_bits())))
}

/// `None` if the space has none of these nodes.
fn finding(ids: &[NodeId], space: &Space, context: &GroupContext) -> Option<ReviewItem> {
    let members: Vec<_> = ids.iter().filter_map(|id| space.nodes.get(id).cloned()).collect();
    (!members.is_empty()).then(|| ReviewItem::Finding(Arc::new(Group::new(members, context))))
}

/// The person's comments, and the replies that have lost their thread.
fn comments(space: &Space, context: &GroupContext) -> Vec<ReviewItem> {
    let mut comments: Vec<_> = space.comments.values().cloned().collect();
    comments.sort_by_key(|comment| comment.position);
    let stranded = space.replies.values().filter(|reply| space.is_stranded(reply));
    comments.extend(stranded.map(|reply| Arc::new(reply.to_comment())));
    let mut items = Vec::new();
    for comment in comments {
        let is_published = context.published.contains(&comment.id);
        items.push(ReviewItem::of_comment(comment, space, is_published));
    }
    items
}

impl Review {
    pub fn of(space: Space) -> Self {
        let context = GroupContext::of(&space);
        let mut items: Vec<ReviewItem> = space.groups.iter().filter_map(|ids| finding(ids, &space, &context)).collect();
        items.extend(comments(&space, &context));
        items.sort_by_cached_key(rank);
        let mut item_index = FxHashMap::default();
        item_index.reserve(space.nodes.len());
        for (index, item) in items.iter().enumerate() {
            if let ReviewItem::Finding(group) = item {
                item_index.extend(group.members.iter().map(|node| (node.id.clone(), index)));
            } else {
                item_index.insert(item.id().clone(), index);
            }
        }
        Self::of_items(space, items, Arc::new(item_index))
    }

    /// The same as [`Self::of`], for a later version of this review's space. It shares what a step has left alone.
    pub fn later(&self, space: Space) -> Self {
        match self.items_in_same_order(&space) {
            Some(items) => Self::of_items(space, items, Arc::clone(&self.item_index)),
            None => Self::of(space),
        }
    }

    /// The items of a later version, if each keeps its place, as after a ruling or a viewed mark.
    fn items_in_same_order(&self, space: &Space) -> Option<Vec<ReviewItem>> {
        let context = GroupContext::of(space);
        let is_arranged_alike = space.groups == self.space.groups
            && space.nodes.len() == self.space.nodes.len()
            && context == GroupContext::of(&self.space)
            && comments(space, &context) == comments(&self.space, &context);
        if !is_arranged_alike {
            return None;
        }
        let changed: FxHashSet<&NodeId> = replaced(&self.space.nodes, &space.nodes).map(|(id, _)| id).collect();
        if !changed.iter().all(|id| self.item_index.contains_key(*id)) {
            return None;
        }
        let mut items = self.items.clone();
        for ids in space.groups.iter().filter(|ids| ids.iter().any(|id| changed.contains(id))) {
            let item = finding(ids, space, &context)?;
            let place = &mut items[*self.item_index.get(item.id())?];
            if rank(&item) != rank(place) {
                return None;
            }
            *place = item;
        }
        Some(items)
    }

    fn of_items(space: Space, items: Vec<ReviewItem>, item_index: Arc<FxHashMap<NodeId, usize>>) -> Self {
        let mut groups = Vec::new();
        for item in &items {
            if let ReviewItem::Finding(group) = item {
                groups.push(Arc::clone(group));
            }
        }
        let disagreements = disagreement::find(&groups);
        let coverage = Coverage::of(&space);
        let axes = axes::assess(&space, &groups, &coverage);
        let verdict = verdict::finalize(&space, &items, &axes, disagreements.len());
        let mut filed: BTreeMap<Reviewer, usize> =
            space.meta.round.seats.keys().map(|seat| (seat.clone(), 0)).collect();
        for node in space.nodes.values().filter(|node| node.fixed_by.is_none()) {
            if let Some(count) = filed.get_mut(&node.reviewer) {
                *count += 1;
            }
        }
        Self { space, groups, items, disagreements, coverage, axes, verdict, item_index, filed }
    }

    /// How many findings of one of this round's seats have not been fixed.
    pub fn filed_by(&self, seat: &Reviewer) -> usize {
        self.filed.get(seat).copied().unwrap_or(0)
    }

    /// How far reading has come, if that alone holds the change. "Hold" would then pass for a judgement of the code.
    pub fn unfinished_reading(&self) -> Option<&'static str> {
        let mut holding = self.verdict.reasons.iter().filter(|reason| reason.outcome != Outcome::Ship);
        let is_only_reading = self.verdict.outcome == Outcome::Hold && holding.all(|reason| reason.is_about_reading);
        if !is_only_reading || (self.space.meta.round.is_stale() && self.coverage.read_parts > 0) {
            None
        } else if self.coverage.read_parts == 0 {
            Some("not read yet")
        } else if self.coverage.unread.is_empty() {
            Some("being read")
        } else {
            Some("partly read")
        }
    }

    /// Minor ones do not count.
    pub fn open_findings(&self) -> usize {
        self.groups.iter().filter(|group| group.status.is_live() && !group.demoted).count()
    }

    /// All but the comments that the person has deleted.
    pub fn shown_items(&self) -> impl Iterator<Item = &ReviewItem> {
        self.items.iter().filter(|item| item.group().is_some() || item.status() != Status::Dismissed)
    }

    /// The items, and among them every other reply as a comment.
    pub fn items_with_replies(&self) -> Vec<ReviewItem> {
        let mut all = self.items.clone();
        for reply in self.space.replies.values().filter(|reply| !self.space.is_stranded(reply)) {
            all.push(ReviewItem::of_reply(reply, &self.space));
        }
        all.sort_by_cached_key(rank);
        all
    }

    /// The threads to show. One that only repeats a comment sent from here is not, until it is answered or resolved.
    pub fn threads(&self) -> impl Iterator<Item = &Arc<Thread>> {
        let is_echo = |thread: &Thread| {
            let is_answered = thread.comments.len() > 1 || self.space.reply_to(thread.id).is_some();
            !is_answered && !thread.is_resolved && self.is_started_by_a_card(thread)
        };
        self.space.conversation.threads.iter().filter(move |thread| !is_echo(thread))
    }

    /// Whether its first comment is a finding or a comment that was sent from here.
    pub fn is_started_by_a_card(&self, thread: &Thread) -> bool {
        let meta = &self.space.meta;
        let is_from_the_browser = meta.publications.iter().any(|sent| sent.id == thread.review && sent.has_taken_up)
            && !thread.comments[0].body.contains(SEAL_OPENING);
        meta.has_sent(thread.review) && !is_from_the_browser
    }

    pub fn node(&self, id: &NodeId) -> Option<&Node> {
        self.space.nodes.get(id).map(AsRef::as_ref)
    }

    pub fn group_of(&self, id: &NodeId) -> Option<&Group> {
        self.item(id)?.group()
    }

    /// The comment `id`, or the group that has the finding `id`.
    pub fn item(&self, id: &NodeId) -> Option<&ReviewItem> {
        self.item_index.get(id).map(|index| &self.items[*index])
    }

    /// What the finding or comment `id` itself proposes.
    pub fn fix_of(&self, id: &NodeId) -> Option<ProposedFix<'_>> {
        self.node(id).map(ProposedFix::from).or_else(|| self.item(id).map(ReviewItem::own_fix))
    }

    pub fn status_of(&self, id: &NodeId) -> Option<Status> {
        if let Some(comment) = self.space.comments.get(id) {
            return Some(comment.status());
        }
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
        self.groups.iter().flat_map(|group| group.members.iter().map(move |node| (group.as_ref(), node.as_ref())))
    }

    pub fn status_changes_since(&self, earlier: &Self) -> impl Iterator<Item = StatusChange<'_>> {
        let is_as_it_was = |group: &Group| {
            earlier
                .group_of(&group.lead().id)
                .is_some_and(|before| before.members.iter().map(Arc::as_ptr).eq(group.members.iter().map(Arc::as_ptr)))
        };
        // A node's status follows from its group's members alone, and a step leaves nearly all groups as they are.
        let is_shared =
            |index: usize, group| earlier.groups.get(index).is_some_and(|before| Arc::ptr_eq(before, group));
        (self.groups.iter().enumerate())
            .filter(move |(index, group)| !is_shared(*index, *group) && !is_as_it_was(group))
            .flat_map(|(_, group)| group.members.iter().map(move |node| (group, node)))
            .map(|(group, node)| StatusChange {
                node,
                from: earlier.status_of(&node.id),
                to: group.standing(node).status,
            })
            .filter(|change| change.from != Some(change.to))
    }
}
