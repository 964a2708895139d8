//! Fetches a project's dependencies: the one step that has the network.
//!
//! A package manager runs whatever the files around it tell it to: `.cargo/config.toml`, `.npmrc`, a `prepare` script,
//! `setup.py`. So it never sees the checkout, only a folder of manifests, and shares no writable folder with commands.

use std::collections::BTreeMap;
use std::path::{Component, Path};
use std::sync::LazyLock;

use regex::Regex;

use super::{Permission, Run};
use crate::error::{Context, Error, Result};
use crate::git::Snapshot;
use crate::home::create_private_folder;
use crate::paths;
use crate::review::{Act, Actor, Side};
use crate::sandbox::{PackageManager, Sandbox};
use crate::text::{digest, last_lines};

const MAX_PROJECTS: usize = 8;
const NPM_LOCK: &str = "package-lock.json";
/// A name, extras, versions and a marker. A path or an address would have pip run that package's build.
static PLAIN_REQUIREMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^[A-Za-z0-9][\w.-]*\s*(\[[\w\s,.-]*\])?\s*([(<>=!~][\w\s.,*+()<>=!~-]*)?(;[\w\s.'"()<>=!~]*)?$"#)
        .expect("the pattern is valid")
});

/// What one package manager is asked to download.
pub struct Fetch {
    pub manager: PackageManager,
    pub command: String,
    /// The folders that hold a project, from the root.
    folders: Vec<String>,
    /// All that the package manager gets to see, by path.
    files: BTreeMap<String, Vec<u8>>,
}

fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

fn in_each(folders: &[String], command: &str) -> String {
    let step = |folder: &String| match folder.as_str() {
        "" => command.to_owned(),
        _ => format!("(cd {} && {command})", shell_words::quote(&format!("./{folder}"))),
    };
    folders.iter().map(step).collect::<Vec<_>>().join(" && ")
}

/// The fetches that a commit calls for, without those that the user's own folder has installed already.
pub fn plan(head: &Snapshot, users_folder: Option<&Path>) -> Result<Vec<Fetch>> {
    let mut listed = head.files(Side::Right, &[])?;
    listed.retain(|(path, _)| {
        !path.contains("node_modules/") && Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
    });
    let is_a_project =
        |path: &str| path.matches('/').count() <= 2 && !paths::is_test(path) && !paths::is_vendored(path);
    let mut fetches = Vec::new();
    for manager in [PackageManager::Cargo, PackageManager::Npm, PackageManager::Pip, PackageManager::Go] {
        let (manifest, lock, command) = match manager {
            PackageManager::Cargo => ("Cargo.toml", "Cargo.lock", "cargo fetch"),
            // npm prepares a dependency from git even when told to ignore scripts.
            PackageManager::Npm => ("package.json", NPM_LOCK, "npm install --ignore-scripts --git=false --no-audit"),
            PackageManager::Pip => ("pyproject.toml", "", "python3 -m pip download --only-binary :all: -r wanted.txt"),
            PackageManager::Go => ("go.mod", "go.sum", "go mod download"),
        };
        let mut fetch = Fetch { manager, command: String::new(), folders: Vec::new(), files: BTreeMap::new() };
        let installed: &[&str] = match manager {
            PackageManager::Npm => &["node_modules"],
            PackageManager::Pip => &[".venv", "venv"],
            PackageManager::Cargo | PackageManager::Go => &[],
        };
        let mut installed_in = users_folder.filter(|folder| installed.iter().any(|name| folder.join(name).is_dir()));
        for (path, blob) in &listed {
            let (folder, name) = split(path);
            let is_a_list = manager == PackageManager::Pip
                && name.ends_with(".txt")
                && (name.starts_with("requirements") || folder == "requirements");
            if name != manifest && name != lock && !is_a_list {
                continue;
            }
            let bytes = head.bytes(blob)?;
            installed_in = installed_in.filter(|own| std::fs::read(own.join(path)).is_ok_and(|own| own == bytes));
            if manager == PackageManager::Pip {
                if is_a_project(path) {
                    fetch.add_requirements(&String::from_utf8_lossy(&bytes), is_a_list);
                }
                continue;
            }
            if (name == lock && is_a_project(path)) || (path == manifest && names_dependencies(&bytes)) {
                fetch.folders.push(folder.to_owned());
            }
            fetch.files.insert(path.clone(), if name == "package.json" { without_scripts(&bytes) } else { bytes });
        }
        if manager == PackageManager::Cargo {
            // Cargo wants each target's file to exist.
            let sources = listed.iter().filter(|(path, _)| path.ends_with(".rs"));
            fetch.files.extend(sources.map(|(path, _)| (path.clone(), Vec::new())));
        }
        fetch.folders.sort();
        fetch.folders.dedup();
        fetch.folders.truncate(MAX_PROJECTS);
        if !fetch.folders.is_empty() && installed_in.is_none() {
            fetch.command = in_each(&fetch.folders, command);
            fetches.push(fetch);
        }
    }
    Ok(fetches)
}

fn names_dependencies(manifest: &[u8]) -> bool {
    String::from_utf8_lossy(manifest).to_lowercase().contains("dependencies")
}

fn without_scripts(manifest: &[u8]) -> Vec<u8> {
    let mut fields: serde_json::Map<String, serde_json::Value> = serde_json::from_slice(manifest).unwrap_or_default();
    // The last two have a version manager download and run another npm.
    for name in ["scripts", "packageManager", "volta"] {
        fields.remove(name);
    }
    serde_json::Value::Object(fields).to_string().into_bytes()
}

/// What a `pyproject.toml` needs to be built, run and tested.
fn project_requirements(text: &str) -> Vec<String> {
    let Ok(settings) = toml::from_str::<serde_json::Value>(text) else { return Vec::new() };
    let groups = [&settings["project"]["optional-dependencies"], &settings["dependency-groups"]];
    let groups = groups.into_iter().filter_map(|groups| groups.as_object()).flat_map(|groups| groups.values());
    let lists = [&settings["project"]["dependencies"], &settings["build-system"]["requires"]].into_iter().chain(groups);
    let named = lists.filter_map(|list| list.as_array()).flatten().filter_map(|requirement| requirement.as_str());
    named.map(str::to_owned).collect()
}

impl Fetch {
    fn add_requirements(&mut self, text: &str, is_a_list: bool) {
        let lines = if is_a_list { text.lines().map(str::to_owned).collect() } else { project_requirements(text) };
        for line in &lines {
            let requirement = line.split(['#', '\\', '\n', '\r']).next().unwrap_or_default();
            let requirement = requirement.split(" -").next().unwrap_or_default().trim();
            // pip also ends a line at some control characters.
            if requirement.is_ascii()
                && !requirement.contains(char::is_control)
                && PLAIN_REQUIREMENT.is_match(requirement)
            {
                self.files.entry("wanted.txt".to_owned()).or_default().extend(format!("{requirement}\n").bytes());
                self.folders = vec![String::new()];
            }
        }
    }

    /// Unpacks the fetched packages in a checkout, for a manager whose projects expect to find them there.
    pub fn install_command(&self) -> Option<String> {
        let install = "npm install --offline --ignore-scripts --no-save --no-audit";
        (self.manager == PackageManager::Npm).then(|| in_each(&self.folders, install))
    }
}

impl Run<'_> {
    /// Returns the cache that holds the packages. `store` is a folder in which no command can write.
    pub(super) fn fetch(&self, fetch: &Fetch, store: &Path) -> Result<std::path::PathBuf> {
        let home = store.join(format!("{:?}", fetch.manager).to_lowercase());
        let cache = home.join("cache");
        let inputs = fetch.files.iter().flat_map(|(path, content)| [path.as_bytes(), content]);
        let done = home.join(digest(32, inputs));
        if done.exists() {
            return Ok(cache);
        }
        self.permit(&Permission::to_fetch(&fetch.command))?;
        self.watched.log(Actor::Quorate, Act::FetchedDependencies, &fetch.command)?;
        self.say(format!("fetching dependencies: {}", fetch.command));
        create_private_folder(&home)?;
        let work = tempfile::tempdir_in(&home).at_path("write in", &home)?;
        let manifests = work.path().join("manifests");
        for (path, content) in &fetch.files {
            let file = manifests.join(path);
            create_private_folder(file.parent().unwrap_or(&manifests))?;
            std::fs::write(&file, content).at_path("write", &file)?;
        }
        let environment = &self.workflows.environment;
        let sandbox = Sandbox::new(environment, &self.workflows.config.sandbox, &manifests, &work.path().join("home"))?;
        let (ran, _) =
            sandbox.fetching(environment, fetch.manager, &cache)?.run(&fetch.command, &self.options.cancel)?;
        if !ran.passed() {
            let cause = format!("`{}` failed: {}", fetch.command, last_lines(&ran.output, 2));
            return Err(Error::new(cause, "Install them in your own checkout."));
        }
        std::fs::write(&done, "").at_path("write", &done)?;
        Ok(cache)
    }
}
