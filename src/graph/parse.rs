//! Parses a file once, for the graph and for structural rules alike.

use std::ops::ControlFlow;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use ast_grep_language::LanguageExt;
use regex::bytes::{Captures, Regex};
use serde::{Deserialize, Serialize};
use tree_sitter::{ParseOptions, ParseState, Parser, Tree};

use super::Symbols;
use super::language::{Family, Language};

const MAX_FILE_BYTES: usize = 1 << 20;
/// Hand-written code averages a few dozen bytes a line.
const MINIFIED_BYTES_PER_LINE: usize = 500;
/// Error recovery can take minutes on text that is not the language that its name claims.
const TIMEOUT: Duration = Duration::from_secs(3);

/// Why a file in a known language is not in the graph.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum PassedOver {
    #[error("too large")]
    TooLarge,
    #[error("minified")]
    Minified,
    #[error("does not parse")]
    Unparsable,
    #[error("cannot be read")]
    Unreadable,
}

pub struct Parsed<'a> {
    pub language: &'static Language,
    pub source: &'a str,
    pub tree: Tree,
}

pub(super) fn check_size(source: &str) -> Result<(), PassedOver> {
    if source.len() > MAX_FILE_BYTES {
        return Err(PassedOver::TooLarge);
    }
    if source.len() > 4096
        && source.len() / (memchr::memchr_iter(b'\n', source.trim_end().as_bytes()).count() + 1)
            > MINIFIED_BYTES_PER_LINE
    {
        return Err(PassedOver::Minified);
    }
    Ok(())
}

pub fn parse<'a>(language: &'static Language, source: &'a str) -> Result<Parsed<'a>, PassedOver> {
    check_size(source)?;
    Ok(Parsed { language, source, tree: tree_of(language, source)? })
}

/// The tree lacks the comment lines, which are half of some code and as slow to parse as the rest.
pub fn parse_code<'a>(language: &'static Language, source: &'a str) -> Result<Parsed<'a>, PassedOver> {
    check_size(source)?;
    let mut code = String::with_capacity(source.len());
    for line in source.split_inclusive('\n') {
        let kept = if is_comment_line(language, line) { &line[line.trim_end().len()..] } else { line };
        code.extend(std::iter::repeat_n(' ', line.len() - kept.len()));
        code.push_str(kept);
    }
    Ok(Parsed { language, source, tree: tree_of(language, &code)? })
}

fn tree_of(language: &Language, source: &str) -> Result<Tree, PassedOver> {
    let bytes = match language.family {
        Family::Rust => open_cfg_macros(source),
        Family::Php
            if !source.starts_with("<?php") || source.matches("<?").count() > source.matches("<?xml").count() + 1 =>
        {
            blank_html(source)
        }
        Family::Script if language.is_component() => super::components::blank_markup(source),
        Family::C => blank_export_macros(source),
        _ => source.as_bytes().into(),
    };
    let mut parser = Parser::new();
    parser.set_language(&language.grammar.get_ts_language()).map_err(|_| PassedOver::Unparsable)?;
    let deadline = Instant::now() + TIMEOUT;
    let mut is_late =
        |_: &ParseState| if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    let options = ParseOptions::new().progress_callback(&mut is_late);
    let tree = parser.parse_with_options(&mut |offset, _| bytes.get(offset..).unwrap_or_default(), None, Some(options));
    tree.ok_or(PassedOver::Unparsable)
}

/// For a file on which no rule will run, so that only the numbers of its lines must stay as they are.
pub fn symbols_only(language: &'static Language, source: &str) -> Result<Symbols, PassedOver> {
    let source = &without_comment_lines(language, source)?;
    Ok(Parsed { language, source, tree: tree_of(language, source)? }.symbols())
}

/// Every other line keeps its number.
pub(super) fn without_comment_lines(language: &Language, source: &str) -> Result<String, PassedOver> {
    check_size(source)?;
    Ok(source.split_inclusive('\n').map(|line| if is_comment_line(language, line) { "\n" } else { line }).collect())
}

pub(super) fn is_comment_line(language: &Language, line: &str) -> bool {
    let marker = if matches!(language.family, Family::Python | Family::Ruby) { "#" } else { "//" };
    // A line that could end a string, a block comment or a tag, or put a value in a string, may be no comment at all.
    let delimiters: &[u8] = match language.family {
        Family::Rust => b"\"",
        Family::Go => b"`",
        _ => b"\"\\{}`'<$",
    };
    line.trim_ascii_start().starts_with(marker)
        && !delimiters.iter().any(|delimiter| line.as_bytes().contains(delimiter))
        && !["*/", "?>"].iter().any(|end| line.contains(end))
}

/// Items inside `cfg_feature! { … }` are opaque tokens to the grammar. As an `extern` block of the same length, they
/// are parsed, and every position stays what it was.
fn open_cfg_macros(source: &str) -> std::borrow::Cow<'_, [u8]> {
    static OPENING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)\bcfg_\w{1,100}! \{").expect("a valid pattern"));
    OPENING.replace_all(source.as_bytes(), |found: &Captures| match &found[0] {
        b"cfg_if! {" | b"cfg_select! {" => found[0].to_vec(),
        opening => format!("{:<1$}{{", "extern", opening.len() - 1).into_bytes(),
    })
}

/// With its export macro, `class LIB_API Name { … }` would parse as a function.
fn blank_export_macros(source: &str) -> std::borrow::Cow<'_, [u8]> {
    static MACRO: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)\b(class |struct )([A-Z]+_[A-Z_]+)( \w+(?: final)?\s*[:{])").expect("a valid pattern")
    });
    MACRO
        .replace_all(source.as_bytes(), |found: &Captures| [&found[1], &vec![b' '; found[2].len()], &found[3]].concat())
}

/// The grammar takes PHP alone, so in a template everything around it becomes white space.
fn blank_html(source: &str) -> std::borrow::Cow<'_, [u8]> {
    static HTML: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?s-u)(?:\A|\?>).*?(?:<\?php|<\?=|\z)").expect("a valid pattern"));
    HTML.replace_all(source.as_bytes(), |found: &Captures| {
        let mut blank: Vec<u8> = found[0].iter().map(|byte| if *byte == b'\n' { b'\n' } else { b' ' }).collect();
        if found[0].starts_with(b"?>") {
            blank[0] = b';';
        }
        blank
    })
}
