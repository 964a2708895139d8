//! Runs a language's query and sorts what it captures.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use tree_sitter::{Node, QueryCursor, QueryMatch, StreamingIterator};

use super::ranges::Ranges;
use super::segments;
use crate::graph::{DefinitionKind, Parsed};

pub struct DefinitionCapture<'a> {
    pub node: Node<'a>,
    pub name: Node<'a>,
    /// `None` for a container.
    pub kind: Option<DefinitionKind>,
    pub parameters: Option<Node<'a>>,
    pub owner: Option<Node<'a>>,
}

pub struct ImportCapture<'a> {
    pub source: Node<'a>,
    pub name: Option<Node<'a>>,
    pub default: Option<Node<'a>>,
    pub alias: Option<Node<'a>>,
    pub is_glob: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Parameter {
    Optional,
    Variadic,
    Receiver,
}

#[derive(Default)]
pub struct Captures<'a> {
    pub definitions: Vec<DefinitionCapture<'a>>,
    /// Each name in use, and whether it always follows a receiver.
    pub references: Vec<(Node<'a>, bool)>,
    pub locals: Vec<Node<'a>>,
    /// How many closures follow each list of arguments, by the list's id.
    pub closures: FxHashMap<usize, u8>,
    /// The arguments of each call, by where its callee ends.
    pub calls: FxHashMap<usize, Node<'a>>,
    /// These two go by node id.
    pub spreads: FxHashSet<usize>,
    pub parameters: FxHashMap<usize, Parameter>,
    pub imports: Vec<ImportCapture<'a>>,
    /// The outermost first.
    pub import_groups: Vec<(Range<usize>, Node<'a>)>,
    pub exported_names: FxHashSet<&'a str>,
    pub default_export: Option<Node<'a>>,
    pub namespace: Option<Node<'a>>,
    /// Functions, named or not.
    pub functions: Vec<Node<'a>>,
    /// Where the names of each are local.
    pub scopes: Ranges,
    pub modules: Ranges,
    pub ignored: Ranges,
    pub exported: Ranges,
    pub internal: Ranges,
    pub private: Ranges,
    pub wired: Ranges,
    pub annotated: Ranges,
    pub tests: Ranges,
    pub declarations: Ranges,
}

impl<'a> Captures<'a> {
    pub fn of(parsed: &'a Parsed) -> Self {
        let query = parsed.language.query();
        let mut captures = Self::default();
        let mut cursor = QueryCursor::new();
        let mut matches = cursor.matches(query, parsed.tree.root_node(), parsed.source.as_bytes());
        while let Some(found) = matches.next() {
            captures.add(parsed, found, query.capture_names());
        }
        let Self {
            scopes, modules, ignored, exported, internal, private, wired, annotated, tests, declarations, ..
        } = &mut captures;
        for ranges in [scopes, modules, ignored, exported, internal, private, wired, annotated, tests, declarations] {
            *ranges = Ranges::new(std::mem::take(&mut ranges.0));
        }
        captures.import_groups.sort_by_key(|(group, _)| group.start);
        captures
    }

    fn add(&mut self, parsed: &'a Parsed, found: &QueryMatch<'_, 'a>, names: &[&str]) {
        let captured = || found.captures().iter().map(|capture| (names[capture.index as usize], capture.node));
        let get = |wanted: &str| captured().find(|(name, _)| *name == wanted).map(|(_, node)| node);
        for (capture, node) in captured() {
            let mut define = |kind| {
                let parameters = get("parameters");
                let owner = get("owner");
                self.definitions.extend(get("name").map(|name| DefinitionCapture {
                    node,
                    name,
                    kind,
                    parameters,
                    owner,
                }));
            };
            match capture {
                "reference" => self.references.push((node, false)),
                "member" => self.references.push((node, true)),
                "local" => self.locals.push(node),
                "callee" => self.calls.extend(get("arguments").map(|arguments| (node.end_byte(), arguments))),
                "function" => {
                    define(Some(DefinitionKind::Function));
                    self.functions.push(node);
                    self.scopes.0.extend(get("name").map(|name| name.end_byte()..node.end_byte()));
                }
                "type" => define(Some(DefinitionKind::Type)),
                "value" => define(Some(DefinitionKind::Value)),
                "container" => define(None),
                "closure" => {
                    if let Some(list) = get("arguments") {
                        let closures = self.closures.entry(list.id()).or_default();
                        *closures = closures.saturating_add(1);
                    }
                }
                "spread" => _ = self.spreads.insert(node.id()),
                "optional" => _ = self.parameters.insert(node.id(), Parameter::Optional),
                "variadic" => _ = self.parameters.insert(node.id(), Parameter::Variadic),
                "receiver" => _ = self.parameters.entry(node.id()).or_insert(Parameter::Receiver),
                "annotation" => self.annotate(parsed, node),
                "scope" => {
                    self.functions.push(node);
                    self.scopes.0.push(node.byte_range());
                }
                "module" => self.modules.0.push(node.byte_range()),
                "ignore" => self.ignored.0.push(node.byte_range()),
                "exported" => self.exported.0.push(node.byte_range()),
                "private" => self.private.0.push(node.byte_range()),
                "exported.modifier" => self.exported.0.extend(name_beside(node)),
                "private.modifier" => self.private.0.extend(name_beside(node)),
                "internal.modifier" => self.internal.0.extend(name_beside(node)),
                "wired" => self.wired.0.push(node.byte_range()),
                "declaration" => self.declarations.0.push(node.byte_range()),
                "export.name" => _ = self.exported_names.insert(parsed.text(node)),
                "export.default" => self.default_export = Some(node),
                "namespace" => self.namespace = self.namespace.or(Some(node)),
                "import.group" => {
                    self.import_groups.extend(get("import.prefix").map(|prefix| (node.byte_range(), prefix)))
                }
                "import.source" => self.imports.push(ImportCapture {
                    source: node,
                    name: get("import.name"),
                    default: get("import.default"),
                    alias: get("import.alias"),
                    is_glob: get("import.glob").is_some(),
                }),
                _ => {}
            }
        }
    }

    /// An annotation is either a child of what it annotates or stands just before it.
    fn annotate(&mut self, parsed: &Parsed, annotation: Node) {
        // A long run of annotations would otherwise be walked once for each of them.
        const MAX_BETWEEN: usize = 32;
        let parent = annotation.parent().filter(|parent| parent.child_by_field_name("name").is_some());
        let mut following =
            std::iter::successors(annotation.next_named_sibling(), Node::next_named_sibling).take(MAX_BETWEEN);
        let next = || following.find(|node| node.kind_id() != annotation.kind_id() && !node.is_extra());
        let Some(target) = parent.or_else(next) else { return };
        let text = parsed.text(annotation);
        let says_test = text.starts_with("#[")
            && segments(text).any(|word| word == "test")
            && !text.contains("not(")
            && !text.contains("cfg_attr");
        self.tests.0.extend(says_test.then(|| target.byte_range()));
        self.annotated.0.push(target.byte_range());
    }
}

fn name_beside(modifier: Node) -> Option<Range<usize>> {
    let definition = modifier.parent()?;
    // Kotlin's grammar has no fields.
    let is_name =
        |child: &Node| matches!(child.kind(), "simple_identifier" | "type_identifier" | "variable_declaration");
    let unnamed = || definition.named_children(&mut definition.walk()).find(is_name);
    Some(definition.child_by_field_name("name").or_else(unnamed)?.byte_range())
}
