//! Decides which seat takes a second look at which finding.

pub use crate::review::assign_peers;
