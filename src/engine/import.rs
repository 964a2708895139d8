//! Findings from other tools, as JSON Lines. An import brings findings only: no triage, no marks, no coverage.

use std::collections::HashSet;

use serde_json::Value;

use super::filing::Desk;
use super::{Engine, Opened, SpaceHandle};
use crate::error::Result;
use crate::review::{Finding, Node, Reviewer};
use crate::store::{Entry, Journal};

const DEFAULT_REVIEWER: &str = "import";

#[derive(Debug, Default)]
pub struct Imported {
    pub added: usize,
    pub already_there: usize,
    /// Line numbers, with what is wrong there.
    pub bad_rows: Vec<(usize, String)>,
}

impl Engine {
    /// `reviewer` stands for rows that name none.
    pub fn import(
        &self,
        opened: &Opened,
        handle: &SpaceHandle,
        rows: &[u8],
        reviewer: Option<&Reviewer>,
    ) -> Result<Imported> {
        self.prepare(opened, handle)?;
        let space = &handle.review().space;
        let mut desk = Desk::new(&opened.snapshot, space);
        let (mut imported, mut nodes) = (Imported::default(), Vec::new());
        let rows = rows.strip_prefix("\u{feff}".as_bytes()).unwrap_or(rows);
        for (index, row) in
            rows.split(|byte| *byte == b'\n').enumerate().filter(|(_, row)| !row.trim_ascii().is_empty())
        {
            match parse_row(row, reviewer).and_then(|(reviewer, finding)| desk.admit(reviewer, finding)) {
                Ok(node) => nodes.push(node),
                Err(problem) => imported.bad_rows.push((index + 1, problem)),
            }
        }
        let total = nodes.len();
        imported.added = handle.change(DEFAULT_REVIEWER, "findings were imported", |space, extras| {
            // The same file, imported again after a push, describes findings that have been carried over.
            let gist = |node: &Node| {
                (node.reviewer.clone(), node.fingerprint.clone(), node.finding.priority, node.finding.body.clone())
            };
            let carried = space.nodes.values().filter(|node| node.round < space.meta.round && node.closing().is_none());
            let carried: HashSet<_> = carried.map(|node| gist(node)).collect();
            nodes.retain(|node| !space.nodes.contains_key(&node.id) && !carried.contains(&gist(node)));
            extras.entries.extend(nodes.iter().map(|node| {
                (
                    Journal::Stream(node.reviewer.to_string()),
                    Entry::now(node.reviewer.name(), "imported", &node.finding.title),
                )
            }));
            Ok(space.file(nodes))
        })?;
        imported.already_there = total - imported.added;
        Ok(imported)
    }
}

fn parse_row(row: &[u8], fallback: Option<&Reviewer>) -> Result<(Reviewer, Finding), String> {
    let text = str::from_utf8(row).ok().filter(|text| !text.contains('\0')).ok_or("it is not UTF-8 text")?;
    let value: Value =
        serde_json::from_str(text).map_err(|error| format!("it is not JSON (at column {})", error.column()))?;
    if !value.is_object() {
        return Err("it is not a JSON object; write one finding per line".to_owned());
    }
    let reviewer = match (&value["reviewer"], fallback) {
        (Value::String(name), _) => Reviewer::outside(name)?,
        (Value::Null, Some(reviewer)) => reviewer.clone(),
        (Value::Null, None) => Reviewer::outside(DEFAULT_REVIEWER)?,
        _ => return Err("`reviewer` must be a string".to_owned()),
    };
    Ok((reviewer, serde_path_to_error::deserialize(&value).map_err(|error| error.to_string())?))
}
