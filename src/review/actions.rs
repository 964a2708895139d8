//! The ways in which reviewers and the person add facts to a space.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{
    CommentState, Decision, Judgement, Node, NodeId, Opinion, PartKey, Priority, Reviewer, Ruling, Space, SpaceStatus,
    Wording, duplicates,
};

/// What takes one of the person's steps back.
#[derive(Debug, Clone, PartialEq)]
pub enum Undo {
    Rulings(Vec<(NodeId, Option<Ruling>)>),
    Viewed(String, BTreeSet<PartKey>),
    Waivers(Vec<Reviewer>),
    FixedBy(NodeId, Reviewer),
    Wording { id: NodeId, before: Wording, after: Wording },
    Priority(NodeId, Priority),
    CommentState(NodeId, CommentState),
    Many(Vec<Undo>),
}

impl Undo {
    /// The finding or comment that the step was about, or the first of them.
    pub fn subject(&self) -> Option<&NodeId> {
        match self {
            Self::Rulings(rulings) => rulings.first().map(|(id, _)| id),
            Self::FixedBy(id, _) | Self::Wording { id, .. } | Self::Priority(id, _) | Self::CommentState(id, _) => {
                Some(id)
            }
            Self::Many(steps) => steps.iter().find_map(Self::subject),
            Self::Viewed(..) | Self::Waivers(_) => None,
        }
    }
}

impl Space {
    /// Adds the nodes that are not here yet, and says how many those were.
    pub fn file(&mut self, nodes: impl IntoIterator<Item = Node>) -> usize {
        let mut new = Vec::new();
        for node in nodes {
            if !self.nodes.contains_key(&node.id) {
                new.push(node.id.clone());
                self.nodes.insert(node.id.clone(), Arc::new(node));
            }
        }
        self.inherit_rulings(&new);
        let added = new.len();
        if added > 0 {
            self.regroup_around(&new);
            if self.meta.status == SpaceStatus::Completed {
                self.meta.status = SpaceStatus::AwaitingApproval;
            }
        }
        added
    }

    pub(super) fn node_mut(&mut self, id: &NodeId) -> Result<&mut Node, String> {
        self.nodes.get_mut(id).map(Arc::make_mut).ok_or_else(|| format!("there is no finding `{id}`"))
    }

    /// Why `by` may not confirm or challenge this finding, or call it a duplicate of that one, if so.
    pub fn check_opinion(&self, id: &NodeId, by: &Reviewer, duplicate_of: Option<&NodeId>) -> Result<(), String> {
        if self.comments.contains_key(id) || self.replies.contains_key(id) {
            return Err(format!("`{id}` is the person's own comment, which needs nobody's opinion"));
        }
        let node = self.nodes.get(id).ok_or_else(|| format!("there is no finding `{id}`"))?;
        if !by.is_peer_of(&node.reviewer) {
            return Err(format!("`{id}` is your own finding, and only a peer can confirm or challenge it"));
        }
        match duplicate_of {
            Some(original) if original == id || !self.nodes.contains_key(original) => {
                Err(format!("`duplicate_of` must name another finding, and `{original}` is none"))
            }
            _ => Ok(()),
        }
    }

    /// Records a peer's confirmation or challenge, in place of any earlier word of theirs.
    pub fn give_opinion(&mut self, id: &NodeId, opinion: Opinion) -> Result<(), String> {
        self.check_opinion(id, &opinion.by, None)?;
        let node = self.node_mut(id)?;
        node.opinions.retain(|earlier| earlier.by != opinion.by);
        node.opinions.push(opinion);
        node.opinions.sort_by(|one, other| one.by.cmp(&other.by));
        Ok(())
    }

    /// Records a peer's word that `id` is the same fault as `original`, which makes them one group.
    pub fn mark_duplicate(&mut self, id: &NodeId, original: &NodeId) -> Result<(), String> {
        self.node_mut(id)?.same_as = Some(original.clone());
        self.regroup_around(std::slice::from_ref(id));
        Ok(())
    }

    /// Records the judge's word on a finding and its duplicates. The caller must have checked that it awaits one.
    pub fn judge(&mut self, id: &NodeId, judgement: &Judgement) -> Result<(), String> {
        if !(0.0..=1.0).contains(&judgement.confidence) || judgement.evidence.is_empty() {
            return Err("a judgement needs `evidence`, and a `confidence` from 0 to 1".to_owned());
        }
        for member in self.group_with(id) {
            self.node_mut(&member)?.judgement = Some(judgement.clone());
        }
        Ok(())
    }

    pub(super) fn group_with(&self, id: &NodeId) -> Vec<NodeId> {
        self.groups.iter().find(|group| group.contains(id)).cloned().unwrap_or_default()
    }

    /// The findings that the person's word on `id` is about. A P0 or P1 on other code needs a word of its own, even
    /// if a model has called it a duplicate.
    fn ruled_with(&self, id: &NodeId, mut group: Vec<NodeId>) -> Vec<NodeId> {
        group.retain(|member| match (self.nodes.get(id), self.nodes.get(member)) {
            (Some(ruled), Some(other)) => !other.filed_priority().is_severe() || !duplicates::are_apart(ruled, other),
            _ => true,
        });
        group
    }

    /// Records a seat's second look at a finding, and at its duplicates, after the code changed.
    pub fn recheck(&mut self, id: &NodeId, by: &Reviewer, is_fixed: bool) -> Result<(), String> {
        self.node_mut(id)?;
        let is_due = |id: &NodeId| self.nodes.get(id).is_some_and(|node| node.awaits_recheck && node.rule.is_none());
        if !self.group_with(id).iter().any(is_due) {
            return Err(format!("`{id}` is not waiting for a re-check: its code has not changed"));
        }
        for member in self.group_with(id) {
            let node = self.node_mut(&member)?;
            if std::mem::take(&mut node.awaits_recheck) && is_fixed && node.rule.is_none() {
                node.fixed_by = Some(by.clone());
            }
        }
        Ok(())
    }

    /// Applies the person's ruling to a finding and to those in its group that are no more severe. `None` reopens them.
    /// On a comment or a reply, a dismissal deletes it.
    pub fn rule(&mut self, id: &NodeId, ruling: Option<Ruling>) -> Result<Undo, String> {
        self.rule_in_group(id, self.group_with(id), ruling)
    }

    /// [`Self::rule`] for each in turn, without a search through all the groups for each.
    pub fn rule_each(&mut self, rulings: Vec<(NodeId, Option<Ruling>)>) -> Result<Undo, String> {
        let groups = Arc::clone(&self.groups);
        let mut homes: FxHashMap<&NodeId, &Vec<NodeId>> = FxHashMap::default();
        for group in groups.iter() {
            homes.extend(group.iter().map(|id| (id, group)));
        }
        let mut undo = Vec::new();
        for (id, ruling) in rulings {
            let group = homes.get(&id).map(|group| group.to_vec()).unwrap_or_default();
            undo.push(self.rule_in_group(&id, group, ruling)?);
        }
        Ok(Undo::Many(undo))
    }

    fn rule_in_group(&mut self, id: &NodeId, group: Vec<NodeId>, ruling: Option<Ruling>) -> Result<Undo, String> {
        let decision = ruling.as_ref().map(|ruling| ruling.decision);
        if let Some(undo) = self.set_comment_state(id, decision.into()) {
            return Ok(undo);
        }
        let priority = self.node_mut(id)?.finding.priority;
        let group = self.ruled_with(id, group);
        let mut earlier = Vec::new();
        let mut undo = Vec::new();
        let stands = ruling.as_ref().is_none_or(|ruling| ruling.decision == Decision::Confirm);
        for member in group {
            let node = self.node_mut(&member)?;
            if node.finding.priority >= priority {
                // The person's word outweighs a seat's that it is fixed.
                let overruled = node.fixed_by.take_if(|by| stands && *by != Reviewer::Checks);
                undo.extend(overruled.map(|by| Undo::FixedBy(member.clone(), by)));
                node.is_ruling_stale &= ruling.is_none();
                earlier.push((member, std::mem::replace(&mut node.ruling, ruling.clone())));
            }
        }
        undo.push(Undo::Rulings(earlier));
        Ok(Undo::Many(undo))
    }

    /// Replaces the person's marks on a file.
    pub fn set_viewed(&mut self, path: &str, parts: impl IntoIterator<Item = PartKey>) -> Undo {
        let viewed = Arc::make_mut(&mut self.viewed);
        let earlier = viewed.remove(path);
        viewed.add(path, parts);
        if !earlier.is_empty() {
            self.meta.earlier_marks.forget(path);
        }
        Undo::Viewed(path.to_owned(), earlier)
    }

    pub fn set_part_viewed(&mut self, path: &str, part: PartKey, is_viewed: bool) -> Undo {
        let viewed = Arc::make_mut(&mut self.viewed);
        let earlier = viewed.remove(path);
        let others = earlier.iter().filter(|other| **other != part).cloned();
        viewed.add(path, others.chain(is_viewed.then(|| part.clone())));
        if !is_viewed {
            self.meta.earlier_marks.forget(path);
        }
        Undo::Viewed(path.to_owned(), earlier)
    }

    /// Stops unfinished seats from holding the verdict: the named one, or all of them.
    pub fn waive(&mut self, only: Option<&Reviewer>) -> Result<Undo, String> {
        let mut waived = Vec::new();
        for (reviewer, run) in &mut self.meta.round.seats {
            if run.is_unfinished() && !run.waived && only.is_none_or(|only| only == reviewer) {
                run.waived = true;
                waived.push(reviewer.clone());
            }
        }
        if waived.is_empty() {
            return Err(match only.map(|seat| (seat, self.meta.round.seats.get(seat))) {
                Some((seat, None)) => format!("this review has no seat `{seat}`"),
                Some((seat, Some(run))) if !run.waived => format!("{seat} is {}, so it needs no waiver", run.state),
                _ => "no seat that has failed or is incomplete is left to waive".to_owned(),
            });
        }
        Ok(Undo::Waivers(waived))
    }

    pub fn undo(&mut self, undo: Undo) -> Result<(), String> {
        match undo {
            Undo::Rulings(rulings) => {
                for (id, ruling) in rulings {
                    self.node_mut(&id)?.ruling = ruling;
                }
            }
            Undo::CommentState(id, state) => _ = self.set_comment_state(&id, state),
            Undo::FixedBy(id, by) => self.node_mut(&id)?.fixed_by = Some(by),
            Undo::Viewed(path, parts) => _ = self.set_viewed(&path, parts),
            Undo::Wording { id, before, after } => self.restore_wording(&id, before, &after)?,
            Undo::Priority(id, priority) => self.set_own_priority(&id, priority)?,
            Undo::Many(steps) => steps.into_iter().rev().try_for_each(|step| self.undo(step))?,
            Undo::Waivers(seats) => {
                for (_, run) in self.meta.round.seats.iter_mut().filter(|(seat, _)| seats.contains(seat)) {
                    run.waived = false;
                }
            }
        }
        Ok(())
    }
}
