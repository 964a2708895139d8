//! The command line's grammar.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use super::change::{Change, WholeChange};
use super::finishing::{Browse, Merge, OnPull};
use crate::config::Provider;
use crate::git::Target;
use crate::review::{Layer, Level, Selection};

const TARGETS: &str = "\
TARGET is one of:
  (none)             the current branch against the default branch, uncommitted work included
  123, #123          that pull request of this clone's remote
  owner/repo#123     a pull request, from any folder; its URL works too
  BASE..HEAD         from the merge base of the two to HEAD
  BRANCH, COMMIT     the branch against the default branch; that one commit
  --staged           the index against HEAD; --uncommitted is the working tree against it
  FILE.patch, -      that patch, from a file or standard input
  REVSET             in a Jujutsu repository: a change, a bookmark or a stack
  TARGET -- PATH...  only those paths
  verify:DIR         the record of `quorate verify DIR`; audit:DIR likewise";

/// Code review in the terminal: a panel files findings, fixed rules give a verdict, and you decide what is published.
#[derive(Parser)]
#[command(name = "quorate", version, after_help = TARGETS)]
pub struct Arguments {
    /// Without one, the inbox is opened
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Read and triage a change while its review runs in the background
    #[command(after_help = TARGETS)]
    Open {
        #[command(flatten)]
        change: Change,
        /// Run only the checks; R runs the seats
        #[arg(long)]
        no_model: bool,
        /// light, balanced or thorough
        #[arg(long)]
        level: Option<Level>,
    },
    /// A sample review: no key, no network and no repository needed
    Demo {
        /// Ask your own model instead of replaying the recorded one
        #[arg(long)]
        live: bool,
        /// Print the review as JSON instead of opening it
        #[arg(long)]
        json: bool,
    },
    /// Review a change and print the result
    #[command(after_help = TARGETS)]
    Review {
        #[command(flatten)]
        change: Change,
        /// Run only the checks
        #[arg(long)]
        no_model: bool,
        /// light, balanced or thorough
        #[arg(long)]
        level: Option<Level>,
        #[command(flatten)]
        output: Output,
        /// Exit with 1 if the verdict is this or more severe
        #[arg(long)]
        fail_on: Option<FailOn>,
        /// Review every pull request that waits for your review, within one budget
        #[arg(long, conflicts_with_all = ["target", "staged", "uncommitted", "paths", "no_model", "format"])]
        inbox: bool,
        /// Tokens for all of them, in place of `budget.inbox_tokens`
        #[arg(long, requires = "inbox", value_name = "TOKENS")]
        budget: Option<u64>,
        /// Run the `serve` and `bench` commands for the measured axes without asking
        #[arg(long, conflicts_with = "inbox")]
        yes: bool,
    },
    /// Test whether a project works: its code, security, links, accessibility, promises and pages in a browser
    Verify(Verify),
    /// Review a whole repository, and with --fix patch it on a branch
    Audit(Audit),
    /// Hand the confirmed findings of a change to a fixer, and get a patch
    Repair {
        #[command(flatten)]
        change: Change,
        /// Run the `build` command without asking
        #[arg(long)]
        yes: bool,
    },
    /// Have a test written for a P0 or P1, and run it without the fix and with it
    Prove {
        /// The finding's id, or its first four characters
        id: String,
        #[command(flatten)]
        change: Change,
        /// Run the test without asking
        #[arg(long)]
        yes: bool,
    },
    /// Print the stored review; runs no reviewer
    Show {
        #[command(flatten)]
        change: Change,
        #[command(flatten)]
        output: Output,
    },
    /// For a coding agent: block until the review is handed over, then print the comments and findings
    #[command(after_help = TARGETS)]
    Wait {
        #[command(flatten)]
        change: Change,
        /// Give up after this long, with exit status 2
        #[arg(long, value_name = "SECONDS")]
        timeout: Option<u64>,
    },
    /// Add another tool's findings: JSON Lines, SARIF, rdjson or an exported review
    #[command(allow_missing_positional = true)]
    Import {
        #[command(flatten)]
        change: WholeChange,
        /// The file, or - for standard input
        file: PathBuf,
        /// The name for rows that give none, or for a report's tool
        #[arg(long)]
        reviewer: Option<String>,
        /// Where a report's tool ran, from the repository's root
        #[arg(long)]
        folder: Option<String>,
    },
    /// Write the stored review's findings to a file that `import` reads
    #[command(allow_missing_positional = true)]
    Export {
        #[command(flatten)]
        change: WholeChange,
        /// The file, or - for standard output
        file: PathBuf,
    },
    /// Rule on a finding
    Node {
        /// What you decide
        ruling: NodeRuling,
        /// The finding's id, or its first four characters
        id: String,
        /// Kept in the log
        #[arg(long)]
        reason: Option<String>,
    },
    /// Stop a seat that failed or is incomplete from holding the verdict
    Waive {
        /// Such as engineer, or checks
        seat: String,
        #[command(flatten)]
        change: Change,
    },
    /// Send the review to the pull request
    Publish(Publish),
    /// Approve a pull request, in your own words only
    Approve(OwnReview),
    /// Send a review that only comments, in your own words only
    Comment(OwnReview),
    /// Request changes, in your own words only
    RequestChanges(OwnReview),
    /// Merge exactly the head that you reviewed
    Merge(Merge),
    /// Put this clone on a pull request's head, on the branch pr/NUMBER
    Checkout(OnPull),
    /// Run a pull request's failed checks again
    RerunChecks(OnPull),
    /// Open a pull request in your browser
    Browse(Browse),
    /// Print who changed what and why, or one reviewer's stream
    Log {
        #[command(flatten)]
        change: Change,
        /// A seat, `lead`, `checks` or an imported reviewer
        #[arg(long, value_name = "REVIEWER")]
        stream: Option<String>,
        /// Every publish, reply, applied fix and command, of all changes
        #[arg(long, conflicts_with_all = ["target", "staged", "uncommitted", "paths", "stream"])]
        all: bool,
    },
    /// Serve the review tools to your own coding agent, over MCP on standard input and output
    Mcp {
        /// The name under which it files findings
        #[arg(long, default_value = "agent")]
        reviewer: String,
    },
    #[command(hide = true, name = crate::llm::program::bridge::COMMAND)]
    Bridge { file: PathBuf },
    #[command(hide = true, name = crate::sandbox::COMMAND)]
    Supervisor,
    /// List the dismissals that this repository remembers, or forget them
    Memory {
        #[command(subcommand)]
        forget: Option<Forget>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Choose the model that the panel runs on, or connect a coding agent
    Setup(Setup),
    /// Check git, the configuration, the store, the token, the models, the browser and the sandbox
    Doctor {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    Man,
}

#[derive(Subcommand)]
pub enum Forget {
    /// Forget one dismissal, or all that are listed
    Forget {
        #[arg(required_unless_present = "all")]
        id: Option<String>,
        #[arg(long, conflicts_with = "id")]
        all: bool,
    },
}

#[derive(Args, Clone, Copy)]
pub struct Output {
    /// Print JSON
    #[arg(long, conflicts_with = "format")]
    pub json: bool,
    /// The form to print it in
    #[arg(long, default_value = "text")]
    pub format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Md,
    Sarif,
    /// For a coding agent
    Prompt,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum FailOn {
    Hold,
    Block,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum NodeRuling {
    Confirm,
    Dismiss,
    Resolve,
    Reopen,
}

#[derive(Args)]
pub struct Verify {
    /// The project's folder
    #[arg(default_value = ".", value_name = "DIR")]
    pub folder: PathBuf,
    /// The site is already running here
    #[arg(long)]
    pub url: Option<String>,
    /// What the build promises, as Markdown or one promise a line
    #[arg(long, value_name = "FILE")]
    pub plan: Option<PathBuf>,
    /// Have the findings fixed in a copy, and write a patch
    #[arg(long)]
    pub fix: bool,
    /// Run the project's commands, and press controls at --url, without asking
    #[arg(long)]
    pub yes: bool,
    /// Let pages load from this origin too, such as https://cdn.example.com
    #[arg(long, value_name = "ORIGIN")]
    pub allow_origin: Vec<String>,
    /// Exit with 1 also if one of these layers could not run in full
    #[arg(long, value_name = "LAYERS", value_delimiter = ',')]
    pub require: Vec<Layer>,
    /// light, balanced or thorough
    #[arg(long)]
    pub level: Option<Level>,
    /// Watch and triage it on the screen
    #[arg(long, conflicts_with_all = ["json", "format", "require"])]
    pub open: bool,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Audit {
    #[command(subcommand)]
    pub status: Option<AuditStatus>,
    /// The project's folder
    #[arg(default_value = ".", value_name = "DIR")]
    pub folder: PathBuf,
    /// Apply the authorized patches on a branch `quorate/audit-…`
    #[arg(long)]
    pub fix: bool,
    /// Start, run the `build` command and write the branch without asking
    #[arg(long)]
    pub yes: bool,
    /// Tokens for this run, in place of `budget.audit_tokens`
    #[arg(long, value_name = "TOKENS")]
    pub budget: Option<u64>,
    /// Only enumerate, and print what a run would cost
    #[arg(long, conflicts_with_all = ["fix", "open"])]
    pub estimate: bool,
    /// Watch and triage it on the screen
    #[arg(long, conflicts_with_all = ["json", "format"])]
    pub open: bool,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Subcommand)]
pub enum AuditStatus {
    /// Print the badge of what the folder holds now
    Status {
        /// The project's folder
        #[arg(default_value = ".", value_name = "DIR")]
        folder: PathBuf,
        #[command(flatten)]
        output: Output,
    },
}

#[derive(Args)]
pub struct Publish {
    #[command(flatten)]
    pub change: Change,
    /// consensus (findings that a peer has confirmed) or all-open
    #[arg(long, default_value = "consensus")]
    pub selection: Selection,
    /// Approve if the verdict is Ship, instead of commenting
    #[arg(long)]
    pub approve_on_ship: bool,
    /// Leave the verdict out of the body
    #[arg(long)]
    pub no_verdict: bool,
    /// Leave the walkthrough out of the body
    #[arg(long)]
    pub no_walkthrough: bool,
    #[command(flatten)]
    pub sending: Sending,
}

#[derive(Args)]
pub struct OwnReview {
    /// A pull request: 123, owner/repo#123 or its URL
    pub target: Target,
    #[command(flatten)]
    pub sending: Sending,
}

#[derive(Args)]
pub struct Sending {
    /// Markdown of your own, with which the body opens
    #[arg(long, short)]
    pub message: Option<String>,
    /// Also send a pending review that you began in the browser
    #[arg(long)]
    pub include_pending: bool,
    /// Print the request and send nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Do not ask before sending
    #[arg(long)]
    pub yes: bool,
}

#[derive(Args)]
pub struct Setup {
    /// anthropic, openai, gemini, ollama, openai-compatible, claude-code or codex; asked for if left out
    #[arg(long)]
    pub provider: Option<Provider>,
    /// The model's name, as the provider spells it
    #[arg(long)]
    pub model: Option<String>,
    /// Needed for openai-compatible
    #[arg(long)]
    pub base_url: Option<String>,
    /// The environment variable that holds the key
    #[arg(long)]
    pub api_key_env: Option<String>,
    /// All of --mcp, --skill and --hook
    #[arg(long)]
    pub agent: bool,
    /// Add Quorate to this repository's .mcp.json
    #[arg(long)]
    pub mcp: bool,
    /// Add a skill that tells an agent how to wait for a review and answer it
    #[arg(long)]
    pub skill: bool,
    /// Add a pre-push hook that stops a blocked branch
    #[arg(long)]
    pub hook: bool,
    /// Write those without asking
    #[arg(long)]
    pub yes: bool,
}
