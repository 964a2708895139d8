//! The hosts of pull requests.

mod connections;
pub mod github;

pub use connections::{Forges, Identity};
