//! What is needed to start an agent program.

use std::path::Path;

use crate::config::ModelConfig;

/// What a program needs to know to start.
pub(super) struct Launch<'a> {
    pub(super) config: &'a ModelConfig,
    pub(super) key: Option<&'a str>,
    pub(super) folder: &'a Path,
    /// The program and arguments of our MCP server.
    pub(super) bridge: &'a [String],
    pub(super) system: &'a str,
}
