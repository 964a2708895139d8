//! How the screen looks and is driven.

use serde::{Deserialize, Serialize};

use crate::review::parse_leniently;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum ColorDepth {
    #[serde(rename = "truecolor")]
    #[strum(serialize = "truecolor")]
    Full,
    #[serde(rename = "256")]
    #[strum(serialize = "256")]
    Indexed,
    #[serde(rename = "16")]
    #[strum(serialize = "16")]
    Basic,
    None,
}

parse_leniently!(ColorDepth, "number of colours");

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct View {
    pub side_by_side: bool,
    pub wrap: bool,
    pub ignore_whitespace: bool,
    pub mouse: bool,
    /// Without it, the environment says what the terminal can show.
    #[serde(deserialize_with = "word_or_number")]
    pub colors: Option<ColorDepth>,
    pub dark_theme: String,
    pub light_theme: String,
}

impl Default for View {
    fn default() -> Self {
        Self {
            side_by_side: false,
            wrap: true,
            ignore_whitespace: false,
            mouse: true,
            colors: None,
            dark_theme: "dark".to_owned(),
            light_theme: "light".to_owned(),
        }
    }
}

fn word_or_number<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<ColorDepth>, D::Error> {
    let value = toml::Value::deserialize(deserializer)?;
    value.as_str().map_or_else(|| value.to_string(), str::to_owned).parse().map(Some).map_err(serde::de::Error::custom)
}

#[derive(Debug, Clone, Deserialize)]
#[serde(untagged, expecting = "expected a key in quotes, or a list of them")]
pub enum Keys {
    One(String),
    Many(Vec<String>),
}

impl Keys {
    pub fn as_slice(&self) -> &[String] {
        match self {
            Self::One(key) => std::slice::from_ref(key),
            Self::Many(keys) => keys,
        }
    }
}
