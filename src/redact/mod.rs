//! What may be a credential, and masking it.

pub use crate::checks::secrets::{MASK, mask, values};
