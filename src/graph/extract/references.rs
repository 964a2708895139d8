//! The names that a file uses, less those that are local to a function.

use rustc_hash::{FxHashMap, FxHashSet};
use tree_sitter::Node;

use super::captures::Captures;
use super::names::is_name_character;
use super::ranges::{Nesting, line_of};
use crate::graph::Parsed;
use crate::graph::language::Family;
use crate::graph::symbols::{Import, Names, Qualifier, Reference};

const OWN: [&str; 6] = ["self", "Self", "this", "$this", "cls", "static"];
/// A longer chain is not a path to a module.
const MAX_PATH: usize = 8;

#[derive(Default)]
struct Numbering {
    names: Names,
    numbers: FxHashMap<String, u32>,
}

impl Numbering {
    fn number(&mut self, name: &str) -> u32 {
        let known = self.numbers.get(name).copied();
        known.unwrap_or_else(|| *self.numbers.entry(name.to_owned()).or_insert(self.names.push(name)))
    }
}

pub fn collect(
    parsed: &Parsed,
    captures: &Captures,
    spans: &Nesting,
    imports: &[(Import, u32)],
) -> (Names, Vec<Reference>) {
    let bound = captures
        .locals
        .iter()
        .chain(captures.definitions.iter().filter(|found| found.kind.is_some()).map(|found| &found.name));
    let bound: Vec<&Node> = bound.filter(|node| !captures.ignored.contains(node.start_byte())).collect();
    let binding_ends: FxHashSet<usize> = bound.iter().map(|node| node.end_byte()).collect();
    // A name bound anywhere in a function is taken to be local in all of it. That can miss a link, but never makes one.
    let locals: FxHashSet<(usize, &str)> =
        bound.iter().filter_map(|node| Some((captures.scopes.find(node.start_byte())?, parsed.text(**node)))).collect();

    let mut names = Numbering::default();
    let mut references = Vec::new();
    for (import, line) in imports.iter().filter(|(import, _)| import.member.is_some()) {
        let name = names.number(import.local.as_deref().unwrap_or_default());
        references.push(Reference {
            name,
            qualifier: Qualifier::None,
            line: *line,
            within: None,
            arguments: None,
            is_import: true,
        });
    }
    for (node, is_member) in &captures.references {
        let position = node.start_byte();
        let name = parsed.text(*node);
        if name.is_empty()
            || captures.ignored.contains(position)
            || binding_ends.contains(&node.end_byte())
            || OWN.contains(&name)
        {
            continue;
        }
        let is_local = |name| captures.scopes.find(position).is_some_and(|scope| locals.contains(&(scope, name)));
        let qualifier = match path_before(parsed.source.get(..position).unwrap_or_default(), parsed.language.family)
            .as_deref()
        {
            Some([]) if *is_member => Qualifier::Value,
            Some([]) if is_local(name) => continue,
            Some([]) => Qualifier::None,
            Some([only]) if OWN.contains(only) => Qualifier::Own,
            Some([first, ..]) if is_local(first) || first.starts_with('$') || OWN.contains(first) => Qualifier::Value,
            Some(path) => Qualifier::Path(names.number(&path.join("/"))),
            None => Qualifier::Value,
        };
        let within = spans.around(position).next().map(|index| index as u32);
        let arguments = captures.calls.get(&node.end_byte()).and_then(|list| count_arguments(captures, *list));
        references.push(Reference {
            name: names.number(name),
            qualifier,
            line: line_of(*node),
            within,
            arguments,
            is_import: false,
        });
    }
    references.dedup();
    (names.names, references)
}

/// The names that lead up to the end of `before`, or `None` if some other expression does. Read from the text, so that
/// it is the same in every grammar and also works inside macros.
fn path_before(mut before: &str, family: Family) -> Option<Vec<&str>> {
    let mut path = Vec::new();
    while let Some(rest) = family
        .separators()
        .iter()
        .find_map(|separator| before.strip_suffix(separator))
        .filter(|rest| !rest.ends_with('.'))
    {
        let segment = &rest[rest.trim_end_matches(is_name_character).len()..];
        if segment.is_empty() && before.ends_with('\\') {
            break;
        }
        if segment.is_empty() || path.len() == MAX_PATH {
            return None;
        }
        path.insert(0, segment);
        before = &rest[..rest.len() - segment.len()];
    }
    Some(path)
}

fn count_arguments(captures: &Captures, list: Node) -> Option<u8> {
    let mut cursor = list.walk();
    let mut arguments = list.named_children(&mut cursor).filter(|node| !node.is_extra());
    let closures = captures.closures.get(&list.id()).copied().unwrap_or(0);
    arguments.try_fold(closures, |count, argument| {
        (!captures.spreads.contains(&argument.id())).then(|| count.saturating_add(1))
    })
}
