//! The one place that runs the `git` program.

use std::ffi::OsStr;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::error::{Context, Error, Result};

/// Set when Quorate runs from a hook or an alias; each would point git at something other than what we name.
const INHERITED: [&str; 6] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_LITERAL_PATHSPECS"];

/// As `git --version` puts it.
pub fn version() -> Result<String> {
    Git::new(Path::new("."), Path::new(".")).args(["version"]).text("run git", "Install git again.")
}

pub struct Git {
    command: Command,
    input: Option<Vec<u8>>,
    accepts_no_match: bool,
}

impl Git {
    /// A command on the repository at `git_dir`, run in `folder`.
    pub fn new(git_dir: &Path, folder: &Path) -> Self {
        let mut command = Command::new("git");
        command.current_dir(folder).env("LC_ALL", "C").env("GIT_TERMINAL_PROMPT", "0").env("GIT_OPTIONAL_LOCKS", "0");
        for name in INHERITED.iter() {
            _ = command.env_remove(name);
        }
        command.arg("--git-dir").arg(git_dir).args(["-c", "core.hooksPath=/dev/null", "-c", "core.splitIndex=false"]);
        Self { command, input: None, accepts_no_match: false }
    }

    pub fn args<S: AsRef<OsStr>>(mut self, args: impl IntoIterator<Item = S>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Lets git also read the objects in `folder`.
    pub fn alternate(self, folder: &Path) -> Self {
        // Quoted, since the variable is a list and the path may hold its separator.
        let quoted = folder.to_string_lossy().replace('\\', r"\\").replace('"', "\\\"");
        self.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", format!("\"{quoted}\""))
    }

    pub fn input(mut self, bytes: Vec<u8>) -> Self {
        self.input = Some(bytes);
        self
    }

    /// For `git grep`, whose status is 1 when nothing matches.
    pub fn accept_no_match(mut self) -> Self {
        self.accepts_no_match = true;
        self
    }

    /// Standard output. A failure is reported as "cannot `what`", with git's own words and `hint`.
    pub fn run(mut self, what: &str, hint: &str) -> Result<Vec<u8>> {
        let started = std::time::Instant::now();
        let stdin = if self.input.is_some() { Stdio::piped() } else { Stdio::null() };
        let spawned = self.command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child = spawned.context("cannot run git", "Install git and put it on PATH.")?;
        let output = std::thread::scope(|scope| {
            if let Some((mut stdin, input)) = child.stdin.take().zip(self.input) {
                // If git stops reading, its exit status says why.
                scope.spawn(move || _ = stdin.write_all(&input));
            }
            child.wait_with_output()
        });
        let output = output.context(format_args!("cannot {what}"), hint)?;
        tracing::debug!(what, status = output.status.code(), time = ?started.elapsed(), "git");
        if output.status.success() || (self.accepts_no_match && output.status.code() == Some(1)) {
            return Ok(output.stdout);
        }
        let complaint = String::from_utf8_lossy(&output.stderr);
        let lines: Vec<&str> =
            complaint.lines().filter(|line| !line.is_empty() && !line.starts_with("hint:")).collect();
        Err(Error::new(format!("cannot {what}: {}", lines.join("; ")), hint))
    }

    /// Standard output as one trimmed string.
    pub fn text(self, what: &str, hint: &str) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run(what, hint)?).trim().to_owned())
    }
}
