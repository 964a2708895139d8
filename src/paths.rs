//! What a file is, by well-known names alone. Nothing that a change says about itself counts.

use std::collections::HashMap;

use crate::review::FileRole;

const LOCK_FILES: [&str; 24] = [
    "bun.lock",
    "bun.lockb",
    "cargo.lock",
    "composer.lock",
    "deno.lock",
    "flake.lock",
    "gemfile.lock",
    "go.sum",
    "go.work.sum",
    "gradle.lockfile",
    "mix.lock",
    "npm-shrinkwrap.json",
    "package-lock.json",
    "package.resolved",
    "packages.lock.json",
    "pdm.lock",
    "pipfile.lock",
    "pixi.lock",
    "pnpm-lock.yaml",
    "podfile.lock",
    "poetry.lock",
    "pubspec.lock",
    "uv.lock",
    "yarn.lock",
];
const GENERATED_ENDINGS: [&str; 12] = [
    ".min.js",
    ".min.css",
    ".js.map",
    ".css.map",
    ".pb.go",
    ".pb.gw.go",
    ".pb.cc",
    ".pb.h",
    "_pb2.py",
    "_pb2.pyi",
    "_pb2_grpc.py",
    ".designer.cs",
];
const VENDOR_FOLDERS: [&str; 4] = ["vendor", "node_modules", "third_party", "bower_components"];
const IMAGE_ENDINGS: [&str; 8] = [".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".ico", ".bmp"];
const KEY_ENDINGS: [&str; 7] = [".pem", ".key", ".p8", ".p12", ".pfx", ".jks", ".keystore"];
const KEY_FILES: [&str; 10] = [
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
    ".netrc",
    ".pgpass",
    ".pypirc",
    ".htpasswd",
    ".git-credentials",
    ".envrc",
];
const ENV_FILES: [&str; 3] = [".env", ".flaskenv", ".dev.vars"];
const ENV_STAGES: [&str; 7] = ["local", "dev", "development", "test", "staging", "prod", "production"];
const TEMPLATE_WORDS: [&str; 8] = ["example", "sample", "template", "dist", "tpl", "tmpl", "defaults", "schema"];
const TEST_FOLDERS: [&str; 9] =
    ["test", "tests", "__tests__", "spec", "specs", "testdata", "fixtures", "e2e", "__snapshots__"];
const TEST_ENDINGS: [&str; 8] = ["_test", "_tests", "_spec", ".test", ".spec", ".cy", "Test", "Tests"];
/// Languages whose tests are never called specs: there, a spec is a specification.
const WITHOUT_SPECS: [&str; 12] = ["go", "rs", "py", "pyi", "java", "cs", "c", "h", "cc", "cpp", "hpp", "proto"];
/// Languages in which the folders of a source root spell a package's name.
const WITH_PACKAGE_FOLDERS: [&str; 4] = ["java", "kt", "scala", "groovy"];
const PACKAGE_ROOTS: [&str; 8] = ["java", "kotlin", "scala", "groovy", "com", "org", "net", "io"];
/// Below one of these, `docs` or `scripts` is a feature of the product.
const PRODUCT_FOLDERS: [&str; 11] =
    ["src", "app", "lib", "internal", "pkg", "static", "public", "assets", "wwwroot", "controllers", "routes"];
const FEATURE_NAMES: [&str; 4] = ["docs", "doc", "scripts", "samples"];
const SUPPORT_FOLDERS: [&str; 12] = [
    "example",
    "examples",
    "samples",
    "demo",
    "playground",
    "docs",
    "doc",
    "scripts",
    "bench",
    "benches",
    "benchmarks",
    "migrations",
];
/// Names that say nothing without their folder.
const VAGUE_NAMES: [&str; 9] = ["index", "mod", "__init__", "main", "lib", "package", "page", "+page", "route"];
pub const MARKDOWN: &[&str] = &["md", "mdx"];
pub const YAML: &[&str] = &["yml", "yaml"];

/// The folder, without a closing slash, and the file's name.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

fn ends_with_any(name: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| name.ends_with(ending))
}

/// In any case: `README.MD` is Markdown too.
pub fn has_extension(path: &str, extensions: &[&str]) -> bool {
    path.rsplit_once('.').is_some_and(|(_, own)| extensions.iter().any(|known| known.eq_ignore_ascii_case(own)))
}

fn is_below_any(path: &str, folders: &[&str]) -> bool {
    split(path).0.split('/').any(|folder| is_one_of(folder, folders))
}

/// `.env`, `.env-production`, `prod.env`, `app.env.local` and the like, and their templates.
pub fn is_env_file(path: &str) -> bool {
    let name = split(path).1.to_ascii_lowercase();
    let starts_it = |known: &&str| {
        name.strip_prefix(known).is_some_and(|rest| !rest.starts_with(|next: char| next.is_ascii_alphabetic()))
    };
    let has_a_stage = name.rsplit_once('.').is_some_and(|(stem, last)| {
        (stem == "env" || stem.ends_with(".env")) && (ENV_STAGES.contains(&last) || TEMPLATE_WORDS.contains(&last))
    });
    ENV_FILES.iter().any(starts_it) || name.ends_with(".env") || has_a_stage
}

pub fn is_key_file(path: &str) -> bool {
    let name = split(path).1.to_ascii_lowercase();
    KEY_FILES.contains(&name.as_str()) || ends_with_any(&name, &KEY_ENDINGS)
}

pub fn role(path: &str) -> FileRole {
    let name = split(path).1.to_ascii_lowercase();
    let is_template = name.split(['.', '-', '_']).any(|word| TEMPLATE_WORDS.contains(&word));
    if (is_env_file(path) && !is_template) || is_key_file(path) {
        FileRole::Credentials
    } else if LOCK_FILES.contains(&name.as_str()) {
        FileRole::Lock
    } else if ends_with_any(&name, &GENERATED_ENDINGS) || is_vendored(path) {
        FileRole::Generated
    } else if ends_with_any(&name, &IMAGE_ENDINGS) {
        FileRole::Image
    } else {
        FileRole::Source
    }
}

fn is_one_of(folder: &str, names: &[&str]) -> bool {
    names.iter().any(|name| name.eq_ignore_ascii_case(folder))
}

/// The folders that say what a file is for. Those that spell a package, as `com/example` does, say nothing.
fn layout_folders(path: &str) -> Vec<&str> {
    let mut folders: Vec<&str> = split(path).0.split('/').collect();
    if has_extension(path, &WITH_PACKAGE_FOLDERS) {
        // A repository of several languages may have a `java` folder above its source roots.
        let source = folders.iter().position(|folder| *folder == "src").unwrap_or(0);
        if let Some(root) = folders[source..].iter().position(|folder| PACKAGE_ROOTS.contains(folder)) {
            folders.truncate(source + root);
        }
    }
    folders
}

pub fn is_test(path: &str) -> bool {
    let name = split(path).1;
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let has_specs = !has_extension(path, &WITHOUT_SPECS);
    let marks_a_test = |word: &str| has_specs || !word.to_ascii_lowercase().contains("spec");
    if layout_folders(path).iter().any(|folder| is_one_of(folder, &TEST_FOLDERS) && marks_a_test(folder)) {
        return true;
    }
    // Go builds every other file into the product.
    if has_extension(path, &["go"]) {
        return stem.ends_with("_test");
    }
    stem.starts_with("test_")
        || matches!(stem, "test" | "tests" | "conftest")
        || TEST_ENDINGS.iter().any(|ending| stem.ends_with(ending) && marks_a_test(ending))
}

pub fn is_documentation(path: &str) -> bool {
    has_extension(path, MARKDOWN) || has_extension(path, &["rst", "adoc"])
}

pub fn without_extension(path: &str) -> &str {
    let name = split(path).1;
    &path[..path.len() - name.rfind('.').filter(|dot| *dot > 0).map_or(0, |dot| name.len() - dot)]
}

/// `relative` as seen from `folder`, with `.` and `..` worked out. `None` if it leaves the repository.
pub fn join(folder: &str, relative: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// What a file is about: the same for `cart.go`, `cart_test.go` and `CartTest.java`.
pub fn subject(path: &str) -> String {
    let stem = without_extension(split(path).1);
    let stem = ["test_", "spec_"].iter().find_map(|prefix| stem.strip_prefix(prefix)).unwrap_or(stem);
    TEST_ENDINGS
        .iter()
        .find_map(|ending| stem.strip_suffix(ending))
        .unwrap_or(stem)
        .to_lowercase()
        .replace(['_', '-'], "")
}

/// Tests, documents, examples and build scripts: code whose inputs come from its own authors.
pub fn is_support(path: &str) -> bool {
    let mut is_in_product = false;
    for folder in layout_folders(path) {
        if is_one_of(folder, &SUPPORT_FOLDERS) && !(is_in_product && is_one_of(folder, &FEATURE_NAMES)) {
            return true;
        }
        is_in_product |= is_one_of(folder, &PRODUCT_FOLDERS);
    }
    is_test(path) || is_documentation(path) || path.contains("db/migrate/")
}

pub fn is_header(path: &str) -> bool {
    ends_with_any(path, &[".h", ".hh", ".hpp", ".hxx"])
}

pub fn is_vendored(path: &str) -> bool {
    is_below_any(path, &VENDOR_FOLDERS)
}

/// The name of the file's language, if it is source code that the code graph does not know.
pub fn language_without_graph(path: &str) -> Option<&'static str> {
    const LANGUAGES: [(&str, &[&str]); 22] = [
        ("Astro", &["astro"]),
        ("Clojure", &["clj", "cljs", "cljc"]),
        ("Crystal", &["cr"]),
        ("Dart", &["dart"]),
        ("Elixir", &["ex", "exs"]),
        ("Elm", &["elm"]),
        ("Erlang", &["erl"]),
        ("F#", &["fs"]),
        ("Fortran", &["f90"]),
        ("Groovy", &["groovy"]),
        ("Haskell", &["hs"]),
        ("Julia", &["jl"]),
        ("Lua", &["lua"]),
        ("Nim", &["nim"]),
        ("OCaml", &["ml"]),
        ("Objective-C", &["m", "mm"]),
        ("Perl", &["pl", "pm"]),
        ("R", &["r"]),
        ("Scala", &["scala"]),
        ("Solidity", &["sol"]),
        ("Visual Basic", &["vb"]),
        ("Zig", &["zig"]),
    ];
    LANGUAGES.iter().find(|(_, extensions)| has_extension(path, extensions)).map(|(name, _)| *name)
}

/// For each path, its file's name, with as much of its folders as tells it from the others of that name.
pub fn short_names<'a>(paths: impl Iterator<Item = &'a str>) -> HashMap<&'a str, String> {
    let mut sorted: Vec<(Vec<&str>, &str)> = paths.map(|path| (path.rsplit('/').collect(), path)).collect();
    sorted.sort_unstable();
    let mut by_label: HashMap<String, Vec<(&str, &[&str])>> = HashMap::new();
    for (index, (parts, path)) in sorted.iter().enumerate() {
        let neighbours = [index.wrapping_sub(1), index + 1].into_iter().filter_map(|other| sorted.get(other));
        let shared =
            neighbours.map(|(other, _)| parts.iter().zip(other).take_while(|(own, other)| own == other).count());
        let is_vague = VAGUE_NAMES.contains(&without_extension(parts[0]));
        let telling = &parts[..(shared.max().unwrap_or(0).max(is_vague.into()) + 1).min(parts.len())];
        let label = match telling {
            [name, _, .., folder] => format!("{folder}/…/{name}"),
            _ => join_reversed(telling),
        };
        by_label.entry(label).or_default().push((path, telling));
    }
    let mut names = HashMap::new();
    for (label, files) in by_label {
        match files[..] {
            [(path, _)] => _ = names.insert(path, label),
            _ => names.extend(files.iter().map(|(path, telling)| (*path, join_reversed(telling)))),
        }
    }
    names
}

fn join_reversed(parts: &[&str]) -> String {
    parts.iter().rev().copied().collect::<Vec<_>>().join("/")
}

/// Files that tell a coding agent what to do, or what to run.
pub fn steers_agents(path: &str) -> bool {
    const NAMES: [&str; 9] = [
        "CLAUDE.md",
        "CLAUDE.local.md",
        "AGENTS.md",
        "GEMINI.md",
        ".mcp.json",
        ".claude.json",
        ".cursorrules",
        "opencode.json",
        "copilot-instructions.md",
    ];
    NAMES.contains(&split(path).1) || is_below_any(path, &[".claude", ".codex", ".cursor", ".gemini"])
}
