//! The Python packages that a project names, in a form that makes pip run none of their code.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::project::{Project, depth};
use super::{imports, python};
use crate::paths;
use crate::text::pattern;

/// A name, extras, versions and a marker. A path or an address would have pip run that package's build.
static PLAIN_REQUIREMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"^[A-Za-z0-9][\w.-]*\s*(\[[\w\s,.-]*\])?\s*([(<>=!~][\w\s.,*+()<>=!~-]*)?(;[\w\s.'"()<>=!~]*)?$"#)
});

static FOR_DEVELOPMENT: LazyLock<Regex> = LazyLock::new(|| pattern("dev|test|lint|doc|local"));

#[derive(Default)]
pub struct Requirements {
    /// The files that name them, by path.
    pub sources: Vec<String>,
    /// One to a line.
    pub wanted: String,
    /// Those of `wanted` that are not only for development.
    pub needed: String,
    /// The versions that a lock file holds them to, one to a line.
    pub locked: String,
    /// No file names any, so they are those that the code imports.
    pub is_inferred: bool,
}

impl Requirements {
    pub fn of(project: &Project) -> Self {
        let mut found = Self::default();
        let is_near = |path: &&str| depth(path) <= 2 && !paths::is_test(path) && !paths::is_vendored(path);
        for path in project.paths().filter(is_near) {
            let (folder, name) = paths::split(path);
            let settings = || toml::from_str::<Value>(&project.text("", path)).unwrap_or_default();
            if matches!(name, "pyproject.toml" | "Pipfile") {
                let settings = settings();
                let needed = plain_lines(needed_in(&settings));
                found.wanted += &needed;
                found.wanted += &plain_lines(optional_in(&settings));
                found.needed += &needed;
            } else if python::is_requirements_list(name) || (folder == "requirements" && name.ends_with(".txt")) {
                let listed = plain_lines(project.text("", path).lines().map(str::to_owned).collect());
                found.wanted += &listed;
                if !FOR_DEVELOPMENT.is_match(name) {
                    found.needed += &listed;
                }
            } else if matches!(name, "uv.lock" | "poetry.lock" | "pdm.lock") && found.locked.is_empty() {
                found.locked = plain_lines(locked_in(&settings()));
            } else {
                continue;
            }
            found.sources.push(path.to_owned());
        }
        if found.wanted.is_empty() {
            found.wanted = imports::packages(project).iter().map(|package| format!("{package}\n")).collect();
            found.needed.clone_from(&found.wanted);
            found.is_inferred = !found.wanted.is_empty();
        }
        // FastAPI has no server of its own.
        for list in [&mut found.wanted, &mut found.needed] {
            let lower = list.to_lowercase();
            if lower.lines().any(|line| line.starts_with("fastapi")) && !lower.contains("uvicorn") {
                *list += "uvicorn\n";
            }
        }
        found
    }
}

fn plain_lines(lines: Vec<String>) -> String {
    let mut plain = String::new();
    for line in &lines {
        let requirement = line.split(['#', '\\', '\n', '\r']).next().unwrap_or_default();
        let requirement = requirement.split(" -").next().unwrap_or_default().trim();
        // pip also ends a line at some control characters.
        if requirement.is_ascii() && !requirement.contains(char::is_control) && PLAIN_REQUIREMENT.is_match(requirement)
        {
            plain += &format!("{requirement}\n");
        }
    }
    plain
}

fn values(table: &Value) -> impl Iterator<Item = &Value> {
    table.as_object().into_iter().flat_map(|table| table.values())
}

/// What a `pyproject.toml` or a `Pipfile` needs to be built and run.
fn needed_in(settings: &Value) -> Vec<String> {
    let lists = [&settings["project"]["dependencies"], &settings["build-system"]["requires"]];
    named_in(lists, [&settings["tool"]["poetry"]["dependencies"], &settings["packages"]])
}

/// Its extras, and its tools for tests and development.
fn optional_in(settings: &Value) -> Vec<String> {
    let lists = values(&settings["project"]["optional-dependencies"]).chain(values(&settings["dependency-groups"]));
    let groups = values(&settings["tool"]["poetry"]["group"]).map(|group| &group["dependencies"]);
    named_in(lists, groups.chain([&settings["dev-packages"]]))
}

fn named_in<'a>(
    lists: impl IntoIterator<Item = &'a Value>,
    tables: impl IntoIterator<Item = &'a Value>,
) -> Vec<String> {
    let listed = lists.into_iter().filter_map(Value::as_array).flatten().filter_map(Value::as_str);
    let mut named: Vec<String> = listed.map(str::to_owned).collect();
    for (name, entry) in tables.into_iter().filter_map(Value::as_object).flatten() {
        let Some(version) = entry.as_str().or(entry["version"].as_str()) else { continue };
        let extras: Vec<&str> = entry["extras"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
        if name != "python" {
            named.push(format!("{name}[{}]{}", extras.join(","), as_specifier(version)));
        }
    }
    named
}

/// One of Poetry's ranges, as pip writes it.
fn as_specifier(version: &str) -> String {
    if let Some(least) = version.strip_prefix('^') {
        let kept = if least.starts_with("0.") { 2 } else { 1 };
        format!(">={least},=={}.*", least.split('.').take(kept).collect::<Vec<_>>().join("."))
    } else if version.starts_with('~') && !version.starts_with("~=") {
        version.replacen('~', "~=", 1)
    } else if version.starts_with(|first: char| first.is_ascii_digit()) {
        format!("=={version}")
    } else {
        version.trim_start_matches('*').to_owned()
    }
}

/// A package that is locked to several versions, for several Pythons, is left to pip.
fn locked_in(lock: &Value) -> Vec<String> {
    let mut versions: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for package in lock["package"].as_array().into_iter().flatten() {
        if let (Some(name), Some(version)) = (package["name"].as_str(), package["version"].as_str()) {
            versions.entry(name).or_default().push(version);
        }
    }
    versions.retain(|_, versions| versions.len() == 1);
    versions.iter().map(|(name, versions)| format!("{name}=={}", versions[0])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn poetrys_ranges_and_lock_are_read_and_nothing_that_pip_would_build() {
        let manifest = "[tool.poetry.dependencies]\npython = '^3.11'\nfastapi = '^0.115.2'\nown = { path = '..' }\n\
            rich = { version = '*', extras = ['all'] }";
        let files = [("pyproject.toml", manifest), ("poetry.lock", "[[package]]\nname = 'rich'\nversion = '13.0'")];
        let found = Requirements::of(&Project::with_files(&files));
        assert_eq!(found.wanted, "fastapi[]>=0.115.2,==0.115.*\nrich[all]\nuvicorn\n");
        assert_eq!(found.locked, "rich==13.0\n");
    }

    #[test]
    fn an_app_that_lists_nothing_gets_the_known_packages_that_it_imports_and_no_others() {
        let wanted = |files: &[(&str, &str)]| Requirements::of(&Project::with_files(files)).wanted;
        let app =
            "import os, yaml\nimport flsak\nfrom flask_login import x\nfrom flask import Flask\napp = Flask(__name__)";
        assert_eq!(wanted(&[("app.py", app)]), "flask\nflask-login\npyyaml\n");
        assert_eq!(wanted(&[("app.py", app), ("requirements.txt", "flask")]), "flask\n");
        assert_eq!(wanted(&[("tool.py", "import yaml")]), "");
        let settings = "# using Django 4.1.\nINSTALLED_APPS = [\n    'crispy_forms',\n    'notes',\n]";
        let django = [("manage.py", "from django.core import management"), ("site/settings.py", settings)];
        assert_eq!(wanted(&django), "django-crispy-forms\ndjango<5\n");
    }
}
