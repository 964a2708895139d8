//! Who can take part in a review, and who counts as whose peer.

use std::fmt;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::word::Word;
use super::{Priority, parse_leniently};

/// A place on the panel, held by a model.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Seat {
    Engineer,
    Qa,
    Architect,
    Security,
    Performance,
}

parse_leniently!(Seat, "seat");

impl Seat {
    /// There are three agents; two of them take a second seat under another brief.
    pub fn agent(self) -> Self {
        match self {
            Self::Security => Self::Architect,
            Self::Performance => Self::Engineer,
            own => own,
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Level {
    Light,
    #[default]
    Balanced,
    Thorough,
}

parse_leniently!(Level, "level");

impl Level {
    pub fn seats(self) -> &'static [Seat] {
        match self {
            Self::Light => &[Seat::Engineer],
            Self::Balanced => &[Seat::Engineer, Seat::Qa, Seat::Architect],
            Self::Thorough => Seat::ALL,
        }
    }

    pub fn has_peer_pass(self) -> bool {
        self != Self::Light
    }

    pub fn demotes(self, priority: Priority, confidence: f64, is_confirmed: bool) -> bool {
        match self {
            Self::Light => !priority.is_severe(),
            Self::Balanced => {
                priority == Priority::P3 || (priority == Priority::P2 && confidence < 0.7 && !is_confirmed)
            }
            Self::Thorough => false,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Reviewer {
    Seat(Seat),
    Checks,
    /// An imported reviewer. Made by [`Reviewer::outside`], which keeps it from taking another's name.
    Outside(String),
    Person,
}

/// Names that would pass for a role or for the person.
const RESERVED: [&str; 12] =
    ["questions", "lead", "judge", "tester", "fixer", "prover", "auditor", "quorate", "you", "me", "user", "human"];
const MAX_NAME: usize = 64;

impl Reviewer {
    pub fn outside(name: &str) -> Result<Self, String> {
        let name: String = name.trim().nfc().collect();
        let is_plain = |character: char| character.is_alphanumeric() || " -_.[]/@:+".contains(character);
        if name.is_empty() || name.chars().count() > MAX_NAME || !name.chars().all(is_plain) {
            return Err(format!("a reviewer's name is 1 to {MAX_NAME} letters, digits, spaces or -_.[]/@:+"));
        }
        let lowercase = name.to_lowercase();
        if RESERVED.contains(&lowercase.as_str()) || !matches!(Self::from(lowercase), Self::Outside(_)) {
            return Err(format!("the reviewer name `{name}` is reserved for the panel or the person"));
        }
        Ok(Self::Outside(name))
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Seat(seat) => seat.as_str(),
            Self::Checks => "checks",
            Self::Outside(name) => name,
            Self::Person => "person",
        }
    }

    /// The peer rule: only somebody else's word promotes a finding.
    pub fn is_peer_of(&self, author: &Self) -> bool {
        match (self, author) {
            (Self::Seat(one), Self::Seat(other)) => one.agent() != other.agent(),
            (Self::Outside(one), Self::Outside(other)) if one.is_ascii() && other.is_ascii() => {
                !one.eq_ignore_ascii_case(other)
            }
            (Self::Outside(one), Self::Outside(other)) => {
                !one.chars().flat_map(char::to_lowercase).eq(other.chars().flat_map(char::to_lowercase))
            }
            _ => self != author,
        }
    }
}

impl From<String> for Reviewer {
    fn from(name: String) -> Self {
        match name.as_str() {
            "checks" => Self::Checks,
            "person" => Self::Person,
            _ => name.parse().map_or(Self::Outside(name), Self::Seat),
        }
    }
}

impl From<Reviewer> for String {
    fn from(reviewer: Reviewer) -> Self {
        reviewer.name().to_owned()
    }
}

impl From<Seat> for Reviewer {
    fn from(seat: Seat) -> Self {
        Self::Seat(seat)
    }
}

impl fmt::Display for Reviewer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}
