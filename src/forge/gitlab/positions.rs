//! The versions of a merge request's diff, and how GitLab wants a place in one named.

use std::fmt::Write;

use serde::Deserialize;
use serde_json::{Value, json};
use sha1::{Digest, Sha1};

use super::client::Client;
use super::notes::Comment;
use super::wire::{DiffRefs, FileDiff};
use crate::forge::failure::Failure;
use crate::forge::patch::{Patch, Row};
use crate::git::PullRef;
use crate::review::CommitId;

/// One for each push.
#[derive(Deserialize)]
pub struct ListedVersion {
    pub id: u64,
    pub head_commit_sha: Option<CommitId>,
}

#[derive(Deserialize)]
pub struct Version {
    #[serde(flatten)]
    refs: DiffRefs,
    diffs: Vec<FileDiff>,
}

impl Client {
    /// Newest first.
    pub fn versions(&self, pull: &PullRef) -> Result<Vec<ListedVersion>, Failure> {
        self.list(pull, "/versions")
    }

    /// `None` if `head` has never been the merge request's.
    pub fn version(&self, pull: &PullRef, all: &[ListedVersion], head: &CommitId) -> Result<Option<Version>, Failure> {
        let listed = all.iter().find(|version| version.head_commit_sha.as_ref() == Some(head));
        listed.map(|version| self.get(pull, &format!("/versions/{}", version.id))).transpose()
    }

    /// The diff that a review of `head` was planned from.
    pub fn reviewed_version(&self, pull: &PullRef, head: &CommitId) -> Result<Option<Version>, Failure> {
        let (_, refs) = self.merge_request(pull)?;
        if refs.head_sha == *head {
            // In one answer, GitLab leaves out the hunks of a large change's later files. In pages it gives them.
            return Ok(Some(Version { refs, diffs: self.list(pull, "/diffs")? }));
        }
        self.version(pull, &self.versions(pull)?, head)
    }
}

impl Version {
    pub fn file(&self, path: &str) -> Option<&FileDiff> {
        self.diffs.iter().find(|file| file.new_path == path)
    }

    /// `None` if the comment is not on this diff.
    pub fn position(&self, comment: &Comment) -> Option<Value> {
        let spot = comment.spot.as_ref()?;
        let file = self.file(&spot.path)?;
        let mut position = json!(self.refs);
        position["old_path"] = json!(file.old_path);
        position["new_path"] = json!(file.new_path);
        let Some((side, line)) = spot.line() else {
            position["position_type"] = json!("file");
            return Some(position);
        };
        position["position_type"] = json!("text");
        let patch = Patch::parse(&file.diff);
        let last = patch.row(side, line)?;
        // An unchanged line is found only by both of its numbers.
        for (name, number) in [("old_line", last.line.old), ("new_line", last.line.new)] {
            if let Some(number) = number {
                position[name] = json!(number);
            }
        }
        if comment.lines_above > 0 {
            let first = patch.row(side, line.checked_sub(comment.lines_above)?)?;
            position["line_range"] = json!({ "start": range_end(file, &first), "end": range_end(file, &last) });
        }
        Some(position)
    }
}

/// Without line numbers of its own, which some versions refuse.
fn range_end(file: &FileDiff, row: &Row) -> Value {
    let mut code = String::new();
    for byte in Sha1::digest(&file.new_path) {
        _ = write!(code, "{byte:02x}");
    }
    let mut end = json!({ "line_code": format!("{code}_{}_{}", row.old_counter, row.new_counter) });
    match (row.line.old, row.line.new) {
        (None, _) => end["type"] = json!("new"),
        (_, None) => end["type"] = json!("old"),
        _ => {}
    }
    end
}
