//! The person's own files: checking a change out, applying a fix, taking that back, and finding a file for their editor.

use crate::store::Journal;
use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::config::{ActionClass, Consent, Guard};
use crate::error::{Context, Error, Result};
use crate::git::{self, Blob, Content, LocalTarget, PullRef, Snapshot, Target};
use crate::home::replace_file;
use crate::paths;
use crate::review::{Act, NodeId, Reviewer, Side};
use crate::space::{SpaceHandle, Targets};
use crate::text::short_sha;

const BY_HAND: &str = "Nothing was changed. Make the fix by hand, or review the file as it is now.";

/// What takes an applied fix back.
pub struct Applied {
    file: PathBuf,
    before: Vec<u8>,
    after: Vec<u8>,
}

pub struct Editable {
    pub file: PathBuf,
    pub line: u32,
    /// Holds the file, if it is only a copy of the reviewed one.
    pub copy: Option<TempDir>,
}

/// A failure must not leave the person believing that their file is as it was.
fn replace_and_log(file: &Path, before: &[u8], after: &[u8], log: impl FnOnce() -> Result<()>) -> Result<()> {
    replace_file(file, after)?;
    log().map_err(|error| match replace_file(file, before) {
        Ok(()) => error,
        Err(_) => {
            Error::new(format!("{} was changed, but that was not logged: {}", file.display(), error.cause), error.hint)
        }
    })
}

/// Reaches the person's files, through the guard.
pub struct WorkingTree<'a> {
    pub(super) targets: Targets<'a>,
    pub(super) guard: &'a Guard,
}

impl WorkingTree<'_> {
    /// The folder that is verified or audited, or else the working tree here if it is on this change.
    fn working_folder(&self, target: &Target, space: &SpaceHandle, head: &str) -> Result<PathBuf> {
        let is_this_one = |local: &LocalTarget| {
            self.targets.resolve_local(local).is_ok_and(|now| now.is_live() && now.id == space.review().space.id)
        };
        let is_on_it = |repository: &git::Repository| {
            repository.has_checked_out(head)
                || matches!(target, Target::Local(local) if is_this_one(local))
                || is_this_one(&LocalTarget::Current)
        };
        let folder = match target {
            Target::Local(whole @ (LocalTarget::Project(_) | LocalTarget::Whole(_))) => {
                self.targets.resolve_local(whole)?.workdir
            }
            _ => self.targets.repository().ok().filter(is_on_it).and_then(|clone| clone.workdir().map(Path::to_owned)),
        };
        folder.ok_or_else(|| {
            let cause = format!("the working tree here is not on this change ({})", short_sha(head));
            Error::new(cause, "Check its branch out, and open the review from there.")
        })
    }

    /// A regular file there. No link is followed: the change may have made it.
    fn working_file(&self, target: &Target, space: &SpaceHandle, head: &str, path: &str) -> Result<PathBuf> {
        let workdir = &self.working_folder(target, space, head)?;
        let file = workdir.canonicalize().at_path("find", workdir)?.join(path);
        let is_gits_own = Path::new(path).iter().any(|part| part.eq_ignore_ascii_case(".git"));
        if is_gits_own || !file.is_file() || file.canonicalize().ok().as_ref() != Some(&file) {
            return Err(Error::new(format!("{path} is not a plain file in the working tree"), BY_HAND));
        }
        Ok(file)
    }

    pub fn apply_fix(
        &self,
        target: &Target,
        space: &SpaceHandle,
        snapshot: &Snapshot,
        id: &NodeId,
        consent: Consent,
    ) -> Result<Applied> {
        self.guard.check(ActionClass::ApplyFix, consent)?;
        let review = space.review();
        let fix = review.fix_of(id).and_then(|fix| fix.anchor.zip(fix.replacement));
        let (anchor, replacement) = fix.ok_or_else(|| Error::new("that fix no longer fits its lines", BY_HAND))?;
        if paths::has_extension(anchor.path, &["ipynb"]) {
            let cause = format!("{} is a notebook, and the fix is for the code of a cell", anchor.path);
            return Err(Error::new(cause, "Nothing was changed. Edit the cell in your notebook editor."));
        }
        let file = self.working_file(target, space, &review.space.meta.round.head, anchor.path)?;
        let snapshot = snapshot.between(&review.space.meta.round.base, &review.space.meta.round.head);
        let Some(Content::Text(reviewed)) = snapshot.read(Side::Right, anchor.path)? else {
            return Err(Error::new(
                format!("{} is not UTF-8 text, so a fix cannot be written to it", anchor.path),
                BY_HAND,
            ));
        };
        let before = fs::read(&file).at_path("read", &file)?;
        let after = git::splice(&reviewed, &before, (anchor.start, anchor.end), replacement)
            .map_err(|mismatch| Error::new(format!("the lines at {anchor} {mismatch}"), BY_HAND))?;
        let log = || space.log(Reviewer::Person, Act::AppliedFix, &format!("{id} at {anchor}"));
        replace_and_log(&file, &before, &after, log)?;
        Ok(Applied { file, before, after })
    }

    /// Puts the clone at hand on a branch named after the pull request, at `head`. Says which.
    pub fn check_out(&self, pull: &PullRef, space: &SpaceHandle, head: &str, consent: Consent) -> Result<String> {
        self.guard.check(ActionClass::CheckOut, consent)?;
        let Some((_, clone)) = self.targets.clone_of(pull) else {
            return Err(Error::new(format!("this folder is not a clone of {}", pull.repo), "Run it in one."));
        };
        let branch = format!("pr/{}", pull.number);
        let review = space.review();
        let log = space.journal(&Journal::Log)?;
        let checkouts = log.iter().filter(|entry| entry.what == Act::CheckedOut.into());
        let mut earlier_heads: Vec<&str> = checkouts.filter_map(|entry| entry.detail.split(' ').next()).collect();
        earlier_heads.extend(review.space.meta.rounds.iter().map(|round| round.head.as_str()));
        clone.switch_to(&branch, head, &earlier_heads)?;
        space.log(Reviewer::Person, Act::CheckedOut, &format!("{head} on the branch {branch}"))?;
        Ok(format!("Checked out {} on the branch {branch}", short_sha(head)))
    }

    pub fn take_back(&self, space: &SpaceHandle, applied: &Applied) -> Result<()> {
        let name = applied.file.display().to_string();
        if fs::read(&applied.file).at_path("read", &applied.file)? != applied.after {
            let cause = format!("{name} has been edited since the fix was applied");
            return Err(Error::new(cause, "Nothing was changed. Take the fix out by hand."));
        }
        let log = || space.log(Reviewer::Person, Act::TookFixBack, &name);
        replace_and_log(&applied.file, &applied.after, &applied.before, log)
    }

    /// The working tree's file if it is on this change, or else a read-only copy of `blob`.
    pub fn editable(
        &self,
        target: &Target,
        space: &SpaceHandle,
        snapshot: &Snapshot,
        path: &str,
        blob: &Blob,
        line: u32,
    ) -> Result<Editable> {
        let Content::Text(shown) = snapshot.content(blob)? else {
            return Err(Error::new(format!("{path} is not text"), "Open it with another program."));
        };
        if let Ok(file) = self.working_file(target, space, &snapshot.head, path) {
            let line = git::line_in(&shown, &fs::read(&file).at_path("read", &file)?, line);
            return Ok(Editable { file, line, copy: None });
        }
        let folder =
            tempfile::Builder::new().prefix("quorate-").tempdir().at_path("write in", &std::env::temp_dir())?;
        let file = folder.path().join(Path::new(path).file_name().unwrap_or("file".as_ref()));
        let write = || {
            fs::write(&file, shown)?;
            let mut permissions = fs::metadata(&file)?.permissions();
            permissions.set_readonly(true);
            fs::set_permissions(&file, permissions)
        };
        write().at_path("write", &file)?;
        Ok(Editable { file, line, copy: Some(folder) })
    }
}
