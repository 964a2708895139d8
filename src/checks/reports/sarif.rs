//! SARIF 2.1.0.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::counting::{Counting, Edit, Unit};
use super::json::{first_given, items, number};
use super::report::{finding, is_syntax_error, level};
use super::{Report, ReportedResult, Unusable};
use crate::review::{Category, Finding, Priority};

/// Ends a circle of `uriBaseId`s.
const MAX_BASES: usize = 16;

pub fn read(document: &Value) -> Option<Vec<Report>> {
    match document.get("runs")? {
        Value::Array(runs) => Some(runs.iter().map(|run| Run::new(run).report()).collect()),
        // The format's way to say that the tool could not start.
        Value::Null => Some(vec![Report { failures: vec!["its report holds no run".to_owned()], ..Report::default() }]),
        _ => None,
    }
}

struct Run<'a> {
    run: &'a Value,
    tool: Option<&'a str>,
    rules: HashMap<&'a str, &'a Value>,
}

impl<'a> Run<'a> {
    fn new(run: &'a Value) -> Self {
        let driver = &run["tool"]["driver"];
        let rules = items(&run["tool"]["extensions"]).chain([driver]).flat_map(|component| items(&component["rules"]));
        let rules = rules.filter_map(|rule| Some((rule["id"].as_str()?, rule))).collect();
        Self { run, tool: driver["name"].as_str(), rules }
    }

    fn report(&self) -> Report {
        let mut report = Report { tool: self.tool.map(str::to_owned), ..Report::default() };
        for invocation in items(&self.run["invocations"]) {
            let known = report.failures.len();
            let lists = ["toolConfigurationNotifications", "toolExecutionNotifications"];
            for notification in lists.iter().flat_map(|list| items(&invocation[list])) {
                match level(&notification["level"]) {
                    Ok(Priority::P3) => {}
                    Ok(Priority::P2) => report.warnings.push(self.notification(notification)),
                    _ => report.failures.push(self.notification(notification)),
                }
            }
            if invocation["executionSuccessful"] == false && report.failures.len() == known {
                let why =
                    invocation["exitCodeDescription"].as_str().or(invocation["processStartFailureMessage"].as_str());
                report.failures.push(why.unwrap_or("its report says that the run did not succeed").to_owned());
            }
        }
        // A run that found nothing has an empty list.
        if !self.run["results"].is_array() && report.failures.is_empty() {
            report.failures.push("its report has no list of results".to_owned());
        }
        report.results = items(&self.run["results"])
            .filter(|result| is_a_problem(result))
            .map(|result| self.diagnostic(result))
            .collect();
        report
    }

    fn notification(&self, notification: &Value) -> String {
        let said = [
            &notification["message"]["text"],
            &notification["exception"]["message"],
            &notification["descriptor"]["id"],
        ];
        let text = first_given(&said).as_str().unwrap_or("it gives no reason");
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let place = &notification["locations"][0]["physicalLocation"];
        match (self.path(&place["artifactLocation"]), number(&place["region"]["startLine"])) {
            (Some(path), Some(line)) => format!("{text} ({path}:{line})"),
            (Some(path), None) => format!("{text} ({path})"),
            (None, _) => text,
        }
    }

    /// With its base in front, as far as the report says what that is.
    fn path(&self, artifact: &Value) -> Option<String> {
        let listed = || Some(&self.run["artifacts"][artifact["index"].as_u64()? as usize]["location"]);
        let mut location = if artifact["uri"].is_string() { artifact } else { listed()? };
        let mut uri = location["uri"].as_str()?.to_owned();
        let is_absolute = |uri: &str| uri.starts_with('/') || uri.contains(":/") || uri.contains(":\\");
        for _ in 0..MAX_BASES {
            if is_absolute(&uri) {
                break;
            }
            let Some(id) = location["uriBaseId"].as_str() else { break };
            location = &self.run["originalUriBaseIds"][id];
            if let Some(base) = location["uri"].as_str().filter(|base| !base.is_empty()) {
                uri = format!("{}/{uri}", base.strip_suffix('/').unwrap_or(base));
            }
        }
        let path = ["file://localhost", "file://", "file:"].iter().find_map(|scheme| uri.strip_prefix(scheme));
        Some(percent_decode_str(path.unwrap_or(&uri)).decode_utf8_lossy().into_owned())
    }

    fn diagnostic(&self, result: &Value) -> Result<ReportedResult, Unusable> {
        let id = result["ruleId"].as_str().or(result["rule"]["id"].as_str());
        let index = result["ruleIndex"].as_u64().or(result["rule"]["index"].as_u64());
        let by_index = || index.map_or(&Value::Null, |index| &self.run["tool"]["driver"]["rules"][index as usize]);
        let rule = id.and_then(|id| self.rules.get(id).copied()).unwrap_or_else(by_index);
        let id = id.or(rule["id"].as_str());

        let score = first_given(&[result, rule].map(|holder| &holder["properties"]["security-severity"]));
        let danger = score.as_f64().or_else(|| score.as_str()?.parse().ok());
        let priority = match danger {
            Some(9.0..) => Priority::P0,
            Some(7.0..) => Priority::P1,
            _ => level(first_given(&[&result["level"], &rule["defaultConfiguration"]["level"]]))?,
        };
        let message =
            message(&result["message"], rule).ok_or_else(|| Unusable::new("it has no message", Some(priority)))?;
        let is_about_security = danger.is_some() || items(&rule["properties"]["tags"]).any(|tag| tag == "security");

        let place = &result["locations"][0]["physicalLocation"];
        // Quorate's own reports give every result a file and a line, because code scanning needs them.
        let (artifact, region) = match result["properties"]["quorate/scope"].as_str() {
            Some("change") => (&Value::Null, &Value::Null),
            Some("file") => (&place["artifactLocation"], &Value::Null),
            _ => (&place["artifactLocation"], &place["region"]),
        };
        let stated = match self.run["columnKind"].as_str() {
            Some("unicodeCodePoints") => Some(Unit::Character),
            Some("utf16CodeUnits") => Some(Unit::Utf16),
            _ => None,
        };
        Ok(ReportedResult {
            tool: None,
            finding: Finding {
                path: self.path(artifact),
                start_line: number(&region["startLine"]),
                end_line: number(&region["endLine"]),
                category: is_about_security.then_some(Category::Security),
                ..finding(&message, id, priority)
            },
            is_syntax_error: is_syntax_error(id, &message),
            snippet: region["snippet"]["text"].as_str().map(str::to_owned),
            fix: self.fix(result, artifact).unwrap_or_default(),
            counting: Counting::new(self.tool, stated, Unit::Utf16),
        })
    }

    /// A fix is certain only if it is the only one and stays in the result's file.
    fn fix(&self, result: &Value, artifact: &Value) -> Option<Vec<Edit>> {
        let changes: Vec<&Value> = items(&result["fixes"]).flat_map(|fix| items(&fix["artifactChanges"])).collect();
        let [only] = changes[..] else { return None };
        let own = &only["artifactLocation"];
        // Some tools name the base in the result and leave it out in the fix.
        let is_same_file = self.path(own) == self.path(artifact)
            || (own["uriBaseId"].is_null() && own["uri"].is_string() && own["uri"] == artifact["uri"]);
        if is_same_file { items(&only["replacements"]).map(edit).collect::<Option<_>>() } else { None }
    }
}

fn is_a_problem(result: &Value) -> bool {
    let is_accepted = |suppression: &Value| matches!(suppression["status"].as_str(), None | Some("accepted"));
    let suppressions = &result["suppressions"];
    let is_suppressed = items(suppressions).next().is_some() && items(suppressions).all(is_accepted);
    !matches!(result["kind"].as_str(), Some("pass" | "informational" | "notApplicable"))
        && result["baselineState"] != "absent"
        && !is_suppressed
}

fn message(written: &Value, rule: &Value) -> Option<String> {
    let by_id = || rule["messageStrings"][written["id"].as_str()?]["text"].as_str();
    let mut text = written["text"].as_str().or_else(by_id)?.to_owned();
    for (index, argument) in items(&written["arguments"]).enumerate() {
        text = text.replace(&format!("{{{index}}}"), argument.as_str().unwrap_or_default());
    }
    Some(text)
}

fn edit(replacement: &Value) -> Option<Edit> {
    let region = &replacement["deletedRegion"];
    let content = &replacement["insertedContent"];
    // Content that is given only as bytes must not pass for a deletion.
    let inserted = content["text"].as_str().or(content["binary"].is_null().then_some(""))?;
    let start = number(&region["startLine"])?;
    Some(Edit {
        from: (start, number(&region["startColumn"]).or(Some(1))),
        to: (number(&region["endLine"]).unwrap_or(start), number(&region["endColumn"])),
        inserted: inserted.to_owned(),
    })
}
