//! Fetches a project's dependencies: the one step that has the network.
//!
//! A package manager runs whatever the files around it tell it to: `.cargo/config.toml`, `.npmrc`, a `prepare` script,
//! `setup.py`. So it never sees the checkout, only a folder of manifests, and shares no writable folder with commands.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde_json::{Map, Value, json};

use super::python_sources::{self, Requirement};
use super::{Permission, Run};
use crate::error::{Context, Error, Result};
use crate::git::Snapshot;
use crate::home::create_private_folder;
use crate::paths;
use crate::review::{Act, Actor, Ran, Side};
use crate::sandbox::{PackageManager, Sandbox};
use crate::startup::node::{self, Installer, Package};
use crate::startup::{Project, Requirements, in_folder, path_in, python};
use crate::text::{digest, last_lines};

const MAX_PROJECTS: usize = 8;
const MAX_PYTHON_SOURCES: usize = 20;
const PYTHON_LIST: &str = "wanted.txt";
const MAX_UNUSED: Duration = Duration::from_secs(24 * 60 * 60);
pub const VIRTUAL_ENVIRONMENTS: [&str; 2] = [".venv", "venv"];
/// Of a `package.json`. Other fields can name a script, or another package manager to download and run.
const MANIFEST_FIELDS: &str = "name version private bin workspaces dependencies devDependencies optionalDependencies \
    peerDependencies peerDependenciesMeta overrides resolutions";
const PNPM_FIELDS: &str = "packages catalog catalogs overrides linkWorkspacePackages nodeLinker shamefullyHoist";
const PNPM_INSTALL: &str = "pnpm install --ignore-scripts --ignore-pnpmfile --no-frozen-lockfile";

/// What one package manager is asked to download.
pub struct Fetch {
    pub manager: PackageManager,
    pub command: String,
    /// All that the package manager gets to see, by path.
    files: BTreeMap<String, String>,
    /// Tried in turn while no set of versions fits.
    fallbacks: Vec<Fallback>,
    /// The Python packages that are built from their source if they have no wheel, one on each line.
    buildable: String,
}

struct Fallback {
    /// What it does without.
    without: &'static str,
    files: BTreeMap<String, String>,
}

/// What a fetch left, in folders that no command can write.
pub struct Fetched {
    pub cache: PathBuf,
    /// The manifests, with whatever was installed beside them.
    pub manifests: PathBuf,
    /// pnpm or Yarn, if one was needed.
    pub tools: PathBuf,
}

/// The fetches that a commit calls for, without those that the user's own folder has installed already.
pub fn plan(head: &Snapshot, users_folder: Option<&Path>, has_network: bool) -> Result<Vec<Fetch>> {
    let project = Project::of(head)?;
    let has_installed = |folder: &str, names: &[&str]| {
        users_folder.is_some_and(|own| names.iter().any(|name| own.join(folder).join(name).is_dir()))
    };
    let is_same_for_user = |path: &str| {
        let own = users_folder.and_then(|own| std::fs::read(own.join(path)).ok());
        let committed = head.find(Side::Right, path).ok().flatten();
        own.is_some() && own == committed.and_then(|blob| head.bytes(&blob).ok())
    };
    let mut fetches = Vec::new();
    // With the network, these two fetch for themselves as they build.
    if !has_network {
        fetches.extend(from_manifests(&project, PackageManager::Cargo, ["Cargo.toml", "Cargo.lock"], "cargo fetch"));
        fetches.extend(from_manifests(&project, PackageManager::Go, ["go.mod", "go.sum"], "go mod download"));
    }
    for root in node::install_roots(&project).iter().take(MAX_PROJECTS) {
        let fetch = for_node(&project, root);
        let mut sources = fetch.files.keys().filter(|path| project.has("", path));
        if !(has_installed(root.folder, &["node_modules"]) && sources.all(|path| is_same_for_user(path))) {
            fetches.push(fetch);
        }
    }
    let requirements = Requirements::of(&project);
    let mut folders = python::folders(&project).into_iter().chain([""]);
    let is_installed = folders.any(|folder| has_installed(folder, &VIRTUAL_ENVIRONMENTS))
        && requirements.sources.iter().all(|path| is_same_for_user(path));
    if !requirements.wanted.is_empty() && !is_installed {
        fetches.push(for_python(&requirements));
    }
    Ok(fetches)
}

/// A lock file may be older than its manifest, and a tool for development may have no wheel. The app runs without either.
fn for_python(requirements: &Requirements) -> Fetch {
    let Requirements { wanted, needed, locked, .. } = requirements;
    let lists = |wanted: &str, locked: &str| {
        BTreeMap::from([(PYTHON_LIST.to_owned(), wanted.to_owned()), ("locked.txt".to_owned(), locked.to_owned())])
    };
    let mut fallbacks = Vec::new();
    if !locked.is_empty() {
        fallbacks.push(Fallback { without: "the lock file", files: lists(wanted, "") });
    }
    if needed != wanted && !needed.is_empty() {
        fallbacks.push(Fallback { without: "the packages for development", files: lists(needed, locked) });
        if !locked.is_empty() {
            fallbacks.push(Fallback { without: "the lock file and those packages", files: lists(needed, "") });
        }
    }
    // No file of the project has inferred names, so the command that the user agrees to shows them.
    let named = if requirements.is_inferred {
        shell_words::join(wanted.lines())
    } else {
        "-r wanted.txt -c locked.txt".to_owned()
    };
    let command = format!("python3 -m pip download --only-binary :all: {named}");
    let buildable = if requirements.is_inferred { String::new() } else { needed.clone() };
    Fetch { manager: PackageManager::Pip, command, files: lists(wanted, locked), fallbacks, buildable }
}

/// pip also finds no version of a package when it cannot reach the index.
fn has_no_solution(output: &str) -> bool {
    (output.contains("ResolutionImpossible") || output.contains("No matching distribution"))
        && !output.contains("Retrying (")
}

/// What a package manager says is wrong, without its notices and its general advice.
fn complaint(output: &str) -> String {
    let lines = || output.lines().map(str::trim);
    let conflict = lines().skip_while(|line| !line.starts_with("The conflict is caused by")).skip(1);
    let conflict: Vec<&str> = conflict.take_while(|line| !line.is_empty()).take(4).collect();
    if !conflict.is_empty() {
        return format!("these versions conflict: {}", conflict.join("; "));
    }
    if let Some(missing) = lines().find(|line| line.contains("No matching distribution")) {
        return missing.trim_start_matches("ERROR: ").to_owned();
    }
    let said: Vec<&str> =
        lines().filter(|line| !line.starts_with("[notice]") && !line.starts_with("npm notice")).collect();
    last_lines(&said.join("\n"), 4)
}

fn write_files(folder: &Path, files: &BTreeMap<String, String>) -> Result<()> {
    for (path, content) in files {
        let file = folder.join(path);
        create_private_folder(file.parent().unwrap_or(folder))?;
        std::fs::write(&file, content).at_path("write", &file)?;
    }
    Ok(())
}

fn from_manifests(project: &Project, manager: PackageManager, names: [&str; 2], command: &str) -> Option<Fetch> {
    let [manifest, lock] = names;
    let mut folders = project.folders_with(|name| name == lock);
    if !folders.contains(&"") && project.text("", manifest).contains("dependencies") {
        folders.insert(0, "");
    }
    let steps: Vec<String> = folders.iter().take(MAX_PROJECTS).map(|folder| in_folder(folder, command)).collect();
    if steps.is_empty() {
        return None;
    }
    let mut files = BTreeMap::new();
    for path in project.paths() {
        if names.contains(&paths::split(path).1) {
            files.insert(path.to_owned(), project.text("", path));
        } else if manager == PackageManager::Cargo && path.ends_with(".rs") {
            // Cargo wants each target's file to exist.
            files.insert(path.to_owned(), String::new());
        }
    }
    Some(Fetch { manager, command: steps.join(" && "), files, fallbacks: Vec::new(), buildable: String::new() })
}

fn only_fields(settings: &Value, names: &str) -> Value {
    let kept = names.split_whitespace().filter_map(|name| Some((name.to_owned(), settings.get(name)?.clone())));
    Value::Object(kept.collect::<Map<_, _>>())
}

fn for_node(project: &Project, root: &Package) -> Fetch {
    let mut files = BTreeMap::new();
    // The others are a workspace's members, or packages that it names by their path.
    for path in project.paths().filter(|path| paths::split(path).1 == node::MANIFEST) {
        let manifest = project.json("", path);
        let mut kept = only_fields(&manifest, MANIFEST_FIELDS);
        kept["pnpm"] = only_fields(&manifest["pnpm"], "overrides");
        // Otherwise npm would take a folder with a lock file of its own for a member, and install in the root.
        if paths::split(path).0 != root.folder {
            kept["workspaces"] = json!([]);
        }
        files.insert(path.to_owned(), kept.to_string());
    }
    let mut add = |name: &str, text: String| {
        if !text.is_empty() {
            files.insert(path_in(root.folder, name), text);
        }
    };
    let text = |name: &str| project.text(root.folder, name);
    let with_tools = |tools: &str, install: &str| {
        format!(
            "npm install --ignore-scripts --no-audit --prefix ~/tools {tools} && {}",
            in_folder(root.folder, install)
        )
    };
    let command = match (root.installer(), root.installer_version()) {
        (Installer::Npm, _) => {
            add(node::NPM_LOCK, text(node::NPM_LOCK));
            // npm prepares a dependency from git even when told to ignore scripts.
            let install = "npm install --ignore-scripts --git=false --no-audit";
            let is_lenient = text(".npmrc").replace(' ', "").contains("legacy-peer-deps=true");
            in_folder(root.folder, &format!("{install}{}", if is_lenient { " --legacy-peer-deps" } else { "" }))
        }
        (Installer::Pnpm, version) => {
            add(node::PNPM_LOCK, text(node::PNPM_LOCK));
            if let Ok(settings @ Value::Object(_)) = serde_saphyr::from_str(&text(node::PNPM_WORKSPACE)) {
                add(node::PNPM_WORKSPACE, only_fields(&settings, PNPM_FIELDS).to_string());
            }
            with_tools(&format!("pnpm@{}", version.max(8)), PNPM_INSTALL)
        }
        (Installer::Yarn, 1) => {
            // The same packages, at the address that a mirror or a proxy is likelier to know.
            add(node::YARN_LOCK, text(node::YARN_LOCK).replace("//registry.yarnpkg.com/", "//registry.npmjs.org/"));
            with_tools("yarn@1", "yarn install --ignore-scripts --ignore-engines --no-default-rc")
        }
        // Later versions of Yarn can run a dependency's code as they fetch it. pnpm reads their lock file.
        (Installer::Yarn, _) => {
            add(node::YARN_LOCK, text(node::YARN_LOCK));
            let members = &project.json(root.folder, node::MANIFEST)["workspaces"];
            let members = members.as_array().or(members["packages"].as_array()).cloned().unwrap_or_default();
            let settings = json!({
                "packages": members, "linkWorkspacePackages": true, "nodeLinker": "hoisted", "ignoreScripts": true,
            });
            add(node::PNPM_WORKSPACE, settings.to_string());
            let import = if project.has(root.folder, node::YARN_LOCK) { "pnpm import && " } else { "" };
            with_tools("pnpm@10 yarn@1", &format!("{import}{PNPM_INSTALL}"))
        }
    };
    Fetch { manager: PackageManager::Npm, command, files, fallbacks: Vec::new(), buildable: String::new() }
}

/// Each change to a lock file leaves a whole `node_modules` behind.
fn remove_unused(home: &Path, cache: &Path) {
    for entry in std::fs::read_dir(home).into_iter().flatten().flatten() {
        let unused = entry.metadata().and_then(|about| about.modified()).ok().and_then(|time| time.elapsed().ok());
        if entry.path() != cache && unused > Some(MAX_UNUSED) {
            _ = std::fs::remove_dir_all(entry.path());
        }
    }
}

impl Run<'_> {
    /// `store` is a folder in which no command can write.
    pub(super) fn fetch(&self, fetch: &Fetch, store: &Path) -> Result<Fetched> {
        let home = store.join(format!("{:?}", fetch.manager).to_lowercase());
        let inputs = fetch.files.iter().flat_map(|(path, content)| [path, content]);
        let done = home.join(digest(32, inputs.chain([&fetch.command])));
        let fetched =
            Fetched { cache: home.join("cache"), manifests: done.join("manifests"), tools: done.join("tools") };
        if fetched.manifests.exists() {
            _ = std::fs::File::open(&done).and_then(|folder| folder.set_modified(SystemTime::now()));
            return Ok(fetched);
        }
        self.permit(&Permission::to_fetch(&fetch.command))?;
        self.watched.log(Actor::Quorate, Act::FetchedDependencies, &fetch.command)?;
        self.say(format!("fetching dependencies: {}", fetch.command));
        create_private_folder(&home)?;
        remove_unused(&home, &fetched.cache);
        let work = tempfile::tempdir_in(&home).at_path("write in", &home)?;
        let manifests = work.path().join("manifests");
        write_files(&manifests, &fetch.files)?;
        let environment = &self.workflows.environment;
        let scratch = work.path().join("home");
        let tools = scratch.join("tools");
        let sandbox = Sandbox::new(environment, &self.workflows.config.sandbox, &manifests, &scratch)?
            .with_programs(&tools.join("node_modules/.bin"))
            .fetching(environment, fetch.manager, &fetched.cache)?;
        let ran = self.download(fetch, &sandbox, &manifests, &fetched.cache)?;
        if !ran.passed() {
            let cause = format!("`{}` failed: {}", fetch.command, complaint(&ran.output));
            return Err(Error::new(cause, "Install them in your own checkout."));
        }
        create_private_folder(&done)?;
        if tools.exists() && !fetched.tools.exists() {
            std::fs::rename(&tools, &fetched.tools).at_path("write", &fetched.tools)?;
        }
        std::fs::rename(&manifests, &fetched.manifests).at_path("write", &fetched.manifests)?;
        Ok(fetched)
    }

    /// Runs the command until a set of versions fits, and leaves the files that name that set in `manifests`.
    fn download(&self, fetch: &Fetch, sandbox: &Sandbox, manifests: &Path, cache: &Path) -> Result<Ran> {
        let mut files = &fetch.files;
        let mut fallbacks = fetch.fallbacks.iter();
        let mut sources = Vec::new();
        loop {
            let (ran, _) = sandbox.run(&fetch.command, &self.options.cancel)?;
            let may_retry = !ran.passed() && has_no_solution(&ran.output);
            let missing = Requirement::missing(&ran.output, &fetch.buildable)
                .filter(|missing| may_retry && !sources.contains(missing) && sources.len() < MAX_PYTHON_SOURCES);
            if let Some(missing) = missing
                && self.block_on(missing.download(&self.python_index(sandbox)?, cache))??
            {
                self.say(format!("{} has no wheel, so its source was fetched", missing.name()));
                sources.push(missing);
            } else if let Some(fallback) = fallbacks.next().filter(|_| may_retry) {
                self.say(format!("no versions fit, so fetching without {}", fallback.without));
                files = &fallback.files;
            } else {
                if ran.passed() && !sources.is_empty() {
                    // A source that needs one of them says so when it is built.
                    sandbox.run(python_sources::FETCH_BUILD_TOOLS, &self.options.cancel)?;
                }
                return write_files(manifests, files).map(|()| ran);
            }
            let mut asked = files.clone();
            asked
                .entry(PYTHON_LIST.to_owned())
                .and_modify(|list| *list = python_sources::wheels_beside(list, &sources));
            write_files(manifests, &asked)?;
        }
    }

    /// The one that pip uses. A private package's name must not be looked up in another.
    fn python_index(&self, sandbox: &Sandbox) -> Result<String> {
        if let Some(index) = self.workflows.environment.variable("PIP_INDEX_URL") {
            return Ok(index.to_owned());
        }
        let (ran, _) = sandbox.run("python3 -m pip config get global.index-url", &self.options.cancel)?;
        Ok(if ran.passed() { ran.output } else { python_sources::DEFAULT_INDEX.to_owned() })
    }
}
