//! The cells under a header that is a credential's name: in CSV and in a Markdown table.

use super::lists;
use super::names;
use super::span::Span;
use super::values::Bar;

/// A longer header is a sentence.
pub const MAX_HEADER: usize = 40;

/// For each column, the bar that its cells must clear. `None` for a column that holds no credentials.
pub struct Columns(Vec<Option<Bar>>);

impl Columns {
    pub fn under(text: &str, headers: &[Span], lowest: Bar) -> Self {
        let bar = |header: &Span| {
            let name = Some(&text[header.clone()]).filter(|name| name.len() <= MAX_HEADER)?;
            // Columns such as `key` and `session_id` are full of random values that are no secret.
            names::bar(name).filter(|bar| *bar < Bar::Random).map(|bar| bar.max(lowest))
        };
        Self(headers.iter().map(bar).collect())
    }

    /// Where no column is named, any cell of a table of accounts or of credentials may be one.
    pub fn unnamed(table: &str, count: usize, lowest: Bar) -> Self {
        const ACCOUNTS: [&str; 5] = ["user", "account", "admin", "login", "member"];
        let singular = table.trim_end_matches('s');
        let may_hold_one = ACCOUNTS.iter().any(|word| singular.ends_with(word)) || names::bar(singular).is_some();
        Self(vec![may_hold_one.then_some(lowest.max(Bar::Unusual)); count])
    }

    pub fn hold_credentials(&self) -> bool {
        self.0.iter().any(Option::is_some)
    }

    pub fn take(&self, text: &str, cells: impl Iterator<Item = Option<Span>>, found: &mut Vec<Span>) {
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
pub fn row(text: &str, start: usize, delimiter: u8) -> (Vec<Span>, usize) {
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
