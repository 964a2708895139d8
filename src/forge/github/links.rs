//! The addresses of GitHub's web pages.

use crate::forge::types::CodeLink;
use crate::git::{PullRef, RepoRef};

pub fn pull_url(site: &str, pull: &PullRef) -> String {
    format!("{site}/{}/pull/{}", pull.repo, pull.number)
}

pub fn code_url(site: &str, repo: &RepoRef, link: &CodeLink) -> String {
    // Without `plain`, Markdown is shown rendered, and has no lines to point at.
    let lines = match link.lines {
        None => String::new(),
        Some((start, end)) if start == end => format!("?plain=1#L{start}"),
        Some((start, end)) => format!("?plain=1#L{start}-L{end}"),
    };
    format!("{site}/{repo}/blob/{}/{}{lines}", link.commit, link.encoded_path())
}
