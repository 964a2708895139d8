//! Libraries that pages load from other origins, and of which it is known what a page lacks without them.

use std::sync::LazyLock;

use regex::Regex;
use url::Url;

use crate::text::pattern;

/// They fill in no templates, and define no names but `GLOBALS`.
static KNOWN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"/(jquery(-[\d.]+)?(\.slim)?|popper|bootstrap(\.bundle)?)(\.min)?\.js$",
        r"|^(cdn\.tailwindcss\.com|kit\.fontawesome\.com)/",
    ))
});
const GLOBALS: [&str; 6] = ["$", "jQuery", "Popper", "bootstrap", "tailwind", "FontAwesome"];

pub fn is_known(script: &Url) -> bool {
    KNOWN.is_match(&format!("{}{}", script.host_str().unwrap_or_default(), script.path()))
}

/// Whether a `ReferenceError` is for one of their names.
pub fn would_define(message: &str) -> bool {
    message.split(' ').any(|word| GLOBALS.contains(&word))
}
