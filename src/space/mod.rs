//! Finds the space of a change, and makes every change to it. Calls block; front ends choose the thread.

mod comments;
mod diagnostics;
mod export;
mod handle;
mod handover;
mod import;
mod logs;
mod memory;
mod recall;
mod requests;
pub mod rounds;
mod spaces;
mod targets;
mod triage;
mod validate;

pub use comments::{Seen, Writing, objection_to};
pub use diagnostics::{Replaced, file_diagnostics};
pub use export::{Export, take_workflow_review};
pub use handle::SpaceHandle;
pub use handover::Waiting;
pub use import::{ImportOptions, Imported, import};
pub use rounds::move_anchor;
pub use spaces::Spaces;
pub use targets::{Opened, Source, Targets, pull_space, space_id};
pub use triage::Triage;
pub use validate::{Evidence, Validator, stored_path};
