//! reviewdog's format: a whole report, or one diagnostic of its line form.

use serde_json::Value;

use super::counting::{Counting, Edit, Unit};
use super::json::{first_given, items, number};
use super::report::{finding, is_syntax_error, level};
use super::{Report, ReportedResult, Unusable};
use crate::review::Finding;

pub fn read(document: &Value) -> Option<Report> {
    let diagnostics: Vec<&Value> = match &document["diagnostics"] {
        Value::Array(diagnostics) => diagnostics.iter().collect(),
        _ if document["location"].is_object() => vec![document],
        // A report with nothing to say leaves out its list.
        Value::Null if document["source"].is_object() && document.get("message").is_none() => Vec::new(),
        _ if document["source"].is_object() && document["message"].is_string() => vec![document],
        _ => return None,
    };
    let own_source = diagnostics.first().map_or(&Value::Null, |diagnostic| &diagnostic["source"]["name"]);
    Some(Report {
        tool: first_given(&[&document["source"]["name"], own_source]).as_str().map(str::to_owned),
        results: diagnostics.into_iter().map(|written| diagnostic(written, document)).collect(),
        ..Report::default()
    })
}

fn diagnostic(written: &Value, report: &Value) -> Result<ReportedResult, Unusable> {
    let severity = first_given(&[&written["severity"], &report["severity"]]);
    // Protocol buffers may write a severity as its number.
    let named =
        severity.as_u64().and_then(|number| ["warning", "error", "warning", "info"].get(number as usize).copied());
    let priority = level(&named.map_or_else(|| severity.clone(), Value::from))?;
    let message = written["message"].as_str().ok_or_else(|| Unusable::new("it has no message", Some(priority)))?;
    let rule = written["code"]["value"].as_str();
    // Cut into lines, ruff's report loses its name, but each rule still links to its manual.
    let is_ruff = written["code"]["url"].as_str().is_some_and(|url| url.contains("astral.sh/ruff"));
    let tool = first_given(&[&written["source"]["name"], &report["source"]["name"]]).as_str();
    let location = &written["location"];
    Ok(ReportedResult {
        tool: written["source"]["name"].as_str().map(str::to_owned),
        finding: Finding {
            path: location["path"].as_str().map(str::to_owned),
            start_line: number(&location["range"]["start"]["line"]),
            end_line: number(&location["range"]["end"]["line"]),
            ..finding(message, rule, priority)
        },
        is_syntax_error: is_syntax_error(rule, message),
        snippet: None,
        fix: items(&written["suggestions"]).map(edit).collect::<Option<_>>().unwrap_or_default(),
        counting: Counting::new(if is_ruff { Some("ruff") } else { tool }, None, Unit::Byte),
    })
}

fn edit(suggestion: &Value) -> Option<Edit> {
    let point = |position: &Value| Some((number(&position["line"])?, number(&position["column"])));
    let from = point(&suggestion["range"]["start"])?;
    // With a column and no end, it inserts there.
    let mut to = point(&suggestion["range"]["end"]).unwrap_or(from);
    let inserted = suggestion["text"].as_str().unwrap_or_default().to_owned();
    // With no columns it stands for whole lines, and no text deletes them.
    if from.1.is_none() && to.1.is_none() && inserted.is_empty() {
        to = (to.0.checked_add(1)?, Some(1));
    }
    Some(Edit { from: (from.0, from.1.or(Some(1))), to, inserted })
}
