//! The path aliases of a `tsconfig.json` or a `jsconfig.json`.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::paths::{self, join};
use crate::text::pattern;

/// How many files one configuration may extend in all. It also ends a circle.
const MAX_EXTENDED: usize = 16;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct TsConfig {
    pub(super) folder: String,
    /// From the root of the repository.
    base_url: Option<String>,
    /// Each pattern with its targets, as they are written.
    aliases: Vec<(String, Vec<String>)>,
    /// The folder of the file that has the aliases. Without a `baseUrl` they start there.
    aliases_folder: String,
}

pub(super) fn is_tsconfig(path: &str) -> bool {
    let name = paths::split(path).1;
    (name.starts_with("tsconfig") || name.starts_with("jsconfig")) && name.ends_with(".json")
}

/// These files may have comments and trailing commas.
fn parse(text: &str) -> Option<Value> {
    static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r#"("(?:[^"\\]|\\.)*")|//.*|(?s:/\*.*?\*/)|\x{feff}"#));
    static COMMA: LazyLock<Regex> = LazyLock::new(|| pattern(r#"("(?:[^"\\]|\\.)*")|,\s*([\]}])"#));
    serde_json::from_str(&COMMA.replace_all(&COMMENT.replace_all(text, "$1"), "$1$2")).ok()
}

fn strings(value: &Value) -> Vec<String> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().filter_map(Value::as_str).map(str::to_owned).collect()
}

impl TsConfig {
    /// `None` if neither it nor what it extends says where imports lead.
    pub(super) fn read(path: &str, read: &impl Fn(&str) -> Option<String>) -> Option<Self> {
        let mut config = Self { folder: paths::split(path).0.to_owned(), ..Self::default() };
        config.apply(path, read, &mut 0);
        (config.base_url.is_some() || !config.aliases.is_empty()).then_some(config)
    }

    fn apply(&mut self, path: &str, read: &impl Fn(&str) -> Option<String>, extended: &mut usize) {
        let text = read(path).or_else(|| read(&format!("{path}.json")));
        let Some(json) = text.as_deref().and_then(parse) else { return };
        let folder = paths::split(path).0;
        for parent in strings(&json["extends"]) {
            *extended += 1;
            if *extended <= MAX_EXTENDED
                && parent.starts_with('.')
                && let Some(parent) = join(folder, &parent)
            {
                self.apply(&parent, read, extended);
            }
        }
        let options = &json["compilerOptions"];
        if let Some(base_url) = options["baseUrl"].as_str() {
            self.base_url = self.locate(folder, base_url);
        }
        if let Some(aliases) = options["paths"].as_object() {
            self.aliases = aliases.iter().map(|(alias, targets)| (alias.clone(), strings(targets))).collect();
            self.aliases_folder = folder.to_owned();
        }
    }

    fn locate(&self, from: &str, written: &str) -> Option<String> {
        match written.strip_prefix("${configDir}") {
            Some(rest) => join(&self.folder, rest),
            None => join(from, written),
        }
    }

    /// The paths that an import may mean, in the order in which the compiler tries them.
    pub(super) fn candidates(&self, source: &str) -> Vec<String> {
        let matching = self.aliases.iter().filter_map(|(alias, targets)| match alias.split_once('*') {
            Some((start, end)) => Some((start.len(), source.strip_prefix(start)?.strip_suffix(end)?, targets)),
            None => (alias == source).then_some((usize::MAX, "", targets)),
        });
        let mut candidates = Vec::new();
        if let Some((_, rest, targets)) = matching.max_by_key(|(length, ..)| *length) {
            let from = self.base_url.as_ref().unwrap_or(&self.aliases_folder);
            candidates.extend(targets.iter().filter_map(|target| self.locate(from, &target.replacen('*', rest, 1))));
        }
        candidates.extend(self.base_url.as_ref().and_then(|base_url| join(base_url, source)));
        candidates
    }
}
