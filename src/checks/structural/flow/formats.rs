//! Fills the places of a format string: `%s` and its kin, or `{}` and its kin.

use std::sync::LazyLock;

use regex::Regex;

use super::value::{Piece, Value};

#[derive(Clone, Copy)]
pub enum Style {
    Percent,
    Braces,
}

pub enum Place<'a> {
    Position(usize),
    Name(&'a str),
}

static PERCENT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?-u)%%|%[(<{\[](?<key>\w+)[)>}\]](?<named>[a-z])?|%(?:(?<number>\d+)\$)?[-+#0-9.]*(?<star>\*)?[lhz]*(?<kind>[a-zA-Z])";
    Regex::new(pattern).expect("a valid pattern")
});
static BRACES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)\{\{|\{(?<key>\w*)[\w.\[\]!]*(?::[\w.<>^?#,]*?(?<kind>[dfx])?)?\}").expect("a valid pattern")
});

pub fn fill(template: &Value, style: Style, argument: impl Fn(Place) -> Value) -> Value {
    let (pattern, first) = match style {
        Style::Percent => (&PERCENT, 1),
        Style::Braces => (&BRACES, 0),
    };
    let mut filled = Value::default();
    let mut next = 0;
    for piece in &template.pieces {
        let Piece::Text(text) = piece else {
            filled.pieces.push(piece.clone());
            continue;
        };
        let mut end = 0;
        for found in pattern.captures_iter(text) {
            let whole = found.get_match();
            filled.append(Value::text(&text[end..whole.start()]));
            end = whole.end();
            if matches!(whole.as_str(), "%%" | "{{") {
                filled.append(Value::text(&whole.as_str()[1..]));
                continue;
            }
            let key = found.name("key").or(found.name("number")).map_or("", |key| key.as_str());
            let place = match key.parse::<usize>() {
                Ok(number) => Place::Position(number.saturating_sub(first)),
                Err(_) if key.is_empty() => {
                    next += 1 + usize::from(found.name("star").is_some());
                    Place::Position(next - 1)
                }
                Err(_) => Place::Name(key),
            };
            let kind = found.name("kind").or(found.name("named"));
            let takes_text = kind.is_none_or(|kind| matches!(kind.as_str(), "s" | "v"));
            filled.append(if takes_text { argument(place) } else { Value::safe() });
        }
        filled.append(Value::text(&text[end..]));
    }
    filled
}

/// Puts `value` where the template first has the literal `mark`.
pub fn substitute(template: &Value, mark: &str, value: Value) -> Option<Value> {
    for (index, piece) in template.pieces.iter().enumerate() {
        if let Piece::Text(text) = piece
            && let Some((before, after)) = text.split_once(mark)
        {
            let mut filled = Value { pieces: template.pieces[..index].to_vec() };
            filled.append(Value::text(before));
            filled.append(value);
            filled.append(Value::text(after));
            filled.append(Value { pieces: template.pieces[index + 1..].to_vec() });
            return Some(filled);
        }
    }
    None
}
