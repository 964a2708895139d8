//! Other names that a file has for a shell's functions or for a request.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;

use crate::graph::{Family, Parsed};

const MODULE: &str = "child_process";

static RENAMINGS: LazyLock<[(Regex, &str); 4]> = LazyLock::new(|| {
    let renamings = [
        (r#"(\w+) from ['"](?:node:)?child_process"#, MODULE),
        (r#"(\w+) = require\(['"](?:node:)?child_process['"]\)[\s;,]"#, MODULE),
        (r"\bexec(?:Sync)?(?::| as) (\w+)\s*[,}]", "exec"),
        (r"(\w+) = (?:util\.)?promisify\([[:print:]]{0,60}\bexec\)", "exec"),
    ];
    renamings.map(|(pattern, name)| (Regex::new(&format!("(?-u){pattern}")).expect("a valid pattern"), name))
});

/// Each new name, and the usual one.
pub fn of<'a>(parsed: &Parsed<'a>) -> FxHashMap<&'a str, &'static str> {
    let mut aliases = FxHashMap::default();
    if parsed.language.family == Family::Script && parsed.source.contains(MODULE) {
        for (pattern, usual) in RENAMINGS.iter() {
            for found in pattern.captures_iter(parsed.source) {
                let (_, [alias]) = found.extract();
                aliases.insert(alias, *usual);
            }
        }
    }
    // In Python's own server, the handler is the request.
    if parsed.language.family == Family::Python && parsed.source.contains("HTTPRequestHandler)") {
        aliases.insert("self", "request");
    }
    aliases
}
