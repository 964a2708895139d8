//! Two pinned commits, and everything that can be read from them. Nothing here touches a working tree.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::command::Git;
use super::handles::Handles;
use super::{Blob, CellLine, Entry, Mode, Renames, entries};
use crate::error::{Context, Error, Result};
use crate::review::{CommitId, Side};

/// A larger file is listed, but neither diffed nor read.
const MAX_FILE_BYTES: usize = 16 << 20;
/// As git does: a file with a NUL this early is binary.
const BINARY_SNIFF: usize = 8000;
pub(super) const CHECK_REPOSITORY: &str = "Check the repository with `git fsck`, or fetch it again.";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Content {
    Text(Vec<u8>),
    Binary { bytes: usize },
    TooLarge { bytes: usize },
}

impl Content {
    pub fn of_cells<'a>(lines: impl IntoIterator<Item = &'a CellLine>) -> Self {
        Self::Text(lines.into_iter().flat_map(|line| [line.text.as_str(), "\n"]).collect::<String>().into_bytes())
    }
}

#[derive(Clone)]
pub struct Snapshot {
    pub(super) git_dir: PathBuf,
    /// Where snapshots of uncommitted work are, and patches that are being tried.
    pub(super) extra_objects: Option<PathBuf>,
    /// Files that were merged in memory.
    merged: Arc<HashMap<git2::Oid, Vec<u8>>>,
    handles: Arc<Handles>,
    max_file_bytes: usize,
    /// If there are any, only the changed files that match them are listed.
    pub pathspecs: Arc<[String]>,
    /// The merge base.
    pub base: CommitId,
    pub head: CommitId,
}

impl Snapshot {
    pub(super) fn new(git_dir: PathBuf, extra_objects: Option<PathBuf>, base: CommitId, head: CommitId) -> Self {
        let extra_objects = extra_objects.filter(|folder| folder.is_dir());
        Self {
            git_dir,
            extra_objects,
            merged: Arc::default(),
            handles: Arc::default(),
            max_file_bytes: MAX_FILE_BYTES,
            pathspecs: Arc::default(),
            base,
            head,
        }
    }

    /// Two other commits of the same repository.
    pub fn between(&self, base: &str, head: &str) -> Self {
        Self { base: base.into(), head: head.into(), ..self.clone() }
    }

    /// One to which a larger file is [`Content::TooLarge`], so that it is not unpacked in vain.
    pub fn up_to(&self, max_file_bytes: usize) -> Self {
        Self { max_file_bytes, ..self.clone() }
    }

    pub(super) fn with_merged(&self, merged: HashMap<git2::Oid, Vec<u8>>) -> Self {
        Self { merged: Arc::new(merged), ..self.clone() }
    }

    pub(super) fn commit(&self, side: Side) -> &str {
        if side == Side::Left { &self.base } else { &self.head }
    }

    pub(super) fn git(&self) -> Git {
        let git = Git::new(&self.git_dir, &self.git_dir);
        self.extra_objects.iter().fold(git, |git, folder| git.alternate(folder))
    }

    pub(super) fn with_handle<T>(
        &self,
        read: impl FnOnce(&git2::Repository) -> Result<T, git2::Error>,
    ) -> Result<T, git2::Error> {
        let open = || {
            let handle = git2::Repository::open_bare(&self.git_dir)?;
            if let Some(folder) = &self.extra_objects {
                handle.odb()?.add_disk_alternate(&folder.to_string_lossy())?;
            }
            Ok(handle)
        };
        self.handles.lend(open, read)
    }

    pub(super) fn diff_tree(&self, renames: Renames) -> Git {
        let renames = if renames == Renames::Find { "--find-renames" } else { "--no-renames" };
        self.git().args([
            "diff-tree",
            "-r",
            "-z",
            "--raw",
            "--no-abbrev",
            "--ignore-submodules=none",
            "-l1000",
            renames,
        ])
    }

    /// Runs a [`Self::diff_tree`].
    pub(super) fn listed_entries(&self, git: Git) -> Result<Vec<Entry>> {
        let raw = git.args(["--"]).args(self.pathspecs.iter()).run("list the changed files", CHECK_REPOSITORY)?;
        entries::parse(&raw).ok_or_else(|| Error::new("git listed the changed files in an unknown form", "Update git."))
    }

    /// The changed files, as git itself counts them.
    pub fn entries(&self, renames: Renames) -> Result<Vec<Entry>> {
        let entries = self.listed_entries(self.diff_tree(renames).args([self.base.as_str(), &self.head]))?;
        match entries.windows(2).find(|pair| pair[0].path == pair[1].path) {
            Some(pair) => Err(Error::new(
                format!("two files are named {}, in bytes that are not UTF-8", pair[0].path),
                "Rename one.",
            )),
            None => Ok(entries),
        }
    }

    /// The file at `path`. The look-up is in git's tree, so neither `..` nor a symbolic link leads out of it.
    pub fn find(&self, side: Side, path: &str) -> Result<Option<Blob>> {
        let found = self.with_handle(|git| {
            // libgit2 knows the empty tree only by its SHA-1.
            if git2::Oid::hash_object_ext(git2::ObjectType::Tree, &[], git.object_format())?.to_string()
                == self.commit(side)
            {
                return Ok(None);
            }
            let entry = git.revparse_single(self.commit(side))?.peel_to_tree()?.get_path(Path::new(path)).ok();
            Ok(entry.and_then(|entry| Some(Blob { id: entry.id(), mode: Mode::from_bits(entry.filemode())? })))
        });
        found.context(format_args!("cannot look up {path}"), CHECK_REPOSITORY)
    }

    pub fn read(&self, side: Side, path: &str) -> Result<Option<Content>> {
        self.find(side, path)?.map(|blob| self.content(&blob)).transpose()
    }

    /// A file of any kind and size, as it is.
    pub fn bytes(&self, blob: &Blob) -> Result<Vec<u8>> {
        let stored = self.with_handle(|git| Ok(git.find_blob(blob.id)?.content().to_vec()));
        stored.or_else(|_| self.fetch(blob))
    }

    /// Only git itself can fetch what a partial clone left out.
    fn fetch(&self, blob: &Blob) -> Result<Vec<u8>> {
        self.git().args(["cat-file", "blob", &blob.id()]).run("read a file", CHECK_REPOSITORY)
    }

    pub fn content(&self, blob: &Blob) -> Result<Content> {
        self.content_or(blob, |_| None)
    }

    /// `as_text` may make text of a file that would count as binary.
    pub(super) fn content_or(&self, blob: &Blob, as_text: impl Fn(&[u8]) -> Option<String>) -> Result<Content> {
        if blob.mode == Mode::Submodule {
            return Ok(Content::Text(format!("Subproject commit {}\n", blob.id).into_bytes()));
        }
        let classify = |bytes: &[u8]| match bytes.len() {
            size if size > self.max_file_bytes => Content::TooLarge { bytes: size },
            size if bytes[..size.min(BINARY_SNIFF)].contains(&0) => {
                as_text(bytes).map_or(Content::Binary { bytes: size }, |text| Content::Text(text.into_bytes()))
            }
            _ => Content::Text(bytes.to_vec()),
        };
        if let Some(bytes) = self.merged.get(&blob.id) {
            return Ok(classify(bytes));
        }
        let stored = self.with_handle(|git| {
            let objects = git.odb()?;
            Ok(match objects.read_header(blob.id)?.0 {
                bytes if bytes > self.max_file_bytes => Content::TooLarge { bytes },
                bytes => {
                    self.handles.note_read(bytes);
                    classify(objects.read(blob.id)?.data())
                }
            })
        });
        stored.or_else(|_| Ok(classify(&self.fetch(blob)?)))
    }
}
