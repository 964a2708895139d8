//! What an import added and left out.

use std::collections::BTreeMap;

use super::placing::{Placed, Placer};
use super::rows::{Batch, Row};
use super::runs;
use super::runs::ToolRun;
use crate::checks::reports::Unusable;
use crate::error::Result;
use crate::redact;
use crate::review::{Node, Reviewer};
use crate::space::{Evidence, Validator};
use crate::text::digest;

pub(super) const DEFAULT_REVIEWER: &str = "import";

#[derive(Debug, Default)]
pub struct Imported {
    /// The file held nothing, which its format allows.
    pub was_empty: bool,
    pub added: usize,
    pub already_there: usize,
    /// A tool's results about code that the change does not touch.
    pub elsewhere: usize,
    /// Each as "line 3: …" or "result 3: …".
    pub problems: Vec<String>,
    /// What tools remark about their own runs.
    pub warnings: Vec<String>,
    pub(super) runs: BTreeMap<Reviewer, ToolRun>,
}

impl Imported {
    /// Each tool whose report says that its run failed, with the reason.
    pub fn failures(&self) -> Vec<String> {
        let failed = self.runs.iter().filter(|(_, run)| !run.failures.is_empty());
        failed.map(|(tool, run)| format!("{tool} failed: {}", runs::summary(&run.failures))).collect()
    }

    fn leave_out(&mut self, by: &Reviewer, place: &str, unusable: &Unusable) {
        let problem = redact::mask(&format!("{place}: {}", unusable.why)).into_owned();
        if unusable.may_be_severe {
            self.runs.entry(by.clone()).or_default().lost.push(problem.clone());
        }
        self.problems.push(problem);
    }

    /// The nodes that a batch gives. Whatever else becomes of its rows is noted here.
    pub(super) fn take(
        &mut self,
        batch: Batch,
        named: Option<&Reviewer>,
        validator: &mut Validator,
        placer: &mut Placer,
    ) -> Result<Vec<Node>> {
        let own = batch.reviewer.as_ref();
        let by = if batch.is_report { named.or(own) } else { own.or(named) };
        let by = by.cloned().unwrap_or_else(|| Reviewer::Outside(DEFAULT_REVIEWER.to_owned()));
        let run = self.runs.entry(by.clone()).or_default();
        run.is_report |= batch.is_report;
        run.failures.extend(batch.failures);
        if !batch.warnings.is_empty() {
            self.warnings.push(format!("{by} warns: {}", runs::summary(&batch.warnings)));
        }
        let meanings = placer.meanings(batch.rows.iter().filter_map(|(_, row)| match row {
            Ok(Row::ReportedResult(diagnostic)) => Some(diagnostic),
            _ => None,
        }));
        let mut nodes = Vec::new();
        for (place, row) in batch.rows {
            let mut author = by.clone();
            let finding = match row {
                Ok(Row::Finding(finding)) => Ok(finding),
                Ok(Row::ReportedResult(diagnostic)) => {
                    let tool = if named.is_none() { diagnostic.tool.as_deref() } else { None };
                    author = tool.and_then(|name| Reviewer::outside(name).ok()).unwrap_or(author);
                    let priority = diagnostic.finding.priority;
                    match placer.place(diagnostic, &meanings)? {
                        Placed::Kept(finding) => Ok(*finding),
                        Placed::Lost(why) => Err(Unusable::new(why, Some(priority))),
                        Placed::Elsewhere => {
                            self.elsewhere += 1;
                            continue;
                        }
                    }
                }
                Err(unusable) => Err(unusable),
            };
            let node = finding.and_then(|finding| {
                let priority = finding.priority;
                validator
                    .validate(author, finding, Evidence::Optional)
                    .map_err(|why| Unusable::new(why, Some(priority)))
            });
            match node {
                Ok(node) => {
                    let written = digest(16, [&node.finding.title, &node.finding.place().unwrap_or_default()]);
                    nodes.push(Node { matched: Some(written), ..node });
                }
                Err(unusable) => self.leave_out(&by, &place, &unusable),
            }
        }
        Ok(nodes)
    }
}
