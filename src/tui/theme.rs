//! Colours, from a bundled theme or one in the user's `themes` folder.

use std::collections::BTreeMap;

use ratatui::style::{Color, Style};
use serde::{Deserialize, Deserializer, de::Error as _};

use crate::config::{parse_toml, read_if_present};
use crate::error::{Error, Result};
use crate::home::Home;
use crate::review::{Outcome, Priority};

const BUNDLED: [(&str, &str); 2] =
    [("dark", include_str!("../../themes/dark.toml")), ("light", include_str!("../../themes/light.toml"))];

#[derive(Debug, Clone, Copy)]
pub struct Rgb(pub u8, pub u8, pub u8);

impl<'de> Deserialize<'de> for Rgb {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match String::deserialize(deserializer)?.parse() {
            Ok(Color::Rgb(red, green, blue)) => Ok(Self(red, green, blue)),
            _ => Err(D::Error::custom("a colour is written as \"#rrggbb\"")),
        }
    }
}

impl Rgb {
    pub fn color(self) -> Color {
        Color::Rgb(self.0, self.1, self.2)
    }

    pub fn fg(self) -> Style {
        Style::new().fg(self.color())
    }

    pub fn bg(self) -> Style {
        Style::new().bg(self.color())
    }
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Colors {
    pub background: Rgb,
    pub surface: Rgb,
    pub selection: Rgb,
    pub border: Rgb,
    pub text: Rgb,
    pub muted: Rgb,
    pub accent: Rgb,
    pub good: Rgb,
    pub warning: Rgb,
    pub danger: Rgb,
    pub added: Rgb,
    pub removed: Rgb,
}

impl Colors {
    pub fn priority(&self, priority: Priority) -> Rgb {
        match priority {
            Priority::P0 => self.danger,
            Priority::P1 => self.warning,
            Priority::P2 => self.accent,
            Priority::P3 => self.muted,
        }
    }

    pub fn outcome(&self, outcome: Outcome) -> Rgb {
        match outcome {
            Outcome::Ship => self.good,
            Outcome::Hold => self.warning,
            Outcome::Block => self.danger,
        }
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Theme {
    pub colors: Colors,
    #[serde(default)]
    pub syntax: BTreeMap<String, Rgb>,
}

impl Theme {
    pub fn load(name: Option<&str>, home: &Home) -> Result<Self> {
        let name = name.unwrap_or(BUNDLED[0].0);
        let file = home.config.join("themes").join(format!("{name}.toml"));
        let own = read_if_present(&file)?;
        if !own.is_empty() {
            return parse_toml(&own, &file.display().to_string());
        }
        let choices =
            || format!("Choose {}, or create {}.", BUNDLED.map(|(name, _)| name).join(" or "), file.display());
        let bundled = BUNDLED.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        parse_toml(bundled.ok_or_else(|| Error::new(format!("there is no theme `{name}`"), choices()))?.1, name)
    }
}
