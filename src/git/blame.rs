//! Who last changed a line, and why.

use super::Snapshot;
use super::scratch::AUTHOR_EMAIL;
use super::snapshot::CHECK_REPOSITORY;
use crate::error::{Context, Result};
use crate::review::{CommitId, Side};

#[derive(Debug, Clone, PartialEq)]
pub struct Authorship {
    pub commit: CommitId,
    pub author: String,
    /// Seconds since 1970.
    pub time: i64,
    pub message: String,
    /// A shallow clone's history ends here, so the line may be older.
    pub is_at_cut: bool,
}

impl Snapshot {
    /// `None` if the line is not committed yet. Changes of white space do not count.
    pub fn blame(&self, side: Side, path: &str, line: u32) -> Result<Option<Authorship>> {
        // The user's list of commits to ignore is named relative to a working tree, and there is none here.
        let options = ["--literal-pathspecs", "blame", "--porcelain", "-w", "--no-textconv", "--no-ignore-revs-file"];
        let git = self.git().args(options).args([&format!("-L{line},{line}"), self.commit(side), "--", path]);
        let output = git.text("find who changed this line", CHECK_REPOSITORY)?;
        let id = output.split(' ').next().unwrap_or_default();
        let read = self.with_handle(|git| {
            let commit = git.revparse_single(id)?.peel_to_commit()?;
            let author = commit.author();
            let authorship = Authorship {
                commit: id.into(),
                author: String::from_utf8_lossy(author.name_bytes()).into_owned(),
                time: author.when().seconds(),
                message: String::from_utf8_lossy(commit.message_bytes()).into_owned(),
                is_at_cut: git.is_shallow() && output.lines().any(|line| line == "boundary"),
            };
            Ok((author.email_bytes() != AUTHOR_EMAIL.as_bytes()).then_some(authorship))
        });
        read.context("cannot read the commit", CHECK_REPOSITORY)
    }
}
