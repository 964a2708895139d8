//! What a call does to strings: it may build one, pass one on, check one or make one safe.

use heck::ToSnakeCase;
use tree_sitter::Node;

use super::formats::{self, Place, Style};
use super::names::{self, has_word, is_in};
use super::syntax::{self, Argument, Call, Shape};
use super::value::{Origin, Value};
use super::walk::{Walk, any_item};
use crate::graph::Family;

/// How much of a receiver's code a sink's pattern sees.
const MAX_RECEIVER_BYTES: usize = 60;
const APPENDS: &str = "<< append append_line write_string push_str push push_back add arg args extend unshift write";
const ITERATES: &str = "map flat_map for_each each each_with_index collect select filter then";
/// Methods that give their receiver's text, and functions that give their argument's.
const KEEPS_RECEIVER: &str = "to_string to_owned to_s string str c_str as_str into clone strip trim lstrip rstrip \
    trim_end trim_start squish freeze dup lower upper to_lower to_upper to_lower_case to_upper_case downcase upcase \
    encode decode get_bytes as_bytes getvalue unwrap iter stream to_list to_array compact presence";
const KEEPS_ARGUMENT: &str = "str string string_builder string_buffer q_string from value_of text dedent trim \
    trim_space strtolower strtoupper to_lower to_upper stripslashes urldecode unquote decode_uri_component decode_uri \
    url_search_params basename abspath resolve json_decode loads parse some ok sorted list template";
const CHECKS_ARGUMENT: &str = "includes include contains contains_key has has_key key in_array array_key_exists \
    has_own_property test match fullmatch match_string is_match preg_match matcher is_numeric is_int is_integer \
    is_na_n ctype_digit ctype_alnum ctype_alpha try_parse";
const CHECKS_RECEIVER: &str = "isdigit isalnum isalpha isnumeric isdecimal isidentifier matches match in";
const READS_INTO: &str =
    "fgets scanf getline decode unmarshal body_parser bind bind_json should_bind should_bind_json should_bind_query";
/// What a call's text goes by when it is passed by name.
const TEXT_KEYS: &str = "args cmd command content body html source sql statement";

/// A call, with the values of its receiver and its arguments.
struct Evaluated<'a, 'c> {
    node: Node<'a>,
    call: &'c Call<'a>,
    /// In snake case.
    name: String,
    receiver: Option<Value>,
    positional: Vec<Value>,
    named: Vec<(&'a str, Value)>,
}

impl Evaluated<'_, '_> {
    fn argument(&self, position: usize) -> Value {
        self.positional.get(position).cloned().unwrap_or_default()
    }

    fn hole(&self, origin: Origin) -> Value {
        Value::hole(origin, self.node.byte_range())
    }
}

impl<'a> Walk<'a> {
    pub fn call(&mut self, node: Node<'a>, call: &Call<'a>) -> Value {
        let name = if matches!(call.name, "<<" | "%") { call.name.to_owned() } else { call.name.to_snake_case() };
        let receiver = call.receiver.map(|receiver| self.value(receiver));
        let mut evaluated = Evaluated { node, call, name, receiver, positional: Vec::new(), named: Vec::new() };
        let was_harmless = self.is_sql_harmless;
        self.is_sql_harmless |= self.never_runs_sql(&evaluated);
        for argument in &call.arguments {
            let value = self.argument(&evaluated, argument);
            let value = value.placed(argument.node.byte_range(), node.byte_range());
            match argument.key {
                Some(key) => {
                    self.check_stored(key, &value, node);
                    evaluated.named.push((key, value));
                }
                None => evaluated.positional.push(value),
            }
        }
        let built = self.format(&evaluated).or_else(|| self.append(&evaluated)).or_else(|| self.combine(&evaluated));
        if let Some(built) = &built {
            self.check_built(built, node);
        }
        self.check_call(&evaluated, built.as_ref());
        self.is_sql_harmless = was_harmless;
        self.note_effects(&evaluated);
        built.unwrap_or_else(|| self.result(&evaluated))
    }

    fn receiver_word(&self, call: &Call) -> &'a str {
        call.receiver.map_or("", |receiver| names::last_word(self.text(receiver)))
    }

    fn never_runs_sql(&self, evaluated: &Evaluated) -> bool {
        let name = evaluated.name.as_str();
        let is_parameterised = self.family == Family::CSharp
            && (has_word(name, "interpolated") || is_in(name, "from_sql sql_query execute_sql execute_sql_async"));
        is_parameterised
            || has_word(name, "error errorf exception log debug warn warning print println puts")
            || has_word(&self.receiver_word(evaluated.call).to_snake_case(), "log logger logging console")
    }

    fn argument(&mut self, evaluated: &Evaluated, argument: &Argument<'a>) -> Value {
        if let Some(list) = evaluated.receiver.as_ref()
            && is_in(&evaluated.name, ITERATES)
            && evaluated.positional.is_empty()
            && matches!(syntax::shape(self.parsed, argument.node), Shape::Function)
        {
            return self.function(argument.node, Some(any_item(list)));
        }
        let value = self.value(argument.node);
        if argument.rest.is_empty() {
            return value;
        }
        let origin = match argument.rest {
            rest if names::mentions_cleaning(rest) => Origin::Safe,
            rest if rest.starts_with('.') && value.has_text() => return value,
            rest if rest.starts_with('.') => names::of_member(names::last_word(rest), value.origin()),
            _ if names::mentions_cleaning(self.text(argument.node)) => Origin::Safe,
            _ => Origin::Computed,
        };
        Value::hole(origin, argument.node.byte_range())
    }

    pub fn usual_name(&self, name: &'a str) -> &'a str {
        self.aliases.get(name).copied().unwrap_or(name)
    }

    fn check_call(&mut self, evaluated: &Evaluated<'a, '_>, built: Option<&Value>) {
        let call = evaluated.call;
        let place = match call.receiver.map(|receiver| self.text(receiver)) {
            Some(code) => {
                let start = code.floor_char_boundary(code.len().saturating_sub(MAX_RECEIVER_BYTES));
                format!("{}.{}", self.usual_name(&code[start..]), call.name)
            }
            None => self.usual_name(call.name).to_owned(),
        };
        let by_name = evaluated.named.iter().find(|(key, _)| evaluated.positional.is_empty() && is_in(key, TEXT_KEYS));
        let arguments = match (built, &evaluated.receiver) {
            (Some(built), _) if built.is_list() || !is_in(&evaluated.name, "append write") => {
                std::slice::from_ref(built)
            }
            (_, Some(receiver)) if evaluated.name == "html_safe" => std::slice::from_ref(receiver),
            _ => by_name.map_or(evaluated.positional.as_slice(), |(_, value)| std::slice::from_ref(value)),
        };
        self.sinks.check_use(&place, arguments, evaluated.node.byte_range());
    }

    /// `sprintf` and its kin.
    fn format(&mut self, evaluated: &Evaluated<'a, '_>) -> Option<Value> {
        let name = evaluated.name.as_str();
        let is_c = self.family == Family::C;
        let own_template = evaluated.receiver.as_ref().filter(|receiver| receiver.has_text());
        let (template, first) = match name {
            "%" | "format" | "formatted" if own_template.is_some() => (own_template?.clone(), 0),
            "snprintf" | "sprintf_s" => (evaluated.argument(2), 3),
            "sprintf" | "asprintf" if is_c => (evaluated.argument(1), 2),
            "fprintf" => (evaluated.argument(1), 2),
            "write" | "writeln" if evaluated.node.kind() == "macro_invocation" => (evaluated.argument(1), 2),
            "format" | "sprintf" | "append_format" => (evaluated.argument(0), 1),
            _ if name.ends_with("printf") => (evaluated.argument(0), 1),
            _ => return None,
        };
        let has_braces = matches!(self.family, Family::Python | Family::Rust | Family::CSharp | Family::C)
            && is_in(name, "format append_format write writeln");
        let node = evaluated.node;
        let filled = formats::fill(&template, if has_braces { Style::Braces } else { Style::Percent }, |place| {
            let given = match place {
                Place::Position(position) => evaluated.positional.get(position.saturating_add(first)).cloned(),
                Place::Name(name) if self.family == Family::Rust && evaluated.named.is_empty() => {
                    Some(self.variable(name, node))
                }
                Place::Name(name) => {
                    evaluated.named.iter().find(|(key, _)| *key == name).map(|(_, value)| value.clone())
                }
            };
            given.unwrap_or_else(|| evaluated.hole(Origin::Computed))
        });
        if !template.has_text() {
            return None;
        }
        let target = evaluated.call.arguments.first().map(|argument| argument.node);
        Some(match name {
            "append_format" => self.extend(evaluated.call.receiver?, evaluated.receiver.as_ref()?, &[filled]),
            "fprintf" | "write" | "writeln" => self.extend(target?, &evaluated.argument(0), &[filled]),
            _ if first > 1 => {
                self.scopes.set(self.text(target?).trim_start_matches('&'), filled.clone());
                filled
            }
            _ => filled,
        })
    }

    /// Builders, streams, buffers and lists.
    fn append(&mut self, evaluated: &Evaluated<'a, '_>) -> Option<Value> {
        let name = evaluated.name.as_str();
        let added = evaluated.positional.as_slice();
        let Some(receiver) = &evaluated.receiver else {
            let target = evaluated.call.arguments.first()?.node;
            return match name {
                "strcat" | "strncat" | "strlcat" => Some(self.extend(target, added.first()?, added.get(1..2)?)),
                "strcpy" | "strncpy" | "strlcpy" => Some(self.extend(target, &Value::default(), added.get(1..2)?)),
                "append" => Some(Value::list(added.iter().skip(usize::from(!added.first()?.is_list())).cloned())),
                _ => None,
            };
        };
        if name == "arg" && self.family == Family::C {
            return (1..10).find_map(|mark| formats::substitute(receiver, &format!("%{mark}"), evaluated.argument(0)));
        }
        let is_text = !receiver.is_list();
        if !is_in(name, APPENDS) || (is_text && is_in(name, "push push_back add arg args extend unshift write")) {
            return None;
        }
        Some(self.extend(evaluated.call.receiver?, receiver, added))
    }

    /// Adds to the variable that a chain of calls starts from.
    fn extend(&mut self, mut target: Node<'a>, before: &Value, added: &[Value]) -> Value {
        let mut whole = if before.is_list() || before.has_text() { before.clone() } else { Value::default() };
        for value in added {
            if whole.is_list() {
                whole.push(value.clone());
            } else {
                whole.append(value.clone());
            }
        }
        while let Shape::Call(Call { receiver: Some(receiver), .. }) = syntax::shape(self.parsed, target) {
            target = receiver;
        }
        let name = self.text(target).trim_start_matches('&');
        let is_variable = self.scopes.get(name).is_some() || !name.starts_with(char::is_uppercase);
        if is_variable && !name.contains(['"', '\'']) && !self.is_output(name) {
            self.scopes.set(name, whole.clone());
        }
        whole
    }

    fn is_output(&self, name: &str) -> bool {
        is_in(names::last_word(name), "w stdout stderr Stdout Stderr cout cerr") || name.starts_with(['$', '('])
    }

    /// Joins, and other calls that make one text or list of several.
    fn combine(&self, evaluated: &Evaluated) -> Option<Value> {
        let receiver = evaluated.receiver.as_ref();
        let word = self.receiver_word(evaluated.call);
        let all = || Value::list(evaluated.positional.iter().cloned());
        let first = evaluated.argument(0);
        Some(match evaluated.name.as_str() {
            "join" if word == "shlex" => Value::safe(),
            "join" if is_in(word, "path filepath File") => all().joined(&Value::text("/")),
            "join" if word == "strings" => first.joined(&evaluated.argument(1)),
            "join" if is_in(word, "String string") => evaluated.argument(1).joined(&first),
            "join" if self.family == Family::Python => first.joined(receiver?),
            "join" | "implode" if receiver.is_none() => evaluated.argument(1).joined(&first),
            "join" => receiver?.joined(&first),
            "concat" => Value::list(receiver.cloned().into_iter().chain([all()])).joined(&Value::default()),
            "vec" | "array_list" | "as_list" | "list" if !first.is_list() && self.family != Family::Python => all(),
            "sprint" => all().joined(&Value::default()),
            "substitute" | "safe_substitute" => {
                let mut filled = receiver?.clone();
                for (key, value) in &evaluated.named {
                    for mark in [format!("${key}"), format!("${{{key}}}")] {
                        filled = formats::substitute(&filled, &mark, value.clone()).unwrap_or(filled);
                    }
                }
                filled
            }
            "of" if word == "List" => all(),
            "new" if word == "Command" || word == "Vec" => all(),
            "replace" | "sub" | "gsub" if evaluated.argument(1).origin() > Origin::Safe => {
                let mark = first.texts().next().filter(|mark| !mark.is_empty())?;
                formats::substitute(receiver?, mark, evaluated.argument(1))?
            }
            _ => return None,
        })
    }

    /// A call may check a variable, or read input into it.
    fn note_effects(&mut self, evaluated: &Evaluated<'a, '_>) {
        let name = evaluated.name.as_str();
        let is_check = is_in(name, CHECKS_ARGUMENT) || has_word(name, "valid validate allowed verify assert ensure");
        for argument in &evaluated.call.arguments {
            let variable = self.text(argument.node).trim_start_matches('&');
            if is_check {
                self.scopes.mark_checked(variable);
            } else if is_in(name, READS_INTO) && matches!(self.family, Family::C | Family::Go) {
                self.scopes.set(variable, Value::hole(Origin::Parameter, argument.node.byte_range()));
            }
        }
        let takes_a_value = evaluated.positional.iter().any(|argument| argument.origin() > Origin::Unknown);
        if let Some(receiver) = evaluated.call.receiver
            && is_in(name, CHECKS_RECEIVER)
            && !takes_a_value
        {
            self.scopes.mark_checked(self.text(receiver));
        }
    }

    /// The value of a call that builds nothing.
    fn result(&self, evaluated: &Evaluated) -> Value {
        let name = evaluated.name.as_str();
        let arguments = &evaluated.call.arguments;
        let word = self.receiver_word(evaluated.call);
        let first_code = arguments.first().map_or("", |argument| self.text(argument.node));
        let of_arguments = evaluated.positional.iter().map(Value::origin).max().unwrap_or(Origin::Safe);
        if self.scopes.get(self.text(evaluated.node)).is_some() {
            return self.variable(self.text(evaluated.node), evaluated.node);
        }
        if let Some(origin) = names::of_source(self.family, word, name) {
            return evaluated.hole(origin);
        }
        if let Some(receiver) = &evaluated.receiver {
            if is_in(name, KEEPS_RECEIVER) && of_arguments == Origin::Safe && receiver.origin() > Origin::Safe {
                return receiver.clone();
            }
            if is_in(name, KEEPS_RECEIVER) && arguments.is_empty() {
                return receiver.clone();
            }
        }
        let is_replacement = has_word(name, "replace sub gsub tr delete");
        let removes_code =
            || ["'", "<", "[^", "\\W", "\\D"].iter().any(|sign| inside_quotes(first_code).contains(sign));
        let is_number = names::is_number_type(word) || (name == "parse" && self.family == Family::Rust);
        if names::gives_safe(name) || is_number || has_word(&word.to_snake_case(), "escape encode sanitizer purify") {
            return Value::safe();
        }
        if is_replacement && first_code.len() < 100 && removes_code() {
            return Value::safe();
        }
        if is_in(name, "map flat_map collect select then array_map") && !arguments.is_empty() {
            return self.mapped(evaluated, first_code);
        }
        let of_receiver = evaluated.receiver.as_ref().map(Value::origin);
        match of_receiver {
            _ if name == "getenv" && names::names_request_variable(first_code) => evaluated.hole(Origin::Request),
            _ if name == "getenv" => Value::safe(),
            Some(Origin::Request) => evaluated.hole(Origin::Request),
            Some(origin) if arguments.is_empty() && (origin > Origin::Unknown || self.family == Family::Ruby) => {
                evaluated.hole(names::of_member(evaluated.call.name, origin))
            }
            Some(origin) if is_in(name, "get fetch get_or_default get_string") && origin != Origin::Unknown => {
                evaluated.hole(origin.min(Origin::Field))
            }
            Some(origin @ (Origin::Field | Origin::Parameter))
                if is_replacement || is_in(name, "split slice substring substr filter unwrap_or input") =>
            {
                evaluated.hole(origin)
            }
            None if is_in(name, "str_replace str_ireplace") => evaluated.argument(2),
            _ if is_in(name, KEEPS_ARGUMENT) => evaluated.argument(0),
            _ => evaluated.hole(Origin::Computed),
        }
    }

    /// A list of what a callback gives for each item.
    fn mapped(&self, evaluated: &Evaluated, callback: &str) -> Value {
        let is_inline = evaluated.call.arguments.first().is_some_and(|argument| {
            matches!(syntax::shape(self.parsed, argument.node), Shape::Function) && evaluated.receiver.is_some()
        });
        match evaluated.name.as_str() {
            "then" if is_inline => evaluated.argument(0),
            "select" if self.family != Family::CSharp => evaluated.hole(Origin::Computed),
            _ if is_inline => Value::list([evaluated.argument(0)]),
            _ if names::gives_safe(&names::last_word(callback).to_snake_case()) => Value::safe(),
            _ => evaluated.hole(Origin::Computed),
        }
    }
}

fn inside_quotes(literal: &str) -> &str {
    literal.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')).unwrap_or(literal)
}
