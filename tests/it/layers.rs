//! Checks the shape of `src/`: modules use only lower layers, and no files import each other in a circle.
//!
//! A file imports another if it names one of its items, in a `use` line or by a path in its code. The name is followed
//! through re-exports to the file that defines it. Three things do not count:
//!
//! - A `mod` line, or a `pub use` of a name that the file does not use itself.
//! - What a child imports from its `mod.rs`, if the child adds an `impl` block to a type defined there. The two files
//!   are then parts of one type.
//! - Unit tests at the end of a file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

/// From the top down. A module may use only those in later rows.
const LAYERS: &[&[&str]] = &[
    &["cli"],
    &["tui", "mcp"],
    &["render"],
    &["app"],
    &["workflows"],
    &["pipeline", "publish"],
    &["tools"],
    &["space"],
    &["analysis", "panel", "site"],
    &["llm", "forge", "store", "checks", "browser"],
    &["graph", "sandbox", "startup"],
    &["git", "config", "logging"],
    &["redact"],
    &["paths"],
    &["review"],
    &["environment"],
    &["home", "http", "resources", "runtime"],
    &["error", "locking", "text"],
];

static COMMENT_OR_LITERAL: LazyLock<Regex> =
    LazyLock::new(|| regex(r###"(?s)//[^\n]*|\bb?r(##".*?"##|#".*?"#|"[^"]*")|"(\\.|[^"\\])*"|'\\?"'"###));
static UNIT_TESTS: LazyLock<Regex> = LazyLock::new(|| regex(r"(?s)#\[cfg\(test\)\]\s*mod tests \{.*"));
static USE: LazyLock<Regex> = LazyLock::new(|| regex(r"(pub\S* )?\buse ([^;]+);"));
static USE_TOKEN: LazyLock<Regex> = LazyLock::new(|| regex(r"\w+|[{},*]"));
static PATH: LazyLock<Regex> = LazyLock::new(|| regex(r"\w+(::\w+)*"));
static TYPE: LazyLock<Regex> = LazyLock::new(|| regex(r"\b(?:struct|enum) (\w+)"));
static IMPL: LazyLock<Regex> = LazyLock::new(|| regex(r"(?m)^impl(?:<.*?>)? (?:\S+ for )?(\w+)"));

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).unwrap()
}

/// A module's path without `crate::`, such as `tui::app`.
type Module = String;
type Imports = BTreeMap<Module, BTreeSet<Module>>;

fn parent(module: &str) -> &str {
    module.rsplit_once("::").map_or("", |(parent, _)| parent)
}

fn child(module: &str, name: &str) -> Module {
    if module.is_empty() { name.to_owned() } else { format!("{module}::{name}") }
}

struct Use {
    name: String,
    path: String,
    is_reexport: bool,
}

/// Turns `a::{b, c as d}` into one `Use` for each name.
fn expand_use(tree: &str, is_reexport: bool) -> Vec<Use> {
    let mut uses = Vec::new();
    let mut prefixes: Vec<Vec<&str>> = vec![Vec::new()];
    let mut words: Vec<&str> = Vec::new();
    for token in USE_TOKEN.find_iter(tree).map(|found| found.as_str()).chain([","]) {
        if !matches!(token, "{" | "}" | ",") {
            words.push(token);
            continue;
        }
        let mut path = prefixes.last().unwrap().clone();
        path.extend(words.iter().take_while(|word| **word != "as"));
        if token == "{" {
            prefixes.push(path);
        } else if let Some(last) = words.last() {
            let name = if *last == "self" { path[path.len() - 2] } else { *last };
            uses.push(Use { name: name.to_owned(), path: path.join("::"), is_reexport });
        }
        if token == "}" {
            prefixes.pop();
        }
        words.clear();
    }
    uses
}

struct File {
    uses: Vec<Use>,
    /// Every name and path in the code outside its `use` lines.
    paths: BTreeSet<String>,
    defined_types: BTreeSet<String>,
    implemented_types: BTreeSet<String>,
}

impl File {
    fn parse(source: &str) -> Self {
        let code = COMMENT_OR_LITERAL.replace_all(source, " ");
        let code = UNIT_TESTS.replace(&code, "");
        let names = |pattern: &Regex| pattern.captures_iter(&code).map(|found| found[1].to_owned()).collect();
        Self {
            uses: USE.captures_iter(&code).flat_map(|found| expand_use(&found[2], found.get(1).is_some())).collect(),
            paths: PATH.find_iter(&USE.replace_all(&code, "")).map(|found| found.as_str().to_owned()).collect(),
            defined_types: names(&TYPE),
            implemented_types: names(&IMPL),
        }
    }

    /// The paths that the file itself depends on.
    fn used_paths(&self) -> Vec<&str> {
        let mut used: Vec<&str> = self.paths.iter().map(String::as_str).filter(|path| path.contains("::")).collect();
        for import in &self.uses {
            let is_named = self.paths.iter().any(|path| path.split("::").next() == Some(import.name.as_str()));
            if is_named || !import.is_reexport {
                used.push(&import.path);
            }
        }
        used
    }
}

#[derive(Default)]
struct Crate {
    files: BTreeMap<Module, File>,
}

impl Crate {
    fn read_folder(&mut self, folder: &Path, module: &str) {
        for entry in std::fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            let name = path.file_stem().unwrap().to_str().unwrap();
            if path.is_dir() {
                self.read_folder(&path, &child(module, name));
            } else if path.extension().is_some_and(|extension| extension == "rs") && name != "main" {
                let own = if matches!(name, "mod" | "lib") { module.to_owned() } else { child(module, name) };
                self.files.insert(own, File::parse(&std::fs::read_to_string(&path).unwrap()));
            }
        }
    }

    /// The file that defines what `path` names, or `None` if it is in another crate.
    fn resolve(&self, from: &str, path: &str) -> Option<Module> {
        let mut module = from.to_owned();
        for (index, name) in path.split("::").enumerate() {
            match name {
                "crate" => module.clear(),
                "super" => module = parent(&module).to_owned(),
                "self" => {}
                _ if self.files.contains_key(&child(&module, name)) => module = child(&module, name),
                _ if index == 0 => return None,
                _ => {
                    return match self.files.get(&module)?.uses.iter().find(|import| import.name == name) {
                        Some(import) if import.path.contains("::") => self.resolve(&module, &import.path),
                        _ => Some(module),
                    };
                }
            }
        }
        Some(module)
    }

    fn imports(&self) -> Imports {
        let mut imports = Imports::new();
        for (module, file) in &self.files {
            let mut used: BTreeSet<Module> =
                file.used_paths().into_iter().filter_map(|path| self.resolve(module, path)).collect();
            used.remove(module);
            if let Some(parent_file) = self.files.get(parent(module))
                && !parent_file.defined_types.is_disjoint(&file.implemented_types)
            {
                used.remove(parent(module));
            }
            imports.insert(module.clone(), used);
        }
        imports
    }
}

fn imports_of_src() -> Imports {
    let mut library = Crate::default();
    library.read_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), "");
    library.imports()
}

fn imports_of(sources: &[(&str, &str)]) -> Imports {
    let files = sources.iter().map(|(module, source)| (module.to_string(), File::parse(source))).collect();
    Crate { files }.imports()
}

fn layer_violations(imports: &Imports) -> Vec<String> {
    let top_level = |module: &str| module.split("::").next().unwrap().to_owned();
    let layer = |module: &str| {
        let row = LAYERS.iter().position(|row| row.contains(&top_level(module).as_str()));
        row.unwrap_or_else(|| panic!("add `{}` to LAYERS", top_level(module)))
    };
    let mut violations = Vec::new();
    for (module, used) in imports.iter().filter(|(module, _)| !module.is_empty()) {
        for other in used.iter().filter(|other| !other.is_empty()) {
            if top_level(module) != top_level(other) && layer(other) <= layer(module) {
                violations.push(format!("{module} uses {other}"));
            }
        }
    }
    violations
}

/// One circle for each import that leads back to a file on the way to it.
fn circles(imports: &Imports) -> Vec<String> {
    fn visit<'a>(
        module: &'a str,
        imports: &'a Imports,
        stack: &mut Vec<&'a str>,
        seen: &mut BTreeSet<&'a str>,
        found: &mut Vec<String>,
    ) {
        if let Some(start) = stack.iter().position(|earlier| *earlier == module) {
            found.push(format!("{} -> {module}", stack[start..].join(" -> ")));
        } else if seen.insert(module) {
            stack.push(module);
            for other in imports.get(module).into_iter().flatten() {
                visit(other, imports, stack, seen, found);
            }
            stack.pop();
        }
    }
    let mut found = Vec::new();
    let mut seen = BTreeSet::new();
    for module in imports.keys() {
        visit(module, imports, &mut Vec::new(), &mut seen, &mut found);
    }
    found
}

#[test]
fn modules_use_only_lower_layers() {
    let imports = imports_of_src();
    assert!(imports["tui::header"].contains("tui::colors"), "the imports were not read");
    let violations = layer_violations(&imports);
    assert!(violations.is_empty(), "these do not use a lower layer:\n{}", violations.join("\n"));
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let found = circles(&imports_of_src());
    assert!(found.is_empty(), "move what these files share into a file of its own:\n{}", found.join("\n"));
}

#[test]
fn a_path_to_a_higher_layer_is_found_in_code_but_not_in_comments_or_strings() {
    let imports = imports_of(&[
        ("git", "fn f() { crate::tui::run() }"),
        ("review", "// crate::tui::run\nconst A: &str = \"crate::tui::run\";"),
        ("tui", "use crate::{git, review};"),
    ]);
    assert_eq!(layer_violations(&imports), ["git uses tui"]);
}

#[test]
fn a_circle_is_found_through_reexports() {
    let imports = imports_of(&[
        ("m", "mod a; mod b; pub use a::A; pub use b::{B as Other};"),
        ("m::a", "use super::Other; pub struct A(Other);"),
        ("m::b", "use crate::m::{self, A}; pub struct B(A);"),
    ]);
    assert_eq!(circles(&imports), ["m::a -> m::b -> m::a"]);
}

#[test]
fn only_a_child_that_extends_its_parents_type_may_import_it_back() {
    let parent_file = ("m", "mod a; pub struct M(a::A);");
    let extends = imports_of(&[parent_file, ("m::a", "use super::M; pub struct A;\nimpl M {}")]);
    let only_uses = imports_of(&[parent_file, ("m::a", "use super::M; pub struct A(M);")]);
    assert!(circles(&extends).is_empty());
    assert_eq!(circles(&only_uses), ["m -> m::a -> m"]);
}
