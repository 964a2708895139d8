//! Small repositories written as text, for tests. A line `--- path` starts a file.

use std::collections::BTreeMap;

use super::*;

pub fn files(text: &str) -> BTreeMap<&str, &str> {
    text.split("--- ").skip(1).map(|file| file.split_once('\n').unwrap()).collect()
}

pub fn source_file(path: &str, text: &str) -> Option<SourceFile> {
    let language = Language::of_path(path)?;
    Some(SourceFile::new(path, language, symbols_only(language, text).unwrap()))
}

fn graph_of(text: &str, file: impl Fn(&str, &str) -> Option<SourceFile>) -> Graph {
    let files = files(text);
    let read = |path: &str| files.get(path).map(|text| (*text).to_owned());
    let manifests = files.keys().filter_map(|path| Manifest::read(path, &read)).collect();
    Graph::new(files.iter().filter_map(|(path, text)| file(path, text)).collect(), manifests)
}

/// It parses on demand.
pub fn graph(text: &str) -> Graph {
    graph_of(text, |path, text| {
        let language = Language::of_path(path)?;
        let Some(sketch) = Sketch::of_text(path, language, text).unwrap() else { return source_file(path, text) };
        let text = text.to_owned();
        Some(SourceFile::unparsed(path, language, sketch, move || symbols_only(language, &text).unwrap()))
    })
}

/// Asks a new graph about each definition, so that no answer profits from what another had parsed.
#[track_caller]
pub fn assert_same_on_demand(text: &str) {
    let full = graph_of(text, source_file).exhaustive();
    for (id, definition) in (0..full.files().len() as u32).flat_map(|file| full.definitions_in(file)) {
        assert_eq!(graph(text).uses_of(id), full.uses_of(id), "{}", definition.full_name());
        assert!(graph(text).named(&definition.name).eq(full.named(&definition.name)), "{}", definition.name);
    }
}
