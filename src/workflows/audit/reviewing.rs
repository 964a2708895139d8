//! The mid tier reads one cluster, files what it finds, and patches it.

use std::sync::Arc;

use crate::error::Result;
use crate::panel::{Assignment, Model, Stop};
use crate::tools::SpaceHost;
use crate::workflows::workers::{WorkHost, WorkerOutput};

/// The closing words, and what was handed in.
pub async fn review(
    model: &Model,
    start: &Arc<SpaceHost>,
    assignments: &[Assignment],
) -> Result<(String, WorkerOutput), Stop> {
    let host = WorkHost::new(start, None);
    let mut rationale = String::new();
    for assignment in assignments {
        let before = host.output().bench.snapshot.head.clone();
        let summary = host.converse(model, assignment).await?;
        if host.output().bench.snapshot.head != before {
            rationale = format!("{rationale}\n\n{summary}").trim().to_owned();
        }
    }
    Ok((rationale, host.output().clone()))
}
