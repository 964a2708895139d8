//! What a push changes, in any file, that a ruling on a finding may have rested on: "that flag is off", "nobody calls it".

use std::cell::OnceCell;
use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::rereading::Push;
use crate::git::LineKind;
use crate::text::pattern;

static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\w+)\s*(?::[^=]*)?[-+.|:]?=(?:[^=>]|$)"));
static CALL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\w+)\("));

/// The name to which a line gives a value.
pub fn assigned_name(line: &str) -> Option<&str> {
    Some(ASSIGNMENT.captures(line)?.get(1)?.as_str())
}

#[derive(Default)]
struct Names {
    /// Those that other files can see. A local variable is not among them.
    assigned: HashSet<String>,
    called: HashSet<String>,
}

/// The push is only read if some finding has a ruling. Where it cannot be read, anything may have changed.
pub struct Premises<'a> {
    push: &'a Push<'a>,
    names: OnceCell<Option<Names>>,
}

impl<'a> Premises<'a> {
    pub fn new(push: &'a Push<'a>) -> Self {
        Self { push, names: OnceCell::new() }
    }

    pub fn assigns(&self, name: &str) -> bool {
        self.names().is_none_or(|names| names.assigned.contains(name))
    }

    pub fn adds_a_call_to(&self, function: &str) -> bool {
        self.names().is_none_or(|names| names.called.contains(function))
    }

    fn names(&self) -> Option<&Names> {
        self.names.get_or_init(|| read_names(self.push)).as_ref()
    }
}

fn read_names(push: &Push) -> Option<Names> {
    let mut names = Names::default();
    for entry in push.entries? {
        let diff = push.snapshot.diff(entry).ok()?;
        for line in diff.lines().filter(|line| line.kind() != LineKind::Context) {
            let text = diff.content(line);
            if let Some(name) = assigned_name(text) {
                let is_constant = name.len() > 1 && !name.contains(char::is_lowercase);
                if is_constant || !text.starts_with(char::is_whitespace) {
                    names.assigned.insert(name.to_owned());
                }
            }
            if line.kind() == LineKind::Added {
                names.called.extend(CALL.captures_iter(text).map(|call| call[1].to_owned()));
            }
        }
    }
    Some(names)
}
