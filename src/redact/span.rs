//! A part of a text to hide, and what is shown in its place.

use std::ops::Range;

pub const MASK: &str = "[masked]";

/// Bytes of a text, all on one line.
pub(super) type Span = Range<usize>;
