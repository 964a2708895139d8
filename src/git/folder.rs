//! Any folder as a commit in a repository of Quorate's own, so that it needs no git of its own and is never written.

use std::path::Path;

use super::command::Git;
use super::scratch::{FIXED_TIME, commit};
use super::{Repository, Snapshot};
use crate::error::{Context, Error, Result};

const MOST_FILES: usize = 20_000;
/// Installed, not written, whether or not anything ignores them.
pub const DEPENDENCY_FOLDERS: [&str; 3] = ["node_modules", ".venv", "venv"];

/// From nothing to every file in `folder` that its `.gitignore` files do not name, nor `left_out` holds.
pub fn snapshot_folder(folder: &Path, repository: &Path, left_out: &[&Path]) -> Result<Snapshot> {
    const NEXT_STEP: &str = "Mend what git reports, or name a folder that holds only the project.";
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
    let list = git().args(["ls-files", "-z", "--others", "--exclude-standard"]);
    let listed = list.args(patterns.map(|pattern| format!("--exclude={pattern}"))).run(&what, NEXT_STEP)?;
    if memchr::memchr_iter(0, &listed).count() > MOST_FILES {
        let cause = format!("{} holds more than {MOST_FILES} files", folder.display());
        return Err(Error::new(cause, "Name the project's own folder, or list the rest in a .gitignore."));
    }
    git().args(["update-index", "--add", "-z", "--stdin"]).input(listed).run(&what, NEXT_STEP)?;
    let tree = git().args(["write-tree"]).text(&what, NEXT_STEP)?;
    let head = commit(git(), &tree, None, FIXED_TIME, "The project")?;
    Ok(Snapshot::new(repository.to_owned(), None, own.empty_tree()?.to_string(), head))
}
