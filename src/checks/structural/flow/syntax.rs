//! The few shapes of code that matter to the flow of strings, and what each grammar calls them.

use tree_sitter::Node;

use super::nodes::{children, field, text};
use super::{literals, names};
use crate::graph::{Family, Parsed};

pub enum Shape<'a> {
    Literal(Node<'a>),
    /// A literal that runs as a command.
    Backticks,
    Name,
    Member {
        object: Node<'a>,
        name: &'a str,
    },
    Index {
        object: Node<'a>,
        index: Option<Node<'a>>,
    },
    Concatenation(Vec<Node<'a>>),
    Comparison {
        left: Node<'a>,
        operator: &'a str,
        right: Node<'a>,
    },
    List(Vec<Node<'a>>),
    Record(Vec<Node<'a>>),
    Pair {
        key: &'a str,
        value: Node<'a>,
    },
    Call(Call<'a>),
    Assignment {
        target: Node<'a>,
        value: Node<'a>,
        kind: Assignment,
    },
    /// Declares variables of a type that cannot hold text.
    Numbers(Vec<Node<'a>>),
    Loop {
        target: Node<'a>,
        items: Node<'a>,
        body: Option<Node<'a>>,
    },
    Comprehension {
        item: Node<'a>,
        clauses: Vec<Node<'a>>,
    },
    Branch {
        condition: Option<Node<'a>>,
        arms: Vec<Node<'a>>,
    },
    Switch {
        subject: Node<'a>,
        arms: Vec<Node<'a>>,
    },
    Function,
    Return(Node<'a>),
    /// Has the value of its last part.
    Sequence(Vec<Node<'a>>),
    /// Has a safe value, but its parts may hold flaws.
    Other(Vec<Node<'a>>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Assignment {
    Declare,
    Replace,
    Append,
}

pub struct Call<'a> {
    pub receiver: Option<Node<'a>>,
    pub name: &'a str,
    pub arguments: Vec<Argument<'a>>,
}

pub struct Argument<'a> {
    pub key: Option<&'a str>,
    pub node: Node<'a>,
    /// In a Rust macro, which is not parsed, the text that follows the argument's first token.
    pub rest: &'a str,
}

pub fn shape<'a>(parsed: &'a Parsed, node: Node<'a>) -> Shape<'a> {
    known_shape(parsed, node).unwrap_or_else(|| Shape::Other(children(node)))
}

fn known_shape<'a>(parsed: &'a Parsed, node: Node<'a>) -> Option<Shape<'a>> {
    let family = parsed.language.family;
    let get = |fields| field(node, fields);
    let has_number_type = || get("type").is_some_and(|written| names::is_number_type(text(parsed, written)));
    Some(match node.kind() {
        "string" | "string_literal" | "template_string" | "interpreted_string_literal" => Shape::Literal(node),
        "raw_string_literal" | "verbatim_string_literal" | "interpolated_string_expression" => Shape::Literal(node),
        "encapsed_string" | "heredoc" | "heredoc_body" | "nowdoc" | "nowdoc_body" => Shape::Literal(node),
        "heredoc_beginning" => Shape::Literal(literals::heredoc_body(parsed, node)?),
        "subshell" | "shell_command_expression" => Shape::Backticks,
        "identifier" | "variable_name" | "constant" | "instance_variable" | "this" | "self" => Shape::Name,
        "shorthand_property_identifier" => Shape::Name,
        "attribute" | "member_expression" | "selector_expression" | "field_access" | "field_expression" => {
            member(parsed, node)?
        }
        "member_access_expression" | "nullsafe_member_access_expression" => member(parsed, node)?,
        "scoped_identifier" | "qualified_identifier" => member(parsed, node)?,
        "subscript"
        | "subscript_expression"
        | "index_expression"
        | "element_reference"
        | "array_access"
        | "element_access_expression" => {
            let parts = children(node);
            Shape::Index { object: *parts.first()?, index: parts.get(1).copied() }
        }
        "concatenated_string" | "chained_string" => Shape::Concatenation(children(node)),
        "binary_operator" | "binary_expression" | "binary" | "boolean_operator" | "comparison_operator" => {
            binary(parsed, node)?
        }
        "list"
        | "tuple"
        | "set"
        | "array"
        | "array_initializer"
        | "array_expression"
        | "literal_value"
        | "initializer_list"
        | "initializer_expression"
        | "collection_expression"
        | "array_creation_expression"
            if get("value").is_none() =>
        {
            Shape::List(children(node))
        }
        "expression_list" if node.named_child_count() > 1 => Shape::List(children(node)),
        "object" | "dictionary" | "hash" => Shape::Record(children(node)),
        "pair" | "keyword_argument" => Shape::Pair { key: key(parsed, get("key name")?), value: get("value")? },
        "call"
        | "call_expression"
        | "invocation_expression"
        | "function_call_expression"
        | "method_invocation"
        | "member_call_expression"
        | "nullsafe_member_call_expression"
        | "scoped_call_expression"
        | "new_expression"
        | "object_creation_expression" => call(parsed, node)?,
        "macro_invocation" => macro_call(parsed, node)?,
        "echo_statement" | "print_intrinsic" => operator_call(parsed, None, "echo", children(node)),
        // What follows `<?=` is parsed as a statement of its own.
        "expression_statement" if family == Family::Php && follows_short_echo(parsed, node) => {
            operator_call(parsed, None, "echo", children(node))
        }
        "assignment"
        | "assignment_expression"
        | "assignment_statement"
        | "augmented_assignment"
        | "augmented_assignment_expression"
        | "operator_assignment"
        | "compound_assignment_expr" => {
            let kind = match get("operator").map(|operator| text(parsed, operator)) {
                Some("+=" | ".=") => Assignment::Append,
                _ => Assignment::Replace,
            };
            Shape::Assignment { target: get("left")?, value: get("right")?, kind }
        }
        "let_declaration" | "var_spec" if has_number_type() => Shape::Numbers(vec![node]),
        "variable_declarator"
        | "init_declarator"
        | "let_declaration"
        | "let_condition"
        | "short_var_declaration"
        | "var_spec"
        | "const_spec"
        | "const_item"
        | "static_item"
        | "named_expression" => {
            let target = get("name declarator pattern left")?;
            let unnamed = || children(node).pop().filter(|last| family == Family::CSharp && *last != target);
            Shape::Assignment { target, value: get("value right").or_else(unnamed)?, kind: Assignment::Declare }
        }
        "local_variable_declaration" | "field_declaration" | "variable_declaration" | "declaration"
            if has_number_type() =>
        {
            Shape::Numbers(children(node))
        }
        // Entity Framework turns the holes of this type into parameters.
        "variable_declaration" if text(parsed, get("type")?) == "FormattableString" => Shape::Other(Vec::new()),
        "foreach_statement" if family == Family::Php => {
            let parts = children(node);
            Shape::Loop { target: *parts.get(1)?, items: parts[0], body: get("body") }
        }
        "for_statement"
        | "for_in_statement"
        | "foreach_statement"
        | "enhanced_for_statement"
        | "for_range_loop"
        | "for_expression"
        | "for"
        | "range_clause"
        | "for_in_clause"
            if !has_number_type() =>
        {
            Shape::Loop { target: get("left name declarator pattern")?, items: get("right value")?, body: get("body") }
        }
        "list_comprehension" | "generator_expression" => {
            let parts = children(node);
            Shape::Comprehension { item: *parts.first()?, clauses: parts[1..].to_vec() }
        }
        "if_statement"
        | "if_expression"
        | "if"
        | "unless"
        | "elsif"
        | "if_modifier"
        | "unless_modifier"
        | "conditional"
        | "conditional_expression"
        | "ternary_expression" => branch(family, node),
        "switch_statement"
        | "switch_expression"
        | "expression_switch_statement"
        | "match_expression"
        | "match_statement"
        | "case" => {
            let subject = get("value condition subject")?;
            Shape::Switch { subject, arms: children(node).into_iter().filter(|arm| *arm != subject).collect() }
        }
        "match_block" => Shape::Branch { condition: None, arms: children(node) },
        "match_arm" | "when" => Shape::Sequence(children(node)),

        "block" | "do_block" if family == Family::Ruby => Shape::Function,
        "function_definition"
        | "function_declaration"
        | "function_expression"
        | "function_item"
        | "arrow_function"
        | "method"
        | "singleton_method"
        | "method_definition"
        | "method_declaration"
        | "constructor_declaration"
        | "local_function_statement"
        | "generator_function_declaration"
        | "func_literal"
        | "anonymous_function"
        | "lambda"
        | "lambda_expression"
        | "closure_expression" => Shape::Function,
        "return_statement" | "return" | "return_expression" => Shape::Return(*children(node).first()?),
        "cast_expression" | "type_cast_expression" | "type_conversion_expression" if !has_number_type() => {
            Shape::Sequence(vec![get("value operand")?])
        }
        "as_expression" | "non_null_expression" => Shape::Sequence(vec![*children(node).first()?]),
        "unary_expression" if text(parsed, node).starts_with(['&', '*']) => Shape::Sequence(children(node)),
        "parenthesized_expression"
        | "parenthesized_statements"
        | "await"
        | "await_expression"
        | "try_expression"
        | "reference_expression"
        | "pointer_expression"
        | "expression_statement"
        | "expression_list"
        | "block"
        | "body_statement"
        | "block_body"
        | "then"
        | "else"
        | "else_clause"
        | "argument"
        | "argument_list"
        | "variadic_argument"
        | "spread_element"
        | "list_splat"
        | "splat_argument"
        | "literal_element"
        | "composite_literal"
        | "array_creation_expression"
        | "implicit_array_creation_expression"
        | "array_element_initializer"
        | "sequence_expression"
        | "arrow_expression_clause" => Shape::Sequence(children(node)),
        _ => return None,
    })
}

fn follows_short_echo(parsed: &Parsed, node: Node) -> bool {
    parsed.source.get(..node.start_byte()).is_some_and(|before| before.trim_end().ends_with("<?="))
}

fn key<'a>(parsed: &'a Parsed, node: Node) -> &'a str {
    text(parsed, node).trim_matches(['"', '\'', ':'])
}

fn member<'a>(parsed: &'a Parsed, node: Node<'a>) -> Option<Shape<'a>> {
    let object = field(node, "object operand expression value argument path scope")?;
    Some(Shape::Member { object, name: text(parsed, field(node, "attribute property field name")?) })
}

fn branch(family: Family, node: Node) -> Shape {
    let mut arms = children(node);
    let is_unnamed = family == Family::Python && node.kind() == "conditional_expression";
    let condition = if is_unnamed { arms.get(1).copied() } else { field(node, "condition") };
    // PHP's `a ?: b` has the value of its condition.
    if family == Family::Php && arms.len() == 2 && node.kind() == "conditional_expression" {
        return Shape::Branch { condition: None, arms };
    }
    arms.retain(|arm| Some(*arm) != condition);
    Shape::Branch { condition, arms }
}

fn binary<'a>(parsed: &'a Parsed, node: Node<'a>) -> Option<Shape<'a>> {
    let operator_of = |node| field(node, "operator operators").map(|operator| text(parsed, operator));
    let family = parsed.language.family;
    let parts = children(node);
    let left = *parts.first()?;
    let right = *parts.last()?;
    let operator = operator_of(node)?;
    let is_stream = operator == "<<" && matches!(family, Family::Ruby | Family::C);
    if is_stream || operator == if family == Family::Php { "." } else { "+" } {
        // A long chain is deep on its left, so it is unrolled here rather than by recursion.
        let mut first = left;
        let mut rest = vec![right];
        while first.kind() == node.kind() && operator_of(first) == Some(operator) {
            rest.push(field(first, "right")?);
            first = field(first, "left")?;
        }
        rest.reverse();
        if is_stream {
            return Some(operator_call(parsed, Some(first), "<<", rest));
        }
        let is_sum = rest.len() == 1 && text(parsed, right).parse::<f64>().is_ok() && !first.kind().contains("string");
        rest.insert(0, first);
        return Some(if is_sum { Shape::Other(rest) } else { Shape::Concatenation(rest) });
    }
    Some(match operator {
        "%" if matches!(family, Family::Python | Family::Ruby) => {
            let is_group = matches!(right.kind(), "tuple" | "array" | "dictionary" | "hash");
            operator_call(parsed, Some(left), "%", if is_group { children(right) } else { vec![right] })
        }
        "||" | "or" | "??" => Shape::Branch { condition: None, arms: vec![left, right] },
        "&&" | "and" => Shape::Branch { condition: Some(left), arms: vec![right] },
        _ => Shape::Comparison { left, operator, right },
    })
}

fn operator_call<'a>(parsed: &'a Parsed, receiver: Option<Node<'a>>, name: &'a str, nodes: Vec<Node<'a>>) -> Shape<'a> {
    let argument = |node: Node<'a>| {
        if matches!(node.kind(), "pair" | "keyword_argument")
            && let (Some(name), Some(value)) = (field(node, "key name"), field(node, "value"))
        {
            return Argument { key: Some(key(parsed, name)), node: value, rest: "" };
        }
        Argument { key: None, node, rest: "" }
    };
    Shape::Call(Call { receiver, name, arguments: nodes.into_iter().map(argument).collect() })
}

fn call<'a>(parsed: &'a Parsed, node: Node<'a>) -> Option<Shape<'a>> {
    let parts = children(node);
    let list = field(node, "arguments").or_else(|| parts.iter().copied().find(|part| part.kind() == "arguments"));
    let mut arguments = match list {
        // A tagged template passes its values as parameters.
        Some(list) if list.kind() == "template_string" => return Some(Shape::Other(Vec::new())),
        Some(list) if list.kind() == "generator_expression" => vec![list],
        Some(list) => children(list),
        None => Vec::new(),
    };
    arguments.extend(field(node, "block initializer"));
    let mut callee = field(node, "function method name constructor type").or(parts.first().copied())?;
    if callee.kind() == "generic_function" {
        callee = field(callee, "function")?;
    }
    let (receiver, name) = match member(parsed, callee) {
        Some(Shape::Member { object, name }) => (Some(object), name),
        // What is called is itself code, such as a function that runs at once.
        _ if matches!(callee.kind(), "parenthesized_expression" | "func_literal" | "call_expression" | "call") => {
            (Some(callee), "")
        }
        _ => (field(node, "receiver object scope"), text(parsed, callee)),
    };
    let name = name.split('<').next()?.trim_start_matches('\\');
    Some(operator_call(parsed, receiver, name, arguments))
}

fn macro_call<'a>(parsed: &'a Parsed, node: Node<'a>) -> Option<Shape<'a>> {
    let tree = children(node).pop()?;
    let tokens: Vec<Node> = tree.children(&mut tree.walk()).collect();
    let mut arguments = Vec::new();
    for mut run in tokens.get(1..tokens.len().checked_sub(1)?)?.split(|token| token.kind() == ",") {
        let mut key = None;
        if let [name, equals, value @ ..] = run
            && equals.kind() == "="
        {
            key = Some(text(parsed, *name));
            run = value;
        }
        let first = run.iter().find(|token| token.is_named() && token.kind() != "mutable_specifier");
        if let (Some(first), Some(last)) = (first, run.last()) {
            arguments.push(Argument { key, node: *first, rest: parsed.source.get(first.end_byte()..last.end_byte())? });
        }
    }
    Some(Shape::Call(Call { receiver: None, name: text(parsed, field(node, "macro")?), arguments }))
}

/// The variables that a parameter or a pattern binds.
pub fn bound_names<'a>(parsed: &'a Parsed, pattern: Node<'a>) -> Vec<&'a str> {
    let mut names = Vec::new();
    let mut waiting = vec![pattern];
    while let Some(node) = waiting.pop() {
        match node.kind() {
            "identifier" | "variable_name" | "shorthand_property_identifier_pattern" | "implicit_parameter" => {
                names.push(text(parsed, node));
            }
            "pair_pattern" => waiting.extend(field(node, "value")),
            "modifiers" | "attribute_list" | "decorator" => {}
            _ => {
                let skipped = ["type", "value", "right", "default_value", "size"].map(|name| field(node, name));
                waiting.extend(children(node).into_iter().filter(|child| !skipped.contains(&Some(*child))));
            }
        }
    }
    names
}

pub fn parameters(function: Node) -> Vec<Node> {
    let mut declarators = std::iter::successors(Some(function), |node| field(*node, "declarator"));
    match declarators.find_map(|node| field(node, "parameters parameter")) {
        Some(only) if matches!(only.kind(), "identifier" | "implicit_parameter") => vec![only],
        Some(list) => children(list),
        None => Vec::new(),
    }
}
