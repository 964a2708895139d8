//! A file of the graph, and the id of one of its definitions.

use std::sync::Arc;

use super::{Language, Symbols};

#[derive(Clone)]
pub struct SourceFile {
    pub path: String,
    pub language: &'static Language,
    pub symbols: Arc<Symbols>,
}

impl SourceFile {
    pub fn new(path: &str, language: &'static Language, mut symbols: Symbols) -> Self {
        if language.is_component()
            && let Some(component) = symbols.definitions.first_mut()
        {
            component.name = crate::paths::split(path).1.to_owned();
            symbols.default_export = Some(component.name.clone());
        }
        Self { path: path.to_owned(), language, symbols: Arc::new(symbols) }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DefinitionId {
    pub file: u32,
    pub index: u32,
}
