//! The arguments that name a change.

use std::io::{IsTerminal, Read};
use std::path::Path;

use clap::Args;

use crate::error::{Context, Error, Result};
use crate::git::{LocalTarget, Target};

#[derive(Args)]
pub struct WholeChange {
    /// A pull request, a range, a branch, a commit, a revset or a patch; without it, your branch and its uncommitted work
    target: Option<Target>,
    /// The index against HEAD
    #[arg(long, conflicts_with_all = ["target", "uncommitted"])]
    staged: bool,
    /// The working tree against HEAD
    #[arg(long, conflicts_with = "target")]
    uncommitted: bool,
}

#[derive(Args)]
pub struct Change {
    #[command(flatten)]
    whole: WholeChange,
    /// Only these paths
    #[arg(last = true, value_name = "PATH", value_parser = path)]
    paths: Vec<String>,
}

impl WholeChange {
    /// It reads a piped patch, so call it once.
    pub fn target(&self) -> Result<Target> {
        Ok(match &self.target {
            Some(Target::Local(LocalTarget::PatchFile(file))) if file == Path::new("-") => {
                Target::Local(LocalTarget::PatchText(read_patch()?.into()))
            }
            Some(target) => target.clone(),
            None if self.staged => Target::Local(LocalTarget::Staged),
            None if self.uncommitted => Target::Local(LocalTarget::Uncommitted),
            None => Target::default(),
        })
    }
}

impl Change {
    pub fn target(&self) -> Result<Target> {
        Ok(self.whole.target()?.only(self.paths.clone()))
    }
}

/// Taken for a path, a misplaced `--fail-on` or `--no-model` would be lost without a word.
fn path(word: &str) -> Result<String, String> {
    if word.starts_with("--") {
        return Err(format!("options go before `--`; for a file of that name, write ./{word}"));
    }
    Ok(word.to_owned())
}

fn read_patch() -> Result<Vec<u8>> {
    const PIPE_ONE: &str = "Pipe one in: `git diff | quorate open -`.";
    if std::io::stdin().is_terminal() {
        return Err(Error::new("`-` stands for a patch on standard input", PIPE_ONE));
    }
    let mut patch = Vec::new();
    std::io::stdin().read_to_end(&mut patch).context("cannot read the patch", PIPE_ONE)?;
    Ok(patch)
}
