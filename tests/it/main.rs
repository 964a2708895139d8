//! End-to-end tests of the real binary, in one test program so that it links once.

mod agents;
mod api;
mod asking;
mod bad_input;
mod checks;
mod cohorts;
mod context;
mod cost;
mod demo;
mod field_cases;
mod import;
mod judge;
mod llama;
mod mcp;
mod memory;
mod panel;
mod providers;
mod publish;
mod reports;
mod rounds;
mod rules;
mod sharing;
mod support;
mod targets;
mod tui;
