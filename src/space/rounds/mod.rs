//! Starts a round: what was known about the old head is carried over to the new one.

mod anchors;
mod comments;
mod premises;
mod rereading;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use self::anchors::FileUpdate;
use self::premises::Premises;
use self::rereading::Push;
use super::validate::listed_path;
use super::{Opened, Replaced, Source, file_diagnostics, stored_path};
use crate::analysis::{Analysis, MaskedFile};
use crate::error::Result;
use crate::git::{self, LocalTarget, Renames, Snapshot, Text};
use crate::redact;
use crate::review::{
    Audit, ChangedFile, Comment, JournalEvent, Location, Node, NodeId, Reviewer, Round, RoundState, SeatRun, SeatState,
    Side, Space, SpaceKind, Verification, is_measured_later,
};
use crate::store::{Entry, Journal};

pub fn begin(space: &mut Space, opened: &Opened, analysis: Analysis, follows_an_edit: bool) -> Result<()> {
    let earlier = space.clone();
    let snapshot = &opened.snapshot;
    let meta = &mut space.meta;
    meta.round = earlier.meta.round.next(snapshot.base.clone(), snapshot.head.clone());
    if follows_an_edit && earlier.meta.round.number > 0 {
        let has_new_commit = snapshot.at(&earlier.meta.round.head).committed_head() != snapshot.committed_head();
        earlier.continue_into(&mut meta.round, has_new_commit);
    }
    let RoundState { number, base, head, .. } = meta.round.clone();
    meta.rounds.retain(|round| round.number != number);
    meta.rounds.push(Round { number, base, head, was_seen: false });
    if earlier.audit().is_some() {
        // An audit's tokens add up until it starts anew.
        meta.round.tier_usage.clone_from(&earlier.meta.round.tier_usage);
    }
    let checks = match analysis.unchecked {
        Some(error) => SeatRun { state: SeatState::Incomplete, detail: error.to_string(), ..SeatRun::default() },
        None => SeatRun { state: SeatState::Done, ..SeatRun::default() },
    };
    meta.round.seats.insert(Reviewer::Checks, checks);
    if let Some(record) = earlier.verification() {
        let input = record.input.clone();
        space.kind = Arc::new(SpaceKind::Verification(Verification { input, ..Verification::default() }));
    }
    for node in space.nodes.values_mut().filter(|node| node.proof.is_some()) {
        Arc::make_mut(node).proof = None;
    }
    space.change = Arc::new(analysis.change);
    let is_as_it_was =
        |file: &&ChangedFile| earlier.change.file(&file.path).is_some_and(|before| before.parts == file.parts);
    let kept = space.change.files.iter().filter(is_as_it_was).count();
    let files = space.change.files.len().max(earlier.change.files.len());
    space.meta.walkthrough.take_if(|_| kept * 4 < files * 3);
    if earlier.meta.round.number > 0 {
        carry_over(&earlier, space, snapshot)?;
        if follows_an_edit {
            space.meta.earlier_marks.keep(&earlier.meta.round.head, &earlier.viewed);
            if let Some(marks) = space.meta.earlier_marks.at(&snapshot.head) {
                Arc::make_mut(&mut space.viewed).merge(marks);
            }
        }
    } else {
        follow_renames_of_first_comments(space);
    }
    let is_settled = &|node: &Node| !analysis.undecided.covers(node);
    let replaced = Replaced { by: Reviewer::Checks, is_own: &|rule| !is_measured_later(rule), is_settled };
    file_diagnostics(space, snapshot, replaced, analysis.diagnostics)
}

/// The first screen shows a renamed file as a deleted and an added one, and the person may have commented on the first.
fn follow_renames_of_first_comments(space: &mut Space) {
    let listed = space.clone();
    for comment in space.comments.values_mut() {
        if let Some(path) = &comment.path
            && listed.change.file(path).is_none()
        {
            Arc::make_mut(comment).path = Some(listed_path(&listed, path).to_owned());
        }
    }
}

fn carry_over(earlier: &Space, space: &mut Space, snapshot: &Snapshot) -> Result<()> {
    // After a force push the old head may be gone; the stored excerpts then stand in for it.
    let heads = snapshot.between(&earlier.meta.round.head, &snapshot.head).unnarrowed();
    let between_heads = heads.entries(Renames::Find).ok();
    let touched: Option<HashSet<&str>> = between_heads
        .as_ref()
        .map(|entries| entries.iter().filter(|entry| entry.old != entry.new).map(git::Entry::base_path).collect());
    let pushed = between_heads.iter().flatten().filter_map(|entry| Some((entry.old_path.clone()?, entry.path.clone())));
    // Two names for one file of the base are a rename too, even when the old head cannot be compared.
    let base_name = |file: &ChangedFile| file.old_path.as_ref().unwrap_or(&file.path).clone();
    let earlier_names: HashMap<String, &String> =
        earlier.change.files.iter().map(|file| (base_name(file), &file.path)).collect();
    let by_base = space
        .change
        .files
        .iter()
        .filter_map(|file| Some(((*earlier_names.get(&base_name(file))?).clone(), file.path.clone())));
    let renames: HashMap<String, String> =
        by_base.filter(|(old, new)| old != new && between_heads.is_none()).chain(pushed).collect();
    Arc::make_mut(&mut space.change).inherit_keys(&earlier.change, |path| renames.get(path).cloned());
    let push = Push { snapshot: heads, entries: between_heads.as_deref(), renames: &renames };
    rereading::keep_what_is_still_read(earlier, space, &push);

    let premises = Premises::new(&push);
    let old_snapshot = snapshot.between(&earlier.meta.round.base, &earlier.meta.round.head);
    let mut by_file: HashMap<(Side, &str), Vec<&NodeId>> = HashMap::new();
    for node in earlier.nodes.values() {
        if let Some(path) = &node.finding.path {
            by_file.entry((node.finding.side.unwrap_or_default(), path)).or_default().push(&node.id);
        }
    }
    for comment in earlier.comments.values() {
        if let Some(path) = &comment.path {
            let side = comment.anchor().map(|anchor| anchor.side).unwrap_or_default();
            by_file.entry((side, path)).or_default().push(&comment.id);
        }
    }
    for ((side, old_path), ids) in by_file {
        let mut path = renames.get(old_path).map_or(old_path, String::as_str);
        // Old lines stay with the base's file. A push that renames and rewrites it makes that a deleted one.
        let in_base = listed_path(space, stored_path(earlier, side, old_path)).to_owned();
        if side == Side::Left && space.change.file(&in_base).is_some() {
            path = &in_base;
        }
        let old = MaskedFile::read(&old_snapshot, side, stored_path(earlier, side, old_path)).ok().flatten();
        let new = MaskedFile::read(snapshot, side, stored_path(space, side, path))?;
        let update = FileUpdate::new(path, old.as_ref().map(|file| &file.text), new.as_ref().map(|file| &file.text));
        for id in ids {
            if let Some(comment) = space.comments.get_mut(id).map(Arc::make_mut) {
                comment.path = Some(path.to_owned());
                comments::carry_over(comment, &update, new.as_ref().map(|file| &file.text));
            }
            if let Some(node) = space.nodes.get_mut(id).map(Arc::make_mut) {
                node.finding.path = Some(path.to_owned());
                update.carry_over(node, &premises);
                // A fix often leaves the anchored lines as they are, and adds to them nearby.
                let is_touched = node.outdated || touched.as_ref().is_none_or(|touched| touched.contains(old_path));
                node.awaits_recheck |= is_touched;
                // The judge ruled on other code.
                if is_touched {
                    node.judgement = None;
                }
            }
        }
    }
    for reply in space.replies.values_mut() {
        if let Some(path) = reply.path.as_ref().and_then(|path| renames.get(path)) {
            Arc::make_mut(reply).path = Some(path.clone());
        }
    }
    rereading::reread_lapsed_rulings(earlier, space);
    move_other_places(space, &renames, &old_snapshot, snapshot)
}

/// Moves each finding's `also_at` along with its lines. A place whose lines cannot be followed names only its file.
fn move_other_places(
    space: &mut Space,
    renames: &HashMap<String, String>,
    old: &Snapshot,
    new: &Snapshot,
) -> Result<()> {
    let mut by_file: HashMap<String, Vec<&mut Location>> = HashMap::new();
    for node in space.nodes.values_mut().filter(|node| !node.finding.also_at.is_empty()) {
        for place in &mut Arc::make_mut(node).finding.also_at {
            by_file.entry(place.path.clone()).or_default().push(place);
        }
    }
    for (old_path, places) in by_file {
        let path = renames.get(&old_path).unwrap_or(&old_path);
        let texts = old.text(Side::Right, &old_path).ok().flatten().zip(new.text(Side::Right, path)?);
        let lines = texts.as_ref().map(|(old, new)| git::LineMap::new(old, new));
        for place in places {
            let followed = place.anchor().zip(lines.as_ref()).map(|(at, lines)| lines.follow(at.start, at.end));
            place.path.clone_from(path);
            place.start_line = followed.map(|followed| followed.start);
            place.end_line = followed.map(|followed| followed.end);
        }
    }
    Ok(())
}

/// Finds a new comment's lines, which the person may have seen in one commit of the change, in `text`.
pub fn place_comment(comment: &mut Comment, text: Option<&Text>) {
    FileUpdate::new("", None, text).move_comment(comment);
}

/// Moves a finding from its lines in `old` to the same lines in `text`.
pub fn move_anchor(node: &mut Node, old: Option<&Text>, text: Option<&Text>) {
    FileUpdate::new("", old, text).move_anchor(node);
}

/// Keeps the space's own copy of the title and description current, with credentials masked.
pub fn describe(space: &mut Space, opened: &Opened) {
    match (&opened.source, space.is_whole()) {
        (Source::Local(LocalTarget::Project(_)), false) => {
            space.kind = Arc::new(SpaceKind::Verification(Verification::default()));
        }
        (Source::Local(LocalTarget::Whole(_)), false) => space.kind = Arc::new(SpaceKind::Audit(Audit::default())),
        _ => {}
    }
    space.meta.label.clone_from(&opened.label);
    if let Some(forge) = opened.forge {
        space.meta.forge = forge;
    }
    space.meta.part = opened.snapshot.pathspecs.to_vec();
    space.meta.repository.clone_from(&opened.repository);
    space.meta.title = redact::mask(&opened.title).into_owned();
    space.meta.description = redact::mask(&opened.description).into_owned();
}

pub fn checks_stream_entry(space: &Space) -> (Journal, Entry) {
    let name = Reviewer::Checks.name();
    let standing = space.nodes.values().filter(|node| node.reviewer == Reviewer::Checks && node.fixed_by.is_none());
    let line = |node: &Arc<Node>| {
        format!("{} at {}", node.rule.as_deref().unwrap_or(name), node.finding.place().unwrap_or_default())
    };
    let event = JournalEvent::Checked { files: space.change.files.len(), round: space.meta.round.number };
    (
        Journal::Stream(name.to_owned()),
        Entry::now(Reviewer::Checks, event, standing.map(line).collect::<Vec<_>>().join("\n")),
    )
}
