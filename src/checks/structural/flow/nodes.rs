//! Reads the text and the children of a syntax node.

use tree_sitter::Node;

use crate::graph::Parsed;

pub fn text<'a>(parsed: &'a Parsed, node: Node) -> &'a str {
    parsed.source.get(node.byte_range()).unwrap_or_default()
}

pub fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}

/// The first of these fields that the node has. They are separated by spaces.
pub fn field<'a>(node: Node<'a>, fields: &str) -> Option<Node<'a>> {
    fields.split(' ').find_map(|name| node.child_by_field_name(name))
}
