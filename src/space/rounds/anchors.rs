//! Moves findings and comments to where their lines are after a push, and notices when the code that a ruling was about has changed.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::ops::RangeInclusive;

use super::premises::{Premises, assigned_name};
use crate::analysis::{Scope, navigation};
use crate::git::{Followed, Text};
use crate::review::{Anchor, Comment, CommentedLines, Decision, Excerpt, Node};
use crate::text::words;

/// Outside any function, an edit this close to a finding is taken to bear on it.
const NEARBY_LINES: u32 = 3;

/// One file before and after a push. It is diffed once, however many findings it has.
pub struct FileUpdate<'a> {
    path: &'a str,
    /// Absent if the old head is gone. Each finding's own excerpt then stands in for it.
    edits: Option<crate::git::LineMap<'a>>,
    /// Absent if the file is gone.
    new: Option<&'a Text>,
    scopes: OnceCell<Vec<Scope>>,
    assigned_names: OnceCell<HashSet<&'a str>>,
}

/// Where some lines are after a push.
struct Moved {
    to: Followed,
    excerpt: Option<Excerpt>,
    /// Even if only in its indentation, which a replacement would no longer fit.
    has_other_text: bool,
}

fn holds(text: &Text, anchor: Anchor, excerpt: &Excerpt) -> bool {
    text.excerpt(anchor.start, anchor.end).as_ref() == Some(excerpt)
}

/// Without `edits`, the excerpt stands in for the old file. `None` if it is then found just where it was.
fn follow(anchor: Anchor, excerpt: &Excerpt, edits: Option<&crate::git::LineMap>, new: &Text) -> Option<Moved> {
    let to = match edits {
        Some(edits) => edits.follow(anchor.start, anchor.end),
        None if holds(new, anchor, excerpt) => return None,
        None => {
            let remembered = [&excerpt.before[..], &excerpt.lines, &excerpt.after].concat().join("\n") + "\n";
            let start = excerpt.before.len() as u32 + 1;
            crate::git::follow(&Text::new(remembered), new, start, start + (anchor.end - anchor.start))
        }
    };
    let now = new.excerpt(to.start, to.end);
    Some(Moved { to, has_other_text: now.as_ref().is_none_or(|now| now.lines != excerpt.lines), excerpt: now })
}

impl<'a> FileUpdate<'a> {
    pub fn new(path: &'a str, old: Option<&'a Text>, new: Option<&'a Text>) -> Self {
        let edits = old.zip(new).map(|(old, new)| crate::git::LineMap::new(old, new));
        Self { path, edits, new, scopes: OnceCell::new(), assigned_names: OnceCell::new() }
    }

    pub fn carry_over(&self, node: &mut Node, premises: &Premises) {
        let was_elsewhere = node.outdated && !node.is_on_its_first_lines();
        let earlier_excerpt = node.excerpt.clone();
        self.move_anchor(node);
        if node.rule.is_none() && was_elsewhere && node.is_on_its_first_lines() {
            // The fix has been taken back.
            node.ruling.take_if(|ruling| ruling.decision == Decision::Resolve);
            node.outdated = false;
            node.fixed_by = None;
        }
        let (before, after) = match (&earlier_excerpt, &node.excerpt) {
            (Some(then), Some(now)) => (then.before != now.before, then.after != now.after),
            _ => (false, false),
        };
        if node.is_softened() && !node.is_ruling_stale {
            // A rule says only what it matched, so less of what is around it counts.
            let has_other_surroundings = match node.rule {
                Some(_) => before && after,
                None => before || after || self.edits_its_function(node) || self.changes_a_premise(node, premises),
            };
            node.is_ruling_stale = node.outdated || has_other_surroundings || self.assigns_a_name_in(node);
        }
    }

    pub fn move_anchor(&self, node: &mut Node) {
        let Some(anchor) = node.finding.anchor() else { return };
        let Some(excerpt) = &node.excerpt else { return };
        let Some(new) = self.new else {
            node.outdated = true;
            node.finding.replacement = None;
            return;
        };
        let Some(moved) = follow(anchor, excerpt, self.edits.as_ref(), new) else { return };
        node.finding.start_line = Some(moved.to.start);
        node.finding.end_line = Some(moved.to.end);
        node.outdated |= moved.to.changed;
        if moved.has_other_text || node.outdated {
            node.finding.replacement = None;
        }
        if moved.has_other_text
            && let Some(filed) = &mut node.filed_as
        {
            filed.replacement = None;
        }
        node.excerpt = moved.excerpt.or(node.excerpt.take());
    }

    pub fn move_comment(&self, comment: &mut Comment) {
        let Some(anchor) = comment.anchor() else { return };
        let Some(excerpt) = comment.excerpt() else { return };
        let Some(new) = self.new else {
            comment.outdated = true;
            return comment.retire_replacement();
        };
        // It may have been written on one commit of the change, and not on the old head.
        let edits = self.edits.as_ref().filter(|edits| holds(edits.old, anchor, excerpt));
        let Some(moved) = follow(anchor, excerpt, edits, new) else { return };
        let excerpt = moved.excerpt.unwrap_or_else(|| excerpt.clone());
        comment.lines = Some(CommentedLines { side: anchor.side, start: moved.to.start, end: moved.to.end, excerpt });
        comment.outdated |= moved.to.changed;
        if moved.has_other_text || comment.outdated {
            comment.retire_replacement();
        }
    }

    fn innermost_scope(&self, anchor: Anchor) -> Option<&Scope> {
        let new = self.new?;
        let scopes = self.scopes.get_or_init(|| navigation::scopes(self.path, new));
        scopes.iter().rfind(|scope| scope.line <= anchor.start && anchor.end <= scope.end)
    }

    fn changes_a_premise(&self, node: &Node, premises: &Premises) -> bool {
        let Some(excerpt) = &node.excerpt else { return false };
        let lines = excerpt.before.iter().chain(&excerpt.lines);
        let scope = node.finding.anchor().and_then(|anchor| self.innermost_scope(anchor));
        lines.flat_map(|line| words(line)).any(|word| premises.assigns(word))
            || scope.is_some_and(|scope| premises.adds_a_call_to(&scope.name))
    }

    /// Without the old head, nobody can say that it does not.
    fn edits_its_function(&self, node: &Node) -> bool {
        let Some(edits) = &self.edits else { return true };
        let Some(anchor) = node.finding.anchor() else { return !edits.edits.is_empty() };
        if edits.edits.is_empty() {
            return false;
        }
        let lines: RangeInclusive<u32> = match self.innermost_scope(anchor) {
            Some(scope) => scope.line..=scope.end,
            None => anchor.start.saturating_sub(NEARBY_LINES)..=anchor.end + NEARBY_LINES,
        };
        edits.edits.iter().any(|(_, added)| added.start <= *lines.end() && *lines.start() < added.end)
    }

    /// Whether the push changes what a name on the finding's lines stands for.
    fn assigns_a_name_in(&self, node: &Node) -> bool {
        let Some(edits) = &self.edits else { return false };
        let Some(excerpt) = &node.excerpt else { return false };
        let names = self.assigned_names.get_or_init(|| edits.edited_lines().filter_map(assigned_name).collect());
        excerpt.lines.iter().flat_map(|line| words(line)).any(|word| names.contains(word))
    }
}
