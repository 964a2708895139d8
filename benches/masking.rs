//! Lists the added lines that masking changes in a repository's latest commits, for judging how many are innocent.
//!
//!     cargo bench --bench masking -- REPOSITORY COMMITS

use std::error::Error;

use git2::{Patch, Repository, TreeWalkMode, TreeWalkResult};
use quorate::review::FileRole;
use quorate::{paths, redact};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let [folder, wanted] = &arguments[..] else { return Err("give a repository and a number of commits".into()) };
    let git = Repository::open(folder)?;
    let text_of = |id| git.find_blob(id).map(|blob| String::from_utf8_lossy(blob.content()).into_owned());

    git.head()?.peel_to_tree()?.walk(TreeWalkMode::PreOrder, |folder, entry| {
        let path = format!("{folder}{}", String::from_utf8_lossy(entry.name_bytes()));
        if matches!(paths::role(&path), FileRole::Source | FileRole::Credentials) {
            redact::learn(redact::values_in(&path, &text_of(entry.id()).unwrap_or_default()));
        }
        TreeWalkResult::Ok
    })?;

    let mut history = git.revwalk()?;
    history.push_head()?;
    let commits = history.filter_map(|id| git.find_commit(id.ok()?).ok()).filter(|commit| commit.parent_count() == 1);
    let [mut read, mut added, mut masked, mut doubtful] = [0; 4];
    for commit in commits.take(wanted.parse()?) {
        read += 1;
        let diff = git.diff_tree_to_tree(Some(&commit.parent(0)?.tree()?), Some(&commit.tree()?), None)?;
        for (index, delta) in diff.deltas().enumerate() {
            let path = delta.new_file().path().map(|path| path.to_string_lossy()).unwrap_or_default();
            if paths::role(&path) != FileRole::Source {
                continue;
            }
            let (Ok(text), Ok(Some(patch))) = (text_of(delta.new_file().id()), Patch::from_diff(&diff, index)) else {
                continue;
            };
            let result = redact::mask_file(&path, &text);
            let lines: Vec<(&str, &str)> = text.lines().zip(result.text.lines()).collect();
            for hunk in 0..patch.num_hunks() {
                for row in 0..patch.num_lines_in_hunk(hunk)? {
                    let line = patch.line_in_hunk(hunk, row)?;
                    let Some(number) = line.new_lineno().filter(|_| line.origin() == '+') else { continue };
                    added += 1;
                    let (before, after) = lines[number as usize - 1];
                    if before != after {
                        let is_doubtful = result.doubtful_lines.contains(&number);
                        masked += 1;
                        doubtful += usize::from(is_doubtful);
                        println!("{path}:{number}{} {:.160}", if is_doubtful { " UNREAD" } else { "" }, before.trim());
                    }
                }
            }
        }
    }
    println!("{read} commits add {added} lines: {masked} are masked, and {doubtful} of those are not counted as read");
    Ok(())
}
