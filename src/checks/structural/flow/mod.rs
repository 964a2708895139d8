//! Follows strings through a file, from the values that they are built of to where they are used.
//!
//! One pass reads the code in order and keeps, for each variable, its literal text and the holes in it. It does not
//! follow calls, and takes what it does not understand to be safe.

mod aliases;
mod calls;
mod formats;
mod literals;
mod names;
mod nodes;
mod scopes;
mod sink;
mod sinks;
mod sql;
mod syntax;
mod value;
mod walk;

pub use sink::Sink;
pub use sinks::Flaw;

use super::topics::Topic;
use crate::graph::Parsed;

/// In order of position, each value once for a topic.
pub fn flaws(parsed: &Parsed, topics: &[&'static Topic]) -> Vec<Flaw> {
    let mut flaws = walk::Walk::run(parsed, sinks::Sinks::new(parsed, topics));
    flaws.sort_by_key(|flaw| flaw.value.start);
    flaws
}
