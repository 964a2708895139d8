//! A file of the graph, and the id of one of its definitions.

use std::sync::Arc;

use super::{Language, Symbols};

#[derive(Clone)]
pub struct SourceFile {
    pub path: String,
    pub language: &'static Language,
    pub symbols: Arc<Symbols>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DefinitionId {
    pub file: u32,
    pub index: u32,
}
