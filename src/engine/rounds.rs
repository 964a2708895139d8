//! Starts a round: what was known about the old head is carried over to the new one.

use std::collections::HashMap;
use std::sync::Arc;

use super::Opened;
use super::analysis::Analysis;
use super::filing::{Desk, MaskedFile, stored_path};
use crate::checks::{Hit, secrets};
use crate::error::Result;
use crate::git::{self, Renames, Snapshot, Text};
use crate::review::{Decision, Node, NodeId, Parts, Reviewer, SeatRun, SeatState, Side, Space, Usage};
use crate::store::{Entry, Journal};
use crate::text::count;

pub fn begin(space: &mut Space, opened: &Opened, analysis: Analysis) -> Result<()> {
    let (earlier, snapshot) = (space.clone(), &opened.snapshot);
    let meta = &mut space.meta;
    meta.round += 1;
    (meta.base, meta.head, meta.newer_head) = (snapshot.base.clone(), snapshot.head.clone(), None);
    (meta.walkthrough, meta.usage) = (None, Usage::default());
    meta.seats = [(Reviewer::Checks, SeatRun { state: SeatState::Done, ..SeatRun::default() })].into();
    space.change = Arc::new(analysis.change);
    if earlier.meta.round > 0 {
        carry_over(&earlier, space, snapshot)?;
    }
    file_checks(space, snapshot, analysis.hits);
    Ok(())
}

fn carry_over(earlier: &Space, space: &mut Space, snapshot: &Snapshot) -> Result<()> {
    // After a force push the old head may be gone; the stored excerpts then stand in for it.
    let between_heads = snapshot.between(&earlier.meta.head, &snapshot.head).entries(Renames::Find).unwrap_or_default();
    let renames: HashMap<String, String> =
        between_heads.into_iter().filter_map(|entry| Some((entry.old_path?, entry.path))).collect();
    let rename = |parts: &mut Parts| {
        let moved: Vec<_> = renames.iter().map(|(old, new)| (new, parts.remove(old))).collect();
        moved.into_iter().for_each(|(new, keys)| parts.add(new, keys));
    };
    rename(Arc::make_mut(&mut space.viewed));
    Arc::make_mut(&mut space.read).values_mut().for_each(rename);

    let old_snapshot = snapshot.between(&earlier.meta.base, &earlier.meta.head);
    let mut by_file: HashMap<(Side, &str), Vec<&NodeId>> = HashMap::new();
    for node in earlier.nodes.values() {
        if let Some(path) = &node.finding.path {
            by_file.entry((node.finding.side.unwrap_or_default(), path)).or_default().push(&node.id);
        }
    }
    for ((side, old_path), ids) in by_file {
        let path = renames.get(old_path).map_or(old_path, String::as_str);
        let old = MaskedFile::read(&old_snapshot, side, stored_path(earlier, side, old_path)).ok().flatten();
        let new = MaskedFile::read(snapshot, side, stored_path(space, side, path))?;
        for id in ids {
            if let Some(node) = space.nodes.get_mut(id).map(Arc::make_mut) {
                node.finding.path = Some(path.to_owned());
                move_anchor(node, old.as_ref().map(|file| &file.text), new.as_ref().map(|file| &file.text));
            }
        }
    }
    Ok(())
}

fn move_anchor(node: &mut Node, old: Option<&Text>, new: Option<&Text>) {
    let (Some(anchor), Some(excerpt)) = (node.finding.anchor(), &node.excerpt) else { return };
    let Some(new) = new else {
        node.outdated = true;
        return;
    };
    let followed = match old {
        Some(old) => git::follow(old, new, anchor.start, anchor.end),
        None => {
            let remembered = [&excerpt.before[..], &excerpt.lines, &excerpt.after].concat().join("\n") + "\n";
            let start = excerpt.before.len() as u32 + 1;
            git::follow(&Text::new(remembered), new, start, start + (anchor.end - anchor.start))
        }
    };
    let moved = new.excerpt(followed.start, followed.end);
    // A replacement written for other indentation would no longer fit.
    if moved.as_ref().is_none_or(|moved| moved.lines != excerpt.lines) {
        node.finding.replacement = None;
    }
    (node.finding.start_line, node.finding.end_line) = (Some(followed.start), Some(followed.end));
    node.outdated |= followed.changed;
    node.excerpt = moved.or(node.excerpt.take());
}

/// The checks have run again in full, so what they found before and do not find now is fixed.
fn file_checks(space: &mut Space, snapshot: &Snapshot, hits: Vec<Hit>) {
    let place = |node: &Node| (node.rule.clone(), node.finding.path.clone(), node.finding.start_line);
    let mut desk = Desk::new(snapshot, space);
    let admit = |hit: Hit| {
        Some(Node {
            rule: Some(hit.rule),
            matched: Some(hit.matched),
            ..desk.admit(Reviewer::Checks, hit.finding).ok()?
        })
    };
    let mut found: HashMap<_, Node> = hits.into_iter().filter_map(admit).map(|node| (place(&node), node)).collect();
    let mut known: Vec<&mut Arc<Node>> =
        space.nodes.values_mut().filter(|node| node.reviewer == Reviewer::Checks).collect();
    known.sort_by_key(|node| node.fixed_by.is_some());
    for node in known.into_iter().map(Arc::make_mut) {
        let Some(again) = found.remove(&place(node)) else {
            node.fixed_by = Some(Reviewer::Checks);
            continue;
        };
        // A ruling holds for the code that it was made on, and "resolved" has proved untrue.
        if node.matched != again.matched || node.fixed_by.is_some() || node.decision() == Some(Decision::Resolve) {
            node.ruling = None;
        }
        (node.finding, node.excerpt, node.matched) = (again.finding, again.excerpt, again.matched);
        (node.outdated, node.fixed_by) = (false, None);
    }
    space.file(found.into_values());
    space.regroup();
}

/// Keeps the space's own copy of the title and description current, with credentials masked.
pub fn describe(space: &mut Space, opened: &Opened) {
    space.meta.label.clone_from(&opened.label);
    space.meta.title = secrets::mask(&opened.title).into_owned();
    space.meta.description = secrets::mask(&opened.description).into_owned();
}

pub fn checks_stream_entry(space: &Space) -> (Journal, Entry) {
    let name = Reviewer::Checks.name();
    let standing = space.nodes.values().filter(|node| node.reviewer == Reviewer::Checks && node.fixed_by.is_none());
    let line = |node: &Arc<Node>| {
        format!("{} at {}", node.rule.as_deref().unwrap_or(name), node.finding.place().unwrap_or_default())
    };
    let what = format!("checked {} in round {}", count(space.change.files.len(), "file"), space.meta.round);
    (Journal::Stream(name.to_owned()), Entry::now(name, what, standing.map(line).collect::<Vec<_>>().join("\n")))
}
