//! The list of changed files, which costs almost nothing because no content is read.

use crate::review::FileStatus;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Mode {
    File,
    Executable,
    Symlink,
    Submodule,
}

impl Mode {
    pub(super) fn from_bits(bits: i32) -> Option<Self> {
        match bits & 0o170_000 {
            0o100_000 => Some(if bits & 0o100 == 0 { Self::File } else { Self::Executable }),
            0o120_000 => Some(Self::Symlink),
            0o160_000 => Some(Self::Submodule),
            _ => None,
        }
    }
}

/// One version of a file. For a submodule, the id is that of a commit which is not in this repository.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Blob {
    pub(super) id: git2::Oid,
    pub mode: Mode,
}

impl Blob {
    pub fn id(&self) -> String {
        self.id.to_string()
    }

    pub(super) fn parse(mode: &str, id: &str) -> Option<Self> {
        let format = if id.len() == 64 { git2::ObjectFormat::Sha256 } else { git2::ObjectFormat::Sha1 };
        let mode = Mode::from_bits(i32::from_str_radix(mode, 8).ok()?)?;
        Some(Self { id: git2::Oid::from_str_ext(id, format).ok()?, mode })
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Entry {
    pub path: String,
    /// Set for a rename.
    pub old_path: Option<String>,
    pub old: Option<Blob>,
    pub new: Option<Blob>,
}

impl Entry {
    pub fn status(&self) -> FileStatus {
        match (self.old, self.new) {
            (None, _) => FileStatus::Added,
            (_, None) => FileStatus::Deleted,
            _ if self.old_path.is_some() => FileStatus::Renamed,
            _ => FileStatus::Modified,
        }
    }

    /// The file's name in the base commit.
    pub fn base_path(&self) -> &str {
        self.old_path.as_deref().unwrap_or(&self.path)
    }
}

/// Finding renames reads content, so the first frame does without.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Renames {
    Find,
    Skip,
}

/// Reads the output of `git diff-tree --raw -z`, sorted by path.
pub(super) fn parse(raw: &[u8]) -> Option<Vec<Entry>> {
    let raw = String::from_utf8_lossy(raw);
    let mut fields = raw.split_terminator('\0');
    let mut entries = Vec::new();
    while let Some(header) = fields.next() {
        let [old_mode, new_mode, old_id, new_id, status] = header.strip_prefix(':')?.split(' ').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let old_path = if status.starts_with('R') { Some(fields.next()?.to_owned()) } else { None };
        let old = Blob::parse(old_mode, old_id);
        let new = Blob::parse(new_mode, new_id);
        entries.push(Entry { path: fields.next()?.to_owned(), old_path, old, new });
    }
    entries.sort_by(|one, other| one.path.cmp(&other.path));
    Some(entries)
}
