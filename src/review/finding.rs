//! What a reviewer says: the arguments of `add_review_node`, and the rules that they must meet.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::parse_leniently;

/// For all the text of one finding.
const MAX_BYTES: usize = 256 << 10;
const MAX_OTHER_PLACES: usize = 100;
const MAX_PATH_BYTES: usize = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    Bug,
    Suggestion,
    Recommendation,
    Question,
    Ticket,
}

parse_leniently!(Kind, "kind");

/// Ordered from the most severe, so that sorting puts P0 first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Priority {
    P0,
    P1,
    P2,
    P3,
}

parse_leniently!(Priority, "priority");

impl Priority {
    /// Whether it decides the verdict.
    pub fn is_severe(self) -> bool {
        self <= Self::P1
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Category {
    Correctness,
    Security,
    Stability,
    DataIntegrity,
    Performance,
    Maintainability,
    Testing,
}

parse_leniently!(Category, "category");

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Severity {
    Critical,
    Major,
    Minor,
    Trivial,
    Info,
}

parse_leniently!(Severity, "severity");

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Effort {
    QuickWin,
    Moderate,
    HeavyLift,
}

parse_leniently!(Effort, "effort");

/// Which version of a file the line numbers count in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Side {
    Left,
    #[default]
    Right,
}

parse_leniently!(Side, "side");

// The doc comments on these fields are what models read in the tool's schema.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// Code that you traced, if it is outside the diff.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<String>,
    pub kind: Kind,
    /// P0 is critical, P3 minor.
    pub priority: Priority,
    pub title: String,
    /// For a bug: what input or state makes what fail.
    #[serde(default, deserialize_with = "null_as_empty")]
    pub body: String,
    pub category: Option<Category>,
    pub severity: Option<Severity>,
    pub effort: Option<Effort>,
    pub path: Option<String>,
    #[serde(default, deserialize_with = "line_number")]
    pub start_line: Option<u32>,
    #[serde(default, deserialize_with = "line_number")]
    pub end_line: Option<u32>,
    /// LEFT for deleted lines.
    pub side: Option<Side>,
    /// Other new lines with the same fault.
    #[serde(default, deserialize_with = "null_as_empty", skip_serializing_if = "Vec::is_empty")]
    pub also_at: Vec<Location>,
    /// Exact lines to replace start_line to end_line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replacement: Option<String>,
    /// A unified diff, for a wider fix.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    /// For a coding agent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fix_prompt: Option<String>,
    /// 0 to 1.
    pub confidence: f64,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Location {
    pub path: String,
    #[serde(default, deserialize_with = "line_number")]
    pub start_line: Option<u32>,
    #[serde(default, deserialize_with = "line_number")]
    pub end_line: Option<u32>,
}

impl Location {
    pub fn anchor(&self) -> Option<Anchor<'_>> {
        let start = self.start_line?;
        Some(Anchor { path: &self.path, side: Side::Right, start, end: self.end_line.unwrap_or(start) })
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.anchor() {
            Some(anchor) => anchor.fmt(formatter),
            None => formatter.write_str(&self.path),
        }
    }
}

fn null_as_empty<'de, D: serde::Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

/// Data frames and some models write 7 as `7.0` or `"7"`.
pub fn line_number<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<u32>, D::Error> {
    let Some(value) = Option::<serde_json::Value>::deserialize(deserializer)? else { return Ok(None) };
    let number = value
        .as_f64()
        .or_else(|| value.as_str()?.trim().parse().ok())
        .filter(|number| f64::from(*number as u32) == *number);
    number
        .map(|number| Some(number as u32))
        .ok_or_else(|| serde::de::Error::custom(format!("{value} is not a line number")))
}

/// An inclusive range of lines in one version of a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Anchor<'a> {
    pub path: &'a str,
    pub side: Side,
    pub start: u32,
    pub end: u32,
}

impl Anchor<'_> {
    pub fn holds(&self, line: u32) -> bool {
        (self.start..=self.end).contains(&line)
    }

    /// How many lines apart two anchors are: zero if they overlap, `None` if they are in different texts.
    pub fn distance(&self, other: &Anchor) -> Option<u32> {
        (self.side == other.side && self.path == other.path)
            .then(|| self.start.max(other.start).saturating_sub(self.end.min(other.end)))
    }
}

impl fmt::Display for Anchor<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.path, self.start)?;
        if self.end > self.start {
            write!(formatter, "-{}", self.end)?;
        }
        formatter.write_str(if self.side == Side::Left { " (old)" } else { "" })
    }
}

impl Finding {
    /// A finding with only what is required.
    pub fn new(kind: Kind, priority: Priority, title: impl Into<String>, confidence: f64) -> Self {
        Self {
            reasoning: None,
            kind,
            priority,
            title: title.into(),
            body: String::new(),
            category: None,
            severity: None,
            effort: None,
            path: None,
            start_line: None,
            end_line: None,
            side: None,
            also_at: Vec::new(),
            replacement: None,
            diff: None,
            fix_prompt: None,
            confidence,
        }
    }

    pub fn at(mut self, path: &str, start: u32, end: u32) -> Self {
        self.path = Some(path.to_owned());
        self.start_line = Some(start);
        self.end_line = Some(end);
        self
    }

    pub fn anchor(&self) -> Option<Anchor<'_>> {
        let start = self.start_line?;
        let path = self.path.as_deref()?;
        let side = self.side.unwrap_or_default();
        Some(Anchor { path, side, start, end: self.end_line.unwrap_or(start) })
    }

    /// The anchor, or the file alone, as text.
    pub fn place(&self) -> Option<String> {
        self.anchor().map(|anchor| anchor.to_string()).or_else(|| self.path.clone())
    }

    pub fn category(&self) -> Category {
        self.category.unwrap_or(if self.kind == Kind::Bug { Category::Correctness } else { Category::Maintainability })
    }

    /// Every field of free text, for masking.
    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let optional = [&mut self.reasoning, &mut self.replacement, &mut self.diff, &mut self.fix_prompt];
        [&mut self.title, &mut self.body].into_iter().chain(optional.into_iter().flatten())
    }

    /// The finding in its one canonical form, or why it is malformed.
    pub fn well_formed(mut self) -> Result<Self, String> {
        self.title = self.title.trim().to_owned();
        self.body = self.body.trim().to_owned();
        for text in [&mut self.reasoning, &mut self.diff, &mut self.fix_prompt, &mut self.path] {
            text.take_if(|text| text.trim().is_empty());
        }
        self.path = self.path.map(|path| path.trim_start_matches("./").to_owned());
        self.start_line = self.start_line.or(self.end_line);
        self.end_line = self.end_line.or(self.start_line);
        for other in &mut self.also_at {
            other.path = other.path.trim_start_matches("./").to_owned();
            other.start_line = other.start_line.or(other.end_line);
            other.end_line = other.end_line.or(other.start_line);
        }
        let is_malformed = |other: &Location| {
            !(1..=MAX_PATH_BYTES).contains(&other.path.len())
                || other.start_line == Some(0)
                || other.end_line < other.start_line
        };
        let problem = if self.texts_mut().map(|text| text.len()).sum::<usize>() > MAX_BYTES {
            format!("its text is over {} KiB", MAX_BYTES >> 10)
        } else if self.title.is_empty() {
            "`title` is empty".to_owned()
        } else if !(0.0..=1.0).contains(&self.confidence) {
            format!("`confidence` is {}, expected 0 to 1", self.confidence)
        } else if self.start_line.is_some() && self.path.is_none() {
            "lines are given without a `path`".to_owned()
        } else if self.start_line == Some(0) {
            "`start_line` is 0, but lines count from 1".to_owned()
        } else if self.end_line < self.start_line {
            "`end_line` comes before `start_line`".to_owned()
        } else if self.also_at.len() > MAX_OTHER_PLACES || self.also_at.iter().any(is_malformed) {
            format!("`also_at` takes up to {MAX_OTHER_PLACES} places, each with a `path` and lines that count from 1")
        } else {
            self.side = self.anchor().map(|anchor| anchor.side);
            return Ok(self);
        };
        Err(problem)
    }

    /// The part of the evidence rule that needs no file: a place, and a failure described.
    pub fn check_evidence(&self) -> Result<(), String> {
        if self.kind != Kind::Bug && !self.priority.is_severe() {
            Ok(())
        } else if self.anchor().is_none() {
            Err("a bug, P0 or P1 must give `path` and `start_line`".to_owned())
        } else if self.body.is_empty() || self.body == self.title {
            Err("a bug, P0 or P1 must say in `body` what input or state makes what fail".to_owned())
        } else {
            Ok(())
        }
    }
}
