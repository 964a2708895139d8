//! Rewrites a store of format 1 as format 2, in one transaction, so that a kill leaves it whole in one or the other.

mod own_words;

use redb::{ReadableTable, TableDefinition, WriteTransaction};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::journal::{Entry, JOURNALS};
use super::records::{RECORDS, REVISIONS};
use super::{FORMAT, Failure};
use crate::review::{Actor, JournalEvent, NodeId, Reviewer};

/// The fields of `meta` that are now those of its `round`.
const ROUND_FIELDS: [&str; 15] = [
    "base",
    "head",
    "newer_head",
    "has_a_new_base",
    "examined",
    "seats",
    "usage",
    "workflow_review",
    "activity",
    "measured",
    "pictures",
    "repair",
    "tier_usage",
    "shortfalls",
    "current_tree",
];

pub fn from_format_1(txn: &WriteTransaction) -> Result<(), Failure> {
    let mut format = txn.open_table(FORMAT)?;
    // Another process may have done it while this one waited for the write lock.
    if format.get("version")?.map(|version| version.value()) != Some(1) {
        return Ok(());
    }
    shut_out_format_1(txn)?;
    for row in txn.open_table(REVISIONS)?.iter()? {
        let (space, _) = row?;
        migrate_space(txn, space.value())?;
        own_words::migrate(txn, space.value())?;
    }
    migrate_journals(txn)?;
    format.insert("version", 2)?;
    Ok(())
}

/// The first version checks the format only when it starts, so one of its screens may still be open. It reads the table
/// `revisions` before every write. With another type under that name it fails, and writes no records of format 1.
fn shut_out_format_1(txn: &WriteTransaction) -> Result<(), Failure> {
    txn.rename_table(TableDefinition::<&str, u64>::new("revisions"), REVISIONS)?;
    txn.open_table(TableDefinition::<(), ()>::new("revisions"))?;
    Ok(())
}

fn migrate_space(txn: &WriteTransaction, space: &str) -> Result<(), Failure> {
    let mut records = txn.open_table(RECORDS)?;
    let mut take = |name: &str| -> Result<Option<(u64, Value)>, Failure> {
        let Some(row) = records.remove((space, name))? else { return Ok(None) };
        Ok(Some((row.value().0, serde_json::from_slice(row.value().1)?)))
    };
    let audit = take("audit")?.map(|(_, audit)| audit).unwrap_or_default();
    let change = take("change")?;
    let Some((revision, meta)) = take("meta")? else { return Ok(()) };
    let mut meta: Map<String, Value> = serde_json::from_value(meta)?;

    let mut round: Map<String, Value> = ROUND_FIELDS.iter().filter_map(|name| meta.remove_entry(*name)).collect();
    round.extend(meta.remove("round").map(|number| ("number".to_owned(), number)));
    meta.insert("round".to_owned(), round.into());
    let written_in = meta.remove("walkthrough_round").unwrap_or(json!(0));
    if let Some(walkthrough) = meta.get_mut("walkthrough").filter(|text| text.is_string()) {
        *walkthrough = json!({ "text": walkthrough.take(), "round": written_in });
    }
    let kind = match meta.remove("verification").unwrap_or_default() {
        Value::Null if audit.is_null() => json!("change"),
        Value::Null => json!({ "audit": audit }),
        verification => json!({ "verification": verification }),
    };
    if let Some((revision, mut change)) = change {
        mark_binary_files(&mut change);
        records.insert((space, "change"), (revision, serde_json::to_vec(&change)?.as_slice()))?;
    }
    for (name, value) in [("meta", meta.into()), ("kind", kind)] {
        records.insert((space, name), (revision, serde_json::to_vec(&value)?.as_slice()))?;
    }
    Ok(())
}

/// Format 1 said so only in a note.
fn mark_binary_files(change: &mut Value) {
    for file in change.get_mut("files").and_then(Value::as_array_mut).into_iter().flatten() {
        let mut notes = file["notes"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let is_binary = notes.any(|note| note.starts_with("binary, "));
        if let Some(fields) = file.as_object_mut() {
            fields.insert("is_binary".to_owned(), is_binary.into());
        }
    }
}

#[derive(Deserialize)]
struct OldEntry {
    at: jiff::Timestamp,
    who: String,
    what: String,
    detail: String,
}

fn migrate_journals(txn: &WriteTransaction) -> Result<(), Failure> {
    let mut journals = txn.open_table(JOURNALS)?;
    let mut keys = Vec::new();
    for row in journals.iter()? {
        let (key, _) = row?;
        let (space, name, position) = key.value();
        keys.push((space.to_owned(), name.to_owned(), position));
    }
    for (space, name, position) in keys {
        let key = (space.as_str(), name.as_str(), position);
        let Some(old) = journals.get(key)?.map(|json| serde_json::from_slice::<OldEntry>(json.value())) else {
            continue;
        };
        let OldEntry { at, who, what, detail } = old?;
        let what = if name == "stream/questions" { question(what) } else { event(what) };
        let entry = Entry { at, who: actor(who, &what), what, detail };
        journals.insert(key, serde_json::to_vec(&entry)?.as_slice())?;
    }
    Ok(())
}

fn actor(name: String, event: &JournalEvent) -> Actor {
    match Reviewer::from(name) {
        Reviewer::Outside(name) if name == "quorate" => Actor::Quorate,
        Reviewer::Outside(name) if matches!(event, JournalEvent::Act(act) if act.reaches_outside()) => {
            Actor::Account(name)
        }
        Reviewer::Outside(name) => Actor::Role(name),
        reviewer => reviewer.into(),
    }
}

/// The label was `on “TITLE” (ID)` or `on PLACE`.
fn question(label: String) -> JournalEvent {
    let id = label.strip_suffix(')').and_then(|rest| rest.rsplit_once("” (")).map(|(_, id)| id);
    JournalEvent::Asked { subject: id.unwrap_or(label.trim_start_matches("on ")).to_owned(), label }
}

/// Whatever is not one of Quorate's own events is the name of a tool that a model called.
fn event(text: String) -> JournalEvent {
    let known = text.parse().ok().map(JournalEvent::Act).or_else(|| status_change(&text)).or_else(|| checked(&text));
    known.filter(|event| event.to_string() == text).unwrap_or(JournalEvent::ToolCall(text))
}

fn status_change(text: &str) -> Option<JournalEvent> {
    let (subject, change) = text.split_once(": ")?;
    let (from, to) = change.split_once(" → ")?;
    Some(match subject {
        "space" => JournalEvent::SpaceStatus { from: from.parse().ok()?, to: to.parse().ok()? },
        node => {
            JournalEvent::NodeStatus { node: NodeId(node.to_owned()), from: from.parse().ok(), to: to.parse().ok()? }
        }
    })
}

fn checked(text: &str) -> Option<JournalEvent> {
    let (files, rest) = text.strip_prefix("checked ")?.split_once(' ')?;
    Some(JournalEvent::Checked { files: files.parse().ok()?, round: rest.rsplit(' ').next()?.parse().ok()? })
}
