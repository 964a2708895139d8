//! Definitions, with their owners, signatures and flags.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use rustc_hash::FxHasher;
use tree_sitter::Node;

use super::captures::{Captures, DefinitionCapture, Parameter};
use super::ranges::line_of;
use super::segments;
use crate::graph::language::Family;
use crate::graph::parse::is_comment_line;
use crate::graph::{Arity, Definition, DefinitionKind, Parsed, Visibility};

/// The definitions in order of position, and the bytes that each spans.
pub fn collect(parsed: &Parsed, captures: &Captures) -> (Vec<Definition>, Vec<Range<usize>>) {
    let is_outside_functions = |found: &&DefinitionCapture| {
        let position = found.name.start_byte();
        !captures.scopes.contains(position) && !captures.ignored.contains(position)
    };
    let mut found: Vec<&DefinitionCapture> = captures.definitions.iter().filter(is_outside_functions).collect();
    // Where two patterns match one name, the more telling comes first and stays.
    let rank = |found: &DefinitionCapture| {
        (found.kind.is_none(), found.kind.map(|kind| kind as u8), found.parameters.is_none())
    };
    found.sort_by_key(|found| (found.node.start_byte(), found.name.start_byte(), rank(found)));
    found.dedup_by_key(|found| (found.name.start_byte(), found.kind.is_none()));

    let mut definitions = Vec::new();
    let mut spans = Vec::new();
    let mut containers: Vec<(usize, &str)> = Vec::new();
    for found in found {
        containers.retain(|(end, _)| found.node.start_byte() < *end);
        let written = parsed.text(found.name);
        // C++ and Ruby may write the owner before the name.
        let (written_owner, name) =
            written.rsplit_once("::").map_or((None, written), |(owner, name)| (type_name(owner), name));
        if let Some(kind) = found.kind {
            let owner = found.owner.and_then(|owner| type_name(parsed.text(owner))).or(written_owner);
            // A `typedef struct x {…} x` spans the struct, but does not own it.
            let around = containers.last().filter(|(_, outer)| kind != DefinitionKind::Type || *outer != name);
            definitions.push(definition(
                parsed,
                captures,
                found,
                kind,
                name,
                owner.or(around.map(|(_, owner)| *owner)),
            ));
            spans.push(found.node.byte_range());
        }
        if matches!(found.kind, None | Some(DefinitionKind::Type)) {
            containers.extend(type_name(written).map(|name| (found.node.end_byte(), name)));
        }
    }
    (definitions, spans)
}

/// `Cart` from `*Cart`, `shop::Cart<T>` or `&mut Cart`.
fn type_name(written: &str) -> Option<&str> {
    segments(written.split(['<', '[']).next()?).next_back()
}

fn definition(
    parsed: &Parsed,
    captures: &Captures,
    found: &DefinitionCapture,
    kind: DefinitionKind,
    name: &str,
    owner: Option<&str>,
) -> Definition {
    let position = found.name.start_byte();
    let family = parsed.language.family;
    let is_declaration = captures.declarations.contains(position);
    let is_exported =
        captures.exported.contains(position) || (owner.is_none() && captures.exported_names.contains(name));
    let visibility = match (captures.private.contains(position), is_exported) {
        (true, _) => Visibility::Private,
        _ if captures.internal.contains(position) => Visibility::Internal,
        (_, true) => Visibility::Exported,
        _ => family.visibility(name, is_declaration),
    };
    let is_annotated = captures.annotated.contains(position);
    let no_parameters =
        (family == Family::Ruby && kind == DefinitionKind::Function).then_some(Arity { least: 0, most: 0 });
    let count = |parameters| {
        if parsed.language.is_kotlin_or_swift() { flat_arity(parsed, parameters) } else { arity(captures, parameters) }
    };
    Definition {
        name: name.to_owned(),
        owner: owner.map(str::to_owned),
        kind,
        start_line: line_of(found.node),
        // A node that takes in its newline, as `#define` does, ends at the start of the next line.
        end_line: found.node.end_position().row as u32 + u32::from(found.node.end_position().column > 0),
        line: line_of(found.name),
        signature: found.parameters.map_or(0, |parameters| signature(parsed, found.node, parameters)),
        arity: found.parameters.map(count).or(no_parameters),
        visibility,
        is_wired: is_annotated || captures.wired.contains(position),
        is_annotated,
        is_test: captures.tests.contains(position),
        is_declaration,
    }
}

/// Blind to layout and comments, so that reformatting is not a change of signature.
fn signature(parsed: &Parsed, function: Node, parameters: Node) -> u32 {
    let has_a_list = parameters != function;
    let holder = if has_a_list { parameters.parent().unwrap_or(function) } else { function };
    let results = ["return_type", "result", "type", "returns"]
        .map(|field| holder.child_by_field_name(field).or(function.child_by_field_name(field)));
    let mut hasher = FxHasher::default();
    for node in parameters
        .named_children(&mut parameters.walk())
        .filter(|node| !node.is_extra() && (has_a_list || node.kind() == "parameter"))
        .chain(results.into_iter().flatten())
    {
        let lines = parsed.text(node).lines().filter(|line| !is_comment_line(parsed.language, line));
        for character in lines.flat_map(str::chars) {
            if !character.is_whitespace() && !",'\"".contains(character) {
                character.hash(&mut hasher);
            }
        }
    }
    hasher.finish() as u32
}

/// For grammars in which a default value and a modifier stand beside their parameter, and not inside it.
fn flat_arity(parsed: &Parsed, parameters: Node) -> Arity {
    let mut arity = Arity { least: 0, most: 0 };
    let mut is_vararg = false;
    for node in parameters.children(&mut parameters.walk()) {
        match node.kind() {
            "parameter_modifiers" => is_vararg = parsed.text(node).split_whitespace().any(|word| word == "vararg"),
            "parameter" if is_vararg || parsed.text(node).ends_with("...") => {
                arity.most = u8::MAX;
                is_vararg = false;
            }
            "parameter" => arity = Arity { least: arity.least.saturating_add(1), most: arity.most.saturating_add(1) },
            "=" => arity.least = arity.least.saturating_sub(1),
            _ => {}
        }
    }
    arity
}

fn arity(captures: &Captures, parameters: Node) -> Arity {
    let mut arity = Arity { least: 0, most: 0 };
    if captures.parameters.get(&parameters.id()) == Some(&Parameter::Variadic) {
        return Arity { least: 0, most: u8::MAX };
    }
    for parameter in parameters.named_children(&mut parameters.walk()).filter(|node| !node.is_extra()) {
        // Go declares `a, b int` as one.
        let names = parameter.children_by_field_name("name", &mut parameter.walk()).count().clamp(1, 100) as u8;
        match captures.parameters.get(&parameter.id()) {
            Some(Parameter::Receiver) => {}
            Some(Parameter::Variadic) => arity.most = u8::MAX,
            Some(Parameter::Optional) => arity.most = arity.most.saturating_add(names),
            None => arity = Arity { least: arity.least.saturating_add(names), most: arity.most.saturating_add(names) },
        }
    }
    arity
}
