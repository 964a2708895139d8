//! What in a patch could make a build pass for the wrong reason.

use std::sync::LazyLock;

use regex::Regex;

use crate::error::Result;
use crate::git::{Renames, Snapshot};
use crate::paths;

const BUILD_FILES: [&str; 22] = [
    ".quorate.toml",
    "Makefile",
    "GNUmakefile",
    "justfile",
    "Taskfile.yml",
    "package.json",
    "tsconfig.json",
    "Cargo.toml",
    "build.rs",
    "pyproject.toml",
    "setup.cfg",
    "setup.py",
    "tox.ini",
    "pytest.ini",
    "conftest.py",
    "go.mod",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "CMakeLists.txt",
    "Rakefile",
    "composer.json",
];

static TEST: LazyLock<Regex> = LazyLock::new(|| {
    crate::text::pattern(r"#\[(\w+::)?test\b|@Test\b|\b(def test_|func Test)|^\s*(it|test)\(|\b(assert\w*|expect)[!( ]")
});
static SKIP: LazyLock<Regex> =
    LazyLock::new(|| crate::text::pattern(r"#\[ignore|@Disabled|\bx(it|fail)\b|\.[sS]kip\w*\b"));

/// `edits` runs from before the patch to after it.
pub fn of(edits: &Snapshot, build: Option<&str>) -> Result<Vec<String>> {
    let words: Vec<&str> =
        build.unwrap_or_default().split(|c: char| c.is_whitespace() || ";&|'\"()".contains(c)).collect();
    let mut warnings = Vec::new();
    for entry in edits.entries(Renames::Skip)? {
        let path = &entry.path;
        let name = paths::split(&entry.path).1;
        let diff = edits.diff(&entry)?;
        let is_named = words.iter().any(|word| word.trim_start_matches("./") == path);
        if is_named || BUILD_FILES.contains(&name) || name.contains(".config.") || path.starts_with(".cargo/") {
            warnings.push(format!("it changes {path}, which defines the build"));
        }
        let lines = |sign: char, pattern: &Regex| {
            diff.lines().filter(|line| line.sign() == sign && pattern.is_match(diff.content(*line))).count()
        };
        let is_a_test = paths::is_test(path);
        if (is_a_test && entry.new.is_none())
            || lines('-', &TEST) > lines('+', &TEST)
            || (is_a_test && lines('+', &SKIP) > lines('-', &SKIP))
        {
            warnings.push(format!("it removes tests or assertions from {path}"));
        } else if is_a_test && lines('-', &TEST) > 0 {
            warnings.push(format!("it changes what {path} asserts"));
        }
    }
    Ok(warnings)
}
