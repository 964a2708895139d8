//! Splits the diff of a whole pull request by file.

use crate::forge::patch::Patch;
use crate::forge::types::FilePatch;

/// Only the files that have hunks. No line of a hunk can start like a file's header.
pub(super) fn file_patches(diff: &str) -> Vec<FilePatch> {
    diff.split("\ndiff --git ").filter_map(file_patch).collect()
}

fn file_patch(section: &str) -> Option<FilePatch> {
    let (header, hunks) = section.split_at(section.find("\n@@ ")?);
    let name = |start: &str| header.lines().find_map(|line| path(line.strip_prefix(start)?));
    let old_path = name("--- ");
    let path = name("+++ ").or_else(|| old_path.clone())?;
    Some(FilePatch { old_path: old_path.filter(|old| *old != path), path, patch: Patch::parse(hunks) })
}

/// `None` for `/dev/null`. git ends a name that has a space with a tab, and quotes one that has a quote or a tab.
fn path(written: &str) -> Option<String> {
    let written = written.trim_end_matches('\t');
    let name: String = if written.starts_with('"') { serde_json::from_str(written).ok()? } else { written.to_owned() };
    name.strip_prefix("a/").or(name.strip_prefix("b/")).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_are_named_whatever_was_done_to_them() {
        let diff = "diff --git a/old é b/new é\n--- a/old é\t\n+++ b/new é\t\n@@ -1 +1 @@\n--- a/x\n+++ b/x\n\
                    diff --git a/logo.png b/logo.png\nBinary files differ\n\
                    diff --git a/gone b/gone\n--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-diff --git a/y b/y\n\
                    diff --git \"a/q\\\"\" \"b/q\\\"\"\n--- /dev/null\n+++ \"b/q\\\"\"\n@@ -0,0 +1 @@\n+a\n";
        let files = file_patches(diff);
        let names: Vec<_> = files.iter().map(|file| (file.path.as_str(), file.old_path.as_deref())).collect();
        assert_eq!(names, [("new é", Some("old é")), ("gone", None), ("q\"", None)]);
    }
}
