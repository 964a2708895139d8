//! Reads a file's code in order, and works out the value of each expression.

use heck::ToSnakeCase;
use rustc_hash::FxHashMap;
use tree_sitter::Node;

use super::literals::{self, Part};
use super::nodes::field;
use super::scopes::Scopes;
use super::sinks::Sinks;
use super::syntax::{Assignment, Shape};
use super::value::{Origin, Value};
use super::{Flaw, aliases, names};
use super::{nodes, syntax};
use crate::graph::{Family, Parsed};

/// Deeper code is not read, so that the stack cannot run out.
const MAX_DEPTH: usize = 120;

pub struct Walk<'a> {
    pub parsed: &'a Parsed<'a>,
    pub family: Family,
    pub scopes: Scopes<'a>,
    pub sinks: Sinks<'a>,
    pub aliases: FxHashMap<&'a str, &'static str>,
    /// Set inside a call that only shows its text, or that turns its holes into parameters.
    pub is_sql_harmless: bool,
    /// The outermost functions, which are read last so that they see every constant of the file.
    waiting: Vec<Node<'a>>,
    /// What constants have replaced in the branches being read. After a branch, a variable may still hold it.
    replaced: Vec<(&'a str, Value)>,
    returned: Value,
    depth: usize,
}

impl<'a> Walk<'a> {
    pub fn run(parsed: &'a Parsed<'a>, sinks: Sinks<'a>) -> Vec<Flaw> {
        let mut walk = Self {
            parsed,
            family: parsed.language.family,
            scopes: Scopes::new(),
            sinks,
            aliases: aliases::of(parsed),
            is_sql_harmless: false,
            waiting: Vec::new(),
            replaced: Vec::new(),
            returned: Value::default(),
            depth: 0,
        };
        walk.value(parsed.tree.root_node());
        for function in std::mem::take(&mut walk.waiting) {
            walk.function(function, None);
        }
        walk.sinks.flaws
    }

    pub fn text(&self, node: Node) -> &'a str {
        nodes::text(self.parsed, node)
    }

    pub fn value(&mut self, node: Node<'a>) -> Value {
        if self.depth >= MAX_DEPTH {
            return Value::safe();
        }
        self.depth += 1;
        let value = self.value_of_shape(node);
        self.depth -= 1;
        value
    }

    fn values(&mut self, nodes: Vec<Node<'a>>) -> Vec<Value> {
        nodes.into_iter().map(|node| self.value(node)).collect()
    }

    fn value_of_shape(&mut self, node: Node<'a>) -> Value {
        match syntax::shape(self.parsed, node) {
            Shape::Literal(literal) => return self.build(node, literals::parts(self.parsed, literal)),
            Shape::Concatenation(parts) => return self.build(node, parts.into_iter().map(Part::Code).collect()),
            Shape::Name => return self.variable(self.text(node), node),
            Shape::Member { object, name } => return self.member(node, object, name),
            Shape::Index { object, index } => return self.index(node, object, index),
            Shape::List(items) => return Value::list(self.values(items)),
            Shape::Record(entries) => {
                let origin = Value::list(self.values(entries)).origin();
                return Value::hole(origin.min(Origin::Computed), node.byte_range());
            }
            Shape::Pair { key, value } => {
                let value = self.value(value);
                self.check_stored(key, &value, node);
                return value;
            }
            Shape::Call(call) => return self.call(node, &call),
            Shape::Comprehension { item, clauses } => {
                self.values(clauses);
                return Value::list([self.value(item)]);
            }
            Shape::Branch { condition, arms } => return self.branch(condition, arms),
            Shape::Sequence(parts) => return self.values(parts).pop().unwrap_or_default(),
            Shape::Backticks => {
                let command = self.build(node, literals::parts(self.parsed, node));
                self.sinks.check_use("`", &[command], node.byte_range());
            }
            Shape::Comparison { left, operator, right } => self.compare(left, operator, right),
            Shape::Assignment { target, value, kind } => return self.assign(node, target, value, kind),
            Shape::Numbers(declarators) => {
                for declarator in declarators {
                    self.values(nodes::children(declarator));
                    self.bind(field(declarator, "name declarator pattern").unwrap_or(declarator), &Value::safe());
                }
            }
            Shape::Loop { target, items, body } => {
                let item = any_item(&self.value(items));
                self.bind(target, &item);
                self.values(body.into_iter().collect());
            }
            Shape::Switch { subject, arms } => {
                // Rust's `match` mostly unwraps a value, where a `switch` spells out what is allowed.
                if self.family != Family::Rust {
                    self.scopes.mark_checked(self.text(subject).trim_matches(['(', ')']));
                }
                return self.branch(Some(subject), arms);
            }
            Shape::Function if self.scopes.is_outermost() => self.waiting.push(node),
            Shape::Function => _ = self.function(node, None),
            Shape::Return(result) => {
                let value = self.value(result);
                self.sinks.check_use("return", std::slice::from_ref(&value), node.byte_range());
                self.returned = std::mem::take(&mut self.returned).or_worse(value);
            }
            Shape::Other(parts) => _ = self.values(parts),
        }
        Value::safe()
    }

    fn build(&mut self, node: Node, parts: Vec<Part<'a>>) -> Value {
        let mut built = Value::default();
        for part in parts {
            built.append(match part {
                Part::Text(text) => Value::text(&text),
                Part::Code(code) => self.value(code).placed(code.byte_range(), node.byte_range()),
            });
        }
        self.check_built(&built, node);
        built
    }

    pub fn check_built(&mut self, value: &Value, node: Node) {
        if !self.is_sql_harmless {
            self.sinks.check_built(value, node.byte_range());
        }
    }

    pub fn check_stored(&mut self, target: &str, value: &Value, node: Node) {
        let place = format!("{}=", names::last_word(target));
        self.sinks.check_use(&place, std::slice::from_ref(value), node.byte_range());
    }

    pub fn variable(&self, name: &str, node: Node) -> Value {
        match self.scopes.get(name) {
            Some(value) => value.clone().placed(node.byte_range(), node.byte_range()),
            None => Value::hole(names::of_unset(self.family, name), node.byte_range()),
        }
    }

    fn member(&mut self, node: Node, object: Node<'a>, name: &str) -> Value {
        if self.scopes.get(self.text(node)).is_some() {
            return self.variable(self.text(node), node);
        }
        let of_object = self.value(object).origin();
        let receiver = self.usual_name(names::last_word(self.text(object)));
        let source = names::of_source(self.family, receiver, &name.to_snake_case());
        Value::hole(source.unwrap_or_else(|| names::of_member(name, of_object)), node.byte_range())
    }

    fn index(&mut self, node: Node, object: Node<'a>, index: Option<Node<'a>>) -> Value {
        if self.scopes.get(self.text(node)).is_some() {
            return self.variable(self.text(node), node);
        }
        let of_object = self.value(object).origin();
        let of_index = index.map_or(Origin::Safe, |index| self.value(index).origin());
        let origin = match of_object {
            _ if index.is_some_and(|index| names::names_request_variable(self.text(index))) => Origin::Request,
            _ if self.text(object) == "Request" => Origin::Request,
            // Looking a value up in a table is the usual way to allow only some.
            Origin::Unknown if of_index > Origin::Unknown => Origin::Safe,
            Origin::Parameter => Origin::Field,
            other => other,
        };
        Value::hole(origin, node.byte_range())
    }

    fn compare(&mut self, left: Node<'a>, operator: &str, right: Node<'a>) {
        self.value(left);
        let other = self.value(right);
        match operator {
            "in" | "not in" | "not" | "=~" | "!~" => self.scopes.mark_checked(self.text(left)),
            ">>" if self.family == Family::C && names::last_word(self.text(left)) == "cin" => {
                self.scopes.set(self.text(right), Value::hole(Origin::Parameter, right.byte_range()));
            }
            "==" | "!=" | "===" | "!==" if other.has_text() => {
                self.scopes.mark_compared(self.text(left), self.text(right));
            }
            _ => {}
        }
    }

    fn branch(&mut self, condition: Option<Node<'a>>, arms: Vec<Node<'a>>) -> Value {
        self.values(condition.into_iter().collect());
        let outside = self.replaced.len();
        let value = self.values(arms).into_iter().reduce(Value::or_worse).unwrap_or_default();
        for (name, before) in self.replaced.split_off(outside) {
            let after = self.scopes.get(name).cloned().unwrap_or_default();
            self.scopes.set(name, after.or_worse(before));
        }
        value
    }

    fn bind(&mut self, pattern: Node<'a>, value: &Value) {
        for name in syntax::bound_names(self.parsed, pattern) {
            self.scopes.declare(name, value.clone());
        }
    }

    fn assign(&mut self, node: Node<'a>, target: Node<'a>, source: Node<'a>, kind: Assignment) -> Value {
        let mut value = self.value(source);
        let name = self.text(target);

        if kind == Assignment::Append {
            let mut whole = self.scopes.get(name).cloned().unwrap_or_default();
            whole.append(value.placed(source.byte_range(), node.byte_range()));
            self.check_built(&whole, node);
            value = whole;
        }
        self.check_stored(name, &value, node);
        match syntax::shape(self.parsed, target) {
            // PHP's `$list[] = $item`.
            Shape::Index { object, index: None } => {
                let mut list = self.scopes.get(self.text(object)).cloned().unwrap_or_else(|| Value::list([]));
                list.push(value.clone());
                self.scopes.set(self.text(object), list);
            }
            Shape::Name | Shape::Member { .. } | Shape::Index { .. } | Shape::Sequence(_) => {
                self.store(name, value.clone(), kind);
            }
            _ if target.kind().ends_with("declarator") => self.bind(target, &value),
            _ => self.bind(target, &any_item(&value)),
        }
        // Ruby's last statement is its result, but what an assignment stores is seldom meant as one.
        if self.family == Family::Ruby { Value::safe() } else { value }
    }

    fn store(&mut self, name: &'a str, value: Value, kind: Assignment) {
        if kind == Assignment::Declare {
            return self.scopes.declare(name, value);
        }
        if value.holes().next().is_none()
            && let Some(before) = self.scopes.get(name).filter(|before| before.has_text())
        {
            self.replaced.push((name, before.clone()));
        }
        self.scopes.set(name, value);
    }

    /// Gives what the function returns. `item` is what a callback gets first, if it is called for each of a list.
    pub fn function(&mut self, function: Node<'a>, item: Option<Value>) -> Value {
        self.scopes.enter(item.is_some());
        let above = if self.family == Family::Python { self.parsed.source.get(..function.start_byte()) } else { None };
        let route = above.and_then(|above| above.trim_end().rsplit('\n').next()).unwrap_or_default();
        for (position, parameter) in syntax::parameters(function).into_iter().enumerate() {
            let is_number = field(parameter, "type").is_some_and(|written| names::is_number_type(self.text(written)));
            for name in syntax::bound_names(self.parsed, parameter) {
                let value = match &item {
                    _ if is_number => Value::safe(),
                    Some(item) if position == 0 => item.clone(),
                    Some(item) => Value::hole(item.origin().min(Origin::Computed), parameter.byte_range()),
                    None => Value::hole(names::of_parameter(name, self.text(parameter), route), parameter.byte_range()),
                };
                self.scopes.declare(name, value);
            }
        }
        let outer_result = std::mem::take(&mut self.returned);
        let outer_replaced = std::mem::take(&mut self.replaced);
        let was_harmless = std::mem::take(&mut self.is_sql_harmless);
        let last = field(function, "body").map(|body| self.value(body)).unwrap_or_default();
        if self.family == Family::Ruby {
            self.sinks.check_use("return", std::slice::from_ref(&last), function.byte_range());
        }
        self.is_sql_harmless = was_harmless;
        self.replaced = outer_replaced;
        self.scopes.leave();
        std::mem::replace(&mut self.returned, outer_result).or_worse(last)
    }
}

/// The item of a list that is most worth following.
pub fn any_item(list: &Value) -> Value {
    list.items().into_iter().reduce(Value::or_worse).unwrap_or_else(Value::safe)
}
