//! A file of the graph, and the id of one of its definitions.

use std::sync::{Arc, LazyLock, OnceLock};

use super::declared::lists_members;
use super::sketch::{Needle, Sketch};
use super::{Language, Symbols};

type Parse = Box<dyn FnOnce() -> Symbols + Send>;

#[derive(Clone)]
pub struct SourceFile {
    pub path: String,
    pub language: &'static Language,
    /// Reading them parses the file, if nothing has yet.
    pub symbols: Arc<LazyLock<Symbols, Parse>>,
    pub(super) namespace: Option<String>,
    sketch: Arc<OnceLock<Sketch>>,
}

impl SourceFile {
    pub fn new(path: &str, language: &'static Language, symbols: Symbols) -> Self {
        let namespace = symbols.namespace.clone();
        let symbols = on_demand(path, language, move || symbols);
        LazyLock::force(&symbols);
        Self { path: path.to_owned(), language, symbols, namespace, sketch: Arc::default() }
    }

    pub fn unparsed(
        path: &str,
        language: &'static Language,
        mut sketch: Sketch,
        parse: impl FnOnce() -> Symbols + Send + 'static,
    ) -> Self {
        let namespace = sketch.namespace.take();
        let symbols = on_demand(path, language, parse);
        Self { path: path.to_owned(), language, symbols, namespace, sketch: Arc::new(sketch.into()) }
    }

    pub fn is_parsed(&self) -> bool {
        LazyLock::get(&self.symbols).is_some()
    }

    pub(super) fn parse(&self) {
        LazyLock::force(&self.symbols);
    }

    pub(super) fn sketch(&self) -> &Sketch {
        self.sketch.get_or_init(|| Sketch::of_symbols(self.language, &self.symbols))
    }

    /// Whether parsing it to look for this name would be in vain.
    pub(super) fn is_ruled_out(&self, name: &str) -> bool {
        !self.is_parsed() && !self.sketch().holds(&Needle::of(name))
    }

    /// False only if its sketch shows that it does not, which saves parsing a file that merely uses the name.
    pub(super) fn may_define(&self, name: &str, may_be_member: bool) -> bool {
        self.is_parsed() || (may_be_member && !lists_members(self.language)) || self.sketch().may_declare(name)
    }
}

fn on_demand(
    path: &str,
    language: &Language,
    parse: impl FnOnce() -> Symbols + Send + 'static,
) -> Arc<LazyLock<Symbols, Parse>> {
    let component_name = language.is_component().then(|| crate::paths::split(path).1.to_owned());
    Arc::new(LazyLock::new(Box::new(move || {
        let mut symbols = parse();
        if let Some(name) = component_name
            && let Some(component) = symbols.definitions.first_mut()
        {
            component.name.clone_from(&name);
            symbols.default_export = Some(name);
        }
        symbols
    })))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DefinitionId {
    pub file: u32,
    pub index: u32,
}
