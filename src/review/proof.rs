//! A model's edits, the result of a command, and a proof made of both.

use serde::{Deserialize, Serialize};

/// One run of a command.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ran {
    /// Absent if it was stopped, or could not be started.
    pub status: Option<i32>,
    /// The end of what it printed.
    pub output: String,
}

impl Ran {
    pub fn passed(&self) -> bool {
        self.status == Some(0)
    }
}

/// A unified diff.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Edits {
    /// Only for applying: it may hold credentials.
    pub exact: String,
    /// The same without the credentials of the files that it changes. It hides nothing that a model wrote.
    pub shown: String,
}

/// A test for a finding, and a fix that should make it pass.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Proof {
    /// These two are patches against the head.
    pub test: Edits,
    pub fix: Edits,
    pub command: String,
    /// Without the fix, and with it.
    pub runs: Option<[Ran; 2]>,
}

impl Proof {
    /// Only Quorate's own two runs decide this.
    pub fn is_reproduced(&self) -> bool {
        self.runs.as_ref().is_some_and(|[head, fixed]| head.status.is_some_and(|status| status != 0) && fixed.passed())
    }

    pub fn outcome(&self) -> &'static str {
        match &self.runs {
            None => "its test has not been run",
            Some(_) if self.is_reproduced() => "reproduced",
            Some([head, _]) if head.passed() => "not reproduced: its test passes without the fix",
            Some([head, _]) if head.status.is_none() => "not reproduced: its test could not run to its end",
            Some(_) => "not reproduced: its test fails with the fix too",
        }
    }
}

impl std::fmt::Display for Proof {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}\n\n$ {}\n", self.outcome(), self.command)?;
        for (ran, how) in self.runs.iter().flatten().zip(["Without", "With"]) {
            let status = ran.status.map_or("no status".to_owned(), |status| format!("status {status}"));
            write!(formatter, "\n{how} the fix, {status}:\n{}\n", crate::text::last_lines(&ran.output, 30))?;
        }
        write!(formatter, "\n{}\n{}", self.test.shown, self.fix.shown)
    }
}
