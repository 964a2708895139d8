//! Shows a web page in the person's own browser.

use crate::environment::Environment;
use crate::error::{Context, Result};

/// Does not wait for the browser. `BROWSER` may name its program.
pub fn open_in_browser(environment: &Environment, url: &str) -> Result<()> {
    let started = match environment.variable("BROWSER") {
        Some(program) => open::with_detached(url, program),
        None => open::that_detached(url),
    };
    started.context(format_args!("cannot open {url}"), "Set BROWSER to your browser's program.")
}
