//! Records that hold a credential's name in one field and its value in another, in any order:
//! `{"key": "token", "type": "secret", "value": "v"}`, `<name>password</name><value>v</value>`, or a parameter
//! `Password` with a `Default`.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use super::lists;
use super::span::Span;
use super::values::is_among;

/// How far from the name the other fields of its record are looked for.
const MAX_REACH: usize = 600;
const NAME_FIELDS: &str = "name key id parameterkey parametername";
const BRACKETS: &[u8] = b"{}()<>";

/// A field that holds the value, up to its sign.
static VALUE_FIELD: LazyLock<Regex> = LazyLock::new(|| {
    let field = "(?:(?:parameter|default|current|initial)_?value|value|default)";
    let pattern = format!(r#"(?im)(?:^|[,({{])[ \t]*(?:- )?["']?{field}["']?[ \t]*[:=]|\s{field}=|<{field}>"#);
    RegexBuilder::new(&pattern).unicode(false).build().expect("the pattern is valid")
});

/// Where a value starts.
pub enum Value {
    /// After `:` or `=`.
    Assigned(usize),
    /// After an XML tag.
    Element(usize),
}

/// The value of the record that `name` names, or whose `name` field it fills.
pub fn value_of(text: &str, name: &Span) -> Option<Value> {
    let reach =
        text.floor_char_boundary(name.start.saturating_sub(MAX_REACH))..text.floor_char_boundary(name.end + MAX_REACH);
    let before = &text[reach.start..name.start];
    let after = &text[name.end..reach.end];
    let fields = siblings(before, after).or_else(|| children(before, after))?;
    let start = name.start - fields.before;
    let end = start + VALUE_FIELD.find(&text.as_bytes()[start..name.end + fields.after])?.end();
    Some(if text[..end].ends_with('>') { Value::Element(end) } else { Value::Assigned(end) })
}

/// How many bytes on each side of the name belong to its record.
struct Extent {
    before: usize,
    after: usize,
}

fn siblings(before: &str, after: &str) -> Option<Extent> {
    let is_quoted = before.ends_with(['"', '\'']);
    let lead = before.trim_end_matches(['"', '\'']).trim_end();
    if is_quoted && lead.ends_with(['(', ',']) {
        // An argument, as in `add_argument("--password", help="", default="v")`.
        let others = after.strip_prefix(['"', '\'']).filter(|others| others.starts_with(','))?;
        return Some(Extent { before: 0, after: 1 + up_to_a_bracket(others) });
    }
    let field = lead.strip_suffix([':', '=', '>'])?.trim_end_matches([' ', '"', '\'']);
    let prefix = field.trim_end_matches(|letter: char| letter.is_ascii_alphabetic());
    if !is_among(&field[prefix.len()..], NAME_FIELDS) {
        return None;
    }
    if lead.ends_with('>') {
        return Some(parent_element(before, after));
    }
    let rest = if is_quoted { after.strip_prefix(['"', '\''])? } else { after };
    let margin = last_line(prefix);
    let is_yaml = lead.ends_with(':') && margin.bytes().all(|byte| b" -".contains(&byte)) && !rest.starts_with(',');
    if is_yaml {
        return Some(yaml_mapping(before, after, margin.len()));
    }
    let opened = before.bytes().rev().take_while(|byte| !BRACKETS.contains(byte)).count();
    Some(Extent { before: opened, after: after.len() - rest.len() + up_to_a_bracket(rest) })
}

/// The fields below a name: an indented YAML mapping, a block in braces or the arguments of `Field(…)`.
fn children(before: &str, after: &str) -> Option<Extent> {
    let line = after.lines().next()?;
    let rest = line.trim_start_matches(['"', '\'']).trim_start();
    if rest.trim_end() == ":" {
        let column = indent(last_line(before));
        return Some(Extent { before: 0, after: following_lines(after, |line| indent(line) > column) });
    }
    let opening = match rest.split_once("= ") {
        _ if rest.starts_with('{') => rest,
        Some((kind, value)) if kind.is_empty() || (kind.starts_with(':') && !kind.contains(['(', '{', ','])) => value,
        _ => rest.strip_prefix([':', '='])?.trim_start(),
    };
    let callee = |letter: char| letter.is_ascii_alphanumeric() || "_.".contains(letter);
    let inside = line.len() - opening.trim_start_matches(callee).strip_prefix(['(', '{'])?.len();
    Some(Extent { before: 0, after: inside + up_to_a_bracket(&after[inside..]) })
}

/// The length of `text` up to the first bracket that is in no string.
fn up_to_a_bracket(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut at = 0;
    while at < bytes.len() && !BRACKETS.contains(&bytes[at]) {
        at = if b"\"'".contains(&bytes[at]) { lists::string_end(bytes, at).unwrap_or(bytes.len()) } else { at + 1 };
    }
    at
}

/// The parent opens with two opening tags in a row, and closes with two closing ones.
fn parent_element(before: &str, after: &str) -> Extent {
    let mut extent = Extent { before: 0, after: 0 };
    let mut was_opening = false;
    for tag in before.rsplit('<') {
        let is_opening = !tag.starts_with(['/', '!']);
        if is_opening && was_opening {
            break;
        }
        was_opening = is_opening;
        extent.before = before.len().min(extent.before + tag.len() + 1);
    }
    let mut was_closing = false;
    for tag in after.split('<') {
        let is_closing = tag.starts_with('/');
        if is_closing && was_closing {
            break;
        }
        was_closing = is_closing;
        extent.after = after.len().min(extent.after + tag.len() + 1);
    }
    extent
}

/// The mapping whose keys start in `column`. In a list, its first line has a dash before that column.
fn yaml_mapping(before: &str, after: &str, column: usize) -> Extent {
    let mut length = 0;
    for line in before.rsplit('\n') {
        let is_outside = indent(line) < column;
        if !is_outside || line.trim_start().starts_with("- ") {
            length += line.len() + 1;
        }
        if is_outside {
            break;
        }
    }
    Extent { before: length.saturating_sub(1), after: following_lines(after, |line| indent(line) >= column) }
}

/// The length of the rest of this line, and of the lines after it that `belong`.
fn following_lines(after: &str, belong: impl Fn(&str) -> bool) -> usize {
    let mut lines = after.split_inclusive('\n');
    let first = lines.next().map_or(0, str::len);
    first + lines.take_while(|line| belong(line)).map(str::len).sum::<usize>()
}

fn last_line(text: &str) -> &str {
    text.rsplit('\n').next().unwrap_or_default()
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}
