//! Small repositories written as text, for tests. A line `--- path` starts a file.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::*;

pub fn files(text: &str) -> BTreeMap<&str, &str> {
    text.split("--- ").skip(1).map(|file| file.split_once('\n').unwrap()).collect()
}

pub fn source_file(path: &str, text: &str) -> Option<SourceFile> {
    let language = Language::of_path(path)?;
    Some(SourceFile { path: path.to_owned(), language, symbols: Arc::new(symbols_only(language, text).unwrap()) })
}

pub fn graph(text: &str) -> Graph {
    let files = files(text);
    let packages = files.iter().filter_map(|(path, text)| Package::read(path, text)).collect();
    Graph::new(files.iter().filter_map(|(path, text)| source_file(path, text)).collect(), packages)
}
