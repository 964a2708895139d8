//! The code graph: who defines what and who uses it. From it come cohorts, their reading order and blast radius.

mod built_ins;
mod cohorts;
mod components;
mod edit;
mod extract;
mod impact;
mod imports;
mod index;
mod language;
mod line_kinds;
mod links;
mod memory;
mod modules;
mod parse;
mod pattern;
mod resolve;
mod source_file;
mod symbols;
mod tsconfig;

#[cfg(test)]
pub(crate) mod fixture;
#[cfg(test)]
mod tests;

pub use cohorts::{cohorts, cohorts_by_path};
pub use edit::Edit;
pub use impact::{ChangedLines, ChangedSource, FileImpact, Impact};
pub use language::{Family, Language};
pub use links::Graph;
pub use memory::GraphMemory;
pub use modules::{Manifest, is_manifest};
pub use parse::{Parsed, PassedOver, parse, symbols_only};
pub use pattern::{Pattern, Rename};
pub use resolve::Link;
pub use source_file::{DefinitionId, SourceFile};
pub use symbols::{Arity, Definition, DefinitionKind, Symbols, Visibility};
