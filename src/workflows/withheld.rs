//! The ignored files that a checkout lacks: copies of those that the user allows, and stand-ins for `.env`.

use std::io::Write;
use std::path::Path;

use super::Run;
use super::permission::is_users_own;
use crate::error::{Context, Error, Result};
use crate::git::Snapshot;
use crate::startup::env_file::{self, ENV_FILES, EXAMPLES};
use crate::startup::{Project, node, path_in, python};
use crate::{paths, redact};

/// A `.env` file for which commands get a stand-in.
pub struct Withheld {
    pub path: String,
    pub names: Vec<String>,
    /// Whether the user has one. Otherwise the project only has an example.
    pub exists: bool,
}

impl Withheld {
    pub fn note(&self) -> String {
        let path = &self.path;
        let what = if self.exists { "was withheld" } else { "is missing" };
        format!("{path} {what}, so stand-in values were used; `sandbox.files = [\"{path}\"]` supplies yours")
    }
}

impl Run<'_> {
    pub(super) fn supply_files(&self, head: &Snapshot, checkout: &Path) -> Result<Vec<Withheld>> {
        let project = Project::of(head)?;
        // Someone else's code learns nothing from the user's files, not even names.
        let users_folder = if is_users_own(self.opened) { self.users_folder() } else { None };
        let read_own = |path: &str| std::fs::read(users_folder.as_ref()?.join(path)).ok();
        let mut supplied = Vec::new();
        for name in &self.workflows.config.sandbox.files {
            let (Some(path), true) = (paths::join("", name), Path::new(name).is_relative()) else {
                return Err(Error::new(format!("`{name}` is outside the project"), "Correct `sandbox.files`."));
            };
            if let Some(content) = read_own(&path)
                && !project.has("", &path)
            {
                let text = String::from_utf8_lossy(&content);
                redact::learn(redact::values_in(&path, &text));
                write_inside(checkout, &path, &content)?;
                supplied.push(path);
            }
        }

        let mut folders = project.folders_with(|name| name == node::MANIFEST || EXAMPLES.contains(&name));
        folders.extend(python::folders(&project).into_iter().chain([""]));
        folders.sort_unstable();
        folders.dedup();
        let mut withheld = Vec::new();
        for folder in folders {
            let example: String = EXAMPLES.iter().map(|name| project.text(folder, name) + "\n").collect();
            let files = ENV_FILES.map(|name| path_in(folder, name));
            let has_none = !files.iter().any(|path| project.has("", path) || read_own(path).is_some());
            for (index, path) in files.into_iter().enumerate() {
                let real = read_own(&path);
                let is_wanted = real.is_some() || (has_none && index == 0 && !example.trim().is_empty());
                if !is_wanted || project.has("", &path) || supplied.contains(&path) {
                    continue;
                }
                let text = String::from_utf8_lossy(real.as_deref().unwrap_or_default());
                // The example must not override what another of the user's files sets.
                let own_example = if index == 0 { example.as_str() } else { "" };
                write_inside(checkout, &path, env_file::stand_in(&text, own_example).as_bytes())?;
                let names = env_file::variables(&text).into_keys().chain(env_file::variables(&example).into_keys());
                withheld.push(Withheld { path, names: names.map(str::to_owned).collect(), exists: real.is_some() });
            }
        }
        Ok(withheld)
    }
}

/// The commit, or an earlier command, may have put a link where the file or one of its folders goes.
fn write_inside(checkout: &Path, path: &str, content: &[u8]) -> Result<()> {
    let (folders, name) = paths::split(path);
    let mut folder = checkout.to_owned();
    for part in folders.split_terminator('/') {
        folder.push(part);
        if !folder.symlink_metadata().is_ok_and(|about| about.is_dir()) {
            std::fs::create_dir(&folder).at_path("make", &folder)?;
        }
    }
    let file = folder.join(name);
    _ = std::fs::remove_file(&file);
    std::fs::File::create_new(&file).and_then(|mut new| new.write_all(content)).at_path("write", &file)
}
