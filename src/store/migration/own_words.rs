//! Format 1 kept the person's replies as findings whose reviewer is the person.

use redb::{ReadableTable, WriteTransaction};
use serde::Deserialize;

use crate::review::{Decision, Node, NodeId, Priority, Reply, ReplyState, ThreadId};
use crate::store::Failure;
use crate::store::records::{NODE, RECORDS, REPLY};

/// The fields that only a reply used.
#[derive(Deserialize)]
struct ReplyFields {
    reply_to: Option<ThreadId>,
    sent_at: Option<i64>,
}

pub fn migrate(txn: &WriteTransaction, space: &str) -> Result<(), Failure> {
    let mut records = txn.open_table(RECORDS)?;
    let mut replies = Vec::new();
    for row in records.range((space, NODE)..(space, format!("{NODE}~").as_str()))? {
        let (_, value) = row?;
        let (revision, json) = value.value();
        if let Some(reply) = reply(&serde_json::from_slice(json)?, serde_json::from_slice(json)?) {
            replies.push((revision, reply));
        }
    }
    let Some(row) = records.get((space, "groups"))? else { return Ok(()) };
    let groups_revision = row.value().0;
    let mut groups: Vec<Vec<NodeId>> = serde_json::from_slice(row.value().1)?;
    drop(row);
    for (revision, reply) in replies {
        groups.retain(|group| !group.contains(&reply.id));
        records.remove((space, format!("{NODE}{}", reply.id).as_str()))?;
        let json = serde_json::to_vec(&reply)?;
        records.insert((space, format!("{REPLY}{}", reply.id).as_str()), (revision, json.as_slice()))?;
    }
    records.insert((space, "groups"), (groups_revision, serde_json::to_vec(&groups)?.as_slice()))?;
    Ok(())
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
