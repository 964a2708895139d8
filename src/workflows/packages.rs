//! Gives a checkout its dependencies: those that were fetched, or else those that the user's own folder has installed.

use std::path::{Path, PathBuf};

use shell_words::quote;

use super::Run;
use super::fetching::{self, Fetched, VIRTUAL_ENVIRONMENTS};
use crate::error::{ErrorKind, Result};
use crate::git::Snapshot;
use crate::paths;
use crate::sandbox::{PackageManager, Sandbox};
use crate::startup::{Project, node, path_in, python};
use crate::text::last_lines;

/// A folder of `root`, unless a link on the way could lead anywhere else.
fn real_folder(root: &Path, inside: &str) -> Option<PathBuf> {
    let folder = root.canonicalize().ok()?.join(inside);
    (folder.canonicalize().ok()? == folder && folder.is_dir()).then_some(folder)
}

fn quoted(path: &Path) -> String {
    quote(&path.to_string_lossy()).into_owned()
}

impl Run<'_> {
    /// `checkout` holds `head`, and `store` is a folder in which no command can write.
    pub(super) fn supply_packages(
        &self,
        mut sandbox: Sandbox,
        head: &Snapshot,
        checkout: &Path,
        store: &Path,
    ) -> Result<Sandbox> {
        let project = Project::of(head)?;
        let users_folder = self.users_folder();
        let mut node_trees = Vec::new();
        let mut wheels = None;
        for fetch in fetching::plan(head, users_folder.as_deref(), sandbox.has_network())? {
            match self.fetch(&fetch, store) {
                Ok(fetched) => {
                    sandbox = sandbox.with_fetched(fetch.manager, &fetched.cache).reading(&fetched.manifests);
                    if fetched.tools.is_dir() {
                        sandbox =
                            sandbox.reading(&fetched.tools).with_programs(&fetched.tools.join("node_modules/.bin"));
                    }
                    match fetch.manager {
                        PackageManager::Npm => node_trees.push(fetched.manifests),
                        PackageManager::Pip => wheels = Some(fetched),
                        PackageManager::Cargo | PackageManager::Go => {}
                    }
                }
                Err(error) if error.kind == ErrorKind::Cancelled => return Err(error),
                // The user's own cache may still have everything.
                Err(error) => sandbox = sandbox.with_note(format!("no dependencies were fetched: {}", error.cause)),
            }
        }

        let mut folders: Vec<&str> = project
            .paths()
            .map(paths::split)
            .filter(|(_, name)| *name == node::MANIFEST)
            .map(|(folder, _)| folder)
            .collect();
        if !folders.is_empty() {
            sandbox.link_npm_cache(&self.options.cancel)?;
        }
        if !folders.contains(&"") {
            folders.push("");
        }
        for modules in folders.iter().map(|folder| path_in(folder, "node_modules")) {
            if head.list(&modules).is_some() {
                continue;
            } else if let Some(fetched) = node_trees.iter().find_map(|tree| real_folder(tree, &modules)) {
                sandbox = self.install(sandbox, &copy_script(&fetched, &modules, false), &modules)?;
            } else if let Some(own) = users_folder.as_ref().and_then(|folder| real_folder(folder, &modules)) {
                sandbox = self.install(sandbox.reading(&own), &copy_script(&own, &modules, true), &modules)?;
            }
        }

        let mut module_path = Vec::new();
        if let Some(wheels) = wheels {
            sandbox = self.install_wheels(sandbox, &wheels)?;
        } else if let Some(users_folder) = &users_folder {
            // The shallowest is lent last, so that its programs come first.
            for folder in [""].into_iter().chain(python::folders(&project)).rev() {
                for inside in VIRTUAL_ENVIRONMENTS.map(|name| path_in(folder, name)) {
                    let Some(environment) = real_folder(users_folder, &inside) else { continue };
                    link_entries(&environment, &checkout.join(&inside));
                    module_path
                        .extend(editable_folders(&environment, users_folder).iter().map(|own| checkout.join(own)));
                    sandbox = sandbox.with_virtual_environment(&environment);
                }
            }
        }
        // The project is imported from the checkout, whatever copy of it is installed.
        for folder in project.folders_with(|name| matches!(name, "pyproject.toml" | "setup.py")) {
            module_path.push(real_folder(checkout, &path_in(folder, "src")).unwrap_or_else(|| checkout.join(folder)));
        }
        for folder in python::folders(&project) {
            let sources = path_in(folder, "src");
            if project.paths().any(|path| path.starts_with(&format!("{sources}/")) && path.ends_with("/__init__.py")) {
                module_path.push(checkout.join(sources));
            }
        }
        Ok(module_path.iter().fold(sandbox, |sandbox, folder| sandbox.with_python_modules(folder)))
    }

    fn install(&self, sandbox: Sandbox, script: &str, what: &str) -> Result<Sandbox> {
        self.say(format!("installing {what}"));
        let (ran, _) = sandbox.run(script, &self.options.cancel)?;
        if ran.passed() {
            return Ok(sandbox);
        }
        // After the output of a build that fails, pip only says that it is not to blame.
        let said = ran.output.split("[end of output]").next().unwrap_or_default();
        Ok(sandbox.with_note(format!("{what} could not be installed: {}", last_lines(said.trim_end(), 2).trim())))
    }

    /// Makes a virtual environment in the scratch folder, once for each set of requirements.
    fn install_wheels(&self, sandbox: Sandbox, wheels: &Fetched) -> Result<Sandbox> {
        let name = wheels.manifests.parent().and_then(Path::file_name).unwrap_or_default();
        let folder = sandbox.scratch().join("python").join(name);
        let environment = quoted(&folder);
        let lists = quoted(&wheels.manifests);
        let script = format!(
            "test -e {environment}/ready || {{ cd {lists} && python3 -m venv --without-pip --system-site-packages {environment} &&
            {environment}/bin/python -m pip install --no-index --no-compile --ignore-installed -r wanted.txt -c locked.txt &&
            touch {environment}/ready; }}"
        );
        Ok(self.install(sandbox, &script, "Python's packages")?.with_programs(&folder.join("bin")))
    }
}

/// Copies a `node_modules`, unless the last copy is still good. Links to it would not do: bundlers refuse files outside
/// the project, and a workspace's members would be the user's and not the checkout's.
fn copy_script(from: &Path, to: &str, is_read_only: bool) -> String {
    let from = quoted(from);
    let to = quote(&format!("./{to}")).into_owned();
    let protect = if is_read_only { format!("find {to} -type f -exec chmod a-w {{}} + &&") } else { String::new() };
    format!(
        r#"stamp={to}/.copied-from
        test "$(cat "$stamp" 2>/dev/null)" = {from} && test -z "$(find {from} -cnewer "$stamp" | head -n 1)" ||
        {{ rm -rf {to} && cp -RP {from} {to} && rm -rf {to}/.cache {to}/.vite {to}/.vite-temp {to}/.tmp &&
        {protect} printf %s {from} > "$stamp"; }}"#
    )
}

/// So that a command may also name `.venv/bin/python`.
fn link_entries(installed: &Path, into: &Path) {
    #[cfg(unix)]
    if std::fs::create_dir(into).is_ok() || into.symlink_metadata().is_ok_and(|about| about.is_dir()) {
        for entry in entries(installed) {
            _ = std::os::unix::fs::symlink(&entry, into.join(entry.file_name().unwrap_or_default()));
        }
    }
    #[cfg(not(unix))]
    let _ = (installed, into);
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The folders of the project from which `pip install -e` imports, from the project's root.
fn editable_folders(environment: &Path, project: &Path) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for file in entries(&environment.join("lib")).flat_map(|python| entries(&python.join("site-packages"))) {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let is_a_finder = name.starts_with("__editable__") && name.ends_with(".py");
        if !is_a_finder && !name.ends_with(".pth") {
            continue;
        }
        // A path file lists folders. A finder's table has the path of each package, in quotes.
        for piece in std::fs::read_to_string(&file).unwrap_or_default().split(['\n', '\'']) {
            let Ok(inside) = Path::new(piece).strip_prefix(project) else { continue };
            folders.extend(if is_a_finder { inside.parent() } else { Some(inside) }.map(Path::to_owned));
        }
    }
    folders
}
