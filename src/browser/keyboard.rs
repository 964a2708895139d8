//! The keys of a US keyboard, as a page is told of them.

/// Each with its `keyCode`.
const NAMED_KEYS: [(&str, u8); 21] = [
    ("Backspace", 8),
    ("Tab", 9),
    ("Enter", 13),
    ("Shift", 16),
    ("Control", 17),
    ("Alt", 18),
    ("Pause", 19),
    ("CapsLock", 20),
    ("Escape", 27),
    ("PageUp", 33),
    ("PageDown", 34),
    ("End", 35),
    ("Home", 36),
    ("ArrowLeft", 37),
    ("ArrowUp", 38),
    ("ArrowRight", 39),
    ("ArrowDown", 40),
    ("Insert", 45),
    ("Delete", 46),
    ("Meta", 91),
    ("ContextMenu", 93),
];
/// What each types without and with Shift, its `code` and its `keyCode`.
const PUNCTUATION: [(&str, &str, u8); 12] = [
    (" ", "Space", 32),
    (";:", "Semicolon", 186),
    ("=+", "Equal", 187),
    (",<", "Comma", 188),
    ("-_", "Minus", 189),
    (".>", "Period", 190),
    ("/?", "Slash", 191),
    ("`~", "Backquote", 192),
    ("[{", "BracketLeft", 219),
    ("\\|", "Backslash", 220),
    ("]}", "BracketRight", 221),
    ("'\"", "Quote", 222),
];
/// From 0 to 9.
const SHIFTED_DIGITS: &str = ")!@#$%^&*(";
const F1_KEY_CODE: u8 = 112;

#[derive(Debug, PartialEq)]
pub struct Key<'a> {
    pub key: &'a str,
    pub code: String,
    pub key_code: u8,
    /// What it types, if anything.
    pub text: &'a str,
}

impl<'a> Key<'a> {
    /// `name` is a character, `Space`, or a `KeyboardEvent`'s `key`.
    pub fn named(name: &'a str) -> Option<Self> {
        let key = if name == "Space" { " " } else { name };
        if let &[character] = key.as_bytes() {
            let (code, key_code) = key_that_types(character)?;
            return Some(Self { key, code, key_code, text: key });
        }
        let key_code = match key.strip_prefix('F').map(str::parse::<u8>) {
            Some(Ok(number @ 1..=24)) => F1_KEY_CODE + number - 1,
            _ => NAMED_KEYS.iter().find(|(known, _)| *known == key)?.1,
        };
        let has_two = matches!(key, "Shift" | "Control" | "Alt" | "Meta");
        let code = if has_two { format!("{key}Left") } else { key.to_owned() };
        Some(Self { key, code, key_code, text: if key == "Enter" { "\r" } else { "" } })
    }
}

/// Its `code` and its `keyCode`.
fn key_that_types(character: u8) -> Option<(String, u8)> {
    let label = match SHIFTED_DIGITS.find(char::from(character)) {
        Some(digit) => b'0' + digit as u8,
        None => character.to_ascii_uppercase(),
    };
    match label {
        b'A'..=b'Z' => Some((format!("Key{}", char::from(label)), label)),
        b'0'..=b'9' => Some((format!("Digit{}", char::from(label)), label)),
        _ => {
            let (_, code, key_code) = PUNCTUATION.iter().find(|(typed, ..)| typed.contains(char::from(label)))?;
            Some(((*code).to_owned(), *key_code))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_has_the_codes_that_a_real_keyboard_gives() {
        let keys = [
            ("a", "KeyA", 65, "a"),
            ("F", "KeyF", 70, "F"),
            ("7", "Digit7", 55, "7"),
            ("&", "Digit7", 55, "&"),
            ("?", "Slash", 191, "?"),
            ("Space", "Space", 32, " "),
            ("Enter", "Enter", 13, "\r"),
            ("Shift", "ShiftLeft", 16, ""),
            ("F12", "F12", 123, ""),
        ];
        for (name, code, key_code, text) in keys {
            let key = Key::named(name).unwrap();
            assert_eq!((key.code.as_str(), key.key_code, key.text), (code, key_code, text), "{name}");
        }
    }

    #[test]
    fn every_printable_ascii_character_has_a_key_and_other_names_have_none() {
        assert!((' '..='~').all(|character| Key::named(&character.to_string()).is_some()));
        for name in ["", "é", "F0", "F25", "Left"] {
            assert_eq!(Key::named(name), None, "{name}");
        }
    }
}
