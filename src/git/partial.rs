//! Fetches in one request what a partial clone left out. Left to itself, git would connect once for each file.

use super::{Blob, Mode, Snapshot};
use crate::review::Side;

impl Snapshot {
    /// The remote that has the rest, if this is a partial clone.
    fn promisor(&self) -> Option<String> {
        let named = self.with_handle(|git| {
            let config = git.config()?;
            let is_promisor = |name: &&str| config.get_bool(&format!("remote.{name}.promisor")) == Ok(true);
            Ok(git.remotes()?.iter().flatten().find(is_promisor).map(str::to_owned))
        });
        named.ok()?
    }

    /// Those of `blobs` that can be read without a fetch.
    pub fn at_hand<T>(&self, mut blobs: Vec<(T, Blob)>) -> Vec<(T, Blob)> {
        if self.promisor().is_some() {
            _ = self.with_handle(|git| {
                let objects = git.odb()?;
                blobs.retain(|(_, blob)| objects.exists_ext(blob.id, git2::OdbLookupFlags::NO_REFRESH));
                Ok(())
            });
        }
        blobs
    }

    /// A failure is reported by whatever then reads the file.
    pub fn prefetch(&self, blobs: impl Iterator<Item = Blob>) {
        let Some(remote) = self.promisor() else { return };
        let missing = self.with_handle(|git| {
            let objects = git.odb()?;
            let is_missing = |blob: &Blob| {
                blob.mode != Mode::Submodule && !objects.exists_ext(blob.id, git2::OdbLookupFlags::NO_REFRESH)
            };
            Ok(blobs.filter(is_missing).map(|blob| blob.id() + "\n").collect::<String>())
        });
        if let Some(ids) = missing.ok().filter(|ids| !ids.is_empty()) {
            let fetch = self.git().args(["-c", "fetch.negotiationAlgorithm=noop", "fetch", "--stdin", "--no-tags"]);
            let fetch = fetch.args(["--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-maintenance"]);
            _ = fetch.args(["--filter=blob:none", "--", &remote]).input(ids.into_bytes()).run("fetch", "");
        }
    }

    /// The same for some of the head's files, by path.
    pub fn prefetch_where(&self, is_wanted: impl Fn(&str) -> bool) {
        let files = self.promisor().and_then(|_| self.files(Side::Right, &[]).ok()).into_iter().flatten();
        self.prefetch(files.filter(|(path, _)| is_wanted(path)).map(|(_, blob)| blob));
    }
}
