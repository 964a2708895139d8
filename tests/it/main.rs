//! End-to-end tests of the real binary, in one test program so that it links once.

mod bad_input;
mod checks;
mod demo;
mod field_cases;
mod import;
mod panel;
mod providers;
mod publish;
mod rounds;
mod sharing;
mod support;
mod targets;
mod tui;
