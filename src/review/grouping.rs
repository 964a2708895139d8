//! Keeps a space's groups current. Findings in different files are grouped apart, so a new one disturbs only its own.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Node, NodeId, Reviewer, Space, duplicates};

impl Space {
    pub fn regroup(&mut self) {
        self.groups = Arc::new(self.in_order(self.group(self.nodes.values().map(AsRef::as_ref).collect())));
    }

    /// Groups anew the files that these nodes are in, and the files that a peer has linked to those.
    pub(super) fn regroup_around(&mut self, ids: &[NodeId]) {
        if self.has_a_finding_with_no_file() {
            return self.regroup();
        }
        let path_of = |id: &NodeId| self.nodes.get(id).and_then(|node| node.finding.path.as_deref());
        let mut paths: HashSet<Option<&str>> = ids.iter().map(path_of).collect();
        for node in self.nodes.values() {
            if let Some(original) = &node.same_as {
                paths.extend([path_of(&node.id), path_of(original)]);
            }
        }
        let is_touched = |node: &&Node| paths.contains(&node.finding.path.as_deref());
        let touched: Vec<&Node> = self.nodes.values().map(AsRef::as_ref).filter(is_touched).collect();
        let touched_ids: FxHashSet<&NodeId> = touched.iter().map(|node| &node.id).collect();
        let mut kept = Vec::new();
        for group in self.groups.iter() {
            let untouched: Vec<NodeId> = group.iter().filter(|id| !touched_ids.contains(id)).cloned().collect();
            if !untouched.is_empty() {
                kept.push(untouched);
            }
        }
        // Those that are kept are in order already.
        let mut kept = kept.into_iter();
        let mut groups = Vec::new();
        for group in self.in_order(self.group(touched)) {
            let key = self.order_key(&group);
            let earlier = kept.as_slice().partition_point(|other| self.order_key(other) < key);
            groups.extend(kept.by_ref().take(earlier));
            groups.push(group);
        }
        groups.extend(kept);
        self.groups = Arc::new(groups);
    }

    /// Such a finding may repeat one in any file.
    fn has_a_finding_with_no_file(&self) -> bool {
        self.nodes.values().any(|node| node.finding.path.is_none())
    }

    fn group(&self, nodes: Vec<&Node>) -> Vec<Vec<NodeId>> {
        let is_one_pool = self.has_a_finding_with_no_file();
        let mut pools: BTreeMap<Option<&str>, Vec<&Node>> = BTreeMap::new();
        for node in &nodes {
            let pool = if is_one_pool { None } else { node.finding.path.as_deref() };
            pools.entry(pool).or_default().push(node);
        }
        let mut groups: Vec<Vec<NodeId>> =
            pools.into_values().flat_map(|pool| duplicates::group(pool.into_iter())).collect();
        self.join_linked(&nodes, &mut groups);
        groups
    }

    /// Joins the groups that a peer has called one fault, unless that would put an open finding under a closed one.
    fn join_linked(&self, nodes: &[&Node], groups: &mut Vec<Vec<NodeId>>) {
        let mut homes: HashMap<NodeId, usize> = HashMap::new();
        for (home, group) in groups.iter().enumerate() {
            homes.extend(group.iter().map(|id| (id.clone(), home)));
        }
        for node in nodes {
            let original = node.same_as.as_ref().and_then(|original| homes.get(original));
            let Some((&kept, &joined)) = original.zip(homes.get(&node.id)) else { continue };
            let is_hidden = |one: &NodeId, other: &NodeId| {
                let one = &self.nodes[one];
                let other = &self.nodes[other];
                duplicates::would_hide(one, other) || duplicates::would_hide(other, one)
            };
            if kept == joined || groups[kept].iter().any(|one| groups[joined].iter().any(|other| is_hidden(one, other)))
            {
                continue;
            }
            let members = std::mem::take(&mut groups[joined]);
            homes.extend(members.iter().map(|id| (id.clone(), kept)));
            groups[kept].extend(members);
            groups[kept].sort_by_key(|id| self.nodes[id].finding.priority);
        }
        groups.retain(|group| !group.is_empty());
    }

    /// In an order that does not depend on the order in which the findings arrived.
    fn in_order(&self, mut groups: Vec<Vec<NodeId>>) -> Vec<Vec<NodeId>> {
        groups.sort_by_cached_key(|group| self.order_key(group));
        groups
    }

    fn order_key(&self, group: &[NodeId]) -> ([&str; 2], &Reviewer, Option<u32>, &NodeId) {
        let lead = &self.nodes[&group[0]];
        (lead.filed_text(), &lead.reviewer, lead.finding.start_line, &lead.id)
    }
}
