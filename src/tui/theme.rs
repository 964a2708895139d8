//! Themes: a colour for each role, from a bundled file or one in the user's `themes` folder.

use std::collections::BTreeMap;

use ratatui::style::Color;
use serde::{Deserialize, Deserializer, Serialize, de::Error as _};

use crate::config::{parse_toml, read_if_present};
use crate::error::{Error, Result};
use crate::home::Home;
use crate::review::parse_leniently;

macro_rules! bundled {
    ($($name:literal),+) => { [$(($name, include_str!(concat!("../../themes/", $name, ".toml")))),+] };
}

const BUNDLED: [(&str, &str); 7] = bundled!("dark", "light", "dusk", "ember", "fjord", "paper", "contrast");

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    Background,
    Surface,
    Selection,
    Border,
    Text,
    Muted,
    Accent,
    Good,
    Warning,
    Danger,
    Added,
    Removed,
    AddedWord,
    RemovedWord,
    Moved,
    Comment,
    String,
    Constant,
    Keyword,
    Operator,
    Function,
    Type,
}

parse_leniently!(Role, "colour");

#[derive(Debug, Clone, Copy)]
pub struct Rgb(pub [u8; 3]);

impl<'de> Deserialize<'de> for Rgb {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match String::deserialize(deserializer)?.trim().parse() {
            Ok(Color::Rgb(red, green, blue)) => Ok(Self([red, green, blue])),
            _ => Err(D::Error::custom("a colour is written as \"#rrggbb\"")),
        }
    }
}

impl Rgb {
    fn is_light(self) -> bool {
        self.0.iter().map(|channel| u32::from(*channel)).sum::<u32>() > 3 * 128
    }
}

/// Has every role.
#[derive(Debug, Clone)]
pub struct Theme(BTreeMap<Role, Rgb>);

impl Theme {
    pub fn names() -> [&'static str; BUNDLED.len()] {
        BUNDLED.map(|(name, _)| name)
    }

    pub fn bundled(name: &str) -> Option<Self> {
        let (_, text) = BUNDLED.iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim()))?;
        Some(Self(toml::from_str(text).expect("the bundled themes are valid")))
    }

    pub fn load(name: &str, home: &Home) -> Result<Self> {
        let file = home.config.join("themes").join(format!("{name}.toml"));
        let written = read_if_present(&file)?;
        if written.is_empty() {
            let choices = format!("Choose one of {}, or create {}.", Self::names().join(", "), file.display());
            return Self::bundled(name).ok_or_else(|| Error::new(format!("there is no theme `{name}`"), choices));
        }
        let own: BTreeMap<Role, Rgb> = parse_toml(&written, &file.display().to_string())?;
        let is_light = own.get(&Role::Background).is_some_and(|background| background.is_light());
        let base = Self::bundled(name).or(Self::bundled(if is_light { "light" } else { "dark" }));
        Ok(Self(base.into_iter().flat_map(|base| base.0).chain(own).collect()))
    }

    pub fn rgb(&self, role: Role) -> Rgb {
        self.0[&role]
    }

    pub fn is_light(&self) -> bool {
        self.rgb(Role::Background).is_light()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::review::Word;

    /// As WCAG defines it.
    fn contrast(one: Rgb, other: Rgb) -> f64 {
        let linear = |channel: u8| match f64::from(channel) / 255.0 {
            dim if dim <= 0.04045 => dim / 12.92,
            bright => ((bright + 0.055) / 1.055).powf(2.4),
        };
        let light =
            |Rgb([red, green, blue])| 0.2126 * linear(red) + 0.7152 * linear(green) + 0.0722 * linear(blue) + 0.05;
        (light(one) / light(other)).max(light(other) / light(one))
    }

    #[test]
    fn every_bundled_theme_is_whole_and_legible() {
        use Role::*;
        for name in Theme::names() {
            let theme = Theme::bundled(name).unwrap();
            assert_eq!(theme.0.len(), Role::ALL.len(), "{name}");
            let inks = [
                Text, Muted, Accent, Good, Warning, Danger, Comment, String, Constant, Keyword, Operator, Function,
                Type,
            ];
            let on_any = inks
                .into_iter()
                .flat_map(|ink| [Background, Surface, Added, Removed, Moved].map(|ground| (ink, ground)));
            for (ink, ground) in on_any.chain([(Text, AddedWord), (Text, RemovedWord), (Text, Selection)]) {
                let ratio = contrast(theme.rgb(ink), theme.rgb(ground));
                assert!(ratio >= 4.5, "{name}: {ink} on {ground} is {ratio:.2}");
            }
        }
    }
}
