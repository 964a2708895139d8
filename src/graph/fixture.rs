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

pub fn graph(text: &str) -> Graph {
    let files = files(text);
    let read = |path: &str| files.get(path).map(|text| (*text).to_owned());
    let manifests = files.keys().filter_map(|path| Manifest::read(path, &read)).collect();
    Graph::new(files.iter().filter_map(|(path, text)| source_file(path, text)).collect(), manifests)
}
