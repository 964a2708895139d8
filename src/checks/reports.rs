//! Other tools' reports, in SARIF and reviewdog's rdjson.

use std::ops::Range;

use serde_json::Value;

use super::edits;
use crate::git::Text;
use crate::review::{Category, Finding, Kind, Priority};

/// A tool gives no confidence of its own. At this one, its gravest results block and its warnings stay in view.
const CONFIDENCE: f64 = 0.7;

/// How a tool counts columns.
#[derive(Debug, Clone, Copy)]
enum Unit {
    Byte,
    Character,
    Utf16,
}

/// A line and a column, each from 1. With no column, the end of the line.
type Point = (u32, Option<usize>);

pub struct Diagnostic {
    pub tool: Option<String>,
    /// Its path is as the tool wrote it, and may be absolute.
    pub finding: Finding,
    fix: Vec<(Point, Point, String)>,
    unit: Unit,
}

impl Diagnostic {
    /// The finding, with the tool's fix as replacement lines of `text`.
    pub fn into_finding(self, text: &Text) -> Finding {
        let offset = |(line, column): Point| {
            let Some(start) = text.offset_of(line) else {
                return (line == text.line_count() + 1).then_some(text.as_str().len());
            };
            let width = |character: char| match self.unit {
                Unit::Byte => character.len_utf8(),
                Unit::Character => 1,
                Unit::Utf16 => character.len_utf16(),
            };
            let before = text.line(line).chars().scan(1, |reached, character| {
                (std::mem::replace(reached, *reached + width(character)) < column.unwrap_or(usize::MAX))
                    .then_some(character.len_utf8())
            });
            Some(start + before.sum::<usize>())
        };
        let edit =
            |(from, to, inserted): &(Point, Point, String)| Some((offset(*from)?..offset(*to)?, inserted.clone()));
        let edits: Option<Vec<(Range<usize>, String)>> = self.fix.iter().map(edit).collect();
        edits::with_replacement(self.finding, text, edits.unwrap_or_default())
    }
}

/// A report's results, each as a diagnostic or what is wrong with it. `None` if `document` is not a report.
pub fn read(document: &Value) -> Option<Vec<Result<Diagnostic, String>>> {
    // A finding may have any other fields.
    if document.get("title").is_some() && document.get("priority").is_some() {
        return None;
    }
    if let Some(runs) = document["runs"].as_array() {
        return Some(runs.iter().flat_map(sarif_run).collect());
    }
    if let Some(diagnostics) = document["diagnostics"].as_array() {
        return Some(diagnostics.iter().map(|diagnostic| rdjson(diagnostic, document)).collect());
    }
    // reviewdog's line form, and its report with nothing to say.
    let is_one = document["location"].is_object() && document["message"].is_string();
    is_one.then(|| vec![rdjson(document, &Value::Null)]).or(document["source"].is_object().then(Vec::new))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn number(value: &Value) -> Option<u32> {
    value.as_u64().and_then(|number| number.try_into().ok()).filter(|number| *number > 0)
}

/// An unknown word is refused: taken for a mild one, it could let an error through.
fn level(word: Option<&str>) -> Result<Priority, String> {
    match word.map(|word| word.trim().to_lowercase()).as_deref() {
        Some("error") => Ok(Priority::P1),
        None | Some("warning" | "unknown_severity") => Ok(Priority::P2),
        Some("note" | "none" | "info") => Ok(Priority::P3),
        Some(other) => Err(format!("unknown level `{other}`, expected error, warning or note")),
    }
}

fn finding(
    message: &str,
    rule: Option<&str>,
    priority: Priority,
    path: Option<String>,
    lines: (Option<u32>, Option<u32>),
) -> Finding {
    let (title, rest) = message.trim().split_once('\n').unwrap_or((message, ""));
    let kind = if priority.is_grave() { Kind::Bug } else { Kind::Suggestion };
    let body = format!("{}\n\n{}", rest.trim(), rule.map(|rule| format!("Rule `{rule}`.")).unwrap_or_default());
    Finding { body, path, start_line: lines.0, end_line: lines.1, ..Finding::new(kind, priority, title, CONFIDENCE) }
}

fn sarif_run(run: &Value) -> impl Iterator<Item = Result<Diagnostic, String>> {
    let driver = &run["tool"]["driver"];
    let is_suppressed = |result: &Value| {
        items(&result["suppressions"])
            .any(|suppression| matches!(suppression["status"].as_str(), None | Some("accepted")))
    };
    let is_a_problem = move |result: &&Value| {
        matches!(result["kind"].as_str(), None | Some("fail" | "review" | "open"))
            && result["baselineState"] != "absent"
            && !is_suppressed(result)
    };
    items(&run["results"]).filter(is_a_problem).map(move |result| {
        let id = result["ruleId"].as_str().or(result["rule"]["id"].as_str());
        let mut rules = [driver]
            .into_iter()
            .chain(items(&run["tool"]["extensions"]))
            .flat_map(|component| items(&component["rules"]));
        let by_index = || result["ruleIndex"].as_u64().map_or(&Value::Null, |index| &driver["rules"][index as usize]);
        let rule = rules.find(|rule| id.is_some() && rule["id"].as_str() == id).unwrap_or_else(by_index);
        let template = result["message"]["text"]
            .as_str()
            .or_else(|| rule["messageStrings"][result["message"]["id"].as_str()?]["text"].as_str());
        let fill = |text: String, (index, argument): (usize, &Value)| {
            text.replace(&format!("{{{index}}}"), argument.as_str().unwrap_or_default())
        };
        let message = items(&result["message"]["arguments"])
            .enumerate()
            .fold(template.ok_or("it has no message")?.to_owned(), fill);

        let danger = rule["properties"]["security-severity"].as_str().and_then(|score| score.parse::<f64>().ok());
        let level = level(result["level"].as_str().or(rule["defaultConfiguration"]["level"].as_str()))?;
        let priority = match danger {
            Some(9.0..) => Priority::P0,
            Some(7.0..) => Priority::P1,
            _ => level,
        };
        let path_of = |artifact: &Value| {
            let uri = artifact["uri"]
                .as_str()
                .or_else(|| run["artifacts"][artifact["index"].as_u64()? as usize]["location"]["uri"].as_str())?;
            Some(
                percent_encoding::percent_decode_str(uri.trim_start_matches("file://"))
                    .decode_utf8_lossy()
                    .into_owned(),
            )
        };
        let place = &result["locations"][0]["physicalLocation"];
        let (path, region) = (path_of(&place["artifactLocation"]), &place["region"]);
        let replacement = |replacement: &Value| {
            let (region, column) = (&replacement["deletedRegion"], |value| number(value).map(|column| column as usize));
            let start = number(&region["startLine"])?;
            let (from, to) = (
                (start, column(&region["startColumn"]).or(Some(1))),
                (number(&region["endLine"]).unwrap_or(start), column(&region["endColumn"])),
            );
            Some((from, to, replacement["insertedContent"]["text"].as_str().unwrap_or_default().to_owned()))
        };
        // A fix is certain only if it is the only one and stays in this file.
        let changes: Vec<&Value> = items(&result["fixes"]).flat_map(|fix| items(&fix["artifactChanges"])).collect();
        let fix = match changes[..] {
            [only] if path_of(&only["artifactLocation"]) == path => {
                items(&only["replacements"]).map(replacement).collect()
            }
            _ => None,
        };
        let mut finding = finding(
            &message,
            id.or(rule["id"].as_str()),
            priority,
            path,
            (number(&region["startLine"]), number(&region["endLine"])),
        );
        finding.category = (danger.is_some() || items(&rule["properties"]["tags"]).any(|tag| tag == "security"))
            .then_some(Category::Security);
        let unit = if run["columnKind"] == "unicodeCodePoints" { Unit::Character } else { Unit::Utf16 };
        Ok(Diagnostic { tool: driver["name"].as_str().map(str::to_owned), finding, fix: fix.unwrap_or_default(), unit })
    })
}

fn rdjson(diagnostic: &Value, report: &Value) -> Result<Diagnostic, String> {
    let inherited = |key: &str| Some(&diagnostic[key]).filter(|value| !value.is_null()).unwrap_or(&report[key]);
    let numbered = inherited("severity")
        .as_u64()
        .and_then(|number| ["warning", "error", "warning", "info"].get(number as usize).copied());
    let priority = level(inherited("severity").as_str().or(numbered))?;
    let suggestion = |suggestion: &Value| {
        let (start, end) = (&suggestion["range"]["start"], &suggestion["range"]["end"]);
        let point = |position: &Value| {
            Some((number(&position["line"])?, number(&position["column"]).map(|column| column as usize)))
        };
        let from = point(start)?;
        // With no columns it stands for whole lines; with a column and no end, it inserts there.
        Some((
            (from.0, from.1.or(Some(1))),
            point(end).unwrap_or(from),
            suggestion["text"].as_str().unwrap_or_default().to_owned(),
        ))
    };
    let (location, message) = (&diagnostic["location"], diagnostic["message"].as_str().ok_or("it has no message")?);
    let lines = (number(&location["range"]["start"]["line"]), number(&location["range"]["end"]["line"]));
    Ok(Diagnostic {
        tool: inherited("source")["name"].as_str().map(str::to_owned),
        finding: finding(
            message,
            diagnostic["code"]["value"].as_str(),
            priority,
            location["path"].as_str().map(str::to_owned),
            lines,
        ),
        fix: items(&diagnostic["suggestions"]).map(suggestion).collect::<Option<_>>().unwrap_or_default(),
        unit: Unit::Byte,
    })
}
