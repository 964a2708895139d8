//! Writes a small repository from files in memory, the same on every machine.

use std::path::Path;

use git2::build::TreeUpdateBuilder;
use git2::{FileMode, RepositoryInitOptions, Signature, Time};

use crate::error::{Context, Result};

/// A commit on top of the one before it, as the tip of a branch of its own.
pub struct SampleCommit<'a> {
    pub branch: &'a str,
    pub message: &'a str,
    /// The files that it adds or replaces.
    pub files: Vec<(&'a str, String)>,
}

pub fn write_sample(folder: &Path, commits: &[SampleCommit]) -> Result<()> {
    let write = || {
        let git =
            git2::Repository::init_opts(folder, RepositoryInitOptions::new().bare(true).external_template(false))?;
        let author = Signature::new("Quorate demo", "demo@example.invalid", &Time::new(1_790_000_000, 0))?;
        let mut tree = git.find_tree(git.treebuilder(None)?.write()?)?;
        let mut parent = None;
        for commit in commits {
            let mut update = TreeUpdateBuilder::new();
            for (path, content) in &commit.files {
                update.upsert(*path, git.blob(content.as_bytes())?, FileMode::Blob)?;
            }
            tree = git.find_tree(update.create_updated(&git, &tree)?)?;
            let branch = format!("refs/heads/{}", commit.branch);
            let id = git.commit(Some(&branch), &author, &author, commit.message, &tree, &Vec::from_iter(&parent))?;
            parent = Some(git.find_commit(id)?);
        }
        Ok::<_, git2::Error>(())
    };
    write().at_path("write a repository in", folder)
}
