//! The jobs beside reviewing: testing, fixing, proving, auditing and judging a patch. Doc comments on arguments are
//! what models read.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::review::{Tier, line_number, parse_leniently};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Worker {
    Tester,
    Fixer,
    /// A fixer on the top tier, aimed at one finding.
    Escalation,
    Prover,
    Auditor,
    /// The judge of an audit's patches.
    Arbiter,
}

impl Worker {
    pub fn name(self) -> &'static str {
        match self {
            Self::Tester => "tester",
            Self::Fixer | Self::Escalation => "fixer",
            Self::Prover => "prover",
            Self::Auditor => "auditor",
            Self::Arbiter => "judge",
        }
    }

    pub fn tier(self) -> Tier {
        if matches!(self, Self::Escalation | Self::Arbiter) { Tier::Top } else { Tier::Mid }
    }

    pub(super) fn has_tool(self, name: &str) -> bool {
        let own: &[&str] = match self {
            Self::Tester => {
                &["open_page", "click", "type_text", "press_key", "wait", "report_promise", "add_review_node"]
            }
            Self::Fixer | Self::Escalation => &["edit_file", "write_file"],
            Self::Prover => &["edit_file", "write_file", "submit_proof"],
            Self::Auditor => &["edit_file", "write_file", "add_review_node"],
            // Each look-up would send the whole conversation to the most expensive model again.
            Self::Arbiter => return name == "rule_on_patch",
        };
        own.contains(&name) || matches!(name, "read_file" | "list_files" | "search" | "find_symbol" | "finish_review")
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct EditFile {
    pub path: String,
    /// Text that stands exactly once in the file, without line numbers.
    pub old_text: String,
    pub new_text: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct WriteFile {
    pub path: String,
    /// The whole file.
    #[serde(default)]
    pub content: String,
    /// True removes the file instead.
    #[serde(default)]
    pub delete: bool,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct SubmitProof {
    pub test_path: String,
    /// A shell command that runs only that test, and exits with 0 if it passes.
    pub command: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum PatchRuling {
    Authorize,
    Reject,
    SendBack,
}

parse_leniently!(PatchRuling, "ruling");

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct RuleOnPatch {
    /// What you checked, and what decides it.
    pub reason: String,
    pub ruling: PatchRuling,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct ReportPromise {
    pub number: usize,
    /// What you did, and what you saw.
    pub evidence: String,
    pub kept: bool,
    /// For a broken promise, the source file where the fix belongs.
    pub path: Option<String>,
    #[serde(default, deserialize_with = "line_number")]
    pub line: Option<u32>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct OpenPage {
    /// A path on the site, such as `/cart`.
    pub path: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Click {
    /// A CSS selector, or the text on a control.
    pub target: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct TypeText {
    /// A CSS selector, or the field's label.
    pub target: String,
    pub text: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct PressKey {
    /// Key names with spaces between them, such as `ArrowLeft ArrowLeft Space`. At most 50.
    pub keys: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Wait {
    /// At most 5000. With 0 it only reads the page.
    #[serde(default)]
    pub milliseconds: u64,
}
