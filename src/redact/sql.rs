//! The values that SQL puts into a column with a credential's name.

use std::collections::HashMap;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use super::lists::{self, QUOTES};
use super::span::Span;
use super::tables::{Columns, MAX_HEADER, row};
use super::values::Bar;

/// The most text between a statement's keyword and its first list.
const MAX_TABLE_NAME: usize = 200;

#[derive(Clone, Copy)]
enum Statement {
    Create,
    Insert,
    Copy,
}

/// Spelt out, because a search in any case is several times slower.
const KEYWORDS: [(&str, Statement); 13] = [
    ("CREATE TABLE", Statement::Create),
    ("create table", Statement::Create),
    ("Create Table", Statement::Create),
    ("INSERT INTO", Statement::Insert),
    ("insert into", Statement::Insert),
    ("Insert into", Statement::Insert),
    ("Insert Into", Statement::Insert),
    ("INSERT into", Statement::Insert),
    ("REPLACE INTO", Statement::Insert),
    ("replace into", Statement::Insert),
    ("IGNORE INTO", Statement::Insert),
    ("ignore into", Statement::Insert),
    ("\nCOPY ", Statement::Copy),
];

static FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let keywords = KEYWORDS.map(|(keyword, _)| keyword);
    AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(keywords).expect("the keywords are valid")
});

/// In every `INSERT`, also inside a program's string, and in the `COPY` of a PostgreSQL dump.
pub fn find(text: &str, lowest: Bar) -> Vec<Span> {
    let mut found = Vec::new();
    let mut tables: HashMap<String, Columns> = HashMap::new();
    let mut keywords = FINDER.find_iter(text).peekable();
    while let Some(keyword) = keywords.next() {
        // No statement is read past the next one, so one that never closes is not read again and again.
        let text = &text[..keywords.peek().map_or(text.len(), |next| next.start())];
        let Some((items, end)) = next_list(text, keyword.end(), MAX_TABLE_NAME) else { continue };
        let head = text[keyword.end()..].split('(').next().unwrap_or_default();
        let lowercase = head.to_ascii_lowercase();
        let before_values = lowercase.trim_end().strip_suffix("values").filter(|rest| rest.ends_with(is_filler));
        match (KEYWORDS[keyword.pattern().as_usize()].1, before_values) {
            (Statement::Create, _) => {
                let names: Vec<Span> = items.iter().map(|column| first_word(text, column)).collect();
                tables.insert(table_name(&lowercase).to_owned(), Columns::under(text, &names, lowest));
            }
            (Statement::Insert, None) => read_rows(text, end, &Columns::under(text, &items, lowest), &mut found),
            (Statement::Insert, Some(head)) => {
                let name = table_name(head);
                let guessed = Columns::unnamed(name, items.len(), lowest);
                read_rows(text, keyword.end() + head.len(), tables.get(name).unwrap_or(&guessed), &mut found);
            }
            (Statement::Copy, _) => read_copied(text, end, &Columns::under(text, &items, lowest), &mut found),
        }
    }
    found
}

/// What stands between two lists, with the quotes of a program that joins the statement from strings.
fn is_filler(letter: char) -> bool {
    letter.is_whitespace() || QUOTES.contains(&letter) || ",+\\".contains(letter)
}

/// The last name in `head`, without its schema and quotes.
fn table_name(head: &str) -> &str {
    head.rsplit(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .find(|name| !name.is_empty())
        .unwrap_or_default()
}

fn first_word(text: &str, item: &Span) -> Span {
    item.start..item.start + text[item.clone()].find(char::is_whitespace).unwrap_or(item.len())
}

fn read_rows(text: &str, mut at: usize, columns: &Columns, found: &mut Vec<Span>) {
    if !columns.hold_credentials() {
        return;
    }
    loop {
        let rest = text[at..].trim_start_matches(is_filler);
        let has_keyword = rest.get(..6).is_some_and(|word| word.eq_ignore_ascii_case("values"));
        let list = if has_keyword { rest[6..].trim_start_matches(is_filler) } else { rest };
        let Some(row) = list.strip_prefix('(') else { return };
        let Some((cells, end)) = lists::items(text, text.len() - row.len()) else { return };
        columns.take(text, cells.iter().map(|cell| sql_string(text, cell)), found);
        at = end;
    }
}

/// The rows follow the statement's line, with tabs between their cells, and end at `\.`.
fn read_copied(text: &str, start: usize, columns: &Columns, found: &mut Vec<Span>) {
    if !columns.hold_credentials() || !text[start..].trim_start().starts_with("FROM stdin") {
        return;
    }
    let (_, mut at) = row(text, start, b'\t');
    while at < text.len() && !text[at..].starts_with("\\.") {
        let (cells, next) = row(text, at, b'\t');
        columns.take(text, cells.into_iter().map(Some), found);
        at = next;
    }
}

fn next_list(text: &str, start: usize, reach: usize) -> Option<(Vec<Span>, usize)> {
    let opening = text.as_bytes()[start..].iter().take(reach).position(|byte| *byte == b'(')?;
    lists::items(text, start + opening + 1)
}

/// A string, or the first argument of a call such as `crypt('v', salt)`.
fn sql_string(text: &str, cell: &Span) -> Option<Span> {
    lists::string_content(text, cell).or_else(|| {
        let (arguments, _) = next_list(&text[..cell.end], cell.start, MAX_HEADER)?;
        lists::string_content(text, arguments.first()?)
    })
}
