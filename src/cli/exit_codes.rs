//! The exit codes other than success.

pub(super) const NOT_CLEAR: u8 = 1;
pub(super) const FAILED: u8 = 2;
