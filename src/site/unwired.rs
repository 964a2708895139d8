//! Functions that nothing names, where the code graph does not look: inside HTML, inside components and other
//! functions, and among a static site's exports.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::checks::Diagnostic;
use crate::error::Result;
use crate::git::Snapshot;
use crate::paths;
use crate::review::{Category, FileRole, Finding, Kind, Layer, Priority, Side};

static SCRIPT: LazyLock<Regex> = LazyLock::new(|| crate::text::pattern(r"(?is)<script\b.*?</script>"));
static DECLARED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"(?m)(?:^|<script>)[ \t]*(export )?(?:(?:async )?function (\w+)\s*\(|const (\w+) = (?:async )?\([\w, ]*\) =>)";
    crate::text::pattern(pattern)
});

/// Indented, and so inside something; in a component file's script, anywhere.
static LOCAL: LazyLock<Regex> = LazyLock::new(|| {
    crate::text::pattern(
        r"(?m)^([ \t]*)(?:(?:async )?function (\w+)\s*\(|const (\w+) = (?:useCallback\()?(?:async )?(?:\([^()\n]*\)|\w+) =>)",
    )
});

/// A function that is local to a file can only be called in that file.
fn uncalled_locals(path: &str, text: &str) -> Vec<(usize, String)> {
    let is_component = paths::has_extension(path, &["vue", "svelte"]);
    let mut mentions: HashMap<&str, usize> = HashMap::new();
    for word in text.split(|letter: char| !letter.is_alphanumeric() && letter != '_') {
        *mentions.entry(word).or_default() += 1;
    }
    let mut uncalled = Vec::new();
    for found in LOCAL.captures_iter(text) {
        let Some(name) = found.get(2).or(found.get(3)) else { continue };
        // A function that is an argument or a value has a name only for stack traces.
        let is_a_value = text[..found.get_match().start()].trim_end().ends_with(['(', ',', '=', ':', '?', '[']);
        let is_local = is_component || !found[1].is_empty();
        if is_local && !is_a_value && !name.as_str().starts_with('_') && mentions.get(name.as_str()) == Some(&1) {
            uncalled.push((name.start(), name.as_str().to_owned()));
        }
    }
    uncalled
}

/// An app's framework calls exports by convention, so only a static site's count.
pub fn functions(snapshot: &Snapshot, is_static: bool) -> Result<Vec<Diagnostic>> {
    let mut declared = Vec::new();
    let mut locals = Vec::new();
    for (path, blob) in snapshot.files(Side::Right, &[])? {
        let is_html = paths::has_extension(&path, &["html", "htm"]);
        let is_script = paths::has_extension(&path, &["js", "jsx", "mjs", "ts", "tsx", "vue", "svelte"]);
        if !(is_html || is_script) || paths::role(&path) != FileRole::Source || paths::is_test(&path) {
            continue;
        }
        let Some(text) = snapshot.blob_text(&blob)? else { continue };
        if is_script && !paths::is_support(&path) {
            let uncalled = uncalled_locals(&path, text.as_str());
            locals.extend(uncalled.into_iter().map(|(start, name)| (path.clone(), text.line_at(start), name)));
        }
        if !(is_html || (is_static && path.ends_with(".js"))) {
            continue;
        }
        let scripts: Vec<_> = SCRIPT.find_iter(text.as_str()).map(|script| script.range()).collect();
        for found in DECLARED.captures_iter(text.as_str()) {
            let Some(name) = found.get(2).or(found.get(3)) else { continue };
            if if is_html {
                scripts.iter().any(|script| script.contains(&name.start()))
            } else {
                found.get(1).is_some()
            } {
                declared.push((path.clone(), text.line_at(name.start()), name.as_str().to_owned()));
            }
        }
    }
    let mentions = snapshot.count_words(&declared.iter().map(|(.., name)| name.as_str()).collect::<Vec<_>>())?;
    let diagnostic = |(path, line, name): &(String, u32, String)| {
        let finding = Finding {
            body: "Its name appears nowhere else where it could be called, so it never runs. Wire it up, or remove it."
                .to_owned(),
            category: Some(Category::Correctness),
            ..Finding::new(Kind::Bug, Priority::P2, format!("Nothing calls the function `{name}`"), 0.8)
        };
        Diagnostic::new(&Layer::CodeReview.rule("unwired"), name, finding.at(path, *line, *line))
    };
    declared.retain(|(.., name)| mentions.get(name) == Some(&1));
    Ok(declared.iter().chain(&locals).map(diagnostic).collect())
}
