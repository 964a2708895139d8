//! The lines of each function that can be left out with no effect on what the file defines and imports.

use tree_sitter::Node;

use super::captures::Captures;
use super::ranges::line_of;
use crate::graph::Parsed;
use crate::graph::symbols::Body;

/// What the grammars call a list of statements.
const BLOCKS: [&str; 5] = ["block", "statement_block", "compound_statement", "constructor_body", "body_statement"];

/// In order of position.
pub fn collect(parsed: &Parsed, captures: &Captures) -> Vec<Body> {
    let mut imports: Vec<u32> = captures.imports.iter().map(|import| line_of(import.source)).collect();
    imports.sort_unstable();
    let has_no_import = |body: &Body| {
        let next = imports.get(imports.partition_point(|line| *line < body.statements.start));
        next.is_none_or(|line| !body.statements.contains(line))
    };
    let bodies = captures.functions.iter().filter_map(|function| body_of(parsed, *function));
    let mut bodies: Vec<Body> = bodies.filter(has_no_import).collect();
    bodies.sort_unstable_by_key(|body| body.statements.start);
    bodies.shrink_to_fit();
    bodies
}

fn body_of(parsed: &Parsed, function: Node) -> Option<Body> {
    let block = function.child_by_field_name("body").filter(|block| BLOCKS.contains(&block.kind()))?;
    let first = block.named_child(0)?;
    // A closing brace or, where there is none, the one statement that a body needs.
    let last = block.child(block.child_count().checked_sub(1)?).filter(|last| !last.is_extra())?;
    let starts_its_line = |node: Node| {
        let before = parsed.source.get(..node.start_byte()).unwrap_or_default();
        before.trim_end_matches([' ', '\t']).ends_with('\n')
    };
    let statements = line_of(first)..line_of(last);
    let can_go = !statements.is_empty() && !function.has_error() && starts_its_line(first) && starts_its_line(last);
    can_go.then(|| Body { function: line_of(function)..function.end_position().row as u32 + 2, statements })
}
