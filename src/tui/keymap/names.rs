//! The names of keys: one spelling for each, from a key press or from what a person wrote.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

/// Each with its other spellings.
const NAMED: [&[&str]; 16] = [
    &["Space"],
    &["Enter", "Return", "CR"],
    &["Esc", "Escape"],
    &["Tab"],
    &["BackTab", "Shift-Tab", "S-Tab"],
    &["Backspace", "BS"],
    &["Delete", "Del"],
    &["Insert", "Ins"],
    &["Up"],
    &["Down"],
    &["Left"],
    &["Right"],
    &["Home"],
    &["End"],
    &["PgUp", "PageUp"],
    &["PgDn", "PageDown"],
];

pub fn of_press(key: KeyEvent) -> Option<String> {
    let base = match key.code {
        KeyCode::Char(' ') => "Space".to_owned(),
        KeyCode::Char(character) => character.to_string(),
        KeyCode::PageDown => "PgDn".to_owned(),
        KeyCode::PageUp => "PgUp".to_owned(),
        KeyCode::F(number) => format!("F{number}"),
        KeyCode::Modifier(_) => return None,
        other => format!("{other:?}"),
    };
    // Windows reports AltGr, which many layouts need for brackets, as Ctrl and Alt together.
    let prefix = match (key.modifiers.contains(KeyModifiers::CONTROL), key.modifiers.contains(KeyModifiers::ALT)) {
        (true, false) => "Ctrl-",
        (false, true) => "Alt-",
        _ => "",
    };
    Some(format!("{prefix}{base}"))
}

/// One key or a sequence of two, such as `ctrl+n`, `g d` or `gd`.
pub fn of_written(written: &str) -> Option<String> {
    let keys: Vec<String> = match written.split_whitespace().collect::<Vec<_>>()[..] {
        [] if written == " " => return one_key("Space"),
        [only] if one_key(only).is_none() && only.chars().count() == 2 => only.chars().map(String::from).collect(),
        ref keys @ ([_] | [_, _]) => keys.iter().map(|key| one_key(key)).collect::<Option<_>>()?,
        _ => return None,
    };
    Some(keys.join(" "))
}

fn one_key(written: &str) -> Option<String> {
    let is_spelt = |spelling: &&str| spelling.eq_ignore_ascii_case(&written.replace('+', "-"));
    if let Some(names) = NAMED.iter().find(|names| names.iter().any(is_spelt)) {
        return Some(names[0].to_owned());
    }
    if written.chars().count() == 1 {
        return Some(written.to_owned());
    }
    if let Some(number @ 1..=24) = written.strip_prefix(['F', 'f']).and_then(|digits| digits.parse::<u8>().ok()) {
        return Some(format!("F{number}"));
    }
    let (modifier, rest) = written.split_once(['-', '+'])?;
    let key = one_key(rest).filter(|key| key.len() == 1 || !key.contains('-'))?;
    let is_character = key.chars().count() == 1;
    match modifier.to_lowercase().as_str() {
        "ctrl" | "control" | "c" => Some(format!("Ctrl-{}", if is_character { key.to_lowercase() } else { key })),
        "alt" | "meta" | "a" | "m" => Some(format!("Alt-{key}")),
        "shift" | "s" if key.chars().all(char::is_alphabetic) && is_character => Some(key.to_uppercase()),
        _ => None,
    }
}

/// A sequence as it is shown: `gg`, but `Space f`.
pub fn label(keys: &str) -> String {
    if keys.chars().count() == 3 { keys.replace(' ', "") } else { keys.to_owned() }
}
