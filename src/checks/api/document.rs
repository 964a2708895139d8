//! An OpenAPI description and the files that it refers to, as one version of the change has them.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use crate::git::{Snapshot, Text};
use crate::paths;
use crate::review::Side;

const MAX_FILES: usize = 2000;
const MAX_CHAIN: usize = 32;

/// Why a description could not be compared.
pub type Unreadable = String;

#[derive(Default)]
pub struct Document {
    root: String,
    pub text: Text,
    files: BTreeMap<String, Result<Value, Unreadable>>,
    /// The ids of those files, which tell one version of it from another.
    pub blobs: Vec<String>,
    ignores_nullable: bool,
}

/// A value, and the file against which its references are resolved.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    document: &'a Document,
    file: &'a str,
    pub value: &'a Value,
}

fn parse(path: &str, text: &Text) -> Result<Value, Unreadable> {
    let source = text.as_str().trim_start_matches('\u{feff}');
    let parsed = if crate::paths::has_extension(path, &["json"]) {
        serde_json::from_str(source).map_err(|error| error.to_string())
    } else {
        let mut options = serde_saphyr::Options::default();
        // Otherwise `NO`, as in a list of countries, would be read as false.
        options.strict_booleans = true;
        // The default is too small for large descriptions. Aliases have a limit of their own, which stays.
        if let Some(budget) = &mut options.budget {
            budget.max_nodes = 5_000_000;
            budget.max_events = 20_000_000;
        }
        serde_saphyr::from_str_with_options(source, options).map_err(|error| error.to_string())
    };
    parsed.map_err(|error| format!("{path} does not parse: {}", error.lines().next().unwrap_or_default()))
}

/// The file and the JSON pointer that a reference names. `None` for one outside the repository.
fn split_reference(from: &str, reference: &str) -> Option<(String, String)> {
    let decoded = percent_encoding::percent_decode_str(reference).decode_utf8_lossy();
    let (file, pointer) = decoded.split_once('#').unwrap_or((&decoded, ""));
    let file = if file.is_empty() {
        from.to_owned()
    } else if file.contains("://") {
        return None;
    } else {
        paths::join(paths::split(from).0, file)?
    };
    Some((file, pointer.to_owned()))
}

impl Document {
    /// `None` if there is no such file on this side.
    pub fn load(snapshot: &Snapshot, side: Side, root: &str) -> Option<Self> {
        snapshot.find(side, root).ok()??;
        let mut document = Self { root: root.to_owned(), ..Self::default() };
        let mut wanted = vec![root.to_owned()];
        while let Some(path) = wanted.pop()
            && document.files.len() < MAX_FILES
        {
            if document.files.contains_key(&path) {
                continue;
            }
            let text =
                snapshot.text(side, &path).ok().flatten().ok_or(format!("{path} is missing, too large or not text"));
            let value = text.as_ref().map_err(Clone::clone).and_then(|text| parse(&path, text));
            let mut inside: Vec<&Value> = value.iter().collect();
            while let Some(value) = inside.pop() {
                wanted.extend(
                    value["$ref"]
                        .as_str()
                        .filter(|target| !target.starts_with('#'))
                        .and_then(|target| Some(split_reference(&path, target)?.0)),
                );
                inside.extend(
                    value
                        .as_object()
                        .into_iter()
                        .flat_map(|object| object.values())
                        .chain(value.as_array().into_iter().flatten()),
                );
            }
            if path == root {
                document.text = text.unwrap_or_default();
            }
            document.blobs.extend(snapshot.find(side, &path).ok().flatten().map(|blob| blob.id()));
            document.files.insert(path, value);
        }
        Some(document)
    }

    /// OpenAPI 3.1 has no `nullable`, so one that is left behind by a move to 3.1 stops letting null through. Between
    /// two versions in 3.1 it is taken as its author means it.
    pub fn note_counterpart(&mut self, other: &Self) {
        self.ignores_nullable = self.is_from_3_1_on() && !other.is_from_3_1_on();
    }

    fn is_from_3_1_on(&self) -> bool {
        let version = self.root().ok().and_then(|root| root.value["openapi"].as_str());
        version.is_some_and(|version| !version.starts_with("3.0"))
    }

    pub fn includes(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    /// Whether it parses and has no version field: some other kind of file that happens to mention OpenAPI.
    pub fn is_something_else(&self) -> bool {
        let is_version =
            |value: &Value| value.is_number() || value.as_str().is_some_and(|text| text.starts_with(char::is_numeric));
        self.root().is_ok_and(|root| !is_version(&root.value["openapi"]) && !is_version(&root.value["swagger"]))
    }

    pub fn root(&self) -> Result<Part<'_>, Unreadable> {
        self.part(&self.root, "")
    }

    fn part(&self, file: &str, pointer: &str) -> Result<Part<'_>, Unreadable> {
        let (file, content) =
            self.files.get_key_value(file).ok_or(format!("it refers to more than {MAX_FILES} files"))?;
        let value = content.as_ref()?.pointer(pointer).ok_or(format!("{file} has nothing at `#{pointer}`"))?;
        Ok(Part { document: self, file, value })
    }

    /// The line of the last of `keys` that can be found, each after the one before.
    pub fn line_of(&self, keys: &[&str]) -> u32 {
        let source = self.text.as_str();
        let mut offset = 0;
        for key in keys {
            let is_key = |(at, _): &(usize, &str)| {
                let before = &source[..offset + at];
                let after = &source[offset + at + key.len()..];
                before.ends_with([' ', '"', '\'', '\n']) && after.trim_start_matches(['"', '\'', ' ']).starts_with(':')
            };
            offset += source[offset..].match_indices(key).find(is_key).map_or(0, |(at, _)| at);
        }
        self.text.line_at(offset)
    }
}

impl<'a> Part<'a> {
    pub fn get(self, key: &str) -> Self {
        Self { value: &self.value[key], ..self }
    }

    pub fn present(self) -> Option<Self> {
        (!self.value.is_null()).then_some(self)
    }

    pub fn items(self) -> impl Iterator<Item = Self> {
        self.value.as_array().into_iter().flatten().map(move |value| Self { value, ..self })
    }

    pub fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        self.value.as_object().into_iter().flatten().map(move |(key, value)| (key.as_str(), Self { value, ..self }))
    }

    pub fn is_nullable(self) -> bool {
        (self.value["nullable"] == true && !self.document.ignores_nullable) || self.value["x-nullable"] == true
    }

    /// Whether the two are written alike, through their references and apart from prose.
    pub fn says_the_same_as(self, other: Part<'_>) -> Result<bool, Unreadable> {
        // An object under one of these names is a property's schema.
        let counts = |(key, part): &(&str, Part)| {
            part.value.is_object() || !["description", "summary", "title", "$comment", "example"].contains(key)
        };
        let mut due = vec![(self, other)];
        let mut seen = HashSet::new();
        while let Some((one, other)) = due.pop() {
            if !seen.insert((std::ptr::from_ref(one.value), std::ptr::from_ref(other.value))) {
                continue;
            }
            let is_alone = |part: Part| part.entries().filter(counts).count() == 1;
            match (one.target()?, other.target()?) {
                (Some(target), _) if is_alone(one) => due.push((target, other)),
                (_, Some(target)) if is_alone(other) => due.push((one, target)),
                (own_target, other_target) if one.value.is_object() && other.value.is_object() => {
                    if one.entries().filter(counts).count() != other.entries().filter(counts).count() {
                        return Ok(false);
                    }
                    due.extend(own_target.zip(other_target));
                    due.extend(one.entries().filter(counts).map(|(key, part)| (part, other.get(key))));
                }
                _ if one.value.is_array() && one.items().count() == other.items().count() && other.value.is_array() => {
                    due.extend(one.items().zip(other.items()));
                }
                _ if one.value != other.value => return Ok(false),
                _ => {}
            }
        }
        Ok(true)
    }

    /// What its `$ref` names, if it has one inside the repository.
    pub fn target(self) -> Result<Option<Self>, Unreadable> {
        let reference = self.value["$ref"].as_str().and_then(|reference| split_reference(self.file, reference));
        reference.map(|(file, pointer)| self.document.part(&file, &pointer)).transpose()
    }

    /// Itself, or the end of its chain of references.
    pub fn resolved(mut self) -> Result<Self, Unreadable> {
        for _ in 0..MAX_CHAIN {
            match self.target()? {
                Some(target) => self = target,
                None => return Ok(self),
            }
        }
        Err(format!("references in {} go round in a circle", self.file))
    }
}
