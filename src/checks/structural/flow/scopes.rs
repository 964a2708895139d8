//! The variables in sight, by the text that names them: `sql`, `$sql` or `self.sql`.

use rustc_hash::FxHashMap;

use super::value::Value;

/// A longer expression is not a variable.
const MAX_NAME_BYTES: usize = 100;

#[derive(Default)]
struct Scope<'a> {
    variables: FxHashMap<&'a str, Value>,
    /// The first literal that each variable was compared with.
    compared: FxHashMap<&'a str, &'a str>,
    /// A callback can change the variables of the function around it.
    is_callback: bool,
}

pub struct Scopes<'a> {
    stack: Vec<Scope<'a>>,
}

impl<'a> Scopes<'a> {
    pub fn new() -> Self {
        Self { stack: vec![Scope::default()] }
    }

    pub fn is_outermost(&self) -> bool {
        self.stack.len() == 1
    }

    pub fn enter(&mut self, is_callback: bool) {
        self.stack.push(Scope { is_callback, ..Scope::default() });
    }

    pub fn leave(&mut self) {
        self.stack.pop();
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        if name.len() > MAX_NAME_BYTES {
            return None;
        }
        self.stack.iter().rev().find_map(|scope| scope.variables.get(name))
    }

    pub fn declare(&mut self, name: &'a str, value: Value) {
        if let Some(scope) = self.stack.last_mut()
            && name.len() <= MAX_NAME_BYTES
        {
            scope.variables.insert(name, value);
        }
    }

    pub fn set(&mut self, name: &'a str, value: Value) {
        if name.len() > MAX_NAME_BYTES {
            return;
        }
        for scope in self.stack.iter_mut().rev() {
            if let Some(variable) = scope.variables.get_mut(name) {
                *variable = value;
                return;
            }
            if !scope.is_callback {
                break;
            }
        }
        self.declare(name, value);
    }

    /// Takes a value that the code checks to be safe from here on, whichever way the check goes.
    pub fn mark_checked(&mut self, name: &'a str) {
        if !self.get(name).is_some_and(Value::has_text) {
            self.declare(name, Value::safe());
        }
    }

    /// One comparison may single out a special case. Two with different literals spell out what is allowed.
    pub fn mark_compared(&mut self, name: &'a str, literal: &'a str) {
        if let Some(scope) = self.stack.last_mut()
            && name.len() <= MAX_NAME_BYTES
            && *scope.compared.entry(name).or_insert(literal) != literal
        {
            self.mark_checked(name);
        }
    }
}
