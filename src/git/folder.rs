//! Any folder as a commit in a repository of Quorate's own, so that it needs no git of its own and is never written.

use std::collections::HashSet;
use std::path::Path;

use super::command::Git;
use super::scratch::{FIXED_TIME, commit};
use super::{Repository, Snapshot};
use crate::error::{Context, Error, Result};

const MAX_FILES: usize = 20_000;
/// Installed, not written, whether or not anything ignores them.
pub const DEPENDENCY_FOLDERS: [&str; 3] = ["node_modules", ".venv", "venv"];

/// Those of the `listed` names that the repository around `folder` does not ignore. If it ignores them all, the folder
/// is a build's output that was named on purpose.
fn unignored<'a>(folder: &Path, listed: &'a [u8]) -> Vec<&'a [u8]> {
    let ask = || {
        let around = git2::Repository::discover(folder).ok()?;
        let git = Git::new(around.path(), folder).env("GIT_WORK_TREE", around.workdir()?);
        git.args(["check-ignore", "-z", "--stdin"]).input(listed.to_vec()).run("", "").ok()
    };
    let answer = ask().unwrap_or_default();
    let names = listed.split(|byte| *byte == 0).filter(|name| !name.is_empty());
    let ignored: HashSet<&[u8]> = answer.split(|byte| *byte == 0).collect();
    let is_all_ignored = names.clone().all(|name| ignored.contains(name));
    names.filter(|name| is_all_ignored || !ignored.contains(name)).collect()
}

/// From nothing to every file in `folder` that git would not ignore, and that `left_out` does not hold.
pub fn snapshot_folder(folder: &Path, repository: &Path, left_out: &[&Path]) -> Result<Snapshot> {
    const NEXT_STEP: &str = "Fix the git error above, or name a folder that holds only the project.";
    let what = format!("read {}", folder.display());
    let own = Repository::existing(repository).map_or_else(|| Repository::cache(repository), Ok)?;
    let scratch = tempfile::tempdir_in(repository).at_path("write in", repository)?;
    // The patch that comes of it must fit the bytes on disk.
    crate::home::replace_file(&repository.join("info/attributes"), b"* -text -filter -ident -working-tree-encoding\n")?;
    let git = || {
        let git = Git::new(repository, folder).env("GIT_WORK_TREE", folder);
        git.env("GIT_INDEX_FILE", scratch.path().join("index")).args(["-c", "core.fsmonitor=false"])
    };
    let inside =
        left_out.iter().filter_map(|path| Some(path.canonicalize().ok()?.strip_prefix(folder).ok()?.to_owned()));
    let patterns = inside.map(|path| format!("/{}", path.display())).chain(DEPENDENCY_FOLDERS.map(str::to_owned));
    let options: Vec<String> = patterns.map(|pattern| format!("--exclude={pattern}")).collect();
    let mut files = Vec::new();
    let mut due = vec![String::new()];
    while let Some(below) = due.pop() {
        let place = folder.join(&below);
        let list = Git::new(repository, &place)
            .env("GIT_WORK_TREE", &place)
            .env("GIT_INDEX_FILE", scratch.path().join("none"));
        let listed =
            list.args(["ls-files", "-z", "--others", "--exclude-standard"]).args(&options).run(&what, NEXT_STEP)?;
        // A submodule or another clone is listed as a folder.
        for name in unignored(&place, &listed) {
            match str::from_utf8(name) {
                Ok(nested) if nested.ends_with('/') => due.push(format!("{below}{nested}")),
                _ => files.push([below.as_bytes(), name, b"\0"].concat()),
            }
        }
        if files.len() > MAX_FILES {
            let cause = format!("{} holds more than {MAX_FILES} files", folder.display());
            return Err(Error::new(cause, "Name the project's own folder, or list the rest in a .gitignore."));
        }
    }
    let listed = files.concat();
    git().args(["update-index", "--add", "-z", "--stdin"]).input(listed).run(&what, NEXT_STEP)?;
    let tree = git().args(["write-tree"]).text(&what, NEXT_STEP)?;
    let head = commit(git(), &tree, None, FIXED_TIME, "The project")?;
    Ok(Snapshot::new(repository.to_owned(), None, own.empty_tree()?.to_string().into(), head.into()))
}
