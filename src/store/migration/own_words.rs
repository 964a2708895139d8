//! Format 1 kept the person's comments and replies as findings whose reviewer is the person.

use std::collections::HashSet;

use redb::{ReadableTable, WriteTransaction};
use serde::Deserialize;

use crate::review::{
    Anchor, Comment, CommentPurpose, CommentedLines, Decision, Node, NodeId, Priority, Reply, ReplyState, Reviewer,
    ThreadId,
};
use crate::store::Failure;
use crate::store::records::{COMMENT, NODE, RECORDS, REPLY};

/// The fields that only a reply used.
#[derive(Deserialize)]
struct ReplyFields {
    reply_to: Option<ThreadId>,
    sent_at: Option<i64>,
}

pub fn migrate(txn: &WriteTransaction, space: &str) -> Result<(), Failure> {
    let mut records = txn.open_table(RECORDS)?;
    let mut own = Vec::new();
    for row in records.range((space, NODE)..(space, format!("{NODE}~").as_str()))? {
        let (_, value) = row?;
        let (revision, json) = value.value();
        let node: Node = serde_json::from_slice(json)?;
        if node.reviewer == Reviewer::Person {
            own.push((revision, node, serde_json::from_slice::<ReplyFields>(json)?));
        }
    }
    if own.is_empty() {
        return Ok(());
    }

    // Each was a group of its own, and the order of the groups is the order in which they are published.
    let (groups_revision, mut groups): (u64, Vec<Vec<NodeId>>) = match records.get((space, "groups"))? {
        Some(row) => (row.value().0, serde_json::from_slice(row.value().1)?),
        None => Default::default(),
    };
    own.sort_by_cached_key(|(_, node, _)| groups.iter().position(|group| group.contains(&node.id)));
    let own_ids: HashSet<&NodeId> = own.iter().map(|(_, node, _)| &node.id).collect();
    groups.retain(|group| !group.iter().all(|id| own_ids.contains(id)));
    records.insert((space, "groups"), (groups_revision, serde_json::to_vec(&groups)?.as_slice()))?;

    let mut comments = 0;
    for (revision, node, fields) in own {
        let (prefix, json) = if let Some(reply) = reply(&node, fields) {
            (REPLY, serde_json::to_vec(&reply)?)
        } else {
            comments += 1;
            (COMMENT, serde_json::to_vec(&comment(&node, comments - 1))?)
        };
        records.remove((space, format!("{NODE}{}", node.id).as_str()))?;
        records.insert((space, format!("{prefix}{}", node.id).as_str()), (revision, json.as_slice()))?;
    }
    Ok(())
}

fn comment(node: &Node, position: usize) -> Comment {
    let lines = node.finding.anchor().zip(node.excerpt.clone());
    Comment {
        lost_lines: None,
        id: node.id.clone(),
        round: node.round,
        position,
        path: node.finding.path.clone(),
        lines: lines.map(|(Anchor { side, start, end, .. }, excerpt)| CommentedLines { side, start, end, excerpt }),
        outdated: node.outdated,
        wording: node.wording(),
        draft: node.draft.clone(),
        state: node.decision().into(),
        purpose: CommentPurpose::Remark,
    }
}

/// `None` also for a reply that lost its thread, and that the person then treated as a comment.
fn reply(node: &Node, fields: ReplyFields) -> Option<Reply> {
    let thread = fields.reply_to?;
    let is_finished = !node.finding.body.is_empty();
    if is_finished || node.finding.priority != Priority::P3 || node.decision() == Some(Decision::Resolve) {
        return None;
    }
    let state = match node.ruling.as_ref().filter(|ruling| ruling.decision == Decision::Dismiss) {
        Some(dismissal) if dismissal.reason.as_deref() == Some("sent") => ReplyState::Sent,
        Some(_) => ReplyState::Deleted,
        None => ReplyState::Draft,
    };
    Some(Reply {
        id: node.id.clone(),
        round: node.round,
        thread,
        path: node.finding.path.clone(),
        text: node.draft.clone().unwrap_or_default(),
        state,
        sent_at: fields.sent_at,
    })
}
