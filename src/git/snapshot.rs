//! Two pinned commits, and everything that can be read from them. Nothing here touches a working tree.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::command::Git;
use super::{Blob, Entry, FileDiff, Mode, Renames, entries};
use crate::error::{Context, Error, Result};
use crate::review::Side;

/// A larger file is listed, but neither diffed nor read.
const LARGEST_FILE: usize = 16 << 20;
/// As git does: a file with a NUL this early is binary.
const BINARY_SNIFF: usize = 8000;
const CHECK_REPOSITORY: &str = "Check the repository with `git fsck`, or fetch it again.";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Content {
    Text(Vec<u8>),
    Binary { bytes: usize },
    TooLarge { bytes: usize },
}

#[derive(Clone)]
pub struct Snapshot {
    git_dir: PathBuf,
    /// Where snapshots of uncommitted work are.
    extra_objects: Option<PathBuf>,
    /// A libgit2 handle serves one thread at a time.
    idle_handles: Arc<Mutex<Vec<git2::Repository>>>,
    /// The merge base.
    pub base: String,
    pub head: String,
}

impl Snapshot {
    pub(super) fn new(git_dir: PathBuf, extra_objects: Option<PathBuf>, base: String, head: String) -> Self {
        let extra_objects = extra_objects.filter(|folder| folder.is_dir());
        Self { git_dir, extra_objects, idle_handles: Arc::default(), base, head }
    }

    /// Two other commits of the same repository.
    pub fn between(&self, base: &str, head: &str) -> Self {
        Self { base: base.to_owned(), head: head.to_owned(), ..self.clone() }
    }

    fn commit(&self, side: Side) -> &str {
        if side == Side::Left { &self.base } else { &self.head }
    }

    fn git(&self) -> Git {
        let git = Git::new(&self.git_dir, &self.git_dir);
        self.extra_objects.iter().fold(git, |git, folder| git.alternate(folder))
    }

    fn with_handle<T>(&self, read: impl FnOnce(&git2::Repository) -> Result<T, git2::Error>) -> Result<T, git2::Error> {
        let idle = || self.idle_handles.lock().unwrap_or_else(PoisonError::into_inner);
        let reused = idle().pop();
        let handle = match reused {
            Some(handle) => handle,
            None => {
                let handle = git2::Repository::open_bare(&self.git_dir)?;
                if let Some(folder) = &self.extra_objects {
                    handle.odb()?.add_disk_alternate(&folder.to_string_lossy())?;
                }
                handle
            }
        };
        let result = read(&handle);
        idle().push(handle);
        result
    }

    /// The changed files, as git itself counts them.
    pub fn entries(&self, renames: Renames) -> Result<Vec<Entry>> {
        let renames = if renames == Renames::Find { "--find-renames" } else { "--no-renames" };
        let git =
            self.git().args(["diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--ignore-submodules=none", renames]);
        let raw = git.args([&self.base, &self.head]).run("list the changed files", CHECK_REPOSITORY)?;
        entries::parse(&raw).ok_or_else(|| Error::new("git listed the changed files in an unknown form", "Update git."))
    }

    pub fn diff(&self, entry: &Entry) -> Result<FileDiff> {
        let content = |blob: Option<Blob>| blob.map_or(Ok(Content::Text(Vec::new())), |blob| self.content(&blob));
        FileDiff::new(entry, content(entry.old)?, content(entry.new)?)
    }

    /// The file at `path`. The look-up is in git's tree, so neither `..` nor a symbolic link leads out of it.
    pub fn find(&self, side: Side, path: &str) -> Result<Option<Blob>> {
        let found = self.with_handle(|git| {
            let entry = git.revparse_single(self.commit(side))?.peel_to_tree()?.get_path(Path::new(path)).ok();
            Ok(entry.and_then(|entry| Some(Blob { id: entry.id(), mode: Mode::from_bits(entry.filemode())? })))
        });
        found.context(format_args!("cannot look up {path}"), CHECK_REPOSITORY)
    }

    pub fn read(&self, side: Side, path: &str) -> Result<Option<Content>> {
        self.find(side, path)?.map(|blob| self.content(&blob)).transpose()
    }

    pub fn content(&self, blob: &Blob) -> Result<Content> {
        if blob.mode == Mode::Submodule {
            return Ok(Content::Text(format!("Subproject commit {}\n", blob.id).into_bytes()));
        }
        let classify = |bytes: &[u8]| match bytes.len() {
            size if size > LARGEST_FILE => Content::TooLarge { bytes: size },
            size if bytes[..size.min(BINARY_SNIFF)].contains(&0) => Content::Binary { bytes: size },
            _ => Content::Text(bytes.to_vec()),
        };
        let stored = self.with_handle(|git| {
            let objects = git.odb()?;
            Ok(match objects.read_header(blob.id)?.0 {
                bytes if bytes > LARGEST_FILE => Content::TooLarge { bytes },
                _ => classify(objects.read(blob.id)?.data()),
            })
        });
        // Only git itself can fetch what a partial clone left out.
        let through_git = || self.git().args(["cat-file", "blob", &blob.id()]).run("read a file", CHECK_REPOSITORY);
        stored.or_else(|_| Ok(classify(&through_git()?)))
    }

    /// The names in one folder of the head commit; those of folders end in `/`.
    pub fn list(&self, folder: &str) -> Option<Vec<String>> {
        let listed = self.with_handle(|git| {
            let tree = git.revparse_single(&format!("{}:{folder}", self.head))?.peel_to_tree()?;
            let slash = |entry: &git2::TreeEntry| if entry.kind() == Some(git2::ObjectType::Tree) { "/" } else { "" };
            Ok(tree
                .iter()
                .map(|entry| format!("{}{}", String::from_utf8_lossy(entry.name_bytes()), slash(&entry)))
                .collect())
        });
        listed.ok()
    }

    /// The files of the head commit that hold `text`, optionally below a path or matching a glob.
    pub fn files_containing(&self, text: &str, within: Option<&str>) -> Result<Vec<String>> {
        let git =
            self.git().args(["grep", "--no-color", "--no-recurse-submodules", "-l", "-z", "-I", "-F", "-e", text]);
        let found =
            git.args([&self.head, "--"]).args(within).accept_no_match().run("search", "Try a simpler search.")?;
        let prefix = format!("{}:", self.head);
        let paths = String::from_utf8_lossy(&found);
        Ok(paths.split_terminator('\0').filter_map(|path| path.strip_prefix(&prefix)).map(str::to_owned).collect())
    }

    /// The latest commits that touched `path`, one a line.
    pub fn history(&self, path: &str, most: usize) -> Result<String> {
        self.git()
            .args(["--literal-pathspecs", "log", "--no-show-signature", "--format=%h %as %s", &format!("-{most}")])
            .args([&self.head, "--", path])
            .text("read the history", "Check the path.")
    }

    /// Which of `paths` the base commit's attributes call generated or vendored.
    pub fn marked_generated(&self, paths: &[&str]) -> Result<HashSet<String>> {
        let folders: HashSet<&Path> = paths.iter().flat_map(|path| Path::new(path).ancestors().skip(1)).collect();
        let mut attribute_files = Vec::new();
        for folder in folders {
            let path = folder.join(".gitattributes").to_string_lossy().replace('\\', "/");
            if let Some(blob) = self.find(Side::Left, &path)?.filter(|blob| blob.mode != Mode::Symlink) {
                attribute_files.push(format!("100644 {}\t{path}\0", blob.id));
            }
        }
        if attribute_files.is_empty() {
            return Ok(HashSet::new());
        }
        // An index of the base's attribute files alone: neither the change nor the working tree has a say.
        let scratch = tempfile::tempdir().at_path("write in", &std::env::temp_dir())?;
        let run = |args: &[&str], input: String| {
            let git = self.git().env("GIT_INDEX_FILE", scratch.path().join("index")).args(args);
            git.input(input.into_bytes()).run("read the base commit's attributes", CHECK_REPOSITORY)
        };
        run(&["update-index", "-z", "--index-info"], attribute_files.concat())?;
        let query = ["check-attr", "--cached", "-z", "--stdin", "linguist-generated", "linguist-vendored"];
        let answers = run(&query, paths.iter().map(|path| format!("{path}\0")).collect())?;
        let answers = String::from_utf8_lossy(&answers);
        let fields: Vec<&str> = answers.split_terminator('\0').collect();
        Ok(fields.chunks_exact(3).filter(|row| matches!(row[2], "set" | "true")).map(|row| row[0].to_owned()).collect())
    }
}
