//! Agent programs on the user's machine. The program runs the loop, and calls our tools over MCP.
//!
//! Each runs in an empty folder, with its own tools, settings, hooks and instruction files off, and without the forges'
//! tokens. Quorate only starts the user's own program: it never sees the login.

pub mod bridge;
mod claude_code;
mod codex;
mod launch;

use std::io;
use std::process::{Output, Stdio};
use std::time::Duration;

use futures_util::future::BoxFuture;
use serde_json::Value;
use tempfile::TempDir;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};
use tokio::sync::mpsc::UnboundedReceiver;

use self::launch::Launch;
use super::serving::Request;
use super::{Tokens, ToolServer, Transcript};
use crate::config::{FORGE_VARIABLE_PREFIXES, ModelConfig, Provider};
use crate::environment::Environment;
use crate::error::{Context, Error, Result};
use crate::text::prefix;

const MAX_OUTPUT_BYTES: u64 = 16 << 20;
const CHECK_IT: &str = "Check that it is installed and signed in, or set `command`.";

pub struct Program {
    pub config: ModelConfig,
    key: Option<String>,
}

/// A running program, which is killed when this is dropped.
pub struct Session<'a> {
    config: &'a ModelConfig,
    ended: BoxFuture<'static, io::Result<Output>>,
    serving: BoxFuture<'static, ()>,
    requests: UnboundedReceiver<Request>,
    _folder: TempDir,
}

pub enum Event {
    Call(Request),
    Ended(Outcome),
}

pub struct Outcome {
    pub tokens: Tokens,
    pub last_words: String,
    /// Why it failed, if it did.
    pub failure: Option<Error>,
}

impl Program {
    pub fn new(config: &ModelConfig, environment: &Environment) -> Result<Self> {
        Ok(Self { config: config.clone(), key: super::api_key(config, environment)? })
    }

    /// Starts a conversation with the opening and the tools of `transcript`.
    pub async fn start(&self, transcript: &Transcript<'_>) -> Result<Session<'_>> {
        self.spawn(transcript).await.context(format_args!("cannot start {}", self.config.provider), CHECK_IT)
    }

    async fn spawn(&self, transcript: &Transcript<'_>) -> io::Result<Session<'_>> {
        let folder = tempfile::Builder::new().prefix("quorate-agent-").tempdir()?;
        let private = folder.path().join("private");
        let empty = folder.path().join("empty");
        for inner in [&private, &empty] {
            crate::home::create_private_folder(inner).map_err(io::Error::other)?;
        }
        let landing = bridge::Landing::open(&private).await?;
        let launch = Launch {
            config: &self.config,
            key: self.key.as_deref(),
            folder: &empty,
            bridge: &landing.command_line()?,
            system: transcript.system,
        };
        let child = command(&launch).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (server, requests) = ToolServer::new(transcript.tools.clone(), |_| false, "The tools of your task.");
        Ok(Session {
            config: &self.config,
            ended: Box::pin(run(child, transcript.opening())),
            serving: Box::pin(landing.serve(server)),
            requests,
            _folder: folder,
        })
    }
}

impl Session<'_> {
    /// Waits for the program to call a tool or to end. Nothing follows its end.
    pub async fn next(&mut self) -> Result<Event> {
        let name = self.config.provider;
        let seconds = self.config.timeout_seconds;
        tokio::select! {
            output = &mut self.ended => {
                let output = output.context(format_args!("{name} stopped"), CHECK_IT)?;
                Ok(Event::Ended(outcome(name, &output)))
            }
            Some(request) = self.requests.recv() => Ok(Event::Call(request)),
            () = &mut self.serving => Err(Error::new(format!("the connection to {name} closed"), "Try again.")),
            () = tokio::time::sleep(Duration::from_secs(seconds)) => {
                Err(Error::new(format!("{name} did nothing for {seconds} s"), "Try again, or raise `timeout_seconds`."))
            }
        }
    }
}

fn command(launch: &Launch) -> Command {
    let mut command = Command::new(launch.config.program());
    command.current_dir(launch.folder).kill_on_drop(true);
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| FORGE_VARIABLE_PREFIXES.iter().any(|prefix| name.starts_with(prefix))) {
            command.env_remove(name);
        }
    }
    if launch.config.provider == Provider::ClaudeCode {
        claude_code::configure(&mut command, launch);
    } else {
        codex::configure(&mut command, launch);
    }
    if !launch.config.model.is_empty() {
        command.arg(format!("--model={}", launch.config.model));
    }
    command
}

async fn run(mut child: Child, prompt: String) -> io::Result<Output> {
    let stdin = child.stdin.take();
    let feed = async {
        // If it stops reading, its exit says why.
        if let Some(mut stdin) = stdin {
            _ = stdin.write_all(prompt.as_bytes()).await;
        }
        Ok(())
    };
    let ((), stdout, stderr) = tokio::try_join!(feed, read(child.stdout.take()), read(child.stderr.take()))?;
    Ok(Output { status: child.wait().await?, stdout, stderr })
}

async fn read(pipe: Option<impl AsyncRead + Unpin>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(pipe) = pipe
        && pipe.take(MAX_OUTPUT_BYTES + 1).read_to_end(&mut bytes).await? as u64 > MAX_OUTPUT_BYTES
    {
        return Err(io::Error::other(format!("it printed over {} MiB", MAX_OUTPUT_BYTES >> 20)));
    }
    Ok(bytes)
}

/// Reads the JSON lines that either program prints.
fn outcome(name: Provider, output: &Output) -> Outcome {
    let mut tokens = Tokens::default();
    let mut last_words = String::new();
    for line in String::from_utf8_lossy(&output.stdout).lines() {
        let Ok(event) = serde_json::from_str::<Value>(line) else { continue };
        let count = |key: &str| event["usage"][key].as_u64().unwrap_or(0);
        // Claude counts cached tokens beside the others; Codex counts them among them.
        tokens.input += count("input_tokens") + count("cache_creation_input_tokens") + count("cache_read_input_tokens");
        tokens.cache_read += count("cache_read_input_tokens") + count("cached_input_tokens");
        tokens.cache_write += count("cache_creation_input_tokens");
        tokens.output += count("output_tokens");
        let places = [&event["result"], &event["item"]["text"], &event["error"]["message"]];
        if let Some(words) = places.into_iter().find_map(Value::as_str) {
            last_words = words.to_owned();
        }
    }
    let failure = (!output.status.success()).then(|| {
        let stderr = String::from_utf8_lossy(&output.stderr);
        let errors: Vec<&str> = stderr.lines().filter(|line| !line.starts_with("WARNING")).collect();
        let complaint = if last_words.is_empty() { errors.join(" ") } else { last_words.clone() };
        Error::new(format!("{name} failed: {}", prefix(complaint.trim(), 400)), CHECK_IT)
    });
    Outcome { tokens, last_words, failure }
}
