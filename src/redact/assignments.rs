//! Values that stand beside a credential's name, in any format: `name = "v"`, `name: v`, `--name v`, `<name>v</name>`.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use rustc_hash::FxHashMap;

use super::lists::QUOTES;
use super::names;
use super::records::{self, Value};
use super::span::Span;
use super::syntax::{Quotes, Syntax};
use super::values::{self, Bar};

const MAX_NAME: usize = 100;
const MAX_PASSPHRASE: usize = 300;
/// How far past a name its values are looked for.
const MAX_REACH: usize = 8192;
/// A value that is no credential is searched for names in turn. Without a limit, `key=key=key=…` would cost its square.
const MAX_NAMES_IN_A_VALUE: usize = 64;
/// How far past a name a random word counts as its value, whatever stands between them.
const MAX_GAP: usize = 40;
/// The shortest such word.
const MIN_NEARBY: usize = 16;
/// Longer than words such as "programmatically", which look random.
const MIN_NEARBY_LETTERS: usize = 24;
const BLANKS: [char; 2] = [' ', '\t'];
/// Longest first.
const ASSIGNMENTS: [&str; 8] = ["||=", ":=", "=>", "?=", "<-", ":-", "=", ":"];
/// How a function that gives a fallback starts.
const CLOSURES: [&str; 4] = ["|_|", "||", "() =>", "() ->"];
const COMPARISONS: [&str; 7] = ["===", "!==", "==", "!=", "||", "??", "or "];

static KEYWORDS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder().ascii_case_insensitive(true).build(names::KEYWORDS).expect("the keywords are valid")
});

pub fn find(text: &str, syntax: Syntax, lowest: Bar) -> Vec<Span> {
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_.-".contains(byte);
    let bytes = text.as_bytes();
    let mut quotes = Quotes::new(text);
    let mut found = Vec::new();
    let mut bars = FxHashMap::default();
    let mut name_end = 0;
    let mut read_to = 0;
    let mut names_in_value = 0;
    for keyword in KEYWORDS.find_iter(text) {
        if keyword.start() < name_end {
            continue;
        }
        let start = keyword.start() - bytes[..keyword.start()].iter().rev().take_while(is_in_name).count();
        name_end = keyword.end() + bytes[keyword.end()..].iter().take_while(is_in_name).count();
        let name = &text[start..name_end];
        if name.len() > MAX_NAME {
            continue;
        }
        let Some(bar) = *bars.entry(name).or_insert_with(|| names::bar(name)) else { continue };
        names_in_value = if start < read_to { names_in_value + 1 } else { 0 };
        if names_in_value > MAX_NAMES_IN_A_VALUE {
            continue;
        }
        let mut reader = Reader {
            text: &text[..text.floor_char_boundary(name_end + MAX_REACH)],
            before: &text[..start],
            name,
            syntax,
            is_in_text: quotes.is_in_text(start),
            bar: bar.max(lowest),
            read_to,
            found: &mut found,
        };
        let count = reader.found.len();
        reader.read(name_end);
        if reader.found.len() == count {
            reader.read_further(start..name_end);
        }
        read_to = reader.read_to;
    }
    found
}

/// Reads what follows one name. Each `rest` is an end of `text`.
struct Reader<'a> {
    text: &'a str,
    before: &'a str,
    name: &'a str,
    syntax: Syntax,
    /// The name is in a string or a comment.
    is_in_text: bool,
    bar: Bar,
    read_to: usize,
    found: &'a mut Vec<Span>,
}

fn strip_any<'a>(rest: &'a str, prefixes: &[&str]) -> Option<&'a str> {
    prefixes.iter().find_map(|prefix| rest.strip_prefix(prefix))
}

/// White space, and the line breaks of a string that holds code.
fn skip_space(rest: &str) -> &str {
    rest.trim_start().trim_start_matches("\\n").trim_start_matches("\\\n").trim_start()
}

/// Past the type in `name: &str = ` or `name string = `.
fn skip_type(rest: &str) -> Option<&str> {
    let is_in_type = |letter: char| letter.is_ascii_alphanumeric() || " &'_.<>[]?|".contains(letter);
    let kind = rest.strip_prefix(':').unwrap_or(rest);
    let length = kind.chars().take(MAX_NAME).take_while(|letter| is_in_type(*letter)).count();
    let after = &kind[length..];
    let is_a_type = kind[..length].split_whitespace().count() <= 3;
    if is_a_type { after.strip_prefix("= ") } else { None }
}

impl<'a> Reader<'a> {
    fn read(&mut self, name_end: usize) {
        let text = self.text;
        let after_name = &text[name_end..];
        let after_quote = after_name.trim_start_matches('\\').strip_prefix(QUOTES);
        let is_quoted = after_quote.is_some();
        let closed = after_quote.unwrap_or(after_name).trim_start_matches([']', ')']);
        let rest = closed.trim_start_matches(BLANKS);
        let is_spaced = rest.len() < closed.len();
        if is_quoted {
            self.is_in_text = false;
        }
        if let Some(value) = strip_any(rest, &COMPARISONS)
            && !rest.starts_with("||=")
        {
            self.quoted(value.trim_start_matches(BLANKS), Bar::Unusual);
        } else if self.paired_value(rest) || skip_type(rest).is_some_and(|value| self.literals(value, Bar::Any)) {
            // Both have taken what they found.
        } else if let Some(value) = strip_any(rest, &ASSIGNMENTS) {
            // `ready ? "password" : "text"` assigns nothing.
            let is_choice = is_quoted && is_spaced && rest.starts_with(':');
            self.assigned(value, if is_choice { Bar::Unusual } else { Bar::Any }, rest.starts_with('='), is_spaced);
        } else if let Some(content) = rest.strip_prefix('>')
            && (is_quoted || self.before.ends_with('<'))
        {
            self.element(content);
        } else if let Some(argument) = rest.strip_prefix(',')
            && is_quoted
        {
            self.quoted(skip_space(argument), Bar::Unusual);
        } else if let Some(arguments) = rest.strip_prefix('(') {
            self.list(arguments);
        } else if self.name.starts_with("--") && self.before.trim_end_matches(QUOTES).ends_with("- ") {
            self.next_item(rest);
        } else if is_spaced && !is_quoted && self.quoted(rest, Bar::Unusual).is_none() {
            let is_declared = self.name.starts_with("--") || self.before.ends_with("ENV ");
            self.bare(rest, if is_declared || self.syntax != Syntax::Prose { Bar::Unusual } else { Bar::Random });
        }
    }

    /// Looks for a value that does not follow its name directly.
    fn read_further(&mut self, name: Span) {
        let text = self.text;
        match records::value_of(text, &name) {
            Some(Value::Assigned(start)) => self.assigned(&text[start..], Bar::Any, false, true),
            Some(Value::Element(start)) => self.element(&text[start..]),
            None if self.bar < Bar::Random => {
                self.chained(&text[name.end..]);
                self.nearby(&text[name.end..]);
            }
            None => {}
        }
    }

    /// What is done with a look-up by this name: `get("#password").type("v")`, or `fetch("TOKEN") { "v" }`.
    fn chained(&mut self, after_name: &'a str) {
        let closed = after_name.trim_start_matches(['"', '\'', '`', '\\', ']', ')']);
        let closers = &after_name[..after_name.len() - closed.len()];
        if !closers.contains(QUOTES) || !closers.ends_with(')') {
            return;
        }
        let mut rest = closed.trim_start();
        while let Some(call) = rest.strip_prefix('.') {
            let is_in_method = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
            let Some(arguments) = call.trim_start_matches(is_in_method).strip_prefix('(') else { return };
            let Some(next) = arguments.strip_prefix(')') else {
                self.quoted(skip_space(strip_any(arguments, &CLOSURES).unwrap_or(arguments)), Bar::Unusual);
                return;
            };
            rest = next.trim_start();
        }
        if let Some(fallback) = strip_any(rest, &["{", "?:"]) {
            self.quoted(fallback.trim_start_matches(BLANKS), Bar::Unusual);
        }
    }

    /// A long random word soon after the name, as in `the password is v` or `secret set TOKEN --body v`.
    fn nearby(&mut self, after_name: &'a str) {
        let is_in_word = |letter: char| letter.is_ascii_alphanumeric() || "+/=_-".contains(letter);
        let is_code = self.syntax == Syntax::Code && !self.is_in_text;
        // Past one of these, a word belongs to something else.
        let ends = |letter: char| ",;\n()[]{}<>@/.".contains(letter);
        let mut rest = after_name;
        while !is_code && after_name.len() - rest.len() <= MAX_GAP {
            rest = rest.trim_start_matches(|letter: char| !letter.is_ascii_alphanumeric() && !ends(letter));
            let after = rest.trim_start_matches(is_in_word);
            let word = &rest[..rest.len() - after.len()];
            if !word.starts_with(|first: char| first.is_ascii_alphanumeric()) {
                return;
            }
            let is_setting = word.trim_end_matches('=').contains('=');
            // Without a space, both are parts of one long text, such as an image in base64.
            let is_apart = after_name[..after_name.len() - rest.len()].contains(BLANKS);
            let has_digit = word.contains(|digit: char| digit.is_ascii_digit());
            let shortest = if has_digit { MIN_NEARBY } else { MIN_NEARBY_LETTERS };
            if word.len() >= shortest && is_apart && !is_setting {
                return self.take(rest, word, Bar::Random);
            }
            rest = after;
        }
    }

    fn assigned(&mut self, after_sign: &'a str, bar: Bar, is_equals: bool, is_spaced: bool) {
        let rest = after_sign.trim_start_matches(BLANKS);
        if self.literals(rest, bar) {
            return;
        }
        if rest.trim_start_matches(['|', '>', '-', '\\']).starts_with(['\n', '\r']) {
            return self.following_lines(rest);
        }
        let is_tight = rest.len() == after_sign.len();
        let allows_words = match self.syntax {
            // To a shell, the word after `PASSWORD= ` is a command.
            Syntax::Settings | Syntax::Credentials if is_equals => is_spaced || is_tight,
            Syntax::Settings | Syntax::Credentials => !is_tight || self.before.ends_with("${"),
            Syntax::Shell => is_equals && is_tight,
            Syntax::Code | Syntax::Prose => is_equals && is_tight && self.is_in_text && self.before.ends_with(';'),
        };
        let count = self.found.len();
        if allows_words && matches!(self.syntax, Syntax::Settings | Syntax::Credentials) && !self.is_in_text {
            self.spaced(rest, bar);
        }
        if self.found.len() == count {
            self.bare(rest, if allows_words { bar } else { Bar::Unusual });
        }
    }

    /// In settings, a value runs to the end of its line, spaces and all.
    fn spaced(&mut self, rest: &'a str, bar: Bar) {
        let line = rest[..rest.floor_char_boundary(MAX_PASSPHRASE)].lines().next().unwrap_or_default();
        let comment = [" #", " ;"].iter().filter_map(|mark| line.find(mark)).min();
        let value = line[..comment.unwrap_or(line.len())].trim_end();
        if value.contains(' ') && !value.contains("://") {
            self.take(rest, value, bar);
        }
    }

    /// A flag in a YAML list of arguments has its value on the same line or in the next item.
    fn next_item(&mut self, rest: &'a str) {
        let value = rest.trim_start().strip_prefix("- ").unwrap_or(rest);
        if self.quoted(value, Bar::Unusual).is_none() {
            self.bare(value, Bar::Unusual);
        }
    }

    /// A string, or the strings in a list or a call such as `Secret::new("v")`. False if there is none of these.
    fn literals(&mut self, rest: &'a str, bar: Bar) -> bool {
        if self.quoted(rest, bar).is_some() {
            return true;
        }
        let is_in_callee = |letter: char| letter.is_ascii_alphanumeric() || "_.:!&".contains(letter);
        let call = rest.trim_start_matches("new ").trim_start_matches("[]").trim_start_matches(is_in_callee);
        call.strip_prefix(['(', '[', '{']).is_some_and(|items| self.list(items))
    }

    /// False if it holds no string.
    fn list(&mut self, mut rest: &'a str) -> bool {
        let mut has_string = false;
        loop {
            rest = skip_space(rest);
            let after_string = self.quoted(rest, Bar::Unusual);
            has_string |= after_string.is_some();
            let is_in_variable = |letter: char| letter.is_ascii_alphanumeric() || "_.$".contains(letter);
            let after = after_string.unwrap_or_else(|| rest.trim_start_matches(is_in_variable));
            let Some(next) = after.strip_prefix(',') else { return has_string };
            rest = next;
        }
    }

    /// The value of a pair: `name: DB_PASSWORD` then `value: v`, or `key="Token" value="v"`.
    fn paired_value(&mut self, rest: &'a str) -> bool {
        let next = rest.trim_start_matches(|letter: char| letter.is_whitespace() || ",{\"".contains(letter));
        if let Some(content) = next.strip_prefix("</key>").and_then(|next| next.trim_start().strip_prefix("<string>")) {
            self.element(content);
            return true;
        }
        let fields = ["value", "Value", "default", "ParameterValue", "content"];
        let field = strip_any(next, &fields);
        let Some(value) = field.and_then(|field| field.trim_start_matches(['"', ' ']).strip_prefix([':', '='])) else {
            return false;
        };
        self.assigned(value, Bar::Any, false, true);
        true
    }

    fn element(&mut self, content: &'a str) {
        let content = content.trim_start().trim_start_matches("<![CDATA[");
        if let Some(end) = content.find("</") {
            let bar = if self.syntax == Syntax::Settings { Bar::Any } else { Bar::Unusual };
            self.take(content, content[..end].trim_end().trim_end_matches("]]>"), bar);
        }
    }

    /// A string on the next line, or the items of a YAML list or block.
    fn following_lines(&mut self, rest: &'a str) {
        let mut rest = rest.trim_start_matches(['|', '>', '-', '\\']);
        loop {
            let item = rest.trim_start().trim_start_matches("- ");
            let count = self.found.len();
            if self.quoted(item, Bar::Unusual).is_none() && !matches!(self.syntax, Syntax::Code | Syntax::Shell) {
                let line = item.lines().next().unwrap_or_default().trim_end();
                if !line.contains(':') && !line.trim_end_matches('=').contains('=') {
                    self.take(item, line, Bar::Unusual);
                }
            }
            match item.find('\n') {
                Some(end) if self.found.len() > count && !item[..end].ends_with([',', ';']) => rest = &item[end..],
                _ => return,
            }
        }
    }

    /// If `rest` starts with a string, takes its content and returns what follows it.
    fn quoted(&mut self, rest: &'a str, bar: Bar) -> Option<&'a str> {
        let opening = strip_any(rest, &["r#", "b", "r", "u", "f", "L", "N", "@"]).unwrap_or(rest);
        let unescaped = opening.trim_start_matches('\\');
        let quote = unescaped.chars().next().filter(|first| QUOTES.contains(first))?;
        let is_triple = unescaped.as_bytes().starts_with(&[quote as u8; 3]);
        let delimiter = &opening[..opening.len() - unescaped.len() + if is_triple { 3 } else { 1 }];
        let content = &opening[delimiter.len()..];
        let content = if is_triple { content.trim_start() } else { content };
        let mut ends = content.match_indices(delimiter).map(|(end, _)| end);
        let end = ends.find(|end| !content[..*end].ends_with('\\'))?;
        let value = if is_triple { content[..end].trim_end() } else { &content[..end] };
        // In `"password=" + p + "&"` the quote closes a string, and in a script backticks run a command.
        let is_code = value.starts_with([' ', '+', ',', ')']) && !values::is_random(value);
        if value.contains('\n') || is_code || (quote == '`' && self.syntax == Syntax::Shell) {
            return None;
        }
        self.take(content, value, bar);
        Some(&content[end + delimiter.len()..])
    }

    fn bare(&mut self, rest: &'a str, mut bar: Bar) {
        let is_code = self.syntax == Syntax::Code && !self.is_in_text;
        let is_embedded = self.is_in_text || self.before.ends_with([';', '?', '&', '{']);
        let ends = |letter: char| {
            letter.is_whitespace()
                || QUOTES.contains(&letter)
                || ((is_embedded || is_code) && "\\;&,<}".contains(letter))
                || (self.syntax == Syntax::Shell && ";&|<>()".contains(letter))
        };
        let mut value = rest.split(ends).next().unwrap_or_default();
        if values::could_be_code(value) && !values::is_random(value) {
            value = value.split([';', '|', '&']).next().unwrap_or_default();
        }
        self.read_to = self.read_to.max(self.text.len() - rest.len() + value.len());
        value = value.trim_end_matches([',', ';']);
        if is_code || self.syntax == Syntax::Prose || !values::is_random(value) {
            value = value.trim_end_matches([')', ']', '}', '.', ':']);
        }
        let after = rest[value.len()..].trim_start_matches(BLANKS);
        let is_expression = value.contains(['(', '[', '{']) || after.starts_with(['(', '[']);
        if is_code {
            // It can only be a value in a string or a comment that opened on an earlier line.
            let is_plain = value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=_-".contains(&byte));
            if !is_plain || is_expression || value.len() < 16 || !value.contains(|digit: char| digit.is_ascii_digit()) {
                return;
            }
            bar = Bar::Random;
        } else if is_expression || (value.contains('.') && values::is_identifier(value)) {
            bar = Bar::Random;
        } else if after.starts_with(char::is_alphabetic) && self.syntax != Syntax::Shell {
            // The first word of a sentence.
            bar = bar.max(Bar::Unusual);
        }
        self.take(rest, value, bar);
    }

    /// Keeps `value`, which `rest` starts with, if it clears both `bar` and the name's.
    fn take(&mut self, rest: &str, value: &str, bar: Bar) {
        let start = self.text.len() - rest.len();
        self.read_to = self.read_to.max(start + value.len());
        if value.contains("://") {
            return self.take_from_url(start, value);
        }
        // Of `Bearer v` and `Token v`, the first word is a name in its turn.
        if !value.contains(['\n', '\r']) && self.bar.max(bar).is_cleared_by(value) && !names::is_label(self.name, value)
        {
            self.found.push(start..start + value.len());
        }
    }

    /// Where a URL leads must stay readable. A webhook's secret is the end of its path.
    fn take_from_url(&mut self, start: usize, url: &str) {
        let last = url.rsplit('/').next().unwrap_or_default();
        let is_plain = last.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        if is_plain && last.len() >= 16 && values::is_random(last) {
            self.found.push(start + url.len() - last.len()..start + url.len());
        }
    }
}
