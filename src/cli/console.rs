//! Writing to, and asking on, the plain terminal. All that is written is made inert first, and known credentials are masked.

use std::io::{ErrorKind, Write};

use crate::error::{Context, Error, Result};
use crate::redact::mask_known;
use crate::text::terminal;

/// A result, on stdout. A reader that has gone away, as `head` does, is no error.
pub fn print(text: &str) -> Result<()> {
    match writeln!(std::io::stdout(), "{}", terminal::block(&mask_known(text))) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write the result", "Check where standard output goes."),
    }
}

/// Progress or a problem, on stderr.
pub fn note(text: &str) {
    _ = writeln!(std::io::stderr(), "{}", terminal::block(&mask_known(text)));
}

pub fn ask(question: &str) -> Result<String> {
    _ = write!(std::io::stderr(), "{} ", terminal::line(question));
    let mut answer = String::new();
    match std::io::stdin().read_line(&mut answer).context("cannot read the answer", "Run it in a terminal.")? {
        0 => Err(Error::new(
            format!("no answer to “{question}”"),
            "Run it in a terminal, or give the answer as an option.",
        )),
        _ => Ok(answer.trim().to_owned()),
    }
}

pub fn agrees(question: &str) -> Result<bool> {
    Ok(matches!(ask(&format!("{question} [y/N]"))?.to_lowercase().as_str(), "y" | "yes"))
}
