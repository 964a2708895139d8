//! Makes text inert for a terminal: nothing is passed through as a command, and nothing is hidden.

use std::borrow::Cow;
use std::fmt::Write;

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

const TAB: &str = "    ";

/// Characters that take no space, or reorder their neighbours.
pub fn is_invisible(character: char) -> bool {
    matches!(character,
        '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{180b}'..='\u{180f}'
        | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{3164}'
        | '\u{fe00}'..='\u{fe0d}' | '\u{feff}' | '\u{ffa0}' | '\u{fff0}'..='\u{fffb}' | '\u{1bca0}'..='\u{1bca3}'
        | '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e0fff}')
}

#[inline]
fn needs_escape(character: char) -> bool {
    !matches!(character, ' '..='~') && (character.is_control() || is_invisible(character))
}

/// One line of visible text. Control characters become their pictures (`␛`), invisible ones `<U+202E>`.
pub fn line(text: &str) -> Cow<'_, str> {
    if !text.contains(needs_escape) {
        return Cow::Borrowed(text);
    }
    let mut visible = String::with_capacity(text.len() + 16);
    for character in text.chars() {
        match character {
            '\t' => visible.push_str(TAB),
            '\0'..='\u{1f}' => visible.extend(char::from_u32(0x2400 + u32::from(character))),
            _ if needs_escape(character) => _ = write!(visible, "<U+{:04X}>", u32::from(character)),
            _ => visible.push(character),
        }
    }
    Cow::Owned(visible)
}

/// Like [`line`], but line breaks stay line breaks.
pub fn block(text: &str) -> String {
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}

/// Like [`block`], but tabs stay tabs: for code that is to be edited or used again.
pub fn source(text: &str) -> String {
    text.lines().map(|row| row.split('\t').map(line).collect::<Vec<_>>().join("\t")).collect::<Vec<_>>().join("\n")
}

/// Pretty JSON in which characters that a terminal would act on, or hide, are `\u` escapes.
pub fn json(value: &impl serde::Serialize) -> String {
    let pretty = serde_json::to_string_pretty(value).expect("our own types serialize");
    let mut safe = String::with_capacity(pretty.len());
    for character in pretty.chars() {
        if character != '\n' && needs_escape(character) {
            for unit in character.encode_utf16(&mut [0; 2]).iter() {
                _ = write!(safe, "\\u{unit:04x}");
            }
        } else {
            safe.push(character);
        }
    }
    safe
}

/// One visible line of at most `width` columns, cut between graphemes and ending in `…` if cut.
pub fn fit(text: &str, width: usize) -> String {
    let visible = line(text);
    if visible.width() <= width {
        return visible.into_owned();
    }
    let kept: String = take_columns(visible.graphemes(true), width).collect();
    if width == 0 { kept } else { kept + "…" }
}

/// Like [`fit`], but keeps the end, which is the telling part of a path.
pub fn fit_end(text: &str, width: usize) -> String {
    let visible = line(text);
    if visible.width() <= width || width == 0 {
        return fit(text, width);
    }
    let kept: usize = take_columns(visible.graphemes(true).rev(), width).map(str::len).sum();
    format!("…{}", &visible[visible.len() - kept..])
}

/// The graphemes that leave one column of `width` free for an ellipsis.
fn take_columns<'a>(graphemes: impl Iterator<Item = &'a str>, width: usize) -> impl Iterator<Item = &'a str> {
    let mut used = 0;
    graphemes.take_while(move |grapheme| {
        used += grapheme.width();
        used < width
    })
}

/// Visible lines of at most `width` columns, produced lazily so that a caller pays only for those it takes.
pub fn wrap(text: &str, width: usize) -> impl Iterator<Item = String> {
    text.lines().flat_map(move |paragraph| {
        textwrap::wrap(&line(paragraph), width.max(2)).into_iter().map(Cow::into_owned).collect::<Vec<_>>()
    })
}

/// Like [`wrap`], but never without a line: a mark that stands before the text must show even if that is empty.
pub fn wrap_item(text: &str, width: usize) -> impl Iterator<Item = String> {
    wrap(text, width).chain(text.is_empty().then(String::new))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_invisible_characters_are_drawn() {
        assert_eq!(line("a\x1b[2J\u{9b}b\u{202e}c\u{200b}\r\n"), "a␛[2J<U+009B>b<U+202E>c<U+200B>␍␊");
        assert_eq!(block("one\r\ntwo\x07"), "one\ntwo␇");
    }

    #[test]
    fn json_keeps_its_value_and_holds_no_active_character() {
        let text = "\x1b\u{9b}\u{202e}\u{e0041}é\n";
        let printed = json(&text);
        assert_eq!(printed, r#""\u001b\u009b\u202e\udb40\udc41é\n""#);
        assert_eq!(serde_json::from_str::<String>(&printed).unwrap(), text);
    }

    #[test]
    fn text_is_cut_by_grapheme_and_width() {
        assert_eq!(fit("買い物かごの合計", 8), "買い物…");
        assert_eq!(fit("買い物か", 8), "買い物か");
        assert_eq!(fit("e\u{301}e\u{301}e\u{301}", 2), "e\u{301}…");
        assert_eq!(fit("abc", 0), "");
        assert_eq!(fit_end("src/買い物.rs", 7), "…物.rs");
    }
}
