//! The types that a JSON value can have.

use serde_json::Value;

/// A JSON type.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Array,
    Boolean,
    Integer,
    Null,
    /// Integers too.
    Number,
    Object,
    String,
}

impl Kind {
    pub(super) const ALL: &[Self] =
        &[Self::Array, Self::Boolean, Self::Integer, Self::Null, Self::Number, Self::Object, Self::String];

    pub fn name(self) -> &'static str {
        match self {
            Self::Array => "array",
            Self::Boolean => "boolean",
            Self::Integer => "integer",
            Self::Null => "null",
            Self::Number => "number",
            Self::Object => "object",
            Self::String => "string",
        }
    }

    pub(super) fn parse(name: &Value) -> Option<Self> {
        match name {
            // YAML reads an unquoted `null` in a list of types as the value.
            Value::Null => Some(Self::Null),
            // OpenAPI 2's name for a string of bytes.
            _ if name == "file" => Some(Self::String),
            _ => Self::ALL.iter().copied().find(|kind| name == kind.name()),
        }
    }

    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(_) => Self::Boolean,
            Value::Number(number) if number.as_f64().is_some_and(|number| number.fract() == 0.0) => Self::Integer,
            Value::Number(_) => Self::Number,
            Value::String(_) => Self::String,
            Value::Array(_) => Self::Array,
            Value::Object(_) => Self::Object,
        }
    }

    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Integer | Self::Number)
    }
}
