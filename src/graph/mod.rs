//! Splits a change into cohorts, each with an order in which to read it.

mod by_path;

pub use by_path::cohorts_by_path;
