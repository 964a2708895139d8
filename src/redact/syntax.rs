//! The little that masking needs to know of a file's format: whether a bare word is a value or a variable.

use super::span::Span;
use super::values::{self, Bar};
use crate::paths;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// A value stands in quotes. A bare word is a variable or a type.
    Code,
    /// A bare word is a value right after `=`, and may be a command elsewhere.
    Shell,
    /// A bare word is a value.
    Settings,
    /// Settings that exist to hold credentials, under any name: a `.env` file, its template or a key file.
    Credentials,
    /// A bare word is just a word.
    Prose,
}

const SETTINGS: [&str; 18] = [
    "yml",
    "yaml",
    "properties",
    "ini",
    "cfg",
    "conf",
    "cnf",
    "config",
    "toml",
    "json",
    "xml",
    "plist",
    "service",
    "tfvars",
    "j2",
    "example",
    "sample",
    "dist",
];
const SHELL: [&str; 9] = ["sh", "bash", "zsh", "fish", "bat", "cmd", "mk", "dockerfile", "bats"];
const PROSE: [&str; 12] = ["md", "mdx", "rst", "adoc", "txt", "log", "po", "pot", "http", "csv", "tsv", "html"];
const TRANSLATION_FOLDERS: [&str; 6] = ["locale", "locales", "i18n", "l10n", "lang", "translations"];

impl Syntax {
    pub fn of(path: &str) -> Self {
        let name = paths::split(path).1;
        if paths::is_env_file(path) || paths::is_key_file(path) {
            Self::Credentials
        } else if paths::has_extension(name, &SETTINGS) {
            Self::Settings
        } else if paths::has_extension(name, &PROSE) {
            Self::Prose
        } else if paths::has_extension(name, &SHELL) || name.starts_with("Dockerfile") || !name.contains('.') {
            Self::Shell
        } else if name.rfind('.') == Some(0) {
            Self::Settings
        } else {
            Self::Code
        }
    }

    /// Whether the word at `span`, which is in no string or comment, could name a function, a variable or a command.
    pub fn could_name_code(self, text: &str, span: &Span) -> bool {
        let value = &text[span.clone()];
        let before = text[..span.start].trim_end_matches([' ', '\t']);
        match self {
            Self::Code => {
                // As in a setting that a string of several lines holds.
                let is_assigned = before.ends_with(['=', ':']) && text[span.end..].starts_with(['\r', '\n']);
                values::is_identifier(value) && !(is_assigned && values::is_random(value))
            }
            Self::Shell => {
                let starts_a_command = ["\n", ";", "|", "&", "(", "then", "do", "else", "sudo", "exec", "RUN"];
                before.is_empty() || starts_a_command.iter().any(|end| before.ends_with(end))
            }
            Self::Settings | Self::Credentials | Self::Prose => false,
        }
    }
}

/// In a translation, the word beside `password` is that word in another language.
pub fn lowest_bar(path: &str) -> Bar {
    let is_translation = paths::split(path).0.split('/').any(|folder| TRANSLATION_FOLDERS.contains(&folder));
    if is_translation { Bar::Random } else { Bar::Any }
}

/// Walks forward through a text, and follows the strings and comments that open on each line.
pub struct Quotes<'a> {
    bytes: &'a [u8],
    at: usize,
    line: u32,
    open: Option<u8>,
    is_in_comment: bool,
}

impl<'a> Quotes<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { bytes: text.as_bytes(), at: 0, line: 1, open: None, is_in_comment: false }
    }

    /// The line of the last offset that was asked about.
    pub fn line(&self) -> u32 {
        self.line
    }

    /// Whether `offset` is in a string or a comment. Offsets must not decrease.
    pub fn is_in_text(&mut self, offset: usize) -> bool {
        let passed = &self.bytes[self.at.min(offset)..offset];
        if let Some(newline) = memchr::memrchr(b'\n', passed) {
            self.line += memchr::memchr_iter(b'\n', passed).count() as u32;
            self.at += newline + 1;
            self.open = None;
            self.is_in_comment = false;
        }
        while self.at < offset {
            match (self.open, &self.bytes[self.at..]) {
                (_, [b'\\', b'"' | b'\'' | b'\\', ..]) => self.at += 1,
                (Some(quote), [byte, ..]) if quote == *byte => self.open = None,
                (None, [quote @ (b'"' | b'\'' | b'`'), ..]) => self.open = Some(*quote),
                (None, [b'#', b' ', ..] | [b'/', b'/', ..] | [b'-', b'-', b' ', ..]) => self.is_in_comment = true,
                _ => {}
            }
            self.at += 1;
        }
        self.open.is_some() || self.is_in_comment
    }
}
