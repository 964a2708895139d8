//! Turns the captures of a language's query into symbols. `queries/README.md` says what each capture means.

mod bodies;
mod captures;
mod definitions;
mod names;
mod ranges;
mod references;

use captures::{Captures, ImportCapture};
pub use names::segments;

use self::ranges::{Nesting, line_of};
use super::language::Family;
use super::symbols::Import;
use super::{Parsed, Symbols};

/// No real module has a longer path, and a look-up tries each of its beginnings or endings.
const MAX_PATH_BYTES: usize = 1024;
/// Each import repeats the prefixes of the groups around it.
const MAX_IMPORT_GROUPS: usize = 32;

pub fn symbols(parsed: &Parsed) -> Symbols {
    let captures = Captures::of(parsed);
    let (definitions, spans) = definitions::collect(parsed, &captures);
    let groups = Nesting::new(captures.import_groups.iter().map(|(group, _)| group.clone()).collect());
    let imports: Vec<(Import, u32)> =
        captures.imports.iter().filter_map(|found| import(parsed, &captures, &groups, found)).collect();
    let (names, references) = references::collect(parsed, &captures, &Nesting::new(spans), &imports);
    let namespace = captures.namespace.map(|node| parsed.text(node)).filter(|path| path.len() <= MAX_PATH_BYTES);
    let mut symbols = Symbols {
        definitions,
        bodies: bodies::collect(parsed, &captures),
        has_errors: parsed.tree.root_node().has_error(),
        names,
        references,
        imports: imports.into_iter().map(|(import, _)| import).collect(),
        namespace: namespace.map(|path| segments(path).collect::<Vec<_>>().join("/")),
        default_export: captures.default_export.map(|node| parsed.text(node).to_owned()),
    };
    if parsed.language.is_component() {
        super::components::add_markup(&mut symbols, parsed.source);
    }
    symbols.definitions.shrink_to_fit();
    symbols.references.shrink_to_fit();
    symbols.imports.shrink_to_fit();
    symbols
}

impl Parsed<'_> {
    fn text(&self, node: tree_sitter::Node) -> &str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }
}

/// An import, and its line.
fn import(parsed: &Parsed, captures: &Captures, groups: &Nesting, found: &ImportCapture) -> Option<(Import, u32)> {
    let position = found.source.start_byte();
    let text = |node| parsed.text(node).trim_matches(['"', '\'', '`']).to_owned();
    let mut parts = vec![found.source];
    parts.extend(groups.around(position).take(MAX_IMPORT_GROUPS).map(|group| captures.import_groups[group].1));
    let bytes: usize = parts.iter().map(|part| part.byte_range().len()).sum();
    if parts.len() > MAX_IMPORT_GROUPS || bytes > MAX_PATH_BYTES {
        return None;
    }
    let mut source = parts.into_iter().rev().map(text).collect::<Vec<_>>().join("::");
    let mut member = found.name.map(text).or(found.default.map(|_| "default".to_owned()));
    let family = parsed.language.family;
    if matches!(family, Family::Rust | Family::Java | Family::CSharp | Family::Php) {
        let mut path: Vec<&str> = segments(&source).collect();
        path.pop_if(|last| *last == "self");
        // Modules inside a file are not told apart from the file, so their parent is the file too.
        if captures.modules.contains(position) && path.first() == Some(&"super") {
            path[0] = "self";
        }
        member = (!found.is_glob).then(|| path.pop().map(str::to_owned)).flatten();
        source = path.join("/");
    }
    let is_version = |part: &&str| part.strip_prefix('v').is_some_and(|digits| digits.parse::<u32>().is_ok());
    let package_name = || source.rsplit('/').find(|part| family != Family::Go || !is_version(part)).map(str::to_owned);
    let local = if found.is_glob {
        None
    } else {
        // Rust's `use Trait as _` gives it no name, and `_` is also any type.
        let alias = found.alias.filter(|alias| family != Family::Rust || parsed.text(*alias) != "_");
        Some(alias.or(found.default).map(text).or(member.clone()).or_else(package_name)?)
    };
    Some((Import { source, member, local }, line_of(found.name.unwrap_or(found.source))))
}

impl Parsed<'_> {
    pub fn symbols(&self) -> Symbols {
        symbols(self)
    }
}
