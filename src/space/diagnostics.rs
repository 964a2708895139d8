//! Files what a rule finds, as the successor of what it found before.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Evidence, Validator};
use crate::checks::Diagnostic;
use crate::error::{Error, Result};
use crate::git::Snapshot;
use crate::review::{Decision, Node, Reviewer, Space};

/// Whose findings a list of diagnostics takes the place of.
pub struct Replaced<'a> {
    pub by: Reviewer,
    pub is_own: &'a dyn Fn(&str) -> bool,
    /// Whether a finding's rule has run again in full, so that it is fixed if it is not found now.
    pub is_settled: &'a dyn Fn(&Node) -> bool,
}

pub fn file_diagnostics(
    space: &mut Space,
    snapshot: &Snapshot,
    replaced: Replaced,
    diagnostics: Vec<Diagnostic>,
) -> Result<()> {
    let mut validator = Validator::new(snapshot, space);
    let mut found: BTreeMap<_, Vec<Node>> = BTreeMap::new();
    for diagnostic in diagnostics {
        let refused = |why| {
            Error::new(format!("the rule {} made a malformed finding: {why}", diagnostic.rule), "Please report this.")
        };
        // What a rule finds in the history has no lines in the head.
        let evidence = if diagnostic.finding.anchor().is_some() { Evidence::Required } else { Evidence::Optional };
        let node = validator.validate(replaced.by.clone(), diagnostic.finding, evidence).map_err(refused)?;
        let node = Node { rule: Some(diagnostic.rule), matched: Some(diagnostic.matched), ..node };
        found.entry((node.rule.clone(), node.finding.path.clone())).or_default().push(node);
    }
    let is_own =
        |node: &&mut Arc<Node>| node.reviewer == replaced.by && node.rule.as_deref().is_some_and(replaced.is_own);
    let mut known: Vec<&mut Node> = space.nodes.values_mut().filter(is_own).map(Arc::make_mut).collect();
    known.sort_by_key(|node| node.fixed_by.is_some());
    type IsSame = fn(&Node, &Node) -> bool;
    let is_same_line: IsSame = |one, other| one.finding.start_line == other.finding.start_line;
    let is_same_match: IsSame = |one, other| one.matched == other.matched;
    // The surest pairs are made first, so that a looser one cannot take another finding's successor.
    for tests in [&[is_same_line, is_same_match][..], &[is_same_match], &[is_same_line]] {
        known.retain_mut(|node| {
            let Some(candidates) = found.get_mut(&(node.rule.clone(), node.finding.path.clone())) else { return true };
            let Some(position) = candidates.iter().position(|again| tests.iter().all(|test| test(node, again))) else {
                return true;
            };
            let again = candidates.swap_remove(position);
            // A ruling holds for the code that it was made on, and "resolved" has proved untrue.
            let is_stale = std::mem::take(&mut node.is_ruling_stale) && node.filed_priority().is_severe();
            let is_other_code = node.matched != again.matched || node.fixed_by.is_some() || is_stale;
            if is_other_code || node.decision() == Some(Decision::Resolve) {
                node.ruling = None;
            }
            if node.matched != again.matched && node.filed_text() != again.filed_text() {
                // It now says something else, which nobody has been told.
                for sent in space.meta.publications.iter_mut() {
                    sent.nodes.retain(|id| *id != node.id);
                }
            }
            let was_reworded = node.filed_as.take().is_some();
            let reworded = (was_reworded && !is_other_code).then(|| node.wording());
            node.finding = again.finding;
            node.excerpt = again.excerpt;
            node.matched = again.matched;
            if let Some(wording) = reworded {
                node.reword(wording);
            }
            node.outdated = false;
            node.awaits_recheck = false;
            node.fixed_by = None;
            false
        });
    }
    known.retain(|node| (replaced.is_settled)(node));
    for node in known {
        node.fixed_by = Some(replaced.by.clone());
    }
    space.regroup();
    space.file(found.into_values().flatten());
    Ok(())
}
