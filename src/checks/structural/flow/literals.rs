//! The text of a string literal and the expressions inside it, in any grammar.

use tree_sitter::Node;

use super::nodes::{children, text};
use crate::graph::{Family, Parsed};

pub enum Part<'a> {
    Text(String),
    Code(Node<'a>),
}

pub fn parts<'a>(parsed: &'a Parsed, literal: Node<'a>) -> Vec<Part<'a>> {
    let inside = children(literal);
    if inside.is_empty() || literal.kind().starts_with("char") {
        return vec![Part::Text(unescape(text(parsed, literal).trim_start_matches('@').trim_matches('"')))];
    }
    let mut parts = Vec::new();
    let mut end = literal.start_byte();
    for child in inside {
        // Some grammars leave the ends of a long string's lines out of its parts.
        if parsed.source.get(end..child.start_byte()).is_some_and(|gap| gap.contains('\n')) {
            parts.push(Part::Text(" ".to_owned()));
        }
        end = child.end_byte();
        match child.kind() {
            kind if kind.ends_with("content") || kind.ends_with("fragment") || kind == "escape_sequence" => {
                parts.push(Part::Text(unescape(text(parsed, child))));
            }
            "nowdoc_string" => parts.push(Part::Text(text(parsed, child).to_owned())),
            "interpolation" if is_formatted_as_number(parsed, child) => parts.push(Part::Text("0".to_owned())),
            "interpolation" | "template_substitution" => {
                let code = children(child).into_iter().find(|part| part.kind() != "interpolation_brace");
                parts.extend(code.map(Part::Code));
            }
            "heredoc_start" | "heredoc_end" => {}
            _ if parsed.language.family == Family::Php => parts.push(Part::Code(child)),
            _ => {}
        }
    }
    parts
}

/// Ruby's grammar puts the body of a here document after the line that opens it.
pub fn heredoc_body<'a>(parsed: &'a Parsed, opening: Node<'a>) -> Option<Node<'a>> {
    let next_line = opening.end_byte() + parsed.source.get(opening.end_byte()..)?.find('\n')? + 1;
    let inside = parsed.tree.root_node().descendant_for_byte_range(next_line, next_line + 1)?;
    let mut around = std::iter::successors(Some(inside), Node::parent).take(3);
    around.find(|node| node.kind() == "heredoc_body" && node.start_byte() >= opening.end_byte())
}

/// Such as `{price:.2f}` and `{day:%Y}`.
fn is_formatted_as_number(parsed: &Parsed, hole: Node) -> bool {
    let format = hole.child_by_field_name("format_specifier").map_or("", |format| text(parsed, format));
    format.contains('%') || format.ends_with(['d', 'f', 'x'])
}

fn unescape(text: &str) -> String {
    text.replace("\\n", " ").replace("\\r", " ").replace("\\t", " ").replace('\\', "")
}
