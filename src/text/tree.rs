//! JSON, YAML and TOML as one tree in which every value knows its line.

use std::cell::Cell;
use std::collections::HashSet;
use std::fmt;
use std::io::Read;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_saphyr::granit_parser::{Event, Parser};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

const MAX_YAML_DEPTH: usize = 64;

#[derive(Debug, Clone, PartialEq)]
pub struct Tree {
    /// Where it starts, counted from 1.
    pub line: u32,
    pub value: Value,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    /// A string, or a number or boolean as text. Null is empty.
    Scalar(String),
    List(Vec<Tree>),
    Map(Vec<(String, Tree)>),
}

impl Tree {
    pub fn scalar(line: u32, text: impl Into<String>) -> Self {
        Self { line, value: Value::Scalar(text.into()) }
    }

    /// A repeated key is refused, because programs disagree on which of its values counts.
    pub fn map(line: u32, fields: Vec<(String, Self)>) -> Result<Self, String> {
        let mut seen = HashSet::new();
        if let Some((key, value)) = fields.iter().find(|(key, _)| !seen.insert(key)) {
            return Err(format!("`{key}` is given twice, at line {}", value.line));
        }
        Ok(Self { line, value: Value::Map(fields) })
    }

    /// Empty unless it is a map.
    pub fn fields(&self) -> &[(String, Self)] {
        if let Value::Map(fields) = &self.value { fields } else { &[] }
    }

    /// Empty unless it is a list.
    pub fn items(&self) -> &[Self] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    pub fn text(&self) -> Option<&str> {
        if let Value::Scalar(text) = &self.value { Some(text) } else { None }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.fields().iter().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    pub fn text_of(&self, key: &str) -> Option<&str> {
        self.get(key)?.text()
    }

    pub fn fields_of(&self, key: &str) -> &[(String, Self)] {
        self.get(key).map_or(&[], Self::fields)
    }

    pub fn items_of(&self, key: &str) -> &[Self] {
        self.get(key).map_or(&[], Self::items)
    }

    /// The line of a field, or else this value's own.
    pub fn line_of(&self, key: &str) -> u32 {
        self.get(key).unwrap_or(self).line
    }

    pub fn from_json(text: &str) -> Result<Self, String> {
        let line = Cell::new(1);
        let reader = LineCounter { rest: text.as_bytes(), line: &line, is_after_newline: false };
        let mut parser = serde_json::Deserializer::from_reader(reader);
        let tree = JsonSeed(&line).deserialize(&mut parser).map_err(|error| error.to_string())?;
        parser.end().map_err(|error| error.to_string())?;
        Ok(tree)
    }

    /// One tree for each document. Anchors, aliases and tags are refused.
    pub fn from_yaml(text: &str) -> Result<Vec<Self>, String> {
        let mut open: Vec<(u32, Vec<Self>)> = Vec::new();
        let mut children = Vec::new();
        for event in Parser::new_from_str(text) {
            let (event, span) = event.map_err(|error| error.to_string())?;
            let line = span.start.line() as u32;
            match event {
                Event::Scalar(text, _, 0, None) => children.push(Self::scalar(line, text)),
                Event::SequenceStart(_, 0, None) | Event::MappingStart(_, 0, None) if open.len() < MAX_YAML_DEPTH => {
                    open.push((line, std::mem::take(&mut children)));
                }
                Event::SequenceEnd | Event::MappingEnd => {
                    let (start, siblings) = open.pop().unwrap_or_default();
                    let items = std::mem::replace(&mut children, siblings);
                    children.push(match event {
                        Event::MappingEnd => yaml_map(start, items)?,
                        _ => Self { line: start, value: Value::List(items) },
                    });
                }
                Event::Scalar(..) | Event::SequenceStart(..) | Event::MappingStart(..) | Event::Alias(_) => {
                    return Err(format!("line {line} has an anchor, an alias or a tag, or is nested too deeply"));
                }
                _ => {}
            }
        }
        Ok(children)
    }

    pub fn from_toml(text: &str) -> Result<Self, String> {
        let newlines: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
        let line_at = |offset: usize| newlines.partition_point(|newline| *newline < offset) as u32 + 1;
        let table = DeTable::parse(text).map_err(|error| {
            format!("{} at line {}", error.message(), line_at(error.span().unwrap_or_default().start))
        })?;
        Ok(toml_tree(&Spanned::new(table.span(), DeValue::Table(table.into_inner())), &line_at))
    }
}

/// On one line, and without regard to layout.
impl fmt::Display for Tree {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<String> = match &self.value {
            Value::Scalar(text) => return formatter.write_str(text),
            Value::List(items) => items.iter().map(Self::to_string).collect(),
            Value::Map(fields) => fields.iter().map(|(key, value)| format!("{key}: {value}")).collect(),
        };
        write!(formatter, "[{}]", parts.join(", "))
    }
}

fn yaml_map(line: u32, keys_and_values: Vec<Tree>) -> Result<Tree, String> {
    let mut fields = Vec::new();
    let mut items = keys_and_values.into_iter();
    while let (Some(key), Some(value)) = (items.next(), items.next()) {
        fields.push((key.to_string(), Tree { line: key.line, ..value }));
    }
    Tree::map(line, fields)
}

fn toml_tree(node: &Spanned<DeValue>, line_at: &impl Fn(usize) -> u32) -> Tree {
    let value = match node.get_ref() {
        DeValue::String(text) => Value::Scalar(text.to_string()),
        DeValue::Integer(number) => Value::Scalar(number.to_string()),
        DeValue::Float(number) => Value::Scalar(number.to_string()),
        DeValue::Boolean(flag) => Value::Scalar(flag.to_string()),
        DeValue::Datetime(time) => Value::Scalar(time.to_string()),
        DeValue::Array(items) => Value::List(items.iter().map(|item| toml_tree(item, line_at)).collect()),
        DeValue::Table(table) => {
            Value::Map(table.iter().map(|(key, item)| (key.get_ref().to_string(), toml_tree(item, line_at))).collect())
        }
    };
    Tree { line: line_at(node.span().start), value }
}

/// Hands out one byte at a time, so that `line` is always that of the last byte that the parser has seen.
struct LineCounter<'a> {
    rest: &'a [u8],
    line: &'a Cell<u32>,
    is_after_newline: bool,
}

impl Read for LineCounter<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let Some((byte, rest)) = self.rest.split_first() else { return Ok(0) };
        let Some(slot) = buffer.first_mut() else { return Ok(0) };
        self.line.set(self.line.get() + u32::from(self.is_after_newline));
        self.is_after_newline = *byte == b'\n';
        self.rest = rest;
        *slot = *byte;
        Ok(1)
    }
}

#[derive(Clone, Copy)]
struct JsonSeed<'a>(&'a Cell<u32>);

impl<'de> DeserializeSeed<'de> for JsonSeed<'_> {
    type Value = Tree;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Tree, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for JsonSeed<'_> {
    type Value = Tree;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    fn visit_str<E>(self, text: &str) -> Result<Tree, E> {
        Ok(Tree::scalar(self.0.get(), text))
    }

    fn visit_unit<E: de::Error>(self) -> Result<Tree, E> {
        self.visit_str("")
    }

    fn visit_bool<E: de::Error>(self, flag: bool) -> Result<Tree, E> {
        self.visit_str(&flag.to_string())
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Tree, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Tree, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Tree, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Tree, A::Error> {
        let line = self.0.get();
        let mut items = Vec::new();
        while let Some(item) = list.next_element_seed(self)? {
            items.push(item);
        }
        Ok(Tree { line, value: Value::List(items) })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Tree, A::Error> {
        let line = self.0.get();
        let mut fields = Vec::new();
        while let Some(key) = map.next_key()? {
            fields.push((key, map.next_value_seed(self)?));
        }
        Tree::map(line, fields).map_err(de::Error::custom)
    }
}
