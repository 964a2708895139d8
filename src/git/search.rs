//! Questions about a whole commit: its files, where a text occurs, its history and its attributes.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use aho_corasick::AhoCorasick;
use rayon::prelude::*;

use super::snapshot::CHECK_REPOSITORY;
use super::{Blob, Content, Mode, Snapshot};
use crate::error::{Context, Result};
use crate::review::{FileRole, Side};

impl Snapshot {
    /// Every file of one commit, or those below some folders.
    pub fn files(&self, side: Side, folders: &[String]) -> Result<Vec<(String, Blob)>> {
        let git =
            self.git().args(["--literal-pathspecs", "ls-tree", "-r", "-z", "--full-tree", self.commit(side), "--"]);
        let listed = git
            .args(folders.iter().map(|folder| if folder.is_empty() { "." } else { folder }))
            .run("list the files", CHECK_REPOSITORY)?;
        let file = |row: &str| {
            let (about, path) = row.split_once('\t')?;
            Some((path.to_owned(), Blob::parse(about.split(' ').next()?, about.rsplit(' ').next()?)?))
        };
        Ok(String::from_utf8_lossy(&listed).split_terminator('\0').filter_map(file).collect())
    }

    /// How often each of `words` occurs as a whole word in the head commit. `git grep` would try them one by one.
    pub fn count_words(&self, words: &[&str]) -> Result<HashMap<String, usize>> {
        let words: Vec<&str> = HashSet::<&str>::from_iter(words.iter().copied()).into_iter().collect();
        let mut counts = HashMap::new();
        if words.is_empty() {
            return Ok(counts);
        }
        let finder = AhoCorasick::new(&words).context("cannot search for so many names", "Review it in parts.")?;
        let found_in = |(_, blob): &(String, Blob)| {
            let Content::Text(bytes) = self.decoded(blob)? else { return Ok(Vec::new()) };
            let is_in_a_word =
                |at: usize| bytes.get(at).is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
            let whole = finder
                .find_overlapping_iter(&bytes)
                .filter(|found| !is_in_a_word(found.start().wrapping_sub(1)) && !is_in_a_word(found.end()));
            Ok(whole.map(|found| found.pattern()).collect())
        };
        let mut files = self.files(Side::Right, &[])?;
        files.retain(|(path, _)| crate::paths::role(path) != FileRole::Image);
        self.prefetch(files.iter().map(|(_, blob)| *blob));
        for word in files.par_iter().map(found_in).collect::<Result<Vec<Vec<_>>>>()?.into_iter().flatten() {
            *counts.entry(words[word.as_usize()].to_owned()).or_default() += 1;
        }
        Ok(counts)
    }

    /// The names in one folder of the head commit; those of folders end in `/`.
    pub fn list(&self, folder: &str) -> Option<Vec<String>> {
        let listed = self.with_handle(|git| {
            let tree = git.revparse_single(&format!("{}:{folder}", self.head))?.peel_to_tree()?;
            let slash = |entry: &git2::TreeEntry| if entry.kind() == Some(git2::ObjectType::Tree) { "/" } else { "" };
            Ok(tree
                .iter()
                .map(|entry| format!("{}{}", String::from_utf8_lossy(entry.name_bytes()), slash(&entry)))
                .collect())
        });
        listed.ok()
    }

    /// The files of the head commit that hold any of `texts`, optionally below some paths or matching some globs.
    pub fn files_containing(&self, texts: &[&str], within: &[&str]) -> Result<Vec<String>> {
        // Globs are left to git.
        self.prefetch_where(|path| within.is_empty() || within.iter().any(|folder| path.starts_with(folder)));
        // In a form that no setting of the user's changes.
        let grep =
            self.git().args(["grep", "--no-color", "--no-recurse-submodules", "-a", "-l", "-z", "-F", "-f", "-"]);
        // git cannot search UTF-16, so it also lists every file with a byte-order mark.
        let patterns = [texts.join("\n").as_bytes(), b"\n\xff\xfe\n\xfe\xff"].concat();
        let grep = grep.args([&self.head, "--"]).args(within).input(patterns);
        let found = grep.accept_no_match().run("search", "Try a simpler search.")?;
        let finder = AhoCorasick::new(texts.iter().flat_map(|text| text.split('\n')))
            .context("cannot search", "Try a simpler search.")?;
        let holds_one = |path: &&str| {
            let Ok(Some(blob)) = self.find(Side::Right, path) else { return false };
            match self.decoded(&blob) {
                Ok(Content::Text(bytes)) => finder.is_match(&bytes),
                _ => false,
            }
        };
        let prefix = format!("{}:", self.head);
        let listed = String::from_utf8_lossy(&found);
        let mut paths: Vec<&str> =
            listed.split_terminator('\0').filter_map(|path| path.strip_prefix(&prefix)).collect();
        paths.retain(|path| crate::paths::role(path) != FileRole::Image);
        Ok(paths.into_par_iter().filter(holds_one).map(str::to_owned).collect())
    }

    /// The latest commits that touched `path`, one a line.
    pub fn history(&self, path: &str, most: usize) -> Result<String> {
        self.git()
            .args(["--literal-pathspecs", "log", "--no-show-signature", "--format=%h %as %s", &format!("-{most}")])
            .args([&self.head, "--", path])
            .text("read the history", "Check the path.")
    }

    /// Which of `paths` the base commit's attributes call generated or vendored.
    pub fn marked_generated(&self, paths: &[&str]) -> Result<HashSet<String>> {
        let folders: HashSet<&Path> = paths.iter().flat_map(|path| Path::new(path).ancestors().skip(1)).collect();
        let mut attribute_files = Vec::new();
        for folder in folders {
            let path = folder.join(".gitattributes").to_string_lossy().replace('\\', "/");
            if let Some(blob) = self.find(Side::Left, &path)?.filter(|blob| blob.mode != Mode::Symlink) {
                attribute_files.push(format!("100644 {}\t{path}\0", blob.id));
            }
        }
        if attribute_files.is_empty() {
            return Ok(HashSet::new());
        }
        // An index of the base's attribute files alone: neither the change nor the working tree has a say.
        let scratch = tempfile::tempdir().at_path("write in", &std::env::temp_dir())?;
        let run = |args: &[&str], input: String| {
            let git = self.git().env("GIT_INDEX_FILE", scratch.path().join("index")).args(args);
            git.input(input.into_bytes()).run("read the base commit's attributes", CHECK_REPOSITORY)
        };
        run(&["update-index", "-z", "--index-info"], attribute_files.concat())?;
        let query = ["check-attr", "--cached", "-z", "--stdin", "linguist-generated", "linguist-vendored"];
        let answers = run(&query, paths.iter().map(|path| format!("{path}\0")).collect())?;
        let answers = String::from_utf8_lossy(&answers);
        let fields: Vec<&str> = answers.split_terminator('\0').collect();
        Ok(fields.chunks_exact(3).filter(|row| matches!(row[2], "set" | "true")).map(|row| row[0].to_owned()).collect())
    }
}
