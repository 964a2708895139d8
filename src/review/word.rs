//! Enums that stand for a closed set of words. strum gives their words and their list.

pub trait Word: strum::VariantArray + Copy + Into<&'static str> {
    const ALL: &[Self] = Self::VARIANTS;

    fn as_str(self) -> &'static str {
        self.into()
    }
}

impl<T: strum::VariantArray + Copy + Into<&'static str>> Word for T {}

/// Reads a word in any case and with any separator, which strum cannot. The error lists the valid words.
pub(crate) fn parse_word<T: Word>(text: &str, noun: &str) -> Result<T, String> {
    let mut words = T::ALL.iter().copied();
    let exact = words.clone().find(|known| known.as_str() == text);
    exact.or_else(|| words.find(|known| reads_alike(known.as_str(), text))).ok_or_else(|| {
        let valid: Vec<&str> = T::ALL.iter().map(|known| known.as_str()).collect();
        format!("unknown {noun} `{text}`, expected one of {}", valid.join(", "))
    })
}

/// For a word that people or models write: `parse` and serde both go through [`parse_word`].
macro_rules! parse_leniently {
    ($name:ident, $noun:literal) => {
        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                $crate::review::parse_word(text, $noun)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}

pub(crate) use parse_leniently;

/// Apart from case and separators.
fn reads_alike(one: &str, other: &str) -> bool {
    fn letters(word: &str) -> impl Iterator<Item = u8> {
        word.bytes().filter(|byte| !b"-_ ".contains(byte)).map(|byte| byte.to_ascii_lowercase())
    }
    letters(one).eq(letters(other))
}
