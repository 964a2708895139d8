//! Splits a list in brackets into its items: a call's arguments, or a row of an SQL statement.

use super::span::Span;

pub const QUOTES: [char; 3] = ['"', '\'', '`'];

/// The offset after the string that opens at `start`. `None` if it does not close.
pub fn string_end(bytes: &[u8], start: usize) -> Option<usize> {
    let mut at = start + 1;
    while *bytes.get(at)? != bytes[start] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    Some(at + 1)
}

/// The items from `start`, which follows an opening bracket, and the offset after the closing one.
pub fn items(text: &str, start: usize) -> Option<(Vec<Span>, usize)> {
    let bytes = text.as_bytes();
    let mut items = Vec::new();
    let mut item_start = start;
    let mut depth = 0;
    let mut at = start;
    loop {
        match *bytes.get(at)? {
            b'"' | b'\'' | b'`' => at = string_end(bytes, at)? - 1,
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' if depth > 0 => depth -= 1,
            b')' | b']' | b'}' => {
                items.push(trimmed(text, item_start..at));
                return Some((items, at + 1));
            }
            b',' if depth == 0 => {
                items.push(trimmed(text, item_start..at));
                item_start = at + 1;
            }
            _ => {}
        }
        at += 1;
    }
}

pub fn trimmed(text: &str, span: Span) -> Span {
    let rest = text[span.clone()].trim_start();
    let start = span.end - rest.len();
    start..start + rest.trim_end().len()
}

/// The content of an item that is one string, with a prefix such as the `b` of `b"v"` or without.
pub fn string_content(text: &str, item: &Span) -> Option<Span> {
    let written = &text[item.clone()];
    let string = written.strip_prefix(['b', 'r', 'u', 'E', 'N', 'L', '@']).unwrap_or(written);
    let quote = string.chars().next().filter(|first| QUOTES.contains(first))?;
    let content = string[1..].strip_suffix(quote)?;
    Some(item.end - 1 - content.len()..item.end - 1)
}
