//! Quorate: code review in the terminal. `docs/architecture.md` maps the modules.

pub mod browser;
pub mod checks;
pub mod cli;
pub mod config;
pub mod engine;
pub mod environment;
pub mod error;
pub mod git;
pub mod github;
pub mod graph;
pub mod handoff;
pub mod home;
pub mod http;
mod locking;
pub mod mcp;
pub mod panel;
pub mod paths;
pub mod record;
pub mod redact;
pub mod repair;
pub mod review;
pub mod sandbox;
pub mod schema;
pub mod store;
pub mod text;
pub mod tui;
pub mod verify;
