//! What may be a credential, and masking it. It knows nothing of checks or findings.
//!
//! A credential is recognised by its form ([`patterns`]), by the name beside it ([`assignments`]) or above it
//! ([`tables`], [`sql`]), by the call or the block that it stands in ([`calls`], [`blocks`]), or because it was recognised
//! somewhere else ([`known`]). Masking keeps every line break, so line numbers hold.

mod assignments;
mod blocks;
mod calls;
mod known;
mod lists;
mod names;
pub mod patterns;
mod records;
mod span;
mod sql;
mod syntax;
mod tables;
mod values;

use std::borrow::Cow;

pub use known::{known_count, learn, learn_public_names, learn_variable};
pub use span::MASK;
use syntax::{Quotes, Syntax};
use values::Bar;
pub use values::is_placeholder;

use self::span::Span;

/// A file with its credentials masked.
pub struct Masked<'a> {
    pub text: Cow<'a, str>,
    /// The lines, counted from 1, on which the mask covers something that could also be code.
    pub doubtful_lines: Vec<u32>,
}

/// Masks a file as generously as its format allows, and remembers its credentials.
pub fn mask_file<'a>(path: &str, text: &'a str) -> Masked<'a> {
    let (mut spans, syntax) = recognise_in_file(path, text);
    learn(spans.iter().map(|span| &text[span.clone()]));
    spans.extend(known::find(text));
    let spans = merge(spans);
    Masked { doubtful_lines: doubtful_lines(text, syntax, &spans), text: cover(text, &spans) }
}

/// Masks generously a text that is no file: a description, a command's output, a model's words.
pub fn mask(text: &str) -> Cow<'_, str> {
    mask_above(text, Bar::Any)
}

/// Masks only what can hardly be anything but a credential. For the person's own words, and for the last pass over
/// text that has been masked piece by piece.
pub fn mask_certain(text: &str) -> Cow<'_, str> {
    mask_above(text, Bar::Random)
}

/// Masks only values that have been learnt. It leaves JSON valid.
pub fn mask_known(text: &str) -> Cow<'_, str> {
    cover(text, &known::find(text))
}

/// The credentials in a file, for [`learn`].
pub fn values_in<'a>(path: &str, text: &'a str) -> Vec<&'a str> {
    let (spans, _) = recognise_in_file(path, text);
    spans.into_iter().map(|span| &text[span]).collect()
}

/// Whether masking `raw` could give `masked`. What was known when it was masked may not be known now.
pub fn is_masking_of(masked: &str, raw: &str) -> bool {
    let Some((first, others)) = masked.split_once(MASK) else { return masked == raw };
    let (middle, last) = others.rsplit_once(MASK).unwrap_or(("", others));
    let Some(mut rest) = raw.strip_prefix(first).and_then(|rest| rest.strip_suffix(last)) else { return false };
    for piece in middle.split(MASK) {
        let Some((_, after)) = rest.split_once(piece) else { return false };
        rest = after;
    }
    true
}

fn mask_above(text: &str, lowest: Bar) -> Cow<'_, str> {
    let mut spans = recognise(text, Syntax::Prose, lowest);
    spans.extend(known::find(text));
    cover(text, &merge(spans))
}

/// With the syntax in which the file was read.
fn recognise_in_file(path: &str, text: &str) -> (Vec<Span>, Syntax) {
    let lowest = syntax::lowest_bar(path);
    let mut spans = blocks::named_by_their_file(path, text, lowest);
    let syntax = if spans.is_empty() { Syntax::of(path) } else { Syntax::Credentials };
    spans.extend(recognise(text, syntax, lowest));
    if crate::paths::has_extension(path, &["csv", "tsv"]) {
        spans.extend(tables::csv(text, lowest));
    }
    (spans, syntax)
}

/// No value counts unless it clears `lowest`, whatever stands beside it.
fn recognise(text: &str, syntax: Syntax, lowest: Bar) -> Vec<Span> {
    let mut spans = patterns::credentials(text, lowest);
    spans.extend(assignments::find(text, syntax, lowest));
    spans.extend(calls::find(text, lowest));
    spans.extend(sql::find(text, lowest));
    spans.extend(blocks::private_keys(text));
    if syntax == Syntax::Prose {
        spans.extend(tables::markdown(text, lowest));
    }
    if lowest == Bar::Any {
        spans.extend(blocks::kubernetes_secrets(text));
    }
    if syntax == Syntax::Credentials {
        spans.extend(blocks::random_words(text));
    }
    spans
}

/// In order, and without overlap.
fn merge(mut spans: Vec<Span>) -> Vec<Span> {
    spans.sort_by_key(|span| span.start);
    let mut merged: Vec<Span> = Vec::with_capacity(spans.len());
    for span in spans {
        match merged.last_mut() {
            Some(last) if span.start <= last.end => last.end = last.end.max(span.end),
            _ => merged.push(span),
        }
    }
    merged
}

fn cover<'a>(text: &'a str, spans: &[Span]) -> Cow<'a, str> {
    if spans.is_empty() {
        return Cow::Borrowed(text);
    }
    let mut masked = String::with_capacity(text.len());
    let mut done = 0;
    for span in spans {
        masked.push_str(&text[done..span.start]);
        masked.push_str(MASK);
        done = span.end;
    }
    Cow::Owned(masked + &text[done..])
}

fn doubtful_lines(text: &str, syntax: Syntax, spans: &[Span]) -> Vec<u32> {
    let mut quotes = Quotes::new(text);
    let mut lines = Vec::new();
    for span in spans {
        let value = &text[span.clone()];
        let is_bare = !quotes.is_in_text(span.start) && !blocks::is_line_of_a_key(text, span);
        // An author can declare the name of a function to be a credential, to have each call of it masked.
        let could_be_a_name = is_bare && syntax.could_name_code(text, span);
        if could_be_a_name || values::could_be_code(value) || values::decodes_to_code(value) {
            lines.push(quotes.line());
        }
    }
    lines.dedup();
    lines
}
