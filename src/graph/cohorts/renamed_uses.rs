//! Checks that the names which a file changes are uses of the renamed definition, and not of a namesake.

use rustc_hash::FxHashSet;

use crate::graph::symbols::Qualifier;
use crate::graph::{DefinitionId, Impact, Rename};

/// Where the definitions that get one new name are used.
pub struct RenamedUses<'a> {
    impact: &'a Impact<'a>,
    name: &'a str,
    /// As (file, line).
    uses: FxHashSet<(u32, u32)>,
    is_member: bool,
    /// Something else at the top of a module has the new name.
    has_namesake: bool,
}

impl<'a> RenamedUses<'a> {
    /// `None` if what is renamed is no definition, but a field or a module.
    pub fn of(impact: &'a Impact<'a>, rename: &'a Rename) -> Option<Self> {
        let graph = impact.graph;
        let is_renamed = |id: &DefinitionId| {
            impact
                .of_file(id.file)
                .is_some_and(|file| file.added.contains(id) && file.removed.iter().any(|old| old.name == rename.old))
        };
        let (renamed, others): (Vec<_>, Vec<_>) = graph.named(&rename.new).map(|(id, _)| id).partition(is_renamed);
        (!renamed.is_empty()).then(|| Self {
            impact,
            name: &rename.new,
            uses: renamed.iter().flat_map(|id| graph.uses_of(*id)).map(|link| (link.file, link.line)).collect(),
            is_member: renamed.iter().any(|id| graph.definition(*id).owner.is_some()),
            has_namesake: others.iter().any(|id| graph.definition(*id).owner.is_none()),
        })
    }

    /// Whether every use of the new name in `file` is one of these. `is_key` says that the file also has it as a key.
    pub fn cover(&self, file: u32, is_key: bool) -> bool {
        let symbols = &self.impact.graph.file(file).symbols;
        let may_be_captured = self.has_namesake && symbols.imports.iter().any(|import| import.local.is_none());
        if may_be_captured || (is_key && !self.is_member) {
            return false;
        }
        let mut references = symbols.references.iter().filter(|reference| &symbols.names[reference.name] == self.name);
        references.all(|reference| {
            // The type of a value is not known, so its members are taken on trust.
            let is_on_a_value = self.is_member && matches!(reference.qualifier, Qualifier::Value | Qualifier::Own);
            is_on_a_value || self.uses.contains(&(file, reference.line))
        })
    }
}
