//! The cells under a header that is a credential's name: in CSV, in a Markdown table and in an SQL `INSERT`.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use super::lists::{self, QUOTES};
use super::names;
use super::span::Span;
use super::values::Bar;

/// A longer header is a sentence.
const MAX_HEADER: usize = 40;
/// The most text between `INSERT` and its columns.
const MAX_TABLE_NAME: usize = 200;

static INSERT: LazyLock<AhoCorasick> = LazyLock::new(|| {
    // Spelt out, because a search in any case is several times slower.
    let starts = [
        "INSERT INTO",
        "insert into",
        "Insert into",
        "Insert Into",
        "INSERT into",
        "REPLACE INTO",
        "replace into",
        "IGNORE INTO",
        "ignore into",
    ];
    AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(starts).expect("the keywords are valid")
});

/// For each column, the bar that its cells must clear. `None` for a column that holds no credentials.
struct Columns(Vec<Option<Bar>>);

impl Columns {
    fn under(text: &str, headers: &[Span], lowest: Bar) -> Self {
        let bar = |header: &Span| {
            let name = Some(&text[header.clone()]).filter(|name| name.len() <= MAX_HEADER)?;
            // Columns such as `key` and `session_id` are full of random values that are no secret.
            names::bar(name).filter(|bar| *bar < Bar::Random).map(|bar| bar.max(lowest))
        };
        Self(headers.iter().map(bar).collect())
    }

    fn hold_credentials(&self) -> bool {
        self.0.iter().any(Option::is_some)
    }

    fn take(&self, text: &str, cells: impl Iterator<Item = Option<Span>>, found: &mut Vec<Span>) {
        for (bar, cell) in self.0.iter().zip(cells) {
            if let (Some(bar), Some(cell)) = (bar, cell)
                && names::is_credential_in_place(&text[cell.clone()], *bar)
            {
                found.push(cell);
            }
        }
    }
}

/// In a file whose first row is its header.
pub fn csv(text: &str, lowest: Bar) -> Vec<Span> {
    let first_line = text.lines().next().unwrap_or_default();
    let count = |delimiter: &u8| memchr::memchr_iter(*delimiter, first_line.as_bytes()).count();
    let delimiter = b"|\t;,".iter().copied().max_by_key(count).unwrap_or(b',');
    let (headers, mut at) = row(text, 0, delimiter);
    let columns = Columns::under(text, &headers, lowest);
    let mut found = Vec::new();
    if !columns.hold_credentials() {
        return found;
    }
    while at < text.len() {
        let (cells, next) = row(text, at, delimiter);
        columns.take(text, cells.into_iter().map(Some), &mut found);
        at = next;
    }
    found
}

/// In every table of a text. A manual's tables describe credentials more often than they hold them, so a word is none.
pub fn markdown(text: &str, lowest: Bar) -> Vec<Span> {
    let mut found = Vec::new();
    let mut columns: Option<Columns> = None;
    let mut previous = 0..0;
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let span = start..start + line.len();
        if !line.contains('|') {
            columns = None;
        } else if let Some(columns) = &columns {
            columns.take(text, markdown_cells(text, &span).into_iter().map(Some), &mut found);
        } else if line.contains('-') && line.trim().bytes().all(|byte| b"|-: ".contains(&byte)) {
            columns = Some(Columns::under(text, &markdown_cells(text, &previous), lowest.max(Bar::Unusual)));
        }
        start = span.end;
        previous = span;
    }
    found
}

fn markdown_cells(text: &str, line: &Span) -> Vec<Span> {
    let line = lists::trimmed(text, line.clone());
    let start = line.start + usize::from(text[line.clone()].starts_with('|'));
    let (cells, _) = row(&text[..line.end], start, b'|');
    cells
}

/// The cells of the row at `start`, without their quotes, and where the next row starts.
fn row(text: &str, start: usize, delimiter: u8) -> (Vec<Span>, usize) {
    let bytes = text.as_bytes();
    let mut cells = Vec::new();
    let mut cell_start = start;
    loop {
        // A quoted cell may hold delimiters and line breaks. A doubled quote closes it and opens it again.
        let mut at = cell_start;
        while bytes.get(at) == Some(&b'"')
            && let Some(length) = memchr::memchr(b'"', &bytes[at + 1..])
        {
            at += length + 2;
        }
        let end = memchr::memchr2(delimiter, b'\n', &bytes[at..]).map_or(bytes.len(), |length| at + length);
        let cell = lists::trimmed(text, cell_start..end);
        cells.push(lists::string_content(text, &cell).unwrap_or(cell));
        if bytes.get(end) != Some(&delimiter) {
            return (cells, end + 1);
        }
        cell_start = end + 1;
    }
}

/// In every `INSERT INTO table (columns) VALUES (row), (row)`, also inside a program's string.
pub fn sql(text: &str, lowest: Bar) -> Vec<Span> {
    let mut found = Vec::new();
    let mut statements = INSERT.find_iter(text).peekable();
    while let Some(statement) = statements.next() {
        // No statement is read past the next one, so one that never closes is not read again and again.
        let end = statements.peek().map_or(text.len(), |next| next.start());
        read_insert(&text[..end], statement.end(), lowest, &mut found);
    }
    found
}

fn read_insert(text: &str, start: usize, lowest: Bar, found: &mut Vec<Span>) {
    let Some((headers, mut at)) = next_list(text, start, MAX_TABLE_NAME) else { return };
    let columns = Columns::under(text, &headers, lowest);
    if !columns.hold_credentials() {
        return;
    }
    // What stands between two lists, with the quotes of a program that joins the statement from strings.
    let is_filler = |letter: char| letter.is_whitespace() || QUOTES.contains(&letter) || ",+\\".contains(letter);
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
