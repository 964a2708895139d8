//! The limit on how many findings an import may leave in a review.

use crate::error::{Error, Result};
use crate::review::MAX_FINDINGS;

pub(super) fn check_room(findings: usize) -> Result<()> {
    let cause = format!("that makes more than {MAX_FINDINGS} findings in one review");
    if findings > MAX_FINDINGS {
        Err(Error::new(cause, "Filter the tool's output first. Nothing was imported."))
    } else {
        Ok(())
    }
}
