//! `go.sum` and `go.work.sum`. A module's path is its source, so only versions and hashes can change.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::lock::{Lock, Package};
use crate::text::pattern;

static LINE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^([A-Za-z0-9._~/-]+) (v[A-Za-z0-9.+-]+)(/go\.mod)? (h\d):([A-Za-z0-9+/=]+)$"));

pub fn parse(text: &str) -> Result<Lock, String> {
    let mut lock = Lock::default();
    let mut modules: BTreeMap<(String, String), Package> = BTreeMap::new();
    for (number, line) in (1..).zip(text.lines().map(str::trim_end)).filter(|(_, line)| !line.is_empty()) {
        let groups = LINE.captures(line).ok_or_else(|| format!("line {number} is not a module and its hash"))?;
        let key = (groups[1].to_owned(), groups[2].to_owned());
        let module = modules.entry(key).or_insert_with(|| Package::new(&groups[1], &groups[2], number));
        let file = if groups.get(3).is_some() { "go.mod" } else { "" };
        module.add_hash(file, &groups[4], &groups[5], number);
        lock.add_detail(&module.release, "hashes", line.to_owned());
    }
    lock.packages = modules.into_values().collect();
    Ok(lock)
}
