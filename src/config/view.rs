//! How the screen looks and is driven.

use serde::Deserialize;

use crate::review::vocabulary;

vocabulary! {
    ColorDepth, "number of colours" { Full = "truecolor", Indexed = "256", Basic = "16", None = "none" }
}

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
