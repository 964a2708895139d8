//! What one file defines, uses and imports. It depends on the file's content alone, so it is cached by blob.

use std::ops::{Index, Range};

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum DefinitionKind {
    Function,
    Type,
    Value,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Visibility {
    /// Code outside the repository may use it.
    Exported,
    Internal,
    /// Declared to be for its own file or class.
    Private,
}

/// How many arguments a function takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Arity {
    pub least: u8,
    /// `u8::MAX` if there is no limit.
    pub most: u8,
}

impl Arity {
    pub fn takes(self, arguments: u8) -> bool {
        (self.least..=self.most).contains(&arguments)
    }
}

impl std::fmt::Display for Arity {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.least, self.most) {
            (least, u8::MAX) => write!(formatter, "at least {least}"),
            (least, most) if least == most => write!(formatter, "{least}"),
            (least, most) => write!(formatter, "{least} to {most}"),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    pub name: String,
    /// The type that it is a member of.
    pub owner: Option<String>,
    pub kind: DefinitionKind,
    pub start_line: u32,
    pub end_line: u32,
    /// The line of its name.
    pub line: u32,
    /// A hash of its parameters and result type. Not the text, which could hold a credential.
    pub signature: u32,
    pub arity: Option<Arity>,
    pub visibility: Visibility,
    /// It can be reached without being named: through a trait, a base class or a framework.
    pub is_wired: bool,
    /// A decorator or an attribute may change what it takes.
    pub is_annotated: bool,
    pub is_test: bool,
    /// A prototype or an abstract method.
    pub is_declaration: bool,
}

impl Definition {
    pub fn full_name(&self) -> String {
        self.owner.as_ref().map_or_else(|| self.name.clone(), |owner| format!("{owner}.{}", self.name))
    }

    /// What makes it the same definition in another version of the file.
    pub fn identity(&self) -> (Option<&str>, &str) {
        (self.owner.as_deref(), &self.name)
    }
}

/// What stands before a name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Qualifier {
    None,
    /// `self` or `this`.
    Own,
    /// Names joined by `/`, in [`Symbols::names`].
    Path(u32),
    /// A local variable, or any other expression.
    Value,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Reference {
    /// In [`Symbols::names`].
    pub name: u32,
    pub qualifier: Qualifier,
    pub line: u32,
    /// The definition that it stands in.
    pub within: Option<u32>,
    /// Set for a call whose arguments can be counted.
    pub arguments: Option<u8>,
    pub is_import: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Import {
    /// As written, without quotes.
    pub source: String,
    /// The one name that is taken from it.
    pub member: Option<String>,
    /// The name that it goes by here. `None` brings in all of its names.
    pub local: Option<String>,
}

/// The names that a file uses, by number. They share one string, as most are shorter than an allocation's overhead.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Names {
    text: String,
    ends: Vec<u32>,
}

impl Names {
    /// Returns its number.
    pub fn push(&mut self, name: &str) -> u32 {
        self.text.push_str(name);
        self.ends.push(self.text.len() as u32);
        self.ends.len() as u32 - 1
    }
}

impl Index<u32> for Names {
    type Output = str;

    fn index(&self, number: u32) -> &str {
        let start = number.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.text[start as usize..self.ends[number as usize] as usize]
    }
}

/// By line numbers.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Body {
    pub function: Range<u32>,
    /// Without these lines, the function still parses.
    pub statements: Range<u32>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Symbols {
    /// In order of position.
    pub definitions: Vec<Definition>,
    /// Part of the file did not parse, so something may be missing.
    pub has_errors: bool,
    pub(super) names: Names,
    pub(super) references: Vec<Reference>,
    pub(super) imports: Vec<Import>,
    pub(super) bodies: Vec<Body>,
    /// Its parts joined by `/`.
    pub(super) namespace: Option<String>,
    pub(super) default_export: Option<String>,
}

impl Symbols {
    /// The innermost definition around a line.
    pub fn definition_at(&self, line: u32) -> Option<usize> {
        let started = self.definitions.partition_point(|definition| definition.start_line <= line);
        self.definitions[..started].iter().rposition(|definition| line <= definition.end_line)
    }

    /// The names of all references here, whatever they resolve to.
    pub fn mentioned(&self) -> impl Iterator<Item = &str> {
        (0..self.names.ends.len() as u32).map(|number| &self.names[number])
    }
}
