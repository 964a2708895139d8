//! Quorate: code review in the terminal. `docs/architecture.md` maps the modules.

pub mod checks;
pub mod error;
pub mod git;
pub mod graph;
pub mod home;
pub mod paths;
pub mod review;
pub mod store;
pub mod text;
