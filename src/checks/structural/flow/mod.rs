//! Follows strings through a file, from the values that they are built of to where they are used.
//!
//! One pass reads the code in order and keeps, for each variable, its literal text and the holes in it. It does not
//! follow calls, and takes what it does not understand to be safe.

mod aliases;
mod calls;
mod formats;
mod literals;
mod names;
mod scopes;
mod sinks;
mod sql;
mod syntax;
mod value;
mod walk;

use std::ops::Range;

pub use sinks::Sink;

use super::topics::Topic;
use crate::graph::Parsed;

/// A value that reaches SQL, a shell or HTML as code.
pub struct Flaw {
    pub topic: &'static Topic,
    /// The bytes of the value, of the expression that builds it into text, and of the one that uses the text.
    pub value: Range<usize>,
    pub built: Range<usize>,
    pub used: Range<usize>,
}

/// In order of position, each value once for a topic.
pub fn flaws(parsed: &Parsed, topics: &[&'static Topic]) -> Vec<Flaw> {
    let mut flaws = walk::Walk::run(parsed, sinks::Sinks::new(parsed, topics));
    flaws.sort_by_key(|flaw| flaw.value.start);
    flaws
}
