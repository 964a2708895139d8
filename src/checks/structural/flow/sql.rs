//! Which holes of an SQL text are flaws. Table and column names cannot be parameters, so building those is normal.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::value::{Hole, Origin, Value};

/// How far before a hole its operator is looked for.
const CONTEXT_BYTES: usize = 400;

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?is-u){text}")).expect("a valid pattern")
}

static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(^|[^<\w])(select\s.*\sfrom\s|delete\s+from\s|update\s+(\S+\s+){1,3}set\s",
        r"|(insert|replace)\s+(\w+\s+){0,2}into\s)|^\s*from\s+\w+(\s+\w+)?\s+where\s",
    ))
});
static CLAUSE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(where|set|values|having)\b"));
static COMPARED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(=|[\w\s][<>]|\s(i?like|between|regexp)\s)\s*(\w+\(\s*)?(?<quote>n?['"][^'"]*)?$"#));
static INSERTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\bvalues\s*\(([^;]*,)?\s*(?<quote>n?['"][^'",]*)?$"#));
static LISTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\sin\s*\(\s*(?<quote>['"])?$"#));
static STRUCTURE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b((order|group)\s+by\s[^;]*|(limit|offset|where|(?-i:AND|OR|FROM|JOIN|INTO|UPDATE))\s+(\w+,\s*)?)$")
});

/// `is_run` says that the text is handed to a database, so that a part of a statement counts too.
pub fn flawed_holes(value: &Value, is_run: bool) -> Vec<&Hole> {
    let (text, holes) = value.render();
    let text = text.as_bytes();
    let is_statement = STATEMENT.is_match(text);
    if !is_statement && !is_run {
        return Vec::new();
    }
    let values_start = if is_statement { CLAUSE.find(text).map_or(text.len(), |clause| clause.end()) } else { 0 };
    let mut flawed = Vec::new();
    for (offset, hole) in holes.into_iter().filter(|(_, hole)| hole.origin > Origin::Safe) {
        let before = &text[offset.saturating_sub(CONTEXT_BYTES)..offset];
        let compared = COMPARED.captures(before).or_else(|| INSERTED.captures(before));
        let is_compared = compared.is_some();
        let place = if offset >= values_start { compared.or_else(|| LISTED.captures(before)) } else { None };
        // Without quotes, a hole often takes a column, a placeholder or a subquery.
        let is_column = text.get(offset + 1).is_some_and(|next| *next == b'.' || next.is_ascii_alphabetic());
        let least = match place {
            Some(place) if place.name("quote").is_some() && is_statement => Origin::Computed,
            Some(place) if place.name("quote").is_some() => Origin::Unknown,
            Some(_) if is_column => Origin::Request,
            Some(_) if is_compared && is_statement => Origin::Unknown,
            Some(_) => Origin::Parameter,
            None if is_run || STRUCTURE.is_match(before) => Origin::Request,
            None => continue,
        };
        if hole.origin >= least {
            flawed.push(hole);
        }
    }
    flawed
}
