//! Functions that nothing names, where the code graph does not look: inside HTML, and among a static site's exports.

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

/// An app's framework calls exports by convention, so only a static site's count.
pub fn functions(snapshot: &Snapshot, is_static: bool) -> Result<Vec<Diagnostic>> {
    let mut declared = Vec::new();
    for (path, blob) in snapshot.files(Side::Right, &[])? {
        let is_html = paths::has_extension(&path, &["html", "htm"]);
        let is_wanted = (is_html || (is_static && path.ends_with(".js")))
            && paths::role(&path) == FileRole::Source
            && !paths::is_test(&path);
        let Some(text) = is_wanted.then(|| snapshot.blob_text(&blob)).transpose()?.flatten() else { continue };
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
            body: "Its name appears nowhere else in the project, so it never runs. Wire it up, or remove it."
                .to_owned(),
            category: Some(Category::Correctness),
            ..Finding::new(Kind::Bug, Priority::P2, format!("Nothing calls the function `{name}`"), 0.8)
        };
        Diagnostic::new(&Layer::CodeReview.rule("unwired"), name, finding.at(path, *line, *line))
    };
    Ok(declared.iter().filter(|(.., name)| mentions.get(name) == Some(&1)).map(diagnostic).collect())
}
