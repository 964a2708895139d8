//! A file's syntax tree as a flat list, without what a formatter may change.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;
use tree_sitter::Node;

use crate::graph::{Family, Parsed};
use crate::text::{pattern, words};

/// A deeper tree is not compared, so that the stack stays small.
const MAX_DEPTH: usize = 150;
/// Inside these, white space means something.
const LITERALS: [&str; 9] =
    ["string", "heredoc", "nowdoc", "regex", "char", "rune", "jsx_element", "template_literal", "text_block"];
/// Lists in which a last comma means nothing. In a tuple, a subscript or a macro it may.
const LISTS: [&str; 24] = [
    "argument_list",
    "arguments",
    "array",
    "array_creation_expression",
    "array_expression",
    "dictionary",
    "enum_body",
    "enum_variant_list",
    "export_clause",
    "field_declaration_list",
    "field_initializer_list",
    "formal_parameters",
    "function_value_parameters",
    "hash",
    "list",
    "literal_value",
    "match_arm",
    "object",
    "object_pattern",
    "parameter_list",
    "parameters",
    "primary_constructor",
    "set",
    "value_arguments",
];
const IMPORTS: [&str; 8] = [
    "import_statement",
    "import_from_statement",
    "import_declaration",
    "import_header",
    "import_spec",
    "use_declaration",
    "using_directive",
    "namespace_use_declaration",
];
/// Inside an import, the names that it brings in.
const IMPORTED_NAMES: [&str; 2] = ["named_imports", "use_list"];
const IMPORT_PATHS: [&str; 8] = [
    "dotted_name",
    "relative_import",
    "scoped_identifier",
    "qualified_name",
    "namespace_name",
    "identifier",
    "string",
    "interpreted_string_literal",
];
const KEYED: [&str; 4] = ["pair", "pair_pattern", "keyword_argument", "jsx_attribute"];
const FIELD_DECLARATIONS: [&str; 5] =
    ["field_declaration", "field_definition", "public_field_definition", "property_signature", "enum_variant"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// Structure, keywords, operators and literals. No pattern may change them.
    Fixed,
    Name,
    /// The name in the declaration of a field, which the graph does not index.
    FieldName,
    /// The key of an object or the name of an argument, which refers to no definition.
    Key,
    ImportPath,
    Comment,
}

pub type Token<'a> = (Role, &'a str);

const END: Token = (Role::Fixed, "end of node");

pub struct Flattener<'a> {
    parsed: &'a Parsed<'a>,
    /// If set, imports are sorted by those of their words that are in here, so that a rename does not move them.
    sorts_by: Option<&'a FxHashSet<&'a str>>,
    tokens: Vec<Token<'a>>,
}

impl<'a> Flattener<'a> {
    /// `None` if the file does not parse, or is nested too deeply.
    pub fn run(parsed: &'a Parsed<'a>, sorts_by: Option<&'a FxHashSet<&'a str>>) -> Option<Vec<Token<'a>>> {
        let root = parsed.tree.root_node();
        if root.has_error() {
            return None;
        }
        let mut flattener = Self { parsed, sorts_by, tokens: Vec::new() };
        flattener.between(0, root.start_byte(), false)?;
        flattener.visit(root, None, Context::default())?;
        flattener.between(root.end_byte(), parsed.source.len(), false)?;
        Some(flattener.tokens)
    }

    /// Text that no node holds: white space, the inside of a literal, or the markup around a script.
    fn between(&mut self, start: usize, end: usize, is_in_literal: bool) -> Option<()> {
        let text = self.parsed.source.get(start..end.max(start))?;
        if !text.trim_ascii().is_empty() || (is_in_literal && !text.is_empty()) {
            self.tokens.push((Role::Fixed, text));
        }
        Some(())
    }

    fn visit(&mut self, node: Node<'a>, parent: Option<Node<'a>>, outer: Context) -> Option<()> {
        let kind = node.kind();
        let text = self.parsed.source.get(node.byte_range())?;
        if outer.depth > MAX_DEPTH {
            return None;
        }
        if kind.ends_with("comment") {
            self.tokens.extend(text.lines().map(|line| (Role::Comment, line.trim_ascii())));
            self.bind_directive(node, text);
        } else if outer.is_in_import && IMPORT_PATHS.contains(&kind) && node.is_named() {
            self.tokens.push((Role::ImportPath, text.trim_matches(['"', '\''])));
        } else if let Some(content) = self.plain_string(node, text) {
            self.tokens.extend([(Role::Fixed, "string"), (Role::Fixed, content)]);
        } else if node.child_count() == 0 {
            self.tokens.push((leaf_role(node, parent), text));
        } else {
            self.tokens.push((Role::Fixed, kind));
            let inner = Context {
                depth: outer.depth + 1,
                is_in_import: outer.is_in_import || IMPORTS.contains(&kind),
                is_in_literal: outer.is_in_literal || LITERALS.iter().any(|literal| kind.contains(literal)),
            };
            self.visit_children(node, inner)?;
            self.tokens.push(END);
        }
        Some(())
    }

    /// A comment that instructs a tool governs its own line or the next, so it means something else beside other words.
    fn bind_directive(&mut self, comment: Node, text: &str) {
        static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"(?i)^[#/* ]+(?:no(?:qa|sec|lint|sonar|semgrep)|@ts-|go:|type:|pragma|[\w-]+[-: ]+(?:ignore|disable|allow)\b)",
            )
        });
        if text.starts_with("#!") && comment.start_byte() == 0 {
            self.tokens.push((Role::Fixed, "interpreter"));
        }
        if !DIRECTIVE.is_match(text) {
            return;
        }
        let source = self.parsed.source;
        let before = source[..comment.start_byte()].rsplit('\n').next().unwrap_or_default();
        let after = source[comment.end_byte()..].lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
        let governed = if before.trim().is_empty() { after } else { before };
        self.tokens.extend(words(governed).map(|word| (Role::Comment, word)));
    }

    /// The content of a string that means the same in either kind of quotes.
    fn plain_string(&self, node: Node, text: &'a str) -> Option<&'a str> {
        if node.kind() != "string" || !matches!(self.parsed.language.family, Family::Python | Family::Script) {
            return None;
        }
        let content = text.strip_prefix(['"', '\''])?.strip_suffix(['"', '\''])?;
        (!content.contains(['"', '\'', '\\'])).then_some(content)
    }

    fn visit_children(&mut self, node: Node<'a>, context: Context) -> Option<()> {
        let children: Vec<Node> = node.children(&mut node.walk()).collect();
        let mut run: Vec<Vec<Token>> = Vec::new();
        let mut end = node.start_byte();
        for (index, child) in children.iter().enumerate() {
            self.between(end, child.start_byte(), context.is_in_literal)?;
            end = child.end_byte();
            if !context.is_in_literal && self.is_optional(node, &children, index, context) {
                continue;
            }
            let start = self.tokens.len();
            if self.is_out_of_line(node, &children, index) {
                self.tokens.push((Role::Fixed, "indented apart"));
            }
            self.visit(*child, Some(node), context)?;
            let own = self.tokens.split_off(start);
            if self.sorts_by.is_some() && self.may_move(node, &children, index) {
                run.push(own);
            } else {
                self.add_sorted(&mut run);
                self.tokens.extend(own);
            }
        }
        self.add_sorted(&mut run);
        self.between(end, node.end_byte(), context.is_in_literal)
    }

    fn add_sorted(&mut self, run: &mut Vec<Vec<Token<'a>>>) {
        let Some(lasting) = self.sorts_by else { return };
        run.sort_by_cached_key(|tokens| {
            tokens.iter().flat_map(|(_, text)| words(text)).filter(|word| lasting.contains(word)).collect::<Vec<_>>()
        });
        self.tokens.extend(run.drain(..).flatten());
    }

    /// Punctuation that the tree is the same without.
    fn is_optional(&self, parent: Node, children: &[Node], index: usize, context: Context) -> bool {
        let child = children[index];
        let is_last = index + 1 == children.len();
        match child.kind() {
            "," | "(" | ")" if context.is_in_import => true,
            "," => {
                let closes = is_last || (index + 2 == children.len() && !children[index + 1].is_named());
                closes && index > 0 && children[index - 1].is_named() && LISTS.contains(&parent.kind())
            }
            ";" => self.parsed.language.family == Family::Script && is_last && index > 0,
            "\n" => self.parsed.language.family == Family::Go,
            _ => false,
        }
    }

    /// Python refuses a statement that is not under the first of its block, where the grammar lets it pass.
    fn is_out_of_line(&self, parent: Node, children: &[Node], index: usize) -> bool {
        if self.parsed.language.family != Family::Python || !matches!(parent.kind(), "module" | "block") {
            return false;
        }
        let first = children.iter().find(|child| !child.is_extra());
        let column = first.map_or(0, |first| first.start_position().column);
        let expected = if parent.kind() == "module" { 0 } else { column };
        !children[index].is_extra() && children[index].start_position().column != expected
    }

    /// Whether its place among its like does not matter. That of a glob, or of an import for its effects, does.
    fn may_move(&self, parent: Node, children: &[Node], index: usize) -> bool {
        let child = children[index];
        if !child.is_named() || child.is_extra() {
            return false;
        }
        if IMPORTED_NAMES.contains(&parent.kind()) {
            return true;
        }
        if parent.kind() == "import_from_statement" {
            return parent.child_by_field_name("module_name") != Some(child);
        }
        let text = self.parsed.source.get(child.byte_range()).unwrap_or_default();
        let is_ordered = match self.parsed.language.family {
            Family::Script => {
                child.named_child(0).is_none_or(|first| first.kind() != "import_clause") || text.contains("css")
            }
            Family::Python => text.contains('*'),
            Family::Go => text.starts_with('_'),
            Family::Rust => index > 0 && children[index - 1].kind() == "attribute_item",
            _ => false,
        };
        IMPORTS.contains(&child.kind()) && !is_ordered
    }
}

#[derive(Clone, Copy, Default)]
struct Context {
    depth: usize,
    is_in_import: bool,
    is_in_literal: bool,
}

fn leaf_role(leaf: Node, parent: Option<Node>) -> Role {
    let kind = leaf.kind();
    // A shorthand property is also the key of an object.
    let is_name =
        (kind.ends_with("identifier") && !kind.starts_with("shorthand")) || matches!(kind, "name" | "constant");
    let declares_it = |parent: Node| {
        FIELD_DECLARATIONS.contains(&parent.kind())
            && ["name", "property"].iter().any(|field| parent.child_by_field_name(field) == Some(leaf))
    };
    let is_its_key = |parent: Node| KEYED.contains(&parent.kind()) && parent.child(0) == Some(leaf);
    // Python's `f"{name=}"` prints the name.
    let prints_it =
        |parent: Node| parent.kind() == "interpolation" && parent.child(2).is_some_and(|next| next.kind() == "=");
    match () {
        () if !is_name || !leaf.is_named() || parent.is_some_and(prints_it) => Role::Fixed,
        () if parent.is_some_and(is_its_key) => Role::Key,
        () if parent.is_some_and(declares_it) => Role::FieldName,
        () => Role::Name,
    }
}
