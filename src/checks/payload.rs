//! Notices code inside a file that should hold only data, such as an image or a lock file.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::pattern;

/// Shorter runs of printable bytes occur by chance in compressed data.
const MIN_RUN: usize = 12;

static CODE: LazyLock<Regex> = LazyLock::new(|| {
    let signs = [
        r"(?i:<\?php|<script\b)|<\?=",
        r"#!\s?/(bin|usr)/",
        r"\$\([a-z]{2,} ",
        r"\b(curl|wget)\s+(-|https?:)",
        r"\|\s*(ba|z)?sh(\s|$)",
        r#"\b(require|import|__import__|eval|exec|execSync|system|popen|Function)\(\s*[\w$'"`\\]"#,
    ];
    pattern(&signs.join("|"))
});

pub fn holds_code(bytes: &[u8]) -> bool {
    let runs = bytes.split(|byte| !matches!(byte, b' '..=b'~' | b'\t' | b'\n' | b'\r'));
    runs.filter(|run| run.len() >= MIN_RUN).any(|run| CODE.is_match(&String::from_utf8_lossy(run)))
}
