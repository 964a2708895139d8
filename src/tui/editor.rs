//! Runs the person's editor on a file.

use std::io::Write;
use std::path::Path;
use std::process::Command;

use crate::environment::Environment;
use crate::error::{Context, Error, Result};

const CHOOSE_ONE: &str = "Set VISUAL or EDITOR to your editor's command.";

/// Waits for it to end. No shell is involved and the path is absolute, so a file's name stays a name.
pub fn run(environment: &Environment, file: &Path, line: u32) -> Result<()> {
    start(environment, file, line, false)
}

/// The text as the editor left it, and how the editor ended. What it has saved counts even if it then failed.
pub fn compose(environment: &Environment, text: &str) -> (Option<String>, Result<()>) {
    let write = || {
        let mut file = tempfile::Builder::new().prefix("quorate-").suffix(".md").tempfile()?;
        writeln!(file, "{text}")?;
        Ok::<_, std::io::Error>(file.into_temp_path())
    };
    let file = match write().at_path("write in", &std::env::temp_dir()) {
        Ok(file) => file,
        Err(error) => return (None, Err(error)),
    };
    let ending = start(environment, &file, text.split('\n').count() as u32, true);
    match std::fs::read(&file).at_path("read", &file) {
        Ok(bytes) => (Some(String::from_utf8_lossy(&bytes).trim_end().to_owned()), ending),
        Err(error) => (None, Err(error)),
    }
}

fn start(environment: &Environment, file: &Path, line: u32, must_wait: bool) -> Result<()> {
    let written = environment.variable("VISUAL").or(environment.variable("EDITOR")).unwrap_or("vi");
    let words = shell_words::split(written).context(format_args!("cannot read the command `{written}`"), CHOOSE_ONE)?;
    let (program, options) =
        words.split_first().ok_or_else(|| Error::new("the editor's command is empty", CHOOSE_ONE))?;
    let file = file.display().to_string();
    let name = Path::new(program).file_stem().and_then(|name| name.to_str());
    let place = match name.unwrap_or_default() {
        "code" | "code-insiders" | "codium" | "cursor" => vec!["--goto".to_owned(), format!("{file}:{line}")],
        "subl" | "zed" | "hx" | "helix" => vec![format!("{file}:{line}")],
        "idea" | "goland" | "pycharm" | "rustrover" | "webstorm" => vec!["--line".to_owned(), line.to_string(), file],
        _ => vec![format!("+{line}"), file],
    };
    // An editor with a window of its own returns at once, unless it is told to wait.
    let has_window = place[0].starts_with("--") || matches!(name, Some("subl" | "zed"));
    let is_told = options.iter().any(|option| option == "--wait" || option == "-w");
    match Command::new(program)
        .args(options)
        .args((must_wait && has_window && !is_told).then_some("--wait"))
        .args(place)
        .status()
        .context(format_args!("cannot run {program}"), CHOOSE_ONE)?
    {
        status if status.success() => Ok(()),
        status => Err(Error::new(format!("{program} ended with {status}"), CHOOSE_ONE)),
    }
}
