//! A space as separate JSON records, so that a change writes, and another process reads, only what differs.

use std::collections::BTreeMap;
use std::sync::Arc;

use redb::{ReadableTable, TableDefinition, WriteTransaction};
use serde::Serialize;

use super::Failure;
use crate::review::{Comment, Node, NodeId, Reply, Space, SpaceId, replaced};

/// Space → its latest revision.
pub const REVISIONS: TableDefinition<&str, u64> = TableDefinition::new("space_revisions");
/// (Space, record) → (the revision that last wrote it, JSON).
pub const RECORDS: TableDefinition<(&str, &str), (u64, &[u8])> = TableDefinition::new("records");
/// Node → space.
pub const NODE_SPACES: TableDefinition<&str, &str> = TableDefinition::new("node_spaces");

/// These begin the names of the records that end with an id.
pub const NODE: &str = "node/";
pub const COMMENT: &str = "comment/";
pub const REPLY: &str = "reply/";

pub fn latest_revision(space: &SpaceId, revisions: &impl ReadableTable<&'static str, u64>) -> Result<u64, Failure> {
    Ok(revisions.get(space.0.as_str())?.map_or(0, |revision| revision.value()))
}

pub fn refresh(
    space: &mut Space,
    revisions: &impl ReadableTable<&'static str, u64>,
    records: &impl ReadableTable<(&'static str, &'static str), (u64, &'static [u8])>,
) -> Result<(), Failure> {
    let id = space.id.0.clone();
    let latest = latest_revision(&space.id, revisions)?;
    if latest == space.revision {
        return Ok(());
    }
    for row in records.range((id.as_str(), "")..(id.as_str(), "~"))? {
        let (key, value) = row?;
        let (revision, json) = value.value();
        match key.value().1 {
            _ if revision <= space.revision => {}
            "meta" => space.meta = serde_json::from_slice(json)?,
            "change" => space.change = Arc::new(serde_json::from_slice(json)?),
            "groups" => space.groups = Arc::new(serde_json::from_slice(json)?),
            "recalled" => space.recalled = Arc::new(serde_json::from_slice(json)?),
            "viewed" => space.viewed = Arc::new(serde_json::from_slice(json)?),
            "read" => space.read = Arc::new(serde_json::from_slice(json)?),
            "conversation" => space.conversation = Arc::new(serde_json::from_slice(json)?),
            "answers" => space.answers = Arc::new(serde_json::from_slice(json)?),
            "kind" => space.kind = Arc::new(serde_json::from_slice(json)?),
            name if name.starts_with(COMMENT) => {
                let comment: Comment = serde_json::from_slice(json)?;
                // It may have been a reply until now.
                space.replies.remove(&comment.id);
                space.comments.insert(comment.id.clone(), Arc::new(comment));
            }
            name if name.starts_with(REPLY) => {
                let reply: Reply = serde_json::from_slice(json)?;
                space.replies.insert(reply.id.clone(), Arc::new(reply));
            }
            _ => {
                let node: Node = serde_json::from_slice(json)?;

                space.nodes.insert(node.id.clone(), Arc::new(node));
            }
        }
    }
    space.revision = latest;
    Ok(())
}

/// Writes what differs between the two, as the next revision.
pub fn write(txn: &WriteTransaction, before: &Space, after: &mut Space) -> Result<(), Failure> {
    after.revision = before.revision + 1;
    let id = after.id.0.as_str();
    let mut changed = vec![
        ("meta".to_owned(), (before.meta != after.meta).then(|| serde_json::to_vec(&after.meta))),
        ("change".to_owned(), json_if_replaced(&before.change, &after.change)),
        ("groups".to_owned(), json_if_replaced(&before.groups, &after.groups)),
        ("recalled".to_owned(), json_if_replaced(&before.recalled, &after.recalled)),
        ("viewed".to_owned(), json_if_replaced(&before.viewed, &after.viewed)),
        ("read".to_owned(), json_if_replaced(&before.read, &after.read)),
        ("conversation".to_owned(), json_if_replaced(&before.conversation, &after.conversation)),
        ("answers".to_owned(), json_if_replaced(&before.answers, &after.answers)),
        ("kind".to_owned(), json_if_replaced(&before.kind, &after.kind)),
    ];
    let entries = replaced_in(NODE, &before.nodes, &after.nodes)
        .chain(replaced_in(COMMENT, &before.comments, &after.comments))
        .chain(replaced_in(REPLY, &before.replies, &after.replies));
    let mut node_spaces = txn.open_table(NODE_SPACES)?;
    for (prefix, node_id, json) in entries {
        // A trial shares its nodes' ids with the space that it copies.
        if !after.meta.is_trial {
            node_spaces.insert(node_id.0.as_str(), id)?;
        }
        changed.push((format!("{prefix}{node_id}"), Some(json)));
    }
    let mut records = txn.open_table(RECORDS)?;
    for now_a_comment in before.replies.keys().filter(|reply| !after.replies.contains_key(reply)) {
        records.remove((id, format!("{REPLY}{now_a_comment}").as_str()))?;
    }
    for (name, json) in changed {
        if let Some(json) = json {
            records.insert((id, name.as_str()), (after.revision, json?.as_slice()))?;
        }
    }
    txn.open_table(REVISIONS)?.insert(id, after.revision)?;
    Ok(())
}

/// The new and changed entries, each with the start of its record's name.
fn replaced_in<'a, T: Serialize>(
    prefix: &'static str,
    before: &'a BTreeMap<NodeId, Arc<T>>,
    after: &'a BTreeMap<NodeId, Arc<T>>,
) -> impl Iterator<Item = (&'static str, &'a NodeId, serde_json::Result<Vec<u8>>)> {
    replaced(before, after).map(move |(id, value)| (prefix, id, serde_json::to_vec(value.as_ref())))
}

fn json_if_replaced<T: Serialize>(before: &Arc<T>, after: &Arc<T>) -> Option<serde_json::Result<Vec<u8>>> {
    (!Arc::ptr_eq(before, after)).then(|| serde_json::to_vec(after.as_ref()))
}
