//! Credentials that are known by the block or the file that they stand in.

use memchr::memmem;

use super::span::Span;
use super::values::{self, Bar};
use super::{lists, names};
use crate::paths;

/// The shortest full line of a key.
const MIN_KEY_LINE: usize = 32;
/// Between two lines of a key there may be headers, quotes and the code that joins strings.
const MAX_GAP: usize = 200;

fn is_base64(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/=".contains(byte)
}

/// The runs of bytes of one class, from `from` on. The letter of an escape such as `\n` is in none.
fn runs(text: &str, from: usize, class: fn(&u8) -> bool) -> impl Iterator<Item = Span> {
    let bytes = text.as_bytes();
    let mut end = from;
    std::iter::from_fn(move || {
        let mut start = end + bytes[end..].iter().position(class)?;
        end = start + bytes[start..].iter().take_while(|byte| class(byte)).count();
        if bytes[..start].ends_with(b"\\") && b"nrt".contains(&bytes[start]) {
            start += 1;
        }
        Some(start..end)
    })
}

/// Only the base64 after a private key's header, so whatever else follows a header stays readable, closed or not.
pub fn private_keys(text: &str) -> Vec<Span> {
    let mut found: Vec<Span> = Vec::new();
    for header in memmem::find_iter(text.as_bytes(), "PRIVATE KEY") {
        let line = text.as_bytes()[header.saturating_sub(30)..header].rsplit(|byte| *byte == b'\n').next();
        if memmem::find(line.unwrap_or_default(), b"BEGIN ").is_none() {
            continue;
        }
        let mut end = header;
        for run in runs(text, header + "PRIVATE KEY".len(), is_base64) {
            let value = &text[run.clone()];
            if run.start > end + MAX_GAP || matches!(value, "BEGIN" | "END") {
                break;
            }
            let next = text[run.end..]
                .trim_start_matches(|letter: char| letter.is_whitespace() || "\\nr\"'+,#".contains(letter));
            let is_last_line = end > header
                && value.len().is_multiple_of(4)
                && value.contains(|letter: char| letter.is_ascii_uppercase() || letter.is_ascii_digit())
                && (next.starts_with("-----END") || values::is_random(value) || value.ends_with("=="));
            if (value.len() >= MIN_KEY_LINE && !values::is_words(value) && !values::is_address(value)) || is_last_line {
                end = run.end;
                found.push(run);
            }
        }
    }
    found
}

/// Whether `span` is a whole line of base64, or the line before a key's footer.
pub fn is_line_of_a_key(text: &str, span: &Span) -> bool {
    let after = &text[span.end..];
    let is_alone = text[..span.start].trim_end_matches([' ', '\t']).ends_with('\n') && after.starts_with(['\r', '\n']);
    is_alone && (span.len() >= MIN_KEY_LINE || after.trim_start().starts_with("-----END"))
}

/// Every value under `data` or `stringData` in a YAML document of the kind `Secret`.
pub fn kubernetes_secrets(text: &str) -> Vec<Span> {
    let mut found = Vec::new();
    if memmem::find(text.as_bytes(), b"kind: Secret").is_none() {
        return found;
    }
    let mut offset = 0;
    for document in text.split_inclusive("\n---") {
        let is_secret = document.lines().any(|line| line.trim().trim_start_matches("- ") == "kind: Secret");
        let mut data_indent = None;
        for line in document.split_inclusive('\n') {
            let content = line.trim();
            let indent = line.len() - line.trim_start().len();
            if is_secret && matches!(content, "data:" | "stringData:") {
                data_indent = Some(indent);
            } else if data_indent.is_some_and(|outer| indent > outer) {
                let rest =
                    content.split_once(": ").map_or(content, |(_, rest)| rest).trim_start_matches([' ', '"', '\'']);
                let value = rest.split(" #").next().unwrap_or_default().trim_end_matches([' ', '"', '\'']);
                let start = offset + indent + content.len() - rest.len();
                if Bar::Unusual.is_cleared_by(value) {
                    found.push(start..start + value.len());
                }
            } else if !content.is_empty() {
                data_indent = None;
            }
            offset += line.len();
        }
    }
    found
}

/// In a file that exists to hold credentials, whatever looks random is one.
pub fn random_words(text: &str) -> Vec<Span> {
    let is_in_word = |byte: &u8| byte.is_ascii_graphic() && !b"\"'`=:".contains(byte);
    let is_credential = |run: &Span| {
        let value = &text[run.clone()];
        let is_name = text[run.end..].starts_with('=') && text[..run.start].ends_with('\n') && value.contains('_');
        let is_in_url = value.starts_with("//") || (value.contains('@') && text[..run.start].ends_with(':'));
        !is_name && !is_in_url && Bar::Random.is_cleared_by(value)
    };
    runs(text, 0, is_in_word).filter(is_credential).collect()
}

/// The content of a file such as `db_password.txt` or `secrets/stripe`: one value, or a random one on each line.
pub fn named_by_their_file(path: &str, text: &str, lowest: Bar) -> Vec<Span> {
    let Some(bar) = bar_of_file(path) else { return Vec::new() };
    let content = lists::trimmed(text, 0..text.len());
    let value = &text[content.clone()];
    if !value.contains(['\n', '\r']) {
        let is_setting = value.trim_end_matches('=').split_once('=').is_some_and(|(name, _)| values::is_words(name));
        return if !is_setting && bar.max(lowest).is_cleared_by(value) { vec![content] } else { Vec::new() };
    }
    if value.lines().all(|line| line.is_empty() || Bar::Random.is_cleared_by(line)) {
        return runs(text, 0, u8::is_ascii_graphic).collect();
    }
    Vec::new()
}

/// `None` unless the file is plain text, and its name or its folder's is a credential's.
fn bar_of_file(path: &str) -> Option<Bar> {
    let (folder, name) = paths::split(path);
    let is_text = paths::has_extension(name, &["txt"]);
    let has_no_format = paths::without_extension(name) == name
        || paths::has_extension(name, &["secret", "token", "password", "pass", "pwd"]);
    if !is_text && !has_no_format {
        return None;
    }
    let own = names::bar(if is_text { paths::without_extension(name) } else { name });
    let of_folder = names::bar(paths::split(folder).1).filter(|bar| *bar < Bar::Random).map(|_| Bar::Unusual);
    let bar = own.into_iter().chain(of_folder).min()?;
    // A file with no extension may be a script, and a word in it a command.
    Some(if is_text { bar } else { bar.max(Bar::Unusual) })
}
