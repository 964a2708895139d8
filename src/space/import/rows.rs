//! Reads a file to import: one whole report, or a row on each line.

use serde_json::Value;

use super::check_room;
use crate::checks::reports::{self, Report, ReportedResult, Unusable};
use crate::error::{Error, Result};
use crate::review::{Finding, Priority, Reviewer};

pub enum Row {
    Finding(Finding),
    ReportedResult(ReportedResult),
}

/// What one reviewer says in one run.
#[derive(Default)]
pub struct Batch {
    /// `None` where the file names nobody.
    pub reviewer: Option<Reviewer>,
    /// A row's own reviewer is kept even if the command names another. A report's tool is not.
    pub is_report: bool,
    /// Each with its place in the file.
    pub rows: Vec<(String, Result<Row, Unusable>)>,
    pub failures: Vec<String>,
    pub warnings: Vec<String>,
}

impl Batch {
    fn of_report(report: Report, mut next_place: impl FnMut() -> String) -> Self {
        Self {
            reviewer: report.tool.and_then(|name| Reviewer::outside(&name).ok()),
            is_report: true,
            rows: report.results.into_iter().map(|result| (next_place(), result.map(Row::ReportedResult))).collect(),
            failures: report.failures,
            warnings: report.warnings,
        }
    }
}

pub fn read(file: &[u8], whole: serde_json::Result<Value>) -> Result<Vec<Batch>> {
    if let Some(reports) = whole.as_ref().ok().and_then(reports::read) {
        let mut number = 0;
        let mut next_place = || {
            number += 1;
            format!("result {number}")
        };
        return Ok(reports.into_iter().map(|report| Batch::of_report(report, &mut next_place)).collect());
    }
    let lines = || (1..).zip(file.split(|byte| *byte == b'\n')).filter(|(_, line)| !line.trim_ascii().is_empty());
    if lines().next().is_some_and(|(_, first): (usize, _)| matches!(first.trim_ascii(), b"{" | b"[")) {
        let cause = whole.map_or_else(
            |error| format!("the file is not valid JSON: {error}"),
            |_| "the file is JSON, but neither SARIF nor rdjson nor an export".to_owned(),
        );
        return Err(Error::new(cause, "Give a whole report, or one finding per line."));
    }
    check_room(lines().count())?;
    let mut batches: Vec<Batch> = Vec::new();
    for (number, line) in lines() {
        for next in read_line(line, &format!("line {number}")) {
            // A line that cannot be read names nobody, and is most likely of the same reviewer as the one before.
            let is_nameless = next.reviewer.is_none() && next.rows.iter().any(|(_, row)| row.is_err());
            match batches.last_mut() {
                Some(last) if is_nameless || (&last.reviewer, last.is_report) == (&next.reviewer, next.is_report) => {
                    last.rows.extend(next.rows);
                    last.failures.extend(next.failures);
                    last.warnings.extend(next.warnings);
                }
                _ => batches.push(next),
            }
        }
    }
    Ok(batches)
}

fn read_line(line: &[u8], place: &str) -> Vec<Batch> {
    let one = |reviewer, row| vec![Batch { reviewer, rows: vec![(place.to_owned(), row)], ..Batch::default() }];
    let value = match object(line) {
        Ok(value) => value,
        Err(why) => return one(None, Err(Unusable::new(why, None))),
    };
    if let Some(reports) = reports::read(&value) {
        return reports.into_iter().map(|report| Batch::of_report(report, || place.to_owned())).collect();
    }
    let priority: Option<Priority> = value["priority"].as_str().and_then(|word| word.parse().ok());
    let reviewer = match &value["reviewer"] {
        Value::String(name) => Reviewer::outside(name).map(Some),
        Value::Null => Ok(None),
        _ => Err("`reviewer` must be a string".to_owned()),
    };
    match reviewer {
        Ok(reviewer) => {
            let finding = serde_path_to_error::deserialize(&value);
            one(reviewer, finding.map(Row::Finding).map_err(|error| Unusable::new(error.to_string(), priority)))
        }
        Err(why) => one(None, Err(Unusable::new(why, priority))),
    }
}

fn object(line: &[u8]) -> Result<Value, String> {
    let text = str::from_utf8(line).ok().filter(|text| !text.contains('\0')).ok_or("it is not UTF-8 text")?;
    let value: Value =
        serde_json::from_str(text).map_err(|error| format!("it is not JSON (at column {})", error.column()))?;
    if value.is_object() { Ok(value) } else { Err("it is not a JSON object; write one finding per line".to_owned()) }
}
