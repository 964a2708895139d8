//! The names that a language has without an import.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::Family;

static NAMES: LazyLock<BTreeMap<String, String>> =
    LazyLock::new(|| toml::from_str(include_str!("built_ins.toml")).expect("a valid bundled list"));

impl Family {
    pub fn has_built_in(self, name: &str) -> bool {
        let is_match = |listed: &str| listed.strip_suffix('*').map_or(listed == name, |start| name.starts_with(start));
        NAMES.get(&format!("{self:?}")).is_some_and(|names| names.split_whitespace().any(is_match))
    }
}
