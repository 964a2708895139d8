//! What the checks that need the graph could not judge. A finding of theirs is not fixed by breaking a file's syntax.

use std::collections::HashSet;

use super::diagnostic::digest_of_match;
use super::symbols::RULES;
use crate::graph::Symbols;
use crate::review::Node;

#[derive(Clone, Default)]
pub struct Undecided {
    paths: HashSet<String>,
    /// As [`Node::matched`] has them.
    names: HashSet<String>,
}

impl Undecided {
    /// Adds a changed file that does not parse, with what it defined in the base.
    pub fn add(&mut self, path: &str, before: Option<&Symbols>) {
        self.paths.insert(path.to_owned());
        let definitions = before.into_iter().flat_map(|symbols| &symbols.definitions);
        self.names.extend(definitions.map(|definition| digest_of_match(&definition.name)));
    }

    pub fn covers(&self, node: &Node) -> bool {
        node.rule.as_deref().is_some_and(|rule| RULES.contains(&rule))
            && (node.finding.path.as_ref().is_some_and(|path| self.paths.contains(path))
                || node.matched.as_ref().is_some_and(|matched| self.names.contains(matched)))
    }
}
