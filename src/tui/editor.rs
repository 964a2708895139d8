//! Runs the person's editor on a file.

use std::path::Path;
use std::process::Command;

use crate::app::Editable;
use crate::environment::Environment;
use crate::error::{Context, Error, Result};

const CHOOSE_ONE: &str = "Set VISUAL or EDITOR to your editor's command.";

/// Waits for it to end. No shell is involved and the path is absolute, so a file's name stays a name.
pub fn run(environment: &Environment, Editable { file, line, .. }: &Editable) -> Result<()> {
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
    match Command::new(program)
        .args(options)
        .args(place)
        .status()
        .context(format_args!("cannot run {program}"), CHOOSE_ONE)?
    {
        status if status.success() => Ok(()),
        status => Err(Error::new(format!("{program} ended with {status}"), CHOOSE_ONE)),
    }
}
