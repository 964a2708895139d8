//! Groups findings about one defect, by average-linkage clustering of their texts.
//!
//! Text decides. Position only supports it: overlapping anchors count a little in favour, and distant ones forbid.

use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::anchor_index::AnchorIndex;
use super::similarity::{self, Vector};
use super::{Decision, Node, NodeId, Reviewer};

/// The least average similarity at which two groups are one.
const SAME_DEFECT: f64 = 0.18;
/// Findings on the same lines name the same identifiers whatever they are about, so they must agree on more.
const SAME_DEFECT_IN_PLACE: f64 = 0.3;
/// A reviewer that names no file does repeat itself, once for each place that it saw the defect.
const REPEATED: f64 = 0.2;
/// Otherwise it rarely does, so two of its findings must be near copies. So must severe ones: one ruling closes a group.
const REPEATED_EXACTLY: f64 = 0.6;
/// Makes the overlapping pairs merge first when one mistake is made twice, a few lines apart.
const OVERLAP_BONUS: f64 = 0.05;
/// Anchors further apart than this are two places.
const NEARBY_LINES: u32 = 5;
/// Only each finding's closest neighbours start a merge, which keeps memory linear.
const NEIGHBOURS: usize = 24;
/// Of the findings on the same few lines, each is compared with no more than this.
const MAX_COMPARED: usize = 200;

struct Cluster {
    members: Vec<usize>,
    /// The sum of the members' vectors: the dot product of two sums is the sum over all pairs.
    sum: Vector,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Shelf<'a> {
    All,
    NoFile,
    /// Every finding in the file.
    File(&'a str),
    /// Those that name the file and no lines.
    NoLines(&'a str),
}

struct Clustering<'a> {
    nodes: Vec<&'a Node>,
    vectors: Vec<Vector>,
    rulings: Rulings,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rulings {
    /// What the person has closed or lowered is kept apart from what they have not.
    Separate,
    /// For asking which ruled finding a new one repeats.
    Ignore,
}

/// Whether two findings are known to be in different places.
pub fn are_apart(one: &Node, other: &Node) -> bool {
    distance(one, other).is_none_or(|lines| lines > NEARBY_LINES)
}

/// In lines, or `None` in different files. A finding with no anchor may be anywhere.
fn distance(one: &Node, other: &Node) -> Option<u32> {
    match (one.finding.anchor(), other.finding.anchor()) {
        (Some(one), Some(other)) => one.distance(&other),
        _ => match (&one.finding.path, &other.finding.path) {
            (Some(one), Some(other)) if one != other => None,
            _ => Some(0),
        },
    }
}

/// Every node in exactly one group, each group with its lead first.
pub fn group<'a>(nodes: impl Iterator<Item = &'a Node>) -> Vec<Vec<NodeId>> {
    group_with(nodes, Rulings::Separate)
}

pub fn group_with<'a>(nodes: impl Iterator<Item = &'a Node>, rulings: Rulings) -> Vec<Vec<NodeId>> {
    let mut nodes: Vec<&Node> = nodes.collect();
    nodes.sort_by_key(|node| (node.filed_text(), &node.reviewer, node.finding.start_line, &node.id));
    let vectors = similarity::vectors(nodes.iter().map(|node| (node.filed_text(), node.finding.anchor().is_some())));
    let clustering = Clustering { nodes, vectors, rulings };
    clustering.merge().into_iter().map(|cluster| clustering.lead_first(cluster)).collect()
}

/// Whether `other` would be folded under a finding that the person has closed or lowered, without a ruling of its own.
pub fn would_hide(ruled: &Node, other: &Node) -> bool {
    let takes_the_lead = other.finding.priority < ruled.filed_priority().min(ruled.finding.priority);
    let is_as_mild = !ruled.is_closed_by_the_person() && other.finding.priority >= ruled.finding.priority;
    ruled.is_softened() && other.closing().is_none() && !takes_the_lead && !is_as_mild
}

/// Rounded, so that ties are ties whatever the order of summation.
fn score(similarity: f64) -> i64 {
    (similarity * 1e6).round() as i64
}

impl Clustering<'_> {
    fn merge(&self) -> Vec<Cluster> {
        let alone = |(index, vector): (usize, &Vector)| Some(Cluster { members: vec![index], sum: vector.clone() });
        let mut clusters: Vec<Option<Cluster>> = self.vectors.iter().enumerate().map(alone).collect();
        let mut home: Vec<usize> = (0..self.nodes.len()).collect();
        let mut candidates = self.close_pairs();
        while let Some((queued, one, other)) = candidates.pop() {
            let Some(first) = &clusters[home[one]] else { continue };
            let Some(second) = &clusters[home[other]] else { continue };
            if home[one] == home[other] {
                continue;
            }
            let average = first.sum.dot(&second.sum) / (first.members.len() * second.members.len()) as f64;
            let Some(link) = self.link(one, other, average) else { continue };
            if link < queued {
                candidates.push((link, one, other));
            } else if first.members.iter().all(|a| second.members.iter().all(|b| self.may_share_a_group(*a, *b))) {
                let first_is_larger = first.members.len() >= second.members.len();
                let (kept, merged) = if first_is_larger { (home[one], home[other]) } else { (home[other], home[one]) };
                if let (Some(merged), Some(cluster)) = (clusters[merged].take(), &mut clusters[kept]) {
                    for member in merged.members.iter() {
                        home[*member] = kept;
                    }
                    cluster.members.extend(merged.members);
                    cluster.sum.add(&merged.sum);
                }
            }
        }
        clusters.into_iter().flatten().collect()
    }

    /// The pairs that could start a merge. Two anchored findings are compared only if they are near each other. One
    /// with no anchor may be anywhere, so its likes are found through an inverted index.
    fn close_pairs(&self) -> BinaryHeap<(i64, usize, usize)> {
        let mut postings: FxHashMap<(Shelf, usize), Vec<(usize, f64)>> = FxHashMap::default();
        let mut pairs = BinaryHeap::new();
        let mut similarities = vec![0.0; self.nodes.len()];
        let mut met = Vec::new();
        let places = AnchorIndex::new(self.nodes.iter().copied());
        let needs_postings = self.nodes.iter().any(|node| node.finding.anchor().is_none());
        for (index, vector) in self.vectors.iter().enumerate() {
            let finding = &self.nodes[index].finding;
            let (searched, listed): (&[Shelf], &[Shelf]) = match (finding.path.as_deref(), finding.anchor()) {
                _ if !needs_postings => (&[], &[]),
                (None, _) => (&[Shelf::All], &[Shelf::All, Shelf::NoFile]),
                (Some(path), None) => {
                    (&[Shelf::File(path), Shelf::NoFile], &[Shelf::All, Shelf::File(path), Shelf::NoLines(path)])
                }
                (Some(path), Some(_)) => (&[Shelf::NoLines(path), Shelf::NoFile], &[Shelf::All, Shelf::File(path)]),
            };
            for (term, weight) in &vector.0 {
                for (other, other_weight) in
                    searched.iter().filter_map(|shelf| postings.get(&(*shelf, *term))).flatten()
                {
                    if similarities[*other] == 0.0 {
                        met.push(*other);
                    }
                    similarities[*other] += weight * other_weight;
                }
                for shelf in listed {
                    postings.entry((*shelf, *term)).or_default().push((index, *weight));
                }
            }
            if let Some(anchor) = finding.anchor() {
                let earlier = places.near(anchor, NEARBY_LINES).filter(|other| *other < index);
                for other in earlier.filter(|other| self.is_compatible(index, *other, || 1.0)).take(MAX_COMPARED) {
                    similarities[other] = vector.dot(&self.vectors[other]);
                    met.push(other);
                }
            }
            let mut close: Vec<_> = (met.drain(..).map(|other| (other, std::mem::take(&mut similarities[other]))))
                .filter(|(other, similarity)| {
                    *similarity >= SAME_DEFECT && self.is_compatible(index, *other, || *similarity)
                })
                .filter_map(|(other, similarity)| Some((self.link(index, other, similarity)?, index, other)))
                .collect();
            if close.len() > NEIGHBOURS {
                close.select_nth_unstable_by(NEIGHBOURS, |one, other| other.cmp(one));
            }
            pairs.extend(close.into_iter().take(NEIGHBOURS));
        }
        pairs
    }

    /// How strongly a pair asks for its groups to merge, if it does.
    fn link(&self, one: usize, other: usize, similarity: f64) -> Option<i64> {
        let anchors = self.nodes[one].finding.anchor().zip(self.nodes[other].finding.anchor());
        let (least, bonus) = match anchors.map(|(one, other)| one.distance(&other)) {
            None => (SAME_DEFECT, 0.0),
            Some(Some(0)) => (SAME_DEFECT_IN_PLACE, OVERLAP_BONUS),
            Some(_) => (SAME_DEFECT_IN_PLACE, 0.0),
        };
        (score(similarity + bonus) >= score(least)).then(|| score(similarity + bonus))
    }

    fn may_share_a_group(&self, one: usize, other: usize) -> bool {
        self.is_compatible(one, other, || self.vectors[one].dot(&self.vectors[other]))
    }

    fn is_compatible(&self, one: usize, other: usize, similarity: impl Fn() -> f64) -> bool {
        let one = self.nodes[one];
        let other = self.nodes[other];
        // A defect that is reported after it was fixed, or on other code than was dismissed, is news.
        let is_fixed = |node: &Node| match node.decision() {
            Some(Decision::Resolve) => true,
            Some(Decision::Dismiss) if node.outdated => true,
            _ => node.fixed_by.is_some(),
        };
        let recurs =
            |earlier: &Node, later: &Node| earlier.round < later.round && is_fixed(earlier) && !is_fixed(later);
        if recurs(one, other) || recurs(other, one) {
            return false;
        }
        if self.rulings == Rulings::Separate && (would_hide(one, other) || would_hide(other, one)) {
            return false;
        }
        let distance = distance(one, other);
        if one.reviewer != other.reviewer {
            // A push can put the same mistake beside an old one, and one ruling would then close both.
            let is_severe = one.filed_priority().is_severe() || other.filed_priority().is_severe();
            let reach = if is_severe && one.round != other.round { 0 } else { NEARBY_LINES };
            distance.is_some_and(|lines| lines <= reach)
        } else {
            let is_vague = one.finding.path.is_none() || other.finding.path.is_none();
            let is_severe = one.finding.priority.is_severe() || other.finding.priority.is_severe();
            let least = if is_vague && !is_severe { REPEATED } else { REPEATED_EXACTLY };
            distance == Some(0)
                && one.reviewer != Reviewer::Checks
                && one.rule == other.rule
                && (one.round != other.round || similarity() >= least)
        }
    }

    /// The highest priority leads, then what the person has edited, then the highest confidence, then the most central text.
    fn lead_first(&self, mut cluster: Cluster) -> Vec<NodeId> {
        cluster.members.sort_by_cached_key(|index| {
            let Node { finding, filed_as, .. } = self.nodes[*index];
            let most_severe = filed_as.as_ref().map_or(finding.priority, |filed| filed.priority.min(finding.priority));
            let is_reworded = self.nodes[*index].filed_text() != [&finding.title, &finding.body];
            let centrality = score(self.vectors[*index].dot(&cluster.sum));
            let length = finding.title.len() + finding.body.len();
            (
                // A rule that has stopped firing says nothing of what others reported with it.
                self.nodes[*index].fixed_by == Some(Reviewer::Checks),
                most_severe,
                std::cmp::Reverse((is_reworded, filed_as.is_some(), score(finding.confidence), centrality, length)),
                *index,
            )
        });
        cluster.members.into_iter().map(|index| self.nodes[index].id.clone()).collect()
    }
}
