//! The code graph: who defines what and who uses it. From it come cohorts, their reading order and blast radius.

mod built_ins;
mod cohorts;
mod components;
mod declared;
mod earlier;
mod edit;
mod extract;
mod globals;
mod hashes;
mod impact;
mod imports;
mod index;
mod language;
mod line_kinds;
mod links;
mod mentions;
mod modules;
mod parse;
mod pattern;
mod reach;
mod resolve;
mod sketch;
mod source_file;
mod symbols;
mod tsconfig;

#[cfg(test)]
pub(crate) mod fixture;
#[cfg(test)]
mod reach_tests;
#[cfg(test)]
mod tests;

pub use cohorts::{cohorts, cohorts_by_path};
pub use earlier::earlier_symbols;
pub use edit::Edit;
pub use impact::{ChangedLines, ChangedSource, FileImpact, Impact};
pub use language::{Family, Language};
pub use links::Graph;
pub use modules::{Manifest, is_manifest};
pub use parse::{Parsed, PassedOver, parse, parse_code, symbols_only};
pub use pattern::{Pattern, Rename};
pub use resolve::Link;
pub use sketch::Sketch;
pub use source_file::{DefinitionId, SourceFile};
pub use symbols::{Arity, Definition, DefinitionKind, Symbols, Visibility};
