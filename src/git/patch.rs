//! A patch as a commit of Quorate's own.
//!
//! Its base is always a commit of the repository, because settings and rules are read from the base.

use std::path::Path;

use super::command::Git;
use super::jujutsu::Workspace;
use super::scratch::{self, FIXED_TIME};
use super::snapshot::CHECK_REPOSITORY;
use super::{Head, LocalChange, Repository, Snapshot, Work};
use crate::error::{Context, Error, Result};
use crate::text::{digest, short_sha};

/// A patch that does not apply on `HEAD` is tried before this many of the latest commits to its files.
const MAX_EARLIER_BASES: usize = 20;
const MAKE_IT_AGAIN: &str = "Make it with `git diff --binary --no-color`, `git format-patch` or `diff -ruN`.";

pub struct Patch {
    label: String,
    /// A file that is written again is the next version of one change. Piped text has only its content to go by.
    identity: String,
    bytes: Vec<u8>,
}

/// One way to read a patch.
struct Reading {
    subjects: Vec<String>,
    messages: Vec<String>,
    diff: Vec<u8>,
}

impl Patch {
    pub fn from_file(file: &Path) -> Result<Self> {
        Ok(Self {
            label: file.file_name().unwrap_or_default().display().to_string(),
            identity: file.display().to_string(),
            bytes: std::fs::read(file).at_path("read", file)?,
        })
    }

    pub fn from_standard_input(bytes: &[u8]) -> Self {
        Self { label: "piped patch".to_owned(), identity: digest(32, [bytes]), bytes: bytes.to_vec() }
    }

    /// Git ends its own lines with LF, so CRLF on those was added on the way. The code's lines may still have had it.
    fn spellings(&self) -> Vec<Vec<u8>> {
        let bytes = self.bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.bytes);
        let lines = || bytes.strip_suffix(b"\n").unwrap_or(bytes).split(|byte| *byte == b'\n');
        let joined = |lines: Vec<&[u8]>| [lines.join(&b'\n'), vec![b'\n']].concat();
        let mut spellings = vec![joined(lines().collect())];
        let is_header = |line: &&[u8]| line.starts_with(b"diff ") || line.starts_with(b"+++ ");
        if lines().find(is_header).is_some_and(|line| line.ends_with(b"\r")) {
            spellings.insert(0, joined(lines().map(|line| line.strip_suffix(b"\r").unwrap_or(line)).collect()));
        }
        spellings
    }

    /// `git apply` passes over what it does not understand, and the review would be of less than the patch says.
    fn check_is_whole(&self, diff: &str) -> Result<()> {
        let is_from_git = diff.lines().any(|line| line.starts_with("diff --git "));
        let is_left_out = |line: &&str| {
            ["Only in ", "diff --cc ", "diff --combined "].iter().any(|start| line.starts_with(start))
                || (!is_from_git && line.starts_with("Binary files "))
        };
        if let Some(line) = diff.lines().find(is_left_out) {
            return Err(Error::new(format!("{} does not hold all of its change: “{line}”", self.label), MAKE_IT_AGAIN));
        }
        if diff.contains('\0') {
            return Err(Error::new(format!("{} is UTF-16 or not text", self.label), "Save it as UTF-8."));
        }
        if !is_from_git && !diff.lines().any(|line| line.starts_with("+++ ")) {
            return Err(Error::new(format!("{} holds no unified diff", self.label), MAKE_IT_AGAIN));
        }
        Ok(())
    }
}

impl Reading {
    /// Git takes mail apart, since its body may be encoded.
    fn of(bytes: Vec<u8>, git: &dyn Fn() -> Git, folder: &Path) -> Result<Self> {
        let text = String::from_utf8_lossy(&bytes);
        let mut headers = text.lines().take_while(|line| !line.is_empty() && !line.starts_with("--- "));
        if !headers.any(|line| line.starts_with("Subject: ")) {
            return Ok(Self { subjects: Vec::new(), messages: Vec::new(), diff: bytes });
        }
        const WHAT: &str = "read the mail";
        let mails = tempfile::tempdir_in(folder).at_path("write in", folder)?;
        let split = git().args(["mailsplit", "--keep-cr", "-b"]).args([format!("-o{}", mails.path().display())]);
        let count: usize = split.input(bytes).text(WHAT, MAKE_IT_AGAIN)?.parse().context(WHAT, MAKE_IT_AGAIN)?;
        let read = |file: &Path| std::fs::read(file).at_path("read", file);
        let message = mails.path().join("message");
        let diff = mails.path().join("diff");
        let mut reading = Self { subjects: Vec::new(), messages: Vec::new(), diff: Vec::new() };
        for number in 1..=count {
            let mail = read(&mails.path().join(format!("{number:04}")))?;
            let about = git().args(["mailinfo", "--no-scissors"]).args([&message, &diff]).input(mail);
            let about = about.text(WHAT, MAKE_IT_AGAIN)?;
            let subject = about.lines().find_map(|line| line.strip_prefix("Subject: ")).unwrap_or_default();
            let body = String::from_utf8_lossy(&read(&message)?).into_owned();
            reading.messages.push(format!("{subject}\n\n{body}").trim().to_owned());
            reading.subjects.push(subject.to_owned());
            reading.diff.extend(read(&diff)?);
        }
        Ok(reading)
    }

    /// The options that strip the names' prefixes, likeliest first. A new file would apply under a wrong name too.
    fn prefix_options(&self) -> &'static [&'static str] {
        let text = String::from_utf8_lossy(&self.diff);
        let names: Vec<&str> = text.lines().filter_map(|line| line.strip_prefix("diff --git ")).collect();
        let is_one_name_twice = |names: &&str| {
            let middle = names.len() / 2;
            names.get(..middle).is_some_and(|first| Some(first) == names.get(middle + 1..))
        };
        let shows_prefixes = |line: &str| line.starts_with("+++ b/") || line.starts_with("diff -");
        if names.iter().any(is_one_name_twice) {
            &["-p0"]
        } else if text.lines().any(shows_prefixes) {
            &["-p1", "-p0"]
        } else {
            &["-p0", "-p1"]
        }
    }

    /// The tree of `base` with the patch applied.
    fn apply_on(&self, base: &str, git: &dyn Fn() -> Git) -> Result<String> {
        const NEXT_STEP: &str =
            "Check out the commit that it was made for, and check that no editor or mailer has changed its whitespace.";
        git().args(["read-tree", base]).run("read the commit", CHECK_REPOSITORY)?;
        let apply = |prefix: &&str| {
            let apply = git().args(["apply", "--cached", "--whitespace=nowarn", "--no-ignore-whitespace", prefix, "-"]);
            apply.input(self.diff.clone()).run("apply the patch", NEXT_STEP)
        };
        first_success(self.prefix_options().iter().map(apply))?;
        git().args(["write-tree", "--missing-ok"]).text("commit", CHECK_REPOSITORY)
    }

    /// The commits before each of the latest changes to the patch's files.
    fn earlier_bases(&self, head: &str, git: &dyn Fn() -> Git) -> Result<Vec<String>> {
        let list = git().args(["apply", "--numstat", "-z", self.prefix_options()[0], "-"]).input(self.diff.clone());
        let listed = list.run("read the patch", MAKE_IT_AGAIN)?;
        let listed = String::from_utf8_lossy(&listed);
        let paths = listed.split_terminator('\0').filter_map(|row| row.splitn(3, '\t').nth(2));
        let log = git().args(["--literal-pathspecs", "log", "--stdin", "--first-parent", "--no-show-signature"]);
        let input = [head, "--"].into_iter().chain(paths).collect::<Vec<_>>().join("\n") + "\n";
        let log = log.args(["--format=%P".to_owned(), format!("-{MAX_EARLIER_BASES}")]).input(input.into_bytes());
        let parents = log.text("list the commits", CHECK_REPOSITORY)?;
        Ok(parents.lines().filter_map(|line| line.split_whitespace().next()).map(str::to_owned).collect())
    }
}

/// The first attempt that succeeds, or else the first one's error. There must be an attempt.
fn first_success<T>(attempts: impl Iterator<Item = Result<T>>) -> Result<T> {
    let mut first_error = None;
    for attempt in attempts {
        match attempt {
            Ok(value) => return Ok(value),
            Err(error) => _ = first_error.get_or_insert(error),
        }
    }
    Err(first_error.expect("there is an attempt"))
}

impl Repository {
    pub(super) fn resolve_patch(&self, patch: &Patch, snapshots: &Path) -> Result<LocalChange> {
        let nothing = self.empty_tree()?.to_string();
        let head = match Workspace::of(self).filter(|workspace| !workspace.is_colocated()) {
            Some(workspace) => workspace.parent_of_working_copy()?,
            None => self.head_commit().map(|commit| commit.id().to_string()),
        };
        let head = head.unwrap_or_else(|| nothing.clone());
        let writable = Snapshot::new(self.common_dir(), None, head.as_str().into(), head.as_str().into());
        let writable = writable.writable(snapshots)?;
        let folder = tempfile::tempdir().at_path("write in", &std::env::temp_dir())?;
        let git = || writable.git_with(&folder.path().join("index"), folder.path());

        let mut readings = Vec::new();
        for bytes in patch.spellings() {
            readings.push(Reading::of(bytes, &git, folder.path())?);
        }
        let reading = &readings[0];
        patch.check_is_whole(&String::from_utf8_lossy(&reading.diff))?;
        let apply_on = |base: String| {
            first_success(readings.iter().map(|reading| reading.apply_on(&base, &git))).map(|tree| (base, tree))
        };
        let (base, tree) = apply_on(head.clone()).or_else(|error| {
            let earlier = reading.earlier_bases(&head, &git).unwrap_or_default();
            earlier.into_iter().find_map(|base| apply_on(base).ok()).ok_or(error)
        })?;

        let title = reading.subjects.first().cloned().unwrap_or_else(|| "A patch".to_owned());
        let parent = (base != nothing).then_some(base.as_str());
        let work = Work {
            base: ":patch".to_owned(),
            head: Head::Fixed(patch.identity.clone()),
            worktree: String::new(),
            merge_base: base.as_str().into(),
            commit: base.as_str().into(),
            snapshot: scratch::commit(git(), &tree, parent, FIXED_TIME, &title)?.into(),
            log: None,
        };
        let label = if base == head {
            patch.label.clone()
        } else {
            format!("{} on {}, not on HEAD", patch.label, short_sha(&base))
        };
        let description = reading.messages.join("\n\n");
        Ok(LocalChange { description, ..self.change_of(&patch.identity, label, title, work, snapshots) })
    }
}
