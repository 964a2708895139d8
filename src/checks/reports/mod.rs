//! Other tools' reports, in SARIF and reviewdog's rdjson.

mod counting;
mod json;
mod notebooks;
mod rdjson;
mod report;
mod sarif;

use serde_json::Value;

pub use counting::{ReportedResult, Source};
pub use report::{Report, Unusable};

/// The runs that `document` tells of, or `None` if it is not a report.
pub fn read(document: &Value) -> Option<Vec<Report>> {
    // A finding may have any other fields.
    if document.get("title").is_some() && document.get("priority").is_some() {
        return None;
    }
    sarif::read(document).or_else(|| Some(vec![rdjson::read(document)?]))
}
